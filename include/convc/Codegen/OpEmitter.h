//===- OpEmitter.h - One operation's part of a kernel ---------------------===//
//
// A schedule asks for a launch of its own. Alone in a kernel, it gets that
// launch. Among other operations, its work-groups become a loop in the
// work-group that encloses them. The schedule is the same either way.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_CODEGEN_OPEMITTER_H
#define CONVC_CODEGEN_OPEMITTER_H

#include "convc/Codegen/KernelViews.h"
#include "convc/Target/Target.h"

namespace convc::codegen {

/// The work-items that a schedule asks for.
struct Launch {
  int64_t groups, items;
  /// Whether the work-items of a group meet at barriers.
  bool synchronizes = false;
  /// Whether all of an enclosing work-group must run, even with nothing to do.
  bool needsEveryItem = false;
  int64_t subgroupSize = 1;
};

/// A place in a `Launch`.
struct WorkItem {
  Index group, item;
  /// False in one that only repeats another's work, and so must not store.
  Predicate isNeeded = {};
};

/// Runs launches in one kernel.
struct Launcher {
  KernelBuilder &b;
  const Target &target;
  /// Returns a new memory of the plan. Its words start as zeros, and last from
  /// one run to the next.
  function_ref<Value(int64_t words)> allocate;
  /// Whether a run may launch only the first work-groups, so that none should
  /// take on a later one's part.
  bool isLimited = false;
  /// The work-group of a kernel that computes several operations in turn.
  struct Enclosing {
    Index item;
    int64_t items;
  };
  std::optional<Enclosing> enclosing;

  /// Runs `body` in each work-item of `launch`.
  void run(const Launch &launch,
           function_ref<void(const WorkItem &)> body) const;
};

/// What a schedule emits one operation with. It reads `input`, and hands the
/// results in `box` to `output`. The views have the coordinates of `space`.
struct OpEmitter : Launcher {
  OpEmitter(const Launcher &launcher, KernelViews &views, graph::ComputeOp op,
            const graph::ConvShape &space, const View &input,
            const View &result, Cuboid box);

  Operation *op;
  graph::ConvShape space;
  const View &input;
  /// Null unless `op` is a product.
  const View *weights = nullptr;
  Output output;
  Cuboid box;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_OPEMITTER_H
