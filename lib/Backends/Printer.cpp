//===- Printer.cpp - Prints kernels in a C-like language ------------------===//

#include "Language.h"
#include "Names.h"

#include "convc/Support/Diagnostics.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::source;
using namespace mlir;
using llvm::formatv;

namespace {
struct Operator {
  StringRef symbol;
  Precedence precedence;
};

class Printer {
public:
  Printer(func::FuncOp kernel, Language &language)
      : kernel(kernel), language(language), names(kernel, language), os(text) {}
  FailureOr<std::string> print();

private:
  Expression use(Value value);
  SmallVector<Expression> use(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return use(value); });
  }
  Expression useOperand(Operation *op, unsigned number);
  Expression define(Operation *op);
  Expression defineBinary(Operation *op, Operator binary);
  Expression definePack(kernel::PackOp op);
  Expression defineCast(Operation *op);
  Expression defineBuiltIn(Operation *op);
  bool reads(Value expression, StringRef variable) const;

  raw_ostream &line() { return os.indent(2 * depth); }
  void print(Block &block);
  void print(Operation &op);
  void printLoop(scf::ForOp op);
  void printLoop(scf::WhileOp op);
  void printYield(LoopLikeOpInterface op);
  void printComment(Operation *op);
  void declareMemories(Block &block);
  void printAssignment(Value value, const Expression &expression);

  func::FuncOp kernel;
  Language &language;
  Names names;
  std::string text;
  llvm::raw_string_ostream os;
  unsigned depth = 0;
  bool hasFailed = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

static std::optional<Operator> getComparison(StringRef predicate) {
  return llvm::StringSwitch<std::optional<Operator>>(predicate)
      .Cases({"eq", "oeq"}, Operator{"==", kComparison})
      .Cases({"ne", "une"}, Operator{"!=", kComparison})
      .Cases({"slt", "olt"}, Operator{"<", kComparison})
      .Cases({"sle", "ole"}, Operator{"<=", kComparison})
      .Cases({"sgt", "ogt"}, Operator{">", kComparison})
      .Cases({"sge", "oge"}, Operator{">=", kComparison})
      .Default(std::nullopt);
}

static std::optional<Operator> getOperator(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return getComparison(stringifyEnum(compare.getPredicate()));
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return getComparison(stringifyEnum(compare.getPredicate()));
  // An approximate division is a function.
  if (isa<arith::DivFOp>(op) && isApproximate(op))
    return std::nullopt;
  bool isLogical =
      op->getNumResults() == 1 && op->getResult(0).getType().isInteger(1);
  return llvm::StringSwitch<std::optional<Operator>>(
             op->getName().getStringRef())
      .Cases({"arith.addf", "arith.addi"}, Operator{"+", kSum})
      .Cases({"arith.subf", "arith.subi"}, Operator{"-", kSum})
      .Cases({"arith.mulf", "arith.muli"}, Operator{"*", kProduct})
      .Cases({"arith.divf", "arith.divsi"}, Operator{"/", kProduct})
      .Case("arith.shli", Operator{"<<", kShift})
      .Case("arith.shrsi", Operator{">>", kShift})
      .Case("arith.andi",
            isLogical ? Operator{"&&", kLogical} : Operator{"&", kBitwise})
      .Case("arith.ori", Operator{"|", kBitwise})
      .Case("arith.xori", Operator{"^", kBitwise})
      .Default(std::nullopt);
}

Expression Printer::use(Value value) {
  StringRef variable = names.lookup(value);
  return variable.empty() ? define(value.getDefiningOp())
                          : Expression{variable.str()};
}

/// Returns an operand of a binary operator. A scalar stands for its splat,
/// provided that the other operand is a true vector.
Expression Printer::useOperand(Operation *op, unsigned number) {
  auto getSplat = [&](unsigned i) {
    auto pack = op->getOperand(i).getDefiningOp<kernel::PackOp>();
    return pack && pack.isSplat() ? pack.getElements().front() : Value();
  };
  bool needsVector =
      number == 0 && (getSplat(1) || isa<arith::ShRSIOp, arith::ShLIOp>(op));
  return use(getSplat(number) && !needsVector ? getSplat(number)
                                              : op->getOperand(number));
}

