//===- Source.h - Prints kernels as source --------------------------------===//

#ifndef CONVC_TARGET_SOURCE_H
#define CONVC_TARGET_SOURCE_H

#include "convc/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <set>

namespace convc::source {

/// What printed kernels rely on.
struct Requirements {
  /// Files of kernels/, without their extension.
  std::set<std::string> helpers;
  /// The features of a plan.
  std::set<std::string> features;

  /// Returns the helpers' source, which must precede the kernels.
  std::string getPreamble() const;
};

/// Returns `kernel` in the target's language, and adds to `needs`.
FailureOr<std::string> printKernel(mlir::func::FuncOp kernel,
                                   const Target &target, Requirements &needs);

/// Returns how many storage blocks and bindings a shader needs.
int64_t countStorageBlocks(mlir::func::FuncOp kernel);

/// Returns a whole program of `kernels`, preamble included.
FailureOr<std::string> printProgram(ArrayRef<mlir::func::FuncOp> kernels,
                                    const Target &target);

} // namespace convc::source

#endif // CONVC_TARGET_SOURCE_H
