//===- GLSL.cpp - The spelling of GLSL ES 3.10 ----------------------------===//
//
// It takes kernels that have been legalised for shaders. A half is a `mediump`
// float, a byte an int with its sign extended, and an i64 a uvec2.
//
//===----------------------------------------------------------------------===//

#include "Language.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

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
      .Case("kernel.to_word", "pack_halves")
      .Case("kernel.from_word", "unpack_halves")
      .Case("kernel.dot", "dot4")
      .Default("");
}

static bool isLong(Type type) { return type.isInteger(64); }

/// Returns the name of `type`, without a precision.
static std::string getName(Type type) {
  if (type.isInteger(1) || isLong(type))
    return isLong(type) ? "uvec2" : "bool";
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(type));
  if (getWidth(type) == 1)
    return isFloat ? "float" : "int";
  return formatv("{0}vec{1}", isFloat ? "" : "i", getWidth(type));
}

static Type getUnit(Operation *access) {
  if (auto load = dyn_cast<LoadUnitOp>(access))
    return load.getUnit();
  return access->getOperand(0).getType();
}

/// Returns how often an invocation tests the loops in `region`.
static double countIterations(Region &region) {
  double count = 0;
  for (Operation &op : region.getOps()) {
    double trips = 1;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      trips = loop.getStaticTripCount().value_or(APInt()).roundToDouble();
      count += trips + 1;
    }
    for (Region &inner : op.getRegions())
      count += trips * countIterations(inner);
  }
  return count;
}

int64_t source::countStorageBlocks(func::FuncOp kernel) {
  llvm::DenseSet<std::pair<int64_t, Type>> blocks;
  int64_t bindings = 0;
  for (BlockArgument argument : kernel.getArguments()) {
    if (!isa<BufferType>(argument.getType()))
      continue;
    bindings = std::max(bindings, getBinding(argument) + 1);
    for (Operation *access : argument.getUsers())
      blocks.insert({getBinding(argument), getUnit(access)});
  }
  return std::max<int64_t>(bindings, blocks.size());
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
           getName(type);
  }

  Expression getScalar(TypedAttr value) override;

  Expression getVector(Type type, ArrayRef<Expression> elements) override {
    return call(getName(type), elements);
  }

  Expression convert(const Expression &value, Type to) override {
    return call(getName(to), value);
  }

  std::string declareLocal(LocalOp op, StringRef name) override;

  std::optional<Expression> getBuiltIn(Operation *op,
                                       ArrayRef<Expression> operands) override;

private:
  Expression callHelper(StringRef file, const Twine &function,
                        ArrayRef<Expression> operands) {
    needs.helpers.insert(file.str());
    return call(function, operands);
  }
  Expression getCast(Operation *op, const Expression &value);
  std::optional<Expression> getLongBuiltIn(Operation *op,
                                           ArrayRef<Expression> operands);
  std::string declareBlock(BlockArgument buffer, StringRef name, Type unit);
  std::string locate(Value buffer, Type unit, ArrayRef<Expression> place);

  Requirements &needs;
  /// The storage blocks and shared arrays that the statements have used.
  llvm::MapVector<std::string, std::string, std::map<std::string, unsigned>>
      arrays;
};
} // namespace

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static int64_t getBytes(Type unit) { return 4 * getWidth(unit); }

std::string GLSL::declareLocal(LocalOp op, StringRef name) {
  if (!op.getPlace() || op->use_empty())
    return "";
  return formatv("const int {0}_place = {1}", name,
                 op.getPlaceAttr().getInt() /
                     getBytes(getUnit(*op->user_begin())));
}

/// Returns the name of the array of `unit`s that holds `buffer`.
std::string GLSL::declareBlock(BlockArgument buffer, StringRef name,
                               Type unit) {
  int64_t binding = getBinding(buffer);
  auto sharers = llvm::count_if(
      buffer.getOwner()->getArguments(), [&](BlockArgument other) {
        return isa<BufferType>(other.getType()) && getBinding(other) == binding;
      });
  std::string array =
      (sharers > 1 ? "block" + std::to_string(binding) : name.str()) + "_" +
      getName(unit);
  arrays.try_emplace(
      array,
      formatv("layout(std430, binding = {0}) restrict {1}only buffer Block{2} "
              "{{ {3} {4}[]; };",
              binding, isWritten(buffer) ? "write" : "read", arrays.size(),
              getName(unit), array));
  return array;
}

/// Returns the unit at `place`, which is the buffer's name and an index.
std::string GLSL::locate(Value buffer, Type unit, ArrayRef<Expression> place) {
  const std::string &name = place[0].text;
  auto local = buffer.getDefiningOp<LocalOp>();
  std::string array, start;
  if (local) {
    array = (local.getPlace() ? "pool" : name) + "_" + getName(unit);
    start = local.getPlace() ? name + "_place + " : "";
    int64_t bytes = local.getPlace() ? getPoolBytes(*local->getParentRegion())
                                     : local.getType().getBytes();
    arrays.try_emplace(array,
                       formatv("shared {0} {1}[{2}];", getName(unit), array,
                               llvm::divideCeil(bytes, getBytes(unit))));
  } else {
    array = declareBlock(cast<BlockArgument>(buffer), name, unit);
    start = getWidth(unit) == 1 ? name + "_offset + "
                                : formatv("({0}_offset >> {1}) + ", name,
                                          llvm::Log2_64(getWidth(unit)))
                                      .str();
  }
  return formatv("{0}[{1}{2}]", array, start, place[1].in(kSum));
}

