//===- Work.cpp - What a register tile costs ------------------------------===//

#include "Direct.h"

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;
using graph::Core;
using graph::Window;

/// Returns the cache lines that a wave touches in one load of the input.
static double countInputLines(const Workload &workload, const Tiling &tiling,
                              bool sharesInput) {
  int64_t wave = workload.target->waveSize;
  double across = real(std::min(tiling.workgroup.channels, wave));
  double others = real(wave) / across;
  double stride = real(tiling.tile.columns * workload.shape.window.strides[1]);
  if (workload.input.isPlanar)
    return std::max(1.0, others * stride / 32) * (sharesInput ? 1 : across);
  // In a blocked layout, neighbouring pixels share lines and channels do not.
  if (double run = real(workload.input.channelRun); run > 0) {
    double step = stride * run * real(workload.elementBits) / 1024;
    return std::max(1.0, others * std::min(step, 1.0)) *
           (sharesInput ? 1 : std::ceil(across * 4 / run));
  }
  return sharesInput ? others : others * std::ceil(across / 8);
}

/// Returns the same for one load of the weights.
static double countWeightLines(const Workload &workload, const Tiling &tiling) {
  auto [channelItems, pixelItems, sumItems] = tiling.workgroup;
  int64_t wave = workload.target->waveSize;
  double across = real(std::min(channelItems, wave));
  return std::ceil(across / 8) *
         std::min(real(sumItems),
                  std::max(1.0, real(wave) / across / real(pixelItems)));
}

static void addPortable(const Workload &workload, const Tiling &tiling,
                        Work &work) {
  const Costs &costs = workload.target->costs;
  ConvShape shape = workload.pad(tiling);
  const Window &window = shape.window;
  int64_t depth = std::min(tiling.depth, shape.getGroupInputs());
  double steps =
      real(ceilDiv(shape.getGroupInputs(), depth * tiling.workgroup.sum));
  double inputs = tiling.workgroup.sum == 1 ? real(shape.getGroupInputs())
                                            : steps * real(depth);
  double products = inputs * real(window.getTaps());

  std::array<int64_t, 2> unrolled = direct::getUnrolledWindow(workload, tiling);
  double iterations = steps * real(window.getTaps() / countElements(unrolled)),
         patch = real(direct::countPatch(shape, tiling, unrolled));

  bool sharesInput = shape.getGroupOutputs() >= tiling.tile.channels;
  double width = real(tiling.tile.channels);
  double inputValues = patch * real(depth) * (sharesInput ? 1 : width);
  bool isVector = workload.input.isPlanar
                      ? direct::isPlanar(tiling)
                      : shape.getGroupInputs() % 4 == 0 || shape.isDepthwise();
  double inputLoads = iterations * inputValues / (isVector ? 4 : 1);
  double weightLoads = products * width * real(workload.weightBits) / 128;
  if (workload.isQuantized)
    weightLoads += steps * width / 2;
  if (tiling.core == Core::Subgroup) {
    inputLoads = iterations * patch;
    weightLoads = products * width / 4;
  }

  if (direct::hasUniformWeights(workload, tiling))
    weightLoads *= costs["direct.constant_share"];

  work.instructions =
      countMultiplies(tiling, products) +
      costs["direct.input_instructions"] * inputLoads +
      costs["direct.weight_instructions"] * weightLoads +
      costs["direct.iteration_instructions"] * iterations +
      (workload.isQuantized
           ? costs["direct.decode_instructions"] * products * width
           : 0);
  work.code = work.instructions / iterations;
  work.registers = direct::countOperandRegisters(workload, tiling, unrolled);
  if (workload.input.isTile) {
    work.waits = costs["direct.fused_iteration_waits"] * iterations +
                 costs["direct.fused_weight_waits"] * weightLoads;
    work.loadCycles = costs["direct.fused_input_cycles"] * inputLoads +
                      costs["direct.fused_weight_cycles"] * weightLoads;
    return;
  }

  // A load takes a cycle for each line that its wave touches.
  work.loadCycles =
      inputLoads * (costs["direct.input_line_cycles"] *
                        countInputLines(workload, tiling, sharesInput) +
                    (isVector ? costs["direct.vector_input_cycles"]
                              : costs["direct.scalar_input_cycles"])) +
      weightLoads * (costs["direct.weight_line_cycles"] *
                         countWeightLines(workload, tiling) +
                     costs["direct.weight_cycles"]);
  // Only so many loads are in flight at once.
  work.waits = costs["direct.iteration_waits"] * iterations +
               costs["direct.input_waits"] * inputLoads +
               costs["direct.weight_waits"] * weightLoads;
  double reach = window.getTaps() > 1
                     ? costs["direct.window_traffic"] *
                           real(window.strides[0] * window.strides[1])
                     : 1;
  work.groupBytes = real(tiling.getPixelBlock()) * reach *
                    real(shape.getGroupInputs()) *
                    (sharesInput ? 1 : real(tiling.getChannelBlock())) *
                    real(workload.elementBits) / 8;
  addInlinedWindow(workload, inputLoads, iterations, /*isStaged=*/false, work);
}

static void addPacked(const Workload &workload, const Tiling &tiling,
                      Work &work) {
  const Costs &costs = workload.target->costs;
  const Window &window = workload.shape.window;
  auto [channels, rows, columns] = tiling.tile;
  bool isFused = workload.input.isTile;
  double taps = real(window.getTaps()), outputs = real(tiling.tile.getSize());
  double vectors = real(channels) / real(tiling.getChannelWidth()),
         pairs = real(channels) / 2;
  double patch = real(((rows - 1) * window.strides[0] + window.getSpan(0)) *
                      ((columns - 1) * window.strides[1] + window.getSpan(1)));

  work.instructions =
      costs["packed.multiply_instructions"] * outputs * taps +
      vectors * (patch * (isFused ? costs["packed.fused_input_instructions"]
                                  : costs["packed.input_instructions"]) +
                 costs["packed.weight_instructions"] * taps);
  work.loadCycles =
      pairs * (patch * (isFused ? costs["packed.fused_input_cycles"]
                                : costs["packed.input_cycles"]) +
               costs["packed.weight_cycles"] * taps);
  work.registers =
      std::min(costs["packed.operand_registers"] * pairs * (patch + taps),
               costs["packed.max_registers"]);
  work.waits = costs["packed.waits"];
  work.code = costs["packed.code"] * work.instructions;
  if (isFused)
    return;
  work.waits +=
      costs["packed.global_waits"] + costs["packed.input_waits"] * patch;
  // A narrow work-group reads parts of cache lines.
  work.loadCycles += costs["packed.partial_line_cycles"] * pairs * patch /
                     real(tiling.getChannelBlock());
  work.groupBytes = real(tiling.workgroup.getSize()) *
                    (costs["packed.output_bytes"] * outputs *
                         real(countElements(window.strides)) +
                     costs["packed.input_bytes"] * pairs * patch);
}

Work DirectAttr::getWork(const Workload &workload) const {
  Tiling tiling = *getTiling();
  Work work = beginWork(
      workload, tiling,
      direct::countPixelBlocks(tiling, workload.crop(workload.shape)));
  if (tiling.core == Core::Packed) {
    addPacked(workload, tiling, work);
    finishPackedWork(workload, tiling, work);
  } else {
    addPortable(workload, tiling, work);
    finishPortableWork(workload, tiling, direct::isPlanar(tiling), work);
  }
  return work;
}
