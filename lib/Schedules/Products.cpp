//===- Products.cpp - Shared by the schedules of a product ----------------===//

#include "Products.h"

#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;
using graph::Core;

int64_t schedule::padChannels(int64_t channels, int64_t bytes) {
  return channels <= 4 ? 4 : roundUp(channels, graph::kAccessBytes / bytes);
}

//===----------------------------------------------------------------------===//
// Legality
//===----------------------------------------------------------------------===//

LogicalResult schedule::checkTiling(EmitError emitError, const Tiling &tiling) {
  // Tiles and depths are unrolled, so their limits bound the kernel's size.
  auto [channels, rows, columns] = tiling.tile;
  auto [across, down, sum] = tiling.workgroup;
  return success(
      succeeded(
          checkSizes(emitError, "tile", {channels, rows, columns}, 256)) &&
      succeeded(
          checkSizes(emitError, "workgroup", {across, down, sum}, 4096)) &&
      succeeded(checkSizes(emitError, "depth", tiling.depth, 4096)) &&
      succeeded(checkSizes(emitError, "launches", tiling.launches, 65536)));
}

static StringRef whyNotCore(const Workload &workload, const Tiling &tiling) {
  const Target &target = *workload.target;
  switch (tiling.core) {
  case Core::Fma:
    if (tiling.tile.channels > 2 && tiling.tile.channels % 4 != 0)
      return "a tile needs 1, 2 or a multiple of 4 channels";
    return "";
  case Core::Subgroup:
    if (workload.isInteger ||
        tiling.workgroup.channels != codegen::kSubgroupSize ||
        tiling.depth != codegen::kSubgroupSize || tiling.workgroup.sum != 1)
      return "the subgroup core needs floats, 16 work-items along channels, "
             "one along the sum, and a depth of 16";
    return target.subgroups.empty() ? "it needs subgroups" : "";
  case Core::Dot:
    if (!workload.isInteger || workload.shape.getGroupInputs() % 4 != 0 ||
        tiling.depth % 4 != 0 || tiling.tile.channels % 4 != 0)
      return "the dot core needs 8-bit operands, and channels in fours";
    return target.dotProduct.empty() ? "it needs an integer dot product" : "";
  case Core::Warpgroup:
    if (!target.matrixWarpgroups)
      return "it needs warpgroups";
    if (cast<graph::ProductOp>(workload.op).getZeroPoints()[1] != 0)
      return "the warpgroup core needs weights without a zero point";
    [[fallthrough]];
  case Core::Matrix:
    if (tiling.half)
      return "the matrix core has its own precision";
    return target.matrixUnit.empty() ? "it needs a matrix unit" : "";
  case Core::Packed:
    if (workload.isInteger || tiling.half || tiling.tile.channels % 4 != 0)
      return "the packed core needs floats and channels in fours, and has its "
             "own precision";
    return target.packedHalves.empty() ? "it needs packed halves" : "";
  }
  llvm_unreachable("unknown core");
}

/// Returns why `tiling` cannot share a work-group with other operations.
static StringRef whyNotFused(const Workload &workload, const Tiling &tiling,
                             bool hasBarriers) {
  int64_t own = tiling.workgroup.getSize(), items = workload.enclosingItems;
  if (tiling.launches > 1 || tiling.core == Core::Subgroup)
    return "an operation among others has no launches or subgroups of its own";
  // Every work-item must reach a barrier, and a wave must stay whole.
  if (hasBarriers || tiling.workgroup.sum > 1
          ? own != items
          : tiling.usesMatrixUnit() && items % own != 0)
    return "its work-group does not fit the kernel's";
  return "";
}

StringRef schedule::whyNotTiling(const Workload &workload, const Tiling &tiling,
                                 int64_t localBytes, bool hasBarriers) {
  const Target &target = *workload.target;
  if (!workload.isProduct() || !workload.producers.empty())
    return "it computes one convolution or contraction";
  if (workload.isInteger && tiling.half)
    return "an integer product has no half-precision form";
  if (StringRef why = whyNotCore(workload, tiling); !why.empty())
    return why;
  if (tiling.workgroup.getSize() > target.maxWorkgroupSize)
    return "its work-group is too large";
  if (localBytes + tiling.getSharedSumBytes() >
      target.getLocalBytes(tiling.usesMatrixUnit()))
    return "it needs too much local memory";
  if (tiling.half && !target.halfArithmetic)
    return "it needs half arithmetic";
  if (tiling.multipliesHalves() && workload.elementBits == 32 &&
      !workload.isPinned)
    return "it multiplies in half precision";
  return workload.enclosingItems ? whyNotFused(workload, tiling, hasBarriers)
                                 : "";
}

