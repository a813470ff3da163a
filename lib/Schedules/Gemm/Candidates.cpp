//===- Candidates.cpp - The GEMM tiles that are worth ranking -------------===//
//
// On the matrix core, a wave holds a few fragments of sums along the channels
// (the matrix unit's axis n) and a few along the pixels (m). A work-group has
// waves along both, and along the sum.
//
//===----------------------------------------------------------------------===//

#include "Gemm.h"

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;
using graph::Core;

/// The most sums of a work-item, and of one that shares them with other waves.
static constexpr int64_t kMaxSums = 128, kMaxSharedSums = 32;
static constexpr int64_t kMaxDepth = 512, kMaxLongDepth = 4096,
                         kMaxWeightRegisters = 72;

namespace {
/// A work-group's block of sums, along one axis.
struct Side {
  int64_t perItem, waves;
};
} // namespace

/// Returns the sides in which a wave has one of the counts of `fragments`. A
/// side is of no use if half of it would cover the layer's `extent`.
static SmallVector<Side, 16> getSides(const FragmentLayout &sums, char axis,
                                      ArrayRef<int64_t> fragments,
                                      int64_t extent, int64_t maxWaves) {
  SmallVector<Side, 16> sides;
  for (int64_t count : fragments)
    for (int64_t waves = 1; waves <= maxWaves; waves *= 2)
      if (count * waves == 1 ||
          count * waves * sums.getExtent(axis) < 2 * extent)
        sides.push_back({count * sums.countRegisters(axis), waves});
  return sides;
}

/// Returns whether a step of `units` times `unit` suits a sum of `products`.
static bool isUsefulStep(int64_t units, int64_t unit, int64_t products) {
  int64_t depth = units * unit;
  if (depth > kMaxDepth)
    return false;
  bool isWhole = products % depth == 0;
  // A partial last step matters little after several whole ones.
  if (units == 2)
    return isWhole || products >= 4 * depth;
  if (units == 3)
    return isWhole && products % (2 * unit) != 0;
  return units == 1 || isWhole;
}

/// Returns the steps, in `unit`s, that suit a sum of `products`. One may be
/// longer than usual, up to `most`: the longest of at most four.
static Shape getSteps(int64_t unit, int64_t products, int64_t most) {
  constexpr int64_t kUsualUnits = 4, kFewSteps = 4;
  Shape steps = llvm::filter_to_vector(
      llvm::seq_inclusive<int64_t>(1, kUsualUnits),
      [&](int64_t units) { return isUsefulStep(units, unit, products); });
  for (int64_t count = 1; count <= kFewSteps; ++count)
    if (int64_t units = products / (count * unit);
        count * units * unit == products && units > kUsualUnits &&
        units <= most) {
      steps.push_back(units);
      break;
    }
  return steps;
}

/// Returns the most units of a step. The taps of an image's few channels cost
/// much arithmetic to find, unless they are all unrolled.
static int64_t getMostUnits(const Workload &workload, int64_t otherwise) {
  if (workload.target->maxRegisters || workload.isQuantized)
    return 0;
  return workload.input.isTile && workload.shape.getGroupInputs() <= 4
             ? 8
             : otherwise;
}

/// Calls `visit` with each tiling of the matrix core that has from `minWaves`
/// to `maxWaves`, and is not far larger than the workload's box.
static void forEachMatrixTile(const Workload &workload, int64_t minWaves,
                              int64_t maxWaves,
                              function_ref<void(Tiling)> visit) {
  const FragmentLayout &sums = workload.target->matrixSums;
  ConvShape shape = workload.crop(workload.shape);
  Tiling tiling{.core = Core::Matrix};
  int64_t unit = gemm::getMatrixDepth(workload);
  int64_t products = roundUp(
      gemm::getPaddedInputs(workload, tiling) * shape.window.getTaps(), unit);
  auto visitBlock = [&](Side channels, Side pixels) {
    tiling.tile = {channels.perItem, 1, pixels.perItem};
    int64_t waves = channels.waves * pixels.waves;
    for (int64_t sum = 1; waves * sum <= maxWaves && unit * sum <= products;
         sum *= 2) {
      if (waves * sum < minWaves ||
          tiling.tile.getSize() > (sum > 1 ? kMaxSharedSums : kMaxSums))
        continue;
      tiling.workgroup = {channels.waves * sums.countLanes('n'),
                          pixels.waves * sums.countLanes('m'), sum};
      // All of a long step's weights can be on their way to registers at once.
      int64_t most =
          getMostUnits(workload, kMaxWeightRegisters / (2 * channels.perItem));
      for (int64_t units : getSteps(unit * sum, products, most)) {
        tiling.depth = units * unit * sum;
        if (tiling.depth <= kMaxLongDepth)
          visit(tiling);
      }
    }
  };
  for (Side channels :
       getSides(sums, 'n', {1, 2, 4, 8}, shape.getGroupOutputs(), maxWaves))
    for (Side pixels : getSides(sums, 'm', {1, 2, 4, 7}, shape.getPixels(),
                                maxWaves / channels.waves))
      visitBlock(channels, pixels);
}

