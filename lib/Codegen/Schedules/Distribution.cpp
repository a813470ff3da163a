//===- Distribution.cpp - Shares work among work-items --------------------===//

#include "Distribution.h"

using namespace convc;
using namespace convc::codegen;

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

VectorGrid::VectorGrid(ArrayRef<int64_t> shape, View::Order order,
                       int64_t width)
    : order(order), width(shape.empty() ? 1 : width),
      axes(llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape)))) {
  std::ranges::stable_partition(
      axes, [&](int64_t axis) { return axis != order.itemAxis; });
  for (int64_t axis : axes)
    extents.push_back(ceilDiv(shape[axis], axis == order.laneAxis ? width : 1));
}

Lanes VectorGrid::locate(KernelBuilder &b, const Index &number,
                         ArrayRef<StringRef> names) const {
  static constexpr StringRef kAxisNames[] = {"n", "c", "y", "x"};
  if (names.empty() && axes.size() == std::size(kAxisNames))
    names = kAxisNames;
  auto ordered = llvm::map_to_vector(axes, [&](int64_t axis) {
    return names.empty() ? StringRef("at") : names[axis];
  });
  Coords first(axes.size());
  for (auto [axis, index] :
       llvm::zip_equal(axes, b.split(number, extents, ordered)))
    first[axis] = index * (axis == order.laneAxis ? width : 1);
  return getLanes(first, order.laneAxis, width);
}

void codegen::forEachVector(const Stage &stage, const Cuboid &box,
                            View::Order order,
                            function_ref<void(const Lanes &)> body,
                            ArrayRef<StringRef> names) {
  KernelBuilder &b = stage.b;
  VectorGrid grid(box.extents, order, order.width);
  int64_t count = grid.getCount();
  // Small launches use small work-groups, to reach every compute unit.
  int64_t items = count < 256 * stage.target.computeUnits ? 64 : 128;
  items =
      stage.host ? 1 : std::min({items, count, stage.target.maxWorkgroupSize});
  stage.run({ceilDiv(count, items), items}, [&](const KernelBuilder::Ids &ids) {
    Index number = ids.group * items + ids.item;
    b.when(Predicate::less(number, count), [&] {
      Lanes offsets = grid.locate(b, b.min(number, count - 1, "number"), names);
      body(mapLanes(offsets,
                    [&](const Coords &at) { return box.fromOffsets(at); }));
    });
  });
}

//===----------------------------------------------------------------------===//
// Teams
//===----------------------------------------------------------------------===//

