//===- MatrixCore.cpp - Multiplies on the matrix unit ---------------------===//

#include "MatrixCore.h"

#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

MatrixCore::MatrixCore(KernelBuilder &b, graph::ProductOp op,
                       const Tiling &tiling, const Target &target)
    : MultiplyCore(b, op, tiling), target(target), layout(target.matrixSums),
      kWidth(sumType.isInteger() ? 4 : 2),
      runLanes(target.matrixWeights.countLanes('k')),
      rows(tiling.tile.columns / layout.countRegisters('m')),
      columns(tiling.tile.channels / layout.countRegisters('n')),
      grid({rows + (inputZero ? 1 : 0), columns + (weightZero ? 1 : 0)}) {
  Value weights = op.getWeightsMutable().get();
  while (auto view = weights.getDefiningOp<graph::ViewOp>())
    weights = view->getOperand(0);
  if (auto packed = weights.getDefiningOp<graph::UnpackOp>();
      packed && packed.getPacking().getNWidth())
    runLanes = 1;
}

/// A lane has two columns of each fragment, which should be a vector of
/// neighbouring channels. Runs of one lane lie in the order of the columns.
Index MatrixCore::placeChannel(const Index &channel) const {
  int64_t each = layout.countRegisters('n');
  return runLanes > 1 || !target.loadsMatrices()
             ? channel
             : graph::transposeRegisters(channel, layout.countLanes('n'),
                                         tiling.getChannelWidth() / each, each);
}

void MatrixCore::setLane(const Index &item) {
  int64_t lanes = layout.countLanes();
  // A symbol of its own, so that `findOutput` can take it out again.
  lane = b.symbol(b.materialize(item % lanes).named("lane"), 0, lanes - 1);
}

/// A wave is a block of work-items, in the order of the unit's sums.
MultiplyCore::ItemPosition MatrixCore::placeItem(const Index &item,
                                                 const Index &team, bool) {
  int64_t across = layout.countLanes('n'), down = layout.countLanes('m');
  setLane(item);
  Coords wave = b.split(
      team / layout.countLanes(),
      {tiling.workgroup.pixels / down, tiling.workgroup.channels / across},
      {"pixel_wave", "channel_wave"});
  return {wave[1] * across + getLaneAlong('n'),
          wave[0] * down + getLaneAlong('m')};
}

/// Returns the pixel or the channel at `coordinate` of the fragment in whose
/// first register this lane has `own`. The next lane's is `laneStep` further
/// on, and the next register's `registerStep`.
Index MatrixCore::findOutput(char axis, const Index &own,
                             const Index &coordinate, int64_t laneStep,
                             int64_t registerStep) const {
  Index ownLane = getLaneAlong(axis);
  auto [holder, reg] = layout.findHolder(axis, coordinate);
  return own - ownLane * laneStep + holder * laneStep + reg * registerStep;
}

Val MatrixCore::loadFragment(const View &view, const FragmentLayout &fragment,
                             Type element, double fill, Locate locate) const {
  Vals registers;
  for (int64_t reg = 0; reg < fragment.countRegisters(); ++reg)
    registers.push_back(
        loadPacked(b, view, locate(lane, reg, kWidth), element, fill));
  return b.pack(registers);
}

Val MatrixCore::loadMatrices(const Address &row) const {
  return b.get<kernel::LoadMatricesOp>(kernel::withWidth(b.getI32(), 4),
                                       row.buffer, b.materialize(row.offset));
}

Val MatrixCore::loadInputs(const Contraction &factors, ArrayRef<Lanes> tile,
                           int64_t row, const Index &first) const {
  const FragmentLayout &fragment = target.matrixInputs;
  if (row == rows)
    return repeat(inputZero, fragment);
  Coords own = tile[row * std::ssize(tile) / rows].front();
  auto locate = [&](const Index &holder, const Index &reg, int64_t count) {
    Index pixel = findOutput('m', own[0], fragment.locate('m', holder, reg), 1,
                             getPixelOffset(1).getOffset());
    Index product = first + fragment.locate('k', holder, reg) * kWidth;
    Lanes lanes;
    for (int64_t i = 0; i < count; ++i)
      lanes.push_back(factors.locateInput({pixel, own[1]}, {product + i}));
    return lanes;
  };

  // One instruction reads the whole fragment, if its rows are runs of local
  // memory. Each lane names the row that four others hold.
  if (target.loadsMatrices()) {
    std::optional<Address> run = factors.input.find(
        locate(lane % 8 * 4, lane / 8, 4 * kWidth), inputType, getInputZero());
    if (run && run->isLocal() && run->guard.isAlways())
      return loadMatrices(*run).named("inputs");
  }
  return loadFragment(factors.input, fragment, inputType, getInputZero(),
                      locate);
}

