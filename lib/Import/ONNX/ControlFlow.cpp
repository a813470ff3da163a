//===- ControlFlow.cpp - Branches and loops -------------------------------===//
//
// A plan is a fixed list of dispatches. So loops are unrolled, and where a
// condition depends on data, both outcomes are computed and one is selected.
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Replaces each of `others` with that of `chosen` where `condition` holds.
static void choose(Node &n, Value condition, ArrayRef<Tensor> chosen,
                   MutableArrayRef<Tensor> others) {
  auto getValues = [](ArrayRef<Tensor> tensors) {
    return llvm::map_to_vector(tensors, std::mem_fn(&Tensor::value));
  };
  for (auto [tensor, value] :
       llvm::zip(others, selectOutcome(n, condition, getValues(chosen),
                                       getValues(others))))
    tensor.value = value;
}

static Value importIf(Node &n) {
  auto importBranch = [&](bool side) {
    GraphProto *branch = n.getGraph(side ? "then_branch" : "else_branch");
    return branch ? n.importGraph(*branch) : SmallVector<Tensor>();
  };
  if (std::optional<bool> known = decide(n, n.input()))
    return n.setOutputs(importBranch(*known));
  SmallVector<Tensor> chosen = importBranch(true),
                      outputs = importBranch(false);
  choose(n, n.input(), chosen, outputs);
  return n.setOutputs(outputs);
}

namespace {
/// The state of a loop, and what its iterations have produced.
struct Unrolling {
  /// Imports an iteration, and returns the `leading` outputs before its state.
  SmallVector<Tensor> iterate(ArrayRef<Tensor> arguments, size_t leading);
  /// Returns the results of every iteration for one output, along a new `axis`.
  Tensor stack(size_t output, int64_t axis, bool isReversed) const;

  Node &n;
  const GraphProto &body;
  SmallVector<Tensor> state;
  SmallVector<SmallVector<Tensor>, 0> produced;
};
} // namespace

SmallVector<Tensor> Unrolling::iterate(ArrayRef<Tensor> arguments,
                                       size_t leading) {
  if (std::ssize(produced) == kMaxTrips)
    n.refuse("a loop may have at most {0} iterations", kMaxTrips);
  GraphProto copy = body;
  SmallVector<Tensor> outputs = n.importGraph(copy, arguments);
  if (outputs.size() < leading + state.size())
    n.refuse("expected its body to have at least {0} outputs, found {1}",
             leading + state.size(), outputs.size());
  if (n.hasFailed())
    return {};
  state.assign(ArrayRef(outputs).slice(leading, state.size()));
  produced.emplace_back(ArrayRef(outputs).drop_front(leading + state.size()));
  outputs.truncate(leading);
  return outputs;
}

Tensor Unrolling::stack(size_t output, int64_t axis, bool isReversed) const {
  const Tensor &first = produced.front()[output];
  axis = n.resolveAxis(axis, getRank(first.value) + 1);
  SmallVector<Value> parts;
  for (ArrayRef<Tensor> iteration : produced)
    if (n.expectShape("each iteration's output", iteration[output].value,
                      getShape(first.value)))
      parts.push_back(insertAxis(n, iteration[output].value, axis));
  if (isReversed)
    std::ranges::reverse(parts);
  return {n.hasFailed() ? first.value : n.concat(parts, axis), first.type};
}

/// Returns `count` inputs from `first`. What the body captures comes after
/// them.
static SmallVector<Tensor> getInputs(Node &n, int64_t first, int64_t count) {
  SmallVector<Tensor> tensors;
  for (int64_t index = first; index < first + count && !n.hasFailed();
       ++index) {
    if (n.input(index))
      tensors.push_back(n.inputs[index]);
    else
      n.refuse("input {0} is missing", index);
  }
  return tensors;
}

