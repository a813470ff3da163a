//===- WarpgroupCore.cpp - Four waves that multiply together --------------===//

#include "MatrixCore.h"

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
  int64_t height = layout.getExtent('m');
  firstPixel = wave[1] / kWarpgroupWaves * (kWarpgroupWaves * height);
  return {firstChannel / tiling.getChannelWidth() + getLaneAlong('n'),
          wave[1] * height + getLaneAlong('m')};
}

/// The rows of a fragment are neighbouring pixels, as the unit reads them.
Index WarpgroupCore::getPixelOffset(const Index &i) const {
  int64_t each = layout.countRegisters('m');
  return i / each * (each * tiling.workgroup.pixels) +
         i % each * layout.countLanes('m');
}

int64_t WarpgroupCore::getSwizzle(const View &stages) const {
  return Warpgroup::getSwizzle(stages.getShape().back() / getWeightRun());
}

std::optional<Index> WarpgroupCore::placeInput(ArrayRef<int64_t> shape,
                                               const Index &row,
                                               const Index &product) const {
  if (!readsInputs)
    return std::nullopt;
  return unit.place(shape, getWeightRun(), row, product);
}

Vals WarpgroupCore::begin(ArrayRef<Lanes>) const {
  Type type = kernel::withWidth(sumType, kFragments * layout.countRegisters());
  return Vals(countElements(grid) / kFragments, b.constant(0, type));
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
  Coords at = factors.locateInput({pixel, 0}, {product});
  // The unit takes the address that the first row would have without a swizzle.
  Index skipped = at[1] % 8;
  at[1] = at[1] - skipped;
  Address run = *factors.input.find(getLanes(at, 2, getWeightRun()), inputType,
                                    getInputZero());
  int64_t pitch = getSwizzle(factors.input) / run.getType().getElementBytes();
  run.offset = run.offset + skipped * pitch;
  return {run.buffer, unit.locate(run)};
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

  SmallVector<SmallVector<Value, 2>> inputs;
  for (int64_t k = 0; k < std::ssize(taps); k += depth)
    for (int64_t row = 0; row < grid[0]; ++row)
      inputs.push_back(getInputs(factors, tile, row, taps[k].channel));
  sums = unit.arrive(std::move(sums));
  for (auto [i, own] : llvm::enumerate(inputs))
    unit.multiply(MutableArrayRef(sums).slice(i % grid[0] * vectors, vectors),
                  own, findWeights(taps[i / grid[0] * depth].channel),
                  inputType,
                  {tiling.getChannelBlock() * run,
                   own.size() > 1 ? getSwizzle(factors.input) : 0});
  unit.commit();
  return sums;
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
