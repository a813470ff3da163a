//===- PrefetchWeights.cpp - Warms the cache ------------------------------===//
//
// A network that outgrows the shared cache finds each layer's weights evicted
// since its last run. The kernel before can ask for them as it ends.
//
//===----------------------------------------------------------------------===//

#include "convc/Dialect/Plan/Transforms/Passes.h"
#include "convc/Support/Shape.h"
#include "convc/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace convc::plan {
#define GEN_PASS_DEF_PREFETCHWEIGHTSPASS
#include "convc/Dialect/Plan/Transforms/Passes.h.inc"
} // namespace convc::plan

using namespace convc;
using namespace convc::plan;
using namespace mlir;

/// What one prefetch brings.
static constexpr int64_t kLineBytes = 64;

/// Each buffer is two kernel parameters, and OpenCL promises only 1 KB of
/// those.
static constexpr size_t kMaxMemories = 24;

/// A smaller buffer arrives sooner than another parameter is passed.
static constexpr int64_t kMinBytes = 128 << 10;

static int64_t getBytes(Value memory) {
  auto buffer = dyn_cast<kernel::BufferType>(memory.getType());
  return buffer ? buffer.getBytes() : 0;
}

/// Returns the least that passes through the cache between two runs of a layer.
static int64_t getWorkingSet(ProgramOp program) {
  int64_t weights = 0, largest = 0;
  for (WeightsOp op : program.getOps<WeightsOp>())
    weights += getBytes(op);
  for (AllocOp op : program.getOps<AllocOp>())
    largest = std::max(largest, getBytes(op));
  return weights + 2 * largest;
}

/// Has the work-items of `dispatch`, which is the only one of `kernel`, end by
/// asking for the lines of `weights`.
static void prefetch(DispatchOp dispatch, func::FuncOp kernel, Value weights) {
  Block &body = kernel.front();
  ImplicitLocOpBuilder b(UnknownLoc::get(kernel.getContext()),
                         body.getTerminator());
  auto named = [&](StringRef name) {
    return NameLoc::get(b.getStringAttr(name));
  };
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 32);
  };
  auto type = cast<kernel::BufferType>(weights.getType());
  Value buffer = body.insertArgument(dispatch.getMemories().size(), type,
                                     named("next_weights"));
  kernel.setType(b.getFunctionType(body.getArgumentTypes(), {}));
  dispatch.getMemoriesMutable().append(weights);
  if (dispatch->isBeforeInBlock(weights.getDefiningOp()))
    weights.getDefiningOp()->moveBefore(dispatch);

  int64_t items = kernel::getWorkgroupSize(kernel);
  int64_t line = kLineBytes / type.getElementBytes();
  int64_t stride =
      std::min(dispatch.getGroupsAttr().getInt() * items * line, kMaxElements);
  Value group = kernel::IdOp::create(b, named("group"), kernel::Id::Group),
        item = kernel::IdOp::create(b, named("item"), kernel::Id::Item);
  Value number = arith::AddIOp::create(
      b, arith::MulIOp::create(b, group, constant(items)), item);
  Value first = arith::MulIOp::create(b, named("line"), number, constant(line)),
        end = constant(type.getSize());
  // A driver would unroll a loop that it cannot tell is of one turn.
  Value offset = first;
  if (stride >= type.getSize()) {
    Value isInside =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, first, end);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, isInside, /*withElseRegion=*/false).thenBlock());
  } else {
    auto loop =
        scf::ForOp::create(b, named("line"), first, end, constant(stride));
    b.setInsertionPointToStart(loop.getBody());
    offset = loop.getInductionVar();
  }
  kernel::PrefetchOp::create(b, buffer, offset);
}

/// Returns whether `dispatch` should ask for `memory`, which the next one uses.
static bool shouldPrefetch(DispatchOp dispatch, Value memory,
                           const Target &target) {
  int64_t bytes = getBytes(memory);
  // A kernel with parameters may have several dispatches.
  return memory.getDefiningOp<WeightsOp>() && bytes >= kMinBytes &&
         bytes <= target.prefetchBytes / 2 &&
         dispatch.getParameters().empty() &&
         dispatch.getMemories().size() < kMaxMemories &&
         !llvm::is_contained(dispatch.getMemories(), memory);
}

namespace {
struct PrefetchWeightsPass
    : plan::impl::PrefetchWeightsPassBase<PrefetchWeightsPass> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    // A portable plan gets no vendor's instruction for this alone.
    if (target->prefetch.empty() || target->prefetchBytes == 0 ||
        (target->portable && !kernel::usesMatrixUnit(getOperation())))
      return;
    SymbolTable kernels(getOperation());
    for (ProgramOp program : getOperation().getOps<ProgramOp>()) {
      if (getWorkingSet(program) <= target->prefetchBytes)
        continue;
      auto dispatches = llvm::to_vector(program.getOps<DispatchOp>());
      for (auto [dispatch, next] :
           llvm::zip(dispatches, llvm::drop_begin(dispatches)))
        for (Value memory : next.getMemories())
          if (shouldPrefetch(dispatch, memory, *target))
            prefetch(dispatch,
                     kernels.lookup<func::FuncOp>(dispatch.getKernel()),
                     memory);
    }
  }
};
} // namespace
