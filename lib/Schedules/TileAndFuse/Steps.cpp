//===- Steps.cpp - What each step holds in local memory -------------------===//

#include "TileAndFuse.h"

#include "Products.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Support/Arena.h"

using namespace convc;
using namespace convc::schedule;
using namespace convc::schedule::fused;
using graph::ConvShape;
using graph::kAccessBytes;
using graph::Window;

/// The accesses that cover all the banks of local memory once.
static constexpr int64_t kBankAccesses = 8;

/// Returns the tiling of `step`, or the likely one if it has no schedule yet.
static Tiling getTiling(const Step &step) {
  if (step.schedule)
    return step.schedule.getTiling().value_or(Tiling());
  return {.core = !step.isCopy && canUseMatrixUnit(step.workload)
                      ? graph::Core::Matrix
                      : graph::Core::Fma};
}

/// Returns the step that takes over the reading of the input of `reader`.
static Step promoteInput(Step &reader, size_t position) {
  Workload &product = reader.workload;
  // Unless its reader rounds to halves anyway, a tile is as precise as its
  // source.
  Type type = getElementType(product.op->getOperand(0));
  if (type.isF32() &&
      (product.input.type.isF16() || getTiling(reader).multipliesHalves()))
    type = mlir::Float16Type::get(type.getContext());
  Access tile{.isTile = true, .type = type};
  Shape shape = product.shape.getInputShape();
  return {.workload = {.target = product.target,
                       .op = product.op,
                       .shape = ConvShape::depthwise(shape, shape),
                       .input = std::exchange(product.input, tile),
                       .output = tile,
                       .elementBits = product.elementBits,
                       .weightBits = 0,
                       .reader = position,
                       .enclosingItems = product.enclosingItems},
          .isCopy = true};
}

Steps::Steps(const Workload &root, int64_t items, ArrayRef<Attribute> ops,
             ArrayRef<int64_t> promote)
    : items(items) {
  SmallVector<size_t> positions;
  for (auto [i, schedule] : llvm::enumerate(ops)) {
    Step step{.workload = *getOp(root, i),
              .schedule = llvm::cast_or_null<Schedule>(schedule)};
    step.workload.producers.clear();
    step.workload.enclosingItems = items;
    step.workload.isPinned = root.isPinned;
    if (llvm::is_contained(promote, i))
      steps.push_back(promoteInput(step, i));
    positions.push_back(steps.size());
    steps.push_back(std::move(step));
  }
  for (Step &step : llvm::drop_end(steps))
    step.workload.reader = positions[step.workload.reader];
}

Steps::Steps(const Workload &root, TileAndFuseAttr schedule)
    : Steps(root, schedule.getItems(), schedule.getOps().getValue(),
            getPromoted(schedule)) {}

int64_t Steps::getLocalLimit() const {
  return steps.front().workload.target->getLocalBytes(
      llvm::any_of(steps, [](const Step &step) {
        return getTiling(step).usesPackedTypes();
      }));
}

bool Steps::cutsNorm() const {
  for (const Step &step : steps) {
    auto norm = dyn_cast<graph::NormalizeOp>(step.workload.op);
    if (!norm)
      continue;
    Shape shape = step.workload.shape.getResultShape();
    Shape block = graph::isOverMatrices(norm) ? Shape{1, shape[kC], 1, 1}
                                              : norm.getBlock();
    for (auto [span, length, size] :
         llvm::zip_equal(step.computed, block, shape))
      if (span.step % length != 0 || span.start % length != 0 ||
          (span.extent % length != 0 && span.extent < size))
        return true;
  }
  return false;
}

/// Returns the part of its input that `shape` reads to compute `box`.
static Box getInputBox(const ConvShape &shape, Box box) {
  // Unless each output reads its own channel, it may read any.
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
/// One access moves `vector` elements.
static std::array<int64_t, 4> choosePitches(const Box &held,
                                            const Box &computed,
                                            const ConvShape *reader,
                                            int64_t vector) {
  int64_t channels = held[kC].extent;
  // An odd number of accesses to a pixel steps through all the banks.
  std::array<int64_t, 4> pitches = {
      0, 1, 0, channels % (2 * vector) == 0 ? channels + vector : channels};
  bool isDense = reader && reader->groups == 1 &&
                 reader->window.strides == Window().strides &&
                 channels % vector == 0;
  for (auto [outer, inner] : {std::pair(kH, kW), {kN, kH}}) {
    int64_t least = std::min(held[inner].extent * pitches[inner], kMaxElements);
    int64_t wanted = computed[inner].extent * pitches[inner];
    pitches[outer] =
        least + (isDense && held[outer].extent > 1
                     ? llvm::mod(wanted - least, kBankAccesses * vector)
                     : 0);
  }
  return pitches;
}

void Steps::place(ArrayRef<int64_t> tile) {
  Step &last = steps.back();
  for (auto [axis, size] :
       llvm::enumerate(last.workload.shape.getResultShape())) {
    grid.push_back(ceilDiv(size, tile[axis]));
    last.computed[axis] =
        tile[axis] < size ? Span{tile[axis], 0, tile[axis]}
                          : Span{0, 0, axis == kC ? roundUp(size, 4) : size};
  }

  Arena pool(kBankAccesses * kAccessBytes);
  for (size_t i = steps.size() - 1; i-- > 0;) {
    Step &step = steps[i];
    const Workload &workload = step.workload;
    const Step &reader = steps[workload.reader];
    const ConvShape *window =
        workload.feedsEpilogue ? nullptr : &reader.workload.shape;
    int64_t elementBytes = workload.output.type.getIntOrFloatBitWidth() / 8;
    step.held =
        window ? getInputBox(*window, reader.computed) : reader.computed;
    step.held[kC].extent = padChannels(step.held[kC].extent, elementBytes);
    step.computed = clip(step.held, workload.shape.getResultShape());
    step.pitches = choosePitches(step.held, reader.computed, window,
                                 kAccessBytes / elementBytes);
    int64_t size = countElements({step.held[kN].extent, step.pitches[kN]});
    step.place = pool.allocate(std::min(size, kMaxElements) * elementBytes, i,
                               workload.reader);
  }
  for (auto [i, step] : llvm::enumerate(steps)) {
    step.workload.box = getExtents(step.computed);
    step.scratchPlace = pool.allocate(
        step.schedule ? step.schedule.getWork(step.workload).localBytes : 0, i,
        i);
  }
  localBytes = pool.getSize();
}
