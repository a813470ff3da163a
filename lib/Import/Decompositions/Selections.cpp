//===- Selections.cpp - Results of a counted length -----------------------===//
//
// Each result has room for the most that it can hold, and a count on the
// device.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

static Value number(NodeBuilder &b, int64_t value) {
  return b.ranges.getScalar(b, value);
}

/// Returns, for each number below the length of the ascending `sums`, how many
/// of those do not exceed it. Each round of the search has 32 ways.
static Value search(NodeBuilder &b, Value sums) {
  constexpr int64_t kWays = 32;
  int64_t length = getShape(sums).front(), stride = 1;
  while (stride * kWays < length)
    stride *= kWays;
  Value limits = makeIntegerRange(b, 1, length + 1, 1, b.getI32()), found;
  limits = insertAxis(b, limits, 1);
  for (; stride > 0; stride /= kWays) {
    int64_t rows = ceilDiv(length, stride * kWays);
    Value ends = b.pad(sums, 0, rows * kWays * stride - length,
                       static_cast<double>(length));
    ends = b.reshape(b.slice(ends, 0, stride - 1, rows * kWays, stride),
                     {rows, kWays});
    Value isBelow = b.binary(Operator::Less,
                             found ? b.gather(ends, found, 0) : ends, limits);
    Value below = b.reduce(Reduction::Sum, isBelow, 1, /*keep=*/false);
    found = found ? b.add(b.mul(found, number(b, kWays)), below) : below;
  }
  return found;
}

Kept convc::findKept(NodeBuilder &b, Value mask) {
  if (auto found = b.ranges.searched.find(mask);
      found != b.ranges.searched.end())
    return found->second;
  auto padded = b.ignoreRanges();
  int64_t length = countElements(getShape(mask));
  if (std::optional<HostTensor> known =
          b.ranges.isRanged(mask) ? std::nullopt : b.evaluateTable(mask);
      known || length == 0) {
    SmallVector<double> positions;
    for (int64_t i : llvm::seq(length))
      if (known->get(i) != 0)
        positions.push_back(static_cast<double>(i));
    return {b.constant(positions, std::ssize(positions), b.getI32()),
            std::ssize(positions)};
  }
  Value flags =
      b.ranges.mask(b, mask, llvm::to_vector(llvm::seq(getRank(mask))), 0);
  flags = b.sub(number(b, 1),
                b.cast(isZero(b, b.reshape(flags, length)), b.getI32()));
  Value sums = accumulate(b, Reduction::Sum, flags, 0, /*isExclusive=*/false,
                          /*isReversed=*/false);
  Extent count =
      b.ranges.addCount(b.reshape(b.slice(sums, 0, length - 1, 1), {}),
                        multiply(b.getExtents(mask)));
  return b.ranges.searched[mask] = {b.setExtents(search(b, sums), count),
                                    count};
}

Value convc::findNonZero(NodeBuilder &b, Value input) {
  auto [positions, count] = findKept(b, input);
  auto padded = b.ignoreRanges();
  ArrayRef<int64_t> shape = getShape(input);
  SmallVector<Value> rows;
  for (auto [axis, length] : llvm::enumerate(shape)) {
    Value row = positions;
    if (int64_t stride = countElements(shape.drop_front(axis + 1)); stride > 1)
      row = b.div(row, number(b, stride));
    if (axis > 0)
      row = b.binary(Operator::Rem, row, number(b, length));
    rows.push_back(insertAxis(b, b.cast(row, b.getI64()), 0));
  }
  Extents extents = {std::ssize(shape), count};
  return b.setExtents(rows.empty()
                          ? b.constant({}, getMaxima(extents), b.getI64())
                          : b.concat(rows, 0),
                      extents);
}

/// Returns the order of a stable sort of a vector.
static Value sort(NodeBuilder &b, Value keys) {
  return findTop(b, Extreme::Least, keys, 0, getShape(keys).front()).second;
}

