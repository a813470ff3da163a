//===- Demand.cpp - How much of each tensor a size needs ------------------===//
//
// Everything is needed unless a rule says otherwise, so a missing rule only
// costs time. A mask ends the growth that each window would cause.
//
//===----------------------------------------------------------------------===//

#include "Demand.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;
using namespace mlir;

/// Returns the least box that holds the first `count` elements of `shape`.
static Extents coverFirst(Extent count, ArrayRef<int64_t> shape) {
  Extents box;
  for (size_t axis : llvm::seq(shape.size()))
    box.push_back(count.divideUp(countElements(shape.drop_front(axis + 1))));
  return box;
}

Demand::Demand(func::FuncOp model, Sizes &sizes)
    : pool(sizes.getBounded()), extents(sizes.evaluate(pool)) {
  if (!sizes.masks.empty())
    maskInput = model.getArguments().back();
  for (int64_t start = 0;
       auto [step, length] : llvm::zip_equal(sizes.masks, sizes.maskLengths))
    maskExtents[std::exchange(start, start + length)] = extents[step];

  for (auto [i, result] :
       llvm::enumerate(model.front().getTerminator()->getOperands())) {
    Extent count = i < sizes.outputs.size() ? 1 : kMaxElements;
    for (int64_t step : i < sizes.outputs.size() ? sizes.outputs[i] : Shape())
      count =
          count * (extents[step].isCounted() ? kMaxElements : extents[step]);
    add(result, coverFirst(count.min(kMaxElements), getShape(result)));
  }
  visit(model.front());
}

Extents Demand::get(Value tensor) const {
  auto found = boxes.find(tensor);
  return found == boxes.end() ? Extents(getRank(tensor), 0) : found->second;
}

Extents Demand::get(KernelOp kernel) const {
  Extents box = get(kernel.getResult(0));
  for (Value further : kernel.getResults().drop_front())
    for (auto [all, own] : llvm::zip_equal(box, get(further)))
      all = all.max(own);
  return box;
}

void Demand::add(Value tensor, Extents box) {
  for (auto [own, earlier, length] :
       llvm::zip_equal(box, get(tensor), getShape(tensor)))
    own = own.min(length).max(earlier);
  boxes[tensor] = std::move(box);
}

void Demand::addBroadcast(Value operand, ArrayRef<Extent> box) {
  add(operand, Extents(box.take_back(getRank(operand))));
}

void Demand::visit(Block &block) {
  for (Operation &op : llvm::reverse(block.without_terminator())) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (!kernel) {
      visit(&op, get(op.getResult(0)));
      continue;
    }
    for (auto [earlier, result] :
         llvm::zip(kernel.getInto(), kernel.getResults()))
      add(earlier, get(result));
    for (auto [inner, result] :
         llvm::zip_equal(kernel.getYielded(), kernel.getResults()))
      add(inner, get(result));
    visit(kernel.getBody().front());
    for (auto [input, inner] :
         llvm::zip_equal(kernel.getInputs(), kernel.getBody().getArguments()))
      add(input, get(inner));
  }
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// Returns the least and the greatest value of `expr` within `box`.
static std::pair<Extent, Extent> findBounds(AffineExpr expr,
                                            ArrayRef<Extent> box) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return {constant.getValue(), constant.getValue()};
  if (auto axis = dyn_cast<AffineDimExpr>(expr))
    return {0, box[axis.getPosition()] - 1};
  auto binary = cast<AffineBinaryOpExpr>(expr);
  auto [low, high] = findBounds(binary.getLHS(), box);
  auto [least, other] = findBounds(binary.getRHS(), box);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return {low + least, high + other};
  case AffineExprKind::Mul:
    return other.getMin() < 0 ? std::pair(high * other, low * other)
                              : std::pair(low * other, high * other);
  case AffineExprKind::Mod:
    return {0, low.getMin() < 0 ? other - 1 : high.min(other - 1)};
  case AffineExprKind::FloorDiv:
    return {low / other, high / other};
  default:
    return {low.divideUp(other), high.divideUp(other)};
  }
}

/// Adds the elements of `source` that `map` takes those of `box` to.
void Demand::addViewed(Value source, AffineMap map, ArrayRef<Extent> box) {
  add(source, llvm::map_to_vector<6>(map.getResults(), [&](AffineExpr expr) {
        return findBounds(expr, box).second + 1;
      }));
}

void Demand::visit(GatherOp op, const Extents &box) {
  int64_t axis = op.getAxisAttr().getInt(), rank = getRank(op.getIndices());
  bool isElementwise = op.getElementwise();
  add(op.getIndices(),
      isElementwise ? box : Extents(ArrayRef(box).slice(axis, rank)));
  Value input = op.getInput();
  if (!op.getSourceShape()) {
    Extents source = box;
    auto *first = source.begin() + axis;
    source.insert(source.erase(first, first + (isElementwise ? 1 : rank)),
                  kMaxElements);
    return add(input, source);
  }
  // A box of the flattened tensor would hold whole rows.
  input = skipReshapes(input);
  auto source = llvm::map_to_vector(*op.getSourceExtents(), [&](size_t step) {
    bool isKnown = step < extents.size() && !extents[step].isCounted();
    return isKnown ? extents[step] : kMaxElements;
  });
  addViewed(
      input,
      getReshapeMap(op.getContext(), getShape(input), *op.getSourceShape()),
      source);
}

