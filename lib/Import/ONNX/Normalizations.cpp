//===- Normalizations.cpp - Normalisations and softmax --------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static float getEpsilon(Node &n) { return n.getFloat("epsilon", 1e-5F); }

/// Returns the axes of `x` from `first` on.
static Shape getAxesFrom(Node &n, Value x, int64_t first) {
  int64_t rank = getRank(x);
  return llvm::to_vector<6>(llvm::seq(n.resolveAxis(first, rank), rank));
}

/// Scales and shifts the channels of `x` by inputs 1 and 2.
static Value scaleChannels(Node &n, Value x) {
  auto operand = [&](size_t index, StringRef name) {
    Value vector = n.floatInput(index);
    if (!n.hasFailed())
      n.expectShape(name, vector, getShape(x)[kC]);
    return n.alongAxis(vector, kC, getRank(x));
  };
  Value scaled = n.mul(x, operand(1, "a scale"));
  return n.add(scaled, operand(2, "a bias"));
}

static void checkBatchNormalization(Node &n) {
  if (n.getFlag("training_mode") || n.hasMoreOutputs())
    n.refuse("training is not supported; export the model for inference");
}

static Value importBatchNormalization(Node &n) {
  Value x = n.floatInput();
  // Opset 7 may have statistics for each element of a sample.
  bool isPerElement = !n.getFlag("spatial", true) && getRank(n.input(1)) > 1;
  Value flat = x;
  if (isPerElement && getRank(x) > 0)
    flat = n.reshape(
        x, {getShape(x)[kN], countElements(getShape(x).drop_front())});
  SmallVector<Value, 4> statistics;
  for (size_t index : {1, 2, 3, 4}) {
    Value statistic = n.floatInput(index);
    statistics.push_back(isPerElement ? n.alongAxis(statistic, 0, 1)
                                      : statistic);
  }
  Value result = n.create<BatchNormOp>(
      flat, {}, n.getF32(), flat, statistics[0], statistics[1], statistics[2],
      statistics[3], llvm::APFloat(getEpsilon(n)));
  return n.reshape(result, getShape(x));
}

static Value importInstanceNormalization(Node &n) {
  Value x = n.floatInput();
  return scaleChannels(n, n.normalize(Normalization::Standard, x,
                                      getAxesFrom(n, x, kH), getEpsilon(n)));
}

static Value importGroupNormalization(Node &n) {
  Value x = n.floatInput();
  ArrayRef<int64_t> shape = getShape(x);
  int64_t groups = n.getInt("num_groups");
  if (shape.size() < 2 || groups < 1 || shape[kC] % groups != 0)
    return n.refuse("cannot divide the channels of {0} into {1} groups",
                    formatShape(shape), groups);
  Value grouped = n.reshape(
      x, {shape[kN], groups, countElements(shape.drop_front()) / groups});
  Value standard =
      n.normalize(Normalization::Standard, grouped, 2, getEpsilon(n));
  // Before opset 21 the scale and the bias were those of a group.
  if (n.getOpset() < 21)
    return n.reshape(scaleChannels(n, standard), shape);
  return scaleChannels(n, n.reshape(standard, shape));
}

/// Normalises `x`, and scales and shifts it. `bias` may be null. The node's
/// next two outputs, if it has more, are the mean and the reciprocal deviation.
static Value normalizeLayer(Node &n, Normalization kind, Value x,
                            ArrayRef<int64_t> axes, float epsilon, Value scale,
                            Value bias) {
  n.expectBroadcast("a scale", scale, x);
  Value result = n.mul(n.normalize(kind, x, axes, epsilon), scale);
  if (bias) {
    n.expectBroadcast("a bias", bias, x);
    result = n.add(result, bias);
  }
  if (n.countOutputs() > 1) {
    Value mean = n.reduce(Reduction::Mean, x, axes, /*keep=*/true);
    Value squares = n.unary(Function::Square,
                            kind == Normalization::Rms ? x : n.sub(x, mean));
    Value variance = n.reduce(Reduction::Mean, squares, axes, /*keep=*/true);
    n.moreOutputs = {
        mean, n.unary(Function::Rsqrt, n.add(variance, n.scalar(epsilon, x)))};
  }
  return result;
}

static Value importLayerNormalization(Node &n) {
  Value x = n.floatInput();
  return normalizeLayer(n, Normalization::Standard, x,
                        getAxesFrom(n, x, n.getInt("axis", -1)), getEpsilon(n),
                        n.floatInput(1), n.floatInput(2));
}

static Value importRMSNormalization(Node &n) {
  Value x = n.floatInput();
  Value result = normalizeLayer(n, Normalization::Rms, x,
                                getAxesFrom(n, x, n.getInt("axis", -1)),
                                getEpsilon(n), n.floatInput(1), nullptr);
  // It has no mean.
  if (!n.moreOutputs.empty())
    n.moreOutputs.erase(n.moreOutputs.begin());
  return result;
}

