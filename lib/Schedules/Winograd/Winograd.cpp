//===- Winograd.cpp - Winograd's F(n x n, 3 x 3) --------------------------===//

#include "Winograd.h"

#include "Decomposer.h"
#include "Direct/Direct.h"
#include "Gemm/Gemm.h"
#include "TileAndFuse/TileAndFuse.h"

#include "convc/Reference/Reference.h"
#include "convc/Support/Exact.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "Winograd/Attrs.cpp.inc"

void schedule::registerWinograd(ScheduleDialect &dialect) {
  dialect.add<WinogradAttr>();
  dialect.add<WinogradTransformAttr, WinogradInputOp, WinogradOutputOp>();
}

LogicalResult WinogradAttr::verify(EmitError emitError, int64_t size,
                                   int64_t slices, bool, Schedule multiply) {
  if (size != 2 && size != 4)
    return emitError() << "expected a Winograd tile of 2 or 4, found " << size;
  if (!multiply.getTiling())
    return emitError() << "expected 'multiply' to tile a product";
  return checkSizes(emitError, "slices", slices, 65536);
}

static StringRef getName(int64_t size) {
  return size == 2 ? "winograd-2" : "winograd-4";
}

StringRef WinogradAttr::getName(const Workload &) const {
  return ::getName(getSize());
}

Shape WinogradAttr::getSizes() const {
  Shape sizes = getMultiply().getSizes();
  sizes.push_back(getFused() ? 8 : 1);
  return sizes;
}

//===----------------------------------------------------------------------===//
// The three steps
//===----------------------------------------------------------------------===//

static int64_t countTiles(const ConvShape &shape, int64_t size) {
  return countElements(getWinogradTiles(shape.getResultShape(), size));
}

/// Returns the product of one slice, in which each point has a multiple of
/// `inputBlock` input channels and of `outputBlock` outputs.
static Workload getProduct(const Workload &whole, int64_t size, int64_t slices,
                           int64_t inputBlock = 4, int64_t outputBlock = 1) {
  const ConvShape &shape = whole.shape;
  int64_t points = countWinogradPoints(size),
          tiles = ceilDiv(countTiles(shape, size), slices);
  Workload product = getScratchWorkload(
      whole,
      {.batch = 1,
       .inputChannels = points * roundUp(shape.inputChannels, inputBlock),
       .inputHeight = 1,
       .inputWidth = tiles,
       .channels = points * roundUp(shape.channels, outputBlock),
       .height = 1,
       .width = tiles,
       .groups = points});
  product.input = product.output;
  product.inlinedWindow.reset();
  product.isQuantized = false;
  product.weightBits = whole.elementBits;
  // Winograd's values could overflow a half where the result would not.
  product.elementBits = 32;
  return product;
}

static Workload getProduct(const Workload &whole, int64_t size, int64_t slices,
                           const Tiling &tiling) {
  return getProduct(whole, size, slices,
                    tiling.core == Core::Subgroup ? codegen::kSubgroupSize : 4,
                    tiling.getChannelBlock());
}

static Workload getProduct(const Workload &whole, WinogradAttr schedule) {
  return getProduct(whole, schedule.getSize(), schedule.getSlices(),
                    *schedule.getMultiply().getTiling());
}

/// Returns the schedule of the one kernel of a fused Winograd, whose
/// work-groups each compute a `slice`.
static Schedule getFusedSchedule(WinogradAttr schedule, const Workload &slice) {
  constexpr int64_t kItems = 256;
  Attribute transform = WinogradTransformAttr::get(schedule.getContext());
  return TileAndFuseAttr::get({1, slice.shape.channels, 1, slice.shape.width},
                              std::min(kItems, slice.target->maxWorkgroupSize),
                              {transform, schedule.getMultiply(), transform},
                              {});
}

/// Returns the workload of that kernel.
static Workload getFusedWorkload(WinogradAttr schedule, Workload product) {
  ConvShape &shape = product.shape;
  shape.inputWidth = shape.width *= schedule.getSlices();
  Access global{.type = mlir::Float32Type::get(schedule.getContext())};
  Access tile{.isTile = true, .type = global.type};
  auto getTransform = [&](const Shape &tiles, Access input, Access output) {
    return Workload{.target = product.target,
                    .op = product.op,
                    .shape = ConvShape::depthwise(tiles, tiles),
                    .input = input,
                    .output = output,
                    .weightBits = 0,
                    .reader = 1};
  };
  product.input = product.output = tile;
  product.padsGroups = false;
  product.reader = 2;
  Workload root = getTransform(shape.getResultShape(), tile, global);
  root.producers = {getTransform(shape.getInputShape(), global, tile), product};
  return root;
}

