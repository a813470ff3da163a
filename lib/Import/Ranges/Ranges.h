//===- Ranges.h - The extents of tensors in an import ---------------------===//
//
// Sizes.h has the form that a model with ranges takes. A NodeBuilder keeps to
// it: after each operation, Rules.cpp finds the result's extents and adds any
// masks.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_IMPORT_RANGES_RANGES_H
#define CONVC_LIB_IMPORT_RANGES_RANGES_H

#include "convc/Dialect/Graph/IR/GraphBuilder.h"
#include "convc/Dialect/Graph/IR/Sizes.h"

#include "llvm/ADT/MapVector.h"

namespace convc {

class NodeBuilder;

/// The elements of a small tensor that follows from shapes, as fractions.
struct Symbols {
  Extents numerators;
  int64_t denominator = 1;
};

/// The positions of the elements that a mask keeps, as `i32`.
struct Kept {
  Value positions;
  Extent count;
};

/// What one import knows beyond the static shapes.
class Ranges {
public:
  /// `dimensions` are cut off at `bounds`, if there are any.
  void declare(ArrayRef<Dimension> dimensions, ArrayRef<int64_t> bounds,
               mlir::func::FuncOp model);
  const ExtentPool &getPool() const { return *pool; }
  /// Returns whether a set of kernels for larger sizes goes with this one.
  bool isCutOff() const;

  //===--------------------------------------------------------------------===//
  // Tensors
  //===--------------------------------------------------------------------===//

  bool isRanged(Value tensor) const { return extents.contains(tensor); }
  Extents get(Value tensor) const;
  /// The static shape must be the maxima of `own`.
  void set(Value tensor, ArrayRef<Extent> own);
  /// Notes that `gather` needs only the elements within `own`, of a tensor of
  /// their maxima that its input is a reshape of.
  void setSource(graph::GatherOp gather, ArrayRef<Extent> own);
  /// Returns an extent up to `bound`, which the device has in an `i32` scalar.
  Extent addCount(Value scalar, Extent bound);

  /// Returns the `i32` scalar of an extent.
  Value getScalar(NodeBuilder &b, Extent extent);
  /// Returns a `ui8` vector of `length`, with ones below `extent`.
  Value getMask(NodeBuilder &b, Extent extent, int64_t length);
  /// Returns `tensor` with `fill` past its extents along `axes`. Where it can,
  /// the operations that computed it do that, and the result is `tensor`.
  Value mask(NodeBuilder &b, Value tensor, ArrayRef<int64_t> axes, double fill);
  /// Notes that `tensor` has `fill` there by its nature.
  void markMasked(Value tensor, int64_t axis, double fill);

  /// The tensors that hold shapes, or arithmetic on them.
  DenseMap<Value, Symbols> symbols;
  /// By the mask. Exporters search one again for each tensor that it indexes.
  DenseMap<Value, Kept> searched;

  //===--------------------------------------------------------------------===//
  // Ports
  //===--------------------------------------------------------------------===//

  /// Returns the extents of `input`. `dimensions` has the dimension of each
  /// axis, or -1.
  Extents getDeclared(Value input, ArrayRef<int64_t> dimensions) const;
  /// Returns the tensor that the dense `argument` holds.
  Value addInput(NodeBuilder &b, Value argument, ArrayRef<int64_t> dimensions);
  /// Returns the next output, made dense.
  Value addOutput(NodeBuilder &b, Value result);
  /// Returns the vector of the counts that the outputs' shapes need, or null.
  Value getCounts(NodeBuilder &b);
  /// Adds the masks and the runtime's inputs, once the model has its results.
  void finish();

private:
  /// What a tensor holds past its extents, along the `axes` of these bits.
  struct Masked {
    double fill = 0;
    uint32_t axes = 0;
    /// Those of them that still need a selection.
    uint32_t pending = 0;
  };
  /// An input of the runtime's, which gains a part for each new extent.
  struct Hidden {
    Value argument;
    /// Where each extent starts, by the extent and its length.
    std::map<std::pair<Extent, int64_t>, int64_t> starts;
    int64_t size = 0;
  };
  struct Placement {
    Value tensor;
    int64_t axis;
    double fill;
    /// Whether it only takes the fill from its operands.
    bool isHoisted = false;
  };

  Value read(graph::GraphBuilder &b, bool isMask, Extent extent,
             int64_t length);
  bool place(const Placement &wanted, SmallVectorImpl<Placement> &found) const;
  bool hoist(const Placement &wanted, SmallVectorImpl<Placement> &found) const;
  void applyMasks();

  mlir::func::FuncOp model;
  std::unique_ptr<ExtentPool> pool;
  graph::Sizes sizes;
  DenseMap<Value, Extents> extents;
  std::map<Extent, Value> scalars;
  llvm::MapVector<Value, Masked> masked;
  Hidden values, masks;
  int64_t counts = 0;
  /// The extents of outputs that only the device knows.
  Extents returned;
};

/// Returns what stands for the result of `op`, which `b` has just made from the
/// largest shapes, once its operands' extents are taken into account.
Value followRanges(NodeBuilder &b, Operation *op);

/// Does the same for an operand that holds symbols. The result is a constant if
/// its elements are.
Value followSymbols(NodeBuilder &b, Operation *op);

/// Returns the extents of runs of axes that each lie in one piece: a ranged
/// axis with the fixed ones after it. Two tensors that agree in these have
/// their elements at the same offsets.
Extents getRuns(ArrayRef<Extent> extents);

} // namespace convc

#endif // CONVC_LIB_IMPORT_RANGES_RANGES_H
