//===- RelaxEpilogues.cpp - Trades exactness for speed --------------------===//

#include "RelaxQuantizing.h"

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace convc::graph {
#define GEN_PASS_DEF_RELAXEPILOGUESPASS
#include "convc/Dialect/Graph/Transforms/Passes.h.inc"
} // namespace convc::graph

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Replaces a division by a constant whose reciprocal keeps its precision.
static LogicalResult multiplyByReciprocal(arith::DivFOp op,
                                          PatternRewriter &rewriter) {
  Value dividend = op;
  float divisor = peel<arith::DivFOp>(dividend).value_or(0);
  if (!std::isnormal(divisor) || !std::isnormal(1 / divisor))
    return failure();
  rewriter.replaceOpWithNewOp<arith::MulFOp>(
      op, dividend,
      arith::ConstantOp::create(rewriter, op.getLoc(),
                                rewriter.getF32FloatAttr(1 / divisor)));
  return success();
}

/// Replaces `op` with the hyperbolic tangent of an odd polynomial, which is
/// within 4e-5 of it, and takes half the instructions.
static void approximate(math::ErfOp op) {
  if (!op.getType().isF32())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  };
  // The polynomial would turn back beyond this square.
  Value x = op.getOperand();
  Value square =
      arith::MinNumFOp::create(b, arith::MulFOp::create(b, x, x), number(16));
  Value factor = number(0.00357295F);
  for (float coefficient : {-0.20816238F, -2.25628676F})
    factor = arith::AddFOp::create(b, arith::MulFOp::create(b, factor, square),
                                   number(coefficient));
  // tanh(y) is 2 / (exp(-2 y) + 1) - 1, and the factor includes the -2. In this
  // form a device's rough quotient still gives -1 exactly, where a GELU is
  // zero.
  Value power = math::ExpOp::create(b, arith::MulFOp::create(b, x, factor));
  Value rest = arith::DivFOp::create(
      b, number(2), arith::AddFOp::create(b, power, number(1)));
  op.replaceAllUsesWith(arith::SubFOp::create(b, rest, number(1)).getResult());
  op.erase();
}

namespace {
struct RelaxEpiloguesPass
    : graph::impl::RelaxEpiloguesPassBase<RelaxEpiloguesPass> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add(multiplyByReciprocal);
    FrozenRewritePatternSet frozen(std::move(patterns));

    SmallVector<ComputeOp> ops;
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (kernel.getHalf())
        llvm::append_range(ops, kernel.getBody().getOps<ComputeOp>());
    for (ComputeOp op : ops) {
      if (isExact(op))
        continue;
      Region &epilogue = op.getEpilogue();
      // Rounding to a code would magnify this one's error to a whole step.
      if (getElementType(op->getResult(0)).isF32() &&
          epilogue.getOps<math::RoundEvenOp>().empty())
        llvm::for_each(llvm::to_vector(epilogue.getOps<math::ErfOp>()),
                       approximate);
      for (auto divide : epilogue.getOps<arith::DivFOp>())
        divide.setFastmath(arith::FastMathFlags::afn);
      for (auto exp : epilogue.getOps<math::ExpOp>())
        exp.setFastmath(arith::FastMathFlags::afn);
      if (failed(applyPatternsGreedily(epilogue, frozen)))
        return signalPassFailure();
      relaxQuantizing(op, target->roundByAdding);
    }
  }
};
} // namespace
