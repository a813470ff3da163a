//===- NodeBuilder.cpp - Builds one of a model's nodes --------------------===//

#include "Decompositions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace convc::graph;

bool NodeBuilder::expectRank(StringRef name, Value tensor, int64_t rank) {
  if (getRank(tensor) != rank)
    refuse("expected {0} of rank {1}, found {2}", name, rank,
           formatShape(getShape(tensor)));
  return !hasFailed();
}

bool NodeBuilder::expectShape(StringRef name, Value tensor,
                              ArrayRef<int64_t> shape) {
  if (getShape(tensor) != shape)
    refuse("expected {0} of shape {1}, found {2}", name, formatShape(shape),
           formatShape(getShape(tensor)));
  return !hasFailed();
}

bool NodeBuilder::expectBroadcast(StringRef name, Value operand, Value to) {
  if (broadcastShapes(getShape(operand), getShape(to)) != Shape(getShape(to)))
    refuse("cannot broadcast {0} of shape {1} to {2}", name,
           formatShape(getShape(operand)), formatShape(getShape(to)));
  return !hasFailed();
}

bool NodeBuilder::expectLengths(StringRef name, ArrayRef<int64_t> values,
                                int64_t least) {
  if (llvm::any_of(values, [&](int64_t value) {
        return value < least || value > kMaxLength;
      }))
    fail() << "expected " << name << " from " << least << " to " << kMaxLength
           << ", found [" << values << "]";
  return !hasFailed();
}

int64_t NodeBuilder::resolveAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  refuse("axis {0} is out of range for a tensor of rank {1}", axis, rank);
  return 0;
}

std::optional<HostTensor> NodeBuilder::evaluateList(const Twine &name,
                                                    Value list) {
  if (countElements(getShape(list)) > kMaxListLength)
    refuse("expected a short list as {0}, found the shape {1}", name,
           formatShape(getShape(list)));
  if (hasFailed())
    return std::nullopt;
  std::optional<HostTensor> content = evaluate(list);
  if (!content && ranges.symbols.contains(list))
    refuse("{0} follows from a length that varies, but this operator needs it "
           "fixed",
           name);
  else if (!content)
    refuse("{0} depends on the values of the model's inputs, but must be "
           "known at compile time; export the model with it constant",
           name);
  return content;
}

Extents NodeBuilder::evaluateExtents(const Twine &name, Value list) {
  if (auto found = ranges.symbols.find(list);
      found != ranges.symbols.end() && found->second.denominator == 1)
    return found->second.numerators;
  std::optional<HostTensor> content = evaluateList(name, list);
  return content ? toExtents(content->getIntegers()) : Extents();
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

Value NodeBuilder::finish(Operation *op, Value fallback) {
  Value result = GraphBuilder::finish(op, fallback);
  if (hasFailed() || !followsRanges)
    return result;
  if (llvm::any_of(op->getOperands(),
                   [&](Value x) { return ranges.isRanged(x); }))
    return followRanges(*this, op);
  if (llvm::any_of(op->getOperands(),
                   [&](Value x) { return ranges.symbols.contains(x); }))
    return followSymbols(*this, op);
  return result;
}

Value NodeBuilder::setExtents(Value tensor, ArrayRef<Extent> extents) {
  if (hasFailed())
    return tensor;
  if (getShape(tensor) != ArrayRef(getMaxima(extents)) ||
      ranges.isRanged(tensor))
    return withExtents(*this, tensor, extents);
  ranges.set(tensor, extents);
  return tensor;
}

std::string NodeBuilder::describeSample(size_t sample) const {
  const ExtentPool &pool = ranges.getPool();
  SmallVector<std::string> parts;
  for (auto [i, dimension] : llvm::enumerate(pool.getDimensions()))
    parts.push_back(
        llvm::formatv("{0} is {1}", dimension.name, pool.getLength(i)[sample]));
  return parts.empty() ? "" : ", where " + llvm::join(parts, " and ");
}

bool NodeBuilder::expectEqual(StringRef name, Extent expected, Extent found) {
  if (expected == found || expected.isCounted() || found.isCounted())
    return !hasFailed();
  size_t sample = 0;
  while (expected[sample] == found[sample])
    ++sample;
  refuse("expected {0} {1}, found {2}{3}", expected[sample], name,
         found[sample], describeSample(sample));
  return false;
}

bool NodeBuilder::expectAtLeast(StringRef name, Extent found, int64_t least) {
  if (found.getMin() >= least)
    return !hasFailed();
  size_t sample = 0;
  while (found[sample] != found.getMin())
    ++sample;
  refuse("expected {0} of at least {1}, found {2}{3}", name, least,
         found[sample], describeSample(sample));
  return false;
}

bool NodeBuilder::expectFixed(Extent length) {
  if (!length.isConstant())
    refuse("it works along an axis of {0} to {1} elements, {2}, and needs one "
           "length there",
           length.getMin(), length.getMax(),
           length.isCounted() ? "as many as the data gives"
                              : "which follows from a range");
  return !hasFailed();
}

void NodeBuilder::beginNode(bool isAware) {
  takesRanges = isAware;
  earlier = getBuilder().getInsertionPoint()->getPrevNode();
}

bool NodeBuilder::hasMade(Value tensor, int64_t length) const {
  llvm::SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (op && (!earlier || earlier->isBeforeInBlock(op)))
      sources.insert_range(op->getOperands());
    else if (llvm::is_contained(getExtents(sources[i]), Extent(length)))
      return false;
  }
  return true;
}

void NodeBuilder::endNode(ArrayRef<Value> operands, ArrayRef<Value> results) {
  if (takesRanges || hasFailed())
    return;
  Extents given;
  for (Value operand : operands)
    if (operand)
      llvm::append_range(given, getExtents(operand));
  for (Value result : results)
    for (Extent own : getExtents(result))
      for (Extent extent : given)
        if (own == extent.getMax() && own != 1 &&
            !llvm::is_contained(given, own) &&
            !llvm::is_contained(getExtents(result), extent))
          expectFixed(extent);
}
