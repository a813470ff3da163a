//===- Patches.cpp - Patch embeddings -------------------------------------===//
//
// A convolution's sum runs through the channels first, which suits an image of
// three badly. Where its windows tile the image, it is a 1x1 convolution of a
// view whose channels are a patch's elements, in the order of their memory.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// A narrower patch has no whole vector in a row.
static constexpr int64_t kMinColumns = 8, kMaxChannels = 4;

static LogicalResult flattenPatches(Conv2DOp op, PatternRewriter &rewriter) {
  if (!isPlainConvolution(op) || !op.getWeights().getDefiningOp<ConstantOp>() ||
      !getElementType(op.getWeights()).isF32())
    return failure();
  ConvShape shape = op.getConvShape();
  auto [rows, columns] = shape.window.size;
  if (shape.window !=
          Window{.size = {rows, columns}, .strides = {rows, columns}} ||
      columns < kMinColumns || shape.inputChannels > kMaxChannels ||
      shape.inputHeight != shape.height * rows ||
      shape.inputWidth != shape.width * columns)
    return failure();

  GraphBuilder b(rewriter, op.getLoc());
  Value patches =
      b.reshape(op.getInput(), {shape.batch, shape.inputChannels, shape.height,
                                rows, shape.width, columns});
  patches =
      b.reshape(b.transpose(patches, {0, 1, 3, 5, 2, 4}),
                {shape.batch, shape.getDepth(), shape.height, shape.width});
  Value weights =
      b.reshape(op.getWeights(), {shape.channels, shape.getDepth(), 1, 1});
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(patches);
    op.getWeightsMutable().assign(weights);
    op.setStrides(Window().strides);
  });
  return success();
}

void graph::populatePatchPatterns(RewritePatternSet &patterns) {
  patterns.add(flattenPatches);
}
