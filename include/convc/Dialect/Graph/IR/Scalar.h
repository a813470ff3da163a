//===- Scalar.h - Arithmetic for formulas ---------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_SCALAR_H
#define CONVC_DIALECT_GRAPH_IR_SCALAR_H

#include "convc/Support/LLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

namespace convc::graph {

namespace arith = mlir::arith;
namespace math = mlir::math;

/// A number in an epilogue, with operators so that formulas read as such.
struct Scalar {
  mlir::ImplicitLocOpBuilder &builder;
  Value value;

  operator Value() const { return value; }
  bool isFloat() const { return isa<mlir::FloatType>(value.getType()); }

  template <typename Op, typename... Args>
  Scalar make(Args... args) const {
    return {builder, Op::create(builder, args...)};
  }
  template <typename FloatOp, typename IntOp>
  Scalar combine(Scalar other) const {
    return isFloat() ? make<FloatOp>(value, other.value)
                     : make<IntOp>(value, other.value);
  }
  template <typename Op, typename... Others>
  Scalar apply(Others... others) const {
    return make<Op>(value, others.value...);
  }
  /// Returns `number` as a constant of this scalar's type.
  Scalar of(double number) const {
    Type type = value.getType();
    return make<arith::ConstantOp>(
        isFloat() ? mlir::TypedAttr(builder.getFloatAttr(type, number))
                  : builder.getIntegerAttr(type, static_cast<int64_t>(number)));
  }
  Scalar choose(Scalar then, Scalar otherwise) const {
    return make<arith::SelectOp>(value, then.value, otherwise.value);
  }

  Scalar operator-() const { return apply<arith::NegFOp>(); }
  Scalar operator+(Scalar b) const {
    return combine<arith::AddFOp, arith::AddIOp>(b);
  }
  Scalar operator-(Scalar b) const {
    return combine<arith::SubFOp, arith::SubIOp>(b);
  }
  Scalar operator*(Scalar b) const {
    return combine<arith::MulFOp, arith::MulIOp>(b);
  }
  Scalar operator/(Scalar b) const {
    return combine<arith::DivFOp, arith::DivSIOp>(b);
  }
  Scalar max(Scalar b) const {
    return combine<arith::MaxNumFOp, arith::MaxSIOp>(b);
  }
  Scalar min(Scalar b) const {
    return combine<arith::MinNumFOp, arith::MinSIOp>(b);
  }
  Scalar operator&(int32_t mask) const {
    return make<arith::AndIOp>(value, of(mask).value);
  }
  Scalar operator+(double b) const { return *this + of(b); }
  Scalar operator*(double b) const { return *this * of(b); }

  Scalar compare(arith::CmpFPredicate forFloats, arith::CmpIPredicate forInts,
                 Scalar b) const {
    return isFloat() ? make<arith::CmpFOp>(forFloats, value, b.value)
                     : make<arith::CmpIOp>(forInts, value, b.value);
  }
  Scalar less(Scalar b) const {
    return compare(arith::CmpFPredicate::OLT, arith::CmpIPredicate::slt, b);
  }
  Scalar equal(Scalar b) const {
    return compare(arith::CmpFPredicate::OEQ, arith::CmpIPredicate::eq, b);
  }
  Scalar clip(double low, double high) const {
    Scalar raised = std::isinf(low) ? *this : max(of(low));
    return std::isinf(high) ? raised : raised.min(of(high));
  }

  /// Returns one or zero, of this scalar's type.
  Scalar oneIf(Scalar condition) const {
    Scalar one = of(1);
    return condition.choose(one, of(0));
  }
  /// Returns `negative` where this is below zero, and else this.
  Scalar leak(Scalar negative) const {
    return less(of(0)).choose(negative, *this);
  }
  /// Returns this times the sigmoid of `x`, with one division.
  Scalar timesSigmoid(Scalar x) const {
    return *this / ((-x).apply<math::ExpOp>() + 1);
  }
  /// Returns `sqrt(1 - this * this)`, without cancelling.
  Scalar getOtherLeg() const {
    Scalar below = -*this + 1;
    return (below * (*this + 1)).apply<math::SqrtOp>();
  }
  /// Returns one for an integer that is zero. A tile's unused lanes read zero,
  /// and dividing by it traps on a CPU.
  Scalar asDivisor() const {
    return isFloat() ? *this : *this + oneIf(equal(of(0)));
  }
  /// Clamps this to the distances that a shift of its type is defined for.
  Scalar asShift() const {
    return clip(0, value.getType().getIntOrFloatBitWidth() - 1);
  }
  /// Wraps this into the range of `type`, as storing it would.
  Scalar wrap(Type type) const {
    if (!type.isInteger(8))
      return *this;
    return type.isUnsignedInteger() ? *this & 255
                                    : ((*this + 128) & 255) + -128;
  }
};

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_IR_SCALAR_H
