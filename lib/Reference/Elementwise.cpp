//===- Elementwise.cpp - Elementwise operations on the host ---------------===//

#include "Operations.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;

/// As in kernels, a NaN becomes `low`.
static double clip(double x, double low, double high) {
  return std::fmin(std::fmax(x, low), high);
}

static double apply(ActivationAttr function, double x) {
  auto constant = [&](size_t i) { return function.getConstant(i); };
  switch (function.getFunction()) {
  case Function::Abs:
    return std::abs(x);
  case Function::Ceil:
    return std::ceil(x);
  case Function::Clip:
    return clip(x, constant(0), constant(1));
  case Function::Elu:
    return x < 0 ? constant(0) * std::expm1(x) : x;
  case Function::Erf:
    return std::erf(x);
  case Function::Exp:
    return std::exp(x);
  case Function::Floor:
    return std::floor(x);
  case Function::Gelu:
    return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  case Function::GeluTanh:
    return x / 2 *
           (1 + std::tanh(std::sqrt(2 / std::numbers::pi) *
                          (x + 0.044715 * x * x * x)));
  case Function::HardSigmoid:
    return clip(x * constant(0) + constant(1), 0.0, 1.0);
  case Function::HardSwish:
    return x * clip(x + 3, 0.0, 6.0) / 6;
  case Function::LeakyRelu:
    return x < 0 ? x * constant(0) : x;
  case Function::Linear:
    return x * constant(0) + constant(1);
  case Function::Log:
    return std::log(x);
  case Function::Neg:
    return -x;
  case Function::Relu:
    return std::fmax(x, 0.0);
  case Function::Round:
    return std::nearbyint(x);
  case Function::Rsqrt:
    return 1 / std::sqrt(x);
  case Function::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case Function::Silu:
    return x / (1 + std::exp(-x));
  case Function::Softplus:
    return x > 50 ? x : std::log1p(std::exp(x));
  case Function::Sqrt:
    return std::sqrt(x);
  case Function::Square:
    return x * x;
  case Function::Tanh:
    return std::tanh(x);
  case Function::NanToZero:
    return std::isnan(x) ? 0 : x;
  case Function::Sin:
    return std::sin(x);
  case Function::Cos:
    return std::cos(x);
  case Function::Tan:
    return std::tan(x);
  case Function::Asin:
    return std::asin(x);
  case Function::Acos:
    return std::acos(x);
  case Function::Atan:
    return std::atan(x);
  case Function::Sinh:
    return std::sinh(x);
  case Function::Cosh:
    return std::cosh(x);
  case Function::Asinh:
    return std::asinh(x);
  case Function::Acosh:
    return std::acosh(x);
  case Function::Atanh:
    return std::atanh(x);
  case Function::RoundToBfloat: {
    llvm::APFloat rounded(x);
    bool isInexact = false;
    rounded.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven,
                    &isInexact);
    return rounded.convertToDouble();
  }
  }
  llvm_unreachable("unknown function");
}

static double apply(Operator kind, double a, double b) {
  switch (kind) {
  case Operator::Add:
    return a + b;
  case Operator::Sub:
    return a - b;
  case Operator::Mul:
    return a * b;
  case Operator::Div:
    return a / b;
  case Operator::Max:
    return std::fmax(a, b);
  case Operator::Min:
    return std::fmin(a, b);
  case Operator::Pow:
    return std::pow(a, b);
  case Operator::PRelu:
    return a < 0 ? a * b : a;
  case Operator::Equal:
    return a == b ? 1 : 0;
  case Operator::Less:
    return a < b ? 1 : 0;
  case Operator::Rem:
    return std::fmod(a, b);
  case Operator::Atan2:
    return std::atan2(a, b);
  default:
    llvm_unreachable("the operator takes integers");
  }
}

