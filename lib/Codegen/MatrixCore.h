//===- MatrixCore.h - Multiplies on the matrix unit -----------------------===//
//
// A wave multiplies a matrix of pixels by one of output channels. Which pixel
// is which row, and which channel which column, is ours to choose. So a
// work-item's tile is the same as on any core, and each lane loads the factors
// of whichever lanes hold the sums that they add to.
//
// As in MatrixUnit.h, axis 'm' is pixels, 'n' output channels and 'k' the sum.
// An output is a pixel and a channel of the work-group's block, and a tap's
// `channel` counts products.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_CODEGEN_MATRIXCORE_H
#define CONVC_LIB_CODEGEN_MATRIXCORE_H

#include "convc/Codegen/MultiplyCore.h"
#include "convc/Codegen/Packed.h"
#include "convc/Codegen/Warpgroup.h"

namespace convc::codegen {

/// Its sums are a fragment for each pair of a row of fragments and a column.
/// With zero points, `(x - a)(w - b)` is `x w - a w - x b + a b`: one more row
/// has inputs that are all `a`, and one more column weights that are all `b`.
class MatrixCore : public MultiplyCore {
public:
  MatrixCore(KernelBuilder &b, graph::ProductOp op, const Tiling &tiling,
             const Target &target);

  bool hasBarriers() const override { return target.matrixUnit == "emulated"; }
  ItemPosition placeItem(const Index &item, const Index &team, bool) override;

  int64_t getKWidth() const override { return kWidth; }
  int64_t getWeightRun() const override { return 4 * kWidth * runLanes; }
  Index placeChannel(const Index &channel) const override;

  Vals begin(ArrayRef<Lanes>) const override {
    return Vals(
        countElements(grid),
        b.constant(0, kernel::withWidth(sumType, layout.countRegisters())));
  }
  Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                  ArrayRef<Tap> taps, Vals sums) const override;
  Vals finish(ArrayRef<Lanes> tile, Vals sums) const override;

protected:
  /// Returns the positions in a factor of `count` products, from those that
  /// `lane` holds in register `reg` of a fragment.
  using Locate =
      function_ref<Lanes(const Index &lane, const Index &reg, int64_t count)>;

  void setLane(const Index &item);
  /// Returns this work-item's place among the wave's lanes along `axis`.
  Index getLaneAlong(char axis) const {
    return layout.getLaneAlong(axis, lane);
  }
  Index findOutput(char axis, const Index &own, const Index &coordinate,
                   int64_t laneStep, int64_t registerStep) const;
  Val loadFragment(const View &view, const FragmentLayout &fragment,
                   Type element, double fill, Locate locate) const;
  Val loadMatrices(const Address &row) const;
  Val loadInputs(const Contraction &factors, ArrayRef<Lanes> tile, int64_t row,
                 const Index &first) const;
  Val loadWeights(const Contraction &factors, ArrayRef<Lanes> tile,
                  int64_t column, const Index &first) const;
  /// Returns a fragment whose every element is `byte`.
  Val repeat(int64_t byte, const FragmentLayout &fragment) const {
    return b.splat(splatPacked(b, static_cast<double>(byte), weightType),
                   fragment.countRegisters());
  }

  const Target &target;
  /// That of the sums.
  const FragmentLayout &layout;
  /// The work-item's place in its wave.
  Index lane;
  /// The products in a register.
  int64_t kWidth;
  /// A run of weights is four registers for each of this many lanes: all that
  /// share an output channel, or one if they are packed for warpgroups.
  int64_t runLanes;
  /// The fragments of the tile, and the same with those for zero points.
  int64_t rows, columns;
  Shape grid;
};

/// Four waves with the same channels multiply together. The unit reads their
/// weights from a stage by itself, while they fetch the next step. Alone in a
/// kernel it reads their inputs too, whose stages then begin the pool, as their
/// swizzle needs. A vector of sums is four fragments of one row.
class WarpgroupCore final : public MatrixCore {
public:
  WarpgroupCore(KernelBuilder &b, graph::ProductOp op, const Tiling &tiling,
                const Target &target, bool alone)
      : MatrixCore(b, op, tiling, target), readsInputs(alone) {
    runLanes = 1;
  }

  ItemPosition placeItem(const Index &item, const Index &team, bool) override;
  int64_t getChannelTeam() const override { return layout.countLanes('n'); }
  Index getPixelOffset(const Index &i) const override;

  std::optional<Index> placeInput(ArrayRef<int64_t> shape, const Index &row,
                                  const Index &product) const override;
  void publishStage() const override { unit.publish(); }

  Vals begin(ArrayRef<Lanes>) const override;
  Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                  ArrayRef<Tap> taps, Vals sums) const override;
  bool isAsynchronous() const override { return true; }
  Vals await(Vals sums, int64_t pending) const override {
    return unit.await(std::move(sums), pending);
  }
  Vals finish(ArrayRef<Lanes> tile, Vals sums) const override;

private:
  int64_t getSwizzle(const View &stages) const;
  SmallVector<Value, 2> getInputs(const Contraction &factors,
                                  ArrayRef<Lanes> tile, int64_t row,
                                  const Index &product) const;

  Warpgroup unit{b};
  bool readsInputs;
  /// The first of the warpgroup's channels and pixels, in the work-group's
  /// block.
  Index firstChannel, firstPixel;
};

} // namespace convc::codegen

#endif // CONVC_LIB_CODEGEN_MATRIXCORE_H
