//===- Reference.cpp - Evaluates graphs on the host -----------------------===//

#include "convc/Reference/Reference.h"

#include "Operations.h"

#include "convc/Dialect/Graph/IR/Kernels.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;
using namespace mlir;

StridedWalk &StridedWalk::add(AffineMap map, ArrayRef<int64_t> extents) {
  auto offsetAt = [&](ArrayRef<int64_t> position) {
    Shape mapped;
    for (AffineExpr expr : map.getResults())
      mapped.push_back(evaluateIndex(expr, position));
    return linearize<int64_t>(mapped, extents);
  };
  Shape position(shape.size(), 0);
  starts.push_back(offsetAt(position));
  Shape &steps = strides.emplace_back();
  for (int64_t &coordinate : position) {
    coordinate = 1;
    steps.push_back(offsetAt(position) - starts.back());
    coordinate = 0;
  }
  return *this;
}

StridedWalk reference::walkBroadcast(Operands in, const HostTensor &result) {
  StridedWalk walk(result.getShape());
  for (const HostTensor &operand : in)
    walk.add(getBroadcastMap(result.getElementType().getContext(),
                             operand.getShape(), result.getShape()),
             operand.getShape());
  return walk;
}

bool reference::canEvaluate(Operation *op) {
  auto compute = dyn_cast<ComputeOp>(op);
  return isa<ShapedOp>(op) && isa<GraphDialect>(op->getDialect()) &&
         !isa<UnpackOp>(op) &&
         (!compute || canInterpret(compute.getEpilogue()));
}

/// Fills `result` with that of `op`, epilogue included.
static void evaluateWhole(ComputeOp op, Operands in, const HostTensor &result) {
  Operands own = in.drop_back(op.getExtras().size());
  if (!isa<MapOp>(op) && op.getEpilogue().empty())
    return evaluateCompute(op, own, result);
  SmallVector<HostTensor> arguments = {in.front()};
  if (!isa<MapOp>(op)) {
    arguments[0] = HostTensor(result.getShape(), op.getComputedType());
    evaluateCompute(op, own, arguments[0]);
  }
  llvm::append_range(arguments, in.drop_front(own.size()));
  evaluateEpilogue(op.getEpilogue(), arguments, result);
}

HostTensor reference::evaluate(Operation *op, ArrayRef<HostTensor> operands) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return HostTensor(constant.getValue());
  Value value = op->getResult(0);
  if (isa<ReshapeOp>(op))
    return operands[0].reshape(getShape(value));

  HostTensor result(getShape(value), getElementType(value));
  if (result.size() == 0)
    return result;
  if (isa<ElementwiseOp>(op))
    evaluateElementwise(op, operands, result);
  else if (isa<ViewOp, GatherOp, ConcatOp>(op))
    evaluateView(op, operands, result);
  else if (auto compute = dyn_cast<ComputeOp>(op))
    evaluateWhole(compute, operands, result);
  else
    evaluateCompute(op, operands, result);
  return result;
}

void Evaluator::bind(Value value, const HostTensor &content) {
  known[value] = content;
}

/// Returns the tensor on the other side of a kernel's boundary that `value` is,
/// or else `value`.
static Value getSource(Value value) {
  auto kernel = value.getDefiningOp<KernelOp>();
  return kernel ? kernel.getYielded()[cast<OpResult>(value).getResultNumber()]
                : getOuterTensor(value);
}

std::optional<HostTensor> Evaluator::get(Value value) {
  // A graph can be deeper than the stack.
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Value next = pending.back();
    if (Value source = getSource(next);
        source != next && !known.contains(next)) {
      if (known.contains(source))
        known[next] = known.lookup(source);
      else
        pending.push_back(source);
      continue;
    }
    Operation *op = next.getDefiningOp();
    if (known.contains(next) || !op || !canEvaluate(op)) {
      known.try_emplace(pending.pop_back_val());
      continue;
    }
    // One operand at a time, so that none is computed after one turns out to be
    // unknown.
    auto missing = llvm::find_if(op->getOperands(), [&](Value operand) {
      return !known.lookup(operand);
    });
    if (missing == op->operand_end()) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value operand) {
            return *known.lookup(operand);
          });
      known[next] = evaluate(op, operands);
    } else if (known.contains(*missing)) {
      known[next] = std::nullopt;
    } else {
      pending.push_back(*missing);
    }
  }
  return known[value];
}

/// Returns the extents of the loops that make one element of `op`.
static Shape getTerms(Operation *op) {
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return Shape(getShape(conv.getWeights()).drop_front());
  if (auto pool = dyn_cast<Pool2DOp>(op))
    return Shape(pool.getSize());
  if (isa<ContractOp, MatMulOp>(op))
    return {getShape(op->getOperand(0)).back()};
  if (auto layers = dyn_cast<RecurOp>(op))
    return Shape(getShape(layers.getWeights()).take_back(2));
  if (auto boxes = dyn_cast<SuppressOp>(op))
    return {getShape(boxes.getScores()).back()};
  return {};
}

int64_t reference::countSteps(Operation *op) {
  // These share data that is in memory already.
  if (isa<ConstantOp, ReshapeOp>(op))
    return 0;
  // A loop over no terms is still entered.
  Shape loops = getTerms(op);
  llvm::replace(loops, int64_t{0}, int64_t{1});
  loops.push_back(countElements(getShape(op->getResult(0))));
  int64_t steps = countElements(loops);
  if (isa<ComputeOp>(op))
    for (Value operand : op->getOperands())
      steps = std::max(steps, countElements(getShape(operand)));
  return steps;
}
