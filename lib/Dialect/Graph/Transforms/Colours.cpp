//===- Colours.cpp - Colour matrices before a resize ----------------------===//
//
// A product is computed whole, but a map only where it is read. So a colour
// matrix becomes arithmetic on the channels if a resize then skips most pixels.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

static constexpr int64_t kMaxChannels = 4;

/// Returns whether `tensor` reaches a gather or a strided slice, through
/// nothing but views and elementwise operations.
static bool isSampled(Value tensor) {
  constexpr size_t kMaxSearched = 64;
  llvm::SetVector<Value> reached;
  reached.insert(tensor);
  for (size_t i = 0; i < std::min(reached.size(), kMaxSearched); ++i)
    for (OpOperand &use : Value(reached[i]).getUses()) {
      Operation *user = use.getOwner();
      auto slice = dyn_cast<SliceOp>(user);
      if ((isa<GatherOp>(user) && use.getOperandNumber() == 0) ||
          (slice && llvm::any_of(slice.getSteps(),
                                 [](int64_t step) { return step > 1; })))
        return true;
      if (isa<ViewOp, ElementwiseOp, ConcatOp>(user))
        reached.insert(user->getResult(0));
    }
  return false;
}

/// Adds up each channel of `image` along `axis` times that row of `matrix`.
static Value mix(GraphBuilder &b, Value image, int64_t axis, Value matrix) {
  Value sum;
  for (int64_t channel : llvm::seq(getShape(matrix).front())) {
    Value row =
        b.alongAxis(b.slice(matrix, 0, channel, 1), axis, getRank(image));
    Value term = b.mul(b.slice(image, axis, channel, 1), row);
    sum = sum ? b.add(sum, term) : term;
  }
  return sum;
}

static bool isColourMatrix(Value weights) {
  ArrayRef<int64_t> shape = getShape(weights);
  return weights.getDefiningOp<ConstantOp>() &&
         getElementType(weights).isF32() && countElements(shape) > 0 &&
         std::max(shape[0], shape[1]) <= kMaxChannels &&
         countElements(shape.drop_front(2)) == 1;
}

static LogicalResult expandProduct(MatMulOp op, PatternRewriter &rewriter) {
  if (getRank(op.getRhs()) != 2 || !isColourMatrix(op.getRhs()) ||
      !isSampled(op))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return mix(b, op.getLhs(), getRank(op.getLhs()) - 1, op.getRhs());
  });
}

static LogicalResult expandConv(Conv2DOp op, PatternRewriter &rewriter) {
  if (!isPlainConvolution(op) || !isColourMatrix(op.getWeights()) ||
      op.getStrides() != ArrayRef(Window().strides) ||
      op.getPads() != ArrayRef(Window().pads) || !isSampled(op))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    Value matrix =
        b.reshape(op.getWeights(), getShape(op.getWeights()).take_front(2));
    return applyBiasAndActivation(
        b, op, mix(b, op.getInput(), kC, b.transpose(matrix, {1, 0})));
  });
}

void graph::populateColourPatterns(RewritePatternSet &patterns) {
  patterns.add(expandProduct, /*benefit=*/2).add(expandConv);
}
