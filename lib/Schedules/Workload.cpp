//===- Workload.cpp - What schedules ask of a kernel ----------------------===//

#include "convc/Schedules/Workload.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;
using namespace mlir;

static constexpr size_t kMaxScheduledOps = 64;

ConvShape Workload::pad(const codegen::Tiling &tiling) const {
  if (!padsGroups || shape.groups == 1)
    return shape;
  // Groups that are much smaller than a work-group share one.
  int64_t outputs = shape.getGroupOutputs(), block = tiling.getChannelBlock();
  ConvShape padded = shape;
  padded.channels =
      shape.groups *
      roundUp(outputs, 2 * outputs > block ? block : tiling.getChannelWidth());
  return padded;
}

//===----------------------------------------------------------------------===//
// The regions that can be emitted
//===----------------------------------------------------------------------===//

/// Returns whether `matrix` has a row for each pixel of the tensor behind its
/// views, which has `shape`.
static bool hasPixelsAsRows(Value matrix, ArrayRef<int64_t> shape) {
  auto transpose = skipReshapes(matrix).getDefiningOp<TransposeOp>();
  if (!transpose || getRank(transpose) < 2 ||
      skipReshapes(transpose.getInput()).getDefiningOp<ViewOp>())
    return false;
  Shape channelsLast = llvm::to_vector(llvm::seq(getRank(transpose)));
  std::rotate(channelsLast.begin() + kC, channelsLast.begin() + kC + 1,
              channelsLast.end());
  return transpose.getPermutation() == ArrayRef(channelsLast) &&
         getShape(transpose.getInput()).take_front(2) == shape.take_front(2) &&
         getShape(matrix).front() == 1 && getShape(matrix).back() == shape[kC];
}

bool schedule::canPassTile(ComputeOp writer, OpOperand &use) {
  auto reader = dyn_cast<ComputeOp>(use.getOwner());
  std::optional<ConvShape> from = writer.getIterationSpace(),
                           to = reader ? reader.getIterationSpace()
                                       : std::nullopt;
  if (!from || !to)
    return false;
  bool isDirect = !use.get().getDefiningOp<ViewOp>();
  bool hasMatrices = isOverMatrices(writer) || isOverMatrices(reader);
  if (use.getOperandNumber() > 0)
    return isDirect && !hasMatrices &&
           llvm::is_contained(reader.getExtras(), use.get()) &&
           getShape(use.get()) == getShape(reader->getResult(0));
  if (!hasMatrices)
    return isDirect;
  if (skipReshapes(use.get()).getDefiningOp<ViewOp>())
    return !isOverMatrices(writer) && isOverMatrices(reader) &&
           hasPixelsAsRows(use.get(), from->getResultShape());
  // A tile has the coordinates of both iteration spaces. Those of two equal
  // matrices, or of a single pixel, agree however the tensor is reshaped.
  bool areAlike = isOverMatrices(writer) && isOverMatrices(reader);
  return from->getResultShape() == to->getInputShape() &&
         llvm::all_of(std::array{writer, reader},
                      [](ComputeOp op) {
                        return !isa<ContractOp>(op) ||
                               op.getIterationSpace()->groups == 1;
                      }) &&
         (areAlike || from->getPixels() == 1);
}

/// Returns the one use of `tile`, after any reshapes and transposes, or null.
static OpOperand *findUse(Value tile) {
  while (tile.hasOneUse() && isa<ReshapeOp, TransposeOp>(*tile.user_begin()))
    tile = tile.user_begin()->getResult(0);
  return tile.hasOneUse() ? &*tile.use_begin() : nullptr;
}

static LogicalResult checkTile(ComputeOp op, ArrayRef<ComputeOp> scheduled) {
  OpOperand *use = findUse(op->getResult(0));
  for (Operation *end : {op.getOperation(), use ? use->getOwner() : op})
    if (!llvm::is_contained(scheduled, end) ||
        !cast<ComputeOp>(end).getIterationSpace())
      return end->emitError()
             << end->getName()
             << " cannot write or read a local tensor: expected a "
                "convolution, a contraction, a pool, an elementwise operation, "
                "a reduction of rows and columns, or a normalisation of a "
                "matrix's rows or of a map, that is not inlined";
  if (!use || !canPassTile(op, *use))
    return op.emitError("a local tensor is one operation's input or residual");
  return success();
}

