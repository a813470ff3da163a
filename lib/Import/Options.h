//===- Options.h - Applies the options on inputs and outputs --------------===//

#ifndef CONVC_LIB_IMPORT_OPTIONS_H
#define CONVC_LIB_IMPORT_OPTIONS_H

#include "convc/Import/Import.h"

namespace convc {

/// An input, as a model declares it.
struct ModelInput {
  std::string name;
  Type elementType;
  /// A negative length is dynamic. Without a shape, even the rank is.
  std::optional<Shape> shape;
  /// The name of each dynamic length, or none at all.
  SmallVector<std::string, 0> names;
};

/// An input, as it is compiled.
struct BoundInput {
  Shape shape;
  /// Set if `--input-value` makes it a constant. One element stands for all.
  std::optional<graph::HostTensor> value;
  /// The dimension of each axis, or -1.
  Shape dimensions;
};

/// Applies `--input-shape` and `--input-value`, or reports why an input has no
/// shape. The ranges go to `dimensions`.
FailureOr<SmallVector<BoundInput>>
bindInputs(MLIRContext &context, const ImportOptions &options,
           ArrayRef<ModelInput> inputs, SmallVectorImpl<Dimension> &dimensions);

/// Fails unless the tensors of `--inputs` are distinct, and satisfy `exists`.
LogicalResult checkCutInputs(MLIRContext &context, const ImportOptions &options,
                             function_ref<bool(StringRef)> exists);

/// Returns the names of the tensors to compute: those of `--outputs`, which
/// must satisfy `exists`, or else the model's `own`.
FailureOr<std::vector<std::string>>
selectOutputs(MLIRContext &context, const ImportOptions &options,
              ArrayRef<std::string> own, function_ref<bool(StringRef)> exists);

} // namespace convc

#endif // CONVC_LIB_IMPORT_OPTIONS_H
