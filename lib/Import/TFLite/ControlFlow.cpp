//===- ControlFlow.cpp - Branches and loops -------------------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;

static Results convertIf(Node &node) {
  const auto &options = node.getOptions<schema::IfOptions>();
  SmallVector<Value> inputs = node.getInputs();
  ArrayRef<Value> arguments = ArrayRef(inputs).drop_front();
  if (std::optional<bool> known = decide(node, inputs.front()))
    return node.importGraph(
        *known ? options.then_graph() : options.else_graph(), arguments);
  Results chosen = node.importGraph(options.then_graph(), arguments);
  return selectOutcome(node, inputs.front(), chosen,
                       node.importGraph(options.else_graph(), arguments));
}

/// It is unrolled.
static Results convertWhile(Node &node) {
  const auto &options = node.getOptions<schema::WhileOptions>();
  SmallVector<Value> state = node.getInputs();
  for (int64_t i = 0; !node.hasFailed(); ++i) {
    SmallVector<Value> condition =
        node.importGraph(options.condition_graph(), state);
    std::optional<bool> runs =
        condition.size() == 1 ? decide(node, condition.front()) : std::nullopt;
    if (runs == false)
      break;
    if (!runs)
      node.refuse(
          "its condition must be one value that is known at compile time; "
          "if an input decides it, fix that with --input-value");
    else if (i == kMaxTrips)
      node.refuse("a loop may have at most {0} iterations", kMaxTrips);
    state = node.importGraph(options.body_graph(), state);
  }
  return state;
}

ArrayRef<Converter> tflite::getControlFlowConverters() {
  static constexpr Converter converters[] = {
      {"IF", 1, convertIf, Domain::Codes},
      {"WHILE", 1, convertWhile, Domain::Codes},
  };
  return converters;
}
