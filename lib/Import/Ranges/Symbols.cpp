//===- Symbols.cpp - Arithmetic on shapes ---------------------------------===//
//
// A tensor that holds a shape also has its elements as extents, and so has what
// a model computes from it. An operator that takes a shape reads those, and the
// operations behind them are dead unless some other operator reads their data.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace convc;
using namespace convc::graph;
using namespace mlir;

using Fraction = std::pair<Extent, int64_t>;
using Maybe = std::optional<Fraction>;

static constexpr int64_t kMaxSymbols = 64, kMaxDenominator = 1 << 10;

std::optional<Symbols> convc::findSymbols(NodeBuilder &b, Value tensor) {
  if (auto found = b.ranges.symbols.find(tensor);
      found != b.ranges.symbols.end())
    return found->second;
  if (b.ranges.isRanged(tensor) ||
      countElements(getShape(tensor)) > kMaxSymbols)
    return std::nullopt;
  std::optional<HostTensor> known = b.evaluateIfCheap(tensor);
  if (!known || known->getElementType().isInteger())
    return known ? std::optional(Symbols{toExtents(known->getIntegers())})
                 : std::nullopt;
  // Only floats of a few bits keep the arithmetic exact.
  for (int64_t denominator = 1; denominator <= kMaxDenominator;
       denominator *= 2) {
    Symbols own = {{}, denominator};
    for (int64_t i : llvm::seq(known->size()))
      if (double scaled = known->get(i) * static_cast<double>(denominator);
          std::abs(scaled) <= kMaxLength && scaled == std::floor(scaled))
        own.numerators.emplace_back(static_cast<int64_t>(scaled));
    if (std::ssize(own.numerators) == known->size())
      return own;
  }
  return std::nullopt;
}

/// Returns one where `extent` is positive, and zero elsewhere. The samples of a
/// count are too few to tell where else a comparison holds.
static Maybe isPositive(Extent extent, Extent difference) {
  if (difference.isCounted() && difference.getMin() <= 0 &&
      difference.getMax() >= 0)
    return std::nullopt;
  return Fraction(extent.clamp(0, 1), 1);
}

/// Divides towards zero.
static Extent truncate(Extent a, Extent b) {
  return a.max(0) / b - (0 - a).max(0) / b;
}

static Maybe combine(Operator kind, Fraction lhs, Fraction rhs, bool isFloat) {
  // A float has rounded any other fraction already.
  if (!llvm::isPowerOf2_64(lhs.second * rhs.second))
    return std::nullopt;
  int64_t common = std::max(lhs.second, rhs.second);
  Extent a = lhs.first * (common / lhs.second),
         b = rhs.first * (common / rhs.second);
  switch (kind) {
  case Operator::Add:
    return Fraction(a + b, common);
  case Operator::Sub:
    return Fraction(a - b, common);
  case Operator::Mul:
    return Fraction(lhs.first * rhs.first, lhs.second * rhs.second);
  case Operator::Min:
    return Fraction(a.min(b), common);
  case Operator::Max:
    return Fraction(a.max(b), common);
  case Operator::Less:
    return isPositive(b - a, b - a);
  case Operator::Equal:
    return isPositive(1 - (a - b).max(b - a), a - b);
  case Operator::Rem:
    return b.getMin() > 0 ? Maybe({a - truncate(a, b) * b, common})
                          : std::nullopt;
  case Operator::Div:
    if (b.getMin() <= 0)
      return std::nullopt;
    if (!isFloat || a % b == 0)
      return Fraction(truncate(a, b), 1);
    if (b.isConstant())
      return Fraction(a, b.getMax());
    return a * kMaxDenominator % b == 0
               ? Maybe({a * kMaxDenominator / b, kMaxDenominator})
               : std::nullopt;
  default:
    return std::nullopt;
  }
}

static Maybe apply(Function function, Fraction operand) {
  auto [x, denominator] = operand;
  switch (function) {
  case Function::Floor:
    return Fraction(x / denominator, 1);
  case Function::Ceil:
    return Fraction(x.divideUp(denominator), 1);
  case Function::Neg:
    return Fraction(0 - x, denominator);
  case Function::Abs:
    return Fraction(x.max(0 - x), denominator);
  case Function::Relu:
    return Fraction(x.max(0), denominator);
  default:
    return std::nullopt;
  }
}

static Maybe convert(Fraction operand, Type type) {
  if (type.isF32())
    return operand;
  Extent whole = truncate(operand.first, operand.second);
  if (!type.isInteger() || whole.getMin() < getLeastInteger(type) ||
      (type.getIntOrFloatBitWidth() < 64 &&
       whole.getMax() >= getLeastInteger(type) +
                             (int64_t{1} << type.getIntOrFloatBitWidth())))
    return std::nullopt;
  return Fraction(whole, 1);
}

namespace {
/// Computes one element at a time of an operation on symbols.
struct Element {
  Fraction read(unsigned operand, ArrayRef<int64_t> position) const {
    const Symbols &own = operands[operand];
    auto strides = computeStrides(getShape(op->getOperand(operand)));
    return {own.numerators[linearize(position, strides)], own.denominator};
  }
  Fraction readBroadcast(unsigned operand) const {
    ArrayRef<int64_t> shape = getShape(op->getOperand(operand));
    Shape position(at.take_back(shape.size()));
    for (auto [coordinate, length] : llvm::zip_equal(position, shape))
      coordinate %= length;
    return read(operand, position);
  }
  Maybe reduce(ReduceOp reduction) const;
  Maybe compute() const;

