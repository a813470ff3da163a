//===- Workload.h - What schedules ask of a kernel ------------------------===//

#ifndef CONVC_SCHEDULES_WORKLOAD_H
#define CONVC_SCHEDULES_WORKLOAD_H

#include "convc/Codegen/Tiling.h"
#include "convc/Dialect/Graph/Transforms/Attention.h"
#include "convc/Target/Target.h"

namespace convc::schedule {

/// How an operation finds its input, or leaves its result.
struct Access {
  /// Whether rows, not channels, are contiguous.
  bool isPlanar = false;
  bool isImage = false;
  /// Whether it is a tile in local memory.
  bool isTile = false;
  /// Whether a map computes it as it is read.
  bool isComputed = false;
  /// Whether a view reorders it, so that each pixel has an address of its own.
  bool isPermuted = false;
  /// The channels that a blocked layout keeps together. At 0, all the channels
  /// of a pixel are neighbours.
  int64_t channelRun = 0;
  /// The stored element.
  Type type;
};

/// An analysis of one operation in a kernel's region: its iteration space, and
/// what the views, the memories and the epilogue around it come to. Thousands
/// of candidates each ask the same questions, so the answers are kept here.
/// That of a kernel is its root's.
struct Workload {
  /// Analyses `kernel`, whose tensors must have their memories, or reports why
  /// no schedule can compute it.
  static FailureOr<Workload> of(graph::KernelOp kernel, const Target &target);

  const Target *target;
  Operation *op;
  /// An operation without an iteration space has one of a single pixel.
  graph::ConvShape shape;
  /// Whether a schedule may add output channels to each group, as it may
  /// columns to each batch of a contraction.
  bool padsGroups = false;

  Access input, output;
  /// The sizes of an activation and of a weight.
  int64_t elementBits = 32, weightBits = 32;
  bool isInteger = false;
  bool hasConstantWeights = false;
  /// Whether the weights are decoded in the kernel.
  bool isQuantized = false;
  /// The window of a pool or a depthwise convolution that is computed as the
  /// input is read.
  std::optional<graph::Window> inlinedWindow;

  /// Set if it ends an attention whose scores are computed in the kernel.
  std::optional<graph::Attention> attention;

  /// Whether the epilogue has an exponential or the like.
  bool hasCostlyEpilogue = false;
  /// The tensors as large as the result that the epilogue reads from global
  /// memory, or writes beside the first.
  int64_t residuals = 0;
  bool hasFurtherResults = false;

  /// The operations whose tiles it reads, directly or not, in the order in
  /// which they run.
  std::vector<Workload> producers;
  /// In one of those: the one that reads it, where the root comes last, and
  /// whether it does so in its epilogue.
  size_t reader = 0;
  bool feedsEpilogue = false;

  // The schedule around it, or the selection, sets the rest.

  /// The size of the work-group that computes it among others, or 0, and the
  /// part of the result that it then computes.
  int64_t enclosingItems = 0;
  std::array<int64_t, 4> box = {};
  /// What a schedule's intermediate tensors may take in the arena.
  int64_t scratchBytes = 0;
  /// Whether the model chose the schedule, which may then be less accurate than
  /// its precision.
  bool isPinned = false;

  /// Returns whether it is a sum of products, and no more.
  bool isProduct() const { return isa<graph::ProductOp>(op) && !attention; }
  /// Returns the iteration space as `tiling` pads it.
  graph::ConvShape pad(const codegen::Tiling &tiling) const;
  /// Returns the part of such a space that one launch computes.
  graph::ConvShape crop(const graph::ConvShape &space) const {
    return enclosingItems ? space.withResult(box) : space;
  }
  int64_t countWeightBytes() const {
    return shape.channels * shape.getDepth() * weightBits / 8;
  }
};

/// Returns whether a kernel can pass the result of `writer` as a tile to the
/// owner of `use`, which reads it as it is or through views.
bool canPassTile(graph::ComputeOp writer, mlir::OpOperand &use);

} // namespace convc::schedule

#endif // CONVC_SCHEDULES_WORKLOAD_H
