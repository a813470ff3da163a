//===- KernelViews.h - From a kernel's tensors to views -------------------===//

#ifndef CONVC_CODEGEN_KERNELVIEWS_H
#define CONVC_CODEGEN_KERNELVIEWS_H

#include "convc/Codegen/Destinations.h"
#include "convc/Codegen/Epilogue.h"

namespace convc::codegen {

/// Builds and owns the views of one `graph.kernel`.
class KernelViews {
public:
  /// `getHandle` returns the plan's memory for a tensor that is held.
  KernelViews(KernelBuilder &builder, graph::KernelOp kernel,
              const Destinations &destinations,
              function_ref<Value(Value)> getHandle)
      : b(builder), kernel(kernel), destinations(destinations),
        getHandle(getHandle) {}

  /// Returns the view of `tensor`. The memories behind it are called `name`.
  const View &get(Value tensor, StringRef name);

  /// These return an operation's tensors by the coordinates of its iteration
  /// `space`. That of a contraction may pad each batch's columns.
  const View &getInput(graph::ComputeOp op, const graph::ConvShape &space);
  const View &getWeights(graph::ProductOp op, const graph::ConvShape &space);
  const View &getResult(graph::ComputeOp op, const graph::ConvShape &space);
  /// Returns the way from what `op` computes to `result`, and to the kernel's
  /// further results.
  Output getOutput(graph::ComputeOp op, const graph::ConvShape &space,
                   const View &result);

  /// Makes `view` that of `tensor`, which has no `name` if it is local.
  void define(Value tensor, const View &view, StringRef name = "") {
    views[{toWritten(tensor), name}] = &view;
  }
  /// Keeps `view` for as long as the others.
  const View &own(ViewPtr view) { return *owned.emplace_back(std::move(view)); }
  /// Returns the positions in the kernel's results that its code stores at.
  ArrayRef<Coords> getStored() const { return stored; }

private:
  ViewPtr createDerived(Operation *op, StringRef name);
  Value toOuter(Value tensor);
  Value toWritten(Value tensor);

  KernelBuilder &b;
  graph::KernelOp kernel;
  const Destinations &destinations;
  function_ref<Value(Value)> getHandle;
  /// By tensor and name. A local tensor has one view, under no name.
  DenseMap<std::pair<Value, StringRef>, const View *> views;
  std::vector<ViewPtr> owned;
  std::vector<Coords> stored;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_KERNELVIEWS_H
