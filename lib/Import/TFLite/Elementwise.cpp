//===- Elementwise.cpp - Activations and arithmetic -----------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;
using graph::Function;
using Binary = graph::Operator;

//===----------------------------------------------------------------------===//
// Functions of one number
//===----------------------------------------------------------------------===//

/// The node has already converted the input, and will convert the result.
static Results convertIdentity(Node &node) { return {node.input(0)}; }

template <Function function, int... constants>
static Results convertUnary(Node &node) {
  return {
      node.unary(function, node.input(0), {static_cast<float>(constants)...})};
}

static Results convertGelu(Node &node) {
  bool isApproximate = node.getOptions<schema::GeluOptions>().approximate();
  return {node.unary(isApproximate ? Function::GeluTanh : Function::Gelu,
                     node.input(0))};
}

static Results convertLeakyRelu(Node &node) {
  return {node.unary(Function::LeakyRelu, node.input(0),
                     node.getOptions<schema::LeakyReluOptions>().slope())};
}

static Results convertSign(Node &node) {
  return {getSign(node, node.input(0))};
}
static Results convertNot(Node &node) { return {isZero(node, node.input(0))}; }

/// Truncates `floats` to the nearest integers that the output can hold. As in
/// LiteRT, a NaN becomes the greatest.
static Value saturate(Node &node, Value floats) {
  Type type = node.getOutputType();
  float count = std::exp2(static_cast<float>(node.getOutput().bits));
  float least = type.isUnsignedInteger() ? 0 : -count / 2, end = least + count;
  Value fits = node.binary(Binary::Less, floats, node.scalar(end, floats));
  Value clipped =
      node.unary(Function::Clip, floats, {least, std::nextafter(end, 0.0F)});
  Value integers = node.cast(clipped, type);
  return node.select(node.cast(fits, node.getUInt8()), integers,
                     node.scalar(end - 1.0, integers));
}

static Results convertCast(Node &node) {
  Value input = node.input(0);
  const Tensor &output = node.getOutput();
  if (output.type.isF16())
    return {roundToHalf(node, input)};
  if (output.isBoolean)
    input = isZero(node, isZero(node, input));
  else if (getElementType(input).isF32() && output.type.isInteger())
    return {saturate(node, input)};
  Value result = node.cast(input, node.getOutputType());
  bool isShort = output.type.isInteger() && output.bits == 16;
  return {isShort ? wrapBits(node, result, 16, /*isSigned=*/true) : result};
}

//===----------------------------------------------------------------------===//
// Functions of several numbers
//===----------------------------------------------------------------------===//

static Value combine(Node &node, Binary kind) {
  Value lhs = node.input(0);
  return node.binary(kind, lhs, node.input(1));
}

template <Binary kind>
static Results convertBinary(Node &node) {
  return {combine(node, kind)};
}

template <Binary kind, typename Options>
static Results convertActivated(Node &node) {
  return {node.activate(combine(node, kind),
                        node.getOptions<Options>().activation())};
}

static Results convertSquaredDifference(Node &node) {
  return {node.unary(Function::Square, combine(node, Binary::Sub))};
}

static Results convertAddN(Node &node) {
  SmallVector<Value> terms = node.getInputs();
  Value sum = terms.front();
  for (Value term : llvm::drop_begin(terms))
    sum = node.add(sum, term);
  return {sum};
}

/// Compares input `first` with the other one.
template <Binary kind, size_t first>
static Results convertComparison(Node &node) {
  Value lhs = node.input(first);
  return {node.cast(node.binary(kind, lhs, node.input(1 - first)),
                    node.getOutputType())};
}

template <size_t first>
static Results convertAtMost(Node &node) {
  Value lhs = node.input(first);
  return {compareAtMost(node, lhs, node.input(1 - first))};
}

static Results convertNotEqual(Node &node) {
  return {isZero(node, combine(node, Binary::Equal))};
}

template <decltype(floorDivide) divide>
static Results convertFloored(Node &node) {
  Value lhs = node.input(0);
  return {divide(node, lhs, node.input(1))};
}

/// Here a vector of conditions is along the first axis.
static Results convertSelectRows(Node &node) {
  Value condition = node.input(0), lhs = node.input(1), rhs = node.input(2);
  if (getRank(condition) == 1)
    condition = node.alongAxis(condition, 0, getRank(lhs));
  return {node.select(condition, lhs, rhs)};
}

static Results convertSelect(Node &node) {
  Value condition = node.input(0), lhs = node.input(1), rhs = node.input(2);
  return {node.select(condition, lhs, rhs)};
}

