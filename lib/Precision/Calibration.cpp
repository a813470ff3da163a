//===- Calibration.cpp - Statistics as attributes -------------------------===//

#include "convc/Precision/Calibration.h"

#include "convc/Support/Diagnostics.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

static constexpr StringLiteral kStatisticsAttr = "precision.statistics";

std::optional<Statistics> Statistics::of(ProductOp op) {
  auto fields = op->getAttrOfType<DictionaryAttr>(kStatisticsAttr);
  auto get = [&](StringRef name) {
    auto values = fields ? fields.getAs<DenseF32ArrayAttr>(name) : nullptr;
    return SmallVector<float, 0>(values ? values.asArrayRef()
                                        : ArrayRef<float>());
  };
  SmallVector<float, 0> input = get("input"), result = get("result"),
                        means = get("means"), variances = get("variances");
  auto isInterval = [](ArrayRef<float> ends) {
    return ends.size() == 2 && ends[0] <= 0 && ends[1] >= 0;
  };
  if (!isInterval(input) || !isInterval(result) ||
      means.size() != variances.size() ||
      std::ssize(means) != op.getConvShape().inputChannels)
    return std::nullopt;
  return Statistics{
      {input[0], input[1]}, {result[0], result[1]}, means, variances};
}

void Statistics::attachTo(Operation *op) const {
  Builder b(op->getContext());
  op->setAttr(
      kStatisticsAttr,
      b.getDictionaryAttr(
          {{"input", b.getDenseF32ArrayAttr({input.low, input.high})},
           {"result", b.getDenseF32ArrayAttr({result.low, result.high})},
           {"means", b.getDenseF32ArrayAttr(means)},
           {"variances", b.getDenseF32ArrayAttr(variances)}}));
}

void Statistics::removeFrom(Operation *op) { op->removeAttr(kStatisticsAttr); }

void Calibration::attachTo(func::FuncOp model) const {
  std::map<std::string, size_t> counts;
  for (ProductOp op : model.getOps<ProductOp>()) {
    std::string layer = describeLocation(op.getLoc());
    size_t number = counts[layer]++;
    if (auto found = layers.find(layer);
        found != layers.end() && number < found->second.size())
      found->second[number].attachTo(op);
  }
}
