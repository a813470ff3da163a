//===- Fuse.cpp - Fuses elementwise chains --------------------------------===//
//
// Each elementwise operation first becomes a `graph.map`. A map then moves into
// the epilogue of an operation that computes one of its operands for it alone.
//
//===----------------------------------------------------------------------===//

#include "convc/Dialect/Graph/IR/Scalar.h"
#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

namespace convc::graph {
#define GEN_PASS_DEF_FUSEPASS
#include "convc/Dialect/Graph/Transforms/Passes.h.inc"
} // namespace convc::graph

using namespace convc;
using namespace convc::graph;
using namespace mlir;

/// Each extra operand is two kernel parameters, and OpenCL promises only 1 KB
/// of those.
static constexpr size_t kMaxExtras = 12;
/// Fusing copies an epilogue, so one that grew without limit would take
/// quadratic time.
static constexpr size_t kMaxOperations = 512;

/// Where each operation stands in the block. Asking the block would number all
/// of it again after a move.
using Places = DenseMap<Operation *, size_t>;

static size_t countOperations(ComputeOp op) {
  return llvm::range_size(op.getEpilogue().getOps());
}

/// Returns the epilogue of `op`, creating one that changes nothing if need be.
static Block &getOrCreateEpilogue(ComputeOp op) {
  Region &epilogue = op.getEpilogue();
  if (epilogue.empty()) {
    OpBuilder builder(op.getContext());
    Block *block =
        builder.createBlock(&epilogue, {}, op.getComputedType(), op.getLoc());
    YieldOp::create(builder, op.getLoc(), block->getArgument(0));
  }
  return epilogue.front();
}

/// A sum or a product of bytes has 32 bits until it is stored. This wraps it
/// first, since a reader that shares its kernel does not read what is stored.
static void wrapBytes(ReduceOp op) {
  if (!getElementType(op).isInteger(8) || !op.getEpilogue().empty() ||
      !llvm::is_contained({Reduction::Sum, Reduction::Product}, op.getKind()))
    return;
  Operation *yield = getOrCreateEpilogue(op).getTerminator();
  ImplicitLocOpBuilder body(op.getLoc(), yield);
  yield->setOperand(
      0, Scalar{body, yield->getOperand(0)}.wrap(getElementType(op)));
}

/// Returns whether two tensors are one, or the same views of one.
static bool areSame(Value a, Value b) {
  while (a != b) {
    Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
    if (!isa_and_nonnull<ViewOp>(first) || !second ||
        !OperationEquivalence::isEquivalentTo(
            first, second, OperationEquivalence::ignoreValueEquivalence,
            nullptr, OperationEquivalence::IgnoreLocations))
      return false;
    a = first->getOperand(0);
    b = second->getOperand(0);
  }
  return true;
}

/// Returns the element of `tensor` inside the epilogue of `op`, adding an extra
/// operand unless it is a constant scalar or an operand already.
static Value getElement(OpBuilder &builder, ComputeOp op, Value tensor) {
  Block &epilogue = op.getEpilogue().front();
  Type type = getScalarType(getElementType(tensor));
  if (countElements(getShape(tensor)) == 1)
    if (std::optional<HostTensor> data = HostTensor::of(tensor))
      return arith::ConstantOp::create(
          builder, op.getLoc(),
          isa<FloatType>(type)
              ? TypedAttr(builder.getFloatAttr(type, data->get(0)))
              : builder.getIntegerAttr(type, data->getIntegers()[0]));
  if (isa<MapOp>(op) && areSame(op->getOperand(0), tensor))
    return epilogue.getArgument(0);
  for (auto [i, extra] : llvm::enumerate(op.getExtras()))
    if (areSame(extra, tensor))
      return epilogue.getArgument(i + 1);
  op.getExtrasMutable().append(tensor);
  return epilogue.addArgument(type, op.getLoc());
}

