//===- Views.cpp - Operators that only move elements ----------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static Value importReshape(Node &n) {
  ArrayRef<int64_t> from = getShape(n.input());
  Shape shape = n.getInts("shape", 1);
  if (!n.getFlag("allowzero"))
    for (auto [length, old] : llvm::zip(shape, from))
      length = length == 0 ? old : length;
  return reshapeInferring(n, n.input(), shape);
}

static Value importFlatten(Node &n) {
  ArrayRef<int64_t> shape = getShape(n.input());
  int64_t axis = n.getInt("axis", 1);
  if (axis != std::ssize(shape))
    axis = n.resolveAxis(axis, std::ssize(shape));
  return n.reshape(n.input(), {countElements(shape.take_front(axis)),
                               countElements(shape.drop_front(axis))});
}

static Value importSqueeze(Node &n) {
  Value x = n.input();
  return squeeze(n, x, n.resolveAxes(n.getInts("axes", 1), getRank(x)));
}

static Value importUnsqueeze(Node &n) {
  Shape shape(getShape(n.input())), axes = n.getInts("axes", 1);
  axes = n.resolveAxes(axes, std::ssize(shape) + std::ssize(axes));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return n.reshape(n.input(), shape);
}

static Value importExpand(Node &n) {
  Shape to = n.getInts("shape", 1);
  // Where there is no joint shape, the operation says so.
  return n.broadcast(n.input(),
                     broadcastShapes(getShape(n.input()), to).value_or(to));
}

static Value importTile(Node &n) {
  return tile(n, n.input(), n.getInts("repeats", 1));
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
  Shape lengths = n.getInts("split", 1);
  if (n.hasFailed())
    return nullptr;
  int64_t total = getShape(x)[axis], count = n.countOutputs();
  if (lengths.empty()) {
    lengths.assign(count, ceilDiv(total, count));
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
  Shape shape(getShape(x));
  Shape starts = n.getInts("starts", 1), ends = n.getInts("ends", 2);
  Shape axes = n.getInts("axes", 3), steps = n.getInts("steps", 4);
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(std::ssize(starts)));
  if (steps.empty())
    steps.assign(starts.size(), 1);
  axes = n.resolveAxes(axes, getRank(x));
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    return n.refuse("expected equally many starts, ends, axes and steps");

  Shape firsts(shape.size(), 0), strides(shape.size(), 1);
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps)) {
    if (step == 0)
      return n.refuse("the step along axis {0} is zero", axis);
    int64_t length = shape[axis];
    // A backward slice starts within the axis, and may end before it.
    int64_t last = step > 0 ? length : length - 1;
    auto bound = [&](int64_t position, int64_t least) {
      position = position < 0 ? position + length : position;
      return std::min(std::max(position, least), last);
    };
    step = std::clamp(step, -kMaxElements, kMaxElements);
    firsts[axis] = bound(start, 0);
    shape[axis] = std::max<int64_t>(
        ceilDiv(bound(end, step > 0 ? 0 : -1) - firsts[axis], step), 0);
    strides[axis] = shape[axis] > 1 ? step : 1;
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
  Shape pads = n.getInts("pads", 1);
  Shape axes = n.input(3) ? n.resolveAxes(n.getInts("axes", 3), rank)
                          : llvm::to_vector<6>(llvm::seq(rank));
  if (pads.size() != 2 * axes.size())
    return n.refuse("expected {0} pads, found {1}", 2 * axes.size(),
                    pads.size());
  Shape low(rank, 0), high(rank, 0);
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
    return padWithBorder(n, x, low, high, *border);
  Value fill = n.input(2);
  if (!fill || countElements(getShape(fill)) == 0)
    return n.pad(x, low, high, n.getFloat("value", 0));
  return padWithValue(n, x, low, high,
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
