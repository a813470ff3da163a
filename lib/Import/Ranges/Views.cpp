//===- Views.cpp - Views along ranged axes --------------------------------===//
//
// Where a view keeps the offsets of its elements, it is a static one. Otherwise
// it gathers, from positions that the device computes from the extents.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

Extents convc::getRuns(ArrayRef<Extent> extents) {
  Extents runs = {1};
  for (Extent extent : extents)
    if (extent.isConstant())
      runs.back() = runs.back() * extent;
    else
      runs.push_back(extent);
  return runs;
}

Value convc::withExtents(NodeBuilder &b, Value input,
                         ArrayRef<Extent> extents) {
  auto padded = b.ignoreRanges();
  if (b.hasFailed() || extents == ArrayRef(b.getExtents(input)))
    return input;
  Value result = input;
  for (auto [number, extent] : llvm::enumerate(extents)) {
    auto axis = static_cast<int64_t>(number);
    int64_t growth = extent.getMax() - getShape(result)[axis];
    result = growth < 0 ? b.slice(result, axis, 0, extent.getMax())
                        : padAxis(b, result, axis, 0, growth);
  }
  // Extents belong to a value, so this must be a new one.
  if (result == input)
    result = b.create<ReshapeOp>(input, getShape(input), getElementType(input),
                                 input, false);
  return b.setExtents(result, extents);
}

Value convc::withoutExtents(NodeBuilder &b, Value input) {
  return withExtents(b, input, toExtents(getShape(input)));
}

/// Returns the positions along `axis` of a tensor of `rank`, up to the maximum.
static Value countTo(NodeBuilder &b, Extent extent, int64_t axis = 0,
                     int64_t rank = 1) {
  return makeIota(b, extent.getMax(), axis, rank, b.getI32());
}

/// Gathers one axis, which becomes those of `positions`. Any `source` is as
/// `Ranges::setSource` takes it.
static Value take(NodeBuilder &b, Value input, int64_t axis, Value positions,
                  ArrayRef<Extent> extents, ArrayRef<Extent> source = {}) {
  auto padded = b.ignoreRanges();
  Value taken = b.gather(input, positions, axis);
  if (auto gather = taken.getDefiningOp<GatherOp>(); gather && !source.empty())
    b.ranges.setSource(gather, source);
  return b.setExtents(b.reshape(taken, getMaxima(extents)), extents);
}

//===----------------------------------------------------------------------===//
// Reshapes
//===----------------------------------------------------------------------===//

/// Returns, for each position of the runs `to`, the offset in the runs `from`
/// of the element with the same row-major number.
static Value renumber(NodeBuilder &b, Extents from, Extents to) {
  llvm::erase(from, Extent(1));
  llvm::erase(to, Extent(1));
  auto scalar = [&](Extent extent) { return b.ranges.getScalar(b, extent); };
  // One long run counts in rows and columns, which need far smaller tables.
  constexpr int64_t kLongRun = 4096;
  if (int64_t length = countElements(getMaxima(to));
      to.size() == 1 && length > kLongRun) {
    int64_t columns = kLongRun;
    while (length % columns != 0)
      --columns;
    to = {length / columns, columns};
  }
  Value number = scalar(0);
  for (auto [axis, extent] : llvm::enumerate(to)) {
    Value own = countTo(b, extent, static_cast<int64_t>(axis), std::ssize(to));
    number = axis == 0 ? own : b.add(b.mul(number, scalar(extent)), own);
  }
  // Each whole row of a run has skipped its padding.
  Value offset = number;
  for (size_t axis = 1; axis < from.size(); ++axis) {
    ArrayRef<Extent> row = ArrayRef(from).drop_front(axis);
    Extent padding = (row.front().getMax() - row.front()) *
                     countElements(getMaxima(row.drop_front()));
    Value rows = b.div(number, scalar(multiply(row)));
    offset = b.add(offset, b.mul(rows, scalar(padding)));
  }
  return offset;
}

