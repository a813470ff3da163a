//===- Utils.h - Shared by graph passes -----------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_TRANSFORMS_UTILS_H
#define CONVC_DIALECT_GRAPH_TRANSFORMS_UTILS_H

#include "convc/Dialect/Graph/IR/GraphBuilder.h"
#include "convc/Target/Target.h"

namespace convc::graph {

/// Beyond this, a value overflows when it is held as f16.
constexpr float kLargestHalf = 65504;

/// Erases the operation behind `value` if it is unused, and then its operands
/// likewise, freeing the data of constants.
void eraseIfDead(Value value);

/// Erases every operation of `body` that its results do not depend on.
void eraseDeadOps(Block &body);

/// Replaces the operand, and erases what that leaves unused.
void replaceOperand(mlir::OpOperand &operand, Value value);

/// Returns a copy of `op` over other operands, with another type of result.
Value cloneWith(OpBuilder &builder, Operation *op, ValueRange operands,
                ArrayRef<int64_t> shape, Type elementType);

/// Applies the bias and the activation of `conv` to `sums`, its NCHW result
/// without them, as elementwise operations.
Value applyBiasAndActivation(GraphBuilder &b, Conv2DOp conv, Value sums);

/// Returns the operand through which `weights` takes its elements from a value
/// that is no view.
mlir::OpOperand &skipViews(mlir::OpOperand &weights);

/// Returns the tensor that `tensor` is a reshape of, or else `tensor`.
Value skipReshapes(Value tensor);

/// Calls `visit` with each operation that reads `tensor`, looking through views
/// and concatenations, and with the operand that it reads.
void forEachReader(Value tensor, function_ref<void(mlir::OpOperand &)> visit);

/// Returns whether a `storage` option, or else the target, asks for images.
bool wantsImages(StringRef storage, const Target &target);

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_TRANSFORMS_UTILS_H