// A double holds neither every `i64` nor every product of `i32`s.
int64_t reference::combine(Operator kind, int64_t a, int64_t b) {
  auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  switch (kind) {
  case Operator::Add:
    return static_cast<int64_t>(x + y);
  case Operator::Sub:
    return static_cast<int64_t>(x - y);
  case Operator::Mul:
    return static_cast<int64_t>(x * y);
  case Operator::Div:
    return b == -1 ? static_cast<int64_t>(-x) : a / (b == 0 ? 1 : b);
  case Operator::Max:
    return std::max(a, b);
  case Operator::Min:
    return std::min(a, b);
  case Operator::Equal:
    return a == b ? 1 : 0;
  case Operator::Less:
    return a < b ? 1 : 0;
  case Operator::Rem:
    return b == 0 || b == -1 ? 0 : a % b;
  case Operator::And:
    return a & b;
  case Operator::Or:
    return a | b;
  case Operator::Xor:
    return a ^ b;
  case Operator::ShiftLeft:
    return b > 63 ? 0 : static_cast<int64_t>(x << std::max<int64_t>(b, 0));
  case Operator::ShiftRight:
    return a >> std::clamp<int64_t>(b, 0, 63);
  default:
    llvm_unreachable("the operator takes floats");
  }
}

void reference::activate(ActivationAttr function, const HostTensor &tensor) {
  for (int64_t i = 0, e = tensor.size(); i < e; ++i)
    tensor.set(i, apply(function, tensor.get(i)));
}

/// Evaluates an operation from integers to integers. `walk` pairs the elements.
static void evaluateIntegers(Operation *op, Operands in,
                             const StridedWalk &walk,
                             const HostTensor &result) {
  auto operands =
      llvm::map_to_vector(in, std::mem_fn(&HostTensor::getIntegers));
  auto binary = dyn_cast<BinaryOp>(op);
  walk.run([&](int64_t offset, ArrayRef<int64_t> offsets) {
    auto x = [&](size_t i) { return operands[i][offsets[i]]; };
    int64_t value = x(0);
    if (binary)
      value = combine(binary.getKind(), x(0), x(1));
    else if (isa<SelectOp>(op))
      value = x(x(0) != 0 ? 1 : 2);
    result.setInteger(offset, value);
  });
}

void reference::evaluateElementwise(Operation *op, Operands in,
                                    const HostTensor &result) {
  StridedWalk walk = walkBroadcast(in, result);
  if (in[0].getElementType().isInteger() && result.getElementType().isInteger())
    return evaluateIntegers(op, in, walk, result);

  // `formula` takes a function from an operand's number to its element.
  auto fill = [&](auto formula) {
    walk.run([&](int64_t offset, ArrayRef<int64_t> offsets) {
      result.set(offset,
                 formula([&](size_t i) { return in[i].get(offsets[i]); }));
    });
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](UnaryOp unary) {
        ActivationAttr function = unary.getFunction();
        fill([&](auto x) { return apply(function, x(0)); });
      })
      .Case([&](BinaryOp binary) {
        Operator kind = binary.getKind();
        fill([&](auto x) { return apply(kind, x(0), x(1)); });
      })
      .Case(
          [&](SelectOp) { fill([](auto x) { return x(x(0) != 0 ? 1 : 2); }); })
      .Case([&](CastOp) {
        if (!in[0].getElementType().isInteger(64))
          return fill([](auto x) { return x(0); });
        // By way of a double, it would be rounded twice.
        for (auto [i, x] : llvm::enumerate(in[0].getValues<int64_t>()))
          result.set(static_cast<int64_t>(i), static_cast<float>(x));
      })
      .Case([&](QuantizeOp) {
        double low = result.getElementType().isUnsignedInteger() ? 0 : -128;
        fill([&](auto x) {
          // The quotient is a float, which decides how a near tie rounds.
          double code = std::nearbyint(static_cast<float>(x(0) / x(1))) + x(2);
          return clip(code, low, low + 255);
        });
      })
      .Case([&](DequantizeOp) {
        fill([](auto x) { return (x(0) - x(2)) * x(1); });
      });
}
