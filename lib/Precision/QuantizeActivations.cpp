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

  /// Returns `tensor` as it is after rounding, as the floats of its codes.
  Value round(OpBuilder &builder, Value tensor, Location location);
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

Value Coder::round(OpBuilder &builder, Value tensor, Location location) {
  GraphBuilder b(builder, location);
  auto [step, zeroPoint] = buildParameters(b);
  return b.dequantize(getCodes(tensor), step, zeroPoint);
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
      if (Operation *reader = use.getOwner(); reader != source) {
        OpBuilder builder(reader);
        use.set(round(builder, floats, reader->getLoc()));
      }
  }
}

namespace {
struct QuantizeActivationsPass
    : precision::impl::QuantizeActivationsPassBase<QuantizeActivationsPass> {
  void runOnOperation() override {
    llvm::MapVector<std::pair<uint32_t, uint32_t>, Coder> coders;
    for (Operation &op : getOperation().getOps()) {
      if (getPrecision(&op) != Precision::Int8)
        continue;
      auto product = dyn_cast<ProductOp>(op);
      StringRef why = product ? whyNotInteger(product) : "";
      if (!why.empty() && getElementType(product.getInput()).isF32())
        op.emitRemark("its factors are not quantised: ") << why;
      if (!product || !why.empty()) {
        op.removeAttr(kPrecisionAttr);
        continue;
      }
      std::optional<InputStatistics> input = InputStatistics::of(product);
      if (!input) {
        op.emitError("int8 needs the range of its input; give --calibrate");
        return signalPassFailure();
      }
      Interval range = input->range;
      Coder &coder = coders
                         .try_emplace({llvm::bit_cast<uint32_t>(range.low),
                                       llvm::bit_cast<uint32_t>(range.high)},
                                      range)
                         .first->second;
      OpBuilder builder(&op);
      op.setOperand(0, coder.round(builder, product.getInput(), op.getLoc()));
    }
    // The views of floats that only products read are dead now.
    if (!coders.empty())
      eraseDeadOps(getOperation().front());
    for (auto &[range, coder] : coders)
      coder.dropFloats();
  }
};
} // namespace
