//===- MarkConstants.cpp - Puts weights in constant memory ----------------===//
//
// Constant memory is small, and is fast only where a whole wave reads one
// address. It then feeds a multiplication without a load.
//
//===----------------------------------------------------------------------===//

#include "convc/Dialect/Plan/Transforms/Passes.h"
#include "convc/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace convc::plan {
#define GEN_PASS_DEF_MARKCONSTANTSPASS
#include "convc/Dialect/Plan/Transforms/Passes.h.inc"
} // namespace convc::plan

using namespace convc;
using namespace convc::plan;
using namespace mlir;

/// The constant parameters that even OpenCL's embedded profile allows.
static constexpr size_t kMaxConstants = 4;

/// Returns the values of `kernel` that are the same in all of a work-group.
static DenseSet<Value> findUniform(func::FuncOp kernel) {
  DenseSet<Value> uniform(llvm::from_range, kernel.getArguments());
  auto isUniform = [&](Value value) { return uniform.contains(value); };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto id = dyn_cast<kernel::IdOp>(op);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (isUniform(loop.getLowerBound()) && isUniform(loop.getStep()))
        uniform.insert(loop.getInductionVar());
    } else if (id ? id.getKind() == kernel::Id::Group
                  : op->getNumRegions() == 0 && isPure(op) &&
                        llvm::all_of(op->getOperands(), isUniform)) {
      uniform.insert_range(op->getResults());
    }
  });
  return uniform;
}

static void mark(DispatchOp dispatch, func::FuncOp kernel,
                 const Target &target) {
  DenseSet<Value> uniform = findUniform(kernel);
  auto isUniformLoad = [&](Operation *user) {
    auto load = dyn_cast<kernel::LoadOp>(user);
    return load && !load.getBlock() && uniform.contains(load.getOffset());
  };
  SmallVector<int32_t> constants;
  int64_t room = target.constantBytes;
  for (auto [memory, parameter] :
       llvm::zip(dispatch.getMemories(), kernel.getArguments())) {
    auto type = dyn_cast<kernel::BufferType>(memory.getType());
    // The helpers that widen halves take global memory.
    if (type && memory.getDefiningOp<WeightsOp>() && type.getBytes() <= room &&
        constants.size() < kMaxConstants &&
        (target.halfArithmetic || !type.getElementType().isF16()) &&
        llvm::all_of(parameter.getUsers(), isUniformLoad)) {
      constants.push_back(static_cast<int32_t>(parameter.getArgNumber()));
      room -= type.getBytes();
    }
  }
  if (!constants.empty())
    kernel->setAttr(kernel::kConstantsAttr,
                    DenseI32ArrayAttr::get(kernel.getContext(), constants));
}

namespace {
struct MarkConstantsPass
    : plan::impl::MarkConstantsPassBase<MarkConstantsPass> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    if (target->constantBytes == 0)
      return;
    SymbolTable kernels(getOperation());
    for (ProgramOp program : getOperation().getOps<ProgramOp>())
      for (DispatchOp dispatch : program.getOps<DispatchOp>())
        mark(dispatch, kernels.lookup<func::FuncOp>(dispatch.getKernel()),
             *target);
  }
};
} // namespace
