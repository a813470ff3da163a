//===- Ranges.cpp - Extents as tensors, and the ports ---------------------===//

#include "Decompositions.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

void Ranges::declare(ArrayRef<Dimension> dimensions, ArrayRef<int64_t> bounds,
                     func::FuncOp function) {
  model = function;
  sizes.dimensions.assign(dimensions);
  sizes.bounds.assign(bounds);
  sizes.bounds.truncate(std::min(bounds.size(), dimensions.size()));
  for (const Dimension &dimension : dimensions.drop_front(sizes.bounds.size()))
    sizes.bounds.push_back(dimension.range.max);
  pool = std::make_unique<ExtentPool>(sizes.getBounded());
}

Extents Ranges::get(Value tensor) const {
  auto found = extents.find(tensor);
  return found == extents.end() ? toExtents(getShape(tensor)) : found->second;
}

void Ranges::set(Value tensor, ArrayRef<Extent> own) {
  assert(ArrayRef(getMaxima(own)) == getShape(tensor));
  if (!areConstant(own))
    extents[tensor].assign(own);
}

void Ranges::setSource(GatherOp gather, ArrayRef<Extent> own) {
  gather.setSourceShape(getMaxima(own));
  gather.setSourceExtents(llvm::map_to_vector(own, [&](Extent extent) {
    return sizes.add(extent.isCounted() ? extent.getMax() : extent);
  }));
}

bool Ranges::isCutOff() const {
  return llvm::any_of(llvm::zip(sizes.dimensions, sizes.bounds), [](auto own) {
    return std::get<1>(own) < std::get<0>(own).range.max;
  });
}

Extent Ranges::addCount(Value scalar, Extent bound) {
  Extent count = pool->addCount(counts++, bound);
  if (!count.isConstant())
    scalars.emplace(count, scalar);
  return count;
}

//===----------------------------------------------------------------------===//
// Extents as tensors
//===----------------------------------------------------------------------===//

/// Returns the part of one of the runtime's inputs that holds `extent`.
Value Ranges::read(GraphBuilder &b, bool isMask, Extent extent,
                   int64_t length) {
  Hidden &hidden = isMask ? masks : values;
  // It gets its true length in the end.
  if (!hidden.argument) {
    Builder types(model.getContext());
    hidden.argument = model.front().insertArgument(
        isMask ? model.front().getNumArguments() : model.getNumArguments(),
        RankedTensorType::get(kMaxElements, isMask
                                                ? types.getIntegerType(8, false)
                                                : types.getI32Type()),
        model.getLoc());
  }
  auto [entry, isNew] =
      hidden.starts.try_emplace({extent, length}, hidden.size);
  if (isNew) {
    // Whole vectors of a mask are aligned.
    hidden.size += isMask ? roundUp(length, 16) : length;
    (isMask ? sizes.masks : sizes.values).push_back(sizes.add(extent));
    if (isMask)
      sizes.maskLengths.push_back(roundUp(length, 16));
  }
  return b.slice(hidden.argument, 0, entry->second, length);
}

Value Ranges::getScalar(NodeBuilder &b, Extent extent) {
  auto padded = b.ignoreRanges();
  if (extent.isConstant() || b.hasFailed())
    return b.constant(static_cast<double>(std::clamp<int64_t>(
                          extent.getMax(), INT32_MIN, INT32_MAX)),
                      {}, b.getI32());
  if (extent.getMin() < INT32_MIN || extent.getMax() > INT32_MAX)
    b.refuse("its arithmetic on shapes exceeds 32 bits");
  if (!extent.isCounted())
    return b.reshape(read(b, /*isMask=*/false, extent, 1), {});
  if (auto found = scalars.find(extent); found != scalars.end())
    return found->second;
  const Extent::Node &node = *extent.getNode();
  Value lhs = getScalar(b, node.lhs), rhs = getScalar(b, node.rhs);
  constexpr Operator kOperators[] = {Operator::Add, Operator::Sub,
                                     Operator::Mul, Operator::Div,
                                     Operator::Min, Operator::Max};
  bool isNegative = std::min(node.lhs.getMin(), node.rhs.getMin()) < 0;
  return scalars[extent] =
             node.kind == Extent::Div && isNegative
                 ? floorDivide(b, lhs, rhs)
                 : b.binary(kOperators[node.kind - Extent::Add], lhs, rhs);
}

