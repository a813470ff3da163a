//===- Volumes.cpp - Convolutions of NDHWC volumes ------------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;

/// Convolves input `data` by input 1, whose last two axes are swapped if it is
/// transposed, to the `lengths` that only a transposed one has.
static Results convolveVolume(Node &node, size_t data,
                              ArrayRef<int64_t> lengths) {
  const auto &options = node.getOptions<schema::Conv3DOptions>();
  Value input = node.input(data), weights = node.weights(1, data);
  Shape strides = {options.stride_z(), options.stride_y(), options.stride_x()},
        dilations = {options.dilation_z(), options.dilation_y(),
                     options.dilation_x()};
  if (!node.expectRank("an input", input, 5) ||
      !node.expectRank("weights", weights, 5) ||
      !node.expectLengths("kernel sizes", getShape(weights).take_front(3), 1) ||
      !node.expectLengths("strides", strides, 1) ||
      !node.expectLengths("dilations", dilations, 1))
    return {};
  bool same = isSame(node, options.padding());
  WindowAxes axes;
  for (int axis : {0, 1, 2}) {
    WindowAxis &own = axes.emplace_back(
        WindowAxis{getShape(weights)[axis], strides[axis], dilations[axis]});
    if (!lengths.empty())
      cropTransposed(own, getShape(input)[axis + 1], lengths[axis], same);
    else if (same)
      own.padSame(getShape(input)[axis + 1]);
  }
  input = node.transpose(input, {0, 4, 1, 2, 3});
  weights = node.transpose(weights, {4, 3, 0, 1, 2});
  Value result = (lengths.empty() ? convolve : convolveTransposed)(
      node, input, weights, node.bias(std::max<size_t>(data, 1) + 1, data, 1),
      axes, 1);
  return {node.transpose(node.activate(result, options.activation()),
                         {0, 2, 3, 4, 1})};
}

static Results convertConv(Node &node) { return convolveVolume(node, 0, {}); }

static Results convertTransposeConv(Node &node) {
  Shape shape = node.getIntegers(0, "the output shape");
  if (shape.size() != 5)
    node.refuse("expected an output shape of rank 5, found {0}",
                formatShape(shape));
  if (!node.expectLengths("an output shape", shape, 1))
    return {};
  return convolveVolume(node, 2, ArrayRef(shape).slice(1, 3));
}

ArrayRef<Converter> tflite::getVolumeConverters() {
  static constexpr Converter converters[] = {
      {"CONV_3D", 2, convertConv},
      {"CONV_3D_TRANSPOSE", 3, convertTransposeConv},
  };
  return converters;
}
