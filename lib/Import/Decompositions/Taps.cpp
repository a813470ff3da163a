//===- Taps.cpp - The single taps of windows ------------------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;

Value convc::findGreatestTaps(NodeBuilder &b, Value input,
                              ArrayRef<WindowAxis> axes,
                              ArrayRef<int64_t> counts) {
  if (b.hasFailed())
    return input;
  Shape low(kH, 0), high(low), order = {kN, kC}, taps;
  for (auto [axis, count, length] :
       llvm::zip_equal(axes, counts, getShape(input).drop_front(kH))) {
    low.push_back(axis.before);
    high.push_back(axis.locate(count - 1, axis.size - 1) + 1 - length);
    order.push_back(2 * std::ssize(order) - kH);
    taps.push_back(order.back() + 1);
  }
  Shape rows(getShape(input).take_front(kH));
  Value windows = b.pad(input, low, high, -HUGE_VAL);
  for (auto [axis, place] : llvm::zip_equal(axes, llvm::drop_begin(order, kH)))
    windows = b.unfold(windows, place, axis.size, axis.stride, axis.dilation);
  order.append(taps);
  llvm::append_range(rows, counts);
  rows.push_back(-1);
  windows = reshapeInferring(b, b.transpose(windows, order), toExtents(rows));
  return b.reduce(Reduction::ArgMax, windows, std::ssize(rows) - 1,
                  /*keep=*/false);
}

/// Joins the taps that fall on each position. `neutral` is left where none
/// does.
static Value fold(NodeBuilder &b, Value taps, ArrayRef<WindowAxis> axes,
                  ArrayRef<int64_t> lengths, Reduction kind, double neutral) {
  Shape overlaps;
  for (auto [index, window, length] : llvm::enumerate(axes, lengths)) {
    int64_t axis = kH + static_cast<int64_t>(index + overlaps.size());
    if (b.hasFailed())
      return taps;
    Shape shape(getShape(taps));
    int64_t count = shape[axis] * window.size;
    if (!b.expectLengths("lengths", {length, count}, 1))
      return taps;
    std::vector<SmallVector<int64_t, 1>> falling(length);
    for (int64_t tap : llvm::seq(count))
      if (int64_t position =
              window.locate(tap / window.size, tap % window.size);
          position >= 0 && position < length)
        falling[position].push_back(tap);
    int64_t most = 1;
    for (ArrayRef<int64_t> own : falling)
      most = std::max(most, std::ssize(own));
    if (!b.expectLengths("the taps of an axis", length * most, 1))
      return taps;
    // A position with fewer taps reads the neutral element after the last.
    HostTensor table(most > 1 ? Shape{length, most} : Shape{length},
                     b.getI32());
    for (int64_t i : llvm::seq(table.size())) {
      ArrayRef<int64_t> own = falling[i / most];
      table.setInteger(i, i % most < std::ssize(own) ? own[i % most] : count);
    }
    shape.erase(shape.begin() + axis);
    shape[axis] = count;
    Shape none(shape.size(), 0), after(none);
    after[axis] = 1;
    taps = b.pad(b.reshape(taps, shape), none, after, neutral);
    taps = b.gather(taps, b.constant(table), axis);
    if (most > 1)
      overlaps.push_back(axis + 1);
  }
  return overlaps.empty() ? taps
                          : b.reduce(kind, taps, overlaps, /*keep=*/false);
}

Value convc::foldTaps(NodeBuilder &b, Value taps, ArrayRef<WindowAxis> axes,
                      ArrayRef<int64_t> lengths) {
  return fold(b, taps, axes, lengths, Reduction::Sum, 0);
}

// Windows that overlap may share their maximum, which must not be doubled.
Value convc::unpool(NodeBuilder &b, Value maxima, Value indices, Value names,
                    ArrayRef<WindowAxis> axes, ArrayRef<int64_t> lengths) {
  if (!b.expectShape("indices", indices, getShape(maxima)))
    return maxima;
  Shape spread(getShape(maxima).take_front(kH));
  for (int64_t count : getShape(maxima).drop_front(kH))
    spread.append({count, 1});
  Value isChosen =
      compare(b, Operator::Equal, b.reshape(indices, spread), names);
  Value nothing = b.scalar(-HUGE_VAL, maxima);
  Value taps = b.select(isChosen, b.reshape(maxima, spread), nothing);
  Value result = fold(b, taps, axes, lengths, Reduction::Max, -HUGE_VAL);
  Value isEmpty = compare(b, Operator::Equal, result, nothing);
  return b.select(isEmpty, b.scalar(0, maxima), result);
}
