//===- Reductions.cpp - Reductions and normalisations ---------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;
using graph::Function;
using graph::Reduction;

/// Returns the axes to reduce, which the model may repeat, in ascending order.
static Shape getReducedAxes(Node &node, Value input) {
  Shape axes = node.getAxes(1, "the axes", getRank(input));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return axes;
}

static Value reduce(Node &node, Reduction kind, Value input) {
  Shape axes = getReducedAxes(node, input);
  if (axes.empty())
    return input;
  return node.reduce(kind, input, axes,
                     node.getOptions<schema::ReduceOptions>().keep());
}

template <Reduction kind>
static Results convertReduce(Node &node) {
  return {reduce(node, kind, node.input(0))};
}

template <Extreme extreme>
static Results convertExtreme(Node &node) {
  Value input = node.input(0);
  return {reduceExtreme(node, extreme, input, getReducedAxes(node, input),
                        node.getOptions<schema::ReduceOptions>().keep())};
}

static Results convertCumsum(Node &node) {
  const auto &options = node.getOptions<schema::CumsumOptions>();
  Value input = node.input(0);
  return {accumulate(node, Reduction::Sum, input,
                     node.getAxis(1, getRank(input)), options.exclusive(),
                     options.reverse())};
}

template <Extreme extreme>
static Results convertArgExtreme(Node &node) {
  Value input = node.input(0);
  Value position = findExtreme(node, extreme, input,
                               node.getAxis(1, getRank(input)), /*keep=*/false);
  return {node.cast(position, node.getOutputType())};
}

static int64_t getLastAxis(Node &node, Value input) {
  return node.resolveAxis(-1, getRank(input));
}

static Results convertSoftmax(Node &node) {
  Value input = node.input(0);
  if (float beta = node.getOptions<schema::SoftmaxOptions>().beta(); beta != 1)
    input = node.unary(Function::Linear, input, {beta, 0});
  return {node.normalize(graph::Normalization::Softmax, input,
                         getLastAxis(node, input))};
}

static Results convertLogSoftmax(Node &node) {
  Value input = node.input(0);
  return {logSoftmax(node, input, getLastAxis(node, input))};
}

static Results convertL2Normalization(Node &node) {
  constexpr double kLeastNorm = 1e-6;
  Value input = node.input(0);
  Value squares = node.unary(Function::Square, input);
  Value sum = node.reduce(Reduction::Sum, squares, getLastAxis(node, input),
                          /*keep=*/true);
  Value norm = node.unary(Function::Sqrt, sum);
  norm = node.binary(graph::Operator::Max, norm, node.scalar(kLeastNorm, norm));
  return {node.div(input, norm)};
}

static Results convertLocalResponseNormalization(Node &node) {
  const auto &options = node.getOptions<schema::LrnOptions>();
  Value input = node.input(0);
  return {normalizeLocalResponse(
      node, input, getRank(input) - 1, 2 * int64_t{options.radius()} + 1,
      options.bias(), options.alpha(), options.beta())};
}

ArrayRef<Converter> tflite::getReductionConverters() {
  static constexpr Converter converters[] = {
      {"ARG_MAX", 2, convertArgExtreme<Extreme::Greatest>, Domain::Codes},
      {"ARG_MIN", 2, convertArgExtreme<Extreme::Least>, Domain::Codes},
      {"CUMSUM", 2, convertCumsum},
      {"L2_NORMALIZATION", 1, convertL2Normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", 1, convertLocalResponseNormalization},
      {"LOG_SOFTMAX", 1, convertLogSoftmax},
      {"MEAN", 2, convertReduce<Reduction::Mean>},
      {"REDUCE_ALL", 2, convertExtreme<Extreme::Least>},
      {"REDUCE_ANY", 2, convertExtreme<Extreme::Greatest>},
      {"REDUCE_MAX", 2, convertExtreme<Extreme::Greatest>},
      {"REDUCE_MIN", 2, convertExtreme<Extreme::Least>},
      {"REDUCE_PROD", 2, convertReduce<Reduction::Product>},
      {"SOFTMAX", 1, convertSoftmax},
      {"SUM", 2, convertReduce<Reduction::Sum>},
  };
  return converters;
}
