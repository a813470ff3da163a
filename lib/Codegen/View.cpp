//===- View.cpp - Tensors as a kernel sees them ---------------------------===//

#include "convc/Codegen/View.h"

using namespace convc;
using namespace convc::codegen;

Lanes codegen::getLanes(const Coords &first, int64_t axis, int64_t width) {
  Lanes lanes(width, first);
  for (int64_t i = 1; i < width; ++i)
    lanes[i][axis] = first[axis] + i;
  return lanes;
}

Coords codegen::applyMap(mlir::AffineMap map, const Coords &at) {
  Coords mapped;
  for (mlir::AffineExpr expr : map.getResults())
    mapped.push_back(graph::evaluateIndex<Index>(expr, at));
  return mapped;
}

Coords Cuboid::toOffsets(const Coords &at) const {
  Coords offsets;
  for (auto [index, first] : llvm::zip_equal(at, origin))
    offsets.push_back(index - first);
  return offsets;
}

Coords Cuboid::fromOffsets(const Coords &offsets) const {
  Coords at;
  for (auto [offset, first] : llvm::zip_equal(offsets, origin))
    at.push_back(first + offset);
  return at;
}

SmallVector<Predicate> View::getGuards(ArrayRef<Access> lanes) {
  return llvm::map_to_vector(lanes,
                             [](const Access &lane) { return lane.guard; });
}

Lanes View::getPositions(ArrayRef<Access> lanes) {
  return Lanes(
      llvm::map_range(lanes, [](const Access &lane) { return lane.at; }));
}

View::Order View::getOrder() const {
  int64_t axis = std::max<int64_t>(std::ssize(shape) - 1, 0);
  while (axis > 0 && shape[axis] == 1)
    --axis;
  return {axis, axis};
}

Predicate View::getBounds(const Coords &at, bool) const {
  return Predicate::within(at, shape);
}

Val View::read(ArrayRef<Access> lanes, Type type) const {
  int64_t width = std::ssize(lanes);
  if (llvm::all_of(lanes,
                   [](const Access &lane) { return lane.guard.isNever(); }))
    return b.constant(0, kernel::withWidth(type, width));
  if (llvm::all_equal(lanes))
    return b.splat(readLanes(lanes.take_front(), type), width);
  return readLanes(lanes, type);
}

Val View::load(ArrayRef<Coords> lanes, Type type, const Predicate &guard,
               double fill) const {
  if (lanes.size() > 1 && llvm::all_equal(lanes))
    return b.splat(load(lanes.take_front(), type, guard, fill),
                   std::ssize(lanes));
  SmallVector<Access, 4> accesses;
  for (const Coords &at : lanes)
    accesses.push_back({at, guard && getBounds(at, /*write=*/false)});
  Val value = read(accesses, type);
  if (fill == 0 && getPadding().value_or(0) == 0)
    return value;
  auto inside = llvm::map_to_vector(accesses, [&](const Access &lane) {
    return getPadding() == fill ? lane.guard
                                : guard && Predicate::within(lane.at, shape);
  });
  return b.select(inside, value, value.of(fill));
}

void View::store(ArrayRef<Fragment> fragments) const {
  SmallVector<Access, 0> elements;
  Vals values;
  for (const Fragment &fragment : fragments)
    for (int64_t i = 0; i < std::ssize(fragment.lanes); ++i) {
      const Coords &at = fragment.lanes[i];
      elements.push_back({at, getBounds(at, /*write=*/true)});
      values.push_back(fragment.value[i]);
    }
  write(elements, values);
}

void View::write(ArrayRef<Access>, ArrayRef<Val>) const {
  llvm_unreachable("graph-place-views writes only through invertible views");
}
