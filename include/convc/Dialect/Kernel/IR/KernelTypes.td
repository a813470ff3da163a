//===- KernelTypes.td - The kernel dialect --------------------------------===//

#ifndef CONVC_DIALECT_KERNEL_IR_KERNELTYPES_TD
#define CONVC_DIALECT_KERNEL_IR_KERNELTYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::convc::kernel";
  let summary = "What a GPU kernel needs beyond func, scf, arith and math";
  let description = [{
    A kernel is a `func.func` with a `kernel.workgroup_size`, launched over one
    dimension. Its arguments are memories, then `i32` parameters. It either
    reads or writes each memory argument, so loads from them have no effect.
    Offsets count elements and are `i32`; there are no pointers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasOperationAttrVerify = 1;
  let useDefaultTypePrinterParser = 1;
}

def Kernel_Id : I32EnumAttr<"Id", "a position in the launch", [
    I32EnumAttrCase<"Group", 0, "group">,
    I32EnumAttrCase<"Item", 1, "item">,
    I32EnumAttrCase<"Subgroup", 2, "subgroup">,
    I32EnumAttrCase<"Lane", 3, "lane">]> {
  let cppNamespace = "::convc::kernel";
}

def Kernel_Fence : I32EnumAttr<"Fence", "a fence of a warpgroup's products", [
    I32EnumAttrCase<"Publish", 0, "publish">,
    I32EnumAttrCase<"Arrive", 1, "arrive">,
    I32EnumAttrCase<"Commit", 2, "commit">,
    I32EnumAttrCase<"Await", 3, "await">]> {
  let cppNamespace = "::convc::kernel";
}

def Kernel_BufferType : TypeDef<Kernel_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "An array in global or local memory, aligned to 16 bytes";
  let parameters = (ins "int64_t":$size, "::mlir::Type":$elementType,
                        DefaultValuedParameter<"bool", "false">:$local);
  let assemblyFormat = "`<` $size `x` $elementType (`,` struct($local)^)? `>`";
  let extraClassDeclaration = [{
    int64_t getElementBytes() const {
      return getElementType().getIntOrFloatBitWidth() / 8;
    }
    int64_t getBytes() const { return getSize() * getElementBytes(); }
  }];
}

def Kernel_IsLocal
    : CPred<"::llvm::cast<::convc::kernel::BufferType>($_self).getLocal()">;
def Kernel_LocalBuffer
    : ConfinedType<Kernel_BufferType, [Kernel_IsLocal], "a local buffer">;
def Kernel_GlobalBuffer
    : ConfinedType<Kernel_BufferType, [Neg<Kernel_IsLocal>], "a global buffer">;

def Kernel_ImageType : TypeDef<Kernel_Dialect, "Image"> {
  let mnemonic = "image";
  let summary = "A two-dimensional image with four elements in a texel";
  let parameters = (ins "int64_t":$width, "int64_t":$height,
                        "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $width `,` $height `,` $elementType `>`";
}

def Kernel_Memory : AnyTypeOf<[Kernel_BufferType, Kernel_ImageType]>;

#endif // CONVC_DIALECT_KERNEL_IR_KERNELTYPES_TD
