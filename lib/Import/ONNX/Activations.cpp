//===- Activations.cpp - Functions of one number --------------------------===//

#include "Operators.h"

#include <cfloat>

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

template <Function function>
static Value importUnary(Node &n) {
  return n.unary(function, n.floatInput());
}

static Value importNeg(Node &n) {
  Value x = n.input();
  return getElementType(x).isF32() ? n.unary(Function::Neg, x)
                                   : wrapIntegers(n, n.sub(n.scalar(0, x), x));
}

static Value importAbs(Node &n) {
  Value x = n.input();
  if (n.inputs[0].type.kind == DataType::Unsigned)
    return x;
  return getElementType(x).isF32() ? n.unary(Function::Abs, x)
                                   : n.binary(Operator::Max, x, importNeg(n));
}

static Value importRelu(Node &n) {
  Value x = n.input();
  return getElementType(x).isF32() ? n.unary(Function::Relu, x)
                                   : n.binary(Operator::Max, x, n.scalar(0, x));
}

static Value importSign(Node &n) { return getSign(n, n.input()); }

static Value importClip(Node &n) {
  Value x = n.input();
  std::array<float, 2> bounds = {n.getFloat("min", -FLT_MAX),
                                 n.getFloat("max", FLT_MAX)};
  bool isActivation = getElementType(x).isF32();
  for (size_t side : {0, 1}) {
    Value bound = n.input(side + 1);
    if (!bound)
      continue;
    std::optional<HostTensor> content = n.evaluateIfCheap(n.reshape(bound, {}));
    if (content && !n.hasFailed())
      bounds[side] = static_cast<float>(content->get(0));
    else
      isActivation = false;
  }
  if (isActivation)
    return n.unary(Function::Clip, x, bounds);
  if (Value low = n.input(1))
    x = n.binary(Operator::Max, x, n.reshape(low, {}));
  if (Value high = n.input(2))
    x = n.binary(Operator::Min, x, n.reshape(high, {}));
  return x;
}

static Value scale(Node &n, Value x, float factor) {
  return n.unary(Function::Linear, x, {factor, 0});
}

static Value importElu(Node &n) {
  return n.unary(Function::Elu, n.floatInput(), n.getFloat("alpha", 1));
}

static Value importCelu(Node &n) {
  float alpha = n.getFloat("alpha", 1);
  if (alpha <= 0)
    return n.refuse("expected a positive alpha, found {0}", alpha);
  Value scaled = scale(n, n.floatInput(), 1 / alpha);
  return scale(n, n.unary(Function::Elu, scaled, 1), alpha);
}

static Value importSelu(Node &n) {
  Value elu =
      n.unary(Function::Elu, n.floatInput(), n.getFloat("alpha", 1.67326319F));
  return scale(n, elu, n.getFloat("gamma", 1.05070102F));
}

static Value importGelu(Node &n) {
  auto function = n.getChoice<Function>(
      "approximate", {{"none", Function::Gelu}, {"tanh", Function::GeluTanh}});
  return n.unary(function, n.floatInput());
}

static Value importHardSigmoid(Node &n) {
  return n.unary(Function::HardSigmoid, n.floatInput(),
                 {n.getFloat("alpha", 0.2F), n.getFloat("beta", 0.5F)});
}

static Value importLeakyRelu(Node &n) {
  return n.unary(Function::LeakyRelu, n.floatInput(),
                 n.getFloat("alpha", 0.01F));
}

static Value importMish(Node &n) {
  Value x = n.floatInput();
  return n.mul(x, n.unary(Function::Tanh, n.unary(Function::Softplus, x)));
}

static Value importReciprocal(Node &n) {
  Value x = n.floatInput();
  return n.div(n.scalar(1, x), x);
}

static Value softsign(Node &n, Value x) {
  return n.div(x, n.unary(Function::Linear, n.unary(Function::Abs, x), {1, 1}));
}

static Value importSoftsign(Node &n) { return softsign(n, n.floatInput()); }

/// Returns `then` where `x` exceeds `bound`, and else zero.
static Value above(Node &n, Value x, double bound, Value then) {
  Value isAbove = compare(n, Operator::Less, n.scalar(bound, x), x);
  return n.select(isAbove, then, n.scalar(0, x));
}

static Value importThresholdedRelu(Node &n) {
  return above(n, n.floatInput(), n.getFloat("alpha", 1), n.input());
}

static Value importShrink(Node &n) {
  Value x = n.cast(n.input(), n.getF32());
  Value shrunk = n.sub(x, scale(n, getSign(n, x), n.getFloat("bias", 0)));
  return n.cast(
      above(n, n.unary(Function::Abs, x), n.getFloat("lambd", 0.5F), shrunk),
      getElementType(n.input()));
}

