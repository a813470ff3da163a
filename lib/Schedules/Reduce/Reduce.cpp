//===- Reduce.cpp - Teams of work-items that share a reduction ------------===//

#include "Reduce.h"

using namespace convc;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "Reduce/Attrs.cpp.inc"

void schedule::registerReduce(ScheduleDialect &dialect) {
  dialect.add<ReduceAttr>();
}

void ReduceAttr::enumerate(const Workload &workload, const Request &,
                           Visit visit) {
  visitIfLegal(get(workload.op->getContext()), workload, visit);
}

StringRef ReduceAttr::getName(const Workload &workload) const {
  return workload.op->getName().stripDialect();
}

StringRef ReduceAttr::whyIllegal(const Workload &workload) const {
  if (!isa<graph::ReduceOp, graph::NormalizeOp>(workload.op) ||
      !workload.producers.empty())
    return "it computes one reduction or normalisation";
  return "";
}

Work ReduceAttr::getWork(const Workload &workload) const {
  double length = real(workload.shape.window.getTaps()),
         items = real(workload.enclosingItems);
  Work work = getVectorWork(workload);
  work.localBytes = workload.enclosingItems * codegen::kItemBytes;
  if (auto norm = dyn_cast<graph::NormalizeOp>(workload.op)) {
    const Costs &costs = workload.target->costs;
    work.instructions += costs["normalize.instructions"];
    // A longer block is read for its mean, its variance and its result.
    if (!reduce::holdsRows(norm))
      work.groups *= 3;
    // All of a row's loads are in flight together.
    work.turns = std::max(real(work.groups) / items, 1.0);
    work.waits = costs["normalize.waits"] / *work.turns;
    return work;
  }
  work.groupBytes *= length;
  // The work-items share each vector, down to eight elements apiece.
  work.turns = std::max(real(work.groups) / items, 8 / length);
  return work;
}

Dispatches ReduceAttr::getFeatures(const Workload &workload) const {
  const Costs &costs = workload.target->costs;
  return {Features::stream(costs["reduce.traffic"] * countTraffic(workload),
                           costs["reduce.waits"])};
}

OperandLayouts ReduceAttr::getOperandLayouts(const Workload &workload) const {
  auto norm = dyn_cast<graph::NormalizeOp>(workload.op);
  return {.writesTexels = !norm || !llvm::is_contained(norm.getAxes(), kC)};
}
