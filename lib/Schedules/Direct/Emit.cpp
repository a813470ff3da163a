//===- Emit.cpp - The code of a register tile -----------------------------===//
//
// A work-item holds a block of output channels, rows and columns, and walks the
// filter. Pointwise, depthwise, grouped and fully connected layers are this
// same loop nest: the views see which outputs share an input, and load it once.
//
//===----------------------------------------------------------------------===//

#include "Direct.h"

#include "convc/Codegen/ProductGrid.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

/// Returns the vectors of the tile at `place` among the box's tiles.
static SmallVector<Lanes, 0> getTile(const ProductGrid &grid,
                                     const Coords &place) {
  const Coords &origin = grid.emitter.box.origin;
  auto [channels, rows, columns] = grid.tiling.tile;
  bool isPlanar = direct::isPlanar(grid.tiling);
  int64_t width = isPlanar ? 4 : grid.tiling.getChannelWidth();
  SmallVector<Lanes, 0> tile;
  for (int64_t y = 0; y < rows; ++y)
    for (int64_t x = 0; x < columns; x += isPlanar ? width : 1)
      for (int64_t c = 0; c < channels; c += isPlanar ? 1 : width)
        tile.push_back(getLanes({origin[kN] + place[0],
                                 grid.firstChannel + grid.getChannelInBlock(c),
                                 origin[kH] + place[1] * rows + y,
                                 origin[kW] + place[2] * columns + x},
                                isPlanar ? kW : kC, width));
  return tile;
}

/// Adds to `sums` the products of `count` input channels from `first`, at every
/// tap of the window. One iteration covers the part that is `unrolled`.
static Vals addChannels(const ProductGrid &grid,
                        std::array<int64_t, 2> unrolled,
                        const Contraction &factors, ArrayRef<Lanes> tile,
                        const Index &first, int64_t count, ArrayRef<Val> sums) {
  KernelBuilder &b = grid.emitter.b;
  auto [height, width] = grid.shape.window.size;
  auto [rows, columns] = unrolled;
  auto addRows = [&](const Index &y, const Vals &outer) {
    return b.loop(
        width / columns, "kx", outer, [&](const Index &x, Vals inner) {
          SmallVector<Tap, 0> taps;
          forEachPosition({rows, columns, count}, [&](ArrayRef<int64_t> at) {
            taps.push_back({first + at[2], y + at[0], x + at[1]});
          });
          return grid.core->accumulate(factors, tile, taps, std::move(inner));
        });
  };
  return b.loop(height / rows, "ky", sums, addRows);
}

static void generateTile(const ProductGrid &grid,
                         std::array<int64_t, 2> unrolled) {
  KernelBuilder &b = grid.emitter.b;
  const Tiling &tiling = grid.tiling;

  // Spare work-items repeat the last tile, so that none leaves before a
  // barrier.
  std::array<int64_t, 3> tiles = direct::getTileGrid(tiling, grid.boxed);
  Index number = grid.pixelBlock * tiling.workgroup.pixels + grid.pixelItem;
  SmallVector<Lanes, 0> tile =
      getTile(grid, b.split(b.min(number, countElements(tiles) - 1, "tile"),
                            tiles, {"n", "tile_y", "tile_x"}));
  Contraction factors{grid.emitter.input, *grid.emitter.weights,
                      std::bind_front(&ProductGrid::locateInput, &grid),
                      [](const Coords &at, const Tap &tap) -> Coords {
                        return {at[kC], tap.channel, tap.row, tap.column};
                      }};

  // In each step, the work-items of a sum take `depth` input channels apiece.
  int64_t stride = tiling.depth * tiling.workgroup.sum;
  int64_t steps = grid.shape.getGroupInputs() / stride;
  int64_t rest = grid.shape.getGroupInputs() % stride;
  Index own = grid.sumItem * tiling.depth;
  Vals sums = grid.core->begin(tile);
  sums =
      b.loop(steps, "step", sums, [&](const Index &step, const Vals &carried) {
        return addChannels(grid, unrolled, factors, tile, step * stride + own,
                           tiling.depth, carried);
      });
  if (rest > 0)
    sums = addChannels(grid, unrolled, factors, tile, own + steps * stride,
                       std::min(rest, tiling.depth), sums);
  grid.finish(tile, grid.core->finish(tile, std::move(sums)),
              Predicate::less(number, countElements(tiles)));
}

void DirectAttr::emitOp(const Workload &workload,
                        const OpEmitter &emitter) const {
  ProductGrid grid(emitter, *getTiling());
  bool channelsFirst = emitter.output.getView().getOrder().itemAxis == kC;
  grid.run(direct::countPixelBlocks(grid.tiling, grid.boxed), channelsFirst,
           /*hasBarriers=*/false, [&] {
             generateTile(grid,
                          direct::getUnrolledWindow(workload, grid.tiling));
           });
}
