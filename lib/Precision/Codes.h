//===- Codes.h - Which tensors can be 8-bit codes -------------------------===//

#ifndef CONVC_LIB_PRECISION_CODES_H
#define CONVC_LIB_PRECISION_CODES_H

#include "convc/Dialect/Graph/IR/Graph.h"

namespace convc::precision {

/// A longer sum of extreme products could overflow 32 bits.
constexpr int64_t kMaxIntegerDepth = 1 << 15;

/// Returns why `op` cannot multiply codes, or an empty string.
StringRef whyNotInteger(graph::ProductOp op);

/// Returns the operands whose elements `tensor` only rearranges, and would
/// rearrange as codes too. There are none if it is computed.
ValueRange getRearranged(Value tensor);

/// Returns the tensors behind all such operations.
SmallVector<Value> findSources(Value tensor);

} // namespace convc::precision

#endif // CONVC_LIB_PRECISION_CODES_H
