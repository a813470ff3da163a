//===- Emit.cpp - The code of implicit GEMM -------------------------------===//
//
// A convolution is the product of a pixels x products matrix, gathered from the
// input as it is needed, and a products x channels matrix of weights. A
// work-group copies each through a ring buffer of stages: while it multiplies
// one step, the loads for the next ones are in flight. An input that is a tile
// in local memory already needs no buffer.
//
// A `row` of either factor is a pixel or an output channel of the work-group's
// block. The tile names its outputs so too, until they are stored.
//
//===----------------------------------------------------------------------===//

#include "RingBuffer.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using graph::ConvShape;

namespace {
class ImplicitGemm {
public:
  ImplicitGemm(const ProductGrid &grid, const Workload &workload,
               int64_t stages);
  void generate();

private:
  SmallVector<Lanes, 0> getTile() const;
  Index getPixel(const Index &row) const {
    return grid.pixelBlock * tiling.getPixelBlock() + row;
  }
  Coords locatePixel(const Index &pixel) const;
  Tap locateProduct(const Index &product) const;
  View::Access locateInput(const Index &row, const Index &product) const;
  View::Access locateWeight(const Index &row, const Index &product) const;
  Coords locateInPlace(const Index &row, const Index &product) const;
  Contraction getFactors(const Index &step) const;
  void fetch(const Index &step);
  void store();
  void await(int64_t pending);
  bool copiesAsynchronously() const {
    return llvm::any_of(rings, std::mem_fn(&RingBuffer::copiesAsynchronously));
  }

  const OpEmitter &emitter;
  KernelBuilder &b;
  const ProductGrid &grid;
  const View &weights;
  const ConvShape &shape;
  const Tiling &tiling;
  const MultiplyCore &core;
  /// The channels of a tap, and the products of the sum, with their padding.
  int64_t inputs, products, steps;
  int64_t stages, ahead, running;
  std::optional<RingBuffer> inputBuffer, weightBuffer;
  /// Those of the two that exist.
  SmallVector<RingBuffer *, 2> rings;
};
} // namespace

ImplicitGemm::ImplicitGemm(const ProductGrid &grid, const Workload &workload,
                           int64_t stages)
    : emitter(grid.emitter), b(emitter.b), grid(grid),
      weights(*emitter.weights), shape(grid.shape), tiling(grid.tiling),
      core(*grid.core), inputs(gemm::getPaddedInputs(workload, tiling)),
      products(inputs * shape.window.getTaps()),
      steps(gemm::countSteps(workload, tiling)), stages(stages),
      ahead(gemm::countStepsAhead(workload, tiling, stages)),
      running(gemm::countRunningSteps(workload, tiling, stages)) {
  if (stages == 0)
    return;
  if (!workload.input.isTile)
    rings.push_back(&inputBuffer.emplace(RingBuffer::forInput(
        grid, stages, std::bind_front(&ImplicitGemm::locateInput, this))));
  rings.push_back(&weightBuffer.emplace(RingBuffer::forWeights(
      grid, stages, std::bind_front(&ImplicitGemm::locateWeight, this))));
}

//===----------------------------------------------------------------------===//
// Where the factors are
//===----------------------------------------------------------------------===//

/// A work-item's pixels are a work-group apart, so that neighbouring work-items
/// read neighbouring rows of the stage.
SmallVector<Lanes, 0> ImplicitGemm::getTile() const {
  int64_t width = tiling.getChannelWidth();
  SmallVector<Lanes, 0> tile;
  for (int64_t i = 0; i < tiling.tile.columns; ++i)
    for (int64_t j = 0; j < tiling.tile.channels; j += width)
      tile.push_back(getLanes({grid.pixelItem + i * tiling.workgroup.pixels,
                               grid.getChannelInBlock(j)},
                              1, width));
  return tile;
}

/// Returns the place of one of the box's pixels, at the first output channel.
Coords ImplicitGemm::locatePixel(const Index &pixel) const {
  const Shape &extents = emitter.box.extents;
  Coords at =
      b.split(pixel, {extents[kN], extents[kH], extents[kW]}, {"n", "y", "x"});
  at = emitter.box.fromOffsets({at[0], 0, at[1], at[2]});
  at[kC] = grid.firstChannel;
  return at;
}

Tap ImplicitGemm::locateProduct(const Index &product) const {
  auto [rows, columns] = shape.window.size;
  Coords at =
      b.split(product, {rows, columns, inputs}, {"ky", "kx", "channel"});
  return {at[2], at[0], at[1]};
}

View::Access ImplicitGemm::locateInput(const Index &row,
                                       const Index &product) const {
  Coords pixel =
      locatePixel(b.min(getPixel(row), grid.boxed.getPixels() - 1, "pixel"));
  Tap tap = locateProduct(product);
  return {grid.locateInput(pixel, tap),
          Predicate::less(product, products) &&
              Predicate::less(tap.channel, shape.getGroupInputs())};
}

