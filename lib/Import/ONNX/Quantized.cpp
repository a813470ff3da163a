//===- Quantized.cpp - Operators on quantised tensors ---------------------===//
//
// A quantised operator is its float namesake between dequantisation and
// quantisation, so QOperator and QDQ models become the same graph. A later pass
// makes integer convolutions of it.
//
//===----------------------------------------------------------------------===//

#include "Operators.h"
#include "Quantization.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

//===----------------------------------------------------------------------===//
// From codes to codes
//===----------------------------------------------------------------------===//

/// Dequantises input `index` by the two after it, which may vary along `axis`.
static Value dequantizeInput(Node &n, size_t index, int64_t axis = kC) {
  Value codes = n.input(index);
  if (!codes) {
    n.refuse("input {0} is missing", index);
    return n.input();
  }
  Parameters parameters = readParameters(n, index + 1, getElementType(codes));
  return dequantize(n, codes, shapeParameters(n, parameters, codes, axis));
}

/// Quantises `result` by the inputs from `index`. Without a zero point, it gets
/// the type of input `like`.
static Value quantizeResult(Node &n, Value result, size_t index,
                            size_t like = 0) {
  if (n.hasFailed())
    return nullptr;
  Parameters parameters =
      readParameters(n, index, getElementType(n.input(like)));
  return quantize(n, result, shapeParameters(n, parameters, result, kC),
                  n.inputs[n.input(index + 1) ? index + 1 : like].type);
}

/// Dequantises the `i32` bias in input `index`, if any, by `scale`.
static Value dequantizeBias(Node &n, size_t index, Value scale) {
  Value bias = n.input(index);
  if (!bias)
    return nullptr;
  return dequantize(n, bias, {scale, n.scalar(0, bias)});
}

/// Returns the scale of the products of inputs 0 and 3, as a vector.
static Value getProductScale(Node &n) {
  return n.mul(n.reshape(n.input(1), {}), n.alongAxis(n.input(4), 0, 1));
}

/// Builds the float operator `name` on `operands`, with the node's attributes.
static Value compute(Node &n, StringRef name, ArrayRef<Value> operands) {
  SmallVector<Value> inputs(operands);
  // ONNX Runtime's extensions may hold the channels last.
  Shape order;
  if (n.getFlag("channels_last") && getRank(operands[0]) > 2) {
    order = llvm::to_vector<6>(llvm::seq(getRank(operands[0])));
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
    inputs[0] = n.transpose(operands[0], order);
  }
  Value result = importAs(n, name, inputs);
  if (!result || order.empty())
    return result;
  return n.transpose(result, mlir::invertPermutationVector(order));
}

/// Builds `name` on input 0. Inputs 3 and 4 quantise its result.
static Value computeUnary(Node &n, StringRef name) {
  return quantizeResult(n, compute(n, name, dequantizeInput(n, 0)), 3);
}

/// Builds `name` on inputs 0 and 3. Inputs 6 and 7 quantise its result.
static Value computeBinary(Node &n, StringRef name) {
  return quantizeResult(
      n, compute(n, name, {dequantizeInput(n, 0), dequantizeInput(n, 3)}), 6);
}

static Value importQLinearConv(Node &n) {
  Value result = compute(n, "Conv",
                         {dequantizeInput(n, 0), dequantizeInput(n, 3, kN),
                          dequantizeBias(n, 8, getProductScale(n))});
  return quantizeResult(n, result, 6);
}

static Value importQLinearMatMul(Node &n) {
  Value result = compute(
      n, "MatMul", {dequantizeInput(n, 0, -2), dequantizeInput(n, 3, -1)});
  return quantizeResult(n, result, 6);
}

static Value importQGemm(Node &n) {
  Value scale = getProductScale(n);
  if (float alpha = n.getFloat("alpha", 1); alpha != 1)
    scale = n.mul(scale, n.scalar(alpha, scale));
  Value result = compute(n, "Gemm",
                         {dequantizeInput(n, 0),
                          dequantizeInput(n, 3, n.getFlag("transB") ? 0 : 1),
                          dequantizeBias(n, 6, scale)});
  return n.input(7) ? quantizeResult(n, result, 7) : result;
}

static Value importQLinearConcat(Node &n) {
  SmallVector<Value> parts;
  for (size_t index = 2; index < n.inputs.size(); index += 3)
    parts.push_back(dequantizeInput(n, index));
  return quantizeResult(n, compute(n, "Concat", parts), 0, 2);
}

