//===- Gemm.h - Register tiles fed from local memory ----------------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_GEMM_H
#define CONVC_LIB_SCHEDULES_GEMM_GEMM_H

#include "Products.h"

#define GET_ATTRDEF_CLASSES
#include "Gemm/Attrs.h.inc"

namespace convc::schedule::gemm {

/// Returns the distance between two pixels of the input's buffer. One vector of
/// padding spreads them over the banks of local memory; the matrix core
/// swizzles instead.
inline int64_t getPitch(const Tiling &tiling) {
  return tiling.usesMatrixUnit() ? tiling.depth : tiling.depth + 4;
}

/// Returns the input channels of a tap, with the padding that the core needs.
inline int64_t getPaddedInputs(const Workload &workload, const Tiling &tiling) {
  int64_t inputs = workload.shape.getGroupInputs();
  return tiling.usesMatrixUnit()
             ? padChannels(inputs, workload.isInteger ? 1 : 2)
             : inputs;
}

/// Returns the iterations of the loop.
inline int64_t countSteps(const Workload &workload, const Tiling &tiling) {
  return ceilDiv(getPaddedInputs(workload, tiling) *
                     workload.shape.window.getTaps(),
                 tiling.depth);
}

/// Returns the steps that are still being multiplied when the next one starts.
/// Their inputs must not be in registers, which that step would overwrite.
inline int64_t countRunningSteps(const Workload &workload, const Tiling &tiling,
                                 int64_t stages) {
  return tiling.core == graph::Core::Warpgroup && !workload.enclosingItems &&
                 stages > 3
             ? 1
             : 0;
}

/// Returns the steps that are fetched before the one that is multiplied.
inline int64_t countStepsAhead(const Workload &workload, const Tiling &tiling,
                               int64_t stages) {
  bool wraps = countSteps(workload, tiling) > stages;
  return std::max<int64_t>(
      stages - 1 - (wraps ? countRunningSteps(workload, tiling, stages) : 0),
      1);
}

/// Returns the work-groups that cover the pixels of the workload's box.
inline int64_t countPixelBlocks(const Workload &workload,
                                const Tiling &tiling) {
  return ceilDiv(workload.crop(workload.shape).getPixels(),
                 tiling.getPixelBlock());
}

/// Returns the local memory of both factors' buffers.
int64_t getBufferBytes(const Workload &workload, const Tiling &tiling,
                       int64_t stages);

/// Returns the products that the matrix core takes at once: four registers of
/// weights for each lane.
int64_t getMatrixDepth(const Workload &workload);

/// Returns why `tiling` cannot compute `workload`, or an empty string.
StringRef whyIllegal(const Workload &workload, const Tiling &tiling,
                     int64_t stages);

} // namespace convc::schedule::gemm

#endif // CONVC_LIB_SCHEDULES_GEMM_GEMM_H
