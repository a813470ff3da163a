//===- ViewOps.cpp - Shapes, index maps and folds of views ----------------===//

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Support/Limits.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Folds a view that changes nothing.
static OpFoldResult foldIfIdentity(ViewOp op) {
  Value input = op->getOperand(0);
  if (input.getType() == op->getResult(0).getType() &&
      op.getIndexMap().isIdentity())
    return input;
  return {};
}

/// Returns the map `position * steps + starts`.
static AffineMap getStridedMap(MLIRContext *context, ArrayRef<int64_t> starts,
                               ArrayRef<int64_t> steps) {
  SmallVector<AffineExpr> results;
  for (auto [axis, start, step] : llvm::enumerate(starts, steps))
    results.push_back(getAffineDimExpr(axis, context) * step + start);
  return AffineMap::get(starts.size(), 0, results, context);
}

static LogicalResult expectOnePerAxis(Operation *op, ArrayRef<int64_t> first,
                                      ArrayRef<int64_t> second) {
  size_t rank = getRank(op->getOperand(0));
  if (first.size() != rank || second.size() != rank)
    return op->emitError() << "expected " << rank << " values for each side";
  for (int64_t value : llvm::concat<const int64_t>(first, second))
    if (value > kMaxElements || value < -kMaxElements)
      return op->emitError() << value << " is out of range";
  return success();
}

static LogicalResult expectAxis(Operation *op, int64_t axis) {
  int64_t rank = getRank(op->getOperand(0));
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitError() << "expected an axis below " << rank << ", found "
                         << axis;
}

//===----------------------------------------------------------------------===//
// ReshapeOp
//===----------------------------------------------------------------------===//

AffineMap graph::getReshapeMap(MLIRContext *context, ArrayRef<int64_t> from,
                               ArrayRef<int64_t> to) {
  // Runs of axes with equal products map to each other alone, which keeps the
  // expressions, and their dependences, small.
  SmallVector<AffineExpr> results(from.size(),
                                  getAffineConstantExpr(0, context));
  size_t i = 0, j = 0;
  while (i < from.size() && j < to.size() && countElements(from) > 0) {
    size_t first = i;
    int64_t fromSize = from[i++], toSize = 1;
    AffineExpr offset = getAffineConstantExpr(0, context);
    while (fromSize != toSize) {
      if (fromSize < toSize) {
        fromSize *= from[i++];
        continue;
      }
      if (to[j] != 1)
        offset = offset * to[j] + getAffineDimExpr(j, context);
      toSize *= to[j++];
    }
    for (size_t axis = i - 1; axis > first; --axis) {
      results[axis] = offset % from[axis];
      offset = offset.floorDiv(from[axis]);
    }
    results[first] = offset;
  }
  return AffineMap::get(to.size(), 0, results, context);
}

FailureOr<Shape> ReshapeOp::inferShape() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getShape(getResult());
  if (countElements(from) != countElements(to))
    return emitError() << "cannot reshape " << formatShape(from) << " to "
                       << formatShape(to);
  return Shape(to);
}

AffineMap ReshapeOp::getIndexMap() {
  return getReshapeMap(getContext(), getShape(getInput()),
                       getShape(getResult()));
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  auto previous = getInput().getDefiningOp<ReshapeOp>();
  if (!previous || getInPlace() || previous.getInPlace())
    return {};
  getInputMutable().assign(previous.getInput());
  return getResult();
}

//===----------------------------------------------------------------------===//
// TransposeOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> TransposeOp::inferShape() {
  ArrayRef<int64_t> shape = getShape(getInput()), order = getPermutation();
  if (!std::ranges::is_permutation(
          order, llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape)))))
    return emitError() << "expected a permutation of " << shape.size()
                       << " axes, found [" << order << "]";
  return Shape(applyPermutation(shape, order));
}

