//===- GraphBuilder.h - Builds graphs with shapes -------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_GRAPHBUILDER_H
#define CONVC_DIALECT_GRAPH_IR_GRAPHBUILDER_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

namespace convc::graph {

/// Creates graph operations, inferring each result's shape.
///
/// An operation that does not verify is reported at the builder's location, and
/// makes the builder fail. From then on it creates nothing and returns an
/// operand instead, so a caller may check once, after a run of calls.
class GraphBuilder {
public:
  GraphBuilder(OpBuilder &builder, Location location)
      : builder(builder), location(location) {}
  GraphBuilder(const GraphBuilder &) = default;
  virtual ~GraphBuilder() = default;

  OpBuilder &getBuilder() const { return builder; }
  Location getLocation() const { return location; }
  bool hasFailed() const { return isFailed; }
  /// Fails the builder. Only the first failure is reported.
  InFlightDiagnostic fail();

  // Constants, with their elements in row-major order.

  Value constant(const HostTensor &tensor);
  Value constant(ArrayRef<double> values, ArrayRef<int64_t> shape, Type type);
  Value integers(ArrayRef<int64_t> values, ArrayRef<int64_t> shape);
  /// Returns a scalar with the element type of `like`.
  Value scalar(double value, Value like);

  // The operations of the same names in GraphOps.td. A `bias` may be null.

  Value conv2d(Value input, Value weights, Value bias, const Window &window,
               int64_t groups = 1);
  Value pool2d(Pooling kind, Value input, const Window &window,
               bool ceil = false);
  Value reduce(Reduction kind, Value input, ArrayRef<int64_t> axes, bool keep);
  Value normalize(Normalization kind, Value input, ArrayRef<int64_t> axes,
                  float epsilon = 0, int64_t groups = 1);
  Value contract(Value lhs, Value rhs);
  Value matmul(Value lhs, Value rhs);
  /// Returns a `graph.map` without an epilogue, which gets its own memory.
  Value copy(Value input);

  // Views. A reshape, broadcast or slice that changes nothing is its input.

  Value reshape(Value input, ArrayRef<int64_t> shape);
  Value transpose(Value input, ArrayRef<int64_t> permutation);
  Value broadcast(Value input, ArrayRef<int64_t> shape);
  /// Takes `count` elements of one axis.
  Value slice(Value input, int64_t axis, int64_t start, int64_t count,
              int64_t step = 1);
  Value roll(Value input, int64_t axis, int64_t start);
  Value unfold(Value input, int64_t axis, int64_t size, int64_t stride,
               int64_t dilation);
  Value pad(Value input, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            double fill = 0);
  Value gather(Value input, Value indices, int64_t axis);
  Value gatherElements(Value input, Value indices, int64_t axis);
  Value concat(ValueRange inputs, int64_t axis);
  /// Shapes a vector so that it broadcasts along `axis` of a tensor of `rank`.
  Value alongAxis(Value vector, int64_t axis, int64_t rank);
  /// Prepends axes of length one, as broadcasting does, up to `rank`.
  Value withRank(Value input, int64_t rank);
  Value toChannelsFirst(Value nhwc) { return transpose(nhwc, {0, 3, 1, 2}); }
  Value toChannelsLast(Value nchw) { return transpose(nchw, {0, 2, 3, 1}); }
  /// Returns an NCDHW volume as a batch of N * D planes.
  Value toPlanes(Value volume);
  /// The inverse of `toPlanes`, for `batch` volumes.
  Value toVolume(Value planes, int64_t batch);

  // Elementwise operations, whose operands broadcast.

  Value unary(ActivationAttr function, Value input);
  Value unary(Function function, Value input, ArrayRef<float> constants = {});
  Value binary(Operator kind, Value lhs, Value rhs);
  Value add(Value lhs, Value rhs) { return binary(Operator::Add, lhs, rhs); }
  Value sub(Value lhs, Value rhs) { return binary(Operator::Sub, lhs, rhs); }
  Value mul(Value lhs, Value rhs) { return binary(Operator::Mul, lhs, rhs); }
  Value div(Value lhs, Value rhs) { return binary(Operator::Div, lhs, rhs); }
  Value select(Value condition, Value lhs, Value rhs);
  Value cast(Value input, Type type);
  /// Returns codes of the zero point's type.
  Value quantize(Value input, Value scale, Value zeroPoint);
  Value dequantize(Value codes, Value scale, Value zeroPoint);

  /// Creates an `Op` whose result has `elementType` and the inferred shape. An
  /// operation that chooses its own shape takes it from `shape`. Returns
  /// `fallback` if the builder fails.
  template <typename Op, typename... Args>
  Value create(Value fallback, ArrayRef<int64_t> shape, Type elementType,
               Args &&...args) {
    if (!isValid(shape))
      return fallback;
    return finish(Op::create(builder, location,
                             RankedTensorType::get(shape, elementType),
                             std::forward<Args>(args)...),
                  fallback);
  }

  /// Returns whether a tensor may have `shape`, and fails the builder if not.
  bool isValid(ArrayRef<int64_t> shape);

protected:
  /// Gives a new operation its inferred shape, or erases it if it is invalid.
  virtual Value finish(Operation *op, Value fallback);

private:
  OpBuilder &builder;
  Location location;
  bool isFailed = false;
};

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_IR_GRAPHBUILDER_H
