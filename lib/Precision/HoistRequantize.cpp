//===- HoistRequantize.cpp - Rescales codes at their source ---------------===//

#include "Codes.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Passes.h"

#include <map>

namespace convc::precision {
#define GEN_PASS_DEF_HOISTREQUANTIZEPASS
#include "convc/Precision/Passes.h.inc"
} // namespace convc::precision

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

/// Returns whether `op`, which converts to codes or from them, has one constant
/// scale and zero point.
static bool isUniform(Operation *op) {
  return llvm::all_of(op->getOperands().drop_front(), [](Value parameter) {
    return getRank(parameter) == 0 && parameter.getDefiningOp<ConstantOp>();
  });
}

namespace {
/// The scale and the zero point of such an operation. Attributes are unique.
using Coding = std::pair<const void *, const void *>;

class Hoister {
public:
  /// Returns the result of `to` for `tensor`, with every conversion moved above
  /// the views. `tensor` is the floats that `from` gives, or without it any.
  Value convert(Value tensor, DequantizeOp from, QuantizeOp to, int depth = 0);

private:
  std::map<std::tuple<void *, Coding, Coding>, Value> converted;
};
} // namespace

static Coding getCoding(Operation *op) {
  auto get = [&](unsigned i) {
    return op->getOperand(i)
        .getDefiningOp<ConstantOp>()
        .getValue()
        .getAsOpaquePointer();
  };
  return op ? Coding(get(1), get(2)) : Coding();
}

Value Hoister::convert(Value tensor, DequantizeOp from, QuantizeOp to,
                       int depth) {
  if (auto source = tensor.getDefiningOp<DequantizeOp>();
      source && isUniform(source))
    return convert(source.getInput(), source, to, depth);
  if (getCoding(from) == getCoding(to))
    return tensor;
  Value &result =
      converted[{tensor.getAsOpaquePointer(), getCoding(from), getCoding(to)}];
  if (result)
    return result;

  OpBuilder builder(to.getContext());
  auto apply = [&](Operation *op, Value input) {
    // The parameters may stand after this place.
    SmallVector<Value> operands = {input};
    for (Value parameter : op->getOperands().drop_front())
      operands.push_back(
          builder.clone(*parameter.getDefiningOp())->getResult(0));
    return cloneWith(builder, op, operands, getShape(input),
                     getElementType(op->getResult(0)));
  };
  constexpr int kMaxDepth = 64;
  Operation *view = tensor.getDefiningOp();
  ValueRange parts = getRearranged(tensor);
  if (parts.empty() || isa<PadOp>(view) || depth == kMaxDepth) {
    builder.setInsertionPointAfterValue(tensor);
    return result = apply(to, from ? apply(from, tensor) : tensor);
  }
  SmallVector<Value> operands(view->getOperands());
  for (Value &part : MutableArrayRef(operands).take_front(parts.size()))
    part = convert(part, from, to, depth + 1);
  builder.setInsertionPointAfter(view);
  return result = cloneWith(builder, view, operands, getShape(tensor),
                            getElementType(to));
}

/// Returns whether `op` quantises what only views part from the codes of a
/// layer.
static bool isRequantizing(QuantizeOp op) {
  return isUniform(op) && !getMemory(op) &&
         getShape(op) == getShape(op.getInput()) &&
         llvm::all_of(findSources(op.getInput()), [](Value source) {
           auto codes = source.getDefiningOp<DequantizeOp>();
           return codes && isUniform(codes) &&
                  llvm::none_of(findSources(codes.getInput()), [](Value first) {
                    return first.getDefiningOp<ConstantOp>();
                  });
         });
}

namespace {
struct HoistRequantizePass
    : precision::impl::HoistRequantizePassBase<HoistRequantizePass> {
  void runOnOperation() override {
    Hoister hoister;
    SmallVector<Value> replaced;
    for (QuantizeOp op : llvm::to_vector(getOperation().getOps<QuantizeOp>()))
      if (isRequantizing(op)) {
        op.replaceAllUsesWith(hoister.convert(op.getInput(), nullptr, op));
        replaced.push_back(op);
      }
    llvm::for_each(replaced, eraseIfDead);
  }
};
} // namespace
