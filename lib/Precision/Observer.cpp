//===- Observer.cpp - Sums up the tensors of samples ----------------------===//

#include "Codes.h"
#include "Histogram.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Mix.h"
#include "convc/Support/Diagnostics.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

#include <cfloat>

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

/// Returns whether the result of `op` may be held as halves. The floats inside
/// a chain of elementwise operations stay in registers, but a product's may be
/// summed in halves.
static bool mayBeHalves(Operation &op) {
  Value result = op.getResult(0);
  if (!isa<ComputeOp, ElementwiseOp>(op) || !getElementType(result).isF32())
    return false;
  Operation *user = result.hasOneUse() ? *result.user_begin() : nullptr;
  bool isInChain =
      isa<ElementwiseOp>(op) && isa_and_nonnull<ElementwiseOp>(user) &&
      getShape(user->getResult(0)) == getShape(result) &&
      llvm::all_of(user->getOperands(), [&](Value operand) {
        return operand == result || operand.getDefiningOp<ConstantOp>();
      });
  return isa<ProductOp>(op) ||
         !(isInChain || isa_and_nonnull<func::ReturnOp>(user));
}

SmallVector<Value> precision::findObserved(func::FuncOp model) {
  llvm::SetVector<Value> tensors;
  for (Operation &op : model.front().without_terminator()) {
    if (isa<ProductOp>(op) && getElementType(op.getOperand(0)).isF32()) {
      tensors.insert_range(findSources(op.getOperand(0)));
      tensors.insert(op.getOperand(0));
    }
    if (mayBeHalves(op))
      tensors.insert(op.getResult(0));
  }
  return llvm::to_vector(tensors);
}

namespace {
/// The sums of the values in each input channel of a product, and of their
/// squares.
struct Moments {
  explicit Moments(ProductOp op)
      : op(op), sums(op.getConvShape().inputChannels), squares(sums) {}

  void add(ArrayRef<float> values) {
    ConvShape shape = op.getConvShape();
    // A convolution's channels are planes, and a contraction's are the columns
    // of each matrix.
    bool hasPlanes = isa<Conv2DOp>(op);
    int64_t pixels = shape.batch * shape.inputHeight * shape.inputWidth;
    int64_t run = hasPlanes ? pixels / shape.batch : shape.getGroupInputs();
    for (int64_t line = 0; line * run < std::ssize(values); ++line) {
      int64_t first =
          hasPlanes ? line % shape.inputChannels : line / pixels * run;
      for (auto [i, value] : llvm::enumerate(values.slice(line * run, run)))
        if (std::isfinite(value)) {
          sums[first + (hasPlanes ? 0 : i)] += value;
          squares[first + (hasPlanes ? 0 : i)] += double{value} * value;
        }
    }
    count += static_cast<double>(pixels);
  }

  ProductOp op;
  std::vector<double> sums, squares;
  double count = 0;
};
} // namespace

struct Observer::Record {
  Histogram histogram;
  /// Set if it is the input of a product with weights.
  std::optional<Moments> moments;
};

Observer::Observer(func::FuncOp model)
    : model(model), tensors(findObserved(model)) {
  for (Value tensor : tensors)
    records[tensor] = std::make_unique<Record>();
  for (ProductOp op : model.getOps<ProductOp>())
    if (hasFloatWeights(op))
      records[op.getInput()]->moments.emplace(op);
}

Observer::~Observer() = default;

const Observer::Record &Observer::getRecord(Value tensor) const {
  return *records.at(tensor);
}

void Observer::add(size_t first, ArrayRef<HostTensor> contents) {
  parallelFor(model.getContext(), 0, contents.size(), [&](size_t i) {
    Record &record = *records.at(tensors[first + i]);
    record.histogram.add(contents[i].getValues<float>());
    if (record.moments)
      record.moments->add(contents[i].getValues<float>());
  });
}

Calibration Observer::getCalibration() const {
  // Tensors that meet in a product's input share a scale.
  llvm::EquivalenceClasses<Value> shared;
  for (ProductOp op : model.getOps<ProductOp>())
    if (hasFloatWeights(op))
      for (Value source : findSources(op.getInput()))
        shared.unionSets(op.getInput(), source);
  DenseMap<Value, Interval> ranges;
  for (Value tensor : tensors)
    if (shared.contains(tensor) && getRearranged(tensor).empty()) {
      Interval &range = ranges[shared.getLeaderValue(tensor)];
      range = range.join(getRecord(tensor).histogram.findRange());
    }

  Calibration calibration;
  for (ProductOp op : model.getOps<ProductOp>()) {
    Statistics &own =
        calibration.layers[describeLocation(op.getLoc())].emplace_back();
    if (!hasFloatWeights(op))
      continue;
    own.input = ranges.at(shared.getLeaderValue(op.getInput()));
    if (records.contains(op->getResult(0)))
      own.result = getRecord(op->getResult(0)).histogram.findRange();
    const Moments &moments = *getRecord(op.getInput()).moments;
    for (auto [sum, square] : llvm::zip_equal(moments.sums, moments.squares)) {
      double mean = sum / moments.count;
      own.means.push_back(static_cast<float>(mean));
      own.variances.push_back(static_cast<float>(std::clamp<double>(
          square / moments.count - mean * mean, 0, FLT_MAX)));
    }
  }
  return calibration;
}

/// Returns what halves would do to these values, or an empty string.
static std::string whyUnfit(const Histogram &values) {
  // Other inputs than the samples need some room. Below the least normal half,
  // precision fades, and some devices give zero.
  constexpr float kRoom = 2, kLeastNormalHalf = 0x1p-14F;
  if (values.getLargest() * kRoom > kLargestHalf)
    return llvm::formatv("could overflow f16, at {0:E2}", values.getLargest());
  if (values.getShareBelow(kLeastNormalHalf) > 0.5)
    return llvm::formatv("would vanish in f16, at most {0:E2}",
                         values.getLargest());
  return "";
}

void Observer::forEachUnfit(
    function_ref<void(Operation *, const Twine &)> visit) const {
  for (Value tensor : tensors) {
    std::string why = whyUnfit(getRecord(tensor).histogram);
    if (why.empty() || !getRearranged(tensor).empty())
      continue;
    if (Operation *op = tensor.getDefiningOp())
      visit(op, "its result " + why);
    forEachReader(tensor, [&](OpOperand &use) {
      if (isa<ComputeOp>(use.getOwner()))
        visit(use.getOwner(), "its input " + why);
    });
  }
  for (ComputeOp op : model.getOps<ComputeOp>()) {
    if (!hasFloatWeights(op) && !isa<RecurOp>(op))
      continue;
    Histogram weights;
    if (auto data = HostTensor::of(skipViews(op->getOpOperand(1)).get()))
      weights.add(data->getValues<float>());
    if (std::string why = whyUnfit(weights); !why.empty())
      visit(op, "its weights " + why);
  }
}
