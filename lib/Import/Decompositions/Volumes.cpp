//===- Volumes.cpp - Windows over one to three axes -----------------------===//
//
// A row is a map of one row. A volume is a batch of planes, and the taps along
// its depth are further input channels, which a view finds in the neighbouring
// planes. So both run on the schedules of 2-D layers.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

/// Applies `compute`, which takes an NCHW map and its weights, to rows.
static Value onRows(NodeBuilder &b, Value input, Value weights,
                    function_ref<Value(Value, Value)> compute) {
  input = insertAxis(b, input, kH);
  Value result = compute(input, weights ? insertAxis(b, weights, kH) : nullptr);
  return squeeze(b, result, kH);
}

/// Returns the planes of `volume`, each with the channels of all the taps of
/// one of the windows along its `depth`. Those of a group stay together.
static Value unfoldDepth(NodeBuilder &b, Value volume, const WindowAxis &depth,
                         int64_t groups) {
  ArrayRef<int64_t> shape = getShape(volume);
  if (groups < 1 || shape[kC] % groups != 0)
    b.refuse("cannot divide {0} input channels into {1} groups", shape[kC],
             groups);
  if (depth.size == 1 && depth.stride == 1 && depth.before + depth.after == 0)
    return b.toPlanes(volume);
  Value taps = padAxis(b, b.transpose(volume, {0, 2, 1, 3, 4}), 1, depth.before,
                       depth.after);
  taps = b.unfold(taps, 1, depth.size, depth.stride, depth.dilation);
  if (b.hasFailed())
    return volume;
  int64_t planes = shape[kN] * getShape(taps)[1];
  if (groups > 1)
    taps =
        b.transpose(b.reshape(taps, {planes, depth.size, groups,
                                     shape[kC] / groups, shape[3], shape[4]}),
                    {0, 2, 1, 3, 4, 5});
  return b.reshape(taps, {planes, depth.size * shape[kC], shape[3], shape[4]});
}

Value convc::convolve(NodeBuilder &b, Value input, Value weights, Value bias,
                      ArrayRef<WindowAxis> axes, int64_t groups) {
  if (b.hasFailed())
    return input;
  auto convolveMap = [&](Value map, Value filter) {
    return b.conv2d(map, filter, bias, toWindow(axes), groups);
  };
  if (axes.size() < 3)
    return axes.size() == 2 ? convolveMap(input, weights)
                            : onRows(b, input, weights, convolveMap);
  ArrayRef<int64_t> shape = getShape(input), filter = getShape(weights);
  if (groups < 1 || shape[kC] / groups != filter[kC])
    b.refuse(
        "weights of shape {0} in {1} group(s) do not fit {2} input channels",
        formatShape(filter), groups, shape[kC]);
  Value planes = unfoldDepth(b, input, axes.front(), groups);
  weights = b.reshape(b.transpose(weights, {0, 2, 1, 3, 4}),
                      {filter[0], filter[2] * filter[1], filter[3], filter[4]});
  return b.toVolume(convolveMap(planes, weights), shape[kN]);
}

Value convc::convolveTransposed(NodeBuilder &b, Value input, Value weights,
                                Value bias, ArrayRef<WindowAxis> axes,
                                int64_t groups) {
  if (b.hasFailed())
    return input;
  auto convolveMap = [&](Value map, Value filter) {
    return transposedConv2d(b, map, filter, bias, toWindow(axes), groups);
  };
  if (axes.size() < 3)
    return axes.size() == 2 ? convolveMap(input, weights)
                            : onRows(b, input, weights, convolveMap);
  ArrayRef<int64_t> filter = getShape(weights);
  int64_t batch = getShape(input)[kN], stride = axes.front().stride;
  if (getShape(input)[kC] != filter[0])
    b.refuse("expected {0} input channels for weights of shape {1}, found {2}",
             filter[0], formatShape(filter), getShape(input)[kC]);
  Phases depth(b, axes.front(), 2, input, weights);
  Value planes = unfoldDepth(b, input, depth.window, groups);
  if (b.hasFailed() ||
      (bias && !b.expectShape("a bias", bias, groups * filter[1])))
    return input;

  int64_t taps = depth.window.size, outputs = filter[1];
  weights = b.reshape(weights, {groups, filter[0] / groups, outputs, taps,
                                stride, filter[3], filter[4]});
  weights = b.transpose(reverseAxis(b, weights, 3), {0, 3, 1, 4, 2, 5, 6});
  weights = b.reshape(
      weights, {taps * filter[0], stride * outputs, filter[3], filter[4]});
  if (bias)
    bias = b.reshape(b.broadcast(b.reshape(bias, {groups, 1, outputs}),
                                 {groups, stride, outputs}),
                     groups * stride * outputs);
  Value result = convolveMap(planes, weights);
  if (b.hasFailed())
    return input;
  // Each phase of a plane becomes a plane.
  Shape shape(getShape(result));
  if (groups > 1)
    result = b.transpose(b.reshape(result, {shape[kN], groups, stride, outputs,
                                            shape[kH], shape[kW]}),
                         {0, 2, 1, 3, 4, 5});
  result = b.reshape(
      result, {shape[kN] * stride, groups * outputs, shape[kH], shape[kW]});
  return sliceAxis(b, b.toVolume(result, batch), 2, depth.start, depth.length);
}

// A maximum and both means are separable.
Value convc::pool(NodeBuilder &b, Pooling kind, Value input,
                  ArrayRef<WindowAxis> axes, bool ceil) {
  if (b.hasFailed())
    return input;
  auto poolMap = [&](Value map, Value) {
    return b.pool2d(kind, map, toWindow(axes), ceil);
  };
  if (axes.size() < 3)
    return axes.size() == 2 ? poolMap(input, nullptr)
                            : onRows(b, input, nullptr, poolMap);
  int64_t batch = getShape(input)[kN];
  Value volume = b.toVolume(poolMap(b.toPlanes(input), nullptr), batch);
  const WindowAxis &depth = axes.front();
  if (b.hasFailed() ||
      (depth.size == 1 && depth.stride == 1 && depth.before + depth.after == 0))
    return volume;
  Shape shape(getShape(volume));
  Value columns =
      b.reshape(volume, {batch, shape[kC], shape[2], shape[3] * shape[4]});
  columns = b.pool2d(kind, columns, toWindow({depth, WindowAxis()}), ceil);
  shape[2] = getShape(columns)[kH];
  // This way round, the next layer finds planes.
  return b.toVolume(b.toPlanes(b.reshape(columns, shape)), batch);
}
