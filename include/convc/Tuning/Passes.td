//===- Passes.td - Schedule selection -------------------------------------===//

#ifndef CONVC_TUNING_PASSES_TD
#define CONVC_TUNING_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tuning_Pass<string name, string op = "::mlir::func::FuncOp">
    : Pass<name, op> {
  let options = [
    Option<"algorithm", "algorithm", "std::string", [{"auto"}],
           "auto, or a value of --conv-algo">,
    Option<"layout", "layout", "std::string", [{"auto"}], "auto, or a layout">,
    Option<"storage", "storage", "std::string", [{"auto"}],
           "auto, buffer or image">,
    Option<"half", "half", "bool", "false", "Floats are held as halves">,
    Option<"explain", "explain", "bool", "false",
           "Give the reason for each choice in a remark">];
}

def SelectLayoutPass : Tuning_Pass<"select-layout", "::mlir::ModuleOp"> {
  let summary = "Chooses the layout of the network's feature maps";
  let description = [{
    Unless `layout` is given, the layout in the module's target becomes the one
    that `convc.tuned` has for this network, or else the cost model's.
  }];
}

def FuseLayersPass : Tuning_Pass<"fuse-layers"> {
  let summary = "Puts layers in one kernel, where that beats several";
  let description = [{
    A chain of up to three convolutions, pools and means becomes stages, whose
    results are `local`. A depthwise convolution or a pool becomes `inlined` in
    the 1x1 after it. Convolutions of one input become one. The times come from
    the module's `convc.tuned`, or else from the cost model.
  }];
}

def SelectSchedulesPass : Tuning_Pass<"select-schedules"> {
  let summary = "Gives each convolution the schedule that should be fastest";
  let description = [{
    A convolution that has a schedule keeps it, if the target can run it. The
    others get their entry in the module's `convc.tuned` dictionary, or else the
    candidate that the cost model ranks first, among those of `algorithm` where
    that is legal.
  }];
}

#endif // CONVC_TUNING_PASSES_TD
