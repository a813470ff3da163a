//===- Options.h - The flags of compile and verify ------------------------===//

#ifndef CONVC_DRIVER_OPTIONS_H
#define CONVC_DRIVER_OPTIONS_H

#include "convc/Backends/Backend.h"
#include "convc/Driver/Pipeline.h"
#include "convc/Import/Import.h"

namespace convc {

struct CompileOptions {
  std::string model;
  /// Empty for native, or generic where there is no device.
  std::string target;
  const Backend *backend = &Backend::getDefault();
  /// Empty for the default device.
  std::string device;
  ImportOptions import;
  /// What each further variant has in the place of `import.inputShapes`.
  std::vector<std::vector<ImportOptions::InputShape>> variants;
  PipelineOptions pipeline;
  /// Whether --precision was given.
  bool namesPrecision = false;
  /// Zero not to search for a mix of precisions.
  double maxError = 0;
  /// Each is empty for none.
  std::string samples, database, dumpDirectory;
  /// Zero not to tune.
  double tuneSeconds = 0;
  std::vector<std::string> runners;
  bool embedBinaries = false;

  /// Returns whether `target` is a built-in one or a file, and not a device.
  bool namesProfile() const { return !target.empty() && target != "native"; }
};

/// Serves as `ImportOptions::readArray`.
Expected<graph::HostTensor>
readInputValue(const ImportOptions::InputValue &value, Type element);

} // namespace convc

#endif // CONVC_DRIVER_OPTIONS_H
