//===- Passes.td - Code generation passes ---------------------------------===//

#ifndef CONVC_CODEGEN_PASSES_TD
#define CONVC_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def GeneratePass : Pass<"codegen-generate", "::mlir::ModuleOp"> {
  let summary = "Replaces the graph with kernels and a plan that launches them";
  let description = [{
    Every compute operation must have its layouts, and every convolution its
    schedule. This pass only applies those decisions.
  }];
  let dependentDialects = ["::convc::kernel::KernelDialect",
                           "::convc::plan::PlanDialect",
                           "::mlir::scf::SCFDialect"];
}

def WidenMemoriesPass : Pass<"codegen-widen-memories", "::mlir::ModuleOp"> {
  let summary = "Holds in words the halves and bytes that are stored alone";
  let description = [{
    No two invocations of a shader may write parts of one word. An output that
    is widened gets a dispatch that packs it. Kernels must not be shared yet.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def BindBlocksPass : Pass<"codegen-bind-blocks", "::mlir::ModuleOp"> {
  let summary = "Sets the `kernel.bindings` of each shader";
  let description = [{
    Each memory has a storage block of its own if the target has enough. Else
    the weights share one, and then the tensors that are read do too. Kernels
    must not be shared yet.
  }];
}

def LowerAccessesPass : Pass<"codegen-lower-accesses", "::mlir::func::FuncOp"> {
  let summary = "Makes a shader load and store units of whole words";
}

def SplitVectorsPass : Pass<"codegen-split-vectors", "::mlir::func::FuncOp"> {
  let summary = "Leaves vectors of at most four, and none of `i1` or `i64`";
}

#endif // CONVC_CODEGEN_PASSES_TD
