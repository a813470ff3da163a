//===- Scatters.cpp - Writing elements by their positions -----------------===//
//
// Each element of the result looks for its update, so a scatter is a view or a
// reduction, and has the same result on every run.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

Value convc::replaceBox(NodeBuilder &b, Value input, Value update,
                        ArrayRef<int64_t> starts) {
  if (b.hasFailed() || starts.empty())
    return update;
  int64_t axis = getRank(input) - std::ssize(starts);
  int64_t start = starts.front(), count = getShape(update)[axis];
  int64_t end = start + count, rest = getShape(input)[axis] - end;
  SmallVector<Value> parts;
  if (start != 0)
    parts.push_back(b.slice(input, axis, 0, start));
  parts.push_back(replaceBox(b, b.slice(input, axis, start, count), update,
                             starts.drop_front()));
  if (rest != 0)
    parts.push_back(b.slice(input, axis, end, rest));
  return parts.size() == 1 ? parts.front() : b.concat(parts, axis);
}

Value convc::writeRun(NodeBuilder &b, Value input, Value update, Value starts,
                      int64_t axis, bool wraps) {
  if (b.hasFailed())
    return input;
  Shape shape(getShape(input));
  int64_t length = shape[axis], count = shape[axis] = getShape(update)[axis];
  b.expectShape("an update", update, shape);
  auto number = [&](int64_t value) {
    return b.constant(static_cast<double>(value), {}, b.getI32());
  };
  Value offsets = b.sub(makeIota(b, length, axis, getRank(input), b.getI32()),
                        b.cast(starts, b.getI32()));
  if (wraps)
    offsets = floorRemainder(b, offsets, number(length));
  Value inside =
      b.binary(Operator::Max,
               b.binary(Operator::Min, offsets, number(count - 1)), number(0));
  Value isWritten = compare(b, Operator::Equal, inside, offsets);
  return b.select(
      isWritten,
      b.gatherElements(update, b.withRank(inside, getRank(input)), axis),
      input);
}

/// Returns for each element that `indices` can name its own position along axis
/// 1, of `length`, or that plus the position of its last update.
static HostTensor invert(NodeBuilder &b, const HostTensor &indices,
                         int64_t length, bool &hasRepeats) {
  Shape shape(indices.getShape()), targets = indices.getIntegers();
  shape[1] = length;
  HostTensor table(shape, b.getI32());
  MutableArrayRef<int32_t> sources = table.getValues<int32_t>();
  for (int64_t i : llvm::seq(table.size()))
    sources[i] = static_cast<int32_t>(i / shape[2] % length);
  const int64_t *target = targets.begin();
  forEachPosition(indices.getShape(), [&](ArrayRef<int64_t> at) {
    int32_t &source = sources[linearize<int64_t>(
        {at[0], llvm::mod(*target++, length), at[2]}, shape)];
    hasRepeats |= source >= length;
    source = static_cast<int32_t>(length + at[1]);
  });
  return table;
}

/// Scatters along the middle one of three axes. `indices` broadcasts to
/// `updates`.
static Value scatter(NodeBuilder &b, Value input, Value indices, Value updates,
                     std::optional<Operator> join) {
  if (b.hasFailed() || countElements(getShape(updates)) == 0)
    return input;
  int64_t length = getShape(input)[1], count = getShape(updates)[1];
  if (!expectIndices(b, indices, length))
    return input;
  if (std::optional<HostTensor> known = b.evaluateTable(indices)) {
    bool hasRepeats = false;
    HostTensor table = invert(b, *known, length, hasRepeats);
    if (!join || !hasRepeats) {
      if (join)
        updates = b.binary(*join, b.gatherElements(input, indices, 1), updates);
      return b.gatherElements(b.concat({input, updates}, 1), b.constant(table),
                              1);
    }
  }

  Value targets = b.cast(wrapIndices(b, indices, length), b.getI32());
  Value hits = matchPositions(b, targets, 1, length);
  if (!join) {
    Value places = makeIota(b, count, 2, 4, b.getI32());
    Value last =
        b.reduce(Reduction::Max, b.select(hits, places, b.scalar(-1, places)),
                 2, /*keep=*/false);
    Value isKept = compare(b, Operator::Less, last, b.scalar(0, last));
    return b.select(isKept, input, b.gatherElements(updates, last, 1));
  }
  bool isSum = join == Operator::Add,
       isExtreme = !isSum && join != Operator::Mul;
  Value neutral =
      isExtreme ? insertAxis(b, input, 2) : b.scalar(isSum ? 0 : 1, input);
  Value terms = b.select(hits, insertAxis(b, updates, 1), neutral);
  Value total =
      isExtreme
          ? reduceExtreme(
                b, join == Operator::Max ? Extreme::Greatest : Extreme::Least,
                terms, 2, /*keep=*/false)
          : b.reduce(isSum ? Reduction::Sum : Reduction::Product, terms, 2,
                     /*keep=*/false);
  return b.binary(*join, input, total);
}

