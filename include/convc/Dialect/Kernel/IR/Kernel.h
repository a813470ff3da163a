//===- Kernel.h - The kernel dialect --------------------------------------===//

#ifndef CONVC_DIALECT_KERNEL_IR_KERNEL_H
#define CONVC_DIALECT_KERNEL_IR_KERNEL_H

#include "convc/Support/LLVM.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace convc::kernel {

/// On a kernel: the work-items of a work-group.
constexpr llvm::StringLiteral kWorkgroupSizeAttr = "kernel.workgroup_size";
/// On a kernel: it runs in subgroups of 16.
constexpr llvm::StringLiteral kSubgroupsAttr = "kernel.subgroups";
/// On a kernel: lines that say what it computes, and how.
constexpr llvm::StringLiteral kSummaryAttr = "kernel.summary";
/// On a kernel: it runs several layers, so two of its memories may be one. No
/// pass may move its loads.
constexpr llvm::StringLiteral kPersistentAttr = "kernel.persistent";
/// On a shader or a persistent kernel: the block through which it reaches each
/// memory.
constexpr llvm::StringLiteral kBindingsAttr = "kernel.bindings";
/// On a kernel: the numbers of the parameters that are in constant memory.
constexpr llvm::StringLiteral kConstantsAttr = "kernel.constants";
/// On a shader: it has so many work-groups that a device may launch them in
/// parts, each of which is told its first.
constexpr llvm::StringLiteral kInPartsAttr = "kernel.in_parts";

/// The sizes of a bulk copy's signal and of a matrix's descriptor.
constexpr int64_t kSignalWords = 2, kDescriptorWords = 32;
/// A box of a matrix has up to so many rows, each of so many bytes.
constexpr int64_t kMaxBoxRows = 256, kBoxRowBytes = 128;

/// Returns the lanes of a vector type, or one.
int64_t getWidth(Type type);
/// Returns a vector of `width` of `element`, or `element` for one.
Type withWidth(Type element, int64_t width);
/// Returns a vector of `lanes`, or the only one.
Value pack(OpBuilder &builder, ArrayRef<Value> lanes);
/// Returns whether the kernel stores to `memory`.
bool isWritten(Value memory);
/// Returns whether `memory` is a parameter in constant memory.
bool isConstant(Value memory);
/// Returns the storage block of a shader's memory; by default, one of its own.
int64_t getBinding(mlir::BlockArgument memory);
/// Returns whether an earlier memory has the same block.
bool sharesEarlierBinding(mlir::BlockArgument memory);

/// Returns the work-items in a work-group of `kernel`.
int64_t getWorkgroupSize(Operation *kernel);
/// Returns whether `op`, or anything inside it, is one of `Ops`.
template <typename... Ops>
bool holds(Operation &op) {
  return op
      .walk([](Operation *inner) {
        return isa<Ops...>(inner) ? mlir::WalkResult::interrupt()
                                  : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}
/// Returns whether anything inside `op` multiplies on the matrix unit.
bool usesMatrixUnit(Operation *op);

/// Returns whether each result of `op` takes the registers of the operand of
/// its number.
bool updatesInPlace(Operation *op);

/// Returns the size of the pool that a kernel's placed local arrays share.
int64_t getPoolBytes(Region &body);
/// Returns the size of the pool and of the other local arrays together.
int64_t getLocalBytes(Region &body);

} // namespace convc::kernel

#include "convc/Dialect/Kernel/IR/KernelDialect.h.inc"
#include "convc/Dialect/Kernel/IR/KernelEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "convc/Dialect/Kernel/IR/KernelTypes.h.inc"

#define GET_OP_CLASSES
#include "convc/Dialect/Kernel/IR/KernelOps.h.inc"

#endif // CONVC_DIALECT_KERNEL_IR_KERNEL_H