/// Returns the lengths of `counts` times `unit` that leave little of their last
/// block outside `extent`. The first always stays.
static Shape getSnugCounts(ArrayRef<int64_t> counts, int64_t unit,
                           int64_t extent) {
  return llvm::filter_to_vector(counts, [&](int64_t count) {
    return count == counts.front() ||
           3 * roundUp(extent, count * unit) <= 4 * roundUp(extent, unit);
  });
}

/// The same for the warpgroup core, with from `least` to `most` warpgroups.
static void forEachWarpgroupTile(const Workload &workload, int64_t least,
                                 int64_t most,
                                 function_ref<void(Tiling)> visit) {
  // What a work-item needs beside its sums and its inputs.
  constexpr int64_t kOtherRegisters = 32, kMaxRegisters = 224;
  const Target &target = *workload.target;
  // A shorter product mostly waits for memory, on any core.
  constexpr int64_t kLeastMultipliesPerUnit = 3'000'000;
  if (!target.matrixWarpgroups ||
      workload.shape.getMultiplies() <
          kLeastMultipliesPerUnit * target.computeUnits)
    return;
  const FragmentLayout &sums = target.matrixSums;
  ConvShape shape = workload.crop(workload.shape);
  Tiling tiling{.core = Core::Warpgroup};
  int64_t unit = gemm::getMatrixDepth(workload),
          lanes = codegen::kWarpgroupWaves * sums.countLanes('m');
  int64_t products = roundUp(
      gemm::getPaddedInputs(workload, tiling) * shape.window.getTaps(), unit);
  auto visitBlock = [&] {
    int64_t limit = std::min(kMaxRegisters, target.registersPerUnit /
                                                tiling.workgroup.getSize());
    // A residual's halves arrive while the sums are still held.
    int64_t held = tiling.tile.getSize() * (workload.residuals ? 3 : 2) / 2;
    int64_t inputRegisters =
        workload.enclosingItems ? 4 * tiling.tile.columns : 0;
    for (int64_t units : getSteps(unit, products, getMostUnits(workload, 0))) {
      tiling.depth = units * unit;
      if ((units > 1 || products < 8 * unit) &&
          held + units * inputRegisters + kOtherRegisters <= limit)
        visit(tiling);
    }
  };
  for (int64_t down = 1; down <= most; ++down)
    for (int64_t across = ceilDiv(least, down); across * down <= most; ++across)
      for (int64_t rows : {1, 2})
        for (int64_t vectors : getSnugCounts({1, 2, 3, 4, 6, 8}, 32 * across,
                                             shape.getGroupOutputs())) {
          tiling.tile = {8 * vectors, 1, rows * sums.countRegisters('m')};
          tiling.workgroup = {across * sums.countLanes('n'), down * lanes, 1};
          if ((rows * down - 1) * lanes * sums.countRegisters('m') <
                  shape.getPixels() &&
              32 * (across - 1) < shape.getGroupOutputs() &&
              (across <= 2 || workload.enclosingItems))
            visitBlock();
        }
}

/// Visits the schedule if it is legal.
static void add(const Workload &workload, const Tiling &tiling,
                const Staging &staging, Visit visit) {
  if (gemm::whyIllegal(workload, tiling, staging).empty())
    visit(GemmAttr::get(workload.op->getContext(), tiling, staging));
}

/// Returns whether it is worth a stage for every step, which all load at once.
static bool holdsWhole(const Workload &workload, const Tiling &tiling) {
  return tiling.core == Core::Matrix && !workload.target->asyncCopy.empty() &&
         !workload.isQuantized &&
         gemm::countSteps(workload, tiling) <= gemm::kMaxStages;
}

/// Returns whether both factors are likely to be copied as they are.
static bool isRaw(const Workload &workload) {
  const Access &input = workload.input;
  return !input.isPlanar && !input.isComputed && !input.isImage &&
         input.type.getIntOrFloatBitWidth() == workload.elementBits &&
         !workload.isQuantized;
}

/// Adds the halos for the block of `tiling`, once for all of its depths.
static void addHalos(const Workload &workload, Tiling tiling, Visit visit) {
  const ConvShape &shape = workload.shape;
  if (shape.window.getTaps() == 1 ||
      tiling.depth != 2 * gemm::getMatrixDepth(workload))
    return;
  for (int64_t units : {1, 2}) {
    tiling.depth = units * gemm::getHaloDepth(workload);
    for (int64_t columns : cutEvenly(shape.width, {32, 64}))
      for (int64_t stages : {1, 2, 3, 4, 5})
        if (stages <= gemm::countSteps(workload, tiling) &&
            tiling.depth <= kMaxDepth)
          add(workload, tiling, {stages, columns}, visit);
  }
}