//===----------------------------------------------------------------------===//
// Legality, candidates and features
//===----------------------------------------------------------------------===//

static StringRef whyNotWinograd(const Workload &workload) {
  const ConvShape &shape = workload.shape;
  Window plain;
  if (!isa<Conv2DOp>(workload.op) ||
      shape.window.size != std::array<int64_t, 2>{3, 3})
    return "Winograd needs a 3x3 kernel";
  if (shape.window.strides != plain.strides ||
      shape.window.dilations != plain.dilations)
    return "Winograd needs a stride and a dilation of 1";
  if (shape.groups != 1)
    return "Winograd needs one group";
  if (workload.isInteger)
    return "Winograd needs floats";
  if (!workload.hasConstantWeights)
    return "Winograd needs constant weights";
  if (!workload.producers.empty() || workload.enclosingItems ||
      workload.hasFurtherResults)
    return "Winograd is a convolution alone, with one result and no local "
           "tensor";
  if (isExact(workload.op) && !workload.isPinned)
    return "Winograd's rounding errors would reach a rounding or a comparison";
  return "";
}

StringRef WinogradAttr::whyIllegal(const Workload &workload) const {
  if (StringRef why = whyNotWinograd(workload); !why.empty())
    return why;
  Tiling tiling = *getMultiply().getTiling();
  if (tiling.usesPackedTypes())
    return "Winograd's values could overflow the halves of this core";
  Workload product = getProduct(workload, *this);
  if (!getFused())
    return getMultiply().whyIllegal(product);
  if (tiling.half || tiling.workgroup.sum > 1)
    return "a fused Winograd multiplies in f32, with whole sums";
  return getFusedSchedule(*this, product)
      .whyIllegal(getFusedWorkload(*this, product));
}

/// Returns the slices in which the scratch of `product` fits.
static int64_t countSlices(const Workload &product) {
  const ConvShape &shape = product.shape;
  int64_t tileBytes = (shape.inputChannels + shape.channels) * 4;
  return std::min<int64_t>(
      ceilDiv(shape.width,
              std::max<int64_t>(product.scratchBytes / tileBytes, 1)),
      4096);
}

static void addFused(const Workload &workload, int64_t size, Visit visit) {
  MLIRContext *context = workload.op->getContext();
  for (int64_t channels : {4, 8})
    for (int64_t columns : {2, 4, 8}) {
      Tiling tiling{
          {channels, 1, columns},
          {std::min<int64_t>(ceilDiv(workload.shape.channels, channels), 16)}};
      int64_t slices = ceilDiv(countTiles(workload.shape, size), columns);
      if (channels * columns > workload.target->maxAccumulators ||
          slices > 65536)
        continue;
      auto schedule =
          WinogradAttr::get(context, size, slices, /*fused=*/true,
                            DirectAttr::get(context, Form::Pointwise, tiling));
      if (schedule.whyIllegal(workload).empty())
        visit(schedule);
    }
}

void WinogradAttr::enumerate(const Workload &workload, const Request &request,
                             Visit visit) {
  // Winograd would turn quantised weights into up to four times as many
  // floats, and with few channels its transforms outweigh what it saves.
  const ConvShape &shape = workload.shape;
  bool isPromising = !workload.isQuantized && !canUseMatrixUnit(workload) &&
                     std::min(shape.inputChannels, shape.channels) >= 32;
  if (!whyNotWinograd(workload).empty())
    return;
  for (int64_t size : {2, 4}) {
    if (request.isOpen() ? !isPromising : request.algorithm != ::getName(size))
      continue;
    Workload product =
        getProduct(workload, size, countSlices(getProduct(workload, size, 1)));
    auto add = [&](Schedule multiply) {
      int64_t slices =
          countSlices(getProduct(workload, size, 1, *multiply.getTiling()));
      visit(get(multiply.getContext(), size, slices, false, multiply));
    };
    DirectAttr::enumerate(product, {}, add);
    GemmAttr::enumerate(product, {}, add);
    if (workload.target->staging)
      addFused(workload, size, visit);
  }
}

Dispatches WinogradAttr::getFeatures(const Workload &workload) const {
  Workload product = getProduct(workload, *this);
  if (getFused())
    return getFusedSchedule(*this, product)
        .getFeatures(getFusedWorkload(*this, product));

  const Costs &costs = workload.target->costs;
  const ConvShape &shape = workload.shape;
  Dispatches dispatches = getMultiply().getFeatures(product);
  auto addTransform = [&](int64_t channels, int64_t scratchChannels) {
    double map = real(shape.getPixels() * channels * workload.elementBits) / 8;
    double scratch = real(product.shape.width * scratchChannels) * 4;
    double bytes = scratch + map / real(getSlices());
    if (transformsByRows(*workload.target, getSize()))
      bytes *= costs["stream.reread_traffic"];
    dispatches.push_back(Features::stream(bytes, costs["stream.waits"]));
  };
  addTransform(shape.inputChannels, product.shape.inputChannels);
  addTransform(shape.channels * (1 + workload.residuals),
               product.shape.channels);
  for (Features &features : dispatches)
    features.repeats = getSlices();
  return dispatches;
}

