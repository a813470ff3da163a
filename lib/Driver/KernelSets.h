//===- KernelSets.h - Divides ranges among sets of kernels ----------------===//

#ifndef CONVC_LIB_DRIVER_KERNELSETS_H
#define CONVC_LIB_DRIVER_KERNELSETS_H

#include "convc/Backends/PlanWriter.h"
#include "convc/Driver/Compiler.h"

#include <deque>

namespace convc {

/// Returns the options of each kernel set of one variant, from the one for the
/// largest sizes. They share the time for tuning. Prints its own errors.
FailureOr<std::vector<CompileOptions>>
splitRanges(const CompileOptions &options);

/// Returns `options` for one size: a shape for each input, which `getShape`
/// gives from its number and its name. Prints its own errors.
FailureOr<CompileOptions>
fixShapes(const CompileOptions &options,
          function_ref<Expected<Shape>(size_t, const std::string &)> getShape);

/// The kernel sets of one variant, on their way to a plan. Each function prints
/// its own errors.
class KernelSets {
public:
  /// The options are those of `splitRanges`, and must outlive it.
  LogicalResult import(ArrayRef<CompileOptions> options,
                       ArrayRef<Setup> setups);
  /// Where there are `packings`, the weights keep to those, and add their own.
  LogicalResult lower(std::optional<selection::Packings> &packings);
  ModuleOp getLargest() const { return variant.sets.back(); }

  PlanVariant variant;

private:
  std::deque<Compiler> compilers;
  std::vector<mlir::OwningOpRef<ModuleOp>> modules;
};

} // namespace convc

#endif // CONVC_LIB_DRIVER_KERNELSETS_H
