//===- Probe.cpp - One kernel, compiled several ways ----------------------===//

#include "Probe.h"

#include "convc/Dialect/Graph/IR/GraphBuilder.h"
#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Reference/Reference.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Exact.h"
#include "convc/Support/Limits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;
using namespace mlir;

/// The host reference takes about a tenth of a second for these.
static constexpr int64_t kMaxHostSteps = 50'000'000;
/// Enough to empty the largest cache.
static constexpr int64_t kMaxSweepBytes = 64 << 20;

//===----------------------------------------------------------------------===//
// From one context to another
//===----------------------------------------------------------------------===//

PrivateContext::PrivateContext() : MLIRContext(Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  appendDialectRegistry(registry);
  loadAllAvailableDialects();
  printOpOnDiagnostic(false);
  getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = diagnostic.str();
  });
}

std::pair<OwningOpRef<ModuleOp>, KernelOp>
PrivateContext::parseKernel(StringRef text) {
  OwningOpRef<ModuleOp> module;
  if (succeeded(emitIfError(UnknownLoc::get(this), checkNesting(text))))
    module = parseSourceString<ModuleOp>(text, this);
  if (!module)
    return {};
  FailureOr<func::FuncOp> function = getModel(*module);
  if (failed(function))
    return {};
  auto kernel = dyn_cast<KernelOp>(function->front().front());
  if (!kernel)
    error = "it does not start with a graph.kernel";
  return {std::move(module), kernel};
}

KernelCopy::KernelCopy(KernelOp kernel)
    : text(printStructure(kernel, /*keepsScalars=*/true)),
      results(kernel.getNumResults()) {
  for (ConstantOp constant : kernel.getBody().getOps<ConstantOp>()) {
    const HostTensor tensor(constant.getValue());
    ArrayRef<char> data = tensor.getBytes();
    bytes += std::ssize(constants.emplace_back(data.begin(), data.end()));
  }
  // At a step, one rounding that falls the other way changes a whole unit.
  bool isCoarse = kernel.getHalf() || isExact(kernel.getRoot());
  for (Value result : kernel.getResults()) {
    bytes += 4 * countElements(getShape(result));
    isCoarse |= !getElementType(result).isF32();
  }
  tolerance = reference::getTolerance(isCoarse);
}

/// Gives `clone` the constants of `kernel`. They are its own, so that no clone
/// warms the cache for another.
static void setConstants(KernelOp clone, const KernelCopy &kernel) {
  for (auto [constant, data] :
       llvm::zip_equal(clone.getBody().getOps<ConstantOp>(), kernel.constants))
    constant.setValueAttr(
        HostTensor(getShape(constant), getElementType(constant), data)
            .getAttribute());
}

//===----------------------------------------------------------------------===//
// The probe
//===----------------------------------------------------------------------===//

namespace {
/// Builds clones of one kernel. Copies stand between them and the model's
/// ports, so that their tensors are held as in the network.
class ProbeBuilder {
public:
  ProbeBuilder(KernelOp original, const KernelCopy &kernel);

  LogicalResult addClone(StringRef text, const Target &target);
  void addSweep(int64_t bytes);
  ModuleOp finish();

private:
  Value addArgument(ArrayRef<int64_t> shape, Type type) {
    return function.front().addArgument(RankedTensorType::get(shape, type),
                                        builder.getUnknownLoc());
  }

  KernelOp original;
  const KernelCopy &kernel;
  OpBuilder builder;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  SmallVector<Value> inputs, results;
};
} // namespace