OperandLayouts WinogradAttr::getOperandLayouts(const Workload &workload) const {
  int64_t points = countWinogradPoints(getSize());
  return {
      .weights =
          getMultiply().getOperandLayouts(getProduct(workload, *this)).weights,
      .freedom = OperandLayouts::Exact,
      .rewrite = {points, getFused() ? 1 : 0},
      .growth = real(points) / real(workload.shape.window.getTaps())};
}

//===----------------------------------------------------------------------===//
// Decomposition
//===----------------------------------------------------------------------===//

/// Returns `filter * g * filter'` for each 3x3 `g`, as the weights of
/// `multiply`.
static HostTensor transformFilters(const HostTensor &weights,
                                   const ConvShape &multiply, int64_t size) {
  WinogradMatrices::Matrix filter = WinogradMatrices::get(size).filter;
  int64_t inputs = multiply.getGroupInputs();
  int64_t plane = multiply.getGroupOutputs() * inputs;
  HostTensor result({multiply.channels, inputs, 1, 1},
                    weights.getElementType());
  MutableArrayRef<float> out = result.getValues<float>();
  int64_t channels = weights.getShape()[kC];
  // One output's filters at a time, so that every write is sequential.
  std::vector<std::array<float, 3>> mixed(channels);
  for (int64_t output = 0; output < weights.getShape()[kN]; ++output) {
    const float *filters = &weights.getValues<float>()[output * channels * 9];
    int64_t offset = output * inputs;
    for (ArrayRef<float> left : filter) {
      for (int64_t i = 0; i < channels; ++i)
        for (int64_t j = 0; j < 3; ++j) {
          const float *g = filters + i * 9 + j;
          mixed[i][j] = left[0] * g[0] + left[1] * g[3] + left[2] * g[6];
        }
      for (ArrayRef<float> right : filter) {
        llvm::transform(
            mixed, &out[offset],
            [a = right[0], b = right[1], c = right[2]](const auto &row) {
              return row[0] * a + row[1] * b + row[2] * c;
            });
        offset += plane;
      }
    }
  }
  return result;
}

LogicalResult WinogradAttr::decompose(const Workload &workload) const {
  Decomposer d(workload, getName(workload));
  GraphBuilder &b = d.b;
  auto conv = cast<Conv2DOp>(workload.op);
  Workload product = getProduct(workload, *this);
  const ConvShape &shape = product.shape;
  int64_t size = getSize();
  std::optional<HostTensor> filters =
      reference::Evaluator().get(conv.getWeights());
  if (!filters)
    return b.fail() << "illegal schedule: Winograd needs constant weights";
  if (!b.isValid(shape.getWeightShape()))
    return failure();
  if (workload.isQuantized)
    conv.emitRemark("Winograd holds its quantised weights as floats");
  Value weights = b.constant(transformFilters(*filters, shape, size));

  Tiling tiling = *getMultiply().getTiling();
  Schedule transform = WinogradTransformAttr::get(getContext());
  auto hold = [&](Value scratch, Schedule schedule) {
    // Only a schedule that asks for halves gets them.
    d.holdScratch(
        scratch, tiling, getFused() ? Storage::Local : Storage::Buffer,
        tiling.half ? d.builder.getF16Type() : d.builder.getF32Type());
    if (!getFused())
      d.addKernel(scratch, schedule);
  };
  // Fused slices are the work-groups of one kernel; the others take turns.
  int64_t run = shape.width * (getFused() ? getSlices() : 1);
  Value result;
  for (int64_t first = 0; first < countTiles(workload.shape, size);
       first += run) {
    Value tiles = b.create<WinogradInputOp>(
        conv.getInput(), {1, shape.inputChannels, 1, run},
        d.builder.getF32Type(), conv.getInput(), size, first, conv.getPads(),
        ValueRange());
    if (b.hasFailed())
      return failure();
    hold(tiles, transform);
    Value sums = d.multiply(tiles, weights, shape);
    if (b.hasFailed())
      return failure();
    hold(sums, getMultiply());
    Value earlier =
        std::exchange(result, d.takeEpilogue(WinogradOutputOp::create(
                                  d.builder, conv.getLoc(), conv.getType(),
                                  sums, size, first, ValueRange())));
    d.addKernel(result,
                getFused() ? getFusedSchedule(*this, product) : transform,
                earlier);
  }
  d.finish();
  return success();
}
