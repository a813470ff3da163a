//===- Reduce.h - Teams of work-items that share a reduction --------------===//

#ifndef CONVC_LIB_SCHEDULES_REDUCE_REDUCE_H
#define CONVC_LIB_SCHEDULES_REDUCE_REDUCE_H

#include "Parameters.h"

#include "convc/Codegen/Distribution.h"

#define GET_ATTRDEF_CLASSES
#include "Reduce/Attrs.h.inc"

namespace convc::schedule::reduce {

/// Returns whether `op` normalises each pixel of its iteration space, whose
/// channels fit in a team's registers.
bool holdsRows(graph::NormalizeOp op);

/// Emits such a normalisation.
void emitRows(const Workload &workload, const codegen::OpEmitter &emitter);

} // namespace convc::schedule::reduce

#endif // CONVC_LIB_SCHEDULES_REDUCE_REDUCE_H
