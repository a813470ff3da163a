//===- Distribution.cpp - Shares work among work-items --------------------===//

#include "convc/Codegen/Distribution.h"

#include "convc/Support/Exact.h"

#include "convc/Codegen/Views.h"

using namespace convc;
using namespace convc::codegen;

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

VectorGrid::VectorGrid(ArrayRef<int64_t> shape, View::Order order,
                       int64_t width)
    : order(order), width(shape.empty() ? 1 : width),
      axes(llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape)))) {
  std::ranges::stable_partition(
      axes, [&](int64_t axis) { return axis != order.itemAxis; });
  for (int64_t axis : axes)
    extents.push_back(ceilDiv(shape[axis], axis == order.laneAxis ? width : 1));
}

Lanes VectorGrid::locate(KernelBuilder &b, const Index &number,
                         ArrayRef<StringRef> names) const {
  static constexpr StringRef kAxisNames[] = {"n", "c", "y", "x"};
  if (names.empty() && axes.size() == std::size(kAxisNames))
    names = kAxisNames;
  auto ordered = llvm::map_to_vector(axes, [&](int64_t axis) {
    return names.empty() ? StringRef("at") : names[axis];
  });
  Coords first(axes.size());
  for (auto [axis, index] :
       llvm::zip_equal(axes, b.split(number, extents, ordered)))
    first[axis] = index * (axis == order.laneAxis ? width : 1);
  return getLanes(first, order.laneAxis, width);
}

void codegen::forEachVector(const Launcher &launcher, const Cuboid &box,
                            View::Order order,
                            function_ref<void(const Lanes &)> body,
                            ArrayRef<StringRef> names) {
  KernelBuilder &b = launcher.b;
  VectorGrid grid(box.extents, order, order.width);
  int64_t count = grid.getCount();
  // Small launches use small work-groups, to reach every compute unit.
  int64_t items = count < 256 * launcher.target.computeUnits ? 64 : 128;
  // In an enclosing work-group, any work-item may take any vector.
  items = launcher.enclosing
              ? 1
              : std::min({items, count, launcher.target.maxWorkgroupSize});
  launcher.run({ceilDiv(count, items), items}, [&](const WorkItem &self) {
    Index number = self.group * items + self.item;
    b.when(Predicate::less(number, count), [&] {
      Lanes offsets = grid.locate(b, b.min(number, count - 1, "number"), names);
      body(mapLanes(offsets,
                    [&](const Coords &at) { return box.fromOffsets(at); }));
    });
  });
}

//===----------------------------------------------------------------------===//
// Teams
//===----------------------------------------------------------------------===//

Val codegen::joinLanes(ArrayRef<Val> vectors, Join join) {
  Val joined = vectors.front();
  for (Val vector : vectors.drop_front())
    joined = std::invoke(join, joined, vector);
  Val total = joined[0];
  for (int64_t lane = 1; lane < joined.getWidth(); ++lane)
    total = std::invoke(join, total, joined[lane]);
  return total;
}

void Teams::place(KernelBuilder &b, const Index &item, bool membersFirst) {
  Coords at = membersFirst
                  ? b.split(item, {count, members}, {"team", "member"})
                  : b.split(item, {members, count}, {"member", "team"});
  team = at[membersFirst ? 0 : 1];
  member = at[membersFirst ? 1 : 0];
}

std::function<Vals()> Teams::combine(KernelBuilder &b, ArrayRef<Val> values,
                                     Join join, ArrayRef<Index> wanted) const {
  if (members == 1)
    return [own = Vals(values)] { return own; };
  int64_t width = values.front().getWidth(), size = std::ssize(values);
  Type type = values.front().getElementType();
  // Neighbouring teams access neighbouring banks, with four lanes at a time.
  int64_t run = width % 4 == 0 ? 4 : width;
  Shape shape = {size, members, count, width},
        stored = {size, width / run, members, count, run};
  std::shared_ptr<View> shared = createLocalView(
      b, shape, countElements(shape), type, "shared", [=](const Coords &at) {
        return linearize<Index>({at[0], at[3] / run, at[1], at[2], at[3] % run},
                                stored);
      });
  auto slot = [=, team = team](const Index &i, const Index &owner) {
    return getLanes({i, owner, team, 0}, 3, width);
  };
  auto publish = [&](ArrayRef<Val> own, const Index &owner) {
    for (int64_t i = 0; i < size; ++i)
      shared->store(Fragment{slot(i, owner), own[i]});
  };
  // Joins the values of `total` members, `step` apart.
  auto gather = [=, &b](ArrayRef<Index> numbers, const Index &first,
                        int64_t step, int64_t total) {
    Vals totals;
    for (const Index &i : numbers)
      totals.push_back(shared->load(slot(i, first), type));
    return b.loop(total - 1, "other", totals, [&](const Index &j, Vals joined) {
      for (auto [i, own] : llvm::zip_equal(numbers, joined)) {
        Val other = shared->load(slot(i, first + (j + 1) * step), type);
        own = std::invoke(join, own, other).named("total");
      }
      return joined;
    });
  };

  auto all = llvm::to_vector_of<Index, 4>(llvm::seq(size));
  publish(values, member);
  b.barrier();
  // A large team first folds into a few members, which costs one more barrier.
  int64_t few = members > 256 ? 32 : 8;
  int64_t left = members > 16 && members % few == 0 ? few : members;
  if (left < members) {
    b.when(Predicate::less(member, left), [&] {
      Index owner = member % left;
      publish(gather(all, owner, left, members / left), owner);
    });
    b.barrier();
  }
  return [=, numbers = wanted.empty() ? all : Coords(wanted)] {
    return gather(numbers, 0, 1, left);
  };
}

int64_t codegen::getTeamItems(const Target &target, int64_t wanted) {
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::min({std::max<int64_t>(wanted, 1), target.maxWorkgroupSize,
                target.localMemoryBytes / kItemBytes})));
}

ViewPtr codegen::createLocalArray(KernelBuilder &b, int64_t size, Type element,
                                  StringRef name) {
  return createLocalView(b, size, size, element, name,
                         [](const Coords &at) { return at[0]; });
}

Val codegen::divide(Operation *op, Val dividend, Val divisor) {
  Val quotient = dividend / divisor;
  auto division = Value(quotient).getDefiningOp<mlir::arith::DivFOp>();
  if (division && isExact(op))
    setExact(division);
  return quotient;
}

Val codegen::average(Operation *op, Val total, int64_t count) {
  auto length = static_cast<double>(count);
  return isExact(op) ? divide(op, total, total.of(length))
                     : total * (1 / length);
}
