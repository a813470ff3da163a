//===- CostModel.cpp - From what a kernel does to its time ----------------===//

#include "convc/Schedules/CostModel.h"

using namespace convc;
using namespace convc::schedule;

void Features::add(const Work &work, double waves, double turns,
                   const Costs &costs) {
  instructions += waves * work.instructions;
  loadCycles += waves * work.loadCycles;
  matrixCycles += waves * work.matrixCycles;
  pathCycles += turns * (costs["path.instruction"] * work.instructions +
                         costs["path.matrix_cycle"] * work.matrixCycles);
  waits += turns * work.waits;
  registers = std::max(registers, work.registers);
  code += work.code;
}

Features Features::of(const Workload &workload, const Work &work) {
  const Target &target = *workload.target;
  Features features{.groups = work.groups,
                    .items = work.items,
                    .localBytes = work.localBytes,
                    .launches = work.launches,
                    .bytes = countTraffic(workload),
                    .groupBytes = work.groupBytes};
  features.add(work, real(ceilDiv(work.items, target.waveSize)), 1,
               target.costs);
  return features;
}

double schedule::countTraffic(const Workload &workload) {
  const graph::ConvShape &shape = workload.shape;
  int64_t inputs = shape.inputChannels *
                   std::min(shape.batch * shape.inputHeight * shape.inputWidth,
                            shape.getPixels() * shape.window.getTaps());
  if (workload.inlinedWindow)
    inputs *= countElements(workload.inlinedWindow->strides);
  int64_t results = shape.getPixels() * shape.channels *
                    ((workload.output.isTile ? 0 : 1) + workload.residuals);
  return real((workload.input.isTile ? 0 : inputs) + results) *
             real(workload.elementBits) / 8 +
         (workload.isProduct() ? real(workload.countWeightBytes()) : 0);
}

Work schedule::getVectorWork(const Workload &workload) {
  const Costs &costs = workload.target->costs;
  const graph::Window &window = workload.shape.window;
  double taps = real(window.getTaps());
  Work work{.groups = ceilDiv(countElements(workload.box),
                              workload.elementBits == 32 ? 4 : 8)};
  work.instructions =
      costs["vector.instructions"] + costs["vector.tap_instructions"] * taps;
  work.loadCycles =
      costs["vector.cycles"] + taps * (workload.input.isTile
                                           ? costs["vector.local_tap_cycles"]
                                           : costs["vector.tap_cycles"]);
  work.registers = costs["vector.registers"];
  if (!workload.input.isTile) {
    work.waits = costs["vector.waits"] + costs["vector.tap_waits"] * taps;
    work.groupBytes =
        costs["vector.bytes"] * real(countElements(window.strides));
  }
  return work;
}

/// A maximum that also charges for the lesser terms, which never overlap fully.
static double blend(std::initializer_list<double> terms) {
  double sum = 0;
  for (double term : terms)
    sum += term * term;
  return std::sqrt(sum);
}

double schedule::getRegisterPressure(double registers, bool usesMatrixUnit,
                                     const Target &target) {
  int64_t limit = target.getRegisters(usesMatrixUnit);
  return limit > 0 ? (registers + target.costs["unit.registers"]) / real(limit)
                   : 0;
}

int64_t schedule::getOccupancy(const Features &features, const Target &target) {
  constexpr double kMaxGroupsPerUnit = 32, kMaxItemsPerUnit = 2048;
  double room = target.isPersistent ? real(target.getPersistentItems())
                                    : kMaxItemsPerUnit;
  constexpr int64_t kReservedLocalBytes = 1024;
  const Costs &costs = target.costs;
  double items = real(roundUp(features.items, target.waveSize));
  double occupancy =
      std::min({kMaxGroupsPerUnit, room / items,
                real(target.registersPerUnit) /
                    (items * (features.registers + costs["unit.registers"])),
                real(target.localBytesPerUnit) /
                    real(features.localBytes + kReservedLocalBytes)});
  return static_cast<int64_t>(std::max(1.0, occupancy));
}

double schedule::estimateUnits(const Features &features, const Target &target) {
  const Costs &costs = target.costs;
  double perUnit = real(ceilDiv(features.groups, target.computeUnits)),
         rounds = std::ceil(perUnit / real(getOccupancy(features, target)));

  double issue = costs["unit.issue_cycles"] * real(target.waveSize) *
                 features.instructions / real(target.lanesPerUnit);
  // The first work-groups to read a weight wait for memory, not for the cache.
  double misses = 1 + costs["unit.cold_waits"] / rounds;
  double latency = real(target.memoryLatencyCycles);
  double cycles = blend(
      {perUnit * issue, perUnit * features.loadCycles,
       perUnit * features.matrixCycles,
       perUnit * features.groupBytes / costs["unit.bytes_per_cycle"],
       rounds * (features.pathCycles + misses * features.waits * latency)});
  cycles += latency * (costs["unit.start_waits"] +
                       features.code / costs["unit.code_per_wait"]);
  // A kernel that spills is taken only if every other spills more.
  double pressure = getRegisterPressure(features.registers,
                                        features.matrixCycles > 0, target);
  if (pressure > 1)
    cycles *= 16 * std::pow(pressure, 4);
  return cycles / (target.clockGHz * 1e9);
}

double schedule::estimate(ArrayRef<Features> dispatches, const Target &target) {
  const Costs &costs = target.costs;
  double total = 0;
  for (const Features &features : dispatches) {
    double launches = real(features.launches);
    double traffic = features.bytes / (target.bandwidthGBs * 1e9);
    double seconds = features.groups > 0
                         ? blend({launches * estimateUnits(features, target),
                                  traffic / costs["memory.bandwidth"]})
                         : features.waits * real(target.memoryLatencyCycles) /
                                   (target.clockGHz * 1e9) +
                               traffic / costs["stream.bandwidth"];
    total += real(features.repeats) *
             (launches * getLaunchSeconds(target) + seconds);
  }
  return total;
}
