//===- Windows.cpp - Convolutions and pools -------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

namespace {
enum class AutoPad : uint8_t { Explicit, Valid, SameUpper, SameLower };
} // namespace

static AutoPad getAutoPad(Node &n) {
  return n.getChoice<AutoPad>("auto_pad", {{"NOTSET", AutoPad::Explicit},
                                           {"VALID", AutoPad::Valid},
                                           {"SAME_UPPER", AutoPad::SameUpper},
                                           {"SAME_LOWER", AutoPad::SameLower}});
}

static bool isSame(AutoPad mode) {
  return mode == AutoPad::SameUpper || mode == AutoPad::SameLower;
}

static void checkWindow(Node &n) {
  int64_t axes = std::ssize(n.getInts("kernel_shape"));
  if (Value weights = n.input(1))
    axes = getRank(weights) - kH;
  if (axes > 3)
    n.refuse("only windows of 1 to 3 axes are supported, found {0}", axes);
}

/// Returns the `count` values of attribute `name`, which are `fallback` if the
/// node lacks it.
static Shape readList(Node &n, StringRef name, size_t count, int64_t least,
                      int64_t fallback) {
  Shape values = n.getInts(name);
  if (!values.empty() && values.size() != count)
    n.refuse("expected {0} values in '{1}', found {2}", count, name,
             values.size());
  return values.empty() || !n.expectLengths(name, values, least)
             ? Shape(count, fallback)
             : values;
}

/// Reads a window of `sizes`, with explicit pads only.
static WindowAxes readWindow(Node &n, ArrayRef<int64_t> sizes) {
  size_t count = sizes.size();
  n.expectLengths("kernel sizes", sizes, 1);
  Shape strides = readList(n, "strides", count, 1, 1),
        dilations = readList(n, "dilations", count, 1, 1), pads(2 * count, 0);
  if (getAutoPad(n) == AutoPad::Explicit)
    pads = readList(n, "pads", 2 * count, 0, 0);
  WindowAxes axes;
  for (size_t i : llvm::seq(count))
    axes.push_back(
        {sizes[i], strides[i], dilations[i], pads[i], pads[count + i]});
  return axes;
}

/// Likewise for the window over `input`. `weights` is null for a pool.
static WindowAxes readWindow(Node &n, Value input, Value weights) {
  int64_t rank = getRank(input);
  if (rank < 3 || rank > 5)
    n.refuse("expected an input of rank 3 to 5, found {0}",
             formatShape(getShape(input)));
  else if (weights)
    n.expectRank("weights", weights, rank);
  else if (n.getInts("kernel_shape").empty())
    n.refuse("attribute 'kernel_shape' is missing");
  if (n.hasFailed())
    return {};
  Shape sizes = readList(n, "kernel_shape", rank - kH, 1, 1);
  if (!weights)
    return readWindow(n, sizes);
  if (!n.getInts("kernel_shape").empty() &&
      getShape(weights).drop_front(kH) != ArrayRef(sizes))
    n.refuse("kernel_shape is {0}, but the weights have the shape {1}",
             formatShape(sizes), formatShape(getShape(weights)));
  return readWindow(n, getShape(weights).drop_front(kH));
}

