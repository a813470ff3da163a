//===- Arithmetic.cpp - Sequences, comparisons and conversions ------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

/// Returns the length of a range of `steps`, or zero if it fails.
static int64_t getRangeLength(NodeBuilder &b, double steps, double step) {
  if (step == 0)
    b.refuse("the step of the range is zero");
  else if (std::isnan(steps) || steps > kMaxLength)
    b.refuse("expected at most {0} steps, found {1:f0}", kMaxLength, steps);
  return b.hasFailed() ? 0
                       : static_cast<int64_t>(std::max(std::ceil(steps), 0.0));
}

Value convc::makeFloatRange(NodeBuilder &b, double start, double step,
                            double steps) {
  HostTensor range(getRangeLength(b, steps, step), b.getF32());
  for (int64_t i : llvm::seq(range.size()))
    range.set(i, start + static_cast<double>(i) * step);
  return b.constant(range);
}

Value convc::makeIntegerRange(NodeBuilder &b, int64_t start, int64_t limit,
                              int64_t step, Type type) {
  // The distance between two int64s needs all 64 bits.
  uint64_t first = start, last = limit, stride = step, steps = 0;
  if (step > 0 && start < limit)
    steps = llvm::divideCeil(last - first, stride);
  else if (step < 0 && start > limit)
    steps = llvm::divideCeil(first - last, -stride);
  HostTensor range(
      getRangeLength(b, static_cast<double>(steps), static_cast<double>(step)),
      type);
  for (int64_t i : llvm::seq(range.size()))
    range.setInteger(i, first + i * stride);
  return b.constant(range);
}

Value convc::normalizeBooleans(GraphBuilder &b, Value input) {
  return b.binary(Operator::Min, input, b.scalar(1, input));
}

Value convc::roundToHalf(NodeBuilder &b, Value input) {
  return b.cast(b.cast(input, b.getBuilder().getF16Type()), b.getF32());
}

Value convc::compare(NodeBuilder &b, Operator kind, Value lhs, Value rhs) {
  return b.cast(b.binary(kind, lhs, rhs), b.getUInt8());
}

Value convc::compareAtMost(NodeBuilder &b, Value lhs, Value rhs) {
  Value less = compare(b, Operator::Less, lhs, rhs);
  return b.binary(Operator::Max, less, compare(b, Operator::Equal, lhs, rhs));
}

Value convc::isZero(NodeBuilder &b, Value input) {
  return compare(b, Operator::Equal, input, b.scalar(0, input));
}

Value convc::getSign(NodeBuilder &b, Value input) {
  Value zero = b.scalar(0, input);
  Value positive = b.binary(Operator::Less, zero, input);
  return b.sub(positive, b.binary(Operator::Less, input, zero));
}

Value convc::floorRemainder(NodeBuilder &b, Value lhs, Value rhs) {
  Value rest = b.binary(Operator::Rem, lhs, rhs);
  if (getElementType(lhs).isUnsignedInteger())
    return rest;
  Value sign = getSign(b, rest);
  Value agreement = b.mul(sign, getSign(b, rhs));
  Value differs = compare(b, Operator::Less, agreement, b.scalar(0, lhs));
  return b.select(differs, b.add(rest, rhs), rest);
}

Value convc::floorDivide(NodeBuilder &b, Value lhs, Value rhs) {
  if (getElementType(lhs).isF32())
    return b.unary(Function::Floor, b.div(lhs, rhs));
  Value truncated = b.binary(Operator::Rem, lhs, rhs);
  Value isSame =
      b.binary(Operator::Equal, truncated, floorRemainder(b, lhs, rhs));
  Value quotient = b.add(b.div(lhs, rhs), isSame);
  return b.sub(quotient, b.scalar(1, lhs));
}

Value convc::quantizeTo(NodeBuilder &b, Value input, Value scale,
                        Value zeroPoint, int64_t bits, bool isSigned) {
  if (bits == 8)
    return b.quantize(input, scale, zeroPoint);
  // Other widths saturate short of the type that holds them.
  auto count = static_cast<float>(1 << bits);
  float least = isSigned ? -count / 2 : 0;
  Value steps = b.unary(Function::Round, b.div(input, scale));
  Value codes = b.add(steps, b.cast(zeroPoint, b.getF32()));
  return b.cast(b.unary(Function::Clip, codes, {least, least + count - 1}),
                getElementType(zeroPoint));
}

Value convc::wrapBits(NodeBuilder &b, Value x, int bits, bool isSigned) {
  double count = std::ldexp(1, bits);
  Value mask = b.scalar(count - 1, x), half = b.scalar(count / 2, x);
  if (!isSigned)
    return b.binary(Operator::And, x, mask);
  return b.sub(b.binary(Operator::And, b.add(x, half), mask), half);
}