static Results convertRange(Node &node) {
  graph::HostTensor start = node.getScalar(0, "the start"),
                    limit = node.getScalar(1, "the limit"),
                    step = node.getScalar(2, "the step");
  if (Type type = node.getOutputType(); type.isInteger())
    return {makeIntegerRange(node, start.getIntegers()[0],
                             limit.getIntegers()[0], step.getIntegers()[0],
                             type)};
  // LiteRT counts the steps in single precision.
  float steps = static_cast<float>(limit.get(0) - start.get(0)) /
                static_cast<float>(step.get(0));
  return {makeFloatRange(node, start.get(0), step.get(0), steps)};
}

ArrayRef<Converter> tflite::getElementwiseConverters() {
  static constexpr Converter converters[] = {
      {"ABS", 1, convertUnary<Function::Abs>},
      {"ADD", 2, convertActivated<Binary::Add, schema::AddOptions>},
      {"ADD_N", 1, convertAddN},
      {"ATAN2", 2, convertBinary<Binary::Atan2>},
      {"BITWISE_XOR", 2, convertBinary<Binary::Xor>},
      {"CAST", 1, convertCast, Domain::Codes},
      {"CEIL", 1, convertUnary<Function::Ceil>},
      {"COS", 1, convertUnary<Function::Cos>},
      {"DENSIFY", 1, convertIdentity, Domain::Codes},
      {"DEQUANTIZE", 1, convertIdentity},
      {"DIV", 2, convertActivated<Binary::Div, schema::DivOptions>},
      {"ELU", 1, convertUnary<Function::Elu, 1>},
      {"EQUAL", 2, convertComparison<Binary::Equal, 0>},
      {"EXP", 1, convertUnary<Function::Exp>},
      {"FLOOR", 1, convertUnary<Function::Floor>},
      {"FLOOR_DIV", 2, convertFloored<floorDivide>},
      {"FLOOR_MOD", 2, convertFloored<floorRemainder>},
      {"GELU", 1, convertGelu},
      {"GREATER", 2, convertComparison<Binary::Less, 1>},
      {"GREATER_EQUAL", 2, convertAtMost<1>},
      {"HARD_SWISH", 1, convertUnary<Function::HardSwish>},
      {"LEAKY_RELU", 1, convertLeakyRelu},
      {"LESS", 2, convertComparison<Binary::Less, 0>},
      {"LESS_EQUAL", 2, convertAtMost<0>},
      {"LOG", 1, convertUnary<Function::Log>},
      {"LOGICAL_AND", 2, convertBinary<Binary::Min>},
      {"LOGICAL_NOT", 1, convertNot},
      {"LOGICAL_OR", 2, convertBinary<Binary::Max>},
      {"LOGISTIC", 1, convertUnary<Function::Sigmoid>},
      {"MAXIMUM", 2, convertBinary<Binary::Max>, Domain::OutputNumbers},
      {"MINIMUM", 2, convertBinary<Binary::Min>, Domain::OutputNumbers},
      {"MUL", 2, convertActivated<Binary::Mul, schema::MulOptions>},
      {"NEG", 1, convertUnary<Function::Neg>},
      {"NOT_EQUAL", 2, convertNotEqual},
      {"POW", 2, convertBinary<Binary::Pow>},
      {"PRELU", 2, convertBinary<Binary::PRelu>},
      {"QUANTIZE", 1, convertIdentity},
      {"RANGE", 3, convertRange},
      {"RELU", 1, convertUnary<Function::Relu>},
      {"RELU6", 1, convertUnary<Function::Clip, 0, 6>},
      {"RELU_0_TO_1", 1, convertUnary<Function::Clip, 0, 1>},
      {"RELU_N1_TO_1", 1, convertUnary<Function::Clip, -1, 1>},
      {"RIGHT_SHIFT", 2, convertBinary<Binary::ShiftRight>},
      {"ROUND", 1, convertUnary<Function::Round>},
      {"RSQRT", 1, convertUnary<Function::Rsqrt>},
      {"SELECT", 3, convertSelectRows, Domain::OutputNumbers},
      {"SELECT_V2", 3, convertSelect, Domain::OutputNumbers},
      {"SIGN", 1, convertSign},
      {"SIN", 1, convertUnary<Function::Sin>},
      {"SQRT", 1, convertUnary<Function::Sqrt>},
      {"SQUARE", 1, convertUnary<Function::Square>},
      {"SQUARED_DIFFERENCE", 2, convertSquaredDifference},
      {"SUB", 2, convertActivated<Binary::Sub, schema::SubOptions>},
      {"TANH", 1, convertUnary<Function::Tanh>},
  };
  return converters;
}
