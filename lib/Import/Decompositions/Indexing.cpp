//===- Indexing.cpp - Picking elements by their positions -----------------===//

#include "Decompositions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace convc;
using namespace convc::graph;

Value convc::makeIota(NodeBuilder &b, int64_t count, int64_t axis, int64_t rank,
                      Type type) {
  Value integers =
      makeIntegerRange(b, 0, count, 1, type.isF32() ? b.getI32() : type);
  return b.alongAxis(b.cast(integers, type), axis, rank);
}

bool convc::expectIndices(NodeBuilder &b, Value indices, int64_t length) {
  if (Type type = getElementType(indices);
      !type.isInteger(32) && !type.isInteger(64))
    b.fail() << "expected indices of 32 or 64 bits, found " << type;
  if (b.hasFailed() || b.ranges.isRanged(indices))
    return !b.hasFailed();
  if (std::optional<HostTensor> known = b.evaluateTable(indices))
    for (int64_t index : known->getIntegers())
      if (index < -length || index >= length) {
        b.refuse("index {0} is out of range for an axis of length {1}", index,
                 length);
        break;
      }
  return !b.hasFailed();
}

Value convc::wrapIndices(NodeBuilder &b, Value indices, Value length) {
  Value isNegative = b.binary(Operator::Less, indices, b.scalar(0, indices));
  return b.add(indices, b.mul(isNegative, length));
}

Value convc::wrapIndices(NodeBuilder &b, Value indices, int64_t length) {
  return wrapIndices(b, indices,
                     b.scalar(static_cast<double>(length), indices));
}

Value convc::gatherBatched(NodeBuilder &b, Value input, Value indices,
                           int64_t axis, int64_t batchAxes) {
  if (batchAxes == 0)
    return b.gather(input, indices, axis);
  ArrayRef<int64_t> from = getShape(input), picks = getShape(indices);
  if (batchAxes < 0 || batchAxes > axis ||
      from.take_front(batchAxes) != picks.take_front(batchAxes))
    b.refuse("expected {0} and indices of shape {1} to share {2} batch axes, "
             "before axis {3}",
             formatShape(from), formatShape(picks), batchAxes, axis);
  if (b.hasFailed())
    return input;
  Shape spread(from.size(), 1), shape(from.take_front(axis));
  llvm::copy(from.take_front(batchAxes), spread.begin());
  spread[axis] = countElements(picks.drop_front(batchAxes));
  llvm::append_range(shape, picks.drop_front(batchAxes));
  llvm::append_range(shape, from.drop_front(axis + 1));
  return b.reshape(b.gatherElements(input, b.reshape(indices, spread), axis),
                   shape);
}

Value convc::linearizeIndices(NodeBuilder &b, Value indices,
                              ArrayRef<int64_t> lengths, Stray stray) {
  int64_t last = getRank(indices) - 1;
  auto number = [&](int64_t value) {
    return b.scalar(static_cast<double>(value), indices);
  };
  Value offsets, isInside;
  for (auto [axis, length] : llvm::enumerate(lengths)) {
    Value own = b.slice(indices, last, static_cast<int64_t>(axis), 1);
    own = wrapIndices(b, own, length);
    Value nearest =
        b.binary(Operator::Max,
                 b.binary(Operator::Min, own, number(length - 1)), number(0));
    offsets =
        offsets ? b.add(b.mul(offsets, number(length)), nearest) : nearest;
    if (stray == Stray::PastTheEnd) {
      Value isOwn = b.binary(Operator::Equal, own, nearest);
      isInside = isInside ? b.mul(isInside, isOwn) : isOwn;
    }
  }
  if (isInside)
    offsets =
        b.add(b.mul(isInside, b.sub(offsets, number(countElements(lengths)))),
              number(countElements(lengths)));
  return squeeze(b, offsets, last);
}

bool convc::expectCoordinates(NodeBuilder &b, Value indices,
                              ArrayRef<int64_t> lengths) {
  for (auto [axis, length] : llvm::enumerate(lengths))
    expectIndices(
        b,
        b.slice(indices, getRank(indices) - 1, static_cast<int64_t>(axis), 1),
        length);
  return !b.hasFailed();
}

Value convc::wrapCoordinates(NodeBuilder &b, Value indices,
                             ArrayRef<Extent> lengths) {
  if (areConstant(lengths))
    return indices;
  if (lengths.size() == 1)
    return wrapRanged(b, indices, lengths.front());
  return wrapIndices(b, indices,
                     makeVector(b, lengths, getElementType(indices)));
}

