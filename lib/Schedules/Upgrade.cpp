//===- Upgrade.cpp - From the schedules' first spelling -------------------===//
//
// Models and tuning databases of version 1 have one attribute for all the
// schedules of a convolution, and another for a kernel of several operations.
//
//===----------------------------------------------------------------------===//

#include "Direct/Direct.h"
#include "Elementwise/Elementwise.h"
#include "Gemm/Gemm.h"
#include "Reduce/Reduce.h"
#include "SplitK/SplitK.h"
#include "TileAndFuse/TileAndFuse.h"
#include "Winograd/Winograd.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;

static Schedule upgradeProduct(ScheduleV1Attr old, EmitError emitError) {
  auto refuse = [&](StringRef why) {
    emitError() << why;
    return Schedule();
  };
  ArrayRef<int64_t> tile = old.getTile(), group = old.getWorkgroup();
  if (old.getSlices() != 1 && !old.getWinograd())
    return refuse("only Winograd has slices");
  if (old.getSplit() != 1 && (old.getWinograd() || old.getResident()))
    return refuse("a split sum is neither Winograd nor resident");

  MLIRContext *context = old.getContext();
  Tiling tiling{{tile[0], tile[1], tile[2]},
                {group[0], group[1], group[2]},
                old.getDepth(),
                old.getLaunches(),
                old.getCore(),
                old.getHalf()};
  Schedule schedule;
  if (old.getAlgorithm() == Algorithm::ImplicitGemm)
    schedule = GemmAttr::getChecked(emitError, context, tiling,
                                    Staging{old.getSlabs()});
  else
    schedule =
        DirectAttr::getChecked(emitError, context, old.getAlgorithm(), tiling);
  if (schedule && old.getWinograd())
    return WinogradAttr::getChecked(emitError, context, old.getWinograd(),
                                    old.getSlices(), old.getResident(),
                                    schedule);
  if (schedule && old.getSplit() != 1)
    return SplitKAttr::getChecked(emitError, context, old.getSplit(), schedule);
  return schedule;
}

static Schedule upgradeKernel(ArrayRef<ComputeOp> ops,
                              ArrayRef<Attribute> parts, EmitError emitError) {
  auto refuse = [&](StringRef why) {
    emitError() << why;
    return Schedule();
  };
  auto tiling = parts.empty() ? nullptr : dyn_cast<TilingV1Attr>(parts.back());
  parts = parts.drop_back(tiling ? 1 : 0);
  if (llvm::count_if(ops, [](Operation *op) { return isa<ProductOp>(op); }) !=
      std::ssize(parts))
    return refuse("it does not have one schedule for each convolution");

  MLIRContext *context = ops.front()->getContext();
  SmallVector<Attribute> schedules;
  Shape promote;
  for (Operation *op : ops) {
    if (!isa<ProductOp>(op)) {
      schedules.push_back(isa<ReduceOp, NormalizeOp>(op)
                              ? Attribute(ReduceAttr::get(context))
                              : ElementwiseAttr::get(context));
      continue;
    }
    Attribute part = parts.consume_front();
    auto old = dyn_cast<ScheduleV1Attr>(part);
    if (!old && !isa<Schedule>(part))
      return refuse("expected a #schedule attribute");
    if (old && old.getResident() && !old.getWinograd() &&
        !isLocal(skipReshapes(op->getOperand(0))))
      promote.push_back(std::ssize(schedules));
    if (!schedules.emplace_back(old ? upgradeProduct(old, emitError) : part))
      return {};
  }

  if (tiling)
    return TileAndFuseAttr::getChecked(
        emitError, tiling.getBox(), tiling.getItems(),
        ArrayRef<Attribute>(schedules), ArrayRef<int64_t>(promote));
  if (ops.size() > 1 || !promote.empty())
    return refuse("it reads a local tensor, but has no graph.tiling");
  return cast<Schedule>(schedules.front());
}

Expected<Schedule> schedule::upgrade(ArrayRef<ComputeOp> ops,
                                     ArrayRef<Attribute> parts) {
  std::string why;
  mlir::ScopedDiagnosticHandler handler(
      ops.front()->getContext(),
      [&](mlir::Diagnostic &diagnostic) { why = diagnostic.str(); });
  if (Schedule schedule = upgradeKernel(
          ops, parts, [&] { return mlir::emitError(ops.back()->getLoc()); }))
    return schedule;
  return llvm::createStringError(why);
}
