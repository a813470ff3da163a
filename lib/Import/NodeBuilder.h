//===- NodeBuilder.h - Builds one of a model's nodes ----------------------===//

#ifndef CONVC_LIB_IMPORT_NODEBUILDER_H
#define CONVC_LIB_IMPORT_NODEBUILDER_H

#include "KnownValues.h"
#include "Ranges/Ranges.h"

#include "convc/Support/Diagnostics.h"

#include "llvm/Support/SaveAndRestore.h"

namespace convc {

/// A builder at the location of one node, with the checks that the operators of
/// every format make.
///
/// A method that finds something wrong fails the builder and returns a harmless
/// value. An operator checks `hasFailed` before it indexes with what it has
/// read or built; after a failure its results are ignored.
class NodeBuilder : public graph::GraphBuilder {
public:
  NodeBuilder(const GraphBuilder &builder, KnownValues &known, Ranges &ranges)
      : GraphBuilder(builder), ranges(ranges), known(known) {}

  MLIRContext *getContext() const { return getBuilder().getContext(); }
  Type getF32() const { return getBuilder().getF32Type(); }
  Type getI32() const { return getBuilder().getI32Type(); }
  Type getI64() const { return getBuilder().getI64Type(); }
  Type getUInt8() const {
    return getBuilder().getIntegerType(8, /*isSigned=*/false);
  }

  /// Fails the node with a formatted message. Returns null.
  template <typename... Ts>
  Value refuse(const char *format, Ts &&...values) {
    fail() << llvm::formatv(format, std::forward<Ts>(values)...).str();
    return nullptr;
  }

  // Each of these calls its subject `name` in an error, and returns whether the
  // builder is still sound.

  bool expectRank(StringRef name, Value tensor, int64_t rank);
  bool expectShape(StringRef name, Value tensor, ArrayRef<int64_t> shape);
  /// Expects `operand` to broadcast to the shape of `to`.
  bool expectBroadcast(StringRef name, Value operand, Value to);
  /// Expects each of `values` to lie from `least` to `kMaxLength`.
  bool expectLengths(StringRef name, ArrayRef<int64_t> values, int64_t least);

  /// Returns `axis` of a tensor of `rank`, counted from the start.
  int64_t resolveAxis(int64_t axis, int64_t rank);

  bool isVariable(Value value) { return known.isVariable(value); }
  /// Returns the content of `value`, unless it depends on the model's inputs.
  std::optional<graph::HostTensor> evaluate(Value value) {
    return known.get(*this, value);
  }
  /// Likewise where the operator can do without it: a costly value is unknown.
  std::optional<graph::HostTensor> evaluateIfCheap(Value value) {
    return known.getIfCheap(value);
  }
  /// Likewise for a table of indices, which may be far larger than a shape.
  std::optional<graph::HostTensor> evaluateTable(Value value) {
    return known.getTable(value);
  }
  /// Returns the content of a list of axes, lengths or the like, called `name`.
  /// Fails unless it is short, and known at compile time.
  std::optional<graph::HostTensor> evaluateList(const Twine &name, Value list);
  /// Likewise for a list that may follow from ranged shapes.
  Extents evaluateExtents(const Twine &name, Value list);

  //===--------------------------------------------------------------------===//
  // Ranges
  //===--------------------------------------------------------------------===//

  Extents getExtents(Value tensor) const { return ranges.get(tensor); }
  /// Gives a tensor that was just made its extents, and the shape of their
  /// maxima.
  Value setExtents(Value tensor, ArrayRef<Extent> extents);
  /// While the result lives, operations see only static shapes, and their
  /// results have no extents.
  [[nodiscard]] llvm::SaveAndRestore<bool> ignoreRanges() {
    return {followsRanges, false};
  }

  // These hold for every size, or else name one. What depends on a count is
  // equal, or the model would fail in any runtime.

  bool expectEqual(StringRef name, Extent expected, Extent found);
  bool expectAtLeast(StringRef name, Extent found, int64_t least);
  bool expectFixed(Extent length);

  /// Notes that the node's operands exist, and its own operations come next.
  void beginNode(bool isAware);
  /// Returns whether the node has made an axis of `length` in `tensor` itself.
  bool hasMade(Value tensor, int64_t length) const;
  /// Fails if a result has a fixed axis for what is ranged in the `operands`.
  void endNode(ArrayRef<Value> operands, ArrayRef<Value> results);

  Ranges &ranges;
  /// Whether the operator's converter is right along ranged axes too.
  bool takesRanges = false;
  /// The factors of each axis that the node has merged.
  std::map<Extent, Extents> mergedAxes;

private:
  Value finish(Operation *op, Value fallback) override;
  std::string describeSample(size_t sample) const;

  KnownValues &known;
  bool followsRanges = true;
  /// The last operation before the node's own, or null.
  Operation *earlier = nullptr;
};

} // namespace convc

#endif // CONVC_LIB_IMPORT_NODEBUILDER_H
