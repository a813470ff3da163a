//===- PackWeights.cpp - Orders weights for schedules ---------------------===//

#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Schedules/Passes.h"
#include "convc/Support/Exact.h"

namespace convc::schedule {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "convc/Schedules/Passes.h.inc"
} // namespace convc::schedule

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;
using namespace mlir;

static constexpr int64_t kAccessBits = 8 * kAccessBytes;

/// Calls `place(from, to)` with each weight's offset before and after packing.
template <typename Place>
static void forEachWeight(ArrayRef<int64_t> shape, PackingAttr packing,
                          Place place) {
  Shape packed = getPackedShape(packing, shape);
  int64_t taps = shape[kH] * shape[kW], depth = shape[kC] * taps;
  int64_t inputs = roundUp(shape[kC], packing.getAlign());
  // The offset is a sum of one term for the output and one for the product.
  Shape products;
  forEachPosition({shape[kC], taps}, [&](ArrayRef<int64_t> at) {
    products.push_back(
        getPackedOffset<int64_t>(packing, packed, 0, at[1] * inputs + at[0]));
  });
  // A few outputs at a time keep both sides in the cache.
  constexpr int64_t kOutputs = 8;
  for (int64_t first = 0; first < shape[kN]; first += kOutputs) {
    int64_t count = std::min(kOutputs, shape[kN] - first);
    std::array<int64_t, kOutputs> bases;
    for (int64_t i = 0; i < count; ++i)
      bases[i] = getPackedOffset<int64_t>(packing, packed, first + i, 0);
    for (auto [k, product] : llvm::zip(llvm::seq(depth), products))
      for (int64_t i = 0; i < count; ++i)
        place((first + i) * depth + k, bases[i] + product);
  }
}

/// Returns the bits of the half nearest to `value`. Where the host has no such
/// instruction, a cast calls a routine that would dominate an f16 compilation.
static uint16_t roundToHalf(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFF;
  constexpr uint32_t kLeastNormal = 113 << 23, kTooLarge = 143 << 23;
  if (magnitude < kLeastNormal || magnitude >= kTooLarge)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  // Changes the exponent's bias, and drops 13 bits with ties to even.
  uint32_t rounded = magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1);
  return sign | rounded >> 13;
}

/// Fills `data` with `weights`, or with their codes of `bits`.
static void pack(const HostTensor &weights, PackingAttr packing, int64_t bits,
                 const HostTensor &data) {
  ArrayRef<int64_t> shape = weights.getShape();
  if (!weights.getElementType().isF32()) {
    const uint8_t *codes = weights.getValues<uint8_t>().data();
    uint8_t *bytes = data.getValues<uint8_t>().data();
    forEachWeight(shape, packing, [&](int64_t from, int64_t to) {
      bytes[to * bits / 8] |= codes[from] << (to * bits % 8);
    });
    return;
  }
  const float *values = weights.getValues<float>().data();
  auto convert = [&](auto *out, auto round) {
    forEachWeight(shape, packing, [&](int64_t from, int64_t to) {
      out[to] = round(values[from]);
    });
  };
  if (bits == 16)
    convert(data.getValues<uint16_t>().data(),
            [](float value) { return roundToHalf(value); });
  else
    convert(data.getValues<float>().data(), std::identity());
}

/// Reports a weight that a half cannot hold.
static LogicalResult checkFitsHalf(Operation *op, const HostTensor &weights) {
  for (float value : weights.getValues<float>())
    if (std::abs(value) > kLargestHalf)
      return op->emitError()
             << "a weight of " << value << " overflows "
             << "f16; compile with --calibrate DIR, which keeps its layer in "
                "f32, or with --precision f32";
  return success();
}

namespace {
class Packer {
public:
  Packer(const Target &target, StringRef storage)
      : target(target), storage(storage) {}

  LogicalResult run(KernelOp kernel);

private:
  /// A matrix of packed weights.
  struct Data {
    ElementsAttr value;
    Storage storage;
  };

  Data buildData(Location location, const HostTensor &weights,
                 PackingAttr packing, int64_t bits, Type type);
  LogicalResult packWeights(OpOperand &use, PackingAttr packing, bool half);

  const Target &target;
  StringRef storage;
  /// Whether the present kernel's weights are bound for constant memory.
  bool keepsBuffers = false;
  /// Products with the same weights, order and bits share the packed data.
  DenseMap<std::tuple<Attribute, Attribute, int64_t>, Data> packed;
};
} // namespace

/// Returns a matrix of `type` that holds the packed weights.
Packer::Data Packer::buildData(Location location, const HostTensor &weights,
                               PackingAttr packing, int64_t bits, Type type) {
  int64_t elementBits = type.getIntOrFloatBitWidth();
  int64_t count = countElements(getPackedShape(packing, weights.getShape()));
  int64_t elements = roundUp(count * bits, kAccessBits) / elementBits;
  Shape shape = {1, elements};
  Storage kind = Storage::Buffer;
  if (wantsImages(storage, target) && elementBits > 8 && !keepsBuffers) {
    // Rows of a power of two make a texel's place cheap to compute.
    int64_t texels = elements / kTexelChannels;
    int64_t width = llvm::PowerOf2Ceil(std::ceil(std::sqrt(texels)));
    if (width <= target.maxImageSize) {
      shape = {ceilDiv(texels, width), width * kTexelChannels};
      kind = Storage::Image;
    } else if (storage == "image") {
      emitRemark(location, "its weights stay in a buffer: ")
          << (target.maxImageSize == 0
                  ? "the target has no images"
                  : "they are too large for the target's images");
    }
  }
  HostTensor data(shape, type);
  pack(weights, packing, bits, data);
  return {data.getAttribute(), kind};
}

