//===- Views.cpp - Reshaping, repeating, joining, splitting ---------------===//

#include "Converters.h"

#include <numeric>

using namespace convc;
using namespace convc::tflite;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static Results convertShape(Node &node) {
  return {
      makeVector(node, node.getExtents(node.input(0)), node.getOutputType())};
}

static Results convertReshape(Node &node) {
  Value input = node.input(0);
  Extents shape;
  if (node.hasInput(1) && getRank(node.input(1)) == 1) {
    shape = node.getLengths(1, "the shape");
  } else {
    shape = toExtents(
        Shape(toArray(node.getOptions<schema::ReshapeOptions>().shape())));
    // This is how old converters spelled a scalar.
    if (shape == Extents{0})
      shape.clear();
  }
  return {reshapeInferring(node, input, shape)};
}

static Results convertExpandDims(Node &node) {
  Value input = node.input(0);
  return {insertAxis(node, input, node.getAxis(1, getRank(input) + 1))};
}

static Results convertSqueeze(Node &node) {
  Value input = node.input(0);
  Shape axes(toArray(node.getOptions<schema::SqueezeOptions>().axes()));
  for (int64_t &axis : axes)
    axis = node.resolveAxis(axis, getRank(input));
  return {squeeze(node, input, axes)};
}

static Results convertTranspose(Node &node) {
  Value input = node.input(0);
  return {node.transpose(input,
                         node.getAxes(1, "the permutation", getRank(input)))};
}

//===----------------------------------------------------------------------===//
// Repetition
//===----------------------------------------------------------------------===//

static Results convertBroadcastTo(Node &node) {
  return {broadcastTo(node, node.input(0), node.getLengths(1, "the shape"))};
}

static Results convertFill(Node &node) {
  return {broadcastTo(node, node.input(1), node.getLengths(0, "the shape"))};
}

static Results convertZerosLike(Node &node) {
  Value input = node.input(0);
  return {broadcastTo(node, node.scalar(0, input), node.getExtents(input))};
}

static Results convertTile(Node &node) {
  return {tile(node, node.input(0), node.getLengths(1, "the repeat counts"))};
}

//===----------------------------------------------------------------------===//
// Joining and splitting
//===----------------------------------------------------------------------===//

static Results convertConcatenation(Node &node) {
  const auto &options = node.getOptions<schema::ConcatenationOptions>();
  SmallVector<Value> inputs = node.getInputs();
  int64_t axis = node.resolveAxis(options.axis(), getRank(inputs.front()));
  return {node.activate(node.concat(inputs, axis), options.activation())};
}

static Results convertPack(Node &node) {
  SmallVector<Value> inputs = node.getInputs();
  int64_t rank = getRank(inputs.front());
  int64_t axis =
      node.resolveAxis(node.getOptions<schema::PackOptions>().axis(), rank + 1);
  for (Value &input : inputs)
    if (node.expectRank("inputs", input, rank))
      input = insertAxis(node, input, axis);
  return {node.concat(inputs, axis)};
}

static Results convertSplit(Node &node) {
  Value input = node.input(1);
  int64_t axis = node.getAxis(0, getRank(input)), count = node.countOutputs();
  if (node.hasFailed())
    return {};
  return split(node, input, axis, count,
               Extents(count, node.getExtents(input)[axis] / count));
}

static Results convertSplitV(Node &node) {
  Value input = node.input(0);
  Extents lengths = node.getLengths(1, "the lengths");
  int64_t axis = node.getAxis(2, getRank(input));
  if (node.hasFailed())
    return {};
  if (auto *rest = llvm::find(lengths, Extent(-1)); rest != lengths.end())
    *rest = node.getExtents(input)[axis] -
            std::accumulate(lengths.begin(), lengths.end(), Extent(1));
  return split(node, input, axis, node.countOutputs(), lengths);
}

static Results convertUnpack(Node &node) {
  Value input = node.input(0);
  int64_t axis = node.resolveAxis(
      node.getOptions<schema::UnpackOptions>().axis(), getRank(input));
  int64_t count = node.countOutputs();
  Results parts = split(node, input, axis, count, Extents(count, 1));
  for (Value &part : parts)
    part = squeeze(node, part, axis);
  return parts;
}

ArrayRef<Converter> tflite::getViewConverters() {
  static constexpr Converter converters[] = {
      {"BROADCAST_TO", 2, convertBroadcastTo, Domain::Codes},
      {"CONCATENATION", 1, convertConcatenation, Domain::SharedCodes},
      {"EXPAND_DIMS", 2, convertExpandDims, Domain::Codes},
      {"FILL", 2, convertFill, Domain::Codes},
      {"PACK", 1, convertPack, Domain::SharedCodes},
      {"RESHAPE", 1, convertReshape, Domain::Codes},
      {"SHAPE", 1, convertShape, Domain::Codes},
      {"SPLIT", 2, convertSplit, Domain::Codes},
      {"SPLIT_V", 3, convertSplitV, Domain::Codes},
      {"SQUEEZE", 1, convertSqueeze, Domain::Codes},
      {"TILE", 2, convertTile, Domain::Codes},
      {"TRANSPOSE", 2, convertTranspose, Domain::Codes},
      {"UNPACK", 1, convertUnpack, Domain::Codes},
      {"ZEROS_LIKE", 1, convertZerosLike},
  };
  return converters;
}
