//===- Losses.cpp - The losses of a classifier ----------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Returns the loss of `logarithms`, with the node's targets and weights.
static Value getLoss(Node &n, Value logarithms) {
  Value targets = n.input(1);
  if (getRank(logarithms) < 2)
    return n.refuse("expected an input with classes, found {0}",
                    formatShape(getShape(logarithms)));
  Shape shape(getShape(logarithms));
  int64_t classes = shape[kC];
  shape.erase(shape.begin() + kC);
  n.expectShape("targets", targets, shape);
  Value zero = n.scalar(0, logarithms);
  Value weights = n.broadcast(n.scalar(1, logarithms), shape);
  if (n.input(2) && n.expectShape("weights", n.floatInput(2), classes))
    weights = n.gather(n.input(2), targets, 0);
  Value picked = n.gatherElements(logarithms, insertAxis(n, targets, kC), kC);
  Value losses =
      n.mul(n.unary(Function::Neg, n.reshape(picked, shape)), weights);
  if (n.has("ignore_index")) {
    Value ignored = n.integers(n.getInt("ignore_index"), {});
    Value isIgnored =
        compare(n, Operator::Equal, n.cast(targets, n.getI64()), ignored);
    losses = n.select(isIgnored, zero, losses);
    weights = n.select(isIgnored, zero, weights);
  }
  auto kind = n.getChoice<std::optional<Reduction>>("reduction",
                                                    {{"mean", Reduction::Mean},
                                                     {"sum", Reduction::Sum},
                                                     {"none", std::nullopt}});
  if (!kind)
    return losses;
  auto axes = llvm::to_vector(llvm::seq(std::ssize(shape)));
  Value total = n.reduce(Reduction::Sum, losses, axes, /*keep=*/false);
  return kind == Reduction::Sum ? total
                                : n.div(total, n.reduce(Reduction::Sum, weights,
                                                        axes, /*keep=*/false));
}

static Value importLikelihood(Node &n) { return getLoss(n, n.floatInput()); }

static Value importCrossEntropy(Node &n) {
  n.moreOutputs = {logSoftmax(n, n.floatInput(), kC)};
  return getLoss(n, n.moreOutputs.front());
}

ArrayRef<OperatorRow> convc::onnx::getLossOperators() {
  static constexpr OperatorRow rows[] = {
      {"NegativeLogLikelihoodLoss", 2, importLikelihood},
      {"SoftmaxCrossEntropyLoss", 2, importCrossEntropy},
  };
  return rows;
}
