//===- Emit.cpp - The code of reductions and normalisations ---------------===//
//
// A team of work-items shares the reduced axes of one vector of the result.
//
//===----------------------------------------------------------------------===//

#include "Reduce.h"

#include "convc/Codegen/Distribution.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

namespace {
/// One work-item's part in reducing the input's `axes`.
class Reducer {
public:
  /// Each of `groups` runs of axis 1 is reduced by itself. With `joinsLanes`,
  /// a vector may lie along a reduced axis.
  Reducer(const OpEmitter &emitter, ArrayRef<int64_t> axes, int64_t groups = 1,
          bool joinsLanes = false);

  /// Runs `body` in each work-item. The result's vectors follow `order`.
  void run(View::Order order, function_ref<void()> body);

  /// Joins `transform(element, number)` over the reduced axes. The function
  /// that it returns gives the total.
  std::function<Vals()>
  reduce(Type type, double neutral, Join join,
         function_ref<Val(Val, const Index &)> transform = nullptr) const;
  Val sum(function_ref<Val(Val, const Index &)> transform = nullptr) const {
    return reduce(b.getF32(), 0, &Val::operator+, transform)()[0];
  }
  Val max() const { return reduce(b.getF32(), -HUGE_VAL, &Val::max)()[0]; }

  /// Visits this member's share of the reduced axes, carrying values along.
  Vals forEachElement(
      ArrayRef<Val> carried,
      function_ref<Vals(const Lanes &, const Index &, Vals)> body) const;

  /// Returns whether `forEachElement` has not gone past the end at `number`.
  Predicate exists(const Index &number) const {
    return Predicate::less(number, countElements(extents));
  }

  /// The elements that each result reduces.
  int64_t length;
  /// The team's vector, where the reduced axes begin.
  Lanes lanes;
  /// Whether that vector exists, and whether this member should store it.
  Predicate active, leads;

private:
  void sizeTeams(int64_t count, bool membersFirst);

  const OpEmitter &emitter;
  KernelBuilder &b;
  /// The reduced axes, with the input's fastest last, and their lengths in
  /// vectors.
  Shape axes, extents;
  int64_t groups;
  bool joinsLanes;
  /// The reduced axis that a vector lies along, and its lanes, if it has more
  /// than one.
  int64_t laneAxis = 0, width = 1;
  Teams teams;
};
} // namespace

Reducer::Reducer(const OpEmitter &emitter, ArrayRef<int64_t> reduced,
                 int64_t groups, bool joinsLanes)
    : emitter(emitter), b(emitter.b), axes(reduced), groups(groups),
      joinsLanes(joinsLanes) {
  View::Order order = emitter.input.getOrder();
  std::ranges::stable_partition(
      axes, [&](int64_t axis) { return axis != order.itemAxis; });
  for (int64_t axis : axes) {
    int64_t extent = emitter.input.getShape()[axis] / (axis == kC ? groups : 1);
    if (joinsLanes && axis == order.laneAxis &&
        axis == emitter.output.getView().getOrder().laneAxis) {
      laneAxis = axis;
      width = std::gcd(extent, order.width);
      extent /= width;
    }
    extents.push_back(extent);
  }
  length = countElements(extents) * width;
}

/// Chooses the teams for `count` vectors. They grow until the device or the
/// enclosing work-group is full, or their members are short of work.
void Reducer::sizeTeams(int64_t count, bool membersFirst) {
  const Target &target = emitter.target;
  // A few long norms have only a few compute units, and so fill those.
  int64_t vectors = countElements(extents);
  bool isLong = joinsLanes && vectors >= 4096 && count <= target.computeUnits;
  int64_t items = getTeamItems(target, isLong ? 1024 : 256);
  int64_t wanted = target.computeUnits * target.lanesPerUnit * 8;
  if (emitter.enclosing) {
    items = emitter.enclosing->items;
    wanted = items / 2 + 1;
  }
  int64_t members = 1;
  while (
      items % (2 * members) == 0 && members * 8 <= vectors &&
      (count * members < wanted || (membersFirst && members < target.waveSize)))
    members *= 2;
  teams.members = members;
  teams.count =
      emitter.enclosing ? items / members : std::min(items / members, count);
}

