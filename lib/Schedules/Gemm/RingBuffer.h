//===- RingBuffer.h - One factor's steps, in local memory -----------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_RINGBUFFER_H
#define CONVC_LIB_SCHEDULES_GEMM_RINGBUFFER_H

#include "Gemm.h"

#include "convc/Codegen/ProductGrid.h"

namespace convc::schedule {

using codegen::Coords;
using codegen::Index;
using codegen::ProductGrid;
using codegen::View;

/// A ring of stages, each with one step of implicit GEMM's sum. Its coordinates
/// are the stage, a pixel or an output channel of the work-group, and a
/// product.
class RingBuffer {
public:
  /// Returns the source's element for a row and a column of all the steps side
  /// by side, with the condition that it is not padding.
  using Locate =
      std::function<View::Access(const Index &row, const Index &product)>;

  /// Declare the ring of one factor, in the order in which the core reads it.
  static RingBuffer forInput(const ProductGrid &grid, int64_t stages,
                             int64_t pixels, int64_t depth, Locate locate);
  static RingBuffer forWeights(const ProductGrid &grid, int64_t stages,
                               Locate locate);

  const View &getView() const { return *ring; }
  /// Whether any `fetch` so far has started a copy, which must be awaited.
  bool copiesAsynchronously() const { return isAsynchronous; }

  /// Starts to bring this work-item's share of `step`, if `exists` holds.
  void fetch(const Index &step, const codegen::Predicate &exists);
  /// Stores what `fetch` has left in registers.
  void store();

private:
  /// Returns the vectors of one share of a stage, as rows and products.
  using GetShare =
      std::function<SmallVector<codegen::Lanes, 1>(const Coords &share)>;

  RingBuffer(const ProductGrid &grid, int64_t stages, const View &source,
             Locate locate, Type element, double fill)
      : b(grid.emitter.b), grid(grid), stages(stages), source(source),
        locate(std::move(locate)), element(element), fill(fill) {}

  codegen::Val load(ArrayRef<View::Access> lanes) const;

  codegen::KernelBuilder &b;
  const ProductGrid &grid;
  int64_t stages;
  const View &source;
  Locate locate;
  Type element;
  double fill;

  codegen::ViewPtr ring;
  /// A stage is a grid of shares, which the work-items take in turn.
  Shape shares;
  GetShare getShare;
  /// The shares that are in registers.
  SmallVector<SmallVector<codegen::Fragment, 1>, 0> pending;
  bool isAsynchronous = false;
};

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_GEMM_RINGBUFFER_H
