//===- Verify.cpp - convc verify ------------------------------------------===//
//
// Runs a model on the device and on the host reference, and compares their
// outputs. If those differ, it compiles the same kernels again with a copy of
// each result as a further output, to name the first kernel that is wrong.
//
//===----------------------------------------------------------------------===//

#include "Calibrate.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Driver/Commands.h"
#include "convc/Driver/Output.h"
#include "convc/Reference/Reference.h"
#include "convc/Runtime/Npy.h"
#include "convc/Support/Diagnostics.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;
using llvm::formatv;

static double getLargest(const HostTensor &tensor) {
  double largest = 0;
  for (int64_t i = 0, e = tensor.size(); i < e; ++i)
    largest = std::max(largest, std::abs(tensor.get(i)));
  return largest;
}

static int64_t countNaNs(const HostTensor &tensor) {
  return llvm::count_if(llvm::seq(tensor.size()),
                        [&](int64_t i) { return std::isnan(tensor.get(i)); });
}

/// Returns whether compiling `model` rounds its weights or its activations to
/// codes, and so asks for another result than the model's own.
static bool willQuantize(func::FuncOp model, const PipelineOptions &pipeline) {
  return pipeline.weightBits != 0 || pipeline.mix.calibration ||
         llvm::any_of(model.getOps<Conv2DOp>(), [](Conv2DOp conv) {
           return bool(conv.getQuantization());
         });
}

/// Makes `model` also return a copy of each of `tensors`.
static void returnCopies(func::FuncOp model, ArrayRef<Value> tensors) {
  Operation *results = model.front().getTerminator();
  OpBuilder builder(results);
  for (Value tensor : tensors) {
    Value copy = buildCopy(builder, tensor);
    results->insertOperands(results->getNumOperands(), copy);
    (void)model.insertResult(model.getNumResults(), copy.getType(), {});
  }
}

namespace {
/// Each function prints its own errors.
class Verifier {
public:
  /// `files` are the values of --input.
  Verifier(const CompileOptions &options, const Setup &setup,
           convc_device *device, ArrayRef<std::string> files)
      : compiler(options, setup), options(options), device(device),
        files(files) {}

  LogicalResult run();

private:
  llvm::Error readInputs(const convc_plan *plan);
  FailureOr<Tensors> runOnDevice(ModuleOp module);
  FailureOr<Tensors> runOnHost(func::FuncOp model, ValueRange tensors) const;
  double getTolerance(func::FuncOp model) const;
  LogicalResult findDivergence(double tolerance);

  Compiler compiler;
  const CompileOptions &options;
  convc_device *device;
  ArrayRef<std::string> files;
  mlir::OwningOpRef<ModuleOp> original;
  std::optional<Tensors> inputs;
};
} // namespace

/// Reads the files of --input. Without any, it takes the first sample, which
/// suits a calibrated model as no seeded input does.
llvm::Error Verifier::readInputs(const convc_plan *plan) {
  func::FuncOp model = *getModel(*original);
  if (files.empty() && !options.samples.empty()) {
    Expected<Samples> samples = Samples::open(options.samples, model);
    return samples ? samples->read(0).moveInto(inputs) : samples.takeError();
  }
  std::vector<std::vector<uint8_t>> arrays;
  std::string error;
  if (!runtime::readInputs(plan, files, /*allowRandom=*/true, arrays, error))
    return llvm::createStringError(error);
  inputs.emplace();
  for (auto [argument, data] : llvm::zip_equal(model.getArguments(), arrays))
    inputs->emplace_back(getShape(argument), getElementType(argument),
                         std::string(data.begin(), data.end()));
  return llvm::Error::success();
}

FailureOr<Tensors> Verifier::runOnDevice(ModuleOp module) {
  FailureOr<Executable> executable = Executable::create(
      module, std::bind_front(&Compiler::lower, &compiler), device);
  if (failed(executable))
    return report(makeError("cannot verify {0}", options.model));
  if (llvm::Error error =
          inputs ? llvm::Error::success() : readInputs(executable->getPlan()))
    return report(std::move(error));
  return reported(executable->run(*inputs));
}

FailureOr<Tensors> Verifier::runOnHost(func::FuncOp model,
                                       ValueRange tensors) const {
  Expected<Tensors> contents = evaluate(model, *inputs, tensors);
  if (!contents)
    return report(llvm::createFileError(options.model, contents.takeError()));
  return *contents;
}

