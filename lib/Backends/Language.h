//===- Language.h - What differs between C-like languages -----------------===//

#ifndef CONVC_LIB_BACKENDS_LANGUAGE_H
#define CONVC_LIB_BACKENDS_LANGUAGE_H

#include "convc/Backends/Backend.h"
#include "convc/Dialect/Kernel/IR/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace convc::source {

/// C's levels of precedence, loosest first.
enum Precedence : uint8_t {
  kConditional,
  kLogical,
  kBitwise,
  kComparison,
  kShift,
  kSum,
  kProduct,
  kUnary,
  kPrimary
};

struct Expression {
  std::string text;
  Precedence precedence = kPrimary;

  /// Returns the text, in parentheses if it binds less than `context`.
  std::string in(int context) const {
    return precedence < context ? "(" + text + ")" : text;
  }
};

/// Returns whether `op` may be computed with the precision of a half.
inline bool isApproximate(Operation *op) {
  auto math = dyn_cast<mlir::arith::ArithFastMathInterface>(op);
  return math && bitEnumContainsAny(math.getFastMathFlagsAttr().getValue(),
                                    mlir::arith::FastMathFlags::afn);
}

/// Returns whether `op` gives a number another type.
inline bool isConversion(Operation *op) {
  using namespace mlir::arith;
  return isa<ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, UIToFPOp,
             FPToSIOp>(op);
}

/// Returns `function(arguments...)`.
Expression call(const Twine &function, ArrayRef<Expression> arguments);
/// Returns a float, or an integer of up to 32 bits, as C writes it.
Expression getNumber(mlir::TypedAttr value);

/// The spelling of types, literals and built-ins. The printer supplies the
/// statements and the operators, which these languages share.
class Language {
public:
  virtual ~Language() = default;

  /// Returns the statement that finds a persistent kernel's memory in its
  /// block.
  virtual std::string declareMemory(mlir::BlockArgument, StringRef) {
    return "";
  }

  /// Returns whether no variable may have this name.
  virtual bool isReserved(StringRef) const { return false; }
  /// Returns whether C's operator or cast, if `op` has one, would compute it.
  virtual bool hasOperatorFor(Operation *) const { return true; }
  /// Returns a zero that the driver does not know, if loops that carry values
  /// are to stay rolled. Otherwise it is empty.
  virtual StringRef getOpaqueZero() const { return ""; }

  /// Returns what comes before a kernel's statements, once those are printed.
  virtual std::string beginKernel(mlir::func::FuncOp kernel,
                                  ArrayRef<StringRef> parameters) = 0;
  virtual std::string getType(Type type) = 0;
  virtual Expression getScalar(mlir::TypedAttr value) = 0;
  Expression getLiteral(mlir::TypedAttr value);
  virtual Expression getVector(Type type, ArrayRef<Expression> elements) = 0;
  static Expression getSwizzle(const Expression &vector, int64_t width,
                               ArrayRef<int64_t> lanes);
  virtual Expression convert(const Expression &value, Type to) = 0;
  /// Returns a statement, or an empty string if none is needed.
  virtual std::string declareLocal(kernel::LocalOp op, StringRef name,
                                   ArrayRef<Expression> shift) = 0;
  /// Returns a call, an access or another built-in, if the language has `op`. A
  /// load's guard is the printer's business.
  virtual std::optional<Expression>
  getBuiltIn(Operation *op, ArrayRef<Expression> operands) = 0;
};

} // namespace convc::source

#endif // CONVC_LIB_BACKENDS_LANGUAGE_H
