//===- Indexing.cpp - Gathers, scatters and selections --------------------===//

#include "Converters.h"

using namespace convc;
using namespace convc::tflite;

static Results convertGather(Node &node) {
  const auto &options = node.getOptions<schema::GatherOptions>();
  Value input = node.input(0), indices = node.input(1);
  int64_t batchAxes = options.batch_axes();
  return {gatherBatched(
      node, input, indices, node.resolveAxis(options.axis(), getRank(input)),
      batchAxes < 0 ? batchAxes + getRank(indices) : batchAxes)};
}

static Results convertGatherNd(Node &node) {
  return {gatherSlices(node, node.input(0), node.input(1))};
}

static Results convertEmbeddingLookup(Node &node) {
  return {node.gather(node.input(1), node.input(0), 0)};
}

static Results convertReverseSequence(Node &node) {
  const auto &options = node.getOptions<schema::ReverseSequenceOptions>();
  Value input = node.input(0);
  int64_t timeAxis = node.resolveAxis(options.time_axis(), getRank(input));
  return {
      reverseSequences(node, input, node.input(1), timeAxis,
                       node.resolveAxis(options.batch_axis(), getRank(input)))};
}

static Results convertScatterNd(Node &node) {
  Value updates = node.input(1);
  Value zeros =
      node.broadcast(node.scalar(0, updates), node.getIntegers(2, "the shape"));
  return {
      scatterSlices(node, zeros, node.input(0), updates, graph::Operator::Add)};
}

/// The update is moved, if need be, to lie within the input.
static Results convertDynamicUpdateSlice(Node &node) {
  Value input = node.input(0), update = node.input(1), starts = node.input(2);
  int64_t rank = getRank(input);
  if (!node.expectRank("an update", update, rank) ||
      !node.expectShape("starts", starts, rank))
    return {};
  SmallVector<double> room;
  for (auto [length, count] :
       llvm::zip_equal(getShape(input), getShape(update)))
    room.push_back(static_cast<double>(length - count));
  starts = node.binary(graph::Operator::Max, starts, node.scalar(0, starts));
  starts = node.binary(graph::Operator::Min, starts,
                       node.constant(room, rank, getElementType(starts)));
  if (std::optional<graph::HostTensor> known = node.evaluateIfCheap(starts))
    return {replaceBox(node, input, update, known->getIntegers())};

  // The box of the update grows to the whole input, an axis at a time.
  auto getStart = [&](int64_t axis) { return node.slice(starts, 0, axis, 1); };
  SmallVector<Value> boxes = {input};
  for (int64_t axis : llvm::seq(rank)) {
    Value positions =
        makeIota(node, getShape(update)[axis], 0, 1, getElementType(starts));
    boxes.push_back(room[axis] == 0
                        ? boxes.back()
                        : node.gather(boxes.back(),
                                      node.add(positions, getStart(axis)),
                                      axis));
  }
  for (int64_t axis : llvm::reverse(llvm::seq(rank)))
    if (room[axis] != 0)
      update = writeRun(node, boxes[axis], update, getStart(axis), axis);
  return {update};
}

static Results convertOneHot(Node &node) {
  Value indices = node.input(0);
  int64_t axis = node.resolveAxis(
      node.getOptions<schema::OneHotOptions>().axis(), getRank(indices) + 1);
  Value isHot = matchPositions(node, indices, axis,
                               node.getScalar(1, "the depth").getIntegers()[0]);
  Value hot = node.reshape(node.input(2), {});
  return {node.select(isHot, hot, node.reshape(node.input(3), {}))};
}

static Results convertTopK(Node &node) {
  Value input = node.input(0);
  int64_t axis = node.resolveAxis(-1, getRank(input));
  auto [values, positions] = findTop(node, Extreme::Greatest, input, axis,
                                     node.getScalar(1, "k").getIntegers()[0]);
  return {values,
          node.cast(positions, node.getOutputType(node.countOutputs() - 1))};
}

ArrayRef<Converter> tflite::getIndexingConverters() {
  static constexpr Converter converters[] = {
      {"DYNAMIC_UPDATE_SLICE", 3, convertDynamicUpdateSlice, Domain::Codes},
      {"EMBEDDING_LOOKUP", 2, convertEmbeddingLookup},
      {"GATHER", 2, convertGather, Domain::Codes},
      {"GATHER_ND", 2, convertGatherNd, Domain::Codes},
      {"ONE_HOT", 4, convertOneHot, Domain::Codes},
      {"REVERSE_SEQUENCE", 2, convertReverseSequence, Domain::Codes},
      {"SCATTER_ND", 3, convertScatterNd, Domain::Codes},
      {"TOPK_V2", 2, convertTopK, Domain::Codes},
  };
  return converters;
}