Val MatrixCore::loadWeights(const Contraction &factors, ArrayRef<Lanes> tile,
                            int64_t column, const Index &first) const {
  const FragmentLayout &fragment = target.matrixWeights;
  if (column == columns)
    return repeat(weightZero, fragment);
  int64_t width = tiling.getChannelWidth(),
          number = column * layout.countRegisters('n');
  Coords own = tile[number / width][number % width];
  auto locate = [&](const Index &start, const Index &holder, const Index &reg,
                    int64_t count) {
    Index channel =
        findOutput('n', own[1], fragment.locate('n', holder, reg), width, 1);
    Index product = start + fragment.locate('k', holder, reg) * kWidth;
    Lanes lanes;
    for (int64_t i = 0; i < count; ++i)
      lanes.push_back(factors.locateWeight({own[0], channel}, {product + i}));
    return lanes;
  };

  // One instruction reads this fragment and its neighbour along the sum.
  int64_t run = 4 * kWidth;
  if (std::optional<int64_t> before = first.getRemainder(4 * run);
      before && runLanes == 1 && target.loadsMatrices() &&
      factors.hasStagedWeights) {
    Address row = *factors.weights.find(
        locate(first - *before + lane / 8 * run, lane % 8 * 4, 0, run),
        weightType, 0);
    Val both = loadMatrices(row).named("weights");
    return b.pack({both[*before / run], both[*before / run + 1]});
  }
  return loadFragment(factors.weights, fragment, weightType, 0,
                      std::bind_front(locate, first));
}

Vals MatrixCore::accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                            ArrayRef<Tap> taps, Vals sums) const {
  int64_t depth = target.matrixInputs.getExtent('k') * kWidth;
  // Weights from global memory take longest, so their loads all come first.
  if (!factors.hasStagedWeights && !target.maxRegisters)
    for (int64_t k = 0; k < std::ssize(taps); k += depth)
      for (int64_t column = 0; column < columns; ++column)
        loadWeights(factors, tile, column, taps[k].channel);
  for (int64_t k = 0; k < std::ssize(taps); k += depth) {
    Vals weights;
    for (int64_t column = 0; column < grid[1]; ++column)
      weights.push_back(loadWeights(factors, tile, column, taps[k].channel));
    for (int64_t row = 0; row < grid[0]; ++row) {
      Val inputs = loadInputs(factors, tile, row, taps[k].channel);
      for (auto [column, filters] : llvm::enumerate(weights)) {
        Val &sum = sums[row * grid[1] + column];
        sum = Val(b, b.create<kernel::MultiplyMatricesOp>(sum, inputs, filters,
                                                          inputType))
                  .named("sum");
      }
    }
  }
  return sums;
}

Vals MatrixCore::finish(ArrayRef<Lanes> tile, Vals sums) const {
  int64_t width = tiling.getChannelWidth();
  int64_t pixelsEach = layout.countRegisters('m'),
          channelsEach = layout.countRegisters('n');
  // The register of a fragment that holds each of a lane's outputs.
  Shape registers(layout.countRegisters());
  for (int64_t reg : llvm::seq(std::ssize(registers)))
    registers[layout.getRegisterAlong('m', reg) * channelsEach +
              layout.getRegisterAlong('n', reg)] = reg;

  Vals vectors, lanes;
  forEachPosition(
      {tiling.tile.columns, tiling.tile.channels}, [&](ArrayRef<int64_t> at) {
        int64_t reg =
            registers[at[0] % pixelsEach * channelsEach + at[1] % channelsEach];
        auto get = [&](int64_t row, int64_t column) {
          return sums[row * grid[1] + column][reg];
        };
        auto centre = [&](int64_t row) {
          Val sum = get(row, at[1] / channelsEach);
          return weightZero ? sum - get(row, columns) : sum;
        };
        Val sum = centre(at[0] / pixelsEach);
        lanes.push_back(inputZero ? sum - centre(rows) : sum);
        if (std::ssize(lanes) == width)
          vectors.push_back(b.pack(std::exchange(lanes, {})));
      });
  assert(vectors.size() == tile.size() && "the tile is the schedule's");
  return vectors;
}
