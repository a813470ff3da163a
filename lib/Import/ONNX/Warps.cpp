//===- Warps.cpp - Sampling at computed coordinates -----------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static Value scaleAndShift(Node &n, Value x, double scale, double shift) {
  return n.unary(Function::Linear, x,
                 {static_cast<float>(scale), static_cast<float>(shift)});
}

static Value importGridSample(Node &n) {
  Value x = n.floatInput(0), grid = n.floatInput(1);
  int64_t rank = getRank(x), axes = rank - kH;
  if (axes < 1 || axes > 3 || getRank(grid) != rank ||
      getShape(grid).back() != axes || getShape(grid)[kN] != getShape(x)[kN])
    return n.refuse("cannot sample {0} by a grid of shape {1}",
                    formatShape(getShape(x)), formatShape(getShape(grid)));
  bool alignsCorners = n.getFlag("align_corners");
  Sampler sampler{
      n.getChoice<Sampler::Kind>("mode", {{"linear", Sampler::Linear},
                                          {"bilinear", Sampler::Linear},
                                          {"nearest", Sampler::Nearest},
                                          {"cubic", Sampler::Cubic},
                                          {"bicubic", Sampler::Cubic}}),
      n.getChoice<std::optional<Border>>(
          "padding_mode", {{"zeros", std::nullopt},
                           {"border", Border::Edge},
                           {"reflection", alignsCorners ? Border::Reflect
                                                        : Border::Symmetric}})};
  Shape shape(getShape(grid).drop_back());
  shape.insert(shape.begin() + kC, 1);
  // The grid has the last axis first, and goes from -1 to 1 across the input.
  return warp(n, x, sampler, [&](int64_t axis) {
    auto length = static_cast<double>(getShape(x)[kH + axis]);
    Value own = n.reshape(n.slice(grid, rank - 1, axes - 1 - axis, 1), shape);
    own = scaleAndShift(n, own, 1, 1);
    return alignsCorners ? scaleAndShift(n, own, (length - 1) / 2, 0)
                         : scaleAndShift(n, own, length / 2, -0.5);
  });
}

static Value importAffineGrid(Node &n) {
  Value theta = n.floatInput();
  Shape size = n.getInts("size", 1);
  int64_t axes = std::ssize(size) - kH;
  if (axes != 2 && axes != 3)
    return n.refuse("expected a size of 4 or 5 values, found {0}", size.size());
  if (!n.expectLengths("a size", size, 1) ||
      !n.expectShape("theta", theta, {size[kN], axes, axes + 1}))
    return nullptr;
  Shape spread(axes + 2, 1);
  spread.front() = size[kN];
  spread.back() = axes;
  auto getColumn = [&](int64_t column) {
    return n.reshape(n.slice(theta, 2, column, 1), spread);
  };
  Value grid = getColumn(axes);
  for (int64_t axis : llvm::seq(axes)) {
    auto length = static_cast<double>(size[kH + axis]);
    bool alignsCorners = n.getFlag("align_corners");
    double step = 2 / (alignsCorners ? std::max(length - 1, 1.0) : length);
    Value positions =
        makeFloatRange(n, alignsCorners ? -1 : step / 2 - 1, step, length);
    positions = n.alongAxis(positions, axis + 1, axes + 2);
    grid = n.add(grid, n.mul(positions, getColumn(axes - 1 - axis)));
  }
  return grid;
}

/// Samples each tap of each window, and then convolves those as channels.
static Value importDeformConv(Node &n) {
  Value x = n.floatInput(0), weights = n.floatInput(1),
        offsets = n.floatInput(2);
  WindowAxes axes = readPaddedWindow(n, x, weights);
  int64_t groups = n.getInt("group", 1), sets = n.getInt("offset_group", 1);
  Shape shape(getShape(convolve(n, x, weights, nullptr, axes, groups))),
      split(getShape(x));
  if (n.hasFailed() || sets < 1 || sets > split[kC] || split[kC] % sets != 0)
    return n.refuse("cannot divide the channels into {0} offset groups", sets);
  ArrayRef<int64_t> sizes = getShape(weights).drop_front(kH);
  int64_t taps = countElements(sizes), count = std::ssize(axes);
  Shape spread = {shape[kN] * sets, 1, taps};
  llvm::append_range(spread, ArrayRef(shape).drop_front(kH));
  shape[kC] = sets * taps * count;
  if (!n.expectShape("offsets", offsets, shape))
    return nullptr;
  Shape pairs(spread);
  pairs.insert(pairs.begin() + 3, count);
  offsets = n.reshape(offsets, pairs);
  split[kN] *= sets;
  split[kC] /= sets;

  Value columns = warp(n, n.reshape(x, split), {}, [&](int64_t axis) {
    Shape extents(count + 1, 1);
    extents.front() = taps;
    extents[axis + 1] = shape[kH + axis];
    SmallVector<double> positions;
    forEachPosition(extents, [&](ArrayRef<int64_t> at) {
      positions.push_back(static_cast<double>(
          axes[axis].locate(at[axis + 1], delinearize(at[0], sizes)[axis])));
    });
    Value own = n.reshape(n.slice(offsets, 3, axis, 1), spread);
    return n.add(own, n.constant(positions, extents, n.getF32()));
  });
  shape[kC] = sets * taps;
  if (Value mask = n.floatInput(4);
      mask && n.expectShape("a mask", mask, shape))
    columns = n.mul(columns, n.reshape(mask, spread));
  shape[kC] = getShape(x)[kC] * taps;
  Shape filter(shape.size(), 1);
  filter[kN] = getShape(weights)[kN];
  filter[kC] = getShape(weights)[kC] * taps;
  columns = n.reshape(columns, shape);
  return convolve(n, columns, n.reshape(weights, filter), n.floatInput(3),
                  WindowAxes(count), groups);
}

