//===- Pipeline.h - From a graph to a plan --------------------------------===//

#ifndef CONVC_DRIVER_PIPELINE_H
#define CONVC_DRIVER_PIPELINE_H

#include "convc/Precision/Mix.h"
#include "convc/Select/Passes.h"

#include "mlir/IR/DialectRegistry.h"

namespace convc {

/// The choices of `convc compile`, spelled as on its command line.
struct PipelineOptions {
  bool half = false;
  std::string storage = "auto", layout = "auto", algorithm = "auto";
  /// Zero leaves weights as floats.
  int64_t weightBits = 0, weightBlock = 32;
  bool explain = false;
  precision::Mix mix;
};

/// Returns the part of `options` that selection depends on.
selection::SelectPassOptions getSelectOptions(const PipelineOptions &options);

/// Adds every dialect that a model or a later phase may hold.
void registerDialects(mlir::DialectRegistry &registry);
/// Registers our passes, and those of MLIR that the pipeline uses.
void registerPasses();

/// Lowers `module` from a graph to kernels and a plan, and calls `observe` with
/// each phase's name when it ends. It stops before the phase `end`, if there is
/// one.
LogicalResult runPipeline(ModuleOp module, const PipelineOptions &options,
                          function_ref<LogicalResult(StringRef)> observe = {},
                          StringRef end = "");

} // namespace convc

#endif // CONVC_DRIVER_PIPELINE_H
