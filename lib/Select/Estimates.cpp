//===- Estimates.cpp - The fastest schedules, by the cost model -----------===//

#include "convc/Select/Estimates.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Select/Packings.h"

#include "mlir/IR/Threading.h"

#include <random>

using namespace convc;
using namespace convc::schedule;
using namespace convc::selection;

/// Returns a factor that looks random, but is the same in every run.
static double getJitter(Schedule schedule, const Target &target) {
  if (target.jitter == 0)
    return 1;
  Shape sizes = schedule.getSizes();
  std::seed_seq seed(sizes.begin(), sizes.end());
  std::array<uint32_t, 1> bits;
  seed.generate(bits.begin(), bits.end());
  // The jitter's own digits are a seed too. Few schedules get a small factor.
  double share = std::fmod(bits[0] * target.jitter, 1);
  return 1 + target.jitter * std::cbrt(share);
}

/// Returns the estimate of `schedule`, and what it costs its neighbours.
static double appraise(Schedule schedule, const Workload &workload) {
  const Target &target = *workload.target;
  Dispatches dispatches = schedule.getFeatures(workload);
  double seconds = estimate(dispatches, target);
  // A layer that a persistent kernel has no room for cuts it in two.
  constexpr double kCutLaunches = 4;
  int64_t items = target.getPersistentItems();
  for (const Features &own : dispatches)
    if (target.isPersistent &&
        (own.items > items ||
         own.registers * real(items) > real(target.registersPerUnit)))
      seconds += kCutLaunches * getLaunchSeconds(target);
  return seconds * getJitter(schedule, target);
}

static SmallVector<Ranked, 1>
rankCandidates(const Workload &workload, StringRef algorithm, bool byPacking) {
  SmallVector<Ranked, 1> ranking;
  SmallVector<std::pair<StringRef, Shape>, 0> names;
  forEachCandidate(workload, {algorithm}, [&](Schedule schedule) {
    std::pair name(schedule.getName(workload),
                   byPacking
                       ? Packings::getKey(schedule.getOperandLayouts(workload))
                       : Shape());
    size_t place = llvm::find(names, name) - names.begin();
    if (place == names.size()) {
      names.push_back(name);
      ranking.emplace_back();
    }
    if (double seconds = appraise(schedule, workload);
        seconds < ranking[place].seconds)
      ranking[place] = {schedule, seconds};
  });
  std::ranges::stable_sort(ranking, {}, &Ranked::seconds);
  return ranking;
}

ArrayRef<Ranked> Estimates::rank(graph::KernelOp kernel,
                                 const Workload &workload) {
  auto [entry, isNew] = rankings.try_emplace(
      {graph::hashStructure(kernel), workload.scratchBytes});
  if (isNew)
    entry->second = rankCandidates(workload, algorithm, byPacking);
  return entry->second;
}

void Estimates::rankAhead(
    ArrayRef<graph::KernelOp> kernels,
    function_ref<const Workload &(graph::KernelOp)> getWorkload) {
  std::vector<std::pair<const Workload *, SmallVector<Ranked, 1> *>> jobs;
  for (graph::KernelOp kernel : kernels) {
    const Workload &workload = getWorkload(kernel);
    auto [entry, isNew] = rankings.try_emplace(
        {graph::hashStructure(kernel), workload.scratchBytes});
    if (isNew)
      jobs.emplace_back(&workload, &entry->second);
  }
  if (!jobs.empty())
    mlir::parallelForEach(kernels.front()->getContext(), jobs, [&](auto job) {
      *job.second = rankCandidates(*job.first, algorithm, byPacking);
    });
}
