//===- ProductGrid.h - Places a product's work-items ----------------------===//
//
// A work-group computes a block of output channels for a block of pixels. Its
// work-items divide both, and may also divide the sum.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_CODEGEN_PRODUCTGRID_H
#define CONVC_CODEGEN_PRODUCTGRID_H

#include "convc/Codegen/MultiplyCore.h"
#include "convc/Codegen/OpEmitter.h"
#include "convc/Support/Limits.h"

namespace convc::codegen {

/// A work-item's place in the launch of a convolution or a contraction.
class ProductGrid {
public:
  ProductGrid(const OpEmitter &emitter, const Tiling &tiling);

  /// Runs `body` in each work-item, of `pixelBlocks` work-groups for each block
  /// of channels. Neighbouring work-items differ in channels if
  /// `channelsFirst`, and else in pixels. With `maxGroups`, the work-groups may
  /// be fewer than the blocks, and `body` calls `forEachBlock`.
  void run(int64_t pixelBlocks, bool channelsFirst, bool hasBarriers,
           function_ref<void()> body, int64_t maxGroups = kMaxElements);
  /// Moves to each of the work-group's blocks in turn, and calls `body`.
  void forEachBlock(function_ref<void(const Index &turn)> body);
  /// Returns the `firstChannel` and the `pixelBlock` of block `number`.
  std::pair<Index, Index> locateBlock(const Index &number) const;

  /// Returns the place of the work-item's `i`th output channel in its block.
  /// Work-items take vectors in turn, so that their accesses are neighbours.
  Index getChannelInBlock(const Index &i) const;

  /// Returns the position in the input that `tap` of `output` reads.
  Coords locateInput(const Coords &output, const Tap &tap) const;

  /// Adds the sums that work-items share, and stores them where `guard` holds.
  void finish(ArrayRef<Lanes> tile, ArrayRef<Val> sums,
              const Predicate &guard = {}) const;
  /// The same, for a tile whose vectors `locate` finds by their numbers. The
  /// work-items that share the sums then each add and store a part of them.
  void finish(function_ref<Lanes(const Index &)> locate,
              ArrayRef<Val> sums) const;

  const OpEmitter &emitter;
  /// The whole iteration space, and its results in the emitter's box.
  graph::ConvShape shape, boxed;
  Tiling tiling;
  std::unique_ptr<MultiplyCore> core;
  /// The blocks of the launch, its work-groups, and this one's number.
  int64_t blocks = 0, groups = 0;
  Index group;
  /// The work-group's first output channel, and the number of its pixel block.
  Index firstChannel, pixelBlock;
  /// The place in the work-group, and the same along its three axes.
  Index item, channelItem, pixelItem, sumItem;

private:
  void placeItem(const WorkItem &self, bool channelsFirst);
  void store(ArrayRef<Lanes> vectors, ArrayRef<Index> numbers,
             ArrayRef<Val> sums, const Predicate &guard) const;

  int64_t pixelBlocks = 0;
  /// The first channel block of the launch.
  Index firstBlock;
  /// Work-items that differ only in `sumItem` are a team.
  Index team;
  Predicate isNeeded;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_PRODUCTGRID_H
