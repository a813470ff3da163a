//===- Quantization.cpp - Between floats and codes ------------------------===//

#include "Quantization.h"

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static bool isSingle(Value tensor) {
  return countElements(getShape(tensor)) == 1;
}

/// Shapes a parameter of `x`: one value, one for each position along `axis`, or
/// a tensor that broadcasts already.
static Value shapeParameter(Node &n, Value parameter, Value x, int64_t axis) {
  if (isSingle(parameter))
    return n.reshape(parameter, {});
  if (getRank(parameter) == 1)
    parameter =
        n.alongAxis(parameter, n.resolveAxis(axis, getRank(x)), getRank(x));
  n.expectBroadcast("a scale or zero point", parameter, x);
  return parameter;
}

Parameters convc::onnx::readParameters(Node &n, size_t index, Type codes) {
  Value scale = n.floatInput(index), zeroPoint = n.input(index + 1);
  if (!scale) {
    n.refuse("input {0} is missing", index);
    scale = n.constant(1, {}, n.getF32());
  }
  return {scale, zeroPoint ? zeroPoint : n.constant(0, {}, codes)};
}

Parameters convc::onnx::shapeParameters(Node &n, Parameters parameters, Value x,
                                        int64_t axis) {
  return {shapeParameter(n, parameters.scale, x, axis),
          shapeParameter(n, parameters.zeroPoint, x, axis)};
}

Value convc::onnx::dequantize(Node &n, Value codes, Parameters parameters) {
  if (getElementType(codes) != getElementType(parameters.zeroPoint) ||
      !getElementType(codes).isInteger())
    n.refuse(
        "expected integers and a zero point of their type, found {0} and {1}",
        DataType::of(getElementType(codes)).name,
        DataType::of(getElementType(parameters.zeroPoint)).name);
  return n.dequantize(codes, parameters.scale, parameters.zeroPoint);
}

Value convc::onnx::quantize(Node &n, Value x, Parameters parameters,
                            const DataType &type) {
  auto [scale, zeroPoint] = parameters;
  n.outputTypes = {type};
  if (type.kind == DataType::Float || type.bits > 16)
    n.refuse("cannot quantise to {0}", type.name);
  if (n.hasFailed())
    return x;
  return quantizeTo(n, x, scale, zeroPoint, type.bits,
                    type.kind == DataType::Signed);
}

Value convc::onnx::convertBlocks(Node &n, Value x, Parameters parameters,
                                 int64_t axis, int64_t block,
                                 Conversion convert) {
  axis = n.resolveAxis(axis, getRank(x));
  if (!n.expectLengths("a block size", block, 1))
    return x;
  Shape shape(getShape(x)), blocks(shape);
  int64_t length = shape[axis];
  block = std::min(block, std::max<int64_t>(length, 1));
  blocks[axis] = ceilDiv(length, block);
  Shape split(blocks);
  auto *inner = split.insert(split.begin() + axis + 1, 1);
  for (Value *parameter : {&parameters.scale, &parameters.zeroPoint}) {
    if (!isSingle(*parameter) && getShape(*parameter) != ArrayRef(blocks))
      n.refuse("expected scales and zero points of shape {0}, found {1}",
               formatShape(blocks), formatShape(getShape(*parameter)));
    *parameter = n.reshape(*parameter, isSingle(*parameter) ? Shape() : split);
  }

  *inner = block;
  shape[axis] = roundUp(length, block);
  x = padAxis(n, x, axis, 0, shape[axis] - length);
  Value result = n.reshape(convert(n, n.reshape(x, split), parameters), shape);
  return n.slice(result, axis, 0, length);
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

/// Applies `convert` to `x`, with the parameters that the node's inputs 1 and 2
/// and its attributes give.
static Value convertLinear(Node &n, Value x, Type codes, Conversion convert) {
  Parameters parameters = readParameters(n, 1, codes);
  int64_t axis = n.getInt("axis", 1), block = n.getInt("block_size", 0);
  if (block != 0)
    return convertBlocks(n, x, parameters, axis, block, convert);
  return convert(n, x, shapeParameters(n, parameters, x, axis));
}

static Value importQuantizeLinear(Node &n) {
  DataType type = cantFail(DataType::get(TensorProto::UINT8));
  if (n.input(2))
    type = n.inputs[2].type;
  else if (n.getFlag("output_dtype"))
    type = n.getDataType("output_dtype");
  return convertLinear(n, n.cast(n.input(), n.getF32()),
                       type.getHeldType(n.getContext()),
                       [&](Node &, Value x, Parameters parameters) {
                         return quantize(n, x, parameters, type);
                       });
}

static Value importDequantizeLinear(Node &n) {
  n.outputTypes = {n.getFlag("output_dtype") ? n.getDataType("output_dtype")
                                             : n.inputs[1].type};
  return convertLinear(n, n.input(), getElementType(n.input()), dequantize);
}

static Value importDynamicQuantizeLinear(Node &n) {
  Value x = n.floatInput();
  auto axes = llvm::to_vector(llvm::seq(getRank(x)));
  // How far the values go above zero, or with a negated `side`, below it.
  auto reach = [&](Value side) {
    return n.unary(Function::Relu,
                   n.reduce(Reduction::Max, side, axes, /*keep=*/false));
  };
  Value above = reach(x), below = reach(n.unary(Function::Neg, x));
  Value scale = n.div(n.add(above, below), n.scalar(255, x));
  // A tensor of zeros gets a scale of one.
  scale = n.add(scale, n.binary(Operator::Equal, scale, n.scalar(0, x)));
  DataType type = cantFail(DataType::get(TensorProto::UINT8));
  Value zero = n.constant(0, {}, n.getUInt8());
  Value zeroPoint = quantize(n, below, {scale, zero}, type);
  n.moreOutputs = {scale, zeroPoint};
  return quantize(n, x, {scale, zeroPoint}, type);
}

ArrayRef<OperatorRow> convc::onnx::getQuantizationOperators() {
  static constexpr OperatorRow rows[] = {
      {"DequantizeLinear", 2, importDequantizeLinear},
      {"DynamicQuantizeLinear", 1, importDynamicQuantizeLinear},
      {"QuantizeLinear", 2, importQuantizeLinear},
      {"com.microsoft.DequantizeLinear", 2, importDequantizeLinear},
      {"com.microsoft.QuantizeLinear", 2, importQuantizeLinear},
  };
  return rows;
}