double Verifier::getTolerance(func::FuncOp model) const {
  // One rounding that falls the other way is a whole step of a code.
  if (!model.getOps<QuantizeOp>().empty())
    return 0.1;
  bool hasHalves = llvm::any_of(model.getResultTypes(),
                                [](Type type) {
                                  return getElementTypeOrSelf(type).isF16();
                                }) ||
                   llvm::any_of(model.getOps(), [](Operation &op) {
                     return getPrecision(&op) == Precision::F16;
                   });
  return reference::getTolerance(options.pipeline.half || hasHalves);
}

/// Reports the first kernel with a wrong result.
LogicalResult Verifier::findDivergence(double tolerance) {
  OwningOpRef<ModuleOp> module = compiler.import();
  if (!module ||
      failed(runPipeline(*module, options.pipeline, {}, "decompose")))
    return report(makeError("cannot verify {0}", options.model));
  func::FuncOp twin = *getModel(*module);
  SmallVector<Value> probes;
  // The name of each, and whether it is held as halves.
  SmallVector<std::pair<std::string, bool>> layers;
  for (KernelOp kernel : twin.getOps<KernelOp>())
    for (auto [result, inner] :
         llvm::zip_equal(kernel.getResults(), kernel.getYielded())) {
      probes.push_back(result);
      layers.emplace_back(describeLocation(inner.getLoc()), kernel.getHalf());
    }
  FailureOr<Tensors> expected = runOnHost(twin, probes);
  if (failed(expected))
    return failure();
  returnCopies(twin, probes);
  FailureOr<Tensors> found = runOnDevice(*module);
  if (failed(found))
    return failure();

  for (auto [layer, right, value] : llvm::zip_equal(
           layers, *expected, ArrayRef(*found).take_back(layers.size()))) {
    double error = getError(value, right), largest = getLargest(right);
    if (error <= tolerance)
      continue;
    if (layer.second && largest > kLargestHalf)
      return report(makeError(
          "{0}: {1} overflows f16: its result reaches {2:E2}; compile with "
          "--calibrate DIR, which keeps such layers in f32, or with "
          "--precision f32",
          options.model, layer.first, largest));
    return report(makeError(
        "{0}: {1} is the first layer that diverges, with an error of {2:E2}",
        options.model, layer.first, error));
  }
  return report(makeError("{0}: the outputs diverge, though each kernel "
                          "computes what its region says",
                          options.model));
}

LogicalResult Verifier::run() {
  original = compiler.import();
  if (!original)
    return failure();
  FailureOr<Tensors> found = runOnDevice(*compiler.import());
  if (failed(found))
    return failure();
  compiler.silenceRemarks();

  // What was asked for is the graph as it is once quantised.
  func::FuncOp model = *getModel(*original);
  OwningOpRef<ModuleOp> quantized = compiler.import();
  if (!quantized ||
      failed(runPipeline(*quantized, options.pipeline, {}, "fuse")))
    return failure();
  func::FuncOp asked = *getModel(*quantized);
  bool isChanged = willQuantize(model, options.pipeline);
  FailureOr<Tensors> exact = runOnHost(model, getResults(model));
  FailureOr<Tensors> expected = isChanged && succeeded(exact)
                                    ? runOnHost(asked, getResults(asked))
                                    : exact;
  if (failed(expected))
    return failure();

  llvm::outs() << "device: " << convc_device_name(device) << '\n';
  double tolerance = std::max(getTolerance(model), getTolerance(asked));
  bool matches = true;
  for (auto [i, value, right, own] :
       llvm::enumerate(*found, *expected, *exact)) {
    double error = getError(value, right);
    matches &= error <= tolerance;
    llvm::outs() << formatv("output {0}: error {1:E2}, tolerance {2:E0}: {3}\n",
                            i, error, tolerance,
                            error <= tolerance ? "matches" : "differs");
    if (isChanged || options.namesPrecision ||
        !options.pipeline.mix.rules.empty())
      llvm::outs() << formatv("  error {0:E2} against the original model\n",
                              getError(value, own));
    if (int64_t count = countNaNs(right))
      llvm::outs() << formatv("  {0} of its {1} values are NaN on the host; "
                              "other inputs may check more\n",
                              count, right.size());
  }
  llvm::outs().flush();
  return matches ? success() : findDivergence(tolerance);
}

LogicalResult convc::runVerify(const CompileOptions &options,
                               ChooseSetups choose,
                               ArrayRef<std::string> inputs) {
  Expected<runtime::DevicePtr> device =
      openDevice(*options.backend, options.device);
  if (!device)
    return report(device.takeError());
  FailureOr<CompileOptions> calibrated = calibrate(options);
  if (failed(calibrated))
    return failure();
  FailureOr<std::vector<Setup>> setups = choose(*calibrated);
  if (failed(setups))
    return failure();
  return Verifier(*calibrated, setups->front(), device->get(), inputs).run();
}
