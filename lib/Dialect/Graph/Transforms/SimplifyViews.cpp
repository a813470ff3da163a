//===- SimplifyViews.cpp - Moves and merges views -------------------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Moves a pad behind a transpose, towards the convolution that may absorb it.
static LogicalResult sinkPad(TransposeOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &builder) {
    Shape low, high;
    for (int64_t axis : op.getPermutation()) {
      low.push_back(pad.getLow()[axis]);
      high.push_back(pad.getHigh()[axis]);
    }
    return builder.pad(builder.transpose(pad.getInput(), op.getPermutation()),
                       low, high, pad.getFill().convertToDouble());
  });
}

/// Transposing one row or one column moves nothing. One of a constant, or
/// before a matrix product, is left to be folded or cancelled.
static LogicalResult transposeToReshape(TransposeOp op,
                                        PatternRewriter &rewriter) {
  if (getRank(op) != 2 || !llvm::is_contained(getShape(op), 1) ||
      op.getInPlace() || getMemory(op) ||
      op.getInput().getDefiningOp<ConstantOp>() ||
      llvm::any_of(op->getUsers(), llvm::IsaPred<MatMulOp>))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return b.reshape(op.getInput(), getShape(op));
  });
}

/// Builds on the longest earlier concatenation of the first inputs, so that a
/// growing list of features is written once, into one tensor.
static LogicalResult reusePrefix(ConcatOp op, PatternRewriter &rewriter) {
  ValueRange inputs = op.getInputs();
  // Thousands of concatenations of one tensor must not each search the others.
  constexpr int kMaxSearched = 256;
  int searched = 0;
  for (Operation *user : inputs.front().getUsers()) {
    if (++searched > kMaxSearched)
      break;
    auto prefix = dyn_cast<ConcatOp>(user);
    size_t count = user->getNumOperands();
    if (!prefix || prefix.getAxis() != op.getAxis() || count < 2 ||
        count >= inputs.size() || !prefix->isBeforeInBlock(op) ||
        !llvm::equal(prefix.getInputs(), inputs.take_front(count)))
      continue;
    SmallVector<Value> joined = {prefix};
    llvm::append_range(joined, inputs.drop_front(count));
    rewriter.modifyOpInPlace(op, [&] { op.getInputsMutable().assign(joined); });
    return success();
  }
  return failure();
}

/// The end of an axis before its beginning is one view, which can be undone.
static LogicalResult formRoll(ConcatOp op, PatternRewriter &rewriter) {
  if (op.getInputs().size() != 2 || getMemory(op) || op.getInPlace())
    return failure();
  auto end = op.getInputs()[0].getDefiningOp<SliceOp>(),
       beginning = op.getInputs()[1].getDefiningOp<SliceOp>();
  if (!end || !beginning || end.getInput() != beginning.getInput() ||
      getShape(op) != getShape(end.getInput()))
    return failure();
  int64_t axis = op.getAxisAttr().getInt();
  Shape starts(getRank(op), 0), steps(getRank(op), 1);
  starts[axis] = getShape(beginning)[axis];
  if (!beginning.getIndexMap().isIdentity() ||
      end.getStarts() != ArrayRef(starts) ||
      end.getSteps() != ArrayRef(steps) || getShape(end)[axis] == 0)
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return b.roll(end.getInput(), axis, starts[axis]);
  });
}

/// Indices in arithmetic progression need no table.
static LogicalResult gatherToSlice(GatherOp op, PatternRewriter &rewriter) {
  std::optional<HostTensor> table = HostTensor::of(op.getIndices());
  if (!table || table->size() == 0 || op.getElementwise())
    return failure();
  int64_t axis = op.getAxisAttr().getInt();
  int64_t extent = getShape(op.getInput())[axis];
  Shape indices = table->getIntegers();
  for (int64_t &index : indices)
    index =
        std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent - 1);
  int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
  for (size_t i = 1; i < indices.size(); ++i)
    if (indices[i] - indices[i - 1] != step)
      return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    return b.reshape(
        b.slice(op.getInput(), axis, indices[0], std::ssize(indices), step),
        getShape(op.getResult()));
  });
}

/// Returns the NCHW tensor that `tensor` is the NHWC view of, or null.
static Value getChannelsFirst(Value tensor) {
  auto transpose = tensor.getDefiningOp<TransposeOp>();
  if (transpose && transpose.getPermutation() == ArrayRef<int64_t>{0, 2, 3, 1})
    return transpose.getInput();
  return {};
}

