//===- Backend.h - From kernels to what one API runs ----------------------===//
//
// Everything above this interface reads a target's capabilities, and never the
// name of its back end. docs/extending.md says how to add one.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_BACKENDS_BACKEND_H
#define CONVC_BACKENDS_BACKEND_H

#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Runtime/Introspection.h"
#include "convc/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

#include <set>

namespace convc {
namespace source {
class Language;
} // namespace source

/// What printed kernels rely on.
struct Requirements {
  /// Names among the back end's `helpers`.
  std::set<std::string> helpers;
  /// What they need to be told of the target, before them.
  std::string declarations;
  /// The features of a plan.
  std::set<std::string> features;
};

/// What a plan records of a kernel, for the runtime to check against a device.
struct KernelLimits {
  int64_t localBytes = 0, storageBlocks = 0;
  bool needsInt64 = false;
};

/// Where one of a plan's memories is at run time.
struct Place {
  schema::Space space;
  int64_t index = 0, offset = 0;
};

/// The facts about a back end that need no code.
struct BackendTraits {
  /// A value of --backend, and of a profile's "backend".
  StringRef name;
  schema::Backend id;
  /// For messages: the API, the same with its least version, what it calls
  /// kernels, and what to install for a device.
  StringRef api, versionedApi, kernelNoun, drivers;
  /// The built-in target that all its devices can run.
  StringRef genericTarget;
  /// Of a kernel's source file.
  StringRef extension;
  /// The flag of convc-translate that prints kernels, and its help.
  StringRef translation, translationHelp;
  /// Whether a built kernel may allow smaller work-groups than its device does.
  bool hasKernelLimits = false;
  /// The name and the source of each file that may precede the kernels.
  ArrayRef<std::pair<llvm::StringLiteral, llvm::StringLiteral>> helpers;
};

class Backend : public BackendTraits {
public:
  explicit Backend(const BackendTraits &traits) : BackendTraits(traits) {}
  virtual ~Backend() = default;

  /// The first is the default, whose profiles and tuning databases also
  /// describe a device that another back end reaches.
  static ArrayRef<const Backend *> getAll();
  static const Backend &getDefault() { return *getAll().front(); }
  bool isDefault() const { return this == &getDefault(); }
  /// Returns null for an unknown name.
  static const Backend *find(StringRef name);
  static const Backend &of(const runtime::DeviceInfo &device);
  /// `target` must have passed `legalizeTarget`.
  static const Backend &of(const Target &target);

  //===--------------------------------------------------------------------===//
  // Targets
  //===--------------------------------------------------------------------===//

  /// Clears the capabilities of `target` that this API cannot use.
  virtual void limit(Target &target) const {}
  /// Gives a built-in `target` the limits and extensions of `device`.
  virtual void fitToDevice(Target &target,
                           const runtime::DeviceInfo &device) const = 0;
  /// Returns the device that `target` describes, as this back end reaches it.
  Expected<Target> adopt(Target target) const;

  //===--------------------------------------------------------------------===//
  // Legalising
  //===--------------------------------------------------------------------===//

  virtual void registerPasses() const {}
  /// Adds the passes that change memories, and so need each dispatch to have a
  /// kernel of its own.
  virtual void addMemoryPasses(mlir::OpPassManager &modules) const {}
  /// Adds the passes that leave optimised kernels ready to print.
  virtual void addLegalizePasses(mlir::OpPassManager &modules) const {}

  //===--------------------------------------------------------------------===//
  // Printing
  //===--------------------------------------------------------------------===//

  /// Returns the spelling for one kernel, which notes in `needs` what it uses.
  virtual std::unique_ptr<source::Language>
  createLanguage(const Target &target, Requirements &needs) const = 0;
  /// Returns the source of `kernel`, and adds to `needs`.
  FailureOr<std::string> printKernel(mlir::func::FuncOp kernel,
                                     const Target &target,
                                     Requirements &needs) const;
  /// Returns the helpers' source, which must precede the kernels.
  std::string printPreamble(const Requirements &needs) const;
  /// Returns a whole program of `kernels`, preamble included.
  FailureOr<std::string> printProgram(ArrayRef<mlir::func::FuncOp> kernels,
                                      const Target &target) const;

  //===--------------------------------------------------------------------===//
  // Plans
  //===--------------------------------------------------------------------===//

  /// Returns what `kernel` needs of a device, or says why `target` lacks it.
  virtual FailureOr<KernelLimits> measure(mlir::func::FuncOp kernel,
                                          const Target &target) const = 0;
  /// Returns the binding point of a kernel's memory, if the API has such.
  virtual int64_t getBinding(mlir::BlockArgument memory) const { return 0; }
  /// Says why `dispatch` cannot run `kernel` on memories at `places`.
  virtual LogicalResult checkDispatch(plan::DispatchOp dispatch,
                                      mlir::func::FuncOp kernel,
                                      ArrayRef<Place> places,
                                      const Target &target) const {
    return success();
  }
};

// Each back end's folder defines one of these.
#define CONVC_BACKEND(Name) const Backend &get##Name##Backend();
#include "convc/Backends/Backends.inc"
#undef CONVC_BACKEND

/// Returns `target` within the limits of the back end that it names.
Expected<Target> legalizeTarget(Target target);
/// Does that to what `Target::load` returns.
Expected<Target> loadTarget(StringRef nameOrFile);

} // namespace convc

#endif // CONVC_BACKENDS_BACKEND_H
