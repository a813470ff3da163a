//===- Emit.cpp - The code of several operations in one work-group --------===//
//
// Gives each step its views and its box, and calls its schedule. Between two
// steps are a tile in local memory and a barrier.
//
//===----------------------------------------------------------------------===//

#include "TileAndFuse.h"

#include "convc/Codegen/Distribution.h"
#include "convc/Codegen/Packed.h"
#include "convc/Codegen/Views.h"
#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using namespace convc::schedule::fused;

namespace {
class Emitter {
public:
  Emitter(const Steps &kernel, const Launcher &launcher, KernelViews &views)
      : kernel(kernel), b(launcher.b), launcher(launcher), views(views) {}
  void run();

private:
  Cuboid locate(const Box &box) const;
  const View &addTile(const Step &step);
  void pad(const View &tile, const Cuboid &held, const Cuboid &computed,
           Type type) const;
  void copy(const View &source, const View &tile, const Cuboid &box,
            Type stored) const;
  void emitStep(size_t number, const View &result);

  const Steps &kernel;
  KernelBuilder &b;
  Launcher launcher;
  KernelViews &views;
  /// The work-group's tile, counted along each axis.
  Coords place;
  /// The tile that each step has as its input.
  DenseMap<size_t, const View *> inputs;
};
} // namespace

/// Returns where `box` is for this work-group.
Cuboid Emitter::locate(const Box &box) const {
  Cuboid block{{}, Shape(ArrayRef(getExtents(box)))};
  for (auto [span, number] : llvm::zip_equal(box, place))
    block.origin.push_back(number * span.step + span.start);
  return block;
}

const View &Emitter::addTile(const Step &step) {
  // Its padding is what the reader takes for zero.
  const Workload &workload = step.workload;
  auto reader =
      dyn_cast<graph::ProductOp>(kernel.steps[workload.reader].workload.op);
  int64_t zero =
      reader && !workload.feedsEpilogue ? reader.getZeroPoints()[0] : 0;
  b.placeLocals(step.place);
  const View &tile = views.own(createTileView(
      b, workload.shape.getResultShape(), locate(step.held), step.pitches,
      workload.output.type, static_cast<double>(zero), "tile_values"));
  if (workload.feedsEpilogue)
    views.define(workload.op->getResult(0), tile);
  else
    inputs[workload.reader] = &tile;
  pad(tile, locate(step.held), locate(step.computed),
      graph::getScalarType(workload.output.type));
  return tile;
}

/// Writes the rows and columns of `tile` that its step does not compute. They
/// are outside the tensor, so the view stores its padding whatever it is given.
void Emitter::pad(const View &tile, const Cuboid &held, const Cuboid &computed,
                  Type type) const {
  Cuboid band = held;
  for (Axis axis : {kH, kW}) {
    auto fill = [&](int64_t first, int64_t count) {
      if (count <= 0)
        return;
      Cuboid strip = band;
      strip.origin[axis] = strip.origin[axis] + first;
      strip.extents[axis] = count;
      forEachVector(launcher, strip, tile.getOrder(), [&](const Lanes &lanes) {
        Val zero = b.constant(0, kernel::withWidth(type, std::ssize(lanes)));
        tile.store(Fragment{lanes, zero});
      });
    };
    int64_t before = (computed.origin[axis] - held.origin[axis]).getOffset();
    int64_t end = before + computed.extents[axis];
    fill(0, before);
    fill(end, held.extents[axis] - end);
    // The rows above and below have had the corners.
    band.origin[axis] = computed.origin[axis];
    band.extents[axis] = computed.extents[axis];
  }
}

/// Brings `box` of `source` into `tile`, whose elements are `stored`.
void Emitter::copy(const View &source, const View &tile, const Cuboid &box,
                   Type stored) const {
  // The work-group waits for these reads, so work-items follow the input.
  View::Order order = tile.getOrder();
  order.itemAxis = source.getOrder().itemAxis;
  // Whole accesses of halves or bytes need not pass through registers.
  bool mayBypass =
      !launcher.target.asyncCopy.empty() && !stored.isF32() && order.width > 4;
  if (mayBypass)
    order.width = graph::getAccessWidth(stored);
  std::optional<Copy> asynchronous;
  forEachVector(launcher, box, order, [&](const Lanes &lanes) {
    if (mayBypass)
      asynchronous = Copy::find(source, lanes, {}, tile, lanes, stored);
    if (asynchronous)
      asynchronous->start(b, tile.getPadding().value_or(0));
    else
      tile.store(
          Fragment{lanes, source.load(lanes, graph::getScalarType(stored))});
  });
  if (asynchronous) {
    b.create<kernel::CommitOp>();
    b.create<kernel::AwaitOp>(0);
  }
}

void Emitter::emitStep(size_t number, const View &result) {
  const Step &step = kernel.steps[number];
  const Workload &workload = step.workload;
  auto op = cast<graph::ComputeOp>(workload.op);
  const View *input = inputs.lookup(number);
  if (!input)
    input = &views.getInput(op, *op.getIterationSpace());

  // A schedule's own tiles may overhang the box. An iteration space that is not
  // the result's has tiles of its own, which share no outputs.
  Cuboid box = locate(step.computed);
  const View &clipped =
      result.getShape() == ArrayRef(workload.shape.getResultShape())
          ? views.own(createClippedView(b, result, box))
          : result;
  if (auto whole = cast<graph::KernelOp>(op->getParentOp());
      op == whole.getRoot() && !step.isCopy)
    for (Value further : whole.getYielded().drop_front())
      views.define(
          further,
          views.own(createClippedView(b, views.get(further, "output"), box)),
          "output");
  b.placeLocals(step.scratchPlace);
  if (step.isCopy)
    copy(*input, clipped, box, workload.output.type);
  else
    step.schedule.emitOp(
        workload, {launcher, views, op, workload.shape, *input, clipped, box});
}

void Emitter::run() {
  const Shape &grid = kernel.grid;
  KernelBuilder::Ids ids = b.launch(countElements(grid), kernel.items);
  launcher.enclosing = {ids.item, kernel.items};
  // Work-groups that share pixels run together, while those are in the cache.
  Coords at = b.split(ids.group, {grid[kN], grid[kH], grid[kW], grid[kC]},
                      {"box_n", "box_y", "box_x", "box_c"});
  place = {at[0], at[3], at[1], at[2]};

  size_t last = kernel.steps.size() - 1;
  for (size_t i = 0; i < last; ++i) {
    emitStep(i, addTile(kernel.steps[i]));
    b.barrier();
  }
  const Workload &root = kernel.steps[last].workload;
  emitStep(last, views.getResult(cast<graph::ComputeOp>(root.op), root.shape));
}

void TileAndFuseAttr::emit(const Workload &workload, const Launcher &launcher,
                           KernelViews &views) const {
  Steps kernel(workload, *this);
  kernel.place(getTile());
  Emitter(kernel, launcher, views).run();
}
