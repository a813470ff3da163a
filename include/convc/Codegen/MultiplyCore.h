//===- MultiplyCore.h - Adds products to a tile ---------------------------===//
//
// A schedule decides which outputs a work-item holds, and in what order their
// products come. The core decides which instructions multiply them. All that a
// schedule needs to know of a core, it asks here.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_CODEGEN_MULTIPLYCORE_H
#define CONVC_CODEGEN_MULTIPLYCORE_H

#include "convc/Codegen/Tiling.h"
#include "convc/Codegen/View.h"
#include "convc/Target/Target.h"

namespace convc::codegen {

/// One product of a convolution's sum.
struct Tap {
  Index channel, row, column;
};

/// The two factors of a sum of products, which may be in any memory.
struct Contraction {
  /// Returns where the factor of an output's tap is.
  using Locate = std::function<Coords(const Coords &output, const Tap &tap)>;

  const View &input, &weights;
  Locate locateInput, locateWeight;
  bool hasStagedWeights = false;
};

/// How a work-item multiplies. It knows nothing of layouts or of loops.
class MultiplyCore {
public:
  /// Returns the core that `tiling` names. It is `alone` in its kernel, or else
  /// one of several operations.
  static std::unique_ptr<MultiplyCore> create(KernelBuilder &b,
                                              graph::ProductOp op,
                                              const Tiling &tiling,
                                              const Target &target, bool alone);
  virtual ~MultiplyCore() = default;

  //===--------------------------------------------------------------------===//
  // Work-items
  //===--------------------------------------------------------------------===//

  /// The work-items that pass values to each other through a subgroup.
  virtual int64_t getSubgroupSize() const { return 1; }
  /// Whether multiplying waits for the whole work-group.
  virtual bool hasBarriers() const { return false; }

  /// A work-item's place along the work-group's output channels and pixels.
  struct ItemPosition {
    Index channel, pixel;
  };
  /// Places work-item `item`, which is number `team` among those with the same
  /// part of the sum. Neighbours differ in channels if `channelsFirst`, unless
  /// the core needs an order of its own. It comes before any multiplying.
  virtual ItemPosition placeItem(const Index &item, const Index &team,
                                 bool channelsFirst);
  /// The work-items along the channels that take vectors of them in turn.
  virtual int64_t getChannelTeam() const { return tiling.workgroup.channels; }
  /// Returns how far a work-item's `i`th pixel is from its first. Neighbouring
  /// work-items have neighbouring pixels.
  virtual Index getPixelOffset(const Index &i) const {
    return i * tiling.workgroup.pixels;
  }

  //===--------------------------------------------------------------------===//
  // Factors
  //===--------------------------------------------------------------------===//

  /// The types in which the factors are best staged.
  Type getInputType() const { return inputType; }
  Type getWeightType() const { return weightType; }
  /// The neighbouring products that it takes in one register, or zero.
  virtual int64_t getKWidth() const { return 0; }
  /// The neighbouring products of one output whose weights it takes together.
  virtual int64_t getWeightRun() const { return 1; }
  /// Returns the place of an output channel in a stage.
  virtual Index placeChannel(const Index &channel) const { return channel; }
  /// Returns the offset of a row's input in a stage of some `shape`, if the
  /// core has an order of its own for them.
  virtual std::optional<Index> placeInput(ArrayRef<int64_t> /*shape*/,
                                          const Index & /*row*/,
                                          const Index & /*product*/) const {
    return std::nullopt;
  }
  /// Comes between writing to a stage and the barrier after that.
  virtual void publishStage() const {}
  /// The input that stands for zero.
  double getInputZero() const { return static_cast<double>(inputZero); }
  /// Whether a weight of zero makes a product of zero.
  bool hasTrueZeros() const { return weightZero == 0; }

  //===--------------------------------------------------------------------===//
  // Sums
  //===--------------------------------------------------------------------===//

  /// Returns sums of zero for `tile`, in a form of the core's choice.
  virtual Vals begin(ArrayRef<Lanes> tile) const;
  /// Returns `sums` plus, for each vector of `tile`, the products of `taps`.
  /// The taps run through neighbouring channels first.
  virtual Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                          ArrayRef<Tap> taps, Vals sums) const = 0;
  /// Whether `accumulate` only starts the work.
  virtual bool isAsynchronous() const { return false; }
  /// Waits for all but the latest `pending` calls of `accumulate`.
  virtual Vals await(Vals sums, int64_t /*pending*/) const { return sums; }
  /// Returns the sum of each vector of `tile`.
  virtual Vals finish(ArrayRef<Lanes>, Vals sums) const { return sums; }

protected:
  MultiplyCore(KernelBuilder &builder, graph::ProductOp op,
               const Tiling &tiling);

  KernelBuilder &b;
  Tiling tiling;
  Type inputType, weightType, sumType;
  int64_t inputZero, weightZero;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_MULTIPLYCORE_H