/// Checks that a result after the first is a map of the first, and is the only
/// kind of operation to read a result.
static LogicalResult checkResult(Value result, KernelOp kernel) {
  Value first = kernel.getYielded().front();
  Operation *op = result.getDefiningOp();
  bool isRight = llvm::all_of(result.getUsers(), [&](Operation *user) {
    return isa<YieldOp>(user) ||
           (result == first &&
            llvm::is_contained(kernel.getYielded(), user->getResult(0)));
  });
  MemoryAttr memory = getMemory(result);
  if (!memory)
    return op->emitError("expected its result to have a #graph.memory");
  if (result != first)
    isRight &=
        isa<MapOp>(op) && getShape(result) == getShape(first) &&
        (getElementType(first).isF32() || getElementType(first).isInteger(8)) &&
        memory.getStorage() == Storage::Buffer;
  if (!isRight)
    return op->emitError(
        "a kernel's further results are buffers, and maps of "
        "a first result of floats or codes that have its shape");
  return success();
}

/// Returns whether `op` can be computed wherever it is read.
static bool isReadable(Operation *op) {
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return conv.getConvShape().isDepthwise() && conv.getComputedType().isF32();
  return isa<ViewOp, GatherOp, ConcatOp, UnpackOp, DecodeOp, MapOp, Pool2DOp>(
      op);
}

static LogicalResult check(Operation *op, KernelOp kernel,
                           ArrayRef<ComputeOp> scheduled) {
  if (auto conv = dyn_cast<Conv2DOp>(op);
      conv && (conv.getBias() || conv.getActivation() ||
               conv.getQuantization() || conv.getLayout() != Layout::NCHW))
    return op->emitError("expected a convolution that is simplified and fused");
  Value result = op->getResult(0);
  if (llvm::is_contained(kernel.getYielded(), result))
    return checkResult(result, kernel);
  if (isa<ConstantOp>(op))
    return success();
  if (isLocal(result) && isa<ComputeOp>(op))
    return checkTile(cast<ComputeOp>(op), scheduled);
  if (getMemory(result))
    return op->emitError(
        "a view or an inlined operation cannot have a #graph.memory");
  if (!isReadable(op))
    return op->emitError() << op->getName()
                           << " cannot be computed as it is read";
  return success();
}

//===----------------------------------------------------------------------===//
// One operation
//===----------------------------------------------------------------------===//

/// Returns the operand that most of the result of `op` comes from, at the same
/// positions, or null.
static Value getMainOperand(Operation *op) {
  if (isa<ConcatOp>(op))
    return op->getOperands().back();
  for (Value operand : op->getOperands())
    if (isa<MapOp>(op) ? getShape(operand) == getShape(op->getResult(0))
                       : getRank(operand) == getRank(op->getResult(0)))
      return operand;
  return {};
}

/// Describes `tensor`, whose channels are along `channelAxis`.
static Access describeAccess(Value tensor, int64_t channelAxis) {
  Access access{.type = getElementType(tensor)};
  SmallVector<ViewOp> views;
  while (tensor && !getMemory(tensor) && tensor.getDefiningOp()) {
    Operation *op = tensor.getDefiningOp();
    access.isComputed |= isa<MapOp>(op);
    access.isPermuted |= isa<TransposeOp, RollOp>(op);
    if (auto view = dyn_cast<ViewOp>(op))
      views.push_back(view);
    tensor = isa<ViewOp>(op) ? op->getOperand(0) : getMainOperand(op);
  }
  MemoryAttr memory = tensor ? getMemory(tensor) : nullptr;
  if (!memory)
    return access;
  access.type = memory.getType();
  access.isImage = memory.getStorage() == Storage::Image;
  access.isTile = isLocal(tensor);
  if (access.isTile)
    return access;

  int64_t axis = getContiguousAxis(memory, getShape(tensor));
  for (ViewOp view : llvm::reverse(views))
    axis = followAxis(view.getIndexMap(), getShape(view->getResult(0)), axis);
  access.isPlanar = axis != channelAxis;
  if (memory.getLayout() != Layout::NCHW && memory.getLayout() != Layout::NHWC)
    access.channelRun = getChannelBlock(memory);
  return access;
}

static void describeWeights(ProductOp op, Workload &workload) {
  Operation *source = skipViews(op.getWeightsMutable()).get().getDefiningOp();
  workload.hasConstantWeights =
      isa_and_nonnull<ConstantOp, DecodeOp, UnpackOp>(source);
  if (auto decode = dyn_cast_or_null<DecodeOp>(source)) {
    workload.isQuantized = true;
    workload.weightBits = decode.getQuantization().getBits();
  }
}

