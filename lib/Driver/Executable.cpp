//===- Executable.cpp - A model that runs on a device ---------------------===//

#include "Executable.h"

#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Driver/Output.h"
#include "convc/Reference/Reference.h"
#include "convc/Support/Diagnostics.h"

using namespace convc;
using graph::HostTensor;

FailureOr<Executable>
Executable::create(ModuleOp module, function_ref<LogicalResult(ModuleOp)> lower,
                   const convc_device *device) {
  if (!module || failed(lower(module)))
    return failure();
  return create(PlanVariant{{module}}, device);
}

FailureOr<Executable> Executable::create(const PlanVariant &variant,
                                         const convc_device *device) {
  FailureOr<runtime::PlanPtr> plan = loadPlan(variant);
  if (failed(plan))
    return failure();
  // This plan's kernels would only crowd the user's out of the cache.
  convc_session_options uncached = CONVC_SESSION_OPTIONS_INIT;
  uncached.cache_dir = "";
  Executable executable;
  executable.plan = std::move(*plan);
  if (llvm::Error error = createSession(executable.getPlan(), device, &uncached)
                              .moveInto(executable.session))
    return report(std::move(error));
  variant.sets.back()->walk([&](plan::OutputOp output) {
    executable.outputTypes.push_back(
        cast<mlir::ShapedType>(output.getTensor()).getElementType());
  });
  executable.outputTypes.truncate(
      convc_plan_output_count(executable.getPlan()));
  return executable;
}

Expected<Tensors> Executable::run(ArrayRef<HostTensor> inputs) const {
  for (auto [i, input] : llvm::enumerate(inputs)) {
    convc_shape shape = {input.getShape().size(), input.getShape().data()};
    if (llvm::Error error =
            check(convc_session_set_input_shape(session.get(), i, shape)))
      return error;
    if (llvm::Error error = check(
            convc_session_write_input(session.get(), i, input.getBytes().data(),
                                      input.getBytes().size())))
      return error;
  }
  if (llvm::Error error = check(convc_session_run(session.get())))
    return error;
  Tensors outputs;
  for (auto [i, type] : llvm::enumerate(outputTypes)) {
    const convc_port *port = nullptr;
    if (llvm::Error error =
            check(convc_session_output(session.get(), i, &port)))
      return error;
    MutableArrayRef<char> bytes =
        outputs.emplace_back(ArrayRef(port->shape, port->rank), type)
            .getBytes();
    if (llvm::Error error = check(convc_session_read_output(
            session.get(), i, bytes.data(), bytes.size())))
      return error;
  }
  return outputs;
}

Expected<Tensors> convc::evaluate(mlir::func::FuncOp model,
                                  ArrayRef<HostTensor> inputs,
                                  ValueRange tensors) {
  reference::Evaluator evaluator;
  for (auto [argument, input] : llvm::zip_equal(model.getArguments(), inputs))
    evaluator.bind(argument, input);
  Tensors contents;
  for (Value tensor : tensors) {
    std::optional<HostTensor> content = evaluator.get(tensor);
    if (!content)
      return makeError("the host reference cannot evaluate decomposed kernels, "
                       "packed weights or this epilogue; verify an earlier "
                       "phase");
    contents.push_back(*content);
  }
  return contents;
}
