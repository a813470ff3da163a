//===- Candidates.h - Shared by enumeration and estimation ----------------===//

#ifndef CONVC_LIB_TUNING_CANDIDATES_H
#define CONVC_LIB_TUNING_CANDIDATES_H

#include "convc/Dialect/Graph/IR/Stages.h"
#include "convc/Tuning/Layer.h"

namespace convc::tuning {

/// Returns the products that the matrix core takes at once: four words of
/// weights for each lane.
inline int64_t getMatrixDepth(bool isInteger, const Target &target) {
  int64_t words = std::max(4 * target.matrixWeights.countLanes('k'),
                           target.matrixWeights.getExtent('k'));
  return words * (isInteger ? 4 : 2);
}

/// Returns whether `layer` is held in halves or bytes on a target that
/// multiplies words of them.
inline bool canUseWords(const Layer &layer, const Target &target) {
  return !target.matrixUnit.empty() && layer.elementBits < 32 && !layer.inlined;
}

/// Returns whether a member of `group` reads its input from global memory.
inline bool readsGlobalInput(const Group &group, const Layer &member) {
  return &member == group.data() || (&member - 1)->feedsEpilogue;
}

/// Returns a schedule of `algorithm` with the portable core that suits `layer`.
graph::Schedule beginSchedule(const Layer &layer, const Target &target,
                              graph::Algorithm algorithm);

/// Calls `visit` with each matrix schedule, but for its slabs, that has from
/// `minWaves` to `maxWaves` and is not far larger than `shape`.
void forEachMatrixTile(const graph::ConvShape &shape, bool isInteger,
                       const Target &target, int64_t minWaves, int64_t maxWaves,
                       function_ref<void(graph::Schedule)> visit);

/// Appends the recipes that compute `group` in one kernel of stages.
void addTilings(const Group &group, const Target &target,
                std::vector<Recipe> &recipes);

/// A recipe's kernel, with the copies and the transforms that it implies.
struct Staging {
  struct Stage {
    Layer layer;
    std::optional<graph::Schedule> schedule;
    bool isCopy = false, readsLocal = false;
  };
  SmallVector<Stage, 5> stages;
  graph::KernelTiles tiles;
  int64_t items = 0;
};
/// Returns nothing if `recipe` has no stages.
std::optional<Staging> getStaging(const Group &group, const Recipe &recipe,
                                  const Target &target);

/// Returns the expected time of a kernel that is only `stage`, in `groups`
/// work-groups that each compute `extents` and hold `localBytes`.
double estimateStage(const Staging::Stage &stage, ArrayRef<int64_t> extents,
                     int64_t items, int64_t groups, int64_t localBytes,
                     const Target &target);

} // namespace convc::tuning

#endif // CONVC_LIB_TUNING_CANDIDATES_H
