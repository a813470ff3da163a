//===- Model.cpp - Some nodes as an ONNX file -----------------------------===//
//
// libprotobuf would keep global state beside the host's own copy, so this uses
// protozero, which has none.
//
//===----------------------------------------------------------------------===//

#include "Model.h"

#include <protozero/pbf_builder.hpp>

using namespace convc;
using namespace convc::ort;

namespace {
// The numbers of onnx.proto's fields.
using Tag = protozero::pbf_tag_type;
enum class ModelProto : Tag { IrVersion = 1, Graph = 7, OpsetImport = 8 };
enum class OperatorSetIdProto : Tag { Domain = 1, Version = 2 };
enum class GraphProto : Tag {
  Node = 1,
  Name = 2,
  Initializer = 5,
  Input = 11,
  Output = 12
};
enum class NodeProto : Tag {
  Input = 1,
  Output = 2,
  Name = 3,
  OpType = 4,
  Attribute = 5,
  Domain = 7
};
enum class AttributeProto : Tag {
  Name = 1,
  F = 2,
  I = 3,
  S = 4,
  T = 5,
  Floats = 7,
  Ints = 8,
  Strings = 9,
  Type = 20
};
enum class AttributeType {
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Floats = 6,
  Ints = 7,
  Strings = 8
};
enum class TensorProto : Tag { Dims = 1, DataType = 2, Name = 8, RawData = 9 };
enum class ValueInfoProto : Tag { Name = 1, Type = 2 };
enum class TypeProto : Tag { TensorType = 1 };
enum class TensorTypeProto : Tag { ElemType = 1, Shape = 2 };
enum class TensorShapeProto : Tag { Dim = 1 };
enum class DimensionProto : Tag { Value = 1 };

template <typename Message>
using Writer = protozero::pbf_builder<Message>;
} // namespace

/// The first version in which an initialiser need not be an input.
static constexpr int64_t kLeastIrVersion = 4;

static void writeTensor(Writer<TensorProto> tensor, const std::string &name,
                        ONNXTensorElementDataType type, const Shape &shape,
                        std::string_view bytes) {
  tensor.add_string(TensorProto::Name, name);
  tensor.add_int32(TensorProto::DataType, type);
  tensor.add_packed_int64(TensorProto::Dims, shape.begin(), shape.end());
  tensor.add_bytes(TensorProto::RawData, bytes.data(), bytes.size());
}

static void writeTensor(Writer<TensorProto> tensor, const std::string &name,
                        Ort::ConstValue value) {
  Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  writeTensor(std::move(tensor), name, info.GetElementType(), info.GetShape(),
              {static_cast<const char *>(value.GetTensorRawData()),
               value.GetTensorSizeInBytes()});
}

/// Without a `shape`, the rank is open too.
static void writePort(Writer<ValueInfoProto> info, const Port &port,
                      const Shape *shape = nullptr) {
  info.add_string(ValueInfoProto::Name, port.name);
  Writer<TypeProto> type(info, ValueInfoProto::Type);
  Writer<TensorTypeProto> tensor(type, TypeProto::TensorType);
  tensor.add_int32(TensorTypeProto::ElemType, port.type);
  if (!shape)
    return;
  // A nested writer would leave out a scalar's, which is empty.
  std::string bytes;
  Writer<TensorShapeProto> dimensions(bytes);
  for (int64_t extent : *shape)
    Writer<DimensionProto>(dimensions, TensorShapeProto::Dim)
        .add_int64(DimensionProto::Value, extent);
  tensor.add_message(TensorTypeProto::Shape, bytes);
}

template <typename T>
static T getValue(Ort::ConstOpAttr attribute) {
  T value{};
  Ort::ThrowOnError(attribute.GetValue(value));
  return value;
}

template <typename T>
static std::vector<T> getValues(Ort::ConstOpAttr attribute) {
  std::vector<T> values;
  Ort::ThrowOnError(attribute.GetValueArray(values));
  return values;
}

static AttributeType writeValue(Writer<AttributeProto> &writer,
                                Ort::ConstOpAttr attribute) {
  switch (attribute.GetType()) {
  case ORT_OP_ATTR_FLOAT:
    writer.add_float(AttributeProto::F, getValue<float>(attribute));
    return AttributeType::Float;
  case ORT_OP_ATTR_INT:
    writer.add_int64(AttributeProto::I, getValue<int64_t>(attribute));
    return AttributeType::Int;
  case ORT_OP_ATTR_STRING:
    writer.add_bytes(AttributeProto::S, getValue<std::string>(attribute));
    return AttributeType::String;
  case ORT_OP_ATTR_FLOATS:
    for (float value : getValues<float>(attribute))
      writer.add_float(AttributeProto::Floats, value);
    return AttributeType::Floats;
  case ORT_OP_ATTR_INTS:
    for (int64_t value : getValues<int64_t>(attribute))
      writer.add_int64(AttributeProto::Ints, value);
    return AttributeType::Ints;
  case ORT_OP_ATTR_STRINGS:
    for (const std::string &value : getValues<std::string>(attribute))
      writer.add_bytes(AttributeProto::Strings, value);
    return AttributeType::Strings;
  case ORT_OP_ATTR_TENSOR: {
    Ort::Value value;
    Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(value));
    writeTensor({writer, AttributeProto::T}, "", value.GetConst());
    return AttributeType::Tensor;
  }
  default:
    throw std::runtime_error("cannot read the attribute '" +
                             attribute.GetName() + "'");
  }
}

