//===- TileAndFuse.cpp - Several operations in one work-group -------------===//

#include "TileAndFuse.h"

using namespace convc;
using namespace convc::schedule;
using namespace convc::schedule::fused;

#define GET_ATTRDEF_CLASSES
#include "TileAndFuse/Attrs.cpp.inc"

void schedule::registerTileAndFuse(ScheduleDialect &dialect) {
  dialect.add<TileAndFuseAttr>();
}

LogicalResult TileAndFuseAttr::verify(EmitError emitError,
                                      ArrayRef<int64_t> tile, int64_t items,
                                      mlir::DenseI64ArrayAttr,
                                      mlir::ArrayAttr ops) {
  if (tile.size() != 4 || *llvm::min_element(tile) < 1 ||
      countElements(tile) > kMaxElements || tile[kC] % 4 != 0)
    return emitError() << "expected a tile of four positive sizes, with "
                          "channels in fours, found "
                       << formatShape(tile);
  if (ops.empty() || !llvm::all_of(ops, llvm::IsaPred<Schedule>))
    return emitError() << "expected 'ops' to be schedules";
  return checkSizes(emitError, "items", items, 4096);
}

/// The last of the operations with the most products names the kernel.
StringRef TileAndFuseAttr::getName(const Workload &workload) const {
  auto countProducts = [&](size_t i) {
    const Workload &op = *getOp(workload, i);
    return op.isProduct() ? op.shape.getMultiplies() : 0;
  };
  size_t costliest = 0;
  for (size_t i = 1; i < getOps().size(); ++i)
    if (countProducts(i) >= countProducts(costliest))
      costliest = i;
  return cast<Schedule>(getOps()[costliest])
      .getName(*getOp(workload, costliest));
}

Shape TileAndFuseAttr::getSizes() const {
  ArrayRef<int64_t> tile = getTile();
  Shape sizes = {getItems(), getPromote() ? 2 : 1,
                 tile[kN] * tile[kH] * tile[kW]};
  llvm::append_range(sizes, tile);
  // The rest of each schedule follows from these.
  for (auto op : getOps().getAsRange<Schedule>())
    llvm::append_range(sizes, ArrayRef(op.getSizes()).take_back());
  return sizes;
}

StringRef TileAndFuseAttr::whyIllegal(const Workload &workload) const {
  if (workload.enclosingItems)
    return "tiles pass within a whole kernel";
  if (workload.hasFurtherResults &&
      getShape(workload.op->getResult(0)) !=
          ArrayRef(workload.shape.getResultShape()))
    return "only the tiles of a feature map can have further results";
  if (getOps().size() != workload.producers.size() + 1)
    return "it does not have one schedule for each operation";
  if (!cast<graph::ComputeOp>(workload.op).getIterationSpace() ||
      (workload.padsGroups && workload.shape.groups > 1))
    return "its last operation cannot be computed a tile at a time";
  for (int64_t i : getPromoted(*this))
    if (i < 0 || i >= std::ssize(getOps()) ||
        !getOp(workload, i)->isProduct() || getOp(workload, i)->input.isTile)
      return "only a product's input from global memory can be promoted";

  Steps kernel(workload, *this);
  for (const Step &step : kernel.steps)
    if (StringRef why =
            step.isCopy ? "" : step.schedule.whyIllegal(step.workload);
        !why.empty())
      return why;
  if (getItems() > workload.target->maxWorkgroupSize)
    return "its work-group is too large";
  kernel.place(getTile());
  if (kernel.cutsNorm())
    return "a tile has only part of what is normalised together";
  return kernel.localBytes > kernel.getLocalLimit()
             ? "its tiles need too much local memory"
             : "";
}

static Work getCopyWork(const Workload &workload) {
  const Costs &costs = workload.target->costs;
  Work work = getVectorWork(workload);
  bool isRaw = !workload.input.isPlanar && !workload.input.isComputed &&
               workload.elementBits < 32;
  work.instructions = isRaw ? costs["promote.instructions"]
                            : costs["promote.converting_instructions"];
  if (isRaw)
    work.waits = costs["promote.waits"];
  work.groupBytes = costs["promote.bytes"];
  return work;
}

void fused::addWork(const Workload &workload, const Work &work,
                    Features &features) {
  const Costs &costs = workload.target->costs;
  double wave = real(workload.target->waveSize), items = real(features.items);
  double total = real(work.groups * work.items);
  features.add(work, std::ceil(total / wave),
               work.turns.value_or(std::ceil(total / items)), costs);
  features.groupBytes += real(work.groups) * work.groupBytes;
  features.waits += workload.input.isTile ? costs["fused.barrier_waits"]
                                          : costs["fused.load_waits"];
  features.instructions += costs["fused.step_instructions"] * items / wave;
}

Dispatches TileAndFuseAttr::getFeatures(const Workload &workload) const {
  Steps kernel(workload, *this);
  kernel.place(getTile());
  Features features = kernel.getLaunch();
  for (const Step &step : kernel.steps) {
    addWork(step.workload,
            step.isCopy ? getCopyWork(step.workload)
                        : step.schedule.getWork(step.workload),
            features);
    features.bytes += countTraffic(step.workload);
  }
  return {features};
}

OperandLayouts
TileAndFuseAttr::getOperandLayouts(const Workload &workload) const {
  OperandLayouts all = {.freedom = OperandLayouts::OtherDepths};
  for (auto [i, op] : llvm::enumerate(getOps().getAsRange<Schedule>())) {
    OperandLayouts own = op.getOperandLayouts(*getOp(workload, i));
    all.weights.append(own.weights);
    all.freedom = std::min(all.freedom, own.freedom);
    all.writesTexels = own.writesTexels;
    all.readsTexels &= own.readsTexels;
  }
  return all;
}
