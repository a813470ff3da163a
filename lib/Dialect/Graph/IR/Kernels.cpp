//===- Kernels.cpp - Builds and compares kernels --------------------------===//

#include "convc/Dialect/Graph/IR/Kernels.h"

#include "convc/Dialect/Graph/IR/GraphBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

LogicalResult KernelOp::verifyRegions() {
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(), getInputs().getTypes()))
    return emitError() << "expected a region over " << getInputs().getTypes();
  if (!isa<YieldOp>(body.back()) || getNumResults() == 0 ||
      !llvm::equal(getYielded().getTypes(), getResultTypes()))
    return emitError("expected the region to yield one or more results, of the "
                     "kernel's types");
  if (!getInto().empty() &&
      !llvm::equal(getInto().getTypes(), getResultTypes()))
    return emitError("expected 'into' to have the types of the results");

  for (Operation &op : body.without_terminator())
    if (!isa<ShapedOp>(op) || op.hasAttr("in_place") || op.hasAttr("inlined") ||
        op.hasAttr("schedule") || op.hasAttr(kTilingAttr))
      return op.emitError() << "a kernel holds graph operations that are not "
                               "in_place or inlined, and have no schedule";
  DenseSet<Value> yielded;
  for (Value result : getYielded())
    if (!result.getDefiningOp<ComputeOp>() || isLocal(result) ||
        !yielded.insert(result).second)
      return emitError("expected each result to come from a compute operation "
                       "of its own, and not to be local");

  // This becomes a function's name.
  static const llvm::Regex algorithmName("^[a-z][-a-z0-9]*$");
  if (getPartOf() && !algorithmName.match(*getPartOf()))
    return emitError() << "expected 'part_of' to name an algorithm, found "
                       << getPartOfAttr();
  return success();
}

/// Returns whether a kernel writes `use` through the operation that owns it,
/// and nowhere else. Otherwise nothing would fill that part of the whole.
static bool isWrittenThrough(OpOperand &use) {
  return use.get().getDefiningOp() && getDestination(use.get()) == &use &&
         llvm::none_of(use.get().getUsers(), llvm::IsaPred<func::ReturnOp>);
}

LogicalResult graph::checkFormed(func::FuncOp model) {
  for (Operation &op : model.front().without_terminator()) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (!kernel && !op.hasAttr("in_place"))
      return op.emitError()
             << "expected " << op.getName() << " to be in a graph.kernel";
    if (!llvm::all_of(op.getOpOperands().drop_front(
                          kernel ? kernel.getInputs().size() : 0),
                      isWrittenThrough))
      return op.emitError("an in_place view, or an 'into', needs operands that "
                          "a kernel writes only there");
  }
  DenseSet<Value> returned;
  for (Value result : model.front().getTerminator()->getOperands())
    if (!result.getDefiningOp() || !returned.insert(result).second)
      return model.emitError("expected a kernel to write each output");
  return success();
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

Value graph::getOuterTensor(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto kernel = dyn_cast_or_null<KernelOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  return kernel ? kernel.getInputs()[argument.getArgNumber()] : tensor;
}

KernelOp graph::buildKernel(OpBuilder &builder, Location location,
                            ValueRange results,
                            function_ref<bool(Operation *)> absorbs,
                            const IRMapping &replacements) {
  auto kernel =
      KernelOp::create(builder, location, results.getTypes(), ValueRange(),
                       ValueRange(), UnitAttr(), StringAttr(), Attribute());
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&kernel.getBody());

  // An operation's last operand is copied first, so that the tile of a residual
  // is computed before that of the input. A chain can be deeper than the stack.
  IRMapping copies;
  for (SmallVector<Value> pending(llvm::reverse(results)); !pending.empty();) {
    Value tensor = pending.back();
    Value source = replacements.lookupOrDefault(getOuterTensor(tensor));
    Operation *op = source.getDefiningOp();
    if (!copies.contains(source)) {
      if (llvm::is_contained(results, source) || (op && absorbs(op))) {
        size_t before = pending.size();
        llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                      [&](Value operand) { return !copies.contains(operand); });
        if (pending.size() > before)
          continue;
        builder.clone(*op, copies);
      } else {
        kernel.getInputsMutable().append(source);
        copies.map(source, body->addArgument(source.getType(), location));
      }
    }
    copies.map(tensor, copies.lookup(source));
    pending.pop_back();
  }
  YieldOp::create(builder, location, llvm::map_to_vector(results, [&](Value v) {
                    return copies.lookup(v);
                  }));
  return kernel;
}

