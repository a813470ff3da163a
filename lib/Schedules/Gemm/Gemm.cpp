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
                               int64_t launches, Core, bool, int64_t stages) {
  if (stages < 0 || stages > 16)
    return emitError() << "expected 'stages' to be from 0 to 16, found "
                       << stages;
  return checkTiling(emitError, {tile, workgroup, depth, launches});
}

std::optional<Tiling> GemmAttr::getTiling() const {
  return Tiling{getTile(),     getWorkgroup(), getDepth(),
                getLaunches(), getCore(),      getHalf()};
}

StringRef GemmAttr::getName(const Workload &) const { return "implicit-gemm"; }

Shape GemmAttr::getSizes() const {
  Shape sizes = schedule::getSizes(*getTiling());
  sizes.push_back(getStages() + 1);
  return sizes;
}

/// Returns the products that are packed in one 32-bit register.
static int64_t getPackWidth(const Workload &workload) {
  return workload.isInteger ? 4 : 2;
}

int64_t gemm::getBufferBytes(const Workload &workload, const Tiling &tiling,
                             int64_t stages) {
  int64_t elementBytes = tiling.half ? 2 : 4;
  if (tiling.usesMatrixUnit())
    elementBytes = 4 / getPackWidth(workload);
  int64_t pixels = workload.input.isTile ? 0 : tiling.getPixelBlock();
  int64_t bytes = 0;
  for (int64_t size :
       {pixels * getPitch(tiling), tiling.depth * tiling.getChannelBlock()})
    bytes += roundUp(stages * size * elementBytes, graph::kAccessBytes);
  return bytes;
}

int64_t gemm::getMatrixDepth(const Workload &workload) {
  const FragmentLayout &weights = workload.target->matrixWeights;
  return std::max(4 * weights.countLanes('k'), weights.getExtent('k')) *
         getPackWidth(workload);
}

static StringRef whyNotFragments(const Workload &workload, const Tiling &tiling,
                                 int64_t stages) {
  const FragmentLayout &sums = workload.target->matrixSums;
  if (tiling.getChannelWidth() % sums.countRegisters('n') != 0 ||
      tiling.tile.columns % sums.countRegisters('m') != 0 ||
      tiling.workgroup.channels % sums.countLanes('n') != 0 ||
      tiling.workgroup.pixels % sums.countLanes('m') != 0)
    return "its tile and its work-group are not whole fragments of the matrix "
           "unit";
  if (tiling.depth % (gemm::getMatrixDepth(workload) * tiling.workgroup.sum) !=
      0)
    return "its depth is not whole fragments of the matrix unit";
  if (tiling.core == Core::Warpgroup &&
      (stages == 0 || tiling.tile.channels % 8 != 0 ||
       tiling.tile.channels > 64 ||
       tiling.workgroup.pixels %
               (codegen::kWarpgroupWaves * sums.countLanes('m')) !=
           0))
    return "the warpgroup core needs stages, a tile of 8 to 64 channels in "
           "eights, and waves in fours along the pixels";
  return "";
}

StringRef gemm::whyIllegal(const Workload &workload, const Tiling &tiling,
                           int64_t stages) {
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
  if (stages == 1 && countSteps(workload, tiling) > 1)
    return "one stage holds only a sum of one step";
  if (!staysInGroup(workload, tiling))
    return "a work-group's output channels must lie in one group";
  if (workload.enclosingItems && workload.shape.groups > 1)
    return "among other operations, a layer with groups needs register tiles";
  if (StringRef why =
          whyNotTiling(workload, tiling,
                       getBufferBytes(workload, tiling, stages), stages > 0);
      !why.empty())
    return why;
  return tiling.usesMatrixUnit() ? whyNotFragments(workload, tiling, stages)
                                 : "";
}

StringRef GemmAttr::whyIllegal(const Workload &workload) const {
  return gemm::whyIllegal(workload, *getTiling(), getStages());
}

OperandLayouts GemmAttr::getOperandLayouts(const Workload &workload) const {
  Tiling tiling = *getTiling();
  OperandLayouts layouts = getPortableLayouts(workload, tiling, /*depth=*/1);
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
