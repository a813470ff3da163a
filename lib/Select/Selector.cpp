//===- Selector.cpp - Chooses each kernel's schedule ----------------------===//

#include "convc/Select/Selector.h"

#include "Scratch.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Provenance.h"

#include "llvm/ADT/StringSet.h"

namespace convc::selection {
#define GEN_PASS_DEF_SELECTPASS
#include "convc/Select/Passes.h.inc"
} // namespace convc::selection

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;
using namespace convc::selection;
using namespace mlir;

/// Returns whether the kernels of `model` should share launches: they may, and
/// launching them takes longer than their arithmetic and their bytes do.
static bool shouldMerge(func::FuncOp model, const Target &target) {
  double count = 0, flops = 0, bytes = 0;
  bool hasHalves = false;
  for (KernelOp kernel : model.getOps<KernelOp>()) {
    ++count;
    hasHalves |=
        kernel.getHalf() || getElementType(kernel.getResult(0)).isInteger(8);
    for (Value tensor : llvm::concat<Value>(ValueRange(kernel.getInputs()),
                                            ValueRange(kernel.getResults())))
      bytes +=
          real(countElements(getShape(tensor))) * (kernel.getHalf() ? 2 : 4);
    for (ProductOp product : kernel.getOps<ProductOp>())
      flops += 2 * real(product.getConvShape().getMultiplies());
  }
  bool usesMatrixUnit = hasHalves && !target.matrixUnit.empty();
  if (!target.canMerge(usesMatrixUnit))
    return false;
  if (auto given = model->getAttrOfType<BoolAttr>(kSharesLaunchesAttr))
    return given.getValue();
  // These rates put the line where whole networks are as fast either way.
  double rate = (usesMatrixUnit ? 32 : 0.5) * target.clockGHz *
                real(target.computeUnits * target.lanesPerUnit);
  double bandwidth = (usesMatrixUnit ? 0.5 : 1) * target.bandwidthGBs;
  return count * target.launchMicroseconds * 1e3 >
         flops / rate + bytes / bandwidth;
}

Selector::Selector(func::FuncOp model, const Target &device,
                   const SelectPassOptions &options)
    : kernels(model.getOps<KernelOp>()), model(model),
      target(shouldMerge(model, device) ? device.getPersistent() : device),
      options(options), memories(model, target, options),
      packings(Packings::of(model)),
      estimates(options.algorithm, packings.has_value()) {
  for (Value result : model.front().getTerminator()->getOperands())
    returned.insert(result.getDefiningOp());
}

/// Brings the workload of `kernel` up to date with its memories.
LogicalResult Selector::analyze(KernelOp kernel) {
  FailureOr<Workload> workload = Workload::of(kernel, target);
  if (failed(workload))
    return failure();
  // Thin slices would waste the algorithm that the user asked for.
  if (options.algorithm == "auto")
    workload->scratchBytes =
        std::min(workload->scratchBytes, scratch.lookup(kernel));
  workloads.insert_or_assign(kernel, std::move(*workload));
  return success();
}

/// Treats the kernel of `proposal` as its members are, and analyses it.
LogicalResult Selector::adopt(const fusion::Proposal &proposal) {
  KernelOp kernel = proposal.kernel;
  SmallVector<Value> originals = proposal.getOriginals();
  for (auto [tensor, original] :
       llvm::zip_equal(kernel.getResults(), originals))
    memories.adopt(tensor, original);
  Operation *main = originals.front().getDefiningOp();
  if (returned.contains(main))
    returned.insert(kernel);
  // Tiles take no scratch, so equal chains share a ranking.
  int64_t room = scratch.lookup(main);
  scratch[kernel] = proposal.kind == fusion::Proposal::Tiled ? 0 : room;
  return analyze(kernel);
}

LogicalResult Selector::prepare() {
  if (failed(checkFormed(model)))
    return failure();
  memories.holdAll(*symbolizeLayout(target.layout));
  scratch = findScratchRoom(model.front());
  if (failed(chooseLayout()))
    return failure();
  if (options.algorithm != "auto")
    return success();

  proposals = fusion::propose(
      model.front(),
      {[&](KernelOp kernel) -> const Workload & { return getWorkload(kernel); },
       [&](Value tensor) { return memories.isFree(tensor); }});
  return success(llvm::all_of(proposals, [&](const fusion::Proposal &proposal) {
    return succeeded(adopt(proposal));
  }));
}

double Selector::priceWeights(Schedule schedule,
                              const Workload &workload) const {
  static const Packings none;
  return bytePrice == 0
             ? 0
             : bytePrice *
                   (packings ? *packings : none)
                       .countExtraBytes(schedule.getOperandLayouts(workload),
                                        workload);
}

