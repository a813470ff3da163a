//===- GraphAttrs.td - Graph attributes -----------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_GRAPHATTRS_TD
#define CONVC_DIALECT_GRAPH_IR_GRAPHATTRS_TD

include "convc/Dialect/Graph/IR/Formulas.td"
include "convc/Dialect/Graph/IR/GraphBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

// An enumeration from pairs of a C++ name and a keyword.
class Graph_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
          I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::convc::graph";
}

def Graph_Function : Graph_Enum<"Function", "a function of one number",
    !foreach(f, Graph_Functions, [f.name, f.keyword])>;

def Graph_Operator : Graph_Enum<"Operator", "a function of two numbers",
    !foreach(f, Graph_Operators, [f.name, f.keyword])>;

def Graph_Pooling : Graph_Enum<"Pooling", "what a window keeps", [
  ["Max", "max"], ["Mean", "mean"], ["PaddedMean", "padded_mean"]]>;

def Graph_Reduction : Graph_Enum<"Reduction", "what a reduction keeps", [
  ["Sum", "sum"], ["Mean", "mean"], ["Max", "max"], ["ArgMax", "argmax"],
  ["Product", "product"]]>;

def Graph_Cell : Graph_Enum<"Cell", "the step of a recurrent layer", [
  ["Tanh", "tanh"], ["Relu", "relu"], ["Gru", "gru"], ["Lstm", "lstm"]]>;

def Graph_Normalization : Graph_Enum<"Normalization", "a normalisation", [
  ["Softmax", "softmax"], ["Standard", "standard"], ["Rms", "rms"]]>;

def Graph_Layout : Graph_Enum<"Layout", "an order of elements", [
  ["NCHW", "nchw"], ["NHWC", "nhwc"], ["NC4HW4", "nc4hw4"],
  ["NC16HW16", "nc16hw16"]]>;

def Graph_Storage : Graph_Enum<"Storage", "a kind of device memory", [
  ["Buffer", "buffer"], ["Image", "image"], ["Local", "local"]]>;

// From the narrowest to the widest.
def Graph_Precision : Graph_Enum<"Precision", "the type of a layer's factors", [
  ["Int8", "int8"], ["F16", "f16"], ["F32", "f32"]]>;

def Graph_Algorithm : Graph_Enum<"Algorithm", "a loop nest for products", [
  ["Direct", "direct"], ["Pointwise", "pointwise"], ["Depthwise", "depthwise"],
  ["ImplicitGemm", "implicit_gemm"]]>;

def Graph_Core : Graph_Enum<"Core", "a multiply core", [
  ["Fma", "fma"], ["Subgroup", "subgroup"], ["Dot", "dot"],
  ["Matrix", "matrix"], ["Packed", "packed"], ["Warpgroup", "warpgroup"]]>;

class Graph_Attr<string name, string keyword> : AttrDef<Graph_Dialect, name> {
  let mnemonic = keyword;
  let genVerifyDecl = 1;
}

class Graph_Count<string default> : DefaultValuedParameter<"int64_t", default>;

def Graph_ActivationAttr : Graph_Attr<"Activation", "activation"> {
  let summary = "A function of one number, with its constants";
  let description = [{
    `clip(low, high)`, `elu(alpha)`, `hard_sigmoid(slope, offset)`,
    `leaky_relu(slope)` and `linear(slope, offset)` take constants. The other
    functions are a bare keyword, such as `relu`.
  }];
  let parameters = (ins EnumParameter<Graph_Function>:$function,
                        ArrayRefParameter<"::mlir::FloatAttr">:$constants);
  let builders = [AttrBuilder<(ins "Function":$function,
                                   "::llvm::ArrayRef<float>":$constants)>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The form without angle brackets, which operations use.
    static ActivationAttr parseCall(::mlir::AsmParser &parser);
    void printCall(::mlir::AsmPrinter &printer) const;

    double getConstant(size_t i) const {
      return getConstants()[i].getValueAsDouble();
    }

    /// Returns how many constants `function` takes.
    static size_t countConstants(Function function) {
      return std::array<size_t, }] # !size(Graph_Functions) # [{>{
          }] # !interleave(!foreach(f, Graph_Functions, f.constants), ", ") # [{
      }[static_cast<size_t>(function)];
    }
  }];
}

