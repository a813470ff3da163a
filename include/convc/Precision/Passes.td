//===- Passes.td - The types of layers and of weights ---------------------===//

#ifndef CONVC_PRECISION_PASSES_TD
#define CONVC_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

class Precision_Pass<string name> : Pass<name, "::mlir::func::FuncOp">;

def QuantizeActivationsPass : Precision_Pass<"precision-quantize-activations"> {
  let summary = "Gives each product whose precision is int8 an input of codes";
  let description = [{
    Its `precision.statistics` attribute has the range to quantise. The layers behind
    its views and concatenations write the codes. If nothing needs their floats,
    their other readers take the codes too.
  }];
}

def HoistRequantizePass : Precision_Pass<"precision-hoist-requantize"> {
  let summary = "Moves requantising above views, to the layer that can do it";
  let description = [{
    A model that was quantised elsewhere changes the scale of each part of a
    concatenation, often after a split or a resize. The layer that wrote the
    codes can write the rescaled ones beside them.
  }];
}

def QuantizeWeightsPass : Precision_Pass<"precision-quantize-weights"> {
  let summary = "Puts weights into the form in which the device holds them";
  let description = [{
    A product of a dequantised input becomes an integer one, if its weights are
    dequantised too or its precision is int8. Other weights that the model
    quantised keep their codes, behind a `graph.decode`. Float weights are
    quantised if the operation's attribute asks for it, or if `bits` does and it
    has no precision of its own. With `precision.statistics`, the codes are fitted to
    the channels that vary most, and the bias takes up the mean error.
  }];
  let options = [
    Option<"bits", "bits", "int64_t", "0", "4 or 8; 0 leaves floats alone">,
    Option<"block", "block", "int64_t", "32", "Input channels per scale">];
}

#endif // CONVC_PRECISION_PASSES_TD