std::function<Vals()> Teams::combine(KernelBuilder &b, ArrayRef<Val> values,
                                     Val (Val::*join)(Val) const) const {
  if (members == 1)
    return [own = Vals(values)] { return own; };
  int64_t width = values.front().getWidth(), size = std::ssize(values);
  Type type = values.front().getElementType();
  Shape shape = {size, members, count, width};
  std::shared_ptr<View> shared = createLocalView(
      b, shape, countElements(shape), type, "shared",
      [shape](const Coords &at) { return linearize<Index>(at, shape); });
  auto slot = [=, team = team](int64_t i, const Index &owner) {
    return getLanes({i, owner, team, 0}, 3, width);
  };
  auto publish = [&](ArrayRef<Val> own, const Index &owner) {
    for (int64_t i = 0; i < size; ++i)
      shared->store(Fragment{slot(i, owner), own[i]});
  };
  // Joins the values of `total` members, `step` apart.
  auto gather = [=, &b](const Index &first, int64_t step, int64_t total) {
    Vals totals;
    for (int64_t i = 0; i < size; ++i)
      totals.push_back(shared->load(slot(i, first), type));
    return b.loop(total - 1, "other", totals, [&](const Index &j, Vals joined) {
      for (int64_t i = 0; i < size; ++i)
        joined[i] = (joined[i].*
                     join)(shared->load(slot(i, first + (j + 1) * step), type))
                        .named("total");
      return joined;
    });
  };

  publish(values, member);
  b.barrier();
  // A large team first folds into a few members, which costs one more barrier.
  int64_t left = members > 16 && members % 8 == 0 ? 8 : members;
  if (left < members) {
    b.when(Predicate::less(member, left), [&] {
      Index owner = member % left;
      publish(gather(owner, left, members / left), owner);
    });
    b.barrier();
  }
  return [=] { return gather(0, 1, left); };
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

void ConvGrid::run(const Stage &stage, graph::Conv2DOp op, bool channelsFirst,
                   function_ref<void(const ConvGrid &)> body) {
  ConvGrid grid;
  grid.shape = op.getConvShape();
  grid.boxed = grid.shape.withResult(stage.box.extents);
  const graph::Schedule &schedule = grid.schedule =
      op.getScheduleAttr().getValue();
  Stage::Launch launch = {
      schedule.countPixelBlocks(grid.boxed) *
          schedule.countChannelBlocks(grid.boxed),
      schedule.workgroup.getSize(), schedule.synchronizes(),
      schedule.core == graph::Core::Matrix,
      schedule.core == graph::Core::Subgroup ? graph::kSubgroupSize : 1};
  stage.run(launch, [&](const KernelBuilder::Ids &ids) {
    grid.item = ids.item;
    grid.stores = ids.stores;
    grid.placeGroup(stage, ids.group);
    grid.placeItem(stage, channelsFirst || launch.subgroupSize > 1);
    body(grid);
  });
}

void ConvGrid::placeGroup(const Stage &stage, const Index &group) {
  int64_t pixelBlocks = schedule.countPixelBlocks(boxed);
  int64_t channelBlocks = schedule.countChannelBlocks(boxed);
  Shape firstBlocks = {0};
  while ((firstBlocks.back() + channelBlocks) * schedule.getChannelBlock() <
         boxed.channels)
    firstBlocks.push_back(firstBlocks.back() + channelBlocks);
  Index firstBlock =
      stage.b.parameter("first_block", firstBlocks, firstBlocks.back());
  // Work-groups that share pixels run together, while those are in the cache.
  // Groups share nothing, so they take turns.
  int64_t perGroup =
      ceilDiv(shape.getGroupOutputs(), schedule.getChannelBlock());
  int64_t together = !shape.isDepthwise() && channelBlocks % perGroup == 0
                         ? perGroup
                         : channelBlocks;
  Coords block =
      stage.b.split(group, {channelBlocks / together, pixelBlocks, together},
                    {"channel_group", "pixel_block", "channel_block"});
  pixelBlock = block[1];
  firstChannel =
      stage.box.origin[kC] + (firstBlock + block[0] * together + block[2]) *
                                 schedule.getChannelBlock();
}

void ConvGrid::placeItem(const Stage &stage, bool channelsFirst) {
  KernelBuilder &b = stage.b;
  auto [channels, pixels, members] = schedule.workgroup;
  Coords place =
      b.split(item, {members, channels * pixels}, {"sum_item", "team"});
  sumItem = place[0];
  team = place[1];
  if (schedule.core == graph::Core::Matrix) {
    // A wave is a block of work-items, in the order of the unit's sums. Its
    // lane is a symbol of its own, so that the core can take it out again.
    const FragmentLayout &sums = stage.target.matrixSums;
    int64_t lanes = sums.countLanes(), across = sums.countLanes('n'),
            down = sums.countLanes('m');
    lane = b.symbol(b.materialize(item % lanes).named("lane"), 0, lanes - 1);
    auto inWave = [&](char axis) {
      return sums.findHolder(axis, sums.locate<Index>(axis, lane, 0)).first;
    };
    place = b.split(team / lanes, {pixels / down, channels / across},
                    {"pixel_wave", "channel_wave"});
    place = {place[1] * across + inWave('n'), place[0] * down + inWave('m')};
  } else if (channelsFirst) {
    place = b.split(team, {pixels, channels}, {"pixel_item", "channel_item"});
    std::swap(place[0], place[1]);
  } else {
    place = b.split(team, {channels, pixels}, {"channel_item", "pixel_item"});
  }
  channelItem = place[0];
  pixelItem = place[1];
}

Index ConvGrid::getChannelInBlock(int64_t i) const {
  int64_t width = schedule.getChannelWidth();
  return (channelItem + i / width * schedule.workgroup.channels) * width +
         i % width;
}

Index ConvGrid::getInputChannel(const Index &output,
                                const Index &channel) const {
  if (shape.groups == 1)
    return channel;
  return output / shape.getGroupOutputs() * shape.getGroupInputs() + channel;
}

void ConvGrid::finish(const Stage &stage, ArrayRef<Lanes> tile,
                      ArrayRef<Val> sums, const Predicate &guard) const {
  auto [channels, pixels, members] = schedule.workgroup;
  std::function<Vals()> getTotals =
      Teams{channels * pixels, members, team, sumItem}.combine(stage.b, sums,
                                                               &Val::operator+);
  stage.b.when(guard && stores && Predicate::less(sumItem, 1), [&] {
    SmallVector<Fragment, 0> fragments;
    for (auto [lanes, total] : llvm::zip_equal(tile, getTotals()))
      fragments.push_back({lanes, total});
    stage.output.store(fragments);
  });
}