namespace {
/// The samples of each region along one axis of a map. Its tensors broadcast to
/// regions x 1 x rows x samples x columns x samples.
struct RegionAxis {
  RegionAxis(Node &n, int64_t axis, int64_t bins);

  Value getCoordinates() const;
  /// Returns a float that is one for the samples that are taken.
  Value isTaken() const {
    return n.binary(Operator::Less, makeIota(n, most, place + 1, 6, n.getF32()),
                    samples);
  }
  /// Likewise for those within a pixel of the map.
  Value isNear() const;

  Node &n;
  int64_t length, bins, place;
  /// The most samples in a bin.
  int64_t most;
  Value start, binSize, samples;
};
} // namespace

RegionAxis::RegionAxis(Node &n, int64_t axis, int64_t bins)
    : n(n), length(getShape(n.input())[kH + axis]), bins(bins),
      place(2 + 2 * axis), most(n.getInt("sampling_ratio", 0)) {
  bool isCentred =
      n.getOpset() >= 16 &&
      n.getChoice<bool>("coordinate_transformation_mode",
                        {{"half_pixel", true}, {"output_half_pixel", false}});
  auto getEdge = [&](int64_t column) {
    return scaleAndShift(n,
                         n.alongAxis(n.slice(n.input(1), 1, column, 1), 0, 6),
                         n.getFloat("spatial_scale", 1), isCentred ? -0.5 : 0);
  };
  start = getEdge(1 - axis);
  Value size = n.sub(getEdge(3 - axis), start);
  if (!isCentred)
    size = n.binary(Operator::Max, size, n.scalar(1, size));
  binSize = n.div(size, n.scalar(static_cast<double>(bins), size));
  samples = n.scalar(static_cast<double>(most), size);
  if (most > 0)
    return;
  // There is a sample for each pixel, in a region up to the size of the map.
  most = ceilDiv(length, bins);
  samples = n.unary(Function::Clip, n.unary(Function::Ceil, binSize),
                    {0, static_cast<float>(most)});
}

Value RegionAxis::getCoordinates() const {
  Value centres =
      scaleAndShift(n, makeIota(n, most, place + 1, 6, n.getF32()), 1, 0.5);
  Value within =
      n.div(centres, n.binary(Operator::Max, samples, n.scalar(1, samples)));
  Value distance = n.add(makeIota(n, bins, place, 6, n.getF32()), within);
  return n.add(start, n.mul(distance, binSize));
}

Value RegionAxis::isNear() const {
  Value coordinates = getCoordinates();
  return n.binary(
      Operator::Equal, coordinates,
      n.unary(Function::Clip, coordinates, {-1, static_cast<float>(length)}));
}

static Value importRoiAlign(Node &n) {
  Value x = n.floatInput(0), regions = n.floatInput(1);
  Shape bins = {n.getInt("output_height", 1), n.getInt("output_width", 1)};
  if (!n.expectRank("an input", x, 4) ||
      !n.expectRank("batch indices", n.input(2), 1) ||
      !n.expectShape("regions", regions, {getShape(n.input(2))[0], 4}) ||
      !n.expectLengths("an output size", bins, 1) ||
      !n.expectLengths("a sampling ratio", n.getInt("sampling_ratio", 0), 0))
    return nullptr;
  bool isMax = n.getChoice<bool>("mode", {{"avg", false}, {"max", true}});
  std::array axes = {RegionAxis(n, 0, bins[0]), RegionAxis(n, 1, bins[1])};
  Value values = warp(
      n, n.gather(x, n.input(2), kN),
      {Sampler::Linear, Border::Edge, isMax ? Operator::Max : Operator::Add},
      [&](int64_t axis) {
        Value own = axes[axis].getCoordinates();
        auto last = static_cast<float>(axes[axis].length - 1);
        return n.unary(Function::Clip, own, {0, last});
      });
  Value near = axes[0].isNear(), taken = axes[0].isTaken();
  values = n.mul(values, n.mul(near, axes[1].isNear()));
  taken = n.cast(n.mul(taken, axes[1].isTaken()), n.getUInt8());
  values = n.select(taken, values, n.scalar(isMax ? -HUGE_VAL : 0, x));
  values = n.reduce(isMax ? Reduction::Max : Reduction::Sum, values, {3, 5},
                    /*keep=*/false);
  Value count = n.alongAxis(n.mul(axes[0].samples, axes[1].samples), 0, 4);
  Value isEmpty = isZero(n, count);
  return n.select(isEmpty, n.scalar(0, x),
                  isMax ? values : n.div(values, count));
}

ArrayRef<OperatorRow> convc::onnx::getWarpOperators() {
  static constexpr OperatorRow rows[] = {
      {"AffineGrid", 2, importAffineGrid},
      {"DeformConv", 3, importDeformConv},
      {"GridSample", 2, importGridSample},
      {"RoiAlign", 3, importRoiAlign},
      {"com.microsoft.GridSample", 2, importGridSample},
  };
  return rows;
}
