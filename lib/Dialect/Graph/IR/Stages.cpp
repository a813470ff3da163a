//===- Stages.cpp - Several layers in one kernel --------------------------===//

#include "convc/Dialect/Graph/IR/Stages.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

Shape graph::getExtents(const Box &box) {
  return Shape(llvm::map_range(box, [](Span span) { return span.extent; }));
}

static Shape getResultShape(const ConvShape &shape) {
  return {shape.batch, shape.channels, shape.height, shape.width};
}

/// Returns the part of its input that `shape` reads to compute `box`.
static Box getInputBox(const ConvShape &shape, Box box) {
  if (shape.groups != shape.channels || shape.groups != shape.inputChannels)
    box[kC] = {0, 0, shape.inputChannels};
  for (int axis : {0, 1}) {
    auto [step, start, extent] = box[kH + axis];
    int64_t stride = shape.window.strides[axis];
    box[kH + axis] = {step * stride,
                      shape.window.locate<int64_t>(axis, start, 0),
                      (extent - 1) * stride + shape.window.getSpan(axis)};
  }
  return box;
}

/// Leaves out the rows and columns that are padding in every work-group.
static Box clip(Box box, ArrayRef<int64_t> shape) {
  for (Axis axis : {kH, kW}) {
    Span &span = box[axis];
    int64_t start = std::max<int64_t>(span.start, 0);
    int64_t end = std::min(span.start + span.extent, shape[axis]);
    if (span.step == 0 && start < end)
      span = {0, start, end - start};
  }
  return box;
}

/// Pads a tile so that any eight neighbours among the pixels that `reader`
/// computes find their inputs in different banks, even across the end of a row.
static std::array<int64_t, 4> choosePitches(const Box &held,
                                            const Box &computed,
                                            const ConvShape *reader,
                                            int64_t vector) {
  int64_t channels = held[kC].extent;
  std::array<int64_t, 4> pitches = {
      0, 1, 0, channels % (2 * vector) == 0 ? channels + vector : channels};
  bool isDense = reader && reader->groups == 1 &&
                 reader->window.strides == Window().strides &&
                 channels % vector == 0;
  for (auto [outer, inner] : {std::pair(kH, kW), {kN, kH}}) {
    int64_t least = std::min(held[inner].extent * pitches[inner], kMaxElements);
    int64_t wanted = computed[inner].extent * pitches[inner];
    pitches[outer] = least + (isDense && held[outer].extent > 1
                                  ? llvm::mod(wanted - least, 8 * vector)
                                  : 0);
  }
  return pitches;
}

namespace {
/// Finds room for arrays that each live through some of the stages.
class Pool {
public:
  int64_t allocate(int64_t bytes, size_t first, size_t last) {
    int64_t place = 0;
    for (const Array &other : arrays)
      if (first <= other.last && other.first <= last &&
          place + bytes > other.begin)
        place = std::max(place, other.end);
    Array array = {place, place + roundUp(bytes, 128), first, last};
    arrays.insert(std::ranges::upper_bound(arrays, place, {}, &Array::begin),
                  array);
    size = std::max(size, array.end);
    return place;
  }

  int64_t size = 0;

private:
  struct Array {
    int64_t begin, end;
    size_t first, last;
  };
  SmallVector<Array, 10> arrays; // By place.
};
} // namespace

