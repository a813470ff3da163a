//===- Compiler.h - From a model's file to kernels ------------------------===//

#ifndef CONVC_DRIVER_COMPILER_H
#define CONVC_DRIVER_COMPILER_H

#include "convc/Driver/Setup.h"
#include "convc/Select/Packings.h"

namespace convc {

/// Compiles one model, printing diagnostics as they arise. It owns the context,
/// so it must outlive the modules that it imports.
class Compiler {
public:
  /// `options` must outlive it.
  Compiler(const CompileOptions &options, Setup setup);

  /// Returns the model's graph with its setup attached, or null.
  mlir::OwningOpRef<ModuleOp> import();
  /// The same, without the setup.
  mlir::OwningOpRef<ModuleOp> importAlone() {
    return importModel(options.model, options.import, context);
  }
  /// Leaves `module` ready to be written as a plan, and fills --dump-dir. Its
  /// weights keep to any `packings`, and add their own.
  LogicalResult lower(ModuleOp module, selection::Packings *packings = nullptr);
  /// Prints only errors from now on.
  void silenceRemarks() { printsRemarks = false; }

private:
  LogicalResult dumpPhase(StringRef phase, ModuleOp module);

  const CompileOptions &options;
  Setup setup;
  MLIRContext context;
  int dumpedPhases = 0;
  bool printsRemarks = true;
};

} // namespace convc

#endif // CONVC_DRIVER_COMPILER_H
