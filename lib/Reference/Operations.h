//===- Operations.h - The reference's operations --------------------------===//

#ifndef CONVC_LIB_REFERENCE_OPERATIONS_H
#define CONVC_LIB_REFERENCE_OPERATIONS_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

namespace convc::reference {

using graph::HostTensor;
using Operands = ArrayRef<HostTensor>;

/// Walks the positions of a shape, and an offset into each of several tensors.
class StridedWalk {
public:
  explicit StridedWalk(ArrayRef<int64_t> shape) : shape(shape) {}

  /// Adds a tensor of `extents`, whose position is the linear `map` of ours.
  StridedWalk &add(mlir::AffineMap map, ArrayRef<int64_t> extents);

  /// Calls `visit(offset, offsets)` for each position, in row-major order.
  template <typename Visit>
  void run(Visit visit) const {
    int64_t count = countElements(shape);
    Shape position(shape.size(), 0), offsets = starts;
    for (int64_t offset = 0; offset < count; ++offset) {
      visit(offset, ArrayRef<int64_t>(offsets));
      for (size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] == 1)
          continue;
        bool wraps = ++position[axis] == shape[axis];
        for (size_t i = 0; i < offsets.size(); ++i)
          offsets[i] += strides[i][axis] * (wraps ? 1 - shape[axis] : 1);
        if (!wraps)
          break;
        position[axis] = 0;
      }
    }
  }

private:
  Shape shape, starts;
  SmallVector<Shape> strides;
};

/// Returns the walk over `result`, and over operands that broadcast to it.
StridedWalk walkBroadcast(Operands in, const HostTensor &result);

/// Combines two integers. As in kernels, a result wraps, and a divisor of zero
/// counts as one.
int64_t combine(graph::Operator kind, int64_t a, int64_t b);

/// Returns whether `evaluateEpilogue` knows each operation of `epilogue`.
bool canInterpret(Region &epilogue);

/// Applies `function` to each element of `tensor`.
void activate(graph::ActivationAttr function, const HostTensor &tensor);

// Each function fills `result`, which has the type of the operation's result
// and starts as zeros.
void evaluateElementwise(Operation *op, Operands in, const HostTensor &result);
void evaluateView(Operation *op, Operands in, const HostTensor &result);
void evaluateCompute(Operation *op, Operands in, const HostTensor &result);
void evaluateEpilogue(Region &epilogue, Operands in, const HostTensor &result);
void findTop(graph::TopKOp op, const HostTensor &input,
             const HostTensor &result);
void suppress(graph::SuppressOp op, Operands in, const HostTensor &result);
void recur(graph::RecurOp op, Operands in, const HostTensor &result);

} // namespace convc::reference

#endif // CONVC_LIB_REFERENCE_OPERATIONS_H
