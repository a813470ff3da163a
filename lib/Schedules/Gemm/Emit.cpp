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

#include "BulkCopies.h"
#include "RingBuffer.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using gemm::BulkCopies;
using graph::ConvShape;

namespace {
class ImplicitGemm {
public:
  ImplicitGemm(ProductGrid &grid, const Workload &workload,
               const Staging &staging);
  /// Computes one block, with copies that all the work-items share.
  void generate();
  /// Computes the work-group's blocks in turn, with bulk copies of `input`.
  void generate(const BulkCopies::Matrix &input);

private:
  Lanes getVector(const Index &number) const;
  Index getPixel(const Index &row) const {
    return grid.pixelBlock * tiling.getPixelBlock() + row;
  }
  Coords locatePixel(const Index &pixel) const;
  Lanes locateOutputs(const Index &vector) const;
  Tap locateProduct(const Index &product) const;
  View::Access locateInput(const Index &row, const Index &product) const;
  View::Access locateWeight(const Index &row, const Index &product) const;
  Coords locateInPlace(const Index &row, const Index &product) const;
  Contraction getFactors(const Index &step) const;
  using Accumulate = function_ref<Vals(const Index &step)>;
  void multiply(function_ref<Vals(const Index &, Accumulate)> iterate);
  void fetch(const Index &step);
  void store();
  void await(int64_t pending);
  bool copiesAsynchronously() const {
    return llvm::any_of(rings, std::mem_fn(&RingBuffer::copiesAsynchronously));
  }

  const OpEmitter &emitter;
  KernelBuilder &b;
  ProductGrid &grid;
  const View &weights;
  const ConvShape &shape;
  const Tiling &tiling;
  const MultiplyCore &core;
  /// The channels of a tap, and the products of the sum, with their padding.
  int64_t inputs, products, steps;
  int64_t stages, ahead, running;
  std::optional<gemm::Halo> halo;
  /// The depth of a stage of inputs.
  int64_t inputDepth;
  std::optional<RingBuffer> inputBuffer, weightBuffer;
  /// Those of the two that exist.
  SmallVector<RingBuffer *, 2> rings;
};
} // namespace

ImplicitGemm::ImplicitGemm(ProductGrid &grid, const Workload &workload,
                           const Staging &staging)
    : emitter(grid.emitter), b(emitter.b), grid(grid),
      weights(*emitter.weights), shape(grid.shape), tiling(grid.tiling),
      core(*grid.core), inputs(gemm::getPaddedInputs(workload, tiling)),
      products(inputs * shape.window.getTaps()),
      steps(gemm::countSteps(workload, tiling)), stages(staging.stages),
      ahead(gemm::countStepsAhead(workload, tiling, staging)),
      running(gemm::countRunningSteps(workload, tiling, staging)) {
  auto [pixels, depth] = gemm::getInputStage(workload, tiling, staging);
  inputDepth = depth;
  if (staging.halo)
    halo.emplace(shape, staging.halo, tiling.getPixelBlock());
  if (stages == 0)
    return;
  if (!workload.input.isTile)
    rings.push_back(&inputBuffer.emplace(RingBuffer::forInput(
        grid, stages, pixels, depth,
        std::bind_front(&ImplicitGemm::locateInput, this))));
  rings.push_back(&weightBuffer.emplace(RingBuffer::forWeights(
      grid, stages, std::bind_front(&ImplicitGemm::locateWeight, this))));
}

//===----------------------------------------------------------------------===//
// Where the factors are
//===----------------------------------------------------------------------===//

/// Returns one vector of the tile.
Lanes ImplicitGemm::getVector(const Index &number) const {
  int64_t width = tiling.getChannelWidth(),
          across = tiling.tile.channels / width;
  return getLanes({grid.pixelItem + core.getPixelOffset(number / across),
                   grid.getChannelInBlock(number % across * width)},
                  1, width);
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

/// Returns the positions in the result of one vector of the tile.
Lanes ImplicitGemm::locateOutputs(const Index &vector) const {
  Lanes rows = getVector(vector);
  Index pixel = getPixel(rows[0][0]);
  Coords first = halo ? halo->locateOutput(b, pixel) : locatePixel(pixel);
  first[kC] = grid.firstChannel + rows[0][1];
  return getLanes(first, kC, std::ssize(rows));
}

Tap ImplicitGemm::locateProduct(const Index &product) const {
  auto [rows, columns] = shape.window.size;
  if (halo) {
    Coords at = b.split(product, {steps, rows, columns, inputDepth},
                        {"step", "ky", "kx", "channel"});
    return {at[0] * inputDepth + at[3], at[1], at[2]};
  }
  Coords at =
      b.split(product, {rows, columns, inputs}, {"ky", "kx", "channel"});
  return {at[2], at[0], at[1]};
}

/// Under a halo, `product` is an input channel.
View::Access ImplicitGemm::locateInput(const Index &row,
                                       const Index &product) const {
  if (halo) {
    Coords at = halo->locateInput(b, getPixel(0), row);
    at[kC] = grid.locateInput({0, grid.firstChannel, 0, 0}, {product})[kC];
    return {at, Predicate::less(product, shape.getGroupInputs())};
  }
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
            if (halo) {
              Tap own = locateProduct(tap.channel);
              return Coords{stage, at[0] + halo->getShift(own), own.channel};
            }
            return inputBuffer ? Coords{stage, at[0], tap.channel}
                               : locateInPlace(at[0], first + tap.channel);
          },
          [=, this](const Coords &at, const Tap &tap) {
            return weightBuffer ? Coords{stage, at[1], tap.channel}
                                : locateWeight(at[1], first + tap.channel).at;
          },
          weightBuffer.has_value()};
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

