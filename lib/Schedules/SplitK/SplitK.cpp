//===- SplitK.cpp - Work-groups that share one sum ------------------------===//

#include "SplitK.h"

#include "Decomposer.h"
#include "Gemm/Gemm.h"
#include "Reduce/Reduce.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "SplitK/Attrs.cpp.inc"

void schedule::registerSplitK(ScheduleDialect &dialect) {
  dialect.add<SplitKAttr>();
}

LogicalResult SplitKAttr::verify(EmitError emitError, int64_t parts,
                                 Schedule multiply) {
  if (!multiply.getTiling())
    return emitError() << "expected 'multiply' to tile a product";
  return checkSizes(emitError, "parts", parts, 4096);
}

StringRef SplitKAttr::getName(const Workload &workload) const {
  return getMultiply().getName(workload);
}

Shape SplitKAttr::getSizes() const {
  Shape sizes = getMultiply().getSizes();
  sizes.push_back(getParts());
  return sizes;
}

static StringRef whyNotSplit(const Workload &workload, int64_t parts) {
  if (!workload.isProduct() || !workload.producers.empty() ||
      workload.enclosingItems || workload.hasFurtherResults)
    return "a split sum is a product alone, with one result and no local "
           "tensor";
  if (workload.shape.groups != 1 || workload.shape.inputChannels % parts != 0)
    return "a split must divide the input channels of one group";
  return "";
}

/// Returns the product that has a group for each part. In a convolution, each
/// has a multiple of `block` output channels.
static Workload getPartial(const Workload &whole, int64_t parts,
                           int64_t block) {
  ConvShape shape = whole.shape;
  shape.groups = parts;
  shape.channels =
      parts * roundUp(shape.channels, whole.padsGroups ? 1 : block);
  return getScratchWorkload(whole, shape);
}

static Workload getPartial(const Workload &whole, SplitKAttr schedule) {
  return getPartial(whole, schedule.getParts(),
                    schedule.getMultiply().getTiling()->getChannelBlock());
}

static int64_t countScratchBytes(const ConvShape &partial) {
  return partial.getPixels() * partial.channels * 4;
}

StringRef SplitKAttr::whyIllegal(const Workload &workload) const {
  StringRef why = whyNotSplit(workload, getParts());
  return why.empty() ? getMultiply().whyIllegal(getPartial(workload, *this))
                     : why;
}

void SplitKAttr::enumerate(const Workload &workload, const Request &request,
                           Visit visit) {
  // The most outputs that a work-group of the matrix core has.
  constexpr int64_t kMaxBlock = 128 * kMaxItems;
  bool isMatrix = canUseMatrixUnit(workload);
  int64_t maxGroups = 2 * workload.target->computeUnits;
  for (int64_t parts : {2, 4, 8, 16}) {
    if (workload.inlinedWindow || !whyNotSplit(workload, parts).empty())
      return;
    Workload partial = getPartial(workload, parts, 1);
    int64_t bytes = countScratchBytes(partial.shape);
    if (bytes > workload.scratchBytes ||
        (isMatrix &&
         (parts == 2 || parts == 8 || bytes / 4 > maxGroups * kMaxBlock)))
      continue;
    GemmAttr::enumerate(partial, request, [&](Schedule multiply) {
      Tiling tiling = *multiply.getTiling();
      ConvShape padded = partial.pad(tiling);
      // On the matrix core, a split only serves to occupy idle compute units.
      int64_t groups = gemm::countPixelBlocks(partial, tiling, {}) *
                       tiling.countChannelBlocks(padded);
      if (padded.getGroupInputs() % tiling.depth == 0 &&
          countScratchBytes(padded) <= workload.scratchBytes &&
          (!isMatrix || (tiling.usesMatrixUnit() && groups <= maxGroups)))
        visit(get(multiply.getContext(), parts, multiply));
    });
  }
}

Dispatches SplitKAttr::getFeatures(const Workload &workload) const {
  const Costs &costs = workload.target->costs;
  const ConvShape &shape = workload.shape;
  Workload partial = getPartial(workload, *this);
  Dispatches dispatches = getMultiply().getFeatures(partial);
  int64_t bytes = countScratchBytes(partial.pad(*getMultiply().getTiling())) +
                  shape.getPixels() * shape.channels *
                      (1 + workload.residuals) * workload.elementBits / 8;
  dispatches.push_back(Features::stream(real(bytes), costs["stream.waits"]));
  return dispatches;
}

OperandLayouts SplitKAttr::getOperandLayouts(const Workload &workload) const {
  OperandLayouts own =
      getMultiply().getOperandLayouts(getPartial(workload, *this));
  return {.weights = own.weights,
          .freedom = OperandLayouts::Exact,
          .rewrite = {getParts()},
          .readsTexels = own.readsTexels};
}

/// Returns the `parts` runs of the last axis of one matrix, as a batch.
static Value splitColumns(GraphBuilder &b, Value matrix, int64_t parts) {
  ArrayRef<int64_t> shape = getShape(matrix);
  return b.transpose(b.reshape(matrix, {shape[1], parts, shape[2] / parts}),
                     {1, 0, 2});
}

/// Returns the weights of `partial`: each group has its own run of every
/// filter.
static Value splitFilters(GraphBuilder &b, Value weights,
                          const ConvShape &partial) {
  int64_t outputs = partial.getGroupOutputs();
  auto [rows, columns] = partial.window.size;
  if (int64_t extra = outputs - getShape(weights)[kN])
    weights = b.pad(weights, {0, 0, 0, 0}, {extra, 0, 0, 0});
  weights = b.reshape(weights, {outputs, partial.groups,
                                partial.getGroupInputs(), rows, columns});
  return b.reshape(b.transpose(weights, {1, 0, 2, 3, 4}),
                   partial.getWeightShape());
}

LogicalResult SplitKAttr::decompose(const Workload &workload) const {
  Decomposer d(workload, getName(workload));
  GraphBuilder &b = d.b;
  int64_t parts = getParts();
  ConvShape partial = getPartial(workload, *this).shape;
  Value input = d.product.getInput(), weights = d.product.getWeights();
  bool isContraction = isa<ContractOp>(workload.op);
  Value sums =
      isContraction
          ? d.multiply(splitColumns(b, input, parts),
                       splitColumns(b, weights, parts), partial)
          : d.multiply(input, splitFilters(b, weights, partial), partial);
  if (b.hasFailed())
    return failure();
  d.holdScratch(sums, *getMultiply().getTiling(), Storage::Buffer,
                getElementType(sums));
  d.addKernel(sums, getMultiply());

  if (!isContraction)
    sums = b.slice(
        b.reshape(sums, {partial.batch, parts, partial.getGroupOutputs(),
                         partial.height, partial.width}),
        2, 0, workload.shape.channels);
  auto total = ReduceOp::create(
      d.builder, b.getLocation(), workload.op->getResult(0).getType(),
      Reduction::Sum, sums, ArrayRef<int64_t>{isContraction ? 0 : 1},
      /*keep=*/isContraction, ValueRange());
  d.addKernel(d.takeEpilogue(total), ReduceAttr::get(getContext()));
  d.finish();
  return success();
}