Expression Printer::defineBinary(Operation *op, Operator binary) {
  // Few readers know how the bitwise operators bind.
  bool isObscure = binary.precedence == kBitwise || binary.precedence == kShift;
  int left = isObscure ? kUnary : binary.precedence;
  int right = isObscure ? kUnary : binary.precedence + 1;
  std::string lhs = useOperand(op, 0).in(left),
              rhs = useOperand(op, 1).in(right);
  if (binary.symbol == "+" && rhs.front() == '-')
    return {formatv("{0} - {1}", lhs, rhs.substr(1)), kSum};
  return {formatv("{0} {1} {2}", lhs, binary.symbol, rhs), binary.precedence};
}

Expression Printer::definePack(kernel::PackOp op) {
  ValueRange elements = op.getElements();
  if (op.isSplat())
    return language.getVector(op.getType(), use(elements.front()));
  if (Value vector = op.getSwizzled())
    return Language::getSwizzle(
        use(vector), kernel::getWidth(vector.getType()),
        llvm::map_to_vector(elements, [](Value lane) {
          return lane.getDefiningOp<kernel::LaneOp>().getIndexAttr().getInt();
        }));
  return language.getVector(op.getType(), use(elements));
}

/// Only conditions are taken as unsigned, and they are never taken as signed.
Expression Printer::defineCast(Operation *op) {
  Value input = op->getOperand(0);
  Expression value = use(input);
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
  if (isUnsigned != getElementTypeOrSelf(input).isInteger(1))
    return defineBuiltIn(op);
  // True is 1 in a scalar, but -1 in a vector.
  if (isUnsigned)
    value = {value.in(kUnary) + " & 1", kBitwise};
  return language.convert(value, op->getResult(0).getType());
}

Expression Printer::defineBuiltIn(Operation *op) {
  SmallVector<Expression> operands = use(op->getOperands());
  if (kernel::updatesInPlace(op))
    for (auto [operand, result] : llvm::zip(operands, op->getResults()))
      operand = use(result);
  if (std::optional<Expression> builtIn = language.getBuiltIn(op, operands))
    return *builtIn;
  if (!std::exchange(hasFailed, true))
    emitError(isa<UnknownLoc>(op->getLoc()) ? kernel.getLoc() : op->getLoc())
        << "a kernel cannot hold this " << op->getName();
  return {"?"};
}

Expression Printer::define(Operation *op) {
  if (!language.hasOperatorFor(op))
    return defineBuiltIn(op);
  if (std::optional<Operator> binary = getOperator(op))
    return defineBinary(op, *binary);
  if (isConversion(op))
    return defineCast(op);
  auto choose = [](const Expression &condition, const Expression &then,
                   const Expression &otherwise) {
    return Expression{formatv("{0} ? {1} : {2}", condition.in(kLogical),
                              then.in(kLogical), otherwise.in(kLogical)),
                      kConditional};
  };
  return llvm::TypeSwitch<Operation *, Expression>(op)
      .Case([&](arith::ConstantOp constant) {
        return language.getLiteral(constant.getValue());
      })
      .Case([&](arith::NegFOp negate) {
        return Expression{"-" + use(negate.getOperand()).in(kPrimary), kUnary};
      })
      .Case([&](arith::SelectOp select) {
        return choose(use(select.getCondition()), use(select.getTrueValue()),
                      use(select.getFalseValue()));
      })
      .Case([&](kernel::PackOp pack) { return definePack(pack); })
      .Case([&](kernel::LaneOp lane) {
        return Language::getSwizzle(
            use(lane.getVector()), kernel::getWidth(lane.getVector().getType()),
            lane.getIndexAttr().getInt());
      })
      .Case<kernel::LoadOp, kernel::LoadPackedOp, kernel::LoadUnitOp>(
          [&](auto load) {
            Expression value = defineBuiltIn(op);
            if (!load.getGuard())
              return value;
            Expression zero = language.getLiteral(
                Builder(op).getZeroAttr(getElementTypeOrSelf(load.getType())));
            if (kernel::getWidth(load.getType()) > 1)
              zero = language.getVector(load.getType(), zero);
            return choose(use(load.getGuard()), value, zero);
          })
      .Default([&](Operation *) { return defineBuiltIn(op); });
}

