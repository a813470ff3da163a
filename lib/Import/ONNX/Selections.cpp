//===- Selections.cpp - Shapes that depend on data ------------------------===//

#include "Operators.h"
#include "Prefixes.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

static Value flatten(Node &n, Value x) {
  return reshapeTo(n, x, multiply(n.getExtents(x)));
}

static Value importNonZero(Node &n) {
  n.outputTypes = {DataType::of(n.getI64())};
  return findNonZero(n, n.input());
}

static Value importCompress(Node &n) {
  Value x = n.has("axis") ? n.input() : flatten(n, n.input()),
        mask = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), getRank(x));
  if (!n.expectRank("a condition", mask, 1))
    return nullptr;
  // The longer of the two is cut short.
  mask = sliceAxis(n, mask, 0, 0,
                   n.getExtents(mask)[0].min(n.getExtents(x)[axis]));
  return n.gather(x, findKept(n, mask).positions, axis);
}

static Value importUnique(Node &n) {
  Value x = n.has("axis") ? n.input() : flatten(n, n.input());
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), getRank(x));
  if (n.hasFailed())
    return nullptr;
  Distinct found = findDistinct(n, x, axis, n.getFlag("sorted", true));
  SmallVector<Tensor> outputs = {{found.values, n.inputs[0].type}};
  for (Value positions : {found.firsts, found.inverse, found.counts})
    outputs.push_back(
        {n.cast(positions, n.getI64()), DataType::of(n.getI64())});
  return n.setOutputs(outputs);
}

/// Returns each box as its low corner and then its high one.
static Value getCorners(Node &n, Value boxes) {
  Value first = n.slice(boxes, 2, 0, 2), second = n.slice(boxes, 2, 2, 2);
  if (!n.getFlag("center_point_box"))
    return n.concat({n.binary(Operator::Min, first, second),
                     n.binary(Operator::Max, first, second)},
                    2);
  Value half = n.mul(second, n.scalar(0.5, second));
  return n.concat({n.sub(first, half), n.add(first, half)}, 2);
}

static Value importSuppression(Node &n) {
  n.outputTypes = {DataType::of(n.getI64())};
  Value boxes = n.floatInput(0), scores = n.floatInput(1);
  if (!n.expectRank("scores", scores, 3) ||
      !n.expectShape("boxes", boxes,
                     {getShape(scores)[0], getShape(scores)[2], 4}))
    return nullptr;
  int64_t most = n.input(2) ? n.getInteger(2, "the most boxes of a class") : 0;
  most = std::min(most, n.getInt(kPrefixAttribute, most));
  double overlap = n.input(3) ? n.getScalar(3, "the threshold of overlap") : 0;
  if (overlap < 0 || overlap > 1)
    return n.refuse("expected a threshold of overlap from 0 to 1, found {0}",
                    overlap);
  // A score of minus infinity is never taken, so without a threshold none has
  // it.
  Value least = n.scalar(-std::numeric_limits<float>::max(), scores);
  scores = n.input(4)
               ? n.select(compare(n, Operator::Less,
                                  n.reshape(n.floatInput(4), {}), scores),
                          scores, n.scalar(-HUGE_VAL, scores))
               : n.binary(Operator::Max, scores, least);
  return suppressBoxes(n, getCorners(n, boxes), scores, most,
                       static_cast<float>(overlap));
}

ArrayRef<OperatorRow> convc::onnx::getSelectionOperators() {
  static constexpr OperatorRow rows[] = {
      {"Compress", 2, importCompress},
      {"NonMaxSuppression", 2, importSuppression},
      {"NonZero", 1, importNonZero},
      {"Unique", 1, importUnique},
  };
  return rows;
}