static void describeEpilogue(ComputeOp op, Workload &workload) {
  workload.hasCostlyEpilogue |=
      llvm::any_of(op.getEpilogue().getOps(),
                   llvm::IsaPred<math::ExpOp, math::ErfOp, math::TanhOp>);
  int64_t size = countElements(getShape(op->getResult(0)));
  for (OpOperand &extra : op.getExtrasMutable()) {
    Value source = skipViews(extra).get();
    if (!isLocal(source) && countElements(getShape(source)) >= size &&
        countElements(getShape(extra.get())) == size)
      ++workload.residuals;
  }
}

/// Returns the iteration space of `op`. A matrix that is read from a tile has
/// that tile's pixels as its rows.
static std::optional<ConvShape> getSpace(ComputeOp op) {
  std::optional<ConvShape> space = op.getIterationSpace();
  Value source = skipViews(op->getOpOperand(0)).get();
  if (isOverMatrices(op) && isLocal(source)) {
    ConvShape tile = *getSpace(source.getDefiningOp<ComputeOp>());
    space->batch = tile.batch;
    space->inputHeight = space->height = tile.height;
    space->inputWidth = space->width = tile.width;
  }
  return space;
}

static Workload describe(ComputeOp op, KernelOp kernel, const Target &target) {
  Value input = op->getOperand(0), result = op->getResult(0);
  auto flatten = [](Value tensor) {
    return Shape{1, countElements(getShape(tensor)), 1, 1};
  };
  Workload workload{.target = &target,
                    .op = op,
                    .shape = getSpace(op).value_or(
                        ConvShape::depthwise(flatten(input), flatten(result))),
                    .padsGroups = isa<ContractOp>(op)};
  int64_t channelAxis = isOverMatrices(op) ? 2 : kC;
  workload.input = describeAccess(input, channelAxis);
  workload.output = describeAccess(result, channelAxis);
  workload.isInteger = getElementType(input).isInteger();
  workload.elementBits = workload.isInteger                 ? 8
                         : kernel.getHalf() && !isExact(op) ? 16
                                                            : 32;
  workload.weightBits = workload.elementBits;
  if (auto product = dyn_cast<ProductOp>(op.getOperation()))
    describeWeights(product, workload);
  if (Operation *producer = input.getDefiningOp();
      isa_and_nonnull<Conv2DOp, Pool2DOp>(producer) && !isLocal(input))
    workload.inlinedWindow =
        cast<ComputeOp>(producer).getIterationSpace()->window;
  describeEpilogue(op, workload);

  // A map of one pixel is the same in every layout.
  if (workload.shape.height * workload.shape.width == 1) {
    workload.input.isPlanar &= isa<ReduceOp>(op);
    workload.output.isPlanar = false;
    workload.residuals = 0;
  }
  return workload;
}

FailureOr<Workload> Workload::of(KernelOp kernel, const Target &target) {
  SmallVector<ComputeOp> scheduled = getScheduledOps(kernel);
  if (scheduled.size() > kMaxScheduledOps)
    return kernel.emitError() << "a kernel may hold at most "
                              << kMaxScheduledOps - 1 << " local tensors";
  std::optional<Attention> attention = Attention::match(kernel.getRoot());
  for (Operation &op : kernel.getBody().front().without_terminator()) {
    bool isScore =
        attention && (&op == attention->scores || &op == attention->softmax);
    if (!isScore && failed(check(&op, kernel, scheduled)))
      return failure();
  }
  if (!llvm::all_of(kernel.getInputs(), [](Value input) {
        return getMemory(input) && !isLocal(input);
      }))
    return kernel.emitError("expected its inputs to be in global memory");

  Workload root = describe(scheduled.back(), kernel, target);
  root.attention = attention;
  for (Value further : kernel.getYielded().drop_front()) {
    root.hasFurtherResults = true;
    ++root.residuals;
    describeEpilogue(further.getDefiningOp<ComputeOp>(), root);
  }
  for (ComputeOp op : ArrayRef(scheduled).drop_back()) {
    Workload &producer =
        root.producers.emplace_back(describe(op, kernel, target));
    OpOperand *use = findUse(op->getResult(0));
    producer.reader =
        llvm::find(scheduled, use->getOwner()) - scheduled.begin();
    producer.feedsEpilogue = use->getOperandNumber() > 0;
  }
  root.scratchBytes = target.maxScratchBytes;
  return root;
}
