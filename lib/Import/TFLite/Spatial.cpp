//===- Spatial.cpp - Operators over NHWC maps -----------------------------===//
//
// Tensors stay NHWC between operators. Each operator here transposes to NCHW
// and back, and the transposes between two neighbours cancel.
//
//===----------------------------------------------------------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;
using graph::Window;

/// Returns an NHWC tensor as NCHW, or OHWI weights as OIHW.
static Value getMap(Node &node, StringRef name, Value tensor) {
  node.expectRank(name, tensor, 4);
  return node.toChannelsFirst(tensor);
}

bool tflite::isSame(Node &node, schema::Padding padding) {
  if (padding != schema::Padding::SAME && padding != schema::Padding::VALID)
    node.fail() << "expected SAME or VALID padding, found the code "
                << static_cast<int>(padding);
  return padding == schema::Padding::SAME;
}

/// Returns `window` with the strides and the padding of `options`.
template <typename Options>
static Window place(Node &node, Value input, Window window,
                    const Options &options) {
  window.strides = {options.stride_y(), options.stride_x()};
  return isSame(node, options.padding()) ? padSame(node, input, window)
                                         : window;
}

//===----------------------------------------------------------------------===//
// Convolutions and pools
//===----------------------------------------------------------------------===//

/// Convolves input 0 with OIHW `weights`, in as many groups as their shapes
/// say.
template <typename Options>
static Results convolve(Node &node, Value weights) {
  const auto &options = node.getOptions<Options>();
  Value input = getMap(node, "an input", node.input(0));
  if (node.hasFailed())
    return {};
  ArrayRef<int64_t> filter = getShape(weights);
  Window window{.size = {filter[kH], filter[kW]},
                .dilations = {options.dilation_y(), options.dilation_x()}};
  window = place(node, input, window, options);
  int64_t groups = getShape(input)[kC] / std::max<int64_t>(filter[kC], 1);
  Value result = node.conv2d(input, weights, node.bias(2, 0, 1), window,
                             std::max<int64_t>(groups, 1));
  return {node.toChannelsLast(node.activate(result, options.activation()))};
}

static Results convertConv(Node &node) {
  return convolve<schema::ConvOptions>(
      node, getMap(node, "weights", node.weights(1, 0)));
}

/// The weights are 1 x rows x columns x outputs, and an input's outputs are
/// neighbours.
static Results convertDepthwiseConv(Node &node) {
  Value weights = node.weights(1, 0);
  if (node.expectRank("weights", weights, 4) && getShape(weights).front() != 1)
    node.fail() << "expected weights whose first length is 1, found "
                << formatShape(getShape(weights));
  return convolve<schema::DepthwiseOptions>(
      node, node.transpose(weights, {3, 0, 1, 2}));
}

/// With `isNorm`, it is the root of the mean of the squares.
template <graph::Pooling kind, bool isNorm = false>
static Results convertPool(Node &node) {
  const auto &options = node.getOptions<schema::PoolOptions>();
  Value input = getMap(node, "an input", node.input(0));
  Window window = place(node, input,
                        {.size = {options.height(), options.width()}}, options);
  if (isNorm)
    input = node.unary(graph::Function::Square, input);
  Value result = node.pool2d(kind, input, window);
  if (isNorm)
    result = node.unary(graph::Function::Sqrt, result);
  return {node.toChannelsLast(node.activate(result, options.activation()))};
}

/// Reads the window of MediaPipe's pools. Their options are the padding, the
/// strides and the size, each first along a row, and an activation. `getLength`
/// gives the length of the map along an axis, from the size there.
static WindowAxes
readMediaPipeWindow(Node &node, ArrayRef<int64_t> fields,
                    function_ref<int64_t(int64_t, int64_t)> getLength) {
  WindowAxes axes = {{fields[4], fields[2]}, {fields[3], fields[1]}};
  if (node.expectLengths("strides and sizes", fields.slice(1, 4), 1) &&
      fields[0] != 0)
    for (int64_t axis : {0, 1})
      axes[axis].padSame(getLength(kH + axis, axes[axis].size));
  return axes;
}

static Results convertPoolWithArgmax(Node &node) {
  Shape fields = node.getMediaPipeOptions(6);
  Value input = getMap(node, "an input", node.input(0));
  WindowAxes axes =
      readMediaPipeWindow(node, fields, [&](int64_t axis, int64_t) {
        return getShape(input)[axis];
      });
  Value maxima = pool(node, graph::Pooling::Max, input, axes);
  if (node.hasFailed())
    return {};
  // An index is a float, a tenth above the number of its tap.
  Value taps =
      findGreatestTaps(node, input, axes, getShape(maxima).drop_front(kH));
  taps = node.unary(graph::Function::Linear, node.cast(taps, node.getF32()),
                    {1, 0.1F});
  maxima = node.activate(maxima, static_cast<schema::Activation>(fields[5]));
  return {node.toChannelsLast(maxima), node.toChannelsLast(taps)};
}

