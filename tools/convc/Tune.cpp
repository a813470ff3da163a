//===- Tune.cpp - convc compile --tune, and merge-tuning ------------------===//

#include "Commands.h"

#include "convc/Target/Native.h"
#include "convc/Tuning/Tuner.h"

using namespace convc;
using namespace convc::tuning;

/// A login and a driver's start may take this long, however small the budget.
static constexpr double kConnectSeconds = 20;

/// Returns what the database already holds for the runners' device.
static Expected<Section> findKnown(const CompileOptions &options,
                                   const runtime::DeviceInfo &device) {
  Expected<Target> target =
      options.namesProfile() ? options.loadProfile() : getNativeTarget(device);
  if (!target)
    return target.takeError();
  Expected<Database> database = options.database.empty()
                                    ? Database()
                                    : Database::readForUpdate(options.database);
  if (!database)
    return database.takeError();
  return database->merge({device.name, device.driver, *target});
}

/// Returns `section` with what other tuners have saved meanwhile, so that the
/// plan is the one that the file reproduces.
static Expected<Section> save(StringRef path, const Section &section) {
  Expected<Database> database = Database::update(path, section);
  if (!database)
    return database.takeError();
  return database->merge({section.device, section.driver, section.target});
}

FailureOr<Section> convc::runTuner(const CompileOptions &options) {
  double start = now();
  catchInterrupts();
  Expected<std::vector<Runner>> runners =
      connect(options.runners, options.getSelector(), start + kConnectSeconds);
  FailureOr<Section> known =
      reported(runners ? findKnown(options, runners->front().device)
                       : runners.takeError());
  if (failed(known))
    return failure();

  Compiler compiler(options, *known);
  compiler.silenceRemarks();
  FailureOr<Section> tuned =
      tune([&] { return compiler.import(); }, options.pipeline, *known,
           *runners, start + options.tuneSeconds);
  if (failed(tuned) || options.database.empty())
    return tuned;
  return reported(save(options.database, *tuned));
}

ExitStatus convc::runMergeTuning(ArrayRef<std::string> inputs,
                                 StringRef output) {
  std::vector<Section> sections;
  for (const std::string &input : inputs) {
    Expected<Database> database = Database::read(input);
    if (!database)
      return report(database.takeError());
    llvm::append_range(sections, database->getSections());
  }
  if (llvm::Error error = Database::update(output, sections).takeError())
    return report(std::move(error));
  return kSuccess;
}
