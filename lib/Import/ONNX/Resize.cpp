//===- Resize.cpp - Resize and Upsample -----------------------------------===//
//
// A coordinate is a fraction. Each formula here divides once, numbers that a
// double holds exactly, so its result is a tie just where the fraction is one.
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

namespace {
enum class Coordinates : uint8_t {
  HalfPixel,
  HalfPixelSymmetric,
  PyTorchHalfPixel,
  HalfPixelForNearest,
  AlignCorners,
  Asymmetric,
  Crop
};

/// `Inward`, the rule before opset 11, is the floor unless the axis shrinks.
enum class Rounding : uint8_t { HalfDown, HalfUp, Floor, Ceil, Inward };

enum class Aspect : uint8_t { Stretch, NotLarger, NotSmaller };

/// How one axis changes.
struct Scaling {
  int64_t axis;
  /// The old length.
  double from;
  /// The scale is `over / under`.
  double over = 1, under = 1;
  /// Whether the scale is a float of the model's, and not a ratio of lengths.
  bool isRounded = false;
  /// The number of positions in the result.
  double count = 0;
  /// The part that `Coordinates::Crop` keeps, as fractions of the axis.
  float start = 0, end = 1;
  /// The old and the new length, of which those above are the maxima.
  Extent length, result;

  bool isWhole() const { return start == 0 && end == 1; }
  double getScale() const { return over / under; }
  /// Returns `x` as precisely as the scale is known. The float 0.6 stands for
  /// 3/5, so 3 divided by it must be 5.
  double round(double x) const { return isRounded ? static_cast<float>(x) : x; }
  /// Returns the new length, which a scale can make fractional.
  double getLength() const { return round(from * over) / under; }
  /// Returns the input's coordinate for position `x` of the result.
  double locate(double x, Coordinates mode) const;
};
} // namespace

double Scaling::locate(double x, Coordinates mode) const {
  auto unscale = [&](double distance) {
    return round(distance * under / over);
  };
  switch (mode) {
  case Coordinates::HalfPixel:
    return unscale(x + 0.5) - 0.5;
  case Coordinates::HalfPixelSymmetric:
    return unscale(x + 0.5 - count / 2) + (from - 1) / 2;
  case Coordinates::PyTorchHalfPixel:
    return count > 1 ? locate(x, Coordinates::HalfPixel) : 0;
  case Coordinates::HalfPixelForNearest:
    return unscale(x + 0.5);
  case Coordinates::AlignCorners:
    return count > 1 ? x * (from - 1) * under / (round(from * over) - under)
                     : 0;
  case Coordinates::Asymmetric:
    return unscale(x);
  case Coordinates::Crop: {
    // The bounds are rounded floats, so this rounds as ONNX Runtime does.
    auto last = static_cast<float>(from - 1);
    if (count <= 1)
      return (start + end) * last / 2;
    return start * last + static_cast<float>(x) * (end - start) * last /
                              static_cast<float>(count - 1);
  }
  }
  llvm_unreachable("unknown coordinates");
}

static double findNearest(double source, Rounding rounding, double scale) {
  switch (rounding) {
  case Rounding::HalfDown:
    return std::ceil(source - 0.5);
  case Rounding::HalfUp:
    return std::floor(source + 0.5);
  case Rounding::Floor:
    return std::floor(source);
  case Rounding::Ceil:
    return std::ceil(source);
  case Rounding::Inward:
    return scale < 1 ? std::ceil(source) : std::floor(source);
  }
  llvm_unreachable("unknown rounding");
}

/// Fills in `scalings` from the lengths that the node asks for.
static void applySizes(Node &n, MutableArrayRef<Scaling> scalings,
                       ArrayRef<Extent> sizes) {
  for (auto [scaling, size] : llvm::zip_equal(scalings, sizes)) {
    scaling.result = size;
    scaling.count = scaling.over = static_cast<double>(size.getMax());
    scaling.under = scaling.from;
  }
  auto aspect = n.getChoice<Aspect>("keep_aspect_ratio_policy",
                                    {{"stretch", Aspect::Stretch},
                                     {"not_larger", Aspect::NotLarger},
                                     {"not_smaller", Aspect::NotSmaller}});
  if (aspect == Aspect::Stretch)
    return;
  auto [least, most] = std::ranges::minmax(scalings, {}, &Scaling::getScale);
  const Scaling &common = aspect == Aspect::NotLarger ? least : most;
  for (Scaling &scaling : scalings) {
    n.expectFixed(scaling.length * scaling.result);
    scaling.over = common.over;
    scaling.under = common.under;
    scaling.count = std::round(scaling.getLength());
  }
}

