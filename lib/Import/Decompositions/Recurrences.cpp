//===- Recurrences.cpp - Recurrent layers ---------------------------------===//
//
// The inputs of all steps are multiplied at once. The steps are then one
// `graph.recur` if that can compute them, and are otherwise unrolled. Either
// way a unit's gates are neighbours, as that operation has them.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

namespace {
class LayerBuilder {
public:
  LayerBuilder(NodeBuilder &b, const Recurrence &layers)
      : b(b), layers(layers), count(std::ssize(layers.isReversed)),
        isGru(layers.cell == Cell::Gru), isLstm(layers.cell == Cell::Lstm),
        gates(isLstm  ? 4
              : isGru ? 3
                      : 1),
        columns(gates == 1 ? 1 : 4) {}

  RecurrentStates build(Value input);

private:
  bool check(Value input);
  Value interleave(Value rows, int64_t gap);
  Value getBias();
  Value multiplyInputs(Value input);
  Value orient(Value sequences);
  Value getFirst(Value state, int64_t length);
  Value pick(Value all, int64_t index, int64_t axis = 0) {
    return squeeze(b, b.slice(all, axis, index, 1), axis);
  }
  Value getLast(Value states);
  std::pair<Value, Value> runInOneKernel(Value inputs, Value weights);
  std::pair<Value, Value> unroll(Value inputs, Value weights, int64_t layer);
  void step(Value inputs, Value weights, int64_t layer, Value &hidden,
            Value &memory);

  NodeBuilder &b;
  const Recurrence &layers;
  int64_t count;
  bool isGru, isLstm;
  /// The gates that the model has, and those of `graph.recur`.
  int64_t gates, columns;
  /// `outputs` is the length of the hidden state, which a projection changes.
  int64_t steps = 0, batch = 0, units = 0, outputs = 0;
};
} // namespace

bool LayerBuilder::check(Value input) {
  if (!b.expectRank("an input", input, 3) ||
      !b.expectRank("recurrent weights", layers.stateWeights, 3))
    return false;
  steps = getShape(input)[0];
  batch = getShape(input)[1];
  units = getShape(layers.stateWeights)[1] / gates;
  outputs = layers.projection ? getShape(layers.stateWeights)[2] : units;
  b.expectLengths("the steps, the batch and the units", {steps, batch, units},
                  1);
  auto expect = [&](StringRef name, Value tensor, ArrayRef<int64_t> shape) {
    if (tensor)
      b.expectShape(name, tensor, shape);
  };
  int64_t rows = gates * units;
  expect("weights", layers.inputWeights, {count, rows, getShape(input)[2]});
  expect("recurrent weights", layers.stateWeights, {count, rows, outputs});
  for (Value bias : {layers.inputBias, layers.stateBias, layers.normScales})
    expect("a bias", bias, {count, rows});
  expect("a first hidden state", layers.hidden, {count, batch, outputs});
  expect("a first cell state", layers.memory, {count, batch, units});
  expect("sequence lengths", layers.lengths, batch);
  expect("peepholes", layers.peepholes, {count, 3 * units});
  expect("a projection", layers.projection, {count, outputs, units});
  expect("a projection's bias", layers.projectionBias, {count, outputs});
  return !b.hasFailed();
}

/// Returns weights or a bias as layers x units x columns x the rest. A GRU
/// keeps the two parts of its last gate apart, so these get zeros in column
/// `gap`.
Value LayerBuilder::interleave(Value rows, int64_t gap) {
  Value split = reshapeInferring(b, rows, {count, gates, units, -1});
  if (isGru) {
    Value last = padAxis(b, b.slice(split, 1, 2, 1), 1, 3 - gap, gap - 2);
    split = b.concat({b.slice(split, 1, 0, 2), last}, 1);
  }
  return b.transpose(split, {0, 2, 1, 3});
}

/// Returns the sum of both biases as layers x 1 x units x columns, or null.
Value LayerBuilder::getBias() {
  Value sum = layers.inputBias ? interleave(layers.inputBias, 2) : nullptr;
  if (layers.stateBias) {
    Value own = interleave(layers.stateBias, 3);
    sum = sum ? b.add(sum, own) : own;
  }
  return sum ? b.reshape(sum, {count, 1, units, columns}) : nullptr;
}

