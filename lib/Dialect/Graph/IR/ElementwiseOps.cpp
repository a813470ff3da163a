//===- ElementwiseOps.cpp - Elementwise operations as scalars -------------===//

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Dialect/Graph/IR/Scalar.h"

#include <bit>

using namespace convc;
using namespace convc::graph;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static FailureOr<Shape> broadcastOperands(Operation *op) {
  Shape shape;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> joint = broadcastShapes(shape, getShape(operand));
    if (!joint)
      return op->emitError() << "cannot broadcast " << formatShape(shape)
                             << " with " << formatShape(getShape(operand));
    shape = *joint;
  }
  return shape;
}

std::optional<ConvShape> MapOp::getIterationSpace() {
  ArrayRef<int64_t> shape = getShape(getResult());
  if (shape.size() != 4 || getShape(getInput()) != shape)
    return std::nullopt;
  return ConvShape::depthwise(shape, shape);
}

FailureOr<Shape> MapOp::inferShape() { return broadcastOperands(*this); }
FailureOr<Shape> SelectOp::inferShape() { return broadcastOperands(*this); }
FailureOr<Shape> CastOp::inferShape() { return broadcastOperands(*this); }
FailureOr<Shape> QuantizeOp::inferShape() { return broadcastOperands(*this); }
FailureOr<Shape> DequantizeOp::inferShape() { return broadcastOperands(*this); }

FailureOr<Shape> UnaryOp::inferShape() {
  Type type = getElementType(getInput());
  if (!isa<FloatType>(type))
    return emitError() << "expected a float input, found " << type;
  return broadcastOperands(*this);
}

FailureOr<Shape> BinaryOp::inferShape() {
  Type type = getElementType(getLhs());
  if (type != getElementType(getRhs()))
    return emitError() << "expected operands of one type, found " << type
                       << " and " << getElementType(getRhs());
  if (!isa<FloatType>(type) && !takesIntegers())
    return emitError() << "expected float operands, found " << type;
  if (isa<FloatType>(type) && !takesFloats())
    return emitError() << "expected integer operands, found " << type;
  return broadcastOperands(*this);
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

Value SelectOp::buildScalar(ImplicitLocOpBuilder &builder, ValueRange scalars) {
  Scalar condition{builder, scalars[0]};
  return condition.equal(condition.of(0))
      .choose({builder, scalars[2]}, {builder, scalars[1]});
}

static Scalar convert(Scalar x, Type type) {
  if (x.value.getType() == type)
    return x;
  if (x.isFloat())
    return x.make<arith::FPToSIOp>(type, x.value);
  if (isa<FloatType>(type))
    return x.make<arith::SIToFPOp>(type, x.value);
  return type.isInteger(64) ? x.make<arith::ExtSIOp>(type, x.value)
                            : x.make<arith::TruncIOp>(type, x.value);
}

/// Returns the nearest half, as an f32. It works on the bits, since OpenCL may
/// have no variables of halves, and GLSL ES may keep one as a float.
static Scalar roundToHalf(Scalar x) {
  Type f32 = x.value.getType(), i32 = x.builder.getI32Type();
  auto toBits = [&](Scalar y) {
    return y.make<arith::BitcastOp>(i32, y.value);
  };
  Scalar bits = toBits(x);
  auto bitsOf = [&](float y) { return bits.of(std::bit_cast<int32_t>(y)); };
  Scalar overflow = bitsOf(65520), size = (bits & INT32_MAX).min(overflow);

  // A half has 13 bits fewer, and a tie goes to the even one.
  Scalar last = size.make<arith::ShRSIOp>(size.value, size.of(13).value) & 1;
  Scalar normal = (size + last + 0xfff) & ~0x1fff;
  // Subnormal halves are 2^-24 apart, as are the floats above 0.5.
  Scalar raised = size.make<arith::BitcastOp>(f32, size.value) + 0.5;
  Scalar subnormal = convert(toBits(raised) - bitsOf(0.5), f32) * 0x1p-24;

  Scalar rounded =
      size.less(bitsOf(0x1p-14)).choose(toBits(subnormal), normal) +
      (bits & INT32_MIN);
  return size.less(overflow).choose(
      x.make<arith::BitcastOp>(f32, rounded.value), x * 0x1p127);
}

Value CastOp::buildScalar(ImplicitLocOpBuilder &builder, ValueRange scalars) {
  Type type = getElementType(getResult());
  Scalar x = convert({builder, scalars[0]}, getScalarType(type));
  // Storing an output rounds it anyway.
  if (type.isF16() &&
      !llvm::all_of((*this)->getUsers(), llvm::IsaPred<func::ReturnOp>))
    return roundToHalf(x);
  return x.wrap(type);
}

Value QuantizeOp::buildScalar(ImplicitLocOpBuilder &builder,
                              ValueRange scalars) {
  Scalar x{builder, scalars[0]}, scale{builder, scalars[1]};
  Scalar zero = convert({builder, scalars[2]}, builder.getF32Type());
  auto low = static_cast<double>(getLeastInteger(getElementType(getResult())));
  Scalar code = (x / scale).apply<math::RoundEvenOp>() + zero;
  return convert(code.clip(low, low + 255), builder.getI32Type());
}

Value DequantizeOp::buildScalar(ImplicitLocOpBuilder &builder,
                                ValueRange scalars) {
  Scalar code{builder, scalars[0]}, zero{builder, scalars[2]};
  return convert(code - zero, builder.getF32Type()) *
         Scalar{builder, scalars[1]};
}
