//===- Functions.cpp - The functions that a model defines -----------------===//

#include "Functions.h"

#include "Additions.pb.h"
#include "Topology.h"

#include "llvm/ADT/StringSet.h"

using namespace convc;
using namespace convc::onnx;

/// Returns the newer fields of `message`, or none if they are damaged.
template <typename Additions, typename Message>
static Additions getAdditions(const Message &message) {
  Additions fields;
  return fields.ParseFromString(message.unknown_fields()) ? fields
                                                          : Additions();
}

Functions::Functions(const ModelProto &model) {
  for (const FunctionProto &function : model.functions())
    functions[{function.domain(), function.name(),
               getAdditions<additions::Function>(function).overload()}] =
        &function;
}

const FunctionProto *Functions::find(const NodeProto &call) const {
  auto found = functions.find({call.domain(), call.op_type(),
                               getAdditions<additions::Node>(call).overload()});
  return found == functions.end() ? nullptr : found->second;
}

/// Resolves the references to `attributes` in `graph`, and leaves out the
/// inputs that are `absent`.
static void substitute(GraphProto &graph,
                       const llvm::StringMap<AttributeProto> &attributes,
                       const llvm::StringSet<> &absent) {
  for (NodeProto &node : *graph.mutable_node()) {
    for (std::string &input : *node.mutable_input())
      if (absent.contains(input))
        input.clear();
    google::protobuf::RepeatedPtrField<AttributeProto> own;
    own.Swap(node.mutable_attribute());
    for (AttributeProto &attribute : own) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g())
          substitute(*attribute.mutable_g(), attributes, absent);
        *node.add_attribute() = std::move(attribute);
      } else if (auto found = attributes.find(attribute.ref_attr_name());
                 found != attributes.end()) {
        (*node.add_attribute() = found->second).set_name(attribute.name());
      }
    }
  }
}

GraphProto convc::onnx::instantiate(const FunctionProto &function,
                                    const NodeProto &call) {
  llvm::StringMap<AttributeProto> attributes;
  for (const AttributeProto &attribute : call.attribute())
    attributes.try_emplace(attribute.name(), attribute);
  auto newer = getAdditions<additions::Function>(function);
  for (const std::string &bytes : newer.defaults())
    if (AttributeProto attribute; attribute.ParseFromString(bytes))
      attributes.try_emplace(attribute.name(), attribute);

  GraphProto graph;
  graph.set_name(function.name());
  llvm::StringSet<> absent;
  for (int index : llvm::seq(function.input_size())) {
    if (index < call.input_size() && !call.input(index).empty())
      graph.add_input()->set_name(function.input(index));
    else
      absent.insert(function.input(index));
  }
  for (const std::string &output : function.output())
    graph.add_output()->set_name(output);
  *graph.mutable_node() = function.node();
  substitute(graph, attributes, absent);
  // Errors name the call as well.
  for (NodeProto &node : *graph.mutable_node())
    node.set_name(getName(call).str() + "/" + getName(node).str());
  return graph;
}
