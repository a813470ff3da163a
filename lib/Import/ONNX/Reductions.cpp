//===- Reductions.cpp - Reductions along axes -----------------------------===//

#include "Operators.h"

#include <cfloat>

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Returns the axes of a Reduce operator, in ascending order.
static Shape getAxes(Node &n) {
  int64_t rank = getRank(n.input());
  Shape axes = n.resolveAxes(n.getInts("axes", 1), rank);
  if (axes.empty() && !n.getFlag("noop_with_empty_axes"))
    return llvm::to_vector<6>(llvm::seq(rank));
  llvm::sort(axes);
  return axes;
}

static Value reduce(Node &n, Reduction kind, Value x) {
  Shape axes = getAxes(n);
  if (!axes.empty())
    x = n.reduce(kind, x, axes, n.getFlag("keepdims", true));
  return getElementType(x).isF32() ? x : wrapIntegers(n, x);
}

template <Extreme extreme>
static Value importReduceExtreme(Node &n) {
  Shape axes = getAxes(n);
  return reduceExtreme(n, extreme, n.input(), axes,
                       n.getFlag("keepdims", true));
}

template <Reduction kind>
static Value importReduce(Node &n) {
  return reduce(n, kind, n.input());
}

static Value importReduceMean(Node &n) {
  Value x = n.input();
  if (getElementType(x).isF32())
    return reduce(n, Reduction::Mean, x);
  Value sum = reduce(n, Reduction::Sum, x);
  Extent count = multiply(n.getExtents(x)) / multiply(n.getExtents(sum)).max(1);
  return n.div(sum, n.cast(n.ranges.getScalar(n, count), getElementType(x)));
}

static Value importReduceL1(Node &n) {
  Value sizes = importAs(n, "Abs");
  return sizes ? reduce(n, Reduction::Sum, sizes) : nullptr;
}

static Value sumSquares(Node &n, Value x) {
  return reduce(n, Reduction::Sum,
                getElementType(x).isF32() ? n.unary(Function::Square, x)
                                          : n.mul(x, x));
}

static Value importReduceSumSquare(Node &n) { return sumSquares(n, n.input()); }

/// Applies `compute` to the input as floats, and truncates for integers.
template <Value (*compute)(Node &, Value)>
static Value importInFloat(Node &n) {
  return n.cast(compute(n, n.cast(n.input(), n.getF32())),
                getElementType(n.input()));
}

static Value getNorm(Node &n, Value x) {
  return n.unary(Function::Sqrt, sumSquares(n, x));
}

static Value logSum(Node &n, Value x) {
  return n.unary(Function::Log, reduce(n, Reduction::Sum, x));
}

static Value logSumExp(Node &n, Value x) {
  // Subtracting the maximum keeps the exponentials from overflowing.
  Shape axes = getAxes(n);
  Value shift =
      n.unary(Function::Clip,
              reduceExtreme(n, Extreme::Greatest, x, axes, /*keep=*/true),
              {-FLT_MAX, FLT_MAX});
  Value rest = logSum(n, n.unary(Function::Exp, n.sub(x, shift)));
  return n.add(rest, n.reshape(shift, getShape(rest)));
}

template <Reduction kind>
static Value importAccumulate(Node &n) {
  int64_t axis = n.resolveAxis(n.getInteger(1, "the axis"), getRank(n.input()));
  return wrapIntegers(n,
                      accumulate(n, kind, n.input(), axis,
                                 n.getFlag("exclusive"), n.getFlag("reverse")));
}

template <Reduction kind>
static Value importGlobalPool(Node &n) {
  Value x = n.floatInput();
  if (getRank(x) < 3)
    return n.refuse("expected an input with spatial axes, found {0}",
                    formatShape(getShape(x)));
  return n.reduce(kind, x, llvm::to_vector(llvm::seq<int64_t>(kH, getRank(x))),
                  /*keep=*/true);
}

template <Extreme extreme>
static Value importArgExtreme(Node &n) {
  n.outputTypes = {DataType::of(n.getI64())};
  Value x = n.input();
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), getRank(x));
  bool keep = n.getFlag("keepdims", true);
  if (!n.getFlag("select_last_index") || n.hasFailed())
    return findExtreme(n, extreme, x, axis, keep);
  Value fromEnd = findExtreme(n, extreme, reverseAxis(n, x, axis), axis, keep);
  return n.sub(
      n.cast(n.ranges.getScalar(n, n.getExtents(x)[axis] - 1), n.getI64()),
      fromEnd);
}

ArrayRef<OperatorRow> convc::onnx::getReductionOperators() {
  static constexpr OperatorRow rows[] = {
      {"ArgMax", 1, importArgExtreme<Extreme::Greatest>},
      {"ArgMin", 1, importArgExtreme<Extreme::Least>},
      {"CumProd", 2, importAccumulate<Reduction::Product>},
      {"CumSum", 2, importAccumulate<Reduction::Sum>},
      {"GlobalAveragePool", 1, importGlobalPool<Reduction::Mean>},
      {"GlobalMaxPool", 1, importGlobalPool<Reduction::Max>},
      {"ReduceL1", 1, importReduceL1},
      {"ReduceL2", 1, importInFloat<getNorm>},
      {"ReduceLogSum", 1, importInFloat<logSum>},
      {"ReduceLogSumExp", 1, importInFloat<logSumExp>},
      {"ReduceMax", 1, importReduceExtreme<Extreme::Greatest>},
      {"ReduceMean", 1, importReduceMean},
      {"ReduceMin", 1, importReduceExtreme<Extreme::Least>},
      {"ReduceProd", 1, importReduce<Reduction::Product>},
      {"ReduceSum", 1, importReduce<Reduction::Sum>},
      {"ReduceSumSquare", 1, importReduceSumSquare},
  };
  return rows;
}