/// Reads how each axis changes, from the scales in input `index` or the sizes
/// in the next.
static SmallVector<Scaling> readScalings(Node &n, size_t index) {
  ArrayRef<int64_t> shape = getShape(n.input());
  Shape axes = n.resolveAxes(n.getInts("axes"), std::ssize(shape));
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(std::ssize(shape)));
  auto scalings = llvm::map_to_vector(axes, [&](int64_t axis) {
    return Scaling{.axis = axis,
                   .from = static_cast<double>(shape[axis]),
                   .length = n.getExtents(n.input())[axis]};
  });

  Extents sizes = n.getLengths("sizes", index + 1);
  SmallVector<double> scales = n.getFloats("scales", index);
  if (sizes.size() + scales.size() != axes.size() ||
      sizes.empty() == scales.empty())
    n.refuse("expected either {0} scales or {0} sizes, found {1} and {2}",
             axes.size(), scales.size(), sizes.size());
  if (!n.expectLengths("lengths", shape, 1))
    return {};
  if (!sizes.empty())
    applySizes(n, scalings, sizes);
  for (auto [scaling, scale] : llvm::zip(scalings, scales)) {
    scaling.over = scale;
    scaling.isRounded = true;
    scaling.count = std::floor(scaling.getLength());
  }
  for (const Scaling &scaling : scalings)
    if (std::isnan(scaling.count) || scaling.count < 1 ||
        scaling.count > kMaxLength)
      n.refuse("expected axis {0} to get a length from 1 to {1}, found {2:f0}",
               scaling.axis, kMaxLength, scaling.count);
  return scalings;
}

/// Replaces what `resized` read outside an axis of `length`.
static Value extrapolate(Node &n, Value result, const ResizedAxis &resized,
                         double length) {
  auto inside = llvm::map_to_vector(resized.sources, [&](double source) {
    return source >= 0 && source <= length - 1 ? 1.0 : 0.0;
  });
  if (!llvm::is_contained(inside, 0))
    return result;
  Value mask = n.constant(inside, std::ssize(inside), n.getUInt8());
  mask = n.alongAxis(mask, resized.axis, getRank(result));
  return n.select(mask, result,
                  n.scalar(n.getFloat("extrapolation_value", 0), result));
}

/// Returns the filter of the node's mode, or nothing for the nearest element.
static std::optional<Filter> getFilter(Node &n) {
  bool excludes = n.getFlag("exclude_outside");
  Filter linear{std::nullopt, excludes},
      cubic{n.getFloat("cubic_coeff_a", -0.75F), excludes};
  // Old exporters wrote "bilinear".
  return n.getChoice<std::optional<Filter>>("mode", {{"nearest", std::nullopt},
                                                     {"linear", linear},
                                                     {"bilinear", linear},
                                                     {"cubic", cubic}});
}

static void checkMode(Node &n) { getFilter(n); }

/// `stretches` has how much wider antialiasing makes the filter along each
/// axis.
static Value interpolate(Node &n, Value x, const Filter &filter,
                         ArrayRef<ResizedAxis> axes,
                         ArrayRef<double> stretches) {
  if (!filter.cubic && llvm::count(stretches, 1) == std::ssize(axes))
    return resizeLinear(n, x, axes);
  for (auto [resized, stretch] : llvm::zip_equal(axes, stretches))
    x = resizeFiltered(n, x, resized, filter, stretch);
  return x;
}

/// Returns the coordinates of an axis whose old or new length varies. Without a
/// filter, they are moved so that their floors are what `rounding` gives.
static RangedAxis locateRanged(Node &n, const Scaling &scaling,
                               Coordinates mode,
                               std::optional<Rounding> rounding) {
  Extent from = scaling.length, count = scaling.result, over = count,
         under = from;
  if (scaling.isRounded) {
    constexpr int64_t kMaxDenominator = 256;
    auto denominators = llvm::seq<int64_t>(1, kMaxDenominator + 1);
    auto exact = llvm::find_if(denominators, [&](double own) {
      return scaling.round(std::round(scaling.over * own) / own) ==
             scaling.over;
    });
    if (exact == denominators.end())
      n.refuse("a length that varies needs a simple fraction as its scale, "
               "found {0}",
               scaling.over);
    under = *exact;
    over = std::llround(scaling.over * static_cast<double>(*exact));
    count = from * over / under;
  }
  RangedAxis own = {scaling.axis, count, under * 2, under - over, over * 2};
  Extent isLong = (count - 1).clamp(0, 1);
  if (mode == Coordinates::HalfPixelSymmetric)
    own.offset = (1 - count) * under + (from - 1) * over;
  else if (mode == Coordinates::PyTorchHalfPixel)
    own.offset = own.offset * isLong;
  else if (mode == Coordinates::HalfPixelForNearest)
    own.offset = under;
  else if (mode == Coordinates::Asymmetric)
    own.offset = 0;
  else if (mode == Coordinates::AlignCorners && scaling.isRounded)
    own = {scaling.axis, count, (from - 1) * under * 2, 0,
           (from * over - under).max(1) * 2};
  else if (mode == Coordinates::AlignCorners)
    own = {scaling.axis, count, (from - 1) * 2, 0, (count - 1).max(1) * 2};
  if (mode == Coordinates::Crop || n.getFlag("antialias"))
    n.expectFixed(from.isConstant() ? count : from);

  if (rounding == Rounding::HalfDown || rounding == Rounding::HalfUp)
    own.offset =
        own.offset + own.divisor / 2 - (rounding == Rounding::HalfDown ? 1 : 0);
  else if (rounding == Rounding::Ceil ||
           (rounding == Rounding::Inward && scaling.over < 1))
    own.offset = own.offset + own.divisor - 1;
  return own;
}

