//===- Options.h - The command line of convc-run --------------------------===//

#ifndef CONVC_TOOLS_CONVC_RUN_OPTIONS_H
#define CONVC_TOOLS_CONVC_RUN_OPTIONS_H

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace convc::run {

struct Options {
  std::string plan;
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> inputs;
  std::optional<std::string> outputDir, device, profile;
  std::optional<size_t> benchRuns, variant;
  bool json = false, serve = false, help = false, version = false;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws UsageError.
Options parseOptions(std::vector<std::string> arguments);

/// Returns what --help prints.
const char *getHelp();

} // namespace convc::run

#endif // CONVC_TOOLS_CONVC_RUN_OPTIONS_H
