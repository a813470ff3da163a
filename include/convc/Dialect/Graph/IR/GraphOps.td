//===- GraphOps.td - Graph operations -------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_GRAPHOPS_TD
#define CONVC_DIALECT_GRAPH_IR_GRAPHOPS_TD

include "convc/Dialect/Graph/IR/GraphAttrs.td"
include "convc/Dialect/Graph/IR/GraphInterfaces.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graph_Tensor : StaticShapeTensorOf<[F32, F16, I8, UI8, I32, I64]>;
def Graph_FloatTensor : StaticShapeTensorOf<[F32]>;

class Graph_Ints<int count, string default> : DefaultValuedAttr<
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<count>]>,
    "::llvm::ArrayRef<int64_t>(" # default # ")">;

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic,
         traits # [Pure, DeclareOpInterfaceMethods<Graph_ShapedOp>]> {
  let results = (outs Graph_Tensor:$result);
}

def Graph_ConstantOp : Graph_Op<"constant"> {
  let summary = "A tensor that is known at compile time";
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = [{
    $value attr-dict `` custom<ConstantType>(ref($value), type($result))
  }];
}

//===----------------------------------------------------------------------===//
// Compute operations
//===----------------------------------------------------------------------===//

class Graph_ComputeOpBase<string mnemonic, dag args, string format,
                          list<Trait> traits = []>
    : Graph_Op<mnemonic, traits # [Graph_ComputeOp, IsolatedFromAbove]> {
  let arguments = !con(args, (ins Variadic<Graph_Tensor>:$extras));
  let regions = (region MaxSizedRegion<1>:$epilogue);
  let assemblyFormat = format # [{
    (`with` $extras^)? attr-dict `:` functional-type(operands, results)
    ($epilogue^)?
  }];
}

def Graph_YieldOp : Op<Graph_Dialect, "yield", [Pure, Terminator]> {
  let summary = "The element that an epilogue stores, or a kernel's results";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

// Declares a method of ComputeOp.
defvar Graph_IterationSpace = "std::optional<ConvShape> getIterationSpace();";

def Graph_Conv2DOp : Graph_ComputeOpBase<"conv2d", (ins
    Graph_Tensor:$input,
    Graph_Tensor:$weights,
    Optional<Graph_FloatTensor>:$bias,
    Graph_Ints<2, "{1, 1}">:$strides,
    Graph_Ints<4, "{0, 0, 0, 0}">:$pads,
    Graph_Ints<2, "{1, 1}">:$dilations,
    DefaultValuedAttr<I64Attr, "1">:$groups,
    DefaultValuedAttr<Graph_Layout, "Layout::NCHW">:$layout,
    Graph_Ints<2, "{0, 0}">:$zero_points,
    OptionalAttr<Graph_QuantizationAttr>:$quantization,
    OptionalAttr<Graph_ActivationAttr>:$activation,
    OptionalAttr<AnyAttr>:$schedule,
    UnitAttr:$inlined), [{
      (`inlined` $inlined^)? $input `,` $weights (`,` $bias^)?
      oilist(`strides` $strides | `pads` $pads | `dilations` $dilations |
             `groups` $groups | `layout` $layout | `zero_points` $zero_points |
             `quantization` custom<Bare>($quantization) |
             `activation` custom<Call>($activation) |
             `schedule` custom<Schedule>($schedule))
    }], [AttrSizedOperandSegments, Graph_ProductOp]> {
  let summary = "Two-dimensional convolution";
  let description = [{
    With `layout nchw` the weights are OIHW, and with `layout nhwc` OHWI. `pads`
    are top, left, bottom and right. `quantization` asks for float weights to be
    quantised. With 8-bit operands the sum is an `i32`, of products of operands
    less their `zero_points`. The bias comes first, then the activation, then
    the epilogue. A model may choose its kernel's `schedule`, or ask for a
    depthwise convolution to be `inlined`, like a `graph.map`.

    ```mlir
    %y = graph.conv2d %x, %w, %b strides [2, 2] pads [1, 1, 1, 1]
        activation clip(0.0, 6.0)
        : (tensor<1x3x8x8xf32>, tensor<16x3x3x3xf32>, tensor<16xf32>)
        -> tensor<1x16x4x4xf32>
    ```
  }];
  let builders = [OpBuilder<(ins "Type":$type, "Value":$input,
      "Value":$weights, "Value":$bias, "const Window &":$window,
      "int64_t":$groups)>];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ConvShape getConvShape();
    std::optional<ConvShape> getIterationSpace() { return getConvShape(); }
  }];
}

