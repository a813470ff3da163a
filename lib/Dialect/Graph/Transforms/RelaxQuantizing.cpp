//===- RelaxQuantizing.cpp - Codes in few instructions --------------------===//
//
// An integer product takes few cycles for each output, so its epilogue weighs
// as much as its sum. That scales the sum, adds a bias and a residual,
// activates, scales again and rounds. Here the last scale joins the other
// constants, and the activation joins the bounds of the codes.
//
//===----------------------------------------------------------------------===//

#include "RelaxQuantizing.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns the operand that `value` is an element of, if that is a constant.
static OpOperand *findConstantExtra(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getArgNumber() == 0)
    return nullptr;
  auto op = cast<ComputeOp>(argument.getOwner()->getParentOp());
  OpOperand &extra = op.getExtrasMutable()[argument.getArgNumber() - 1];
  return skipReshapes(extra.get()).getDefiningOp<ConstantOp>() ? &extra
                                                               : nullptr;
}

/// Adds to `found` the uses of constants which, scaled by a positive factor,
/// scale the value of `use` and no other. Returns whether there are such.
static bool findScalable(OpOperand &use, SmallVectorImpl<OpOperand *> &found) {
  Value value = use.get();
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::ConstantOp>(op) ||
      (value.hasOneUse() && findConstantExtra(value))) {
    found.push_back(&use);
    return true;
  }
  if (!op || !value.hasOneUse())
    return false;
  size_t before = found.size();
  auto isScalable = [&](OpOperand &operand) {
    return findScalable(operand, found);
  };
  if (isa<arith::MulFOp>(op)
          ? llvm::any_of(llvm::reverse(op->getOpOperands()), isScalable)
          : isa<arith::AddFOp, arith::SubFOp, arith::MaxNumFOp,
                arith::MinNumFOp>(op) &&
                llvm::all_of(op->getOpOperands(), isScalable))
    return true;
  found.truncate(before);
  return false;
}

static Value makeFloat(ImplicitLocOpBuilder &b, double value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(float(value)));
}

/// Multiplies the value of `use` by `factor`, inside its constants if it can.
static void scale(OpOperand &use, double factor) {
  SmallVector<OpOperand *> constants;
  if (factor == 1)
    return;
  if (!findScalable(use, constants)) {
    ImplicitLocOpBuilder b(use.getOwner()->getLoc(), use.getOwner());
    return use.set(arith::MulFOp::create(b, use.get(), makeFloat(b, factor)));
  }
  for (OpOperand *constant : constants) {
    OpOperand *extra = findConstantExtra(constant->get());
    Operation *owner = (extra ? extra : constant)->getOwner();
    ImplicitLocOpBuilder b(owner->getLoc(), owner);
    if (APFloat number(0.0F);
        matchPattern(constant->get(), m_ConstantFloat(&number))) {
      constant->set(makeFloat(b, number.convertToFloat() * factor));
      continue;
    }
    HostTensor given = *HostTensor::of(skipReshapes(extra->get()));
    HostTensor scaled(getShape(extra->get()), given.getElementType());
    for (int64_t i : llvm::seq(given.size()))
      scaled.set(i, given.get(i) * factor);
    replaceOperand(*extra, GraphBuilder(b, b.getLoc()).constant(scaled));
  }
}

static void relax(arith::FPToSIOp cast, bool roundByAdding) {
  constexpr float kShift = 0x1.8p23F, kLargest = 0x1p20F;
  // Matches `min(max(round(x) + zero, low), high)`, for small whole constants.
  Value value = cast.getIn();
  float high = peel<arith::MinNumFOp>(value).value_or(NAN),
        low = peel<arith::MaxNumFOp>(value).value_or(NAN);
  float zero = peel<arith::AddFOp>(value).value_or(0);
  auto round = value.getDefiningOp<math::RoundEvenOp>();
  if (!round || !round->hasOneUse() || !cast.getType().isInteger(32) ||
      low >= high ||
      !llvm::all_of(std::array{low, high, zero}, [](float number) {
        return std::abs(number) <= kLargest && number == std::floor(number);
      }))
    return;

  // An activation's bounds are of no use beyond those of the codes.
  Value x = round.getOperand(), inner = x;
  double factor = 1;
  if (float given = peel<arith::MulFOp>(inner).value_or(0); given > 0) {
    factor = given;
    x = inner;
  }
  while (true) {
    Value floored = x, capped = x;
    if (peel<arith::MaxNumFOp>(floored).value_or(NAN) * factor <
        low - zero + 0.5)
      x = floored;
    else if (peel<arith::MinNumFOp>(capped).value_or(NAN) * factor >
             high - zero - 0.5)
      x = capped;
    else
      break;
  }
  for (Value passed = round.getOperand(); passed != x && passed.hasOneUse();) {
    Operation *op = passed.getDefiningOp();
    round.setOperand(passed = op->getOperand(0));
    op->erase();
  }
  round.setOperand(x);
  double span = roundByAdding ? high - low : 1;
  scale(round->getOpOperand(0), factor / span);
  if (!roundByAdding)
    return;

  // Bounds of 0 and 1 are part of the instruction before them. And added to
  // 1.5 * 2^23, a small number is rounded into the low bits, without the
  // conversion unit, which is eight times slower than the adder.
  ImplicitLocOpBuilder b(cast.getLoc(), cast);
  x = round.getOperand();
  if (zero != low)
    x = arith::AddFOp::create(b, x, makeFloat(b, (zero - low) / span));
  x = arith::MaxNumFOp::create(b, x, makeFloat(b, 0));
  x = arith::MinNumFOp::create(b, x, makeFloat(b, 1));
  x = arith::MulFOp::create(b, x, makeFloat(b, span));
  x = arith::AddFOp::create(b, x, makeFloat(b, kShift + low));
  x = arith::BitcastOp::create(b, cast.getType(), x);
  cast.replaceAllUsesWith(
      arith::SubIOp::create(
          b, x,
          arith::ConstantIntOp::create(b, llvm::bit_cast<int32_t>(kShift), 32))
          .getResult());
}

void graph::relaxQuantizing(ComputeOp op, bool roundByAdding) {
  Region &epilogue = op.getEpilogue();
  IRRewriter rewriter(op.getContext());
  for (auto cast : llvm::to_vector(epilogue.getOps<arith::FPToSIOp>())) {
    relax(cast, roundByAdding);
    (void)runRegionDCE(rewriter, epilogue);
  }
}
