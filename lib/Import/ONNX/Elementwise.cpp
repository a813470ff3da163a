//===- Elementwise.cpp - Arithmetic and conversions -----------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Value convc::onnx::wrapIntegers(Node &n, Value x,
                                std::optional<DataType> given) {
  DataType type = given.value_or(n.inputs[0].type);
  if (type.kind == DataType::Float || type.bits == 64 ||
      type.getExactType(n.getContext()))
    return x;
  return wrapBits(n, x, static_cast<int>(type.bits),
                  type.kind != DataType::Unsigned);
}

template <Operator kind>
static Value importBinary(Node &n) {
  return wrapIntegers(n, n.binary(kind, n.input(0), n.input(1)));
}

static Value importBitwiseNot(Node &n) {
  return wrapIntegers(
      n, n.binary(Operator::Xor, n.input(), n.scalar(-1, n.input())));
}

static Value importBitShift(Node &n) {
  if (!n.has("direction"))
    return n.refuse("attribute 'direction' is missing");
  return n.getChoice<bool>("direction", {{"LEFT", true}, {"RIGHT", false}})
             ? importBinary<Operator::ShiftLeft>(n)
             : importBinary<Operator::ShiftRight>(n);
}

template <Operator kind>
static Value importVariadic(Node &n) {
  SmallVector<Value> inputs = n.allInputs();
  Value result = inputs.front();
  for (Value next : llvm::drop_begin(inputs))
    result = n.binary(kind, result, next);
  return result;
}

static Value importMean(Node &n) {
  Value count = n.scalar(static_cast<double>(n.inputs.size()), n.floatInput());
  return n.div(importVariadic<Operator::Add>(n), count);
}

static Value importMod(Node &n) {
  return n.getFlag("fmod") ? importBinary<Operator::Rem>(n)
                           : floorRemainder(n, n.input(0), n.input(1));
}

/// Returns the low bits of a power of integers, by squaring. `exponent` is an
/// `i64` that is not negative.
static Value raise(Node &n, Value base, Value exponent) {
  // A higher power overflows, unless its base is -1, 0 or 1.
  int bits = 6;
  Value one = n.scalar(1, exponent);
  if (std::optional<HostTensor> known = n.evaluateIfCheap(exponent);
      known && known->size() > 0) {
    bits =
        llvm::bit_width<uint64_t>(*llvm::max_element(known->getIntegers()) | 1);
  } else {
    Value bound =
        n.add(n.binary(Operator::And, exponent, one), n.scalar(62, one));
    exponent = n.binary(Operator::Min, exponent, bound);
  }
  Value power = n.scalar(1, base);
  for (int bit : llvm::seq(bits)) {
    Value shifted =
        n.binary(Operator::ShiftRight, exponent, n.scalar(bit, one));
    Value isSet = n.cast(n.binary(Operator::And, shifted, one), n.getUInt8());
    power = n.select(isSet, n.mul(power, base), power);
    base = n.mul(base, base);
  }
  return power;
}

static Value importPow(Node &n) {
  Value base = n.input(0), exponent = n.input(1);
  Value real = n.cast(exponent, n.getF32());
  Value power = n.binary(Operator::Pow, n.cast(base, n.getF32()), real);
  if (getElementType(base).isF32())
    return power;
  // A power in floats is not exact, so it could truncate to the wrong integer.
  Value whole = n.cast(exponent, n.getI64());
  whole = n.binary(Operator::Max, whole, n.scalar(0, whole));
  Value isWhole = compare(n, Operator::Equal, n.cast(whole, n.getF32()), real);
  Value exact = raise(n, base, whole);
  return wrapIntegers(
      n, n.select(isWhole, exact, n.cast(power, getElementType(base))));
}

static Value importPRelu(Node &n) {
  n.expectBroadcast("a slope", n.input(1), n.input(0));
  return n.binary(Operator::PRelu, n.floatInput(0), n.input(1));
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static Value convert(Node &n, const DataType &to) {
  Value x = n.input();
  n.outputTypes = {to};
  if (to.code == n.inputs[0].type.code)
    return x;
  if (to.code == TensorProto::BOOL)
    return isZero(n, isZero(n, x));
  if (to.code == TensorProto::FLOAT16)
    return roundToHalf(n, x);
  x = n.cast(x, to.getHeldType(n.getContext()));
  return to.code == TensorProto::BFLOAT16 ? n.unary(Function::RoundToBfloat, x)
                                          : wrapIntegers(n, x, to);
}

static void checkCast(Node &n) { n.getDataType("to"); }

static Value importCast(Node &n) { return convert(n, n.getDataType("to")); }
static Value importCastLike(Node &n) { return convert(n, n.inputs[1].type); }
static Value importIdentity(Node &n) { return n.input(); }

static void checkDropout(Node &n) {
  if (llvm::any_of(n.getInts("training_mode", 2), llvm::identity()))
    n.refuse("training is not supported; export the model for inference");
}

static Value importDropout(Node &n) {
  // The mask had the input's type before opset 10.
  Value x = n.input();
  Type mask = n.getOpset() < 10 ? getElementType(x) : n.getUInt8();
  n.moreOutputs = {broadcastTo(n, n.constant(1, {}, mask), n.getExtents(x))};
  return x;
}

ArrayRef<OperatorRow> convc::onnx::getElementwiseOperators() {
  static constexpr OperatorRow rows[] = {
      {"Add", 2, importBinary<Operator::Add>},
      {"And", 2, importBinary<Operator::Min>},
      {"BitShift", 2, importBitShift},
      {"BitwiseAnd", 2, importBinary<Operator::And>},
      {"BitwiseNot", 1, importBitwiseNot},
      {"BitwiseOr", 2, importBinary<Operator::Or>},
      {"BitwiseXor", 2, importBinary<Operator::Xor>},
      {"Cast", 1, importCast, checkCast},
      {"CastLike", 2, importCastLike},
      {"Div", 2, importBinary<Operator::Div>},
      {"Dropout", 1, importDropout, checkDropout},
      {"Identity", 1, importIdentity},
      {"Max", 1, importVariadic<Operator::Max>},
      {"Mean", 1, importMean},
      {"Min", 1, importVariadic<Operator::Min>},
      {"Mod", 2, importMod},
      {"Mul", 2, importBinary<Operator::Mul>},
      {"Or", 2, importBinary<Operator::Max>},
      {"PRelu", 2, importPRelu},
      {"Pow", 2, importPow},
      {"Sub", 2, importBinary<Operator::Sub>},
      {"Sum", 1, importVariadic<Operator::Add>},
  };
  return rows;
}
