//===- Attention.cpp - Its candidates, rules and costs --------------------===//

#include "Attention.h"

#include "convc/Support/Exact.h"

using namespace convc;
using namespace convc::schedule;
using attention::kFragment;
using graph::Core;

#define GET_ATTRDEF_CLASSES
#include "Attention/Attrs.cpp.inc"

/// What a lane of the matrix core may hold of queries, scores and sums, unless
/// the target has a limit.
static constexpr int64_t kMaxRegisters = 216;
/// The widest product of the warpgroup core.
static constexpr int64_t kMaxColumns = 256;

void schedule::registerAttention(ScheduleDialect &dialect) {
  dialect.add<AttentionAttr>();
}

LogicalResult AttentionAttr::verify(EmitError emitError, int64_t queries,
                                    int64_t keys, int64_t tile, Core core) {
  if (failed(checkSizes(emitError, "queries", queries, 1024)) ||
      failed(checkSizes(emitError, "keys", keys, 256)) ||
      failed(checkSizes(emitError, "tile", tile, 8)))
    return failure();
  if (core == Core::Matrix || core == Core::Warpgroup) {
    if (queries % tile != 0 || keys % kFragment != 0)
      return emitError() << "expected whole fragments: whole tiles of queries, "
                            "and keys in sixteens";
  } else if (core != Core::Fma || queries % tile != 0 || keys % 4 != 0 ||
             keys > 64) {
    return emitError()
           << "expected a core of the matrix unit, or else the fma core with "
              "whole tiles of queries and up to 64 keys, in fours";
  }
  return success();
}

StringRef AttentionAttr::getName(const Workload &) const { return "attention"; }

Shape AttentionAttr::getSizes() const {
  return {getTile(), getQueries(), getKeys(), isWarpgroup() ? 2 : 1};
}

OperandLayouts AttentionAttr::getOperandLayouts(const Workload &) const {
  return {.writesTexels = false};
}

static int64_t countLocalBytes(AttentionAttr schedule,
                               const Workload &workload) {
  const graph::Attention &op = *workload.attention;
  int64_t keys = schedule.getKeys();
  // The weights of a step, and each member's maximum and total.
  if (!schedule.isMatrix())
    return 4 * schedule.getQueries() *
           (keys + 4 + 2 * schedule.getMembers(*workload.target));
  if (schedule.isWarpgroup())
    return 2 * attention::countStages(schedule, op) * keys *
           (roundUp(op.depth, kFragment) + schedule.pad(op.width));
  return 2 * attention::countStages(schedule, op) *
         (keys * attention::getPitch(op.depth) +
          (workload.target->loadsMatrices()
               ? keys * attention::getPitch(op.width)
               : roundUp(op.width, kFragment) * attention::getPitch(keys)));
}

/// Returns the sums that a work-item holds for each of its queries.
static int64_t countSums(AttentionAttr schedule, const Workload &workload) {
  int64_t width = workload.attention->width;
  return schedule.isMatrix()
             ? schedule.pad(width) / schedule.getMembers(*workload.target)
             : 4 * ceilDiv(width, schedule.getKeys());
}

static int64_t countRegisters(AttentionAttr schedule,
                              const Workload &workload) {
  const Target &target = *workload.target;
  int64_t queries = schedule.isMatrix()
                        ? ceilDiv(workload.attention->depth, kFragment) *
                              target.matrixInputs.countRegisters('k')
                        : 4;
  return schedule.getTile() *
         (queries + schedule.getKeys() / schedule.getMembers(target) +
          countSums(schedule, workload));
}

/// Returns those, and what else a work-item holds, such as a bias for each
/// score.
static double estimateRegisters(AttentionAttr schedule,
                                const Workload &workload) {
  const Target &target = *workload.target;
  graph::ComputeOp scores = workload.attention->scores;
  int64_t operands = std::ssize(scores.getExtras()) * schedule.getTile() *
                     schedule.getKeys() / schedule.getMembers(target);
  // No key or value of the warpgroup core passes through registers.
  return real(countRegisters(schedule, workload)) +
         target.costs["attention.operand_registers"] * real(operands) +
         (schedule.isWarpgroup() ? 0
          : schedule.isMatrix()  ? target.costs["attention.matrix_registers"]
                                 : target.costs["attention.registers"]);
}

