//===- SinkNorms.cpp - Moves norms to the products that read them ---------===//

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "convc/Dialect/Graph/IR/Kernels.h"

namespace convc::graph {
#define GEN_PASS_DEF_SINKNORMSPASS
#include "convc/Dialect/Graph/Transforms/Passes.h.inc"
} // namespace convc::graph

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns whether each row of the result of `op` is a whole row of its input.
static bool keepsRows(Operation *op) {
  auto view = dyn_cast_or_null<ViewOp>(op);
  if (!view || isa<PadOp>(op) || getMemory(op->getResult(0)))
    return false;
  ArrayRef<int64_t> from = getShape(op->getOperand(0)),
                    to = getShape(op->getResult(0));
  return !from.empty() && !to.empty() && from.back() == to.back() &&
         view.getIndexMap().getResults().back() ==
             getAffineDimExpr(to.size() - 1, op->getContext());
}

/// Returns the one row that `tensor` repeats, or null.
static Value findRepeatedRow(Value tensor) {
  while (keepsRows(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  ArrayRef<int64_t> shape = getShape(tensor);
  return shape.empty() || countElements(shape) == shape.back() ? tensor
                                                               : Value();
}

static void sink(ContractOp reader) {
  SmallVector<Operation *> views;
  Value rows = reader.getLhs();
  for (; rows.hasOneUse() && keepsRows(rows.getDefiningOp());
       rows = views.back()->getOperand(0))
    views.push_back(rows.getDefiningOp());
  auto norm = rows.getDefiningOp<NormalizeOp>();
  if (!norm || !rows.hasOneUse() || !isOverMatrices(norm) ||
      norm.getType() != norm.getInput().getType() ||
      norm->hasAttr(kTilingAttr) || getShape(reader).front() != 1 ||
      llvm::all_of(views, llvm::IsaPred<ReshapeOp>) ||
      llvm::any_of(views, llvm::IsaPred<BroadcastOp>) ||
      !llvm::all_of(norm.getExtras(), findRepeatedRow))
    return;

  norm->moveBefore(reader);
  views.back()->setOperand(0, norm.getInput());
  norm.getInputMutable().assign(reader.getLhs());
  norm.getResult().setType(reader.getLhs().getType());
  reader.getLhsMutable().assign(norm);
  OpBuilder builder(norm);
  GraphBuilder b(builder, norm.getLoc());
  for (OpOperand &extra : norm.getExtrasMutable())
    replaceOperand(extra, b.alongAxis(findRepeatedRow(extra.get()), 0, 1));
}

namespace {
struct SinkNormsPass : graph::impl::SinkNormsPassBase<SinkNormsPass> {
  void runOnOperation() override {
    llvm::for_each(llvm::to_vector(getOperation().getOps<ContractOp>()), sink);
  }
};
} // namespace
