//===- Names.cpp - Chooses a kernel's variables ---------------------------===//

#include "Names.h"

#include "convc/Dialect/Kernel/IR/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace convc::source;
using namespace mlir;

/// The operations in one expression, beyond which it is hard to read.
static constexpr int kMaxExpressionSize = 8;

/// Returns the name that the builder gave, if it is a plain identifier.
static StringRef getGivenName(Location location) {
  auto name = dyn_cast<NameLoc>(location);
  if (!name || !llvm::all_of(name.getName().getValue(), [](char c) {
        return llvm::isLower(c) || c == '_';
      }))
    return "";
  return name.getName();
}

static StringRef getStem(Value value) {
  if (StringRef given = getGivenName(value.getLoc()); !given.empty())
    return given;
  Type type = getElementTypeOrSelf(value);
  if (type.isInteger(1))
    return "inside";
  return type.isInteger() && kernel::getWidth(value.getType()) == 1 ? "index"
                                                                    : "value";
}

/// Returns whether `op` is as short as a name, and so is repeated freely.
static bool isAtom(Operation &op) {
  auto pack = dyn_cast<kernel::PackOp>(op);
  return isa<arith::ConstantOp, kernel::LaneOp>(op) ||
         (pack && (pack.isSplat() || pack.getSwizzled()));
}

Names::Names(func::FuncOp kernel, const Language &language)
    : language(language) {
  for (Value argument : kernel.getArguments())
    declare(argument, getStem(argument));
  visit(kernel.front());
}

StringRef Names::lookup(Value value) const {
  auto found = variables.find(value);
  return found == variables.end() ? StringRef() : found->second;
}

void Names::declare(Value value, StringRef stem) {
  int count = counts[stem]++;
  // A buffer's name only starts those of its parts.
  if (count == 0 && language.isReserved(stem) &&
      !isa<kernel::BufferType>(value.getType()))
    count = counts[stem]++;
  variables[value] = count == 0 ? stem.str() : (stem + Twine(count)).str();
}

bool Names::tryToReuse(Value value, Value earlier, Operation *user) {
  if (!earlier.hasOneUse() || !variables.contains(earlier) ||
      earlier.getParentBlock() != user->getBlock() ||
      earlier.getType() != value.getType())
    return false;
  variables[value] = lookup(earlier).str();
  reused.insert(value);
  return true;
}

void Names::visit(Block &block) {
  for (Operation &op : block)
    visit(op);
}

void Names::visit(Operation &op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    StringRef counter = getGivenName(loop.getLoc());
    declare(loop.getInductionVar(), counter.empty() ? "i" : counter);
    for (auto [initial, carried, next, result] :
         llvm::zip_equal(loop.getInitArgs(), loop.getRegionIterArgs(),
                         loop.getYieldedValues(), loop.getResults())) {
      if (!tryToReuse(carried, initial, loop))
        declare(carried,
                isa_and_nonnull<scf::ForOp, kernel::PinOp>(next.getDefiningOp())
                    ? "sum"
                    : getStem(next));
      variables[result] = lookup(carried).str();
    }
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    for (auto [initial, tested, carried, result] :
         llvm::zip_equal(loop.getInits(), loop.getBeforeArguments(),
                         loop.getAfterArguments(), loop.getResults())) {
      if (!tryToReuse(tested, initial, loop))
        declare(tested, getStem(initial));
      for (Value same : {Value(carried), Value(result)})
        variables[same] = lookup(tested).str();
    }
  for (Region &region : op.getRegions())
    for (Block &block : region)
      visit(block);
  if (kernel::updatesInPlace(&op)) {
    for (auto [result, operand] : llvm::zip(op.getResults(), op.getOperands()))
      if (!tryToReuse(result, operand, &op))
        declare(result, "sum");
    return;
  }
  if (op.getNumResults() != 1 || op.getNumRegions() > 0 || isAtom(op))
    return;

  Value value = op.getResult(0);
  bool isNamed = !getGivenName(op.getLoc()).empty();
  int size = 1;
  for (Value operand : op.getOperands())
    size += sizes.lookup(operand);
  if (!isNamed && value.hasOneUse() && size <= kMaxExpressionSize &&
      isPure(&op) && op.user_begin()->getBlock() == op.getBlock() &&
      !isAtom(**op.user_begin()) && !isa<arith::DivUIOp, arith::RemUIOp>(op)) {
    sizes[value] = size;
    return;
  }
  bool accumulates =
      isNamed &&
      isa<arith::AddFOp, arith::AddIOp, arith::MaxNumFOp,
          kernel::MultiplyMatricesOp>(op) &&
      lookup(op.getOperand(0)).rtrim("0123456789") == getStem(value);
  if (!accumulates || !tryToReuse(value, op.getOperand(0), &op))
    declare(value, getStem(value));
}
