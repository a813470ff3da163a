//===- Estimates.h - The fastest schedules, by the cost model -------------===//

#ifndef CONVC_SELECT_ESTIMATES_H
#define CONVC_SELECT_ESTIMATES_H

#include "convc/Schedules/Schedule.h"

#include <map>

namespace convc::selection {

/// A schedule and its time.
struct Ranked {
  schedule::Schedule schedule;
  double seconds = HUGE_VAL;
};

/// Ranks the candidates of kernels of one structure once, since that is most of
/// the time that selection takes.
class Estimates {
public:
  /// `algorithm` is the value of --conv-algo. With `byPacking`, each packing of
  /// the weights counts as an algorithm of its own.
  Estimates(StringRef algorithm, bool byPacking)
      : algorithm(algorithm), byPacking(byPacking) {}

  /// Returns the fastest candidate of each algorithm, fastest first.
  ArrayRef<Ranked> rank(graph::KernelOp kernel,
                        const schedule::Workload &workload);
  /// Ranks `kernels` in parallel, so that `rank` has their answers.
  void rankAhead(
      ArrayRef<graph::KernelOp> kernels,
      function_ref<const schedule::Workload &(graph::KernelOp)> getWorkload);

private:
  StringRef algorithm;
  bool byPacking;
  /// By the structure, and the room for scratch.
  std::map<std::pair<size_t, int64_t>, SmallVector<Ranked, 1>> rankings;
};

} // namespace convc::selection

#endif // CONVC_SELECT_ESTIMATES_H
