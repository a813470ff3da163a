//===- Verify.cpp - convc verify ------------------------------------------===//

#include "Commands.h"

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Reference/Reference.h"
#include "convc/Runtime/Npy.h"
#include "convc/Support/Diagnostics.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;
using llvm::formatv;

/// Returns the norm of the difference, over that of `expected`. The floor keeps
/// a result that is nearly all zeros from magnifying rounding.
static double getError(const HostTensor &found, const HostTensor &expected) {
  double difference = 0, norm = 0;
  for (int64_t i = 0, e = expected.size(); i < e; ++i) {
    double a = found.get(i), b = expected.get(i);
    if (a == b && std::isinf(b))
      continue;
    difference += (a - b) * (a - b);
    norm += b * b;
  }
  return std::sqrt(difference /
                   std::max(norm, 1e-4 * static_cast<double>(expected.size())));
}

static double getLargest(const HostTensor &tensor) {
  double largest = 0;
  for (int64_t i = 0, e = tensor.size(); i < e; ++i)
    largest = std::max(largest, std::abs(tensor.get(i)));
  return largest;
}

static bool isLayer(Operation *op) { return isa<ComputeOp, MatMulOp>(op); }

/// Returns the latest layer that `tensor` is an elementwise function of, or
/// else the operation that makes it.
static Operation *findLayer(Value tensor) {
  Operation *latest = nullptr;
  llvm::SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (op && !isLayer(op))
      sources.insert_range(op->getOperands());
    else if (op && (!latest || latest->isBeforeInBlock(op)))
      latest = op;
  }
  return latest ? latest : tensor.getDefiningOp();
}

/// Imports the model. Weights that are to be quantised already are, so that the
/// reference has the same values as the device.
static OwningOpRef<ModuleOp> importGraph(Compiler &compiler,
                                         const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = compiler.import();
  if (!module)
    return nullptr;
  const PipelineOptions &pipeline = options.pipeline;
  WalkResult asks = module->walk([&](Conv2DOp conv) {
    return conv.getQuantization() ? WalkResult::interrupt()
                                  : WalkResult::advance();
  });
  if (!pipeline.weightBits && !asks.wasInterrupted())
    return module;
  PassManager passes(module->getContext());
  passes.addNestedPass<func::FuncOp>(createSimplifyPass());
  passes.addNestedPass<func::FuncOp>(
      createQuantizePass({pipeline.weightBits, pipeline.weightBlock}));
  return succeeded(passes.run(*module)) ? std::move(module) : nullptr;
}

namespace {
class Verifier {
public:
  Verifier(Compiler &compiler, const CompileOptions &options,
           func::FuncOp model, convc_device *device,
           ArrayRef<std::string> files)
      : compiler(compiler), options(options), model(model), device(device),
        files(files) {}

  llvm::Error run();

private:
  llvm::Error bindInputs(const convc_plan *plan);
  Expected<SmallVector<HostTensor>> compute(ArrayRef<Value> probes);
  Expected<HostTensor> getReference(Value tensor);
  double getTolerance();
  llvm::Error findDivergence();

  Compiler &compiler;
  const CompileOptions &options;
  func::FuncOp model;
  convc_device *device;
  ArrayRef<std::string> files;
  std::vector<std::vector<uint8_t>> inputs;
  reference::Evaluator evaluator;
};
} // namespace

llvm::Error Verifier::bindInputs(const convc_plan *plan) {
  std::string error;
  if (!runtime::readInputs(plan, files, /*allowRandom=*/true, inputs, error))
    return llvm::createStringError(error);
  for (auto [argument, data] : llvm::zip_equal(model.getArguments(), inputs))
    evaluator.bind(argument,
                   HostTensor(getShape(argument), getElementType(argument),
                              std::string(data.begin(), data.end())));
  return llvm::Error::success();
}