static void writeNode(Writer<NodeProto> writer, Ort::ConstNode node) {
  writer.add_string(NodeProto::Name, getName(node));
  writer.add_string(NodeProto::OpType, node.GetOperatorType());
  writer.add_string(NodeProto::Domain, node.GetDomain());
  for (Ort::ConstValueInfo input : node.GetInputs())
    writer.add_string(NodeProto::Input, input ? input.GetName() : "");
  for (Ort::ConstValueInfo output : node.GetOutputs())
    writer.add_string(NodeProto::Output, output ? output.GetName() : "");

  // They come in the order of a hash table, and the cache needs the same bytes.
  std::map<std::string, Ort::ConstOpAttr> attributes;
  for (Ort::ConstOpAttr attribute : node.GetAttributes())
    attributes.emplace(attribute.GetName(), attribute);
  for (const auto &[name, attribute] : attributes) {
    Writer<AttributeProto> field(writer, NodeProto::Attribute);
    field.add_string(AttributeProto::Name, name);
    AttributeType type = writeValue(field, attribute);
    field.add_enum(AttributeProto::Type, static_cast<int>(type));
  }
}

static void writeVersions(Writer<ModelProto> &model, int64_t irVersion,
                          const std::map<std::string, int64_t> &opsets) {
  model.add_int64(ModelProto::IrVersion, std::max(irVersion, kLeastIrVersion));
  for (const auto &[domain, version] : opsets) {
    Writer<OperatorSetIdProto> opset(model, ModelProto::OpsetImport);
    opset.add_string(OperatorSetIdProto::Domain, domain);
    opset.add_int64(OperatorSetIdProto::Version, version);
  }
}

static Port getPort(Ort::ConstValueInfo value, const Uses &uses) {
  auto tensor = value.TypeInfo().GetTensorTypeAndShapeInfo();
  return {value.GetName(), tensor.GetElementType(), tensor.GetShape(),
          uses.followsFromShapes(value.GetName())};
}

Model::Model(Ort::ConstGraph source, const Nodes &group, const Uses &uses)
    : description(describe(group)) {
  std::map<std::string, int64_t> opsets;
  for (const Ort::OperatorSet &opset : source.GetOperatorSets())
    opsets.emplace(opset.domain, opset.version);
  Writer<ModelProto> model(body);
  writeVersions(model, source.GetOnnxIRVersion(), opsets);

  Writer<GraphProto> graph(model, ModelProto::Graph);
  graph.add_string(GraphProto::Name, "subgraph");
  std::set<std::string> known;
  for (Ort::ConstNode node : group) {
    for (Ort::ConstValueInfo input : node.GetInputs()) {
      if (!input || !known.insert(input.GetName()).second)
        continue;
      if (!input.IsConstantInitializer()) {
        inputs.push_back(getPort(input, uses));
        continue;
      }
      Ort::ConstValue value{nullptr};
      Ort::ThrowOnError(input.GetInitializer(value));
      if (body.size() + value.GetTensorSizeInBytes() > INT32_MAX)
        throw std::runtime_error("a subgraph's weights may take at most 2 GB");
      writeTensor({graph, GraphProto::Initializer}, input.GetName(), value);
    }
    for (Ort::ConstValueInfo output : node.GetOutputs())
      if (output)
        known.insert(output.GetName());
    writeNode({graph, GraphProto::Node}, node);
  }
  for (Ort::ConstValueInfo output : uses.getOutputs(group))
    writePort({graph, GraphProto::Output},
              outputs.emplace_back(getPort(output, uses)));
}

/// Returns a ModelProto with only what `write` adds to its graph.
template <typename Write>
static std::string writeGraph(Write write) {
  std::string bytes;
  Writer<ModelProto> model(bytes);
  write(Writer<GraphProto>(model, ModelProto::Graph));
  return bytes;
}

std::string Model::declare() const {
  return writeGraph([&](Writer<GraphProto> &&graph) {
    for (const Port &input : inputs)
      writePort({graph, GraphProto::Input}, input);
  });
}

std::string Model::declare(const Bindings &bindings) const {
  return writeGraph([&](Writer<GraphProto> &&graph) {
    for (size_t i = 0; i < inputs.size(); ++i)
      if (const auto &[shape, value] = bindings[i]; value)
        writeTensor({graph, GraphProto::Initializer}, inputs[i].name,
                    inputs[i].type, shape, *value);
      else
        writePort({graph, GraphProto::Input}, inputs[i], &shape);
  });
}

std::string ort::writeProbe(const std::set<std::string> &operators) {
  std::string bytes = writeGraph([&](Writer<GraphProto> &&graph) {
    for (const std::string &kind : operators) {
      writePort({graph, GraphProto::Output},
                {kind, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT});
      Writer<NodeProto> node(graph, GraphProto::Node);
      size_t dot = kind.rfind('.');
      if (dot != std::string::npos)
        node.add_string(NodeProto::Domain, kind.substr(0, dot));
      node.add_string(NodeProto::OpType, kind.substr(dot + 1));
      node.add_string(NodeProto::Output, kind);
    }
  });
  Writer<ModelProto> model(bytes);
  writeVersions(model, kLeastIrVersion, {{"convc", 1}});
  return bytes;
}
