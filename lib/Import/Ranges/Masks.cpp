//===- Masks.cpp - Fills the elements past an extent ----------------------===//
//
// A mask is a selection by a vector of ones and zeros. It goes as far up as it
// can, to a layer that applies it as it writes. The readers are then as fast as
// those of a static model, and the schedules need no bounds of their own.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// An infinity stands for the end of an integer type.
static Value select(GraphBuilder &b, Value mask, Value tensor, int64_t axis,
                    double fill) {
  HostTensor scalar(Shape(), getElementType(tensor));
  if (Type type = getElementType(tensor);
      type.isInteger() && !std::isfinite(fill))
    scalar.setInteger(0, fill < 0 ? getLeastInteger(type)
                                  : ~getLeastInteger(type));
  else
    scalar.set(0, fill);
  mask = b.alongAxis(mask, axis, getRank(tensor));
  return b.select(mask, tensor, b.constant(scalar));
}

/// Finds where to mask the operands of the operation behind `wanted` instead,
/// if that only moves their elements.
bool Ranges::hoist(const Placement &wanted,
                   SmallVectorImpl<Placement> &found) const {
  auto [tensor, axis, fill, _] = wanted;
  Operation *op = tensor.getDefiningOp();
  Extents own = get(tensor);
  auto pass = [&](Value input, int64_t along, double value) {
    return along >= 0 && get(input)[along] == own[wanted.axis] &&
           place({input, along, value}, found);
  };
  auto alignRight = [&](Value input) {
    return wanted.axis - getRank(wanted.tensor) + getRank(input);
  };
  auto isRanged = [](Extent extent) { return !extent.isConstant(); };
  return op &&
         llvm::TypeSwitch<Operation *, bool>(op)
             .Case([&](ReshapeOp reshape) {
               Extents from = get(reshape.getInput());
               if (getRuns(from) != getRuns(own))
                 return false;
               // Both have the same ranged axes, in the same order.
               auto *source = llvm::find_if(from, isRanged);
               for (Extent earlier : ArrayRef(own).take_front(axis))
                 if (isRanged(earlier))
                   source = std::find_if(source + 1, from.end(), isRanged);
               return place({reshape.getInput(), source - from.begin(), fill},
                            found);
             })
             .Case([&](TransposeOp transpose) {
               return pass(transpose.getInput(),
                           transpose.getPermutation()[axis], fill);
             })
             .Case([&](BroadcastOp broadcast) {
               return pass(broadcast.getInput(),
                           alignRight(broadcast.getInput()), fill);
             })
             .Case([&](SliceOp slice) {
               return slice.getStarts()[axis] == 0 &&
                      slice.getSteps()[axis] == 1 &&
                      pass(slice.getInput(), axis, fill);
             })
             .Case([&](PadOp pad) {
               Extent input = get(pad.getInput())[axis];
               return pad.getFill().convertToDouble() == fill &&
                      isRanged(input) &&
                      (own[axis] - input).getMin() >= pad.getLow()[axis] &&
                      place({pad.getInput(), axis, fill}, found);
             })
             .Case([&](ConcatOp concat) {
               return concat.getAxisAttr().getInt() != axis &&
                      llvm::all_of(concat.getInputs(), [&](Value input) {
                        return pass(input, axis, fill);
                      });
             })
             // An integer product must still find its codes.
             .Case([&](DequantizeOp codes) {
               Value point = codes.getZeroPoint();
               while (auto reshape = point.getDefiningOp<ReshapeOp>())
                 point = reshape.getInput();
               std::optional<HostTensor> zero = HostTensor::of(point);
               return fill == 0 && zero && zero->size() == 1 &&
                      pass(codes.getInput(), alignRight(codes.getInput()),
                           zero->get(0));
             })
             .Default(false);
}

/// Adds `wanted` to `found`, after any tensors that take the mask in its place.
/// Fails if it has another fill.
bool Ranges::place(const Placement &wanted,
                   SmallVectorImpl<Placement> &found) const {
  Masked state = masked.lookup(wanted.tensor);
  if (state.axes != 0 && state.fill != wanted.fill)
    return false;
  if (state.axes >> wanted.axis & 1)
    return true;
  // Views of views can have far more paths than tensors.
  constexpr size_t kMaxPlacements = 64;
  size_t before = found.size();
  bool isHoisted = before < kMaxPlacements && hoist(wanted, found);
  if (!isHoisted)
    found.truncate(before);
  found.push_back({wanted.tensor, wanted.axis, wanted.fill, isHoisted});
  return llvm::none_of(found, [&](const Placement &other) {
    return other.tensor == wanted.tensor && other.fill != wanted.fill;
  });
}

void Ranges::markMasked(Value tensor, int64_t axis, double fill) {
  masked[tensor].fill = fill;
  masked[tensor].axes |= 1 << axis;
}

Value Ranges::mask(NodeBuilder &b, Value tensor, ArrayRef<int64_t> axes,
                   double fill) {
  auto padded = b.ignoreRanges();
  Extents own = get(tensor);
  for (int64_t axis : axes) {
    if (b.hasFailed() || own[axis].isConstant())
      continue;
    SmallVector<Placement> found;
    // Until a constant has its mask, its readers would seem to be constants.
    if (!own[axis].isCounted() && !std::isnan(fill) && b.isVariable(tensor) &&
        place({tensor, axis, fill}, found)) {
      for (const Placement &placement : found) {
        markMasked(placement.tensor, placement.axis, placement.fill);
        if (!placement.isHoisted)
          masked[placement.tensor].pending |= 1 << placement.axis;
      }
      continue;
    }
    Value ones = getMask(b, own[axis], own[axis].getMax());
    tensor = select(b, ones, tensor, axis, fill);
    set(tensor, own);
  }
  return tensor;
}

/// Every reader takes the masked tensor, so the mask joins its epilogue.
void Ranges::applyMasks() {
  OpBuilder builder(model.getContext());
  for (auto [tensor, state] : masked) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(tensor.getUses()));
    builder.setInsertionPointAfterValue(tensor);
    GraphBuilder b(builder, tensor.getLoc());
    Value result = tensor;
    for (auto [axis, extent] : llvm::enumerate(get(tensor)))
      if (state.pending >> axis & 1)
        result = select(b, read(b, /*isMask=*/true, extent, extent.getMax()),
                        result, static_cast<int64_t>(axis), state.fill);
    for (OpOperand *use : uses)
      use->set(result);
  }
}
