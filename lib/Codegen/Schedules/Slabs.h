//===- Slabs.h - One factor's steps, in local memory ----------------------===//

#ifndef CONVC_LIB_CODEGEN_SCHEDULES_SLABS_H
#define CONVC_LIB_CODEGEN_SCHEDULES_SLABS_H

#include "Distribution.h"

#include "convc/Codegen/MultiplyCore.h"

namespace convc::codegen {

/// A ring of slabs, each with one step of implicit GEMM's sum. Its coordinates
/// are the slab, a pixel or an output channel of the work-group, and a product.
class Slabs {
public:
  /// Returns the source's element for a pixel or a channel and a product of the
  /// whole sum, with the condition that it is not padding.
  using Locate =
      std::function<View::Access(const Index &row, const Index &product)>;

  static Slabs forInput(const Stage &stage, const ConvGrid &grid,
                        const MultiplyCore &core, Locate locate);
  static Slabs forWeights(const Stage &stage, const ConvGrid &grid,
                          const MultiplyCore &core, const View &weights,
                          Locate locate);

  const View &getView() const { return *ring; }
  bool copiesAsynchronously() const { return isAsynchronous; }

  /// Starts to bring this work-item's share of `step`, if `exists` holds.
  void fetch(const Index &step, const Predicate &exists);
  /// Stores what `fetch` has left in registers.
  void stash();

private:
  /// Returns the vectors of one share of a slab, as rows and products.
  using Deal = std::function<SmallVector<Lanes, 1>(const Coords &share)>;

  Slabs(const Stage &stage, const ConvGrid &grid, const View &source,
        Locate locate, Type element, double fill)
      : b(stage.b), grid(grid), source(source), locate(std::move(locate)),
        element(element), fill(fill) {}

  Val load(ArrayRef<View::Access> lanes) const;

  KernelBuilder &b;
  const ConvGrid &grid;
  const View &source;
  Locate locate;
  Type element;
  double fill;

  ViewPtr ring;
  Shape shares;
  Deal deal;
  SmallVector<SmallVector<Fragment, 1>, 0> pending;
  bool isAsynchronous = false;
};

} // namespace convc::codegen

#endif // CONVC_LIB_CODEGEN_SCHEDULES_SLABS_H
