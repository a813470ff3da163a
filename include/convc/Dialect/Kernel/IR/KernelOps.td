//===- KernelOps.td - Kernel operations -----------------------------------===//

#ifndef CONVC_DIALECT_KERNEL_IR_KERNELOPS_TD
#define CONVC_DIALECT_KERNEL_IR_KERNELOPS_TD

include "convc/Dialect/Kernel/IR/KernelTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

// Reads `$buffer`. Until it is merged, a kernel never writes the global memory
// that it reads, so only a read of local memory has an effect.
class Kernel_LoadOpBase<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic,
                traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      if (getBuffer().getType().getLocal())
        effects.emplace_back(::mlir::MemoryEffects::Read::get(),
                             &getBufferMutable());
    }
  }];
}

def Kernel_Scalar : AnyTypeOf<[F32, F16, I8, I32, I64]>;
def Kernel_Vector
    : FixedVectorOfLengthAndType<[2, 4, 8, 16], [F32, F16, I8, I32, I64]>;
def Kernel_Value : AnyTypeOf<[Kernel_Scalar, Kernel_Vector]>;
def Kernel_Texel : FixedVectorOfLengthAndType<[4], [F32, F16, I32]>;

def Kernel_IdOp : Kernel_Op<"id", [Pure]> {
  let summary = "The work-group, or a position inside it";
  let arguments = (ins Kernel_Id:$kind);
  let results = (outs I32:$result);
  let assemblyFormat = "$kind attr-dict";
}

def Kernel_PackOp : Kernel_Op<"pack", [Pure, TypesMatchWith<
    "the elements are the vector's", "result", "elements",
    "::llvm::SmallVector<::mlir::Type>(getWidth($_self), "
    "::mlir::getElementTypeOrSelf($_self))", "::llvm::equal">]> {
  let summary = "Makes a vector of scalars";
  let arguments = (ins Variadic<Kernel_Scalar>:$elements);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "$elements attr-dict `:` type($result)";
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// Returns the vector that all the elements are lanes of, if there is one.
    Value getSwizzled();
    bool isSplat() { return ::llvm::all_equal(getElements()); }
  }];
}

def Kernel_LaneOp : Kernel_Op<"lane", [Pure, TypesMatchWith<
    "the result is an element of the vector", "vector", "result",
    "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "One element of a vector";
  let arguments = (ins Kernel_Vector:$vector, I64Attr:$index);
  let results = (outs Kernel_Scalar:$result);
  let assemblyFormat = "$vector `[` $index `]` attr-dict `:` type($vector)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Kernel_LocalOp : Kernel_Op<"local"> {
  let summary = "Declares a work-group's local array";
  let description = [{
    Arrays with a `place`, in bytes, lie in one pool, and may overlap. A barrier
    separates the last use of one from the first use of another that it
    overlaps. A `shift` moves the array on by so many times 16 bytes.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$place, Optional<I32>:$shift);
  let results = (outs Res<Kernel_LocalBuffer, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`at` $place^)? (`shift` $shift^)? attr-dict `:` type($result)
  }];
}

