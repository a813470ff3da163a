//===- MarkExact.cpp - Finds the arithmetic that feeds a step -------------===//
//
// A step is a function whose result jumps: a rounding, a comparison, a cast to
// an integer or an arg-max. It turns the least error into a whole unit.
//
//===----------------------------------------------------------------------===//

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

#include "mlir/IR/Matchers.h"

namespace convc::graph {
#define GEN_PASS_DEF_MARKEXACTPASS
#include "convc/Dialect/Graph/Transforms/Passes.h.inc"
} // namespace convc::graph

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns whether `compare` only chooses a side of a leaky ReLU or an ELU. The
/// sides meet at zero.
static bool isContinuous(arith::CmpFOp compare) {
  Value x = compare.getLhs();
  auto vanishesWithX = [&](Value factor) {
    auto grown = factor.getDefiningOp<math::ExpM1Op>();
    return (grown ? grown.getOperand() : factor) == x;
  };
  return matchPattern(compare.getRhs(), m_AnyZeroFloat()) &&
         llvm::all_of(compare->getUsers(), [&](Operation *user) {
           auto select = dyn_cast<arith::SelectOp>(user);
           if (!select || select.getFalseValue() != x)
             return false;
           auto side = select.getTrueValue().getDefiningOp<arith::MulFOp>();
           return side && llvm::any_of(side->getOperands(), vanishesWithX);
         });
}

/// Returns the rounding that `cast` completes, if the two are those of a
/// `graph.quantize`: `min(max(round(x) + float(zero), low), high)`.
static Operation *findQuantizing(arith::FPToSIOp cast) {
  auto any = matchers::m_Any();
  Value sum;
  if (!matchPattern(
          cast.getIn(),
          m_Op<arith::MinNumFOp>(
              m_Op<arith::MaxNumFOp>(matchers::m_Any(&sum), any), any)) ||
      !matchPattern(sum, m_Op<arith::AddFOp>(m_Op<math::RoundEvenOp>(),
                                             m_Op<arith::SIToFPOp>())))
    return nullptr;
  return sum.getDefiningOp()->getOperand(0).getDefiningOp();
}

/// Returns whether `op` has a step. Quantising is none if it `followsLayer`:
/// every runtime requantises in its own way, and a code may be one off.
static bool hasStep(ComputeOp op, bool followsLayer) {
  auto reduce = dyn_cast<ReduceOp>(op.getOperation());
  if (reduce && reduce.getKind() == Reduction::ArgMax)
    return true;
  // A detector's scores are as good in halves as its other layers' results.
  if (isa<TopKOp, SuppressOp>(op.getOperation()) && !followsLayer)
    return true;
  llvm::SmallPtrSet<Operation *, 2> requantizing;
  if (followsLayer)
    for (auto cast : op.getEpilogue().getOps<arith::FPToSIOp>())
      if (Operation *round = findQuantizing(cast))
        requantizing.insert({round, cast});
  return llvm::any_of(op.getEpilogue().getOps(), [&](Operation &scalar) {
    if (auto compare = dyn_cast<arith::CmpFOp>(scalar))
      return compare.getLhs() != compare.getRhs() && !isContinuous(compare);
    return isa<math::FloorOp, math::CeilOp, math::RoundEvenOp, arith::FPToSIOp,
               arith::RemFOp>(scalar) &&
           !requantizing.contains(&scalar);
  });
}

/// Returns the tensors that are computed from the result of a convolution.
static DenseSet<Value> findConvolved(Block &body) {
  DenseSet<Value> convolved;
  for (Operation &op : body.without_terminator())
    if (isa<ProductOp>(op) ||
        llvm::any_of(op.getOperands(), [&](Value operand) {
          return convolved.contains(operand);
        }))
      convolved.insert(op.getResult(0));
  return convolved;
}

/// Marks the operations that give `op` its floats.
static void markSources(Operation *op, const DenseSet<Value> &convolved) {
  for (OpOperand &operand : op->getOpOperands()) {
    Operation *source = operand.get().getDefiningOp();
    // What one convolution hands to the next is what f16 is asked for.
    bool isBetweenLayers = isa<ProductOp>(op) &&
                           operand.getOperandNumber() < 2 &&
                           convolved.contains(operand.get());
    if (source && !isa<ConstantOp>(source) && !isBetweenLayers &&
        isa<FloatType>(getElementType(operand.get())))
      setExact(source);
  }
}

/// Makes each negation a product. Canonicalising would cancel the signs of
/// `-a / -b`, even from two inlined maps, and would drop the mark with them.
static void hideNegations(Region &epilogue) {
  for (auto negation :
       llvm::make_early_inc_range(epilogue.getOps<arith::NegFOp>())) {
    ImplicitLocOpBuilder b(negation.getLoc(), negation);
    Value minusOne =
        arith::ConstantOp::create(b, b.getFloatAttr(negation.getType(), -1));
    negation.replaceAllUsesWith(
        arith::MulFOp::create(b, negation.getOperand(), minusOne).getResult());
    negation.erase();
  }
}

static void markScalars(ComputeOp op) {
  for (Operation &scalar : op.getEpilogue().getOps())
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
            math::PowFOp, math::RsqrtOp, math::SqrtOp>(scalar) &&
        scalar.getResult(0).getType().isF32())
      setExact(&scalar);
  hideNegations(op.getEpilogue());
}

namespace {
struct MarkExactPass : graph::impl::MarkExactPassBase<MarkExactPass> {
  void runOnOperation() override {
    Block &body = getOperation().front();
    DenseSet<Value> convolved = findConvolved(body);
    for (Operation &op : llvm::reverse(body.without_terminator())) {
      auto compute = dyn_cast<ComputeOp>(op);
      if (compute && hasStep(compute, convolved.contains(op.getResult(0))))
        setExact(&op);
      if (!isExact(&op))
        continue;
      markSources(&op, convolved);
      if (compute)
        markScalars(compute);
    }
  }
};
} // namespace
