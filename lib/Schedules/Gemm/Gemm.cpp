//===- Gemm.cpp - Register tiles fed from local memory --------------------===//

#include "Gemm.h"

#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::schedule;
using graph::Core;

#define GET_ATTRDEF_CLASSES
#include "Gemm/Attrs.cpp.inc"

void schedule::registerGemm(ScheduleDialect &dialect) {
  dialect.add<GemmAttr>();
}

LogicalResult GemmAttr::verify(EmitError emitError, codegen::Tile tile,
                               codegen::Workgroup workgroup, int64_t depth,
                               int64_t launches, Core, bool, int64_t stages,
                               int64_t halo, int64_t groups) {
  if (stages < 0 || stages > gemm::kMaxStages)
    return emitError() << "expected 'stages' to be from 0 to "
                       << gemm::kMaxStages << ", found " << stages;
  if (std::min(halo, groups) < 0)
    return emitError() << "expected 'halo' and 'groups' not to be negative";
  return checkTiling(emitError, {tile, workgroup, depth, launches});
}

std::optional<Tiling> GemmAttr::getTiling() const {
  return Tiling{getTile(),     getWorkgroup(), getDepth(),
                getLaunches(), getCore(),      getHalf()};
}

StringRef GemmAttr::getName(const Workload &) const { return "implicit-gemm"; }

Shape GemmAttr::getSizes() const {
  Shape sizes = schedule::getSizes(*getTiling());
  // As with a core, a halo or bulk copies are several changes of size away.
  sizes.append({getHalo() ? 8 : 1, getGroups() ? 4 : 1, getStages() + 1});
  return sizes;
}

/// Returns the products that are packed in one 32-bit register.
static int64_t getPackWidth(const Workload &workload) {
  return workload.isInteger ? 4 : 2;
}

int64_t gemm::countRunningSteps(const Workload &workload, const Tiling &tiling,
                                const Staging &staging) {
  return tiling.core == Core::Warpgroup && !workload.enclosingItems &&
                 (staging.stages > 3 || staging.groups)
             ? 1
             : 0;
}

int64_t gemm::countStepsAhead(const Workload &workload, const Tiling &tiling,
                              const Staging &staging) {
  if (staging.groups)
    return staging.stages - 1;
  int64_t steps = countSteps(workload, tiling);
  if (steps <= staging.stages && tiling.core == Core::Matrix)
    return steps;
  int64_t running =
      steps > staging.stages ? countRunningSteps(workload, tiling, staging) : 0;
  return std::max<int64_t>(staging.stages - 1 - running, 1);
}

int64_t gemm::countPixelBlocks(const Workload &workload, const Tiling &tiling,
                               const Staging &staging) {
  int64_t block = tiling.getPixelBlock();
  return ceilDiv(staging.halo
                     ? Halo(workload.shape, staging.halo, block).countPixels()
                     : workload.crop(workload.shape).getPixels(),
                 block);
}

std::array<int64_t, 2> gemm::getInputStage(const Workload &workload,
                                           const Tiling &tiling,
                                           const Staging &staging) {
  int64_t block = tiling.getPixelBlock();
  if (!staging.halo)
    return {workload.input.isTile ? 0 : block, tiling.depth};
  return {Halo(workload.shape, staging.halo, block).countRows(),
          tiling.depth / workload.shape.window.getTaps()};
}

int64_t gemm::getBufferBytes(const Workload &workload, const Tiling &tiling,
                             const Staging &staging) {
  int64_t elementBytes = tiling.half ? 2 : 4;
  if (tiling.usesMatrixUnit())
    elementBytes = 4 / getPackWidth(workload);
  auto [pixels, depth] = getInputStage(workload, tiling, staging);
  int64_t bytes =
      roundUp(staging.groups ? staging.stages * 4 * kernel::kSignalWords : 0,
              graph::kAccessBytes);
  for (int64_t size : {pixels * getPitch(tiling, depth),
                       tiling.depth * tiling.getChannelBlock()})
    bytes += roundUp(staging.stages * size * elementBytes, graph::kAccessBytes);
  return bytes;
}

int64_t gemm::getMatrixDepth(const Workload &workload) {
  const FragmentLayout &weights = workload.target->matrixWeights;
  return std::max(4 * weights.countLanes('k'), weights.getExtent('k')) *
         getPackWidth(workload);
}

static StringRef whyNotFragments(const Workload &workload, const Tiling &tiling,
                                 const Staging &staging) {
  const FragmentLayout &sums = workload.target->matrixSums;
  if (tiling.getChannelWidth() % sums.countRegisters('n') != 0 ||
      tiling.tile.columns % sums.countRegisters('m') != 0 ||
      tiling.workgroup.channels % sums.countLanes('n') != 0 ||
      tiling.workgroup.pixels % sums.countLanes('m') != 0)
    return "its tile and its work-group are not whole fragments of the matrix "
           "unit";
  if (!staging.halo &&
      tiling.depth % (gemm::getMatrixDepth(workload) * tiling.workgroup.sum) !=
          0)
    return "its depth is not whole fragments of the matrix unit";
  if (tiling.core == Core::Warpgroup &&
      (staging.stages == 0 || tiling.tile.channels % 8 != 0 ||
       tiling.tile.channels > 64 ||
       tiling.workgroup.pixels %
               (codegen::kWarpgroupWaves * sums.countLanes('m')) !=
           0))
    return "the warpgroup core needs stages, a tile of 8 to 64 channels in "
           "eights, and waves in fours along the pixels";
  return "";
}

