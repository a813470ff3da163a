//===- QuantizeWeights.cpp - Quantised weights ----------------------------===//

#include "Codes.h"
#include "Encoding.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Passes.h"
#include "convc/Reference/Reference.h"

#include <numeric>

namespace convc::precision {
#define GEN_PASS_DEF_QUANTIZEWEIGHTSPASS
#include "convc/Precision/Passes.h.inc"
} // namespace convc::precision

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

namespace {
/// Weights that a model quantised, with a scale and a zero point for each.
struct ModelCodes {
  HostTensor codes, scales, zeroPoints;

  /// Returns the most input channels that share a scale and a zero point, with
  /// all their taps; or zero if taps differ.
  int64_t findBlock() const {
    ArrayRef<int64_t> shape = codes.getShape();
    int64_t taps = shape[kH] * shape[kW], row = shape[kC] * taps, block = 0;
    for (int64_t i = 1, e = codes.size(); i < e; ++i) {
      if (i % row == 0 || (scales.get(i) == scales.get(i - 1) &&
                           zeroPoints.get(i) == zeroPoints.get(i - 1)))
        continue;
      if (i % taps != 0)
        return 0;
      block = std::gcd(block, i % row / taps);
    }
    return block ? block : shape[kC];
  }
};
} // namespace

/// Returns the value of a constant whose elements are all equal.
static std::optional<double> getUniform(const std::optional<HostTensor> &data) {
  if (!data)
    return std::nullopt;
  for (int64_t i = 1, e = data->size(); i < e; ++i)
    if (data->get(i) != data->get(0))
      return std::nullopt;
  return data->get(0);
}

/// Applies to `source` the reshapes, transposes and slices that lead from
/// `root` to `view`.
static Value replayViews(OpBuilder &builder, Value view, Value root,
                         Value source) {
  SmallVector<Operation *> views;
  for (; view != root; view = views.back()->getOperand(0))
    views.push_back(view.getDefiningOp());
  for (Operation *op : llvm::reverse(views))
    source = cloneWith(builder, op, source, getShape(op->getResult(0)),
                       getElementType(source));
  return source;
}