/// Returns whether printing `expression` mentions `variable`.
bool Printer::reads(Value expression, StringRef variable) const {
  if (StringRef own = names.lookup(expression); !own.empty())
    return own == variable;
  return llvm::any_of(expression.getDefiningOp()->getOperands(),
                      [&](Value operand) { return reads(operand, variable); });
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void Printer::printAssignment(Value value, const Expression &expression) {
  line();
  if (!names.isReused(value))
    os << language.getType(value.getType()) << ' ';
  os << names.lookup(value) << " = " << expression.text << ";\n";
}

/// Assigns the next iteration's values as if all at once.
void Printer::printYield(LoopLikeOpInterface op) {
  SmallVector<std::pair<StringRef, std::string>> assignments;
  for (auto [carried, next] :
       llvm::zip_equal(op.getRegionIterArgs(), op.getYieldedValues())) {
    StringRef variable = names.lookup(carried);
    if (names.lookup(next) == variable)
      continue;
    std::string value = use(next).text;
    if (llvm::any_of(llvm::make_first_range(assignments),
                     [&, next = next](StringRef earlier) {
                       return reads(next, earlier);
                     })) {
      line() << language.getType(carried.getType()) << " next_" << variable
             << " = " << value << ";\n";
      value = ("next_" + variable).str();
    }
    assignments.emplace_back(variable, value);
  }
  for (const auto &[variable, value] : assignments)
    line() << variable << " = " << value << ";\n";
}

void Printer::printLoop(scf::ForOp op) {
  for (auto [carried, initial] :
       llvm::zip_equal(op.getRegionIterArgs(), op.getInitArgs()))
    if (!names.isReused(carried))
      printAssignment(carried, use(initial));
  StringRef counter = names.lookup(op.getInductionVar());
  std::string end = use(op.getUpperBound()).in(kShift);
  // Mesa ignores the pragma, but cannot unroll up to a bound that it does not
  // know.
  if (StringRef zero = language.getOpaqueZero();
      op.getNumResults() > 0 && !zero.empty()) {
    line() << "#pragma unroll 1\n";
    end += " + " + zero.str();
  }
  line() << formatv("for (int {0} = {1}; {0} < {2}; {0} += {3}) {{\n", counter,
                    use(op.getLowerBound()).text, end, use(op.getStep()).text);
  print(*op.getBody());
  line() << "}\n";
}

/// Its test must be one expression of what it carries.
void Printer::printLoop(scf::WhileOp op) {
  os << '\n';
  printComment(op);
  for (auto [carried, initial] :
       llvm::zip_equal(op.getRegionIterArgs(), op.getInits()))
    if (!names.isReused(carried))
      printAssignment(carried, use(initial));
  line() << "while (" << use(op.getConditionOp().getCondition()).text
         << ") {\n";
  print(*op.getAfterBody());
  line() << "}\n";
}

void Printer::print(Operation &op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    printLoop(loop);
  } else if (auto tested = dyn_cast<scf::WhileOp>(op)) {
    printLoop(tested);
  } else if (branch && branch.getElseRegion().empty()) {
    line() << "if (" << use(branch.getCondition()).text << ") {\n";
    print(*branch.thenBlock());
    line() << "}\n";
  } else if (isa<scf::YieldOp, func::ReturnOp>(op)) {
    if (auto parent = dyn_cast<LoopLikeOpInterface>(op.getParentOp()))
      printYield(parent);
  } else if (auto local = dyn_cast<kernel::LocalOp>(op)) {
    std::string statement = language.declareLocal(local, names.lookup(local),
                                                  use(op.getOperands()));
    if (!statement.empty())
      line() << statement << ";\n";
  } else if (kernel::updatesInPlace(&op)) {
    for (auto [result, operand] : llvm::zip(op.getResults(), op.getOperands()))
      if (!names.isReused(result))
        printAssignment(result, use(operand));
    line() << defineBuiltIn(&op).text << ";\n";
  } else if (op.getNumResults() != 1 || op.getNumRegions() > 0) {
    line() << defineBuiltIn(&op).text << ";\n";
  } else if (Value value = op.getResult(0);
             names.isReused(value) && isa<arith::AddFOp, arith::AddIOp>(op) &&
             language.hasOperatorFor(&op)) {
    line() << names.lookup(value) << " += " << useOperand(&op, 1).text << ";\n";
  } else if (!names.lookup(value).empty()) {
    printAssignment(value, define(&op));
  }
}

