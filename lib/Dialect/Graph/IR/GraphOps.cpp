//===- GraphOps.cpp - What all graph operations share ---------------------===//

#include "convc/Dialect/Graph/IR/Graph.h"

#include "convc/Dialect/Graph/IR/Scalar.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Custom assembly
//===----------------------------------------------------------------------===//

/// A constant's type is its value's, unless an encoding follows an arrow.
static ParseResult parseConstantType(OpAsmParser &parser, Attribute value,
                                     Type &type) {
  type = cast<ElementsAttr>(value).getType();
  return succeeded(parser.parseOptionalArrow()) ? parser.parseType(type)
                                                : ParseResult(success());
}

static void printConstantType(OpAsmPrinter &printer, Operation *,
                              ElementsAttr value, Type type) {
  if (type != value.getType())
    printer << " -> " << type;
}

static ParseResult parseCall(OpAsmParser &parser, ActivationAttr &attr) {
  attr = ActivationAttr::parseCall(parser);
  return success(attr != nullptr);
}

static void printCall(OpAsmPrinter &printer, Operation *, ActivationAttr attr) {
  attr.printCall(printer);
}

/// An optional attribute whose keyword makes its `#graph.` prefix redundant.
template <typename Attr>
static ParseResult parseBare(OpAsmParser &parser, Attr &attr) {
  return parser.parseCustomAttributeWithFallback(attr);
}

template <typename Attr>
static void printBare(OpAsmPrinter &printer, Operation *, Attr attr) {
  printer.printStrippedAttrOrType(attr);
}

/// A schedule is in parentheses, or else it would take the operation's type for
/// its own. The first spelling has none.
static ParseResult parseSchedule(OpAsmParser &parser, Attribute &attr) {
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseAttribute(attr) || parser.parseRParen());
  ScheduleV1Attr first;
  ParseResult result = parseBare(parser, first);
  attr = first;
  return result;
}

static void printSchedule(OpAsmPrinter &printer, Operation *, Attribute attr) {
  printer << '(' << attr << ')';
}

#include "convc/Dialect/Graph/IR/GraphInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "convc/Dialect/Graph/IR/GraphOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Models and tensors
//===----------------------------------------------------------------------===//

Type graph::getScalarType(Type type) {
  Builder builder(type.getContext());
  if (isa<FloatType>(type))
    return builder.getF32Type();
  return type.isInteger(64) ? type : builder.getI32Type();
}

int64_t graph::getLeastInteger(Type type) {
  return type.isUnsignedInteger() ? 0
                                  : llvm::minIntN(type.getIntOrFloatBitWidth());
}

static bool isPortType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape())
    return false;
  Type element = tensor.getElementType();
  int64_t count = countElements(tensor.getShape());
  return count > 0 && count <= kMaxElements &&
         (element.isF32() || element.isF16() || element.isUnsignedInteger(8) ||
          element.isSignlessInteger(8) || element.isSignlessInteger(32) ||
          element.isSignlessInteger(64));
}

FailureOr<func::FuncOp> graph::getModel(ModuleOp module) {
  Block &body = *module.getBody();
  auto model = llvm::hasSingleElement(body)
                   ? dyn_cast<func::FuncOp>(body.front())
                   : nullptr;
  if (!model || !model.getBody().hasOneBlock() || model.getNumResults() == 0)
    return module.emitError(
        "expected one function, of one block, with a result");
  for (Type type : llvm::concat<const Type>(model.getArgumentTypes(),
                                            model.getResultTypes()))
    if (!isPortType(type))
      return model.emitError()
             << "expected inputs and outputs to be static tensors of 1 to "
             << kMaxElements << " elements of f32, f16, i8, ui8, i32 or i64, "
             << "found " << type;
  for (Operation &op : model.front().without_terminator())
    if (!isa<ShapedOp, KernelOp>(op))
      return op.emitError()
             << "expected a graph operation, found " << op.getName();
  return model;
}

