//===- Branches.cpp - Conditions, known or computed -----------------------===//

#include "Decompositions.h"

using namespace convc;

std::optional<bool> convc::decide(NodeBuilder &b, Value condition) {
  std::optional<graph::HostTensor> known = b.evaluate(b.reshape(condition, {}));
  if (!known || b.hasFailed())
    return std::nullopt;
  return known->get(0) != 0;
}

/// An axis on which the two differ has a count as its extent.
static Value selectRanged(NodeBuilder &b, Value condition, Value lhs,
                          Value rhs) {
  auto padded = b.ignoreRanges();
  Extents extents = b.getExtents(lhs);
  for (auto [own, other] : llvm::zip_equal(extents, b.getExtents(rhs)))
    if (own != other) {
      Value first = b.ranges.getScalar(b, own);
      own = b.ranges.addCount(
          b.select(condition, first, b.ranges.getScalar(b, other)),
          std::max(own.getMax(), other.getMax()));
    }
  auto widen = [&](Value x) {
    return countElements(getShape(x)) == 0
               ? b.broadcast(b.scalar(0, x), getMaxima(extents))
               : withExtents(b, x, extents);
  };
  lhs = widen(lhs);
  return b.setExtents(b.select(condition, lhs, widen(rhs)), extents);
}

SmallVector<Value> convc::selectOutcome(NodeBuilder &b, Value condition,
                                        ArrayRef<Value> then,
                                        ArrayRef<Value> otherwise) {
  if (then.size() != otherwise.size())
    b.refuse("expected both branches to have {0} output(s), found {1}",
             then.size(), otherwise.size());
  SmallVector<Value> results;
  for (auto [lhs, rhs] : llvm::zip(then, otherwise)) {
    if (getRank(lhs) == getRank(rhs) &&
        (b.ranges.isRanged(lhs) || b.ranges.isRanged(rhs))) {
      results.push_back(selectRanged(b, b.reshape(condition, {}), lhs, rhs));
      continue;
    }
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
