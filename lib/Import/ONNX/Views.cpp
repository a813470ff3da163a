//===- Views.cpp - Operators that only move elements ----------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static Value importReshape(Node &n) {
  Extents shape = n.getLengths("shape", 1);
  if (!n.getFlag("allowzero"))
    for (auto [length, old] : llvm::zip(shape, n.getExtents(n.input())))
      length = length == 0 ? old : length;
  return reshapeInferring(n, n.input(), shape);
}

static Value importFlatten(Node &n) {
  Extents shape = n.getExtents(n.input());
  int64_t axis = n.getInt("axis", 1);
  if (axis != std::ssize(shape))
    axis = n.resolveAxis(axis, std::ssize(shape));
  return reshapeTo(n, n.input(),
                   {multiply(ArrayRef(shape).take_front(axis)),
                    multiply(ArrayRef(shape).drop_front(axis))});
}

static Value importSqueeze(Node &n) {
  Value x = n.input();
  return squeeze(n, x, n.resolveAxes(n.getInts("axes", 1), getRank(x)));
}

static Value importUnsqueeze(Node &n) {
  if (!n.input(1) && !n.has("axes"))
    return n.refuse("'axes' is missing");
  Extents shape = n.getExtents(n.input());
  Shape axes = n.getInts("axes", 1);
  axes = n.resolveAxes(axes, std::ssize(shape) + std::ssize(axes));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return reshapeTo(n, n.input(), shape);
}

static Value importExpand(Node &n) {
  Extents from = n.getExtents(n.input()), to = n.getLengths("shape", 1);
  if (to.size() < from.size())
    to.insert(to.begin(), from.size() - to.size(), 1);
  // Where there is no joint shape, the operation says so.
  for (auto [own, wanted] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
    wanted = wanted == 1 ? own : wanted;
  return broadcastTo(n, n.input(), to);
}

static Value importTile(Node &n) {
  return tile(n, n.input(), n.getLengths("repeats", 1));
}

//===----------------------------------------------------------------------===//
// Shuffles
//===----------------------------------------------------------------------===//

static Value importTranspose(Node &n) {
  int64_t rank = getRank(n.input());
  Shape order = n.resolveAxes(n.getInts("perm"), rank);
  if (order.empty())
    llvm::append_range(order, llvm::reverse(llvm::seq(rank)));
  return n.transpose(n.input(), order);
}

template <auto shuffle>
static Value importBlockShuffle(Node &n) {
  int64_t size = n.getInt("blocksize");
  return shuffle(
      n, n.input(), size, size,
      n.getChoice<BlockOrder>("mode", {{"DCR", BlockOrder::BlockFirst},
                                       {"CRD", BlockOrder::ChannelFirst}}));
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

static Value importConcat(Node &n) {
  return n.concat(n.allInputs(),
                  n.resolveAxis(n.getInt("axis"), getRank(n.input())));
}

static Value importSplit(Node &n) {
  Value x = n.input();
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), getRank(x));
  Extents lengths = n.getLengths("split", 1);
  if (n.hasFailed())
    return nullptr;
  Extent total = n.getExtents(x)[axis];
  int64_t count = n.countOutputs();
  if (lengths.empty()) {
    lengths.assign(count, total.divideUp(count));
    // Since opset 18 the last part may be shorter.
    if (n.getOpset() >= 18)
      lengths.back() = total - (count - 1) * lengths.front();
  }
  SmallVector<Value> parts = split(n, x, axis, count, lengths);
  if (n.hasFailed())
    return nullptr;
  llvm::append_range(n.moreOutputs, llvm::drop_begin(parts));
  return parts.front();
}

