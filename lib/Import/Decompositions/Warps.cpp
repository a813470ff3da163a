//===- Warps.cpp - Sampling at computed coordinates -----------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

namespace {
/// One tap of a sampler, along one axis of `length`.
struct Tap {
  NodeBuilder &b;
  const Sampler &sampler;
  int64_t length;
  /// Its distance from the floor of the coordinate.
  int64_t offset;

  Value shift(Value x, double by, double times = 1) const {
    return b.unary(Function::Linear, x,
                   {static_cast<float>(times), static_cast<float>(by)});
  }
  Value getPosition(Value coordinate) const {
    if (sampler.kind == Sampler::Nearest)
      return b.unary(Function::Round, coordinate);
    Value floor = b.unary(Function::Floor, coordinate);
    return offset == 0 ? floor : shift(floor, static_cast<double>(offset));
  }
  Value clamp(Value position) const {
    return b.unary(Function::Clip, position,
                   {0, static_cast<float>(length - 1)});
  }
  Value getIndex(Value coordinate) const;
  /// Returns null for a weight of one.
  Value getWeight(Value coordinate) const;
};
} // namespace

Value Tap::getIndex(Value coordinate) const {
  Value position = getPosition(coordinate);
  bool isSymmetric = sampler.border == Border::Symmetric;
  if (length > 1 && (isSymmetric || sampler.border == Border::Reflect)) {
    double margin = isSymmetric ? 0.5 : 0;
    double period = 2 * (static_cast<double>(length - 1) + 2 * margin);
    Value distance = b.unary(Function::Abs, shift(position, margin));
    Value phase = b.binary(Operator::Rem, distance, b.scalar(period, distance));
    position = shift(b.binary(Operator::Min, phase, shift(phase, period, -1)),
                     -margin);
  }
  return b.cast(clamp(position), b.getI32());
}

Value Tap::getWeight(Value coordinate) const {
  Value position = getPosition(coordinate), weight;
  if (sampler.kind != Sampler::Nearest)
    weight =
        offset > 0 ? b.sub(position, coordinate) : b.sub(coordinate, position);
  if (sampler.kind == Sampler::Linear) {
    weight = shift(weight, 1, -1);
  } else if (sampler.kind == Sampler::Cubic) {
    // Keys' cubic of the distance, with the parameter -3/4.
    Value x = weight;
    if (offset == 0 || offset == 1)
      weight = shift(b.mul(b.mul(shift(x, -2.25, 1.25), x), x), 1);
    else
      weight = shift(b.mul(shift(b.mul(shift(x, -5), x), 8), x), 3, -0.75);
  }
  if (sampler.border)
    return weight;
  Value inside = b.binary(Operator::Equal, clamp(position), position);
  return weight ? b.mul(weight, inside) : inside;
}

Value convc::warp(NodeBuilder &b, Value input, const Sampler &sampler,
                  function_ref<Value(int64_t)> locate) {
  if (b.hasFailed())
    return input;
  ArrayRef<int64_t> lengths = getShape(input).drop_front(kH);
  if (!b.expectLengths("lengths", lengths, 1))
    return input;
  int64_t taps = sampler.kind == Sampler::Nearest  ? 1
                 : sampler.kind == Sampler::Linear ? 2
                                                   : 4;
  Value result;
  forEachPosition(Shape(lengths.size(), taps), [&](ArrayRef<int64_t> at) {
    Value pixel, weight;
    for (int64_t axis : llvm::seq(std::ssize(lengths))) {
      Tap tap{b, sampler, lengths[axis], at[axis] - (taps - 1) / 2};
      Value index = tap.getIndex(locate(axis));
      if (pixel)
        pixel = b.mul(pixel, b.scalar(static_cast<double>(tap.length), pixel));
      pixel = pixel ? b.add(pixel, index) : index;
      if (Value own = tap.getWeight(locate(axis)))
        weight = weight ? b.mul(weight, own) : own;
    }
    if (b.hasFailed())
      return;
    Shape flat(getShape(input).take_front(kH));
    flat.resize(getRank(pixel), 1);
    flat.back() = countElements(lengths);
    Value term =
        b.gatherElements(b.reshape(input, flat), pixel, getRank(pixel) - 1);
    term = weight ? b.mul(term, weight) : term;
    result = result ? b.binary(sampler.join, result, term) : term;
  });
  return result ? result : input;
}
