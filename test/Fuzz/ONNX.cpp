//===- ONNX.cpp - Fuzzes the ONNX importer --------------------------------===//
//
// Protobuf prefixes each message with its length, so few mutations of bytes
// leave a model that parses. Most mutations here change one field instead.
//
//===----------------------------------------------------------------------===//

#include "Model.h"

#include "onnx.pb.h"

#include <cmath>
#include <random>

using namespace convc;
using namespace onnx;

namespace {
class Mutator {
public:
  Mutator(GraphProto &graph, unsigned seed) : graph(graph), random(seed) {}

  /// Returns a number below `count`.
  int draw(size_t count) { return static_cast<int>(random() % count); }
  void mutate();

private:
  int64_t drawInteger();
  float drawFloat();
  std::string drawName();
  /// Returns an element of a repeated field, which may be a new one.
  template <typename Field>
  auto &pick(Field *field) {
    bool isNew = field->empty() || draw(8) == 0;
    return isNew ? *field->Add() : *field->Mutable(draw(field->size()));
  }
  /// Likewise, but may drop the last element first.
  template <typename Field>
  auto &resizeAndPick(Field *field) {
    if (!field->empty() && draw(8) == 0)
      field->RemoveLast();
    return pick(field);
  }

  void mutate(TensorProto &tensor);
  void mutate(TypeProto::Tensor &type);
  void mutate(AttributeProto &attribute);
  void mutate(NodeProto &node);

  GraphProto &graph;
  std::minstd_rand random;
};
} // namespace

static constexpr int kDataTypes = 27;

int64_t Mutator::drawInteger() {
  if (draw(4) != 0)
    return draw(10) - 3;
  uint64_t edge = (uint64_t{1} << draw(64)) + draw(3) - 1;
  return static_cast<int64_t>(draw(4) == 0 ? -edge : edge);
}

float Mutator::drawFloat() {
  constexpr std::array kEdges = {NAN, INFINITY, -INFINITY, 1e-40F, 0.5F};
  return draw(2) == 0 ? kEdges[draw(kEdges.size())]
                      : static_cast<float>(drawInteger());
}

std::string Mutator::drawName() {
  std::vector<std::string> names = {""};
  for (const ValueInfoProto &input : graph.input())
    names.push_back(input.name());
  for (const TensorProto &initializer : graph.initializer())
    names.push_back(initializer.name());
  for (const NodeProto &node : graph.node())
    llvm::append_range(names, node.output());
  return names[draw(names.size())];
}

/// Keeps the size of the data right, so that the operators get to see it.
void Mutator::mutate(TensorProto &tensor) {
  constexpr int64_t kMaxBytes = 1024;
  std::string &data = *tensor.mutable_raw_data();
  Shape before(tensor.dims().begin(), tensor.dims().end());
  int64_t count = std::max<int64_t>(countElements(before), 1);
  int64_t width = std::clamp<int64_t>(std::ssize(data) / count, 1, 8);
  if (int choice = draw(8); choice == 0) {
    tensor.set_data_type(draw(kDataTypes));
    data.resize(std::min(count, kMaxBytes) << draw(4));
  } else if (choice < 3) {
    resizeAndPick(tensor.mutable_dims()) = drawInteger();
    count = countElements(Shape(tensor.dims().begin(), tensor.dims().end()));
    data.resize(std::clamp<int64_t>(count, 0, kMaxBytes) * width);
  } else if (std::ssize(data) >= width) {
    int64_t bits = tensor.data_type() == TensorProto::FLOAT
                       ? std::bit_cast<int32_t>(drawFloat())
                       : drawInteger();
    std::memcpy(&data[draw(data.size() / width) * width], &bits, width);
  }
}

void Mutator::mutate(TypeProto::Tensor &type) {
  if (draw(4) == 0)
    type.set_elem_type(draw(kDataTypes));
  else
    resizeAndPick(type.mutable_shape()->mutable_dim())
        .set_dim_value(drawInteger());
}

void Mutator::mutate(AttributeProto &attribute) {
  switch (attribute.type()) {
  case AttributeProto::INT:
    return attribute.set_i(drawInteger());
  case AttributeProto::FLOAT:
    return attribute.set_f(drawFloat());
  case AttributeProto::INTS:
    resizeAndPick(attribute.mutable_ints()) = drawInteger();
    return;
  case AttributeProto::FLOATS:
    resizeAndPick(attribute.mutable_floats()) = drawFloat();
    return;
  case AttributeProto::TENSOR:
    return mutate(*attribute.mutable_t());
  case AttributeProto::GRAPH:
    return Mutator(*attribute.mutable_g(), random()).mutate();
  default:
    attribute.Clear();
  }
}

void Mutator::mutate(NodeProto &node) {
  static const SmallVector<std::string> operators = listONNXOperators();
  switch (draw(6)) {
  case 0: {
    StringRef name = operators[draw(operators.size())];
    size_t dot = name.rfind('.') + 1;
    node.set_domain(name.take_front(dot).rtrim('.').str());
    return node.set_op_type(name.drop_front(dot).str());
  }
  case 1: {
    std::string name = drawName();
    resizeAndPick(node.mutable_input()) = name;
    return;
  }
  case 2:
    node.add_output("extra" + std::to_string(draw(100)));
    return pick(graph.mutable_output()).set_name(*node.output().rbegin());
  default:
    return mutate(pick(node.mutable_attribute()));
  }
}

void Mutator::mutate() {
  switch (draw(8)) {
  case 0:
  case 1:
    return mutate(pick(graph.mutable_initializer()));
  case 2:
    return mutate(
        *pick(graph.mutable_input()).mutable_type()->mutable_tensor_type());
  case 3: {
    // Repeats a node on other inputs, which makes chains.
    NodeProto node = pick(graph.mutable_node());
    pick(node.mutable_input()) = drawName();
    std::string output = "copy" + std::to_string(draw(100));
    pick(node.mutable_output()) = output;
    pick(graph.mutable_output()).set_name(output);
    *graph.add_node() = std::move(node);
    return;
  }
  default:
    return mutate(pick(graph.mutable_node()));
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  ModelProto model;
  if (seed % 4 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, maxSize);
  Mutator(*model.mutable_graph(), seed).mutate();
  if (!model.SerializeToArray(data, static_cast<int>(maxSize)))
    return LLVMFuzzerMutate(data, size, maxSize);
  return model.ByteSizeLong();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::checkImport(importONNX, {data, size});
  return 0;
}
