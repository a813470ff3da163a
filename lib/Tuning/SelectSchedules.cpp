//===- SelectSchedules.cpp - Chooses each convolution's schedule ----------===//

#include "convc/Support/Provenance.h"
#include "convc/Tuning/Database.h"
#include "convc/Tuning/Network.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace convc::tuning {
#define GEN_PASS_DEF_SELECTSCHEDULESPASS
#include "convc/Tuning/Passes.h.inc"
} // namespace convc::tuning

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;
using namespace mlir;

namespace {
struct Choice {
  /// The best recipe of each algorithm, fastest first.
  SmallVector<Ranked, 4> ranking;
  /// Why the algorithm that was asked for is not among them.
  StringRef refusal;
};
} // namespace

static StringRef whyNot(StringRef algorithm, const Layer &layer) {
  if (algorithm == "pointwise")
    return "it is not an unpadded 1x1";
  if (!algorithm.starts_with("winograd"))
    return "its groups do not divide into tiles";
  if (layer.isInteger)
    return "Winograd needs floats";
  if (!layer.hasConstantWeights)
    return "Winograd needs constant weights";
  return whyNotWinograd(layer.shape);
}

static Choice choose(const Group &group, const Target &target,
                     StringRef algorithm) {
  Choice choice;
  std::vector<Recipe> candidates = getCandidates(group, target, algorithm);
  if (candidates.empty()) {
    choice.refusal = whyNot(algorithm, group.front());
    candidates = getCandidates(group, target, "auto");
  }
  for (const Recipe &recipe : candidates) {
    Ranked ranked{recipe, estimateTime(group, recipe, target)};
    const Schedule &schedule = recipe.schedules.front();
    auto *rival = llvm::find_if(choice.ranking, [&](const Ranked &known) {
      const Schedule &other = known.recipe.schedules.front();
      return other.winograd == schedule.winograd &&
             (schedule.winograd || other.algorithm == schedule.algorithm);
    });
    if (rival == choice.ranking.end())
      choice.ranking.push_back(ranked);
    else if (ranked.seconds < rival->seconds)
      *rival = ranked;
  }
  std::ranges::stable_sort(choice.ranking, {}, &Ranked::seconds);
  return choice;
}

namespace {
struct SelectSchedulesPass
    : tuning::impl::SelectSchedulesPassBase<SelectSchedulesPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    std::map<Layer, Choice> choices;
    for (auto &[op, layer] : describeLayers(
             getOperation(), *target, {algorithm, layout, storage, half})) {
      auto conv = dyn_cast<Conv2DOp>(op);
      if (!conv)
        continue;
      if (conv.getSchedule() || !isKernel(op) || op->hasAttr(kTilingAttr) ||
          llvm::any_of(op->getOperands(), isLocal)) {
        if (failed(check(conv, layer, *target)))
          return signalPassFailure();
        if (isKernel(op) && !op->hasAttr(kTilingAttr))
          addReason(conv, "the model gives its schedule");
        continue;
      }
      auto [entry, isNew] = choices.try_emplace(layer);
      if (isNew)
        entry->second = choose({layer}, *target, algorithm);
      std::optional<Entry> measured =
          findTuned(conv, getKey({layer}, algorithm));
      if (measured &&
          !accept(conv, layer, measured->recipe, entry->second, *target))
        measured.reset();
      apply(conv, layer, measured, entry->second, *target);
    }
  }

  static LogicalResult check(Conv2DOp conv, const Layer &layer,
                             const Target &target) {
    if (!conv.getSchedule())
      return conv.emitError("expected a schedule, since it is a stage");
    StringRef why = whyUnsupported(conv.getScheduleAttr().getValue(),
                                   layer.isInteger, target);
    if (why.empty())
      return success();
    return conv.emitError()
           << "illegal schedule for " << target.name << ": " << why;
  }

  /// Returns whether the tuning database's `recipe` can be used, or says why
  /// not.
  bool accept(Conv2DOp conv, const Layer &layer, const Recipe &recipe,
              const Choice &choice, const Target &target) {
    StringRef why = whyUnfit({layer}, recipe, target);
    if (algorithm != "auto" && choice.refusal.empty() &&
        recipe.getName() != algorithm)
      why = "it is not the algorithm that was asked for";
    if (!why.empty())
      emitRemark(conv.getLoc(), "ignores its tuned schedule: ") << why;
    return why.empty();
  }

  void apply(Conv2DOp conv, const Layer &layer,
             const std::optional<Entry> &measured, const Choice &choice,
             const Target &target) {
    const Recipe &recipe =
        measured ? measured->recipe : choice.ranking.front().recipe;
    applyRecipe(conv.getOperation(), {layer}, recipe);
    const Schedule &best = recipe.schedules.front();
    Location location = conv.getLoc();
    if (!choice.refusal.empty())
      emitRemark(location) << "uses " << best.getName() << " instead of "
                           << algorithm.getValue() << ": " << choice.refusal;
    if (best.winograd && layer.isQuantized)
      emitRemark(location, "Winograd holds its quantised weights as floats");
    std::string reason;
    llvm::raw_string_ostream os(reason);
    os << "chose " << best.getName() << (measured ? " as tuned" : "");
    if (best.getName() == algorithm)
      os << " under --conv-algo";
    os << "; estimates for " << target.name << ": ";
    llvm::interleaveComma(choice.ranking, os, [&](const Ranked &ranked) {
      os << llvm::formatv("{0} {1:F1} us", ranked.recipe.getName(),
                          ranked.seconds * 1e6);
    });
    addReason(conv, reason);
    if (explain)
      emitRemark(location, reason);
  }
};
} // namespace
