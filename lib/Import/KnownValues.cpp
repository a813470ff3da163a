//===- KnownValues.cpp - What a model computes from constants -------------===//

#include "KnownValues.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;

KnownValues::Outcome KnownValues::pay(Value value, int64_t &budget) {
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
    steps = llvm::SaturatingAdd<uint64_t>(steps, reference::countSteps(op));
    needed.insert_range(op->getOperands());
  }
  if (std::cmp_greater(steps, budget))
    return Outcome::TooCostly;
  budget -= static_cast<int64_t>(steps);
  paid.insert_range(needed);
  return Outcome::Paid;
}

std::optional<HostTensor> KnownValues::get(GraphBuilder &b, Value value) {
  Outcome outcome = pay(value, shapeBudget);
  if (outcome == Outcome::TooCostly)
    b.fail() << "an operand that must be known at compile time takes more than "
             << kMaxEvaluationSteps
             << " steps to compute; export the model with its constants folded";
  return outcome == Outcome::Paid ? evaluator.get(value) : std::nullopt;
}

std::optional<HostTensor> KnownValues::getIfCheap(Value value) {
  return pay(value, shapeBudget) == Outcome::Paid ? evaluator.get(value)
                                                  : std::nullopt;
}

std::optional<HostTensor> KnownValues::getTable(Value value) {
  return pay(value, tableBudget) == Outcome::Paid ? evaluator.get(value)
                                                  : std::nullopt;
}
