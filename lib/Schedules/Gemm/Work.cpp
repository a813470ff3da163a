//===- Work.cpp - What implicit GEMM costs --------------------------------===//

#include "Gemm.h"

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;

static void addPortable(const Workload &workload, const Tiling &tiling,
                        Work &work) {
  const Costs &costs = workload.target->costs;
  const ConvShape &shape = workload.shape;
  double steps = real(gemm::countSteps(workload, tiling));
  double depth = real(tiling.depth), items = real(work.items);
  double products = steps * depth / real(tiling.workgroup.sum);
  double pixels = real(tiling.getPixelBlock());
  double inputLoads = std::ceil(pixels * depth / 4 / items);
  double weightLoads =
      std::ceil(real(tiling.getChannelBlock()) * depth / 4 / items);
  double localLoads =
      products * real(tiling.tile.channels + tiling.tile.columns) / 4;
  bool isVector = !workload.input.isPlanar && shape.getGroupInputs() % 4 == 0;
  double perInput =
      (shape.isPointwise() ? costs["gemm.input_instructions"]
                           : costs["gemm.window_input_instructions"]) *
      (isVector ? 1 : costs["gemm.scalar_input_factor"]);
  double perWeight = workload.isQuantized ? costs["gemm.decode_instructions"]
                                          : costs["gemm.weight_instructions"];

  work.instructions = countMultiplies(tiling, products) +
                      costs["gemm.local_load_instructions"] * localLoads +
                      steps * (costs["gemm.step_instructions"] +
                               perInput * inputLoads + perWeight * weightLoads);
  double inputCycles = isVector ? costs["gemm.input_cycles"] +
                                      costs["gemm.short_row_cycles"] / depth
                                : costs["gemm.scalar_input_cycles"];
  work.loadCycles = costs["gemm.local_load_cycles"] * localLoads +
                    steps * (inputLoads * inputCycles +
                             weightLoads * costs["gemm.weight_cycles"]);
  work.waits = costs["gemm.waits"] + costs["gemm.step_waits"] * steps;
  work.code = work.instructions / steps;
  work.registers =
      costs["gemm.pixel_registers"] * real(tiling.tile.columns) +
      costs["gemm.channel_registers"] * real(tiling.tile.channels) +
      costs["gemm.prefetch_registers"] * (inputLoads + weightLoads) +
      costs["gemm.operand_registers"] * 4 * localLoads / steps;
  work.groupBytes = pixels * real(shape.getDepth() * workload.elementBits) / 8;
  addInlinedWindow(workload, steps * inputLoads, steps, /*isStaged=*/true,
                   work);
}

namespace {
/// The work of the matrix core.
class MatrixWork {
public:
  MatrixWork(const Workload &workload, const Tiling &tiling,
             const Staging &staging, Work &work)
      : workload(workload), shape(workload.shape), input(workload.input),
        costs(workload.target->costs), tiling(tiling), staging(staging),
        work(work) {}
  void add();

private:
  void addUnbuffered(double inputLoads, double weightLoads);
  bool addCopies();
  void addBuffered();
  void addWarpgroup(double rounds, double rows, double columns);

  const Workload &workload;
  const ConvShape &shape;
  const Access &input;
  const Costs &costs;
  const Tiling &tiling;
  Staging staging;
  Work &work;

  double steps = real(gemm::countSteps(workload, tiling));
  /// The bytes of one pixel's factors in a step.
  double stepBytes = real(tiling.depth * workload.elementBits) / 8;
  std::array<int64_t, 2> inputStage =
      gemm::getInputStage(workload, tiling, staging);
  double inputBytes =
      real(countElements(inputStage) * workload.elementBits) / 8;
  bool isVector =
      !input.isPlanar &&
      (input.channelRun ? input.channelRun : shape.getGroupInputs()) *
              workload.elementBits % 128 ==
          0;
  /// Whether the input can be copied as it is.
  bool isRaw = isVector && !input.isComputed &&
               input.type.getIntOrFloatBitWidth() == workload.elementBits;
};
} // namespace

