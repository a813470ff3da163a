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
struct Ranked {
  Schedule schedule;
  double time;
};

struct Choice {
  /// The best schedule of each algorithm, fastest first.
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

static Choice choose(const Layer &layer, const Target &target,
                     StringRef algorithm) {
  Choice choice;
  std::vector<Schedule> candidates = getChoices(layer, target, algorithm);
  if (candidates.empty()) {
    choice.refusal = whyNot(algorithm, layer);
    candidates = getChoices(layer, target, "auto");
  }
  for (const Schedule &schedule : candidates) {
    Ranked ranked{schedule, estimateTime(layer, schedule, target)};
    auto *rival = llvm::find_if(choice.ranking, [&](const Ranked &other) {
      return other.schedule.winograd == schedule.winograd &&
             (schedule.winograd ||
              other.schedule.algorithm == schedule.algorithm);
    });
    if (rival == choice.ranking.end())
      choice.ranking.push_back(ranked);
    else if (ranked.time < rival->time)
      *rival = ranked;
  }
  llvm::stable_sort(choice.ranking, [](const Ranked &a, const Ranked &b) {
    return a.time < b.time;
  });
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
    for (auto &[conv, layer] : describeLayers(
             getOperation(), *target, {algorithm, layout, storage, half})) {
      if (ScheduleAttr given = conv.getScheduleAttr()) {
        if (failed(check(conv, given.getValue(), *target)))
          return signalPassFailure();
        addReason(conv, "the model gives its schedule");
        continue;
      }
      auto [entry, isNew] = choices.try_emplace(layer);
      if (isNew)
        entry->second = choose(layer, *target, algorithm);
      std::optional<Entry> measured = findTuned(conv, getKey(layer, algorithm));
      if (measured &&
          !accept(conv, layer, measured->schedule, entry->second, *target))
        measured.reset();
      apply(conv, layer, measured, entry->second, *target);
    }
  }

  static LogicalResult check(Conv2DOp conv, const Schedule &schedule,
                             const Target &target) {
    StringRef why = whyUnsupported(schedule, target);
    if (why.empty())
      return success();
    return conv.emitError()
           << "illegal schedule for " << target.name << ": " << why;
  }

  /// Returns whether the tuning database's `schedule` can be used, or says why
  /// not.
  bool accept(Conv2DOp conv, const Layer &layer, const Schedule &schedule,
              const Choice &choice, const Target &target) {
    StringRef why = whyIllegal(layer.shape, layer.isInteger, schedule);
    if (why.empty())
      why = whyUnsupported(schedule, target);
    if (schedule.winograd && !layer.hasConstantWeights)
      why = whyNot(schedule.getName(), layer);
    if (schedule.half && !half)
      why = "it multiplies in half precision";
    if (algorithm != "auto" && choice.refusal.empty() &&
        schedule.getName() != algorithm)
      why = "it is not the algorithm that was asked for";
    if (!why.empty())
      emitRemark(conv.getLoc(), "ignores its tuned schedule: ") << why;
    return why.empty();
  }

  void apply(Conv2DOp conv, const Layer &layer, std::optional<Entry> measured,
             const Choice &choice, const Target &target) {
    Schedule best =
        measured ? measured->schedule : choice.ranking.front().schedule;
    conv.setScheduleAttr(ScheduleAttr::get(&getContext(), best));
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
      os << llvm::formatv("{0} {1:F1} us", ranked.schedule.getName(),
                          ranked.time * 1e6);
    });
    addReason(conv, reason);
    if (explain)
      emitRemark(location, reason);
  }
};
} // namespace
