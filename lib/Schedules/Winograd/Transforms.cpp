//===- Transforms.cpp - Winograd's two transforms -------------------------===//
//
// A work-item transforms four channels of one tile. Where a tile would not fit
// in its registers it computes only one row, and reads the tile a row at a
// time.
//
//===----------------------------------------------------------------------===//

#include "Winograd.h"

#include "convc/Codegen/Distribution.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using Matrix = WinogradMatrices::Matrix;

#define GET_OP_CLASSES
#include "Winograd/Ops.cpp.inc"

//===----------------------------------------------------------------------===//
// The operations
//===----------------------------------------------------------------------===//

/// Checks the shapes on both sides of a transform of tiles of `size`.
static FailureOr<Shape> checkTransform(Operation *op, Value map, Value tiles,
                                       int64_t size) {
  if (size != 2 && size != 4)
    return op->emitError() << "expected a size of 2 or 4, found " << size;
  int64_t points = countWinogradPoints(size);
  ArrayRef<int64_t> shape = getShape(tiles);
  if (getRank(map) != 4 || shape.size() != 4 || shape[kN] != 1 ||
      shape[kH] != 1 || shape[kC] % points != 0 ||
      shape[kC] / points < getShape(map)[kC])
    return op->emitError() << "expected a map of rank 4, and one row of tiles "
                              "with "
                           << points << " points for each channel, found "
                           << formatShape(shape);
  return Shape(getShape(op->getResult(0)));
}

FailureOr<Shape> WinogradInputOp::inferShape() {
  return checkTransform(*this, getInput(), getResult(), getSizeAttr().getInt());
}

FailureOr<Shape> WinogradOutputOp::inferShape() {
  return checkTransform(*this, getResult(), getInput(), getSizeAttr().getInt());
}

std::optional<graph::ConvShape> WinogradInputOp::getIterationSpace() {
  return graph::ConvShape::depthwise(getShape(*this), getShape(*this));
}

Extents WinogradInputOp::getDemand(ArrayRef<Extent> needed) {
  ArrayRef<int64_t> shape = getShape(getInput()), pads = getPads();
  int64_t size = getSizeAttr().getInt();
  int64_t rows = ceilDiv(shape[kH] + pads[0] + pads[2] - 2, size),
          columns = ceilDiv(shape[kW] + pads[1] + pads[3] - 2, size);
  // A run that no one needs takes nothing, wherever it starts.
  Extent tiles = (needed[kW] + getFirstAttr().getInt()) * needed[kW].min(1);
  return {tiles.divideUp(rows * columns), shape[kC],
          tiles.divideUp(columns) * size + 2 - pads[0], shape[kW]};
}

Extents WinogradOutputOp::getDemand(ArrayRef<Extent> needed) {
  ArrayRef<int64_t> shape = getShape(getResult());
  int64_t size = getSizeAttr().getInt();
  Extent rows =
      (needed[kN] - 1) * ceilDiv(shape[kH], size) + needed[kH].divideUp(size);
  return {1, getShape(getInput())[kC], 1,
          rows * ceilDiv(shape[kW], size) - getFirstAttr().getInt()};
}

std::optional<graph::ConvShape> WinogradOutputOp::getIterationSpace() {
  return graph::ConvShape::depthwise(getShape(getInput()),
                                     getShape(getInput()));
}

//===----------------------------------------------------------------------===//
// Their schedule
//===----------------------------------------------------------------------===//

/// Returns the weighted sum, without the zeros and ones among `coefficients`.
static Val dot(ArrayRef<float> coefficients, ArrayRef<Val> values) {
  Val sum;
  for (auto [coefficient, value] : llvm::zip_equal(coefficients, values)) {
    if (coefficient == 0)
      continue;
    if (!sum)
      sum = value * coefficient;
    else
      sum = coefficient < 0 ? sum - value * -coefficient
                            : sum + value * coefficient;
  }
  return sum;
}

namespace {
/// One work-item's tile, on both sides of a transform.
struct TileLocator {
  /// The outputs on a side of the tile, and the scratch's channels for a point.
  int64_t size, channels;
  /// The first of four channels, and the tile's column in the scratch.
  Index channel, number;
  /// The batch, row and column of the tile.
  Coords tile;
  /// The row of the result that it computes, unless it computes all.
  std::optional<Index> ownRow;

