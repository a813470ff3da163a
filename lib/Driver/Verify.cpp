//===- Verify.cpp - convc verify ------------------------------------------===//
//
// Runs a model on the device and on the host reference, and compares their
// outputs. If those differ, it compiles the same kernels again with a copy of
// each result as a further output, to name the first kernel that is wrong.
//
//===----------------------------------------------------------------------===//

#include "Calibrate.h"
#include "KernelSets.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/IR/Sizes.h"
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

/// Cuts the host's `results` for a static `module` down to their counts.
static FailureOr<Tensors> applyCounts(ModuleOp module,
                                      FailureOr<Tensors> results) {
  std::optional<Sizes> sizes = *Sizes::of(module);
  if (!sizes || failed(results))
    return results;
  Shape counts = results->pop_back_val().getIntegers();
  for (auto [result, axes] : llvm::zip_equal(*results, sizes->outputs)) {
    Shape shape = llvm::map_to_vector<6>(axes, [&](int64_t axis) {
      auto [kind, number, _] = sizes->steps[axis];
      return kind == Extent::Count ? counts[number] : number;
    });
    result = HostTensor(
        shape, result.getElementType(),
        std::string(result.getBytes().data(),
                    countElements(shape) * result.getElementBytes()));
  }
  return results;
}

namespace {
/// Verifies a plan at one size. Each function prints its own errors.
class Verifier {
public:
  /// `options` have that size alone.
  Verifier(const CompileOptions &options, const Setup &setup,
           convc_device *device)
      : compiler(options, setup), options(options), device(device) {
    compiler.silenceRemarks();
  }

  /// Without `arrays`, it takes the first sample.
  LogicalResult run(const Executable &executable,
                    ArrayRef<runtime::Input> arrays);

private:
  llvm::Error readInputs(ArrayRef<runtime::Input> arrays);
  FailureOr<Tensors> runOnHost(func::FuncOp model, ValueRange tensors) const;
  double getTolerance(func::FuncOp model) const;
  LogicalResult findDivergence(double tolerance);

  Compiler compiler;
  const CompileOptions &options;
  convc_device *device;
  mlir::OwningOpRef<ModuleOp> original;
  Tensors inputs;
};
} // namespace

llvm::Error Verifier::readInputs(ArrayRef<runtime::Input> arrays) {
  func::FuncOp model = *getModel(*original);
  if (arrays.empty() && !options.samples.empty()) {
    Expected<Samples> samples = Samples::open(options.samples, model);
    return samples ? samples->read(0).moveInto(inputs) : samples.takeError();
  }
  for (auto [argument, array] : llvm::zip_equal(model.getArguments(), arrays))
    inputs.emplace_back(getShape(argument), getElementType(argument),
                        std::string(array.data.begin(), array.data.end()));
  return llvm::Error::success();
}

FailureOr<Tensors> Verifier::runOnHost(func::FuncOp model,
                                       ValueRange tensors) const {
  Expected<Tensors> contents = evaluate(model, inputs, tensors);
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
  Sizes::removeFrom(*module);
  FailureOr<Executable> executable = Executable::create(
      *module, [&](ModuleOp own) { return compiler.lower(own); }, device);
  if (failed(executable))
    return report(makeError("cannot verify {0}", options.model));
  FailureOr<Tensors> found = reported(executable->run(inputs));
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

LogicalResult Verifier::run(const Executable &executable,
                            ArrayRef<runtime::Input> arrays) {
  original = compiler.import();
  if (!original)
    return failure();
  if (llvm::Error error = readInputs(arrays))
    return report(std::move(error));
  FailureOr<Tensors> found = reported(executable.run(inputs));
  if (failed(found))
    return failure();

  // What was asked for is the graph as it is once quantised.
  func::FuncOp model = *getModel(*original);
  OwningOpRef<ModuleOp> quantized = compiler.import();
  if (!quantized ||
      failed(runPipeline(*quantized, options.pipeline, {}, "fuse")))
    return failure();
  func::FuncOp asked = *getModel(*quantized);
  bool isChanged = willQuantize(model, options.pipeline);
  FailureOr<Tensors> exact =
      applyCounts(*original, runOnHost(model, getResults(model)));
  FailureOr<Tensors> expected =
      isChanged && succeeded(exact)
          ? applyCounts(*quantized, runOnHost(asked, getResults(asked)))
          : exact;
  if (failed(expected))
    return failure();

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
    if (value.getShape() != right.getShape())
      llvm::outs() << formatv("  its shape is {0}, and on the host {1}\n",
                              formatShape(value.getShape()),
                              formatShape(right.getShape()));
    if (int64_t count = countNaNs(right))
      llvm::outs() << formatv("  {0} of its {1} values are NaN on the host; "
                              "other inputs may check more\n",
                              count, right.size());
  }
  llvm::outs().flush();
  return matches ? success() : findDivergence(tolerance);
}

