//===- ImplicitGemm.cpp - Register tiles fed from local memory ------------===//
//
// A convolution is the product of a pixels x products matrix, gathered from the
// input as it is needed, and a products x channels matrix of weights. A
// work-group stages each in a ring of slabs: while it multiplies one step, the
// loads for the next ones are in flight. A resident input needs no slabs.
//
//===----------------------------------------------------------------------===//

#include "Slabs.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;
using graph::ConvShape;
using graph::Schedule;

namespace {
class ImplicitGemm {
public:
  ImplicitGemm(const Stage &stage, const ConvGrid &grid, graph::Conv2DOp op,
               const View &weights);
  void generate();

private:
  Coords locatePixel(const Index &pixel) const;
  Tap locateProduct(const Index &product) const;
  View::Access locateInput(const Index &row, const Index &product) const;
  View::Access locateWeight(const Index &row, const Index &product) const;
  Coords locateInPlace(const Index &row, const Index &product) const;
  Contraction getFactors(const Index &step) const;
  void fetch(const Index &step);
  void stash();

  const Stage &stage;
  KernelBuilder &b;
  const ConvGrid &grid;
  const View &weights;
  const ConvShape &shape;
  const Schedule &schedule;
  std::unique_ptr<MultiplyCore> core;
  /// The channels of a tap, and the products of the sum, with their padding.
  int64_t inputs, products, steps;
  std::optional<Slabs> inputSlabs, weightSlabs;
};
} // namespace

ImplicitGemm::ImplicitGemm(const Stage &stage, const ConvGrid &grid,
                           graph::Conv2DOp op, const View &weights)
    : stage(stage), b(stage.b), grid(grid), weights(weights), shape(grid.shape),
      schedule(grid.schedule),
      core(MultiplyCore::create(b, op, stage.target, grid.lane)),
      inputs(schedule.getPaddedInputs(shape, core->getInputType().isInteger())),
      products(inputs * shape.window.getTaps()),
      steps(ceilDiv(products, schedule.depth)) {
  if (schedule.slabs == 0)
    return;
  if (!schedule.resident)
    inputSlabs.emplace(Slabs::forInput(
        stage, grid, *core, std::bind_front(&ImplicitGemm::locateInput, this)));
  weightSlabs.emplace(
      Slabs::forWeights(stage, grid, *core, weights,
                        std::bind_front(&ImplicitGemm::locateWeight, this)));
}

/// Returns the place of one of the box's pixels, at the first output channel.
Coords ImplicitGemm::locatePixel(const Index &pixel) const {
  const Shape &extents = stage.box.extents;
  Coords at =
      b.split(pixel, {extents[kN], extents[kH], extents[kW]}, {"n", "y", "x"});
  at = stage.box.fromOffsets({at[0], 0, at[1], at[2]});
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
  Index number =
      grid.pixelBlock * (schedule.tile.columns * schedule.workgroup.pixels) +
      row;
  Coords pixel =
      locatePixel(b.min(number, grid.boxed.getPixels() - 1, "pixel"));
  Tap tap = locateProduct(product);
  return {{pixel[kN], grid.getInputChannel(pixel[kC], tap.channel),
           shape.window.locate(0, pixel[kH], tap.row),
           shape.window.locate(1, pixel[kW], tap.column)},
          Predicate::less(product, products) &&
              Predicate::less(tap.channel, shape.getGroupInputs())};
}

View::Access ImplicitGemm::locateWeight(const Index &row,
                                        const Index &product) const {
  Tap tap = locateProduct(product);
  return {{grid.firstChannel + row, tap.channel, tap.row, tap.column}, {}};
}

/// Where no slab hides the padding of the sum, it has to add nothing. Any input
/// will do if its weight is a true zero, and the last ones need no guard.
Coords ImplicitGemm::locateInPlace(const Index &row,
                                   const Index &product) const {
  if (core->hasTrueZeros() && shape.groups == 1) {
    int64_t run =
        std::gcd<int64_t>(inputs, core->getInputType().isInteger() ? 16 : 8);
    return locateInput(row, b.min(product / run, products / run - 1, "vector") *
                                    run +
                                product % run)
        .at;
  }
  // Otherwise the padding is a channel that no view has.
  View::Access input = locateInput(row, product);
  if (!input.guard.isAlways()) {
    Val inside = b.select(input.guard, b.materialize(1), b.materialize(0));
    input.at[kC] = input.at[kC] +
                   (b.symbol(inside, 0, 1) - 1) * (input.at[kC].getMax() + 1);
  }
  return input.at;
}

