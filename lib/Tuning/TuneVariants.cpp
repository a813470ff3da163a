//===- TuneVariants.cpp - Runs the tuner for --tune -----------------------===//

#include "TuneVariants.h"

#include "convc/Backends/Native.h"
#include "convc/Driver/Compiler.h"
#include "convc/Driver/Output.h"
#include "convc/Driver/RuntimeCalls.h"
#include "convc/Driver/Workgroups.h"
#include "convc/Tuning/Tuner.h"

using namespace convc;
using namespace convc::tuning;

/// A worker may take this long to start and to build a whole network.
static constexpr double kBuildSeconds = 600;

/// Returns what the database already holds for the runners' device.
static Expected<Section> findKnown(const CompileOptions &options,
                                   const runtime::DeviceInfo &device) {
  if (llvm::Error error = checkBackend(device, *options.backend))
    return error;
  // Only this machine's device can have its cores tried.
  Expected<Target> target = options.namesProfile() || options.runners.empty()
                                ? chooseTarget(options)
                                : getNativeTarget(device);
  if (!target)
    return target.takeError();
  Expected<Database> database = options.database.empty()
                                    ? Database()
                                    : Database::readForUpdate(options.database);
  if (!database)
    return database.takeError();
  auto findSection = [&](StringRef name) -> const Section * {
    for (const Section &section : database->getSections())
      if (section.device == name && section.driver == device.driver)
        return &section;
    return nullptr;
  };
  const Section *own = findSection(device.name);
  // A new section would hide the entries of one that lacks the model's name.
  if (!own)
    own = findSection(dropModel(device.name));
  if (!own)
    return Section{device.name, device.driver, *target};
  if (dropModel(target->name) == own->target.name)
    target->name = own->target.name;
  // The limit that another model's kernels have met still holds for that model.
  if (!options.namesProfile() && device.hasKernelLimits)
    target->maxWorkgroupSize =
        std::min(target->maxWorkgroupSize, own->target.maxWorkgroupSize);
  return database->merge({own->device, own->driver, *target});
}

/// Returns `section` with what other tuners have saved meanwhile, so that the
/// plan is the one that the file reproduces.
static Expected<Section> save(StringRef path, const Section &section) {
  Expected<Database> database = Database::update(path, section);
  if (!database)
    return database.takeError();
  return database->merge({section.device, section.driver, section.target});
}

static LogicalResult fitOnRunner(const CompileOptions &options,
                                 Section &section, const Runner &runner) {
  if (options.namesProfile() || !runner.device.hasKernelLimits)
    return success();
  Worker worker(runner);
  Setup setup = getSetup(section);
  LogicalResult status =
      fitWorkgroups(options, setup, [&](StringRef plan) -> Expected<uint64_t> {
        double deadline = now() + kBuildSeconds;
        if (llvm::Error error = worker.start(deadline))
          return error;
        return worker.findWorkgroupLimit(plan, deadline);
      });
  section.target = setup.target;
  return status;
}

static FailureOr<Section> tuneVariant(const CompileOptions &options,
                                      ArrayRef<Runner> runners,
                                      double deadline) {
  FailureOr<Section> known =
      reported(findKnown(options, runners.front().device));
  // Those builds are not part of the search, and take none of its time.
  double seconds = deadline - now();
  if (failed(known) || failed(fitOnRunner(options, *known, runners.front())))
    return failure();
  Compiler compiler(options, getSetup(*known));
  compiler.silenceRemarks();
  FailureOr<Section> tuned =
      tune([&] { return compiler.import(); }, options.pipeline, *known, runners,
           now() + seconds);
  // The trials were not built with the rest of the model's kernels.
  if (failed(tuned) || failed(fitOnRunner(options, *tuned, runners.front())))
    return failure();
  if (options.database.empty())
    return tuned;
  return reported(save(options.database, *tuned));
}

FailureOr<std::vector<Setup>>
tuning::tuneVariants(ArrayRef<CompileOptions> variants) {
  const CompileOptions &first = variants.front();
  double start = now();
  InterruptScope interrupts;
  // Once for all variants: connecting would fail after an interrupt, which is
  // to leave a plan of what has been found.
  FailureOr<std::vector<Runner>> runners =
      reported(connect(first.runners, getSelector(*first.backend, first.device),
                       start + kConnectSeconds));
  if (failed(runners))
    return failure();

  std::vector<Setup> setups;
  for (const CompileOptions &variant : variants) {
    FailureOr<Section> section =
        tuneVariant(variant, *runners, start + variant.tuneSeconds);
    if (failed(section))
      return failure();
    setups.push_back(getSetup(*section));
    start = now();
  }
  // The last has all that the database now holds, and so reproduces the plan.
  if (!first.database.empty())
    return std::vector(variants.size(), setups.back());
  return setups;
}
