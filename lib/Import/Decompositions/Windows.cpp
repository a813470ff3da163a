//===- Windows.cpp - Operators that slide a window ------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

static bool expectWindow(NodeBuilder &b, const Window &window) {
  return b.expectLengths("kernel sizes", window.size, 1) &&
         b.expectLengths("strides", window.strides, 1) &&
         b.expectLengths("dilations", window.dilations, 1);
}

void WindowAxis::padSame(int64_t length) {
  int64_t total = std::max<int64_t>(
      roundUp(length, stride) - stride + getSpan() - length, 0);
  before = total / 2;
  after = total - before;
}

void WindowAxis::padSame(NodeBuilder &b, Value input, int64_t axis,
                         bool oddFirst) {
  Extent length = b.getExtents(input)[axis];
  Extent total =
      ((length.divideUp(stride) - 1) * stride + getSpan() - length).max(0);
  Extent first = (total + (oddFirst ? 1 : 0)) / 2;
  b.expectEqual("of padding in front", first[0], first);
  before = first.getMax();
  after = total.getMax() - before;
}

static WindowAxis getAxis(const Window &window, int axis) {
  return {window.size[axis], window.strides[axis], window.dilations[axis],
          window.pads[axis], window.pads[axis + 2]};
}

Window convc::toWindow(ArrayRef<WindowAxis> axes) {
  WindowAxis y = axes.size() > 1 ? axes.end()[-2] : WindowAxis(),
             x = axes.back();
  Window window;
  window.size = {y.size, x.size};
  window.strides = {y.stride, x.stride};
  window.dilations = {y.dilation, x.dilation};
  window.pads = {y.before, x.before, y.after, x.after};
  return window;
}

Window convc::padSame(NodeBuilder &b, Value input, Window window) {
  if (!b.expectRank("an input", input, 4) || !expectWindow(b, window))
    return window;
  std::array axes = {getAxis(window, 0), getAxis(window, 1)};
  for (int axis : {0, 1})
    axes[axis].padSame(b, input, kH + axis);
  return toWindow(axes);
}

/// Puts `dilation - 1` zeros between the neighbours along `axis`.
static Value dilate(NodeBuilder &b, Value input, int64_t axis,
                    int64_t dilation) {
  if (b.hasFailed() || dilation == 1)
    return input;
  Shape joined(getShape(input));
  joined[axis] *= dilation;
  Value spaced =
      padAxis(b, insertAxis(b, input, axis + 1), axis + 1, 0, dilation - 1);
  return b.slice(b.reshape(spaced, joined), axis, 0,
                 joined[axis] - dilation + 1);
}

Phases::Phases(NodeBuilder &b, const WindowAxis &transposed, int64_t axis,
               Value &input, Value &weights) {
  int64_t stride = transposed.stride, span = transposed.getSpan();
  int64_t crop = transposed.before;
  Extent inputs = b.getExtents(input)[axis];
  length = (inputs - 1) * stride + span - crop - transposed.after;
  if (length.getMin() < 1)
    b.refuse("pads of {0} and {1} leave no output", crop, transposed.after);
  if (stride == 1) {
    window.size = transposed.size;
    window.dilation = transposed.dilation;
  } else {
    window.size = ceilDiv(span, stride);
    Value dense = dilate(b, weights, axis, transposed.dilation);
    weights = padAxis(b, dense, axis, 0, roundUp(span, stride) - span);
  }

  // Pad the input, or crop it, to compute just the `q` that are kept.
  int64_t first = llvm::divideFloorSigned(crop, stride);
  int64_t before = window.getSpan() - 1 - first,
          after = ((crop + length - 1) / stride + 1 - inputs).getMax();
  window.before = std::max<int64_t>(before, 0);
  window.after = std::max<int64_t>(after, 0);
  input = padAxis(b, input, axis, std::min<int64_t>(before, 0),
                  std::min<int64_t>(after, 0));
  start = crop - first * stride;
}

Value convc::transposedConv2d(NodeBuilder &b, Value input, Value weights,
                              Value bias, Window window, int64_t groups) {
  if (!b.expectRank("an input", input, 4) ||
      !b.expectRank("weights", weights, 4))
    return input;
  ArrayRef<int64_t> shape = getShape(input), filter = getShape(weights);
  window.size = {filter[kH], filter[kW]};
  if (shape[kC] != filter[0])
    b.fail() << "expected " << filter[0]
             << " input channels for weights of shape " << formatShape(filter)
             << ", found " << shape[kC];
  else if (groups < 1 || groups > shape[kC] || shape[kC] % groups != 0)
    b.fail() << "cannot divide " << shape[kC] << " input channels into "
             << groups << " groups";
  if (!expectWindow(b, window) ||
      !b.expectLengths("pads", window.pads, -kMaxLength))
    return input;
  int64_t inputs = filter[0] / groups, outputs = filter[1] * groups;
  if (bias)
    b.expectShape("a bias", bias, outputs);

  Phases down(b, getAxis(window, 0), kH, input, weights),
      across(b, getAxis(window, 1), kW, input, weights);
  Window forward = toWindow({down.window, across.window});

  // A group's outputs must stay together. With one group the phases go first,
  // so that neighbouring channels remain neighbours in the result.
  auto [rows, columns] = window.strides;
  auto [height, width] = forward.size;
  bool isGrouped = groups > 1;
  weights = b.reshape(
      weights, {groups, inputs, filter[1], height, rows, width, columns});
  // The taps run backwards, since `t` is subtracted.
  weights = reverseAxis(b, reverseAxis(b, weights, 3), 5);
  weights = b.transpose(weights, isGrouped ? Shape{0, 2, 4, 6, 1, 3, 5}
                                           : Shape{0, 4, 6, 2, 1, 3, 5});
  if (b.hasFailed())
    return input;
  int64_t count = rows * columns;
  weights = b.reshape(weights, {outputs * count, inputs, height, width});
  if (bias) {
    bias = isGrouped ? b.broadcast(b.alongAxis(bias, 0, 2), {outputs, count})
                     : b.broadcast(bias, {count, outputs});
    bias = b.reshape(bias, outputs * count);
  }
  Value result = depthToSpace(
      b, b.conv2d(input, weights, bias, forward, groups), rows, columns,
      isGrouped ? BlockOrder::ChannelFirst : BlockOrder::BlockFirst);
  result = sliceAxis(b, result, kH, down.start, down.length);
  return sliceAxis(b, result, kW, across.start, across.length);
}

Value convc::normalizeLocalResponse(NodeBuilder &b, Value input, int64_t axis,
                                    int64_t size, float bias, float alpha,
                                    float beta) {
  ArrayRef<int64_t> shape = getShape(input);
  if (axis < 0 || axis >= getRank(input))
    b.fail() << "expected an input with channels, found " << formatShape(shape);
  if (!b.expectLengths("a size", size, 1))
    return input;
  Value squares =
      b.reshape(b.unary(Function::Square, input),
                {countElements(shape.take_front(axis)), 1, shape[axis],
                 countElements(shape.drop_front(axis + 1))});
  Window window{.size = {size, 1}, .pads = {(size - 1) / 2, 0, size / 2, 0}};
  Value mean = b.reshape(b.pool2d(Pooling::PaddedMean, squares, window), shape);
  Value base =
      b.unary(Function::Linear, mean, {alpha * static_cast<float>(size), bias});
  return b.mul(input, b.binary(Operator::Pow, base, b.scalar(-beta, base)));
}
