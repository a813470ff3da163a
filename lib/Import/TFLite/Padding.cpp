//===- Padding.cpp - Pads, and padded blocks of pixels --------------------===//

#include "Converters.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace convc;
using namespace convc::tflite;

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

namespace {
/// The amounts before and after each axis.
struct Margins {
  Shape low, high;
};
} // namespace

/// Reads input `i`, a pair of amounts for each of `count` axes. They are zeros
/// if the node fails.
static Margins getMargins(Node &node, size_t i, StringRef name, int64_t count) {
  Shape pairs = node.getIntegers(i, name);
  if (std::ssize(pairs) != 2 * count)
    node.fail() << "expected " << 2 * count << " values for " << name
                << ", found " << pairs.size();
  if (!node.expectLengths(name, pairs, 0))
    pairs.assign(2 * count, 0);
  Margins margins;
  for (int64_t axis = 0; axis < count; ++axis) {
    margins.low.push_back(pairs[2 * axis]);
    margins.high.push_back(pairs[2 * axis + 1]);
  }
  return margins;
}

static Results convertPad(Node &node) {
  Value input = node.input(0);
  auto [low, high] = getMargins(node, 1, "the pads", getRank(input));
  if (!node.hasInput(2))
    return {node.pad(input, low, high, node.getZero())};
  return {
      padWithValue(node, input, low, high, node.reshape(node.input(2), {}))};
}

static Results convertMirrorPad(Node &node) {
  Value input = node.input(0);
  auto [low, high] = getMargins(node, 1, "the pads", getRank(input));
  bool reflects = node.getOptions<schema::MirrorPadOptions>().mode() ==
                  schema::Mirror::REFLECT;
  return {padTensor(node, input, toExtents(low), toExtents(high),
                    reflects ? Border::Reflect : Border::Symmetric)};
}

//===----------------------------------------------------------------------===//
// Blocks of pixels
//===----------------------------------------------------------------------===//

/// Reads the size of a block along each axis that follows the batch. The last
/// axis, of channels, has none.
static Shape getBlock(Node &node, Value input) {
  Shape block = node.getIntegers(1, "the block size");
  if (getRank(input) != std::ssize(block) + 2 || block.size() > 2)
    node.fail() << "expected a block size for each of one or two spatial axes, "
                << "found [" << block << "] for "
                << formatShape(getShape(input));
  node.expectLengths("a block size", block, 1);
  return block;
}

/// Returns the permutation that moves positions within a block to the front,
/// for `count` spatial axes: N x H/h x h x W/w x w x C to h x w x N x H/h x W/w
/// x C.
static Shape getBlockFirstOrder(size_t count) {
  return count == 1 ? Shape{2, 0, 1, 3} : Shape{2, 4, 0, 1, 3, 5};
}

static Results convertSpaceToBatch(Node &node) {
  Value input = node.input(0);
  Shape block = getBlock(node, input);
  if (node.hasFailed())
    return {};
  Margins pads = getMargins(node, 2, "the pads", std::ssize(block));
  for (Shape *side : {&pads.low, &pads.high}) {
    side->insert(side->begin(), 0);
    side->push_back(0);
  }
  input = node.pad(input, pads.low, pads.high, node.getZero());

  Shape shape(getShape(input)), blocks = {shape.front()};
  for (auto [length, size] : llvm::zip(llvm::drop_begin(shape), block)) {
    if (length % size != 0)
      node.fail() << "cannot divide a padded length of " << length
                  << " into blocks of " << size;
    length /= size;
    blocks.append({length, size});
  }
  blocks.push_back(shape.back());
  shape.front() = countElements({shape.front(), countElements(block)});
  input = node.transpose(node.reshape(input, blocks),
                         getBlockFirstOrder(block.size()));
  return {node.reshape(input, shape)};
}

static Results convertBatchToSpace(Node &node) {
  Value input = node.input(0);
  Shape block = getBlock(node, input);
  if (node.hasFailed())
    return {};
  Margins crops = getMargins(node, 2, "the crops", std::ssize(block));
  Shape shape(getShape(input)), blocks(block);
  if (shape.front() % countElements(block) != 0)
    node.fail() << "cannot divide a batch of " << shape.front()
                << " into blocks of " << formatShape(block);
  shape.front() /= countElements(block);
  blocks.append(shape);
  for (auto [length, size] : llvm::zip(llvm::drop_begin(shape), block))
    length *= size;

  input = node.transpose(
      node.reshape(input, blocks),
      mlir::invertPermutationVector(getBlockFirstOrder(block.size())));
  input = node.reshape(input, shape);
  for (auto [index, low, high] : llvm::enumerate(crops.low, crops.high)) {
    auto axis = static_cast<int64_t>(index + 1);
    input = node.slice(input, axis, low, shape[axis] - low - high);
  }
  return {input};
}

ArrayRef<Converter> tflite::getPaddingConverters() {
  static constexpr Converter converters[] = {
      {"BATCH_TO_SPACE_ND", 3, convertBatchToSpace, Domain::Codes},
      {"MIRROR_PAD", 2, convertMirrorPad, Domain::Codes},
      {"PAD", 2, convertPad, Domain::Codes},
      {"PADV2", 2, convertPad, Domain::Codes},
      {"SPACE_TO_BATCH_ND", 3, convertSpaceToBatch, Domain::Codes},
  };
  return converters;
}
