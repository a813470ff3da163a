//===- ComputeOps.cpp - Shapes of compute operations ----------------------===//

#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Support/Limits.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

template <typename Op>
static Window readWindow(Op op, int64_t rows, int64_t columns) {
  Window window{{rows, columns}};
  llvm::copy(op.getStrides(), window.strides.begin());
  llvm::copy(op.getPads(), window.pads.begin());
  llvm::copy(op.getDilations(), window.dilations.begin());
  return window;
}

template <typename Properties>
static void writeWindow(Builder &builder, Properties &properties,
                        const Window &window) {
  properties.strides = builder.getDenseI64ArrayAttr(window.strides);
  properties.pads = builder.getDenseI64ArrayAttr(window.pads);
  properties.dilations = builder.getDenseI64ArrayAttr(window.dilations);
}

/// Returns the NCHW shape of the windows' positions over `input`.
static FailureOr<Shape> slide(Operation *op, const Window &window,
                              ArrayRef<int64_t> input, bool ceil) {
  auto check = [&](StringRef name, ArrayRef<int64_t> values,
                   int64_t least) -> LogicalResult {
    for (int64_t value : values)
      if (value < least || value > kMaxLength)
        return op->emitError()
               << "expected " << name << " from " << least << " to "
               << kMaxLength << ", found [" << values << "]";
    return success();
  };
  if (failed(check("kernel sizes", window.size, 1)) ||
      failed(check("strides", window.strides, 1)) ||
      failed(check("dilations", window.dilations, 1)) ||
      failed(check("pads", window.pads, 0)))
    return failure();

  Shape result(input);
  for (int axis : {0, 1}) {
    int64_t leading = input[kH + axis] + window.pads[axis];
    int64_t padded = leading + window.pads[axis + 2];
    int64_t stride = window.strides[axis];
    int64_t room = padded - window.getSpan(axis) + (ceil ? stride - 1 : 0);
    if (room < 0)
      return op->emitError() << "a window that spans " << window.getSpan(axis)
                             << " does not fit a padded input of " << padded;
    int64_t last = room / stride;
    // Rounding up must not add a window that starts beyond the input.
    result[kH + axis] = ceil && last * stride >= leading ? last : last + 1;
  }
  return result;
}

static LogicalResult expectRank(Operation *op, StringRef name, Value tensor,
                                int64_t rank) {
  if (getRank(tensor) == rank)
    return success();
  return op->emitError() << "expected " << name << " of rank " << rank
                         << ", found " << formatShape(getShape(tensor));
}

//===----------------------------------------------------------------------===//
// Conv2DOp
//===----------------------------------------------------------------------===//

/// Returns a shape of a convolution in `layout`, in NCHW order.
static Shape getChannelsFirst(Value tensor, Layout layout) {
  ArrayRef<int64_t> shape = getShape(tensor);
  if (layout == Layout::NHWC)
    return {shape[0], shape[3], shape[1], shape[2]};
  return Shape(shape);
}

void Conv2DOp::build(OpBuilder &builder, OperationState &state, Type type,
                     Value input, Value weights, Value bias,
                     const Window &window, int64_t groups) {
  state.addOperands({input, weights});
  if (bias)
    state.addOperands(bias);
  state.addTypes(type);
  state.addRegion();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.operandSegmentSizes = {1, 1, bias ? 1 : 0, 0};
  properties.groups = builder.getI64IntegerAttr(groups);
  writeWindow(builder, properties, window);
}

