//===- Distribution.h - Shares work among work-items ----------------------===//

#ifndef CONVC_LIB_CODEGEN_SCHEDULES_DISTRIBUTION_H
#define CONVC_LIB_CODEGEN_SCHEDULES_DISTRIBUTION_H

#include "convc/Codegen/Schedules.h"

namespace convc::codegen {

/// Covers a shape with vectors, numbered so that neighbours are neighbours in
/// memory.
class VectorGrid {
public:
  VectorGrid(ArrayRef<int64_t> shape, View::Order order, int64_t width);

  int64_t getCount() const { return countElements(extents); }
  /// Returns the positions of a vector. Those of the last in a row may leave
  /// the shape.
  Lanes locate(KernelBuilder &b, const Index &number,
               ArrayRef<StringRef> names = {}) const;

private:
  View::Order order;
  int64_t width;
  /// The axes from slowest to fastest, and their lengths in vectors.
  Shape axes, extents;
};

/// Runs one work-item for each vector in `box`, and calls `body` with its
/// positions.
void forEachVector(const Stage &stage, const Cuboid &box, View::Order order,
                   function_ref<void(const Lanes &)> body,
                   ArrayRef<StringRef> names = {});

/// The work-items of a work-group, in teams whose members combine their values.
struct Teams {
  int64_t count, members;
  Index team, member;

  /// Passes `values` through local memory. Returns a function that gives the
  /// team's totals, to be called by the members that need them.
  std::function<Vals()> combine(KernelBuilder &b, ArrayRef<Val> values,
                                Val (Val::*join)(Val) const) const;
};

/// A work-item's place in the launch of a convolution.
class ConvGrid {
public:
  /// Runs `body` in each work-item. Neighbouring ones differ in channels, or in
  /// pixels.
  static void run(const Stage &stage, graph::Conv2DOp op, bool channelsFirst,
                  function_ref<void(const ConvGrid &)> body);

  /// Returns the place of the work-item's `i`th output channel in its block.
  /// Work-items take vectors in turn, so that their accesses are neighbours.
  Index getChannelInBlock(int64_t i) const;
  /// Returns the input channel that `channel` of a filter means for `output`.
  Index getInputChannel(const Index &output, const Index &channel) const;
  /// Adds the sums that work-items share, and stores them where `guard` holds.
  void finish(const Stage &stage, ArrayRef<Lanes> tile, ArrayRef<Val> sums,
              const Predicate &guard) const;

  /// The whole convolution, and its results in the stage's box.
  graph::ConvShape shape, boxed;
  graph::Schedule schedule;
  /// The place in the work-group, and for the matrix core in the wave.
  Index item, lane;

  Index firstChannel, pixelBlock;
  Index channelItem, pixelItem, sumItem;

private:
  void placeGroup(const Stage &stage, const Index &group);
  void placeItem(const Stage &stage, bool channelsFirst);

  Index team;
  Predicate stores;
};

} // namespace convc::codegen

#endif // CONVC_LIB_CODEGEN_SCHEDULES_DISTRIBUTION_H
