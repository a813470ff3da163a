//===- DerivedViews.cpp - Tensors that are read through others ------------===//

#include "convc/Codegen/Schedules.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

using Accesses = SmallVector<View::Access, 4>;

static Accesses applyMap(AffineMap map, ArrayRef<View::Access> lanes) {
  Accesses mapped;
  for (const View::Access &lane : lanes)
    mapped.push_back({applyMap(map, lane.at), lane.guard});
  return mapped;
}

namespace {
class MappedView final : public View {
public:
  MappedView(KernelBuilder &b, ArrayRef<int64_t> shape, const View &source,
             AffineMap map, std::optional<double> fill)
      : View(b, shape), source(source), map(map), fill(fill) {}

  Order getOrder() const override {
    // The innermost of our axes that moves the source's.
    auto follow = [&](int64_t sourceAxis) {
      for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis)
        if (shape[axis] > 1 && map.getNumResults() > 0 &&
            map.getResult(sourceAxis).isFunctionOfDim(axis))
          return axis;
      return View::getOrder().laneAxis;
    };
    Order order = source.getOrder();
    return {follow(order.laneAxis), follow(order.itemAxis), order.width};
  }

  void write(ArrayRef<Access> elements, ArrayRef<Val> values) const override {
    source.write(applyMap(map, elements), values);
  }

  std::optional<Address> locate(ArrayRef<Access> lanes,
                                Type element) const override {
    return fill ? std::nullopt : source.locate(applyMap(map, lanes), element);
  }

private:
  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    Accesses mapped = applyMap(map, lanes);
    if (fill)
      for (Access &lane : mapped)
        lane.guard =
            lane.guard && Predicate::within(lane.at, source.getShape());
    Val value = source.read(mapped, type);
    if (fill.value_or(0) == 0)
      return value;
    Val padding = value.of(fill.value_or(0));
    padding = b.select(getGuards(lanes), padding, value.of(0));
    return b.select(getGuards(mapped), value, padding);
  }

  const View &source;
  AffineMap map;
  std::optional<double> fill;
};

class GatherView final : public View {
public:
  GatherView(KernelBuilder &b, graph::GatherOp op, const View &source,
             const View &indices)
      : View(b, convc::getShape(op)), source(source), indices(indices),
        axis(op.getAxisAttr().getInt()),
        indexType(graph::getScalarType(getElementType(op.getIndices()))) {}

  Order getOrder() const override {
    return indices.getShape().size() == 1 ? source.getOrder()
                                          : View::getOrder();
  }

private:
  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    int64_t extent = source.getShape()[axis];
    size_t rank = indices.getShape().size();
    Accesses mapped;
    for (const Access &lane : lanes) {
      ArrayRef<Index> at = lane.at;
      Val index = indices.load(Coords(at.slice(axis, rank)), indexType);
      Val zero = index.of(0), end = index.of(static_cast<double>(extent));
      Val negative =
          b.get<arith::CmpIOp>(arith::CmpIPredicate::slt, index, zero);
      index = b.get<arith::SelectOp>(negative, index + end, index).max(zero);
      index = index.min(end.of(static_cast<double>(extent - 1))).to(b.getI32());

      Coords picked(at.take_front(axis));
      picked.push_back(b.symbol(index.named("picked"), 0, extent - 1));
      llvm::append_range(picked, at.drop_front(axis + rank));
      mapped.push_back({picked, lane.guard});
    }
    return source.read(mapped, type);
  }

  const View &source, &indices;
  int64_t axis;
  Type indexType;
};

class ConcatView final : public View {
public:
  ConcatView(KernelBuilder &b, graph::ConcatOp op, ArrayRef<const View *> parts)
      : View(b, convc::getShape(op)), parts(parts),
        axis(op.getAxisAttr().getInt()) {}

  Order getOrder() const override { return parts.back()->getOrder(); }

private:
  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    Val result;
    int64_t first = 0;
    for (const View *part : parts) {
      int64_t extent = part->getShape()[axis];
      Accesses mapped(lanes);
      for (Access &lane : mapped) {
        lane.at[axis] = lane.at[axis] - first;
        lane.guard = lane.guard && Predicate::within(lane.at[axis], extent);
      }
      Val value = part->read(mapped, type);
      result = result ? b.select(getGuards(mapped), value, result) : value;
      first += extent;
    }
    return result;
  }

  SmallVector<const View *> parts;
  int64_t axis;
};

class ComputedView final : public View {
public:
  ComputedView(KernelBuilder &b, graph::ComputeOp op,
               ArrayRef<const View *> operands)
      : View(b, convc::getShape(op->getResult(0))), op(op), operands(operands) {
  }

  Order getOrder() const override {
    for (const View *operand : operands)
      if (!isa<graph::MapOp>(op) || operand->getShape() == ArrayRef(shape))
        return operand->getOrder();
    return View::getOrder();
  }

private:
  /// Reads an operand that broadcasts to the result.
  Val readOperand(size_t i, ArrayRef<Access> lanes) const {
    const View &operand = *operands[i];
    Accesses mapped = applyMap(
        graph::getBroadcastMap(op->getContext(), operand.getShape(), shape),
        lanes);
    // Reads of a small operand are shared if they ignore the reader's guard.
    if (operand.getShape() != ArrayRef(shape))
      for (Access &lane : mapped)
        lane.guard = operand.getBounds(lane.at, /*write=*/false);
    return operand.read(
        mapped, graph::getScalarType(getElementType(op->getOperand(i))));
  }

  Val compute(ArrayRef<Access> lanes) const {
    Lanes positions = getPositions(lanes);
    if (auto pool = dyn_cast<graph::Pool2DOp>(op))
      return computePool(b, pool, *operands[0], positions);
    if (auto conv = dyn_cast<graph::Conv2DOp>(op))
      return computeDepthwise(b, conv, *operands[0], *operands[1], positions);
    return readOperand(0, lanes);
  }

  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    Vals arguments = {compute(lanes)};
    size_t extras = cast<graph::ComputeOp>(op).getExtras().size();
    for (size_t i = operands.size() - extras; i < operands.size(); ++i)
      arguments.push_back(readOperand(i, lanes));
    Val value = evaluateEpilogue(b, op->getRegion(0), arguments).to(type);
    return b.select(getGuards(lanes), value, value.of(0));
  }

  Operation *op;
  SmallVector<const View *> operands;
};
} // namespace

ViewPtr codegen::createMappedView(KernelBuilder &b, ArrayRef<int64_t> shape,
                                  const View &source, AffineMap map,
                                  std::optional<double> fill) {
  return std::make_unique<MappedView>(b, shape, source, map, fill);
}

ViewPtr codegen::createGatherView(KernelBuilder &b, graph::GatherOp op,
                                  const View &source, const View &indices) {
  return std::make_unique<GatherView>(b, op, source, indices);
}

ViewPtr codegen::createConcatView(KernelBuilder &b, graph::ConcatOp op,
                                  ArrayRef<const View *> parts) {
  return std::make_unique<ConcatView>(b, op, parts);
}

ViewPtr codegen::createComputedView(KernelBuilder &b, graph::ComputeOp op,
                                    ArrayRef<const View *> operands) {
  return std::make_unique<ComputedView>(b, op, operands);
}
