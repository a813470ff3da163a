//===- Encoding.h - From float weights to codes ---------------------------===//

#ifndef CONVC_LIB_PRECISION_ENCODING_H
#define CONVC_LIB_PRECISION_ENCODING_H

#include "convc/Dialect/Graph/IR/GraphBuilder.h"
#include "convc/Precision/Calibration.h"

namespace convc::precision {

/// OIHW weights as unsigned codes, with a scale and an offset for each block:
/// the operands of a `graph.decode`.
struct Encoding {
  Encoding(MLIRContext *context, ArrayRef<int64_t> shape, int64_t block);

  /// Spreads each block's codes evenly from its least weight to its greatest.
  /// Given the `variances` of the input's channels, it then moves them to where
  /// the result's error is least.
  static Encoding fit(const graph::HostTensor &weights,
                      graph::QuantizationAttr quantization,
                      ArrayRef<float> variances);

  /// Calls `encode(first, last)` with each block's range of offsets in the
  /// weights. It writes their codes, and returns their scale and offset.
  void encodeBlocks(
      function_ref<std::pair<double, double>(int64_t, int64_t)> encode) const;

  Value build(graph::GraphBuilder &b, int64_t bits) const;

  graph::HostTensor codes, parameters;
  int64_t block;
};

/// Adds to the result of `op` what it loses on average, for inputs with these
/// `means`, when its OIHW weights go from `exact` to `rounded`.
void correctBias(graph::ProductOp op, const graph::HostTensor &exact,
                 function_ref<double(int64_t)> rounded, ArrayRef<float> means);

} // namespace convc::precision

#endif // CONVC_LIB_PRECISION_ENCODING_H
