//===- Reductions.cpp - Extremes, running sums and products ---------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

/// Reverses the order of the numbers. Unlike a negation, it does so for every
/// integer.
static Value flip(NodeBuilder &b, Value input) {
  return getElementType(input).isF32() ? b.unary(Function::Neg, input)
                                       : b.sub(b.scalar(-1, input), input);
}

Value convc::reduceExtreme(NodeBuilder &b, Extreme extreme, Value input,
                           ArrayRef<int64_t> axes, bool keep) {
  if (axes.empty())
    return input;
  if (extreme == Extreme::Greatest)
    return b.reduce(Reduction::Max, input, axes, keep);
  return flip(b, b.reduce(Reduction::Max, flip(b, input), axes, keep));
}

Value convc::findExtreme(NodeBuilder &b, Extreme extreme, Value input,
                         int64_t axis, bool keep) {
  // A float cannot tell wide integers apart, but can mark the extreme ones.
  if (Type type = getElementType(input); !type.isF32() && !type.isInteger(8)) {
    input = b.binary(Operator::Equal, input,
                     reduceExtreme(b, extreme, input, axis, /*keep=*/true));
    extreme = Extreme::Greatest;
  }
  input = b.cast(input, b.getF32());
  return b.reduce(Reduction::ArgMax,
                  extreme == Extreme::Least ? flip(b, input) : input, axis,
                  keep);
}

// Each element of a block sums those before it by itself. The blocks' totals
// are then accumulated in the same way.
Value convc::accumulate(NodeBuilder &b, Reduction kind, Value input,
                        int64_t axis, bool isExclusive, bool isReversed) {
  constexpr int64_t kBlock = 32;
  if (b.hasFailed())
    return input;
  if (isReversed)
    return reverseAxis(b,
                       accumulate(b, kind, reverseAxis(b, input, axis), axis,
                                  isExclusive, /*isReversed=*/false),
                       axis);
  // No total takes anything from the padding after it.
  if (Extents extents = b.getExtents(input); !areConstant(extents)) {
    Value whole = withoutExtents(b, input);
    return withExtents(
        b, accumulate(b, kind, whole, axis, isExclusive, isReversed), extents);
  }
  bool isSum = kind == Reduction::Sum;
  Shape shape(getShape(input));
  int64_t length = shape[axis];
  if (length <= kBlock) {
    SmallVector<double> counts;
    forEachPosition({length, length}, [&](ArrayRef<int64_t> at) {
      counts.push_back(at[1] < at[0] + (isExclusive ? 0 : 1) ? 1 : 0);
    });
    Shape square(getRank(input) - axis + 1, 1);
    square[0] = square[1] = length;
    Value mask = b.constant(counts, square, b.getUInt8());
    Value terms = insertAxis(b, input, axis);
    terms = b.select(mask, terms, b.scalar(isSum ? 0 : 1, input));
    return b.reduce(kind, terms, axis + 1, /*keep=*/false);
  }

  shape[axis] = roundUp(length, kBlock);
  Shape split(shape);
  split[axis] /= kBlock;
  split.insert(split.begin() + axis + 1, kBlock);
  Value blocks =
      b.reshape(padAxis(b, input, axis, 0, shape[axis] - length), split);
  Value earlier =
      accumulate(b, kind, b.reduce(kind, blocks, axis + 1, /*keep=*/true), axis,
                 /*isExclusive=*/true, /*isReversed=*/false);
  Value within =
      accumulate(b, kind, blocks, axis + 1, isExclusive, /*isReversed=*/false);
  Value totals =
      b.binary(isSum ? Operator::Add : Operator::Mul, within, earlier);
  return b.slice(b.reshape(totals, shape), axis, 0, length);
}

Value convc::multiplyMatrices(NodeBuilder &b, Value lhs, Value rhs) {
  if (getElementType(lhs).isF32() && getElementType(rhs).isF32())
    return b.matmul(lhs, rhs);
  if (getRank(lhs) < 2 || getRank(rhs) < 2 ||
      getShape(lhs).back() != getShape(rhs).end()[-2])
    b.refuse("cannot multiply {0} by {1}", formatShape(getShape(lhs)),
             formatShape(getShape(rhs)));
  Value rows = insertAxis(b, lhs, getRank(lhs));
  Value terms = b.mul(rows, insertAxis(b, rhs, getRank(rhs) - 2));
  return b.reduce(Reduction::Sum, terms, getRank(terms) - 2, /*keep=*/false);
}

Value convc::logSoftmax(NodeBuilder &b, Value input, ArrayRef<int64_t> axes) {
  // Subtracting the maximum keeps the exponentials from overflowing.
  Value shifted =
      b.sub(input, b.reduce(Reduction::Max, input, axes, /*keep=*/true));
  Value sum = b.reduce(Reduction::Sum, b.unary(Function::Exp, shifted), axes,
                       /*keep=*/true);
  return b.sub(shifted, b.unary(Function::Log, sum));
}