def Graph_ContractOp : Graph_ComputeOpBase<"contract", (ins
    Graph_Tensor:$lhs,
    Graph_Tensor:$rhs,
    Graph_Ints<2, "{0, 0}">:$zero_points,
    OptionalAttr<AnyAttr>:$schedule), [{
      $lhs `,` $rhs
      oilist(`zero_points` $zero_points | `schedule` custom<Schedule>($schedule))
    }], [Graph_ProductOp]> {
  let summary = "Matrix products, with batch, row, column and sum axes";
  let description = [{
    Element `[b, m, n]` of the result is the sum over `k` of
    `lhs[b, m, k] * rhs[b, n, k]`. Views bring any other contraction to this
    form, and cost no copy. The types, the `zero_points` and the `schedule` are
    as for `graph.conv2d`.

    ```mlir
    %scores = graph.contract %q, %k
        : (tensor<6x197x64xf32>, tensor<6x197x64xf32>) -> tensor<6x197x197xf32>
    ```
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Schedules tile its rows as one row of pixels, and its columns as the
    /// channels of a group for each batch.
    ConvShape getConvShape();
    std::optional<ConvShape> getIterationSpace() { return getConvShape(); }
  }];
}

def Graph_Pool2DOp : Graph_ComputeOpBase<"pool2d", (ins
    Graph_Pooling:$kind,
    Graph_FloatTensor:$input,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$size,
    Graph_Ints<2, "{1, 1}">:$strides,
    Graph_Ints<4, "{0, 0, 0, 0}">:$pads,
    Graph_Ints<2, "{1, 1}">:$dilations,
    UnitAttr:$ceil,
    UnitAttr:$inlined), [{
      $kind (`inlined` $inlined^)? $input `size` $size
      oilist(`strides` $strides | `pads` $pads | `dilations` $dilations |
             `ceil` $ceil)
    }]> {
  let summary = "The maximum or the mean of each window of an NCHW tensor";
  let description = [{
    `mean` divides by the taps inside the input, and `padded_mean` by those
    inside the padded input. `ceil` keeps a last window that overhangs the
    padding, provided that it does not start in it. A pool may be `inlined`,
    like a `graph.map`.
  }];
  let builders = [OpBuilder<(ins "Type":$type, "Pooling":$kind, "Value":$input,
                                 "const Window &":$window, "bool":$ceil)>];
  let extraClassDeclaration = Graph_IterationSpace # [{ Window getWindow(); }];
}

def Graph_ReduceOp : Graph_ComputeOpBase<"reduce", (ins
    Graph_Reduction:$kind,
    Graph_Tensor:$input,
    DenseI64ArrayAttr:$axes,
    UnitAttr:$keep), "$kind $input `axes` $axes (`keep` $keep^)?"> {
  let summary = "Reduces some axes to one element";
  let description = [{
    The axes, in ascending order, are dropped; `keep` leaves them at length one.
    `argmax` gives the first position of the maximum, as an `i64`.
  }];
  let extraClassDeclaration = Graph_IterationSpace # [{ Type getComputedType(); }];
}

def Graph_NormalizeOp : Graph_ComputeOpBase<"normalize", (ins
    Graph_Normalization:$kind,
    Graph_FloatTensor:$input,
    DenseI64ArrayAttr:$axes,
    DefaultValuedAttr<F32Attr, "0.0f">:$epsilon,
    DefaultValuedAttr<I64Attr, "1">:$groups), [{
      $kind $input `axes` $axes oilist(`epsilon` $epsilon | `groups` $groups)
    }]> {
  let summary = "Softmax, or standardisation, over some axes";
  let description = [{
    `standard` is `(x - mean) / sqrt(variance + epsilon)`, and `rms` is the same
    with a mean of zero. `groups` cuts axis 1 into runs that are normalised
    apart. It can be computed a tile at a time if it is of the rows of a single
    matrix, `1 x rows x length`, or of the channels, the pixels or both of an
    NCHW tensor.
  }];
  let extraClassDeclaration = Graph_IterationSpace # [{
    /// The longest row that a team of work-items holds in its registers.
    static constexpr int64_t kMaxRow = 4096;
    /// Returns the extents of the elements that are normalised together.
    Shape getBlock();
  }];
}