bool schedule::staysInGroup(const Workload &workload, const Tiling &tiling) {
  return workload.shape.groups == 1 ||
         workload.pad(tiling).getGroupOutputs() % tiling.getChannelBlock() == 0;
}

//===----------------------------------------------------------------------===//
// Candidates
//===----------------------------------------------------------------------===//

bool schedule::canUseMatrixUnit(const Workload &workload) {
  return !workload.target->matrixUnit.empty() && workload.elementBits < 32 &&
         !workload.inlinedWindow;
}

bool schedule::isFusedOnMatrixUnit(const Workload &workload) {
  const ConvShape &shape = workload.shape;
  return workload.isProduct() && canUseMatrixUnit(workload) &&
         shape.groups == 1 && shape.height * shape.width > 1;
}

Shape schedule::cutEvenly(int64_t size, ArrayRef<int64_t> limits,
                          int64_t unit) {
  Shape lengths;
  for (int64_t limit : limits)
    lengths.push_back(roundUp(ceilDiv(size, ceilDiv(size, limit)), unit));
  lengths.erase(llvm::unique(lengths), lengths.end());
  return lengths;
}

Tiling schedule::beginTiling(const Workload &workload) {
  const Target &target = *workload.target;
  Tiling tiling{.half = workload.elementBits == 16 && target.halfArithmetic};
  if (workload.isInteger && !target.dotProduct.empty() &&
      workload.shape.getGroupInputs() % 4 == 0)
    tiling.core = Core::Dot;
  return tiling;
}

int64_t schedule::countOutputs(const Workload &workload) {
  // Groups that are too small to fill a work-group share one.
  constexpr int64_t kMinOutputs = 16;
  int64_t each = workload.shape.getGroupOutputs();
  return workload.padsGroups && each >= kMinOutputs ? each
                                                    : workload.shape.channels;
}

bool schedule::fitBudgets(const Workload &workload, Tiling &tiling) {
  const Target &target = *workload.target;
  if (!tiling.usesMatrixUnit() &&
      tiling.tile.getSize() > target.maxAccumulators)
    return false;
  tiling.launches = 1;
  if (target.maxLaunchMultiplies == 0)
    return true;
  ConvShape shape = workload.pad(tiling);
  int64_t perBlock = shape.getPixels() * shape.getDepth() *
                     std::min(tiling.getChannelBlock(), shape.channels);
  tiling.launches = std::min<int64_t>(
      ceilDiv(tiling.countChannelBlocks(shape),
              std::max<int64_t>(target.maxLaunchMultiplies / perBlock, 1)),
      4096);
  return perBlock <= target.maxLaunchMultiplies ||
         tiling.getChannelBlock() <= 16;
}

bool schedule::canInlineWindow(const Workload &workload, const Request &request,
                               const Tiling &tiling, int64_t inputs) {
  constexpr int64_t kMaxWindowsAtOnce = 4;
  return !workload.inlinedWindow || request.isLastResort ||
         (tiling.core == Core::Fma && inputs <= 4 * kMaxWindowsAtOnce);
}

Shape schedule::getSizes(const Tiling &tiling) {
  auto [channels, rows, columns] = tiling.tile;
  auto [across, down, sum] = tiling.workgroup;
  // Another core is as far away as several changes of size.
  return {channels,     rows,
          columns,      across,
          down,         sum,
          tiling.depth, int64_t{1} << (3 * static_cast<int>(tiling.core))};
}

//===----------------------------------------------------------------------===//
// Work and layouts
//===----------------------------------------------------------------------===//

Work schedule::beginWork(const Workload &workload, const Tiling &tiling,
                         int64_t pixelBlocks) {
  return {.groups = pixelBlocks * tiling.countChannelBlocks(
                                      workload.crop(workload.pad(tiling))),
          .items = tiling.workgroup.getSize(),
          .localBytes = tiling.getSharedSumBytes(),
          .launches = tiling.launches};
}

double schedule::countMultiplies(const Tiling &tiling, double products) {
  double perInstruction = tiling.core == Core::Dot ? 4 : tiling.half ? 2 : 1;
  return real(tiling.tile.getSize()) * products / perInstruction;
}

void schedule::addInlinedWindow(const Workload &workload, double loads,
                                double steps, bool isStaged, Work &work) {
  if (!workload.inlinedWindow)
    return;
  const Costs &costs = workload.target->costs;
  const graph::Window &window = *workload.inlinedWindow;
  double taps = real(window.getTaps());
  work.instructions += loads * taps * costs["window.tap_instructions"];
  work.loadCycles += loads * taps *
                     (isStaged ? costs["window.staged_tap_cycles"]
                               : costs["window.tap_cycles"]);
  work.waits += steps * (isStaged ? costs["window.staged_step_waits"]
                                  : costs["window.step_waits"]) +
                loads * taps * costs["window.tap_waits"];
  work.registers +=
      costs["window.registers"] +
      std::min(loads / steps, 4.0) * taps * costs["window.tap_registers"];
  work.groupBytes *=
      costs["window.traffic"] * std::sqrt(real(countElements(window.strides)));
}

