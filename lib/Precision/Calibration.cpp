//===- Calibration.cpp - Statistics as attributes -------------------------===//

#include "convc/Precision/Calibration.h"

#include "convc/Support/Diagnostics.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

static constexpr StringLiteral kInputAttr = "precision.input";

std::optional<InputStatistics> InputStatistics::of(ProductOp op) {
  auto fields = op->getAttrOfType<DictionaryAttr>(kInputAttr);
  auto get = [&](StringRef name) {
    auto values = fields ? fields.getAs<DenseF32ArrayAttr>(name) : nullptr;
    return SmallVector<float, 0>(values ? values.asArrayRef()
                                        : ArrayRef<float>());
  };
  SmallVector<float, 0> range = get("range"), means = get("means"),
                        variances = get("variances");
  if (range.size() != 2 || means.size() != variances.size() ||
      std::ssize(means) != op.getConvShape().inputChannels)
    return std::nullopt;
  return InputStatistics{{range[0], range[1]}, means, variances};
}

void InputStatistics::attachTo(Operation *op) const {
  Builder b(op->getContext());
  op->setAttr(kInputAttr,
              b.getDictionaryAttr(
                  {{"range", b.getDenseF32ArrayAttr({range.low, range.high})},
                   {"means", b.getDenseF32ArrayAttr(means)},
                   {"variances", b.getDenseF32ArrayAttr(variances)}}));
}

void InputStatistics::removeFrom(Operation *op) { op->removeAttr(kInputAttr); }

void Calibration::attachTo(func::FuncOp model) const {
  std::map<std::string, size_t> counts;
  for (ProductOp op : model.getOps<ProductOp>()) {
    std::string layer = describeLocation(op.getLoc());
    size_t number = counts[layer]++;
    if (auto found = inputs.find(layer);
        found != inputs.end() && number < found->second.size())
      found->second[number].attachTo(op);
  }
}
