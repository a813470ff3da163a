//===- MultiplyCore.cpp - Adds products to a tile -------------------------===//

#include "convc/Codegen/MultiplyCore.h"

#include "MatrixCore.h"

#include "convc/Codegen/Packed.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

/// The products that are summed in half precision before they join an f32 sum.
static constexpr size_t kMaxHalfProducts = 16;

MultiplyCore::MultiplyCore(KernelBuilder &builder, graph::ProductOp op,
                           const Tiling &tiling)
    : b(builder), tiling(tiling), inputType(getElementType(op.getInput())),
      weightType(getElementType(op.getWeights())),
      sumType(graph::getScalarType(inputType)),
      inputZero(op.getZeroPoints()[0]), weightZero(op.getZeroPoints()[1]) {
  if (sumType.isF32() && tiling.multipliesHalves())
    inputType = weightType = b.getOpBuilder().getF16Type();
}

MultiplyCore::ItemPosition
MultiplyCore::placeItem(const Index &, const Index &team, bool channelsFirst) {
  int64_t channels = tiling.workgroup.channels,
          pixels = tiling.workgroup.pixels;
  if (channelsFirst) {
    Coords at =
        b.split(team, {pixels, channels}, {"pixel_item", "channel_item"});
    return {at[1], at[0]};
  }
  Coords at = b.split(team, {channels, pixels}, {"channel_item", "pixel_item"});
  return {at[0], at[1]};
}

Vals MultiplyCore::begin(ArrayRef<Lanes> tile) const {
  return llvm::map_to_vector(tile, [&](const Lanes &lanes) {
    return b.constant(0, kernel::withWidth(sumType, std::ssize(lanes)));
  });
}

/// Returns where one factor of `tap` is, for each of `outputs`.
static Lanes locate(const Contraction::Locate &factor, ArrayRef<Coords> outputs,
                    const Tap &tap) {
  return mapLanes(outputs,
                  [&](const Coords &output) { return factor(output, tap); });
}

namespace {
/// Multiplies vectors of outputs by one tap at a time.
class FmaCore : public MultiplyCore {
public:
  FmaCore(KernelBuilder &b, graph::ProductOp op, const Tiling &tiling)
      : MultiplyCore(b, op, tiling),
        type(inputType.isF16() ? inputType : sumType) {}

  Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                  ArrayRef<Tap> taps, Vals sums) const override {
    if (type == sumType)
      return addProducts(factors, tile, taps, sums, "sum");
    for (size_t first = 0; first < taps.size(); first += kMaxHalfProducts) {
      Vals partial = addProducts(
          factors, tile, taps.drop_front(first).take_front(kMaxHalfProducts),
          Vals(tile.size()), "partial");
      for (auto [sum, part] : llvm::zip_equal(sums, partial))
        sum = (sum + part.to(sumType)).named("sum");
    }
    return sums;
  }

protected:
  virtual Val loadInput(const Contraction &factors, const Lanes &outputs,
                        const Tap &tap) const {
    return factors.input.load(locate(factors.locateInput, outputs, tap), type,
                              {}, getInputZero());
  }

  /// That of the multiplications.
  Type type;

private:
  /// A null sum starts from its first product.
  Vals addProducts(const Contraction &factors, ArrayRef<Lanes> tile,
                   ArrayRef<Tap> taps, Vals sums, StringRef name) const {
    auto centre = [](Val value, int64_t zero) {
      return zero ? value - value.of(static_cast<double>(zero)) : value;
    };
    for (const Tap &tap : taps)
      for (auto [outputs, sum] : llvm::zip_equal(tile, sums)) {
        Val input = centre(loadInput(factors, outputs, tap), inputZero);
        Val weight = factors.weights.load(
            locate(factors.locateWeight, outputs, tap), type);
        Val product = input * centre(weight, weightZero);
        sum = (sum ? sum + product : product).named(name);
      }
    return sums;
  }
};

/// Each lane of a subgroup holds its own output channels, and loads one of
/// sixteen input channels for all.
class SubgroupCore final : public FmaCore {
public:
  using FmaCore::FmaCore;

  int64_t getSubgroupSize() const override { return kSubgroupSize; }
  ItemPosition placeItem(const Index &item, const Index &team, bool) override {
    return FmaCore::placeItem(item, team, /*channelsFirst=*/true);
  }

private:
  Val loadInput(const Contraction &factors, const Lanes &outputs,
                const Tap &tap) const override {
    Index holder = tap.channel % kSubgroupSize;
    Tap own = {tap.channel - holder + Index(b.getLane()), tap.row, tap.column};
    Val held = FmaCore::loadInput(factors, outputs, own);
    return b.get<kernel::ShuffleOp>(held, b.materialize(holder)).named("input");
  }
};

/// Multiplies two neighbouring output channels at a time, as packed halves.
class PackedCore final : public MultiplyCore {
public:
  PackedCore(KernelBuilder &b, graph::ProductOp op, const Tiling &tiling)
      : MultiplyCore(b, op, tiling) {}

