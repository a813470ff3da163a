//===- DerivedViews.cpp - Tensors that are read through others ------------===//

#include "convc/Codegen/Views.h"
#include "convc/Dialect/Graph/IR/Layout.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

namespace {
class MappedView : public View {
public:
  MappedView(KernelBuilder &b, ArrayRef<int64_t> shape, const View &source,
             AffineMap map, std::optional<double> fill)
      : View(b, shape), source(source), map(map), fill(fill) {}

  Order getOrder() const override {
    Order order = source.getOrder();
    return {graph::followAxis(map, shape, order.laneAxis),
            graph::followAxis(map, shape, order.itemAxis), order.width};
  }

  void write(ArrayRef<Access> elements, ArrayRef<Val> values) const override {
    source.write(mapAccesses(map, elements), values);
  }

  std::optional<Address> locate(ArrayRef<Access> lanes,
                                Type element) const override {
    // An address stands for zeros where its guard is false.
    if (fill && (*fill != 0 || source.getPadding()))
      return std::nullopt;
    return source.locate(toSource(lanes), element);
  }

protected:
  Accesses toSource(ArrayRef<Access> lanes) const {
    Accesses mapped = mapAccesses(map, lanes);
    if (fill)
      for (Access &lane : mapped)
        lane.guard =
            lane.guard && Predicate::within(lane.at, source.getShape());
    return mapped;
  }

  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    Accesses mapped = toSource(lanes);
    Val value = source.read(mapped, type);
    if (fill.value_or(0) == 0)
      return value;
    // The fill is part of this tensor; outside that, a read still gives zero.
    Val padding = value.of(fill.value_or(0));
    padding = b.select(getGuards(lanes), padding, value.of(0));
    return b.select(getGuards(mapped), value, padding);
  }

  const View &source;
  AffineMap map;
  std::optional<double> fill;
};

class BoundedView final : public MappedView {
public:
  using MappedView::MappedView;

  Predicate getBounds(const Coords &at, bool write) const override {
    return Predicate::within(at, shape) &&
           Predicate::within(applyMap(map, at), source.getShape());
  }
};

class GatherView final : public View {
public:
  GatherView(KernelBuilder &b, graph::GatherOp op, const View &source,
             const View &indices)
      : View(b, convc::getShape(op)), source(source), indices(indices),
        axis(op.getAxisAttr().getInt()), isElementwise(op.getElementwise()),
        indexType(graph::getScalarType(getElementType(op.getIndices()))) {}

  Order getOrder() const override {
    return isElementwise || indices.getShape().size() == 1 ? source.getOrder()
                                                           : View::getOrder();
  }

private:
  /// Returns the position along the axis that the index `at` names.
  Index pick(const Coords &at) const {
    int64_t extent = source.getShape()[axis];
    Val index = indices.load(at, indexType);
    Val zero = index.of(0), end = index.of(static_cast<double>(extent));
    Val negative = index.less(zero);
    index = negative.choose(index + end, index).max(zero);
    index = index.min(end.of(static_cast<double>(extent - 1))).to(b.getI32());
    return b.symbol(index.named("picked"), 0, extent - 1);
  }

  Coords broadcast(const View &operand, ArrayRef<Index> at) const {
    return applyMap(graph::getBroadcastMap(indexType.getContext(),
                                           operand.getShape(), shape),
                    Coords(at));
  }

  Coords toIndices(ArrayRef<Index> at) const {
    return isElementwise ? broadcast(indices, at)
                         : Coords(at.slice(axis, indices.getShape().size()));
  }

  Coords toSource(ArrayRef<Index> at, const Index &picked) const {
    if (isElementwise) {
      Coords moved = broadcast(source, at);
      moved[axis] = picked;
      return moved;
    }
    Coords moved(at.take_front(axis));
    moved.push_back(picked);
    llvm::append_range(moved, at.drop_front(axis + indices.getShape().size()));
    return moved;
  }

  Val readLanes(ArrayRef<Access> lanes, Type type) const override {
    Accesses mapped;
    Index picked;
    for (auto [i, lane] : llvm::enumerate(lanes)) {
      // Lanes that share a computed index can then share a load.
      if (i == 0 || toIndices(lane.at) != toIndices(lanes[i - 1].at))
        picked = pick(toIndices(lane.at));
      mapped.push_back({toSource(lane.at, picked), lane.guard});
    }
    return source.read(mapped, type);
  }

  const View &source, &indices;
  int64_t axis;
  bool isElementwise;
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

} // namespace

ViewPtr codegen::createMappedView(KernelBuilder &b, ArrayRef<int64_t> shape,
                                  const View &source, AffineMap map,
                                  std::optional<double> fill) {
  return std::make_unique<MappedView>(b, shape, source, map, fill);
}

ViewPtr codegen::createBoundedView(KernelBuilder &b, ArrayRef<int64_t> shape,
                                   const View &source, AffineMap map) {
  return std::make_unique<BoundedView>(b, shape, source, map, std::nullopt);
}

ViewPtr codegen::createGatherView(KernelBuilder &b, graph::GatherOp op,
                                  const View &source, const View &indices) {
  return std::make_unique<GatherView>(b, op, source, indices);
}

ViewPtr codegen::createConcatView(KernelBuilder &b, graph::ConcatOp op,
                                  ArrayRef<const View *> parts) {
  return std::make_unique<ConcatView>(b, op, parts);
}