Value convc::gatherSlices(NodeBuilder &b, Value input, Value indices,
                          int64_t batchAxes) {
  ArrayRef<int64_t> from = getShape(input), picks = getShape(indices);
  if (batchAxes < 0 || batchAxes >= std::ssize(picks) || picks.back() < 1 ||
      batchAxes + picks.back() > std::ssize(from))
    b.refuse(
        "cannot gather from {0} by indices of shape {1}, with {2} batch axes",
        formatShape(from), formatShape(picks), batchAxes);
  if (b.hasFailed())
    return input;
  // Static offsets hold for any size, once no index counts from an end.
  Extents extents = b.getExtents(indices), source = b.getExtents(input);
  b.expectFixed(extents.pop_back_val());
  llvm::append_range(extents,
                     llvm::drop_begin(source, batchAxes + picks.back()));
  indices = wrapCoordinates(b, indices,
                            ArrayRef(source).slice(batchAxes, picks.back()));
  auto padded = b.ignoreRanges();
  ArrayRef<int64_t> indexed = from.slice(batchAxes, picks.back());
  Shape flat(from.take_front(batchAxes));
  flat.push_back(countElements(indexed));
  llvm::append_range(flat, from.drop_front(batchAxes + picks.back()));
  Value offsets = indexed.size() == 1
                      ? b.reshape(indices, picks.drop_back())
                      : linearizeIndices(b, indices, indexed, Stray::Nearest);
  return b.setExtents(
      gatherBatched(b, b.reshape(input, flat), offsets, batchAxes, batchAxes),
      extents);
}

Value convc::matchPositions(NodeBuilder &b, Value indices, int64_t axis,
                            int64_t depth) {
  if (!b.expectLengths("a depth", depth, 1))
    return indices;
  if (getElementType(indices).isInteger(8))
    indices = b.cast(indices, b.getI32());
  Value positions =
      makeIota(b, depth, axis, getRank(indices) + 1, getElementType(indices));
  return compare(b, Operator::Equal, insertAxis(b, indices, axis), positions);
}

Value convc::reverseSequences(NodeBuilder &b, Value input, Value lengths,
                              int64_t timeAxis, int64_t batchAxis) {
  if (timeAxis == batchAxis)
    b.refuse("the steps and the batch are both along axis {0}", timeAxis);
  if (b.hasFailed() ||
      !b.expectShape("lengths", lengths, getShape(input)[batchAxis]))
    return input;
  int64_t rank = getRank(input);
  Value ends = b.alongAxis(b.cast(lengths, b.getI32()), batchAxis, rank);
  Value steps =
      makeIota(b, getShape(input)[timeAxis], timeAxis, rank, b.getI32());
  Value isInside = compare(b, Operator::Less, steps, ends);
  Value mirrored = b.sub(b.sub(ends, b.scalar(1, ends)), steps);
  return b.gatherElements(
      input, b.withRank(b.select(isInside, mirrored, steps), rank), timeAxis);
}

std::pair<Value, Value> convc::findTop(NodeBuilder &b, Extreme extreme,
                                       Value input, int64_t axis,
                                       Extent count) {
  if (b.hasFailed())
    return {input, input};
  Extents extents = b.getExtents(input);
  if (!extents[axis].isCounted() && !extents[axis].isConstant())
    b.expectAtLeast("a surplus of elements", extents[axis] - count, 0);
  extents[axis] = count;
  Value keys = b.ranges.mask(b, input, axis,
                             extreme == Extreme::Least ? NAN : -HUGE_VAL);
  auto padded = b.ignoreRanges();
  auto order = llvm::to_vector(llvm::seq(getRank(input)));
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  Shape shape(mlir::applyPermutation(getShape(input), order));
  Value rows =
      b.reshape(b.transpose(keys, order),
                {countElements(ArrayRef(shape).drop_back()), shape.back()});
  Value positions = b.create<TopKOp>(rows, {}, b.getI32(), rows, count.getMax(),
                                     extreme == Extreme::Least, ValueRange());
  shape.back() = count.getMax();
  positions = b.transpose(b.reshape(positions, shape),
                          mlir::invertPermutationVector(order));
  Value values = b.gatherElements(input, positions, axis);
  return {b.setExtents(values, extents), b.setExtents(positions, extents)};
}
