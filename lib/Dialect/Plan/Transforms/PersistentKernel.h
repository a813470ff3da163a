//===- PersistentKernel.h - Several dispatches as one kernel --------------===//

#ifndef CONVC_LIB_DIALECT_PLAN_TRANSFORMS_PERSISTENTKERNEL_H
#define CONVC_LIB_DIALECT_PLAN_TRANSFORMS_PERSISTENTKERNEL_H

#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Support/Shape.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "llvm/ADT/SetVector.h"

namespace convc::plan {

/// A dispatch inside a merged one. Each of its work-groups is run by a team of
/// the persistent kernel's work-items, and a tile is what `teams` run side by
/// side.
struct Layer {
  DispatchOp dispatch;
  mlir::func::FuncOp kernel;
  int64_t teams = 1;
  /// The work-items and the local memory of a team.
  int64_t teamItems, teamBytes;

  int64_t getItems() const { return teams * teamItems; }
  int64_t countTiles() const {
    return ceilDiv(DispatchOp(dispatch).getGroupsAttr().getInt(), teams);
  }
  /// Returns whether `earlier` must finish before this uses its `parameter`.
  bool awaits(const Layer &earlier, mlir::BlockArgument parameter) const;
};

/// The local memory through which a work-group learns its next tile.
constexpr int64_t kClaimBytes = 16;

/// Returns the local memory that a team needs to run `kernel`.
int64_t getTeamBytes(mlir::func::FuncOp kernel);

/// Starts the loads of `kernel`, which runs on `memories`, as early as they
/// can.
void hoistLoads(mlir::func::FuncOp kernel, ValueRange memories);

/// Fills `kernel`, which has no body, to run `layers` in `groups` work-groups.
/// Returns its memories, of which `counters` is the first.
SmallVector<Value> buildPersistentKernel(mlir::func::FuncOp kernel,
                                         ArrayRef<Layer> layers, int64_t groups,
                                         Value counters);

} // namespace convc::plan

#endif // CONVC_LIB_DIALECT_PLAN_TRANSFORMS_PERSISTENTKERNEL_H
