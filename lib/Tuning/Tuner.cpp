//===- Tuner.cpp - Finds schedules by measuring them ----------------------===//
//
// A run has three steps, which share its time. It races the network's two most
// promising layouts, searches for each kernel's schedule, and races the network
// with the winners against those without. docs/tuning.md has the details.
//
//===----------------------------------------------------------------------===//

#include "convc/Tuning/Tuner.h"

#include "Race.h"
#include "Search.h"
#include "Survey.h"

#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::tuning;
using namespace mlir;
using llvm::formatv;

/// A shorter budget is better spent on schedules than on layouts.
static constexpr double kMinLayoutSeconds = 30;
/// The most of the budget that the race of layouts may take.
static constexpr double kLayoutShare = 1.0 / 3;
/// Of the time after that, the most that building the network may take while
/// the search runs, and the most that is kept back for the final race.
static constexpr double kBuildShare = 0.4, kFinalShare = 0.5;

namespace {
class Tuner {
public:
  Tuner(function_ref<OwningOpRef<ModuleOp>()> import,
        const PipelineOptions &options, const Section &known,
        ArrayRef<Runner> runners, double deadline)
      : import(import), options(options), known(known), runners(runners),
        deadline(deadline), finalRace(runners.front()) {}

  FailureOr<Section> run();

private:
  OwningOpRef<ModuleOp> importWith(const Section &section);
  FailureOr<CompiledPlan> compile(const Section &section);
  Section withLayout(StringRef layout) const;
  LogicalResult prepare();
  LogicalResult raceLayouts();
  double planFinalRace(double buildSeconds, double timeLeft);
  void runSearch(MutableArrayRef<KernelSearch> kernels);
  Section findWinners();
  Section keepUnraced(Section merged) const;
  Section judge(const Section &merged, const CompiledPlan &tuned);

  function_ref<OwningOpRef<ModuleOp>()> import;
  const PipelineOptions &options;
  /// What the database held, and the layout once that is measured.
  Section known;
  ArrayRef<Runner> runners;
  const double start = now();
  double deadline;

  /// The network without tuned schedules, and then with those of `known` if
  /// they make a difference; and how long one takes to compile.
  SmallVector<CompiledPlan, 2> baselines;
  double compileSeconds = 0;
  Survey survey;
  /// The baselines enter it first.
  Race finalRace;
};
} // namespace

OwningOpRef<ModuleOp> Tuner::importWith(const Section &section) {
  OwningOpRef<ModuleOp> module = import();
  if (module)
    section.attachTo(*module);
  return module;
}

FailureOr<CompiledPlan> Tuner::compile(const Section &section) {
  double begun = now();
  OwningOpRef<ModuleOp> module = importWith(section);
  if (!module)
    return failure();
  FailureOr<CompiledPlan> plan = compilePlan(*module, options);
  compileSeconds = now() - begun;
  return plan;
}

/// Returns a section without schedules, which gives the network `layout`.
Section Tuner::withLayout(StringRef layout) const {
  Section section = known.withoutEntries();
  if (!layout.empty())
    section.entries[survey.networkKey].layout = layout;
  return section;
}

