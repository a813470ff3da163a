//===- Executable.h - A model that runs on a device -----------------------===//

#ifndef CONVC_LIB_DRIVER_EXECUTABLE_H
#define CONVC_LIB_DRIVER_EXECUTABLE_H

#include "Arrays.h"

#include "convc/Driver/RuntimeCalls.h"

namespace convc {

class Executable {
public:
  /// Lowers `module` with `lower`, and builds its kernels. Prints its own
  /// errors. Lowering frees the weights that it rewrites, so `module` must not
  /// be a graph that the host evaluates.
  static FailureOr<Executable>
  create(ModuleOp module, function_ref<LogicalResult(ModuleOp)> lower,
         const convc_device *device);

  /// The same for kernel sets that are lowered already.
  static FailureOr<Executable> create(const PlanVariant &variant,
                                      const convc_device *device);

  const convc_plan *getPlan() const { return plan.get(); }
  /// The outputs have their actual shapes.
  Expected<Tensors> run(ArrayRef<graph::HostTensor> inputs) const;

private:
  runtime::PlanPtr plan;
  runtime::SessionPtr session;
  SmallVector<Type> outputTypes;
};

/// Returns what the host computes for the `tensors` of `model`.
Expected<Tensors> evaluate(mlir::func::FuncOp model,
                           ArrayRef<graph::HostTensor> inputs,
                           ValueRange tensors);

/// Returns the results of `model`.
inline ValueRange getResults(mlir::func::FuncOp model) {
  return model.front().getTerminator()->getOperands();
}

} // namespace convc

#endif // CONVC_LIB_DRIVER_EXECUTABLE_H
