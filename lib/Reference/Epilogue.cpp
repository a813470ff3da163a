//===- Epilogue.cpp - Interprets epilogues on the host --------------------===//

#include "Operations.h"

#include "llvm/ADT/StringMap.h"

#include <bit>

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;
using namespace mlir;

namespace {
/// A float, or else an integer that is extended by its sign. A condition is 0
/// or 1.
struct Scalar {
  Scalar(double real = 0) : real(real) {}
  Scalar(std::integral auto integer) : integer(static_cast<int64_t>(integer)) {}

  /// Returns what a variable of `type` keeps of it.
  Scalar as(Type type) const {
    if (isa<FloatType>(type))
      return type.isF64() ? real : static_cast<float>(real);
    unsigned width = type.getIntOrFloatBitWidth();
    return width == 1 ? integer & 1 : llvm::SignExtend64(integer, width);
  }

  double real = 0;
  int64_t integer = 0;
};

/// An operation, and its operands' values.
struct Call {
  Operation *op;
  const Scalar *values;
  ArrayRef<unsigned> places;

  const Scalar &at(size_t i) const { return values[places[i]]; }
  double f(size_t i) const { return at(i).real; }
  int64_t s(size_t i) const { return at(i).integer; }
  APInt bits(size_t i) const {
    return {op->getOperand(i).getType().getIntOrFloatBitWidth(),
            static_cast<uint64_t>(s(i)), /*isSigned=*/false,
            /*implicitTrunc=*/true};
  }
  uint64_t u(size_t i) const { return bits(i).getZExtValue(); }
};

using Formula = Scalar (*)(const Call &);
} // namespace

/// Out of range, a kernel's conversion may give anything.
static int64_t toInteger(double x) {
  return std::abs(x) < 0x1p63 ? static_cast<int64_t>(x) : 0;
}

static Scalar getConstant(const Call &x) {
  Attribute value = cast<arith::ConstantOp>(x.op).getValue();
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValueAsDouble();
  return cast<IntegerAttr>(value).getValue().getSExtValue();
}

static Scalar bitcast(const Call &x) {
  if (x.op->getOperand(0).getType().isF32())
    return std::bit_cast<int32_t>(static_cast<float>(x.f(0)));
  return std::bit_cast<float>(static_cast<int32_t>(x.s(0)));
}