  Operation *op;
  ArrayRef<Symbols> operands;
  ArrayRef<int64_t> at;
};
} // namespace

Maybe Element::reduce(ReduceOp reduction) const {
  Reduction kind = reduction.getKind();
  if (countElements(getShape(reduction)) != 1 || kind == Reduction::Mean ||
      kind == Reduction::ArgMax)
    return std::nullopt;
  Operator join = kind == Reduction::Sum   ? Operator::Add
                  : kind == Reduction::Max ? Operator::Max
                                           : Operator::Mul;
  const auto &[numerators, denominator] = operands.front();
  Maybe total = Fraction(numerators.front(), denominator);
  for (Extent next : llvm::drop_begin(numerators)) {
    if (!total || total->second > kMaxDenominator)
      return std::nullopt;
    total = combine(join, *total, {next, denominator}, /*isFloat=*/false);
  }
  return total;
}

Maybe Element::compute() const {
  Type type = getElementType(op->getResult(0));
  return llvm::TypeSwitch<Operation *, Maybe>(op)
      .Case([&](PadOp) { return std::nullopt; })
      .Case(
          [&](ViewOp view) { return read(0, view.getIndexMap().compose(at)); })
      .Case([&](ConcatOp concat) {
        Shape position(at);
        int64_t axis = concat.getAxisAttr().getInt();
        unsigned part = 0;
        for (; position[axis] >= getShape(op->getOperand(part))[axis]; ++part)
          position[axis] -= getShape(op->getOperand(part))[axis];
        return read(part, position);
      })
      .Case([&](GatherOp gather) -> Maybe {
        int64_t axis = gather.getAxisAttr().getInt(),
                rank = getRank(gather.getIndices());
        if (gather.getElementwise() || !areConstant(operands[1].numerators))
          return std::nullopt;
        Shape position(at.take_front(axis));
        position.push_back(
            llvm::mod(read(1, at.slice(axis, rank)).first.getMax(),
                      getShape(gather.getInput())[axis]));
        llvm::append_range(position, at.drop_front(axis + rank));
        return read(0, position);
      })
      .Case([&](BinaryOp binary) -> Maybe {
        Maybe result = combine(binary.getKind(), readBroadcast(0),
                               readBroadcast(1), type.isF32());
        return result ? convert(*result, type) : std::nullopt;
      })
      .Case([&](UnaryOp unary) {
        return apply(unary.getFunction().getFunction(), read(0, at));
      })
      .Case([&](CastOp) { return convert(read(0, at), type); })
      .Case([&](SelectOp) -> Maybe {
        Extent condition = readBroadcast(0).first.min(1);
        Fraction a = readBroadcast(1), b = readBroadcast(2);
        if (a.second != b.second)
          return std::nullopt;
        return Fraction(condition * a.first + (1 - condition) * b.first,
                        a.second);
      })
      .Case([&](ReduceOp reduction) { return reduce(reduction); })
      .Default(std::nullopt);
}

Value convc::followSymbols(NodeBuilder &b, Operation *op) {
  Value result = op->getResult(0);
  if (int64_t size = countElements(getShape(result));
      size == 0 || size > kMaxSymbols)
    return result;
  SmallVector<Symbols> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Symbols> own = findSymbols(b, operand);
    if (!own || (own->numerators.empty() && !isa<ConcatOp>(op)))
      return result;
    operands.push_back(*own);
  }
  SmallVector<Fraction> elements;
  Symbols symbols;
  Shape at(getRank(result), 0);
  do {
    Maybe element = Element{op, operands, at}.compute();
    if (!element || element->second > kMaxLength)
      return result;
    elements.push_back(*element);
    symbols.denominator = std::lcm(symbols.denominator, element->second);
    if (symbols.denominator > kMaxLength)
      return result;
  } while (advance(at, getShape(result)));
  for (auto [numerator, denominator] : elements)
    symbols.numerators.push_back(numerator *
                                 (symbols.denominator / denominator));

  if (!areConstant(symbols.numerators)) {
    b.ranges.symbols[result] = symbols;
    return result;
  }
  HostTensor known(getShape(result), getElementType(result));
  for (auto [i, number] : llvm::enumerate(getMaxima(symbols.numerators)))
    if (known.getElementType().isInteger())
      known.setInteger(static_cast<int64_t>(i), number);
    else
      known.set(static_cast<int64_t>(i),
                static_cast<double>(number) /
                    static_cast<double>(symbols.denominator));
  return b.constant(known);
}

Value convc::makeVector(NodeBuilder &b, ArrayRef<Extent> extents, Type type) {
  auto padded = b.ignoreRanges();
  type = type ? type : b.getI32();
  if (areConstant(extents))
    return b.cast(b.integers(getMaxima(extents), std::ssize(extents)), type);
  auto parts = llvm::map_to_vector(extents, [&](Extent extent) {
    return b.reshape(b.ranges.getScalar(b, extent), 1);
  });
  Value vector = b.cast(b.concat(parts, 0), type);
  b.ranges.symbols[vector] = {Extents(extents)};
  return vector;
}