/// Adds the bulk copies for `tiling`, with as many work-groups as run at once.
static void addBulkCopies(const Workload &workload, const Tiling &tiling,
                          Visit visit) {
  const Target &target = *workload.target;
  if (workload.input.channelRun ||
      workload.shape.window.strides != graph::Window().strides)
    return;
  for (int64_t stages : {3, 4, 6})
    add(workload, tiling, {.stages = stages, .groups = 1}, [&](Schedule first) {
      int64_t groups =
          target.computeUnits *
          getOccupancy(first.getFeatures(workload).front(), target);
      add(workload, tiling, {.stages = stages, .groups = groups}, visit);
    });
}

/// Returns whether the matrix core has a candidate that does not spill.
static bool addMatrixTiles(const Workload &workload, Visit visit) {
  const Target &target = *workload.target;
  bool isFound = false;
  auto visitAndNote = [&](Schedule schedule) {
    isFound = isFound || getRegisterPressure(
                             schedule.getFeatures(workload).front().registers,
                             /*usesMatrixUnit=*/true, target) <= 1;
    visit(schedule);
  };
  auto addStages = [&](Tiling tiling) {
    int64_t steps = gemm::countSteps(workload, tiling);
    int64_t groups = gemm::countPixelBlocks(workload, tiling, {}) *
                     tiling.countChannelBlocks(workload.pad(tiling));
    if (!fitBudgets(workload, tiling))
      return;
    for (int64_t stages : {0, 1, 2, 3, 4, 6})
      if (stages <= steps && (stages != 2 || steps <= 4) &&
          (stages != 6 || groups <= 2 * target.computeUnits) &&
          (stages != 0 || workload.shape.isPointwise()))
        add(workload, tiling, {stages}, visitAndNote);
    if (steps > 4 && groups <= target.computeUnits &&
        holdsWhole(workload, tiling))
      add(workload, tiling, {steps}, visitAndNote);
    if (tiling.core == Core::Warpgroup && isRaw(workload)) {
      addHalos(workload, tiling, visit);
      addBulkCopies(workload, tiling, visit);
    }
  };
  forEachMatrixTile(workload, 2, kMaxItems / target.matrixSums.countLanes(),
                    addStages);
  forEachWarpgroupTile(workload, 1, 4, addStages);
  return isFound;
}

static void addFusedMatrixTiles(const Workload &workload,
                                const Request &request, Visit visit) {
  const Target &target = *workload.target;
  int64_t items = workload.enclosingItems;
  int64_t waves =
      request.mayBuffer ? items / target.matrixSums.countLanes() : 1;
  auto addStages = [&](const Tiling &tiling) {
    int64_t steps = gemm::countSteps(workload, tiling);
    add(workload, tiling, {request.mayBuffer ? std::min<int64_t>(steps, 3) : 0},
        visit);
    if (request.mayBuffer && steps > 3 && holdsWhole(workload, tiling))
      add(workload, tiling, {steps}, visit);
  };
  forEachMatrixTile(workload, waves, waves, [&](const Tiling &tiling) {
    // Half of the registers may hold sums.
    if (2 * tiling.tile.getSize() * items <= target.registersPerUnit)
      addStages(tiling);
  });
  int64_t warpgroups = waves / codegen::kWarpgroupWaves;
  forEachWarpgroupTile(workload, warpgroups, warpgroups, addStages);
}

static void addPortableTiles(const Workload &workload, const Request &request,
                             Visit visit) {
  Tiling tiling = beginTiling(workload);
  int64_t minItems = std::min<int64_t>(64, workload.target->maxWorkgroupSize);
  for (auto [channels, columns] :
       {std::pair(8, 8), {8, 4}, {4, 8}, {4, 4}, {4, 2}, {4, 1}})
    for (int64_t across : {4, 8, 16, 32})
      for (int64_t down : {4, 8, 16, 32})
        for (int64_t sum : {1, 2, 4})
          for (int64_t depth : {8, 16, 32, 64}) {
            tiling.tile = {channels, 1, columns};
            tiling.workgroup = {across, down, sum};
            tiling.depth = depth;
            int64_t items = tiling.workgroup.getSize();
            if (items >= minItems && items <= kMaxItems && depth / sum <= 32 &&
                fitBudgets(workload, tiling) &&
                canInlineWindow(workload, request, tiling,
                                ceilDiv(columns * depth, across * sum)))
              add(workload, tiling, {2}, visit);
          }
}

void GemmAttr::enumerate(const Workload &workload, const Request &request,
                         Visit visit) {
  if (!workload.isProduct() || !workload.producers.empty() ||
      (request.isOpen() ? workload.shape.isDepthwise()
                        : request.algorithm != "implicit-gemm"))
    return;
  if (workload.enclosingItems) {
    if (isFusedOnMatrixUnit(workload))
      addFusedMatrixTiles(workload, request, visit);
    return;
  }
  if (canUseMatrixUnit(workload) && addMatrixTiles(workload, visit))
    return;
  if (workload.target->staging || !request.isOpen())
    addPortableTiles(workload, request, visit);
}