FailureOr<Shape> Conv2DOp::inferShape() {
  if (getLayout() != Layout::NCHW && getLayout() != Layout::NHWC)
    return emitError("expected operands in nchw or nhwc order");
  if (failed(expectRank(*this, "an input", getInput(), 4)) ||
      failed(expectRank(*this, "weights", getWeights(), 4)))
    return failure();
  Shape input = getChannelsFirst(getInput(), getLayout());
  Shape weights = getChannelsFirst(getWeights(), getLayout());
  int64_t groups = getGroupsAttr().getInt();
  if (groups < 1 || weights[kN] % groups != 0)
    return emitError() << "cannot divide " << weights[kN]
                       << " output channels into " << groups << " groups";
  if (input[kC] % groups != 0 || input[kC] / groups != weights[kC])
    return emitError() << "expected " << weights[kC] * groups
                       << " input channels for weights of shape "
                       << formatShape(getShape(getWeights())) << " in "
                       << groups << " group(s), found " << input[kC];
  if (getBias() && getShape(getBias()) != ArrayRef(weights[kN]))
    return emitError() << "expected a bias of shape " << weights[kN]
                       << ", found " << formatShape(getShape(getBias()));

  FailureOr<Shape> output =
      slide(*this, readWindow(*this, weights[kH], weights[kW]), input, false);
  if (failed(output))
    return failure();
  Shape &shape = *output;
  if (getLayout() == Layout::NHWC)
    return Shape{shape[kN], shape[kH], shape[kW], weights[kN]};
  shape[kC] = weights[kN];
  return output;
}

ConvShape Conv2DOp::getConvShape() {
  Shape input = getChannelsFirst(getInput(), getLayout());
  Shape weights = getChannelsFirst(getWeights(), getLayout());
  Shape output = getChannelsFirst(getResult(), getLayout());
  return {input[kN],
          input[kC],
          input[kH],
          input[kW],
          output[kC],
          output[kH],
          output[kW],
          getGroupsAttr().getInt(),
          readWindow(*this, weights[kH], weights[kW])};
}

/// Checks the types of the factors, and their zero points.
static LogicalResult verifyFactors(ProductOp op) {
  Type input = getElementType(op.getInput());
  Type weights = getElementType(op.getWeights());
  bool isInteger = input.isInteger(8) && weights.isSignlessInteger(8);
  if (!isInteger && !(input.isF32() && weights.isF32()))
    return op.emitError() << "expected f32 operands, or an 8-bit input and i8 "
                             "weights, found "
                          << input << " and " << weights;
  if (!isInteger && op.getZeroPoints() != ArrayRef<int64_t>{0, 0})
    return op.emitError("zero points need 8-bit operands");
  for (auto [zero, type] :
       llvm::zip_equal(op.getZeroPoints(), std::array{input, weights})) {
    int64_t least = type.isUnsignedInteger() ? 0 : -128;
    if (zero < least || zero > least + 255)
      return op.emitError() << "expected a zero point from " << least << " to "
                            << least + 255 << ", found " << zero;
  }
  return success();
}

LogicalResult Conv2DOp::verify() {
  if (failed(verifyFactors(*this)))
    return failure();
  bool isInteger = getElementType(getInput()).isInteger();
  if (isInteger && (getBias() || getActivation() || getQuantization()))
    return emitError("a bias, an activation or a quantisation needs floats");
  if (getInlined() && (isInteger || !getConvShape().isDepthwise()))
    return emitError("only a depthwise convolution of floats can be inlined");
  return success();
}

//===----------------------------------------------------------------------===//
// ContractOp
//===----------------------------------------------------------------------===//

FailureOr<Shape> ContractOp::inferShape() {
  ArrayRef<int64_t> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  if (lhs.size() != 3 || rhs.size() != 3 || lhs[0] != rhs[0] ||
      lhs[2] != rhs[2])
    return emitError() << "expected operands of shapes BxMxK and BxNxK, found "
                       << formatShape(lhs) << " and " << formatShape(rhs);
  return Shape{lhs[0], lhs[1], rhs[1]};
}

ConvShape ContractOp::getConvShape() {
  ArrayRef<int64_t> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  return {.batch = 1,
          .inputChannels = lhs[0] * lhs[2],
          .inputHeight = 1,
          .inputWidth = lhs[1],
          .channels = rhs[0] * rhs[1],
          .height = 1,
          .width = lhs[1],
          .groups = lhs[0]};
}

LogicalResult ContractOp::verify() { return verifyFactors(*this); }

//===----------------------------------------------------------------------===//
// Pool2DOp
//===----------------------------------------------------------------------===//

void Pool2DOp::build(OpBuilder &builder, OperationState &state, Type type,
                     Pooling kind, Value input, const Window &window,
                     bool ceil) {
  build(builder, state, type, kind, input, window.size, window.strides,
        window.pads, window.dilations, ceil, /*inlined=*/false, ValueRange());
}