static Value importSlice(Node &n) {
  Value x = n.input();
  Extents starts = n.getLengths("starts", 1), ends = n.getLengths("ends", 2);
  Shape axes = n.getInts("axes", 3), steps = n.getInts("steps", 4);
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(std::ssize(starts)));
  if (steps.empty())
    steps.assign(starts.size(), 1);
  axes = n.resolveAxes(axes, getRank(x));
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    return n.refuse("expected equally many starts, ends, axes and steps");

  Shape shape(getShape(x)), firsts(shape.size(), 0), strides(shape.size(), 1);
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps)) {
    if (step == 0)
      return n.refuse("the step along axis {0} is zero", axis);
    Extent length = n.getExtents(x)[axis];
    // A backward slice starts within the axis, and may end before it.
    Extent last = step > 0 ? length : length - 1;
    step = std::clamp(step, -kMaxElements, kMaxElements);
    Extent first = countFromStart(start, length).clamp(0, last);
    Extent count =
        (countFromStart(end, length).clamp(step > 0 ? 0 : -1, last) - first)
            .divideUp(step)
            .max(0);
    if (areConstant({length, first, count})) {
      firsts[axis] = first.getMax();
      shape[axis] = count.getMax();
      strides[axis] = shape[axis] > 1 ? step : 1;
    } else {
      x = sliceAxis(n, x, axis, first, count, step);
      shape[axis] = getShape(x)[axis];
    }
  }
  return n.create<SliceOp>(x, shape, getElementType(x), x, firsts, strides);
}

static Value importCenterCropPad(Node &n) {
  Value x = n.input();
  Shape lengths = n.getInts("shape", 1),
        axes = n.resolveAxes(n.getInts("axes"), getRank(x));
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(getRank(x)));
  if (lengths.size() != axes.size())
    return n.refuse("expected {0} lengths, found {1}", axes.size(),
                    lengths.size());
  if (!n.expectLengths("lengths", lengths, 1))
    return nullptr;
  for (auto [axis, length] : llvm::zip_equal(axes, lengths)) {
    int64_t growth = length - getShape(x)[axis];
    x = padAxis(n, x, axis, growth / 2, growth - growth / 2);
  }
  return x;
}

static Value importPad(Node &n) {
  Value x = n.input();
  int64_t rank = getRank(x);
  Extents pads = n.getLengths("pads", 1);
  Shape axes = n.input(3) ? n.resolveAxes(n.getInts("axes", 3), rank)
                          : llvm::to_vector<6>(llvm::seq(rank));
  if (pads.size() != 2 * axes.size())
    return n.refuse("expected {0} pads, found {1}", 2 * axes.size(),
                    pads.size());
  Extents low(rank, 0), high(rank, 0);
  for (auto [index, axis] : llvm::enumerate(axes)) {
    low[axis] = pads[index];
    high[axis] = pads[index + axes.size()];
  }

  auto border =
      n.getChoice<std::optional<Border>>("mode", {{"constant", std::nullopt},
                                                  {"reflect", Border::Reflect},
                                                  {"edge", Border::Edge},
                                                  {"wrap", Border::Wrap}});
  if (border)
    return padTensor(n, x, low, high, *border);
  Value fill = n.input(2);
  if (!fill || countElements(getShape(fill)) == 0)
    fill = n.scalar(n.getFloat("value", 0), x);
  return padTensor(n, x, low, high,
                   n.reshape(n.slice(n.alongAxis(fill, 0, 1), 0, 0, 1), {}));
}

ArrayRef<OperatorRow> convc::onnx::getViewOperators() {
  static constexpr OperatorRow rows[] = {
      {"CenterCropPad", 2, importCenterCropPad},
      {"Concat", 1, importConcat},
      {"DepthToSpace", 1, importBlockShuffle<depthToSpace>},
      {"Expand", 2, importExpand},
      {"Flatten", 1, importFlatten},
      {"Pad", 1, importPad},
      {"Reshape", 2, importReshape},
      {"Slice", 1, importSlice},
      {"SpaceToDepth", 1, importBlockShuffle<spaceToDepth>},
      {"Split", 1, importSplit},
      {"Squeeze", 1, importSqueeze},
      {"Tile", 2, importTile},
      {"Transpose", 1, importTranspose},
      {"Unsqueeze", 1, importUnsqueeze},
  };
  return rows;
}