/// Returns the best candidate of each algorithm, with the price of its weights.
SmallVector<Ranked> Selector::rank(KernelOp kernel) {
  const Workload &workload = getWorkload(kernel);
  SmallVector<Ranked> ranking(estimates.rank(kernel, workload));
  for (Ranked &own : ranking)
    own.seconds += priceWeights(own.schedule, workload);
  std::ranges::stable_sort(ranking, {}, &Ranked::seconds);
  llvm::StringSet<> names;
  llvm::erase_if(ranking, [&](const Ranked &own) {
    return !names.insert(own.schedule.getName(workload)).second;
  });
  return ranking;
}

Ranked Selector::getFastest(KernelOp kernel) {
  SmallVector<Ranked> ranking = rank(kernel);
  return ranking.empty() ? Ranked() : ranking.front();
}

//===----------------------------------------------------------------------===//
// Tuned schedules
//===----------------------------------------------------------------------===//

std::string Selector::getKeyV1(KernelOp kernel, Layout layout) const {
  return selection::getKeyV1(getWorkload(kernel),
                             {options.algorithm, layout == Layout::NCHW,
                              wantsImages(options.storage, target),
                              returned.contains(kernel)});
}

std::optional<Choice> Selector::findChoice(KernelOp kernel) {
  if (!isTuned)
    return std::nullopt;
  std::string &key = keys[hashStructure(kernel)];
  if (key.empty())
    key = getKey(kernel, printStructure(kernel), options.algorithm);
  std::optional<Choice> choice = selection::findChoice(kernel, key);
  return choice ? choice
                : selection::findChoice(kernel, getKeyV1(kernel, layout));
}

/// Returns whether a choice that was never measured against `untuned` is sure
/// to lose to it. The cost model is never so wrong that a schedule several
/// times slower than its own would win. Where it has also predicted the
/// measured time, a smaller margin will do.
static bool isStale(double measured, double estimated, double untuned) {
  constexpr double kSureRatio = 4, kMargin = 1.25;
  bool isPredicted = measured < kMargin * estimated;
  return estimated > kSureRatio * untuned ||
         (isPredicted && std::min(measured, estimated) > kMargin * untuned);
}

/// Returns the schedule of `choice`, or why `kernel` cannot use it.
Expected<Schedule> Selector::check(const Choice &choice, KernelOp kernel) {
  auto schedule = dyn_cast_or_null<Schedule>(choice.schedule);
  if (auto parts = dyn_cast_or_null<ArrayAttr>(choice.schedule))
    if (llvm::Error error = upgrade(getScheduledOps(kernel), parts.getValue())
                                .moveInto(schedule))
      return error;
  if (!schedule)
    return makeError("it is no schedule");
  const Workload &workload = getWorkload(kernel);
  if (StringRef why = schedule.whyIllegal(workload); !why.empty())
    return llvm::createStringError(why);

  Ranked untuned = getFastest(kernel);
  if (!untuned.schedule || untuned.schedule == choice.untuned)
    return schedule;
  if (untuned.schedule.getName(workload) == options.algorithm &&
      schedule.getName(workload) != options.algorithm)
    return makeError("it is not the algorithm that was asked for");
  if (double price = packings ? priceWeights(schedule, workload) : 0;
      price > 0 && choice.seconds + price > untuned.seconds)
    return makeError("it gains too little to pack its weights anew");
  double estimated = estimate(schedule, workload);
  if (isStale(choice.seconds, estimated, untuned.seconds))
    return makeError("it is stale: its estimate is {0:F1} us, and that of a "
                     "schedule that it was not measured against {1:F1} us",
                     estimated * 1e6, untuned.seconds * 1e6);
  return schedule;
}