/// Normalises the sum of two inputs and a bias. The fourth output is that sum.
template <Normalization kind>
static Value importSkipNormalization(Node &n) {
  bool hasShift = kind == Normalization::Standard;
  n.expectBroadcast("a skip", n.floatInput(1), n.floatInput());
  Value sum = n.floatInput();
  if (Value bias = n.floatInput(hasShift ? 4 : 3)) {
    n.expectBroadcast("a bias", bias, sum);
    sum = n.add(sum, bias);
  }
  sum = n.add(sum, n.floatInput(1));
  Value result = normalizeLayer(n, kind, sum, getAxesFrom(n, sum, -1),
                                n.getFloat("epsilon", 1e-12F), n.floatInput(2),
                                hasShift ? n.floatInput(3) : nullptr);
  n.moreOutputs.push_back(sum);
  return result;
}

static Value importLRN(Node &n) {
  int64_t size = n.getInt("size");
  return normalizeLocalResponse(
      n, n.floatInput(), kC, size, n.getFloat("bias", 1),
      n.getFloat("alpha", 1e-4F) / static_cast<float>(size),
      n.getFloat("beta", 0.75F));
}

/// Before opset 13, softmax covered every axis from the one that it names.
static Shape getSoftmaxAxes(Node &n) {
  if (n.getOpset() < 13)
    return getAxesFrom(n, n.input(), n.getInt("axis", 1));
  return {n.resolveAxis(n.getInt("axis", -1), getRank(n.input()))};
}

static Value importSoftmax(Node &n) {
  return n.normalize(Normalization::Softmax, n.floatInput(), getSoftmaxAxes(n));
}

static Value importLogSoftmax(Node &n) {
  return logSoftmax(n, n.floatInput(), getSoftmaxAxes(n));
}

static Value importHardmax(Node &n) {
  Value x = n.floatInput();
  Shape axes = getSoftmaxAxes(n);
  if (n.hasFailed())
    return nullptr;
  ArrayRef<int64_t> shape = getShape(x);
  Shape rows = {countElements(shape.take_front(axes.front())),
                countElements(shape.slice(axes.front(), axes.size())),
                countElements(shape.drop_front(axes.back() + 1))};
  Value first =
      findExtreme(n, Extreme::Greatest, n.reshape(x, rows), 1, /*keep=*/false);
  return n.reshape(n.cast(matchPositions(n, first, 1, rows[1]), n.getF32()),
                   shape);
}

static Value importLpNormalization(Node &n) {
  Value x = n.floatInput();
  int64_t p = n.getInt("p", 2),
          axis = n.resolveAxis(n.getInt("axis", -1), getRank(x));
  if (p != 1 && p != 2)
    return n.refuse("expected p to be 1 or 2, found {0}", p);
  Value norm = n.reduce(Reduction::Sum,
                        n.unary(p == 1 ? Function::Abs : Function::Square, x),
                        axis, /*keep=*/true);
  if (p == 2)
    norm = n.unary(Function::Sqrt, norm);
  // A vector of zeros stays one.
  return n.div(x, n.add(norm, n.binary(Operator::Equal, norm, n.scalar(0, x))));
}

static Value importMeanVarianceNormalization(Node &n) {
  Value x = n.floatInput();
  Shape axes = n.resolveAxes(
      n.has("axes") ? n.getInts("axes") : Shape{kN, kH, kW}, getRank(x));
  llvm::sort(axes);
  // ONNX adds 1e-9 to the deviation.
  return n.normalize(Normalization::Standard, x, axes, 1e-18F);
}

/// ONNX Runtime's, which has the channels last by default and may end in a
/// SiLU.
static Value importGroupNorm(Node &n) {
  bool isLast = n.getFlag("channels_last", true);
  Value x = n.floatInput();
  if (!n.expectRank("an input", x, 4))
    return nullptr;
  x = isLast ? n.toChannelsFirst(x) : x;
  x = scaleChannels(n, n.normalize(Normalization::Standard, x, {kC, kH, kW},
                                   getEpsilon(n), n.getInt("groups")));
  if (n.getFlag("activation"))
    x = n.unary(Function::Silu, x);
  return isLast ? n.toChannelsLast(x) : x;
}

ArrayRef<OperatorRow> convc::onnx::getNormalizationOperators() {
  static constexpr OperatorRow rows[] = {
      {"BatchNormalization", 5, importBatchNormalization,
       checkBatchNormalization},
      {"GroupNormalization", 3, importGroupNormalization},
      {"Hardmax", 1, importHardmax},
      {"InstanceNormalization", 3, importInstanceNormalization},
      {"LRN", 1, importLRN},
      {"LayerNormalization", 2, importLayerNormalization},
      {"LogSoftmax", 1, importLogSoftmax},
      {"LpNormalization", 1, importLpNormalization},
      {"MeanVarianceNormalization", 1, importMeanVarianceNormalization},
      {"RMSNormalization", 2, importRMSNormalization},
      {"SimplifiedLayerNormalization", 2, importRMSNormalization},
      {"Softmax", 1, importSoftmax},
      {"com.microsoft.GroupNorm", 3, importGroupNorm},
      {"com.microsoft.SkipLayerNormalization", 3,
       importSkipNormalization<Normalization::Standard>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 3,
       importSkipNormalization<Normalization::Rms>},
  };
  return rows;
}