Value Ranges::getMask(NodeBuilder &b, Extent extent, int64_t length) {
  auto padded = b.ignoreRanges();
  if (!extent.isCounted() && !extent.isConstant())
    return read(b, /*isMask=*/true, extent, length);
  return compare(b, Operator::Less, makeIota(b, length, 0, 1, b.getI32()),
                 getScalar(b, extent));
}

//===----------------------------------------------------------------------===//
// Ports
//===----------------------------------------------------------------------===//

Extents Ranges::getDeclared(Value input, ArrayRef<int64_t> dimensions) const {
  Extents own = get(input);
  for (auto [extent, dimension] : llvm::zip_equal(own, dimensions))
    if (dimension >= 0)
      extent = pool->getLength(dimension);
  return own;
}

Value Ranges::addInput(NodeBuilder &b, Value argument,
                       ArrayRef<int64_t> dimensions) {
  Extents own = getDeclared(argument, dimensions);
  sizes.inputs.emplace_back(dimensions);
  if (areConstant(own))
    return argument;
  Value flat = b.reshape(argument, countElements(getShape(argument)));
  return reshapeTo(b, withExtents(b, flat, multiply(own)), own);
}

Value Ranges::addOutput(NodeBuilder &b, Value result) {
  Extents own = get(result);
  Shape &steps = sizes.outputs.emplace_back();
  for (Extent extent : own) {
    if (!extent.isCounted()) {
      steps.push_back(sizes.add(extent));
      continue;
    }
    if (!llvm::is_contained(returned, extent))
      returned.push_back(extent);
    steps.push_back(std::ssize(sizes.steps));
    sizes.steps.push_back(
        {Extent::Count, llvm::find(returned, extent) - returned.begin(), 0});
  }
  // A port needs an element, though no one will read it.
  if (countElements(getShape(result)) == 0)
    return b.broadcast(b.scalar(0, result), Shape(own.size(), 1));
  if (getRuns(own) == getRuns(multiply(own)))
    return result;
  Shape shape(getShape(result));
  Value flat = reshapeTo(b, result, multiply(own));
  auto padded = b.ignoreRanges();
  return b.reshape(
      padAxis(b, flat, 0, 0, countElements(shape) - getShape(flat)[0]), shape);
}

Value Ranges::getCounts(NodeBuilder &b) {
  sizes.counts = std::ssize(returned);
  return returned.empty() ? nullptr : makeVector(b, returned);
}

void Ranges::finish() {
  if (sizes.dimensions.empty() && sizes.counts == 0)
    return;
  applyMasks();
  Builder builder(model.getContext());
  Block &body = model.front();
  SmallVector<DictionaryAttr> attributes;
  model.getAllArgAttrs(attributes);
  auto complete = [&](const Hidden &hidden, StringRef name) {
    if (!hidden.argument)
      return;
    Value argument = hidden.argument;
    argument.setType(cast<ShapedType>(argument.getType()).clone(hidden.size));
    attributes.push_back(builder.getDictionaryAttr(
        NamedAttribute(kNameAttr, builder.getStringAttr(name))));
  };
  complete(values, kExtentsInput);
  complete(masks, "convc.masks");
  model.setType(
      builder.getFunctionType(body.getArgumentTypes(), model.getResultTypes()));
  model.setAllArgAttrs(attributes);
  sizes.attachTo(cast<ModuleOp>(model->getParentOp()));
}
