//===- Arrays.h - Host tensors at a model's ports -------------------------===//

#ifndef CONVC_LIB_DRIVER_ARRAYS_H
#define CONVC_LIB_DRIVER_ARRAYS_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

#include <iosfwd>

namespace convc {

/// One tensor for each of a model's inputs, or of its outputs.
using Tensors = SmallVector<graph::HostTensor>;

/// Reads the .npy file at `path` for the input `name`, converting it as
/// `convc-run` does. With a `file`, `path` only names it.
Expected<graph::HostTensor> readArray(const std::string &path,
                                      const std::string &name,
                                      RankedTensorType type,
                                      std::istream *file = nullptr);

/// Returns the norm of the difference, over that of `expected`. A floor keeps a
/// result that is nearly all zeros from magnifying rounding.
double getError(const graph::HostTensor &found,
                const graph::HostTensor &expected);

} // namespace convc

#endif // CONVC_LIB_DRIVER_ARRAYS_H
