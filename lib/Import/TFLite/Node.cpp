//===- Node.cpp - One operator, while it is imported ----------------------===//

#include "Node.h"

#include "llvm/Support/Endian.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::tflite;

Type tflite::getValueType(Type type) {
  return type.isF16() ? mlir::Float32Type::get(type.getContext()) : type;
}

Node::Node(const NodeBuilder &builder, const tflite::Operator &op,
           Domain domain, ArrayRef<Operand> inputs, ArrayRef<Tensor> outputs,
           ImportGraph importer)
    : NodeBuilder(builder), op(op), inputs(inputs), outputs(outputs),
      importer(importer), domain(domain), seesCodes(domain == Domain::Codes) {
  if (domain == Domain::SharedCodes)
    seesCodes = llvm::all_of(inputs, [&](const Operand &operand) {
      return operand.quantization == getOutput().quantization;
    });
}

const uint8_t *Node::getEmptyTable() {
  static const flatbuffers::DetachedBuffer buffer = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(
        flatbuffers::Offset<void>(builder.EndTable(builder.StartTable())));
    return builder.Release();
  }();
  return buffer.data();
}

//===----------------------------------------------------------------------===//
// Quantisation
//===----------------------------------------------------------------------===//

std::pair<Value, Value> Node::getParameters(const Quantization &quantization,
                                            Value tensor, Type codeType) {
  Shape shape;
  if (quantization.scales.size() > 1) {
    ArrayRef<int64_t> full = getShape(tensor);
    int64_t count = std::ssize(quantization.scales), axis = quantization.axis;
    if (axis >= std::ssize(full) || full[axis] != count)
      fail() << count << " scales do not match axis " << axis << " of "
             << formatShape(full);
    shape.push_back(count);
    shape.append(std::max<int64_t>(std::ssize(full) - axis - 1, 0), 1);
  }
  return {constant(quantization.scales, shape, getF32()),
          constant(quantization.zeroPoints, shape, codeType)};
}

Value Node::toNumbers(const Operand &operand) {
  Value codes = operand.value;
  if (!operand.quantization)
    return codes;
  auto [scale, zero] =
      getParameters(*operand.quantization, codes, getElementType(codes));
  return dequantize(codes, scale, zero);
}

Value Node::input(size_t i) {
  if (domain == Domain::OutputNumbers && inputs[i].quantization)
    return toNumbers({inputs[i].value, getOutput().quantization});
  return seesCodes ? inputs[i].value : toNumbers(inputs[i]);
}

SmallVector<Value> Node::getInputs() {
  SmallVector<Value> values;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (hasInput(i))
      values.push_back(input(i));
    else
      fail() << "input " << i << " is left out";
  }
  return values;
}

Value Node::weights(size_t i, size_t data) {
  Operand operand = inputs[i];
  // The first hybrid models declared their symmetric codes as unsigned.
  if (operand.quantization && getElementType(inputs[data].value).isF32() &&
      getElementType(operand.value).isUnsignedInteger()) {
    Type i8 = getBuilder().getI8Type();
    std::optional<HostTensor> codes = HostTensor::of(operand.value);
    operand.value = codes ? constant(HostTensor(codes->getShape(), i8,
                                                {codes->getBytes().begin(),
                                                 codes->getBytes().end()}))
                          : cast(operand.value, i8);
    llvm::fill(operand.quantization->zeroPoints, 0);
  }
  return toNumbers(operand);
}

Value Node::bias(size_t i, size_t data, size_t weights) {
  if (!hasInput(i))
    return {};
  Value vector = alongAxis(input(i), 0, 1);
  const auto &lhs = inputs[data].quantization,
             &rhs = inputs[weights].quantization;
  Type f32 = getF32();
  if (getElementType(vector) == f32)
    return vector;
  if (!lhs || !rhs || lhs->scales.size() != 1) {
    fail() << "an integer bias needs quantised weights, and an input with one "
              "scale";
    return {};
  }
  // It is added to the integer products, so its unit is theirs.
  auto units = llvm::map_to_vector(
      rhs->scales, [&](double scale) { return scale * lhs->scales.front(); });
  Value scales = constant(units, std::ssize(units), f32);
  return mul(cast(vector, f32), scales);
}

double Node::getZero() const {
  const std::optional<Quantization> &quantization = getOutput().quantization;
  return seesCodes && quantization ? quantization->zeroPoints.front() : 0;
}