/// A persistent kernel's memories are declared in the layers that use them,
/// which keeps the others' addresses out of registers. The first is used
/// throughout.
void Printer::declareMemories(Block &block) {
  for (BlockArgument memory : kernel.getArguments())
    if (memory.getArgNumber() == 0
            ? &block == &kernel.front()
            : isa<scf::WhileOp>(block.getParentOp()) &&
                  llvm::any_of(memory.getUsers(), [&](Operation *user) {
                    return block.findAncestorOpInBlock(*user);
                  }))
      line() << language.declareMemory(memory, names.lookup(memory)) << ";\n";
}

void Printer::print(Block &block) {
  ++depth;
  if (kernel->hasAttr(kernel::kPersistentAttr))
    declareMemories(block);
  for (Operation &op : block)
    print(op);
  --depth;
}

/// Returns `text` with nothing that could end, extend or open a comment.
static std::string sanitize(StringRef text) {
  std::string safe = text.take_front(200).str();
  for (char &c : safe)
    if (!llvm::isPrint(c) || StringRef("\\?*").contains(c))
      c = '_';
  return safe;
}

/// Says which layer a kernel or a loop computes, and how.
void Printer::printComment(Operation *op) {
  if (std::string layer = describeLocation(op->getLoc()); !layer.empty())
    line() << "// " << sanitize(layer) << '\n';
  if (auto summary = op->getAttrOfType<ArrayAttr>(kernel::kSummaryAttr))
    for (StringRef row : summary.getAsValueRange<StringAttr>())
      line() << "// " << sanitize(row) << '\n';
}

FailureOr<std::string> Printer::print() {
  print(kernel.front());
  std::string statements = std::exchange(text, "");
  printComment(kernel);
  os << language.beginKernel(
      kernel, llvm::map_to_vector(kernel.getArguments(),
                                  [&](Value v) { return names.lookup(v); }));
  os << statements << "}\n";
  if (hasFailed)
    return failure();
  return text;
}

FailureOr<std::string> Backend::printKernel(func::FuncOp kernel,
                                            const Target &target,
                                            Requirements &needs) const {
  if (!kernel->getAttrOfType<IntegerAttr>(kernel::kWorkgroupSizeAttr) ||
      !kernel.getBody().hasOneBlock())
    return kernel.emitError() << "expected a kernel of one block, with a "
                              << kernel::kWorkgroupSizeAttr;
  return Printer(kernel, *createLanguage(target, needs)).print();
}

std::string Backend::printPreamble(const Requirements &needs) const {
  std::string text = needs.declarations;
  for (auto [file, source] : helpers)
    if (needs.helpers.contains(file.str()))
      text += (source + "\n").str();
  return text;
}

FailureOr<std::string> Backend::printProgram(ArrayRef<func::FuncOp> kernels,
                                             const Target &target) const {
  Requirements needs;
  SmallVector<std::string> texts;
  for (func::FuncOp kernel : kernels) {
    FailureOr<std::string> text = printKernel(kernel, target, needs);
    if (failed(text))
      return failure();
    texts.push_back(*text);
  }
  return printPreamble(needs) + llvm::join(texts, "\n");
}
