//===- Report.cpp - convc report ------------------------------------------===//

#include "Differential.h"
#include "Networks.h"
#include "TuneVariants.h"

#include "convc/Backends/Native.h"
#include "convc/Driver/Output.h"
#include "convc/Driver/RuntimeCalls.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Tuning/Commands.h"
#include "convc/Tuning/Fit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

using namespace convc;
using namespace convc::tuning;
namespace json = llvm::json;

static json::Object describe(const runtime::DeviceInfo &device) {
  return json::Object{{"name", device.name},
                      {"platform", device.platform},
                      {"vendor", device.vendor},
                      {"version", device.version},
                      {"driver", device.driver},
                      {"type", device.type},
                      {"extensions", device.extensions},
                      {"compute_units", device.computeUnits},
                      {"clock_mhz", device.clockMHz}};
}

static LogicalResult writeText(const Twine &path, const Twine &text) {
  return writeFile(path, [&](raw_ostream &os) {
    os << text << '\n';
    return success();
  });
}

static std::string print(json::Object object) {
  return llvm::formatv("{0:2}", json::Value(std::move(object)));
}

/// Tunes for the budget, and again for twice as long while that times no
/// kernel, as it may not where the driver builds slowly.
static FailureOr<Section> tuneUntilTimed(CompileOptions options, bool isSound) {
  constexpr double kMaxSeconds = 120;
  for (;;) {
    if (failed(tuneVariants(options)))
      return failure();
    FailureOr<Database> database = reported(Database::read(options.database));
    if (failed(database))
      return failure();
    const Section &section = database->getSections().front();
    if (llvm::any_of(llvm::make_second_range(section.entries),
                     [](const Entry &entry) { return !entry.samples.empty(); }))
      return section;
    // A wrong kernel gets no time, whatever the budget.
    if (!isSound || isInterrupted() || 2 * options.tuneSeconds > kMaxSeconds)
      return report(
          makeError("no kernel of the benchmark was timed in {0:F0} s",
                    options.tuneSeconds));
    options.tuneSeconds *= 2;
  }
}

/// Tunes the benchmark in `folder`, and fits `target` to its times. Returns
/// those. `isSound` says that no drawn kernel was wrong.
static FailureOr<json::Object> runBenchmark(CompileOptions options,
                                            const std::string &folder,
                                            Target &target, bool isSound) {
  options.model = folder + "/benchmark.mlir";
  options.database = folder + "/tuning.json";
  options.pipeline.half = true;
  if (failed(writeText(options.model, getBenchmark())))
    return failure();
  FailureOr<Section> section = tuneUntilTimed(options, isSound);
  if (failed(section))
    return failure();
  json::Object times;
  for (const auto &[key, entry] : section->entries) {
    json::Object own{{"microseconds", entry.microseconds}};
    if (auto untuned = entry.samples.find(entry.untuned);
        untuned != entry.samples.end()) {
      own["schedule"] = entry.schedule;
      own["untuned_microseconds"] = untuned->second;
    }
    times[key] = std::move(own);
  }

  std::string start = folder + "/target.json";
  if (failed(writeText(start, print(section->target.toJSON()))))
    return failure();
  FailureOr<Target> fitted =
      reported(fitProfile(options.database, start, llvm::errs()));
  if (failed(fitted))
    return failure();
  target = *fitted;
  return times;
}

LogicalResult tuning::runReport(const CompileOptions &options,
                                StringRef output) {
  if (llvm::Error error = checkOutput(output, "-o", "report", {}))
    return report(std::move(error));
  llvm::SmallString<128> folder;
  if (std::error_code code =
          llvm::sys::fs::createUniqueDirectory("convc-report", folder))
    return report(llvm::createFileError(folder, code));
  llvm::scope_exit remove(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  InterruptScope interrupts;
  FailureOr<std::vector<Runner>> runners = reported(
      connect(options.runners, getSelector(*options.backend, options.device),
              now() + kConnectSeconds));
  if (failed(runners))
    return failure();

  const Runner &runner = runners->front();
  Target target = getNativeTarget(runner.device);
  llvm::errs() << "testing " << runner.device.name << '\n';
  FailureOr<Findings> findings =
      testDevice(target, runner, now() + options.tuneSeconds);
  if (failed(findings))
    return failure();
  size_t faults = findings->failed.size();
  llvm::errs() << llvm::sum_of(llvm::make_second_range(findings->passed))
               << " kernels passed, " << faults << " failed\n";

  json::Object passed;
  for (const auto &[kind, count] : findings->passed)
    passed[kind] = count;
  json::Object all{{"convc", convc_version()},
                   {"device", describe(runner.device)},
                   {"passed", std::move(passed)},
                   {"failed", std::move(findings->failed)}};
  // A device that cannot be timed is all the more worth a report.
  FailureOr<json::Object> times = failure();
  if (!isInterrupted())
    times = runBenchmark(options, folder.str().str(), target, faults == 0);
  bool isWhole = succeeded(times);
  all["benchmark"] = isWhole ? json::Value(std::move(*times)) : nullptr;
  json::Object profile = target.toJSON();
  profile["report"] = std::move(all);
  return success(succeeded(writeText(output, print(std::move(profile)))) &&
                 isWhole && faults == 0);
}
