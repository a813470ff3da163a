//===- Plan.h - The plan dialect ------------------------------------------===//

#ifndef CONVC_DIALECT_PLAN_IR_PLAN_H
#define CONVC_DIALECT_PLAN_IR_PLAN_H

#include "convc/Dialect/Kernel/IR/Kernel.h"

#include "mlir/IR/SymbolTable.h"

#include "convc/Dialect/Plan/IR/PlanDialect.h.inc"

#define GET_OP_CLASSES
#include "convc/Dialect/Plan/IR/PlanOps.h.inc"

namespace convc::plan {

/// Every buffer in the arena and the weights starts on a multiple of this:
/// whole lines of a GPU's cache, and an offset that any OpenGL ES device can
/// bind.
constexpr int64_t kAlignment = 256;

/// A merged dispatch's counters are a line of the cache for itself, and one for
/// each layer. A line starts with the count of claims or of finished tiles. At
/// `kClock` it has the time at which the first tile began, or the layer ended.
constexpr int64_t kCounterStride = 32, kClock = 16;

} // namespace convc::plan

#endif // CONVC_DIALECT_PLAN_IR_PLAN_H