def Graph_QuantizationAttr : Graph_Attr<"Quantization", "quantization"> {
  let summary = "Weights held as unsigned codes of 4 or 8 bits";
  let description = [{
    A weight is `code * scale + offset`. Each output channel has a scale and an
    offset for every `block` input channels, which all their taps share.
  }];
  let parameters = (ins "int64_t":$bits, Graph_Count<"32">:$block);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Graph_MemoryAttr : Graph_Attr<"Memory", "memory"> {
  let summary = "How a tensor is held on the device";
  let description = [{
    `nchw` is row-major at any rank; the other layouts are for rank 4. `type` is
    the stored element, which may be narrower than the tensor's own.

    A `local` tensor never exists whole: each work-group of a kernel computes
    the tile of it that it needs, and holds that channels last.
  }];
  let parameters = (ins EnumParameter<Graph_Layout>:$layout,
                        EnumParameter<Graph_Storage>:$storage,
                        "::mlir::Type":$type);
  let assemblyFormat = "`<` params `>`";
}

def Graph_PackingAttr : Graph_Attr<"Packing", "packing"> {
  let summary = "The order in which a schedule reads its weights";
  let description = [{
    With `k` counting over rows, columns and input channels, the order is
    `[output / block][k / depth][output % block / width][k % depth]
    [output % width]`. Output channels are padded to a whole block with zeros,
    and input channels to a multiple of `align`. `k_width` is for the matrix
    core: the products in a 32-bit register. Each `depth` is then a matrix of
    four rows of registers, and is transposed, so that the four that a lane
    reads are together. `n_width` does the same for each 32 outputs, which a
    warpgroup takes in the order in which they lie.
  }];
  let parameters = (ins "int64_t":$block, "int64_t":$width,
                        Graph_Count<"1">:$depth, Graph_Count<"1">:$align,
                        Graph_Count<"0">:$k_width, Graph_Count<"0">:$n_width);
  let assemblyFormat = "`<` struct(params) `>`";
}

class Graph_Sizes : ArrayRefParameter<"int64_t"> {
  let parser = "::convc::graph::parseIntegerList($_parser)";
  let printer = "$_printer << '[' << $_self << ']'";
}

//===----------------------------------------------------------------------===//
// Version 1 of the schedules, which models and tuning databases may still hold
//===----------------------------------------------------------------------===//

def Graph_ScheduleV1Attr : Graph_Attr<"ScheduleV1", "schedule"> {
  let summary = "The first spelling of a convolution's schedule";
  let description = [{
    [Schedules](../schedules.md#the-first-spelling) gives what each parameter
    becomes.
  }];
  let parameters = (ins
      EnumParameter<Graph_Algorithm>:$algorithm,
      Graph_Sizes<>:$tile,
      Graph_Sizes<>:$workgroup,
      Graph_Count<"4">:$depth,
      Graph_Count<"1">:$split,
      Graph_Count<"0">:$winograd,
      Graph_Count<"1">:$slices,
      Graph_Count<"1">:$launches,
      DefaultValuedParameter<"Core", "Core::Fma">:$core,
      DefaultValuedParameter<"bool", "false">:$half,
      Graph_Count<"2">:$slabs,
      DefaultValuedParameter<"bool", "false">:$resident);
  let assemblyFormat = [{
    `<` $algorithm `,` struct($tile, $workgroup, $depth, $split, $winograd,
                              $slices, $launches, $core, $half, $slabs,
                              $resident) `>`
  }];
}

def Graph_TilingV1Attr : Graph_Attr<"TilingV1", "tiling"> {
  let summary = "The first spelling of `#schedule.tile_and_fuse`";
  let description = [{
    It is the `graph.tiling` of the last of several operations that share a
    kernel. `box` is the tile, and `items` the work-group.
  }];
  let parameters = (ins Graph_Sizes<>:$box, "int64_t":$items);
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif // CONVC_DIALECT_GRAPH_IR_GRAPHATTRS_TD
