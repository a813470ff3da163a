//===- CostModel.h - From what a kernel does to its time ------------------===//
//
// A schedule counts what its kernel will do, and weighs each count by one of
// the target's `costs`. The kernel then takes as long as its scarcest resource:
// issue slots, the load unit, the matrix unit, the latency that the work-groups
// on a unit cannot hide, the shared cache, or memory.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_SCHEDULES_COSTMODEL_H
#define CONVC_SCHEDULES_COSTMODEL_H

#include "convc/Schedules/Workload.h"

namespace convc::schedule {

/// Converts a count to a double.
template <typename T>
double real(T value) {
  return static_cast<double>(value);
}

/// What a schedule does for one operation.
struct Work {
  /// The launch that it asks for, each of `launches` times.
  int64_t groups = 0, items = 1, localBytes = 0, launches = 1;

  // For one work-item.
  double instructions = 0;
  /// The cycles for which its wave occupies the load unit, and the matrix unit.
  double loadCycles = 0, matrixCycles = 0;
  /// The times that it waits for memory.
  double waits = 0;
  double registers = 0;
  /// The instructions of its loop, which a short kernel has to fetch first.
  double code = 0;

  /// What one work-group fetches through the shared cache.
  double groupBytes = 0;
  /// How often a work-item of an enclosing work-group does all this, if that is
  /// not its share of the launch.
  std::optional<double> turns;
};

/// What one dispatch asks of a device.
struct Features {
  /// Returns those of a kernel that is only `work`.
  static Features of(const Workload &workload, const Work &work);
  /// Returns those of a kernel that only moves `bytes` through memory.
  static Features stream(double bytes, double waits) {
    return {.bytes = bytes, .waits = waits};
  }

  /// Adds to each work-group `waves` that do `work`, `turns` of them one after
  /// another.
  void add(const Work &work, double waves, double turns, const Costs &costs);

  /// The launch. One of no work-groups stands for a stream.
  int64_t groups = 0, items = 0, localBytes = 0, launches = 1;
  /// How often the dispatch runs.
  int64_t repeats = 1;
  /// The traffic to memory, of all the launches.
  double bytes = 0;

  /// For one work-group, over all its waves.
  double instructions = 0, loadCycles = 0, matrixCycles = 0, groupBytes = 0;
  /// Along its slowest work-item.
  double pathCycles = 0, waits = 0;
  double registers = 0, code = 0;
};

using Dispatches = SmallVector<Features, 3>;

/// Returns the bytes that `workload` moves through memory. A tile takes none.
double countTraffic(const Workload &workload);

/// Returns the work of an operation that computes one vector in each work-item.
Work getVectorWork(const Workload &workload);

/// Returns what a launch adds to a run. The host enqueues while the device
/// works, so only part of its time is lost.
inline double getLaunchSeconds(const Target &target) {
  return target.launchMicroseconds * 0.5e-6;
}

/// Returns the work-groups that a compute unit holds at once, and that so hide
/// each other's waits.
int64_t getOccupancy(const Features &features, const Target &target);

/// Returns the share of a work-item's registers that it needs, if its schedule
/// holds `registers`. It spills above 1, and the share is 0 on a target that
/// sets no limit.
double getRegisterPressure(double registers, bool usesMatrixUnit,
                           const Target &target);

/// Returns the seconds that the compute units need for one launch.
double estimateUnits(const Features &features, const Target &target);

/// Returns the expected seconds of all of `dispatches`.
double estimate(ArrayRef<Features> dispatches, const Target &target);

} // namespace convc::schedule

#endif // CONVC_SCHEDULES_COSTMODEL_H
