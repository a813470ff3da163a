//===- Topology.cpp - Which nodes to import, and when ---------------------===//

#include "Topology.h"

#include "convc/Support/Diagnostics.h"

#include "llvm/ADT/MapVector.h"

using namespace convc;
using namespace convc::onnx;

std::string convc::onnx::getOperatorName(const NodeProto &node) {
  if (node.domain().empty() || node.domain() == "ai.onnx")
    return node.op_type();
  return node.domain() + "." + node.op_type();
}

StringRef convc::onnx::getName(const NodeProto &node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0)
                                                       : node.name();
}

Location convc::onnx::getLocation(const NodeProto &node, MLIRContext *context) {
  return getNodeLocation(context, getName(node), node.op_type());
}

SmallVector<std::string> convc::onnx::getOutputNames(const GraphProto &graph) {
  return llvm::map_to_vector(
      graph.output(), [](const ValueInfoProto &port) { return port.name(); });
}

bool convc::onnx::defines(const GraphProto &graph, StringRef tensor) {
  auto isNamed = [&](const auto &other) { return other.name() == tensor; };
  return !tensor.empty() &&
         (llvm::any_of(graph.input(), isNamed) ||
          llvm::any_of(graph.initializer(), isNamed) ||
          llvm::any_of(graph.node(), [&](const NodeProto &node) {
            return llvm::is_contained(node.output(), tensor);
          }));
}

llvm::StringSet<> convc::onnx::findCaptured(const GraphProto &graph) {
  llvm::StringSet<> captured;
  captured.insert_range(getOutputNames(graph));
  for (const NodeProto &node : graph.node()) {
    captured.insert_range(node.input());
    for (const AttributeProto &attribute : node.attribute())
      captured.insert_range(findCaptured(attribute.g()).keys());
  }
  for (const ValueInfoProto &input : graph.input())
    captured.erase(input.name());
  for (const TensorProto &initializer : graph.initializer())
    captured.erase(initializer.name());
  for (const NodeProto &node : graph.node())
    for (const std::string &output : node.output())
      captured.erase(output);
  return captured;
}

//===----------------------------------------------------------------------===//
// Topology
//===----------------------------------------------------------------------===//

Topology::Topology(GraphProto &graph, MLIRContext *context,
                   const llvm::StringSet<> &outer)
    : graph(graph), context(context), sources(outer) {
  for (NodeProto &node : *graph.mutable_node())
    for (const AttributeProto &attribute : node.attribute())
      for (const auto &captured : findCaptured(attribute.g()))
        node.add_input(captured.getKey().str());
  for (const ValueInfoProto &input : graph.input())
    sources.insert(input.name());
  for (const TensorProto &initializer : graph.initializer())
    sources.insert(initializer.name());
  for (NodeProto &node : *graph.mutable_node())
    for (const std::string &output : node.output())
      if (!output.empty())
        producers.try_emplace(output, &node);
}

FailureOr<llvm::DenseSet<NodeProto *>>
Topology::findNeeded(ArrayRef<std::string> outputs) const {
  llvm::StringSet<> defined = sources;
  for (const NodeProto &node : graph.node())
    for (const std::string &output : node.output())
      if (!output.empty() && !defined.insert(output).second)
        return emitError(getLocation(node, context))
               << "tensor " << quote(output) << " is defined twice";

  llvm::DenseSet<NodeProto *> needed;
  SmallVector<NodeProto *> pending;
  auto need = [&](StringRef tensor) {
    if (NodeProto *node = producers.lookup(tensor);
        node && needed.insert(node).second)
      pending.push_back(node);
    return defined.contains(tensor);
  };
  for (const std::string &output : outputs)
    if (!need(output))
      return emitError(mlir::UnknownLoc::get(context))
             << "no node computes the output " << quote(output);
  while (!pending.empty()) {
    const NodeProto &node = *pending.pop_back_val();
    for (const std::string &input : node.input())
      if (!input.empty() && !need(input))
        return emitError(getLocation(node, context))
               << "it reads " << quote(input)
               << ", which no node, input or dense initialiser gives";
  }
  return needed;
}

FailureOr<SmallVector<NodeProto *>>
Topology::sort(ArrayRef<std::string> outputs) const {
  FailureOr<llvm::DenseSet<NodeProto *>> waiting = findNeeded(outputs);
  if (failed(waiting))
    return failure();

  SmallVector<NodeProto *> sorted;
  // The nodes being visited, each with its next input. A graph can be deeper
  // than the call stack.
  llvm::MapVector<NodeProto *, int> path;
  for (NodeProto &root : *graph.mutable_node()) {
    if (waiting->erase(&root))
      path.insert({&root, 0});
    while (!path.empty()) {
      auto &[node, next] = path.back();
      if (next == node->input_size()) {
        sorted.push_back(node);
        path.pop_back();
        continue;
      }
      const std::string &input = node->input(next++);
      NodeProto *producer = producers.lookup(input);
      if (path.contains(producer))
        return emitError(getLocation(*node, context))
               << "the graph has a cycle: input " << quote(input)
               << " depends on this node's own output";
      if (waiting->erase(producer))
        path.insert({producer, 0});
    }
  }
  return sorted;
}
