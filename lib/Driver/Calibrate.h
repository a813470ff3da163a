//===- Calibrate.h - Chooses precisions from samples ----------------------===//

#ifndef CONVC_LIB_DRIVER_CALIBRATE_H
#define CONVC_LIB_DRIVER_CALIBRATE_H

#include "Executable.h"
#include "Samples.h"

#include "convc/Driver/Compiler.h"

namespace convc {

/// Runs the samples of --calibrate through a model, and through changed forms
/// of it. Each function prints its own errors.
class Trials {
public:
  /// `options` must outlive it.
  explicit Trials(const CompileOptions &options) : options(options) {}
  LogicalResult open();

  /// Changes a model once it is simplified.
  using Edit = function_ref<void(mlir::func::FuncOp)>;
  /// Compiles the model for the device, which there must be.
  FailureOr<Executable> build(const PipelineOptions &pipeline, Edit edit = {});
  /// The same in f32, whatever the model asks for.
  FailureOr<Executable> buildInFloats(Edit edit = {});

  const CompileOptions &options;
  /// Null if the host runs them.
  runtime::DevicePtr device;
  std::optional<Compiler> compiler;
  /// The model, simplified and in f32, with the precisions that were asked for.
  mlir::OwningOpRef<ModuleOp> module;
  mlir::func::FuncOp model;
  Samples samples;
};

/// Narrows the layers of `pipeline` as far as --max-error allows.
LogicalResult searchMix(Trials &trials, PipelineOptions &pipeline);

/// Returns `options` with what --calibrate and --max-error find.
FailureOr<CompileOptions> calibrate(const CompileOptions &options);

} // namespace convc

#endif // CONVC_LIB_DRIVER_CALIBRATE_H
