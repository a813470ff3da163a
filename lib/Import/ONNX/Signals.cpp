//===- Signals.cpp - Fourier transforms and their windows -----------------===//

#include "Operators.h"

#include <numbers>

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// A transform is a product with a matrix, which has the square of its length.
static constexpr int64_t kMaxPoints = 1 << 12;

/// Transforms the next to last axis of `x`. The last has the real part, and may
/// have the imaginary one. Half a spectrum stands for that of a real signal.
static Value transform(Node &n, Value x, int64_t points, bool isInverse,
                       bool isHalf) {
  int64_t axis = getRank(x) - 2, parts = getShape(x).back();
  if (parts != 1 && parts != 2)
    return n.refuse("expected a last axis of 1 or 2, found {0}", parts);
  if (points < 1 || points > kMaxPoints)
    return n.refuse("expected 1 to {0} points, found {1}", kMaxPoints, points);
  int64_t half = points / 2 + 1;
  bool isToReal = isInverse && isHalf;
  int64_t read = std::min(isToReal ? half : points, getShape(x)[axis]);
  Shape matrix = {read, parts, isHalf && !isInverse ? half : points,
                  isToReal ? 1 : 2};
  HostTensor factors({read * parts, matrix[2] * matrix[3]}, n.getF32());
  int64_t offset = 0;
  forEachPosition(matrix, [&](ArrayRef<int64_t> at) {
    double turns = static_cast<double>(at[0] * at[2] % points) /
                   static_cast<double>(points);
    // A quarter turn leads from the real part to the imaginary one.
    turns =
        (isInverse ? turns : -turns) + static_cast<double>(at[1] - at[3]) / 4;
    double copies = isToReal && 2 * at[0] % points != 0 ? 2 : 1;
    factors.set(offset++, copies * std::cos(2 * std::numbers::pi * turns) /
                              (isInverse ? static_cast<double>(points) : 1));
  });
  Shape shape(getShape(x).drop_back(2));
  Value rows = n.reshape(n.slice(x, axis, 0, read),
                         {countElements(shape), read * parts});
  shape.append({matrix[2], matrix[3]});
  return n.reshape(n.matmul(rows, n.constant(factors)), shape);
}

static Value importDFT(Node &n) {
  Value x = n.floatInput();
  int64_t rank = getRank(x);
  int64_t axis = n.getOpset() < 20 ? n.getInt("axis", 1)
                 : n.input(2)      ? n.getInteger(2, "the axis")
                                   : -2;
  axis = n.resolveAxis(axis, rank);
  if (n.hasFailed() || axis == rank - 1)
    return n.refuse(
        "cannot transform the last axis, which has the complex parts");
  bool isInverse = n.getFlag("inverse"), isHalf = n.getFlag("onesided");
  int64_t length = getShape(x)[axis];
  int64_t points = n.input(1)            ? n.getInteger(1, "the length")
                   : isInverse && isHalf ? 2 * (length - 1)
                                         : length;
  auto order = llvm::to_vector(llvm::seq(rank));
  std::swap(order[axis], order[rank - 2]);
  Value result = transform(n, n.transpose(x, order), points, isInverse, isHalf);
  return result ? n.transpose(result, order) : nullptr;
}

static Value importSTFT(Node &n) {
  Value x = n.floatInput(), window = n.floatInput(2);
  if (!window && !n.input(3))
    return n.refuse("expected a window or a frame length");
  int64_t points = window ? countElements(getShape(window))
                          : n.getInteger(3, "the frame length");
  n.expectRank("a signal", x, 3);
  Value frames = n.unfold(x, 1, points, n.getInteger(1, "the frame step"), 1);
  if (window)
    frames = n.mul(frames, n.alongAxis(window, 0, 2));
  return n.hasFailed() ? nullptr
                       : transform(n, frames, points, /*isInverse=*/false,
                                   n.getFlag("onesided", true));
}

/// Returns a window that is a sum of cosines, with these `weights`.
static Value makeWindow(Node &n, ArrayRef<double> weights) {
  int64_t size = n.getInteger(0, "the size");
  DataType type = n.has("output_datatype") ? n.getDataType("output_datatype")
                                           : DataType::of(n.getF32());
  if (!n.expectLengths("a size", size, 1))
    return nullptr;
  auto period =
      static_cast<double>(n.getFlag("periodic", true) ? size : size - 1);
  HostTensor window(size, n.getF32());
  for (int64_t i : llvm::seq(size)) {
    double sum = 0,
           angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    for (auto [harmonic, weight] : llvm::enumerate(weights))
      sum += weight * std::cos(static_cast<double>(harmonic) * angle);
    window.set(i, sum);
  }
  return n.setOutputs(
      {{n.cast(n.constant(window), type.getHeldType(n.getContext())), type}});
}

static Value importBlackmanWindow(Node &n) {
  return makeWindow(n, {0.42, -0.5, 0.08});
}
static Value importHammingWindow(Node &n) {
  return makeWindow(n, {25.0 / 46, -21.0 / 46});
}
static Value importHannWindow(Node &n) { return makeWindow(n, {0.5, -0.5}); }

ArrayRef<OperatorRow> convc::onnx::getSignalOperators() {
  static constexpr OperatorRow rows[] = {
      {"BlackmanWindow", 1, importBlackmanWindow},
      {"DFT", 1, importDFT},
      {"HammingWindow", 1, importHammingWindow},
      {"HannWindow", 1, importHannWindow},
      {"STFT", 2, importSTFT},
  };
  return rows;
}
