//===- Comparisons.cpp - Booleans, which are bytes of zero or one ---------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static Value toBoolean(Node &n, Value zeroOrOne) {
  n.outputTypes = {cantFail(DataType::get(TensorProto::BOOL))};
  return n.cast(zeroOrOne, n.getUInt8());
}

static Value importEqual(Node &n) {
  return toBoolean(n, compare(n, Operator::Equal, n.input(0), n.input(1)));
}

/// `lower` is the input that is less where the result is true.
template <size_t lower, bool orEqual>
static Value importOrder(Node &n) {
  Value lhs = n.input(lower), rhs = n.input(1 - lower);
  return toBoolean(n, orEqual ? compareAtMost(n, lhs, rhs)
                              : compare(n, Operator::Less, lhs, rhs));
}

static Value importNot(Node &n) { return toBoolean(n, isZero(n, n.input())); }
static Value importXor(Node &n) { return isZero(n, importEqual(n)); }

static Value importIsInf(Node &n) {
  Value x = n.floatInput();
  bool negative = n.getFlag("detect_negative", true),
       positive = n.getFlag("detect_positive", true);
  double sought = positive ? HUGE_VAL : negative ? -HUGE_VAL : NAN;
  if (negative && positive)
    x = n.unary(Function::Abs, x);
  return toBoolean(n, compare(n, Operator::Equal, x, n.scalar(sought, x)));
}

static Value importIsNaN(Node &n) {
  Value x = n.floatInput(), isNumber = n.binary(Operator::Equal, x, x);
  return toBoolean(n, n.sub(n.scalar(1, isNumber), isNumber));
}

/// Returns whether `tensor` is known to be one element, which is `number`.
static bool holdsOnly(Node &n, Value tensor, double number) {
  std::optional<HostTensor> data = n.evaluateIfCheap(tensor);
  return data && data->size() == 1 && data->get(0) == number;
}

/// Returns whether `condition` is what `importIsNaN` makes of `x`.
static bool testsForNaN(Node &n, Value condition, Value x) {
  auto cast = condition.getDefiningOp<CastOp>();
  auto flip = cast ? cast.getInput().getDefiningOp<BinaryOp>() : nullptr;
  auto test = flip ? flip.getRhs().getDefiningOp<BinaryOp>() : nullptr;
  return test && flip.getKind() == Operator::Sub &&
         holdsOnly(n, flip.getLhs(), 1) && test.getKind() == Operator::Equal &&
         test.getLhs() == x && test.getRhs() == x;
}

static Value importWhere(Node &n) {
  n.outputTypes = {n.inputs[1].type};
  // PyTorch ends a masked softmax so, and attention is found through it.
  if (Value x = n.input(2);
      getElementType(x).isF32() && testsForNaN(n, n.input(0), x) &&
      getRank(n.input(1)) <= getRank(x) && holdsOnly(n, n.input(1), 0))
    return n.unary(Function::NanToZero, x);
  return n.select(n.input(0), n.input(1), n.input(2));
}

ArrayRef<OperatorRow> convc::onnx::getComparisonOperators() {
  static constexpr OperatorRow rows[] = {
      {"Equal", 2, importEqual},
      {"Greater", 2, importOrder<1, false>},
      {"GreaterOrEqual", 2, importOrder<1, true>},
      {"IsInf", 1, importIsInf},
      {"IsNaN", 1, importIsNaN},
      {"Less", 2, importOrder<0, false>},
      {"LessOrEqual", 2, importOrder<0, true>},
      {"Not", 1, importNot},
      {"Where", 3, importWhere},
      {"Xor", 2, importXor},
  };
  return rows;
}