SmallVector<Operand> Node::store(ArrayRef<Value> results) {
  if (results.size() != outputs.size())
    fail() << "expected " << results.size() << " output(s), found "
           << outputs.size();
  if (hasFailed())
    return {};
  SmallVector<Operand> stored;
  for (auto [result, output] : llvm::zip_equal(results, outputs)) {
    Value value = result;
    if (!seesCodes && output.quantization && getElementType(value).isF32()) {
      if (llvm::is_contained(output.quantization->scales, 0))
        fail() << "cannot quantise to a scale of zero";
      auto [scale, zero] =
          getParameters(*output.quantization, value, output.type);
      value = quantizeTo(*this, value, scale, zero,
                         std::max<int64_t>(output.bits, 8), /*isSigned=*/true);
    }
    if (getElementType(value) != getValueType(output.type))
      fail() << "it computes " << getElementType(value)
             << ", but its output is declared as " << output.type;
    if (output.bits == 4) {
      value = binary(graph::Operator::Max, value, scalar(-8, value));
      value = binary(graph::Operator::Min, value, scalar(7, value));
    }
    stored.push_back({value, output.quantization});
  }
  return stored;
}

Type Node::getOutputType(size_t i) const {
  return getValueType(outputs[i].type);
}

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

std::optional<HostTensor> Node::evaluateInput(size_t i, StringRef name) {
  return evaluateList("input " + Twine(i) + " (" + name + ")", inputs[i].value);
}

Extents Node::getLengths(size_t i, StringRef name) {
  return hasInput(i) && ranges.symbols.contains(inputs[i].value)
             ? evaluateExtents(name, inputs[i].value)
             : toExtents(getIntegers(i, name));
}

Shape Node::getIntegers(size_t i, StringRef name) {
  if (Type type = getElementType(inputs[i].value); !type.isInteger())
    fail() << "expected integers for " << name << ", found " << type;
  std::optional<HostTensor> data = evaluateInput(i, name);
  if (!data)
    return {};
  // Anything longer is as good as the end of an axis, and sums cannot overflow.
  return llvm::map_to_vector<6>(data->getIntegers(), [](int64_t value) {
    return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  });
}

HostTensor Node::getScalar(size_t i, StringRef name) {
  ArrayRef<int64_t> shape = getShape(inputs[i].value);
  if (countElements(shape) != 1)
    fail() << "expected one number for " << name << ", found a tensor of shape "
           << formatShape(shape);
  std::optional<HostTensor> data = evaluateInput(i, name);
  return data.value_or(HostTensor(Shape(), getF32()));
}

Shape Node::getAxes(size_t i, StringRef name, int64_t rank) {
  Shape axes = getIntegers(i, name);
  for (int64_t &axis : axes)
    axis = resolveAxis(axis, rank);
  return axes;
}

int64_t Node::getAxis(size_t i, int64_t rank) {
  Shape axes = getIntegers(i, "the axis");
  if (axes.size() == 1)
    return resolveAxis(axes.front(), rank);
  fail() << "expected one axis, found [" << axes << "]";
  return 0;
}

Shape Node::getMediaPipeOptions(size_t count) {
  constexpr int64_t kSame = 1, kValid = 2;
  ArrayRef<uint8_t> bytes = getCustomOptions();
  Shape fields(count, 0);
  for (size_t i = 0; i < count && bytes.size() >= 4 * count; ++i)
    fields[i] =
        static_cast<int32_t>(llvm::support::endian::read32le(&bytes[4 * i]));
  if (fields[0] != kSame && fields[0] != kValid)
    refuse("expected custom options that hold a padding and {0} more integers",
           count - 1);
  fields[0] = fields[0] == kSame ? 1 : 0;
  return fields;
}

Value Node::activate(Value value, schema::Activation activation) {
  switch (activation) {
  case schema::Activation::NONE:
    return value;
  case schema::Activation::RELU:
    return unary(Function::Relu, value);
  case schema::Activation::RELU_N1_TO_1:
    return unary(Function::Clip, value, {-1, 1});
  case schema::Activation::RELU6:
    return unary(Function::Clip, value, {0, 6});
  default:
    // TFLite's own kernels only clamp, and would ignore any other function.
    fail() << "expected a fused activation of NONE, RELU, RELU_N1_TO_1 or "
              "RELU6, found the code "
           << static_cast<int>(activation);
    return value;
  }
}
