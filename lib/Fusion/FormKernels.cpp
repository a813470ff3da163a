//===- FormKernels.cpp - Puts each operation in a kernel ------------------===//

#include "PlaceViews.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/Transforms/Attention.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Fusion/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace convc::fusion {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "convc/Fusion/Passes.h.inc"
} // namespace convc::fusion

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Moves what the model has asked of the operations in `kernel` to its
/// schedule.
static LogicalResult takeSchedule(KernelOp kernel) {
  SmallVector<ComputeOp> ops = getScheduledOps(kernel);
  SmallVector<Attribute> parts;
  for (Operation *op : ops)
    if (auto product = dyn_cast<ProductOp>(op);
        product && product.getScheduleAttr())
      parts.push_back(product.getScheduleAttr());
  if (Attribute tiling = kernel.getRoot()->removeAttr(kTilingAttr))
    parts.push_back(tiling);
  for (Operation &op : kernel.getBody().front()) {
    op.removeAttr("inlined");
    op.removeAttr("schedule");
  }
  if (parts.empty() && ops.size() == 1)
    return success();

  Expected<schedule::Schedule> schedule = schedule::upgrade(ops, parts);
  if (!schedule)
    return kernel.emitError("illegal schedule: ")
           << toString(schedule.takeError());
  kernel.setScheduleAttr(*schedule);
  return success();
}

/// Returns the widest precision that an operation of `kernel` asks for. A view
/// has one only for the sake of its copies.
static std::optional<Precision> takePrecision(KernelOp kernel) {
  std::optional<Precision> widest;
  for (Operation &op : kernel.getBody().front()) {
    if (isa<ComputeOp>(op))
      widest = std::max(widest, getPrecision(&op));
    op.removeAttr(kPrecisionAttr);
  }
  return widest;
}

namespace {
struct FormKernelsPass : fusion::impl::FormKernelsPassBase<FormKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    Block &body = getOperation().front();
    DenseSet<Operation *> inlined =
        fusion::placeViews(body, wantsImages(storage, *target));
    for (ContractOp op : body.getOps<ContractOp>())
      // Of two that share a contraction, the first is fused.
      if (std::optional<Attention> attention = Attention::match(op);
          attention && !Attention::match(attention->scores))
        inlined.insert_range(
            ArrayRef<Operation *>{attention->scores, attention->softmax});
    auto joinsReaders = [&](Operation *op) {
      if (isa<ComputeOp>(op))
        return inlined.contains(op) || op->hasAttr("inlined") ||
               isLocal(op->getResult(0));
      return !isa<KernelOp>(op) && !op->hasAttr("in_place");
    };

    SmallVector<Operation *> replaced;
    for (Operation &op : body.without_terminator()) {
      bool joins = joinsReaders(&op);
      if (joins || isa<ComputeOp>(op))
        replaced.push_back(&op);
      if (joins || !isa<ComputeOp>(op))
        continue;
      OpBuilder builder(&op);
      KernelOp kernel = buildKernel(builder, op.getLoc(), op.getResults(),
                                    joinsReaders, IRMapping());
      kernel.setHalf(takePrecision(kernel).value_or(half ? Precision::F16
                                                         : Precision::F32) !=
                     Precision::F32);
      op.replaceAllUsesWith(kernel);
      if (failed(takeSchedule(kernel)))
        return signalPassFailure();
    }
    // What is still used then is what the model wrongly asked to write through.
    for (Operation *op : llvm::reverse(replaced)) {
      if (!op->use_empty()) {
        op->user_begin()->emitError("an in_place view needs operands that a "
                                    "kernel writes only there");
        return signalPassFailure();
      }
      op->erase();
    }
  }
};
} // namespace
