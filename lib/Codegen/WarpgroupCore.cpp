//===- WarpgroupCore.cpp - Four waves that multiply together --------------===//

#include "MatrixCore.h"

#include "convc/Dialect/Graph/IR/Layout.h"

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
  return {firstChannel / tiling.getChannelWidth() + getLaneAlong('n'),
          wave[1] * down + getLaneAlong('m')};
}

/// A lane has two columns of each fragment, which should be eight neighbouring
/// channels.
Index WarpgroupCore::placeChannel(const Index &channel) const {
  return graph::transposeRegisters(channel, layout.countLanes('n'), kFragments,
                                   layout.countRegisters('n'));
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
  Vals inputs;
  for (int64_t k = 0; k < std::ssize(taps); k += depth)
    for (int64_t row = 0; row < grid[0]; ++row)
      inputs.push_back(loadInputs(factors, tile, row, taps[k].channel));
  sums = pin(std::move(sums));
  fence(kernel::Fence::Arrive);
  for (auto [i, fragment] : llvm::enumerate(inputs)) {
    Index product = taps[i / grid[0] * depth].channel;
    Address weights = findWeights(product);
    MutableArrayRef<Val> row =
        MutableArrayRef(sums).slice(i % grid[0] * vectors, vectors);
    SmallVector<Value> held(row.begin(), row.end());
    auto multiply = b.create<kernel::WarpgroupMultiplyOp>(
        TypeRange(ValueRange(held)), ValueRange(held), fragment, weights.buffer,
        b.materialize(weights.offset), tiling.getChannelBlock() * run,
        inputType);
    for (auto [sum, result] : llvm::zip_equal(row, multiply.getResults()))
      sum = Val(b, result);
  }
  fence(kernel::Fence::Commit);
  return sums;
}

Vals WarpgroupCore::await(Vals sums) const {
  fence(kernel::Fence::Await);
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