int64_t gemm::getHaloDepth(const Workload &workload) {
  return workload.shape.window.getTaps() * getMatrixDepth(workload) / 2;
}

static StringRef whyNotHalo(const Workload &workload, const Tiling &tiling) {
  const graph::Window &window = workload.shape.window;
  if (tiling.depth % gemm::getHaloDepth(workload) != 0 ||
      gemm::getPaddedInputs(workload, tiling) * window.getTaps() %
              tiling.depth !=
          0)
    return "a halo needs steps that divide the input channels, with whole "
           "fragments of every tap";
  if (window.getSpan(0) < window.strides[0] ||
      window.getSpan(1) < window.strides[1])
    return "a halo needs a window as large as its stride";
  return "";
}

static StringRef whyNotBulk(const Workload &workload, const Tiling &tiling,
                            const Staging &staging) {
  const graph::ConvShape &shape = workload.shape;
  if (!workload.target->bulkCopies)
    return "it needs bulk copies";
  if (!shape.isPointwise() || shape.groups > 1 || staging.halo ||
      !workload.hasConstantWeights)
    return "bulk copies need a pointwise product of one group, with constant "
           "weights";
  if (tiling.depth * 4 != kernel::kBoxRowBytes * getPackWidth(workload) ||
      shape.inputChannels % tiling.depth != 0 || staging.stages < 2 ||
      tiling.launches > 1)
    return "bulk copies need whole steps of 128 bytes, two stages, and one "
           "launch";
  return "";
}

StringRef gemm::whyIllegal(const Workload &workload, const Tiling &tiling,
                           const Staging &staging) {
  if ((staging.halo || staging.groups) &&
      (tiling.core != Core::Warpgroup || workload.enclosingItems ||
       tiling.workgroup.sum > 1))
    return "a halo and bulk copies need the warpgroup core alone in a kernel, "
           "with one work-item along the sum";
  if (StringRef why = staging.groups ? whyNotBulk(workload, tiling, staging)
                      : staging.halo ? whyNotHalo(workload, tiling)
                                     : "";
      !why.empty())
    return why;
  if (tiling.core == Core::Subgroup)
    return "implicit GEMM shares its inputs through local memory, not a "
           "subgroup";
  if (tiling.core == Core::Packed)
    return "the packed core needs a depthwise schedule";
  if ((!tiling.usesMatrixUnit() && tiling.tile.channels % 4 != 0) ||
      tiling.tile.rows != 1)
    return "implicit GEMM needs a tile of one row, in fours of channels";
  if (tiling.depth % (4 * tiling.workgroup.sum) != 0)
    return "implicit GEMM needs a depth of whole fours for each work-item";
  if (staging.stages == 1 && countSteps(workload, tiling) > 1)
    return "one stage holds only a sum of one step";
  if (!staysInGroup(workload, tiling))
    return "a work-group's output channels must lie in one group";
  if (workload.enclosingItems && workload.shape.groups > 1)
    return "among other operations, a layer with groups needs register tiles";
  if (StringRef why = whyNotTiling(workload, tiling,
                                   getBufferBytes(workload, tiling, staging),
                                   staging.stages > 0);
      !why.empty())
    return why;
  return tiling.usesMatrixUnit() ? whyNotFragments(workload, tiling, staging)
                                 : "";
}

StringRef GemmAttr::whyIllegal(const Workload &workload) const {
  return gemm::whyIllegal(workload, *getTiling(), getStaging());
}

OperandLayouts GemmAttr::getOperandLayouts(const Workload &workload) const {
  Tiling tiling = *getTiling();
  OperandLayouts layouts = getPortableLayouts(workload, tiling, /*depth=*/1);
  // A bulk copy takes a stage of weights in one piece.
  if (getGroups() > 0)
    layouts.freedom = OperandLayouts::Exact;
  // A wave loads a warpgroup's packing from a stage as fast as its own, and
  // from global memory a register at a time.
  else if (tiling.core == Core::Matrix)
    layouts.freedom = OperandLayouts::OtherDepths;
  if (tiling.usesMatrixUnit()) {
    int64_t width = getPackWidth(workload);
    bool isWarpgroup = tiling.core == Core::Warpgroup;
    int64_t lanes =
        isWarpgroup ? 1 : workload.target->matrixWeights.countLanes('k');
    layouts.weights.front().second = graph::PackingAttr::get(
        getContext(), tiling.getChannelBlock(), /*width=*/1, 4 * width * lanes,
        gemm::getPaddedInputs(workload, tiling), width,
        isWarpgroup ? workload.target->matrixSums.countRegisters('n') : 0);
  }
  return layouts;
}
