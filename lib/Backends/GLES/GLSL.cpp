//===- GLSL.cpp - The spelling of GLSL ES 3.10 ----------------------------===//
//
// It takes kernels that have been legalised for shaders. A half is a `mediump`
// float, a byte an int with its sign extended, and an i64 a uvec2.
//
//===----------------------------------------------------------------------===//

#include "GLSL.h"

#include "ShaderInterface.h"

#include "convc/Support/Exact.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::kernel;
using namespace convc::source;
using namespace mlir;
using llvm::formatv;

/// Returns the built-in function that computes `op`, or an empty string.
static StringRef getFunction(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.maxnumf", "arith.maximumf", "arith.maxsi"}, "max")
      .Cases({"arith.minnumf", "arith.minimumf", "arith.minsi"}, "min")
      .Case("math.absf", "abs")
      .Case("math.roundeven", "roundEven")
      .Case("math.rsqrt", "inversesqrt")
      .Cases({"math.ceil", "math.cos", "math.exp", "math.floor", "math.log",
              "math.sin", "math.sqrt"},
             op->getName().stripDialect())
      .Default("");
}

static bool isLong(Type type) { return type.isInteger(64); }

/// Returns how often an invocation tests the loops in `region`.
static double countIterations(Region &region) {
  double count = 0;
  for (Operation &op : region.getOps()) {
    double trips = 1;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      trips = loop.getStaticTripCount().value_or(APInt()).roundToDouble();
      count += trips + 1;
    }
    // Its helper tests a loop once for each bit, and once more.
    if (isa<arith::DivSIOp>(op) && isLong(op.getResult(0).getType()))
      count += 65;
    if (isa<math::PowFOp>(op) && isExact(&op))
      count += 8.0 * static_cast<double>(getWidth(op.getResult(0).getType()));
    for (Region &inner : op.getRegions())
      count += trips * countIterations(inner);
  }
  return count;
}

namespace {
class GLSL final : public Language {
public:
  explicit GLSL(Requirements &needs) : needs(needs) {
    needs.helpers.insert("shader");
    needs.features.insert("opengl_es_3_1");
  }

  bool isReserved(StringRef name) const override {
    return llvm::is_contained({"buffer", "filter", "input", "output", "sample",
                               "shared", "step", "vector"},
                              name);
  }

  bool hasOperatorFor(Operation *op) const override;

  std::string beginKernel(func::FuncOp kernel,
                          ArrayRef<StringRef> parameters) override;

  std::string getType(Type type) override {
    return (getElementTypeOrSelf(type).isF16() ? "mediump " : "") +
           getShaderType(type);
  }

  Expression getScalar(TypedAttr value) override;

  Expression getVector(Type type, ArrayRef<Expression> elements) override {
    return call(getShaderType(type), elements);
  }

  Expression convert(const Expression &value, Type to) override {
    return call(getShaderType(to), value);
  }

  std::string declareLocal(LocalOp op, StringRef name,
                           ArrayRef<Expression>) override {
    return ShaderInterface::declarePlace(op, name);
  }

  std::optional<Expression> getBuiltIn(Operation *op,
                                       ArrayRef<Expression> operands) override;

private:
  Expression callHelper(StringRef file, const Twine &function,
                        ArrayRef<Expression> operands) {
    needs.helpers.insert(file.str());
    return call(function, operands);
  }
  std::optional<Expression> getCast(Operation *op, const Expression &value);
  std::optional<Expression> getLongBuiltIn(Operation *op,
                                           ArrayRef<Expression> operands);

  Requirements &needs;
  ShaderInterface interface;
};
} // namespace

std::string GLSL::beginKernel(func::FuncOp kernel,
                              ArrayRef<StringRef> parameters) {
  if (countIterations(kernel.getBody()) >= UINT16_MAX)
    needs.features.insert("long_loops");
  return formatv("layout(local_size_x = {0}) in;\n{1}\nvoid main() {{\n",
                 getWorkgroupSize(kernel),
                 interface.getDeclarations(kernel, parameters));
}

Expression GLSL::getScalar(TypedAttr value) {
  auto integer = dyn_cast<IntegerAttr>(value);
  if (value.getType().isInteger(1))
    return {integer.getValue().isZero() ? "false" : "true"};
  if (!isLong(value.getType()))
    return getNumber(value);
  uint64_t bits = integer.getValue().getZExtValue();
  return {formatv("uvec2({0}u, {1}u)", llvm::Lo_32(bits), llvm::Hi_32(bits))};
}

bool GLSL::hasOperatorFor(Operation *op) const {
  // GLSL ES leaves open how a negative quotient is rounded.
  if (isConversion(op) || isa<arith::DivSIOp>(op) || isExact(op))
    return false;
  if (op->getNumOperands() == 0 || isa<arith::SelectOp, arith::AndIOp>(op))
    return true;
  Type type = op->getOperand(0).getType();
  return !isLong(type) && !type.isInteger(1);
}