KernelOp graph::rebuildKernel(OpBuilder &builder, KernelOp original,
                              ValueRange results,
                              const IRMapping &replacements) {
  KernelOp kernel = buildKernel(
      builder, original.getLoc(), results,
      [](Operation *op) { return isa<KernelOp>(op->getParentOp()); },
      replacements);
  kernel.setHalf(original.getHalf());
  return kernel;
}

Value graph::buildCopy(OpBuilder &builder, Value tensor, MemoryAttr memory) {
  Location location = builder.getUnknownLoc();
  Value map = GraphBuilder(builder, location).copy(tensor);
  auto isView = [](Operation *op) {
    return isa<ViewOp>(op) && !op->hasAttr("in_place");
  };
  Value copy = buildKernel(builder, location, map, isView, {}).getResult(0);
  map.getDefiningOp()->erase();
  while (tensor.use_empty() && tensor.getDefiningOp<ViewOp>()) {
    Operation *view = tensor.getDefiningOp();
    tensor = view->getOperand(0);
    view->erase();
  }
  setMemory(copy, memory);
  return copy;
}

SmallVector<ComputeOp> graph::getScheduledOps(KernelOp kernel) {
  auto ops = llvm::filter_to_vector(
      kernel.getBody().getOps<ComputeOp>(),
      [](ComputeOp op) { return isLocal(op->getResult(0)); });
  ops.push_back(kernel.getRoot());
  return ops;
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

llvm::hash_code graph::hashStructure(KernelOp kernel) {
  DenseMap<Value, size_t> numbers;
  auto number = [&](Value value) {
    return numbers.try_emplace(value, numbers.size()).first->second;
  };
  llvm::hash_code hash = llvm::hash_value(kernel.getHalf());
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName());
    if (!isa<ConstantOp, arith::ConstantOp>(op))
      hash = llvm::hash_combine(hash, op->getRawDictionaryAttrs(),
                                op->hashProperties());
    for (Value value : llvm::concat<Value>(ValueRange(op->getOperands()),
                                           ValueRange(op->getResults())))
      hash = llvm::hash_combine(hash, number(value), value.getType());
  });
  return hash;
}

std::string graph::printStructure(KernelOp kernel, bool keepsScalars) {
  OpBuilder builder(kernel.getContext());
  Location location = builder.getUnknownLoc();
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(builder, location, "kernel",
                           builder.getFunctionType(kernel.getOperandTypes(),
                                                   kernel.getResultTypes()));
  builder.setInsertionPointToStart(function->addEntryBlock());
  auto copy = cast<KernelOp>(builder.clone(*kernel));
  copy->setOperands(function->getArguments());
  copy.removeScheduleAttr();
  func::ReturnOp::create(builder, location, copy.getResults());
  copy.walk([&](Operation *op) {
    if (auto tensor = dyn_cast<ConstantOp>(op))
      tensor.setValueAttr(
          cast<ElementsAttr>(builder.getZeroAttr(tensor.getValue().getType())));
    else if (auto scalar = dyn_cast<arith::ConstantOp>(op);
             scalar && !keepsScalars)
      scalar.setValueAttr(builder.getZeroAttr(scalar.getType()));
  });

  std::string text;
  llvm::raw_string_ostream os(text);
  function->print(os, OpPrintingFlags().assumeVerified().useLocalScope());
  SmallVector<StringRef> tokens;
  llvm::SplitString(text, tokens);
  return llvm::join(tokens, " ");
}

bool graph::isOverMatrices(Operation *op) {
  auto norm = dyn_cast<NormalizeOp>(op);
  return isa<ContractOp>(op) ||
         (norm && getRank(norm) == 3 && norm.getIterationSpace());
}
