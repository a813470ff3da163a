//===- GraphInterfaces.td - Graph interfaces ------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_GRAPHINTERFACES_TD
#define CONVC_DIALECT_GRAPH_IR_GRAPHINTERFACES_TD

include "mlir/IR/OpBase.td"

class Graph_Interface<string name, list<Interface> bases = []>
    : OpInterface<name, bases> {
  let cppNamespace = "::convc::graph";
}

def Graph_ShapedOp : Graph_Interface<"ShapedOp"> {
  let description = "An operation that can check its operands and its shape.";
  let methods = [
    InterfaceMethod<[{
      Returns the shape that the operands and attributes give the result, or
      reports what is wrong with them. An operation whose shape is its own
      choice, such as a reshape, checks that choice and returns it.
    }], "::llvm::FailureOr<::convc::Shape>", "inferShape">];
  let verify = "return ::convc::graph::detail::verifyShapedOp($_op);";
}

def Graph_ComputeOp : Graph_Interface<"ComputeOp"> {
  let description = "An operation that computes elements, and ends in an epilogue.";
  let methods = [
    InterfaceMethod<"The epilogue, which may be empty.",
                    "::mlir::Region &", "getEpilogue">,
    InterfaceMethod<"The epilogue's operands, which broadcast to the result.",
                    "::mlir::OperandRange", "getExtras">,
    InterfaceMethod<"The same operands, to change.",
                    "::mlir::MutableOperandRange", "getExtrasMutable">,
    InterfaceMethod<"The type of the elements that enter the epilogue.",
                    "::mlir::Type", "getComputedType", (ins), "", [{
      return getScalarType(getElementType($_op->getOperand(0)));
    }]>,
    InterfaceMethod<[{
      Its loops over batch, channels, rows and columns, and the window of the
      input that each iteration reads. An operation without such loops cannot
      be computed a tile at a time.
    }], "std::optional<::convc::graph::ConvShape>", "getIterationSpace", (ins),
        "", "return std::nullopt;">,
    InterfaceMethod<[{
      How much of its input, along each axis, it takes to compute `needed` of its
      result. The graph dialect's own operations leave that to `Demand`.
    }], "::convc::Extents", "getDemand", (ins "::llvm::ArrayRef<::convc::Extent>":$needed),
        "", "return toExtents(getShape($_op->getOperand(0)));">];
  let verify = "return ::convc::graph::detail::verifyComputeOp($_op);";
  let verifyWithRegions = 1;
}

def Graph_ProductOp : Graph_Interface<"ProductOp"> {
  let description = [{
    A convolution or a contraction: sums of products of its first operand, the
    input, and its second, the weights.
  }];
  let methods = [
    InterfaceMethod<"Its iteration space.",
                    "::convc::graph::ConvShape", "getConvShape">,
    InterfaceMethod<"What is subtracted from each factor's 8-bit codes.",
                    "::llvm::ArrayRef<int64_t>", "getZeroPoints">,
    InterfaceMethod<"Sets those.", "void", "setZeroPoints",
                    (ins "::llvm::ArrayRef<int64_t>":$zeroPoints)>,
    InterfaceMethod<"The schedule that the model asks for, or null.",
                    "::mlir::Attribute", "getScheduleAttr">,
    InterfaceMethod<"Withdraws that.",
                    "::mlir::Attribute", "removeScheduleAttr">];
  let extraClassDeclaration = [{
    ::mlir::Value getInput() { return getOperation()->getOperand(0); }
    ::mlir::Value getWeights() { return getOperation()->getOperand(1); }
    ::mlir::OpOperand &getWeightsMutable() {
      return getOperation()->getOpOperand(1);
    }
  }];
}

def Graph_ViewOp : Graph_Interface<"ViewOp"> {
  let description = [{
    An operation whose every element is an element of its first operand, or a
    fill value where the map leaves that operand.
  }];
  let methods = [
    InterfaceMethod<"Maps a position in the result to one in the operand.",
                    "::mlir::AffineMap", "getIndexMap">];
}

def Graph_ElementwiseOp : Graph_Interface<"ElementwiseOp"> {
  let description = "Shorthand for a `graph.map` over the same operands.";
  let methods = [
    InterfaceMethod<"Builds one element of the result from `scalars`.",
                    "::mlir::Value", "buildScalar",
                    (ins "::mlir::ImplicitLocOpBuilder &":$builder,
                         "::mlir::ValueRange":$scalars)>];
}

#endif // CONVC_DIALECT_GRAPH_IR_GRAPHINTERFACES_TD
