//===- KnownValues.cpp - What a model computes from constants -------------===//

#include "KnownValues.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;

/// Returns how many terms make up an element of the result of `op`.
static Shape getTerms(Operation *op) {
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return Shape(getShape(conv.getWeights()).drop_front());
  if (auto pool = dyn_cast<Pool2DOp>(op))
    return Shape(pool.getSize());
  if (auto matmul = dyn_cast<MatMulOp>(op))
    return {getShape(matmul.getLhs()).back()};
  return {};
}

static int64_t countSteps(Operation *op) {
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

KnownValues::Outcome KnownValues::pay(Value value) {
  llvm::SetVector<Value> needed;
  needed.insert(value);
  uint64_t steps = 0;
  for (size_t next = 0; next < needed.size(); ++next) {
    if (paid.contains(needed[next]))
      continue;
    Operation *op = needed[next].getDefiningOp();
    if (!op || variable.contains(needed[next])) {
      variable.insert(value);
      return Outcome::Variable;
    }
    steps = llvm::SaturatingAdd<uint64_t>(steps, countSteps(op));
    needed.insert_range(op->getOperands());
  }
  if (std::cmp_greater(steps, budget))
    return Outcome::TooCostly;
  budget -= static_cast<int64_t>(steps);
  paid.insert_range(needed);
  return Outcome::Paid;
}

std::optional<HostTensor> KnownValues::get(GraphBuilder &b, Value value) {
  Outcome outcome = pay(value);
  if (outcome == Outcome::TooCostly)
    b.fail() << "an operand that must be known at compile time takes more than "
             << kMaxEvaluationSteps
             << " steps to compute; export the model with its constants folded";
  return outcome == Outcome::Paid ? evaluator.get(value) : std::nullopt;
}

std::optional<HostTensor> KnownValues::getIfCheap(Value value) {
  return pay(value) == Outcome::Paid ? evaluator.get(value) : std::nullopt;
}
