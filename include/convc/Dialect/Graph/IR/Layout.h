//===- Layout.h - Where a tensor's elements lie ---------------------------===//
//
// Each layout is one index function. They take numbers, to pack data on the
// host, and symbols, to read it in a kernel.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_LAYOUT_H
#define CONVC_DIALECT_GRAPH_IR_LAYOUT_H

#include "convc/Dialect/Graph/IR/Graph.h"

namespace convc::graph {

/// The most that one load or store moves.
constexpr int64_t kAccessBytes = 16;
/// The channels in one texel of an image.
constexpr int64_t kTexelChannels = 4;

/// Returns the `element`s that the widest load or store moves.
inline int64_t getAccessWidth(Type element) {
  return kAccessBytes * 8 / element.getIntOrFloatBitWidth();
}

/// Makes `tensor` a row-major buffer of its own element type.
void holdRowMajor(Value tensor);

/// Returns the neighbouring channels that `memory` keeps together, and pads the
/// channel count to a multiple of.
int64_t getChannelBlock(MemoryAttr memory);

/// Returns the axis of `shape` along which `memory` is contiguous.
int64_t getContiguousAxis(MemoryAttr memory, ArrayRef<int64_t> shape);

/// Returns the innermost axis of `shape` that moves `map` along `sourceAxis`,
/// or else the innermost that is longer than one.
int64_t followAxis(mlir::AffineMap map, ArrayRef<int64_t> shape,
                   int64_t sourceAxis);

/// Returns the row-major extents of a buffer that holds `shape`.
Shape getBufferShape(MemoryAttr memory, ArrayRef<int64_t> shape);

/// Returns the offset in a buffer of the element at `at`.
template <typename T>
T getBufferOffset(MemoryAttr memory, ArrayRef<int64_t> shape, ArrayRef<T> at) {
  Shape extents = getBufferShape(memory, shape);
  if (memory.getLayout() == Layout::NCHW)
    return linearize(at, extents);
  if (memory.getLayout() == Layout::NHWC)
    return linearize<T>({at[kN], at[kH], at[kW], at[kC]}, extents);
  int64_t block = getChannelBlock(memory);
  return linearize<T>({at[kN], at[kC] / block, at[kH], at[kW], at[kC] % block},
                      extents);
}

/// A texel, and one of its channels.
template <typename T>
struct ImagePosition {
  T x, y, lane;
};

/// Returns the place in an image of the element at `at`. Columns are the
/// outermost part of x and rows of y, so a tap in the padding falls outside the
/// image, where the sampler reads zero. A row-major image is a matrix of packed
/// weights.
template <typename T>
ImagePosition<T> getImagePosition(MemoryAttr memory, ArrayRef<int64_t> shape,
                                  ArrayRef<T> at) {
  if (memory.getLayout() == Layout::NCHW)
    return {at[1] / kTexelChannels, at[0], at[1] % kTexelChannels};
  int64_t texels = ceilDiv(shape[kC], kTexelChannels);
  // The texels of one pixel that lie side by side; the others lie below them.
  int64_t run = memory.getLayout() == Layout::NHWC
                    ? texels
                    : getChannelBlock(memory) / kTexelChannels;
  T texel = at[kC] / kTexelChannels;
  auto place = delinearize<T>(texel, {ceilDiv(texels, run), run});
  return {(at[kW] * shape[kN] + at[kN]) * run + place[1],
          at[kH] * ceilDiv(texels, run) + place[0], at[kC] % kTexelChannels};
}

/// Returns the width and the height of an image that holds `shape`.
std::array<int64_t, 2> getImageSize(MemoryAttr memory, ArrayRef<int64_t> shape);

/// Returns the row-major extents of OIHW weights of `shape`, once packed.
Shape getPackedShape(PackingAttr packing, ArrayRef<int64_t> shape);

/// Takes a sum's products as registers of `kWidth` each, and those as row-major
/// matrices of `rows` x `columns`. Returns where product `k` goes when each
/// matrix is transposed.
template <typename T>
T transposeRegisters(const T &k, int64_t rows, int64_t columns,
                     int64_t kWidth) {
  T number = k / kWidth, block = number / (rows * columns);
  return ((block * columns + number % columns) * rows +
          number / columns % rows) *
             kWidth +
         k % kWidth;
}

/// Returns the offset in packed weights of output `output` and product `k`.
template <typename T>
T getPackedOffset(PackingAttr packing, ArrayRef<int64_t> packedShape, T output,
                  T k) {
  // A lane of the matrix unit then finds four of its registers in one access.
  if (int64_t kWidth = packing.getKWidth())
    k = transposeRegisters(k, 4, packing.getDepth() / (4 * kWidth), kWidth);
  if (int64_t nWidth = packing.getNWidth())
    output = transposeRegisters(output, 4, 4, nWidth);

  int64_t depth = packedShape[3], width = packedShape[4];
  int64_t block = packedShape[2] * width;
  return linearize<T>({output / block, k / depth, output % block / width,
                       k % depth, output % width},
                      packedShape);
}

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_IR_LAYOUT_H
