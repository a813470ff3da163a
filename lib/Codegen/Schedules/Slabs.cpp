//===- Slabs.cpp - One factor's steps, in local memory --------------------===//

#include "Slabs.h"

#include "convc/Dialect/Graph/IR/Layout.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using graph::Core;

/// Returns the products that one access moves.
static int64_t getVectorWidth(const graph::Schedule &schedule, Type element) {
  return schedule.core == Core::Matrix ? 128 / element.getIntOrFloatBitWidth()
                                       : 4;
}

/// Rotates the vectors of each row, so that eight neighbouring rows have any
/// one of them in different banks.
static Index swizzle(const Index &row, const Index &product, int64_t depth,
                     int64_t width) {
  int64_t period = std::gcd<int64_t>(depth / width, 8);
  Index vector = product / width;
  Index rotated = (vector + row / (8 / period)) % period;
  return (vector / period * period + rotated) * width + product % width;
}

Slabs Slabs::forInput(const Stage &stage, const ConvGrid &grid,
                      const MultiplyCore &core, Locate locate) {
  const graph::Schedule &schedule = grid.schedule;
  Slabs slabs(stage, grid, stage.input, std::move(locate), core.getInputType(),
              core.getInputZero());
  int64_t pixels = schedule.tile.columns * schedule.workgroup.pixels,
          depth = schedule.depth;
  int64_t width = getVectorWidth(schedule, slabs.element);
  Shape padded = {schedule.slabs, pixels, schedule.getStagedPitch()};
  slabs.ring = createLocalView(stage.b, {schedule.slabs, pixels, depth},
                               countElements(padded), slabs.element, "inputs",
                               [=](Coords at) {
                                 if (padded.back() == depth)
                                   at[2] = swizzle(at[1], at[2], depth, width);
                                 return linearize<Index>(at, padded);
                               });

  // Neighbouring work-items follow the input's memory.
  size_t row = stage.input.getOrder().itemAxis == kC ? 0 : 1;
  slabs.shares = {pixels, depth / width};
  std::swap(slabs.shares[0], slabs.shares[row]);
  slabs.deal = [=](const Coords &at) -> SmallVector<Lanes, 1> {
    return {getLanes({at[row], at[1 - row] * width}, 1, width)};
  };
  return slabs;
}

Slabs Slabs::forWeights(const Stage &stage, const ConvGrid &grid,
                        const MultiplyCore &core, const View &weights,
                        Locate locate) {
  const graph::Schedule &schedule = grid.schedule;
  Slabs slabs(stage, grid, weights, std::move(locate), core.getWeightType(), 0);
  int64_t channels = schedule.getChannelBlock(), depth = schedule.depth;
  int64_t width = getVectorWidth(schedule, slabs.element), word = width / 4;
  int64_t lanes = stage.target.matrixWeights.countLanes('k');
  bool isMatrix = schedule.core == Core::Matrix;
  // The products that are neighbours in a slab, as they are in packed weights.
  int64_t run = isMatrix ? lanes * width : schedule.core == Core::Dot ? 4 : 1;
  Shape padded = {schedule.slabs, depth / run, channels, run};
  slabs.ring = createLocalView(
      stage.b, {schedule.slabs, channels, depth}, countElements(padded),
      slabs.element, "filters", [=](const Coords &at) {
        Index place =
            isMatrix ? graph::transposeWords(at[2], 4, lanes, word) : at[2];
        return linearize<Index>({at[0], place / run, at[1], place % run},
                                padded);
      });

  slabs.shares = isMatrix ? Shape{depth / run, channels, lanes}
                          : Shape{depth / run, channels / 4};
  slabs.deal = [=](const Coords &at) {
    SmallVector<Lanes, 1> vectors(isMatrix ? 1 : run);
    for (int64_t i = 0; i < (isMatrix ? width : run); ++i)
      if (isMatrix)
        vectors[0].push_back(
            {at[1], at[0] * run + graph::transposeWords(at[2] * width + i,
                                                        lanes, 4, word)});
      else
        vectors[i] = getLanes({at[1] * 4, at[0] * run + i}, 0, 4);
    return vectors;
  };
  return slabs;
}

Val Slabs::load(ArrayRef<View::Access> lanes) const {
  Type type = element;
  if (type.isInteger())
    type = b.getOpBuilder().getI8Type();
  else if (grid.schedule.core == Core::Matrix)
    type = b.getF32();
  // Where all the lanes are padding or none is, one test serves.
  if (llvm::all_equal(View::getGuards(lanes)))
    return source.load(View::getPositions(lanes), type, lanes.front().guard,
                       fill);
  return b.pack(llvm::map_to_vector(lanes, [&](const View::Access &lane) {
    return source.load(lane.at, type, lane.guard, fill);
  }));
}

void Slabs::fetch(const Index &step, const Predicate &exists) {
  const graph::Schedule &schedule = grid.schedule;
  SmallVector<std::pair<Address, Address>, 0> copies;
  int64_t count = countElements(shares);
  for (int64_t first = 0; first < count;
       first += schedule.workgroup.getSize()) {
    // A share that does not exist lies outside its slab, which a store checks.
    Index number = grid.item + first;
    SmallVector<Fragment, 1> &share = pending.emplace_back();
    for (const Lanes &vector : deal(delinearize(number, shares))) {
      SmallVector<View::Access, 4> from;
      Lanes to;
      for (const Coords &at : vector) {
        from.push_back(locate(at[0], step * schedule.depth + at[1]));
        from.back().guard = from.back().guard && Predicate::less(number, count);
        to.push_back({step % schedule.slabs, at[0], at[1]});
      }
      std::optional<std::pair<Address, Address>> copy;
      if (schedule.usesWords() && llvm::all_equal(View::getGuards(from)))
        copy = findCopy(source, View::getPositions(from), from.front().guard,
                        *ring, to, element);
      if (copy)
        copies.push_back(*copy);
      else
        share.push_back({to, load(from)});
    }
  }
  isAsynchronous |= !copies.empty();
  if (!copies.empty())
    b.when(exists, [&] {
      for (const auto &[from, to] : copies)
        startCopy(b, from, to, fill);
    });
}

void Slabs::stash() {
  for (ArrayRef<Fragment> share : std::exchange(pending, {}))
    if (!share.empty())
      ring->store(share);
}