static Results convertUnpool(Node &node) {
  Shape fields = node.getMediaPipeOptions(5);
  Value maxima = getMap(node, "an input", node.input(0));
  Value taps = node.cast(getMap(node, "indices", node.input(1)), node.getI32());
  auto getLength = [&](int64_t axis, int64_t size) {
    return getShape(maxima)[axis] * size;
  };
  WindowAxes axes = readMediaPipeWindow(node, fields, getLength);
  if (node.hasFailed())
    return {};
  int64_t rows = axes[0].size, columns = axes[1].size;
  Value names = node.reshape(
      makeIota(node, rows * columns, 0, 1, node.getI32()), {rows, 1, columns});
  return {node.toChannelsLast(
      unpool(node, maxima, taps, names, axes,
             {getLength(kH, rows), getLength(kW, columns)}))};
}

//===----------------------------------------------------------------------===//
// Transposed convolutions
//===----------------------------------------------------------------------===//

void tflite::cropTransposed(WindowAxis &axis, int64_t length, int64_t wanted,
                            bool same) {
  // The crop is the pad of the convolution that this is the gradient of.
  if (same)
    axis.padSame(wanted);
  axis.after =
      (length - 1) * axis.stride + axis.getSpan() - wanted - axis.before;
}

/// Returns the NCHW transposed convolution of input `data` by input 1, plus
/// input `bias`. Its rows and columns are `size`, or if that is empty, what the
/// padding implies.
static Value convolveTransposed(Node &node, size_t data, size_t bias,
                                std::array<int64_t, 2> strides, bool same,
                                ArrayRef<Extent> size) {
  Value input = getMap(node, "an input", node.input(data));
  Value weights = node.weights(1, data);
  if (!node.expectRank("weights", weights, 4) ||
      !node.expectLengths("strides", strides, 1) ||
      !node.expectLengths("an output size", getMaxima(size), 1))
    return input;
  weights = node.transpose(weights, {3, 0, 1, 2});

  WindowAxes axes;
  for (int axis : {0, 1}) {
    WindowAxis &own = axes.emplace_back(
        WindowAxis{getShape(weights)[kH + axis], strides[axis]});
    int64_t length = getShape(input)[kH + axis];
    int64_t implied =
        same ? length * own.stride : own.locate(length - 1, own.size);
    cropTransposed(own, length, size.empty() ? implied : size[axis].getMax(),
                   same);
    Extent extent = node.getExtents(input)[kH + axis];
    if (!size.empty())
      node.expectEqual("outputs along an axis", size[axis],
                       size[axis].getMax() - (length - extent) * own.stride);
  }
  return convolveTransposed(node, input, weights, node.bias(bias, data, 1),
                            axes);
}

static Results convertTransposeConv(Node &node) {
  const auto &options = node.getOptions<schema::TransposeConvOptions>();
  Extents lengths = node.getLengths(0, "the output shape");
  Shape shape = getMaxima(lengths);
  if (shape.size() != 4) {
    node.fail() << "expected an output shape of rank 4, found "
                << formatShape(shape);
    return {};
  }
  Value result = convolveTransposed(
      node, /*data=*/2, /*bias=*/3, {options.stride_y(), options.stride_x()},
      isSame(node, options.padding()), {lengths[1], lengths[2]});
  result = node.toChannelsLast(node.activate(result, options.activation()));
  if (getShape(result) != ArrayRef(shape))
    node.fail() << "the output shape is given as " << formatShape(shape)
                << ", but the operands make it "
                << formatShape(getShape(result));
  return {result};
}

/// MediaPipe's operator. Its options start with the padding, and the strides
/// along a row and along a column.
static Results convertTransposeConvBias(Node &node) {
  Shape fields = node.getMediaPipeOptions(3);
  return {node.toChannelsLast(convolveTransposed(node, /*data=*/0, /*bias=*/2,
                                                 {fields[2], fields[1]},
                                                 fields[0] != 0, {}))};
}

//===----------------------------------------------------------------------===//
// Resampling
//===----------------------------------------------------------------------===//

