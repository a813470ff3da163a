//===- Tiling.h - How work-items share a product --------------------------===//

#ifndef CONVC_CODEGEN_TILING_H
#define CONVC_CODEGEN_TILING_H

#include "convc/Dialect/Graph/IR/Graph.h"

namespace convc::codegen {

/// The work-items that a subgroup core multiplies with.
constexpr int64_t kSubgroupSize = 16;
/// The waves that a warpgroup core multiplies with.
constexpr int64_t kWarpgroupWaves = 4;

/// The outputs that one work-item holds in registers.
struct Tile {
  int64_t channels = 4, rows = 1, columns = 1;

  int64_t getPixels() const { return rows * columns; }
  int64_t getSize() const { return channels * rows * columns; }
  bool operator==(const Tile &) const = default;
  friend llvm::hash_code hash_value(const Tile &t) {
    return (t.channels * 263 + t.rows) * 269 + t.columns;
  }
};

/// The work-items of one work-group. Those along `sum` share the products of
/// the same outputs, and add their sums in local memory.
struct Workgroup {
  int64_t channels = 1, pixels = 1, sum = 1;

  int64_t getSize() const { return channels * pixels * sum; }
  bool operator==(const Workgroup &) const = default;
  friend llvm::hash_code hash_value(const Workgroup &w) {
    return (w.channels * 4099 + w.pixels) * 4111 + w.sum;
  }
};

/// The parameters that all the schedules of a convolution or a contraction
/// have. The cost model and the generator both count with these functions, so
/// they agree.
struct Tiling {
  Tile tile;
  Workgroup workgroup;
  /// How much of the sum one loop iteration covers.
  int64_t depth = 4;
  /// The launches that share the output channels, to bound the work of each.
  int64_t launches = 1;
  graph::Core core = graph::Core::Fma;
  /// Whether to multiply in half precision.
  bool half = false;

  /// The output channels of one work-group.
  int64_t getChannelBlock() const { return tile.channels * workgroup.channels; }
  /// The output pixels of one work-group.
  int64_t getPixelBlock() const { return tile.getPixels() * workgroup.pixels; }
  /// The neighbouring output channels that a work-item holds in one vector.
  int64_t getChannelWidth() const {
    if (core == graph::Core::Subgroup)
      return 1;
    if (usesPackedTypes())
      return std::min<int64_t>(tile.channels & -tile.channels, 8);
    return std::min<int64_t>(tile.channels, 4);
  }
  /// The work-groups of one launch that cover the channels of `shape`.
  int64_t countChannelBlocks(const graph::ConvShape &shape) const {
    return ceilDiv(ceilDiv(shape.channels, getChannelBlock()), launches);
  }
  /// The local memory in which work-items that share sums publish their tiles.
  int64_t getSharedSumBytes() const {
    return workgroup.sum > 1 ? workgroup.getSize() * tile.getSize() * 4 : 0;
  }
  bool usesMatrixUnit() const {
    return core == graph::Core::Matrix || core == graph::Core::Warpgroup;
  }
  /// Whether the factors are two halves or four bytes to a 32-bit register.
  bool usesPackedTypes() const {
    return usesMatrixUnit() || core == graph::Core::Packed;
  }
  /// Whether float factors are rounded to halves.
  bool multipliesHalves() const { return half || usesPackedTypes(); }
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_TILING_H