/// Keeps a channels-last model in NCHW order between its convolutions, where
/// layouts and images apply.
static LogicalResult keepChannelsFirst(ShapedOp op, PatternRewriter &rewriter) {
  Value result = op->getResult(0);
  // The squares of a norm that is spelled out must stay beside its input.
  auto unary = dyn_cast<UnaryOp>(op.getOperation());
  bool isSquare =
      unary ? unary.getFunction().getFunction() == Function::Square
            : op->getNumOperands() == 2 && llvm::all_equal(op->getOperands());
  if (isSquare && llvm::all_of(op->getUsers(), llvm::IsaPred<ReduceOp>))
    return failure();
  if (!isa<ElementwiseOp, ConcatOp>(op.getOperation()) ||
      getRank(result) != 4 || getMemory(result) ||
      llvm::none_of(op->getOperands(), getChannelsFirst) ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return getChannelsFirst(operand) || operand.getDefiningOp<ConstantOp>();
      }))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    SmallVector<Value> operands(op->getOperands());
    for (Value &operand : operands) {
      if (getRank(operand) == 0)
        continue;
      Value source = getChannelsFirst(operand);
      operand = source ? source : b.toChannelsFirst(b.withRank(operand, 4));
    }
    ArrayRef<int64_t> shape = getShape(result);
    Value moved = cloneWith(rewriter, op, operands,
                            {shape[0], shape[3], shape[1], shape[2]},
                            getElementType(result));
    if (auto concat = moved.getDefiningOp<ConcatOp>())
      concat.setAxis(std::array{kN, kH, kW, kC}[concat.getAxis()]);
    return b.toChannelsLast(moved);
  });
}

/// Keeps a volume as a batch of planes between its convolutions, likewise.
static LogicalResult keepPlanes(ShapedOp op, PatternRewriter &rewriter) {
  Value result = op->getResult(0);
  auto concat = dyn_cast<ConcatOp>(op.getOperation());
  // `hoistQuantize` moves a quantisation, and would undo this without end.
  bool keepsPixels = concat ? concat.getAxis() == kC
                            : isa<ElementwiseOp>(*op) && !isa<QuantizeOp>(*op);
  if (!keepsPixels || getRank(result) != 5 || getMemory(result))
    return failure();
  ArrayRef<int64_t> shape = getShape(result);
  auto isOfPlanes = [&](Value operand) {
    auto transpose = operand.getDefiningOp<TransposeOp>();
    // A channel shuffle has the same transpose, of a reshape that splits the
    // channels.
    auto planes =
        transpose ? transpose.getInput().getDefiningOp<ReshapeOp>() : nullptr;
    return planes &&
           transpose.getPermutation() == ArrayRef<int64_t>{0, 2, 1, 3, 4} &&
           getShape(planes.getInput()).take_back(3) ==
               getShape(planes).take_back(3) &&
           getShape(operand)[0] == shape[0] && getShape(operand)[2] == shape[2];
  };
  auto isSameInEachPlane = [&](Value operand) {
    Shape plane = {1, shape[1], 1, shape[3], shape[4]};
    return !concat && operand.getDefiningOp<ConstantOp>() &&
           broadcastShapes(getShape(operand), plane) == plane;
  };
  if (llvm::none_of(op->getOperands(), isOfPlanes) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return isOfPlanes(operand) || isSameInEachPlane(operand);
      }))
    return failure();
  return replace(op, rewriter, [&](GraphBuilder &b) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return getRank(operand) == 0 ? operand
                                   : b.toPlanes(b.withRank(operand, 5));
    });
    Value planes =
        cloneWith(rewriter, op, operands,
                  {shape[0] * shape[2], shape[1], shape[3], shape[4]},
                  getElementType(result));
    return b.toVolume(planes, shape[0]);
  });
}

/// Quantises before a view, so that what is moved and joined is codes.
static LogicalResult hoistQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *view = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<ReshapeOp, TransposeOp, ConcatOp>(view) ||
      !view->hasOneUse() || getRank(op.getScale()) > 0 ||
      getRank(op.getZeroPoint()) > 0)
    return failure();
  Type type = getElementType(op);
  SmallVector<Value> parts;
  for (Value part : view->getOperands())
    parts.push_back(cloneWith(rewriter, op,
                              {part, op.getScale(), op.getZeroPoint()},
                              getShape(part), type));
  rewriter.replaceOp(op, cloneWith(rewriter, view, parts, getShape(op), type));
  return success();
}

void graph::populateViewPatterns(RewritePatternSet &patterns) {
  patterns
      .add<InterfacePattern<keepChannelsFirst>, InterfacePattern<keepPlanes>>(
          patterns.getContext());
  patterns.add(sinkPad)
      .add(reusePrefix)
      .add(formRoll)
      .add(gatherToSlice)
      .add(transposeToReshape)
      .add(hoistQuantize);
}
