//===- Rows.cpp - Normalises rows that fit in registers -------------------===//
//
// A team of work-items reads its row once, in whole vectors, and holds it while
// it finds the statistics. A row is a pixel of the iteration space.
//
//===----------------------------------------------------------------------===//

#include "Reduce.h"

#include "convc/Codegen/Distribution.h"
#include "convc/Dialect/Graph/IR/Kernels.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using graph::Normalization;

bool reduce::holdsRows(graph::NormalizeOp op) {
  if (graph::isOverMatrices(op))
    return true;
  int64_t length = countElements(op.getBlock());
  return op.getIterationSpace() && length <= graph::NormalizeOp::kMaxRow &&
         op.getBlock()[kC] == length && getShape(op)[kC] == length;
}

/// Returns the teams for `rows` of `vectors`. They grow until their members
/// hold few vectors, and further while the device or the work-group has room.
static Teams sizeTeams(const OpEmitter &emitter, int64_t rows, int64_t vectors,
                       int64_t width) {
  // Beyond this many members, joining their values takes another barrier.
  constexpr int64_t kCheapMembers = 16;
  const Target &target = emitter.target;
  int64_t items = getTeamItems(target, 128);
  int64_t wanted = target.computeUnits * target.lanesPerUnit * 2;
  if (emitter.enclosing) {
    items = emitter.enclosing->items;
    wanted = items / 2 + 1;
  }
  // Its vectors may take half of a member's registers, or a quarter if each
  // element has a load and a guard of its own.
  int64_t share = emitter.space.channels % width == 0 ? 2 : 4;
  int64_t most =
      target.maxRegisters
          ? std::clamp<int64_t>(target.maxRegisters / share / width, 1, 8)
          : 8;
  int64_t members = 1;
  auto gains = [&] {
    if (members >= kCheapMembers)
      return vectors > most * members;
    return vectors > std::min<int64_t>(most, 4) * members ||
           (vectors > members && rows * members < wanted);
  };
  while (items % (2 * members) == 0 && gains())
    members *= 2;
  return {emitter.enclosing ? items / members : std::min(items / members, rows),
          members};
}

/// Normalises the row that `fragments` are this member's part of.
static void normalize(KernelBuilder &b, graph::NormalizeOp op,
                      const Teams &teams, MutableArrayRef<Fragment> fragments) {
  int64_t length = countElements(op.getBlock());
  // Joins `transform` of each element that exists, over the team.
  auto reduce = [&](Join join, double neutral,
                    function_ref<Val(Val)> transform) {
    Vals own;
    for (const auto &[lanes, value] : fragments) {
      auto exist = llvm::map_to_vector(lanes, [&](const Coords &at) {
        return Predicate::less(at[kC], length);
      });
      own.push_back(b.select(exist, transform(value), value.of(neutral)));
    }
    return teams.combine(b, joinLanes(own, join).named("total"), join)()[0];
  };
  auto getMean = [&](function_ref<Val(Val)> transform) {
    return average(op, reduce(&Val::operator+, 0, transform), length);
  };
  auto update = [&](function_ref<Val(Val)> transform) {
    for (Fragment &fragment : fragments)
      fragment.value = transform(fragment.value);
  };
  auto same = [](Val value) { return value; };

  Val scale;
  if (op.getKind() == Normalization::Softmax) {
    Val maximum = reduce(&Val::max, -HUGE_VAL, same).named("maximum");
    update(
        [&](Val value) { return b.get<mlir::math::ExpOp>(value - maximum); });
    scale = divide(op, maximum.of(1), reduce(&Val::operator+, 0, same));
  } else {
    if (op.getKind() == Normalization::Standard) {
      Val mean = getMean(same).named("mean");
      update([&](Val value) { return (value - mean).named("centred"); });
    }
    Val variance = getMean([](Val value) { return value * value; });
    scale = b.get<mlir::math::RsqrtOp>(
        variance + variance.of(op.getEpsilon().convertToFloat()));
  }
  update([&](Val value) { return value * scale.named("scale"); });
}

void reduce::emitRows(const Workload &workload, const OpEmitter &emitter) {
  KernelBuilder &b = emitter.b;
  const Cuboid &box = emitter.box;
  // The box of a tile includes the channels that pad it.
  int64_t width = workload.elementBits == 16 ? 8 : 4;
  Shape pixels = {box.extents[kN], 1, box.extents[kH], box.extents[kW]};
  int64_t rows = countElements(pixels),
          vectors = ceilDiv(box.extents[kC], width);
  Teams teams = sizeTeams(emitter, rows, vectors, width);
  Launch launch = {.groups = ceilDiv(rows, teams.count),
                   .items = teams.count * teams.members,
                   .synchronizes = teams.members > 1};
  emitter.run(launch, [&](const WorkItem &self) {
    // Neighbours in memory should be neighbours in the work-group.
    bool membersFirst = emitter.input.getOrder().itemAxis == kC;
    teams.place(b, self.item, membersFirst);
    Index row = self.group * teams.count + teams.team;
    Coords pixel = box.fromOffsets(
        b.split(b.min(row, rows - 1, "row"), pixels, {"n", "c", "y", "x"}));

    SmallVector<Fragment, 0> fragments;
    for (int64_t first = 0; first < vectors; first += teams.members) {
      pixel[kC] = (teams.member + first) * width;
      Lanes lanes = getLanes(pixel, kC, width);
      fragments.push_back({lanes, emitter.input.load(lanes, b.getF32())});
    }
    normalize(b, cast<graph::NormalizeOp>(emitter.op), teams, fragments);
    b.when(Predicate::less(row, rows),
           [&] { emitter.output.store(fragments); });
  });
}
