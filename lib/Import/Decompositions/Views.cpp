//===- Views.cpp - Operators that only move elements ----------------------===//

#include "Decompositions.h"

#include <numeric>

using namespace convc;
using namespace convc::graph;

Value convc::reshapeInferring(NodeBuilder &b, Value input, Extents shape) {
  auto *inferred = llvm::find(shape, Extent(-1));
  if (inferred == shape.end())
    return reshapeTo(b, input, shape);
  *inferred = 1;
  Extent total = multiply(b.getExtents(input)), others = multiply(shape);
  *inferred = -1;
  if (others.getMax() > 0 &&
      (!total.isConstant() || !others.isConstant() || total % others == 0))
    *inferred = total / others;
  else
    b.refuse("cannot reshape {0} to {1}", formatShape(getShape(input)),
             formatShape(getMaxima(shape)));
  return reshapeTo(b, input, shape);
}

Value convc::squeeze(NodeBuilder &b, Value input, ArrayRef<int64_t> axes) {
  Extents shape;
  for (auto [axis, length] : llvm::enumerate(b.getExtents(input))) {
    // Without axes, the rank would depend on the size.
    if (axes.empty() && length.getMin() <= 1 && !length.isCounted())
      b.expectFixed(length);
    if (axes.empty() ? length != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(length);
    else if (length.getMax() != 1)
      b.refuse("cannot squeeze axis {0} of {1}", axis,
               formatShape(getShape(input)));
  }
  return reshapeTo(b, input, shape);
}

Value convc::insertAxis(NodeBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return input;
  Extents shape = b.getExtents(input);
  shape.insert(shape.begin() + axis, 1);
  return reshapeTo(b, input, shape);
}

Value convc::reverseAxis(NodeBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return input;
  Extent length = b.getExtents(input)[axis];
  return length.getMax() > 1 ? sliceAxis(b, input, axis, length - 1, length, -1)
                             : input;
}

Value convc::padAxis(NodeBuilder &b, Value input, int64_t axis, int64_t before,
                     int64_t after) {
  if (b.hasFailed() || (before == 0 && after == 0))
    return input;
  Shape low(getRank(input), 0), high(low);
  low[axis] = before;
  high[axis] = after;
  return b.pad(input, low, high);
}

Value convc::padWithValue(NodeBuilder &b, Value input, ArrayRef<int64_t> low,
                          ArrayRef<int64_t> high, Value fill) {
  // The fill of a `graph.pad` is a double, which would round a large integer.
  if (std::optional<HostTensor> known = b.evaluateIfCheap(fill);
      known && known->size() == 1 &&
      (!known->getElementType().isInteger() ||
       std::abs(known->get(0)) < 0x1p53))
    return b.pad(input, low, high, known->get(0));
  Value inside =
      broadcastTo(b, b.constant(1, {}, b.getUInt8()), b.getExtents(input));
  inside = b.pad(inside, low, high);
  input = b.pad(input, low, high);
  return b.select(inside, input, fill);
}

Value convc::padTensor(NodeBuilder &b, Value input, ArrayRef<Extent> low,
                       ArrayRef<Extent> high,
                       std::variant<Value, Border> fill) {
  Shape fixedLow = getMaxima(low), fixedHigh = getMaxima(high);
  const auto *border = std::get_if<Border>(&fill);
  Extents extents = b.getExtents(input);
  for (auto [axis, length, before, after] :
       llvm::enumerate(extents, low.take_front(extents.size()),
                       high.take_front(extents.size()))) {
    if (areConstant({length, before, after}) || (before == 0 && after == 0))
      continue;
    fixedLow[axis] = fixedHigh[axis] = 0;
    auto pad = [&](Value x, std::variant<double, Border> own) {
      return padRanged(b, x, static_cast<int64_t>(axis), before, after, own);
    };
    if (border) {
      input = pad(input, *border);
    } else if (auto known = b.evaluateIfCheap(std::get<Value>(fill));
               known && std::abs(known->get(0)) < 0x1p53) {
      input = pad(input, known->get(0));
    } else {
      Value ones =
          broadcastTo(b, b.constant(1, {}, b.getUInt8()), b.getExtents(input));
      ones = pad(ones, 0.0);
      input = b.select(ones, pad(input, 0.0), std::get<Value>(fill));
    }
  }
  return border ? padWithBorder(b, input, fixedLow, fixedHigh, *border)
                : padWithValue(b, input, fixedLow, fixedHigh,
                               std::get<Value>(fill));
}

Value convc::transposeMatrices(NodeBuilder &b, Value input) {
  if (getRank(input) < 2)
    return input;
  auto order = llvm::to_vector(llvm::seq(getRank(input)));
  std::swap(order.end()[-2], order.back());
  return b.transpose(input, order);
}

SmallVector<Value, 1> convc::split(NodeBuilder &b, Value input, int64_t axis,
                                   int64_t count, ArrayRef<Extent> lengths) {
  if (b.hasFailed())
    return {};
  Extent total = b.getExtents(input)[axis], start = 0;
  Extent sum = std::accumulate(lengths.begin(), lengths.end(), start);
  auto isPart = [](Extent length) { return length.getMin() >= 0; };
  if (std::ssize(lengths) != count || !llvm::all_of(lengths, isPart) ||
      sum.getMax() != total.getMax())
    b.fail() << "cannot split a length of " << total.getMax() << " into "
             << count << " outputs of [" << getMaxima(lengths) << "]";
  if (!b.expectEqual("elements in the parts", total, sum))
    return {};
  SmallVector<Value, 1> parts;
  for (Extent length : lengths) {
    parts.push_back(sliceAxis(b, input, axis, start, length));
    start = start + length;
  }
  return parts;
}

Value convc::depthToSpace(NodeBuilder &b, Value input, int64_t rows,
                          int64_t columns, BlockOrder order) {
  if (!b.expectRank("an input", input, 4) ||
      !b.expectLengths("a block size", {rows, columns}, 1) ||
      rows * columns == 1)
    return input;
  ArrayRef<int64_t> shape = getShape(input);
  int64_t channels = shape[kC] / (rows * columns);
  if (channels * rows * columns != shape[kC])
    b.fail() << "cannot divide " << shape[kC] << " channels into blocks of "
             << rows << "x" << columns;
  Value blocks =
      order == BlockOrder::BlockFirst
          ? b.transpose(b.reshape(input, {shape[kN], rows, columns, channels,
                                          shape[kH], shape[kW]}),
                        {0, 3, 4, 1, 5, 2})
          : b.transpose(b.reshape(input, {shape[kN], channels, rows, columns,
                                          shape[kH], shape[kW]}),
                        {0, 1, 4, 2, 5, 3});
  return b.reshape(
      blocks, {shape[kN], channels, shape[kH] * rows, shape[kW] * columns});
}

Value convc::spaceToDepth(NodeBuilder &b, Value input, int64_t rows,
                          int64_t columns, BlockOrder order) {
  if (!b.expectRank("an input", input, 4) ||
      !b.expectLengths("a block size", {rows, columns}, 1))
    return input;
  ArrayRef<int64_t> shape = getShape(input);
  int64_t height = shape[kH] / rows, width = shape[kW] / columns;
  if (height * rows != shape[kH] || width * columns != shape[kW] ||
      height * width == 0) {
    b.fail() << "cannot divide " << formatShape(shape.drop_front(2))
             << " pixels into blocks of " << rows << "x" << columns;
    return input;
  }
  Value blocks = b.transpose(
      b.reshape(input, {shape[kN], shape[kC], height, rows, width, columns}),
      order == BlockOrder::BlockFirst ? Shape{0, 3, 5, 1, 2, 4}
                                      : Shape{0, 1, 3, 5, 2, 4});
  return b.reshape(blocks,
                   {shape[kN], shape[kC] * rows * columns, height, width});
}

Value convc::tile(NodeBuilder &b, Value input, ArrayRef<Extent> repeats) {
  Extents shape = b.getExtents(input);
  if (repeats.size() != shape.size())
    b.fail() << "expected one repeat count for each axis of "
             << formatShape(getShape(input)) << ", found ["
             << getMaxima(repeats) << "]";
  if (!b.expectLengths("repeat counts", getMaxima(repeats), 0))
    return input;
  Extents single, repeated, joined;
  for (auto [length, count] : llvm::zip_equal(shape, repeats)) {
    if (count != 1) {
      single.push_back(1);
      repeated.push_back(count);
    }
    single.push_back(length);
    repeated.push_back(length);
    joined.push_back(count * length);
  }
  return reshapeTo(b, broadcastTo(b, reshapeTo(b, input, single), repeated),
                   joined);
}