static Value importQLinearSoftmax(Node &n) {
  // The node names the opset of the Softmax that it replaces.
  Value x = dequantizeInput(n, 0);
  int64_t axis = n.resolveAxis(n.getInt("axis", -1), getRank(x));
  int64_t end = n.getInt("opset") < 13 ? getRank(x) : axis + 1;
  Value result = n.normalize(Normalization::Softmax, x,
                             llvm::to_vector(llvm::seq(axis, end)));
  return quantizeResult(n, result, 3);
}

static Value importQLinearWhere(Node &n) {
  Value result = compute(
      n, "Where", {n.input(0), dequantizeInput(n, 1), dequantizeInput(n, 4)});
  return quantizeResult(n, result, 7, 1);
}

//===----------------------------------------------------------------------===//
// Integer sums and packed weights
//===----------------------------------------------------------------------===//

/// A power of two rounds nothing, and keeps products in the range of a half.
static constexpr float kCodeScale = 256;

/// Builds `name` on whole numbers that are divided by `kCodeScale`, and returns
/// its sums as `i32`s.
static Value computeSums(Node &n, StringRef name, Value lhs, Value rhs) {
  Value sums = compute(n, name, {lhs, rhs});
  if (!sums)
    return lhs;
  sums = n.unary(Function::Linear, sums, {kCodeScale * kCodeScale, 0});
  return n.cast(n.unary(Function::Round, sums), n.getI32());
}

/// Likewise one hexadecimal digit at a time, so that no sum outgrows the 24
/// bits of a float.
static Value computeSumsByDigits(Node &n, StringRef name, Value lhs,
                                 Value rhs) {
  auto getDigits = [&](Value x) {
    auto scale = [&](Value y, float factor) {
      return n.mul(y, n.scalar(factor, y));
    };
    Value high = n.unary(Function::Floor, scale(x, kCodeScale / 16));
    return std::array{n.sub(x, scale(high, 16 / kCodeScale)),
                      scale(high, 1 / kCodeScale)};
  };
  std::array<Value, 2> left = getDigits(lhs), right = getDigits(rhs);
  Value total;
  for (int i : {0, 1})
    for (int j : {0, 1}) {
      Value part = computeSums(n, name, left[i], right[j]);
      part = n.mul(part, n.scalar(1 << 4 * (i + j), part));
      total = total ? n.add(total, part) : part;
    }
  return total;
}

/// Builds `name` on two inputs less their zero points, which follow them and
/// may vary along `axes`.
static Value computeIntegerSum(Node &n, StringRef name,
                               std::array<int64_t, 2> axes) {
  SmallVector<Value, 2> operands;
  for (size_t index : {0, 1}) {
    Value codes = n.input(index), zeroPoint = n.input(index + 2);
    Parameters parameters = {n.constant(1 / kCodeScale, {}, n.getF32()),
                             zeroPoint ? zeroPoint : n.scalar(0, codes)};
    operands.push_back(dequantize(
        n, codes, shapeParameters(n, parameters, codes, axes[index])));
  }
  // A later pass makes an integer convolution of a layer with constant weights.
  if (!n.evaluateIfCheap(n.input(0)) && n.evaluateIfCheap(n.input(1)))
    return computeSums(n, name, operands[0], operands[1]);
  // The sum runs over the last axis of a matrix, or all but the first of
  // filters.
  ArrayRef<int64_t> shape = getShape(n.input(name == "Conv" ? 1 : 0));
  if (!shape.empty())
    shape = name == "Conv" ? shape.drop_front() : shape.take_back();
  constexpr int64_t kMaxExactTerms = (1 << 24) / (255 * 255);
  auto *sum =
      countElements(shape) > kMaxExactTerms ? computeSumsByDigits : computeSums;
  return sum(n, name, operands[0], operands[1]);
}

/// Multiplies floats by input 1, whose scale and zero point are the inputs
/// `scale` and `zeroPoint`, and adds the input after that.
static Value multiplyByCodes(Node &n, Value x, size_t scale, size_t zeroPoint) {
  Value codes = n.input(1);
  Parameters parameters = {n.floatInput(scale), n.input(zeroPoint)
                                                    ? n.input(zeroPoint)
                                                    : n.scalar(0, codes)};
  Value product = compute(
      n, "MatMul",
      {x, dequantize(n, codes, shapeParameters(n, parameters, codes, -1))});
  Value bias = n.floatInput(zeroPoint + 1);
  return product && bias ? n.add(product, bias) : product;
}

static Value importMatMulIntegerToFloat(Node &n) {
  Value codes = n.input();
  Parameters parameters = {n.floatInput(2),
                           n.input(4) ? n.input(4) : n.scalar(0, codes)};
  return multiplyByCodes(
      n, dequantize(n, codes, shapeParameters(n, parameters, codes, -2)), 3, 5);
}