std::optional<Ranked> Selector::findTuned(KernelOp kernel) {
  std::optional<Choice> choice = findChoice(kernel);
  std::optional<Schedule> schedule =
      choice ? llvm::expectedToOptional(check(*choice, kernel)) : std::nullopt;
  return schedule ? std::optional(Ranked{*schedule, choice->seconds})
                  : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Deciding
//===----------------------------------------------------------------------===//

void Selector::explain(Operation *op, const Twine &reason) const {
  if (options.explain)
    emitRemark(op->getLoc(), reason);
  addReason(op, reason);
}

/// Returns why `workload` has no candidate of `algorithm`: what is wrong with
/// such a candidate for the plainest layer.
static StringRef whyNot(StringRef algorithm, const Workload &workload) {
  Workload plain{.target = workload.target,
                 .op = workload.op,
                 .shape = {1, 32, 8, 8, 32, 8, 8, 1},
                 .hasConstantWeights = true,
                 .scratchBytes = workload.target->maxScratchBytes};
  StringRef why;
  for (int64_t side : {1, 3}) {
    plain.shape.window.size = {side, side};
    enumerateAll(plain, {algorithm}, [&](Schedule schedule) {
      why = why.empty() ? schedule.whyIllegal(workload) : why;
    });
  }
  return why.empty() ? "it has no such schedule" : why;
}

LogicalResult Selector::chooseSchedule(KernelOp kernel) {
  const Workload &workload = getWorkload(kernel);
  if (kernel.getSchedule()) {
    addReason(kernel, "the model gives its schedule");
    return Scheduled::of(kernel, target);
  }
  SmallVector<Ranked> ranking = rank(kernel);
  Schedule tuned;
  if (std::optional<Choice> choice = findChoice(kernel))
    if (llvm::Error error = check(*choice, kernel).moveInto(tuned))
      emitRemark(kernel.getLoc(), "ignores its tuned schedule: ")
          << toString(std::move(error));
  if (!tuned && ranking.empty())
    return kernel.emitError()
           << "no schedule can compute it on " << target.name;
  Schedule schedule = tuned ? tuned : ranking.front().schedule;
  kernel.setScheduleAttr(schedule);
  if (!tuned)
    estimated.insert(kernel);
  if (!isa<ProductOp>(workload.op) && workload.producers.empty())
    return success();

  StringRef name = schedule.getName(workload);
  bool isForced = name == options.algorithm;
  if (options.algorithm != "auto" && !isForced)
    emitRemark(kernel.getLoc())
        << "uses " << name << " instead of " << options.algorithm << ": "
        << whyNot(options.algorithm, workload);
  auto format = [&](const Ranked &ranked) -> std::string {
    return llvm::formatv("{0} {1:F1} us", ranked.schedule.getName(workload),
                         ranked.seconds * 1e6);
  };
  explain(kernel, llvm::formatv(
                      "chose {0}{1}{2}; estimates for {3}: {4}", name,
                      tuned ? " as tuned" : "",
                      isForced ? " under --conv-algo" : "", target.name,
                      llvm::join(llvm::map_to_vector(ranking, format), ", ")));
  return success();
}

LogicalResult Selector::decide() {
  SmallVector<KernelOp> open = llvm::filter_to_vector(
      kernels, [](KernelOp kernel) { return !kernel.getSchedule(); });
  SmallVector<KernelOp> ranked = open;
  for (const fusion::Proposal &proposal : proposals)
    if (isEstimable(proposal))
      ranked.push_back(proposal.kernel);
  estimates.rankAhead(ranked, [&](KernelOp kernel) -> const Workload & {
    return getWorkload(kernel);
  });

  // A share more of weights must save a few times that share of the time.
  // No one minds the size of a small plan.
  constexpr double kSizePrice = 2, kLeastPricedBytes = 1 << 20;
  double seconds = 0, bytes = 0;
  for (KernelOp kernel : open) {
    const Workload &workload = getWorkload(kernel);
    if (Ranked fastest = getFastest(kernel); fastest.schedule)
      seconds += fastest.seconds;
    if (workload.hasConstantWeights)
      bytes += real(workload.countWeightBytes());
  }
  bytePrice = kSizePrice * seconds / std::max(bytes, kLeastPricedBytes);

  // Every schedule comes before any fusion changes a kernel's neighbours.
  SmallVector<Gain> gains = chooseFusions();
  DenseSet<Operation *> fused, accepted;
  for (const Gain &gain : gains) {
    explain(gain);
    accepted.insert(gain.proposal->kernel);
    fused.insert_range(gain.proposal->members);
  }
  for (fusion::Proposal &proposal : proposals)
    if (!accepted.contains(proposal.kernel))
      proposal.reject();
  for (KernelOp kernel : model.getOps<KernelOp>())
    if (!fused.contains(kernel) && failed(chooseSchedule(kernel)))
      return failure();
  for (const Gain &gain : gains)
    gain.proposal->accept();
  llvm::erase_if(open, [&](KernelOp kernel) { return fused.contains(kernel); });
  if (failed(appendRescalings(open)))
    return failure();

  for (KernelOp kernel : model.getOps<KernelOp>())
    refineLayout(kernel.getResult(0));
  auto getLayouts = [&](KernelOp kernel) {
    return cast<Schedule>(kernel.getScheduleAttr())
        .getOperandLayouts(getWorkload(kernel));
  };
  if (packings) {
    for (KernelOp kernel : model.getOps<KernelOp>())
      packings->add(getLayouts(kernel));
    packings->attachTo(model);
  }
  if (!target.counters.empty())
    model->setAttr(kSharesLaunchesAttr,
                   BoolAttr::get(model.getContext(), sharesLaunches()));
  return memories.finish(getLayouts);
}

namespace {
struct SelectPass : selection::impl::SelectPassBase<SelectPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    SelectPassOptions options = {algorithm, layout, storage, explain};
    Selector selector(getOperation(), *target, options);
    if (failed(selector.prepare()) || failed(selector.decide()))
      signalPassFailure();
  }
};
} // namespace
