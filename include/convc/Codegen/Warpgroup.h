//===- Warpgroup.h - The products of four waves ---------------------------===//

#ifndef CONVC_CODEGEN_WARPGROUP_H
#define CONVC_CODEGEN_WARPGROUP_H

#include "convc/Codegen/View.h"
#include "convc/Dialect/Graph/IR/Layout.h"

#include <numeric>

namespace convc::codegen {

/// Emits batches of `kernel.warpgroup_multiply`, with their fences. No register
/// that a product reads may be written between `arrive` and `await`.
class Warpgroup {
public:
  /// The lanes of a vector of sums.
  static constexpr int64_t kSums = 16;

  explicit Warpgroup(KernelBuilder &b) : b(b) {}

  /// Returns the bytes of a swizzled row, in a matrix whose rows have `length`
  /// vectors. A longer row is cut into parts, each a matrix of its own.
  static int64_t getSwizzle(int64_t length) {
    return std::gcd<int64_t>(length, 8) * graph::kAccessBytes;
  }
  /// Returns the offset of an element in such a matrix of `shape`. A vector has
  /// `width` of them.
  Index place(ArrayRef<int64_t> shape, int64_t width, const Index &row,
              const Index &column) const;

  /// Comes between writing to a stage and the barrier after that.
  void publish() const { fence(kernel::Fence::Publish); }

  /// Returns `values`, computed by now. Inputs must be so before `arrive`.
  Vals pin(Vals values) const {
    for (Val &value : values)
      value = Val(b, b.create<kernel::PinOp>(value));
    return values;
  }
  Vals arrive(Vals sums) const {
    sums = pin(std::move(sums));
    fence(kernel::Fence::Arrive);
    return sums;
  }
  /// Returns the offset of `address`, as the unit counts it.
  Val locate(const Address &address) const {
    return b.materialize(address.offset * address.getType().getElementBytes() /
                         graph::kAccessBytes);
  }
  /// How a product's factors lie, as in `kernel.warpgroup_multiply`.
  struct Layout {
    int64_t pitch = 0, swizzle = 0, weightSwizzle = 0;
    bool isTransposed = false;
  };
  /// Starts to add a product to one row of `sums`.
  void multiply(MutableArrayRef<Val> sums, ArrayRef<Value> inputs,
                const Address &weights, Type element, Layout layout) const;
  void commit() const { fence(kernel::Fence::Commit); }
  /// Waits for all but the latest `pending` batches.
  Vals await(Vals sums, int64_t pending) const {
    fence(kernel::Fence::Await, pending);
    return pin(std::move(sums));
  }

private:
  void fence(kernel::Fence kind, int64_t pending = 0) const {
    b.create<kernel::WarpgroupFenceOp>(kind, pending);
  }

  KernelBuilder &b;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_WARPGROUP_H
