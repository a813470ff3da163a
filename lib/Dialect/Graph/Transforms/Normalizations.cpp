//===- Normalizations.cpp - Finds norms that are spelled out --------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Returns the operand of `tensor`, if that is `function` of it.
static Value matchUnary(Value tensor, Function function) {
  auto op = tensor.getDefiningOp<UnaryOp>();
  return op && op.getFunction().getFunction() == function ? op.getInput()
                                                          : Value();
}

static BinaryOp matchBinary(Value tensor, Operator kind) {
  auto op = tensor ? tensor.getDefiningOp<BinaryOp>() : nullptr;
  return op && op.getKind() == kind ? op : nullptr;
}

/// Returns the reduction that `tensor` is, if it is of `kind` and broadcasts
/// back to its input.
static ReduceOp matchReduce(Value tensor, Reduction kind) {
  auto op = tensor.getDefiningOp<ReduceOp>();
  return op && op.getKind() == kind && op.getKeep() &&
                 op.getEpilogue().empty() && getElementType(op).isF32()
             ? op
             : nullptr;
}

/// Returns `x` if `tensor` is `x - reduce(x)` over `axes`, or else null.
static Value matchCentred(Value tensor, Reduction kind,
                          ArrayRef<int64_t> axes) {
  BinaryOp difference = matchBinary(tensor, Operator::Sub);
  ReduceOp centre =
      difference ? matchReduce(difference.getRhs(), kind) : nullptr;
  return centre && centre.getAxes() == axes &&
                 centre.getInput() == difference.getLhs()
             ? difference.getLhs()
             : Value();
}

/// Returns `x` if `tensor` is its square, or else null.
static Value matchSquare(Value tensor) {
  BinaryOp product = matchBinary(tensor, Operator::Mul);
  return product && product.getLhs() == product.getRhs()
             ? product.getLhs()
             : matchUnary(tensor, Function::Square);
}

/// Returns `v` if `tensor` is `1 / sqrt(v)`, or else null.
static Value matchReciprocalRoot(Value tensor) {
  BinaryOp quotient = matchBinary(tensor, Operator::Div);
  return quotient && getScalar(quotient.getLhs(), quotient.getRhs()) == 1.0
             ? matchUnary(quotient.getRhs(), Function::Sqrt)
             : matchUnary(tensor, Function::Rsqrt);
}

/// Returns the mean that `tensor` is, or null. TensorFlow's variance is also
/// `relu(mean(d^2) - mean(d)^2)`, of a centred `d`, whose own mean is zero.
static ReduceOp matchMean(Value tensor) {
  BinaryOp corrected =
      matchBinary(matchUnary(tensor, Function::Relu), Operator::Sub);
  if (!corrected)
    return matchReduce(tensor, Reduction::Mean);
  Value squared = matchSquare(corrected.getRhs());
  ReduceOp mean = matchReduce(corrected.getLhs(), Reduction::Mean),
           rest = squared ? matchReduce(squared, Reduction::Mean) : nullptr;
  return mean && rest && matchSquare(mean.getInput()) &&
                 matchCentred(rest.getInput(), Reduction::Mean, rest.getAxes())
             ? mean
             : nullptr;
}

/// Returns the two terms if `tensor` is `mean(...) + epsilon`, or else null.
static std::pair<ReduceOp, float> matchMeanPlusEpsilon(Value tensor) {
  BinaryOp sum = matchBinary(tensor, Operator::Add);
  ReduceOp mean = sum ? matchMean(sum.getLhs()) : nullptr;
  std::optional<double> epsilon =
      mean ? getScalar(sum.getRhs(), mean) : std::nullopt;
  return {epsilon ? mean : nullptr, static_cast<float>(epsilon.value_or(0))};
}

/// Rewrites `x / sqrt(mean(x^2) + epsilon)`, where `x` may be centred, and the
/// reciprocal root scaled.
static LogicalResult formRootMeanSquare(BinaryOp op,
                                        PatternRewriter &rewriter) {
  Value input = op.getLhs(), radicand, scale;
  if (op.getKind() == Operator::Div) {
    radicand = matchUnary(op.getRhs(), Function::Sqrt);
  } else if (op.getKind() == Operator::Mul) {
    radicand = matchReciprocalRoot(op.getRhs());
    if (BinaryOp scaled = matchBinary(op.getRhs(), Operator::Mul)) {
      radicand = matchReciprocalRoot(scaled.getLhs());
      scale = radicand ? scaled.getRhs() : Value();
    }
    if (!radicand) {
      input = op.getRhs();
      radicand = matchReciprocalRoot(op.getLhs());
    }
  }
  auto [mean, epsilon] = matchMeanPlusEpsilon(radicand);
  if (!mean || getMemory(op))
    return failure();

  // An exporter may subtract the mean once for each use.
  Value squared = matchSquare(mean.getInput());
  Value original = matchCentred(input, Reduction::Mean, mean.getAxes());
  if (squared != input &&
      (!original ||
       original != matchCentred(squared, Reduction::Mean, mean.getAxes())))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    Value norm =
        b.normalize(original ? Normalization::Standard : Normalization::Rms,
                    original ? original : input, mean.getAxes(), epsilon);
    return scale ? b.mul(norm, scale) : norm;
  });
}