/// Returns the dequantisation of 8-bit codes that `view` only rearranges.
static DequantizeOp findDequantize(Value view) {
  while (isa_and_nonnull<ReshapeOp, TransposeOp, SliceOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  auto op = view.getDefiningOp<DequantizeOp>();
  return op && getElementType(op.getInput()).isInteger(8) ? op : nullptr;
}

/// Returns the constants that `weights` dequantise, each reshaped to `shape`.
static std::optional<ModelCodes> findModelCodes(GraphBuilder &b, Value weights,
                                                ArrayRef<int64_t> shape) {
  DequantizeOp op = findDequantize(weights);
  if (!op)
    return std::nullopt;
  SmallVector<HostTensor> parts;
  for (Value operand : op.getOperands()) {
    std::optional<HostTensor> data = HostTensor::of(operand);
    if (!data)
      return std::nullopt;
    Value view = replayViews(b.getBuilder(), weights, op,
                             b.broadcast(operand, getShape(op)));
    if (std::optional<HostTensor> part = reference::Evaluator().get(view))
      parts.push_back(part->reshape(shape));
    eraseIfDead(view);
  }
  return ModelCodes{parts[0], parts[1], parts[2]};
}

/// Returns the cast that turns the result of `product`, times `scale`, back
/// into the integer sum of its codes. That is how ConvInteger and MatMulInteger
/// end. `view` becomes what the result has been rearranged to by then.
static CastOp findIntegerSum(ProductOp product, double scale, Value &view) {
  auto getReader = [](Value tensor) {
    return tensor.hasOneUse() ? *tensor.user_begin() : nullptr;
  };
  auto getUnary = [&](Value tensor, Function function) {
    auto op = dyn_cast_or_null<UnaryOp>(getReader(tensor));
    return op && op.getFunction().getFunction() == function ? op : nullptr;
  };
  view = product->getResult(0);
  while (isa_and_nonnull<ReshapeOp, TransposeOp>(getReader(view)))
    view = getReader(view)->getResult(0);
  UnaryOp linear = getUnary(view, Function::Linear);
  UnaryOp round = linear ? getUnary(linear, Function::Round) : nullptr;
  auto conv = dyn_cast<Conv2DOp>(product.getOperation());
  if (!round || (conv && (conv.getBias() || conv.getActivation())) ||
      linear.getFunction().getConstant(0) * scale != 1 ||
      linear.getFunction().getConstant(1) != 0)
    return nullptr;
  auto cast = dyn_cast_or_null<CastOp>(getReader(round));
  return cast && getElementType(cast).isInteger(32) ? cast : nullptr;
}

/// Multiplies the codes themselves, if the input has one scale and zero point,
/// and the weights have one zero point and a scale for each output.
static bool makeInteger(GraphBuilder &b, ProductOp product,
                        const ModelCodes &model) {
  DequantizeOp input = findDequantize(product.getInput());
  if (!input || !product->getRegion(0).empty())
    return false;
  auto inputScale = getUniform(HostTensor::of(input.getScale()));
  auto inputZero = getUniform(HostTensor::of(input.getZeroPoint()));
  auto weightZero = getUniform(model.zeroPoints);
  ConvShape shape = product.getConvShape();
  if (!inputScale || !inputZero || !weightZero ||
      shape.getDepth() > kMaxIntegerDepth ||
      getShape(input.getInput()) != getShape(input) ||
      model.findBlock() != shape.getGroupInputs())
    return false;

  OpBuilder &builder = b.getBuilder();
  // An integer product's weights are signed.
  double shift = model.codes.getElementType().isUnsignedInteger() ? 128 : 0;
  HostTensor codes(getShape(product.getWeights()), builder.getI8Type());
  for (int64_t i = 0, e = codes.size(); i < e; ++i)
    codes.set(i, model.codes.get(i) - shift);
  auto conv = dyn_cast<Conv2DOp>(product.getOperation());
  HostTensor scales(conv ? Shape{shape.channels, 1, 1}
                         : Shape{shape.groups, 1, shape.getGroupOutputs()},
                    builder.getF32Type());
  for (int64_t i = 0; i < shape.channels; ++i)
    scales.set(i, *inputScale * model.scales.get(i * shape.getDepth()));

  Value activations =
      replayViews(builder, product.getInput(), input, input.getInput());
  Value weights = b.constant(codes), original = product->getResult(0);
  Value result =
      conv ? b.conv2d(activations, weights, {}, shape.window, shape.groups)
           : b.contract(activations, weights);
  if (b.hasFailed())
    return false;
  auto integer = result.getDefiningOp<ProductOp>();
  integer.setZeroPoints({static_cast<int64_t>(*inputZero),
                         static_cast<int64_t>(*weightZero - shift)});
  if (Attribute schedule = product.getScheduleAttr())
    integer->setAttr("schedule", schedule);
  integer->setDiscardableAttrs(product->getDiscardableAttrDictionary());

  // A float would round a sum beyond 2^24.
  Value view;
  if (CastOp sum =
          findIntegerSum(product, getUniform(scales).value_or(0), view)) {
    sum.replaceAllUsesWith(replayViews(builder, view, original, result));
    eraseIfDead(sum);
    return true;
  }
  result = b.cast(result, builder.getF32Type());
  result = b.mul(result, b.constant(scales));
  original.replaceAllUsesWith(conv ? applyBiasAndActivation(b, conv, result)
                                   : result);
  eraseIfDead(original);
  return true;
}

/// Returns the model's codes behind a `graph.decode`, or null if they follow no
/// block structure.
static Value keepCodes(GraphBuilder &b, const ModelCodes &model) {
  int64_t block = model.findBlock();
  if (block == 0)
    return {};
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (int64_t i = 0, e = model.codes.size(); i < e; ++i) {
    low = std::min(low, model.codes.get(i));
    high = std::max(high, model.codes.get(i));
  }
  Encoding encoding(b.getBuilder().getContext(), model.codes.getShape(), block);
  encoding.encodeBlocks([&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i)
      encoding.codes.set(i, model.codes.get(i) - low);
    double scale = model.scales.get(first);
    return std::pair(scale, (low - model.zeroPoints.get(first)) * scale);
  });
  return encoding.build(b, high - low < 16 ? 4 : 8);
}

