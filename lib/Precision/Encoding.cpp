//===- Encoding.cpp - From float weights to codes -------------------------===//

#include "Encoding.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "mlir/IR/Threading.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

Encoding::Encoding(MLIRContext *context, ArrayRef<int64_t> shape, int64_t block)
    : codes(shape, IntegerType::get(context, 8, IntegerType::Unsigned)),
      parameters({2, ceilDiv(shape[kC], block), shape[kN]},
                 Float32Type::get(context)),
      block(block) {}

void Encoding::encodeBlocks(
    function_ref<std::pair<double, double>(int64_t, int64_t)> encode) const {
  ArrayRef<int64_t> shape = codes.getShape();
  int64_t taps = shape[kH] * shape[kW];
  MLIRContext *context = codes.getElementType().getContext();
  parallelFor(context, 0, shape[kN], [&](size_t output) {
    auto place = static_cast<int64_t>(output);
    int64_t row = place * shape[kC];
    for (int64_t first = 0; first < shape[kC];
         first += block, place += shape[kN]) {
      int64_t last = std::min(first + block, shape[kC]);
      auto [scale, offset] = encode((row + first) * taps, (row + last) * taps);
      parameters.set(place, scale);
      parameters.set(parameters.size() / 2 + place, offset);
    }
  });
}

Value Encoding::build(GraphBuilder &b, int64_t bits) const {
  Value data = b.constant(codes), table = b.constant(parameters);
  return b.create<DecodeOp>(
      data, {}, parameters.getElementType(), data, table,
      QuantizationAttr::get(data.getContext(), bits, block));
}

namespace {
/// The values of a block's codes, `code * scale + offset`.
struct Grid {
  uint8_t encode(float value) const {
    return static_cast<uint8_t>(
        scale > 0
            ? std::clamp(std::nearbyint((value - offset) / scale), 0.0F, top)
            : 0);
  }

  float scale, offset, top;
};
} // namespace

/// Rounds `values` to `grid`, and moves that to fit their codes best, by least
/// squares with these `importances`. Returns the error that is left.
static double refit(Grid &grid, ArrayRef<float> values,
                    ArrayRef<float> importances) {
  double total = 0, q = 0, x = 0, qq = 0, qx = 0, xx = 0;
  for (auto [value, importance] : llvm::zip_equal(values, importances)) {
    double code = grid.encode(value), weighted = double{importance} * value;
    total += importance;
    q += importance * code;
    qq += importance * code * code;
    x += weighted;
    qx += weighted * code;
    xx += weighted * value;
  }
  if (total == 0)
    return HUGE_VAL;
  double spread = qq - q * q / total, covariance = qx - q * x / total;
  if (spread <= 1e-6 * total || covariance <= 0)
    return HUGE_VAL;
  grid.scale = static_cast<float>(covariance / spread);
  grid.offset = static_cast<float>((x - grid.scale * q) / total);
  return xx - x * x / total - covariance * covariance / spread;
}

/// Returns the best of the grids that `whole` leads to with its ends moved by
/// parts of a step, which changes how the values round.
static Grid findBest(Grid whole, ArrayRef<float> values,
                     ArrayRef<float> importances) {
  Grid best = whole;
  double least = HUGE_VAL;
  for (float low : {-0.3F, 0.0F, 0.3F, 0.7F})
    for (float high : {-0.3F, 0.0F, 0.3F, 0.7F}) {
      Grid grid = {whole.scale * (1 - (low + high) / whole.top),
                   whole.offset + low * whole.scale, whole.top};
      if (double error = refit(grid, values, importances); error < least) {
        least = error;
        best = grid;
      }
    }
  return best;
}

