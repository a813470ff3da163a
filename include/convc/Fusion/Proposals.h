//===- Proposals.h - Kernels that could be one ----------------------------===//
//
// Fusion proposes regions. One is legal if a schedule accepts it, and the
// selection takes it if it is faster than its members.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_FUSION_PROPOSALS_H
#define CONVC_FUSION_PROPOSALS_H

#include "convc/Schedules/Workload.h"

namespace convc::fusion {

/// A kernel that does the work of several. It stands in the model beside them,
/// unused, until it is accepted or rejected.
struct Proposal {
  enum Kind : uint8_t {
    /// Each passes tiles of its result to the next, through local memory.
    Tiled,
    /// A window, which the 1x1 convolution after it computes as it reads.
    Inlined,
    /// Convolutions of one input, as one with all their output channels.
    Merged,
    /// Maps of the first one's result, as further results of its epilogue.
    Appended
  } kind;
  SmallVector<graph::KernelOp, 3> members;
  graph::KernelOp kernel;

  /// Whether each member is read by the next alone.
  bool isChain() const { return kind == Tiled || kind == Inlined; }
  /// Returns the tensor of a member that each result is like, or stands for.
  SmallVector<Value> getOriginals() const;

  /// Replaces the members with the kernel.
  void accept();
  /// Erases the kernel.
  void reject();
};

/// What fusion asks about a model.
struct Oracle {
  function_ref<const schedule::Workload &(graph::KernelOp)> getWorkload;
  /// Whether nothing requires a tensor to exist, or to be held as it is.
  function_ref<bool(Value)> isFree;
};

/// Returns the proposals among the kernels of `body` that have no schedule.
/// Some of them overlap.
std::vector<Proposal> propose(Block &body, const Oracle &oracle);

/// Returns `producer`, under its schedule, with the maps that rescale its 8-bit
/// codes, where `isOpen` holds. Those never gain from a kernel of their own.
std::optional<Proposal>
proposeRescaling(graph::KernelOp producer,
                 function_ref<bool(graph::KernelOp)> isOpen);

} // namespace convc::fusion

#endif // CONVC_FUSION_PROPOSALS_H
