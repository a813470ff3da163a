//===- Winograd.h - Winograd's F(n x n, 3 x 3) ----------------------------===//

#ifndef CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_H
#define CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_H

#include "Matrices.h"
#include "Parameters.h"

#define GET_ATTRDEF_CLASSES
#include "Winograd/Attrs.h.inc"

#define GET_OP_CLASSES
#include "Winograd/Ops.h.inc"

namespace convc::schedule {

/// Returns whether a work-item lacks the registers to transform a whole tile.
inline bool transformsByRows(const Target &target, int64_t size) {
  constexpr int64_t kOtherRegisters = 32;
  return target.maxRegisters > 0 &&
         4 * countWinogradPoints(size) + kOtherRegisters > target.maxRegisters;
}

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_H
