//===- Gemm.h - Register tiles fed from local memory ----------------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_GEMM_H
#define CONVC_LIB_SCHEDULES_GEMM_GEMM_H

#include "Halo.h"
#include "Products.h"

namespace convc::schedule {
/// The parameters that say how implicit GEMM's factors reach local memory.
struct Staging {
  int64_t stages = 2, halo = 0, groups = 0;
};
} // namespace convc::schedule

#define GET_ATTRDEF_CLASSES
#include "Gemm/Attrs.h.inc"

namespace convc::schedule::gemm {

constexpr int64_t kMaxStages = 16;

/// Returns the distance between two pixels of a stage of `depth`. One vector of
/// padding spreads them over the banks of local memory; the matrix core
/// swizzles instead.
inline int64_t getPitch(const Tiling &tiling, int64_t depth) {
  return tiling.usesMatrixUnit() ? depth : depth + 4;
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
int64_t countRunningSteps(const Workload &workload, const Tiling &tiling,
                          const Staging &staging);
/// Returns the steps that are fetched before the one that is multiplied.
int64_t countStepsAhead(const Workload &workload, const Tiling &tiling,
                        const Staging &staging);

/// Returns the blocks that cover the pixels of the workload's box.
int64_t countPixelBlocks(const Workload &workload, const Tiling &tiling,
                         const Staging &staging);
/// Returns the pixels and the depth of a stage of inputs.
std::array<int64_t, 2> getInputStage(const Workload &workload,
                                     const Tiling &tiling,
                                     const Staging &staging);
/// Returns the local memory of both factors' buffers.
int64_t getBufferBytes(const Workload &workload, const Tiling &tiling,
                       const Staging &staging);

/// Returns the products that the matrix core takes at once: four registers of
/// weights for each lane.
int64_t getMatrixDepth(const Workload &workload);

/// Returns the least depth under a halo: one fragment of each tap.
int64_t getHaloDepth(const Workload &workload);

/// Returns why `tiling` cannot compute `workload`, or an empty string.
StringRef whyIllegal(const Workload &workload, const Tiling &tiling,
                     const Staging &staging);

} // namespace convc::schedule::gemm

#endif // CONVC_LIB_SCHEDULES_GEMM_GEMM_H
