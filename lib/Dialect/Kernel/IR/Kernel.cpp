//===- Kernel.cpp - The kernel dialect ------------------------------------===//

#include "convc/Dialect/Kernel/IR/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::kernel;
using namespace mlir;

#include "convc/Dialect/Kernel/IR/KernelDialect.cpp.inc"
#include "convc/Dialect/Kernel/IR/KernelEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "convc/Dialect/Kernel/IR/KernelTypes.cpp.inc"

#define GET_OP_CLASSES
#include "convc/Dialect/Kernel/IR/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "convc/Dialect/Kernel/IR/KernelTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "convc/Dialect/Kernel/IR/KernelOps.cpp.inc"
      >();
}

LogicalResult
KernelDialect::verifyOperationAttribute(Operation *op,
                                        NamedAttribute attribute) {
  if (attribute.getName() != kWorkgroupSizeAttr)
    return success();
  auto size = dyn_cast<IntegerAttr>(attribute.getValue());
  if (size && size.getType().isSignlessInteger(64) && size.getInt() > 0)
    return success();
  return op->emitError() << "expected a positive " << kWorkgroupSizeAttr
                         << ", found " << attribute.getValue();
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

int64_t kernel::getWidth(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Type kernel::withWidth(Type element, int64_t width) {
  return width == 1 ? element : VectorType::get(width, element);
}

Value kernel::pack(OpBuilder &builder, ArrayRef<Value> lanes) {
  if (lanes.size() == 1)
    return lanes.front();
  return builder.createOrFold<PackOp>(
      builder.getUnknownLoc(),
      withWidth(lanes.front().getType(), std::ssize(lanes)), lanes);
}

bool kernel::isWritten(Value memory) {
  return llvm::any_of(memory.getUsers(), [&](Operation *user) {
    auto describe = dyn_cast<DescribeOp>(user);
    return describe ? describe.getDescriptors() == memory
                    : isa<StoreOp, StoreUnitOp, ImageStoreOp>(user);
  });
}

bool kernel::isConstant(Value memory) {
  auto parameter = dyn_cast<BlockArgument>(memory);
  auto constants =
      memory.getParentRegion()->getParentOp()->getAttrOfType<DenseI32ArrayAttr>(
          kConstantsAttr);
  return parameter && constants &&
         llvm::is_contained(constants.asArrayRef(), parameter.getArgNumber());
}

int64_t kernel::getBinding(BlockArgument memory) {
  auto bindings =
      memory.getOwner()->getParentOp()->getAttrOfType<DenseI32ArrayAttr>(
          kBindingsAttr);
  int64_t number = memory.getArgNumber();
  return bindings && number < bindings.size() ? bindings[number] : number;
}

bool kernel::sharesEarlierBinding(BlockArgument memory) {
  return llvm::any_of(
      memory.getOwner()->getArguments().take_front(memory.getArgNumber()),
      [&](BlockArgument other) {
        return getBinding(other) == getBinding(memory);
      });
}

int64_t kernel::getWorkgroupSize(Operation *kernel) {
  return kernel->getAttrOfType<IntegerAttr>(kWorkgroupSizeAttr).getInt();
}

bool kernel::usesMatrixUnit(Operation *op) {
  return holds<MultiplyMatricesOp, WarpgroupMultiplyOp>(*op);
}

bool kernel::updatesInPlace(Operation *op) {
  return isa<WarpgroupMultiplyOp, PinOp>(op);
}

int64_t kernel::getPoolBytes(Region &body) {
  int64_t bytes = 0;
  for (LocalOp local : body.getOps<LocalOp>())
    if (IntegerAttr place = local.getPlaceAttr())
      bytes = std::max(bytes, place.getInt() + local.getType().getBytes());
  return bytes;
}

int64_t kernel::getLocalBytes(Region &body) {
  int64_t bytes = getPoolBytes(body);
  for (LocalOp local : body.getOps<LocalOp>())
    if (!local.getPlace())
      bytes += local.getType().getBytes();
  return bytes;
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

Value PackOp::getSwizzled() {
  auto vectors = llvm::map_to_vector(getElements(), [](Value element) -> Value {
    auto lane = element.getDefiningOp<LaneOp>();
    return lane ? lane.getVector() : Value();
  });
  return llvm::all_equal(vectors) ? vectors.front() : Value();
}

OpFoldResult PackOp::fold(FoldAdaptor) {
  Value vector = getSwizzled();
  if (!vector || vector.getType() != getType())
    return {};
  for (auto [index, element] : llvm::enumerate(getElements()))
    if (element.getDefiningOp<LaneOp>().getIndex() != index)
      return {};
  return vector;
}

OpFoldResult LaneOp::fold(FoldAdaptor) {
  if (auto pack = getVector().getDefiningOp<PackOp>())
    return pack.getElements()[getIndex()];
  return {};
}

LogicalResult LaneOp::verify() {
  if (std::cmp_greater_equal(getIndex(), getWidth(getVector().getType())))
    return emitOpError("index is outside the vector");
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static LogicalResult verifyAccess(Operation *op, BufferType buffer, Type value,
                                  bool block) {
  Type stored = buffer.getElementType(), held = getElementTypeOrSelf(value);
  if (isa<FloatType>(stored) != isa<FloatType>(held) ||
      stored.getIntOrFloatBitWidth() > held.getIntOrFloatBitWidth())
    return op->emitOpError() << "cannot hold " << stored << " as " << held;
  if (block && (buffer.getLocal() || !isa<FloatType>(value)))
    return op->emitOpError("moves a block of global floats, one to a lane");
  return success();
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getBuffer().getType(), getValue().getType(),
                      getBlock());
}

LogicalResult LoadOp::verify() {
  BufferType buffer = getBuffer().getType();
  if (!buffer.getLocal() && isWritten(getBuffer()))
    return emitOpError("reads a buffer that the kernel writes");
  return verifyAccess(*this, buffer, getType(), getBlock());
}

/// Narrows a load to the smallest aligned run of lanes that holds those in use.
/// Views always load the widest run, so that neighbours share it.
LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  SmallVector<LaneOp> lanes;
  // The bits in which any two of the lanes' numbers differ.
  uint64_t differing = 0;
  for (Operation *user : op->getUsers()) {
    auto lane = dyn_cast<LaneOp>(user);
    if (!lane)
      return failure();
    lanes.push_back(lane);
    differing |= lane.getIndex() ^ lanes.front().getIndex();
  }
  auto width = static_cast<int64_t>(llvm::NextPowerOf2(differing));
  if (lanes.empty() || width == getWidth(op.getType()))
    return failure();

  int64_t first = lanes.front().getIndexAttr().getInt() / width * width;
  Location unnamed = rewriter.getUnknownLoc();
  Value offset = arith::AddIOp::create(
      rewriter, unnamed, op.getOffset(),
      arith::ConstantIntOp::create(rewriter, unnamed, first, 32));
  Value narrow =
      LoadOp::create(rewriter, op.getLoc(),
                     withWidth(getElementTypeOrSelf(op.getType()), width),
                     op.getBuffer(), offset, op.getGuard(), false);
  for (LaneOp lane : lanes)
    rewriter.replaceOp(
        lane, width == 1 ? narrow
                         : LaneOp::create(rewriter, lane.getLoc(), narrow,
                                          lane.getIndex() - first));
  rewriter.eraseOp(op);
  return success();
}
