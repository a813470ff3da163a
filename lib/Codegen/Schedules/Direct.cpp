//===- Direct.cpp - Register tiles fed from global memory -----------------===//
//
// A work-item holds a block of output channels, rows and columns, and walks the
// filter. Pointwise, depthwise, grouped and fully connected layers are this
// same loop nest: the views see which outputs share an input, and load it once.
//
//===----------------------------------------------------------------------===//

#include "Distribution.h"

#include "convc/Codegen/MultiplyCore.h"

using namespace convc;
using namespace convc::codegen;
using graph::ConvShape;
using graph::Schedule;

/// Returns the vectors of the tile whose first pixel is `corner`.
static SmallVector<Lanes, 0> getTile(const ConvGrid &grid, const Coords &origin,
                                     const Coords &corner) {
  const Schedule &schedule = grid.schedule;
  Shape extents = {1, schedule.tile.channels, schedule.tile.rows,
                   schedule.tile.columns};
  int64_t axis = schedule.isPlanar() ? kW : kC;
  int64_t width = schedule.isPlanar() ? 4 : schedule.getChannelWidth();
  SmallVector<Lanes, 0> tile;
  forEachPosition(
      {extents[kH], extents[kW], extents[kC]}, [&](ArrayRef<int64_t> at) {
        if (at[axis == kW ? 1 : 2] % width != 0)
          return;
        tile.push_back(
            getLanes({origin[kN] + corner[0],
                      grid.firstChannel + grid.getChannelInBlock(at[2]),
                      origin[kH] + corner[1] * extents[kH] + at[0],
                      origin[kW] + corner[2] * extents[kW] + at[1]},
                     axis, width));
      });
  return tile;
}

static void generateTile(const Stage &stage, const ConvGrid &grid,
                         graph::Conv2DOp op, const View &weights) {
  KernelBuilder &b = stage.b;
  const ConvShape &shape = grid.shape, &boxed = grid.boxed;
  const Schedule &schedule = grid.schedule;
  const graph::Window &window = shape.window;

  // Spare work-items repeat the last tile, so that none leaves before a
  // barrier.
  Shape tiles = {boxed.batch, ceilDiv(boxed.height, schedule.tile.rows),
                 ceilDiv(boxed.width, schedule.tile.columns)};
  Index number = grid.pixelBlock * schedule.workgroup.pixels + grid.pixelItem;
  Coords corner = b.split(b.min(number, countElements(tiles) - 1, "tile"),
                          tiles, {"n", "tile_y", "tile_x"});
  SmallVector<Lanes, 0> tile = getTile(grid, stage.box.origin, corner);

  Contraction factors{stage.input, weights,
                      [&](const Coords &at, const Tap &tap) -> Coords {
                        return {at[kN],
                                grid.getInputChannel(at[kC], tap.channel),
                                window.locate(0, at[kH], tap.row),
                                window.locate(1, at[kW], tap.column)};
                      },
                      [](const Coords &at, const Tap &tap) -> Coords {
                        return {at[kC], tap.channel, tap.row, tap.column};
                      }};
  std::unique_ptr<MultiplyCore> core =
      MultiplyCore::create(b, op, stage.target, grid.lane);

  // Adds `count` input channels from `first`, at every tap of the window.
  auto [rows, columns] = schedule.getUnrolledWindow(shape);
  auto addChannels = [&](const Index &first, int64_t count,
                         ArrayRef<Val> sums) {
    return b.loop(
        window.size[0] / rows, "ky", sums,
        [&](const Index &y, const Vals &sums) {
          return b.loop(
              window.size[1] / columns, "kx", sums,
              [&](const Index &x, Vals sums) {
                SmallVector<Tap, 0> taps;
                forEachPosition(
                    {rows, columns, count}, [&](ArrayRef<int64_t> at) {
                      taps.push_back({first + at[2], y + at[0], x + at[1]});
                    });
                return core->accumulate(factors, tile, taps, std::move(sums));
              });
        });
  };

  int64_t stride = schedule.depth * schedule.workgroup.sum;
  int64_t steps = shape.getGroupInputs() / stride;
  int64_t rest = shape.getGroupInputs() % stride;
  Index own = grid.sumItem * schedule.depth;
  Vals sums =
      b.loop(steps, "step", core->begin(tile),
             [&](const Index &step, const Vals &sums) {
               return addChannels(step * stride + own, schedule.depth, sums);
             });
  if (rest > 0)
    sums =
        addChannels(own + steps * stride, std::min(rest, schedule.depth), sums);
  grid.finish(stage, tile, sums, Predicate::less(number, countElements(tiles)));
}

void codegen::generateDirect(const Stage &stage, graph::Conv2DOp op,
                             const View &weights) {
  ConvGrid::run(
      stage, op, stage.output.getView().getOrder().itemAxis == kC,
      [&](const ConvGrid &grid) { generateTile(stage, grid, op, weights); });
}