/// Returns steps x layers x batch x units x columns.
Value LayerBuilder::multiplyInputs(Value input) {
  int64_t width = count * units * columns;
  Value weights =
      reshapeInferring(b, interleave(layers.inputWeights, 2), {width, -1});
  Value sums = b.matmul(input, transposeMatrices(b, weights));
  if (Value bias = layers.normScales ? nullptr : getBias())
    sums = b.add(sums, b.reshape(bias, width));
  return b.transpose(b.reshape(sums, {steps, batch, count, units, columns}),
                     {0, 2, 1, 3, 4});
}

/// Reverses the steps of the layers that run backwards.
Value LayerBuilder::orient(Value sequences) {
  if (!llvm::is_contained(layers.isReversed, true))
    return sequences;
  SmallVector<Value> parts;
  for (int64_t layer : llvm::seq(count)) {
    Value own = b.slice(sequences, 1, layer, 1);
    if (layers.isReversed[layer])
      own = layers.lengths ? reverseSequences(b, own, layers.lengths, 0, 2)
                           : reverseAxis(b, own, 0);
    parts.push_back(own);
  }
  return b.concat(parts, 1);
}

Value LayerBuilder::getFirst(Value state, int64_t length) {
  return state ? state
               : b.broadcast(b.constant(0, {}, b.getF32()),
                             {count, batch, length});
}

Value LayerBuilder::getLast(Value states) {
  if (!layers.lengths)
    return pick(states, steps - 1);
  Value last = b.sub(layers.lengths, b.scalar(1, layers.lengths));
  return squeeze(
      b, b.gatherElements(states, b.reshape(last, {1, 1, batch, 1}), 0), 0);
}

std::pair<Value, Value> LayerBuilder::runInOneKernel(Value inputs,
                                                     Value weights) {
  Value first = insertAxis(b, getFirst(layers.hidden, units), 3);
  if (isLstm)
    first =
        b.concat({first, insertAxis(b, getFirst(layers.memory, units), 3)}, 3);
  Value states =
      b.create<RecurOp>(inputs, {}, b.getF32(), layers.cell, inputs, weights,
                        first, llvm::APFloat(layers.memoryClip), ValueRange());
  return {pick(states, 0, 4), isLstm ? pick(states, 1, 4) : nullptr};
}

/// Advances the states of one layer, which are batch x units.
void LayerBuilder::step(Value inputs, Value weights, int64_t layer,
                        Value &hidden, Value &memory) {
  auto getOwn = [&](Value all) { return pick(all, layer); };
  auto getColumn = [&](Value all, int64_t column) {
    return pick(all, column, 2);
  };
  auto activate = [&](Value x, int64_t role) {
    if (layers.activate)
      return layers.activate(x, layer, role);
    return b.unary(role == 0                   ? Function::Sigmoid
                   : layers.cell == Cell::Relu ? Function::Relu
                                               : Function::Tanh,
                   x);
  };
  auto clip = [&](Value x, float bound) {
    return bound > 0 ? b.unary(Function::Clip, x, {-bound, bound}) : x;
  };
  Value sums = b.matmul(hidden, b.reshape(weights, {outputs, units * columns}));
  sums = b.add(b.reshape(sums, {batch, units, columns}), inputs);
  auto getGate = [&](int64_t column) {
    Value gate = getColumn(sums, column);
    auto getPart = [&](Value all) {
      return b.slice(getOwn(all), 0, column * units, units);
    };
    if (layers.peepholes && column < 3)
      gate = b.add(gate, b.mul(memory, getPart(layers.peepholes)));
    if (!layers.normScales)
      return gate;
    gate = b.normalize(Normalization::Standard, gate, 1, 1e-8F);
    gate = b.mul(gate, getPart(layers.normScales));
    return layers.inputBias ? b.add(gate, getPart(layers.inputBias)) : gate;
  };

  if (isGru) {
    Value update = activate(getGate(0), 0), reset = activate(getGate(1), 0),
          recalled;
    if (layers.resetsFirst) {
      Value kept = b.mul(reset, hidden);
      kept = b.matmul(kept, getColumn(weights, 2));
      recalled = b.add(kept, getColumn(inputs, 2));
    } else {
      recalled = b.mul(reset, getGate(2));
    }
    Value fresh = activate(b.add(getGate(3), recalled), 1);
    hidden = b.add(fresh, b.mul(update, b.sub(hidden, fresh)));
  } else if (isLstm) {
    Value admitted = activate(getGate(0), 0);
    Value retained = layers.couplesGates
                         ? b.unary(Function::Linear, admitted, {-1, 1})
                         : activate(getGate(2), 0);
    Value fresh = b.mul(admitted, activate(getGate(3), 1));
    memory = clip(b.add(b.mul(retained, memory), fresh), layers.memoryClip);
    Value shown = activate(getGate(1), 0);
    hidden = b.mul(shown, activate(memory, 2));
  } else {
    hidden = activate(getGate(0), 1);
  }
  if (layers.projection) {
    hidden = b.matmul(hidden, transposeMatrices(b, getOwn(layers.projection)));
    if (layers.projectionBias)
      hidden = b.add(hidden, getOwn(layers.projectionBias));
    hidden = clip(hidden, layers.projectionClip);
  }
}