def Kernel_LoadOp : Kernel_LoadOpBase<"load"> {
  let summary = "Reads neighbouring elements, and widens them";
  let description = [{
    The offset is a multiple of the width. A false guard reads nothing and gives
    zero. In a `block` load the subgroup passes one offset, and lane `i` gets
    the element `i` after it. A load is never speculated.
  }];
  let arguments = (ins Kernel_BufferType:$buffer, I32:$offset,
                       Optional<I1>:$guard, UnitAttr:$block);
  let results = (outs Kernel_Value:$result);
  let assemblyFormat = [{
    (`block` $block^)? $buffer `[` $offset `]` (`if` $guard^)? attr-dict `:`
    type($buffer) `->` type($result)
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def Kernel_StoreOp : Kernel_Op<"store"> {
  let summary = "Narrows a value, and writes it as `kernel.load` reads";
  let arguments = (ins Kernel_Value:$value,
                       Arg<Kernel_BufferType, "", [MemWrite]>:$buffer,
                       I32:$offset, UnitAttr:$block);
  let assemblyFormat = [{
    (`block` $block^)? $value `,` $buffer `[` $offset `]` attr-dict `:`
    type($value) `->` type($buffer)
  }];
  let hasVerifier = 1;
}

def Kernel_ImageLoadOp : Kernel_Op<"image_load", [Pure]> {
  let summary = "Reads a texel; zeros, outside the image";
  let arguments = (ins Kernel_ImageType:$image, I32:$x, I32:$y);
  let results = (outs Kernel_Texel:$result);
  let assemblyFormat = [{
    $image `[` $x `,` $y `]` attr-dict `:` type($image) `->` type($result)
  }];
}

def Kernel_ImageStoreOp : Kernel_Op<"image_store"> {
  let summary = "Writes a texel, which must be inside the image";
  let arguments = (ins Kernel_Texel:$value,
                       Arg<Kernel_ImageType, "", [MemWrite]>:$image,
                       I32:$x, I32:$y);
  let assemblyFormat = [{
    $value `,` $image `[` $x `,` $y `]` attr-dict `:` type($value) `->`
    type($image)
  }];
}

def Kernel_BarrierOp : Kernel_Op<"barrier",
                                 [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for the work-group, and orders its local memory";
  let description = [{
    With `items`, only that many of its first work-items meet, in whole waves.
    With `global`, it orders their global memory too.
  }];
  let arguments = (ins DefaultValuedAttr<I64Attr, "0">:$items, UnitAttr:$global);
  let assemblyFormat = "(`global` $global^)? (`of` $items^)? attr-dict";
}

def Kernel_IncrementOp : Kernel_Op<"increment"> {
  let summary = "Atomically adds one to an `i32`, and gives what it was";
  let arguments = (ins Arg<Kernel_BufferType, "", [MemRead, MemWrite]>:$buffer,
                       I32:$offset);
  let results = (outs I32:$result);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Kernel_SignalOp : Kernel_Op<"signal", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Adds one to a counter, and releases earlier writes to the device";
  let arguments = (ins Kernel_GlobalBuffer:$buffer, I32:$offset);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Kernel_WaitOp : Kernel_Op<"wait", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for `count` signals, and acquires what they released";
  let arguments = (ins Kernel_GlobalBuffer:$buffer, I32:$offset, I64Attr:$count);
  let assemblyFormat = [{
    $buffer `[` $offset `]` `for` $count attr-dict `:` type($buffer)
  }];
}

def Kernel_ClockOp : Kernel_Op<"clock", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The low 32 bits of the device's time, in nanoseconds";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_ShuffleOp : Kernel_Op<"shuffle",
    [AllTypesMatch<["value", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The value that another lane of the subgroup holds";
  let arguments = (ins AnyTypeOf<[F32, F16]>:$value, I32:$lane);
  let results = (outs AnyTypeOf<[F32, F16]>:$result);
  let assemblyFormat = "$value `,` $lane attr-dict `:` type($value)";
}

def Kernel_DotOp : Kernel_Op<"dot", [Pure, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds four products of signed bytes to a sum";
  let arguments = (ins I32:$sum, FixedVectorOfLengthAndType<[4], [I8]>:$lhs,
                       FixedVectorOfLengthAndType<[4], [I8]>:$rhs);
  let results = (outs I32:$result);
  let assemblyFormat = "$sum `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
}

//===----------------------------------------------------------------------===//
// For matrix units, packed halves and asynchronous copies. A packed register is
// an i32 that holds the bits of two halves or of four bytes.
//===----------------------------------------------------------------------===//

def Kernel_Packed : AnyTypeOf<[I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>;

def Kernel_LoadPackedOp : Kernel_LoadOpBase<"load_packed"> {
  let summary = "Reads the bits of neighbouring elements, like `kernel.load`";
  let arguments = (ins Kernel_BufferType:$buffer, I32:$offset,
                       Optional<I1>:$guard);
  let results = (outs Kernel_Packed:$result);
  let assemblyFormat = [{
    $buffer `[` $offset `]` (`if` $guard^)? attr-dict `:` type($buffer) `->`
    type($result)
  }];
}

def Kernel_PackHalvesOp : Kernel_Op<"pack_halves", [Pure]> {
  let summary = "Packs four bytes, or two floats as halves";
  let arguments = (ins AnyTypeOf<[FixedVectorOfLengthAndType<[2], [F32]>,
                                  FixedVectorOfLengthAndType<[4], [I8]>]>:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Kernel_UnpackHalvesOp : Kernel_Op<"unpack_halves", [Pure]> {
  let summary = "Widens the two halves of a register";
  let arguments = (ins I32:$packed);
  let results = (outs FixedVectorOfLengthAndType<[2], [F32]>:$result);
  let assemblyFormat = "$packed attr-dict `:` type($result)";
}

def Kernel_FmaHalvesOp : Kernel_Op<"fma_halves", [Pure]> {
  let summary = "`lhs * rhs + sum`, for both halves of each register";
  let arguments = (ins I32:$lhs, I32:$rhs, I32:$sum);
  let results = (outs I32:$result);
  let assemblyFormat = "operands attr-dict";
}

def Kernel_LoadMatricesOp : Kernel_Op<"load_matrices",
                                      [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Reads four matrices of 8 x 4 registers, across a wave of 32";
  let description = [{
    Lane `l` passes the offset in local memory of row `l % 8` of matrix `l / 8`.
    From each matrix it gets register `l % 4` of row `l / 4`. If `transposed`,
    that is of the transpose of the matrix, taken as 8 x 8 halves.
  }];
  let arguments = (ins Kernel_LocalBuffer:$buffer, I32:$offset,
                       UnitAttr:$transposed);
  let results = (outs FixedVectorOfLengthAndType<[4], [I32]>:$result);
  let assemblyFormat = [{
    (`transposed` $transposed^)? $buffer `[` $offset `]` attr-dict `:`
    type($buffer) `->` type($result)
  }];
}

def Kernel_ExchangeOp : Kernel_Op<"exchange",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The `value` of the lane whose number differs in the bits of `mask`";
  let description = "The lanes are those of a wave of the matrix unit.";
  let arguments = (ins F32:$value, I32:$mask);
  let results = (outs F32:$result);
  let assemblyFormat = "operands attr-dict";
}

def Kernel_MultiplyMatricesOp : Kernel_Op<"multiply_matrices",
    [AllTypesMatch<["sums", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Adds the product of two matrices that a wave holds";
  let description = [{
    The target's profile says which element each lane holds where. `inputs`
    packs `element`s, and `weights` halves or signed bytes.
  }];
  let arguments = (ins Kernel_Vector:$sums, Kernel_Vector:$inputs,
                       Kernel_Vector:$weights,
                       TypeAttrOf<AnyTypeOf<[F16, I8, UI8]>>:$element);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = [{
    $element $sums `,` $inputs `,` $weights attr-dict `:` type($sums) `,`
    type($inputs) `,` type($weights)
  }];
}

def Kernel_Sums : FixedVectorOfLengthAndType<[16], [F32, I32]>;

def Kernel_WarpgroupMultiplyOp : Kernel_Op<"warpgroup_multiply",
    [AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>,
     RangedTypesMatchWith<"each result replaces a sum", "sums", "results",
                          "$_self">]> {
  let summary = "Starts to add a product whose weights are in local memory";
  let description = [{
    Four neighbouring waves do what `kernel.multiply_matrices` does, each with
    its own `inputs`. Each of up to eight `sums` is four fragments, side by
    side. Offsets count vectors of 16 bytes.

    The `inputs` are a fragment, or else a local array and an offset. From there
    the four waves' rows follow each other, each `swizzle` bytes long. Bits 4
    and up of an address in a row are exclusive-ored with bits 7 and up.

    A column of the weights is two runs of 16 bytes, `pitch` elements apart, and
    the next column follows directly. With a `weight_swizzle`, it is such a row
    instead. If they are also `transposed`, each row holds neighbouring columns
    of one product, and further columns are `pitch` elements on.
  }];
  let arguments = (ins Variadic<Kernel_Sums>:$sums, Variadic<AnyType>:$inputs,
                       Kernel_LocalBuffer:$weights, I32:$offset, I64Attr:$pitch,
                       TypeAttrOf<AnyTypeOf<[F16, I8, UI8]>>:$element,
                       DefaultValuedAttr<I64Attr, "0">:$swizzle,
                       DefaultValuedAttr<I64Attr, "0">:$weight_swizzle,
                       UnitAttr:$transposed);
  let results = (outs Variadic<Kernel_Sums>:$results);
  let assemblyFormat = [{
    $element `[` $sums `]` `,` `[` $inputs `]` (`swizzle` $swizzle^)? `,`
    $weights `[` $offset `]` `pitch` $pitch (`transposed` $transposed^)?
    attr-dict `:` `[` type($sums) `]`
    `,` `[` type($inputs) `]` `,` type($weights)
  }];
}

def Kernel_WarpgroupFenceOp : Kernel_Op<"warpgroup_fence",
                                        [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders the products of `kernel.warpgroup_multiply`";
  let description = [{
    `publish` comes between a work-item's writes of factors and the barrier
    before they are multiplied. `arrive` comes between its writes of registers
    and the products that read them. `commit` makes a batch of those, and
    `await` waits for all but the latest `pending` batches.
  }];
  let arguments = (ins Kernel_Fence:$kind,
                       DefaultValuedAttr<I64Attr, "0">:$pending);
  let assemblyFormat = "$kind (`pending` $pending^)? attr-dict";
}

def Kernel_PinOp : Kernel_Op<"pin", [AllTypesMatch<["value", "result"]>,
                                     MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Keeps a compiler from moving accesses of registers past a fence";
  let arguments = (ins Kernel_Vector:$value);
  let results = (outs Kernel_Vector:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Kernel_CopyOp : Kernel_Op<"copy"> {
  let summary = "Starts to copy 16 aligned bytes from global to local memory";
  let description = [{
    A false guard reads nothing, and writes `fill` four times. The copy
    is complete once it has been committed and awaited.
  }];
  let arguments = (ins Kernel_GlobalBuffer:$source, I32:$source_offset,
                       I1:$guard, I32:$fill,
                       Arg<Kernel_LocalBuffer, "", [MemWrite]>:$target,
                       I32:$target_offset);
  let assemblyFormat = [{
    $source `[` $source_offset `]` `if` $guard `else` $fill `to`
    $target `[` $target_offset `]` attr-dict `:` type($source) `->`
    type($target)
  }];
}

def Kernel_PrefetchOp : Kernel_Op<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Starts to bring an element's line into the shared cache";
  let arguments = (ins Kernel_GlobalBuffer:$buffer, I32:$offset);
  let assemblyFormat = "$buffer `[` $offset `]` attr-dict `:` type($buffer)";
}

def Kernel_CommitOp : Kernel_Op<"commit", [MemoryEffects<[MemWrite]>]> {
  let summary = "Makes a batch of the work-item's copies since the last one";
  let assemblyFormat = "attr-dict";
}

def Kernel_AwaitOp : Kernel_Op<"await", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for all but the work-item's latest `pending` batches";
  let arguments = (ins I64Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

//===----------------------------------------------------------------------===//
// For bulk copies, each of which one work-item starts. A signal is two words of
// local memory, and counts the copies that have arrived.
//===----------------------------------------------------------------------===//

class Kernel_BulkOp<string mnemonic, dag more, string format>
    : Kernel_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]> {
  let arguments = !con((ins Kernel_LocalBuffer:$signals, I32:$signal), more);
  let assemblyFormat = "$signals `[` $signal `]` " # format #
                       " attr-dict `:` type(operands)";
}

def Kernel_ExpectOp
    : Kernel_BulkOp<"expect", (ins I64Attr:$copies), "`for` $copies"> {
  let summary = "Readies a signal, each of whose rounds is so many `copies`";
}

def Kernel_BulkCopyOp : Kernel_BulkOp<"bulk_copy",
    (ins Kernel_LocalBuffer:$target, I32:$target_offset,
         Kernel_GlobalBuffer:$source, I32:$source_offset, I64Attr:$size),
    "$size `to` $target `[` $target_offset `]` "
    "`from` $source `[` $source_offset `]`"> {
  let summary = "Starts to copy `size` neighbouring elements";
}

def Kernel_DescribeOp : Kernel_Op<"describe",
                                  [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Writes the descriptor of a matrix, for `kernel.box_copy`";
  let description = [{
    It is 32 words, which start as zeros and must last from run to run. Only the
    work-item that wrote it may use it.
  }];
  let arguments = (ins Kernel_GlobalBuffer:$descriptors, I32:$descriptor,
                       Kernel_GlobalBuffer:$source, I32:$source_offset,
                       I64Attr:$rows, I64Attr:$columns, I64Attr:$pitch,
                       I64Attr:$box_rows);
  let assemblyFormat = [{
    $descriptors `[` $descriptor `]` `of` $source `[` $source_offset `]`
    attr-dict `:` type(operands)
  }];
}

def Kernel_BoxCopyOp : Kernel_BulkOp<"box_copy",
    (ins Kernel_LocalBuffer:$target, I32:$target_offset,
         Kernel_GlobalBuffer:$source, I32:$source_offset,
         Kernel_GlobalBuffer:$descriptors, I32:$descriptor, I32:$row, I32:$byte,
         I64Attr:$rows),
    "$rows `to` $target `[` $target_offset `]` "
    "`from` $source `[` $source_offset `]` "
    "`as` $descriptors `[` $descriptor `]` `at` $row `,` $byte"> {
  let summary = "Starts to copy 128 bytes of each of a matrix's `rows`";
  let description = [{
    They arrive swizzled, as `kernel.warpgroup_multiply` reads them. What lies
    outside the matrix is zeros.
  }];
}

def Kernel_BulkAwaitOp
    : Kernel_BulkOp<"bulk_await", (ins I32:$round), "`round` $round"> {
  let summary = "Waits, in every work-item, for the copies of a signal's `round`";
}

//===----------------------------------------------------------------------===//
// For a shader, which sees a buffer as an array of units of one to four words.
//===----------------------------------------------------------------------===//

def Kernel_Unit
    : AnyTypeOf<[F32, I32, FixedVectorOfLengthAndType<[2, 4], [F32, I32]>]>;

def Kernel_LoadUnitOp : Kernel_LoadOpBase<"load_unit",
                                          [AttrSizedOperandSegments]> {
  let summary = "Reads a unit, or one `lane` of it";
  let description = [{
    The index counts units. A false guard reads nothing and gives zero.
  }];
  let arguments = (ins Kernel_BufferType:$buffer, I32:$index,
                       Optional<I32>:$lane, Optional<I1>:$guard,
                       TypeAttrOf<Kernel_Unit>:$unit);
  let results = (outs Kernel_Unit:$result);
  let assemblyFormat = [{
    $unit $buffer `[` $index `]` (`lane` $lane^)? (`if` $guard^)? attr-dict `:`
    type($buffer) `->` type($result)
  }];
}

def Kernel_StoreUnitOp : Kernel_Op<"store_unit"> {
  let summary = "Writes a whole unit";
  let arguments = (ins Kernel_Unit:$value,
                       Arg<Kernel_BufferType, "", [MemWrite]>:$buffer,
                       I32:$index);
  let assemblyFormat = [{
    $value `,` $buffer `[` $index `]` attr-dict `:` type($value) `->`
    type($buffer)
  }];
}

def Kernel_BitcastOp : Kernel_Op<"bitcast", [Pure]> {
  let summary = "Takes words as floats or as an `i64`, or the reverse";
  let arguments = (ins AnyTypeOf<[Kernel_Unit, I64]>:$value);
  let results = (outs AnyTypeOf<[Kernel_Unit, I64]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `->` type($result)";
}

#endif // CONVC_DIALECT_KERNEL_IR_KERNELOPS_TD