/// Returns whether a team's scores can become the next product's inputs without
/// leaving the team: each member holds its own part of those, or else all.
static bool keepsScores(const Target &target) {
  const FragmentLayout &sums = target.matrixSums, &inputs = target.matrixInputs;
  bool holdsAll = inputs.countLanes('k') == 1;
  return 2 * inputs.getExtent('k') == kFragment &&
         sums.getExtent('n') <= kFragment &&
         2 * sums.countLanes('n') <= kFragment &&
         llvm::all_of(llvm::seq(sums.countLanes()), [&](int64_t lane) {
           return sums.getLaneAlong('m', lane) ==
                      inputs.getLaneAlong('m', lane) &&
                  (holdsAll || sums.getLaneAlong('n', lane) ==
                                   inputs.getLaneAlong('k', lane));
         });
}

static bool mayRoundToHalves(const Workload &workload) {
  return canUseMatrixUnit(workload) && !isExact(workload.attention->scores);
}

StringRef AttentionAttr::whyIllegal(const Workload &workload) const {
  if (!workload.attention || !workload.producers.empty() ||
      workload.enclosingItems)
    return "it computes two contractions with a softmax between them";
  const Target &target = *workload.target;
  const FragmentLayout &sums = target.matrixSums;
  if (isMatrix() && !mayRoundToHalves(workload))
    return "it needs a matrix unit, and half precision";
  if (isMatrix() && !keepsScores(target))
    return "the matrix unit's sums do not lie as its inputs do";
  if (isMatrix() && (getTile() % sums.countRegisters('m') != 0 ||
                     getQueries() % (getTile() * sums.countLanes('m')) != 0))
    return "its tile and its queries are not whole fragments of the matrix "
           "unit";
  if (isWarpgroup() && !target.matrixWarpgroups)
    return "it needs warpgroups";
  if (isWarpgroup() &&
      (getItems(target) % (codegen::kWarpgroupWaves * sums.countLanes()) != 0 ||
       getKeys() != pad(getKeys()) || workload.attention->width > kMaxColumns))
    return "the warpgroup core needs waves in fours, keys in 32s, and values "
           "of up to 256 columns";
  if (isMatrix() &&
      (target.maxRegisters
           ? getRegisterPressure(estimateRegisters(*this, workload),
                                 /*usesMatrixUnit=*/true, target) > 1
           : countRegisters(*this, workload) > kMaxRegisters))
    return "its tile does not fit in registers";
  if (getItems(target) > target.maxWorkgroupSize ||
      (isWarpgroup() &&
       real(getItems(target)) * (estimateRegisters(*this, workload) +
                                 target.costs["unit.registers"]) >
           real(target.registersPerUnit)))
    return "its work-group is too large";
  // The emulated unit passes its registers through local memory.
  int64_t emulation = isMatrix() && target.matrixUnit == "emulated"
                          ? target.getEmulatedLaneBytes() * getItems(target)
                          : 0;
  if (countLocalBytes(*this, workload) + emulation >
      target.getLocalBytes(isMatrix()))
    return "it needs too much local memory";
  return "";
}

