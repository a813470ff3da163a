//===- ProductGrid.cpp - Places a product's work-items --------------------===//

#include "convc/Codegen/ProductGrid.h"

#include "convc/Codegen/Distribution.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;

ProductGrid::ProductGrid(const OpEmitter &emitter, const Tiling &tiling)
    : emitter(emitter), shape(emitter.space),
      boxed(shape.withResult(emitter.box.extents)), tiling(tiling),
      core(MultiplyCore::create(emitter.b, cast<graph::ProductOp>(emitter.op),
                                tiling, emitter.target, !emitter.enclosing)) {}

void ProductGrid::run(int64_t alongPixels, bool channelsFirst, bool hasBarriers,
                      function_ref<void()> body, int64_t maxGroups) {
  int64_t channelBlocks = tiling.countChannelBlocks(boxed);
  pixelBlocks = alongPixels;
  blocks = pixelBlocks * channelBlocks;
  groups = std::min(blocks, maxGroups);
  Launch launch = {.groups = groups,
                   .items = tiling.workgroup.getSize(),
                   .synchronizes = hasBarriers || tiling.workgroup.sum > 1,
                   .needsEveryItem = core->hasBarriers(),
                   .subgroupSize = core->getSubgroupSize()};
  // Each of the schedule's `launches` takes its own run of channel blocks.
  Shape firstBlocks;
  for (int64_t first = 0; first * tiling.getChannelBlock() < boxed.channels;
       first += channelBlocks)
    firstBlocks.push_back(first);
  emitter.run(launch, [&](const WorkItem &self) {
    firstBlock =
        emitter.b.parameter("first_block", firstBlocks, firstBlocks.back());
    group = self.group;
    std::tie(firstChannel, pixelBlock) = locateBlock(group);
    placeItem(self, channelsFirst);
    body();
  });
}

void ProductGrid::forEachBlock(function_ref<void(const Index &)> body) {
  Index turns = blocks % groups == 0
                    ? blocks / groups
                    : (Index(blocks + groups - 1) - group) / groups;
  emitter.b.loop(turns, "turn", [&](const Index &turn) {
    std::tie(firstChannel, pixelBlock) = locateBlock(group + turn * groups);
    body(turn);
  });
}

std::pair<Index, Index> ProductGrid::locateBlock(const Index &number) const {
  int64_t channelBlocks = blocks / pixelBlocks;
  // Work-groups that share pixels run together, while those are in the cache.
  // A convolution's groups share no input, so one follows another.
  int64_t perGroup = ceilDiv(shape.getGroupOutputs(), tiling.getChannelBlock());
  int64_t together = !shape.isDepthwise() && channelBlocks % perGroup == 0
                         ? perGroup
                         : channelBlocks;
  Coords block =
      emitter.b.split(emitter.b.min(number, blocks - 1, "block"),
                      {channelBlocks / together, pixelBlocks, together},
                      {"channel_group", "pixel_block", "channel_block"});
  return {emitter.box.origin[kC] +
              (firstBlock + block[0] * together + block[2]) *
                  tiling.getChannelBlock(),
          block[1]};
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

Index ProductGrid::getChannelInBlock(const Index &i) const {
  int64_t width = tiling.getChannelWidth();
  return (channelItem + i / width * core->getChannelTeam()) * width + i % width;
}

Coords ProductGrid::locateInput(const Coords &output, const Tap &tap) const {
  Index group = shape.groups == 1 ? 0 : output[kC] / shape.getGroupOutputs();
  return {output[kN], group * shape.getGroupInputs() + tap.channel,
          shape.window.locate(0, output[kH], tap.row),
          shape.window.locate(1, output[kW], tap.column)};
}

/// Stores the totals of the `sums` of these `numbers`, or else of all.
void ProductGrid::store(ArrayRef<Lanes> vectors, ArrayRef<Index> numbers,
                        ArrayRef<Val> sums, const Predicate &guard) const {
  auto [channels, pixels, members] = tiling.workgroup;
  Teams teams = {channels * pixels, members, team, sumItem};
  std::function<Vals()> getTotals =
      teams.combine(emitter.b, sums, &Val::operator+, numbers);
  emitter.b.when(guard && isNeeded, [&] {
    SmallVector<Fragment, 0> fragments;
    for (auto [lanes, total] : llvm::zip_equal(vectors, getTotals()))
      fragments.push_back({lanes, total});
    emitter.output.store(fragments);
  });
}

void ProductGrid::finish(ArrayRef<Lanes> tile, ArrayRef<Val> sums,
                         const Predicate &guard) const {
  store(tile, {}, sums, guard && Predicate::less(sumItem, 1));
}

void ProductGrid::finish(function_ref<Lanes(const Index &)> locate,
                         ArrayRef<Val> sums) const {
  int64_t parts = std::gcd(tiling.workgroup.sum, std::ssize(sums));
  Coords numbers;
  for (int64_t first = 0; first < std::ssize(sums); first += parts)
    numbers.push_back(sumItem % parts + first);
  store(llvm::map_to_vector<0>(numbers, locate), numbers, sums,
        Predicate::less(sumItem, parts));
}