AffineMap TransposeOp::getIndexMap() {
  if (getPermutation().empty())
    return AffineMap::get(getContext());
  return AffineMap::getPermutationMap(invertPermutationVector(getPermutation()),
                                      getContext());
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto previous = getInput().getDefiningOp<TransposeOp>();
  if (!previous || getInPlace() || previous.getInPlace())
    return foldIfIdentity(*this);
  setPermutation(applyPermutation(previous.getPermutation(), getPermutation()));
  getInputMutable().assign(previous.getInput());
  return getResult();
}

//===----------------------------------------------------------------------===//
// SliceOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> SliceOp::inferShape() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getShape(getResult());
  if (failed(expectOnePerAxis(*this, getStarts(), getSteps())))
    return failure();
  if (from.size() != to.size())
    return emitError("expected a result of the input's rank");
  for (auto [extent, count, start, step] :
       llvm::zip_equal(from, to, getStarts(), getSteps())) {
    int64_t last = start + (count - 1) * step;
    if (count > 0 &&
        (std::min(start, last) < 0 || std::max(start, last) >= extent))
      return emitError() << "a slice from " << start << " to " << last
                         << " leaves an axis of length " << extent;
  }
  return Shape(to);
}

AffineMap SliceOp::getIndexMap() {
  return getStridedMap(getContext(), getStarts(), getSteps());
}

OpFoldResult SliceOp::fold(FoldAdaptor) { return foldIfIdentity(*this); }

//===----------------------------------------------------------------------===//
// RollOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> RollOp::inferShape() {
  if (failed(expectAxis(*this, getAxisAttr().getInt())))
    return failure();
  ArrayRef<int64_t> shape = getShape(getInput());
  int64_t start = getStartAttr().getInt();
  if (start < 0 || start >= shape[getAxis()])
    return emitError() << "expected a start below " << shape[getAxis()]
                       << ", found " << start;
  return Shape(shape);
}

AffineMap RollOp::getIndexMap() {
  SmallVector<AffineExpr> results(
      AffineMap::getMultiDimIdentityMap(getRank(getInput()), getContext())
          .getResults());
  AffineExpr &rolled = results[getAxis()];
  rolled = (rolled + getStartAttr().getInt()) % getShape(getInput())[getAxis()];
  return AffineMap::get(results.size(), 0, results, getContext());
}

//===----------------------------------------------------------------------===//
// UnfoldOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> UnfoldOp::inferShape() {
  int64_t axis = getAxisAttr().getInt(), size = getSizeAttr().getInt(),
          stride = getStrideAttr().getInt(),
          dilation = getDilationAttr().getInt();
  if (failed(expectAxis(*this, axis)))
    return failure();
  for (int64_t value : {size, stride, dilation})
    if (value < 1 || value > kMaxElements)
      return emitError() << value << " is out of range";
  Shape shape(getShape(getInput()));
  int64_t span = (size - 1) * dilation + 1;
  if (span > shape[axis])
    return emitError() << "a window that spans " << span
                       << " does not fit a padded input of " << shape[axis];
  shape[axis] = (shape[axis] - span) / stride + 1;
  shape.insert(shape.begin() + axis + 1, size);
  return shape;
}

AffineMap UnfoldOp::getIndexMap() {
  unsigned rank = getRank(getResult());
  SmallVector<AffineExpr> results(
      AffineMap::getMultiDimIdentityMap(rank, getContext()).getResults());
  AffineExpr *window = &results[getAxis()];
  *window = window[0] * getStrideAttr().getInt() +
            window[1] * getDilationAttr().getInt();
  results.erase(window + 1);
  return AffineMap::get(rank, 0, results, getContext());
}

//===----------------------------------------------------------------------===//
// BroadcastOp
//===----------------------------------------------------------------------===//

AffineMap graph::getBroadcastMap(MLIRContext *context, ArrayRef<int64_t> from,
                                 ArrayRef<int64_t> to) {
  SmallVector<AffineExpr> results;
  for (auto [axis, extent] : llvm::enumerate(from))
    results.push_back(
        extent == 1
            ? getAffineConstantExpr(0, context)
            : getAffineDimExpr(axis + to.size() - from.size(), context));
  return AffineMap::get(to.size(), 0, results, context);
}

