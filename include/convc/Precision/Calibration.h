//===- Calibration.h - What samples show of a model -----------------------===//

#ifndef CONVC_PRECISION_CALIBRATION_H
#define CONVC_PRECISION_CALIBRATION_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

#include <map>

namespace convc::precision {

/// An interval that holds zero.
struct Interval {
  float low = 0, high = 0;

  Interval join(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// What is known of the input and the result of a product.
struct Statistics {
  /// Reads the `precision.statistics` of `op`, if it has one that fits it.
  static std::optional<Statistics> of(graph::ProductOp op);
  void attachTo(Operation *op) const;
  static void removeFrom(Operation *op);

  /// The values that 8-bit codes should span.
  Interval input, result;
  /// For each channel of the input.
  SmallVector<float, 0> means, variances;
};

/// It names layers by their locations, so it serves every import of a model.
struct Calibration {
  /// Gives the products of a simplified `model` their statistics.
  void attachTo(mlir::func::FuncOp model) const;

  /// By the layer, for each of its products in turn.
  std::map<std::string, std::vector<Statistics>> layers;
};

/// Returns the tensors of a simplified `model` that calibrating looks at: those
/// that a device may round to halves or to codes.
SmallVector<Value> findObserved(mlir::func::FuncOp model);

/// Sums up the contents of those tensors, in memory of a fixed size.
class Observer {
public:
  explicit Observer(mlir::func::FuncOp model);
  ~Observer();

  ArrayRef<Value> getTensors() const { return tensors; }
  /// Notes one sample's `contents` of the tensors from number `first` on.
  void add(size_t first, ArrayRef<graph::HostTensor> contents);

  Calibration getCalibration() const;
  /// Calls `visit` with each operation that halves would break, and the reason.
  void forEachUnfit(function_ref<void(Operation *, const Twine &)> visit) const;

private:
  struct Record;
  const Record &getRecord(Value tensor) const;

  mutable mlir::func::FuncOp model;
  SmallVector<Value> tensors;
  DenseMap<Value, std::unique_ptr<Record>> records;
};

} // namespace convc::precision

#endif // CONVC_PRECISION_CALIBRATION_H
