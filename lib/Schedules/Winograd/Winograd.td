//===- Winograd.td - Winograd's F(n x n, 3 x 3) ---------------------------===//

#ifndef CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_TD
#define CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_TD

include "convc/Dialect/Graph/IR/GraphInterfaces.td"
include "convc/Schedules/Schedule.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Schedule_WinogradAttr : Schedule_Attr<"Winograd", "winograd",
    ["getSizes", "getFeatures", "getOperandLayouts", "decompose"]> {
  let summary = "Winograd's F(n x n, 3 x 3): a product between two transforms";
  let description = [{
    A tile has `size` outputs a side. `multiply` computes the product, which has
    a group for each point of a transformed tile. The tiles are cut into
    `slices`, which take turns in the scratch. If it is `fused`, the three steps
    are one kernel, with a work-group for each slice.
  }];
  let parameters = (ins "int64_t":$size, Graph_Count<"1">:$slices,
                        DefaultValuedParameter<"bool", "false">:$fused,
                        AttrParameter<Schedule_Nested, "">:$multiply);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraDeclarations = "bool isDecomposed() const { return false; }";
}

def Schedule_WinogradTransformAttr : Schedule_UnitAttr<"WinogradTransform",
    "winograd_transform", ["getWork", "emitOp"]> {
  let summary = "A work-item transforms four channels of one Winograd tile";
}

class Schedule_TransformOp<string mnemonic, dag args, string format>
    : Op<Schedule_Dialect, mnemonic,
         [Pure, IsolatedFromAbove, DeclareOpInterfaceMethods<Graph_ShapedOp>,
          Graph_ComputeOp]> {
  let arguments = !con((ins StaticShapeTensorOf<[F32]>:$input, I64Attr:$size,
                            I64Attr:$first),
                       args, (ins Variadic<AnyStaticShapeTensor>:$extras));
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region MaxSizedRegion<1>:$epilogue);
  let assemblyFormat = "$input `size` $size " # format # [{
    `first` $first (`with` $extras^)? attr-dict `:`
    functional-type(operands, results) ($epilogue^)?
  }];
  let extraClassDeclaration = [{
    /// Its tiles are runs of Winograd's.
    std::optional<graph::ConvShape> getIterationSpace();
    Extents getDemand(ArrayRef<Extent> needed);
  }];
}

def Schedule_WinogradInputOp : Schedule_TransformOp<"winograd_input",
    (ins ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<4>]>:$pads),
    "`pads` $pads"> {
  let summary = "Winograd's input transform of a run of tiles";
  let description = [{
    Tiles of `size` x `size` outputs are counted over batch, rows and columns,
    from `first`. The result is 1 x (points x padded channels) x 1 x tiles.
  }];
}

def Schedule_WinogradOutputOp
    : Schedule_TransformOp<"winograd_output", (ins), ""> {
  let summary = "Winograd's output transform of a run of tiles";
  let description = "Writes the tiles from `first` on, and leaves the others.";
}

#endif // CONVC_LIB_SCHEDULES_WINOGRAD_WINOGRAD_TD
