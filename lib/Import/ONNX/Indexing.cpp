//===- Indexing.cpp - Gathers, scatters and selections --------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static int64_t getAxis(Node &n, int64_t fallback) {
  return n.resolveAxis(n.getInt("axis", fallback), getRank(n.input()));
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

static Value importGather(Node &n) {
  Value x = n.input(0);
  int64_t axis = getAxis(n, 0);
  Value result = n.gather(x, n.input(1), axis);
  if (!n.hasFailed())
    expectIndices(n, n.input(1), getShape(x)[axis]);
  return result;
}

static Value importGatherElements(Node &n) {
  Value x = n.input(0), indices = n.input(1);
  int64_t axis = getAxis(n, 0);
  if (!n.expectRank("indices", indices, getRank(x)) ||
      !expectIndices(n, indices, getShape(x)[axis]))
    return nullptr;
  for (int64_t other : llvm::seq(getRank(x)))
    if (other != axis)
      x = sliceAxis(n, x, other, 0, n.getExtents(indices)[other]);
  return n.gatherElements(x, indices, axis);
}

static Value importGatherND(Node &n) {
  Value x = n.input(0), indices = n.input(1);
  int64_t batchAxes = n.getInt("batch_dims", 0);
  Value result = gatherSlices(n, x, indices, batchAxes);
  if (!n.hasFailed() && !n.ranges.isRanged(indices))
    expectCoordinates(n, indices,
                      getShape(x).slice(batchAxes, getShape(indices).back()));
  return result;
}

static Value importReverseSequence(Node &n) {
  int64_t rank = getRank(n.input());
  int64_t timeAxis = n.resolveAxis(n.getInt("time_axis", 0), rank);
  return reverseSequences(n, n.input(0), n.input(1), timeAxis,
                          n.resolveAxis(n.getInt("batch_axis", 1), rank));
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

static std::optional<Operator> getJoin(Node &n) {
  return n.getChoice<std::optional<Operator>>("reduction",
                                              {{"none", std::nullopt},
                                               {"add", Operator::Add},
                                               {"mul", Operator::Mul},
                                               {"max", Operator::Max},
                                               {"min", Operator::Min}});
}

static Value importScatterElements(Node &n) {
  int64_t axis = getAxis(n, 0);
  return scatterElements(n, n.input(0), n.input(1), n.input(2), axis,
                         getJoin(n));
}

static Value importScatterND(Node &n) {
  return scatterSlices(n, n.input(0), n.input(1), n.input(2), getJoin(n));
}

/// Writes each sample's update into its cache, from a position of its own.
static Value importTensorScatter(Node &n) {
  Value cache = n.input(0), update = n.input(1);
  int64_t rank = getRank(cache), axis = getAxis(n, -2);
  if (!n.expectRank("an update", update, rank))
    return nullptr;
  Value starts =
      n.input(2) ? n.alongAxis(n.input(2), 0, rank) : n.integers(0, {});
  return writeRun(
      n, cache, update, starts, axis,
      n.getChoice<bool>("mode", {{"linear", false}, {"circular", true}}));
}

//===----------------------------------------------------------------------===//
// Masks and selections
//===----------------------------------------------------------------------===//

static Value importOneHot(Node &n) {
  n.outputTypes = {n.inputs[2].type};
  Value indices = n.cast(n.input(0), n.getI64()), values = n.input(2);
  int64_t depth = n.getInteger(1, "the depth");
  int64_t axis = n.resolveAxis(n.getInt("axis", -1), getRank(indices) + 1);
  if (!n.expectShape("values", values, 2))
    return nullptr;
  Value isHot = matchPositions(n, wrapIndices(n, indices, depth), axis, depth);
  Value hot = n.slice(values, 0, 1, 1);
  return n.select(isHot, hot, n.slice(values, 0, 0, 1));
}

static Value importTrilu(Node &n) {
  Value x = n.input();
  if (getRank(x) < 2)
    return n.refuse("expected matrices, found {0}", formatShape(getShape(x)));
  Value diagonal = makeIota(n, getShape(x).end()[-2], 0, 2, n.getI64());
  if (n.input(1))
    diagonal = n.add(diagonal, n.reshape(n.input(1), {}));
  Value columns = makeIota(n, getShape(x).back(), 1, 2, n.getI64());
  Value isZeroed = n.getFlag("upper", true)
                       ? compare(n, Operator::Less, columns, diagonal)
                       : compare(n, Operator::Less, diagonal, columns);
  return n.select(isZeroed, n.scalar(0, x), x);
}

static Value importTopK(Node &n) {
  Extents counts = !n.input(1) ? Extents{n.getInt("k")}
                   : n.ranges.symbols.contains(n.input(1))
                       ? n.getLengths("K", 1)
                       : Extents{n.getInteger(1, "'K'")};
  if (counts.size() != 1)
    return n.refuse("expected one value in 'K', found {0}", counts.size());
  auto [values, positions] = findTop(
      n, n.getFlag("largest", true) ? Extreme::Greatest : Extreme::Least,
      n.input(), getAxis(n, -1), counts.front());
  return n.setOutputs(
      {{values, n.inputs[0].type},
       {n.cast(positions, n.getI64()), DataType::of(n.getI64())}});
}

ArrayRef<OperatorRow> convc::onnx::getIndexingOperators() {
  static constexpr OperatorRow rows[] = {
      {"Gather", 2, importGather},
      {"GatherElements", 2, importGatherElements},
      {"GatherND", 2, importGatherND},
      {"OneHot", 3, importOneHot},
      {"ReverseSequence", 2, importReverseSequence},
      {"Scatter", 3, importScatterElements},
      {"ScatterElements", 3, importScatterElements},
      {"ScatterND", 3, importScatterND},
      {"TensorScatter", 2, importTensorScatter},
      {"TopK", 1, importTopK},
      {"Trilu", 1, importTrilu},
      {"com.microsoft.Trilu", 1, importTrilu},
  };
  return rows;
}
