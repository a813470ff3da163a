//===- Limits.h - The work-groups that a size needs -----------------------===//

#ifndef CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H
#define CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H

#include "convc/Codegen/Coords.h"
#include "convc/Codegen/KernelBuilder.h"
#include "convc/Dialect/Graph/IR/Sizes.h"

namespace convc::schedule {

/// Returns the `limit` of a `plan.dispatch`, or nothing if all its work-groups
/// are always needed. The kernel of `b` stores at `stored`, and `needed` is the
/// box of its result that matters. The extent joins `sizes`.
Shape findLimit(const codegen::KernelBuilder &b,
                ArrayRef<codegen::Coords> stored, ArrayRef<Extent> needed,
                graph::Sizes &sizes);

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H