def Graph_TopKOp : Graph_ComputeOpBase<"top_k", (ins
    Graph_Tensor:$input,
    I64Attr:$count,
    UnitAttr:$least), "(`least` $least^)? $input `count` $count"> {
  let summary = "The positions of each row's greatest elements, in order";
  let description = [{
    The input is `rows x length`, and the result `rows x count` of `i32`. With
    `least` it is the least elements. Of equal ones the first comes first. A NaN
    is greater than any number.
  }];
  let extraClassDeclaration = [{
    Type getComputedType() { return ::mlir::IntegerType::get(getContext(), 32); }
  }];
}

def Graph_SuppressOp : Graph_ComputeOpBase<"suppress", (ins
    Graph_FloatTensor:$scores,
    Graph_FloatTensor:$boxes,
    I64Attr:$count,
    F32Attr:$overlap), "$scores `,` $boxes `count` $count `overlap` $overlap"> {
  let summary = "The positions of the boxes that non-maximum suppression keeps";
  let description = [{
    `scores` is `rows x length`, and `boxes` adds an axis for the low and then
    the high corner. Each row takes its best box, `count` times, and drops those
    whose intersection over union with it exceeds `overlap`. Of equal scores the
    first is best, and minus infinity is never taken. The result is `rows x
    count` of `i32`, with -1 once no box is left.
  }];
  let extraClassDeclaration = [{
    Type getComputedType() { return ::mlir::IntegerType::get(getContext(), 32); }
  }];
}

def Graph_RecurOp : Graph_ComputeOpBase<"recur", (ins
    Graph_Cell:$cell,
    Graph_FloatTensor:$input,
    Graph_FloatTensor:$weights,
    Graph_FloatTensor:$initial,
    DefaultValuedAttr<F32Attr, "0.0f">:$clip),
    "$cell $input `,` $weights `,` $initial (`clip` $clip^)?"> {
  let summary = "The states of recurrent layers after each step";
  let description = [{
    | Tensor | Shape |
    | --- | --- |
    | `input` | steps x layers x batch x units x gates |
    | `weights` | layers x units read x units written x gates |
    | `initial` | layers x batch x units x states |
    | The result | steps x layers x batch x units x states |

    A step adds the product of the first state `h` and the weights to its input,
    which gives the gates `g`. With `s` for the sigmoid:

    | Cell | Gates | States |
    | --- | --- | --- |
    | `tanh`, `relu` | 1 | `h` is that function of `g0` |
    | `gru` | 4 | `h = (1 - s(g0)) * tanh(g3 + s(g1) * g2) + s(g0) * h` |
    | `lstm` | 4 | `c = s(g2) * c + s(g0) * tanh(g3)`, and `h = s(g1) * tanh(c)` |

    A positive `clip` bounds the magnitude of `c`.
  }];
  let extraClassDeclaration = [{
    /// The most units, which one work-group has to compute.
    static constexpr int64_t kMaxUnits = 256;
  }];
}