MemoryAttr graph::getMemory(Value tensor) {
  return dyn_cast_or_null<MemoryAttr>(
      cast<RankedTensorType>(tensor.getType()).getEncoding());
}

void graph::setMemory(Value tensor, MemoryAttr memory) {
  Type type =
      RankedTensorType::get(getShape(tensor), getElementType(tensor), memory);
  tensor.setType(type);
  if (auto writer = tensor.getDefiningOp<KernelOp>())
    writer.getYielded()[cast<OpResult>(tensor).getResultNumber()].setType(type);
  for (OpOperand &use : tensor.getUses())
    if (auto reader = dyn_cast<KernelOp>(use.getOwner());
        reader && use.getOperandNumber() < reader.getInputs().size())
      reader.getBody().getArgument(use.getOperandNumber()).setType(type);
}

OpOperand *graph::getDestination(Value tensor) {
  for (OpOperand &use : tensor.getUses()) {
    auto kernel = dyn_cast<KernelOp>(use.getOwner());
    if (kernel ? use.getOperandNumber() >= kernel.getInputs().size()
               : use.getOwner()->hasAttr("in_place"))
      return &use;
  }
  return nullptr;
}

bool graph::isLocal(Value tensor) {
  MemoryAttr memory = getMemory(tensor);
  return memory && memory.getStorage() == Storage::Local;
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

static LogicalResult verifyMemory(Operation *op) {
  Value result = op->getResult(0);
  MemoryAttr memory = getMemory(result);
  if (!memory)
    return success();
  // A float may lose precision, but a byte would change another integer's
  // value.
  Type element = getElementType(result), held = memory.getType();
  if (getScalarType(held) != getScalarType(element) ||
      (held.isInteger(8) && held != element))
    return op->emitError() << "cannot hold " << element << " as " << held;
  if (isLocal(result) && (memory.getLayout() != Layout::NHWC ||
                          !isa<ComputeOp, ElementwiseOp>(op)))
    return op->emitError("a local tensor is computed, and held in nhwc");
  bool isRowMajor = memory.getLayout() == Layout::NCHW;
  if (!isRowMajor && !isLocal(result) && getRank(result) != 4)
    return op->emitError() << stringifyLayout(memory.getLayout())
                           << " needs a tensor of rank 4";
  if (isRowMajor && memory.getStorage() == Storage::Image &&
      (!isa<ConstantOp>(op) || getRank(result) != 2 ||
       getShape(result)[1] % 4 != 0))
    return op->emitError("an image in nchw holds only packed weights");
  return success();
}

/// Refuses a tiling that no kernel would follow.
static LogicalResult verifyTiling(Operation *op) {
  if (!op->hasAttr(kTilingAttr))
    return success();
  auto refuse = [&] {
    return op->emitError() << "a " << kTilingAttr << " belongs on ";
  };
  if (!isa<ComputeOp>(op))
    return refuse() << "a convolution, a pool, a reduction or a graph.map, "
                    << "found " << op->getName();
  if (isLocal(op->getResult(0)) || op->hasAttr("inlined"))
    return refuse() << "a kernel's last operation, but this result is "
                    << (isLocal(op->getResult(0)) ? "local" : "inlined");
  return success();
}

std::optional<Precision> graph::getPrecision(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(kPrecisionAttr);
  return name ? symbolizePrecision(name) : std::nullopt;
}

void graph::setPrecision(Operation *op, Precision precision) {
  op->setAttr(kPrecisionAttr,
              StringAttr::get(op->getContext(), stringifyPrecision(precision)));
}

void graph::inheritPrecision(Operation *op, Operation *other) {
  if (auto widest = std::max(getPrecision(op), getPrecision(other)))
    setPrecision(op, *widest);
}

LogicalResult graph::detail::verifyShapedOp(Operation *op) {
  if (Attribute given = op->getAttr(kPrecisionAttr); given && !getPrecision(op))
    return op->emitError() << "expected a precision of \"f32\", \"f16\" or "
                           << "\"int8\", found " << given;
  FailureOr<Shape> shape = cast<ShapedOp>(op).inferShape();
  if (failed(shape))
    return failure();
  ArrayRef<int64_t> found = getShape(op->getResult(0));
  if (ArrayRef(*shape) != found)
    return op->emitError() << "expected a result of shape "
                           << formatShape(*shape) << ", found "
                           << formatShape(found);
  if (failed(emitIfError(op->getLoc(), checkElements(found))))
    return failure();
  return failure(failed(verifyMemory(op)) || failed(verifyTiling(op)));
}

static LogicalResult verifyInEpilogue(Operation &op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op.getDialect()) ||
      op.getNumResults() != 1 || !op.getResult(0).getType().isIntOrFloat())
    return op.emitError("an epilogue holds only scalar arith and math");
  Type type = op.getResult(0).getType();
  if (isa<arith::BitcastOp>(op) && type.getIntOrFloatBitWidth() != 32)
    return op.emitError("an epilogue can reinterpret only 32 bits");
  // A kernel's conditions are no integers, so nothing is truncated to one.
  bool isCondition =
      type.isInteger(1) &&
      !isa<arith::TruncIOp, arith::FPToSIOp, arith::FPToUIOp>(op);
  if (isCondition || type.isInteger(8) || type.isInteger(32) ||
      type.isInteger(64) ||
      isa<mlir::Float16Type, mlir::Float32Type, mlir::Float64Type>(type))
    return success();
  return op.emitError() << "an epilogue cannot convert to or compute in "
                        << type
                        << "; use i8, i32, i64 or f32, or compare to get an i1";
}