/// Rewrites Keras's `x * s + (shift - mean(x) * s)`, where `s` is the scale
/// over the deviation.
static LogicalResult formFactoredNorm(BinaryOp op, PatternRewriter &rewriter) {
  BinaryOp scaled = matchBinary(op.getLhs(), Operator::Mul),
           offset = matchBinary(op.getRhs(), Operator::Sub);
  if (op.getKind() != Operator::Add || !scaled || !offset || getMemory(op))
    return failure();
  Value input = scaled.getLhs();
  BinaryOp factor = matchBinary(scaled.getRhs(), Operator::Mul),
           moved = matchBinary(offset.getRhs(), Operator::Mul);
  if (!factor || !moved || moved.getRhs() != factor.getResult())
    return failure();
  ReduceOp mean = matchReduce(moved.getLhs(), Reduction::Mean);
  auto [variance, epsilon] =
      matchMeanPlusEpsilon(matchReciprocalRoot(factor.getLhs()));
  if (!mean || !variance || mean.getInput() != input ||
      mean.getAxes() != variance.getAxes() ||
      matchCentred(matchSquare(variance.getInput()), Reduction::Mean,
                   mean.getAxes()) != input)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    Value standard =
        b.normalize(Normalization::Standard, input, mean.getAxes(), epsilon);
    return b.add(b.mul(standard, factor.getRhs()), offset.getLhs());
  });
}

/// Rewrites `exp(x - max(x)) / sum(exp(x - max(x)))`.
static LogicalResult formSoftmax(BinaryOp op, PatternRewriter &rewriter) {
  ReduceOp total = matchReduce(op.getRhs(), Reduction::Sum);
  if (op.getKind() != Operator::Div || !total ||
      total.getInput() != op.getLhs() || getMemory(op))
    return failure();
  Value input = matchCentred(matchUnary(op.getLhs(), Function::Exp),
                             Reduction::Max, total.getAxes());
  if (!input)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return b.normalize(Normalization::Softmax, input, total.getAxes());
  });
}

/// Returns whether `op` multiplies by constant ones, or adds constant zeros.
static bool changesNothing(BinaryOp op) {
  std::optional<HostTensor> data = HostTensor::of(skipReshapes(op.getRhs()));
  return data && llvm::all_of(data->getValues<float>(), [&](float value) {
           return value == (op.getKind() == Operator::Mul ? 1.0F : 0.0F);
         });
}

/// Rewrites a norm of `batch x groups x rest`, between reshapes from and to an
/// NCHW tensor, which can then keep its layout. Each group may be scaled and
/// shifted before the second reshape.
static LogicalResult formGroupNorm(NormalizeOp op, PatternRewriter &rewriter) {
  Value input = skipReshapes(op.getInput()), result = op;
  ArrayRef<int64_t> shape = getShape(input), grouped = getShape(op);
  if (op.getKind() == Normalization::Softmax || shape.size() != 4 ||
      input == op.getInput() || grouped.size() < 3 || grouped[0] != shape[kN] ||
      countElements(shape) == 0 || shape[kC] % grouped[1] != 0 ||
      !llvm::equal(op.getAxes(), llvm::seq<int64_t>(2, getRank(op))) ||
      !op.getEpilogue().empty())
    return failure();

  int64_t groups = grouped[1];
  Shape perGroup(grouped.size(), 1);
  perGroup[1] = groups;
  SmallVector<BinaryOp> affine;
  while (result.hasOneUse() && !getMemory(result)) {
    auto next = dyn_cast<BinaryOp>(*result.user_begin());
    if (!next || next.getLhs() != result ||
        !llvm::is_contained({Operator::Mul, Operator::Add}, next.getKind()) ||
        broadcastShapes(getShape(next.getRhs()), perGroup) != perGroup)
      break;
    result = affine.emplace_back(next);
  }
  auto back = dyn_cast_or_null<ReshapeOp>(
      result.hasOneUse() && !getMemory(result) ? *result.user_begin()
                                               : nullptr);
  if (!back || getShape(back) != shape || getMemory(back))
    return failure();

  rewriter.setInsertionPoint(back);
  GraphBuilder b(rewriter, op.getLoc());
  result = b.normalize(op.getKind(), input, {kC, kH, kW},
                       op.getEpsilon().convertToFloat(), groups);
  for (BinaryOp step :
       llvm::make_filter_range(affine, std::not_fn(changesNothing))) {
    Value perChannel = b.broadcast(b.alongAxis(step.getRhs(), 0, 2),
                                   {groups, shape[kC] / groups});
    result = b.binary(step.getKind(), result, b.alongAxis(perChannel, kC, 4));
  }
  rewriter.replaceOp(back, result);
  return success();
}

/// Returns whether `op` is a softmax whose result may weigh attention's values.
static bool mayBeAttention(NormalizeOp op) {
  bool isWeights = false;
  if (op.getKind() == Normalization::Softmax)
    forEachReader(op, [&](OpOperand &use) {
      isWeights |= isa<MatMulOp, ContractOp, SelectOp>(use.getOwner());
    });
  return isWeights;
}

/// Makes a norm over the last axis one of a matrix's rows, which is what a
/// contraction reads and writes.
static LogicalResult flattenRows(NormalizeOp op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = getShape(op);
  if (op.getIterationSpace() || op.getAxes() != ArrayRef(getRank(op) - 1) ||
      op.getGroups() != 1 || shape.back() > NormalizeOp::kMaxRow ||
      !op.getEpilogue().empty() || getMemory(op) || mayBeAttention(op))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    Value rows = b.reshape(op.getInput(),
                           {1, countElements(shape.drop_back()), shape.back()});
    return b.reshape(
        b.normalize(op.getKind(), rows, 2, op.getEpsilon().convertToFloat()),
        shape);
  });
}

void graph::populateNormalizationPatterns(RewritePatternSet &patterns) {
  patterns.add(formRootMeanSquare)
      .add(formFactoredNorm)
      .add(formSoftmax)
      .add(formGroupNorm, /*benefit=*/2)
      .add(flattenRows);
}
