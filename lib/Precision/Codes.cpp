//===- Codes.cpp - Which tensors can be 8-bit codes -----------------------===//

#include "Codes.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Mix.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

bool precision::hasFloatWeights(Operation *op) {
  auto product = dyn_cast<ProductOp>(op);
  return product && getElementType(product.getWeights()).isF32() &&
         skipViews(product.getWeightsMutable())
             .get()
             .getDefiningOp<ConstantOp>();
}

StringRef precision::whyNotInteger(ProductOp op) {
  auto conv = dyn_cast<Conv2DOp>(op.getOperation());
  if (!hasFloatWeights(op))
    return "its weights are not constant floats";
  if (!op->getRegion(0).empty() || (conv && conv.getQuantization()))
    return "the model gives it an epilogue or a quantization";
  if (op.getConvShape().getDepth() > kMaxIntegerDepth)
    return "its sums could overflow 32 bits";
  return "";
}

bool precision::gainsFromIntegers(Operation *op) {
  // A picture's few channels fill no vector of codes, and quantising them would
  // take a launch.
  constexpr int64_t kMaxColours = 4;
  auto product = dyn_cast<ProductOp>(op);
  return product && whyNotInteger(product).empty() &&
         !product.getScheduleAttr() &&
         product.getConvShape().inputChannels > kMaxColours;
}

ValueRange precision::getRearranged(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto pad = dyn_cast_or_null<PadOp>(op);
  if (!isa_and_nonnull<ViewOp, GatherOp, ConcatOp>(op) || getMemory(tensor) ||
      (pad && !pad.getFill().isZero()))
    return {};
  return op->getOperands().take_front(isa<ConcatOp>(op) ? op->getNumOperands()
                                                        : 1);
}

SmallVector<Value> precision::findSources(Value tensor) {
  llvm::SetVector<Value> seen;
  seen.insert(tensor);
  for (size_t i = 0; i < seen.size(); ++i)
    seen.insert_range(getRearranged(seen[i]));
  return llvm::filter_to_vector(
      seen, [](Value each) { return getRearranged(each).empty(); });
}
