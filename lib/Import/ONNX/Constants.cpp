//===- Constants.cpp - Operators known at compile time --------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::onnx;
using graph::HostTensor;

static Value importConstant(Node &n) {
  if (n.has("value_int"))
    return n.integers(n.getInt("value_int"), {});
  if (n.has("value_float"))
    return n.constant(n.getFloat("value_float", 0), {}, n.getF32());
  if (n.has("value_ints")) {
    Shape values = n.getInts("value_ints");
    return n.integers(values, std::ssize(values));
  }
  if (n.has("value_floats")) {
    SmallVector<double> values = n.getFloats("value_floats");
    return n.constant(values, std::ssize(values), n.getF32());
  }
  if (!n.has("value"))
    return n.refuse("expected a dense constant of numbers");
  Tensor tensor = n.getTensor("value");
  n.outputTypes = {tensor.type};
  return tensor.value;
}

static Value importConstantOfShape(Node &n) {
  Tensor fill = n.has("value") ? n.getTensor("value")
                               : Tensor{n.constant(0, {}, n.getF32()),
                                        DataType::of(n.getF32())};
  if (n.hasFailed())
    return nullptr;
  n.outputTypes = {fill.type};
  return broadcastTo(n, n.reshape(fill.value, {}), n.getLengths("shape", 0));
}

static Value importEyeLike(Node &n) {
  if (!n.expectRank("an input", n.input(), 2))
    return nullptr;
  DataType type = n.has("dtype") ? n.getDataType("dtype") : n.inputs[0].type;
  n.outputTypes = {type};
  ArrayRef<int64_t> shape = getShape(n.input());
  Value rows = makeIota(n, shape[0], 0, 1, n.getI64());
  rows = n.add(rows, n.integers(n.getInt("k", 0), {}));
  return n.cast(matchPositions(n, rows, 1, shape[1]),
                type.getHeldType(n.getContext()));
}

/// Imports a range whose bounds follow from ranged shapes.
static Value importRangeOfLengths(Node &n) {
  Extents bounds;
  for (size_t index : {0, 1, 2})
    if (std::optional<Symbols> own = findSymbols(n, n.input(index));
        own && own->denominator == 1)
      llvm::append_range(bounds, own->numerators);
  if (bounds.size() != 3 || !bounds[2].isConstant())
    return n.refuse(
        "expected whole numbers as bounds that vary, and a fixed delta");
  return makeRange(n, bounds[0], bounds[1], bounds[2].getMax(),
                   getElementType(n.input()));
}

static Value importRange(Node &n) {
  if (n.ranges.symbols.contains(n.input(0)) ||
      n.ranges.symbols.contains(n.input(1)))
    return importRangeOfLengths(n);
  SmallVector<double, 3> floats;
  Shape integers;
  for (size_t index : {0, 1, 2}) {
    std::optional<HostTensor> bound = n.evaluate(n.reshape(n.input(index), {}));
    if (!bound || n.hasFailed())
      return n.refuse(
          "the start, limit and delta must be known at compile time");
    floats.push_back(n.getDouble(index).value_or(bound->get(0)));
    integers.push_back(bound->getIntegers().front());
  }
  if (Type type = getElementType(n.input()); type.isInteger())
    return makeIntegerRange(n, integers[0], integers[1], integers[2], type);
  // ONNX Runtime counts the steps in double precision.
  return makeFloatRange(n, floats[0], floats[2],
                        (floats[1] - floats[0]) / floats[2]);
}

static Value importShape(Node &n) {
  n.outputTypes = {DataType::of(n.getI64())};
  int64_t rank = getRank(n.input());
  auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = bound(n.getInt("start", 0));
  int64_t count = std::max(bound(n.getInt("end", rank)), start) - start;
  return makeVector(n, ArrayRef(n.getExtents(n.input())).slice(start, count),
                    n.getI64());
}

static Value importSize(Node &n) {
  n.outputTypes = {DataType::of(n.getI64())};
  return n.reshape(makeVector(n, multiply(n.getExtents(n.input())), n.getI64()),
                   {});
}

ArrayRef<OperatorRow> convc::onnx::getConstantOperators() {
  static constexpr OperatorRow rows[] = {
      {"Constant", 0, importConstant},
      {"ConstantOfShape", 1, importConstantOfShape},
      {"EyeLike", 1, importEyeLike},
      {"Range", 3, importRange},
      {"Shape", 1, importShape},
      {"Size", 1, importSize},
  };
  return rows;
}
