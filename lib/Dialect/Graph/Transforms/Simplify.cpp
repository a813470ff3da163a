//===- Simplify.cpp - Folds and lowers the graph --------------------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Reference/Reference.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Exact.h"
#include "convc/Support/Limits.h"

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

/// Returns whether `op` holds weights as codes, which the device keeps.
static bool isQuantizedWeights(Operation *op) {
  bool isWeights = false;
  if (isa<DequantizeOp, DecodeOp>(op))
    forEachReader(op->getResult(0), [&](OpOperand &use) {
      isWeights |= isa<ProductOp, MatMulOp>(use.getOwner()) &&
                   use.getOperandNumber() == 1;
    });
  return isWeights;
}

/// An empty tensor needs no kernel, and the other patterns need not expect one.
static LogicalResult foldEmpty(ShapedOp op, PatternRewriter &rewriter) {
  Value result = op->getResult(0);
  if (isa<ConstantOp>(op) || countElements(getShape(result)) > 0)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return b.constant({}, getShape(result), getElementType(result));
  });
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
  if (isQuantizedWeights(op))
    return failure();
  // A large broadcast is cheaper to read through than to store, and so is a
  // table of positions that is the sum of a row and a column.
  constexpr int64_t kMaxStoredBroadcast = 1 << 16;
  auto isLarge = [](Value tensor) {
    return countElements(getShape(tensor)) > kMaxStoredBroadcast;
  };
  Value result = op->getResult(0);
  bool isTable = isa<BinaryOp>(op) && getElementType(result).isInteger(32) &&
                 llvm::none_of(op->getOperands(), isLarge);
  if ((isa<BroadcastOp>(op) || isTable) && isLarge(result))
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

//===----------------------------------------------------------------------===//
// Identities
//===----------------------------------------------------------------------===//

std::optional<double> graph::getScalar(Value tensor, Value other) {
  if (countElements(getShape(tensor)) != 1 || getRank(tensor) > getRank(other))
    return std::nullopt;
  std::optional<HostTensor> data = HostTensor::of(tensor);
  return data ? std::optional(data->get(0)) : std::nullopt;
}

/// A square or a square root costs far less than a general power.
static LogicalResult strengthenPower(BinaryOp op, PatternRewriter &rewriter) {
  std::optional<double> exponent = getScalar(op.getRhs(), op.getLhs());
  if (op.getKind() != Operator::Pow || (exponent != 2.0 && exponent != 0.5))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &builder) {
    return builder.unary(exponent == 2.0 ? Function::Square : Function::Sqrt,
                         op.getLhs());
  });
}

/// Quantising by the parameters that dequantised gives the same codes back.
static LogicalResult cancelRequantize(QuantizeOp op,
                                      PatternRewriter &rewriter) {
  auto source = op.getInput().getDefiningOp<DequantizeOp>();
  auto isSame = [](Value a, Value b) {
    auto x = a.getDefiningOp<ConstantOp>(), y = b.getDefiningOp<ConstantOp>();
    return x && y && x.getValue() == y.getValue();
  };
  if (!source || source.getInput().getType() != op.getType() ||
      !isSame(source.getScale(), op.getScale()) ||
      !isSame(source.getZeroPoint(), op.getZeroPoint()))
    return failure();
  rewriter.replaceOp(op, source.getInput());
  return success();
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

/// Returns the shapes to which lowering broadcasts the operands of `op`. They
/// get the result's batch, but for a single right-hand matrix, which is shared.
static std::array<Shape, 2> getLoweredShapes(MatMulOp op) {
  auto withBatch = [&](Value operand) {
    Shape shape(getShape(op.getResult()).drop_back(2));
    llvm::append_range(shape, getShape(operand).take_back(2));
    return shape;
  };
  ArrayRef<int64_t> rhs = getShape(op.getRhs());
  bool isShared = countElements(rhs.drop_back(2)) == 1;
  return {withBatch(op.getLhs()),
          isShared ? Shape(rhs) : withBatch(op.getRhs())};
}

/// A matrix product is a contraction with a batch for each distinct right-hand
/// matrix.
static LogicalResult lowerMatMul(MatMulOp op, PatternRewriter &rewriter) {
  return replace(op, rewriter, [&](GraphBuilder &b) {
    ArrayRef<int64_t> shape = getShape(op.getResult());
    int64_t depth = getShape(op.getLhs()).back(), columns = shape.back();
    std::array<Shape, 2> lowered = getLoweredShapes(op);
    Value lhs = b.broadcast(op.getLhs(), lowered[0]);
    Value rhs = b.broadcast(op.getRhs(), lowered[1]);
    int64_t batch = countElements(getShape(rhs).drop_back(2));
    int64_t rows = countElements(shape.drop_back()) / batch;
    // At rank 2 this cancels the transpose that a model's weights often have.
    rhs = batch == 1
              ? b.transpose(b.reshape(rhs, {depth, columns}), {1, 0})
              : b.transpose(b.reshape(rhs, {batch, depth, columns}), {0, 2, 1});
    return b.reshape(b.contract(b.reshape(lhs, {batch, rows, depth}),
                                b.reshape(rhs, {batch, columns, depth})),
                     shape);
  });
}

/// Later passes know convolutions in NCHW order only.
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
    Value conv =
        cloneWith(rewriter, op, operands, op.getConvShape().getResultShape(),
                  getElementType(op));
    conv.getDefiningOp<Conv2DOp>().setLayout(Layout::NCHW);
    return b.toChannelsLast(conv);
  });
}

