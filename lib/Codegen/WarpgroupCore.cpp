//===- WarpgroupCore.cpp - Four waves that multiply together --------------===//

#include "MatrixCore.h"

#include "convc/Dialect/Graph/IR/Layout.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

/// The fragments in a vector of sums.
static constexpr int64_t kFragments = 4;

MultiplyCore::ItemPosition WarpgroupCore::placeItem(const Index &item,
                                                    const Index &team, bool) {
  int64_t across = layout.countLanes('n'), down = layout.countLanes('m');
  setLane(item);
  Coords wave = b.split(
      team / layout.countLanes(),
      {tiling.workgroup.channels / across, tiling.workgroup.pixels / down},
      {"channel_wave", "pixel_wave"});
  firstChannel = wave[0] * across * tiling.tile.channels;
  firstPixel = wave[1] / kWarpgroupWaves * (kWarpgroupWaves * down);
  return {firstChannel / tiling.getChannelWidth() + getLaneAlong('n'),
          wave[1] * down + getLaneAlong('m')};
}

/// A lane has two columns of each fragment, which should be eight neighbouring
/// channels.
Index WarpgroupCore::placeChannel(const Index &channel) const {
  return graph::transposeRegisters(channel, layout.countLanes('n'), kFragments,
                                   layout.countRegisters('n'));
}

int64_t WarpgroupCore::getRowVectors() const {
  return std::gcd<int64_t>(tiling.depth / getWeightRun(), 8);
}

/// A stage is a matrix of swizzled rows for each part of its depth. Its rows
/// are in the order of the fragments, and of the waves that hold one.
std::optional<Index> WarpgroupCore::placeInput(const Index &pixel,
                                               const Index &product) const {
  if (!readsInputs)
    return std::nullopt;
  int64_t down = layout.countLanes('m'), each = layout.countRegisters('m');
  int64_t waves = tiling.workgroup.pixels / down;
  int64_t width = getWeightRun(), vectors = getRowVectors();
  Coords at = delinearize(pixel, {rows, each, waves, down});
  Index vector = product / width % vectors, line = at[3] / (8 / vectors);
  if (line != 0)
    vector = b.symbol(
        b.get<arith::XOrIOp>(b.materialize(vector), b.materialize(line))
            .named("swizzled"),
        0, vectors - 1);
  return linearize<Index>({product / (width * vectors), at[0], at[2], at[1],
                           at[3], vector, product % width},
                          {tiling.depth / (width * vectors), rows, waves, each,
                           down, vectors, width});
}

Vals WarpgroupCore::begin(ArrayRef<Lanes>) const {
  Type type = kernel::withWidth(sumType, kFragments * layout.countRegisters());
  return Vals(countElements(grid) / kFragments, b.constant(0, type));
}

Vals WarpgroupCore::pin(Vals sums) const {
  for (Val &sum : sums)
    sum = Val(b, b.create<kernel::PinOp>(sum));
  return sums;
}

/// Returns one `row` of the tile's inputs, as a multiply takes them.
SmallVector<Value, 2> WarpgroupCore::getInputs(const Contraction &factors,
                                               ArrayRef<Lanes> tile,
                                               int64_t row,
                                               const Index &product) const {
  // The row for a zero point is in no stage.
  if (!readsInputs || row == rows)
    return {loadInputs(factors, tile, row, product)};
  Index pixel = firstPixel + row * (tiling.getPixelBlock() / rows);
  Address run = *factors.input.find(
      getLanes(factors.locateInput({pixel, 0}, {product}), 2, getWeightRun()),
      inputType, getInputZero());
  return {run.buffer, b.materialize(run.offset)};
}

Vals WarpgroupCore::accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                               ArrayRef<Tap> taps, Vals sums) const {
  int64_t depth = target.matrixInputs.getExtent('k') * kWidth;
  int64_t run = getWeightRun(), vectors = columns / kFragments;
  auto findWeights = [&](const Index &product) {
    return *factors.weights.find(
        getLanes(factors.locateWeight({0, firstChannel}, {product}), 2, run),
        weightType, 0);
  };

  // No register that a product reads may be written while any is in flight.
  SmallVector<SmallVector<Value, 2>> inputs;
  for (int64_t k = 0; k < std::ssize(taps); k += depth)
    for (int64_t row = 0; row < grid[0]; ++row)
      inputs.push_back(getInputs(factors, tile, row, taps[k].channel));
  sums = pin(std::move(sums));
  fence(kernel::Fence::Arrive);
  for (auto [i, own] : llvm::enumerate(inputs)) {
    Index product = taps[i / grid[0] * depth].channel;
    Address weights = findWeights(product);
    MutableArrayRef<Val> row =
        MutableArrayRef(sums).slice(i % grid[0] * vectors, vectors);
    SmallVector<Value> held(row.begin(), row.end());
    auto multiply = b.create<kernel::WarpgroupMultiplyOp>(
        TypeRange(ValueRange(held)), ValueRange(held), ValueRange(own),
        weights.buffer, b.materialize(weights.offset),
        tiling.getChannelBlock() * run, inputType,
        own.size() > 1 ? getRowVectors() * graph::kAccessBytes : 0);
    for (auto [sum, result] : llvm::zip_equal(row, multiply.getResults()))
      sum = Val(b, result);
  }
  fence(kernel::Fence::Commit);
  return sums;
}

Vals WarpgroupCore::await(Vals sums, int64_t pending) const {
  fence(kernel::Fence::Await, pending);
  return pin(std::move(sums));
}

Vals WarpgroupCore::finish(ArrayRef<Lanes> tile, Vals sums) const {
  Vals fragments, registers;
  for (Val vector : sums)
    for (int64_t i = 0; i < vector.getWidth(); ++i) {
      registers.push_back(vector[i]);
      if (std::ssize(registers) == layout.countRegisters())
        fragments.push_back(b.pack(std::exchange(registers, {})));
    }
  return MatrixCore::finish(tile, std::move(fragments));
}