FailureOr<Shape> BroadcastOp::inferShape() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getShape(getResult());
  if (broadcastShapes(from, to) != Shape(to))
    return emitError() << "cannot broadcast " << formatShape(from) << " to "
                       << formatShape(to);
  return Shape(to);
}

AffineMap BroadcastOp::getIndexMap() {
  return getBroadcastMap(getContext(), getShape(getInput()),
                         getShape(getResult()));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// PadOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> PadOp::inferShape() {
  if (failed(expectOnePerAxis(*this, getLow(), getHigh())))
    return failure();
  // The fill is a double, which may have rounded a larger integer.
  double fill = getFill().convertToDouble();
  if (getElementType(getInput()).isInteger() &&
      (std::isnan(fill) || std::abs(fill) >= 0x1p53))
    return emitError() << "expected an integer fill within 2^53 of zero, found "
                       << fill;
  Shape shape(getShape(getInput()));
  for (auto [extent, low, high] : llvm::zip_equal(shape, getLow(), getHigh())) {
    if (extent + low + high < 0)
      return emitError() << "cannot crop " << -(low + high)
                         << " elements from an axis of length " << extent;
    extent += low + high;
  }
  return shape;
}

AffineMap PadOp::getIndexMap() {
  return getStridedMap(getContext(),
                       llvm::map_to_vector(getLow(), std::negate<int64_t>()),
                       Shape(getLow().size(), 1));
}

OpFoldResult PadOp::fold(FoldAdaptor) { return foldIfIdentity(*this); }

//===----------------------------------------------------------------------===//
// GatherOp and ConcatOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> GatherOp::inferShape() {
  int64_t axis = getAxisAttr().getInt();
  if (failed(expectAxis(*this, axis)))
    return failure();
  ArrayRef<int64_t> input = getShape(getInput());
  if (input[axis] == 0 && countElements(getShape(getIndices())) > 0)
    return emitError("cannot gather from an empty axis");
  if (std::optional<ArrayRef<int64_t>> source = getSourceShape()) {
    if (llvm::Error error = checkElements(*source))
      return emitError() << toString(std::move(error));
    if (countElements(*source) != countElements(input) || !getSourceExtents() ||
        getSourceExtents()->size() != source->size())
      return emitError() << "expected a source_shape with the elements of "
                         << formatShape(input)
                         << ", and one of source_extents for each axis";
  }
  if (getElementwise()) {
    Shape others(input);
    others[axis] = 1;
    std::optional<Shape> shape =
        broadcastShapes(others, getShape(getIndices()));
    if (!shape || getRank(getIndices()) != getRank(getInput()))
      return emitError() << "cannot gather elements of " << formatShape(input)
                         << " by indices of shape "
                         << formatShape(getShape(getIndices()));
    return *shape;
  }
  Shape shape(input.take_front(axis));
  llvm::append_range(shape, getShape(getIndices()));
  llvm::append_range(shape, input.drop_front(axis + 1));
  return shape;
}

FailureOr<Shape> ConcatOp::inferShape() {
  int64_t axis = getAxisAttr().getInt();
  if (getInputs().empty())
    return emitError("expected at least one input");
  if (failed(expectAxis(*this, axis)))
    return failure();
  ArrayRef<int64_t> first = getShape(getInputs().front());
  Shape shape(first);
  for (Value input : getInputs().drop_front()) {
    ArrayRef<int64_t> next = getShape(input);
    if (next.size() != first.size() ||
        next.take_front(axis) != first.take_front(axis) ||
        next.drop_front(axis + 1) != first.drop_front(axis + 1))
      return emitError() << "cannot join " << formatShape(first) << " and "
                         << formatShape(next) << " along axis " << axis;
    shape[axis] += next[axis];
  }
  return shape;
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  if (getInputs().size() == 1 && getInputs().front().getType() == getType())
    return getInputs().front();
  auto filled = llvm::filter_to_vector(
      getInputs(), [&](Value input) { return getShape(input)[getAxis()] > 0; });
  if (filled.empty() || filled.size() == getInputs().size())
    return {};
  getInputsMutable().assign(filled);
  return getResult();
}