void schedule::finishPortableWork(const Workload &workload,
                                  const Tiling &tiling, bool isPlanar,
                                  Work &work) {
  const Costs &costs = workload.target->costs;
  const ConvShape &shape = workload.shape;
  double outputs = real(tiling.tile.getSize()),
         sumItems = real(tiling.workgroup.sum),
         residuals = real(workload.residuals);
  double stores = outputs / 4 * (1 + residuals) / sumItems;
  double storeLines = std::max(4.0, real(workload.target->waveSize) /
                                        real(tiling.workgroup.channels));
  work.instructions += costs["epilogue.instructions"] +
                       costs["epilogue.store_instructions"] * stores;
  work.loadCycles +=
      stores * (workload.output.isPlanar && !isPlanar
                    ? costs["epilogue.scattered_store_cycles"]
                    : costs["epilogue.line_cycles"] * storeLines);
  work.waits += costs["epilogue.waits"] +
                costs["epilogue.residual_waits"] * outputs * residuals;
  if (sumItems > 1) {
    work.instructions += outputs * costs["shared_sum.instructions"];
    work.loadCycles += outputs * costs["shared_sum.cycles"];
    work.waits +=
        costs["shared_sum.waits"] +
        outputs * std::min(sumItems, 16.0) * costs["shared_sum.item_waits"];
  }

  double weightBytes =
      real(tiling.getChannelBlock() * shape.getDepth() * workload.weightBits) /
      8;
  // The parts of a tile find each other's weights in the unit's own cache,
  // unless each has a group of its own, and uses a weight once.
  if (workload.input.isTile && shape.height * shape.width > 1)
    weightBytes *= shape.groups == 1 || shape.isDepthwise()
                       ? costs["fused.shared_weight_traffic"]
                       : costs["fused.own_weight_traffic"];
  work.groupBytes += weightBytes;
  work.registers += outputs;
  work.code += costs["epilogue.code"] * outputs;
}

void schedule::finishPackedWork(const Workload &workload, const Tiling &tiling,
                                Work &work) {
  const Costs &costs = workload.target->costs;
  double outputs = real(tiling.tile.getSize()),
         sumItems = real(tiling.workgroup.sum),
         residuals = real(workload.residuals);
  double vectors = outputs / real(tiling.getChannelWidth()) / sumItems;
  double perOutput =
      costs["packed_epilogue.output_instructions"] +
      costs["packed_epilogue.residual_instructions"] * residuals +
      (workload.hasCostlyEpilogue
           ? costs["packed_epilogue.function_instructions"]
           : 0) +
      (workload.isInteger ? costs["packed_epilogue.integer_instructions"] : 0);
  work.instructions += costs["packed_epilogue.instructions"] +
                       perOutput * outputs / sumItems +
                       costs["packed_epilogue.store_instructions"] * vectors +
                       costs["packed_epilogue.pixel_instructions"] *
                           real(tiling.tile.getPixels());
  work.loadCycles += vectors * (1 + residuals) *
                     (workload.output.isPlanar
                          ? costs["packed_epilogue.scattered_store_cycles"]
                          : costs["packed_epilogue.store_cycles"]);
  work.waits +=
      costs["packed_epilogue.waits"] +
      residuals * (costs["packed_epilogue.residual_waits"] +
                   costs["packed_epilogue.residual_load_waits"] * vectors);
  work.registers += outputs;
  work.code += costs["epilogue.code"] * outputs;
  if (sumItems > 1) {
    work.instructions += costs["packed_sum.instructions"] * outputs;
    work.loadCycles += costs["packed_sum.cycles"] * outputs;
    work.waits += costs["packed_sum.waits"] +
                  costs["packed_sum.item_waits"] * outputs * sumItems;
  }
}

OperandLayouts schedule::getPortableLayouts(const Workload &workload,
                                            const Tiling &tiling,
                                            int64_t depth) {
  // The dot core takes four inputs of one output at a time.
  bool isDot = tiling.core == Core::Dot;
  auto packing = graph::PackingAttr::get(
      workload.op->getContext(), tiling.getChannelBlock(),
      isDot ? 1 : tiling.getChannelWidth(), isDot ? 4 : depth, /*align=*/1,
      /*k_width=*/0, /*n_width=*/0);
  return {.weights = {{workload.op, packing}},
          .writesTexels =
              tiling.getChannelWidth() % graph::kTexelChannels == 0};
}