  /// Starts from -0.0. Adding that changes no float, so the first addition
  /// folds away, as that of 0.0 would not.
  Vals begin(ArrayRef<Lanes> tile) const override {
    return llvm::map_to_vector(MultiplyCore::begin(tile),
                               [](Val zero) { return zero.of(-0.0); });
  }

  Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                  ArrayRef<Tap> taps, Vals sums) const override {
    for (; !taps.empty();
         taps = taps.drop_front(std::min(taps.size(), kMaxHalfProducts)))
      for (auto [outputs, sum] : llvm::zip_equal(tile, sums)) {
        Vals lanes;
        for (size_t i = 0; i < outputs.size(); i += 2) {
          Val pair = addProducts(factors, ArrayRef(outputs).slice(i, 2),
                                 taps.take_front(kMaxHalfProducts));
          lanes.append({pair[0], pair[1]});
        }
        sum = (sum + b.pack(lanes)).named("sum");
      }
    return sums;
  }

private:
  Val addProducts(const Contraction &factors, ArrayRef<Coords> outputs,
                  ArrayRef<Tap> taps) const {
    Val pair = b.constant(0, b.getI32());
    for (const Tap &tap : taps) {
      Val input =
          loadPacked(b, factors.input,
                     locate(factors.locateInput, outputs, tap), inputType);
      Val weight =
          loadPacked(b, factors.weights,
                     locate(factors.locateWeight, outputs, tap), weightType);
      pair = b.get<kernel::FmaHalvesOp>(input, weight, pair).named("partial");
    }
    return b.get<kernel::UnpackHalvesOp>(kernel::withWidth(sumType, 2), pair)
        .named("pair");
  }
};

/// Multiplies four neighbouring input channels at a time, as signed bytes.
class DotCore final : public MultiplyCore {
public:
  DotCore(KernelBuilder &b, graph::ProductOp op, const Tiling &tiling)
      : MultiplyCore(b, op, tiling) {}

  int64_t getWeightRun() const override { return 4; }

  Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                  ArrayRef<Tap> taps, Vals sums) const override {
    for (auto [outputs, sum] : llvm::zip_equal(tile, sums)) {
      Vals lanes;
      for (int64_t i = 0; i < std::ssize(outputs); ++i)
        lanes.push_back(addProducts(factors, outputs[i], taps, sum[i]));
      sum = b.pack(lanes).named("sum");
    }
    return sums;
  }

private:
  /// With zero points a and b, (x - a)(w - b) is x w - a w - x b + a b. The
  /// second term is shared by the pixels of a tile, and the third by its
  /// channels.
  Val addProducts(const Contraction &factors, const Coords &output,
                  ArrayRef<Tap> taps, Val sum) const {
    // Flipping its top bit makes an unsigned byte a signed one, less 128.
    int64_t shift = inputType.isUnsignedInteger() ? 128 : 0;
    int64_t zero = inputZero - shift;
    Val byWeights =
        sum.of(static_cast<double>(-zero * weightZero * std::ssize(taps)));
    Val byInputs = sum.of(0);
    for (; !taps.empty(); taps = taps.drop_front(4)) {
      auto load = [&](const View &view, const Contraction::Locate &factor,
                      double fill) {
        Lanes lanes;
        for (const Tap &tap : taps.take_front(4))
          lanes.push_back(factor(output, tap));
        return view.load(lanes, weightType, {}, fill);
      };
      Val x = load(factors.input, factors.locateInput, getInputZero());
      Val w = load(factors.weights, factors.locateWeight, 0);
      if (shift)
        x = b.get<arith::XOrIOp>(x, x.of(-128));
      sum = b.get<kernel::DotOp>(sum, x, w);
      if (zero)
        byWeights =
            b.get<kernel::DotOp>(byWeights, w.of(static_cast<double>(zero)), w);
      if (weightZero)
        byInputs = b.get<kernel::DotOp>(byInputs, x,
                                        x.of(static_cast<double>(weightZero)));
    }
    return sum - byWeights - byInputs;
  }
};
} // namespace

std::unique_ptr<MultiplyCore>
MultiplyCore::create(KernelBuilder &b, graph::ProductOp op,
                     const Tiling &tiling, const Target &target, bool alone) {
  switch (tiling.core) {
  case graph::Core::Fma:
    return std::make_unique<FmaCore>(b, op, tiling);
  case graph::Core::Subgroup:
    return std::make_unique<SubgroupCore>(b, op, tiling);
  case graph::Core::Dot:
    return std::make_unique<DotCore>(b, op, tiling);
  case graph::Core::Matrix:
    return std::make_unique<MatrixCore>(b, op, tiling, target);
  case graph::Core::Warpgroup:
    return std::make_unique<WarpgroupCore>(b, op, tiling, target, alone);
  case graph::Core::Packed:
    return std::make_unique<PackedCore>(b, op, tiling);
  }
  llvm_unreachable("unknown core");
}
