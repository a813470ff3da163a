//===- QuantizeActivations.cpp - Inputs as 8-bit codes --------------------===//

#include "Codes.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Calibration.h"
#include "convc/Precision/Passes.h"
#include "convc/Reference/Reference.h"

#include "llvm/ADT/MapVector.h"

namespace convc::precision {
#define GEN_PASS_DEF_QUANTIZEACTIVATIONSPASS
#include "convc/Precision/Passes.h.inc"
} // namespace convc::precision

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

namespace {
/// Builds the unsigned codes of tensors that share a range.
class Coder {
public:
  explicit Coder(Interval range)
      : scale(std::max(range.high / 255 - range.low / 255,
                       std::numeric_limits<float>::min())),
        zero(std::round(-range.low / scale)) {}

  /// Replaces the tensor of `use` with the floats of its codes.
  void round(OpOperand &use);
  /// Gives the other readers of each source its codes, where they all can take
  /// them. Its floats are then never stored.
  void dropFloats();

private:
  Value getCodes(Value tensor);
  Value buildCodes(Value tensor);
  std::pair<Value, Value> buildParameters(GraphBuilder &b) const;

  float scale, zero;
  DenseMap<Value, Value> codes;
  SmallVector<QuantizeOp> sources;
};
} // namespace

std::pair<Value, Value> Coder::buildParameters(GraphBuilder &b) const {
  OpBuilder &builder = b.getBuilder();
  return {b.constant(scale, {}, builder.getF32Type()),
          b.constant(zero, {}, builder.getIntegerType(8, /*isSigned=*/false))};
}

/// Builds the codes of `tensor`, from those of what it rearranges.
Value Coder::buildCodes(Value tensor) {
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  GraphBuilder b(builder, tensor.getLoc());
  ValueRange parts = getRearranged(tensor);
  if (parts.empty()) {
    auto [step, zeroPoint] = buildParameters(b);
    Value quantized = b.quantize(tensor, step, zeroPoint);
    if (!tensor.getDefiningOp<ConstantOp>())
      return sources.emplace_back(quantized.getDefiningOp<QuantizeOp>());
    Value folded = b.constant(*reference::Evaluator().get(quantized));
    eraseIfDead(quantized);
    return folded;
  }
  Operation *view = tensor.getDefiningOp();
  SmallVector<Value> operands(view->getOperands());
  for (Value &operand : MutableArrayRef(operands).take_front(parts.size()))
    operand = codes.at(operand);
  Value result = cloneWith(builder, view, operands, getShape(tensor),
                           getElementType(operands.front()));
  if (auto pad = result.getDefiningOp<PadOp>())
    pad.setFill(APFloat(double{zero}));
  return result;
}

Value Coder::getCodes(Value tensor) {
  // Views can be deeper than the stack.
  for (SmallVector<Value> pending = {tensor}; !pending.empty();) {
    Value next = pending.back();
    size_t before = pending.size();
    llvm::copy_if(getRearranged(next), std::back_inserter(pending),
                  [&](Value part) { return !codes.contains(part); });
    if (pending.size() == before && !codes.contains(pending.pop_back_val()))
      codes.insert({next, buildCodes(next)});
  }
  return codes.at(tensor);
}

void Coder::round(OpOperand &use) {
  OpBuilder builder(use.getOwner());
  GraphBuilder b(builder, use.getOwner()->getLoc());
  auto [step, zeroPoint] = buildParameters(b);
  use.set(b.dequantize(getCodes(use.get()), step, zeroPoint));
}

void Coder::dropFloats() {
  for (QuantizeOp source : sources) {
    Value floats = source.getInput();
    bool needsFloats = !floats.getDefiningOp();
    forEachReader(floats, [&](OpOperand &use) {
      Operation *reader = use.getOwner();
      needsFloats |= reader != source &&
                     (!isa<ElementwiseOp, Pool2DOp, ReduceOp>(reader) ||
                      isa<QuantizeOp>(reader) || getPrecision(reader));
    });
    if (needsFloats)
      continue;
    // Each reader widens the codes for itself, which takes no kernel.
    for (OpOperand &use : llvm::make_early_inc_range(floats.getUses()))
      if (use.getOwner() != source)
        round(use);
  }
}

/// Returns whether only a sum with a later int8 convolution reads the result of
/// `op`. That kernel then reads it from memory, where codes take the least.
static bool isShortcut(Operation *op) {
  auto sum =
      dyn_cast_or_null<BinaryOp>(op->hasOneUse() ? *op->user_begin() : nullptr);
  return sum && sum.getKind() == Operator::Add &&
         llvm::any_of(sum->getOperands(), [&](Value operand) {
           auto other = operand.getDefiningOp<Conv2DOp>();
           return other && getPrecision(other) == Precision::Int8 &&
                  op->isBeforeInBlock(other);
         });
}

namespace {
struct QuantizeActivationsPass
    : precision::impl::QuantizeActivationsPassBase<QuantizeActivationsPass> {
  /// Returns the products that are to be int8, and leaves no other operation
  /// with that precision.
  SmallVector<ProductOp> findIntegers() {
    SmallVector<ProductOp> products;
    for (Operation &op : getOperation().getOps()) {
      if (getPrecision(&op) != Precision::Int8)
        continue;
      auto product = dyn_cast<ProductOp>(op);
      StringRef why = product ? whyNotInteger(product) : "";
      if (!why.empty() && getElementType(product.getInput()).isF32())
        op.emitRemark("its factors are not quantised: ") << why;
      if (product && why.empty())
        products.push_back(product);
      else
        op.removeAttr(kPrecisionAttr);
    }
    return products;
  }

  void runOnOperation() override {
    llvm::MapVector<std::pair<uint32_t, uint32_t>, Coder> coders;
    SmallVector<ProductOp> products = findIntegers();
    SmallVector<std::pair<OpOperand *, Interval>> rounded;
    for (ProductOp op : products) {
      std::optional<Statistics> known = Statistics::of(op);
      if (!known) {
        op.emitError("int8 needs the range of its input; give --calibrate");
        return signalPassFailure();
      }
      rounded.emplace_back(&op->getOpOperand(0), known->input);
      if (isShortcut(op))
        rounded.emplace_back(&*op->use_begin(), known->result);
    }
    for (auto [use, range] : rounded) {
      std::pair key(llvm::bit_cast<uint32_t>(range.low),
                    llvm::bit_cast<uint32_t>(range.high));
      coders.try_emplace(key, range).first->second.round(*use);
    }
    // The views of floats that only products read are dead now.
    if (!products.empty())
      eraseDeadOps(getOperation().front());
    for (auto &[range, coder] : coders)
      coder.dropFloats();
  }
};
} // namespace