Contraction ImplicitGemm::getFactors(const Index &step) const {
  Index first = step * schedule.depth,
        slab = step % std::max<int64_t>(schedule.slabs, 1);
  return {inputSlabs ? inputSlabs->getView() : stage.input,
          weightSlabs ? weightSlabs->getView() : weights,
          [=, this](const Coords &at, const Tap &tap) {
            return inputSlabs ? Coords{slab, at[0], tap.channel}
                              : locateInPlace(at[0], first + tap.channel);
          },
          [=, this](const Coords &at, const Tap &tap) {
            return weightSlabs ? Coords{slab, at[1], tap.channel}
                               : locateWeight(at[1], first + tap.channel).at;
          }};
}

void ImplicitGemm::fetch(const Index &step) {
  bool commits = false;
  for (std::optional<Slabs> *slabs : {&inputSlabs, &weightSlabs}) {
    if (!*slabs)
      continue;
    if (Predicate exists = Predicate::less(step, steps); !exists.isNever())
      (*slabs)->fetch(step, exists);
    commits |= (*slabs)->copiesAsynchronously();
  }
  // Even a step past the end is a batch, so that waiting can count them.
  if (commits)
    b.create<kernel::CommitOp>();
}

void ImplicitGemm::stash() {
  for (std::optional<Slabs> *slabs : {&inputSlabs, &weightSlabs})
    if (*slabs)
      (*slabs)->stash();
}

void ImplicitGemm::generate() {
  // A work-item's pixels are a work-group apart, so that neighbouring
  // work-items read neighbouring rows of the slab.
  int64_t width = schedule.getChannelWidth();
  SmallVector<Lanes, 0> tile;
  for (int64_t i = 0; i < schedule.tile.columns; ++i)
    for (int64_t j = 0; j < schedule.tile.channels; j += width)
      tile.push_back(getLanes({grid.pixelItem + i * schedule.workgroup.pixels,
                               grid.getChannelInBlock(j)},
                              1, width));
  int64_t share = schedule.depth / schedule.workgroup.sum;
  SmallVector<Tap, 0> taps;
  for (int64_t i = 0; i < std::min(share, products); ++i)
    taps.push_back({grid.sumItem * share + i});

  int64_t ahead = std::max<int64_t>(schedule.slabs - 1, 1);
  for (int64_t step = 0; step < ahead; ++step) {
    fetch(step);
    stash();
  }
  Vals sums = b.loop(
      steps, "step", core->begin(tile), [&](const Index &step, Vals sums) {
        if (weightSlabs) {
          if (weightSlabs->copiesAsynchronously() ||
              (inputSlabs && inputSlabs->copiesAsynchronously()))
            b.create<kernel::AwaitOp>(ahead - 1);
          b.barrier();
        }
        if (steps > 1)
          fetch(step + ahead);
        sums = core->accumulate(getFactors(step), tile, taps, std::move(sums));
        stash();
        return sums;
      });
  sums = core->finish(tile, std::move(sums));

  for (Lanes &lanes : tile) {
    Coords pixel = locatePixel(
        grid.pixelBlock * (schedule.tile.columns * schedule.workgroup.pixels) +
        lanes[0][0]);
    pixel[kC] = pixel[kC] + lanes[0][1];
    lanes = getLanes(pixel, kC, width);
  }
  grid.finish(stage, tile, sums, {});
}

void codegen::generateImplicitGemm(const Stage &stage, graph::Conv2DOp op,
                                   const View &weights) {
  ConvGrid::run(stage, op, /*channelsFirst=*/true, [&](const ConvGrid &grid) {
    ImplicitGemm(stage, grid, op, weights).generate();
  });
}