Value convc::reshapeTo(NodeBuilder &b, Value input, ArrayRef<Extent> extents) {
  Extents from = b.getExtents(input);
  if (areConstant(from) && areConstant(extents))
    return b.reshape(input, getMaxima(extents));
  auto padded = b.ignoreRanges();
  if (!b.expectEqual("elements", multiply(from), multiply(extents)) ||
      ArrayRef(from) == extents || !b.isValid(getMaxima(extents)))
    return input;
  if (countElements(getMaxima(extents)) == 0 ||
      countElements(getShape(input)) == 0)
    return b.setExtents(b.broadcast(b.scalar(0, input), getMaxima(extents)),
                        extents);
  if (getRuns(from) == getRuns(extents))
    return b.setExtents(b.create<ReshapeOp>(input, getMaxima(extents),
                                            getElementType(input), input,
                                            false),
                        extents);

  // Only the axes between those that both sides share need a gather.
  ArrayRef<Extent> source = from, target = extents;
  size_t outer = 0, outerTarget = 0;
  for (size_t i = 0; i < source.size(); ++i)
    for (size_t j = 0; j < target.size(); ++j)
      if (getRuns(source.take_front(i)) == getRuns(target.take_front(j)))
        std::tie(outer, outerTarget) = std::pair(i, j);
  source = source.drop_front(outer);
  target = target.drop_front(outerTarget);
  size_t inner = 0;
  for (; source.size() > 1 && target.size() > 1 && source.back().isConstant() &&
         source.back() == target.back();
       ++inner) {
    source = source.drop_back();
    target = target.drop_back();
  }

  Shape flat(getShape(input).take_front(outer));
  flat.push_back(countElements(getMaxima(source)));
  llvm::append_range(flat, getShape(input).take_back(inner));
  Value offsets = renumber(b, getRuns(source), getRuns(target));
  return take(b, b.reshape(input, flat), static_cast<int64_t>(outer), offsets,
              extents, from);
}