static Value resizeFixed(Node &n, ArrayRef<Scaling> scalings, Coordinates mode,
                         Rounding rounding) {
  // The result's size is what bounds the tables of coordinates.
  Shape shape(getShape(n.input()));
  for (const Scaling &scaling : scalings)
    shape[scaling.axis] = static_cast<int64_t>(scaling.count);
  if (!n.isValid(shape))
    return nullptr;
  SmallVector<ResizedAxis> exact, nearest;
  SmallVector<double> stretches;
  for (const Scaling &scaling : scalings) {
    if (scaling.getScale() == 1 && scaling.isWhole())
      continue;
    exact.push_back({scaling.axis});
    nearest.push_back({scaling.axis});
    stretches.push_back(
        n.getFlag("antialias") ? std::max(1 / scaling.getScale(), 1.0) : 1);
    for (int64_t x : llvm::seq(static_cast<int64_t>(scaling.count))) {
      double source = scaling.locate(static_cast<double>(x), mode);
      exact.back().sources.push_back(source);
      nearest.back().sources.push_back(
          findNearest(source, rounding, scaling.getScale()));
    }
  }

  std::optional<Filter> filter = getFilter(n);
  auto weigh = [&](Value x) {
    return interpolate(n, x, *filter, exact, stretches);
  };
  Value result = filter ? n.computeInFloat(n.input(), weigh)
                        : resizeNearest(n, n.input(), nearest);
  if (mode == Coordinates::Crop)
    for (const ResizedAxis &resized : exact)
      result =
          extrapolate(n, result, resized,
                      static_cast<double>(getShape(n.input())[resized.axis]));
  return result;
}

static Value resize(Node &n, ArrayRef<Scaling> scalings, Coordinates mode,
                    Rounding rounding) {
  if (n.hasFailed())
    return nullptr;
  auto isFixed = [](const Scaling &own) {
    return areConstant({own.length, own.result});
  };
  Value x =
      resizeFixed(n, llvm::filter_to_vector(scalings, isFixed), mode, rounding);
  std::optional<Filter> filter = getFilter(n);
  for (const Scaling &own : scalings) {
    bool isKept = (own.isRounded ? own.over == 1 : own.length == own.result) &&
                  own.isWhole();
    if (isFixed(own) || isKept || n.hasFailed())
      continue;
    RangedAxis axis = locateRanged(
        n, own, mode, filter ? std::nullopt : std::optional(rounding));
    auto sample = [&](Value input) {
      return resizeRanged(n, input, axis, filter);
    };
    x = filter ? n.computeInFloat(x, sample) : sample(x);
  }
  return x;
}

static Value importUpsample(Node &n) {
  return resize(n, readScalings(n, 1), Coordinates::Asymmetric,
                Rounding::Inward);
}

static Value importResize(Node &n) {
  if (n.getOpset() < 11)
    return importUpsample(n);
  auto mode = n.getChoice<Coordinates>(
      "coordinate_transformation_mode",
      {{"half_pixel", Coordinates::HalfPixel},
       {"half_pixel_symmetric", Coordinates::HalfPixelSymmetric},
       {"pytorch_half_pixel", Coordinates::PyTorchHalfPixel},
       {"tf_half_pixel_for_nn", Coordinates::HalfPixelForNearest},
       {"align_corners", Coordinates::AlignCorners},
       {"asymmetric", Coordinates::Asymmetric},
       {"tf_crop_and_resize", Coordinates::Crop}});
  auto rounding = n.getChoice<Rounding>(
      "nearest_mode", {{"round_prefer_floor", Rounding::HalfDown},
                       {"round_prefer_ceil", Rounding::HalfUp},
                       {"floor", Rounding::Floor},
                       {"ceil", Rounding::Ceil}});
  SmallVector<Scaling> scalings = readScalings(n, 2);

  if (mode == Coordinates::AlignCorners && !n.hasFailed() &&
      llvm::any_of(scalings, [](const Scaling &s) {
        return s.count > 1 && std::abs(s.getLength() - s.count) > 1e-3;
      }))
    emitWarning(n.getLocation())
        << "align_corners with a fractional length follows ONNX's reference, "
           "which ONNX Runtime does not; export with sizes instead of scales";
  if (mode == Coordinates::Crop) {
    auto region = llvm::to_vector_of<float>(n.getFloats("roi", 1));
    if (region.size() != 2 * scalings.size())
      return n.refuse("expected {0} values in 'roi', found {1}",
                      2 * scalings.size(), region.size());
    for (auto [index, scaling] : llvm::enumerate(scalings)) {
      scaling.start = region[index];
      scaling.end = region[index + scalings.size()];
    }
  }
  return resize(n, scalings, mode, rounding);
}

ArrayRef<OperatorRow> convc::onnx::getResizeOperators() {
  static constexpr OperatorRow rows[] = {
      {"Resize", 1, importResize, checkMode},
      {"Upsample", 1, importUpsample, checkMode},
  };
  return rows;
}
