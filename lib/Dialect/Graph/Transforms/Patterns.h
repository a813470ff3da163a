//===- Patterns.h - The patterns of graph-simplify ------------------------===//

#ifndef CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_PATTERNS_H
#define CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_PATTERNS_H

#include "convc/Dialect/Graph/IR/GraphBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace convc::graph {

/// Replaces `op` with what `build` makes, in the element type of `op`. Fails,
/// with an error, if that is not valid.
inline LogicalResult replace(Operation *op, mlir::PatternRewriter &rewriter,
                             function_ref<Value(GraphBuilder &)> build) {
  GraphBuilder builder(rewriter, op->getLoc());
  Value replacement = build(builder);
  if (builder.hasFailed())
    return failure();
  rewriter.replaceOp(
      op, builder.cast(replacement, getElementType(op->getResult(0))));
  return success();
}

/// A pattern over every graph operation, written as a function.
template <LogicalResult (*Rewrite)(ShapedOp, mlir::PatternRewriter &)>
struct InterfacePattern : mlir::OpInterfaceRewritePattern<ShapedOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult
  matchAndRewrite(ShapedOp op, mlir::PatternRewriter &rewriter) const override {
    return Rewrite(op, rewriter);
  }
};

/// Returns whether `op` has one group, and nothing that a rewrite must keep
/// but its bias and its activation.
inline bool isPlainConvolution(Conv2DOp op) {
  return op.getLayout() == Layout::NCHW && op.getGroups() == 1 &&
         !op.getSchedule() && !op.getQuantization() &&
         op.getEpilogue().empty() && !getMemory(op) &&
         !op->hasAttr(kTilingAttr);
}

/// Returns the value of a constant of one element that does not widen `other`.
std::optional<double> getScalar(Value tensor, Value other);

/// Adds the patterns that make one `graph.normalize` of each norm and softmax.
void populateNormalizationPatterns(mlir::RewritePatternSet &patterns);

/// Adds the patterns that move views to where they cost least.
void populateViewPatterns(mlir::RewritePatternSet &patterns);
/// Adds the patterns that compute a colour matrix only where a resize reads it.
void populateColourPatterns(mlir::RewritePatternSet &patterns);
/// Adds the patterns that make a patch embedding a 1x1 convolution.
void populatePatchPatterns(mlir::RewritePatternSet &patterns);

/// Adds the patterns that bring attention to the form of `Attention::match`.
void populateAttentionPatterns(mlir::RewritePatternSet &patterns);

/// Makes one contraction of those that project one input, as attention's
/// queries, keys and values do. Returns whether it found any, and leaves
/// constants to be folded and dead operations to be erased.
bool mergeProjections(Block &body);

} // namespace convc::graph

#endif // CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_PATTERNS_H