Distinct convc::findDistinct(NodeBuilder &b, Value input, int64_t axis,
                             bool isSorted) {
  Extents extents = b.getExtents(input);
  Extent length = extents[axis];
  int64_t all = length.getMax(), columns = 1;
  for (auto [other, extent] : llvm::enumerate(extents))
    if (std::cmp_not_equal(other, axis) && b.expectFixed(extent))
      columns *= extent.getMax();
  constexpr int64_t kMaxColumns = 256;
  if (columns > kMaxColumns)
    b.refuse("expected slices of at most {0} elements, found {1}", kMaxColumns,
             columns);
  if (b.hasFailed() || all == 0) {
    Value none = b.constant({}, 0, b.getI32());
    return {input, none, none, none};
  }
  auto padded = b.ignoreRanges();
  auto order = llvm::to_vector(llvm::seq(getRank(input)));
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  Value rows = b.reshape(b.transpose(input, order), {all, columns});

  // The last column is the least significant, and padding goes to the end.
  Value sorted = makeIota(b, all, 0, 1, b.getI32());
  auto sortBy = [&](Value keys) {
    sorted = b.gather(sorted, sort(b, b.gather(keys, sorted, 0)), 0);
  };
  for (int64_t column : llvm::reverse(llvm::seq(columns)))
    sortBy(b.reshape(b.slice(rows, 1, column, 1), all));
  if (!length.isConstant())
    sortBy(isZero(b, b.ranges.getMask(b, length, all)));

  rows = b.gather(rows, sorted, 0);
  Value isFirst = b.constant(1, 1, b.getUInt8());
  if (all > 1) {
    Value differs =
        isZero(b, compare(b, Operator::Equal, b.slice(rows, 0, 1, all - 1),
                          b.slice(rows, 0, 0, all - 1)));
    isFirst = b.concat(
        {isFirst, b.reduce(Reduction::Max, differs, 1, /*keep=*/false)}, 0);
  }
  auto [starts, count] = findKept(b, withExtents(b, isFirst, length));
  Value groups = accumulate(b, Reduction::Sum, b.cast(isFirst, b.getI32()), 0,
                            /*isExclusive=*/false, /*isReversed=*/false);
  int64_t most = count.getMax();
  Value ends =
      b.select(b.ranges.getMask(b, (count - 1).max(0), most),
               b.roll(starts, 0, 1 % most), b.ranges.getScalar(b, length));
  Distinct found = {nullptr, b.gather(sorted, starts, 0),
                    b.gather(b.sub(groups, number(b, 1)), sort(b, sorted), 0),
                    b.sub(ends, starts)};
  if (!isSorted) {
    Value byFirst = sort(b, b.select(b.ranges.getMask(b, count, most),
                                     found.firsts, number(b, all)));
    found.firsts = b.gather(found.firsts, byFirst, 0);
    found.counts = b.gather(found.counts, byFirst, 0);
    found.inverse = b.gather(sort(b, byFirst), found.inverse, 0);
  }
  extents[axis] = count;
  return {b.setExtents(b.gather(input, found.firsts, axis), extents),
          b.setExtents(found.firsts, count),
          b.setExtents(found.inverse, length),
          b.setExtents(found.counts, count)};
}

Value convc::suppressBoxes(NodeBuilder &b, Value boxes, Value scores,
                           int64_t most, float overlap) {
  Shape shape(getShape(scores));
  auto padded = b.ignoreRanges();
  int64_t rows = shape[0] * shape[1], count = std::min(most, shape[2]);
  if (count <= 0 || rows == 0 || b.hasFailed())
    return b.constant({}, {0, 3}, b.getI64());
  scores = b.reshape(b.ranges.mask(b, scores, {0, 1, 2}, -HUGE_VAL),
                     {rows, shape[2]});
  boxes =
      b.broadcast(insertAxis(b, boxes, 1), {shape[0], shape[1], shape[2], 4});
  Value picks = b.create<SuppressOp>(
      scores, {}, b.getI32(), scores, b.reshape(boxes, {rows, shape[2], 4}),
      count, llvm::APFloat(overlap), ValueRange());
  picks = b.reshape(picks, rows * count);
  Value isTaken = b.binary(Operator::Less, number(b, -1), picks);

  // The boxes of one row have no gaps between them.
  Value row;
  Extent total;
  if (rows == 1) {
    total = b.ranges.addCount(
        b.reduce(Reduction::Sum, isTaken, 0, /*keep=*/false), count);
    row = b.broadcast(number(b, 0), count);
  } else {
    Kept kept = findKept(b, isTaken);
    total = kept.count;
    row = b.div(kept.positions, number(b, count));
    picks = b.gather(picks, kept.positions, 0);
  }
  SmallVector<Value> columns = {
      b.div(row, number(b, shape[1])),
      b.binary(Operator::Rem, row, number(b, shape[1])), picks};
  for (Value &column : columns)
    column = insertAxis(b, b.cast(column, b.getI64()), 1);
  return b.setExtents(b.concat(columns, 1), {total, 3});
}
