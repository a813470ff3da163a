//===- PersistentKernel.cpp - Several dispatches as one kernel ------------===//
//
// The tiles of all the layers are numbered in order, and work-groups claim them
// from a counter. A tile waits only for tiles of lower numbers. Those are
// claimed already, by work-groups that are running, so the kernel finishes
// however few of its work-groups the device runs at a time.
//
//===----------------------------------------------------------------------===//

#include "PersistentKernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

#include "llvm/ADT/BitVector.h"

using namespace convc;
using namespace convc::kernel;
using namespace convc::plan;
using namespace mlir;
using Relation = arith::CmpIPredicate;

/// The unit of a place in the pool.
static constexpr int64_t kVectorBytes = 16;

/// Returns the place of each local array of `kernel` in one pool, and then the
/// pool's size.
static Shape placeLocals(func::FuncOp kernel) {
  Shape places;
  int64_t end = roundUp(getPoolBytes(kernel.getBody()), kVectorBytes);
  for (LocalOp local : kernel.getOps<LocalOp>()) {
    places.push_back(local.getPlace() ? local.getPlaceAttr().getInt() : end);
    if (!local.getPlace())
      end += roundUp(local.getType().getBytes(), kVectorBytes);
  }
  places.push_back(end);
  return places;
}

int64_t plan::getTeamBytes(func::FuncOp kernel) {
  // The longest period of a swizzle.
  constexpr int64_t kAlignment = 1024;
  return roundUp(placeLocals(kernel).back(), kAlignment);
}

bool Layer::awaits(const Layer &earlier, BlockArgument parameter) const {
  Value memory = dispatch->getOperand(parameter.getArgNumber());
  // Two writers have their own parts of it, or else a reader between them.
  for (auto [other, its] :
       llvm::zip(earlier.dispatch->getOperands(),
                 func::FuncOp(earlier.kernel).getArguments()))
    if (other == memory && isWritten(its) != isWritten(parameter))
      return true;
  return false;
}

/// Returns a binding for each memory: one for the arena, one for the weights,
/// and one for each port.
static SmallVector<int32_t> shareBindings(ArrayRef<Value> memories) {
  return llvm::map_to_vector(memories, [&](Value memory) -> int32_t {
    Operation *op = memory.getDefiningOp();
    if (isa<AllocOp, WeightsOp>(op))
      return isa<AllocOp>(op) ? 0 : 1;
    return 2 + static_cast<int32_t>(llvm::find(memories, memory) -
                                    memories.begin());
  });
}

namespace {
class Merger {
public:
  Merger(func::FuncOp kernel, ArrayRef<Layer> layers, Value counters);
  SmallVector<Value> run(int64_t groups);

private:
  Location named(StringRef name) { return NameLoc::get(b.getStringAttr(name)); }
  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 32);
  }
  template <typename Op>
  Value apply(Value value, int64_t number, StringRef name = "") {
    return b.OpBuilder::createOrFold<Op>(
        name.empty() ? b.getLoc() : named(name), value, constant(number));
  }
  Value compare(Value value, Relation relation, int64_t number) {
    return arith::CmpIOp::create(b, relation, value, constant(number));
  }
  void when(Value condition, function_ref<void()> body);
  Value getCounter(size_t layer, int64_t offset = 0) {
    return constant(kCounterStride * static_cast<int64_t>(layer + 1) + offset);
  }
  void stamp(Value offset) {
    StoreOp::create(b, ClockOp::create(b, named("now")), counters, offset,
                    false);
  }
  Value bind(Value memory, Location name);

  llvm::BitVector findConflicts(size_t layer, Operation &statement) const;
  void await(size_t layer, llvm::BitVector conflicts, int64_t members);
  void addBody(size_t layer, Value tile);
  Value claim(bool isFirst = false);

  func::FuncOp kernel;
  ArrayRef<Layer> layers;
  ImplicitLocOpBuilder b;
  int64_t items = 0;
  Value item, claimed, counters;
  SmallVector<Value> memories;
  /// For each layer, those that have finished once its tiles have waited.
  SmallVector<llvm::BitVector> finished;
  /// The layers that another waits for.
  llvm::BitVector isAwaited;
};
} // namespace