/// Resizes a map whose old or new size varies, in exact arithmetic.
static Value resizeVarying(Node &node, Value input, ArrayRef<Extent> counts,
                           bool isLinear, bool alignsCorners,
                           bool hasHalfPixels) {
  for (int64_t axis = kH; Extent count : counts) {
    Extent ends = alignsCorners ? (count - 1).min(1) : 0;
    Extent over = node.getExtents(input)[axis] - ends, under = count - ends;
    Extent offset = hasHalfPixels ? over : 0;
    if (isLinear ? hasHalfPixels : alignsCorners)
      offset = isLinear ? offset - under : offset + under;
    input =
        resizeRanged(node, input, {axis++, count, over * 2, offset, under * 2},
                     isLinear ? std::optional(Filter()) : std::nullopt);
  }
  return input;
}

/// Resizes input 0 by `sample`. `locate` takes the centre of an output pixel,
/// scaled to the input, to the coordinate to sample. The arithmetic is in
/// single precision, since TFLite's rounding decides which neighbour is
/// nearest.
template <typename Options>
static Results resize(Node &node, decltype(resizeLinear) sample,
                      function_ref<float(float, const Options &)> locate) {
  const auto &options = node.getOptions<Options>();
  Value input = getMap(node, "an input", node.input(0));
  Extents counts = node.getLengths(1, "the size"),
          from = node.getExtents(input);
  Shape size = getMaxima(counts);
  if (size.size() != 2)
    node.fail() << "expected a height and a width, found [" << size << "]";
  if (!node.expectLengths("a size", size, 1))
    return {};
  if (!areConstant({from[kH], from[kW], counts[0], counts[1]}))
    return {node.toChannelsLast(
        resizeVarying(node, input, counts, sample == resizeLinear,
                      options.align_corners(), options.half_pixel()))};

  SmallVector<ResizedAxis> axes = {{kH}, {kW}};
  for (auto [resized, length] : llvm::zip_equal(axes, size)) {
    int64_t ends = options.align_corners() && length > 1 ? 1 : 0;
    float scale = static_cast<float>(getShape(input)[resized.axis] - ends) /
                  static_cast<float>(length - ends);
    float centre = options.half_pixel() ? 0.5f : 0.0f;
    for (int64_t i = 0; i < length; ++i)
      resized.sources.push_back(
          locate((static_cast<float>(i) + centre) * scale, options));
  }
  return {node.toChannelsLast(sample(node, input, axes))};
}

static Results convertResizeBilinear(Node &node) {
  return resize<schema::ResizeBilinearOptions>(
      node, resizeLinear, [](float centre, const auto &options) {
        return options.half_pixel() ? centre - 0.5f : centre;
      });
}

static Results convertResizeNearest(Node &node) {
  return resize<schema::ResizeNearestOptions>(
      node, resizeNearest, [](float centre, const auto &options) {
        return options.align_corners() ? std::round(centre) : centre;
      });
}

template <typename Options, decltype(depthToSpace) shuffle>
static Results convertShuffle(Node &node) {
  int64_t block = node.getOptions<Options>().block();
  Value input = getMap(node, "an input", node.input(0));
  return {node.toChannelsLast(
      shuffle(node, input, block, block, BlockOrder::BlockFirst))};
}

ArrayRef<Converter> tflite::getSpatialConverters() {
  static constexpr Converter converters[] = {
      {"AVERAGE_POOL_2D", 1, convertPool<graph::Pooling::Mean>,
       Domain::OutputNumbers},
      {"CONV_2D", 2, convertConv},
      {"Convolution2DTransposeBias", 3, convertTransposeConvBias},
      {"DEPTHWISE_CONV_2D", 2, convertDepthwiseConv},
      {"DEPTH_TO_SPACE", 1,
       convertShuffle<schema::DepthToSpaceOptions, depthToSpace>,
       Domain::Codes},
      {"L2_POOL_2D", 1, convertPool<graph::Pooling::Mean, true>},
      {"MAX_POOL_2D", 1, convertPool<graph::Pooling::Max>,
       Domain::OutputNumbers},
      {"MaxPoolingWithArgmax2D", 1, convertPoolWithArgmax},
      {"MaxUnpooling2D", 2, convertUnpool},
      {"RESIZE_BILINEAR", 2, convertResizeBilinear, Domain::OutputNumbers},
      {"RESIZE_NEAREST_NEIGHBOR", 2, convertResizeNearest, Domain::Codes},
      {"SPACE_TO_DEPTH", 1,
       convertShuffle<schema::SpaceToDepthOptions, spaceToDepth>,
       Domain::Codes},
      {"TRANSPOSE_CONV", 3, convertTransposeConv},
  };
  return converters;
}
