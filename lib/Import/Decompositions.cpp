//===- Decompositions.cpp - Operators made of graph operations ------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

bool convc::expectRank(GraphBuilder &b, StringRef name, Value tensor,
                       int64_t rank) {
  if (getRank(tensor) != rank)
    b.fail() << "expected " << name << " of rank " << rank << ", found "
             << formatShape(getShape(tensor));
  return !b.hasFailed();
}

bool convc::expectLengths(GraphBuilder &b, StringRef name,
                          ArrayRef<int64_t> values, int64_t least) {
  if (llvm::any_of(values, [&](int64_t value) {
        return value < least || value > kMaxLength;
      }))
    b.fail() << "expected " << name << " from " << least << " to " << kMaxLength
             << ", found [" << values << "]";
  return !b.hasFailed();
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

static bool expectWindow(GraphBuilder &b, const Window &window) {
  return expectLengths(b, "kernel sizes", window.size, 1) &&
         expectLengths(b, "strides", window.strides, 1) &&
         expectLengths(b, "dilations", window.dilations, 1);
}

Window convc::padSame(GraphBuilder &b, Value input, Window window,
                      bool oddFirst) {
  if (!expectRank(b, "an input", input, 4) || !expectWindow(b, window))
    return window;
  for (int axis : {0, 1}) {
    int64_t length = getShape(input)[kH + axis], stride = window.strides[axis];
    int64_t total = std::max<int64_t>(
        roundUp(length, stride) - stride + window.getSpan(axis) - length, 0);
    window.pads[axis] = (total + (oddFirst ? 1 : 0)) / 2;
    window.pads[axis + 2] = total - window.pads[axis];
  }
  return window;
}

/// Pads one axis with zeros, unless there is nothing to do.
static Value padAxis(GraphBuilder &b, Value input, int64_t axis, int64_t before,
                     int64_t after) {
  if (b.hasFailed() || (before == 0 && after == 0))
    return input;
  Shape low(getRank(input), 0), high(low);
  low[axis] = before;
  high[axis] = after;
  return b.pad(input, low, high);
}

/// Puts `dilation - 1` zeros between the neighbours along `axis`.
static Value dilate(GraphBuilder &b, Value input, int64_t axis,
                    int64_t dilation) {
  if (b.hasFailed() || dilation == 1)
    return input;
  Shape split(getShape(input)), joined(split);
  split.insert(split.begin() + axis + 1, 1);
  joined[axis] *= dilation;
  Value spaced = padAxis(b, b.reshape(input, split), axis + 1, 0, dilation - 1);
  return b.slice(b.reshape(spaced, joined), axis, 0,
                 joined[axis] - dilation + 1);
}

// Output `q * stride + phase` of the full result is the sum over `t` of
// `input[q - t] * weights[t * stride + phase]`. Each phase is thus an ordinary
// convolution, which multiplies none of the zeros that upsampling would insert.
Value convc::transposedConv2d(GraphBuilder &b, Value input, Value weights,
                              Value bias, Window window, int64_t groups) {
  if (!expectRank(b, "an input", input, 4) ||
      !expectRank(b, "weights", weights, 4))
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
      !expectLengths(b, "pads", window.pads, -kMaxLength))
    return input;
  int64_t inputs = filter[0] / groups, outputs = filter[1] * groups;
  if (bias && getShape(bias) != ArrayRef(outputs))
    b.fail() << "expected a bias of shape " << outputs << ", found "
             << formatShape(getShape(bias));

  Window phases;
  std::array<int64_t, 2> starts = {}, lengths = {};
  for (int axis : {0, 1}) {
    int64_t stride = window.strides[axis], span = window.getSpan(axis);
    int64_t length = shape[kH + axis], crop = window.pads[axis];
    lengths[axis] = (length - 1) * stride + span - crop - window.pads[axis + 2];
    if (lengths[axis] < 1)
      b.fail() << "pads [" << ArrayRef(window.pads) << "] leave no output";
    if (stride == 1) {
      phases.size[axis] = window.size[axis];
      phases.dilations[axis] = window.dilations[axis];
    } else {
      phases.size[axis] = ceilDiv(span, stride);
      weights =
          padAxis(b, dilate(b, weights, kH + axis, window.dilations[axis]),
                  kH + axis, 0, roundUp(span, stride) - span);
    }
    int64_t first = llvm::divideFloorSigned(crop, stride);
    int64_t last = llvm::divideFloorSigned(crop + lengths[axis] - 1, stride);
    int64_t before = phases.getSpan(axis) - 1 - first,
            after = last + 1 - length;
    starts[axis] = crop - first * stride;
    phases.pads[axis] = std::max<int64_t>(before, 0);
    phases.pads[axis + 2] = std::max<int64_t>(after, 0);
    input = padAxis(b, input, kH + axis, before - phases.pads[axis],
                    after - phases.pads[axis + 2]);
  }

  // A group's outputs must stay together. With one group the phases go first,
  // so that neighbouring channels remain neighbours in the result.
  auto [rows, columns] = window.strides;
  auto [height, width] = phases.size;
  bool isGrouped = groups > 1;
  weights = b.reshape(
      weights, {groups, inputs, filter[1], height, rows, width, columns});
  weights = b.slice(weights, 3, height - 1, height, height > 1 ? -1 : 1);
  weights = b.slice(weights, 5, width - 1, width, width > 1 ? -1 : 1);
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
      b, b.conv2d(input, weights, bias, phases, groups), rows, columns,
      isGrouped ? BlockOrder::ChannelFirst : BlockOrder::BlockFirst);
  for (int axis : {0, 1})
    result = b.slice(result, kH + axis, starts[axis], lengths[axis]);
  return result;
}

