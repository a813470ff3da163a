//===- View.h - Tensors as a kernel sees them -----------------------------===//
//
// A schedule names the elements that it wants by their logical coordinates. The
// view works out where they are, which of them one wide access covers, and
// which bounds need checking. So every schedule works with every layout and
// storage.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_CODEGEN_VIEW_H
#define CONVC_CODEGEN_VIEW_H

#include "convc/Codegen/KernelBuilder.h"
#include "convc/Dialect/Graph/IR/Graph.h"

#include <memory>

namespace convc::codegen {

using Coords = SmallVector<Index, 4>;
/// The positions of the lanes of one vector.
using Lanes = SmallVector<Coords, 4>;

/// Returns `width` neighbours along `axis`, from `first`.
Lanes getLanes(const Coords &first, int64_t axis, int64_t width);

/// Returns `transform` of each position.
template <typename Transform>
Lanes mapLanes(ArrayRef<Coords> lanes, Transform transform) {
  return Lanes(llvm::map_range(lanes, transform));
}

/// Returns the position that an index map gives for `at`.
Coords applyMap(mlir::AffineMap map, const Coords &at);

/// A vector of elements, and where they belong.
struct Fragment {
  Lanes lanes;
  Val value;
};

/// A box of a tensor's positions.
struct Cuboid {
  Coords origin;
  Shape extents;

  static Cuboid whole(ArrayRef<int64_t> shape) {
    return {Coords(shape.size()), Shape(shape)};
  }
  /// Convert between positions in the tensor and offsets from the origin.
  Coords toOffsets(const Coords &at) const;
  Coords fromOffsets(const Coords &offsets) const;
  Predicate contains(const Coords &at) const {
    return Predicate::within(toOffsets(at), extents);
  }
};

/// Neighbouring elements of a buffer, which exist where `guard` holds.
struct Address {
  Value buffer;
  StringRef name;
  Index offset;
  Predicate guard;

  bool isLocal() const {
    return cast<kernel::BufferType>(buffer.getType()).getLocal();
  }
};

class View {
public:
  /// One element. If the guard is false, a read gives zero and a write does
  /// nothing; if it is true, the position is within the view's bounds.
  struct Access {
    Coords at;
    Predicate guard;
    bool operator==(const Access &) const = default;
  };

  /// The axes along which memory is contiguous.
  struct Order {
    /// For the lanes of a vector.
    int64_t laneAxis;
    /// For neighbouring work-items.
    int64_t itemAxis;
    /// The lanes that make a full access.
    int64_t width = 4;
  };

  static SmallVector<Predicate> getGuards(ArrayRef<Access> lanes);
  static Lanes getPositions(ArrayRef<Access> lanes);

  View(KernelBuilder &builder, ArrayRef<int64_t> shape)
      : b(builder), shape(shape) {}
  virtual ~View() = default;

  ArrayRef<int64_t> getShape() const { return shape; }
  virtual Order getOrder() const;

  /// Returns the elements at `lanes`, as `type`. Those outside the tensor are
  /// `fill`, and so are all where `guard` is false.
  Val load(ArrayRef<Coords> lanes, Type type, const Predicate &guard = {},
           double fill = 0) const;
  /// Stores the elements that are inside the tensor.
  void store(ArrayRef<Fragment> fragments) const;

  /// Returns the address of `lanes`, if they are one aligned run of `element`s
  /// that a guard or the view's own padding can replace with `fill`.
  std::optional<Address> find(ArrayRef<Coords> lanes, Type element, double fill,
                              const Predicate &guard = {}) const;
  /// Returns two halves or four bytes as one word.
  Val loadWord(ArrayRef<Coords> lanes, Type element, double fill = 0) const;
  /// Returns what the view holds around the tensor, if it holds anything.
  virtual std::optional<double> getPadding() const { return std::nullopt; }

  /// For views that are built on others.
  virtual std::optional<Address> locate(ArrayRef<Access>, Type) const {
    return std::nullopt;
  }

  Val read(ArrayRef<Access> lanes, Type type) const;
  virtual void write(ArrayRef<Access> elements, ArrayRef<Val> values) const;
  /// Returns what an access at `at` must check. Padding that is safe to touch
  /// may pass, which lets whole vectors through at a tensor's edge.
  virtual Predicate getBounds(const Coords &at, bool write) const;

protected:
  virtual Val readLanes(ArrayRef<Access> lanes, Type type) const = 0;

  KernelBuilder &b;
  Shape shape;
};

using ViewPtr = std::unique_ptr<View>;

/// Returns a word whose every `element` is `value`.
Val makeWord(KernelBuilder &b, double value, Type element);

/// Returns the two ends of an asynchronous copy, if one can move these lanes.
std::optional<std::pair<Address, Address>>
findCopy(const View &source, ArrayRef<Coords> from, const Predicate &guard,
         const View &target, ArrayRef<Coords> to, Type element);
void startCopy(KernelBuilder &b, const Address &from, const Address &to,
               double fill);

/// A tensor in one of the plan's buffers or images.
ViewPtr createMemoryView(KernelBuilder &b, ArrayRef<int64_t> shape,
                         graph::MemoryAttr memory, Value handle,
                         StringRef name);

/// A tensor in a new local array of `size`, with elements at `getOffset`.
ViewPtr createLocalView(KernelBuilder &b, ArrayRef<int64_t> shape, int64_t size,
                        Type element, StringRef name,
                        std::function<Index(const Coords &)> getOffset);

/// The `held` part of a tensor in a new local array, channels last. Where that
/// leaves the tensor, it holds `padding`, so that reads need no guard.
ViewPtr createTileView(KernelBuilder &b, ArrayRef<int64_t> shape,
                       const Cuboid &held, std::array<int64_t, 4> pitches,
                       Type element, double padding, StringRef name);
/// A view that ignores what is written outside `box`.
ViewPtr createClippedView(KernelBuilder &b, const View &whole,
                          const Cuboid &box);

/// A tensor whose element at a position is that of `source` at `map` of it.
/// With a `fill`, the map may leave the source.
ViewPtr createMappedView(KernelBuilder &b, ArrayRef<int64_t> shape,
                         const View &source, mlir::AffineMap map,
                         std::optional<double> fill = std::nullopt);

ViewPtr createGatherView(KernelBuilder &b, graph::GatherOp op,
                         const View &source, const View &indices);
ViewPtr createConcatView(KernelBuilder &b, graph::ConcatOp op,
                         ArrayRef<const View *> parts);
/// The result of an inlined operation, computed whenever it is read.
ViewPtr createComputedView(KernelBuilder &b, graph::ComputeOp op,
                           ArrayRef<const View *> operands);

/// The weight readers: packed weights as OIHW, and their codes as floats.
ViewPtr createUnpackedView(KernelBuilder &b, graph::UnpackOp op,
                           const View &data);
ViewPtr createDecodedView(KernelBuilder &b, graph::DecodeOp op,
                          const View &codes, const View &parameters);

} // namespace convc::codegen

#endif // CONVC_CODEGEN_VIEW_H
