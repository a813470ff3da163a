//===- Compute.cpp - Convolutions and reductions on the host --------------===//

#include "Operations.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;
using namespace mlir;

/// Returns the elements of an operand of `op`, in NHWC order and less
/// `zeroPoint`.
static std::vector<double> readChannelsLast(Conv2DOp op, const HostTensor &from,
                                            int64_t zeroPoint) {
  Shape shape(from.getShape()), order = {0, 1, 2, 3};
  if (op.getLayout() == Layout::NCHW) {
    shape = {shape[kN], shape[kH], shape[kW], shape[kC]};
    order = {0, 3, 1, 2};
  }
  std::vector<double> values(from.size());
  StridedWalk(shape)
      .add(AffineMap::getPermutationMap(ArrayRef(order), op.getContext()),
           from.getShape())
      .run([&](int64_t offset, ArrayRef<int64_t> source) {
        values[offset] = from.get(source[0]) - static_cast<double>(zeroPoint);
      });
  return values;
}

/// Calls `visit(row, column, tap)` for each tap of the window at (`y`, `x`).
template <typename Visit>
static void forEachTap(const Window &window, int64_t y, int64_t x,
                       Visit visit) {
  for (int64_t i = 0; i < window.size[0]; ++i)
    for (int64_t j = 0; j < window.size[1]; ++j)
      visit(window.locate(0, y, i), window.locate(1, x, j),
            i * window.size[1] + j);
}

static void convolve(Conv2DOp op, Operands in, const HostTensor &result) {
  ConvShape shape = op.getConvShape();
  auto input = readChannelsLast(op, in[0], op.getZeroPoints()[0]);
  auto weights = readChannelsLast(op, in[1], op.getZeroPoints()[1]);
  int64_t depth = shape.getGroupInputs();
  bool channelsFirst = op.getLayout() == Layout::NCHW;
  forEachPosition(
      {shape.batch, shape.height, shape.width, shape.channels},
      [&](ArrayRef<int64_t> at) {
        int64_t n = at[0], channel = at[3];
        double sum = in.size() > 2 ? in[2].get(channel) : 0;
        int64_t first = channel / shape.getGroupOutputs() * depth;
        forEachTap(
            shape.window, at[1], at[2], [&](int64_t y, int64_t x, int64_t tap) {
              if (y < 0 || y >= shape.inputHeight || x < 0 ||
                  x >= shape.inputWidth)
                return;
              int64_t pixel =
                  (n * shape.inputHeight + y) * shape.inputWidth + x;
              const double *a = &input[pixel * shape.inputChannels + first];
              const double *b =
                  &weights[(channel * shape.window.getTaps() + tap) * depth];
              sum = std::transform_reduce(a, a + depth, b, sum);
            });
        Shape place =
            channelsFirst ? Shape{n, channel, at[1], at[2]} : Shape(at);
        result.set(linearize<int64_t>(place, result.getShape()), sum);
      });
  if (ActivationAttr activation = op.getActivationAttr())
    activate(activation, result);
}

static void pool(Pool2DOp op, const HostTensor &input,
                 const HostTensor &result) {
  Window window = op.getWindow();
  Pooling kind = op.getKind();
  int64_t height = input.getShape()[kH], width = input.getShape()[kW];
  int64_t offset = 0;
  forEachPosition(result.getShape(), [&](ArrayRef<int64_t> at) {
    double sum = 0, count = 0, largest = -HUGE_VAL;
    forEachTap(window, at[kH], at[kW], [&](int64_t y, int64_t x, int64_t) {
      bool inside = y >= 0 && y < height && x >= 0 && x < width;
      if (inside) {
        double value = input.get(
            linearize<int64_t>({at[kN], at[kC], y, x}, input.getShape()));
        sum += value;
        largest = std::max(largest, value);
      }
      if (inside || (kind == Pooling::PaddedMean &&
                     y < height + window.pads[2] && x < width + window.pads[3]))
        ++count;
    });
    result.set(offset++, kind == Pooling::Max ? largest : sum / count);
  });
}

