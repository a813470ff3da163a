//===- Passes.td - Plan passes --------------------------------------------===//

#ifndef CONVC_DIALECT_PLAN_TRANSFORMS_PASSES_TD
#define CONVC_DIALECT_PLAN_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrefetchWeightsPass : Pass<"plan-prefetch-weights", "::mlir::ModuleOp"> {
  let summary = "Has each kernel bring the next one's weights into the cache";
  let description = [{
    Needs the target's `prefetch`. It applies to a plan whose weights and
    largest tensors exceed `prefetch_bytes`; on a `portable` target, only if it
    uses the matrix unit. Each dispatch must still have a kernel of its own.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def MarkConstantsPass : Pass<"plan-mark-constants", "::mlir::ModuleOp"> {
  let summary = "Puts small weights in constant memory";
  let description = [{
    Those are buffers whose every load has one address in all of a work-group,
    up to the target's `constant_bytes` for a kernel. Each dispatch must still
    have a kernel of its own.
  }];
}

def MergeDispatchesPass : Pass<"plan-merge-dispatches", "::mlir::ModuleOp"> {
  let summary = "Runs neighbouring short dispatches in one launch";
  let description = [{
    Needs the target's `counters`, and a program that `shares_launches`. The
    persistent kernel's work-groups claim the tiles of up to `max_launch_layers`
    in order, and wait for the layers whose results they read.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def ShareKernelsPass : Pass<"plan-share-kernels", "::mlir::ModuleOp"> {
  let summary = "Makes dispatches of identical kernels use one of them";
}

def PlanMemoryPass : Pass<"plan-memory", "::convc::plan::ProgramOp"> {
  let summary = "Places buffers in one arena, and images in a pool";
  let description = [{
    Memories share a place when no dispatch needs both. Buffers are placed
    largest first, each in the lowest gap that fits. Images share only at the
    same size, because kernels rely on reading zeros past their edges.
  }];
}

#endif // CONVC_DIALECT_PLAN_TRANSFORMS_PASSES_TD