Value convc::broadcastTo(NodeBuilder &b, Value input,
                         ArrayRef<Extent> extents) {
  Extents from = b.getExtents(input);
  if (areConstant(from) && areConstant(extents))
    return b.broadcast(input, getMaxima(extents));
  auto padded = b.ignoreRanges();
  Value result = b.broadcast(input, getMaxima(extents));
  for (auto [own, wanted] :
       llvm::zip(llvm::reverse(from), llvm::reverse(extents)))
    if (own != 1)
      b.expectEqual("elements along an axis", wanted, own);
  return result == input ? withExtents(b, input, extents)
                         : b.setExtents(result, extents);
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

Value convc::sliceAxis(NodeBuilder &b, Value input, int64_t axis, Extent start,
                       Extent count, int64_t step) {
  if (b.hasFailed() ||
      (!count.isConstant() && !b.expectAtLeast("a length", count, 0)))
    return input;
  Extents extents = b.getExtents(input);
  if (areConstant({start, count, extents[axis]}))
    return b.slice(input, axis, start.getMax(), count.getMax(), step);
  Extent last = start + (count - 1) * step, isEmpty = 1 - count.min(1);
  if (!last.isCounted() && !extents[axis].isCounted())
    b.expectAtLeast("a margin around a slice",
                    start.min(last).min(extents[axis] - 1 - start.max(last)) *
                        (1 - isEmpty),
                    0);
  extents[axis] = count;
  auto padded = b.ignoreRanges();
  if (start.isConstant() || count == 0) {
    Value result = b.slice(input, axis, count == 0 ? 0 : start.getMax(),
                           count.getMax(), step);
    return result == input ? withExtents(b, input, extents)
                           : b.setExtents(result, extents);
  }
  Value positions = b.mul(countTo(b, count), b.ranges.getScalar(b, step));
  return take(b, input, axis, b.add(positions, b.ranges.getScalar(b, start)),
              extents);
}

Value convc::closeGaps(NodeBuilder &b, Value joined, int64_t axis,
                       ArrayRef<Extent> parts, Extents extents) {
  auto padded = b.ignoreRanges();
  Extents ends, gaps;
  extents[axis] = 0;
  for (Extent part : parts) {
    ends.push_back(extents[axis] = extents[axis] + part);
    gaps.push_back(part.getMax() - part);
  }
  if (areConstant(parts.drop_back()))
    return b.setExtents(joined, extents);

  // A position skips the padding of each part that ends before it.
  Value positions = countTo(b, extents[axis]), offsets = positions;
  auto skip = [&](Value at, Value end, Value gap) {
    return b.select(compare(b, Operator::Less, at, end), b.scalar(0, gap), gap);
  };
  constexpr size_t kMaxSeparateParts = 4;
  if (parts.size() <= kMaxSeparateParts) {
    for (auto [end, gap] : llvm::zip(ends, ArrayRef(gaps).drop_back()))
      if (gap != 0) {
        Value last = b.ranges.getScalar(b, end);
        offsets =
            b.add(offsets, skip(positions, last, b.ranges.getScalar(b, gap)));
      }
  } else {
    Value lengths = makeVector(b, parts);
    Value all = accumulate(b, Reduction::Sum, lengths, 0, /*isExclusive=*/false,
                           /*isReversed=*/false);
    Value padding = b.sub(makeVector(b, toExtents(getMaxima(parts))), lengths);
    Value skipped = skip(insertAxis(b, positions, 1), all, padding);
    offsets =
        b.add(offsets, b.reduce(Reduction::Sum, skipped, 1, /*keep=*/false));
  }
  return take(b, joined, axis, offsets, extents);
}

/// Returns the position in an axis of `length` that each of `positions`
/// repeats.
static Value foldInto(NodeBuilder &b, Value positions, Extent length,
                      Border border) {
  auto scalar = [&](Extent extent) { return b.ranges.getScalar(b, extent); };
  if (border == Border::Edge)
    return b.binary(Operator::Max,
                    b.binary(Operator::Min, positions, scalar(length - 1)),
                    scalar(0));
  if (border == Border::Wrap)
    return floorRemainder(b, positions, scalar(length));
  bool repeatsEdge = border == Border::Symmetric;
  Extent period = repeatsEdge ? length * 2 : (length * 2 - 2).max(1);
  Value turn = floorRemainder(b, positions, scalar(period));
  return b.binary(Operator::Min, turn,
                  b.sub(scalar(period - (repeatsEdge ? 1 : 0)), turn));
}

Value convc::padRanged(NodeBuilder &b, Value input, int64_t axis, Extent before,
                       Extent after, std::variant<double, Border> fill) {
  if (b.hasFailed() || (before == 0 && after == 0))
    return input;
  Extents extents = b.getExtents(input);
  Extent length = extents[axis];
  extents[axis] = before + length + after;
  const auto *border = std::get_if<Border>(&fill);
  if (!b.expectAtLeast("a padded length", extents[axis], 0) ||
      !b.isValid(getMaxima(extents)) ||
      (border && !b.expectAtLeast("a pad", before.min(after), 0)))
    return input;
  auto padded = b.ignoreRanges();
  if (!border && before.isConstant()) {
    if (after.getMax() > 0)
      input = b.ranges.mask(b, input, axis, std::get<double>(fill));
    Shape low(extents.size(), 0), high(low);
    low[axis] = before.getMax();
    high[axis] = extents[axis].getMax() - low[axis] - length.getMax();
    return b.setExtents(b.pad(input, low, high, std::get<double>(fill)),
                        extents);
  }
  Value positions =
      b.sub(countTo(b, extents[axis]), b.ranges.getScalar(b, before));
  if (border)
    return take(b, input, axis, foldInto(b, positions, length, *border),
                extents);
  Value isInside = compare(b, Operator::Equal, positions,
                           foldInto(b, positions, length.max(1), Border::Edge));
  input = b.ranges.mask(b, input, axis, std::get<double>(fill));
  Value taken = b.gather(input, positions, axis);
  return b.setExtents(b.select(b.alongAxis(isInside, axis, getRank(input)),
                               taken, b.scalar(std::get<double>(fill), input)),
                      extents);
}

Value convc::makeRange(NodeBuilder &b, Extent start, Extent limit, int64_t step,
                       Type type) {
  if (step == 0)
    b.refuse("the step of the range is zero");
  Extent count = (limit - start).divideUp(step).max(0);
  auto padded = b.ignoreRanges();
  Value steps = b.mul(countTo(b, count), b.ranges.getScalar(b, step));
  return b.setExtents(b.cast(b.add(steps, b.ranges.getScalar(b, start)), type),
                      count);
}

//===----------------------------------------------------------------------===//
// Resizes
//===----------------------------------------------------------------------===//

/// Returns the weight of an element at `distance`, which is from 0 to 2.
static Value weigh(NodeBuilder &b, const Filter &filter, Value distance,
                   bool isNear) {
  auto times = [&](Value x, double added) {
    return b.add(b.mul(x, distance), b.scalar(added, x));
  };
  if (!filter.cubic)
    return times(b.scalar(-1, distance), 1);
  double a = *filter.cubic;
  return isNear ? times(times(times(b.scalar(a + 2, distance), -a - 3), 0), 1)
                : times(times(times(b.scalar(a, distance), -5 * a), 8 * a),
                        -4 * a);
}

Value convc::resizeRanged(NodeBuilder &b, Value input,
                          const RangedAxis &resized,
                          const std::optional<Filter> &filter) {
  auto [axis, count, slope, offset, divisor] = resized;
  Extents extents = b.getExtents(input);
  Extent length = std::exchange(extents[axis], count), factor = count / length;
  if (!b.expectAtLeast("a resized length", count.min(length), 1) ||
      !b.isValid(getMaxima(extents)))
    return input;
  if (!filter && factor.isConstant() && factor * length == count &&
      slope * factor == divisor && offset.getMin() >= 0 &&
      (slope - offset).getMin() > 0) {
    Value single = insertAxis(b, input, axis + 1);
    Extents repeated = b.getExtents(single);
    repeated[axis + 1] = factor;
    return reshapeTo(b, broadcastTo(b, single, repeated), extents);
  }

  auto padded = b.ignoreRanges();
  auto scalar = [&](Extent extent) { return b.ranges.getScalar(b, extent); };
  if ((count.getMax() * slope + offset).getMax() > INT32_MAX)
    b.refuse("the coordinates of axis {0} exceed 32 bits", axis);
  Value scaled = b.add(b.mul(countTo(b, count), scalar(slope)), scalar(offset));
  Value first = floorDivide(b, scaled, scalar(divisor));
  auto read = [&](Value positions) {
    return b.gather(input, foldInto(b, positions, length, Border::Edge), axis);
  };
  if (!filter)
    return b.setExtents(read(first), extents);

  Value rest = b.cast(b.sub(scaled, b.mul(first, scalar(divisor))), b.getF32());
  Value fraction = b.div(rest, b.cast(scalar(divisor), b.getF32())), sum, total;
  for (int64_t reach = filter->cubic ? 2 : 1;
       int64_t tap : llvm::seq(1 - reach, reach + 1)) {
    Value positions = b.add(first, scalar(tap));
    Value distance =
        b.unary(Function::Abs,
                b.sub(fraction, b.scalar(static_cast<double>(tap), fraction)));
    Value weight = weigh(b, *filter, distance, tap == 0 || tap == 1);
    if (filter->excludesOutside) {
      Value isInside = compare(b, Operator::Equal, positions,
                               foldInto(b, positions, length, Border::Edge));
      weight = b.select(isInside, weight, b.scalar(0, weight));
      total = total ? b.add(total, weight) : weight;
    }
    Value term =
        b.mul(read(positions), b.alongAxis(weight, axis, getRank(input)));
    sum = sum ? b.add(sum, term) : term;
  }
  if (total)
    sum = b.div(sum, b.alongAxis(total, axis, getRank(input)));
  return b.setExtents(sum, extents);
}