/// Takes the survey, and compiles the baselines.
LogicalResult Tuner::prepare() {
  OwningOpRef<ModuleOp> module = importWith(known);
  if (!module)
    return failure();
  FailureOr<Survey> found = surveyModel(*module, options);
  if (failed(found))
    return failure();
  survey = std::move(*found);
  auto network = known.entries.find(survey.networkKey);
  Section untuned =
      withLayout(network == known.entries.end() ? "" : network->second.layout);
  baselines.clear();
  for (const Section *section : {&untuned, &known}) {
    FailureOr<CompiledPlan> plan = compile(*section);
    if (failed(plan))
      return failure();
    if (baselines.empty() || plan->bytes != baselines.front().bytes)
      baselines.push_back(std::move(*plan));
    if (known.entries.size() == untuned.entries.size())
      break;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// Races the two layouts that the cost model ranks first, and keeps the winner.
/// Neither has tuned schedules, which would favour the layout they came from.
LogicalResult Tuner::raceLayouts() {
  std::array names = {stringifyLayout(survey.layouts[0].layout),
                      stringifyLayout(survey.layouts[1].layout)};
  FailureOr<CompiledPlan> challenger = compile(withLayout(names[1]));
  if (failed(challenger) || challenger->bytes == baselines.front().bytes)
    return challenger;

  double limit = start + kLayoutShare * (deadline - start);
  Race race(runners.front());
  race.enter({baselines.front().bytes, challenger->bytes}, limit);
  Expected<SmallVector<double>> times = race.run(limit);
  if (!times) {
    llvm::errs() << "note: the layouts were not timed: "
                 << toString(times.takeError()) << '\n';
    return success();
  }
  double first = times->front(), second = times->back();
  llvm::errs() << formatv("tuning: layouts: {0} {1:F3} ms, {2} {3:F3} ms\n",
                          names[0], first / 1e3, names[1], second / 1e3);
  size_t winner = second < kClearGain * first ? 1 : 0;
  Entry &network = known.entries[survey.networkKey];
  network.layout = names[winner];
  network.microseconds = roundForDatabase((*times)[winner]);
  return winner == 0 ? success() : prepare();
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

/// Returns the seconds to keep back from the `timeLeft` when the search began.
/// If the final race would leave too few of them to search, it is cancelled.
double Tuner::planFinalRace(double buildSeconds, double timeLeft) {
  if (finalRace.isOff())
    return 0;
  // Beside the build, workers stop and start, and both networks are timed.
  double seconds = 1.2 * buildSeconds + std::min(3.0, timeLeft / 10);
  if (seconds <= kFinalShare * timeLeft)
    return seconds;
  finalRace.cancel(formatv("the network's kernels take about {0:F1} s to "
                           "build; a larger --tune leaves room for that",
                           buildSeconds));
  return 0;
}

/// Searches for as long as leaves time to compile the winners and race them.
void Tuner::runSearch(MutableArrayRef<KernelSearch> kernels) {
  Surroundings surroundings{known.target, options, survey.weightBytes};
  // A probe's next kernel is another candidate, whose weights must stay cold.
  surroundings.target.prefetchBytes = 0;
  surroundings.options.layout = stringifyLayout(survey.layout);
  // Each clone has its schedule, and no other kernel has a choice.
  surroundings.options.algorithm = "auto";

  double begun = now(), end = deadline - compileSeconds;
  double checkpoint = begun + kBuildShare * (end - begun), baselineSeconds = 0;
  auto buildBaseline = [&] {
    finalRace.enter(
        llvm::map_to_vector(baselines,
                            [](auto &plan) { return StringRef(plan.bytes); }),
        checkpoint);
    baselineSeconds = now() - begun;
  };
  // On a CPU, building the network would disturb the trials.
  bool sharesCores = runners.front().isCpu();
  if (sharesCores)
    buildBaseline();
  double patience = std::clamp((deadline - start) / 4, 5.0, 60.0);
  Search search(kernels, surroundings, runners, end, patience);
  std::jthread planner([&] {
    if (!sharesCores)
      buildBaseline();
    // The driver may have had the baseline in its cache, as it does after the
    // race of layouts. It has seen neither the trials nor the tuned network.
    double uncachedSeconds = search.awaitSecondsPerKernel(checkpoint) *
                             static_cast<double>(baselines.back().kernels);
    search.setDeadline(
        end -
        planFinalRace(std::max(baselineSeconds, uncachedSeconds), end - begun));
  });
  search.finish();
}

Section Tuner::findWinners() {
  std::vector<KernelSearch> kernels(survey.subjects.begin(),
                                    survey.subjects.end());
  runSearch(kernels);
  Section found = known.withoutEntries();
  for (const KernelSearch &kernel : kernels)
    if (std::optional<Entry> winner = kernel.getWinner())
      found.entries[kernel.subject.key] = *winner;
  return found;
}

//===----------------------------------------------------------------------===//
// The whole run
//===----------------------------------------------------------------------===//

/// Returns the section to keep, if the plan of `merged` could not be timed. A
/// kernel that wins alone often loses as a layer of a persistent kernel.
Section Tuner::keepUnraced(Section merged) const {
  if (!survey.sharesLaunches)
    return merged;
  if (baselines.size() > 1)
    return known;
  Entry &network = merged.entries[survey.networkKey];
  network.microseconds = roundForDatabase(network.microseconds);
  network.isFasterUntuned = true;
  return merged;
}

/// Races `tuned`, which is the plan of `merged`, against the baselines. Returns
/// the section that makes the fastest.
Section Tuner::judge(const Section &merged, const CompiledPlan &tuned) {
  if (!finalRace.isOff())
    finalRace.enter({tuned.bytes}, deadline);
  Expected<SmallVector<double>> times = finalRace.run(deadline);
  if (!times) {
    llvm::errs() << "note: the whole network was not timed, so "
                 << (survey.sharesLaunches ? "it keeps its earlier choices: "
                                           : "each kernel's winner stands: ")
                 << toString(times.takeError()) << '\n';
    return keepUnraced(merged);
  }
  double before = (*times)[baselines.size() - 1], after = times->back();
  llvm::errs() << formatv(
      "tuning: the whole network on {0}: {1:F3} ms -> {2:F3} ms ({3:F2}x)\n",
      known.device, before / 1e3, after / 1e3, before / after);

  const double *best = llvm::min_element(*times);
  bool isUntuned = best == times->begin(), isTuned = after == *best;
  if (!isTuned)
    llvm::errs() << "note: tuning gained nothing, so "
                 << (isUntuned ? "this network keeps the cost model's choices\n"
                               : "the earlier choices stay\n");
  // Where the network ignores them, the times still serve `convc fit`.
  Section section = isTuned || isUntuned ? merged : known;
  Entry &network = section.entries[survey.networkKey];
  network.microseconds = roundForDatabase(*best);
  network.isFasterUntuned = isUntuned && !isTuned;
  return section;
}

FailureOr<Section> Tuner::run() {
  if (failed(prepare()))
    return failure();
  if (survey.subjects.empty()) {
    llvm::errs()
        << "note: the model has no convolution or matrix product to tune\n";
    return known;
  }
  if (!survey.layouts.empty() && deadline - start >= kMinLayoutSeconds &&
      failed(raceLayouts()))
    return failure();
  // The caller compiles once more.
  deadline -= compileSeconds;

  size_t count = survey.subjects.size();
  llvm::errs() << formatv("tuning: {0} distinct kernels on {1}\n", count,
                          known.getName());
  Section found = findWinners(), merged = known;
  merged.addEntries(found);
  // An earlier verdict was on other schedules.
  if (auto network = merged.entries.find(survey.networkKey);
      network != merged.entries.end() && network->second.isFasterUntuned)
    network->second.isFasterUntuned = false;
  if (isInterrupted()) {
    llvm::errs() << "note: interrupted; keeping what was found\n";
    return keepUnraced(merged);
  }
  if (found.entries.size() < count)
    llvm::errs() << formatv("note: {0} of {1} kernels were not measured; a "
                            "larger --tune may reach them\n",
                            count - found.entries.size(), count);

  FailureOr<CompiledPlan> tuned = compile(merged);
  if (failed(tuned))
    return failure();
  bool isAlone = baselines.size() == 1 && tuned->bytes == baselines[0].bytes;
  return isAlone ? merged : judge(merged, *tuned);
}

FailureOr<Section> tuning::tune(function_ref<OwningOpRef<ModuleOp>()> import,
                                const PipelineOptions &options,
                                const Section &known, ArrayRef<Runner> runners,
                                double deadline) {
  return Tuner(import, options, known, runners, deadline).run();
}
