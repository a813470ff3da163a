//===- MatrixCore.cpp - Multiplies on the matrix unit ---------------------===//

#include "MatrixCore.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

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
      return Val(b, b.create<kernel::LoadMatricesOp>(
                        kernel::withWidth(b.getI32(), 4), run->buffer,
                        b.materialize(run->offset)))
          .named("inputs");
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
  return loadFragment(
      factors.weights, fragment, weightType, 0,
      [&](const Index &holder, const Index &reg, int64_t count) {
        Index channel = findOutput('n', own[1],
                                   fragment.locate('n', holder, reg), width, 1);
        Index product = first + fragment.locate('k', holder, reg) * kWidth;
        Lanes lanes;
        for (int64_t i = 0; i < count; ++i)
          lanes.push_back(
              factors.locateWeight({own[0], channel}, {product + i}));
        return lanes;
      });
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
