//===- Schedule.h - The ways to compute a kernel --------------------------===//

#ifndef CONVC_SCHEDULES_SCHEDULE_H
#define CONVC_SCHEDULES_SCHEDULE_H

#include "convc/Codegen/OpEmitter.h"
#include "convc/Schedules/CostModel.h"

namespace convc::schedule {

class Schedule;

/// Which candidates a schedule is asked for.
struct Request {
  /// A value of --conv-algo.
  StringRef algorithm = "auto";
  /// Whether no schedule has had any, so that unpromising ones are welcome.
  bool isLastResort = false;
  /// Whether the operation may have buffers of its own in local memory.
  bool mayBuffer = true;
  /// Whether a rough ranking is all that is wanted.
  bool isQuick = false;

  bool isOpen() const { return algorithm == "auto"; }
};

using Visit = function_ref<void(Schedule)>;

/// How a schedule wants the tensors of its kernel to be held.
struct OperandLayouts {
  /// The order in which each product reads its weights.
  SmallVector<std::pair<Operation *, graph::PackingAttr>, 1> weights;
  /// How far from that order they may be, to spare a plan a second copy.
  enum Freedom { Exact, OtherBlocks, OtherDepths } freedom = OtherBlocks;
  /// Numbers that tell how it rewrites the weights before packing, if it does,
  /// and the factor by which they then grow.
  Shape rewrite;
  double growth = 1;
  /// A layout that it reads and writes much faster than others.
  std::optional<graph::Layout> preferred;
  /// Whether it writes four neighbouring channels at a time, as an image needs.
  bool writesTexels = true;
  /// Whether it may read images.
  bool readsTexels = true;
  /// Whether its weights suit constant memory, and so no image.
  bool hasUniformWeights = false;
};

/// A product's attribute, with the packing that it shares with another variant.
constexpr llvm::StringLiteral kSharedPackingAttr = "convc.shared_packing";
/// A model's attribute: whether its schedules are for persistent kernels.
constexpr llvm::StringLiteral kSharesLaunchesAttr = "convc.shares_launches";

/// Emits a kernel that is one operation, by `emitOp`.
void emitAlone(Schedule schedule, const Workload &workload,
               const codegen::Launcher &launcher, codegen::KernelViews &views);

} // namespace convc::schedule

#include "convc/Schedules/ScheduleInterface.h.inc"

#include "convc/Schedules/ScheduleDialect.h.inc"

namespace convc::schedule {

// Each folder of lib/Schedules defines one of these.
#define CONVC_SCHEDULE(Name) void register##Name(ScheduleDialect &dialect);
#include "convc/Schedules/Schedules.inc"
#undef CONVC_SCHEDULE

inline void visitIfLegal(Schedule schedule, const Workload &workload,
                         Visit visit) {
  if (schedule.whyIllegal(workload).empty())
    visit(schedule);
}

/// Visits each schedule's candidates for `request`.
void enumerateAll(const Workload &workload, const Request &request,
                  Visit visit);

/// Visits the candidates that are worth ranking. They have the `algorithm` of
/// --conv-algo if that can compute the workload. A kernel of one operation has
/// at least one. Of two with equal estimates the first wins, so their order is
/// part of the result.
void forEachCandidate(const Workload &workload, Request request, Visit visit);

/// Returns the expected seconds of `schedule`.
inline double estimate(Schedule schedule, const Workload &workload) {
  return estimate(schedule.getFeatures(workload), *workload.target);
}

/// A kernel's schedule, which is legal for it, and its analysis.
struct Scheduled {
  /// Reports an error if `kernel` has no schedule, or an illegal one.
  static FailureOr<Scheduled> of(graph::KernelOp kernel, const Target &target);

  Schedule schedule;
  Workload workload;
};

/// Returns the schedule for `ops`, which are `graph::getScheduledOps`, from a
/// `#graph.schedule` for each product among them and then a `#graph.tiling` if
/// there is one. A schedule of this dialect may stand for either.
Expected<Schedule> upgrade(ArrayRef<graph::ComputeOp> ops,
                           ArrayRef<Attribute> parts);

} // namespace convc::schedule

#endif // CONVC_SCHEDULES_SCHEDULE_H