/// Computes and stores one block. `iterate` emits a step of the sum, around a
/// function that multiplies a numbered step's factors.
void ImplicitGemm::multiply(
    function_ref<Vals(const Index &, Accumulate)> iterate) {
  SmallVector<Lanes, 0> tile;
  for (int64_t i : llvm::seq(tiling.tile.getSize() / tiling.getChannelWidth()))
    tile.push_back(getVector(i));
  // The work-items of a sum share the products of each step.
  int64_t share = tiling.depth / tiling.workgroup.sum;
  SmallVector<Tap, 0> taps;
  for (int64_t i = 0; i < std::min(share, products); ++i)
    taps.push_back({grid.sumItem * share + i});

  Vals sums = b.loop(
      steps, "step", core.begin(tile), [&](const Index &step, Vals carried) {
        return iterate(step, [&](const Index &number) {
          return core.accumulate(getFactors(number), tile, taps, carried);
        });
      });
  if (running)
    sums = core.await(std::move(sums), 0);
  grid.finish(std::bind_front(&ImplicitGemm::locateOutputs, this),
              core.finish(tile, std::move(sums)));
}

void ImplicitGemm::generate() {
  for (int64_t step = 0; step < ahead; ++step) {
    fetch(step);
    store();
  }
  // If the stages hold the whole sum, no step waits.
  bool cycles = ahead < steps;
  if (!cycles)
    await(0);
  multiply([&](const Index &step, Accumulate accumulate) {
    // After the barrier, the stage of the last finished step is free to fill.
    if (cycles)
      await(ahead - 1);
    if (cycles && !core.isAsynchronous())
      fetch(step + ahead);
    Vals sums = accumulate(step);
    if (cycles && core.isAsynchronous())
      fetch(step + ahead);
    // A step past the end may have the stage that a running product reads.
    if (cycles && running && ahead + running >= stages)
      b.when(Predicate::less(step + ahead, steps), [&] { store(); });
    else
      store();
    return core.await(std::move(sums), running);
  });
}

void ImplicitGemm::generate(const BulkCopies::Matrix &input) {
  BulkCopies copies(grid, input, inputBuffer->getView(),
                    weightBuffer->getView());
  b.loop(ahead, "step", [&](const Index &step) { copies.fetch(step); });
  b.barrier();
  grid.forEachBlock([&](const Index &turn) {
    multiply([&](const Index &step, Accumulate accumulate) {
      Index count = turn * steps + step;
      copies.await(count);
      Vals sums = core.await(accumulate(count), running);
      // After the barrier, the stage of the step before is free to fill.
      b.barrier();
      copies.fetch(count + ahead);
      return sums;
    });
  });
}

void GemmAttr::emitOp(const Workload &workload,
                      const OpEmitter &emitter) const {
  ProductGrid grid(emitter, *getTiling());
  // Without half arithmetic, only the pool can hold an array of halves.
  if (grid.tiling.usesMatrixUnit() && !emitter.enclosing)
    emitter.b.placeLocals(0);
  // Whether the views leave a plain matrix shows only here.
  std::optional<BulkCopies::Matrix> matrix =
      getGroups() ? BulkCopies::findInput(grid) : std::nullopt;
  Staging staging = {getStages(), getHalo(), matrix ? getGroups() : 0};
  auto body = [&] {
    ImplicitGemm product(grid, workload, staging);
    matrix ? product.generate(*matrix) : product.generate();
  };
  grid.run(gemm::countPixelBlocks(workload, grid.tiling, staging),
           /*channelsFirst=*/true, /*hasBarriers=*/staging.stages > 0, body,
           matrix && !emitter.isLimited ? staging.groups : kMaxElements);
}
