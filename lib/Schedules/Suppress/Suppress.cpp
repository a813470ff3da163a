//===- Suppress.cpp - Non-maximum suppression -----------------------------===//

#include "Parameters.h"

#include "convc/Codegen/Distribution.h"

#define GET_ATTRDEF_CLASSES
#include "Suppress/Attrs.h.inc"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "Suppress/Attrs.cpp.inc"

void schedule::registerSuppress(ScheduleDialect &dialect) {
  dialect.add<SuppressAttr>();
}

void SuppressAttr::enumerate(const Workload &workload, const Request &,
                             Visit visit) {
  visitIfLegal(get(workload.op->getContext()), workload, visit);
}

StringRef SuppressAttr::getName(const Workload &) const {
  return getMnemonic();
}

StringRef SuppressAttr::whyIllegal(const Workload &workload) const {
  return isa<graph::SuppressOp>(workload.op) ? "" : "it computes a suppression";
}

Dispatches SuppressAttr::getFeatures(const Workload &workload) const {
  double rounds = real(getShape(workload.op->getResult(0)).back());
  return {Features::stream(countTraffic(workload),
                           rounds * workload.target->costs["reduce.waits"])};
}

OperandLayouts SuppressAttr::getOperandLayouts(const Workload &) const {
  return {.writesTexels = false};
}

/// Returns whether the intersection over union of two boxes exceeds `limit`.
static Val overlaps(Val first, Val second, float limit) {
  auto getArea = [](Val box) {
    Val height = box[2] - box[0];
    return height * (box[3] - box[1]);
  };
  Val low = first.max(second), high = first.min(second), zero = first[0].of(0);
  Val height = (high[2] - low[0]).max(zero);
  Val shared = (height * (high[3] - low[1]).max(zero)).named("shared_area");
  Val joined = getArea(first) - shared;
  joined = joined + getArea(second);
  return (joined.max(zero) * limit).less(shared);
}

void SuppressAttr::emit(const Workload &workload, const Launcher &launcher,
                        KernelViews &views) const {
  namespace arith = mlir::arith;
  KernelBuilder &b = launcher.b;
  auto op = cast<graph::SuppressOp>(workload.op);
  const View &scores = views.get(op.getScores(), "scores"),
             &boxes = views.get(op.getBoxes(), "boxes");
  Output output = views.getOutput(op, workload.shape, views.get(op, "output"));
  int64_t rows = scores.getShape()[0], length = scores.getShape()[1];
  int64_t items = getTeamItems(launcher.target, std::min<int64_t>(length, 256));
  constexpr int64_t kMaskBits = 31;
  int64_t each = ceilDiv(length, items), masks = ceilDiv(each, kMaskBits);

  launcher.run({rows, items, /*synchronizes=*/true}, [&](const WorkItem &self) {
    Teams team{.count = 1, .members = items, .member = self.item};
    Val none = b.materialize(length), worst = b.constant(-HUGE_VAL, b.getF32());
    auto loadBox = [&](const Index &position) {
      return boxes.load(getLanes({self.group, position, 0}, 2, 4), b.getF32());
    };
    // Carries the masks, the rounds that are done, and the position that was
    // taken last.
    auto take = [&](const Index &round, Vals carried) {
      Val last = carried.back(), best = worst, found = none;
      Val lastBox = loadBox(b.symbol(last, 0, length)).named("last_box");
      for (int64_t mask : llvm::seq(masks)) {
        auto visit = [&](const Index &bit, const Vals &values) {
          Index position = (bit + mask * kMaskBits) * items + self.item;
          Val here = b.materialize(position), zero = here.of(0);
          Val flag = b.get<arith::ShLIOp>(here.of(1), b.materialize(bit));
          Val isCovered = overlaps(lastBox, loadBox(position),
                                   op.getOverlap().convertToFloat());
          Val dropped = b.get<arith::OrIOp>(
              values[0],
              here.equals(last).choose(flag, isCovered.choose(flag, zero)));
          Val score = scores.load(Coords{self.group, position}, b.getF32(), {},
                                  -HUGE_VAL);
          score = b.get<arith::AndIOp>(dropped, flag)
                      .equals(zero)
                      .choose(score, worst);
          Val isBetter = values[1].less(score);
          return Vals{dropped.named("dropped"),
                      isBetter.choose(score, values[1]).named("best"),
                      isBetter.choose(here, values[2]).named("found")};
        };
        Vals next = b.loop(std::min(kMaskBits, each - mask * kMaskBits), "bit",
                           {carried[mask], best, found}, visit);
        std::tie(carried[mask], best, found) =
            std::tie(next[0], next[1], next[2]);
      }
      Val top = team.combine(b, best, &Val::max)()[0];
      Val taken =
          team.combine(b, best.equals(top).choose(found, none), &Val::min)()[0];
      b.when(Predicate::less(self.item, 1), [&] {
        output.store(Fragment{{{self.group, round}},
                              taken.less(none).choose(taken, taken.of(-1))});
      });
      carried.back() = taken;
      return carried;
    };
    Vals first(masks + 1, b.materialize(0));
    first.push_back(none);
    // Once a round finds no box, the later runs of rounds are empty.
    constexpr int64_t kRun = 16;
    int64_t count = op.getCountAttr().getInt();
    Val done =
        b.loop(ceilDiv(count, kRun), "run", first,
               [&](const Index &run, Vals carried) {
                 Val start = carried[masks],
                     left = (start.of(real(count)) - start).min(start.of(kRun));
                 Val isOver = b.get<arith::AndIOp>(start.of(0).less(start),
                                                   carried.back().equals(none));
                 Val rounds = isOver.choose(start.of(0), left).named("rounds");
                 carried[masks] = start + rounds;
                 return b.loop(b.symbol(rounds, 0, kRun), "round", carried,
                               [&](const Index &round, const Vals &own) {
                                 return take(run * kRun + round, own);
                               });
               })[masks];
    b.loop(ceilDiv(count, items), "turn", [&](const Index &turn) {
      Index place = turn * items + self.item;
      b.when(Predicate::less(b.symbol(done, 0, count), place + 1), [&] {
        output.store(Fragment{{{self.group, place}}, done.of(-1)});
      });
    });
  });
}
