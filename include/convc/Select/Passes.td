//===- Passes.td - Chooses layouts, fusions and schedules -----------------===//

#ifndef CONVC_SELECT_PASSES_TD
#define CONVC_SELECT_PASSES_TD

include "mlir/Pass/PassBase.td"

def SelectPass : Pass<"select", "::mlir::func::FuncOp"> {
  let summary = "Chooses each tensor's memory, the fusions and the schedules";
  let description = [{
    A kernel that has a schedule keeps it, and so does a tensor that has a
    `#graph.memory`. Arguments and results are row-major buffers. The rest is
    decided by the times in the module's `convc.tuned`, or else by the cost
    model. No conversion is inserted: any kernel reads and writes any layout.
    On a target with `counters`, the function's `convc.shares_launches` tells
    whether the schedules are for persistent kernels; a given one stands.
  }];
  let dependentDialects = ["::convc::schedule::ScheduleDialect"];
  let options = [
    Option<"algorithm", "algorithm", "std::string", [{"auto"}],
           "auto, or a value of --conv-algo">,
    Option<"layout", "layout", "std::string", [{"auto"}], "auto, or a layout">,
    Option<"storage", "storage", "std::string", [{"auto"}],
           "auto, buffer or image">,
    Option<"explain", "explain", "bool", "false",
           "Give the reason for each choice in a remark">];
}

#endif // CONVC_SELECT_PASSES_TD
