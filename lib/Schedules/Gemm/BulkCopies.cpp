//===- BulkCopies.cpp - Stages that one work-item fills -------------------===//

#include "BulkCopies.h"

#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::codegen;
using convc::schedule::gemm::BulkCopies;

/// Returns the address of the vector of `view` that begins `at` a position.
static std::optional<Address> findVector(const View &view, const Coords &at,
                                         int64_t axis, Type element) {
  return view.find(getLanes(at, axis, graph::getAccessWidth(element)), element,
                   0);
}

static std::optional<Address> findWeights(const ProductGrid &grid,
                                          const Index &channel,
                                          const Index &product) {
  return findVector(*grid.emitter.weights, {channel, product, 0, 0}, kC,
                    grid.core->getWeightType());
}

std::optional<BulkCopies::Matrix>
BulkCopies::findInput(const ProductGrid &grid) {
  KernelBuilder &b = grid.emitter.b;
  const graph::ConvShape &shape = grid.shape;
  Type element = grid.core->getInputType();
  auto find = [&](const Index &pixel, const Index &channel) {
    Coords at = delinearize(pixel, {shape.batch, shape.height, shape.width});
    return findVector(grid.emitter.input,
                      grid.locateInput({at[0], 0, at[1], at[2]}, {channel}), kC,
                      element);
  };
  // The address of any vector must follow from those of the first two rows.
  auto getAny = [&](int64_t count) {
    return b.symbol(b.create<kernel::IdOp>(kernel::Id::Item), 0, count - 1);
  };
  int64_t width = graph::getAccessWidth(element);
  Index pixel = getAny(shape.getPixels()),
        channel = getAny(shape.inputChannels / width) * width;
  std::optional<Address> first = find(0, 0), second = find(1, 0),
                         any = find(pixel, channel);
  if (!first || !second || !any || !any->guard.isAlways() ||
      !findWeights(grid, 0, channel))
    return std::nullopt;
  int64_t pitch = (second->offset - first->offset).getOffset();
  if (pitch < shape.inputChannels || !first->offset.isConstant() ||
      any->offset != first->offset + pixel * pitch + channel)
    return std::nullopt;
  return Matrix{*first, pitch};
}

BulkCopies::BulkCopies(const ProductGrid &grid, Matrix input,
                       const View &inputs, const View &weights)
    : b(grid.emitter.b), grid(grid), matrix(std::move(input)), inputs(inputs),
      weights(weights), stages(inputs.getShape()[0]),
      steps(grid.shape.inputChannels / grid.tiling.depth),
      boxes(static_cast<int64_t>(llvm::bit_ceil<uint64_t>(
          ceilDiv(grid.tiling.getPixelBlock(), kernel::kMaxBoxRows)))),
      boxRows(grid.tiling.getPixelBlock() / boxes),
      signals(b.declareLocal(stages * kernel::kSignalWords, b.getI32(),
                             "signals")) {
  // Each work-group has a descriptor of its own, so that none waits for another
  // to write it.
  descriptors =
      b.bind(grid.emitter.allocate(grid.groups * kernel::kDescriptorWords),
             "descriptors", /*write=*/true);
  matrix.first.buffer =
      b.bind(matrix.first.buffer, matrix.first.name, /*write=*/false);
  b.when(Predicate::less(grid.item, 1), [&] {
    b.loop(stages, "stage", [&](const Index &stage) {
      b.create<kernel::ExpectOp>(
          signals, b.materialize(stage * kernel::kSignalWords), boxes + 1);
    });
    b.create<kernel::DescribeOp>(
        descriptors, b.materialize(grid.group * kernel::kDescriptorWords),
        matrix.first.buffer, b.materialize(matrix.first.offset),
        grid.shape.getPixels(), grid.shape.inputChannels, matrix.pitch,
        boxRows);
  });
}

Address BulkCopies::locateStage(const View &ring, const Index &count,
                                int64_t row) const {
  const MultiplyCore &core = *grid.core;
  return *findVector(ring, {count % stages, row, 0}, 2,
                     &ring == &inputs ? core.getInputType()
                                      : core.getWeightType());
}

void BulkCopies::fetch(const Index &count) const {
  const Tiling &tiling = grid.tiling;
  Index number = grid.group + count / steps * grid.groups,
        product = count % steps * tiling.depth;
  b.when(
      Predicate::less(grid.item, 1) && Predicate::less(number, grid.blocks),
      [&] {
        auto [channel, pixelBlock] = grid.locateBlock(number);
        Val signal = b.materialize(count % stages * kernel::kSignalWords);
        Address from = *findWeights(grid, channel, product),
                to = locateStage(weights, count, 0);
        b.create<kernel::BulkCopyOp>(
            signals, signal, to.buffer, b.materialize(to.offset),
            b.bind(from.buffer, from.name, /*write=*/false),
            b.materialize(from.offset),
            tiling.depth * tiling.getChannelBlock());
        for (int64_t box = 0; box < boxes; ++box) {
          to = locateStage(inputs, count, box * boxRows);
          b.create<kernel::BoxCopyOp>(
              signals, signal, to.buffer, b.materialize(to.offset),
              matrix.first.buffer, b.materialize(matrix.first.offset),
              descriptors, b.materialize(grid.group * kernel::kDescriptorWords),
              b.materialize((pixelBlock * boxes + box) * boxRows),
              b.materialize(product * to.getType().getElementBytes()), boxRows);
        }
      });
}

void BulkCopies::await(const Index &count) const {
  b.create<kernel::BulkAwaitOp>(
      signals, b.materialize(count % stages * kernel::kSignalWords),
      b.materialize(count / stages));
}