/// Returns the formula of `op`, or null.
static Formula findFormula(Operation *op) {
#define FORMULA(name, value)                                                   \
  {                                                                            \
    name, [](const Call &x) -> Scalar { return value; }                        \
  }
  static const llvm::StringMap<Formula> formulas = {
      {"arith.constant", getConstant},
      {"arith.bitcast", bitcast},
      FORMULA("arith.addf", x.f(0) + x.f(1)),
      FORMULA("arith.subf", x.f(0) - x.f(1)),
      FORMULA("arith.mulf", x.f(0) * x.f(1)),
      FORMULA("arith.divf", x.f(0) / x.f(1)),
      FORMULA("arith.remf", std::fmod(x.f(0), x.f(1))),
      FORMULA("arith.negf", -x.f(0)),
      FORMULA("arith.maxnumf", std::fmax(x.f(0), x.f(1))),
      FORMULA("arith.minnumf", std::fmin(x.f(0), x.f(1))),
      FORMULA("arith.addi", x.u(0) + x.u(1)),
      FORMULA("arith.subi", x.u(0) - x.u(1)),
      FORMULA("arith.muli", x.u(0) * x.u(1)),
      FORMULA("arith.divsi", combine(Operator::Div, x.s(0), x.s(1))),
      FORMULA("arith.maxsi", std::max(x.s(0), x.s(1))),
      FORMULA("arith.minsi", std::min(x.s(0), x.s(1))),
      FORMULA("arith.andi", x.u(0) & x.u(1)),
      FORMULA("arith.ori", x.u(0) | x.u(1)),
      FORMULA("arith.xori", x.u(0) ^ x.u(1)),
      FORMULA("arith.shli", x.u(0) << x.u(1) % 64),
      FORMULA("arith.shrsi", x.s(0) >> x.u(1) % 64),
      FORMULA("arith.cmpf",
              arith::applyCmpPredicate(cast<arith::CmpFOp>(x.op).getPredicate(),
                                       APFloat(x.f(0)), APFloat(x.f(1)))),
      FORMULA("arith.cmpi",
              arith::applyCmpPredicate(cast<arith::CmpIOp>(x.op).getPredicate(),
                                       x.bits(0), x.bits(1))),
      FORMULA("arith.select", x.at(x.s(0) != 0 ? 1 : 2)),
      FORMULA("arith.extsi", x.bits(0).getSExtValue()),
      FORMULA("arith.extui", x.u(0)),
      FORMULA("arith.trunci", x.s(0)),
      FORMULA("arith.fptosi", toInteger(x.f(0))),
      FORMULA("arith.sitofp", static_cast<double>(x.s(0))),
      FORMULA("arith.uitofp", static_cast<double>(x.u(0))),
      FORMULA("math.absf", std::abs(x.f(0))),
      FORMULA("math.atan2", std::atan2(x.f(0), x.f(1))),
      FORMULA("math.ceil", std::ceil(x.f(0))),
      FORMULA("math.cos", std::cos(x.f(0))),
      FORMULA("math.erf", std::erf(x.f(0))),
      FORMULA("math.exp", std::exp(x.f(0))),
      FORMULA("math.expm1", std::expm1(x.f(0))),
      FORMULA("math.floor", std::floor(x.f(0))),
      FORMULA("math.fma", std::fma(x.f(0), x.f(1), x.f(2))),
      FORMULA("math.log", std::log(x.f(0))),
      FORMULA("math.log1p", std::log1p(x.f(0))),
      FORMULA("math.powf", std::pow(x.f(0), x.f(1))),
      FORMULA("math.roundeven", std::nearbyint(x.f(0))),
      FORMULA("math.rsqrt", 1 / std::sqrt(x.f(0))),
      FORMULA("math.sin", std::sin(x.f(0))),
      FORMULA("math.sqrt", std::sqrt(x.f(0))),
      FORMULA("math.tanh", std::tanh(x.f(0)))};
#undef FORMULA
  return formulas.lookup(op->getName().getStringRef());
}

bool reference::canInterpret(Region &epilogue) {
  return epilogue.empty() ||
         llvm::all_of(epilogue.front().without_terminator(), [](Operation &op) {
           return findFormula(&op) && !op.getResult(0).getType().isF16();
         });
}

void reference::evaluateEpilogue(Region &epilogue, Operands in,
                                 const HostTensor &result) {
  // Each value has a place: the arguments, and then each operation's result.
  struct Step {
    Formula formula;
    Operation *op;
    SmallVector<unsigned, 3> places;
  };
  SmallVector<Step, 0> steps;
  unsigned yielded = 0;
  if (!epilogue.empty()) {
    DenseMap<Value, unsigned> places;
    for (BlockArgument argument : epilogue.getArguments())
      places[argument] = argument.getArgNumber();
    auto find = [&](Value value) { return places.lookup(value); };
    for (Operation &op : epilogue.front().without_terminator()) {
      places[op.getResult(0)] = in.size() + steps.size();
      steps.push_back({findFormula(&op), &op,
                       llvm::map_to_vector<3>(op.getOperands(), find)});
    }
    yielded = find(epilogue.front().getTerminator()->getOperand(0));
  }

  auto integers = llvm::map_to_vector(in, [](const HostTensor &operand) {
    return operand.getElementType().isInteger() ? operand.getIntegers()
                                                : Shape();
  });
  std::vector<Scalar> values(in.size() + steps.size());
  walkBroadcast(in, result).run([&](int64_t offset, ArrayRef<int64_t> from) {
    for (auto [i, place] : llvm::enumerate(from))
      values[i] =
          integers[i].empty() ? Scalar(in[i].get(place)) : integers[i][place];
    for (auto [i, step] : llvm::enumerate(steps))
      values[in.size() + i] =
          step.formula({step.op, values.data(), step.places})
              .as(step.op->getResult(0).getType());
    if (result.getElementType().isInteger())
      result.setInteger(offset, values[yielded].integer);
    else
      result.set(offset, values[yielded].real);
  });
}