static Value importDynamicQuantizeMatMul(Node &n) {
  Value codes = importAs(n, "DynamicQuantizeLinear");
  if (!codes)
    return nullptr;
  Parameters parameters = {n.moreOutputs[0], n.moreOutputs[1]};
  n.moreOutputs.clear();
  n.outputTypes.clear();
  return multiplyByCodes(n, dequantize(n, codes, parameters), 2, 3);
}

/// Returns the first `columns` codes in each row of a constant of packed bytes.
static Value unpackRows(Node &n, Value packed, int64_t rows, int64_t columns,
                        int64_t bits) {
  std::optional<HostTensor> data = n.evaluate(packed);
  int64_t pitch = ceilDiv(columns * bits, 8);
  if (!data || !data->getElementType().isUnsignedInteger(8) ||
      data->size() != rows * pitch)
    n.refuse("expected a constant of {0} rows of {1} bytes, found {2}", rows,
             pitch, formatShape(getShape(packed)));
  if (!data || !n.isValid({rows, columns}))
    return packed;
  StringRef bytes(data->getBytes().data(), data->size());
  HostTensor codes({rows, columns}, data->getElementType());
  for (auto [offset, code] : llvm::enumerate(codes.getValues<uint8_t>()))
    code = unpack(bytes.drop_front(offset / columns * pitch),
                  static_cast<int64_t>(offset) % columns, bits);
  return n.constant(codes);
}

static Value importMatMulNBits(Node &n) {
  int64_t depth = n.getInt("K"), outputs = n.getInt("N");
  int64_t block = n.getInt("block_size"), bits = n.getInt("bits", 4);
  if ((bits != 2 && bits != 4 && bits != 8) || n.input(4))
    return n.refuse("expected codes of 2, 4 or 8 bits, without 'g_idx'");
  if (!n.expectLengths("K, N and block_size", {depth, outputs, block}, 1))
    return nullptr;
  int64_t blocks = ceilDiv(depth, block);
  Value codes = unpackRows(n, n.input(1), outputs, blocks * block, bits);
  Parameters parameters = {
      n.reshape(n.floatInput(2), {outputs, blocks}),
      n.input(3) ? unpackRows(n, n.input(3), outputs, blocks, bits)
                 : n.scalar(1 << (bits - 1), codes)};
  Value weights = convertBlocks(n, codes, parameters, 1, block, dequantize);
  weights = n.transpose(n.slice(weights, 1, 0, depth), {1, 0});
  Value product = compute(n, "MatMul", {n.input(), weights});
  return product && n.input(5) ? n.add(product, n.input(5)) : product;
}

ArrayRef<OperatorRow> convc::onnx::getQuantizedOperators() {
  static constexpr OperatorRow rows[] = {
      {"ConvInteger", 2,
       [](Node &n) { return computeIntegerSum(n, "Conv", {kC, kN}); }},
      {"MatMulInteger", 2,
       [](Node &n) { return computeIntegerSum(n, "MatMul", {-2, -1}); }},
      {"QLinearConv", 8, importQLinearConv},
      {"QLinearMatMul", 8, importQLinearMatMul},
      {"com.microsoft.DynamicQuantizeMatMul", 3, importDynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", 4, importMatMulIntegerToFloat},
      {"com.microsoft.MatMulNBits", 3, importMatMulNBits},
      {"com.microsoft.QGemm", 6, importQGemm},
      {"com.microsoft.QLinearAdd", 2,
       [](Node &n) { return computeBinary(n, "Add"); }},
      {"com.microsoft.QLinearAveragePool", 2,
       [](Node &n) { return computeUnary(n, "AveragePool"); }},
      {"com.microsoft.QLinearConcat", 5, importQLinearConcat},
      {"com.microsoft.QLinearConv", 8, importQLinearConv},
      {"com.microsoft.QLinearGlobalAveragePool", 2,
       [](Node &n) { return computeUnary(n, "GlobalAveragePool"); }},
      {"com.microsoft.QLinearLeakyRelu", 2,
       [](Node &n) { return computeUnary(n, "LeakyRelu"); }},
      {"com.microsoft.QLinearMul", 2,
       [](Node &n) { return computeBinary(n, "Mul"); }},
      {"com.microsoft.QLinearReduceMean", 2,
       [](Node &n) { return computeUnary(n, "ReduceMean"); }},
      {"com.microsoft.QLinearSigmoid", 2,
       [](Node &n) { return computeUnary(n, "Sigmoid"); }},
      {"com.microsoft.QLinearSoftmax", 2, importQLinearSoftmax},
      {"com.microsoft.QLinearWhere", 9, importQLinearWhere},
  };
  return rows;
}
