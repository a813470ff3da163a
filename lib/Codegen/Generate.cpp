//===- Generate.cpp - Turns a graph into kernels and a plan ---------------===//

#include "Operands.h"

#include "convc/Codegen/Passes.h"
#include "convc/Codegen/Schedules.h"
#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Support/Provenance.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace convc::codegen {
#define GEN_PASS_DEF_GENERATEPASS
#include "convc/Codegen/Passes.h.inc"
} // namespace convc::codegen

using namespace convc;
using namespace convc::codegen;
using namespace convc::graph;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Descriptions
//===----------------------------------------------------------------------===//

static std::string getAlgorithmName(Operation *op) {
  if (auto whole = op->getAttrOfType<StringAttr>(kPartOfAttr))
    return whole.str();
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return conv.getScheduleAttr().getValue().getName();
  return op->getName().stripDialect().str();
}

static std::string describeTensor(Value tensor) {
  std::string text = formatShape(getShape(tensor));
  if (MemoryAttr memory = getMemory(getHolder(tensor)))
    text += llvm::formatv(" {0} {1} {2}", memory.getType(),
                          stringifyLayout(memory.getLayout()),
                          stringifyStorage(memory.getStorage()));
  return text;
}

/// Returns the lines that head a kernel's source.
static ArrayAttr summarize(Operation *op) {
  SmallVector<std::string> lines = {llvm::formatv(
      "{0}: {1} -> {2}", op->getName().stripDialect(),
      describeTensor(op->getOperand(0)), describeTensor(op->getResult(0)))};
  if (auto conv = dyn_cast<Conv2DOp>(op)) {
    ConvShape shape = conv.getConvShape();
    const Window &window = shape.window;
    lines.push_back(llvm::formatv(
        "window {0}, strides {1}, dilations {2}, pads {3:$[ ]}, groups {4}",
        formatShape(window.size), formatShape(window.strides),
        formatShape(window.dilations), llvm::iterator_range(window.pads),
        shape.groups));
    lines.push_back(llvm::formatv("{0}", Attribute(conv.getScheduleAttr())));
  }
  return Builder(op->getContext())
      .getStrArrayAttr(llvm::to_vector_of<StringRef>(lines));
}

static std::string getKernelName(Operation *op, size_t number) {
  std::string name = isa<Conv2DOp>(op) ? getAlgorithmName(op)
                                       : op->getName().stripDialect().str();
  llvm::replace(name, '-', '_');
  return name + "_" + std::to_string(number);
}

//===----------------------------------------------------------------------===//
// Generation
//===----------------------------------------------------------------------===//

static Type getHandleType(Value tensor) {
  MemoryAttr memory = getMemory(tensor);
  if (memory.getStorage() == Storage::Buffer)
    return kernel::BufferType::get(
        tensor.getContext(),
        countElements(getBufferShape(memory, getShape(tensor))),
        memory.getType(), /*local=*/false);
  auto [width, height] = getImageSize(memory, getShape(tensor));
  return kernel::ImageType::get(tensor.getContext(), width, height,
                                memory.getType());
}

/// Checks that the earlier passes have left nothing undecided.
static LogicalResult checkReady(func::FuncOp model) {
  for (Value port : llvm::concat<Value>(
           ValueRange(model.getArguments()),
           ValueRange(model.front().getTerminator()->getOperands())))
    if (!getMemory(port))
      return model.emitError("expected graph-assign-layouts to have run");
  for (Operation &op : model.front().without_terminator()) {
    if (!isa<ComputeOp, ViewOp, ConstantOp, GatherOp, ConcatOp, UnpackOp,
             DecodeOp>(op))
      return op.emitError() << "cannot generate a kernel for " << op.getName();
    bool isHeld =
        isKernel(&op) || isa<ConstantOp>(op) || op.hasAttr("in_place");
    if (isHeld != static_cast<bool>(getMemory(getHolder(op.getResult(0)))))
      return op.emitError(isHeld ? "expected its result to have a #graph.memory"
                                 : "a view cannot have a #graph.memory");
    auto conv = dyn_cast<Conv2DOp>(op);
    ScheduleAttr schedule = conv ? conv.getScheduleAttr() : nullptr;
    if (conv && (!schedule || schedule.getWinograd() ||
                 schedule.getSplit() > 1 || conv.getBias() ||
                 conv.getActivation() || conv.getLayout() != Layout::NCHW))
      return op.emitError("expected a convolution that is simplified, fused, "
                          "scheduled and decomposed");
  }
  return success();
}

namespace {
class Generator {
public:
  Generator(func::FuncOp model, const Target &target)
      : model(model), target(target), kernels(model), plan(model.getContext()) {
  }
  void run();

private:
  template <typename Op>
  void declarePort(Value tensor, Attribute name, const Twine &fallback);
  Value getHandle(Value tensor);
  void buildKernel(KernelBuilder &b, ComputeOp op);
  void addDispatches(const KernelBuilder &b, func::FuncOp kernel,
                     Operation *op);

