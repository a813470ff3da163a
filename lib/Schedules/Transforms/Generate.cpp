//===- Generate.cpp - Turns a graph into kernels and a plan ---------------===//

#include "Demand.h"
#include "Description.h"
#include "Limits.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Schedules/Passes.h"

namespace convc::schedule {
#define GEN_PASS_DEF_GENERATEPASS
#include "convc/Schedules/Passes.h.inc"
} // namespace convc::schedule

using namespace convc;
using namespace convc::codegen;
using namespace convc::graph;
using namespace convc::schedule;
using namespace mlir;

/// Returns the type of the plan's memory for `tensor`.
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

namespace {
/// Builds the plan, and a function for each kernel.
class Generator {
public:
  Generator(func::FuncOp model, const Target &target)
      : model(model), target(target), destinations(model.front()),
        functions(model), plan(model.getContext()) {}
  LogicalResult run();

private:
  template <typename Op>
  void declarePort(Value tensor, Attribute name, const Twine &fallback);
  void declareExtents();
  Value getHandle(Value tensor);
  LogicalResult addKernel(KernelOp kernel, size_t number);
  void addDispatches(const KernelBuilder &b, func::FuncOp function,
                     KernelOp kernel, const Description &description,
                     ArrayRef<int64_t> limit);

  func::FuncOp model;
  const Target &target;
  Destinations destinations;
  OpBuilder functions, plan;
  bool sharesLaunches = model->getAttr(kSharesLaunchesAttr) ==
                        BoolAttr::get(model.getContext(), true);
  /// These are absent in a static model. The last is the memory of `values`.
  std::optional<Sizes> sizes;
  std::optional<Demand> demand;
  Value extents;
  /// The plan's memory for each tensor that is held, and for each constant.
  DenseMap<Value, Value> handles;
  DenseMap<std::pair<Attribute, Type>, Value> constants;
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

/// Declares the runtime's input of extents after the model's own, with room for
/// those that kernels may test.
void Generator::declareExtents() {
  int64_t count = std::ssize(sizes->values);
  for (KernelOp kernel : model.getOps<KernelOp>())
    count += llvm::count_if(demand->get(kernel),
                            [](Extent own) { return !own.isConstant(); });
  count = std::max<int64_t>(count, 1);
  OpBuilder b(plan.getBlock(),
              std::next(plan.getBlock()->begin(), std::ssize(sizes->inputs)));
  extents = plan::InputOp::create(
      b, model.getLoc(),
      kernel::BufferType::get(b.getContext(), count, b.getI32Type(),
                              /*local=*/false),
      kExtentsInput, RankedTensorType::get(count, b.getI32Type()));
  if (!sizes->values.empty()) {
    Value &handle = handles[model.getArgument(sizes->inputs.size())];
    std::exchange(handle, extents).getDefiningOp()->erase();
  }
}

Value Generator::getHandle(Value tensor) {
  auto constant = tensor.getDefiningOp<ConstantOp>();
  Value &handle = constant ? constants[{constant.getValue(), tensor.getType()}]
                           : handles[tensor];
  if (handle)
    return handle;
  if (constant)
    handle = plan::WeightsOp::create(
        plan, tensor.getLoc(), getHandleType(tensor), constant.getValue());
  else
    handle = plan::AllocOp::create(plan, tensor.getLoc(), getHandleType(tensor),
                                   IntegerAttr());
  return handle;
}

/// Launches `function` once, or once for each value of its parameter.
void Generator::addDispatches(const KernelBuilder &b, func::FuncOp function,
                              KernelOp kernel, const Description &description,
                              ArrayRef<int64_t> limit) {
  MemoryAttr memory = getMemory(destinations.getHolder(kernel.getResult(0)));
  ArrayRef<int64_t> values = b.getParameterValues();
  int64_t launches = std::max<int64_t>(std::ssize(values), 1);
  for (int64_t i = 0; i < launches; ++i) {
    SmallVector<int32_t, 1> parameters;
    if (!values.empty())
      parameters.push_back(static_cast<int32_t>(values[i]));
    plan::DispatchOp::create(
        plan, description.location, function.getSymName(), b.getGroups(),
        b.getMemories(), parameters, description.algorithm,
        stringifyLayout(memory.getLayout()),
        stringifyStorage(memory.getStorage()),
        stringifyPrecision(description.precision), description.flops / launches,
        description.registers, limit);
  }
}

LogicalResult Generator::addKernel(KernelOp kernel, size_t number) {
  FailureOr<Scheduled> own = Scheduled::of(kernel, target);
  if (failed(own))
    return failure();
  if (!own->schedule.isDecomposed())
    return kernel.emitError("expected schedule-decompose to have run");
  Description description = describeKernel(kernel, *own);
  auto function =
      func::FuncOp::create(functions, kernel.getLoc(),
                           description.stem + "_" + std::to_string(number),
                           functions.getFunctionType({}, {}));
  function->setAttr(kernel::kSummaryAttr, description.summary);

  KernelBuilder b(function);
  auto getOwnHandle = [&](Value tensor) { return getHandle(tensor); };
  KernelViews views(b, kernel, destinations, getOwnHandle);
  auto allocate = [&](int64_t words) -> Value {
    return plan::AllocOp::create(
        plan, kernel.getLoc(),
        kernel::BufferType::get(plan.getContext(), words, plan.getI32Type(),
                                /*local=*/false),
        IntegerAttr(), /*persistent=*/true);
  };
  Extents needed = demand ? demand->get(kernel) : Extents();
  own->schedule.emit(own->workload, {b, target, allocate, !areConstant(needed)},
                     views);
  // Work-groups that all run at once take as long as any one of them. In a
  // persistent kernel, several also share their barriers.
  bool mayEndEarly = demand && b.getGroups() > target.computeUnits &&
                     !sharesLaunches &&
                     (target.conditionalBarriers ||
                      !kernel::holds<kernel::BarrierOp>(*function));
  addDispatches(b, function, kernel, description,
                demand ? limitGroups(b, views.getStored(), needed, *sizes,
                                     mayEndEarly ? extents : nullptr)
                       : Shape());
  return success();
}

LogicalResult Generator::run() {
  if (failed(checkFormed(model)))
    return failure();
  for (Value port : llvm::concat<Value>(
           ValueRange(model.getArguments()),
           ValueRange(model.front().getTerminator()->getOperands())))
    if (!getMemory(port))
      return model.emitError("expected its inputs and outputs to have a "
                             "#graph.memory");

  auto module = cast<ModuleOp>(model->getParentOp());
  FailureOr<std::optional<Sizes>> given = Sizes::of(module);
  if (failed(given))
    return failure();
  sizes = *given;
  if (sizes && !sizes->fits(model))
    return model.emitError("expected the ports that its graph.sizes describes");
  if (sizes)
    demand.emplace(model, *sizes);

  auto program = plan::ProgramOp::create(functions, model.getLoc(),
                                         IntegerAttr(), sharesLaunches);
  plan.createBlock(&program.getRegion());
  for (auto [i, argument] : llvm::enumerate(model.getArguments()))
    declarePort<plan::InputOp>(argument, model.getArgAttr(i, kNameAttr),
                               "input_" + Twine(i));
  if (sizes)
    declareExtents();
  for (auto [i, result] :
       llvm::enumerate(model.front().getTerminator()->getOperands()))
    declarePort<plan::OutputOp>(result, model.getResultAttr(i, kNameAttr),
                                "output_" + Twine(i));

  size_t count = 0;
  for (KernelOp kernel : model.getOps<KernelOp>())
    if (failed(addKernel(kernel, count++)))
      return failure();
  if (sizes) {
    if (sizes->values.empty())
      extents.getDefiningOp()->erase();
    sizes->attachTo(module);
  }
  model.erase();
  return success();
}

namespace {
struct GeneratePass : schedule::impl::GeneratePassBase<GeneratePass> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(model) || failed(target) ||
        failed(Generator(*model, *target).run()))
      signalPassFailure();
  }
};
} // namespace
