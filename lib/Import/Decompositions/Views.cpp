//===- Views.cpp - Operators that only move elements ----------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

Value convc::reshapeInferring(NodeBuilder &b, Value input, Shape shape) {
  auto *inferred = llvm::find(shape, -1);
  if (inferred == shape.end())
    return b.reshape(input, shape);
  Shape known(shape);
  known.erase(known.begin() + (inferred - shape.begin()));
  int64_t total = countElements(getShape(input)), others = countElements(known);
  if (others > 0 && total % others == 0)
    *inferred = total / others;
  else
    b.refuse("cannot reshape {0} to {1}", formatShape(getShape(input)),
             formatShape(shape));
  return b.reshape(input, shape);
}

Value convc::squeeze(NodeBuilder &b, Value input, ArrayRef<int64_t> axes) {
  Shape shape;
  for (auto [axis, length] : llvm::enumerate(getShape(input))) {
    if (axes.empty() ? length != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(length);
    else if (length != 1)
      b.refuse("cannot squeeze axis {0} of {1}", axis,
               formatShape(getShape(input)));
  }
  return b.reshape(input, shape);
}

Value convc::insertAxis(NodeBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return input;
  Shape shape(getShape(input));
  shape.insert(shape.begin() + axis, 1);
  return b.reshape(input, shape);
}

Value convc::reverseAxis(NodeBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return input;
  int64_t length = getShape(input)[axis];
  return length > 1 ? b.slice(input, axis, length - 1, length, -1) : input;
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
  Value inside = b.broadcast(b.constant(1, {}, b.getUInt8()), getShape(input));
  inside = b.pad(inside, low, high);
  input = b.pad(input, low, high);
  return b.select(inside, input, fill);
}

Value convc::transposeMatrices(NodeBuilder &b, Value input) {
  if (getRank(input) < 2)
    return input;
  auto order = llvm::to_vector(llvm::seq(getRank(input)));
  std::swap(order.end()[-2], order.back());
  return b.transpose(input, order);
}

SmallVector<Value, 1> convc::split(NodeBuilder &b, Value input, int64_t axis,
                                   int64_t count, ArrayRef<int64_t> lengths) {
  if (b.hasFailed())
    return {};
  int64_t total = getShape(input)[axis], start = 0;
  auto isPart = [&](int64_t length) { return length >= 0 && length <= total; };
  if (std::ssize(lengths) != count || !llvm::all_of(lengths, isPart) ||
      llvm::sum_of(lengths) != total) {
    b.fail() << "cannot split a length of " << total << " into " << count
             << " outputs of [" << lengths << "]";
    return {};
  }
  SmallVector<Value, 1> parts;
  for (int64_t length : lengths) {
    parts.push_back(b.slice(input, axis, start, length));
    start += length;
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

Value convc::tile(NodeBuilder &b, Value input, ArrayRef<int64_t> repeats) {
  ArrayRef<int64_t> shape = getShape(input);
  if (repeats.size() != shape.size())
    b.fail() << "expected one repeat count for each axis of "
             << formatShape(shape) << ", found [" << repeats << "]";
  if (!b.expectLengths("repeat counts", repeats, 0))
    return input;
  Shape single, repeated, joined;
  for (auto [length, count] : llvm::zip_equal(shape, repeats)) {
    if (count != 1) {
      single.push_back(1);
      repeated.push_back(count);
    }
    single.push_back(length);
    repeated.push_back(length);
    joined.push_back(count * length);
  }
  return b.reshape(b.broadcast(b.reshape(input, single), repeated), joined);
}
