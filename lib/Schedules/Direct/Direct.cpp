//===- Direct.cpp - Register tiles fed from global memory -----------------===//

#include "Direct.h"

#include "convc/Dialect/Graph/IR/Layout.h"

#include <numeric>

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;
using graph::Core;

#define GET_ATTRDEF_CLASSES
#include "Direct/Attrs.cpp.inc"

void schedule::registerDirect(ScheduleDialect &dialect) {
  dialect.add<DirectAttr>();
}

LogicalResult DirectAttr::verify(EmitError emitError, Form form,
                                 codegen::Tile tile,
                                 codegen::Workgroup workgroup, int64_t depth,
                                 int64_t launches, Core, bool) {
  if (form == Form::ImplicitGemm)
    return emitError() << "expected a form of direct, pointwise or depthwise";
  return checkTiling(emitError, {tile, workgroup, depth, launches});
}

std::optional<Tiling> DirectAttr::getTiling() const {
  return Tiling{getTile(),     getWorkgroup(), getDepth(),
                getLaunches(), getCore(),      getHalf()};
}

StringRef DirectAttr::getName(const Workload &) const {
  return stringifyAlgorithm(getForm());
}

Shape DirectAttr::getSizes() const { return schedule::getSizes(*getTiling()); }

int64_t direct::countPatch(const ConvShape &shape, const Tiling &tiling,
                           std::array<int64_t, 2> unrolled) {
  int64_t patch = 1;
  for (int axis : {0, 1}) {
    int64_t outputs = axis == 0 ? tiling.tile.rows : tiling.tile.columns;
    int64_t span =
        (outputs - 1) * shape.window.strides[axis] + shape.window.getSpan(axis);
    patch *=
        unrolled[axis] > 1 ? std::min(span, outputs * unrolled[axis]) : outputs;
  }
  return patch;
}

double direct::countOperandRegisters(const Workload &workload,
                                     const Tiling &tiling,
                                     std::array<int64_t, 2> unrolled) {
  const Costs &costs = workload.target->costs;
  ConvShape shape = workload.pad(tiling);
  int64_t width = tiling.tile.channels;
  int64_t patch = countPatch(shape, tiling, unrolled);
  int64_t inputs = patch * (shape.getGroupOutputs() >= width ? 1 : width);
  double operands = real((inputs + countElements(unrolled) * width) *
                         std::min(tiling.depth, shape.getGroupInputs()));
  // Halves take half the registers, but have partial sums of their own.
  if (tiling.half)
    operands = (operands + real(tiling.tile.getSize())) / 2;
  // Each pixel of a window has an address, and a test of its bounds.
  double pixels =
      shape.window.getTaps() > 1 || workload.input.isPermuted ? real(patch) : 0;
  // So has each channel of a second factor that is not packed.
  double rows = workload.hasConstantWeights ? 0 : real(width);
  return std::min(costs["direct.operand_registers"] * operands +
                      costs["direct.factor_registers"] * rows +
                      costs["direct.pixel_registers"] * pixels,
                  costs["direct.max_registers"]);
}

std::array<int64_t, 2> direct::getUnrolledWindow(const Workload &workload,
                                                 const Tiling &tiling) {
  // The multiplications in a loop's body, beyond which builds get slow.
  constexpr int64_t kMaxUnrolled = 1600;
  const Target &target = *workload.target;
  const ConvShape &shape = workload.shape;
  auto fits = [&](std::array<int64_t, 2> wider) {
    int64_t outputs = tiling.tile.getSize();
    return outputs * std::min(tiling.depth, shape.getGroupInputs()) *
                   countElements(wider) <=
               kMaxUnrolled &&
           (target.maxRegisters == 0 ||
            getRegisterPressure(countOperandRegisters(workload, tiling, wider) +
                                    real(outputs),
                                /*usesMatrixUnit=*/false, target) <= 1);
  };
  std::array<int64_t, 2> unrolled = {1, 1};
  int first = tiling.tile.rows > tiling.tile.columns ? 0 : 1;
  for (int axis : {first, 1 - first}) {
    std::array<int64_t, 2> wider = unrolled;
    wider[axis] = shape.window.size[axis];
    if (wider[axis] <= 16 && fits(wider))
      unrolled = wider;
  }
  return unrolled;
}

bool direct::hasUniformWeights(const Workload &workload, const Tiling &tiling) {
  const Target &target = *workload.target;
  const ConvShape &shape = workload.shape;
  // Each channel has a bias too.
  int64_t bytes = roundUp(shape.channels, tiling.tile.channels) *
                  (shape.getDepth() * workload.weightBits / 8 + 4);
  return bytes <= target.constantBytes && workload.hasConstantWeights &&
         !workload.isQuantized && !workload.enclosingItems &&
         tiling.workgroup.channels * tiling.workgroup.sum == 1 &&
         (target.halfArithmetic || workload.weightBits != 16);
}

StringRef direct::whyIllegal(const Workload &workload, Form form,
                             const Tiling &tiling) {
  const ConvShape &shape = workload.shape;
  if (form == Form::Pointwise && !shape.isPointwise())
    return "pointwise needs an unpadded 1x1 kernel";
  if (form == Form::Depthwise && !shape.isDepthwise())
    return "depthwise needs one input channel per group";
  if (tiling.usesMatrixUnit())
    return "the matrix core needs implicit GEMM";
  if (tiling.core == Core::Packed && form != Form::Depthwise)
    return "the packed core needs a depthwise layer";
  if (tiling.core == Core::Subgroup && !staysInGroup(workload, tiling))
    return "a work-group's output channels must lie in one group";
  if (shape.groups > 1 && tiling.workgroup.sum > 1 &&
      shape.getGroupInputs() % (tiling.depth * tiling.workgroup.sum) != 0)
    return "a group's inputs must divide evenly among the work-items of a sum";
  return whyNotTiling(workload, tiling, 0, /*hasBarriers=*/false);
}

StringRef DirectAttr::whyIllegal(const Workload &workload) const {
  return direct::whyIllegal(workload, getForm(), *getTiling());
}

OperandLayouts DirectAttr::getOperandLayouts(const Workload &workload) const {
  Tiling tiling = *getTiling();
  // A work-item reads its own weights, so a few inputs fill its access.
  int64_t depth = 1;
  if (tiling.core == Core::Fma)
    depth =
        std::gcd(std::gcd(8 * graph::kAccessBytes /
                              (workload.weightBits * tiling.getChannelWidth()),
                          tiling.depth),
                 workload.shape.getGroupInputs());
  OperandLayouts layouts = getPortableLayouts(workload, tiling, depth);
  // A subgroup reads and writes sixteen channels at once.
  if (tiling.core == Core::Subgroup)
    layouts.preferred = graph::Layout::NC16HW16;
  // A planar tile would load a texel for each element. NVIDIA's driver has
  // compiled hundreds of those loads into a kernel that faults.
  layouts.readsTexels = !direct::isPlanar(tiling);
  layouts.hasUniformWeights = direct::hasUniformWeights(workload, tiling);
  return layouts;
}
