//===- Halo.cpp - Pixels whose taps are a constant apart ------------------===//

#include "Halo.h"

using namespace convc;
using namespace convc::codegen;
using convc::schedule::gemm::Halo;

/// Returns how many numbers the last tap along `axis` is after the first.
static int64_t getReach(const graph::Window &window, int axis) {
  return (window.getSpan(axis) - 1) / window.strides[axis];
}

/// Returns the unused numbers after a whole side. The padding before the next
/// side serves as the padding after this one.
static int64_t getGap(const graph::Window &window, int axis) {
  int64_t shared = std::min(window.pads[axis], window.pads[axis + 2]);
  return std::max<int64_t>(
      getReach(window, axis) - (window.strides[axis] == 1 ? shared : 0), 0);
}

Halo::Halo(const graph::ConvShape &shape, int64_t wanted, int64_t block)
    : shape(shape), columns(std::min(wanted, shape.width)),
      strips(ceilDiv(shape.width, columns)),
      height(shape.height + getGap(shape.window, 0)),
      pitch(columns + (strips == 1 ? getGap : getReach)(shape.window, 1)),
      // A swizzle repeats after eight rows.
      run(roundUp(block + getReach(shape.window, 0) * pitch +
                      getReach(shape.window, 1),
                  8)) {}

Coords Halo::split(KernelBuilder &b, const Index &pixel) const {
  return b.split(pixel, {shape.batch, strips, height, pitch},
                 {"n", "strip", "y", "x"});
}

Coords Halo::locateOutput(KernelBuilder &b, const Index &pixel) const {
  Coords at = split(b, pixel);
  // The columns after a strip would be the next one's, so they move below it.
  Index below = strips == 1 ? 0 : at[3] / columns * shape.height;
  return {at[0], 0, at[2] + below, at[1] * columns + at[3]};
}

Coords Halo::locateInput(KernelBuilder &b, const Index &first,
                         const Index &row) const {
  const graph::Window &window = shape.window;
  Coords phase = delinearize(row, {window.strides[0], window.strides[1], run});
  Coords at = split(b, first + phase[2]);
  return {at[0], 0, window.locate<Index>(0, at[2], 0) + phase[0],
          window.locate<Index>(1, at[1] * columns + at[3], 0) + phase[1]};
}

Index Halo::getShift(const Tap &tap) const {
  auto [down, across] = shape.window.strides;
  Index y = tap.row * shape.window.dilations[0],
        x = tap.column * shape.window.dilations[1];
  return (y % down * across + x % across) * run + y / down * pitch + x / across;
}
