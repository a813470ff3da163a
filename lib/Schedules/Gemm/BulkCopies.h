//===- BulkCopies.h - Stages that one work-item fills ---------------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_BULKCOPIES_H
#define CONVC_LIB_SCHEDULES_GEMM_BULKCOPIES_H

#include "Gemm.h"

#include "convc/Codegen/ProductGrid.h"

namespace convc::schedule::gemm {

/// Fills the stages of a pointwise product with a few bulk copies each, which
/// the first work-item starts. Steps are counted on through all of the
/// work-group's blocks, so the next block's arrive during an epilogue.
class BulkCopies {
public:
  using Index = codegen::Index;

  /// An input whose pixels are rows, a constant `pitch` apart.
  struct Matrix {
    codegen::Address first;
    int64_t pitch;
  };
  /// Returns the input of `grid`, if both of its factors can be copied in bulk.
  static std::optional<Matrix> findInput(const codegen::ProductGrid &grid);

  /// Readies the copies to the rings `inputs` and `weights`.
  BulkCopies(const codegen::ProductGrid &grid, Matrix matrix,
             const codegen::View &inputs, const codegen::View &weights);

  /// Starts to bring step number `count`, if there is one.
  void fetch(const Index &count) const;
  void await(const Index &count) const;

private:
  codegen::Address locateStage(const codegen::View &ring, const Index &count,
                               int64_t row) const;

  codegen::KernelBuilder &b;
  const codegen::ProductGrid &grid;
  Matrix matrix;
  const codegen::View &inputs, &weights;
  int64_t stages, steps;
  /// The copies that bring a stage's inputs, and the pixels of each.
  int64_t boxes, boxRows;
  Value signals, descriptors;
};

} // namespace convc::schedule::gemm

#endif // CONVC_LIB_SCHEDULES_GEMM_BULKCOPIES_H
