//===- Simplify.cpp - Folds and lowers the graph --------------------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Reference/Reference.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace convc::graph {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "convc/Dialect/Graph/Transforms/Passes.h.inc"
} // namespace convc::graph

using namespace convc;
using namespace convc::graph;
using namespace mlir;

static bool hasEpilogue(ComputeOp op) { return !op.getEpilogue().empty(); }

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

/// Returns whether `op` holds weights as codes, which `graph-quantize` keeps.
static bool isQuantizedWeights(Operation *op) {
  bool isWeights = false;
  if (isa<DequantizeOp, DecodeOp>(op))
    forEachReader(op->getResult(0), [&](OpOperand &use) {
      isWeights |= isa<Conv2DOp, MatMulOp>(use.getOwner()) &&
                   use.getOperandNumber() == 1;
    });
  return isWeights;
}

static LogicalResult foldConstants(ShapedOp op, PatternRewriter &rewriter) {
  if (isa<ConstantOp>(op) || !reference::canEvaluate(op) ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return operand.getDefiningOp<ConstantOp>();
      }))
    return failure();
  // Lowering a matrix product transposes its weights back.
  if (isa<TransposeOp>(op) &&
      llvm::any_of(op->getUsers(), llvm::IsaPred<MatMulOp>))
    return failure();
  // A large broadcast is cheaper to read through than to store.
  if (isQuantizedWeights(op) ||
      (isa<BroadcastOp>(op) &&
       countElements(getShape(op->getResult(0))) > 65536))
    return failure();
  // What far outgrows its operands is left to the device.
  constexpr int64_t kFreeSteps = 1 << 24, kStepsPerElement = 64;
  int64_t affordable = kFreeSteps;
  for (Value operand : op->getOperands())
    affordable += kStepsPerElement * countElements(getShape(operand));
  if (reference::countSteps(op) > affordable)
    return failure();
  auto operands = llvm::map_to_vector(op->getOperands(), [](Value operand) {
    return HostTensor(operand.getDefiningOp<ConstantOp>().getValue());
  });
  return replace(op, rewriter, [&](GraphBuilder &builder) {
    return builder.constant(reference::evaluate(op, operands));
  });
}

/// Returns the value of a constant of one element that does not widen `other`.
static std::optional<double> getScalar(Value tensor, Value other) {
  if (countElements(getShape(tensor)) != 1 || getRank(tensor) > getRank(other))
    return std::nullopt;
  std::optional<HostTensor> data = HostTensor::of(tensor);
  return data ? std::optional(data->get(0)) : std::nullopt;
}

static LogicalResult strengthenPower(BinaryOp op, PatternRewriter &rewriter) {
  std::optional<double> exponent = getScalar(op.getRhs(), op.getLhs());
  if (op.getKind() != Operator::Pow || (exponent != 2.0 && exponent != 0.5))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &builder) {
    return builder.unary(exponent == 2.0 ? Function::Square : Function::Sqrt,
                         op.getLhs());
  });
}

//===----------------------------------------------------------------------===//
// Composite operations
//===----------------------------------------------------------------------===//

static LogicalResult lowerBatchNorm(BatchNormOp op, PatternRewriter &rewriter) {
  return replace(op, rewriter, [&](GraphBuilder &b) {
    Value epsilon = b.scalar(op.getEpsilon().convertToFloat(), op.getInput());
    Value scale =
        b.mul(op.getScale(),
              b.unary(Function::Rsqrt, b.add(op.getVariance(), epsilon)));
    Value shift = b.sub(op.getBias(), b.mul(op.getMean(), scale));
    int64_t rank = getRank(op.getInput());
    Value scaled = b.mul(op.getInput(), b.alongAxis(scale, kC, rank));
    return b.add(scaled, b.alongAxis(shift, kC, rank));
  });
}

/// A matrix product is a pointwise convolution over one row of pixels, with a
/// group for each distinct right-hand matrix.
static LogicalResult lowerMatMul(MatMulOp op, PatternRewriter &rewriter) {
  return replace(op, rewriter, [&](GraphBuilder &b) {
    ArrayRef<int64_t> shape = getShape(op.getResult());
    int64_t depth = getShape(op.getLhs()).back(), columns = shape.back();
    auto broadcastBatch = [&](Value operand) {
      Shape full(shape.drop_back(2));
      llvm::append_range(full, getShape(operand).take_back(2));
      return b.broadcast(operand, full);
    };
    Value lhs = broadcastBatch(op.getLhs()), rhs = op.getRhs();
    if (countElements(getShape(rhs).drop_back(2)) > 1)
      rhs = broadcastBatch(rhs);
    int64_t groups = countElements(getShape(rhs).drop_back(2));
    int64_t rows = countElements(shape.drop_back()) / groups;

    auto swap = [&](Value matrices, int64_t first, int64_t second) {
      if (groups == 1)
        return b.transpose(b.reshape(matrices, {first, second}), {1, 0});
      return b.transpose(b.reshape(matrices, {groups, first, second}),
                         {0, 2, 1});
    };
    Value input =
        b.reshape(swap(lhs, rows, depth), {1, groups * depth, 1, rows});
    Value weights =
        b.reshape(swap(rhs, depth, columns), {groups * columns, depth, 1, 1});
    Value product = b.conv2d(input, weights, {}, Window(), groups);
    return b.reshape(swap(product, columns, rows), shape);
  });
}

