//===- Recurrent.cpp - RNN, GRU and LSTM ----------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Gives `layers` the node's activations and clip, unless they are the usual
/// ones.
static void readActivations(Node &n, Recurrence &layers) {
  SmallVector<StringRef> usual = {"Sigmoid", "Tanh", "Tanh"};
  usual.truncate(layers.cell == Cell::Lstm ? 3 : 2);
  if (layers.cell == Cell::Tanh)
    usual.erase(usual.begin());
  size_t each = usual.size(), count = each * layers.isReversed.size();
  SmallVector<StringRef> names = n.getStrings("activations");
  // An RNN's default has two names, whatever its direction.
  if (!names.empty() && names.size() < count) {
    n.refuse("expected {0} activations, found {1}", count, names.size());
    return;
  }
  for (size_t i = names.size(); i < count; ++i)
    names.push_back(usual[i % each]);
  names.truncate(count);
  if (each == 1 && llvm::all_equal(names) &&
      names[0].equals_insensitive("Relu")) {
    layers.cell = Cell::Relu;
    usual = {"Relu"};
  }
  float clip = n.getFloat("clip", 0);
  if (clip == 0 && llvm::all_of(llvm::seq(count), [&](size_t i) {
        return names[i].equals_insensitive(usual[i % each]);
      }))
    return;

  layers.activate = [&n, names, each, clip,
                     alphas = n.getFloats("activation_alpha"),
                     betas = n.getFloats("activation_beta")](
                        Value x, int64_t layer, int64_t role) {
    if (clip > 0 && role < 2)
      x = n.unary(Function::Clip, x, {-clip, clip});
    // The constants go, in order, to the functions that take any.
    ArrayRef<double> alphasLeft = alphas, betasLeft = betas;
    Value result;
    for (StringRef name :
         ArrayRef(names).take_front(layer * each + (each == 1 ? 0 : role) + 1))
      result = activate(n, name, x, alphasLeft, betasLeft);
    return result;
  };
}

template <Cell cell>
static Value importRecurrent(Node &n) {
  Recurrence layers{
      .cell = cell,
      .isReversed = n.getChoice<SmallVector<bool, 2>>(
          "direction", {{"forward", {false}},
                        {"reverse", {true}},
                        {"bidirectional", {false, true}}}),
      .inputWeights = n.floatInput(1),
      .stateWeights = n.floatInput(2),
      .peepholes = cell == Cell::Lstm ? n.floatInput(7) : nullptr,
      .resetsFirst = cell == Cell::Gru && !n.getFlag("linear_before_reset"),
      .couplesGates = cell == Cell::Lstm && n.getFlag("input_forget")};
  readActivations(n, layers);
  bool isBatchFirst = n.getFlag("layout");
  auto swap = [&](Value x) {
    return x && isBatchFirst ? n.transpose(x, {1, 0, 2}) : x;
  };
  Value x = swap(n.floatInput());
  layers.hidden = swap(n.floatInput(5));
  if (cell == Cell::Lstm)
    layers.memory = swap(n.floatInput(6));
  if (Value bias = n.floatInput(3); bias && n.expectRank("a bias", bias, 2)) {
    int64_t half = getShape(bias)[1] / 2;
    layers.inputBias = n.slice(bias, 1, 0, half);
    layers.stateBias = n.slice(bias, 1, half, getShape(bias)[1] - half);
  }
  if (Value lengths = n.input(4); lengths && n.expectRank("an input", x, 3)) {
    std::optional<HostTensor> known = n.evaluateIfCheap(lengths);
    if (!known || !llvm::all_of(known->getIntegers(), [&](int64_t length) {
          return n.getExtents(x)[0] == length;
        }))
      layers.lengths = n.cast(lengths, n.getI32());
  }

  RecurrentStates states = recur(n, x, layers);
  n.moreOutputs = {swap(states.hidden)};
  if (cell == Cell::Lstm)
    n.moreOutputs.push_back(swap(states.memory));
  return isBatchFirst ? n.transpose(states.outputs, {2, 0, 1, 3})
                      : states.outputs;
}

/// Its weights are transposed codes, with a scale and a zero point for each
/// layer or each column. The activations are not rounded.
static Value importQuantizedLstm(Node &n) {
  SmallVector<Value> operands;
  for (size_t index : llvm::seq<size_t>(8))
    operands.push_back(n.input(index));
  for (size_t index : {1, 2}) {
    Value scale = n.floatInput(6 + 2 * index),
          zeroPoint = n.input(7 + 2 * index);
    if (!scale || !zeroPoint || getRank(scale) == 0 ||
        getShape(scale) != getShape(zeroPoint))
      return n.refuse("expected scales and zero points for input {0}", index);
    Extents shape = {getShape(scale).front(), 1, -1};
    scale = reshapeInferring(n, scale, shape);
    operands[index] = transposeMatrices(
        n, n.dequantize(operands[index], scale,
                        reshapeInferring(n, zeroPoint, shape)));
  }
  return importAs(n, "LSTM", operands);
}

ArrayRef<OperatorRow> convc::onnx::getRecurrentOperators() {
  static constexpr OperatorRow rows[] = {
      {"GRU", 3, importRecurrent<Cell::Gru>},
      {"LSTM", 3, importRecurrent<Cell::Lstm>},
      {"RNN", 3, importRecurrent<Cell::Tanh>},
      {"com.microsoft.DynamicQuantizeLSTM", 3, importQuantizedLstm},
  };
  return rows;
}