void AttentionAttr::enumerate(const Workload &workload, const Request &request,
                              Visit visit) {
  if (!workload.attention || !request.isOpen())
    return;
  const graph::Attention &op = *workload.attention;
  bool isFound = false;
  auto add = [&](int64_t queries, int64_t keys, int64_t tile, Core core) {
    auto schedule = get(workload.op->getContext(), queries, keys, tile, core);
    if (schedule.whyIllegal(workload).empty()) {
      isFound = true;
      visit(schedule);
    }
  };

  const FragmentLayout &sums = workload.target->matrixSums;
  // A unit with more sums in each lane has fewer keys in a step, or more waves.
  int64_t teams = sums.countLanes('m');
  Shape steps = {32, 48, 64, 96, 128}, counts = {1, 2, 4, 8};
  if (sums.countLanes('n') < 4)
    steps.insert(steps.begin(), kFragment);
  if (sums.countLanes() < 32)
    counts.push_back(16);
  if (mayRoundToHalves(workload))
    for (int64_t rows : {1, 2}) {
      int64_t tile = rows * sums.countRegisters('m');
      for (int64_t waves :
           cutEvenly(ceilDiv(op.queries, teams * tile), counts, 1))
        for (int64_t keys : cutEvenly(op.keys, steps, kFragment))
          add(waves * teams * tile, keys, tile, Core::Matrix);
    }
  // A warpgroup's softmax overlaps only the products of other work-groups, so
  // each has one.
  if (mayRoundToHalves(workload) && op.queries > 2 * kFragment)
    for (int64_t keys : cutEvenly(op.keys, {64, 128}, 32))
      add(4 * kFragment, keys, 2, Core::Warpgroup);
  if (isFound)
    return;
  for (int64_t tile : {1, 2, 4})
    for (int64_t members : cutEvenly(ceilDiv(op.keys, 4), {4, 8, 16}, 1))
      for (int64_t count :
           cutEvenly(ceilDiv(op.queries, tile), {4, 8, 16, 32}, 1))
        if (tile == 1 || tile * 4 * ceilDiv(op.width, 4 * members) <=
                             workload.target->maxAccumulators)
          add(count * tile, 4 * members, tile, Core::Fma);
  if (request.isLastResort)
    add(1, 4, 1, Core::Fma);
}

Dispatches AttentionAttr::getFeatures(const Workload &workload) const {
  const Target &target = *workload.target;
  const Costs &costs = target.costs;
  const graph::Attention &op = *workload.attention;
  double steps = real(ceilDiv(op.keys, getKeys())), tile = real(getTile()),
         keys = real(getKeys()), sums = real(countSums(*this, workload));
  double rowBytes = real((op.depth + op.width) * workload.elementBits) / 8;
  Work work{.groups = op.heads * ceilDiv(op.queries, getQueries()),
            .items = getItems(target),
            .localBytes = countLocalBytes(*this, workload),
            .registers = estimateRegisters(*this, workload),
            .groupBytes = real(op.keys + getQueries()) * rowBytes};

  // One step: its softmax, and then its products.
  work.instructions = tile * (costs["attention.row_instructions"] + sums +
                              costs["attention.score_instructions"] * keys /
                                  real(getMembers(target)));
  if (isMatrix()) {
    double fragments =
        keys / kFragment *
        real(ceilDiv(op.depth, kFragment) + ceilDiv(op.width, kFragment));
    double copies = keys * rowBytes / 16 / real(work.items);
    // Each of those is this many of the unit's own.
    double columns = real(kFragment / target.matrixSums.getExtent('n'));
    double loads = fragments * columns *
                   real(target.matrixWeights.countRegisters()) / 4,
           products = fragments * columns * tile /
                      real(target.matrixSums.countRegisters('m'));
    work.instructions +=
        loads + products + copies * costs["attention.copy_instructions"];
    work.loadCycles = costs["attention.fragment_cycles"] * (loads + copies);
    work.matrixCycles = costs["matrix.multiply_cycles"] * products;
    work.waits = costs["attention.matrix_step_waits"];
    // The unit then reads the stages by itself, once for four waves.
    if (isWarpgroup()) {
      work.instructions -= loads + products;
      work.loadCycles = costs["attention.fragment_cycles"] * copies +
                        costs["attention.warpgroup_cycles"] * loads;
      work.matrixCycles = costs["warpgroup.multiply_cycles"] * products;
      work.waits = costs["attention.warpgroup_step_waits"];
    }
  } else {
    double depth = real(op.depth);
    double loads = depth / 4 * (4 + tile) + keys / 4 * (sums + tile);
    work.instructions += tile * (4 * depth + keys * sums) + loads;
    work.loadCycles = costs["attention.load_cycles"] * loads;
    work.waits = costs["attention.iteration_waits"] * (depth + keys) / 4;
  }
  work.code = work.instructions;
  for (double *count :
       {&work.instructions, &work.loadCycles, &work.matrixCycles, &work.waits})
    *count *= steps;

  Features features = Features::of(workload, work);
  features.bytes = real(op.heads * (op.queries + op.keys)) * rowBytes;
  return {features};
}
