//===- Sampling.cpp - Resizes and borders ---------------------------------===//
//
// Both read positions along an axis that are known at compile time.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

/// Takes `positions` along `axis`, as a view where they repeat each element
/// equally, and else through a table.
static Value take(NodeBuilder &b, Value input, int64_t axis,
                  ArrayRef<int64_t> positions) {
  if (b.hasFailed())
    return input;
  Shape shape(getShape(input));
  b.expectFixed(b.getExtents(input)[axis]);
  int64_t count = std::ssize(positions), factor = count / shape[axis];
  if (factor > 0 && factor * shape[axis] == count &&
      llvm::all_of(llvm::seq(count),
                   [&](int64_t i) { return positions[i] == i / factor; })) {
    if (factor == 1)
      return input;
    Shape split(shape);
    auto *repeats = split.insert(split.begin() + axis + 1, 1);
    input = b.reshape(input, split);
    *repeats = factor;
    shape[axis] = count;
    return b.reshape(b.broadcast(input, split), shape);
  }
  HostTensor table(count, b.getI32());
  llvm::copy(positions, table.getValues<int32_t>().begin());
  return b.gather(input, b.constant(table), axis);
}

static bool expectSamples(NodeBuilder &b, Value input,
                          ArrayRef<ResizedAxis> axes) {
  auto isNaN = [](double source) { return std::isnan(source); };
  for (const auto &[axis, sources] : axes)
    if (axis < 0 || axis >= getRank(input) || getShape(input)[axis] == 0 ||
        llvm::any_of(sources, isNaN))
      b.fail() << "cannot resize axis " << axis << " of "
               << formatShape(getShape(input));
  return !b.hasFailed();
}

/// Returns the position `offset` after the floor of each coordinate, clamped.
static Shape getPositions(const ResizedAxis &resized, Value input,
                          double offset) {
  auto last = static_cast<double>(getShape(input)[resized.axis] - 1);
  return llvm::map_to_vector<6>(resized.sources, [&](double source) {
    return static_cast<int64_t>(std::clamp(source + offset, 0.0, last));
  });
}

Value convc::resizeNearest(NodeBuilder &b, Value input,
                           ArrayRef<ResizedAxis> axes) {
  for (const ResizedAxis &resized : axes)
    if (expectSamples(b, input, resized))
      input = take(b, input, resized.axis, getPositions(resized, input, 0));
  return input;
}

// Every corner is read from the input before any arithmetic, so that the whole
// interpolation fuses into one kernel.
Value convc::resizeLinear(NodeBuilder &b, Value input,
                          ArrayRef<ResizedAxis> axes) {
  constexpr size_t kMaxAxes = 6;
  if (axes.size() > kMaxAxes)
    b.fail() << "cannot interpolate along more than " << kMaxAxes << " axes";
  if (axes.empty() || !expectSamples(b, input, axes))
    return input;
  const ResizedAxis &resized = axes.front();
  auto side = [&](double offset) {
    return resizeLinear(
        b, take(b, input, resized.axis, getPositions(resized, input, offset)),
        axes.drop_front());
  };
  auto fractions = llvm::map_to_vector(resized.sources, [](double source) {
    return source - std::floor(source);
  });
  Value low = side(0);
  if (llvm::all_of(fractions, [](double fraction) { return fraction == 0; }))
    return low;
  Value high = side(1);
  Shape shape(getRank(input) - resized.axis, 1);
  shape.front() = std::ssize(fractions);
  Value weights = b.constant(fractions, shape, b.getF32());
  return b.add(b.mul(low, b.sub(b.scalar(1, weights), weights)),
               b.mul(high, weights));
}

static double weigh(const Filter &filter, double distance) {
  double x = std::abs(distance);
  if (!filter.cubic)
    return std::max(1 - x, 0.0);
  double a = *filter.cubic;
  return x <= 1  ? ((a + 2) * x - (a + 3)) * x * x + 1
         : x < 2 ? (((x - 5) * x + 8) * x - 4) * a
                 : 0;
}

