//===- KnownValues.h - What a model computes from constants ---------------===//

#ifndef CONVC_LIB_IMPORT_KNOWNVALUES_H
#define CONVC_LIB_IMPORT_KNOWNVALUES_H

#include "convc/Dialect/Graph/IR/GraphBuilder.h"
#include "convc/Reference/Reference.h"
#include "convc/Support/Limits.h"

#include "llvm/ADT/DenseSet.h"

namespace convc {

/// Evaluates the tensors that decide shapes, within `kMaxEvaluationSteps` for a
/// whole model: a few bytes can describe hours of arithmetic.
class KnownValues {
public:
  /// Returns the content of `value`, unless it depends on the model's inputs.
  /// Fails `b` if it is too costly.
  std::optional<graph::HostTensor> get(graph::GraphBuilder &b, Value value);

  /// Likewise for a caller that can do without: a costly value is unknown.
  std::optional<graph::HostTensor> getIfCheap(Value value);

  /// The same, within `kMaxTableSteps`.
  std::optional<graph::HostTensor> getTable(Value value);

  /// Returns whether `value` depends on the model's inputs.
  bool isVariable(Value value) {
    int64_t none = 0;
    return pay(value, none) == Outcome::Variable;
  }

private:
  enum class Outcome : uint8_t { Paid, Variable, TooCostly };
  /// Takes what computing `value` costs from `budget`.
  Outcome pay(Value value, int64_t &budget);

  reference::Evaluator evaluator;
  /// The values whose cost has left the budget.
  llvm::DenseSet<Value> paid;
  /// Some of those that depend on the model's inputs, to end later searches.
  llvm::DenseSet<Value> variable;
  int64_t shapeBudget = kMaxEvaluationSteps, tableBudget = kMaxTableSteps;
};

} // namespace convc

#endif // CONVC_LIB_IMPORT_KNOWNVALUES_H