LogicalResult graph::detail::verifyComputeOp(Operation *op) {
  auto compute = cast<ComputeOp>(op);
  Value result = op->getResult(0);
  SmallVector<Type> arguments = {compute.getComputedType()};
  for (Value extra : compute.getExtras()) {
    if (broadcastShapes(getShape(extra), getShape(result)) !=
        Shape(getShape(result)))
      return op->emitError() << "cannot broadcast an extra operand of shape "
                             << formatShape(getShape(extra)) << " to "
                             << formatShape(getShape(result));
    arguments.push_back(getScalarType(getElementType(extra)));
  }

  Type stored = arguments.front();
  if (Region &epilogue = compute.getEpilogue(); !epilogue.empty()) {
    if (!llvm::equal(epilogue.getArgumentTypes(), arguments))
      return op->emitError() << "expected an epilogue over " << arguments;
    auto yield = dyn_cast<YieldOp>(epilogue.front().back());
    if (!yield || yield.getNumOperands() != 1)
      return op->emitError("expected the epilogue to yield one element");
    for (Operation &inner : epilogue.front().without_terminator())
      if (failed(verifyInEpilogue(inner)))
        return failure();
    stored = yield.getOperand(0).getType();
  } else if (arguments.size() > 1) {
    return op->emitError("extra operands need an epilogue");
  }
  if (stored != getScalarType(getElementType(result)))
    return op->emitError() << "cannot store " << stored << " as "
                           << getElementType(result);
  return success();
}

FailureOr<Shape> ConstantOp::inferShape() {
  ShapedType type = getValue().getShapedType();
  if (type.getElementType() != getElementType(getResult()))
    return emitError("expected the value's element type");
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(getValue())) {
    int64_t bytes = type.getNumElements() * type.getElementTypeBitWidth() / 8;
    if (std::ssize(resource.getData()) != bytes)
      return emitError() << "expected " << bytes << " bytes of data, found "
                         << resource.getData().size();
  } else if (!isa<DenseElementsAttr>(getValue())) {
    return emitError("expected dense elements");
  }
  return Shape(type.getShape());
}
