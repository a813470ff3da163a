//===- Recur.cpp - All the steps of a recurrent layer ---------------------===//

#include "Parameters.h"

#include "convc/Codegen/Distribution.h"

#include "mlir/Dialect/Math/IR/Math.h"

#define GET_ATTRDEF_CLASSES
#include "Recur/Attrs.h.inc"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "Recur/Attrs.cpp.inc"

void schedule::registerRecur(ScheduleDialect &dialect) {
  dialect.add<RecurAttr>();
}

void RecurAttr::enumerate(const Workload &workload, const Request &,
                          Visit visit) {
  visitIfLegal(get(workload.op->getContext()), workload, visit);
}

StringRef RecurAttr::getName(const Workload &) const { return getMnemonic(); }

StringRef RecurAttr::whyIllegal(const Workload &workload) const {
  return isa<graph::RecurOp>(workload.op) ? "" : "it computes a recurrence";
}

Dispatches RecurAttr::getFeatures(const Workload &workload) const {
  double rounds = real(getShape(workload.op->getResult(0)).front());
  return {Features::stream(countTraffic(workload),
                           rounds * workload.target->costs["reduce.waits"])};
}

OperandLayouts RecurAttr::getOperandLayouts(const Workload &) const {
  return {.writesTexels = false};
}

/// Returns a unit's next states.
static Vals step(KernelBuilder &b, graph::RecurOp op, Val gates,
                 ArrayRef<Val> states) {
  auto tanh = [&](Val x) { return b.get<mlir::math::TanhOp>(x); };
  auto sigmoid = [&](int64_t gate) {
    Val one = gates[gate].of(1);
    return one / (one + b.get<mlir::math::ExpOp>(gates[gate] * -1));
  };
  switch (op.getCell()) {
  case graph::Cell::Tanh:
    return {tanh(gates)};
  case graph::Cell::Relu:
    return {gates.max(gates.of(0))};
  case graph::Cell::Gru: {
    Val update = sigmoid(0).named("update"), reset = sigmoid(1).named("reset");
    Val fresh = tanh(gates[3] + reset * gates[2]).named("fresh");
    return {fresh + update * (states[0] - fresh)};
  }
  case graph::Cell::Lstm: {
    Val kept = (sigmoid(2) * states[1]).named("kept"), fresh = tanh(gates[3]);
    Val cell = kept + sigmoid(0) * fresh;
    if (float clip = op.getClip().convertToFloat(); clip > 0)
      cell = cell.max(cell.of(-clip)).min(cell.of(clip));
    Val shown = tanh(cell.named("cell"));
    return {sigmoid(1) * shown, cell};
  }
  }
  llvm_unreachable("unknown cell");
}

void RecurAttr::emit(const Workload &workload, const Launcher &launcher,
                     KernelViews &views) const {
  KernelBuilder &b = launcher.b;
  auto op = cast<graph::RecurOp>(workload.op);
  const View &input = views.get(op.getInput(), "input"),
             &weights = views.get(op.getWeights(), "weights"),
             &initial = views.get(op.getInitial(), "initial");
  Output output = views.getOutput(op, workload.shape, views.get(op, "output"));
  ArrayRef<int64_t> shape = input.getShape();
  int64_t units = shape[3], gates = shape[4], held = getShape(op).back();

  int64_t most = getTeamItems(launcher.target, 1024);
  Teams teams{.count = std::min(units, most), .members = 1};
  while (2 * teams.members * teams.count <= most && 16 * teams.members <= units)
    teams.members *= 2;
  int64_t turns = ceilDiv(units, teams.count);

  Launch launch = {shape[1] * shape[2], teams.count * teams.members,
                   /*synchronizes=*/true};
  launcher.run(launch, [&](const WorkItem &self) {
    teams.place(b, self.item, /*membersFirst=*/false);
    Coords at = b.split(self.group, shape.slice(1, 2), {"layer", "sequence"});
    auto getUnit = [&](int64_t turn) {
      return teams.team + turn * teams.count;
    };
    Predicate leads = Predicate::less(teams.member, 1);
    ViewPtr hidden = createLocalArray(b, units, b.getF32(), "hidden");
    auto publish = [&](ArrayRef<Val> states) {
      b.when(leads, [&] {
        for (int64_t turn : llvm::seq(turns))
          hidden->store(Fragment{{{getUnit(turn)}}, states[turn * held]});
      });
      b.barrier();
    };
    auto multiply = [&](const Index &i, Vals sums) {
      Index read = i * teams.members + teams.member;
      Val state = hidden->load(Coords{read}, b.getF32());
      for (int64_t turn : llvm::seq(turns)) {
        Lanes row = getLanes({at[0], read, getUnit(turn), 0}, 3, gates);
        sums[turn] = sums[turn] + weights.load(row, b.getF32()) * state;
      }
      return sums;
    };

    Vals first;
    for (int64_t i : llvm::seq(turns * held))
      first.push_back(initial.load(
          Coords{at[0], at[1], getUnit(i / held), i % held}, b.getF32()));
    publish(first);
    b.loop(shape[0], "time", first, [&](const Index &time, const Vals &states) {
      Vals sums(turns, b.splat(b.constant(0, b.getF32()), gates)), next;
      sums = b.loop(ceilDiv(units, teams.members), "k", sums, multiply);
      // Combining has a barrier too, after which no one reads `hidden`.
      if (teams.members == 1)
        b.barrier();
      sums = teams.combine(b, sums, &Val::operator+)();
      for (int64_t turn : llvm::seq(turns)) {
        Coords unit = {time, at[0], at[1], getUnit(turn), 0};
        Val total =
            sums[turn] + input.load(getLanes(unit, 4, gates), b.getF32());
        Vals own = step(b, op, total.named("gates"),
                        ArrayRef(states).slice(turn * held, held));
        b.when(leads, [&] {
          output.store(Fragment{getLanes(unit, 4, held), b.pack(own)});
        });
        llvm::append_range(next, own);
      }
      publish(next);
      return next;
    });
  });
}
