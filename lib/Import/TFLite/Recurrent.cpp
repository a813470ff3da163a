//===- Recurrent.cpp - Recurrent layers over sequences --------------------===//
//
// A state that is a variable starts from zeros in every run, as it does in
// LiteRT once the variables are reset.
//
//===----------------------------------------------------------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;
using graph::Cell;
using graph::Function;

/// Returns input `i` as that of one layer, or null.
static Value getLayerInput(Node &node, size_t i) {
  return node.hasInput(i) ? insertAxis(node, node.weights(i, 0), 0) : nullptr;
}

/// Runs `layer` over input 0 with `activation` for a tanh, and returns its
/// outputs.
static Value run(Node &node, Recurrence layer, schema::Activation activation,
                 bool isTimeMajor) {
  if (layer.cell == Cell::Tanh && activation == schema::Activation::RELU)
    layer.cell = Cell::Relu;
  else if (activation != schema::Activation::TANH)
    layer.activate = [&](Value x, int64_t, int64_t role) {
      return role == 0 ? node.unary(Function::Sigmoid, x)
                       : node.activate(x, activation);
    };
  auto orient = [&](Value x) {
    return isTimeMajor ? x : node.transpose(x, {1, 0, 2});
  };
  if (!node.expectRank("an input", node.input(0), 3))
    return node.input(0);
  return orient(
      squeeze(node, recur(node, orient(node.input(0)), layer).outputs, 1));
}

namespace {
/// The inputs of one direction of an LSTM. `first` is that of the input gate's
/// weights, and the other gates follow as forget, cell and output.
struct LstmInputs {
  /// Joins what `read` gives for each gate, in the order of `Recurrence`.
  Value joinGates(size_t inputGate, ArrayRef<size_t> others,
                  function_ref<Value(size_t)> read, bool isScale = false) const;
  template <typename Options>
  Value run(const Options &options, bool isReversed) const;

  Node &node;
  size_t first, states;
  std::optional<size_t> norms;
};
} // namespace

// A layer without an input gate takes one less its forget gate. That is the
// sigmoid of the negated sum.
Value LstmInputs::joinGates(size_t inputGate, ArrayRef<size_t> others,
                            function_ref<Value(size_t)> read,
                            bool isScale) const {
  if (llvm::none_of(others, [&](size_t i) { return node.hasInput(i); }))
    return nullptr;
  bool isCoupled = !node.hasInput(first);
  SmallVector<size_t> order = {isCoupled ? inputGate + 1 : inputGate};
  llvm::append_range(order, others);
  SmallVector<Value> parts;
  for (size_t i : order) {
    if (!node.hasInput(i))
      node.refuse("input {0} is left out", i);
    Value part = node.hasFailed() ? nullptr : read(i);
    if (node.hasFailed())
      return nullptr;
    parts.push_back(part);
  }
  if (isCoupled && !isScale)
    parts.front() = node.unary(Function::Neg, parts.front());
  return insertAxis(node, node.concat(parts, 0), 0);
}

template <typename Options>
Value LstmInputs::run(const Options &options, bool isReversed) const {
  auto readWeights = [&](size_t i) { return node.weights(i, 0); };
  auto join = [&](size_t gate, function_ref<Value(size_t)> read,
                  bool isScale = false) {
    return joinGates(gate, {gate + 3, gate + 1, gate + 2}, read, isScale);
  };
  size_t peephole = first + 8, bias = first + 11, projection = first + 15;
  Recurrence layer{
      .cell = Cell::Lstm,
      .isReversed = {isReversed},
      .inputWeights = join(first, readWeights),
      .stateWeights = join(first + 4, readWeights),
      .hidden = getLayerInput(node, states),
      .memory = getLayerInput(node, states + 1),
      .peepholes =
          joinGates(peephole, {peephole + 2, peephole + 1}, readWeights),
      .normScales =
          norms ? join(*norms, readWeights, /*isScale=*/true) : nullptr,
      .projection = getLayerInput(node, projection),
      .projectionBias = getLayerInput(node, projection + 1),
      .memoryClip = options.cell_clip(),
      .projectionClip = options.projection_clip()};
  if (!layer.inputWeights || !layer.stateWeights)
    node.refuse("the weights of its gates are left out");
  if ((layer.normScales || layer.projection) && !node.getOutputType().isF32())
    node.refuse("an integer LSTM with a projection or norms is not supported");
  layer.inputBias =
      join(bias, [&](size_t i) { return node.bias(i, 0, i - bias + first); });
  return node.hasFailed()
             ? node.input(0)
             : ::run(node, layer, options.activation(), options.time_major());
}

static Results convertLstm(Node &node) {
  return {LstmInputs{node, 1, 18, 20}.run(
      node.getOptions<schema::LstmOptions>(), false)};
}

static Results convertBidirectionalLstm(Node &node) {
  const auto &options = node.getOptions<schema::BidirectionalLstmOptions>();
  if (node.hasInput(39))
    node.refuse("an auxiliary input is not supported");
  Results both = {LstmInputs{node, 1, 35}.run(options, false),
                  LstmInputs{node, 18, 37}.run(options, true)};
  return options.joins_outputs() ? Results{node.concat(both, 2)} : both;
}

static Results convertRnn(Node &node) {
  const auto &options = node.getOptions<schema::RnnOptions>();
  return {run(node,
              {.cell = Cell::Tanh,
               .isReversed = {false},
               .inputWeights = getLayerInput(node, 1),
               .stateWeights = getLayerInput(node, 2),
               .inputBias = getLayerInput(node, 3),
               .hidden = getLayerInput(node, 4)},
              options.activation(), options.time_major())};
}

ArrayRef<Converter> tflite::getRecurrentConverters() {
  static constexpr Converter converters[] = {
      {"BIDIRECTIONAL_SEQUENCE_LSTM", 1, convertBidirectionalLstm,
       Domain::Numbers, nullptr, /*resetsState=*/true},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", 1, convertLstm, Domain::Numbers, nullptr,
       /*resetsState=*/true},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", 3, convertRnn, Domain::Numbers, nullptr,
       /*resetsState=*/true},
  };
  return converters;
}