using Arrays = std::vector<runtime::Input>;

/// Returns the inputs of each size to verify: the `files` of --input, or else
/// seeded ones of the least, a middle and the largest size.
static Expected<std::vector<Arrays>> chooseInputs(const convc_plan *plan,
                                                  ArrayRef<std::string> files,
                                                  bool hasRanges) {
  std::vector<Arrays> sizes(files.empty() && hasRanges ? 3 : 1);
  std::string error;
  if (!runtime::readInputs(plan, files, /*allowRandom=*/true, sizes.back(),
                           error))
    return llvm::createStringError(error);
  for (auto [halves, arrays] :
       llvm::enumerate(MutableArrayRef(sizes).drop_back())) {
    arrays = sizes.back();
    for (auto [i, array] : llvm::enumerate(arrays)) {
      const convc_port &port = *convc_plan_input(plan, i);
      for (size_t axis = 0; port.steps && axis < port.rank; ++axis) {
        int64_t &length = array.shape[axis], least = port.min_shape[axis];
        int64_t steps = (length - least) / port.steps[axis] *
                        static_cast<int64_t>(halves) / 2;
        array.data.resize(array.data.size() / length *
                          (least + steps * port.steps[axis]));
        length = least + steps * port.steps[axis];
      }
    }
  }
  return sizes;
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
  FailureOr<std::vector<CompileOptions>> each = splitRanges(*calibrated);
  if (failed(each))
    return failure();
  FailureOr<std::vector<Setup>> setups = choose(*each);
  KernelSets sets;
  if (failed(setups) || failed(sets.import(*each, *setups)))
    return failure();
  std::optional<selection::Packings> packings;
  if (each->size() > 1)
    packings.emplace();
  FailureOr<Executable> executable;
  if (succeeded(sets.lower(packings)))
    executable = Executable::create(sets.variant, device->get());
  if (failed(executable))
    return report(makeError("cannot verify {0}", options.model));

  // A sample suits a calibrated model as no seeded input does.
  bool takesSample = inputs.empty() && !options.samples.empty(),
       hasRanges = options.import.hasRanges();
  FailureOr<std::vector<Arrays>> sizes =
      takesSample
          ? std::vector<Arrays>(1)
          : reported(chooseInputs(executable->getPlan(), inputs, hasRanges));
  if (failed(sizes))
    return failure();
  llvm::outs() << "device: " << convc_device_name(device->get()) << '\n';
  for (const Arrays &arrays : *sizes) {
    FailureOr<CompileOptions> fixed = fixShapes(
        *calibrated, [&](size_t i, const std::string &name) -> Expected<Shape> {
          return takesSample ? Samples::findShape(options.samples, name)
                             : Shape(ArrayRef(arrays[i].shape));
        });
    if (failed(fixed))
      return failure();
    for (const ImportOptions::InputShape &input : fixed->import.inputShapes)
      if (hasRanges)
        llvm::outs() << "input " << input.format() << '\n';
    if (failed(Verifier(*fixed, setups->front(), device->get())
                   .run(*executable, arrays)))
      return failure();
  }
  return success();
}