Encoding Encoding::fit(const HostTensor &weights, QuantizationAttr quantization,
                       ArrayRef<float> variances) {
  ArrayRef<int64_t> shape = weights.getShape();
  int64_t taps = shape[kH] * shape[kW], depth = shape[kC] * taps;
  // For each group, and each of its weights for one output. A channel that the
  // samples left still must not be ignored.
  constexpr double kLeastShare = 0.01;
  std::vector<float> importances;
  double sum = llvm::sum_of(variances, 0.0);
  for (float variance : variances)
    importances.insert(
        importances.end(), taps,
        static_cast<float>(
            kLeastShare +
            (sum > 0 ? variance / sum * double(variances.size()) : 0)));
  int64_t groups = std::ssize(variances) / shape[kC];

  auto top = static_cast<float>((1 << quantization.getBits()) - 1);
  Encoding encoding(quantization.getContext(), shape, quantization.getBlock());
  encoding.encodeBlocks([&](int64_t first, int64_t last) {
    ArrayRef<float> values =
        weights.getValues<float>().slice(first, last - first);
    auto [low, high] = std::ranges::minmax(values);
    Grid grid = {(high - low) / top, low, top};
    if (groups > 0) {
      int64_t group = first / depth / (shape[kN] / groups);
      grid = findBest(grid, values,
                      ArrayRef(importances)
                          .slice(group * depth + first % depth, values.size()));
    }
    llvm::transform(values, &encoding.codes.getValues<uint8_t>()[first],
                    [&](float value) { return grid.encode(value); });
    return std::pair<double, double>(grid.scale, grid.offset);
  });
  return encoding;
}

/// Returns, for each tap, the share of the windows in which it is no padding.
static std::vector<double> findCoverage(const ConvShape &shape) {
  auto getShare = [&](int axis, int64_t tap) {
    int64_t outputs = axis == 0 ? shape.height : shape.width,
            inputs = axis == 0 ? shape.inputHeight : shape.inputWidth;
    auto inside = llvm::count_if(llvm::seq(outputs), [&](int64_t output) {
      int64_t input = shape.window.locate(axis, output, tap);
      return input >= 0 && input < inputs;
    });
    return static_cast<double>(inside) / static_cast<double>(outputs);
  };
  std::vector<double> shares;
  forEachPosition(shape.window.size, [&](ArrayRef<int64_t> tap) {
    shares.push_back(getShare(0, tap[0]) * getShare(1, tap[1]));
  });
  return shares;
}

void precision::correctBias(ProductOp op, const HostTensor &exact,
                            function_ref<double(int64_t)> rounded,
                            ArrayRef<float> means) {
  auto conv = dyn_cast<Conv2DOp>(op.getOperation());
  if (means.empty() || (!conv && !op->getRegion(0).empty()))
    return;
  ConvShape shape = op.getConvShape();
  std::vector<double> coverage = findCoverage(shape), lost(shape.channels);
  int64_t offset = 0, inputs = shape.getGroupInputs();
  for (int64_t output : llvm::seq(shape.channels))
    for (float mean :
         means.slice(output / shape.getGroupOutputs() * inputs, inputs))
      for (double share : coverage) {
        lost[output] += (exact.get(offset) - rounded(offset)) * mean * share;
        ++offset;
      }

  OpBuilder builder(op);
  GraphBuilder b(builder, op.getLoc());
  if (conv) {
    Value bias = conv.getBias();
    std::optional<HostTensor> known =
        bias ? HostTensor::of(bias) : std::nullopt;
    for (int64_t i = 0; known && i < shape.channels; ++i)
      lost[i] += known->get(i);
    Value sum = b.constant(lost, shape.channels, builder.getF32Type());
    conv.getBiasMutable().assign(bias && !known ? b.add(bias, sum) : sum);
    if (bias)
      eraseIfDead(bias);
    return;
  }
  builder.setInsertionPointAfter(op);
  Value product = op->getResult(0);
  Value sum = b.add(product,
                    b.constant(lost, {shape.groups, 1, shape.getGroupOutputs()},
                               builder.getF32Type()));
  product.replaceAllUsesExcept(sum, sum.getDefiningOp());
}