static LogicalResult putChannelsFirst(Conv2DOp op, PatternRewriter &rewriter) {
  if (op.getLayout() != Layout::NHWC)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    SmallVector<Value> operands = {b.toChannelsFirst(op.getInput()),
                                   b.toChannelsFirst(op.getWeights())};
    if (op.getBias())
      operands.push_back(op.getBias());
    for (Value extra : op.getExtras())
      operands.push_back(
          b.toChannelsFirst(b.broadcast(extra, getShape(op.getResult()))));
    ConvShape shape = op.getConvShape();
    auto conv = cast<Conv2DOp>(rewriter.clone(*op));
    conv->setOperands(operands);
    conv.setLayout(Layout::NCHW);
    conv.getResult().setType(RankedTensorType::get(
        {shape.batch, shape.channels, shape.height, shape.width},
        getElementType(op.getResult())));
    return b.toChannelsLast(conv);
  });
}

/// A window over the whole map is a reduction, which shares its work.
static LogicalResult lowerGlobalPool(Pool2DOp op, PatternRewriter &rewriter) {
  if (hasEpilogue(op) || op.getWindow().pads != Window().pads ||
      getShape(op.getInput()).take_back(2) != op.getSize() ||
      op.getWindow().dilations != Window().dilations)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &builder) {
    return builder.reduce(op.getKind() == Pooling::Max ? Reduction::Max
                                                       : Reduction::Mean,
                          op.getInput(), {kH, kW}, /*keep=*/true);
  });
}

//===----------------------------------------------------------------------===//
// Folding into convolutions
//===----------------------------------------------------------------------===//

/// Returns whether `tensor` is a constant that varies only along the channels
/// of `conv`.
static bool isPerChannel(Value tensor, Conv2DOp conv) {
  Shape channels = {1, getShape(conv.getResult())[kC], 1, 1};
  return tensor.getDefiningOp<ConstantOp>() &&
         broadcastShapes(getShape(tensor), channels) == channels;
}

static LogicalResult foldScaleOrShift(BinaryOp op, PatternRewriter &rewriter) {
  bool isScale = op.getKind() == Operator::Mul;
  Value lhs = op.getLhs(), rhs = op.getRhs();
  if (lhs.getDefiningOp<ConstantOp>())
    std::swap(lhs, rhs);
  auto conv = lhs.getDefiningOp<Conv2DOp>();
  if ((!isScale && op.getKind() != Operator::Add) || !conv ||
      !conv->hasOneUse() || conv.getActivation() || hasEpilogue(conv) ||
      conv.getLayout() != Layout::NCHW || !getElementType(lhs).isF32() ||
      !isPerChannel(rhs, conv) ||
      (isScale && !conv.getWeights().getDefiningOp<ConstantOp>()))
    return failure();

  return replace(op, rewriter, [&](GraphBuilder &b) -> Value {
    Value weights = conv.getWeights(), bias = conv.getBias();
    Value factors = b.broadcast(b.alongAxis(rhs, 0, 1), getShape(weights)[kN]);
    if (isScale)
      weights = b.mul(weights, b.alongAxis(factors, kN, 4));
    if (bias)
      bias = b.binary(op.getKind(), bias, factors);
    else if (!isScale)
      bias = factors;
    auto folded = cast<Conv2DOp>(rewriter.clone(*conv));
    folded.getWeightsMutable().assign(weights);
    if (bias)
      folded.getBiasMutable().assign(bias);
    return folded;
  });
}

static LogicalResult foldPad(Conv2DOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  // Padding would make a hand-written pointwise schedule illegal.
  if (!pad || op.getLayout() != Layout::NCHW || op.getSchedule() ||
      !getElementType(pad).isF32() || !pad.getFill().isZero())
    return failure();
  ArrayRef<int64_t> low = pad.getLow(), high = pad.getHigh();
  Shape pads = {low[kH], low[kW], high[kH], high[kW]};
  if (low[kN] || low[kC] || high[kN] || high[kC] ||
      *llvm::min_element(pads) < 0)
    return failure();
  for (auto [total, own] : llvm::zip_equal(pads, op.getPads()))
    total += own;
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPads(pads);
  });
  return success();
}

namespace {
struct DataReleaser : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    if (auto constant = dyn_cast<ConstantOp>(op))
      releaseData(constant);
  }
};

struct SimplifyPass : graph::impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<InterfacePattern<foldConstants>>(&getContext(), /*benefit=*/2);
    patterns.add(strengthenPower)
        .add(lowerBatchNorm)
        .add(lowerMatMul)
        .add(putChannelsFirst)
        .add(lowerGlobalPool)
        .add(foldScaleOrShift)
        .add(foldPad);
    populateViewPatterns(patterns);
    DataReleaser releaser;
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setListener(&releaser);
    if (failed(
            applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      return signalPassFailure();

    // What is empty and still here would need a kernel with no work.
    for (Operation &op : getOperation().getOps())
      for (Value operand : op.getOperands())
        if (countElements(getShape(operand)) == 0) {
          op.emitError() << "cannot compute with an empty tensor of shape "
                         << formatShape(getShape(operand));
          return signalPassFailure();
        }
  }
};
} // namespace
