//===- Direct.h - Register tiles fed from global memory -------------------===//

#ifndef CONVC_LIB_SCHEDULES_DIRECT_DIRECT_H
#define CONVC_LIB_SCHEDULES_DIRECT_DIRECT_H

#include "Products.h"

namespace convc::schedule {
/// The kind of layer that a direct schedule expects.
using Form = graph::Algorithm;
} // namespace convc::schedule

#define GET_ATTRDEF_CLASSES
#include "Direct/Attrs.h.inc"

namespace convc::schedule::direct {

/// Returns whether vectors run along the row instead of the channels.
inline bool isPlanar(const Tiling &tiling) {
  return tiling.core == graph::Core::Fma && tiling.tile.channels < 4 &&
         tiling.tile.columns % 4 == 0;
}

/// Returns the tiles along the batch, rows and columns of `shape`.
inline std::array<int64_t, 3> getTileGrid(const Tiling &tiling,
                                          const graph::ConvShape &shape) {
  return {shape.batch, ceilDiv(shape.height, tiling.tile.rows),
          ceilDiv(shape.width, tiling.tile.columns)};
}

/// Returns the work-groups that cover the pixels of `shape`.
inline int64_t countPixelBlocks(const Tiling &tiling,
                                const graph::ConvShape &shape) {
  auto [batch, rows, columns] = getTileGrid(tiling, shape);
  return ceilDiv(batch * rows * columns, tiling.workgroup.pixels);
}

/// Returns the rows and columns of the window that one iteration covers: all of
/// an axis, or one. Neighbouring outputs share the inputs of an axis that is
/// covered whole.
std::array<int64_t, 2> getUnrolledWindow(const Workload &workload,
                                         const Tiling &tiling);

/// Returns the pixels that one iteration reads, if it covers `unrolled`.
int64_t countPatch(const graph::ConvShape &shape, const Tiling &tiling,
                   std::array<int64_t, 2> unrolled);
/// Returns the registers that hold its inputs and its weights.
double countOperandRegisters(const Workload &workload, const Tiling &tiling,
                             std::array<int64_t, 2> unrolled);

/// Returns whether all of a work-group reads each weight together, and they are
/// few enough for constant memory.
bool hasUniformWeights(const Workload &workload, const Tiling &tiling);

/// Returns why `tiling` cannot compute `workload`, or an empty string.
StringRef whyIllegal(const Workload &workload, Form form, const Tiling &tiling);

} // namespace convc::schedule::direct

#endif // CONVC_LIB_SCHEDULES_DIRECT_DIRECT_H
