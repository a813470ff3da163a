//===- Attention.cpp - Finds attention by its structure -------------------===//

#include "convc/Dialect/Graph/Transforms/Attention.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "mlir/IR/Matchers.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// A work-group holds whole rows of the result in registers.
static constexpr int64_t kMaxWidth = 512;
/// One kernel binds the operands of both epilogues.
static constexpr size_t kMaxExtras = 12;

/// Returns the `Op` behind the reshapes of `tensor`, if it has no other reader
/// and the model has given none of these tensors a memory.
template <typename Op>
static Op findOwnSource(Value tensor) {
  for (; tensor.hasOneUse() && !getMemory(tensor);
       tensor = tensor.getDefiningOp()->getOperand(0))
    if (!tensor.getDefiningOp<ReshapeOp>())
      return tensor.getDefiningOp<Op>();
  return nullptr;
}

/// Returns whether `op` multiplies floats, under no schedule, and has no
/// weights that would be packed.
static bool isPlain(ContractOp op) {
  Operation *weights = skipViews(op.getRhsMutable()).get().getDefiningOp();
  return getElementType(op.getLhs()).isF32() && !op.getSchedule() &&
         !op->hasAttr(kTilingAttr) &&
         !isa_and_nonnull<ConstantOp, DecodeOp, UnpackOp>(weights);
}

/// Returns whether `epilogue` changes nothing, or only NaNs to zeros.
static bool keepsNumbers(Region &epilogue) {
  if (epilogue.empty())
    return true;
  auto x = matchers::m_Val(epilogue.getArgument(0));
  Value result = epilogue.front().getTerminator()->getOperand(0);
  return epilogue.getNumArguments() == 1 &&
         matchPattern(result, m_Op<arith::SelectOp>(m_Op<arith::CmpFOp>(x, x),
                                                    x, m_PosZeroFloat())) &&
         result.getDefiningOp()
                 ->getOperand(0)
                 .getDefiningOp<arith::CmpFOp>()
                 .getPredicate() == arith::CmpFPredicate::OEQ;
}

std::optional<Attention> Attention::match(Operation *op) {
  auto mix = dyn_cast<ContractOp>(op);
  auto softmax = mix ? findOwnSource<NormalizeOp>(mix.getLhs()) : nullptr;
  if (!softmax || softmax.getKind() != Normalization::Softmax ||
      softmax.getGroups() != 1 || !keepsNumbers(softmax.getEpilogue()) ||
      softmax.getAxes() != ArrayRef(getRank(softmax) - 1))
    return std::nullopt;
  auto scores = findOwnSource<ContractOp>(softmax.getInput());
  ArrayRef<int64_t> shape = getShape(mix.getLhs());
  if (!scores || getShape(scores) != shape ||
      getShape(softmax).back() != shape[2] || !isPlain(scores) ||
      !isPlain(mix) || getShape(mix)[2] > kMaxWidth ||
      scores.getExtras().size() + mix.getExtras().size() > kMaxExtras)
    return std::nullopt;
  return Attention{scores,
                   softmax,
                   mix,
                   shape[0],
                   shape[1],
                   shape[2],
                   getShape(scores.getLhs())[2],
                   getShape(mix)[2]};
}