Window Pool2DOp::getWindow() {
  return readWindow(*this, getSize()[0], getSize()[1]);
}

std::optional<ConvShape> Pool2DOp::getIterationSpace() {
  return ConvShape::depthwise(getShape(getInput()), getShape(getResult()),
                              getWindow());
}

FailureOr<Shape> Pool2DOp::inferShape() {
  if (failed(expectRank(*this, "an input", getInput(), 4)))
    return failure();
  return slide(*this, getWindow(), getShape(getInput()), getCeil());
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static LogicalResult checkAxes(Operation *op, ArrayRef<int64_t> axes) {
  int64_t rank = getRank(op->getOperand(0)), previous = -1;
  for (int64_t axis : axes) {
    if (axis <= previous || axis >= rank)
      return op->emitError() << "expected distinct, ascending axes below "
                             << rank << ", found [" << axes << "]";
    previous = axis;
  }
  return success();
}

FailureOr<Shape> ReduceOp::inferShape() {
  if (failed(checkAxes(*this, getAxes())))
    return failure();
  Type type = getElementType(getInput());
  if (!type.isF32() &&
      (type.isF16() || getKind() == Reduction::Mean ||
       getKind() == Reduction::ArgMax) &&
      getKind() != Reduction::Sum)
    return emitError() << "expected an f32 input, found " << type;
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(getShape(getInput()))) {
    if (!llvm::is_contained(getAxes(), axis))
      shape.push_back(extent);
    else if (getKeep())
      shape.push_back(1);
  }
  return shape;
}

Type ReduceOp::getComputedType() {
  return getKind() == Reduction::ArgMax
             ? IntegerType::get(getContext(), 64)
             : getScalarType(getElementType(getInput()));
}

std::optional<ConvShape> ReduceOp::getIterationSpace() {
  ArrayRef<int64_t> input = getShape(getInput());
  if (input.size() != 4 || !getKeep() || getKind() == Reduction::ArgMax ||
      getAxes() != ArrayRef<int64_t>{kH, kW})
    return std::nullopt;
  return ConvShape::depthwise(input, getShape(getResult()),
                              {{input[kH], input[kW]}});
}

std::optional<ConvShape> NormalizeOp::getIterationSpace() {
  ArrayRef<int64_t> shape = getShape(getInput());
  if (shape.size() == 4 &&
      llvm::is_contained({Shape{kC}, Shape{kH, kW}, Shape{kC, kH, kW}},
                         Shape(getAxes())))
    return ConvShape::depthwise(shape, shape);
  if (shape.size() != 3 || shape[0] != 1 || shape[2] > kMaxRow ||
      getAxes() != ArrayRef<int64_t>(2))
    return std::nullopt;
  return ConvShape{1, shape[2], 1, shape[1], shape[2], 1, shape[1], 1};
}

Shape NormalizeOp::getBlock() {
  Shape block(getRank(getInput()), 1);
  for (int64_t axis : getAxes())
    block[axis] = getShape(getInput())[axis] /
                  (axis == kC ? getGroupsAttr().getInt() : 1);
  return block;
}

FailureOr<Shape> NormalizeOp::inferShape() {
  if (failed(checkAxes(*this, getAxes())))
    return failure();
  ArrayRef<int64_t> shape = getShape(getInput());
  int64_t groups = getGroupsAttr().getInt();
  if (groups != 1 && (groups < 1 || !llvm::is_contained(getAxes(), kC) ||
                      shape[kC] % groups != 0))
    return emitError() << "expected groups that divide axis 1, and that axis "
                          "to be normalised, found "
                       << groups << " groups";
  return Shape(shape);
}

//===----------------------------------------------------------------------===//
// Selections and recurrences
//===----------------------------------------------------------------------===//

FailureOr<Shape> TopKOp::inferShape() {
  if (failed(expectRank(*this, "an input", getInput(), 2)))
    return failure();
  ArrayRef<int64_t> shape = getShape(getInput());
  int64_t count = getCountAttr().getInt();
  if (count < 0 || count > shape[1])
    return emitError() << "cannot take " << count << " of " << shape[1]
                       << " elements";
  return Shape{shape[0], count};
}