/// Replaces `op` with the `graph.map` that it is shorthand for.
static MapOp convertToMap(ElementwiseOp op) {
  OpBuilder builder(op);
  Value result = op->getResult(0);
  // Constant scalars move into the map's body, and what remains must still
  // broadcast to the result. So the input is no constant if that can be helped,
  // and has the result's rank.
  auto variable = llvm::find_if(op->getOperands(), [](Value operand) {
    return !operand.getDefiningOp<ConstantOp>();
  });
  Value input = variable != op->operand_end() ? *variable : op->getOperand(0);
  input = GraphBuilder(builder, op.getLoc()).withRank(input, getRank(result));
  auto map = MapOp::create(builder, op.getLoc(), result.getType(), input, false,
                           ValueRange());
  inheritPrecision(map, op);
  Operation *yield = getOrCreateEpilogue(map).getTerminator();
  ImplicitLocOpBuilder body(op.getLoc(), yield);
  SmallVector<Value> scalars;
  for (Value operand : op->getOperands())
    scalars.push_back(getElement(body, map, operand));
  yield->setOperand(0, op.buildScalar(body, scalars));
  result.replaceAllUsesWith(map);
  eraseIfDead(result);
  return map;
}

/// Moves the bias and the activation of `conv`, and the epilogue that follows
/// them, into operations of their own.
static void separateEpilogue(Conv2DOp conv) {
  if (!conv.getBias() && !conv.getActivation())
    return;
  OpBuilder builder(conv.getContext());
  builder.setInsertionPointAfter(conv);
  GraphBuilder b(builder, conv.getLoc());
  auto uses = llvm::to_vector(llvm::make_pointer_range(conv->getUses()));
  Type type = conv.getType();
  conv.getResult().setType(
      RankedTensorType::get(getShape(conv), builder.getF32Type()));

  Value result = applyBiasAndActivation(b, conv, conv);
  if (!conv.getEpilogue().empty()) {
    auto map = MapOp::create(builder, conv.getLoc(), type, result, false,
                             conv.getExtras());
    map.getEpilogue().takeBody(conv.getEpilogue());
    result = map;
  }
  result.setType(type);
  for (OpOperand *use : uses)
    use->set(result);
  conv.getBiasMutable().clear();
  conv.getExtrasMutable().clear();
  conv.removeActivationAttr();
}

namespace {
/// A producer, and the views that lead from it to an operand of a map.
struct Path {
  ComputeOp producer;
  Value operand;
  /// From the map back to the producer.
  SmallVector<Operation *> views;
};
} // namespace

/// Returns the path to the producer of `operand`, if that can absorb `map`.
static std::optional<Path> findPath(MapOp map, Value operand) {
  // 8-bit codes are the smaller thing to store, so their reader widens them.
  bool widens =
      getElementType(operand).isInteger(8) && !getElementType(map).isInteger(8);
  if (widens || getShape(operand) != getShape(map) ||
      !llvm::all_equal(operand.getUsers()))
    return std::nullopt;
  Path path{nullptr, operand};
  Operation *op = operand.getDefiningOp();
  // A slice cannot be undone for other operands, but commutes with a map that
  // has none.
  while (isa_and_nonnull<ReshapeOp, TransposeOp, RollOp>(op) ||
         (isa_and_nonnull<SliceOp>(op) && map.getExtras().empty())) {
    path.views.push_back(op);
    if (!op->getOperand(0).hasOneUse())
      return std::nullopt;
    op = op->getOperand(0).getDefiningOp();
  }
  path.producer = dyn_cast_or_null<ComputeOp>(op);
  if (!path.producer ||
      path.producer.getExtras().size() + map.getExtras().size() > kMaxExtras ||
      countOperations(path.producer) + countOperations(map) > kMaxOperations)
    return std::nullopt;
  return path;
}

