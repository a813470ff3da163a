//===- HoistLoads.cpp - Starts a short kernel's loads early ---------------===//
//
// A short kernel is a chain of waits for memory. Its weights depend on nothing,
// so they can be on their way while it waits for the layer before. What its
// epilogue reads can arrive with its input.
//
//===----------------------------------------------------------------------===//

#include "PersistentKernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace convc;
using namespace convc::kernel;
using namespace mlir;

/// The registers that may hold early loads throughout a kernel.
static constexpr int64_t kMaxRegisters = 16;

using Slice = SetVector<Operation *>;

/// Adds `op` to `slice`, after the arithmetic that it needs and that does not
/// come before `place` already. Returns false if it needs more than arithmetic.
static bool collect(Operation *op, Operation *place, Slice &slice) {
  bool isFree = true;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!source)
        isFree &= operand.getParentBlock() == place->getBlock() ||
                  op->isAncestor(operand.getParentBlock()->getParentOp());
      else if (!op->isAncestor(source) && !slice.contains(source) &&
               (source->getBlock() != place->getBlock() ||
                !source->isBeforeInBlock(place)))
        isFree = isFree && (isPure(source) || isa<LocalOp>(source)) &&
                 collect(source, place, slice);
    }
  });
  slice.insert(op);
  return isFree;
}

/// Moves `op` and its arithmetic before `place`, if it needs nothing else.
static bool hoist(Operation *op, Operation *place) {
  Slice slice;
  if (!collect(op, place, slice))
    return false;
  for (Operation *moved : slice)
    moved->moveBefore(place);
  return true;
}

/// Moves `load` before `place`, under the conditions that were around it.
template <typename Load>
static bool hoistGuarded(Load load, Operation *place) {
  OpBuilder builder(load);
  Value own = load.getGuard(), guard = own;
  for (Operation *parent = load->getParentOp(); parent != place->getParentOp();
       parent = parent->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(parent);
    if (!branch)
      return false;
    guard = guard ? builder.createOrFold<arith::AndIOp>(
                        builder.getUnknownLoc(), guard, branch.getCondition())
                  : branch.getCondition();
  }
  if (guard)
    load.getGuardMutable().assign(guard);
  return hoist(load, place);
}

static bool overlap(LocalOp a, LocalOp b) {
  if (!a.getPlace() || !b.getPlace())
    return a == b;
  int64_t first = a.getPlaceAttr().getInt(), second = b.getPlaceAttr().getInt();
  return first < second + b.getType().getBytes() &&
         second < first + a.getType().getBytes();
}

static bool isWeights(Value buffer, ValueRange memories) {
  auto parameter = dyn_cast<BlockArgument>(buffer);
  return parameter &&
         memories[parameter.getArgNumber()].getDefiningOp<plan::WeightsOp>();
}

/// Returns whether all that `statement` does is to prefetch, or to copy weights
/// into local memory that is none of `used`.
static bool bringsWeights(Operation &statement, ValueRange memories,
                          ArrayRef<LocalOp> used) {
  bool doesMore = false;
  statement.walk([&](Operation *op) {
    auto copy = dyn_cast<CopyOp>(op);
    if (!copy) {
      doesMore |=
          op->getNumRegions() == 0 && !isPure(op) && !isa<PrefetchOp>(op);
      return;
    }
    auto target = copy.getTarget().getDefiningOp<LocalOp>();
    doesMore |= !isWeights(copy.getSource(), memories) ||
                llvm::any_of(used, std::bind_front(overlap, target));
  });
  return !doesMore && holds<CopyOp, PrefetchOp>(statement);
}

/// Returns the loads of weights that come before the first product.
static SmallVector<LoadPackedOp> findFirstWeights(Block &body,
                                                  ValueRange memories) {
  SmallVector<LoadPackedOp> loads;
  body.walk([&](Operation *op) {
    if (auto load = dyn_cast<LoadPackedOp>(op);
        load && isWeights(load.getBuffer(), memories))
      loads.push_back(load);
    return isa<MultiplyMatricesOp, WarpgroupMultiplyOp, FmaHalvesOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return loads;
}

static void hoistWeights(Block &body, ValueRange memories) {
  auto builder = OpBuilder::atBlockBegin(&body);
  Operation *start = CommitOp::create(builder, builder.getUnknownLoc());
  for (LoadPackedOp load : findFirstWeights(body, memories))
    hoistGuarded(load, start);
  SetVector<LocalOp> used;
  for (Operation &statement : llvm::make_early_inc_range(body)) {
    if (bringsWeights(statement, memories, used.getArrayRef()) &&
        hoist(&statement, start))
      continue;
    statement.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (auto local = operand.getDefiningOp<LocalOp>())
          used.insert(local);
    });
  }
  start->erase();
}

static void hoistEpilogue(Block &body) {
  auto waits = holds<AwaitOp, BarrierOp>;
  auto first = llvm::find_if(body, waits);
  if (first == body.end())
    return;
  SmallVector<LoadOp> loads;
  for (Operation &statement : llvm::make_range(
           std::next(llvm::find_if(llvm::reverse(body), waits)->getIterator()),
           body.end()))
    statement.walk([&](LoadOp load) {
      if (!load.getBuffer().getType().getLocal())
        loads.push_back(load);
    });
  // Unless they all come early, the epilogue still waits.
  if (llvm::sum_of(llvm::map_range(loads, [](LoadOp load) {
        return getWidth(load.getType());
      })) <= kMaxRegisters)
    for (LoadOp load : loads)
      hoistGuarded(load, &*first);
}

void plan::hoistLoads(func::FuncOp kernel, ValueRange memories) {
  hoistWeights(kernel.front(), memories);
  hoistEpilogue(kernel.front());
}