  Lanes inMap(const Index &row, int64_t column) const {
    return getLanes(
        {tile[0], channel, tile[1] * size + row, tile[2] * size + column}, kC,
        4);
  }
  Lanes inScratch(const Index &row, int64_t column) const {
    return getLanes(
        {0, channel + (row * (size + 2) + column) * channels, 0, number}, kC,
        4);
  }
};
} // namespace

using Load = function_ref<Val(const Index &row, int64_t column)>;

static Val pick(KernelBuilder &b, ArrayRef<Val> values, const Index &which) {
  Val picked = values.back();
  for (int64_t i = std::ssize(values) - 1; i > 0; --i)
    picked = b.select(Predicate::less(which, i), values[i - 1], picked);
  return picked;
}

/// Returns row `own` of `matrix * x`.
static Vals mixRows(KernelBuilder &b, const Matrix &matrix, const Index &own,
                    Load load) {
  int64_t size = std::ssize(matrix.front());
  Vals coefficients;
  for (int64_t column : llvm::seq(size))
    coefficients.push_back(
        pick(b,
             llvm::map_to_vector(matrix,
                                 [&](ArrayRef<float> row) {
                                   return b.constant(row[column], b.getF32());
                                 }),
             own));
  Vals zeros(size, b.splat(b.constant(0, b.getF32()), 4));
  return b.loop(size, "row", zeros, [&](const Index &row, Vals sums) {
    Val coefficient = pick(b, coefficients, row).named("coefficient");
    for (int64_t column : llvm::seq(size))
      sums[column] =
          (sums[column] + load(row, column) * coefficient).named("mixed");
    return sums;
  });
}

/// Calls `store(row, values)` for the work-item's rows of `matrix * x *
/// matrix'`, where `load(row, column)` is `x`.
static void
applyBothSides(KernelBuilder &b, const TileLocator &tile, const Matrix &matrix,
               Load load,
               function_ref<void(const Index &, ArrayRef<Val>)> store) {
  auto finish = [&](const Index &row, ArrayRef<Val> mixed) {
    store(row, llvm::map_to_vector(matrix, [&](ArrayRef<float> coefficients) {
            return dot(coefficients, mixed);
          }));
  };
  if (tile.ownRow)
    return finish(*tile.ownRow, mixRows(b, matrix, *tile.ownRow, load));

  int64_t size = std::ssize(matrix.front());
  // `matrix * x`, by rows.
  SmallVector<Vals> left(matrix.size());
  for (int64_t column = 0; column < size; ++column) {
    Vals values;
    for (int64_t row = 0; row < size; ++row)
      values.push_back(load(row, column));
    for (auto [coefficients, row] : llvm::zip_equal(matrix, left))
      row.push_back(dot(coefficients, values).named("mixed"));
  }
  for (int64_t row = 0; row < std::ssize(left); ++row)
    finish(row, left[row]);
}

/// Launches a work-item for each four of `channels` of each tile in `scratch`,
/// which is a run of the tiles of an `output` map.
template <typename Op>
static void forEachTile(const OpEmitter &emitter, Op op, const View &scratch,
                        ArrayRef<int64_t> output, int64_t channels,
                        function_ref<void(const TileLocator &)> body) {
  int64_t size = op.getSizeAttr().getInt(), first = op.getFirstAttr().getInt();
  Shape tiles = getWinogradTiles(output, size);
  int64_t count = scratch.getShape()[kW], total = countElements(tiles);
  // The slices of a map share a kernel, so each takes its start as a parameter.
  Index start = emitter.b.parameter("first_tile", first,
                                    std::max(first, count < total ? total : 0));
  bool byRows = transformsByRows(emitter.target, size);
  int64_t rows = std::is_same_v<Op, WinogradInputOp> ? size + 2 : size;
  Cuboid run = Cuboid::whole({byRows ? rows : 1, channels, count});
  if (emitter.enclosing)
    std::tie(run.origin[2], run.extents[2]) =
        std::pair(emitter.box.origin[kW], emitter.box.extents[kW]);
  View::Order order = {.laneAxis = 1,
                       .itemAxis = scratch.getOrder().itemAxis == kC ? 1 : 2};
  int64_t padded = scratch.getShape()[kC] / countWinogradPoints(size);
  auto locate = [&](const Lanes &lanes) {
    const Coords &at = lanes.front();
    body({size, padded, at[1], at[2],
          emitter.b.split(start + at[2], tiles, {"n", "tile_y", "tile_x"}),
          byRows ? std::optional(at[0]) : std::nullopt});
  };
  forEachVector(emitter, run, order, locate, {"own_row", "c", "tile"});
}

