//===- Halo.h - Pixels whose taps are a constant apart --------------------===//
//
// Number the results row after row, with a few unused numbers after each row
// and each map, and the padded input likewise. Each tap of a run of pixels is
// then a run of inputs, at a constant distance. So one copy of the run and of
// its halo serves every tap. A wide map is cut into strips to keep the halo
// short, and a strided window has one such run for each phase of its stride.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_HALO_H
#define CONVC_LIB_SCHEDULES_GEMM_HALO_H

#include "convc/Codegen/KernelBuilder.h"
#include "convc/Codegen/MultiplyCore.h"
#include "convc/Dialect/Graph/IR/ConvShape.h"

namespace convc::schedule::gemm {

class Halo {
public:
  using Index = codegen::Index;

  /// A strip has `columns` of the result, and a work-group `block` pixels.
  Halo(const graph::ConvShape &shape, int64_t columns, int64_t block);

  /// Returns the numbers of all the pixels, used or not.
  int64_t countPixels() const { return shape.batch * strips * height * pitch; }
  /// Returns the inputs that a stage holds.
  int64_t countRows() const {
    return countElements(shape.window.strides) * run;
  }

  /// Returns the place of `pixel` in the result, and one outside it for an
  /// unused number.
  codegen::Coords locateOutput(codegen::KernelBuilder &b,
                               const Index &pixel) const;
  /// Returns the place in the input of a `row` of the stage of the block that
  /// begins at pixel `first`.
  codegen::Coords locateInput(codegen::KernelBuilder &b, const Index &first,
                              const Index &row) const;
  /// Returns the row of a stage that `tap` reads for a block's first pixel.
  Index getShift(const codegen::Tap &tap) const;

private:
  codegen::Coords split(codegen::KernelBuilder &b, const Index &pixel) const;

  graph::ConvShape shape;
  int64_t columns, strips;
  /// The numbers along each side of a strip.
  int64_t height, pitch;
  /// The rows of a stage for one phase.
  int64_t run;
};

} // namespace convc::schedule::gemm

#endif // CONVC_LIB_SCHEDULES_GEMM_HALO_H