/// A window over the whole map is a reduction, which shares its work.
static LogicalResult lowerGlobalPool(Pool2DOp op, PatternRewriter &rewriter) {
  if (hasEpilogue(op) || op->hasAttr(kTilingAttr) ||
      op.getWindow().pads != Window().pads ||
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

/// Returns whether `op`, given floats, turns their least error into a unit.
static bool isStep(Operation *op) {
  if (auto unary = dyn_cast<UnaryOp>(op))
    return llvm::is_contained(
        {Function::Ceil, Function::Floor, Function::Round},
        unary.getFunction().getFunction());
  if (auto binary = dyn_cast<BinaryOp>(op))
    return llvm::is_contained({Operator::Equal, Operator::Less, Operator::Rem},
                              binary.getKind()) &&
           binary.getLhs() != binary.getRhs();
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() == Reduction::ArgMax;
  return isa<CastOp>(op) && getElementType(op->getResult(0)).isInteger();
}

/// Marks the arithmetic between a layer and a step, which folding would round
/// in another order. `graph-mark-exact` finds the rest, once it is fused.
static void markUnfoldable(Block &body) {
  DenseSet<Value> feedSteps;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    bool feedsStep = feedSteps.contains(op.getResult(0));
    if (feedsStep && isa<BinaryOp>(op))
      setExact(&op);
    if (isStep(&op) || (feedsStep && !isa<Conv2DOp, MatMulOp>(op)))
      for (Value operand : op.getOperands())
        if (isa<FloatType>(getElementType(operand)))
          feedSteps.insert(operand);
  }
}

/// Moves a per-channel product or sum into the weights and bias before it.
static LogicalResult foldScaleOrShift(BinaryOp op, PatternRewriter &rewriter) {
  bool isScale = op.getKind() == Operator::Mul;
  Value lhs = op.getLhs(), rhs = op.getRhs();
  if (lhs.getDefiningOp<ConstantOp>())
    std::swap(lhs, rhs);
  auto conv = lhs.getDefiningOp<Conv2DOp>();
  if ((!isScale && op.getKind() != Operator::Add) || isExact(op) || !conv ||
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

/// Adds a border of zeros to the pads of the convolution that reads it.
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

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// A pattern cannot fail the pass, so this runs before `lowerMatMul`.
static LogicalResult checkProductSizes(func::FuncOp model) {
  for (MatMulOp op : model.getOps<MatMulOp>())
    for (const Shape &shape : getLoweredShapes(op))
      if (failed(emitIfError(op.getLoc(), checkElements(shape))))
        return failure();
  return success();
}

/// An empty operand that folding has left would need a kernel with no work.
static LogicalResult checkNothingIsEmpty(func::FuncOp model) {
  for (Operation &op : model.getOps())
    for (Value operand : op.getOperands())
      if (countElements(getShape(operand)) == 0)
        return op.emitError() << "cannot compute with an empty tensor of shape "
                              << formatShape(getShape(operand));
  return success();
}

namespace {
/// Frees the data of each constant that the patterns leave unused.
struct DataReleaser : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    if (auto constant = dyn_cast<ConstantOp>(op))
      releaseData(constant);
  }
};

struct SimplifyPass : graph::impl::SimplifyPassBase<SimplifyPass> {
  LogicalResult apply(bool lowersProducts) {
    RewritePatternSet patterns(&getContext());
    patterns.add<InterfacePattern<foldEmpty>, InterfacePattern<foldConstants>>(
        &getContext(), /*benefit=*/2);
    patterns.add(strengthenPower, /*benefit=*/2)
        .add(cancelRequantize)
        .add(lowerBatchNorm)
        .add(putChannelsFirst)
        .add(lowerGlobalPool)
        .add(foldScaleOrShift)
        .add(foldPad);
    if (lowersProducts)
      patterns.add(lowerMatMul);
    populateViewPatterns(patterns);
    populateColourPatterns(patterns);
    populatePatchPatterns(patterns);
    populateNormalizationPatterns(patterns);
    populateAttentionPatterns(patterns);
    DataReleaser releaser;
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setListener(&releaser);
    return applyPatternsGreedily(getOperation(), std::move(patterns), config);
  }

  void runOnOperation() override {
    if (failed(checkProductSizes(getOperation())))
      return signalPassFailure();
    markUnfoldable(getOperation().front());
    // Attention's products are swapped once its softmax is found, so they are
    // lowered last.
    if (failed(apply(/*lowersProducts=*/false)) ||
        (!getOperation().getOps<MatMulOp>().empty() &&
         failed(apply(/*lowersProducts=*/true))) ||
        (mergeProjections(getOperation().front()) &&
         failed(apply(/*lowersProducts=*/true)))) {
      getOperation().emitError("simplifying the model does not converge");
      return signalPassFailure();
    }
    if (failed(checkNothingIsEmpty(getOperation())))
      signalPassFailure();
  }
};
} // namespace
