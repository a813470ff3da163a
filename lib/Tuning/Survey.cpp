//===- Survey.cpp - What a network has to tune ----------------------------===//

#include "Survey.h"

#include "convc/Dialect/Graph/IR/Kernels.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::tuning;
using graph::KernelOp;
using schedule::Schedule;
using schedule::Workload;
using selection::Selector;

/// A fusion that is estimated this much slower is not worth measuring.
static constexpr double kMaxFusionRatio = 1.1;
/// The cost model is never so wrong that a schedule this much slower than its
/// choice would win.
static constexpr double kMaxEstimateRatio = 4;

/// Returns the kernels that are worth measuring.
static llvm::SetVector<Operation *> findKernels(Selector &selector) {
  llvm::SetVector<Operation *> kernels;
  for (KernelOp kernel : selector.kernels)
    if (!kernel.getSchedule() && isa<graph::ProductOp>(*kernel.getRoot()))
      kernels.insert(kernel);
  // With kernels measured together and apart, the selection takes the faster.
  for (const fusion::Proposal &proposal : selector.proposals) {
    double apart = 0;
    for (KernelOp member : proposal.members)
      apart += selector.getFastest(member).seconds;
    if (selector.getFastest(proposal.kernel).seconds <
        kMaxFusionRatio * apart) {
      kernels.insert(proposal.kernel);
      kernels.insert_range(proposal.members);
    }
  }
  return kernels;
}

static void rankCandidates(const Workload &workload, StringRef algorithm,
                           Subject &subject) {
  auto &candidates = subject.candidates;
  forEachCandidate(workload, {algorithm}, [&](Schedule schedule) {
    candidates.push_back(
        {{schedule, estimate(schedule, workload)}, schedule.getName(workload)});
  });
  auto getSeconds = [](const auto &own) { return own.first.seconds; };
  std::ranges::stable_sort(candidates, {}, getSeconds);
  while (!candidates.empty() &&
         getSeconds(candidates.back()) >
             kMaxEstimateRatio * getSeconds(candidates[0]))
    candidates.pop_back();
  // Only by timing the database's choice again can a search replace it.
  if (Schedule known = subject.known;
      known && llvm::none_of(candidates, [&](const auto &own) {
        return own.first.schedule == known;
      }))
    candidates.push_back(
        {{known, estimate(known, workload)}, known.getName(workload)});
}

FailureOr<Survey> tuning::surveyModel(ModuleOp module,
                                      const PipelineOptions &options) {
  if (failed(runPipeline(module, options, {}, "select")))
    return failure();
  Target target = *Target::of(module);
  selection::SelectPassOptions selectOptions = getSelectOptions(options);
  Selector selector(*graph::getModel(module), target, selectOptions);
  if (failed(selector.prepare()))
    return failure();

  Survey survey{.networkKey = selector.networkKey,
                .layout = selector.layout,
                .layouts = selector.layouts,
                .sharesLaunches = selector.sharesLaunches()};
  for (KernelOp kernel : selector.kernels)
    if (const Workload &own = selector.getWorkload(kernel); own.isProduct())
      survey.weightBytes += own.countWeightBytes();

  llvm::MapVector<llvm::hash_code, SmallVector<KernelOp>> alike;
  for (Operation *kernel : findKernels(selector))
    alike[graph::hashStructure(cast<KernelOp>(kernel))].push_back(
        cast<KernelOp>(kernel));
  for (ArrayRef<KernelOp> kernels : llvm::make_second_range(alike)) {
    // One schedule serves them all, so it must fit wherever room is scarcest.
    KernelOp kernel = *std::ranges::min_element(kernels, {}, [&](KernelOp k) {
      return selector.getWorkload(k).scratchBytes;
    });
    std::string structure = graph::printStructure(kernel);
    Subject subject{
        .kernel = KernelCopy(kernel),
        .key = selection::getKey(kernel, structure, options.algorithm),
        .structure = structure,
        .count = std::ssize(kernels),
        .known =
            selector.findTuned(kernel).value_or(selection::Ranked()).schedule};
    rankCandidates(selector.getWorkload(kernel), options.algorithm, subject);
    if (!subject.candidates.empty())
      survey.subjects.push_back(std::move(subject));
  }
  return survey;
}