void Reducer::run(View::Order order, function_ref<void()> body) {
  order.itemAxis = emitter.input.getOrder().itemAxis;
  Cuboid kept =
      emitter.enclosing ? emitter.box : Cuboid::whole(emitter.input.getShape());
  // The distance between two results along each axis.
  Shape steps(kept.extents.size(), 1);
  for (int64_t axis : axes) {
    if (axis == kC && groups > 1) {
      steps[kC] = emitter.input.getShape()[kC] / groups;
      kept.extents[kC] = ceilDiv(kept.extents[kC], steps[kC]);
    } else {
      kept.origin[axis] = 0;
      kept.extents[axis] = 1;
    }
  }
  VectorGrid grid(kept.extents, order,
                  llvm::is_contained(axes, order.laneAxis) ? 1 : order.width);

  // Neighbours in memory should be neighbours in the work-group.
  bool membersFirst = llvm::is_contained(axes, order.itemAxis);
  int64_t count = grid.getCount();
  sizeTeams(count, membersFirst);
  Launch launch = {.groups = ceilDiv(count, teams.count),
                   .items = teams.count * teams.members,
                   .synchronizes = teams.members > 1};
  emitter.run(launch, [&](const WorkItem &self) {
    teams.place(b, self.item, membersFirst);
    Index number = self.group * teams.count + teams.team;
    lanes = mapLanes(grid.locate(b, b.min(number, count - 1, "number")),
                     [&](Coords at) {
                       for (auto [index, step] : llvm::zip_equal(at, steps))
                         index = index * step;
                       return kept.fromOffsets(at);
                     });
    active = Predicate::less(number, count);
    leads = active && Predicate::less(teams.member, 1);
    body();
  });
}

Vals Reducer::forEachElement(
    ArrayRef<Val> carried,
    function_ref<Vals(const Lanes &, const Index &, Vals)> body) const {
  // One work-group has few work-items, so each keeps several loads in flight.
  int64_t steps = ceilDiv(countElements(extents), teams.members);
  int64_t most = emitter.enclosing ? 8 : joinsLanes ? 4 : 1;
  int64_t unrolled = ceilDiv(steps, ceilDiv(steps, most));
  auto visit = [&](const Index &step, Vals values) {
    for (int64_t i = 0; i < unrolled; ++i) {
      Index number = (step * unrolled + i) * teams.members + teams.member;
      Coords inner = delinearize(number, extents);
      Lanes elements = lanes;
      for (Coords &at : elements)
        for (auto [axis, index] : llvm::zip_equal(axes, inner))
          at[axis] = at[axis] + index * (axis == laneAxis ? width : 1);
      if (width > 1)
        elements = getLanes(elements.front(), laneAxis, width);
      values = body(elements, number, std::move(values));
    }
    return values;
  };
  return b.loop(ceilDiv(steps, unrolled), "step", carried, visit);
}

std::function<Vals()>
Reducer::reduce(Type type, double neutral, Join join,
                function_ref<Val(Val, const Index &)> transform) const {
  Val start = b.splat(b.constant(neutral, type), std::ssize(lanes) * width);
  Vals partial = forEachElement(
      start, [&](const Lanes &at, const Index &number, const Vals &total) {
        Val value = emitter.input.load(at, transform ? b.getF32() : type);
        if (transform)
          value = transform(value, number);
        // A read past the tensor gives zero, which only a plain sum can ignore.
        if (transform || neutral != 0 || groups > 1)
          value = b.select(exists(number), value, start);
        return Vals{std::invoke(join, total[0], value).named("total")};
      });
  if (width > 1)
    partial = {joinLanes(partial, join)};
  return teams.combine(b, partial, join);
}

/// Returns the first position of the maximum, or zero if all are NaN.
static std::function<Vals()> findMax(KernelBuilder &b, const Reducer &reducer) {
  Val largest = reducer.max();
  auto none = static_cast<double>(reducer.length);
  std::function<Vals()> getFirst = reducer.reduce(
      b.getI32(), none, &Val::min, [&](Val value, const Index &number) {
        Val found = value.equals(largest);
        Val position = b.splat(b.materialize(number), value.getWidth());
        return found.choose(position, position.of(none));
      });
  return [getFirst, none] {
    Val first = getFirst()[0];
    Val isFound = first.less(first.of(none));
    return Vals{isFound.choose(first, first.of(0))};
  };
}

