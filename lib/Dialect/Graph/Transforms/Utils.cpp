//===- Utils.cpp - Shared by graph passes ---------------------------------===//

#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

void graph::eraseIfDead(Value value) {
  llvm::SetVector<Operation *> pending;
  pending.insert(value.getDefiningOp());
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!op || !op->use_empty())
      continue;
    for (Value operand : op->getOperands())
      pending.insert(operand.getDefiningOp());
    if (auto constant = dyn_cast<ConstantOp>(op))
      releaseData(constant);
    if (auto kernel = dyn_cast<KernelOp>(op))
      llvm::for_each(kernel.getBody().getOps<ConstantOp>(), releaseData);
    op->erase();
  }
}

void graph::eraseDeadOps(Block &body) {
  // Erasing one of these never reaches another, which nothing uses.
  for (Operation *op : llvm::filter_to_vector(
           llvm::make_pointer_range(body.without_terminator()),
           std::mem_fn(&Operation::use_empty)))
    eraseIfDead(op->getResult(0));
}

void graph::replaceOperand(OpOperand &operand, Value value) {
  Value old = operand.get();
  operand.set(value);
  eraseIfDead(old);
}

Value graph::cloneWith(OpBuilder &builder, Operation *op, ValueRange operands,
                       ArrayRef<int64_t> shape, Type elementType) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(RankedTensorType::get(shape, elementType));
  return copy->getResult(0);
}

Value graph::applyBiasAndActivation(GraphBuilder &b, Conv2DOp conv,
                                    Value sums) {
  if (Value bias = conv.getBias())
    sums = b.add(sums, b.alongAxis(bias, kC, 4));
  ActivationAttr activation = conv.getActivationAttr();
  return activation ? b.unary(activation, sums) : sums;
}

OpOperand &graph::skipViews(OpOperand &weights) {
  OpOperand *operand = &weights;
  while (auto view = operand->get().getDefiningOp<ViewOp>())
    operand = &view->getOpOperand(0);
  return *operand;
}

Value graph::skipReshapes(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    tensor = reshape.getInput();
  return tensor;
}

void graph::forEachReader(Value tensor, function_ref<void(OpOperand &)> visit) {
  llvm::SetVector<Value> aliases;
  aliases.insert(tensor);
  for (size_t i = 0; i < aliases.size(); ++i)
    for (OpOperand &use : aliases[i].getUses()) {
      if (isa<ViewOp, GatherOp, ConcatOp>(use.getOwner()))
        aliases.insert(use.getOwner()->getResult(0));
      else
        visit(use);
    }
}

bool graph::wantsImages(StringRef storage, const Target &target) {
  return (storage == "auto" ? StringRef(target.storage) : storage) == "image";
}