Value convc::scatterElements(NodeBuilder &b, Value input, Value indices,
                             Value updates, int64_t axis,
                             std::optional<Operator> join) {
  if (!b.expectRank("indices", indices, getRank(input)) ||
      !b.expectShape("updates", updates, getShape(indices)))
    return input;
  Value part = input;
  for (auto [other, count] : llvm::enumerate(getShape(indices)))
    if (std::cmp_not_equal(other, axis))
      part = b.slice(part, static_cast<int64_t>(other), 0, count);
  auto flatten = [&](Value tensor) {
    ArrayRef<int64_t> shape = getShape(tensor);
    return b.reshape(tensor,
                     {countElements(shape.take_front(axis)), shape[axis],
                      countElements(shape.drop_front(axis + 1))});
  };
  Value rows = flatten(part), targets = flatten(indices);
  Value result = b.reshape(scatter(b, rows, targets, flatten(updates), join),
                           getShape(part));
  return replaceBox(b, input, result, Shape(getRank(input), 0));
}

/// Returns the extents of the box inside `shape` that `indices` list in
/// row-major order, if they do. `starts` becomes its corner.
static std::optional<Shape> findBox(const HostTensor &indices,
                                    ArrayRef<int64_t> shape, Shape &starts) {
  Shape all = indices.getIntegers(), extents(shape);
  size_t rank = indices.getShape().back();
  starts.assign(shape.size(), 0);
  for (size_t axis : llvm::seq(rank)) {
    int64_t first = all[axis], last = all[all.size() - rank + axis];
    if (first < 0 || last < first || last >= shape[axis])
      return std::nullopt;
    starts[axis] = first;
    extents[axis] = last - first + 1;
  }
  ArrayRef<int64_t> listed = ArrayRef(extents).take_front(rank);
  if (countElements(listed) != countElements(indices.getShape().drop_back()))
    return std::nullopt;
  const int64_t *next = all.begin();
  bool isBox = true;
  forEachPosition(listed, [&](ArrayRef<int64_t> at) {
    for (auto [offset, start] : llvm::zip(at, starts))
      isBox &= *next++ == start + offset;
  });
  return isBox ? std::optional(extents) : std::nullopt;
}

Value convc::scatterSlices(NodeBuilder &b, Value input, Value indices,
                           Value updates, std::optional<Operator> join) {
  ArrayRef<int64_t> shape = getShape(input), picks = getShape(indices);
  if (picks.empty() || picks.back() < 1 || picks.back() > std::ssize(shape))
    b.refuse("cannot scatter into {0} by indices of shape {1}",
             formatShape(shape), formatShape(picks));
  if (b.hasFailed())
    return input;
  ArrayRef<int64_t> indexed = shape.take_front(picks.back()),
                    slice = shape.drop_front(picks.back());
  Shape expected(picks.drop_back());
  int64_t count = countElements(expected), size = countElements(slice);
  llvm::append_range(expected, slice);
  if (!b.expectShape("updates", updates, expected) || count == 0)
    return input;

  // Static offsets hold for any size. Indices past their extents lead nowhere.
  if (b.ranges.isRanged(input) || b.ranges.isRanged(indices)) {
    Extents extents = b.getExtents(input);
    indices =
        wrapCoordinates(b, indices, ArrayRef(extents).take_front(picks.back()));
    indices = b.ranges.mask(b, indices,
                            llvm::to_vector(llvm::seq(getRank(indices) - 1)),
                            kMaxElements);
    auto padded = b.ignoreRanges();
    for (Value *x : {&input, &indices, &updates})
      *x = withoutExtents(b, *x);
    return withExtents(b, scatterSlices(b, input, indices, updates, join),
                       extents);
  }

  // PyTorch writes an assignment to a slice so.
  std::optional<HostTensor> known = b.evaluateTable(indices);
  Shape starts;
  if (auto box = known && !join ? findBox(*known, shape, starts) : std::nullopt)
    return replaceBox(b, input, b.reshape(updates, *box), starts);
  expectCoordinates(b, indices, indexed);
  Value rows = b.reshape(input, {1, countElements(indexed), size});
  Value targets = b.reshape(
      linearizeIndices(b, indices, indexed, Stray::PastTheEnd), {1, count, 1});
  return b.reshape(
      scatter(b, rows, targets, b.reshape(updates, {1, count, size}), join),
      shape);
}
