//===- Tuner.cpp - Finds schedules by measuring them ----------------------===//

#include "convc/Tuning/Tuner.h"

#include "Search.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Target/FlatBuffer.h"
#include "convc/Tuning/Network.h"

#include <future>

using namespace convc;
using namespace convc::tuning;
using namespace mlir;
using llvm::formatv;

/// A fusion that is estimated this much slower is not worth measuring.
static constexpr double kMaxFusionRatio = 1.1;

/// A shorter budget is better spent on schedules than on layouts.
static constexpr double kMinLayoutSeconds = 30;

namespace {
/// The groups of a network that share a key.
struct Repeated {
  Group group;
  int64_t count = 0;
};

class Tuner {
public:
  Tuner(function_ref<OwningOpRef<ModuleOp>()> import,
        const PipelineOptions &options, const Section &known,
        ArrayRef<Runner> runners, double deadline)
      : import(import), surroundings{known.target, options}, known(known),
        runners(runners), deadline(deadline), untuned(runners.front()) {}

  FailureOr<Section> run();

private:
  /// `inspect` sees the network before any choice is made.
  FailureOr<std::string>
  compile(const Section &section,
          function_ref<void(func::FuncOp)> inspect = nullptr);
  LogicalResult chooseLayout();
  void addLayers(func::FuncOp model);
  double prepareUntuned(StringRef plan);
  Section search(StringRef plan);
  Expected<double> race(StringRef plan);

  function_ref<OwningOpRef<ModuleOp>()> import;
  Surroundings surroundings;
  /// What the database held, and the layout once that is measured.
  Section known;
  ArrayRef<Runner> runners;
  const double start = now();
  double deadline, compileSeconds = 0;
  std::map<std::string, Repeated> groups;
  /// Holds the network as it would be without this run, for the final race.
  Worker untuned;
  std::string whyNoRace, probeLayout;
};
} // namespace

void Tuner::addLayers(func::FuncOp model) {
  SelectSchedulesPassOptions options = getSelectOptions(surroundings.options);
  // Each layer is measured in the layout that the whole network will have.
  if (options.layout == "auto") {
    auto tuned =
        known.entries.find(getNetworkKey(model, known.target, options));
    options.layout =
        tuned != known.entries.end() && !tuned->second.layout.empty()
            ? tuned->second.layout
            : rankLayouts(model, known.target, options).front().layout;
  }
  probeLayout = options.layout;
  auto add = [&](const Group &group) {
    Repeated &repeated =
        groups.try_emplace(getKey(group, options.algorithm), Repeated{group})
            .first->second;
    ++repeated.count;
    // One recipe serves them all, so it must fit wherever room is scarcest.
    int64_t &room = repeated.group.front().scratchBytes;
    room = std::min(room, group.front().scratchBytes);
  };
  Layers layers = describeLayers(model, known.target, options);
  for (auto &[op, layer] : layers) {
    if (layer.kind != Layer::Convolution)
      continue;
    surroundings.weightBytes +=
        layer.shape.channels * layer.shape.getDepth() * layer.weightBits / 8;
    if (!op->hasAttr("schedule"))
      add({layer});
  }

  Estimates estimates(known.target);
  // With layers measured together and apart, fuse-layers takes the faster.
  for (const Fusion &fusion : findFusions(layers, known.target, options)) {
    double apart = 0;
    for (Operation *op : fusion.ops)
      apart += estimates.get({layers[op]}).seconds;
    if (estimates.get(fusion.together).seconds >= kMaxFusionRatio * apart)
      continue;
    add(fusion.together);
    for (Operation *op : fusion.ops)
      if (layers[op].kind != Layer::Convolution)
        add({layers[op]});
  }
}

