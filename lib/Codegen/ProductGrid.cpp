//===- ProductGrid.cpp - Places a product's work-items --------------------===//

#include "convc/Codegen/ProductGrid.h"

#include "convc/Codegen/Distribution.h"

using namespace convc;
using namespace convc::codegen;

ProductGrid::ProductGrid(const OpEmitter &emitter, const Tiling &tiling)
    : emitter(emitter), shape(emitter.space),
      boxed(shape.withResult(emitter.box.extents)), tiling(tiling),
      core(MultiplyCore::create(emitter.b, cast<graph::ProductOp>(emitter.op),
                                tiling, emitter.target, !emitter.enclosing)) {}

void ProductGrid::run(int64_t pixelBlocks, bool channelsFirst, bool hasBarriers,
                      function_ref<void()> body) {
  Launch launch = {.groups = pixelBlocks * tiling.countChannelBlocks(boxed),
                   .items = tiling.workgroup.getSize(),
                   .synchronizes = hasBarriers || tiling.workgroup.sum > 1,
                   .needsEveryItem = core->hasBarriers(),
                   .subgroupSize = core->getSubgroupSize()};
  emitter.run(launch, [&](const WorkItem &self) {
    placeGroup(self.group, pixelBlocks);
    placeItem(self, channelsFirst);
    body();
  });
}

void ProductGrid::placeGroup(const Index &group, int64_t pixelBlocks) {
  int64_t channelBlocks = tiling.countChannelBlocks(boxed);
  // Each of the schedule's `launches` takes its own run of channel blocks.
  Shape firstBlocks;
  for (int64_t first = 0; first * tiling.getChannelBlock() < boxed.channels;
       first += channelBlocks)
    firstBlocks.push_back(first);
  Index firstBlock =
      emitter.b.parameter("first_block", firstBlocks, firstBlocks.back());
  // Work-groups that share pixels run together, while those are in the cache.
  // A convolution's groups share no input, so one follows another.
  int64_t perGroup = ceilDiv(shape.getGroupOutputs(), tiling.getChannelBlock());
  int64_t together = !shape.isDepthwise() && channelBlocks % perGroup == 0
                         ? perGroup
                         : channelBlocks;
  Coords block =
      emitter.b.split(group, {channelBlocks / together, pixelBlocks, together},
                      {"channel_group", "pixel_block", "channel_block"});
  pixelBlock = block[1];
  firstChannel =
      emitter.box.origin[kC] +
      (firstBlock + block[0] * together + block[2]) * tiling.getChannelBlock();
}

void ProductGrid::placeItem(const WorkItem &self, bool channelsFirst) {
  item = self.item;
  isNeeded = self.isNeeded;
  auto [channels, pixels, members] = tiling.workgroup;
  Coords place =
      emitter.b.split(item, {members, channels * pixels}, {"sum_item", "team"});
  sumItem = place[0];
  team = place[1];
  auto [channel, pixel] = core->placeItem(item, team, channelsFirst);
  channelItem = channel;
  pixelItem = pixel;
}

Index ProductGrid::getChannelInBlock(int64_t i) const {
  int64_t width = tiling.getChannelWidth();
  return (channelItem + i / width * core->getChannelTeam()) * width + i % width;
}

Coords ProductGrid::locateInput(const Coords &output, const Tap &tap) const {
  Index group = shape.groups == 1 ? 0 : output[kC] / shape.getGroupOutputs();
  return {output[kN], group * shape.getGroupInputs() + tap.channel,
          shape.window.locate(0, output[kH], tap.row),
          shape.window.locate(1, output[kW], tap.column)};
}

void ProductGrid::finish(ArrayRef<Lanes> tile, ArrayRef<Val> sums,
                         const Predicate &guard) const {
  auto [channels, pixels, members] = tiling.workgroup;
  Teams teams = {channels * pixels, members, team, sumItem};
  std::function<Vals()> getTotals =
      teams.combine(emitter.b, sums, &Val::operator+);
  emitter.b.when(guard && isNeeded && Predicate::less(sumItem, 1), [&] {
    SmallVector<Fragment, 0> fragments;
    for (auto [lanes, total] : llvm::zip_equal(tile, getTotals()))
      fragments.push_back({lanes, total});
    emitter.output.store(fragments);
  });
}