/// Returns what the device computes for the model's outputs, then for `probes`.
/// Those are copied out, so they are held as they would be without the probe.
Expected<SmallVector<HostTensor>> Verifier::compute(ArrayRef<Value> probes) {
  // Compiling frees the weights that it rewrites, so it gets a graph of its
  // own.
  OwningOpRef<ModuleOp> module = importGraph(compiler, options);
  if (!module)
    return makeError("cannot verify {0}", options.model);
  auto copy = *module->getOps<func::FuncOp>().begin();
  Operation *results = copy.front().getTerminator();
  OpBuilder builder(results);
  auto originals = llvm::to_vector(llvm::make_pointer_range(model.getOps()));
  auto twins = llvm::to_vector(llvm::make_pointer_range(copy.getOps()));
  for (auto [original, twin] : llvm::zip_equal(originals, twins))
    if (original->getNumResults() == 1 &&
        llvm::is_contained(probes, original->getResult(0))) {
      Value probe =
          GraphBuilder(builder, twin->getLoc()).copy(twin->getResult(0));
      results->insertOperands(results->getNumOperands(), probe);
      (void)copy.insertResult(copy.getNumResults(), probe.getType(), {});
    }
  SmallVector<HostTensor> outputs;
  for (Value result : results->getOperands())
    outputs.emplace_back(getShape(result), getElementType(result));

  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (failed(compiler.lower(*module)) || failed(writePlan(*module, os)))
    return makeError("cannot verify {0}", options.model);
  convc_plan *loaded = nullptr;
  if (llvm::Error error =
          check(convc_plan_load_bytes(bytes.data(), bytes.size(), &loaded)))
    return error;
  runtime::PlanPtr plan(loaded);
  if (probes.empty())
    if (llvm::Error error = bindInputs(loaded))
      return error;

  convc_session *created = nullptr;
  convc_session_options uncached = runtime::getThrowawayOptions();
  convc_status status =
      convc_session_create_with(loaded, device, &uncached, &created);
  runtime::SessionPtr session(created);
  for (size_t i = 0; i < inputs.size() && status == CONVC_OK; ++i)
    status = convc_session_write_input(created, i, inputs[i].data(),
                                       inputs[i].size());
  if (status == CONVC_OK)
    status = convc_session_run(created);
  for (size_t i = 0; i < outputs.size() && status == CONVC_OK; ++i)
    status = convc_session_read_output(created, i, outputs[i].getBytes().data(),
                                       outputs[i].getBytes().size());
  if (llvm::Error error = check(status))
    return error;
  return outputs;
}

Expected<HostTensor> Verifier::getReference(Value tensor) {
  if (std::optional<HostTensor> value = evaluator.get(tensor))
    return *value;
  return makeError(
      "{0}: the host reference cannot evaluate epilogues or packed "
      "weights; verify the graph before they are made",
      options.model);
}

double Verifier::getTolerance() {
  // One rounding that falls the other way is a whole step of a code.
  if (!model.getOps<QuantizeOp>().empty())
    return 0.1;
  bool hasHalves = llvm::any_of(model.getResultTypes(), [](Type type) {
    return getElementTypeOrSelf(type).isF16();
  });
  return reference::getTolerance(options.pipeline.half || hasHalves);
}

llvm::Error Verifier::findDivergence() {
  Operation *results = model.front().getTerminator();
  SmallVector<Value> probes;
  for (Operation &op : model.front().without_terminator())
    if (!isa<ConstantOp>(op) && llvm::any_of(op.getUses(), [&](OpOperand &use) {
          return use.getOwner() == results ||
                 (isLayer(use.getOwner()) && use.getOperandNumber() == 0);
        }))
      probes.push_back(op.getResult(0));
  compiler.silenceRemarks();
  Expected<SmallVector<HostTensor>> found = compute(probes);
  if (!found)
    return found.takeError();

  for (auto [probe, value] :
       llvm::zip(probes, ArrayRef(*found).take_back(probes.size()))) {
    Expected<HostTensor> expected = getReference(probe);
    if (!expected)
      return expected.takeError();
    double error = getError(value, *expected), largest = getLargest(*expected);
    if (error <= getTolerance())
      continue;
    std::string layer = describeLocation(findLayer(probe)->getLoc());
    if (options.pipeline.half && largest > kLargestHalf)
      return makeError(
          "{0}: {1} overflows f16: its result reaches {2:E2}; compile "
          "with --precision f32",
          options.model, layer, largest);
    return makeError(
        "{0}: {1} is the first layer that diverges, with an error of {2:E2}",
        options.model, layer, error);
  }
  return makeError(
      "{0}: the outputs diverge, but not once every layer's result is kept",
      options.model);
}

llvm::Error Verifier::run() {
  Expected<SmallVector<HostTensor>> found = compute({});
  if (!found)
    return found.takeError();
  llvm::outs() << "device: " << convc_device_name(device) << '\n';
  bool matches = true;
  for (auto [i, result, value] :
       llvm::enumerate(model.front().getTerminator()->getOperands(), *found)) {
    Expected<HostTensor> expected = getReference(result);
    if (!expected)
      return expected.takeError();
    double error = getError(value, *expected);
    matches &= error <= getTolerance();
    llvm::outs() << formatv("output {0}: error {1:E2}, tolerance {2:E0}: {3}\n",
                            i, error, getTolerance(),
                            error <= getTolerance() ? "matches" : "differs");
  }
  llvm::outs().flush();
  return matches ? llvm::Error::success() : findDivergence();
}

ExitStatus convc::runVerify(const CompileOptions &options,
                            ArrayRef<std::string> inputs) {
  Expected<runtime::DevicePtr> device = openDevice(options.getSelector());
  if (!device)
    return report(device.takeError());
  Expected<tuning::Section> setup = resolveSetup(options);
  if (!setup)
    return report(setup.takeError());
  Compiler compiler(options, *setup);
  OwningOpRef<ModuleOp> module = importGraph(compiler, options);
  if (!module)
    return kFailure;
  auto model = *module->getOps<func::FuncOp>().begin();
  if (llvm::Error error =
          Verifier(compiler, options, model, device->get(), inputs).run())
    return report(std::move(error));
  return kSuccess;
}