void MatrixWork::add() {
  const Target &target = *workload.target;
  double rounds = steps * stepBytes / real(tiling.workgroup.sum) /
                  real(4 * target.matrixInputs.getExtent('k'));
  double rows =
      real(tiling.tile.columns / target.matrixSums.countRegisters('m'));
  double columns =
      real(tiling.tile.channels / target.matrixSums.countRegisters('n'));
  if (tiling.core == graph::Core::Warpgroup)
    return addWarpgroup(rounds, rows, columns);
  // The loads of 16 bytes that make a fragment. Inputs come so only from runs
  // of local memory.
  double perRow = real(target.matrixInputs.countRegisters()) / 4,
         perColumn = real(target.matrixWeights.countRegisters()) / 4;
  bool byRegisters =
      input.isTile ? shape.getGroupInputs() <= 4 : staging.stages == 0;
  double inputLoads = rounds * rows * perRow * (byRegisters ? 4 : 1),
         weightLoads = rounds * columns * perColumn;

  work.matrixCycles = costs["matrix.multiply_cycles"] * rounds * rows * columns;
  work.instructions =
      costs["matrix.multiply_instructions"] * rounds * rows * columns +
      (!byRegisters ? costs["matrix.fragment_load_instructions"]
       : steps == 1 && input.isTile
           ? costs["matrix.unrolled_load_instructions"]
           : costs["matrix.register_load_instructions"]) *
          inputLoads +
      costs["matrix.weight_instructions"] * weightLoads +
      costs["matrix.step_instructions"] * steps;
  work.loadCycles = costs["matrix.input_cycles"] * rounds * rows * perRow +
                    costs["matrix.weight_cycles"] * weightLoads;
  work.registers = costs["matrix.registers"] +
                   costs["matrix.row_registers"] * rows +
                   costs["matrix.column_registers"] * columns;
  // The coefficients above include these two for the default fragments.
  if (!target.loadsMatrices()) {
    // Each load of a swizzled row has an address of its own.
    work.registers += 2 * perRow * rounds / steps;
    auto zeros = cast<graph::ProductOp>(workload.op).getZeroPoints();
    work.registers +=
        real(target.matrixSums.countRegisters()) *
        ((rows + (zeros[0] ? 1 : 0)) * (columns + (zeros[1] ? 1 : 0)) -
         rows * columns);
  }
  work.groupBytes =
      costs["matrix.weight_traffic"] * steps *
      real(tiling.depth * tiling.getChannelBlock() * workload.weightBits) / 8;
  if (input.isTile && shape.window.strides[1] > 1 && !byRegisters)
    work.loadCycles += costs["matrix.strided_input_cycles"] * rounds * rows;
  if (!input.isTile)
    work.groupBytes += costs["matrix.input_traffic"] * steps * stepBytes *
                       real(tiling.getPixelBlock());
  if (staging.stages == 0)
    addUnbuffered(inputLoads, weightLoads);
  else
    addBuffered();
  work.code = costs["matrix.code"] * work.instructions / steps;
}

/// A tile is `rows` by `columns` fragments, each of `rounds` products.
void MatrixWork::addWarpgroup(double rounds, double rows, double columns) {
  double fragments = rounds * rows * columns;
  work.matrixCycles = costs["warpgroup.multiply_cycles"] * fragments;
  work.instructions = costs["warpgroup.row_instructions"] * rounds * rows +
                      costs["warpgroup.step_instructions"] * steps;
  work.registers = costs["warpgroup.registers"];
  work.groupBytes =
      costs["warpgroup.weight_traffic"] * steps *
      real(tiling.depth * tiling.getChannelBlock() * workload.weightBits) / 8;
  work.groupBytes +=
      (staging.halo          ? costs["warpgroup.halo_traffic"]
       : shape.isPointwise() ? costs["warpgroup.input_traffic"]
                             : costs["warpgroup.window_traffic"]) *
      steps * inputBytes;
  bool isAsynchronous = staging.groups || addCopies();
  work.loadCycles = costs["warpgroup.copy_share"] * work.loadCycles +
                    costs["warpgroup.input_cycles"] * rounds * rows +
                    costs["warpgroup.weight_cycles"] * fragments;
  double ahead = real(gemm::countStepsAhead(workload, tiling, staging));
  work.waits =
      (staging.groups ? costs["bulk.waits"] : costs["warpgroup.waits"]) +
      (steps - 1) * (isAsynchronous ? costs["warpgroup.copy_waits"] / ahead
                                    : costs["warpgroup.synchronous_waits"]);
  if (gemm::countRunningSteps(workload, tiling, staging) == 0)
    work.waits += costs["warpgroup.step_waits"] * steps;
  if (staging.groups) {
    work.instructions += costs["bulk.step_instructions"] * steps;
    work.groupBytes *= costs["bulk.traffic"];
  }
  // Among other operations, the inputs pass through registers, and the unit
  // idles meanwhile.
  if (workload.enclosingItems) {
    work.matrixCycles += costs["warpgroup.idle_cycles"] * rounds * rows;
    work.instructions +=
        (shape.getGroupInputs() > 4 ? costs["warpgroup.load_instructions"]
         : steps == 1 ? costs["warpgroup.unrolled_load_instructions"]
                      : costs["warpgroup.register_load_instructions"]) *
        rounds * rows;
    work.registers += 4 * rounds / steps * rows;
    work.waits += costs["warpgroup.fused_waits"];
  }
  work.code = costs["matrix.code"] * work.instructions / steps;
}

