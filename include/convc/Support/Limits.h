//===- Limits.h - The most that an input may ask for ----------------------===//
//
// Each limit lies well above real models, and bounds the time, memory or stack
// that a file can take before it is refused. docs/limits.md states them.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_SUPPORT_LIMITS_H
#define CONVC_SUPPORT_LIMITS_H

#include "convc/Support/Shape.h"

namespace convc {

constexpr int64_t kMaxRank = 16;
constexpr int64_t kMaxNodes = 100'000;
/// The graph operations that a model's nodes and constants may expand to.
constexpr int64_t kMaxOperations = 10 * kMaxNodes;
/// Of a window's size, stride or pad, and of an axis that has a table of
/// positions. It keeps the product of two lengths from overflowing.
constexpr int64_t kMaxLength = 1 << 24;
/// Of subgraphs in a model, and of brackets in a text file.
constexpr int64_t kMaxNesting = 64;
/// Of an operand that holds axes, lengths or the like.
constexpr int64_t kMaxListLength = 1 << 16;
/// The elements and products that an importer may compute to learn such lists.
constexpr int64_t kMaxEvaluationSteps = 1 << 22;
/// Likewise for the tables of indices that it can do without.
constexpr int64_t kMaxTableSteps = 1 << 26;
/// Of a loop or a recurrence that is unrolled.
constexpr int64_t kMaxTrips = 1 << 12;
/// Of those that non-maximum suppression chooses from.
constexpr int64_t kMaxBoxes = 1 << 18;

/// Fails if `rank` exceeds `kMaxRank`.
llvm::Error checkRank(size_t rank);

/// Fails if a length is negative, or the elements exceed `kMaxElements`.
llvm::Error checkElements(ArrayRef<int64_t> shape);

/// Applies both checks, as to each tensor of a model. The tensors within a
/// lowered operator may have a higher rank.
llvm::Error checkShape(ArrayRef<int64_t> shape);

/// Fails if `count` exceeds `kMaxNodes`.
llvm::Error checkNodeCount(int64_t count);

/// Fails if the brackets of JSON or MLIR `text` nest too deeply. The parsers of
/// both recurse, and would overflow the stack.
llvm::Error checkNesting(StringRef text);

} // namespace convc

#endif // CONVC_SUPPORT_LIMITS_H
