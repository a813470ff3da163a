//===- GraphBuilder.cpp - Builds graphs with shapes -----------------------===//

#include "convc/Dialect/Graph/IR/GraphBuilder.h"

#include "convc/Support/Limits.h"

#include "mlir/IR/Verifier.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

InFlightDiagnostic GraphBuilder::fail() {
  InFlightDiagnostic error = emitError(location);
  if (std::exchange(isFailed, true))
    error.abandon();
  return error;
}

bool GraphBuilder::isValid(ArrayRef<int64_t> shape) {
  if (llvm::Error error = checkElements(shape))
    fail() << toString(std::move(error));
  return !isFailed;
}

Value GraphBuilder::finish(Operation *op, Value fallback) {
  Value result = op->getResult(0);
  FailureOr<Shape> shape = llvm::cast<ShapedOp>(op).inferShape();
  if (succeeded(shape)) {
    result.setType(RankedTensorType::get(*shape, getElementType(result)));
    if (succeeded(verify(op)))
      return result;
  }
  isFailed = true;
  op->erase();
  return fallback;
}

Value GraphBuilder::constant(const HostTensor &tensor) {
  ElementsAttr value = tensor.getAttribute();
  return ConstantOp::create(builder, location, value.getType(), value);
}

Value GraphBuilder::constant(ArrayRef<double> values, ArrayRef<int64_t> shape,
                             Type type) {
  HostTensor tensor(shape, type);
  for (auto [offset, value] : llvm::enumerate(values))
    tensor.set(static_cast<int64_t>(offset), value);
  return constant(tensor);
}

Value GraphBuilder::integers(ArrayRef<int64_t> values,
                             ArrayRef<int64_t> shape) {
  HostTensor tensor(shape, builder.getI64Type());
  llvm::copy(values, tensor.getValues<int64_t>().begin());
  return constant(tensor);
}

Value GraphBuilder::scalar(double value, Value like) {
  return constant(value, {}, getElementType(like));
}

Value GraphBuilder::conv2d(Value input, Value weights, Value bias,
                           const Window &window, int64_t groups) {
  return create<Conv2DOp>(input, {}, getScalarType(getElementType(input)),
                          input, weights, bias, window, groups);
}

Value GraphBuilder::pool2d(Pooling kind, Value input, const Window &window,
                           bool ceil) {
  return create<Pool2DOp>(input, {}, getElementType(input), kind, input, window,
                          ceil);
}

Value GraphBuilder::reduce(Reduction kind, Value input, ArrayRef<int64_t> axes,
                           bool keep) {
  Type type =
      kind == Reduction::ArgMax ? builder.getI64Type() : getElementType(input);
  return create<ReduceOp>(input, {}, type, kind, input, axes, keep,
                          ValueRange());
}

Value GraphBuilder::normalize(Normalization kind, Value input,
                              ArrayRef<int64_t> axes, float epsilon,
                              int64_t groups) {
  return create<NormalizeOp>(input, {}, getElementType(input), kind, input,
                             axes, APFloat(epsilon), groups, ValueRange());
}

Value GraphBuilder::contract(Value lhs, Value rhs) {
  return create<ContractOp>(lhs, {}, getScalarType(getElementType(lhs)), lhs,
                            rhs, ArrayRef<int64_t>{0, 0}, Attribute(),
                            ValueRange());
}

Value GraphBuilder::matmul(Value lhs, Value rhs) {
  return create<MatMulOp>(lhs, {}, getElementType(lhs), lhs, rhs);
}

Value GraphBuilder::copy(Value input) {
  return create<MapOp>(input, {}, getElementType(input), input, false,
                       ValueRange());
}

Value GraphBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  if (getShape(input) == shape)
    return input;
  return create<ReshapeOp>(input, shape, getElementType(input), input, false);
}

Value GraphBuilder::transpose(Value input, ArrayRef<int64_t> permutation) {
  return create<TransposeOp>(input, {}, getElementType(input), input,
                             permutation, false);
}

Value GraphBuilder::broadcast(Value input, ArrayRef<int64_t> shape) {
  if (getShape(input) == shape)
    return input;
  return create<BroadcastOp>(input, shape, getElementType(input), input);
}