void MatrixWork::addUnbuffered(double inputLoads, double weightLoads) {
  // Neighbouring waves find this many weights in the unit's own cache.
  constexpr int64_t kCachedWeights = 32768;
  work.waits = costs["unbuffered.step_waits"] * steps +
               costs["unbuffered.weight_waits"] * weightLoads;
  work.loadCycles += costs["unbuffered.weight_cycles"] * weightLoads;
  work.registers += costs["unbuffered.weight_registers"] * weightLoads / steps;
  if (workload.isQuantized)
    work.instructions += costs["matrix.decode_instructions"] * weightLoads;
  work.groupBytes *= shape.channels * shape.getDepth() < kCachedWeights
                         ? costs["unbuffered.cached_traffic"]
                         : costs["unbuffered.traffic"];
  if (input.isTile)
    return;
  work.waits += costs["unbuffered.input_waits"] * inputLoads;
  work.loadCycles +=
      inputLoads * (isRaw ? costs["unbuffered.input_cycles"]
                          : costs["unbuffered.converted_input_cycles"]);
  work.instructions +=
      inputLoads * (isRaw && shape.isPointwise()
                        ? costs["unbuffered.input_instructions"]
                        : costs["unbuffered.window_input_instructions"]);
}

/// Adds what fills the stages, and returns whether it is asynchronous.
bool MatrixWork::addCopies() {
  auto countCopies = [&](double bytes) {
    return std::ceil(bytes / 16 / real(work.items));
  };
  double inputCopies = countCopies(inputBytes);
  double weightCopies = countCopies(real(tiling.getChannelBlock()) * stepBytes);
  double perInput = !isVector ? costs["buffered.scalar_input_instructions"]
                    : !isRaw  ? costs["buffered.computed_input_instructions"]
                    : shape.isPointwise() || staging.halo
                        ? costs["buffered.input_instructions"]
                        : costs["buffered.window_input_instructions"];
  double perWeight = workload.isQuantized
                         ? costs["matrix.decode_instructions"]
                         : costs["buffered.weight_instructions"];
  work.instructions +=
      steps * (perInput * inputCopies + perWeight * weightCopies);
  work.loadCycles +=
      steps *
      (inputCopies * (input.isPlanar ? costs["buffered.planar_input_cycles"]
                                     : costs["buffered.input_cycles"]) +
       costs["buffered.weight_cycles"] * weightCopies);
  work.registers +=
      inputCopies * (isRaw ? costs["buffered.copy_registers"]
                           : costs["buffered.prefetch_registers"]);
  // Without asynchronous copies, the next step waits in registers.
  if (workload.target->asyncCopy.empty())
    work.registers += 4 * (weightCopies + (isRaw ? inputCopies : 0));
  return (isRaw || input.isTile) && !workload.isQuantized &&
         !workload.target->asyncCopy.empty();
}

void MatrixWork::addBuffered() {
  bool isAsynchronous = addCopies();
  double perStep =
      isAsynchronous
          ? costs["buffered.asynchronous_waits"] /
                real(gemm::countStepsAhead(workload, tiling, staging))
          : costs["buffered.synchronous_waits"];
  bool isWhole = steps <= real(staging.stages);
  double rounds = isWhole && isAsynchronous ? 1 : steps;
  work.waits = costs["buffered.waits"] +
               costs["buffered.barrier_waits"] * rounds +
               (rounds - 1) * perStep;
  // Then nothing is multiplied until everything has arrived.
  if (isWhole)
    work.waits += costs["buffered.whole_waits"] * steps *
                  (inputBytes + stepBytes * real(tiling.getChannelBlock())) /
                  1024;
}

Work GemmAttr::getWork(const Workload &workload) const {
  Tiling tiling = *getTiling();
  Work work = beginWork(workload, tiling,
                        gemm::countPixelBlocks(workload, tiling, getStaging()));
  work.localBytes += gemm::getBufferBytes(workload, tiling, getStaging());
  if (tiling.usesMatrixUnit()) {
    MatrixWork(workload, tiling, getStaging(), work).add();
    finishPackedWork(workload, tiling, work);
  } else {
    addPortable(workload, tiling, work);
    finishPortableWork(workload, tiling, /*isPlanar=*/false, work);
  }
  return work;
}
