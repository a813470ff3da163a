//===- Graph.h - The graph dialect ----------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_GRAPH_H
#define CONVC_DIALECT_GRAPH_IR_GRAPH_H

#include "convc/Dialect/Graph/IR/ConvShape.h"
#include "convc/Support/Extents.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace convc::graph {

/// Names an argument or a result of the model's function.
constexpr llvm::StringLiteral kNameAttr = "graph.name";
/// Names an operation's `#graph.tiling`.
constexpr llvm::StringLiteral kTilingAttr = "graph.tiling";
/// Names the precision of an operation that does not have the model's: a string
/// such as "f32".
constexpr llvm::StringLiteral kPrecisionAttr = "graph.precision";

/// Parses "[1, 2, 3]".
FailureOr<SmallVector<int64_t>> parseIntegerList(mlir::AsmParser &parser);

/// Returns the type that elements of `type` have in an epilogue: `f32` for
/// floats, `i64` for itself, and `i32` for other integers.
Type getScalarType(Type type);

/// Returns the least value of an integer `type`.
int64_t getLeastInteger(Type type);

namespace detail {
LogicalResult verifyShapedOp(Operation *op);
LogicalResult verifyComputeOp(Operation *op);
} // namespace detail

} // namespace convc::graph

#include "convc/Dialect/Graph/IR/GraphDialect.h.inc"
#include "convc/Dialect/Graph/IR/GraphEnums.h.inc"
#include "convc/Dialect/Graph/IR/GraphInterfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "convc/Dialect/Graph/IR/GraphAttrs.h.inc"

#define GET_OP_CLASSES
#include "convc/Dialect/Graph/IR/GraphOps.h.inc"

namespace convc::graph {

/// Returns the function of `module`, or reports why it is not one model: a
/// single block of graph operations, over tensors of static shape.
FailureOr<mlir::func::FuncOp> getModel(ModuleOp module);

/// Returns the `graph.precision` of `op`, if it has one.
std::optional<Precision> getPrecision(Operation *op);
void setPrecision(Operation *op, Precision precision);
/// Gives `op` the precision of `other`, unless it has a wider one.
void inheritPrecision(Operation *op, Operation *other);

/// Returns how `tensor` is held on the device, or null if it is not.
MemoryAttr getMemory(Value tensor);
/// Sets that, on both sides of each kernel that writes or reads `tensor`.
void setMemory(Value tensor, MemoryAttr memory);

/// Returns whether `tensor` exists only as tiles in local memory.
bool isLocal(Value tensor);

/// Returns the use that `tensor` is written through, if it is a part of another
/// tensor: an operand of an `in_place` view, or a kernel's `into`.
mlir::OpOperand *getDestination(Value tensor);

/// Returns the map from positions of `to` to those of `from`, which broadcasts.
mlir::AffineMap getBroadcastMap(MLIRContext *context, ArrayRef<int64_t> from,
                                ArrayRef<int64_t> to);

/// Returns the map from positions of `to` to those of its reshape `from`.
mlir::AffineMap getReshapeMap(MLIRContext *context, ArrayRef<int64_t> from,
                              ArrayRef<int64_t> to);

/// Evaluates an expression of a view's index map, for numbers and for symbols.
template <typename T>
T evaluateIndex(mlir::AffineExpr expr, ArrayRef<T> position) {
  if (auto dim = dyn_cast<mlir::AffineDimExpr>(expr))
    return position[dim.getPosition()];
  if (auto constant = dyn_cast<mlir::AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<mlir::AffineBinaryOpExpr>(expr);
  T lhs = evaluateIndex(binary.getLHS(), position);
  if (expr.getKind() == mlir::AffineExprKind::Add)
    return lhs + evaluateIndex(binary.getRHS(), position);
  int64_t rhs = cast<mlir::AffineConstantExpr>(binary.getRHS()).getValue();
  if (expr.getKind() == mlir::AffineExprKind::Mul)
    return lhs * rhs;
  return expr.getKind() == mlir::AffineExprKind::Mod ? lhs % rhs : lhs / rhs;
}

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_IR_GRAPH_H
