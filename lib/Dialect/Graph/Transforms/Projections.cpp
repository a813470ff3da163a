//===- Projections.cpp - Matrix products of one input, as one -------------===//

#include "Patterns.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"
#include "convc/Support/Provenance.h"

#include "llvm/ADT/MapVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

namespace {
/// A product with constant weights, such as the queries of an attention.
struct Projection {
  ContractOp op;
  /// Null if it has none.
  Value bias;
  /// The product, with its bias.
  Value result;
};
} // namespace

/// Returns the projection that `op` begins, if only other products read that.
/// Any other reader might have become its epilogue.
static std::optional<Projection> matchProjection(ContractOp op) {
  // Each part of the merged result must start at a whole vector.
  constexpr int64_t kAlignment = 8;
  int64_t columns = getShape(op).back();
  if (getShape(op).front() != 1 || columns % kAlignment != 0 ||
      !getElementType(op).isF32() || !op.getRhs().getDefiningOp<ConstantOp>() ||
      !op.getEpilogue().empty() || op.getSchedule() ||
      op->hasAttr(kTilingAttr) || getMemory(op))
    return std::nullopt;

  Projection projection{op, nullptr, op};
  Value product = op;
  while (product.hasOneUse() && isa<ReshapeOp>(*product.user_begin()))
    product = product.user_begin()->getResult(0);
  auto sum = dyn_cast_or_null<BinaryOp>(
      product.hasOneUse() ? *product.user_begin() : nullptr);
  if (sum && sum.getKind() == Operator::Add && !isExact(sum) &&
      !getMemory(sum) && getShape(sum) == getShape(product)) {
    Value bias = sum.getLhs() == product ? sum.getRhs() : sum.getLhs();
    if (bias.getDefiningOp<ConstantOp>() &&
        countElements(getShape(bias)) == columns &&
        getShape(bias).back() == columns)
      projection = {op, bias, sum};
  }
  bool feedsProducts = true;
  forEachReader(projection.result, [&](OpOperand &use) {
    feedsProducts &= isa<ContractOp>(use.getOwner());
  });
  return feedsProducts ? std::optional(projection) : std::nullopt;
}

static void merge(ArrayRef<Projection> projections) {
  ContractOp first = projections.front().op;
  OpBuilder builder(first);
  GraphBuilder b(builder, joinLocations(llvm::map_to_vector(
                              projections, [](Projection projection) {
                                return projection.op.getLoc();
                              })));
  // A constant may stand after the first product.
  auto copy = [&](Value constant) {
    return builder.clone(*constant.getDefiningOp())->getResult(0);
  };
  SmallVector<Value> weights, biases;
  for (auto [op, bias, result] : projections) {
    int64_t columns = getShape(op).back();
    weights.push_back(copy(op.getRhs()));
    biases.push_back(bias ? b.reshape(copy(bias), columns)
                          : b.constant({}, columns, builder.getF32Type()));
  }
  Value merged = b.contract(first.getLhs(), b.concat(weights, 1));
  merged = b.add(merged, b.concat(biases, 0));

  int64_t start = 0;
  for (auto [op, bias, result] : projections) {
    int64_t columns = getShape(op).back();
    result.replaceAllUsesWith(
        b.reshape(b.slice(merged, 2, start, columns), getShape(result)));
    start += columns;
  }
}

bool graph::mergeProjections(Block &body) {
  llvm::MapVector<std::pair<Value, Type>, SmallVector<Projection>> byInput;
  for (ContractOp op : body.getOps<ContractOp>())
    if (std::optional<Projection> projection = matchProjection(op))
      byInput[{skipReshapes(op.getLhs()), op.getLhs().getType()}].push_back(
          *projection);

  bool hasMerged = false;
  for (ArrayRef<Projection> siblings : llvm::make_second_range(byInput)) {
    int64_t size = 0;
    for (auto [op, bias, result] : siblings)
      size +=
          countElements(getShape(op)) + countElements(getShape(op.getRhs()));
    if (siblings.size() > 1 && size <= kMaxElements) {
      merge(siblings);
      hasMerged = true;
    }
  }
  return hasMerged;
}
