//===- Demand.h - How much of each tensor a size needs --------------------===//

#ifndef CONVC_LIB_SCHEDULES_TRANSFORMS_DEMAND_H
#define CONVC_LIB_SCHEDULES_TRANSFORMS_DEMAND_H

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Dialect/Graph/IR/Sizes.h"

namespace convc::schedule {

/// Goes back from the outputs of a model of kernels. What is needed of a tensor
/// lies in a box at its origin, whose extents depend on the inputs' lengths.
class Demand {
public:
  Demand(mlir::func::FuncOp model, graph::Sizes &sizes);

  /// Returns the box that holds all that is needed of any result of `kernel`.
  Extents get(graph::KernelOp kernel) const;

private:
  Extents get(Value tensor) const;
  void add(Value tensor, Extents box);
  void addBroadcast(Value operand, ArrayRef<Extent> box);
  void addViewed(Value source, mlir::AffineMap map, ArrayRef<Extent> box);
  void visit(Block &block);
  void visit(Operation *op, const Extents &box);
  void visit(graph::GatherOp op, const Extents &box);
  void visit(graph::ComputeOp op, const Extents &box);
  Extents clip(graph::ComputeOp op, Extents box,
               SmallVectorImpl<Value> &masks) const;

  ExtentPool pool;
  /// The value of each step of the sizes.
  std::vector<Extent> extents;
  DenseMap<Value, Extents> boxes;
  /// The runtime's input of masks, and the extent of each by its start.
  Value maskInput;
  std::map<int64_t, Extent> maskExtents;
};

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_TRANSFORMS_DEMAND_H
