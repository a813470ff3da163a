//===- Slices.cpp - Ranges of elements ------------------------------------===//

#include "Converters.h"

#include "llvm/ADT/bit.h"

using namespace convc;
using namespace convc::tflite;

static Results convertReverse(Node &node) {
  Value input = node.input(0);
  for (int64_t axis : node.getAxes(1, "the axes", getRank(input)))
    input = reverseAxis(node, input, axis);
  return {input};
}

static Results convertSlice(Node &node) {
  Value input = node.input(0);
  Extents shape = node.getExtents(input);
  Extents starts = node.getLengths(1, "the starts");
  Extents counts = node.getLengths(2, "the sizes");
  if (starts.size() != shape.size() || counts.size() != shape.size()) {
    node.fail() << "expected a start and a size for each axis of "
                << formatShape(getShape(input));
    return {};
  }
  for (auto [axis, length, start, count] :
       llvm::enumerate(shape, starts, counts))
    input = sliceAxis(node, input, static_cast<int64_t>(axis), start,
                      count == -1 ? length - start : count);
  return {input};
}

/// Takes `[begin:end:step]` of an axis by Python's rules. A relative `end` is
/// a distance from the first position.
static Value sliceRange(Node &node, Value input, int64_t axis,
                        std::optional<Extent> begin, std::optional<Extent> end,
                        int64_t step, bool isRelative) {
  Extent length = node.getExtents(input)[axis];
  Extent low = step > 0 ? 0 : -1, high = low + length;
  auto place = [&](Extent index) {
    return countFromStart(index, length).clamp(low, high);
  };
  Extent first = begin ? place(*begin) : (step > 0 ? low : high);
  Extent last = end ? place(*end) : (step > 0 ? high : low);
  if (end && isRelative)
    last = (first + *end).clamp(low, high);
  return sliceAxis(node, input, axis, first,
                   (last - first).divideUp(step).max(0), step);
}

/// Each entry of the operands is one item of a NumPy subscript. By the masks,
/// it is an ellipsis, a new axis, a single index or a range.
static Results convertStridedSlice(Node &node) {
  const auto &options = node.getOptions<schema::StridedSliceOptions>();
  Value input = node.input(0);
  Extents begins = node.getLengths(1, "the begins");
  Extents ends = node.getLengths(2, "the ends");
  Shape steps = node.getIntegers(3, "the strides");
  if (begins.size() != steps.size() || ends.size() != steps.size() ||
      steps.size() > 2 * kMaxRank)
    node.fail() << "expected a begin, an end and a stride for each axis, found "
                << begins.size() << ", " << ends.size() << " and "
                << steps.size();
  if (node.hasFailed())
    return {};

  auto used = llvm::maskTrailingOnes<uint32_t>(steps.size());
  uint32_t ellipses = options.ellipsis_mask() & used;
  uint32_t newAxes = options.new_axis_mask() & used & ~ellipses;
  int64_t skipped =
      getRank(input) - llvm::popcount(used & ~ellipses & ~newAxes);
  if (skipped < 0 || llvm::popcount(ellipses) > 1) {
    node.fail() << "the subscript has too many items for the shape "
                << formatShape(getShape(input));
    return {};
  }

  Extents shape;
  int64_t axis = 0;
  for (auto [item, begin, end, step] : llvm::enumerate(begins, ends, steps)) {
    auto has = [&](uint32_t mask) { return (mask >> item & 1) != 0; };
    if (has(ellipses)) {
      llvm::append_range(shape,
                         ArrayRef(node.getExtents(input)).slice(axis, skipped));
      axis += skipped;
    } else if (has(newAxes)) {
      shape.push_back(1);
    } else if (has(options.shrink_mask())) {
      Extent index = has(options.begin_mask()) ? 0 : begin;
      input = sliceAxis(node, input, axis,
                        countFromStart(index, node.getExtents(input)[axis]), 1);
      ++axis;
    } else if (step == 0) {
      node.fail() << "the stride of axis " << axis++ << " is zero";
    } else {
      std::optional<Extent> first, last;
      if (!has(options.begin_mask()))
        first = begin;
      if (!has(options.end_mask()) || options.is_relative())
        last = end;
      input = sliceRange(node, input, axis, first, last, step,
                         options.is_relative());
      shape.push_back(node.getExtents(input)[axis++]);
    }
  }
  llvm::append_range(shape, llvm::drop_begin(node.getExtents(input), axis));
  return {reshapeTo(node, input, shape)};
}

ArrayRef<Converter> tflite::getSliceConverters() {
  static constexpr Converter converters[] = {
      {"REVERSE_V2", 2, convertReverse, Domain::Codes},
      {"SLICE", 3, convertSlice, Domain::Codes},
      {"STRIDED_SLICE", 4, convertStridedSlice, Domain::Codes},
  };
  return converters;
}
