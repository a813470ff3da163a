//===- Elementwise.cpp - A vector for each work-item ----------------------===//

#include "Elementwise.h"

#include "convc/Codegen/Distribution.h"
#include "convc/Codegen/Windows.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "Elementwise/Attrs.cpp.inc"

void schedule::registerElementwise(ScheduleDialect &dialect) {
  dialect.add<ElementwiseAttr>();
}

void ElementwiseAttr::enumerate(const Workload &workload, const Request &,
                                Visit visit) {
  visitIfLegal(get(workload.op->getContext()), workload, visit);
}

StringRef ElementwiseAttr::getName(const Workload &workload) const {
  return workload.op->getName().stripDialect();
}

StringRef ElementwiseAttr::whyIllegal(const Workload &workload) const {
  return isa<graph::MapOp, graph::Pool2DOp>(workload.op) &&
                 workload.producers.empty()
             ? ""
             : "it computes one map or pool";
}

Work ElementwiseAttr::getWork(const Workload &workload) const {
  return getVectorWork(workload);
}

Dispatches ElementwiseAttr::getFeatures(const Workload &workload) const {
  const Costs &costs = workload.target->costs;
  double bytes = countTraffic(workload);
  if (isa<graph::MapOp>(workload.op))
    return {Features::stream(bytes, costs["stream.waits"])};
  return {Features::stream(costs["pool.traffic"] * bytes, costs["pool.waits"])};
}

/// A work-item takes this many elements that are gathered by one index.
static constexpr int64_t kSampledRun = 4;

/// Returns an axis along which a map gathers by the same indices, as GridSample
/// does for every channel, unless its vectors run along that axis already.
static std::optional<int64_t> findSampledAxis(const OpEmitter &emitter) {
  const View &result = emitter.output.getView();
  auto gather = graph::skipReshapes(emitter.op->getOperand(0))
                    .getDefiningOp<graph::GatherOp>();
  if (emitter.enclosing || !gather || getShape(gather) != result.getShape())
    return std::nullopt;
  int64_t laneAxis = result.getOrder().laneAxis,
          gathered = gather.getAxisAttr().getInt();
  for (int64_t axis : llvm::seq(getRank(gather))) {
    bool sharesIndices = gather.getElementwise()
                             ? getShape(gather.getIndices())[axis] == 1
                             : axis < gathered && gathered <= laneAxis;
    if (sharesIndices && axis != laneAxis &&
        result.getShape()[axis] % kSampledRun == 0)
      return axis;
  }
  return std::nullopt;
}

void ElementwiseAttr::emitOp(const Workload &, const OpEmitter &emitter) const {
  const View &input = emitter.input, &result = emitter.output.getView();
  auto compute = [&](const Lanes &lanes) {
    if (auto pool = dyn_cast<graph::Pool2DOp>(emitter.op))
      return computePool(emitter.b, pool, input, lanes);
    mlir::AffineMap map = graph::getBroadcastMap(getContext(), input.getShape(),
                                                 result.getShape());
    return input.load(applyMap(map, lanes),
                      cast<graph::ComputeOp>(emitter.op).getComputedType());
  };
  std::optional<int64_t> axis = findSampledAxis(emitter);
  Cuboid box = emitter.box;
  if (axis)
    box.extents[*axis] /= kSampledRun;
  forEachVector(emitter, box, result.getOrder(), [&](const Lanes &lanes) {
    if (!axis)
      return emitter.output.store(Fragment{lanes, compute(lanes)});
    // The tile is read along that axis, and stored along the other.
    std::vector<Fragment> tile;
    for (Coords first : lanes) {
      first[*axis] = first[*axis] * kSampledRun;
      Lanes run = getLanes(first, *axis, kSampledRun);
      tile.push_back({run, compute(run)});
    }
    emitter.output.store(tile);
  });
}