ProbeBuilder::ProbeBuilder(KernelOp original, const KernelCopy &kernel)
    : original(original), kernel(kernel), builder(original.getContext()),
      module(ModuleOp::create(builder.getUnknownLoc())) {
  builder.setInsertionPointToStart(module->getBody());
  function = func::FuncOp::create(builder, builder.getUnknownLoc(), "probe",
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(function.addEntryBlock());
  for (Value input : original.getInputs())
    inputs.push_back(
        buildCopy(builder, addArgument(getShape(input), getElementType(input)),
                  getMemory(input)));
}

LogicalResult ProbeBuilder::addClone(StringRef text, const Target &target) {
  MLIRContext *context = builder.getContext();
  // Its main input has just been written.
  SmallVector<Value> operands = inputs;
  if (!operands.empty())
    operands[0] =
        buildCopy(builder, function.getArgument(0), getMemory(inputs[0]));
  auto clone = cast<KernelOp>(builder.clone(*original));
  clone->setOperands(operands);
  clone.setScheduleAttr(parseAttribute(text, context));
  setConstants(clone, kernel);
  // Every pass keeps locations, so the line carries the number to the plan.
  Location place =
      FileLineColLoc::get(context, "probe", results.size() / kernel.results, 0);
  clone->walk([&](Operation *op) { op->setLoc(place); });

  FailureOr<schedule::Scheduled> own = schedule::Scheduled::of(clone, target);
  if (failed(own))
    return failure();
  if (MemoryAttr memory = getMemory(clone.getResult(0));
      !own->schedule.getOperandLayouts(own->workload).writesTexels)
    setMemory(clone.getResult(0),
              MemoryAttr::get(context, memory.getLayout(), Storage::Buffer,
                              memory.getType()));
  for (Value result : clone.getResults())
    results.push_back(buildCopy(builder, result));
  return success();
}

/// Adds kernels that push `bytes` of weights out of the caches.
void ProbeBuilder::addSweep(int64_t bytes) {
  GraphBuilder b(builder, builder.getUnknownLoc());
  Value swept =
      buildCopy(builder, b.broadcast(addArgument(1, builder.getF32Type()),
                                     bytes / 4 + 2));
  results.push_back(
      buildCopy(builder, b.slice(swept, /*axis=*/0, /*start=*/0, /*count=*/1)));
}

ModuleOp ProbeBuilder::finish() {
  if (!inputs.empty())
    inputs[0].getDefiningOp()->erase();
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  return *module;
}

Expected<Probe> tuning::buildProbe(const KernelCopy &kernel,
                                   ArrayRef<std::string> schedules,
                                   const Surroundings &surroundings) {
  PrivateContext context;
  auto [source, original] = context.parseKernel(kernel.text);
  if (!original)
    return llvm::createStringError(context.error);
  ProbeBuilder builder(original, kernel);
  for (StringRef schedule : schedules)
    if (failed(builder.addClone(schedule, surroundings.target)))
      return llvm::createStringError(context.error);
  builder.addSweep(std::min(surroundings.weightBytes, kMaxSweepBytes));
  ModuleOp module = builder.finish();
  // Each clone is timed by its own dispatches.
  Target target = surroundings.target;
  target.maxLaunchLayers = 1;
  target.attachTo(module);

  FailureOr<CompiledPlan> plan = compilePlan(module, surroundings.options);
  if (failed(plan))
    return llvm::createStringError(context.error);
  Probe probe{std::move(*plan)};
  module.walk([&](plan::DispatchOp dispatch) {
    auto place = dispatch.getLoc()->findInstanceOf<FileLineColLoc>();
    probe.owners.push_back(place ? std::optional<size_t>(place.getLine())
                                 : std::nullopt);
  });
  return probe;
}

//===----------------------------------------------------------------------===//
// Checking results
//===----------------------------------------------------------------------===//

std::optional<protocol::Sketch>
tuning::computeReference(const KernelCopy &kernel) {
  PrivateContext context;
  auto [source, clone] = context.parseKernel(kernel.text);
  // An epilogue's operations are interpreted, at some twenty steps apiece.
  int64_t steps = 0;
  for (Operation &op : clone.getBody().front().without_terminator()) {
    steps += reference::countSteps(&op);
    for (Region &epilogue : op.getRegions())
      steps += 20 * std::distance(epilogue.op_begin(), epilogue.op_end()) *
               countElements(getShape(op.getResult(0)));
  }
  if (steps > kMaxHostSteps)
    return std::nullopt;

  setConstants(clone, kernel);
  reference::Evaluator evaluator;
  for (auto [seed, input] : llvm::enumerate(clone.getInputs())) {
    HostTensor noise(getShape(input), getElementType(input));
    MutableArrayRef<char> bytes = noise.getBytes();
    if (Type type = noise.getElementType();
        !type.isInteger(32) && !type.isInteger(64))
      protocol::fillPattern(bytes, type.isF32(), seed);
    evaluator.bind(input, noise);
  }
  protocol::Sketch sum = {};
  for (Value result : clone.getResults()) {
    std::optional<HostTensor> value = evaluator.get(result);
    if (!value)
      return std::nullopt;
    protocol::addSketch(
        sum, protocol::makeSketch(value->size(),
                                  [&](int64_t i) { return value->get(i); }));
  }
  return sum;
}

bool tuning::agree(const KernelCopy &kernel, const protocol::Sketch &found,
                   const protocol::Sketch &expected) {
  double difference = 0, norm = 0;
  for (auto [a, b] : llvm::zip_equal(found, expected)) {
    difference += (a - b) * (a - b);
    norm += b * b;
  }
  return std::sqrt(difference) <= kernel.tolerance * std::sqrt(norm);
}