static Value swish(Node &n, float alpha) {
  Value x = n.floatInput();
  return alpha == 1 ? n.unary(Function::Silu, x)
                    : n.mul(x, n.unary(Function::Sigmoid, scale(n, x, alpha)));
}

static Value importSwish(Node &n) { return swish(n, n.getFloat("alpha", 1)); }

static Value importQuickGelu(Node &n) {
  return swish(n, n.getFloat("alpha", 1.702F));
}

Value convc::onnx::activate(Node &n, StringRef name, Value x,
                            ArrayRef<double> &alphas, ArrayRef<double> &betas) {
  auto take = [](ArrayRef<double> &list, float fallback) {
    return list.empty() ? fallback : static_cast<float>(list.consume_front());
  };
  std::string key = name.lower();
  for (Function function :
       {Function::Relu, Function::Sigmoid, Function::Softplus, Function::Tanh})
    if (key == stringifyFunction(function))
      return n.unary(function, x);
  if (key == "softsign")
    return softsign(n, x);
  if (key == "elu")
    return n.unary(Function::Elu, x, take(alphas, 1));
  if (key == "leakyrelu")
    return n.unary(Function::LeakyRelu, x, take(alphas, 0.01F));
  if (key == "thresholdedrelu")
    return above(n, x, take(alphas, 1), x);
  if (key == "hardsigmoid")
    return n.unary(Function::HardSigmoid, x,
                   {take(alphas, 0.2F), take(betas, 0.5F)});
  if (key == "affine")
    return n.unary(Function::Linear, x, {take(alphas, 1), take(betas, 0)});
  if (key == "clip")
    return n.unary(Function::Clip, x,
                   {take(alphas, -FLT_MAX), take(betas, FLT_MAX)});
  if (key == "scaledtanh")
    return scale(n, n.unary(Function::Tanh, scale(n, x, take(betas, 1))),
                 take(alphas, 1));
  n.refuse("the activation {0} is not supported", quote(name));
  return x;
}

ArrayRef<OperatorRow> convc::onnx::getActivationOperators() {
  static constexpr OperatorRow rows[] = {
      {"Abs", 1, importAbs},
      {"Acos", 1, importUnary<Function::Acos>},
      {"Acosh", 1, importUnary<Function::Acosh>},
      {"Asin", 1, importUnary<Function::Asin>},
      {"Asinh", 1, importUnary<Function::Asinh>},
      {"Atan", 1, importUnary<Function::Atan>},
      {"Atanh", 1, importUnary<Function::Atanh>},
      {"Ceil", 1, importUnary<Function::Ceil>},
      {"Celu", 1, importCelu},
      {"Clip", 1, importClip},
      {"Cos", 1, importUnary<Function::Cos>},
      {"Cosh", 1, importUnary<Function::Cosh>},
      {"Elu", 1, importElu},
      {"Erf", 1, importUnary<Function::Erf>},
      {"Exp", 1, importUnary<Function::Exp>},
      {"Floor", 1, importUnary<Function::Floor>},
      {"Gelu", 1, importGelu},
      {"HardSigmoid", 1, importHardSigmoid},
      {"HardSwish", 1, importUnary<Function::HardSwish>},
      {"LeakyRelu", 1, importLeakyRelu},
      {"Log", 1, importUnary<Function::Log>},
      {"Mish", 1, importMish},
      {"Neg", 1, importNeg},
      {"Reciprocal", 1, importReciprocal},
      {"Relu", 1, importRelu},
      {"Round", 1, importUnary<Function::Round>},
      {"Selu", 1, importSelu},
      {"Shrink", 1, importShrink},
      {"Sigmoid", 1, importUnary<Function::Sigmoid>},
      {"Sign", 1, importSign},
      {"Sin", 1, importUnary<Function::Sin>},
      {"Sinh", 1, importUnary<Function::Sinh>},
      {"Softplus", 1, importUnary<Function::Softplus>},
      {"Softsign", 1, importSoftsign},
      {"Sqrt", 1, importUnary<Function::Sqrt>},
      {"Swish", 1, importSwish},
      {"Tan", 1, importUnary<Function::Tan>},
      {"Tanh", 1, importUnary<Function::Tanh>},
      {"ThresholdedRelu", 1, importThresholdedRelu},
      {"com.microsoft.Gelu", 1, importGelu},
      {"com.microsoft.QuickGelu", 1, importQuickGelu},
  };
  return rows;
}
