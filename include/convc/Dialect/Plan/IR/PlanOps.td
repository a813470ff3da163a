//===- PlanOps.td - The plan dialect --------------------------------------===//

#ifndef CONVC_DIALECT_PLAN_IR_PLANOPS_TD
#define CONVC_DIALECT_PLAN_IR_PLANOPS_TD

include "convc/Dialect/Kernel/IR/KernelTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::convc::plan";
  let summary = "Memories, and the kernel launches that use them";
  let dependentDialects = ["::convc::kernel::KernelDialect"];
}

class Plan_Op<string mnemonic, list<Trait> traits = []>
    : Op<Plan_Dialect, mnemonic, traits>;

def Plan_ProgramOp : Plan_Op<"program",
    [IsolatedFromAbove, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "One run of a model: its dispatches, in order";
  let description = [{
    With `shares_launches`, its kernels were scheduled to be the layers of
    persistent kernels.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$arena_bytes,
                       UnitAttr:$shares_launches);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`arena` $arena_bytes^)? attr-dict-with-keyword $region";
}

class Plan_InnerOp<string mnemonic, list<Trait> traits = []>
    : Plan_Op<mnemonic, traits # [HasParent<"ProgramOp">]>;

class Plan_PortOp<string mnemonic> : Plan_InnerOp<mnemonic> {
  let summary = "The row-major buffer of the model's next " # mnemonic;
  let arguments = (ins StrAttr:$name, TypeAttrOf<AnyStaticShapeTensor>:$tensor);
  let results = (outs Kernel_BufferType:$result);
  let assemblyFormat = "$name `,` $tensor attr-dict `:` qualified(type($result))";
}

def Plan_InputOp : Plan_PortOp<"input">;
def Plan_OutputOp : Plan_PortOp<"output">;

def Plan_WeightsOp : Plan_InnerOp<"weights"> {
  let summary = "A memory that holds constant data";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Kernel_Memory:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
}

def Plan_AllocOp : Plan_InnerOp<"alloc"> {
  let summary = "A memory that lives from its first dispatch to its last";
  let description = [{
    Once planned, `place` is a buffer's offset in the arena, in bytes, or an
    image's number in the pool. A `persistent` buffer starts as zeros, and
    keeps its contents from one run to the next.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$place, UnitAttr:$persistent);
  let results = (outs Kernel_Memory:$result);
  let assemblyFormat = [{
    (`persistent` $persistent^)? (`at` $place^)? attr-dict `:` type($result)
  }];
}

// What `convc inspect` and profiles say of a dispatch.
defvar Plan_Description = (ins DefaultValuedStrAttr<StrAttr, "">:$algo,
                               DefaultValuedStrAttr<StrAttr, "">:$layout,
                               DefaultValuedStrAttr<StrAttr, "">:$storage,
                               DefaultValuedStrAttr<StrAttr, "">:$precision,
                               DefaultValuedAttr<I64Attr, "0">:$flops);

def Plan_DispatchOp : Plan_InnerOp<"dispatch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>, NoRegionArguments,
     NoTerminator, SingleBlock]> {
  let summary = "Launches a kernel over some work-groups";
  let description = [{
    The strings and `flops` only describe it, for `convc inspect` and profiles.
    `registers` is the cost model's estimate for a work-item. A merged dispatch
    lists its `layers`, and its first memory holds its counters. A `limit` has the
    fields of a `Limit` of the plan's schema, in order.
  }];
  let arguments = !con(
      (ins FlatSymbolRefAttr:$kernel, I64Attr:$groups,
           Variadic<Kernel_Memory>:$memories,
           DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$parameters),
      Plan_Description, (ins DefaultValuedAttr<I64Attr, "0">:$registers,
                             DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$limit));
  let regions = (region MaxSizedRegion<1>:$layers);
  let assemblyFormat = [{
    $kernel `groups` $groups `(` $memories `)` (`with` $parameters^)? attr-dict
    `:` type($memories) (`layers` $layers^)?
  }];
}

def Plan_LayerOp : Plan_Op<"layer", [HasParent<"DispatchOp">]> {
  let summary = "Describes a dispatch that has been merged into another";
  let arguments = !con((ins I64Attr:$groups, Variadic<Kernel_Memory>:$memories,
                            DenseBoolArrayAttr:$written), Plan_Description);
  let assemblyFormat = [{
    `groups` $groups `(` $memories `)` attr-dict `:` type($memories)
  }];
}

#endif // CONVC_DIALECT_PLAN_IR_PLANOPS_TD