/// Packs the weights that `use` takes, if they are a constant or views of one.
LogicalResult Packer::packWeights(OpOperand &use, PackingAttr packing,
                                  bool half) {
  Operation *op = use.getOwner();
  OpOperand &operand = skipViews(use);
  auto decode = operand.get().getDefiningOp<DecodeOp>();
  Value source = decode ? decode.getCodes() : operand.get();
  auto constant = source.getDefiningOp<ConstantOp>();
  Shape shape(getShape(source));
  // A recurrence's weights keep their order, as the taps of one filter. A
  // contraction's columns are the filters of a window of one tap.
  if (isa<RecurOp>(op))
    shape = {1, 1, 1, countElements(shape)};
  else if (shape.size() == 3)
    shape = {shape[0] * shape[1], shape[2], 1, 1};
  if (!constant || shape.size() != 4)
    return success();

  OpBuilder builder(operand.getOwner());
  Type element = getElementType(source), type = element;
  if (half && type.isF32())
    type = builder.getF16Type();
  int64_t bits = decode ? decode.getQuantization().getBits()
                        : type.getIntOrFloatBitWidth();
  Data &data = packed[{constant.getValue(), packing, bits}];
  if (!data.value) {
    HostTensor weights = HostTensor(constant.getValue()).reshape(shape);
    if (type.isF16() && failed(checkFitsHalf(op, weights)))
      return failure();
    data = buildData(op->getLoc(), weights, packing, bits,
                     decode ? builder.getI32Type() : type);
  }

  GraphBuilder b(builder, op->getLoc());
  Value matrix = ConstantOp::create(builder, op->getLoc(), data.value.getType(),
                                    data.value);
  setMemory(matrix, MemoryAttr::get(op->getContext(), Layout::NCHW,
                                    data.storage, getElementType(matrix)));
  Value weights =
      b.create<UnpackOp>(matrix, shape, element, matrix, packing,
                         decode ? builder.getI64IntegerAttr(bits) : nullptr);
  if (decode)
    weights =
        b.create<DecodeOp>(weights, {}, builder.getF32Type(), weights,
                           decode.getParameters(), decode.getQuantization());
  weights = b.reshape(weights, getShape(source));
  if (b.hasFailed())
    return failure();
  replaceOperand(operand, weights);
  return success();
}

/// Returns whether the memory of `constant` says how its data really lies:
/// row-major, and not converted.
static bool isHeldAsWritten(ConstantOp constant) {
  MemoryAttr memory = getMemory(constant);
  return memory && memory.getLayout() == Layout::NCHW &&
         memory.getType() == getElementType(constant);
}

LogicalResult Packer::run(KernelOp kernel) {
  FailureOr<Scheduled> own = Scheduled::of(kernel, target);
  if (failed(own))
    return failure();
  OperandLayouts layouts = own->schedule.getOperandLayouts(own->workload);
  keepsBuffers = layouts.hasUniformWeights && storage == "auto";
  // A depthwise convolution that is computed as it is read has no schedule. Its
  // readers take 128 bytes of neighbouring channels between them.
  auto byChannels = PackingAttr::get(kernel.getContext(), /*block=*/32,
                                     /*width=*/4, 1, 1, 0, 0);
  for (ProductOp op : llvm::to_vector(kernel.getBody().getOps<ProductOp>())) {
    auto *chosen = llvm::find_if(
        layouts.weights, [&](const auto &entry) { return entry.first == op; });
    PackingAttr own =
        chosen != layouts.weights.end() ? chosen->second : byChannels;
    if (auto shared = op->getAttrOfType<PackingAttr>(kSharedPackingAttr))
      own = shared;
    if (failed(packWeights(op.getWeightsMutable(), own,
                           kernel.getHalf() && !isExact(op))))
      return failure();
  }
  // Each step reads all of them again, so halves take half the time.
  if (auto recur = dyn_cast<RecurOp>(*kernel.getRoot());
      recur && kernel.getHalf() && !isExact(recur) &&
      failed(packWeights(
          recur.getWeightsMutable(),
          PackingAttr::get(kernel.getContext(), 1, 1, 1, 1, 0, 0), true)))
    return failure();
  for (ConstantOp constant : kernel.getBody().getOps<ConstantOp>())
    if (!isHeldAsWritten(constant))
      holdRowMajor(constant);
  return success();
}

namespace {
struct PackWeightsPass : schedule::impl::PackWeightsPassBase<PackWeightsPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    Packer packer(*target, storage);
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(packer.run(kernel)))
        return signalPassFailure();
  }
};
} // namespace