/// Returns `tensor`, an operand of `map`, as the producer's positions see it.
static Value undoViews(GraphBuilder &b, const Path &path, Value tensor) {
  if (path.views.empty() || countElements(getShape(tensor)) == 1)
    return getRank(tensor) > getRank(path.producer->getResult(0))
               ? b.reshape(tensor, {})
               : tensor;
  tensor = b.broadcast(tensor, getShape(path.operand));
  for (Operation *view : path.views) {
    ArrayRef<int64_t> shape = getShape(view->getOperand(0));
    if (auto transpose = dyn_cast<TransposeOp>(view)) {
      tensor = b.transpose(tensor,
                           invertPermutationVector(transpose.getPermutation()));
    } else if (auto roll = dyn_cast<RollOp>(view)) {
      int64_t axis = roll.getAxisAttr().getInt();
      tensor = b.roll(tensor, axis,
                      llvm::mod(-roll.getStartAttr().getInt(), shape[axis]));
    } else {
      tensor = b.reshape(tensor, shape);
    }
  }
  return tensor;
}

/// Appends the body of `map` to the epilogue of the producer, which takes the
/// map's place.
static void absorb(const Path &path, MapOp map) {
  ComputeOp producer = path.producer;
  producer->moveBefore(map);
  inheritPrecision(producer, map);
  OpBuilder before(producer);
  GraphBuilder b(before, map.getLoc());
  Operation *yield = getOrCreateEpilogue(producer).getTerminator();
  OpBuilder body(yield);

  Block &source = getOrCreateEpilogue(map);
  IRMapping scalars;
  for (auto [operand, argument] :
       llvm::zip_equal(map.getOperands(), source.getArguments()))
    scalars.map(argument,
                operand == path.operand
                    ? yield->getOperand(0)
                    : getElement(body, producer, undoViews(b, path, operand)));
  for (Operation &op : source.without_terminator())
    body.clone(op, scalars);
  yield->setOperand(0, scalars.lookup(source.getTerminator()->getOperand(0)));

  auto retype = [&](Value value) {
    value.setType(RankedTensorType::get(getShape(value), getElementType(map)));
  };
  retype(producer->getResult(0));
  for (Operation *view : llvm::reverse(path.views)) {
    view->moveBefore(map);
    retype(view->getResult(0));
  }
  Value(path.operand).setType(map.getType());
  map.replaceAllUsesWith(path.operand);
  eraseIfDead(map);
}

/// Fuses `map` into its producers for as long as one has it as its only user.
static void fuse(MapOp map, size_t place, Places &places) {
  places[map] = place;
  // A map with a tiling is a stage of its own.
  while (map && !map->hasAttr(kTilingAttr)) {
    // Other maps go first, since they may be all that shares a producer with
    // this one. Then the latest producer, which keeps the fewest tensors alive.
    std::optional<Path> best;
    for (Value operand : map.getOperands()) {
      std::optional<Path> path = findPath(map, operand);
      if (!path)
        continue;
      bool isMap = isa<MapOp>(path->producer);
      if (!best || (isMap == isa<MapOp>(best->producer)
                        ? places.at(best->producer) < places.at(path->producer)
                        : isMap))
        best = path;
    }
    if (!best)
      return;
    absorb(*best, map);
    places[best->producer] = place;
    map = dyn_cast<MapOp>(best->producer.getOperation());
  }
}

namespace {
struct FusePass : graph::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    Block &body = getOperation().front();
    for (Conv2DOp conv : llvm::to_vector(body.getOps<Conv2DOp>()))
      separateEpilogue(conv);
    llvm::for_each(body.getOps<ReduceOp>(), wrapBytes);
    Places places;
    size_t place = 0;
    // Fusing erases only the map and what precedes it.
    for (Operation &op : llvm::make_early_inc_range(body)) {
      places[&op] = ++place;
      if (auto elementwise = dyn_cast<ElementwiseOp>(op))
        fuse(convertToMap(elementwise), place, places);
      else if (auto map = dyn_cast<MapOp>(op))
        fuse(map, place, places);
    }
  }
};
} // namespace