/// Returns the offsets of the elements of `shape`, in one list for each
/// position of the axes that are not in `axes`.
static std::vector<Shape> groupOffsets(Operation *op, ArrayRef<int64_t> shape,
                                       ArrayRef<int64_t> axes) {
  Shape kept(shape);
  for (int64_t axis : axes)
    kept[axis] = 1;
  std::vector<Shape> groups(countElements(kept));
  StridedWalk(shape)
      .add(getBroadcastMap(op->getContext(), kept, shape), kept)
      .run([&](int64_t offset, ArrayRef<int64_t> group) {
        groups[group[0]].push_back(offset);
      });
  return groups;
}

static double sum(ArrayRef<double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

static SmallVector<double> pick(const HostTensor &from, const Shape &offsets) {
  return llvm::map_to_vector(offsets, [&](int64_t i) { return from.get(i); });
}

static double reduce(Reduction kind, ArrayRef<double> values) {
  switch (kind) {
  case Reduction::Sum:
    return sum(values);
  case Reduction::Mean:
    return sum(values) / static_cast<double>(values.size());
  case Reduction::Product:
    return llvm::product_of(values);
  case Reduction::Max:
    // As in kernels, NaNs are skipped.
    return std::accumulate(values.begin(), values.end(), -HUGE_VAL,
                           [](double a, double b) { return std::fmax(a, b); });
  case Reduction::ArgMax: {
    const double *first = llvm::find(values, reduce(Reduction::Max, values));
    return first == values.end() ? 0
                                 : static_cast<double>(first - values.begin());
  }
  }
  llvm_unreachable("unknown reduction");
}

static void reduce(ReduceOp op, const HostTensor &input,
                   const HostTensor &result) {
  std::vector<Shape> groups = groupOffsets(op, input.getShape(), op.getAxes());
  int64_t offset = 0;
  if (!input.getElementType().isInteger()) {
    for (const Shape &group : groups)
      result.set(offset++, reduce(op.getKind(), pick(input, group)));
    return;
  }
  auto [join, neutral] =
      op.getKind() == Reduction::Sum ? std::pair(Operator::Add, int64_t{0})
      : op.getKind() == Reduction::Product
          ? std::pair(Operator::Mul, int64_t{1})
          : std::pair(Operator::Max, getLeastInteger(input.getElementType()));
  Shape integers = input.getIntegers();
  for (const Shape &group : groups) {
    int64_t total = neutral;
    for (int64_t i : group)
      total = combine(join, total, integers[i]);
    result.setInteger(offset++, total);
  }
}

static void normalize(NormalizeOp op, MutableArrayRef<double> values) {
  bool isSoftmax = op.getKind() == Normalization::Softmax;
  double centre =
      op.getKind() == Normalization::Rms
          ? 0
          : reduce(isSoftmax ? Reduction::Max : Reduction::Mean, values);
  double total = 0;
  for (double &value : values) {
    value = isSoftmax ? std::exp(value - centre) : value - centre;
    total += isSoftmax ? value : value * value;
  }
  if (!isSoftmax)
    total = std::sqrt(total / static_cast<double>(values.size()) +
                      op.getEpsilon().convertToFloat());
  for (double &value : values)
    value /= total;
}

static void normalize(NormalizeOp op, const HostTensor &input,
                      const HostTensor &result) {
  // The groups are an axis of their own, before that of a group's channels.
  Shape shape(input.getShape()), axes(op.getAxes());
  if (int64_t groups = op.getGroupsAttr().getInt(); groups > 1) {
    shape[kC] /= groups;
    shape.insert(shape.begin() + kC, groups);
    for (int64_t &axis : axes)
      axis += axis >= kC ? 1 : 0;
  }
  for (const Shape &block : groupOffsets(op, shape, axes)) {
    SmallVector<double> values = pick(input, block);
    normalize(op, values);
    for (auto [offset, value] : llvm::zip_equal(block, values))
      result.set(offset, value);
  }
}

static void multiplyMatrices(MatMulOp op, Operands in,
                             const HostTensor &result) {
  ArrayRef<int64_t> batches = result.getShape().drop_back(2);
  int64_t rows = result.getShape().end()[-2],
          columns = result.getShape().back();
  int64_t depth = in[0].getShape().back();
  StridedWalk walk(batches);
  for (const HostTensor &operand : in) {
    ArrayRef<int64_t> own = operand.getShape().drop_back(2);
    walk.add(getBroadcastMap(op.getContext(), own, batches), own);
  }
  walk.run([&](int64_t batch, ArrayRef<int64_t> from) {
    forEachPosition({rows, columns}, [&](ArrayRef<int64_t> at) {
      double total = 0;
      for (int64_t k = 0; k < depth; ++k)
        total += in[0].get((from[0] * rows + at[0]) * depth + k) *
                 in[1].get((from[1] * depth + k) * columns + at[1]);
      result.set((batch * rows + at[0]) * columns + at[1], total);
    });
  });
}

static void contract(ContractOp op, Operands in, const HostTensor &result) {
  ArrayRef<int64_t> shape = result.getShape();
  int64_t depth = in[0].getShape().back(), offset = 0;
  auto read = [&](size_t factor, int64_t row) {
    return [&, factor, first = row * depth,
            zero = static_cast<double>(op.getZeroPoints()[factor])](int64_t k) {
      return in[factor].get(first + k) - zero;
    };
  };
  forEachPosition(shape, [&](ArrayRef<int64_t> at) {
    auto lhs = read(0, at[0] * shape[1] + at[1]),
         rhs = read(1, at[0] * shape[2] + at[2]);
    double total = 0;
    for (int64_t k = 0; k < depth; ++k)
      total += lhs(k) * rhs(k);
    result.set(offset++, total);
  });
}

static void batchNormalize(BatchNormOp op, Operands in,
                           const HostTensor &result) {
  ArrayRef<int64_t> shape = result.getShape();
  int64_t inner = countElements(shape.drop_front(2));
  double epsilon = op.getEpsilon().convertToFloat();
  for (int64_t i = 0, e = result.size(); i < e; ++i) {
    int64_t c = i / inner % shape[kC];
    double standard =
        (in[0].get(i) - in[3].get(c)) / std::sqrt(in[4].get(c) + epsilon);
    result.set(i, standard * in[1].get(c) + in[2].get(c));
  }
}

static void decode(DecodeOp op, Operands in, const HostTensor &result) {
  int64_t offset = 0, half = in[1].size() / 2;
  int64_t block = op.getQuantization().getBlock();
  ArrayRef<int64_t> shape = result.getShape();
  forEachPosition(shape, [&](ArrayRef<int64_t> at) {
    int64_t scale = at[kC] / block * shape[kN] + at[kN];
    result.set(offset,
               in[0].get(offset) * in[1].get(scale) + in[1].get(half + scale));
    ++offset;
  });
}

void reference::evaluateCompute(Operation *op, Operands in,
                                const HostTensor &result) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](Conv2DOp conv) { convolve(conv, in, result); })
      .Case([&](Pool2DOp pooling) { pool(pooling, in[0], result); })
      .Case([&](ContractOp product) { contract(product, in, result); })
      .Case([&](MatMulOp matmul) { multiplyMatrices(matmul, in, result); })
      .Case([&](BatchNormOp norm) { batchNormalize(norm, in, result); })
      .Case([&](DecodeOp codes) { decode(codes, in, result); })
      .Case([&](ReduceOp reduction) { reduce(reduction, in[0], result); })
      .Case([&](TopKOp top) { findTop(top, in[0], result); })
      .Case([&](SuppressOp boxes) { suppress(boxes, in, result); })
      .Case([&](RecurOp layers) { recur(layers, in, result); })
      .Case([&](NormalizeOp norm) { normalize(norm, in[0], result); });
}
