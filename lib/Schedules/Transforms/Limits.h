//===- Limits.h - The work-groups that a size needs -----------------------===//

#ifndef CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H
#define CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H

#include "convc/Codegen/Coords.h"
#include "convc/Codegen/KernelBuilder.h"
#include "convc/Dialect/Graph/IR/Sizes.h"

namespace convc::schedule {

/// Spares a run the work-groups that its size does not need. The finished
/// kernel of `b` stores at `stored`, and `needed` is the box of its result that
/// matters. The extents that this takes join `sizes`.
///
/// Returns the `limit` of a `plan.dispatch`, or nothing if all its work-groups
/// must be launched. Given `extents`, the plan's memory for `sizes.values`,
/// those that are launched may also end at once.
Shape limitGroups(codegen::KernelBuilder &b, ArrayRef<codegen::Coords> stored,
                  ArrayRef<Extent> needed, graph::Sizes &sizes, Value extents);

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_TRANSFORMS_LIMITS_H