/// Stores the team's vector of the result, whose axes are `kept` of the
/// input's.
static void generateReduce(const OpEmitter &emitter, graph::ReduceOp op,
                           const Reducer &reducer, ArrayRef<int64_t> kept) {
  Type type = op.getComputedType();
  double least =
      type.isInteger() ? real(graph::getLeastInteger(type)) : -HUGE_VAL;
  std::function<Vals()> getTotal;
  if (op.getKind() == graph::Reduction::ArgMax)
    getTotal = findMax(emitter.b, reducer);
  else if (op.getKind() == graph::Reduction::Max)
    getTotal = reducer.reduce(type, least, &Val::max);
  else if (op.getKind() == graph::Reduction::Product)
    getTotal = reducer.reduce(type, 1, static_cast<Join>(&Val::operator*));
  else
    getTotal = reducer.reduce(type, 0, &Val::operator+);

  emitter.b.when(reducer.leads, [&] {
    Val total = getTotal()[0].to(type);
    if (op.getKind() == graph::Reduction::Mean)
      total = average(op, total, reducer.length);
    Lanes lanes = mapLanes(reducer.lanes, [&](const Coords &at) {
      return Coords(
          llvm::map_range(kept, [&](int64_t axis) { return at[axis]; }));
    });
    // A reduced channel axis leaves one channel, in a texel of four.
    View::Order order = emitter.output.getView().getOrder();
    if (order.storesWhole && lanes.size() == 1) {
      lanes = getLanes(lanes[0], order.laneAxis, order.width);
      total = emitter.b.splat(total, order.width);
    }
    emitter.output.store(Fragment{lanes, total});
  });
}

static void emitReduce(const OpEmitter &emitter, graph::ReduceOp op) {
  Shape kept;
  for (int64_t axis : llvm::seq(getRank(op.getInput())))
    if (op.getKeep() || !llvm::is_contained(op.getAxes(), axis))
      kept.push_back(axis);
  // Vectors follow the input, which is most of the traffic, unless the result
  // takes only whole ones of its own.
  View::Order order = emitter.input.getOrder(),
              stored = emitter.output.getView().getOrder();
  if (stored.storesWhole)
    order.laneAxis = kept[stored.laneAxis];
  if (!getElementType(op.getInput()).isF32() ||
      op.getKind() == graph::Reduction::ArgMax)
    order.width = 4;
  Reducer reducer(emitter, op.getAxes());
  reducer.run(order, [&] { generateReduce(emitter, op, reducer, kept); });
}

static void generateNormalize(const OpEmitter &emitter, graph::NormalizeOp op,
                              const Reducer &reducer) {
  KernelBuilder &b = emitter.b;
  bool isSoftmax = op.getKind() == graph::Normalization::Softmax;
  Val centre;
  if (op.getKind() != graph::Normalization::Rms)
    centre =
        (isSoftmax ? reducer.max() : average(op, reducer.sum(), reducer.length))
            .named("centre");
  auto centred = [&](Val value) {
    if (!centre)
      return value;
    return isSoftmax ? b.get<mlir::math::ExpOp>(value - centre)
                     : value - centre;
  };
  Val total = reducer.sum([&](Val value, const Index &) {
    value = centred(value);
    return isSoftmax ? value : value * value;
  });
  Val scale = isSoftmax ? divide(op, total.of(1), total)
                        : b.get<mlir::math::RsqrtOp>(
                              average(op, total, reducer.length) +
                              total.of(op.getEpsilon().convertToFloat()));
  scale.named("scale");

  b.when(reducer.active, [&] {
    reducer.forEachElement(
        {}, [&](const Lanes &at, const Index &number, const Vals &) {
          Val value = centred(emitter.input.load(at, b.getF32())) * scale;
          b.when(reducer.exists(number),
                 [&] { emitter.output.store(Fragment{at, value}); });
          return Vals();
        });
  });
}

void ReduceAttr::emitOp(const Workload &workload,
                        const OpEmitter &emitter) const {
  auto op = dyn_cast<graph::NormalizeOp>(emitter.op);
  if (!op)
    return emitReduce(emitter, cast<graph::ReduceOp>(emitter.op));
  if (reduce::holdsRows(op))
    return reduce::emitRows(workload, emitter);
  Reducer reducer(emitter, op.getAxes(), op.getGroupsAttr().getInt(),
                  /*joinsLanes=*/true);
  reducer.run({emitter.output.getView().getOrder().laneAxis},
              [&] { generateNormalize(emitter, op, reducer); });
}
