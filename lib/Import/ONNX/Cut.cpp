//===- Cut.cpp - Applies --inputs -----------------------------------------===//

#include "Topology.h"

using namespace convc;
using namespace convc::onnx;

template <typename Field, typename Predicate>
static void eraseIf(Field &field, Predicate predicate) {
  field.erase(std::remove_if(field.begin(), field.end(), predicate),
              field.end());
}

static ValueInfoProto declare(const GraphProto &graph,
                              const std::string &name) {
  for (const auto *list :
       {&graph.input(), &graph.value_info(), &graph.output()})
    for (const ValueInfoProto &declared : *list)
      if (declared.name() == name &&
          declared.type().tensor_type().elem_type() != 0)
        return declared;
  ValueInfoProto input;
  input.set_name(name);
  TypeProto::Tensor &type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TensorProto::FLOAT);
  for (const TensorProto &initializer : graph.initializer())
    if (initializer.name() == name) {
      type.set_elem_type(initializer.data_type());
      TensorShapeProto &shape = *type.mutable_shape();
      for (int64_t length : initializer.dims())
        shape.add_dim()->set_dim_value(length);
    }
  return input;
}

void convc::onnx::cutAbove(GraphProto &graph, ArrayRef<std::string> tensors) {
  if (tensors.empty())
    return;
  auto isCut = [&](const auto &tensor) {
    return llvm::is_contained(tensors, tensor.name());
  };
  google::protobuf::RepeatedPtrField<ValueInfoProto> inputs;
  for (const std::string &name : tensors)
    *inputs.Add() = declare(graph, name);
  eraseIf(*graph.mutable_input(), isCut);
  eraseIf(*graph.mutable_initializer(), isCut);
  inputs.MergeFrom(graph.input());
  graph.mutable_input()->Swap(&inputs);
  for (NodeProto &node : *graph.mutable_node())
    for (std::string &output : *node.mutable_output())
      if (llvm::is_contained(tensors, output))
        output.clear();
}

void convc::onnx::dropUnreadInputs(GraphProto &graph, int kept,
                                   ArrayRef<NodeProto *> nodes,
                                   ArrayRef<std::string> outputs) {
  llvm::StringSet<> read(llvm::from_range, outputs);
  for (int index : llvm::seq(kept))
    read.insert(graph.input(index).name());
  for (const NodeProto *node : nodes)
    read.insert_range(node->input());
  eraseIf(*graph.mutable_input(), [&](const ValueInfoProto &input) {
    return !read.contains(input.name());
  });
}