/// Returns the whole network's plan.
FailureOr<std::string>
Tuner::compile(const Section &section,
               function_ref<void(func::FuncOp)> inspect) {
  OwningOpRef<ModuleOp> module = import();
  if (!module)
    return failure();
  section.attachTo(*module);
  auto observe = [&](StringRef phase) {
    if (phase == "fuse" && inspect)
      inspect(*module->getOps<func::FuncOp>().begin());
    return success();
  };
  std::string plan;
  llvm::raw_string_ostream os(plan);
  if (failed(runPipeline(*module, surroundings.options, observe)) ||
      failed(writePlan(*module, os)))
    return failure();
  return plan;
}

static llvm::Error prepare(Worker &worker, StringRef plan, double deadline) {
  if (llvm::Error error = worker.start(deadline))
    return error;
  if (llvm::Error error = worker.load(plan, deadline))
    return error;
  // Some drivers finish building a kernel when it first runs.
  return worker.time({1, 0}, deadline).takeError();
}

/// Returns each worker's best time. Taking turns shares out any drift of the
/// device's clock.
static Expected<SmallVector<double>> timeInTurns(ArrayRef<Worker *> rivals,
                                                 double deadline) {
  SmallVector<double> best(rivals.size(), kNever);
  double took = 0;
  for (int round = 0; round < 3 && now() + took < deadline; ++round) {
    double begun = now();
    for (auto [worker, record] : llvm::zip_equal(rivals, best)) {
      Expected<double> time = worker->time({100, 80}, deadline);
      if (!time)
        return time.takeError();
      record = std::min(record, *time);
    }
    took = 1.5 * (now() - begun);
  }
  if (best.back() == kNever)
    return makeError("the time is up");
  return best;
}

/// Races the untuned network in its two most promising layouts, unless the
/// database has the winner.
LogicalResult Tuner::chooseLayout() {
  SelectSchedulesPassOptions options = getSelectOptions(surroundings.options);
  double budget = deadline - start, limit = start + budget / 3;
  if (options.layout != "auto" || budget < kMinLayoutSeconds)
    return success();
  std::string key;
  SmallVector<RankedLayout, 4> ranking;
  Section trial{known.device, known.driver, known.target};
  FailureOr<std::string> first = compile(trial, [&](func::FuncOp model) {
    key = getNetworkKey(model, known.target, options);
    ranking = rankLayouts(model, known.target, options);
  });
  if (failed(first) || known.entries.contains(key))
    return first;
  trial.entries[key] = {{}, 1, ranking[1].layout};
  FailureOr<std::string> second = compile(trial);
  if (failed(second) || *second == *first)
    return second;

  Worker favourite(runners.front()), challenger(runners.front());
  auto ready =
      std::async([&] { return toString(prepare(challenger, *second, limit)); });
  std::string why = toString(prepare(favourite, *first, limit));
  if (std::string other = ready.get(); why.empty())
    why = other;
  Expected<SmallVector<double>> times =
      why.empty() ? timeInTurns({&favourite, &challenger}, limit)
                  : llvm::createStringError(why);
  if (!times) {
    llvm::errs() << "note: the layouts were not timed: "
                 << toString(times.takeError()) << '\n';
    return success();
  }
  size_t winner = (*times)[1] < kClearGain * (*times)[0] ? 1 : 0;
  known.entries[key] = {
      {}, std::round((*times)[winner] * 1e3) / 1e3, ranking[winner].layout};
  llvm::errs() << formatv("tuning: layouts: {0} {1:F3} ms, {2} {3:F3} ms\n",
                          ranking[0].layout, (*times)[0] / 1e3,
                          ranking[1].layout, (*times)[1] / 1e3);
  return success();
}

/// Returns when the search must end, to leave time for the final race.
double Tuner::prepareUntuned(StringRef plan) {
  double begun = now(), budget = deadline - start;
  // A longer build would leave no time to search and then to build again.
  if (llvm::Error error = prepare(untuned, plan, begun + 0.4 * budget)) {
    whyNoRace = toString(std::move(error));
    return deadline - compileSeconds;
  }
  // The driver may have had these kernels in its cache, and not the tuned ones.
  double uncached = 0.1 * static_cast<double>(groups.size()) + 2;
  double build =
      std::max(1.2 * (now() - begun), std::min(uncached, budget / 3));
  return deadline - compileSeconds - build - std::min(1.0, budget / 20);
}