Value convc::resizeFiltered(NodeBuilder &b, Value input,
                            const ResizedAxis &resized, const Filter &filter,
                            double stretch) {
  if (!expectSamples(b, input, resized))
    return input;
  int64_t axis = resized.axis, count = std::ssize(resized.sources);
  int64_t length = getShape(input)[axis];
  double reach = std::min((filter.cubic ? 2 : 1) * stretch, double{kMaxLength});
  auto taps = static_cast<int64_t>(std::ceil(2 * reach));
  if (!b.expectLengths("the taps of an axis", count * taps, 1))
    return input;
  Shape shape(getRank(input) - axis + 1, 1);
  shape[0] = count;
  shape[1] = taps;
  HostTensor table({count, taps}, b.getI32()), weights(shape, b.getF32());
  for (auto [i, source] : llvm::enumerate(resized.sources)) {
    SmallVector<double> own;
    int64_t first = static_cast<int64_t>(i) * taps;
    for (int64_t tap : llvm::seq(taps)) {
      double position =
          std::floor(source - reach) + static_cast<double>(tap + 1);
      double inside =
          std::clamp(position, 0.0, static_cast<double>(length - 1));
      table.set(first + tap, inside);
      own.push_back(filter.excludesOutside && inside != position
                        ? 0
                        : weigh(filter, (position - source) / stretch));
    }
    double total = llvm::sum_of(own);
    for (int64_t tap : llvm::seq(taps))
      weights.set(first + tap, total != 0 ? own[tap] / total : 0);
  }

  Value positions = b.constant(table), factors = b.constant(weights), sum;
  constexpr int64_t kMaxSeparateTaps = 4;
  if (taps > kMaxSeparateTaps)
    return b.reduce(Reduction::Sum,
                    b.mul(b.gather(input, positions, axis), factors), axis + 1,
                    /*keep=*/false);
  for (int64_t tap : llvm::seq(taps)) {
    Value picked =
        b.gather(input, b.reshape(b.slice(positions, 1, tap, 1), count), axis);
    Value term = b.mul(
        picked, b.alongAxis(b.slice(factors, 1, tap, 1), axis, getRank(input)));
    sum = sum ? b.add(sum, term) : term;
  }
  return sum;
}

/// Returns the position inside an axis of `length` that `position` repeats.
static int64_t foldIntoAxis(int64_t position, int64_t length, Border border) {
  switch (border) {
  case Border::Reflect: {
    int64_t period = std::max<int64_t>(2 * length - 2, 1);
    return std::min(llvm::mod(position, period), llvm::mod(-position, period));
  }
  case Border::Symmetric:
    return std::min(llvm::mod(position, 2 * length),
                    llvm::mod(-1 - position, 2 * length));
  case Border::Edge:
    return std::clamp<int64_t>(position, 0, length - 1);
  case Border::Wrap:
    return llvm::mod(position, length);
  }
  llvm_unreachable("unknown border");
}

Value convc::padWithBorder(NodeBuilder &b, Value input, ArrayRef<int64_t> low,
                           ArrayRef<int64_t> high, Border border) {
  ArrayRef<int64_t> shape = getShape(input);
  if (low.size() != shape.size() || high.size() != shape.size())
    b.fail() << "expected two pads for each axis of " << formatShape(shape);
  if (!b.expectLengths("pads", low, -kMaxLength) ||
      !b.expectLengths("pads", high, -kMaxLength) ||
      !b.expectLengths("lengths", shape, 1))
    return input;
  // The result's size is what bounds the tables of positions.
  Shape padded(shape);
  for (auto [length, before, after] : llvm::zip_equal(padded, low, high))
    length = std::max<int64_t>(length + before + after, 0);
  if (!b.isValid(padded))
    return input;
  for (auto [index, length, before, after] :
       llvm::enumerate(shape, low, high)) {
    auto axis = static_cast<int64_t>(index);
    if (before == 0 && after == 0)
      continue;
    int64_t start = std::max<int64_t>(-before, 0);
    int64_t kept = length - start + std::min<int64_t>(after, 0);
    if (kept < 1) {
      b.fail() << "the pads crop all of axis " << axis;
      return input;
    }
    Shape positions;
    for (int64_t position = -before; position < length + after; ++position)
      positions.push_back(start + foldIntoAxis(position - start, kept, border));
    input = take(b, input, axis, positions);
  }
  return input;
}