FailureOr<Shape> SuppressOp::inferShape() {
  if (failed(expectRank(*this, "scores", getScores(), 2)))
    return failure();
  ArrayRef<int64_t> shape = getShape(getScores());
  if (Shape expected = {shape[0], shape[1], 4};
      getShape(getBoxes()) != ArrayRef(expected))
    return emitError() << "expected boxes of shape " << formatShape(expected)
                       << ", found " << formatShape(getShape(getBoxes()));
  int64_t count = getCountAttr().getInt();
  if (count < 1 || std::max(count, shape[1]) > kMaxBoxes)
    return emitError() << "expected 1 to " << kMaxBoxes << " boxes, found "
                       << count << " of " << shape[1];
  return Shape{shape[0], count};
}

FailureOr<Shape> RecurOp::inferShape() {
  if (failed(expectRank(*this, "an input", getInput(), 5)))
    return failure();
  Shape shape(getShape(getInput()));
  int64_t layers = shape[1], units = shape[3];
  int64_t gates = getCell() == Cell::Gru || getCell() == Cell::Lstm ? 4 : 1;
  if (shape.back() != gates || units > kMaxUnits)
    return emitError() << "expected " << gates << " gate(s) and at most "
                       << kMaxUnits << " units, found the shape "
                       << formatShape(shape);
  shape.back() = getCell() == Cell::Lstm ? 2 : 1;
  Shape weights = {layers, units, units, gates};
  if (getShape(getWeights()) != ArrayRef(weights) ||
      getShape(getInitial()) != ArrayRef(shape).drop_front())
    return emitError() << "expected weights of shape " << formatShape(weights)
                       << " and states of shape "
                       << formatShape(ArrayRef(shape).drop_front());
  return shape;
}

//===----------------------------------------------------------------------===//
// Weights
//===----------------------------------------------------------------------===//

FailureOr<Shape> DecodeOp::inferShape() {
  if (failed(expectRank(*this, "codes", getCodes(), 4)))
    return failure();
  ArrayRef<int64_t> shape = getShape(getCodes());
  Shape expected = {2, ceilDiv(shape[kC], getQuantization().getBlock()),
                    shape[kN]};
  if (getShape(getParameters()) != ArrayRef(expected))
    return emitError() << "expected parameters of shape "
                       << formatShape(expected) << ", found "
                       << formatShape(getShape(getParameters()));
  return Shape(shape);
}

FailureOr<Shape> UnpackOp::inferShape() {
  if (failed(expectRank(*this, "a result", getResult(), 4)) ||
      failed(expectRank(*this, "data", getData(), 2)))
    return failure();
  int64_t bits = getBitsAttr() ? getBitsAttr().getInt() : 32;
  if (getBitsAttr() && bits != 4 && bits != 8)
    return emitError() << "expected 4 or 8 bits, found " << bits;
  int64_t needed =
      countElements(getPackedShape(getPacking(), getShape(getResult())));
  if (countElements(getShape(getData())) * (32 / bits) < needed)
    return emitError() << "expected data for " << needed << " weights";
  return Shape(getShape(getResult()));
}

//===----------------------------------------------------------------------===//
// Composite operations
//===----------------------------------------------------------------------===//

FailureOr<Shape> BatchNormOp::inferShape() {
  ArrayRef<int64_t> shape = getShape(getInput());
  if (shape.size() < 2)
    return emitError("expected an input with a channel axis");
  for (Value statistic : getOperands().drop_front())
    if (getShape(statistic) != ArrayRef(shape[kC]))
      return emitError() << "expected statistics for " << shape[kC]
                         << " channels, found "
                         << formatShape(getShape(statistic));
  return Shape(shape);
}

FailureOr<Shape> MatMulOp::inferShape() {
  ArrayRef<int64_t> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  std::optional<Shape> shape;
  if (lhs.size() >= 2 && rhs.size() >= 2 && lhs.back() == rhs.end()[-2])
    shape = broadcastShapes(lhs.drop_back(2), rhs.drop_back(2));
  if (!shape)
    return emitError() << "cannot multiply " << formatShape(lhs) << " by "
                       << formatShape(rhs);
  shape->append({lhs.end()[-2], rhs.back()});
  return *shape;
}
