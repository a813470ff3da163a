//===- Matrices.cpp - Products of matrices --------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::onnx;

/// Multiplies by NumPy's rules: a vector is a row on the left and a column on
/// the right, and the result lacks the axis that it gained.
static Value multiply(Node &n, Value a, Value b) {
  bool isRow = getRank(a) == 1, isColumn = getRank(b) == 1;
  if (isRow)
    a = insertAxis(n, a, 0);
  if (isColumn)
    b = insertAxis(n, b, 1);
  Value product = multiplyMatrices(n, a, b);
  if (n.hasFailed())
    return product;
  Shape shape(getShape(product));
  if (isRow)
    shape.erase(shape.end() - 2);
  if (isColumn)
    shape.pop_back();
  return n.reshape(product, shape);
}

static Value importMatMul(Node &n) {
  return wrapIntegers(n, multiply(n, n.input(0), n.input(1)));
}

static Value importGemm(Node &n) {
  // Since opset 29 the left operand has any rank.
  if (n.getOpset() < 29)
    n.expectRank("A", n.input(0), 2);
  n.expectRank("B", n.input(1), 2);
  auto operand = [&](size_t index, StringRef transposes) {
    Value matrix = n.input(index);
    return n.getFlag(transposes) ? transposeMatrices(n, matrix) : matrix;
  };
  auto scale = [&](Value value, StringRef name) {
    float factor = n.getFloat(name, 1);
    if (getElementType(value).isInteger() && factor != std::trunc(factor))
      n.refuse("expected a whole {0} for integers, found {1}", name, factor);
    return factor == 1 ? value : n.mul(value, n.scalar(factor, value));
  };
  Value a = operand(0, "transA"), b = operand(1, "transB");
  Value product = scale(multiply(n, a, b), "alpha");
  Value c = n.input(2);
  if (!c || n.getFloat("beta", 1) == 0)
    return wrapIntegers(n, product);
  n.expectBroadcast("a bias", c, product);
  return wrapIntegers(n, n.add(product, scale(c, "beta")));
}

ArrayRef<OperatorRow> convc::onnx::getMatrixOperators() {
  static constexpr OperatorRow rows[] = {
      {"Gemm", 2, importGemm},
      {"MatMul", 2, importMatMul},
  };
  return rows;
}
