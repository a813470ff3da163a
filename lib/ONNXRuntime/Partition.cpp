//===- Partition.cpp - Which nodes can run together -----------------------===//

#include "Partition.h"

#include <algorithm>

using namespace convc;
using namespace convc::ort;

using Values = std::vector<Ort::ConstValueInfo>;

std::string ort::getName(Ort::ConstNode node) {
  std::string name = node.GetName();
  if (!name.empty())
    return name;
  return node.GetOperatorType() + "#" + std::to_string(node.GetId());
}

std::string ort::describe(const Nodes &group) {
  std::string first = "'" + getName(group.front()) + "'";
  if (group.size() == 1)
    return "node " + first;
  return std::to_string(group.size()) + " nodes from " + first + " to '" +
         getName(group.back()) + "'";
}

std::string ort::getOperator(Ort::ConstNode node) {
  std::string domain = node.GetDomain();
  return (domain.empty() ? "" : domain + ".") + node.GetOperatorType();
}

/// Leaves out the optional values that a node does not have.
static Values dropAbsent(Values values) {
  std::erase_if(values, [](Ort::ConstValueInfo value) { return !value; });
  return values;
}

/// Includes the values that the node's own graphs read.
static Values getInputs(Ort::ConstNode node) {
  Values inputs = node.GetInputs();
  std::ranges::copy(node.GetImplicitInputs(), std::back_inserter(inputs));
  return dropAbsent(std::move(inputs));
}

static bool fitsPlan(Ort::ConstValueInfo value) {
  Ort::ConstTypeInfo type = value.TypeInfo();
  if (!type || type.GetONNXType() != ONNX_TYPE_TENSOR)
    return false;
  Ort::ConstTensorTypeAndShapeInfo tensor = type.GetTensorTypeAndShapeInfo();
  if (value.IsConstantInitializer())
    return tensor.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING;
  switch (tensor.GetElementType()) {
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    return std::ranges::count(tensor.GetShape(), 0) == 0;
  default:
    return false;
  }
}

bool ort::isCandidate(Ort::ConstNode node) {
  // A subgraph's outputs take their shapes from its plan.
  static const std::set<std::string> kSizedByData = {
      "Compress", "NonMaxSuppression", "NonZero", "Unique"};
  return !kSizedByData.contains(getOperator(node)) &&
         node.GetEpName().empty() && node.GetSubgraphs().empty() &&
         std::ranges::all_of(getInputs(node), fitsPlan) &&
         std::ranges::all_of(dropAbsent(node.GetOutputs()), fitsPlan);
}

/// Each node joins the earliest group that all of its inputs are ready for.
/// That gives the fewest groups.
std::vector<Nodes>
ort::partition(const Nodes &nodes,
               const std::function<bool(Ort::ConstNode)> &isSupported) {
  // The CPU's turns are the even ones, and the groups run in between.
  std::map<std::string, size_t> turns;
  std::vector<Nodes> groups;
  for (Ort::ConstNode node : nodes) {
    size_t turn = 0;
    for (Ort::ConstValueInfo input : getInputs(node))
      turn = std::max(turn, turns[input.GetName()]);
    if (isSupported(node)) {
      turn += 1 - turn % 2;
      groups.resize(std::max(groups.size(), turn / 2 + 1));
      groups[turn / 2].push_back(node);
    } else {
      turn += turn % 2;
    }
    for (Ort::ConstValueInfo output : dropAbsent(node.GetOutputs()))
      turns[output.GetName()] = turn;
  }
  return groups;
}

Uses::Uses(const Nodes &nodes) {
  for (Ort::ConstNode node : nodes) {
    Values inputs = getInputs(node);
    for (Ort::ConstValueInfo input : inputs)
      ++counts[input.GetName()];

    std::string kind = getOperator(node);
    auto isKnown = [&](Ort::ConstValueInfo input) {
      return input.IsConstantInitializer() ||
             followsFromShapes(input.GetName());
    };
    if (kind == "Shape" || kind == "Size" ||
        (isCandidate(node) && !kind.starts_with("Random") &&
         std::ranges::all_of(inputs, isKnown)))
      for (Ort::ConstValueInfo output : dropAbsent(node.GetOutputs()))
        fromShapes.insert(output.GetName());
  }
}

Values Uses::getOutputs(const Nodes &group) const {
  Uses within(group);
  Values outputs;
  for (Ort::ConstNode node : group)
    for (Ort::ConstValueInfo output : dropAbsent(node.GetOutputs()))
      if (auto all = counts.find(output.GetName());
          output.IsGraphOutput() ||
          (all != counts.end() && all->second > within.counts[all->first]))
        outputs.push_back(output);
  return outputs;
}