/// Bytes and conditions are the only integers that it can take as unsigned.
std::optional<Expression> GLSL::getCast(Operation *op,
                                        const Expression &value) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  Type source = getElementTypeOrSelf(from), element = getElementTypeOrSelf(to);
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
  if (isUnsigned != source.isInteger(1) && !source.isInteger(8))
    return std::nullopt;
  Expression result = value;
  if (isUnsigned && source.isInteger(8))
    result = {value.in(kUnary) + " & 255", kBitwise};

  if (isLong(from))
    result = isa<FloatType>(to)
                 ? callHelper("shader_long", "to_float", value)
                 : call("int", Expression{value.in(kPrimary) + ".x"});
  else if (source.isInteger(1))
    result = convert(value,
                     isLong(to) ? IntegerType::get(op->getContext(), 32) : to);
  else if (isa<arith::ExtFOp>(op))
    result = callHelper("shader_halves", "widen", value);
  else if (getShaderType(from) != getShaderType(to) && !isLong(to))
    result = convert(result, to);

  if (isLong(to))
    return callHelper("shader_long", "to_long", result);
  if (element.isInteger(8))
    return call("bitfieldExtract", {result, {"0"}, {"8"}});
  return result;
}

std::optional<Expression> GLSL::getLongBuiltIn(Operation *op,
                                               ArrayRef<Expression> operands) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    StringRef predicate = stringifyEnum(compare.getPredicate());
    if (predicate.starts_with("u"))
      return std::nullopt;
    return callHelper("shader_long", "long_" + predicate, operands);
  }
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
           arith::MaxSIOp, arith::MinSIOp, arith::OrIOp, arith::XOrIOp,
           arith::ShLIOp, arith::ShRSIOp>(op))
    return std::nullopt;
  return callHelper("shader_long", "long_" + op->getName().stripDialect(),
                    operands);
}

std::optional<Expression> GLSL::getBuiltIn(Operation *op,
                                           ArrayRef<Expression> operands) {
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) { return getWidth(type) > 4; }))
    return std::nullopt;
  if (isConversion(op))
    return getCast(op, operands[0]);
  if (!isa<BitcastOp>(op) && llvm::any_of(op->getOperandTypes(), isLong))
    return getLongBuiltIn(op, operands);
  if (isExact(op)) {
    needs.helpers.insert("shader_math");
    return callHelper("shader_exact", "exact_" + op->getName().stripDialect(),
                      operands);
  }
  if (StringRef function = getFunction(op); !function.empty())
    return call(function, operands);

  auto combine = [&](StringRef symbol, Precedence precedence) {
    return Expression{formatv("{0} {1} {2}", operands[0].in(precedence), symbol,
                              operands[1].in(precedence + 1)),
                      precedence};
  };
  using Result = std::optional<Expression>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([](IdOp id) -> Result {
        if (id.getKind() == Id::Item)
          return {{"int(gl_LocalInvocationID.x)"}};
        if (id.getKind() != Id::Group)
          return std::nullopt;
        if (id->getParentOfType<func::FuncOp>()->hasAttr(kInPartsAttr))
          return {{"first_group + int(gl_WorkGroupID.x)", kSum}};
        return {{"int(gl_WorkGroupID.x)"}};
      })
      .Case([&](LoadUnitOp load) {
        std::string unit =
            interface.locate(load.getBuffer(), load.getUnit(), operands);
        return Expression{load.getLane() ? unit + "[" + operands[2].text + "]"
                                         : unit};
      })
      .Case([&](StoreUnitOp store) {
        return Expression{interface.locate(store.getBuffer(),
                                           store.getValue().getType(),
                                           operands.drop_front()) +
                          " = " + operands[0].text};
      })
      .Case([&](IncrementOp increment) {
        return call("atomicAdd",
                    {{interface.locate(increment.getBuffer(),
                                       increment.getType(), operands)},
                     {"1"}});
      })
      .Case<BitcastOp, arith::BitcastOp>([&](auto cast) -> Result {
        Type from = op->getOperand(0).getType(), to = cast.getType();
        if (getElementTypeOrSelf(from).isF16() ||
            getElementTypeOrSelf(to).isF16())
          return std::nullopt;
        if (isLong(from) || isLong(to))
          return convert(operands[0], to);
        return call(getElementTypeOrSelf(to).isF32() ? "intBitsToFloat"
                                                     : "floatBitsToInt",
                    operands);
      })
      .Case([&](BarrierOp) {
        return callHelper("shader_barrier", "shared_barrier", {});
      })
      .Case([&](PackHalvesOp) {
        return callHelper("shader_halves", "pack_halves", operands);
      })
      .Case([&](UnpackHalvesOp) {
        return callHelper("shader_halves", "unpack_halves", operands);
      })
      .Case([&](DotOp) { return callHelper("shader_dot", "dot4", operands); })
      .Case([&](arith::DivFOp) { return combine("/", kProduct); })
      // These two have operators, but not for conditions.
      .Case([&](arith::XOrIOp) { return combine("!=", kComparison); })
      .Case([&](arith::OrIOp) {
        return Expression{"(" + combine("||", kLogical).text + ")"};
      })
      .Case<arith::DivUIOp, arith::RemUIOp>([&](auto) {
        return Expression{
            formatv("int(uint({0}) {1} uint({2}))", operands[0].text,
                    isa<arith::DivUIOp>(op) ? '/' : '%', operands[1].text)};
      })
      .Case<arith::DivSIOp, arith::RemFOp, math::Atan2Op, math::ErfOp,
            math::ExpM1Op, math::Log1pOp, math::PowFOp, math::TanhOp>(
          [&](auto) {
            return callHelper("shader_math",
                              "math_" + op->getName().stripDialect(), operands);
          })
      .Default(std::nullopt);
}

std::unique_ptr<Language> source::createGLSL(Requirements &needs) {
  return std::make_unique<GLSL>(needs);
}