def Graph_MapOp : Graph_ComputeOpBase<"map", (ins
    Graph_Tensor:$input,
    UnitAttr:$inlined), "(`inlined` $inlined^)? $input"> {
  let summary = "An epilogue alone; without one, a copy";
  let description = [{
    The input broadcasts like the extra operands. `inlined` asks for it to join
    the kernels of its readers, which evaluate it as they read.

    ```mlir
    %y = graph.map %x with %s : (tensor<2x8xf32>, tensor<8xf32>)
        -> tensor<2x8xf32> {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      graph.yield %product : f32
    }
    ```
  }];
  let extraClassDeclaration = Graph_IterationSpace;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Graph_KernelOp : Op<Graph_Dialect, "kernel",
    [Pure, IsolatedFromAbove, AttrSizedOperandSegments]> {
  let summary = "The operations of one dispatch";
  let description = [{
    The region has an argument for each input, holds its own constants, and
    means what its operations mean, whatever the `schedule`. A tensor in it
    exists in one of three ways.

    - The results and the inputs are in the device's memory.
    - A tensor whose memory is `local` exists a tile at a time.
    - Any other is computed wherever it is read.

    `half` lets weights, tiles and factors be rounded to f16. A schedule may
    decompose a kernel into several, which are `part_of` its algorithm. One of
    those that writes only some elements leaves the rest as they are in `into`,
    which has a tensor for each result and shares its memory.

    ```mlir
    %y = graph.kernel(%x) : (tensor<1x8x16xf32>) -> tensor<1x8x4xf32>
        schedule #schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [1, 8, 1]> {
    ^bb0(%a: tensor<1x8x16xf32>):
      %w = graph.constant dense<0.5> : tensor<1x4x16xf32>
      %p = graph.contract %a, %w
          : (tensor<1x8x16xf32>, tensor<1x4x16xf32>) -> tensor<1x8x4xf32>
      graph.yield %p : tensor<1x8x4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Graph_Tensor>:$inputs,
                       Variadic<Graph_Tensor>:$into,
                       UnitAttr:$half,
                       OptionalAttr<StrAttr>:$part_of,
                       OptionalAttr<AnyAttr>:$schedule);
  let results = (outs Variadic<Graph_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $inputs `)` oilist(`into` $into | `half` $half) attr-dict `:`
    functional-type(operands, results)
    oilist(`part_of` $part_of | `schedule` $schedule) $body
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Returns the tensors of the region that become the results.
    ::mlir::OperandRange getYielded() {
      return getBody().front().getTerminator()->getOperands();
    }
    /// Returns the operation that computes the first result.
    ComputeOp getRoot() { return getYielded()[0].getDefiningOp<ComputeOp>(); }
  }];
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

class Graph_ViewOpBase<string mnemonic, dag args, string format>
    : Graph_Op<mnemonic, [DeclareOpInterfaceMethods<Graph_ViewOp>,
                          AllElementTypesMatch<["input", "result"]>]> {
  let arguments = !con((ins Graph_Tensor:$input), args);
  let assemblyFormat = "$input " # format #
                       " attr-dict `:` type($input) `->` type($result)";
}

def Graph_ReshapeOp : Graph_ViewOpBase<"reshape", (ins UnitAttr:$in_place),
                                       "(`in_place` $in_place^)?"> {
  let summary = "The same elements, in row-major order, under another shape";
  let hasFolder = 1;
}

def Graph_TransposeOp : Graph_ViewOpBase<"transpose",
    (ins DenseI64ArrayAttr:$permutation, UnitAttr:$in_place),
    "$permutation (`in_place` $in_place^)?"> {
  let summary = "Axis `i` of the result is axis `permutation[i]` of the input";
  let hasFolder = 1;
}

def Graph_SliceOp : Graph_ViewOpBase<"slice",
    (ins DenseI64ArrayAttr:$starts, DenseI64ArrayAttr:$steps),
    "`starts` $starts `steps` $steps"> {
  let summary = "Element `i` of an axis is element `start + i * step`";
  let hasFolder = 1;
}

def Graph_RollOp : Graph_ViewOpBase<"roll", (ins I64Attr:$axis, I64Attr:$start),
                                    "`axis` $axis `start` $start"> {
  let summary = "Element `i` of the axis is element `(start + i) mod length`";
}

def Graph_UnfoldOp : Graph_ViewOpBase<"unfold",
    (ins I64Attr:$axis, I64Attr:$size, I64Attr:$stride, I64Attr:$dilation),
    "`axis` $axis `size` $size `stride` $stride `dilation` $dilation"> {
  let summary = "Makes two axes of one: its windows, and the taps of each";
}

def Graph_BroadcastOp : Graph_ViewOpBase<"broadcast", (ins), ""> {
  let summary = "Repeats the input, by NumPy's rules";
  let hasFolder = 1;
}

def Graph_PadOp : Graph_ViewOpBase<"pad",
    (ins DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
         DefaultValuedAttr<F64Attr, "0.0">:$fill),
    "`low` $low `high` $high (`fill` $fill^)?"> {
  let summary = "Surrounds the input with a constant; a negative amount crops";
  let hasFolder = 1;
}

def Graph_GatherOp : Graph_Op<"gather",
                              [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Picks positions along one axis";
  let description = [{
    A negative index counts from the end. An index out of range is clamped.

    The axes of the indices take the place of `axis`. With `elementwise` they
    have the input's rank instead, and broadcast with it along the other axes.

    In a model with ranges, a gather may promise that all it needs lies within
    `source_extents`, in its input reshaped to `source_shape`. The extents are
    steps of the module's `graph.sizes`.
  }];
  let arguments = (ins Graph_Tensor:$input,
                       StaticShapeTensorOf<[I32, I64]>:$indices,
                       I64Attr:$axis, UnitAttr:$elementwise,
                       OptionalAttr<DenseI64ArrayAttr>:$source_shape,
                       OptionalAttr<DenseI64ArrayAttr>:$source_extents);
  let assemblyFormat = [{
    $input `,` $indices `axis` $axis (`elementwise` $elementwise^)? attr-dict `:`
    functional-type(operands, results)
  }];
}

def Graph_ConcatOp : Graph_Op<"concat", [SameOperandsAndResultElementType]> {
  let summary = "Joins tensors along one axis";
  let arguments = (ins Variadic<Graph_Tensor>:$inputs, I64Attr:$axis,
                       UnitAttr:$in_place);
  let assemblyFormat = [{
    $inputs `axis` $axis (`in_place` $in_place^)? attr-dict `:`
    functional-type(operands, results)
  }];
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Weights
//===----------------------------------------------------------------------===//

def Graph_DecodeOp : Graph_Op<"decode"> {
  let summary = "Quantised OIHW weights, as floats";
  let description = [{
    `parameters` is 2 x blocks x outputs: the scales, then the offsets.
  }];
  let arguments = (ins StaticShapeTensorOf<[UI8]>:$codes,
                       Graph_FloatTensor:$parameters,
                       Graph_QuantizationAttr:$quantization);
  let assemblyFormat = [{
    $codes `,` $parameters $quantization attr-dict `:`
    functional-type(operands, results)
  }];
}

def Graph_UnpackOp : Graph_Op<"unpack"> {
  let summary = "Packed weights, seen as OIHW";
  let description = [{
    `data` is read in row-major order. With `bits`, it holds 32-bit words of
    codes, the first code in the lowest bits.
  }];
  let arguments = (ins Graph_Tensor:$data, Graph_PackingAttr:$packing,
                       OptionalAttr<I64Attr>:$bits);
  let assemblyFormat = [{
    $data $packing (`bits` $bits^)? attr-dict `:` type($data) `->` type($result)
  }];
}

//===----------------------------------------------------------------------===//
// Elementwise operations, whose operands broadcast
//===----------------------------------------------------------------------===//

class Graph_ElementwiseOpBase<string mnemonic, dag args, string prefix = "",
                              list<Trait> traits = []>
    : Graph_Op<mnemonic,
               traits # [DeclareOpInterfaceMethods<Graph_ElementwiseOp>]> {
  let arguments = args;
  let assemblyFormat = prefix #
      " operands attr-dict `:` functional-type(operands, results)";
}

def Graph_UnaryOp : Graph_ElementwiseOpBase<"unary",
    (ins Graph_ActivationAttr:$function, Graph_Tensor:$input), "",
    [SameOperandsAndResultElementType]> {
  let summary = "Applies a function to each element";
  let assemblyFormat = [{
    custom<Call>($function) $input attr-dict `:` type($input) `->` type($result)
  }];
  let extraClassDefinition = [{
    Value UnaryOp::buildScalar(ImplicitLocOpBuilder &builder,
                               ValueRange scalars) {
      Scalar x{builder, scalars[0]};
      auto constant = [&](size_t i) { return getFunction().getConstant(i); };
      switch (getFunction().getFunction()) {
      }] # Graph_Cases<"Function", Graph_Functions>.text # [{
      }
      llvm_unreachable("unknown function");
    }
  }];
}

def Graph_BinaryOp : Graph_ElementwiseOpBase<"binary",
    (ins Graph_Operator:$kind, Graph_Tensor:$lhs, Graph_Tensor:$rhs), "$kind",
    [SameOperandsAndResultElementType]> {
  let summary = "Combines matching elements";
  let description = [{
    Comparisons give one or zero. Integer division rounds towards zero, and
    `rem` has the sign of `lhs`.
  }];
  let extraClassDeclaration = [{
    bool takesIntegers() {
      return !llvm::is_contained({}] # Graph_OperatorsOf<"floats">.text # [{},
                                 getKind());
    }
    bool takesFloats() {
      return !llvm::is_contained({}] # Graph_OperatorsOf<"integers">.text # [{},
                                 getKind());
    }
  }];
  let extraClassDefinition = [{
    Value BinaryOp::buildScalar(ImplicitLocOpBuilder &builder,
                                ValueRange scalars) {
      Scalar a{builder, scalars[0]}, b{builder, scalars[1]};
      auto combine = [&] {
        switch (getKind()) {
        }] # Graph_Cases<"Operator", Graph_Operators>.text # [{
        }
        llvm_unreachable("unknown operator");
      };
      return combine().wrap(getElementType(getResult()));
    }
  }];
}

def Graph_SelectOp : Graph_ElementwiseOpBase<"select",
    (ins StaticShapeTensorOf<[UI8]>:$condition, Graph_Tensor:$lhs,
         Graph_Tensor:$rhs), "",
    [AllElementTypesMatch<["lhs", "rhs", "result"]>]> {
  let summary = "`lhs` where the condition is not zero, else `rhs`";
}

def Graph_CastOp : Graph_ElementwiseOpBase<"cast", (ins Graph_Tensor:$input)> {
  let summary = "Converts each element; towards zero, if to an integer";
  let hasFolder = 1;
}

def Graph_QuantizeOp : Graph_ElementwiseOpBase<"quantize",
    (ins Graph_FloatTensor:$input, Graph_FloatTensor:$scale,
         Graph_Tensor:$zero_point), "",
    [AllElementTypesMatch<["zero_point", "result"]>]> {
  let summary = "`round(input / scale) + zero_point`, saturated to 8 bits";
  let results = (outs StaticShapeTensorOf<[I8, UI8]>:$result);
}

def Graph_DequantizeOp : Graph_ElementwiseOpBase<"dequantize",
    (ins StaticShapeTensorOf<[I8, UI8, I32]>:$input, Graph_FloatTensor:$scale,
         Graph_Tensor:$zero_point), "",
    [AllElementTypesMatch<["input", "zero_point"]>]> {
  let summary = "`(input - zero_point) * scale`";
  let results = (outs Graph_FloatTensor:$result);
}

//===----------------------------------------------------------------------===//
// Composite operations
//===----------------------------------------------------------------------===//

def Graph_BatchNormOp : Graph_Op<"batch_norm"> {
  let summary = "Batch normalisation of axis 1, for inference";
  let arguments = (ins Graph_FloatTensor:$input, Graph_FloatTensor:$scale,
                       Graph_FloatTensor:$bias, Graph_FloatTensor:$mean,
                       Graph_FloatTensor:$variance, F32Attr:$epsilon);
  let results = (outs Graph_FloatTensor:$result);
  let assemblyFormat = [{
    operands `epsilon` $epsilon attr-dict `:` functional-type(operands, results)
  }];
}

def Graph_MatMulOp : Graph_Op<"matmul"> {
  let summary = "Multiplies the last two axes; the others broadcast";
  let arguments = (ins Graph_FloatTensor:$lhs, Graph_FloatTensor:$rhs);
  let results = (outs Graph_FloatTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

#endif // CONVC_DIALECT_GRAPH_IR_GRAPHOPS_TD
