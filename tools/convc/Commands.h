//===- Commands.h - The subcommands of convc ------------------------------===//

#ifndef CONVC_TOOLS_CONVC_COMMANDS_H
#define CONVC_TOOLS_CONVC_COMMANDS_H

#include "convc/Import/Import.h"
#include "convc/Pipeline/Pipeline.h"
#include "convc/Runtime/Handles.h"
#include "convc/Runtime/Introspection.h"
#include "convc/Target/FlatBuffer.h"
#include "convc/Tuning/Database.h"

namespace convc {

enum ExitStatus : uint8_t { kSuccess, kFailure, kWrongUsage };

/// Returns the selector of `device` among those of `backend`.
inline std::string selectIn(StringRef backend, StringRef device) {
  bool isPlain =
      backend != "gles" || device.split(':').first.equals_insensitive(backend);
  return (isPlain ? "" : "gles:") + device.str();
}

/// What `compile` and `verify` share.
struct CompileOptions {
  std::string model;
  /// Empty for native, or generic where there is no device.
  std::string target;
  /// Empty for the default device.
  std::string device;
  std::string dumpDirectory;
  ImportOptions import;
  PipelineOptions pipeline;
  /// Empty for none.
  std::string database;
  /// Zero not to tune.
  double tuneSeconds = 0;
  std::vector<std::string> runners;
  /// What each further variant has in the place of `import.inputShapes`.
  std::vector<std::vector<ImportOptions::InputShape>> variants;
  bool embedBinaries = false;
  /// "opencl" or "gles".
  std::string backend;

  bool namesProfile() const { return !target.empty() && target != "native"; }
  /// Returns the profile that `target` names, for the back end.
  Expected<Target> loadProfile() const;
  std::string getSelector() const { return selectIn(backend, device); }
};

struct InspectOptions {
  std::string plan;
  bool json = false;
  /// Each is a file's name, or empty.
  std::string html, profile;
};

/// Compiles one model, printing diagnostics as they arise.
class Compiler {
public:
  Compiler(const CompileOptions &options, tuning::Section setup);

  /// Returns the model's graph with its setup attached, or null.
  mlir::OwningOpRef<ModuleOp> import();
  /// Leaves `module` ready to be written as a plan.
  LogicalResult lower(ModuleOp module);
  /// Drops remarks from now on.
  void silenceRemarks() { remarks = false; }

private:
  LogicalResult dump(StringRef phase, ModuleOp module);

  const CompileOptions &options;
  tuning::Section setup;
  MLIRContext context;
  int phases = 0;
  bool remarks = true;
};

/// Prints `error`, and returns `kFailure`.
ExitStatus report(llvm::Error error);
/// Returns `value`, or prints its error.
template <typename T>
FailureOr<T> reported(Expected<T> value) {
  if (value)
    return std::move(*value);
  report(value.takeError());
  return failure();
}
/// Returns the runtime's last error, unless `status` is success.
llvm::Error check(convc_status status);
Expected<runtime::DevicePtr> openDevice(StringRef selector);
std::vector<runtime::DeviceInfo> listDevices(StringRef backend);
/// Returns the back end without --backend: the profile's, else the selector's.
std::string getDefaultBackend(StringRef target, StringRef device);

/// Returns the target, and the entries of the tuning database that apply to it.
Expected<tuning::Section> resolveSetup(const CompileOptions &options);
/// Returns the same after tuning, and saves it to the database.
FailureOr<tuning::Section> runTuner(const CompileOptions &options);

/// Gives each variant the binaries that a device builds from its kernels.
LogicalResult addBinaries(MutableArrayRef<PlanVariant> variants,
                          const convc_device *device);

ExitStatus runMergeTuning(ArrayRef<std::string> inputs, StringRef output);
ExitStatus runCompile(const CompileOptions &options, StringRef output);
ExitStatus runVerify(const CompileOptions &options,
                     ArrayRef<std::string> inputs);
ExitStatus runInspect(const InspectOptions &options);
ExitStatus runDevices(StringRef backend, StringRef selector, bool json);

} // namespace convc

#endif // CONVC_TOOLS_CONVC_COMMANDS_H