void Demand::visit(Operation *op, const Extents &box) {
  llvm::TypeSwitch<Operation *>(op)
      .Case<ComputeOp, GatherOp>([&](auto own) { visit(own, box); })
      .Case([&](ViewOp view) {
        addViewed(op->getOperand(0), view.getIndexMap(), box);
      })
      .Case([&](ConcatOp concat) {
        int64_t axis = concat.getAxisAttr().getInt();
        for (Extents rest = box; Value part : concat.getInputs()) {
          add(part, rest);
          rest[axis] = rest[axis] - getShape(part)[axis];
        }
      })
      .Default([&](Operation *) {
        for (Value operand : op->getOperands())
          add(operand, toExtents(getShape(operand)));
      });
}

//===----------------------------------------------------------------------===//
// Compute operations
//===----------------------------------------------------------------------===//

/// Returns the tensor behind an argument of the epilogue of `op`, or null.
static Value getTensor(ComputeOp op, Value scalar) {
  auto argument = dyn_cast<BlockArgument>(scalar);
  if (!argument)
    return nullptr;
  if (argument.getArgNumber() > 0)
    return op.getExtras()[argument.getArgNumber() - 1];
  return isa<MapOp>(op) ? op->getOperand(0) : nullptr;
}

/// Cuts `box` down by the runtime's masks at the end of the epilogue of `op`,
/// past which nothing else is needed. It adds their tensors to `masks`.
Extents Demand::clip(ComputeOp op, Extents box,
                     SmallVectorImpl<Value> &masks) const {
  if (!maskInput || op.getEpilogue().empty())
    return box;
  Operation *last = op.getEpilogue().front().getTerminator();
  while (last) {
    auto variables =
        llvm::filter_to_vector(last->getOperands(), [](Value operand) {
          return !matchPattern(operand, m_Constant());
        });
    auto select = dyn_cast<arith::SelectOp>(last);
    last = variables.empty() ? nullptr : variables.back().getDefiningOp();
    if (variables.size() == 1)
      continue;
    auto test =
        select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    Value mask = test ? getTensor(op, test.getLhs()) : nullptr;
    if (!mask || test.getPredicate() != arith::CmpIPredicate::eq ||
        !matchPattern(test.getRhs(), m_Zero()) ||
        !matchPattern(select.getTrueValue(), m_Constant()))
      break;

    // A mask's offset in the input is its start plus a position along one axis.
    SmallVector<AffineExpr> at;
    for (auto [axis, length] : llvm::enumerate(getShape(mask)))
      at.push_back(length == 1
                       ? getAffineConstantExpr(0, op.getContext())
                       : getAffineDimExpr(axis + box.size() - getRank(mask),
                                          op.getContext()));
    AffineMap map = AffineMap::get(box.size(), 0, at, op.getContext());
    Value source = getOuterTensor(mask);
    for (; isa_and_nonnull<ReshapeOp, TransposeOp, BroadcastOp, SliceOp>(
             source.getDefiningOp());
         source = getOuterTensor(source.getDefiningOp()->getOperand(0)))
      map = source.getDefiningOp<ViewOp>().getIndexMap().compose(map);
    if (source != maskInput)
      break;
    masks.push_back(mask);
    Shape origin(box.size(), 0);
    int64_t start = map.compose(origin).front();
    for (auto [axis, extent] : llvm::enumerate(box))
      if (maskExtents.contains(start) &&
          simplifyAffineExpr(map.getResult(0) -
                                 getAffineDimExpr(axis, op.getContext()),
                             box.size(), 0) == start)
        extent = extent.min(maskExtents.at(start));
  }
  return box;
}

void Demand::visit(ComputeOp op, const Extents &whole) {
  SmallVector<Value> masks;
  Extents box = clip(op, whole, masks), source = box;
  for (Value mask : masks)
    addBroadcast(mask, whole);
  for (Value extra : op.getExtras())
    addBroadcast(extra, box);
  auto slide = [&](const Window &window) {
    for (int axis : {0, 1})
      source[kH + axis] = window.locate<Extent>(axis, box[kH + axis] - 1,
                                                window.size[axis] - 1) +
                          1;
  };
  // The operands after this many are needed whole.
  size_t done = 1;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](MapOp) {
        source.assign(ArrayRef(box).take_back(getRank(op->getOperand(0))));
      })
      .Case([&](Conv2DOp conv) {
        slide(conv.getConvShape().window);
        source[kC] = kMaxElements;
      })
      .Case([&](Pool2DOp pool) { slide(pool.getWindow()); })
      .Case([&](ContractOp contract) {
        source.back() = kMaxElements;
        add(contract.getRhs(), {box[0], box[2], kMaxElements});
        ++done;
      })
      .Case([&](NormalizeOp norm) {
        for (int64_t axis : norm.getAxes())
          source[axis] = kMaxElements;
      })
      .Case([&](ReduceOp reduce) {
        for (int64_t axis : reduce.getAxes())
          if (reduce.getKeep())
            source[axis] = kMaxElements;
          else
            source.insert(source.begin() + axis, kMaxElements);
      })
      .Case<TopKOp, SuppressOp>([&](auto) { source.back() = kMaxElements; })
      .Default([&](Operation *) { source = op.getDemand(box); });
  add(op->getOperand(0), source);
  for (Value other :
       op->getOperands().drop_back(op.getExtras().size()).drop_front(done))
    add(other, toExtents(getShape(other)));
}