static Value importLoop(Node &n) {
  GraphProto *body = n.getGraph("body");
  if (!body)
    return nullptr;
  Unrolling loop{n, *body, getInputs(n, 2, body->input_size() - 2)};
  int64_t count = n.input(0) ? n.getInteger(0, "the trip count") : INT64_MAX;
  DataType boolean = cantFail(DataType::get(TensorProto::BOOL));
  Value running = n.input(1) ? n.input(1) : n.constant(1, {}, n.getUInt8());
  for (int64_t i = 0; i < count && !n.hasFailed(); ++i) {
    std::optional<bool> runs = decide(n, running);
    if (runs == false)
      break;
    if (!runs &&
        (count > kMaxTrips || body->output_size() > std::ssize(loop.state) + 1))
      return n.refuse(
          "its condition depends on the model's inputs, so it needs a "
          "trip count of at most {0}, and no scan outputs",
          kMaxTrips);
    SmallVector<Tensor> before = loop.state;
    SmallVector<Tensor> arguments = {
        {n.integers(i, {}), DataType::of(n.getI64())}, {running, boolean}};
    arguments.append(before);
    SmallVector<Tensor> condition = loop.iterate(arguments, 1);
    if (n.hasFailed() || !n.input(1))
      continue;
    Value next = condition.front().value;
    if (!runs) {
      choose(n, running, loop.state, before);
      loop.state = before;
      next = n.binary(Operator::Min, n.reshape(running, {}), next);
    }
    running = next;
  }
  if (n.hasFailed())
    return nullptr;
  SmallVector<Tensor> outputs = loop.state;
  if (loop.produced.empty() && n.countOutputs() > std::ssize(outputs))
    return n.refuse("it has scan outputs, but no iteration");
  for (size_t output = 0;
       !loop.produced.empty() && output < loop.produced[0].size(); ++output)
    outputs.push_back(loop.stack(output, 0, /*isReversed=*/false));
  return n.setOutputs(outputs);
}

static void checkScan(Node &n) {
  if (n.getOpset() < 9)
    n.refuse("Scan is supported from opset 9");
}

static Value importScan(Node &n) {
  GraphProto *body = n.getGraph("body");
  int64_t count = n.getInt("num_scan_inputs");
  if (!body || count < 1 || count > body->input_size())
    return n.refuse("its body cannot take {0} scan input(s)", count);
  Unrolling loop{n, *body, getInputs(n, 0, body->input_size() - count)};
  SmallVector<Tensor> scanned = getInputs(n, std::ssize(loop.state), count);
  auto getEntry = [&](StringRef list, size_t index) {
    Shape values = n.getInts(list);
    return index < values.size() ? values[index] : 0;
  };
  Shape axes, lengths;
  for (auto [index, input] : llvm::enumerate(scanned)) {
    axes.push_back(n.resolveAxis(getEntry("scan_input_axes", index),
                                 getRank(input.value)));
    if (n.hasFailed())
      return nullptr;
    lengths.push_back(getShape(input.value)[axes.back()]);
    if (getEntry("scan_input_directions", index) != 0)
      input.value = reverseAxis(n, input.value, axes.back());
  }
  if (n.hasFailed() || !llvm::all_equal(lengths) || lengths.front() == 0)
    return n.refuse("expected its scan inputs to have one positive length");

  for (int64_t i = 0; i < lengths.front() && !n.hasFailed(); ++i) {
    SmallVector<Tensor> arguments = loop.state;
    for (auto [input, axis] : llvm::zip_equal(scanned, axes))
      arguments.push_back(
          {squeeze(n, n.slice(input.value, axis, i, 1), axis), input.type});
    loop.iterate(arguments, 0);
  }
  if (n.hasFailed())
    return nullptr;
  SmallVector<Tensor> outputs = loop.state;
  for (size_t output : llvm::seq(loop.produced.front().size()))
    outputs.push_back(
        loop.stack(output, getEntry("scan_output_axes", output),
                   getEntry("scan_output_directions", output) != 0));
  return n.setOutputs(outputs);
}

ArrayRef<OperatorRow> convc::onnx::getControlFlowOperators() {
  static constexpr OperatorRow rows[] = {
      {"If", 1, importIf},
      {"Loop", 0, importLoop},
      {"Scan", 0, importScan, checkScan},
  };
  return rows;
}