KernelTiles graph::planTiles(ArrayRef<StageShape> stages,
                             ArrayRef<int64_t> box) {
  KernelTiles tiles;
  tiles.stages.resize(stages.size());
  Box &last = tiles.stages.back().computed;
  for (auto [axis, size] :
       llvm::enumerate(getResultShape(stages.back().shape))) {
    tiles.grid.push_back(ceilDiv(size, box[axis]));
    last[axis] = box[axis] < size
                     ? Span{box[axis], 0, box[axis]}
                     : Span{0, 0, axis == kC ? roundUp(size, 4) : size};
  }

  Pool pool;
  for (size_t i = stages.size() - 1; i-- > 0;) {
    const StageShape &stage = stages[i];
    StageTile &tile = tiles.stages[i];
    tile.held = tiles.stages[stage.reader].computed;
    if (!stage.feedsEpilogue)
      tile.held = getInputBox(stages[stage.reader].shape, tile.held);
    int64_t &channels = tile.held[kC].extent;
    channels = padChannels(channels, stage.elementBytes);
    tile.computed = clip(tile.held, getResultShape(stage.shape));
    tile.pitches = choosePitches(
        tile.held, tiles.stages[stage.reader].computed,
        stage.feedsEpilogue ? nullptr : &stages[stage.reader].shape,
        16 / stage.elementBytes);
    int64_t size = countElements({tile.held[kN].extent, tile.pitches[kN]});
    tile.place = pool.allocate(
        std::min(size, kMaxElements) * stage.elementBytes, i, stage.reader);
  }
  for (auto [i, stage] : llvm::enumerate(stages))
    tiles.stages[i].scratchPlace = pool.allocate(stage.scratchBytes, i, i);
  tiles.localBytes = pool.size;
  return tiles;
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

std::optional<ConvShape> graph::getStageShape(Operation *op) {
  if (!isa<ComputeOp>(op) || op->hasAttr("inlined") ||
      getRank(op->getOperand(0)) != 4 || getRank(op->getResult(0)) != 4)
    return std::nullopt;
  ArrayRef<int64_t> input = getShape(op->getOperand(0)),
                    result = getShape(op->getResult(0));
  auto depthwise = [](ArrayRef<int64_t> from, ArrayRef<int64_t> to,
                      const Window &window) {
    return ConvShape{from[kN], from[kC], from[kH], from[kW], to[kC],
                     to[kH],   to[kW],   to[kC],   window};
  };
  using Result = std::optional<ConvShape>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([](Conv2DOp conv) { return conv.getConvShape(); })
      .Case([&](Pool2DOp pool) {
        return depthwise(input, result, pool.getWindow());
      })
      .Case([&](ReduceOp reduce) -> Result {
        if (reduce.getKind() == Reduction::ArgMax ||
            reduce.getAxes() != ArrayRef<int64_t>{kH, kW})
          return std::nullopt;
        return depthwise(input, result, {{input[kH], input[kW]}});
      })
      .Case([&](MapOp) {
        return input == result ? Result(depthwise(input, result, {}))
                               : std::nullopt;
      })
      // Winograd's boxes are runs of its tiles.
      .Case([&](WinogradInputOp) { return depthwise(result, result, {}); })
      .Case([&](WinogradOutputOp) { return depthwise(input, input, {}); })
      .Default(std::nullopt);
}

StringRef graph::whyNotStage(const ConvShape &shape, const Schedule &schedule,
                             int64_t items) {
  int64_t own = schedule.workgroup.getSize();
  if (schedule.launches > 1 || schedule.split > 1 || schedule.winograd ||
      schedule.core == Core::Subgroup)
    return "a stage has no launches, split, Winograd or subgroups of its own";
  if (schedule.synchronizes()
          ? own != items
          : schedule.core == Core::Matrix && items % own != 0)
    return "its work-group does not fit the kernel's items";
  if (schedule.algorithm == Algorithm::ImplicitGemm && shape.groups > 1)
    return "a stage with groups needs register tiles";
  return "";
}

/// Appends the stages that `op` reads from, and then `op`.
static LogicalResult collect(ComputeOp op, KernelStages &kernel,
                             SmallVectorImpl<StageShape> &shapes,
                             size_t nesting) {
  constexpr size_t kMaxStages = 16;
  std::optional<ConvShape> shape = getStageShape(op);
  if (!shape || nesting > kMaxStages)
    return op.emitError() << "cannot be one of a kernel's " << kMaxStages
                          << " stages";
  SmallVector<size_t> producers;
  for (OpOperand &operand : llvm::reverse(op->getOpOperands())) {
    Value tensor = operand.get();
    if (!isLocal(tensor))
      continue;
    bool isExtra = llvm::is_contained(op.getExtras(), tensor) &&
                   getShape(tensor) == getShape(op->getResult(0));
    if (!tensor.hasOneUse() || (operand.getOperandNumber() > 0 && !isExtra))
      return op.emitError(
          "a local tensor is one operation's input or residual");
    if (failed(collect(tensor.getDefiningOp<ComputeOp>(), kernel, shapes,
                       nesting + 1)))
      return failure();
    shapes.back().feedsEpilogue = isExtra;
    producers.push_back(shapes.size() - 1);
  }
  for (size_t producer : producers)
    shapes[producer].reader = shapes.size();

  StageShape &stage = shapes.emplace_back(StageShape{*shape});
  if (isLocal(op->getResult(0)))
    stage.elementBytes =
        getMemory(op->getResult(0)).getType().getIntOrFloatBitWidth() / 8;
  if (isa<ReduceOp>(op))
    stage.scratchBytes = getReductionBytes(kernel.items);
  if (auto conv = dyn_cast<Conv2DOp>(op.getOperation())) {
    Schedule schedule = conv.getScheduleAttr().getValue();
    StringRef why = whyNotStage(*shape, schedule, kernel.items);
    if (schedule.resident != isLocal(conv.getInput()))
      why = "it is resident exactly where its input is local";
    if (!why.empty())
      return op.emitError("illegal schedule: ") << why;
    stage.scratchBytes =
        schedule.getLocalBytes(getElementType(conv.getInput()).isInteger());
  }
  kernel.ops.push_back(op);
  return success();
}

FailureOr<KernelStages> graph::getStages(ComputeOp root) {
  auto tiling = root->getAttrOfType<TilingAttr>(kTilingAttr);
  if (!tiling)
    return root.emitError()
           << "expected a " << kTilingAttr << ", since it reads a local tensor";
  KernelStages kernel{.items = tiling.getItems()};
  SmallVector<StageShape> shapes;
  if (failed(collect(root, kernel, shapes, 1)))
    return failure();
  kernel.tiles = planTiles(shapes, tiling.getBox());
  return kernel;
}
