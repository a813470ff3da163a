//===- RelaxQuantizing.h - Codes in few instructions ----------------------===//

#ifndef CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_RELAXQUANTIZING_H
#define CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_RELAXQUANTIZING_H

#include "convc/Dialect/Graph/IR/Graph.h"

#include "mlir/IR/Matchers.h"

namespace convc::graph {

/// If `value` is an `Op` of `f32` with a constant on its right, returns that
/// constant and moves `value` on to the left.
template <typename Op>
std::optional<float> peel(Value &value) {
  auto op = value.getDefiningOp<Op>();
  llvm::APFloat constant(0.0F);
  if (!op || !value.getType().isF32() ||
      !matchPattern(op.getRhs(), mlir::m_ConstantFloat(&constant)))
    return std::nullopt;
  value = op.getLhs();
  return constant.convertToFloat();
}

/// Shortens each conversion to codes in the epilogue of `op`. A code that was
/// on the edge may become its neighbour.
void relaxQuantizing(ComputeOp op, bool roundByAdding);

} // namespace convc::graph

#endif // CONVC_LIB_DIALECT_GRAPH_TRANSFORMS_RELAXQUANTIZING_H
