//===- Passes.td - From operations to kernels -----------------------------===//

#ifndef CONVC_FUSION_PASSES_TD
#define CONVC_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def FormKernelsPass : Pass<"fusion-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Puts each compute operation in a `graph.kernel`";
  let description = [{
    Views that lead to a result or a concatenation become `in_place`, so that
    kernels write through them. Other views, cheap maps and constants join the
    kernel of each reader. A copy is inserted where neither is possible or
    affordable. What a model asks for is followed: an operation that is
    `inlined` or `local` joins its reader, and the `schedule` of each becomes
    the kernel's. So does the widest `graph.precision` among them.
  }];
  let dependentDialects = ["::convc::schedule::ScheduleDialect"];
  let options = [
    Option<"storage", "storage", "std::string", [{"auto"}],
           "auto, buffer or image">,
    Option<"half", "half", "bool", "false", 
           "Make `half` the kernels that ask for no precision">];
}

#endif // CONVC_FUSION_PASSES_TD