/// Returns the winners.
Section Tuner::search(StringRef plan) {
  std::vector<LayerSearch> layers;
  for (const auto &[key, repeated] : groups) {
    auto entry = known.entries.find(key);
    layers.emplace_back(repeated.group, repeated.count, known.target,
                        surroundings.options.algorithm,
                        entry == known.entries.end() ? nullptr
                                                     : &entry->second);
  }
  {
    // On a CPU, building the network would disturb the trials.
    bool sharesCores = runners.front().device.type == "cpu";
    double patience = std::clamp((deadline - start) / 4, 5.0, 60.0);
    Surroundings around = surroundings;
    // A probe's next kernel is another candidate, whose weights must stay cold.
    around.target.prefetchBytes = 0;
    around.options.layout = around.target.layout = probeLayout;
    Search search(layers, around, runners,
                  sharesCores ? prepareUntuned(plan) : deadline, patience);
    std::jthread builder;
    if (!sharesCores)
      builder = std::jthread([&] { search.setDeadline(prepareUntuned(plan)); });
    search.finish();
  }
  Section found{known.device, known.driver, known.target};
  for (auto [key, layer] :
       llvm::zip_equal(llvm::make_first_range(groups), layers))
    if (std::optional<Entry> winner = layer.getWinner())
      found.entries[key] = *winner;
  return found;
}

/// Returns how many times faster than the untuned network `plan` is.
Expected<double> Tuner::race(StringRef plan) {
  if (!whyNoRace.empty())
    return llvm::createStringError(whyNoRace);
  Worker tuned(runners.front());
  if (llvm::Error error = prepare(tuned, plan, deadline))
    return error;
  Expected<SmallVector<double>> times =
      timeInTurns({&untuned, &tuned}, deadline);
  if (!times)
    return times.takeError();
  ArrayRef<double> best = *times;
  llvm::errs() << formatv(
      "tuning: the whole network on {0}: {1:F3} ms -> {2:F3} ms ({3:F2}x)\n",
      known.device, best[0] / 1e3, best[1] / 1e3, best[0] / best[1]);
  return best[0] / best[1];
}

FailureOr<Section> Tuner::run() {
  if (failed(chooseLayout()))
    return failure();
  double begun = now();
  FailureOr<std::string> before =
      compile(known, [&](func::FuncOp model) { addLayers(model); });
  if (failed(before))
    return failure();
  if (groups.empty()) {
    llvm::errs() << "note: the model has no convolution to tune\n";
    return known;
  }
  // The caller compiles once more.
  compileSeconds = now() - begun;
  deadline -= compileSeconds;
  llvm::errs() << formatv("tuning: {0} distinct layers on {1}\n", groups.size(),
                          known.getName());
  Section found = search(*before), merged = known;
  merged.addEntries(found);
  if (isInterrupted()) {
    llvm::errs() << "note: interrupted; keeping what was found\n";
    return merged;
  }
  if (found.entries.size() < groups.size())
    llvm::errs() << formatv("note: {0} of {1} layers were not measured; a "
                            "larger --tune may reach them\n",
                            groups.size() - found.entries.size(),
                            groups.size());

  FailureOr<std::string> after = compile(merged);
  if (failed(after))
    return failure();
  if (*after == *before)
    return merged;
  Expected<double> gain = race(*after);
  if (!gain) {
    llvm::errs() << "note: the whole network was not timed, so each layer's "
                    "winner stands: "
                 << toString(gain.takeError()) << '\n';
  } else if (*gain < 1) {
    llvm::errs()
        << "note: tuning gained nothing, so the earlier choices stay\n";
    return known;
  }
  return merged;
}

FailureOr<Section> tuning::tune(function_ref<OwningOpRef<ModuleOp>()> import,
                                const PipelineOptions &options,
                                const Section &known, ArrayRef<Runner> runners,
                                double deadline) {
  return Tuner(import, options, known, runners, deadline).run();
}