std::pair<Value, Value> LayerBuilder::unroll(Value inputs, Value weights,
                                             int64_t layer) {
  Value hidden = pick(getFirst(layers.hidden, outputs), layer);
  Value memory = pick(getFirst(layers.memory, units), layer);
  weights = pick(weights, layer);
  SmallVector<Value> hiddens, memories;
  for (int64_t time : llvm::seq(steps)) {
    step(pick(pick(inputs, time), layer), weights, layer, hidden, memory);
    hiddens.push_back(b.withRank(hidden, 4));
    memories.push_back(b.withRank(memory, 4));
  }
  hidden = b.concat(hiddens, 0);
  return {hidden, b.concat(memories, 0)};
}

RecurrentStates LayerBuilder::build(Value input) {
  if (!check(input))
    return {input, input, input};
  Value inputs = orient(multiplyInputs(input));
  Value weights = b.transpose(interleave(layers.stateWeights, 3), {0, 3, 1, 2});
  Value hiddens, memories;
  if (units <= RecurOp::kMaxUnits && !layers.peepholes && !layers.normScales &&
      !layers.projection && !layers.activate && !layers.resetsFirst &&
      !layers.couplesGates) {
    std::tie(hiddens, memories) = runInOneKernel(inputs, weights);
  } else if (steps > kMaxTrips) {
    b.refuse(
        "expected at most {0} steps in a layer that is unrolled, found {1}",
        kMaxTrips, steps);
  } else {
    for (int64_t layer : llvm::seq(count)) {
      auto [hidden, memory] = unroll(inputs, weights, layer);
      hiddens = hiddens ? b.concat({hiddens, hidden}, 1) : hidden;
      memories = memories ? b.concat({memories, memory}, 1) : memory;
    }
  }
  if (b.hasFailed())
    return {input, input, input};

  // A sequence that has ended gives zeros.
  auto mask = [&](Value states) {
    if (!layers.lengths)
      return states;
    Value times = makeIota(b, steps, 0, 4, getElementType(layers.lengths));
    Value isRunning =
        compare(b, Operator::Less, times, b.alongAxis(layers.lengths, 2, 4));
    return b.select(isRunning, states, b.scalar(0, states));
  };
  hiddens = mask(hiddens);
  return {orient(hiddens), getLast(hiddens),
          isLstm ? getLast(mask(memories)) : nullptr};
}

RecurrentStates convc::recur(NodeBuilder &b, Value input,
                             const Recurrence &layers) {
  Extents given = b.getExtents(input);
  if (areConstant(given) || given.size() != 3)
    return LayerBuilder(b, layers).build(input);

  // The largest layer serves, if its sequences end where the steps do.
  b.expectFixed(given[2]);
  auto padded = b.ignoreRanges();
  Recurrence whole = layers;
  if (!given[0].isConstant() && !whole.lengths)
    whole.lengths =
        b.broadcast(b.ranges.getScalar(b, given[0]), given[1].getMax());
  for (Value *x : {&input, &whole.hidden, &whole.memory, &whole.lengths})
    if (*x)
      *x = withoutExtents(b, *x);
  RecurrentStates states = LayerBuilder(b, whole).build(input);
  for (Value *x : {&states.outputs, &states.hidden, &states.memory}) {
    if (!*x || b.hasFailed())
      continue;
    Extents extents = b.getExtents(*x);
    extents.end()[-2] = given[1];
    if (x == &states.outputs)
      extents[0] = given[0];
    *x = withExtents(b, *x, extents);
  }
  return states;
}