Merger::Merger(func::FuncOp kernel, ArrayRef<Layer> layers, Value memory)
    : kernel(kernel), layers(layers),
      b(UnknownLoc::get(kernel.getContext()), kernel.getContext()),
      finished(layers.size(), llvm::BitVector(layers.size())),
      isAwaited(layers.size()) {
  b.setInsertionPointToStart(kernel.addEntryBlock());
  counters = bind(memory, named("counters"));
  int64_t bytes = 0;
  for (const Layer &layer : layers) {
    items = std::max(items, layer.getItems());
    bytes = std::max(bytes, layer.teams * layer.teamBytes);
  }
  kernel->setAttr(kWorkgroupSizeAttr, b.getI64IntegerAttr(items));
  kernel->setAttr(kPersistentAttr, b.getUnitAttr());
  claimed = LocalOp::create(
      b, named("claimed"),
      BufferType::get(b.getContext(), 1, b.getI32Type(), /*local=*/true),
      b.getI64IntegerAttr(bytes), Value());
  item = IdOp::create(b, named("item"), Id::Item);
}

void Merger::when(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(b, condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  body();
}

/// Adds an argument. Each layer has its own, which it either reads or writes.
Value Merger::bind(Value memory, Location name) {
  memories.push_back(memory);
  return kernel.front().addArgument(memory.getType(), name);
}

/// Returns the earlier layers that must finish before `statement` runs.
llvm::BitVector Merger::findConflicts(size_t layer,
                                      Operation &statement) const {
  llvm::BitVector conflicts(layers.size());
  Layer own = layers[layer];
  for (BlockArgument parameter : own.kernel.getArguments())
    if (llvm::any_of(parameter.getUsers(), [&](Operation *user) {
          return statement.isAncestor(user);
        }))
      for (size_t i : llvm::seq(layer))
        if (own.awaits(layers[i], parameter))
          conflicts.set(i);
  return conflicts;
}

/// Waits for those of `conflicts` that may not have finished.
void Merger::await(size_t layer, llvm::BitVector conflicts, int64_t members) {
  llvm::BitVector &known = finished[layer];
  if (conflicts.reset(known).none())
    return;
  when(compare(item, Relation::eq, 0), [&] {
    while (conflicts.reset(known).any()) {
      int latest = conflicts.find_last();
      WaitOp::create(b, counters, getCounter(latest),
                     layers[latest].countTiles());
      isAwaited.set(latest);
      known.set(latest) |= finished[latest];
    }
  });
  BarrierOp::create(b, members, /*global=*/true);
}

/// Runs tile number `tile` of a layer, in the work-items of its teams.
void Merger::addBody(size_t layer, Value tile) {
  auto [dispatch, source, teams, teamItems, teamBytes] = layers[layer];
  Value group = tile, member = item, shift;
  if (teams > 1) {
    Value team = apply<arith::DivUIOp>(item, teamItems, "team");
    member = apply<arith::RemUIOp>(item, teamItems, "item");
    shift = apply<arith::MulIOp>(team, teamBytes / kVectorBytes);
    // In the last tile, teams that are left over repeat the last work-group.
    group = apply<arith::MinSIOp>(
        arith::AddIOp::create(b, apply<arith::MulIOp>(tile, teams), team),
        dispatch.getGroupsAttr().getInt() - 1, "group");
  }

  IRMapping values;
  for (auto [memory, parameter] :
       llvm::zip_equal(dispatch.getMemories(), source.getArguments()))
    values.map(parameter, bind(memory, parameter.getLoc()));
  Shape places = placeLocals(source);
  for (auto [local, place] : llvm::zip(source.getOps<LocalOp>(), places))
    values.map(local.getResult(),
               LocalOp::create(b, local.getLoc(), local.getType(),
                               b.getI64IntegerAttr(place), shift)
                   .getResult());

  int64_t members = teams * teamItems < items ? teams * teamItems : 0;
  SmallVector<IdOp> ids;
  for (Operation &statement : source.front().without_terminator()) {
    if (isa<LocalOp>(statement))
      continue;
    await(layer, findConflicts(layer, statement), members);
    b.clone(statement, values)->walk([&](Operation *op) {
      if (auto barrier = dyn_cast<BarrierOp>(op))
        barrier.setItems(members);
      else if (auto id = dyn_cast<IdOp>(op))
        ids.push_back(id);
    });
  }
  for (IdOp id : ids) {
    id.replaceAllUsesWith(id.getKind() == Id::Group ? group : member);
    id.erase();
  }
}

/// Returns the work-group's next tile. A barrier has followed the last one.
Value Merger::claim(bool isFirst) {
  // The signal, the clock and the claim each have a wave, and so overlap.
  when(compare(item, Relation::eq, items - 1), [&] {
    Value next = IncrementOp::create(b, named("next"), counters, constant(0));
    StoreOp::create(b, next, claimed, constant(0), false);
    if (isFirst)
      when(compare(next, Relation::eq, 0), [&] { stamp(constant(kClock)); });
  });
  BarrierOp::create(b);
  return LoadOp::create(b, named("tile"), b.getI32Type(), claimed, constant(0),
                        Value(), false);
}

SmallVector<Value> Merger::run(int64_t groups) {
  Value tile = claim(/*isFirst=*/true);
  SmallVector<Operation *> ends;
  int64_t first = 0;
  for (size_t i : llvm::seq(layers.size())) {
    Layer layer = layers[i];
    int64_t end = first + layer.countTiles();
    Location location = layer.kernel.getLoc();
    auto loop = scf::WhileOp::create(b, location, tile.getType(), tile, nullptr,
                                     nullptr);
    if (Attribute summary = layer.kernel->getAttr(kSummaryAttr))
      loop->setAttr(kSummaryAttr, summary);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBeforeBody());
    tile = loop.getBeforeArguments().front();
    scf::ConditionOp::create(b, compare(tile, Relation::slt, end), tile);

    b.setInsertionPointToStart(loop.getAfterBody());
    auto body = [&] {
      addBody(i, apply<arith::SubIOp>(loop.getAfterArguments().front(), first,
                                      "group"));
    };
    if (layer.getItems() < items)
      when(compare(item, Relation::slt, layer.getItems()), body);
    else
      body();
    ends.push_back(BarrierOp::create(b, 0, /*global=*/true));
    when(compare(item, Relation::eq, items / 2),
         [&] { stamp(getCounter(i, kClock)); });
    scf::YieldOp::create(b, claim());
    tile = loop.getResult(0);
    first = end;
  }

  // Each work-group ends with a claim too many. By the last of those, every
  // wait has seen its signals, so the counters can be cleared for the next run.
  Value isLast = compare(tile, Relation::eq, first + groups - 1);
  when(arith::AndIOp::create(b, isLast, compare(item, Relation::eq, 0)), [&] {
    StoreOp::create(b, constant(0), counters, constant(0), false);
    for (size_t i : isAwaited.set_bits())
      StoreOp::create(b, constant(0), counters, getCounter(i), false);
  });
  func::ReturnOp::create(b);
  for (size_t i : isAwaited.set_bits()) {
    b.setInsertionPointAfter(ends[i]);
    when(compare(item, Relation::eq, 0),
         [&] { SignalOp::create(b, counters, getCounter(i)); });
  }
  // A layer of one work-group never asks for its number.
  IRRewriter rewriter(b);
  (void)runRegionDCE(rewriter, kernel.getBody());
  kernel.setType(b.getFunctionType(kernel.front().getArgumentTypes(), {}));
  kernel->setAttr(kBindingsAttr,
                  b.getDenseI32ArrayAttr(shareBindings(memories)));
  return memories;
}

SmallVector<Value> plan::buildPersistentKernel(func::FuncOp kernel,
                                               ArrayRef<Layer> layers,
                                               int64_t groups, Value counters) {
  return Merger(kernel, layers, counters).run(groups);
}