/// Returns signed codes whose scale, for each output, is that of its largest
/// weight.
static ModelCodes quantizeOutputs(const HostTensor &weights) {
  Type f32 = weights.getElementType(),
       i8 = IntegerType::get(f32.getContext(), 8);
  ArrayRef<int64_t> shape = weights.getShape();
  ModelCodes model = {{shape, i8}, {shape, f32}, {shape, i8}};
  int64_t depth = weights.size() / shape[kN];
  for (int64_t first = 0; first < weights.size(); first += depth) {
    ArrayRef<float> values = weights.getValues<float>().slice(first, depth);
    auto [low, high] = std::ranges::minmax(values);
    float scale = std::max(-low, high) / 127;
    for (auto [i, value] : llvm::enumerate(values)) {
      model.codes.getValues<int8_t>()[first + i] = static_cast<int8_t>(
          std::isnormal(scale) ? std::nearbyint(value / scale) : 0);
      model.scales.getValues<float>()[first + i] = scale;
    }
  }
  return model;
}

namespace {
struct QuantizeWeightsPass
    : precision::impl::QuantizeWeightsPassBase<QuantizeWeightsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (ProductOp op : llvm::to_vector(getOperation().getOps<ProductOp>())) {
      OpBuilder builder(op);
      GraphBuilder b(builder, op.getLoc());
      std::optional<Statistics> input = Statistics::of(op);
      Statistics::removeFrom(op);
      if (getElementType(op.getWeights()).isF32() &&
          !skipReshapes(op.getWeights()).getDefiningOp<DecodeOp>())
        encodeWeights(b, op, input.value_or(Statistics()));
      if (b.hasFailed())
        return signalPassFailure();
    }
  }

  /// Removes and returns the quantisation that `op` is to have, or null.
  QuantizationAttr takeQuantization(GraphBuilder &b, ProductOp op) {
    if (auto conv = dyn_cast<Conv2DOp>(op.getOperation());
        conv && conv.getQuantization())
      return cast<QuantizationAttr>(conv.removeQuantizationAttr());
    if (!bits || getPrecision(op))
      return nullptr;
    return QuantizationAttr::getChecked([&] { return b.fail(); }, &getContext(),
                                        bits.getValue(), block.getValue());
  }

  /// Gives the float weights of `op` the form that the device will hold.
  void encodeWeights(GraphBuilder &b, ProductOp op, const Statistics &input) {
    QuantizationAttr quantization = takeQuantization(b, op);
    bool isInteger = getPrecision(op) == Precision::Int8;
    // From here on, a precision is that of an operation's floats.
    if (isInteger)
      op->removeAttr(kPrecisionAttr);

    // Codes and their blocks are OIHW, whatever reads them.
    Shape shape = op.getConvShape().getWeightShape();
    Value weights = op.getWeights();
    auto replace = [&](Value encoded) {
      replaceOperand(op.getWeightsMutable(),
                     b.reshape(encoded, getShape(weights)));
    };
    if (std::optional<ModelCodes> model = findModelCodes(b, weights, shape)) {
      if (makeInteger(b, op, *model))
        return;
      if (Value kept = keepCodes(b, *model))
        return replace(kept);
    }

    std::optional<HostTensor> values = reference::Evaluator().get(weights);
    if (!values) {
      if (quantization)
        op.emitRemark("its weights are computed at run time, so they are not "
                      "quantised");
    } else if (!quantization && !isInteger) {
      if (!weights.getDefiningOp<ConstantOp>())
        replace(b.constant(*values));
    } else if (!llvm::all_of(values->getValues<float>(),
                             [](float x) { return std::isfinite(x); })) {
      b.fail() << "cannot quantise weights that are infinite or NaN";
    } else if (isInteger) {
      ModelCodes model = quantizeOutputs(values->reshape(shape));
      correctBias(
          op, *values,
          [&](int64_t i) { return model.codes.get(i) * model.scales.get(i); },
          input.means);
      if (!makeInteger(b, op, model))
        b.fail() << "expected precision-quantize-activations to have run";
    } else {
      Value encoded =
          Encoding::fit(values->reshape(shape), quantization, input.variances)
              .build(b, quantization.getBits());
      if (!input.means.empty()) {
        HostTensor rounded = *reference::Evaluator().get(encoded);
        correctBias(
            op, *values, [&](int64_t i) { return rounded.get(i); },
            input.means);
      }
      replace(encoded);
    }
  }
};
} // namespace
