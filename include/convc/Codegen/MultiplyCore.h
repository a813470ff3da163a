//===- MultiplyCore.h - Adds products to a tile ---------------------------===//

#ifndef CONVC_CODEGEN_MULTIPLYCORE_H
#define CONVC_CODEGEN_MULTIPLYCORE_H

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
};

/// How a work-item multiplies. It knows nothing of layouts or of loops.
class MultiplyCore {
public:
  /// `lane` is the work-item's place in its wave, for the matrix core.
  static std::unique_ptr<MultiplyCore> create(KernelBuilder &b,
                                              graph::Conv2DOp op,
                                              const Target &target,
                                              const Index &lane);
  virtual ~MultiplyCore() = default;

  /// The types in which the factors are best staged.
  Type getInputType() const { return inputType; }
  Type getWeightType() const { return weightType; }
  /// The input that stands for zero.
  double getInputZero() const { return static_cast<double>(inputZero); }

  /// Whether a weight of zero makes a product of zero.
  bool hasTrueZeros() const { return weightZero == 0; }

  /// Returns sums of zero for `tile`, in a form of the core's choice.
  virtual Vals begin(ArrayRef<Lanes> tile) const;
  /// Returns `sums` plus, for each vector of `tile`, the products of `taps`.
  /// The taps run through neighbouring channels first.
  virtual Vals accumulate(const Contraction &factors, ArrayRef<Lanes> tile,
                          ArrayRef<Tap> taps, Vals sums) const = 0;
  /// Returns the sum of each vector of `tile`.
  virtual Vals finish(ArrayRef<Lanes>, Vals sums) const { return sums; }

protected:
  MultiplyCore(KernelBuilder &builder, graph::Conv2DOp op);

  KernelBuilder &b;
  Type inputType, weightType, sumType;
  int64_t inputZero, weightZero;
};

std::unique_ptr<MultiplyCore> createMatrixCore(KernelBuilder &b,
                                               graph::Conv2DOp op,
                                               const Target &target,
                                               const Index &lane);

} // namespace convc::codegen

#endif // CONVC_CODEGEN_MULTIPLYCORE_H
