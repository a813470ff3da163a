//===- Passes.td - Graph passes -------------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_TRANSFORMS_PASSES_TD
#define CONVC_DIALECT_GRAPH_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Graph_Pass<string name> : Pass<name, "::mlir::func::FuncOp">;

def SimplifyPass : Graph_Pass<"graph-simplify"> {
  let summary = "Folds constants, batch norms and pads; lowers composites";
  let description = [{
    Afterwards every convolution is in NCHW order, a matrix product is a
    contraction between views, and a per-channel scale or shift after a
    convolution is part of its weights and bias. One that feeds a rounding or a
    comparison gets `convc.exact` instead. Projections of one input, which only
    other products read, are slices of one contraction.
  }];
}

def FusePass : Graph_Pass<"graph-fuse"> {
  let summary = "Makes each elementwise chain its producer's epilogue";
  let description = [{
    A chain also fuses across reshapes, transposes and rolls. One that has no
    producer to itself stays a `graph.map`.
  }];
}

def SinkNormsPass : Graph_Pass<"graph-sink-norms"> {
  let summary = "Moves a norm of rows past the views that only reorder rows";
  let description = [{
    It is then next to the contraction that reads it, and can join that kernel.
    Shifted windows are such views.
  }];
}

def MarkExactPass : Graph_Pass<"graph-mark-exact"> {
  let summary = "Keeps relaxed arithmetic away from roundings and comparisons";
  let description = [{
    An operation gets `convc.exact` if it rounds, compares floats, casts one to
    an integer or finds an arg-max, or if it gives floats to one that has the
    attribute. It is then computed and held in f32, and each sum, product,
    quotient and root in its epilogue is rounded as on a host. The search ends
    at what one convolution hands to another. Leaky ReLUs and ELUs do not count,
    nor does quantising after a convolution. A float's remainder counts, and so
    does a top-k or a suppression that follows no product.
  }];
}

def RelaxEpiloguesPass : Graph_Pass<"graph-relax-epilogues"> {
  let summary = "Computes epilogues no more exactly than halves need";
  let description = [{
    In a kernel that is `half`, a division by a constant becomes a
    multiplication. Unless they are quantised, other divisions and exponentials
    may use the device's approximations, and `erf` becomes one within 4e-5.
    Quantising moves its scale into the constants before it, and with the
    target's `round_by_adding` it rounds by an addition. An operation
    with `convc.exact` is left alone.
  }];
}

#endif // CONVC_DIALECT_GRAPH_TRANSFORMS_PASSES_TD