  func::FuncOp model;
  const Target &target;
  OpBuilder kernels, plan;
  DenseMap<Value, Value> handles;
};
} // namespace

template <typename Op>
void Generator::declarePort(Value tensor, Attribute name,
                            const Twine &fallback) {
  auto given = dyn_cast_or_null<StringAttr>(name);
  handles[tensor] = Op::create(plan, tensor.getLoc(), getHandleType(tensor),
                               given ? given : plan.getStringAttr(fallback),
                               TypeAttr::get(RankedTensorType::get(
                                   getShape(tensor), getElementType(tensor))));
}

Value Generator::getHandle(Value tensor) {
  Value &handle = handles[tensor];
  if (handle)
    return handle;
  if (auto constant = tensor.getDefiningOp<ConstantOp>())
    handle = plan::WeightsOp::create(
        plan, tensor.getLoc(), getHandleType(tensor), constant.getValue());
  else
    handle = plan::AllocOp::create(plan, tensor.getLoc(), getHandleType(tensor),
                                   IntegerAttr());
  return handle;
}

void Generator::buildKernel(KernelBuilder &b, ComputeOp op) {
  auto lookUp = [&](Value tensor) { return getHandle(tensor); };
  Operands operands(b, lookUp);
  const View &input = operands.get(op->getOperand(0), "input");
  SmallVector<const View *> extras;
  for (Value extra : op.getExtras()) {
    bool isFull = getShape(extra) == getShape(op->getResult(0));
    extras.push_back(&operands.get(extra, isFull ? "operand" : "channelwise"));
  }
  Output output(b, op, operands.get(op->getResult(0), "output"), extras);
  Stage stage{b, target, input, output};

  llvm::TypeSwitch<Operation *>(op)
      .Case([&](Conv2DOp conv) {
        const View &weights = operands.get(conv.getWeights(), "weights");
        if (conv.getScheduleAttr().getAlgorithm() == Algorithm::ImplicitGemm)
          generateImplicitGemm(stage, conv, weights);
        else
          generateDirect(stage, conv, weights);
      })
      .Case<WinogradInputOp, WinogradOutputOp, Pool2DOp, ReduceOp, NormalizeOp,
            MapOp>([&](auto other) { generate(stage, other); });
}

void Generator::addDispatches(const KernelBuilder &b, func::FuncOp kernel,
                              Operation *op) {
  MemoryAttr memory = getMemory(getHolder(op->getResult(0)));
  auto conv = dyn_cast<Conv2DOp>(op);
  ArrayRef<int64_t> values = b.getParameterValues();
  int64_t launches = std::max<int64_t>(std::ssize(values), 1);
  int64_t flops = conv ? 2 * conv.getConvShape().getMultiplies() / launches : 0;
  Location location = getLayerLocation(op, [](Operation *producer) {
    return !isKernel(producer) && !isa<ConstantOp>(producer);
  });
  for (int64_t i = 0; i < launches; ++i) {
    SmallVector<int32_t, 1> parameters;
    if (!values.empty())
      parameters.push_back(static_cast<int32_t>(values[i]));
    plan::DispatchOp::create(plan, location, kernel.getSymName(), b.getGroups(),
                             b.getMemories(), parameters, getAlgorithmName(op),
                             stringifyLayout(memory.getLayout()),
                             stringifyStorage(memory.getStorage()), flops);
  }
}

void Generator::run() {
  auto program =
      plan::ProgramOp::create(kernels, model.getLoc(), IntegerAttr());
  plan.createBlock(&program.getRegion());
  for (auto [i, argument] : llvm::enumerate(model.getArguments()))
    declarePort<plan::InputOp>(argument, model.getArgAttr(i, kNameAttr),
                               "input_" + Twine(i));
  for (auto [i, result] :
       llvm::enumerate(model.front().getTerminator()->getOperands()))
    declarePort<plan::OutputOp>(result, model.getResultAttr(i, kNameAttr),
                                "output_" + Twine(i));

  size_t count = 0;
  for (ComputeOp op : model.getOps<ComputeOp>()) {
    if (!isKernel(op))
      continue;
    auto kernel =
        func::FuncOp::create(kernels, op.getLoc(), getKernelName(op, count++),
                             kernels.getFunctionType({}, {}));
    kernel->setAttr(kernel::kSummaryAttr, summarize(op));
    KernelBuilder b(kernel);
    buildKernel(b, op);
    addDispatches(b, kernel, op);
  }
  model.erase();
}

namespace {
struct GeneratePass : codegen::impl::GeneratePassBase<GeneratePass> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(model) || failed(target) || failed(checkReady(*model)))
      return signalPassFailure();
    Generator(*model, *target).run();
  }
};
} // namespace