std::string GLSL::beginKernel(func::FuncOp kernel,
                              ArrayRef<StringRef> parameters) {
  if (countIterations(kernel.getBody()) >= UINT16_MAX)
    needs.features.insert("long_loops");
  std::string text =
      formatv("layout(local_size_x = {0}) in;\n"
              "layout(std140, binding = 0) uniform Arguments {{\n"
              "  int first_group;\n",
              kernel->getAttrOfType<IntegerAttr>(kWorkgroupSizeAttr).getInt());
  for (auto [type, name] :
       llvm::zip_equal(kernel.getArgumentTypes(), parameters))
    text += formatv("  int {0}{1};\n", name,
                    isa<BufferType>(type) ? "_offset" : "");
  text += "};\n";
  for (const std::string &declaration : llvm::make_second_range(arrays))
    text += declaration + "\n";
  return text + "\nvoid main() {\n";
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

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
  if (isa<CastOpInterface, arith::DivSIOp>(op))
    return false;
  if (op->getNumOperands() == 0 || isa<arith::SelectOp, arith::AndIOp>(op))
    return true;
  Type type = op->getOperand(0).getType();
  return !isLong(type) && !type.isInteger(1);
}

Expression GLSL::getCast(Operation *op, const Expression &value) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  Type source = getElementTypeOrSelf(from), element = getElementTypeOrSelf(to);
  Expression result = value;
  if (isLong(from))
    result = isa<FloatType>(to)
                 ? callHelper("shader_long", "to_float", value)
                 : call("int", Expression{value.in(kPrimary) + ".x"});
  else if (source.isInteger(1))
    result = convert(value,
                     isLong(to) ? IntegerType::get(op->getContext(), 32) : to);
  else if (isa<arith::ExtUIOp>(op) && source.isInteger(8))
    result = {value.in(kUnary) + " & 255", kBitwise};
  else if (isa<arith::ExtFOp>(op))
    result = call("widen", value);
  else if (getName(from) != getName(to) && !isLong(to))
    result = convert(value, to);

  if (isLong(to))
    return callHelper("shader_long", "to_long", result);
  if (element.isInteger(8))
    return call("bitfieldExtract", {result, {"0"}, {"8"}});
  return result;
}

std::optional<Expression> GLSL::getLongBuiltIn(Operation *op,
                                               ArrayRef<Expression> operands) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return callHelper("shader_long",
                      "long_" + stringifyEnum(compare.getPredicate()),
                      operands);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
           arith::MaxSIOp, arith::MinSIOp>(op))
    return std::nullopt;
  return callHelper("shader_long", "long_" + op->getName().stripDialect(),
                    operands);
}

std::optional<Expression> GLSL::getBuiltIn(Operation *op,
                                           ArrayRef<Expression> operands) {
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) { return getWidth(type) > 4; }))
    return std::nullopt;
  if (isa<CastOpInterface>(op))
    return getCast(op, operands[0]);
  if (!isa<BitcastOp>(op) && llvm::any_of(op->getOperandTypes(), isLong))
    return getLongBuiltIn(op, operands);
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
        if (id.getKind() == Id::Group)
          return {{"first_group + int(gl_WorkGroupID.x)", kSum}};
        return id.getKind() == Id::Item
                   ? Result({"int(gl_LocalInvocationID.x)"})
                   : std::nullopt;
      })
      .Case([&](LoadUnitOp load) {
        std::string unit = locate(load.getBuffer(), load.getUnit(), operands);
        return Expression{load.getLane() ? unit + "[" + operands[2].text + "]"
                                         : unit};
      })
      .Case([&](StoreUnitOp store) {
        return Expression{
            locate(store.getBuffer(), getUnit(op), operands.drop_front()) +
            " = " + operands[0].text};
      })
      .Case([&](BitcastOp cast) {
        Type from = cast.getValue().getType(), to = cast.getType();
        if (isLong(from) || isLong(to))
          return convert(operands[0], to);
        return call(getElementTypeOrSelf(to).isF32() ? "intBitsToFloat"
                                                     : "floatBitsToInt",
                    operands);
      })
      .Case([](BarrierOp) { return call("shared_barrier", {}); })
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
      .Case<arith::DivSIOp, math::ErfOp, math::ExpM1Op, math::Log1pOp,
            math::PowFOp, math::TanhOp>([&](auto) {
        return callHelper("shader_math", "math_" + op->getName().stripDialect(),
                          operands);
      })
      .Default(std::nullopt);
}

std::unique_ptr<Language> source::createGLSL(Requirements &needs) {
  return std::make_unique<GLSL>(needs);
}
