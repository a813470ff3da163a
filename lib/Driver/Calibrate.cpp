//===- Calibrate.cpp - Chooses precisions from samples --------------------===//

#include "Calibrate.h"

#include "KernelSets.h"

#include "convc/Dialect/Graph/IR/Sizes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Driver/Output.h"
#include "convc/Driver/Workgroups.h"
#include "convc/Support/Diagnostics.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns the device of `options`, or null if it is not on this machine.
static Expected<runtime::DevicePtr>
openLocalDevice(const CompileOptions &options) {
  Expected<runtime::DevicePtr> device =
      openDevice(*options.backend, options.device);
  bool mayBeElsewhere = !options.database.empty() || !options.runners.empty();
  if (device || (!options.device.empty() && !mayBeElsewhere))
    return device;
  if (options.maxError > 0)
    return makeError("--max-error needs a device to measure on: {0}",
                     toString(device.takeError()));
  llvm::consumeError(device.takeError());
  llvm::errs() << "note: found no " << options.backend->versionedApi
               << " device, so calibrating on the host, which is slow\n";
  return nullptr;
}

LogicalResult Trials::open() {
  if (llvm::Error error = openLocalDevice(options).moveInto(device))
    return report(std::move(error));
  CompileOptions local = options;
  local.target = device ? "native" : "generic";
  local.pipeline = {};
  Setup setup;
  if (llvm::Error error = chooseTarget(local).moveInto(setup.target))
    return report(std::move(error));
  if (failed(fitWorkgroups(local, setup)))
    return failure();

  module = compiler.emplace(options, setup).import();
  if (!module)
    return failure();
  compiler->silenceRemarks();
  model = *getModel(*module);
  if (llvm::Error error =
          Samples::open(options.samples, model).moveInto(samples))
    return report(std::move(error));
  // A calibration, though it is empty yet, gets a model with kernels refused.
  PipelineOptions asked;
  asked.mix.rules = options.pipeline.mix.rules;
  asked.mix.calibration = std::make_shared<precision::Calibration>();
  return runPipeline(*module, asked, {}, "quantize");
}

FailureOr<Executable> Trials::build(const PipelineOptions &pipeline,
                                    Edit edit) {
  auto lower = [&](ModuleOp twin) {
    // An edit changes the ports.
    Sizes::removeFrom(twin);
    return runPipeline(twin, pipeline, [&](StringRef phase) {
      if (edit && phase == "simplify")
        edit(*getModel(twin));
      return success();
    });
  };
  return Executable::create(*compiler->import(), lower, device.get());
}

FailureOr<Executable> Trials::buildInFloats(Edit edit) {
  return build({}, [&](func::FuncOp twin) {
    for (Operation &op : twin.getOps())
      op.removeAttr(kPrecisionAttr);
    if (edit)
      edit(twin);
  });
}

/// Makes `model` compute `tensors` instead of its results.
static void returnOnly(func::FuncOp model, ArrayRef<Value> tensors) {
  Block &body = model.front();
  body.getTerminator()->setOperands(tensors);
  model.removeResAttrsAttr();
  model.setType(FunctionType::get(model.getContext(), model.getArgumentTypes(),
                                  body.getTerminator()->getOperandTypes()));
  eraseDeadOps(body);
}

/// Shows `observer` every sample's tensors.
static LogicalResult observe(Trials &trials, precision::Observer &observer) {
  // A device returns as many at a time as a small one has the memory for.
  constexpr int64_t kMaxElementsAtOnce = int64_t{1} << 27;
  ArrayRef<Value> tensors = observer.getTensors();
  SmallVector<size_t> ends;
  for (int64_t held = 0; auto [i, tensor] : llvm::enumerate(tensors)) {
    int64_t size = countElements(getShape(tensor));
    if (ends.empty() || (trials.device && held + size > kMaxElementsAtOnce)) {
      ends.emplace_back();
      held = 0;
    }
    held += size;
    ends.back() = i + 1;
  }

  for (size_t first = 0; auto [pass, end] : llvm::enumerate(ends)) {
    size_t count = end - first;
    auto edit = [&](func::FuncOp twin) {
      returnOnly(
          twin,
          ArrayRef<Value>(precision::findObserved(twin)).slice(first, count));
    };
    FailureOr<Executable> executable;
    if (trials.device)
      executable = trials.buildInFloats(edit);
    if (trials.device && failed(executable))
      return failure();
    auto add = [&](const Tensors &inputs, bool &) -> llvm::Error {
      Expected<Tensors> contents =
          trials.device ? executable->run(inputs)
                        : evaluate(trials.model, inputs, tensors);
      if (contents)
        observer.add(first, *contents);
      return contents.takeError();
    };
    std::string task = "calibrating";
    if (ends.size() > 1)
      task += llvm::formatv(", part {0} of {1}", pass + 1, ends.size());
    if (llvm::Error error = trials.samples.forEach(task, SIZE_MAX, add))
      return report(std::move(error));
    first = end;
  }
  return success();
}

/// Keeps in f32 the layers that halves would break, unless the user has spoken
/// for them.
static void widenUnfit(Trials &trials, const precision::Observer &observer,
                       precision::Mix &mix) {
  observer.forEachUnfit([&](Operation *op, const Twine &why) {
    std::string layer = describeLocation(op->getLoc());
    if (!getPrecision(op) && mix.layers.emplace(layer, Precision::F32).second)
      llvm::errs() << "remark: " << trials.options.model << ": " << layer
                   << ": stays in f32: " << why << '\n';
  });
}

FailureOr<CompileOptions> convc::calibrate(const CompileOptions &options) {
  if (options.samples.empty())
    return options;
  FailureOr<CompileOptions> fixed =
      fixShapes(options, [&](size_t, const std::string &name) {
        return Samples::findShape(options.samples, name);
      });
  if (failed(fixed))
    return failure();
  Trials trials(*fixed);
  if (failed(trials.open()))
    return failure();
  precision::Observer observer(trials.model);
  if (failed(observe(trials, observer)))
    return failure();

  CompileOptions calibrated = options;
  PipelineOptions &pipeline = calibrated.pipeline;
  pipeline.mix.calibration =
      std::make_shared<precision::Calibration>(observer.getCalibration());
  if (pipeline.half)
    widenUnfit(trials, observer, pipeline.mix);
  if (options.maxError > 0 && failed(searchMix(trials, pipeline)))
    return failure();
  return calibrated;
}