WindowAxes convc::onnx::readPaddedWindow(Node &n, Value input, Value weights) {
  WindowAxes axes = readWindow(n, input, weights);
  if (AutoPad mode = getAutoPad(n); isSame(mode) && !n.hasFailed())
    for (int64_t axis = kH; WindowAxis &own : axes)
      own.padSame(n, input, axis++, mode == AutoPad::SameLower);
  return axes;
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

static Value importConv(Node &n) {
  Value x = n.floatInput(0), weights = n.floatInput(1);
  WindowAxes axes = readPaddedWindow(n, x, weights);
  return convolve(n, x, weights, n.floatInput(2), axes, n.getInt("group", 1));
}

static Value importConvTranspose(Node &n) {
  Value x = n.floatInput(0), weights = n.floatInput(1);
  WindowAxes axes = readWindow(n, x, weights);
  AutoPad mode = getAutoPad(n);
  // A requested length of zero is none.
  Shape extras = readList(n, "output_padding", axes.size(), 0, 0),
        lengths = readList(n, "output_shape", axes.size(), 1, 0);
  if (n.hasFailed())
    return nullptr;

  Extents extents = n.getExtents(x);
  for (auto [axis, extent, extra, requested] :
       llvm::zip_equal(axes, llvm::drop_begin(extents, kH), extras, lengths)) {
    int64_t length = extent.getMax();
    if (requested > 0)
      n.expectFixed(extent);
    if (requested == 0 && isSame(mode))
      requested = length * axis.stride;
    if (requested > 0) {
      int64_t total =
          (length - 1) * axis.stride + axis.getSpan() + extra - requested;
      // An output longer than the full result grows at its end.
      axis.before =
          std::max<int64_t>(total + (mode == AutoPad::SameUpper ? 0 : 1), 0) /
          2;
      axis.after = total - axis.before;
    }
    axis.after -= extra;
  }
  return convolveTransposed(n, x, weights, n.floatInput(2), axes,
                            n.getInt("group", 1));
}

static Value importCol2Im(Node &n) {
  Shape lengths = n.getInts("image_shape", 1);
  WindowAxes axes = readWindow(n, n.getInts("block_shape", 2));
  if (axes.size() != lengths.size() || axes.size() > kMaxRank / 2)
    n.refuse("expected a block size for each of up to {0} axes", kMaxRank / 2);
  if (!n.expectRank("an input", n.input(), 3) ||
      !n.expectLengths("lengths", lengths, 1))
    return nullptr;
  n.expectFixed(multiply(n.getExtents(n.input())));
  Shape shape = {getShape(n.input())[kN], -1}, counts, order = {kN, kC};
  for (auto [axis, length] : llvm::zip_equal(axes, lengths)) {
    order.append({std::ssize(shape) + std::ssize(axes), std::ssize(shape)});
    shape.push_back(axis.size);
    counts.push_back(llvm::divideFloorSigned(length + axis.before + axis.after -
                                                 axis.getSpan(),
                                             axis.stride) +
                     1);
  }
  if (!n.expectLengths("counts of blocks", counts, 1) ||
      countElements(counts) != getShape(n.input()).back())
    return n.refuse("expected {0} blocks, found {1}", formatShape(counts),
                    getShape(n.input()).back());
  shape.append(counts);
  return foldTaps(
      n, n.transpose(reshapeInferring(n, n.input(), toExtents(shape)), order),
      axes, lengths);
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

/// Returns the offset of each plane of a tensor of `shape`, to broadcast at
/// `rank`.
static Value locatePlanes(Node &n, ArrayRef<int64_t> shape, int64_t rank) {
  Shape planes(shape.take_front(kH));
  planes.resize(rank, 1);
  Value offsets = makeIntegerRange(
      n, 0, countElements(shape),
      std::max<int64_t>(countElements(shape.drop_front(kH)), 1), n.getI64());
  return n.reshape(offsets, planes);
}

/// Returns the offset in `input` of each of `maxima`.
static Value locateMaxima(Node &n, Value input, Value maxima,
                          ArrayRef<WindowAxis> axes) {
  ArrayRef<int64_t> lengths = getShape(input).drop_front(kH),
                    counts = getShape(maxima).drop_front(kH);
  if (!n.expectFixed(multiply(ArrayRef(n.getExtents(input)).drop_front())) ||
      !n.expectLengths("lengths", lengths, 1) ||
      !n.expectLengths("lengths", counts, 1))
    return maxima;
  Value rest = findGreatestTaps(n, input, axes, counts);
  Value offsets = locatePlanes(n, getShape(input), getRank(input));
  auto number = [&](int64_t value) { return n.integers(value, {}); };
  for (size_t i = axes.size(); i-- > 0;) {
    const WindowAxis &axis = axes[i];
    Shape corners, firsts;
    for (int64_t index : llvm::seq(counts[i])) {
      corners.push_back(axis.locate(index, 0));
      firsts.push_back(
          std::max(corners.back(), llvm::mod(corners.back(), axis.dilation)));
    }
    auto spread = [&](const Shape &values) {
      return n.alongAxis(n.integers(values, counts[i]), static_cast<int64_t>(i),
                         std::ssize(axes));
    };
    Value tap = n.binary(Operator::Rem, rest, number(axis.size));
    rest = n.div(rest, number(axis.size));
    // The first of equal taps wins, so only the padding in front ever does.
    Value position = n.add(n.mul(tap, number(axis.dilation)), spread(corners));
    position = n.binary(Operator::Max, position, spread(firsts));
    position = n.binary(Operator::Min, position, number(lengths[i] - 1));
    int64_t stride =
        countElements(n.getFlag("storage_order") ? lengths.take_front(i)
                                                 : lengths.drop_front(i + 1));
    offsets = n.add(offsets, n.mul(position, number(stride)));
  }
  return offsets;
}

static Value pool(Node &n, Pooling kind, Value input) {
  WindowAxes axes = readPaddedWindow(n, input);
  Value result = pool(n, kind, input, axes, n.getFlag("ceil_mode"));
  if (kind == Pooling::Max && n.countOutputs() > 1 && !n.hasFailed())
    n.moreOutputs = {locateMaxima(n, input, result, axes)};
  return result;
}

/// Returns the norm of order `p` of what `add` adds up.
static Value takeNorm(Node &n, function_ref<Value(Value)> add) {
  auto p = static_cast<double>(n.getInt("p", 2));
  if (p < 1)
    return n.refuse("expected a positive p, found {0}", p);
  Value sizes = n.unary(Function::Abs, n.floatInput());
  Value sums = add(n.binary(Operator::Pow, sizes, n.scalar(p, sizes)));
  return sums ? n.binary(Operator::Pow, sums, n.scalar(1 / p, sums)) : nullptr;
}

static Value importLpPool(Node &n) {
  return takeNorm(n, [&](Value x) {
    WindowAxes axes = readPaddedWindow(n, x);
    Value rounded = pool(n, Pooling::PaddedMean, x);
    // A mean is a multiple of the sum only if no window overhangs the padding.
    double taps = 1;
    for (size_t i = 0; i < axes.size() && !n.hasFailed(); ++i) {
      int64_t last =
          axes[i].locate(getShape(rounded)[kH + i] - 1, axes[i].size - 1);
      axes[i].after = std::max<int64_t>(last + 1 - getShape(x)[kH + i], 0);
      taps *= static_cast<double>(axes[i].size);
    }
    return n.mul(pool(n, Pooling::PaddedMean, x, axes), n.scalar(taps, x));
  });
}

static Value importGlobalLpPool(Node &n) {
  return takeNorm(n, [&](Value x) -> Value {
    Value mean = importAs(n, "GlobalAveragePool", x);
    if (!mean)
      return nullptr;
    return n.mul(mean, n.scalar(static_cast<double>(
                                    countElements(getShape(x).drop_front(kH))),
                                x));
  });
}

static Value importMaxUnpool(Node &n) {
  Value x = n.floatInput(), indices = n.input(1);
  WindowAxes axes = readWindow(n, x, nullptr);
  Shape shape = n.getInts("output_shape", 2);
  if (n.hasFailed() || !n.expectShape("indices", indices, getShape(x)))
    return nullptr;
  ArrayRef<int64_t> counts = getShape(x).drop_front(kH);
  if (shape.empty()) {
    llvm::append_range(shape, getShape(x).take_front(kH));
    for (auto [axis, count] : llvm::zip_equal(axes, counts))
      shape.push_back(axis.locate(count - 1, axis.size) - axis.after);
  }
  if (std::ssize(shape) != getRank(x) ||
      ArrayRef(shape).take_front(kH) != getShape(x).take_front(kH))
    return n.refuse("cannot unpool {0} to {1}", formatShape(getShape(x)),
                    formatShape(shape));
  if (!n.expectLengths("lengths", shape, 1) || !n.isValid(shape))
    return nullptr;

  // Few enough indices can be compared with every position. More are looked for
  // in the windows that they come from.
  constexpr int64_t kMaxComparisons = 1 << 20;
  int64_t count = countElements(getShape(x)), size = countElements(shape);
  if (count * size <= kMaxComparisons) {
    Value zeros = n.broadcast(n.scalar(0, x), size),
          targets = n.reshape(indices, count);
    return n.reshape(scatterElements(n, zeros, targets, n.reshape(x, count), 0,
                                     std::nullopt),
                     shape);
  }
  int64_t rank = kH + 2 * std::ssize(axes);
  Value names = n.cast(locatePlanes(n, shape, rank), n.getI32());
  ArrayRef<int64_t> lengths = ArrayRef(shape).drop_front(kH);
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Shape spread(2 * (axes.size() - i), 1);
    spread[0] = counts[i];
    spread[1] = axis.size;
    if (!n.expectLengths("the taps of an axis", counts[i] * axis.size, 1))
      return nullptr;
    HostTensor offsets(spread, n.getI32());
    for (int64_t tap : llvm::seq(offsets.size()))
      offsets.setInteger(tap, static_cast<uint64_t>(axis.locate(
                                  tap / axis.size, tap % axis.size)) *
                                  countElements(lengths.drop_front(i + 1)));
    names = n.add(names, n.constant(offsets));
  }
  return unpool(n, x, n.cast(indices, n.getI32()), names, axes, lengths);
}

static Value importAveragePool(Node &n) {
  bool countsPads = n.getFlag("count_include_pad");
  return pool(n, countsPads ? Pooling::PaddedMean : Pooling::Mean,
              n.floatInput());
}

static Value importMaxPool(Node &n) {
  return n.computeInFloat(n.input(),
                          [&](Value x) { return pool(n, Pooling::Max, x); });
}

ArrayRef<OperatorRow> convc::onnx::getWindowOperators() {
  static constexpr OperatorRow rows[] = {
      {"AveragePool", 1, importAveragePool, checkWindow},
      {"Col2Im", 3, importCol2Im},
      {"Conv", 2, importConv, checkWindow},
      {"ConvTranspose", 2, importConvTranspose, checkWindow},
      {"GlobalLpPool", 1, importGlobalLpPool},
      {"LpPool", 1, importLpPool, checkWindow},
      {"MaxPool", 1, importMaxPool, checkWindow},
      {"MaxUnpool", 2, importMaxUnpool},
  };
  return rows;
}