Value GraphBuilder::slice(Value input, int64_t axis, int64_t start,
                          int64_t count, int64_t step) {
  if (isFailed)
    return input;
  Shape shape(getShape(input)), starts(shape.size(), 0), steps(shape.size(), 1);
  if (start == 0 && step == 1 && count == shape[axis])
    return input;
  shape[axis] = count;
  starts[axis] = start;
  steps[axis] = count > 1 ? step : 1;
  return create<SliceOp>(input, shape, getElementType(input), input, starts,
                         steps);
}

Value GraphBuilder::roll(Value input, int64_t axis, int64_t start) {
  return create<RollOp>(input, {}, getElementType(input), input, axis, start);
}

Value GraphBuilder::unfold(Value input, int64_t axis, int64_t size,
                           int64_t stride, int64_t dilation) {
  return create<UnfoldOp>(input, {}, getElementType(input), input, axis, size,
                          stride, dilation);
}

Value GraphBuilder::pad(Value input, ArrayRef<int64_t> low,
                        ArrayRef<int64_t> high, double fill) {
  return create<PadOp>(input, {}, getElementType(input), input, low, high,
                       APFloat(fill));
}

Value GraphBuilder::gather(Value input, Value indices, int64_t axis) {
  return create<GatherOp>(input, {}, getElementType(input), input, indices,
                          axis, false, nullptr, nullptr);
}

Value GraphBuilder::gatherElements(Value input, Value indices, int64_t axis) {
  return create<GatherOp>(input, {}, getElementType(input), input, indices,
                          axis, true, nullptr, nullptr);
}

Value GraphBuilder::concat(ValueRange inputs, int64_t axis) {
  return create<ConcatOp>(inputs.front(), {}, getElementType(inputs.front()),
                          inputs, axis, false);
}

Value GraphBuilder::alongAxis(Value vector, int64_t axis, int64_t rank) {
  Shape shape(std::max<int64_t>(rank - axis, 1), 1);
  shape.front() = countElements(getShape(vector));
  return reshape(vector, shape);
}

Value GraphBuilder::withRank(Value input, int64_t rank) {
  Shape shape(getShape(input));
  shape.insert(shape.begin(), std::max<int64_t>(rank - getRank(input), 0), 1);
  return reshape(input, shape);
}

Value GraphBuilder::toPlanes(Value volume) {
  if (isFailed)
    return volume;
  ArrayRef<int64_t> shape = getShape(volume);
  return reshape(transpose(volume, {0, 2, 1, 3, 4}),
                 {shape[0] * shape[2], shape[1], shape[3], shape[4]});
}

Value GraphBuilder::toVolume(Value planes, int64_t batch) {
  if (isFailed)
    return planes;
  Shape shape(getShape(planes));
  shape.front() /= std::max<int64_t>(batch, 1);
  shape.insert(shape.begin(), batch);
  return transpose(reshape(planes, shape), {0, 2, 1, 3, 4});
}

Value GraphBuilder::unary(ActivationAttr function, Value input) {
  return create<UnaryOp>(input, {}, getElementType(input), function, input);
}

Value GraphBuilder::unary(Function function, Value input,
                          ArrayRef<float> constants) {
  return unary(ActivationAttr::get(builder.getContext(), function, constants),
               input);
}

Value GraphBuilder::binary(Operator kind, Value lhs, Value rhs) {
  return create<BinaryOp>(lhs, {}, getElementType(lhs), kind, lhs, rhs);
}

Value GraphBuilder::select(Value condition, Value lhs, Value rhs) {
  return create<SelectOp>(lhs, {}, getElementType(lhs), condition, lhs, rhs);
}

Value GraphBuilder::cast(Value input, Type type) {
  if (getElementType(input) == type)
    return input;
  return create<CastOp>(input, {}, type, input);
}

Value GraphBuilder::quantize(Value input, Value scale, Value zeroPoint) {
  return create<QuantizeOp>(input, {}, getElementType(zeroPoint), input, scale,
                            zeroPoint);
}

Value GraphBuilder::dequantize(Value codes, Value scale, Value zeroPoint) {
  return create<DequantizeOp>(codes, {}, builder.getF32Type(), codes, scale,
                              zeroPoint);
}
