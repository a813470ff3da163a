//===- RingBuffer.cpp - One factor's steps, in local memory ---------------===//

#include "RingBuffer.h"

#include "convc/Codegen/Packed.h"
#include "convc/Codegen/Views.h"
#include "convc/Dialect/Graph/IR/Layout.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

/// Rotates the vectors of each row, so that eight neighbouring rows have any
/// one of them in different banks. A row has `depth` products, in vectors of
/// `width`.
static Index swizzle(const Index &row, const Index &product, int64_t depth,
                     int64_t width) {
  int64_t period = std::gcd<int64_t>(depth / width, 8);
  Index vector = product / width;
  Index rotated = (vector + row / (8 / period)) % period;
  return (vector / period * period + rotated) * width + product % width;
}

RingBuffer RingBuffer::forInput(const ProductGrid &grid, int64_t stages,
                                int64_t pixels, int64_t depth, Locate locate) {
  const MultiplyCore &core = *grid.core;
  RingBuffer buffer(grid, stages, grid.emitter.input, std::move(locate),
                    core.getInputType(), core.getInputZero());
  // A vector is four registers, or else four elements.
  int64_t width = 4 * std::max<int64_t>(core.getKWidth(), 1);
  Shape padded = {stages, pixels, gemm::getPitch(grid.tiling, depth)};
  auto getOffset = [=, &core](Coords at) {
    if (std::optional<Index> place =
            core.placeInput({pixels, depth}, at[1], at[2]))
      return at[0] * (pixels * depth) + *place;
    if (padded.back() == depth)
      at[2] = swizzle(at[1], at[2], depth, width);
    return linearize<Index>(at, padded);
  };
  buffer.ring =
      createLocalView(buffer.b, {stages, pixels, depth}, countElements(padded),
                      buffer.element, "inputs", getOffset);

  // A share is one vector. Neighbouring work-items follow the input's memory.
  bool channelsFirst = buffer.source.getOrder().itemAxis == kC;
  buffer.shares = channelsFirst ? Shape{pixels, depth / width}
                                : Shape{depth / width, pixels};
  buffer.getShare = [=](Coords at) -> SmallVector<Lanes, 1> {
    if (!channelsFirst)
      std::swap(at[0], at[1]);
    return {getLanes({at[0], at[1] * width}, 1, width)};
  };
  return buffer;
}

/// A stage has the order of the packed weights, so filling it shuffles nothing.
RingBuffer RingBuffer::forWeights(const ProductGrid &grid, int64_t stages,
                                  Locate locate) {
  const Tiling &tiling = grid.tiling;
  const MultiplyCore &core = *grid.core;
  RingBuffer buffer(grid, stages, *grid.emitter.weights, std::move(locate),
                    core.getWeightType(), 0);
  int64_t channels = tiling.getChannelBlock(), depth = tiling.depth;
  int64_t run = core.getWeightRun(), kWidth = core.getKWidth();
  // The vectors of four registers in a run.
  int64_t vectors = kWidth ? run / (4 * kWidth) : 0;
  Shape stored = {stages, depth / run, channels, run};
  auto getOffset = [=, &core](const Coords &at) {
    Index place =
        kWidth ? graph::transposeRegisters(at[2], 4, vectors, kWidth) : at[2];
    return linearize<Index>(
        {at[0], place / run, core.placeChannel(at[1]), place % run}, stored);
  };
  buffer.ring = createLocalView(buffer.b, {stages, channels, depth},
                                countElements(stored), buffer.element,
                                "filters", getOffset);

  if (kWidth) {
    // A share is one vector of one channel's run.
    buffer.shares = {depth / run, channels, vectors};
    buffer.getShare = [=, &core](const Coords &at) -> SmallVector<Lanes, 1> {
      Lanes lanes;
      for (int64_t i = 0; i < 4 * kWidth; ++i) {
        Index place = at[2] * (4 * kWidth) + i;
        lanes.push_back({core.placeChannel(at[1]),
                         at[0] * run + graph::transposeRegisters(place, vectors,
                                                                 4, kWidth)});
      }
      return {lanes};
    };
  } else {
    // A share is the runs of four channels, as a vector for each product.
    buffer.shares = {depth / run, channels / 4};
    buffer.getShare = [=](const Coords &at) {
      SmallVector<Lanes, 1> share;
      for (int64_t i = 0; i < run; ++i)
        share.push_back(getLanes({at[1] * 4, at[0] * run + i}, 0, 4));
      return share;
    };
  }
  return buffer;
}

/// Reads one vector into registers.
Val RingBuffer::load(ArrayRef<View::Access> lanes) const {
  Type type = element;
  if (type.isInteger())
    type = b.getOpBuilder().getI8Type();
  else if (grid.core->getKWidth())
    type = b.getF32(); // Such a target may have no variables of halves.
  // Where all the lanes are padding or none is, one test serves.
  if (llvm::all_equal(View::getGuards(lanes)))
    return source.load(View::getPositions(lanes), type, lanes.front().guard,
                       fill);
  return b.pack(llvm::map_to_vector(lanes, [&](const View::Access &lane) {
    return source.load(lane.at, type, lane.guard, fill);
  }));
}

void RingBuffer::fetch(const Index &step, const Predicate &exists) {
  const Tiling &tiling = grid.tiling;
  bool mayCopy =
      grid.core->getKWidth() && !grid.emitter.target.asyncCopy.empty();
  SmallVector<Copy, 0> copies;
  int64_t count = countElements(shares);
  for (int64_t first = 0; first < count; first += tiling.workgroup.getSize()) {
    // A share that does not exist lies outside its stage, which a store checks.
    Index number = grid.item + first;
    SmallVector<Fragment, 1> &share = pending.emplace_back();
    for (const Lanes &vector : getShare(delinearize(number, shares))) {
      View::Accesses from;
      Lanes to;
      for (const Coords &at : vector) {
        from.push_back(locate(at[0], step * ring->getShape().back() + at[1]));
        from.back().guard = from.back().guard && Predicate::less(number, count);
        to.push_back({step % stages, at[0], at[1]});
      }
      std::optional<Copy> copy;
      if (mayCopy && llvm::all_equal(View::getGuards(from)))
        copy = Copy::find(source, View::getPositions(from), from.front().guard,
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
      for (const Copy &copy : copies)
        copy.start(b, fill);
    });
}

void RingBuffer::store() {
  for (ArrayRef<Fragment> share : std::exchange(pending, {}))
    if (!share.empty())
      ring->store(share);
}
