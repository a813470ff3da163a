//===- Node.cpp - One ONNX node, as its operator sees it ------------------===//

#include "Node.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace convc::onnx;
using graph::HostTensor;

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Value Node::floatInput(size_t index) {
  Value value = input(index);
  if (value && !getElementType(value).isF32())
    refuse("expected floats as input {0}, found {1}", index,
           inputs[index].type.name);
  return value;
}

SmallVector<Value> Node::allInputs() {
  SmallVector<Value> values;
  for (auto [index, tensor] : llvm::enumerate(inputs)) {
    if (tensor.value)
      values.push_back(tensor.value);
    else
      refuse("input {0} is missing", index);
  }
  return values;
}

std::optional<double> Node::getDouble(size_t index) const {
  auto found = model.doubles.find(input(index));
  if (found == model.doubles.end())
    return std::nullopt;
  return found->second;
}

Tensor Node::takeConstant(TensorProto &tensor, StringRef name) {
  std::optional<double> number = getSingleDouble(tensor);
  Expected<HostTensor> content = takeTensor(tensor, model.path, getContext());
  if (!content) {
    refuse("tensor {0}: {1}", quote(name), toString(content.takeError()));
    return {};
  }
  Value value = constant(*content);
  if (number)
    model.doubles[value] = *number;
  return {value, cantFail(DataType::get(tensor.data_type()))};
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

bool Node::has(StringRef attribute) const {
  return llvm::any_of(proto.attribute(), [&](const AttributeProto &candidate) {
    return candidate.name() == attribute;
  });
}

AttributeProto *Node::find(StringRef name, AttributeProto::AttributeType type) {
  for (AttributeProto &attribute : *proto.mutable_attribute()) {
    if (attribute.name() != name)
      continue;
    // The earliest files leave the type out.
    if (!attribute.has_type() || attribute.type() == type)
      return &attribute;
    refuse("expected attribute '{0}' to be {1}, found {2}", name,
           AttributeProto::AttributeType_Name(type),
           AttributeProto::AttributeType_Name(attribute.type()));
  }
  return nullptr;
}

int64_t Node::getInt(StringRef attribute, int64_t fallback) {
  const AttributeProto *found = find(attribute, AttributeProto::INT);
  return found ? found->i() : fallback;
}

int64_t Node::getInt(StringRef attribute) {
  if (!has(attribute))
    refuse("attribute '{0}' is missing", attribute);
  return getInt(attribute, 1);
}

float Node::getFloat(StringRef attribute, float fallback) {
  const AttributeProto *found = find(attribute, AttributeProto::FLOAT);
  return found ? found->f() : fallback;
}

DataType Node::getDataType(StringRef attribute) {
  Expected<DataType> type = DataType::get(getInt(attribute));
  if (type)
    return *type;
  refuse("{0}", toString(type.takeError()));
  return DataType::of(getF32());
}

Tensor Node::getTensor(StringRef attribute) {
  if (AttributeProto *found = find(attribute, AttributeProto::TENSOR))
    return takeConstant(*found->mutable_t(), attribute);
  refuse("attribute '{0}' is missing", attribute);
  return {};
}

StringRef Node::getString(StringRef attribute) {
  const AttributeProto *found = find(attribute, AttributeProto::STRING);
  return found ? StringRef(found->s()) : "";
}

SmallVector<StringRef> Node::getStrings(StringRef attribute) {
  const AttributeProto *found = find(attribute, AttributeProto::STRINGS);
  return found ? llvm::to_vector_of<StringRef>(found->strings())
               : SmallVector<StringRef>();
}

GraphProto *Node::getGraph(StringRef attribute) {
  if (AttributeProto *found = find(attribute, AttributeProto::GRAPH))
    return found->mutable_g();
  refuse("attribute '{0}' is missing", attribute);
  return nullptr;
}

SmallVector<Tensor> Node::importGraph(GraphProto &graph,
                                      ArrayRef<Tensor> arguments) {
  if (std::ssize(arguments) != graph.input_size())
    refuse("expected its graph to have {0} input(s), found {1}",
           arguments.size(), graph.input_size());
  if (hasFailed())
    return {};
  FailureOr<SmallVector<Tensor>> outputs = model.importGraph(graph, arguments);
  if (failed(outputs) || outputs->empty())
    refuse("cannot import its graph {0}", quote(graph.name()));
  return outputs.value_or(SmallVector<Tensor>());
}

Value Node::setOutputs(ArrayRef<Tensor> tensors) {
  if (tensors.empty())
    return refuse("it computes nothing");
  for (const Tensor &tensor : tensors.drop_front())
    moreOutputs.push_back(tensor.value);
  for (const Tensor &tensor : tensors)
    outputTypes.push_back(tensor.type);
  return tensors.front().value;
}

double Node::getScalar(size_t index, StringRef name) {
  std::optional<HostTensor> content =
      evaluateList(name, reshape(input(index), {}));
  return content ? content->get(0) : 0;
}

int64_t Node::getInteger(size_t index, StringRef name) {
  // Nothing that it counts is this large, and sums of two cannot overflow.
  double number = getScalar(index, name);
  return static_cast<int64_t>(std::fmin(std::fmax(number, -0x1p61), 0x1p61));
}

size_t Node::findWord(StringRef attribute, ArrayRef<StringRef> words) {
  const AttributeProto *found = find(attribute, AttributeProto::STRING);
  if (!found || found->s().empty())
    return 0;
  const StringRef *word = llvm::find(words, found->s());
  if (word != words.end())
    return word - words.begin();
  refuse("{0} {1} is not supported; expected one of {2}", attribute,
         quote(found->s()), llvm::join(words, ", "));
  return 0;
}

Shape Node::getInts(StringRef name, std::optional<size_t> index) {
  if (Value value = index ? input(*index) : nullptr) {
    std::optional<HostTensor> content = evaluateList(quote(name), value);
    return content ? content->getIntegers() : Shape();
  }
  const AttributeProto *found = find(name, AttributeProto::INTS);
  return found ? Shape(found->ints().begin(), found->ints().end()) : Shape();
}

SmallVector<double> Node::getFloats(StringRef name,
                                    std::optional<size_t> index) {
  SmallVector<double> values;
  if (Value value = index ? input(*index) : nullptr) {
    if (std::optional<HostTensor> content = evaluateList(quote(name), value))
      for (int64_t i : llvm::seq(content->size()))
        values.push_back(content->get(i));
  } else if (const AttributeProto *found = find(name, AttributeProto::FLOATS)) {
    llvm::append_range(values, found->floats());
  }
  return values;
}

//===----------------------------------------------------------------------===//
// What several families of operators do
//===----------------------------------------------------------------------===//

Shape Node::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  if (llvm::Error error = checkRank(rank)) {
    fail() << toString(std::move(error));
    return {};
  }
  Shape resolved;
  for (int64_t axis : axes) {
    int64_t next = resolveAxis(axis, rank);
    if (llvm::is_contained(resolved, next))
      refuse("axis {0} is named twice", next);
    if (hasFailed())
      return {};
    resolved.push_back(next);
  }
  return resolved;
}

Value Node::computeInFloat(Value input, function_ref<Value(Value)> compute) {
  Type type = getElementType(input);
  if (!type.isF32() && !type.isInteger(8))
    refuse("expected floats or 8-bit integers, found {0}",
           DataType::of(type).name);
  if (hasFailed())
    return input;
  if (type.isF32())
    return compute(input);
  Value one = constant(1, {}, getF32()), zero = scalar(0, input);
  return quantize(compute(dequantize(input, one, zero)), one, zero);
}
