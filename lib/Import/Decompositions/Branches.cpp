//===- Branches.cpp - Conditions, known or computed -----------------------===//

#include "Decompositions.h"

using namespace convc;

std::optional<bool> convc::decide(NodeBuilder &b, Value condition) {
  std::optional<graph::HostTensor> known = b.evaluate(b.reshape(condition, {}));
  if (!known || b.hasFailed())
    return std::nullopt;
  return known->get(0) != 0;
}

SmallVector<Value> convc::selectOutcome(NodeBuilder &b, Value condition,
                                        ArrayRef<Value> then,
                                        ArrayRef<Value> otherwise) {
  if (then.size() != otherwise.size())
    b.refuse("expected both branches to have {0} output(s), found {1}",
             then.size(), otherwise.size());
  SmallVector<Value> results;
  for (auto [lhs, rhs] : llvm::zip(then, otherwise)) {
    if (getShape(lhs) != getShape(rhs))
      b.refuse(
          "its condition depends on the model's inputs, so output {0} needs "
          "one "
          "shape, but is {1} or {2}; if an input decides it, fix that with "
          "--input-value",
          results.size(), formatShape(getShape(lhs)),
          formatShape(getShape(rhs)));
    results.push_back(b.select(b.reshape(condition, {}), lhs, rhs));
  }
  return results;
}
