//===- TileAndFuse.h - Several operations in one work-group ---------------===//
//
// A work-group computes one tile of the kernel's result. Before that, it
// computes the tile of each local tensor that this needs, one step after
// another. Tiles overlap where a window has a halo, so neighbouring work-groups
// repeat some work.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_SCHEDULES_TILEANDFUSE_TILEANDFUSE_H
#define CONVC_LIB_SCHEDULES_TILEANDFUSE_TILEANDFUSE_H

#include "Parameters.h"

#define GET_ATTRDEF_CLASSES
#include "TileAndFuse/Attrs.h.inc"

namespace convc::schedule::fused {

/// Returns the workload of operation number `i`.
inline const Workload *getOp(const Workload &root, size_t i) {
  return i < root.producers.size() ? &root.producers[i] : &root;
}

inline ArrayRef<int64_t> getPromoted(TileAndFuseAttr schedule) {
  mlir::DenseI64ArrayAttr list = schedule.getPromote();
  return list ? list.asArrayRef() : ArrayRef<int64_t>();
}

/// A range of one axis, which starts `step` later in each next work-group.
struct Span {
  int64_t step = 0, start = 0, extent = 1;
};

/// The batch, channels, rows and columns that a work-group has.
using Box = std::array<Span, 4>;

/// Returns the size of `box`.
inline std::array<int64_t, 4> getExtents(const Box &box) {
  return {box[kN].extent, box[kC].extent, box[kH].extent, box[kW].extent};
}

/// What a work-group does between two barriers.
struct Step {
  /// Its `reader` counts steps.
  Workload workload;
  /// Whether it only copies the next step's input to local memory. The others
  /// have a schedule, once that is chosen.
  bool isCopy = false;
  Schedule schedule;

  /// What its reader reads, and what it computes of that. The rest is padding.
  Box held, computed;
  /// The distances between the tile's neighbours along each axis.
  std::array<int64_t, 4> pitches = {};
  /// Where the tile and the schedule's own arrays are in local memory.
  int64_t place = 0, scratchPlace = 0;
};

/// How a kernel shares out its result, and its local memory.
struct Steps {
  /// Lists the steps of `root`. A schedule of `ops` may be null.
  Steps(const Workload &root, int64_t items, ArrayRef<Attribute> ops,
        ArrayRef<int64_t> promote);
  Steps(const Workload &root, TileAndFuseAttr schedule);

  /// Works out the rest, backwards from the `tile` of the result.
  void place(ArrayRef<int64_t> tile);

  /// Returns whether a work-group lacks elements that a norm needs together.
  bool cutsNorm() const;

  /// Returns the local memory that the target gives these steps.
  int64_t getLocalLimit() const;

  /// Returns the features of a launch with no work yet.
  Features getLaunch() const {
    return {.groups = countElements(grid),
            .items = items,
            .localBytes = localBytes};
  }

  SmallVector<Step, 5> steps;
  int64_t items;
  /// The tiles along each axis of the result.
  Shape grid;
  int64_t localBytes = 0;
};

/// Adds `work`, which is that of one step, to each work-group of `features`.
void addWork(const Workload &workload, const Work &work, Features &features);

} // namespace convc::schedule::fused

#endif // CONVC_LIB_SCHEDULES_TILEANDFUSE_TILEANDFUSE_H