View::Access ImplicitGemm::locateWeight(const Index &row,
                                        const Index &product) const {
  Tap tap = locateProduct(product);
  return {{grid.firstChannel + row, tap.channel, tap.row, tap.column}, {}};
}

/// Locates an input that is read without a buffer. The products that only pad
/// the sum must add nothing, and a core's reads take no guard.
Coords ImplicitGemm::locateInPlace(const Index &row,
                                   const Index &product) const {
  // If their weights are true zeros, any input will do: the last vector again.
  if (core.hasTrueZeros() && shape.groups == 1) {
    int64_t run =
        std::gcd<int64_t>(inputs, core.getInputType().isInteger() ? 16 : 8);
    Index vector = b.min(product / run, products / run - 1, "vector");
    return locateInput(row, vector * run + product % run).at;
  }
  // Otherwise they move to a negative channel, which is outside every view.
  View::Access input = locateInput(row, product);
  if (!input.guard.isAlways()) {
    Val inside = b.select(input.guard, b.materialize(1), b.materialize(0));
    input.at[kC] = input.at[kC] +
                   (b.symbol(inside, 0, 1) - 1) * (input.at[kC].getMax() + 1);
  }
  return input.at;
}

/// Returns the factors of `step`. A tap's `channel` counts that step's
/// products.
Contraction ImplicitGemm::getFactors(const Index &step) const {
  Index first = step * tiling.depth,
        stage = step % std::max<int64_t>(stages, 1);
  return {inputBuffer ? inputBuffer->getView() : emitter.input,
          weightBuffer ? weightBuffer->getView() : weights,
          [=, this](const Coords &at, const Tap &tap) {
            return inputBuffer ? Coords{stage, at[0], tap.channel}
                               : locateInPlace(at[0], first + tap.channel);
          },
          [=, this](const Coords &at, const Tap &tap) {
            return weightBuffer ? Coords{stage, at[1], tap.channel}
                                : locateWeight(at[1], first + tap.channel).at;
          }};
}

//===----------------------------------------------------------------------===//
// The loop
//===----------------------------------------------------------------------===//

void ImplicitGemm::fetch(const Index &step) {
  if (Predicate exists = Predicate::less(step, steps); !exists.isNever())
    for (RingBuffer *ring : rings)
      ring->fetch(step, exists);
  // Even a step past the end is a batch, so that waiting can count them.
  if (copiesAsynchronously())
    b.create<kernel::CommitOp>();
}

void ImplicitGemm::store() {
  for (RingBuffer *ring : rings)
    ring->store();
}

/// Waits until all but the latest `pending` steps are in their buffer.
void ImplicitGemm::await(int64_t pending) {
  if (copiesAsynchronously())
    b.create<kernel::AwaitOp>(pending);
  core.publishStage();
  if (!rings.empty())
    b.barrier();
}

void ImplicitGemm::generate() {
  SmallVector<Lanes, 0> tile = getTile();
  // The work-items of a sum share the products of each step.
  int64_t share = tiling.depth / tiling.workgroup.sum;
  SmallVector<Tap, 0> taps;
  for (int64_t i = 0; i < std::min(share, products); ++i)
    taps.push_back({grid.sumItem * share + i});

  for (int64_t step = 0; step < ahead; ++step) {
    fetch(step);
    store();
  }
  Vals sums = core.begin(tile);
  sums = b.loop(steps, "step", sums, [&](const Index &step, Vals carried) {
    // After the barrier, the stage of the last finished step is free to fill.
    await(ahead - 1);
    if (steps > 1 && !core.isAsynchronous())
      fetch(step + ahead);
    carried = core.accumulate(getFactors(step), tile, taps, std::move(carried));
    if (steps > 1 && core.isAsynchronous())
      fetch(step + ahead);
    store();
    return core.await(std::move(carried), running);
  });
  if (running)
    sums = core.await(std::move(sums), 0);
  sums = core.finish(tile, std::move(sums));

  // From rows of the block to positions in the result.
  for (Lanes &lanes : tile) {
    Coords first = locatePixel(getPixel(lanes[0][0]));
    first[kC] = first[kC] + lanes[0][1];
    lanes = getLanes(first, kC, std::ssize(lanes));
  }
  grid.finish(tile, sums);
}

void GemmAttr::emitOp(const Workload &workload,
                      const OpEmitter &emitter) const {
  ProductGrid grid(emitter, *getTiling());
  // Without half arithmetic, only the pool can hold an array of halves.
  if (grid.tiling.usesMatrixUnit() && !emitter.enclosing)
    emitter.b.placeLocals(0);
  grid.run(gemm::countPixelBlocks(workload, grid.tiling),
           /*channelsFirst=*/true, /*hasBarriers=*/getStages() > 0,
           [&] { ImplicitGemm(grid, workload, getStages()).generate(); });
}