Value convc::normalizeLocalResponse(GraphBuilder &b, Value input, int64_t axis,
                                    int64_t size, float bias, float alpha,
                                    float beta) {
  ArrayRef<int64_t> shape = getShape(input);
  if (axis < 0 || axis >= getRank(input))
    b.fail() << "expected an input with channels, found " << formatShape(shape);
  if (!expectLengths(b, "a size", size, 1))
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

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

/// Takes `positions` along `axis`, as a view where they repeat each element
/// equally, and else through a table.
static Value take(GraphBuilder &b, Value input, int64_t axis,
                  ArrayRef<int64_t> positions) {
  if (b.hasFailed())
    return input;
  Shape shape(getShape(input));
  int64_t count = std::ssize(positions), factor = count / shape[axis];
  if (factor > 0 && factor * shape[axis] == count &&
      llvm::all_of(llvm::seq(count),
                   [&](int64_t i) { return positions[i] == i / factor; })) {
    if (factor == 1)
      return input;
    Shape split(shape);
    auto *repeats = split.insert(split.begin() + axis + 1, 1);
    input = b.reshape(input, split);
    *repeats = factor;
    shape[axis] = count;
    return b.reshape(b.broadcast(input, split), shape);
  }
  HostTensor table(count, b.getBuilder().getI32Type());
  llvm::copy(positions, table.getValues<int32_t>().begin());
  return b.gather(input, b.constant(table), axis);
}

static bool expectSamples(GraphBuilder &b, Value input,
                          ArrayRef<ResizedAxis> axes) {
  auto isNaN = [](double source) { return std::isnan(source); };
  for (const auto &[axis, sources] : axes)
    if (axis < 0 || axis >= getRank(input) || getShape(input)[axis] == 0 ||
        llvm::any_of(sources, isNaN))
      b.fail() << "cannot resize axis " << axis << " of "
               << formatShape(getShape(input));
  return !b.hasFailed();
}

/// Returns the position `offset` after the floor of each coordinate.
static Shape getPositions(const ResizedAxis &resized, Value input,
                          double offset) {
  auto last = static_cast<double>(getShape(input)[resized.axis] - 1);
  return llvm::map_to_vector<6>(resized.sources, [&](double source) {
    return static_cast<int64_t>(std::clamp(source + offset, 0.0, last));
  });
}

Value convc::resizeNearest(GraphBuilder &b, Value input,
                           ArrayRef<ResizedAxis> axes) {
  for (const ResizedAxis &resized : axes)
    if (expectSamples(b, input, resized))
      input = take(b, input, resized.axis, getPositions(resized, input, 0));
  return input;
}

// Every corner is read from the input before any arithmetic, so that the whole
// interpolation fuses into one kernel.
Value convc::resizeLinear(GraphBuilder &b, Value input,
                          ArrayRef<ResizedAxis> axes) {
  constexpr size_t kMaxAxes = 6;
  if (axes.size() > kMaxAxes)
    b.fail() << "cannot interpolate along more than " << kMaxAxes << " axes";
  if (axes.empty() || !expectSamples(b, input, axes))
    return input;
  const ResizedAxis &resized = axes.front();
  auto side = [&](double offset) {
    return resizeLinear(
        b, take(b, input, resized.axis, getPositions(resized, input, offset)),
        axes.drop_front());
  };
  auto fractions = llvm::map_to_vector(resized.sources, [](double source) {
    return source - std::floor(source);
  });
  Value low = side(0);
  if (llvm::all_of(fractions, [](double fraction) { return fraction == 0; }))
    return low;
  Value high = side(1);
  Shape shape(getRank(input) - resized.axis, 1);
  shape.front() = std::ssize(fractions);
  Value weights = b.constant(fractions, shape, b.getBuilder().getF32Type());
  return b.add(b.mul(low, b.sub(b.scalar(1, weights), weights)),
               b.mul(high, weights));
}

/// Returns the position inside an axis of `length` that `position` repeats.
static int64_t foldIntoAxis(int64_t position, int64_t length, Border border) {
  switch (border) {
  case Border::Reflect: {
    int64_t period = std::max<int64_t>(2 * length - 2, 1);
    return std::min(llvm::mod(position, period), llvm::mod(-position, period));
  }
  case Border::Symmetric:
    return std::min(llvm::mod(position, 2 * length),
                    llvm::mod(-1 - position, 2 * length));
  case Border::Edge:
    return std::clamp<int64_t>(position, 0, length - 1);
  case Border::Wrap:
    return llvm::mod(position, length);
  }
  llvm_unreachable("unknown border");
}

Value convc::padWithBorder(GraphBuilder &b, Value input, ArrayRef<int64_t> low,
                           ArrayRef<int64_t> high, Border border) {
  ArrayRef<int64_t> shape = getShape(input);
  if (low.size() != shape.size() || high.size() != shape.size())
    b.fail() << "expected two pads for each axis of " << formatShape(shape);
  if (!expectLengths(b, "pads", low, -kMaxLength) ||
      !expectLengths(b, "pads", high, -kMaxLength) ||
      !expectLengths(b, "lengths", shape, 1))
    return input;
  // The result's size is what bounds the tables of positions.
  Shape padded(shape);
  for (auto [length, before, after] : llvm::zip_equal(padded, low, high))
    length = std::max<int64_t>(length + before + after, 0);
  if (!b.isValid(padded))
    return input;
  for (auto [index, length, before, after] :
       llvm::enumerate(shape, low, high)) {
    auto axis = static_cast<int64_t>(index);
    int64_t start = std::max<int64_t>(-before, 0);
    int64_t kept = length - start + std::min<int64_t>(after, 0);
    if (kept < 1) {
      b.fail() << "the pads crop all of axis " << axis;
      return input;
    }
    Shape positions;
    for (int64_t position = -before; position < length + after; ++position)
      positions.push_back(start + foldIntoAxis(position - start, kept, border));
    input = take(b, input, axis, positions);
  }
  return input;
}

//===----------------------------------------------------------------------===//
// Shuffles
//===----------------------------------------------------------------------===//

Value convc::depthToSpace(GraphBuilder &b, Value input, int64_t rows,
                          int64_t columns, BlockOrder order) {
  if (!expectRank(b, "an input", input, 4) ||
      !expectLengths(b, "a block size", {rows, columns}, 1) ||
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

Value convc::spaceToDepth(GraphBuilder &b, Value input, int64_t rows,
                          int64_t columns, BlockOrder order) {
  if (!expectRank(b, "an input", input, 4) ||
      !expectLengths(b, "a block size", {rows, columns}, 1))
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

Value convc::tile(GraphBuilder &b, Value input, ArrayRef<int64_t> repeats) {
  ArrayRef<int64_t> shape = getShape(input);
  if (repeats.size() != shape.size())
    b.fail() << "expected one repeat count for each axis of "
             << formatShape(shape) << ", found [" << repeats << "]";
  if (!expectLengths(b, "repeat counts", repeats, 0))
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
