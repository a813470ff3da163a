//===- Distribution.h - Shares work among work-items ----------------------===//

#ifndef CONVC_CODEGEN_DISTRIBUTION_H
#define CONVC_CODEGEN_DISTRIBUTION_H

#include "convc/Codegen/OpEmitter.h"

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
/// positions. `names` are for the coordinates along each axis.
void forEachVector(const Launcher &launcher, const Cuboid &box,
                   View::Order order, function_ref<void(const Lanes &)> body,
                   ArrayRef<StringRef> names = {});

/// Makes one value of two: a sum, a maximum or a minimum.
using Join = Val (Val::*)(Val) const;

/// Joins all the lanes of `vectors`.
Val joinLanes(ArrayRef<Val> vectors, Join join);

/// The work-items of a work-group, in teams whose members combine their values.
struct Teams {
  int64_t count, members;
  /// This work-item's place.
  Index team, member;

  /// Sets that from `item`. Neighbours are of one team if `membersFirst`.
  void place(KernelBuilder &b, const Index &item, bool membersFirst);

  /// Passes `values` through local memory. Returns a function that gives the
  /// team's totals, to be called by the members that need them. Those are of
  /// the values of the `wanted` numbers, or else of all.
  std::function<Vals()> combine(KernelBuilder &b, ArrayRef<Val> values,
                                Join join, ArrayRef<Index> wanted = {}) const;
};

/// The local memory through which a work-item passes its partial results: a
/// vector of up to eight floats.
constexpr int64_t kItemBytes = 32;

/// Returns the size of the largest work-group of teams, up to `wanted`, that
/// `target` allows. It is a power of two.
int64_t getTeamItems(const Target &target, int64_t wanted);

/// Returns a new local array of `size` elements, as a tensor of one axis.
ViewPtr createLocalArray(KernelBuilder &b, int64_t size, Type element,
                         StringRef name);

/// Returns a quotient that `op` computes, as exactly as that asks for.
Val divide(Operation *op, Val dividend, Val divisor);
/// Returns the mean of `count` numbers that `op` has added up to `total`.
Val average(Operation *op, Val total, int64_t count);

} // namespace convc::codegen

#endif // CONVC_CODEGEN_DISTRIBUTION_H
