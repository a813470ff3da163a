//===- AttentionPatterns.cpp - Brings attention to one form ---------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns whether only a softmax reads `tensor`, after elementwise operations.
static bool feedsSoftmax(Value tensor) {
  constexpr int kMaxSteps = 16;
  for (int step = 0; step < kMaxSteps && tensor.hasOneUse(); ++step) {
    Operation *user = *tensor.user_begin();
    if (auto norm = dyn_cast<NormalizeOp>(user))
      return norm.getKind() == Normalization::Softmax;
    if (!isa<ReshapeOp, ElementwiseOp>(user) || isExact(user))
      break;
    tensor = user->getResult(0);
  }
  return false;
}

/// Moves a scale of the queries or of the keys to their products, so that a
/// kernel can copy both factors as they are.
static LogicalResult sinkScale(ContractOp op, PatternRewriter &rewriter) {
  if (!op.getEpilogue().empty() || !getElementType(op).isF32() ||
      getMemory(op) || !feedsSoftmax(op))
    return failure();
  for (Value factor : {op.getLhs(), op.getRhs()}) {
    while (factor.hasOneUse() &&
           isa_and_nonnull<ReshapeOp, TransposeOp>(factor.getDefiningOp()))
      factor = factor.getDefiningOp()->getOperand(0);
    auto scaled = factor.getDefiningOp<BinaryOp>();
    if (!scaled || !factor.hasOneUse() || getMemory(factor) ||
        !llvm::is_contained({Operator::Mul, Operator::Div}, scaled.getKind()))
      continue;
    Value input = scaled.getLhs(), scale = scaled.getRhs();
    if (scaled.getKind() == Operator::Mul && input.getDefiningOp<ConstantOp>())
      std::swap(input, scale);
    if (!scale.getDefiningOp<ConstantOp>() ||
        countElements(getShape(scale)) != 1 ||
        input.getType() != factor.getType())
      continue;
    Operator kind = scaled.getKind();
    rewriter.replaceOp(scaled, input);
    return replace(op, rewriter, [&](GraphBuilder &b) {
      return b.binary(kind, rewriter.clone(*op)->getResult(0),
                      b.reshape(scale, {}));
    });
  }
  return failure();
}

/// Returns the order of `rank` axes that transposes each matrix.
static Shape swapLastAxes(int64_t rank) {
  Shape order = llvm::to_vector(llvm::seq(rank));
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

static bool transposesMatrices(Operation *op) {
  auto transpose = dyn_cast_or_null<TransposeOp>(op);
  return transpose && getRank(transpose) >= 2 &&
         transpose.getPermutation() ==
             ArrayRef(swapLastAxes(getRank(transpose)));
}

/// An Einstein sum may multiply the keys by the queries, or the values by the
/// weights. This swaps the factors, and so cancels the transposes.
static LogicalResult swapFactors(MatMulOp op, PatternRewriter &rewriter) {
  Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr,
            *source = op.getRhs().getDefiningOp();
  bool isScores = transposesMatrices(user) && feedsSoftmax(user->getResult(0));
  // If both factors were weights, they would be swapped for ever.
  bool isMix = transposesMatrices(source) &&
               source->getOperand(0).getDefiningOp<NormalizeOp>() &&
               !op.getLhs().getDefiningOp<NormalizeOp>();
  if ((!isScores && !isMix) || getMemory(op) ||
      op.getLhs().getDefiningOp<ConstantOp>() ||
      op.getRhs().getDefiningOp<ConstantOp>() || !getElementType(op).isF32())
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    auto transpose = [&](Value matrices) {
      return b.transpose(matrices, swapLastAxes(getRank(matrices)));
    };
    Value lhs = transpose(op.getRhs());
    return transpose(b.matmul(lhs, transpose(op.getLhs())));
  });
}

void graph::populateAttentionPatterns(RewritePatternSet &patterns) {
  patterns.add(swapFactors).add(sinkScale);
}
