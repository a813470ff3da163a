//===- KernelViews.cpp - From a kernel's tensors to views -----------------===//

#include "convc/Codegen/KernelViews.h"

#include "convc/Codegen/Views.h"
#include "convc/Dialect/Graph/IR/Kernels.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::graph;
using namespace mlir;

/// Returns the kernel's input or result that `tensor` is, or else `tensor`.
Value KernelViews::toOuter(Value tensor) {
  for (auto [inner, outer] :
       llvm::zip_equal(kernel.getYielded(), kernel.getResults()))
    if (inner == tensor)
      return outer;
  return getOuterTensor(tensor);
}

/// The kernels that write `into` each other's results write one tensor.
Value KernelViews::toWritten(Value tensor) {
  tensor = toOuter(tensor);
  for (OpOperand *use = destinations.find(tensor);
       use && isa<KernelOp>(use->getOwner()); use = destinations.find(tensor))
    tensor = Destinations::getWhole(*use);
  return tensor;
}

const View &KernelViews::get(Value tensor, StringRef name) {
  tensor = toWritten(tensor);
  if (const View *found = views.lookup({tensor, isLocal(tensor) ? "" : name}))
    return *found;

  // A part of another tensor is written through the inverse of its view.
  ViewPtr view;
  if (OpOperand *use = destinations.find(tensor))
    view = createMappedView(b, getShape(tensor),
                            get(Destinations::getWhole(*use), name),
                            destinations.getInverseMap(*use));
  else if (MemoryAttr memory = getMemory(tensor))
    view =
        createMemoryView(b, getShape(tensor), memory, getHandle(tensor), name);
  else
    view = createDerived(tensor.getDefiningOp(), name);
  return *(views[{tensor, name}] = &own(std::move(view)));
}

/// Returns the result of `op`, which is not held, as a view of its operands.
ViewPtr KernelViews::createDerived(Operation *op, StringRef name) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  // The first operand inherits the name, unless a map broadcasts it to another.
  ValueRange operands = op->getOperands();
  auto whole = llvm::find_if(
      operands, [&](Value operand) { return getShape(operand) == shape; });
  Value heir = isa<MapOp>(op) && whole != operands.end() ? *whole : operands[0];
  StringRef other = isa<GatherOp>(op) ? "indices" : "factor";
  SmallVector<const View *> sources;
  for (Value operand : operands)
    sources.push_back(
        &get(operand, operand == heir || isa<ConcatOp>(op) ? name : other));
  const View &source = *sources.front();
  return llvm::TypeSwitch<Operation *, ViewPtr>(op)
      .Case([&](PadOp pad) {
        return createMappedView(b, shape, source, pad.getIndexMap(),
                                pad.getFill().convertToDouble());
      })
      .Case([&](ViewOp view) {
        return createMappedView(b, shape, source, view.getIndexMap());
      })
      .Case([&](GatherOp gather) {
        return createGatherView(b, gather, source, *sources[1]);
      })
      .Case(
          [&](ConcatOp concat) { return createConcatView(b, concat, sources); })
      .Case([&](ComputeOp compute) {
        return createComputedView(b, compute, sources);
      })
      .Case([&](UnpackOp unpack) {
        return createUnpackedView(b, unpack, source);
      })
      .Case([&](DecodeOp decode) {
        return createDecodedView(b, decode, source, *sources[1]);
      })
      .DefaultUnreachable("checked before any kernel is generated");
}

//===----------------------------------------------------------------------===//
// Iteration spaces
//===----------------------------------------------------------------------===//

/// Maps a contraction's iteration space to a matrix of each batch. `outer` is
/// the axis of the space that counts batches of `each`, and `inner` is the
/// other coordinate. The matrix has the former last if it `isTransposed`.
static AffineMap mapToMatrices(int64_t batch, Axis outer, int64_t each,
                               AffineExpr inner, bool isTransposed) {
  MLIRContext *context = inner.getContext();
  AffineExpr both = getAffineDimExpr(outer, context);
  SmallVector<AffineExpr> at = {batch == 1 ? getAffineConstantExpr(0, context)
                                           : both.floorDiv(each),
                                batch == 1 ? both : both % each, inner};
  if (isTransposed)
    std::swap(at[1], at[2]);
  return AffineMap::get(4, 0, at, context);
}

/// Maps `space` to matrices that have a row for each pixel, and `columns`.
static AffineMap mapToRows(MLIRContext *context, const ConvShape &space,
                           int64_t columns) {
  AffineExpr row = getAffineDimExpr(kW, context);
  if (space.batch * space.height > 1)
    row = row + (getAffineDimExpr(kN, context) * space.height +
                 getAffineDimExpr(kH, context)) *
                    space.width;
  return mapToMatrices(space.groups, kC, columns, row, /*isTransposed=*/true);
}

/// Maps a position in `space` to one in the result of `op`.
static mlir::AffineMap mapToResult(ComputeOp op, const ConvShape &space) {
  if (!isOverMatrices(op))
    return mlir::AffineMap::getMultiDimIdentityMap(getRank(op->getResult(0)),
                                                   op.getContext());
  return mapToRows(op.getContext(), space, space.getGroupOutputs());
}

const View &KernelViews::getInput(ComputeOp op, const ConvShape &space) {
  const View &input = get(op->getOperand(0), "input");
  if (!isOverMatrices(op))
    return input;
  return own(createBoundedView(
      b, space.getInputShape(), input,
      mapToRows(op.getContext(), space, space.getGroupInputs())));
}

const View &KernelViews::getWeights(ProductOp op, const ConvShape &space) {
  // Packed weights are OIHW already, and may be read beyond their last block.
  Value weights = op.getWeights();
  Shape shape = space.getWeightShape();
  if (auto reshape = weights.getDefiningOp<ReshapeOp>();
      reshape && getShape(reshape.getInput()) == ArrayRef(shape))
    weights = reshape.getInput();
  const View &view = get(weights, "weights");
  if (view.getShape() == ArrayRef(shape))
    return view;
  return own(
      createBoundedView(b, shape, view,
                        mapToMatrices(space.groups, kN, space.getGroupOutputs(),
                                      getAffineDimExpr(kC, op.getContext()),
                                      /*isTransposed=*/false)));
}

const View &KernelViews::getResult(ComputeOp op, const ConvShape &space) {
  const View &result = get(op->getResult(0), "output");
  if (!isOverMatrices(op))
    return result;
  return own(createBoundedView(b, space.getResultShape(), result,
                               mapToResult(op, space)));
}

Output KernelViews::getOutput(ComputeOp op, const ConvShape &space,
                              const View &result) {
  Value computed = op->getResult(0);
  auto describe = [&](ComputeOp user, ValueRange operands, const View &stored) {
    Output::Epilogue epilogue{user, stored};
    for (Value operand : operands) {
      bool isFull = getShape(operand) == getShape(computed);
      epilogue.operands.push_back(
          {operand, operand == computed
                        ? nullptr
                        : &get(operand, isFull ? "operand" : "channelwise")});
    }
    return epilogue;
  };
  Output output(b, describe(op, op.getExtras(), result),
                mapToResult(op, space));
  if (op != kernel.getRoot())
    return output;
  output.record(stored);
  for (Value further : kernel.getYielded().drop_front()) {
    auto map = further.getDefiningOp<ComputeOp>();
    output.addResult(describe(map, map->getOperands(), get(further, "output")));
  }
  return output;
}