static void emitTransform(const OpEmitter &emitter, WinogradInputOp op) {
  ArrayRef<int64_t> pads = op.getPads();
  Shape output(emitter.input.getShape());
  output[kH] += pads[0] + pads[2] - 2;
  output[kW] += pads[1] + pads[3] - 2;
  const View &scratch = emitter.output.getView();
  // The channels that pad the scratch are multiplied too, so they get zeros.
  int64_t channels =
      scratch.getShape()[kC] / countWinogradPoints(op.getSizeAttr().getInt());
  forEachTile(
      emitter, op, scratch, output, channels, [&](const TileLocator &tile) {
        auto load = [&](const Index &row, int64_t column) {
          return emitter.input.load(tile.inMap(row - pads[0], column - pads[1]),
                                    emitter.b.getF32());
        };
        auto store = [&](const Index &row, ArrayRef<Val> values) {
          for (int64_t column = 0; column < std::ssize(values); ++column)
            emitter.output.store(
                Fragment{tile.inScratch(row, column), values[column]});
        };
        applyBothSides(emitter.b, tile, WinogradMatrices::get(tile.size).input,
                       load, store);
      });
}

static void emitTransform(const OpEmitter &emitter, WinogradOutputOp op) {
  ArrayRef<int64_t> output = emitter.output.getView().getShape();
  forEachTile(
      emitter, op, emitter.input, output, output[kC],
      [&](const TileLocator &tile) {
        auto load = [&](const Index &row, int64_t column) {
          return emitter.input.load(tile.inScratch(row, column),
                                    emitter.b.getF32());
        };
        // A row is stored at once, since its columns may be neighbours in
        // memory. Wider stores would take more registers.
        auto store = [&](const Index &row, ArrayRef<Val> values) {
          SmallVector<Fragment, 0> fragments;
          for (int64_t column = 0; column < std::ssize(values); ++column) {
            fragments.push_back({tile.inMap(row, column), values[column]});
            if (tile.ownRow &&
                emitter.output.getView().getOrder().laneAxis == kC)
              emitter.output.store(std::exchange(fragments, {}));
          }
          if (!fragments.empty())
            emitter.output.store(fragments);
        };
        applyBothSides(emitter.b, tile, WinogradMatrices::get(tile.size).output,
                       load, store);
      });
}

/// Only `WinogradAttr::decompose` makes these operations, with this schedule.
void WinogradTransformAttr::enumerate(const Workload &, const Request &,
                                      Visit) {}

StringRef WinogradTransformAttr::getName(const Workload &workload) const {
  return workload.op->getName().stripDialect();
}

StringRef WinogradTransformAttr::whyIllegal(const Workload &workload) const {
  // Until it is decomposed, a convolution without weights stands for each.
  bool isTransform = isa<WinogradInputOp, WinogradOutputOp>(workload.op) ||
                     workload.weightBits == 0;
  return isTransform && workload.producers.empty()
             ? ""
             : "it computes one of Winograd's transforms";
}

Work WinogradTransformAttr::getWork(const Workload &workload) const {
  return getVectorWork(workload);
}

void WinogradTransformAttr::emitOp(const Workload &,
                                   const OpEmitter &emitter) const {
  if (auto input = dyn_cast<WinogradInputOp>(emitter.op))
    emitTransform(emitter, input);
  else
    emitTransform(emitter, cast<WinogradOutputOp>(emitter.op));
}
