//===- Detection.cpp - From an SSD's outputs to its detections ------------===//

#include "Converters.h"

#include "flatbuffers/flexbuffers.h"

using namespace convc;
using namespace convc::tflite;
using graph::Function;
using Binary = graph::Operator;

namespace {
/// For each place in the outputs, the best first.
struct Detections {
  /// The box's position among all, which is negative in an empty place.
  Value boxes;
  /// Each is places x the classes that are reported for a box.
  Value classes, scores;
};

class PostProcess {
public:
  PostProcess(Node &node, flexbuffers::Map options)
      : node(node), options(options) {}
  Results build();

private:
  int64_t getCount(const char *name, int64_t fallback = 0);
  Value decodeBoxes();
  Value suppress(Value scores, int64_t count);
  Detections suppressTogether(Value scores, int64_t count,
                              int64_t classesPerBox);
  Detections suppressByClass(Value scores, int64_t count);

  Node &node;
  flexbuffers::Map options;
  /// A row of corners for each anchor.
  Value corners;
};
} // namespace

int64_t PostProcess::getCount(const char *name, int64_t fallback) {
  int64_t count = options[name].IsNull() ? fallback : options[name].AsInt64();
  return node.expectLengths(name, count, 1) ? count : 1;
}

Value PostProcess::decodeBoxes() {
  Value codes = squeeze(node, node.input(0), 0), anchors = node.input(2);
  auto getOffsets = [&](int64_t first, const char *down, const char *across) {
    Value scales = node.constant(
        {options[down].AsFloat(), options[across].AsFloat()}, 2, node.getF32());
    return node.div(node.slice(codes, 1, first, 2), scales);
  };
  Value sizes = node.slice(anchors, 1, 2, 2);
  Value centres = node.mul(getOffsets(0, "y_scale", "x_scale"), sizes);
  centres = node.add(centres, node.slice(anchors, 1, 0, 2));
  sizes = node.mul(
      node.unary(Function::Exp, getOffsets(2, "h_scale", "w_scale")), sizes);
  Value sides = node.constant({-0.5, 0.5}, {2, 1}, node.getF32());
  sides = node.mul(insertAxis(node, sizes, 1), sides);
  return node.reshape(node.add(insertAxis(node, centres, 1), sides),
                      getShape(anchors));
}

/// Returns the positions of the boxes that each row of `scores` keeps.
Value PostProcess::suppress(Value scores, int64_t count) {
  if (node.hasFailed())
    return scores;
  Value least = node.scalar(options["nms_score_threshold"].AsFloat(), scores);
  Value isLow = compare(node, Binary::Less, scores, least);
  scores = node.select(isLow, node.scalar(-HUGE_VAL, scores), scores);
  Value boxes =
      node.broadcast(corners, {getShape(scores)[0], getShape(scores)[1], 4});
  return node.create<graph::SuppressOp>(
      scores, {}, node.getI32(), scores, boxes, count,
      llvm::APFloat(options["nms_iou_threshold"].AsFloat()), ValueRange());
}

/// A box counts with the score of its best class.
Detections PostProcess::suppressTogether(Value scores, int64_t count,
                                         int64_t classesPerBox) {
  Value best = node.reduce(graph::Reduction::Max, scores, 1, /*keep=*/false);
  Value boxes = node.reshape(suppress(node.withRank(best, 2), count), count);
  auto [top, classes] = findTop(
      node, Extreme::Greatest, node.gather(scores, boxes, 0), 1, classesPerBox);
  return {boxes, classes, top};
}

Detections PostProcess::suppressByClass(Value scores, int64_t count) {
  int64_t each = std::min(getCount("detections_per_class", 100), count);
  int64_t total = getShape(scores)[1] * each;
  scores = transposeMatrices(node, scores);
  Value kept = suppress(scores, each);
  Value isEmpty = compare(node, Binary::Less, kept, node.scalar(0, kept));
  Value all = node.select(isEmpty, node.scalar(-HUGE_VAL, scores),
                          node.gatherElements(scores, kept, 1));
  auto [top, places] =
      findTop(node, Extreme::Greatest, node.reshape(all, total), 0,
              std::min(count, total));
  Value classes =
      node.div(places, node.scalar(static_cast<double>(each), places));
  return {node.gather(node.reshape(kept, total), places, 0),
          insertAxis(node, classes, 1), insertAxis(node, top, 1)};
}

Results PostProcess::build() {
  Value codes = node.input(0), scores = node.input(1);
  int64_t classes = getCount("num_classes"), count = getCount("max_detections"),
          perBox = getCount("max_classes_per_detection", 1);
  if (!node.expectRank("boxes", codes, 3) ||
      !node.expectRank("scores", scores, 3))
    return {};
  int64_t anchors = getShape(codes)[1],
          background = getShape(scores)[2] - classes;
  node.expectShape("anchors", node.input(2), {anchors, 4});
  if (background != 1)
    node.expectShape("scores", scores, {1, anchors, classes});
  corners = decodeBoxes();
  scores = node.slice(node.reshape(scores, {anchors, classes + background}), 1,
                      background, classes);
  if (node.hasFailed())
    return {};

  Detections found =
      options["use_regular_nms"].AsBool()
          ? suppressByClass(scores, count)
          : suppressTogether(scores, count, std::min(perBox, classes));
  if (node.hasFailed())
    return {};
  Value isFound =
      compare(node, Binary::Less, node.scalar(-1, found.boxes), found.boxes);
  ArrayRef<int64_t> shape = getShape(found.scores);
  // An output has a place for each class of each box, and zeros in the empty
  // ones.
  auto finish = [&](Value values) {
    values = node.cast(values, node.getF32());
    values = node.select(node.alongAxis(isFound, 0, getRank(values)), values,
                         node.scalar(0, values));
    Shape spread(shape), flat = {1, countElements(shape)};
    for (Shape *own : {&spread, &flat})
      llvm::append_range(*own, getShape(values).drop_front(2));
    values = node.broadcast(values, spread);
    if (!options["use_regular_nms"].AsBool()) {
      values = padAxis(node, values, 1, 0, perBox - shape[1]);
      flat[1] = count * perBox;
    }
    return padAxis(node, node.reshape(values, flat), 1, 0,
                   count * perBox - flat[1]);
  };
  Value total = node.cast(isFound, node.getF32());
  return {finish(insertAxis(node, node.gather(corners, found.boxes, 0), 1)),
          finish(found.classes), finish(found.scores),
          node.reduce(graph::Reduction::Sum, total, 0, /*keep=*/true)};
}

static Results convertPostProcess(Node &node) {
  // A FlexBuffer is aligned from its start, which a file need not align.
  std::vector<uint8_t> bytes = node.getCustomOptions();
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size()) ||
      !flexbuffers::GetRoot(bytes).IsMap()) {
    node.refuse("expected custom options that are a FlexBuffers map");
    return {};
  }
  return PostProcess(node, flexbuffers::GetRoot(bytes).AsMap()).build();
}

ArrayRef<Converter> tflite::getDetectionConverters() {
  static constexpr Converter converters[] = {
      {"TFLite_Detection_PostProcess", 3, convertPostProcess},
  };
  return converters;
}
