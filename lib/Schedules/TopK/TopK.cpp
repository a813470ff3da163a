//===- TopK.cpp - The greatest elements of each row -----------------------===//

#include "Parameters.h"

#include "convc/Codegen/Distribution.h"

#define GET_ATTRDEF_CLASSES
#include "TopK/Attrs.h.inc"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;

#define GET_ATTRDEF_CLASSES
#include "TopK/Attrs.cpp.inc"

void schedule::registerTopK(ScheduleDialect &dialect) {
  dialect.add<TopKAttr>();
}

void TopKAttr::enumerate(const Workload &workload, const Request &,
                         Visit visit) {
  visitIfLegal(get(workload.op->getContext()), workload, visit);
}

StringRef TopKAttr::getName(const Workload &) const { return getMnemonic(); }

StringRef TopKAttr::whyIllegal(const Workload &workload) const {
  return isa<graph::TopKOp>(workload.op) ? "" : "it computes a top_k";
}

Dispatches TopKAttr::getFeatures(const Workload &workload) const {
  double rounds = 16;
  return {Features::stream(countTraffic(workload),
                           rounds * workload.target->costs["reduce.waits"])};
}

OperandLayouts TopKAttr::getOperandLayouts(const Workload &) const {
  return {.writesTexels = false};
}

namespace {
/// The elements of one row, as integers of which the greatest comes first.
class Keys {
public:
  Keys(KernelBuilder &b, graph::TopKOp op, const View &input, Index row)
      : length(input.getShape()[1]), b(b), op(op), input(input),
        row(std::move(row)) {}

  Type getType() const {
    Type element = getElementType(op->getOperand(0));
    return element.isInteger(64) ? element : b.getI32();
  }
  Val getLeast() const {
    return b.constant(real(graph::getLeastInteger(getType())), getType());
  }
  /// Past the end of the row, a key is the least.
  Val load(const Index &position) const;

  int64_t length;

private:
  KernelBuilder &b;
  Operation *op;
  const View &input;
  Index row;
};
} // namespace

Val Keys::load(const Index &position) const {
  Val key = input.load(Coords{row, position},
                       graph::getScalarType(getElementType(op->getOperand(0))));
  if (key.isFloat()) {
    // Floats of one sign are in the order of their bits.
    constexpr int64_t kInfinity = 0x7f800000;
    Val bits = b.get<mlir::arith::BitcastOp>(b.getI32(), key);
    Val size = b.get<mlir::arith::AndIOp>(bits, bits.of(INT32_MAX));
    key = bits.less(bits.of(0)).choose(size.of(0) - size, size);
    key = size.of(kInfinity).less(size).choose(size.of(INT32_MAX), key);
  }
  if (cast<graph::TopKOp>(op).getLeast())
    key = key.of(-1) - key;
  return b.select(Predicate::less(position, length), key, getLeast())
      .named("key");
}

static Val oneIf(KernelBuilder &b, Val condition) {
  return condition.choose(b.materialize(1), b.materialize(0));
}

/// Returns how many of `length` keys come before the one at `position`.
static Index findPlace(KernelBuilder &b, const Index &position, int64_t length,
                       function_ref<Val(const Index &)> loadKey) {
  Val own = loadKey(position);
  Vals ahead = b.loop(
      length, "other", b.materialize(0), [&](const Index &other, Vals count) {
        Val key = loadKey(other);
        Val isEarlier =
            oneIf(b, b.materialize(other).less(b.materialize(position)));
        Val isAhead =
            key.equals(own).choose(isEarlier, oneIf(b, own.less(key)));
        return Vals{(count[0] + isAhead).named("place")};
      });
  return b.symbol(ahead[0], 0, length - 1);
}

/// Returns the sum of the `own` vectors of the work-items before `item`, and
/// that of all `items`.
static std::pair<Val, Val> scan(KernelBuilder &b, Val own, const Index &item,
                                int64_t items) {
  int64_t width = own.getWidth(), run = std::min<int64_t>(items, 32);
  ViewPtr counts = createLocalArray(b, items * width, b.getI32(), "counts"),
          totals =
              createLocalArray(b, items / run * width, b.getI32(), "totals");
  auto slot = [&](const Index &i) { return getLanes({i * width}, 0, width); };
  // Adds those of `count` entries from `first` that come before `end`.
  auto add = [&](const View &array, const Index &first, int64_t count,
                 const Index &end) {
    return b.loop(count, "other", own.of(0), [&](const Index &i, Vals sum) {
      return Vals{sum[0] + array.load(slot(first + i), b.getI32(),
                                      Predicate::less(i, end))};
    })[0];
  };
  counts->store(Fragment{slot(item), own});
  b.barrier();
  b.when(Predicate::less(item, items / run), [&] {
    Index which = item % (items / run);
    totals->store(Fragment{slot(which), add(*counts, which * run, run, run)});
  });
  b.barrier();
  Val before = add(*totals, 0, items / run, item / run);
  before = before + add(*counts, item / run * run, run, item % run);
  return {before, add(*totals, 0, items / run, items / run)};
}

namespace {
/// A work-item's part in selecting from a row: a run of neighbouring keys.
class Selection {
public:
  Selection(KernelBuilder &b, const Keys &keys, const Index &item,
            int64_t items)
      : b(b), keys(keys), item(item), items(items),
        run(ceilDiv(keys.length, items)) {
    constexpr int64_t kMaxHeld = 48;
    if (run <= kMaxHeld)
      for (int64_t i : llvm::seq(run))
        held.push_back(keys.load(item * run + i));
  }

  /// Returns the least of the `count` greatest keys.
  Val findThreshold(int64_t count) const;
  /// Stores those keys and their positions, in the order of the row.
  void pack(Val threshold, const View &kept, const View &positions) const;

private:
  Vals forEachKey(Vals carried,
                  function_ref<Vals(Val, const Index &, Vals)> body) const {
    for (auto [i, key] : llvm::enumerate(held))
      carried = body(key, item * run + static_cast<int64_t>(i), carried);
    if (!held.empty())
      return carried;
    return b.loop(run, "i", carried, [&](const Index &i, Vals values) {
      return body(keys.load(item * run + i), item * run + i, std::move(values));
    });
  }

  KernelBuilder &b;
  const Keys &keys;
  Index item;
  int64_t items, run;
  /// The keys, if they fit in registers.
  Vals held;
};
} // namespace

Val Selection::findThreshold(int64_t count) const {
  Teams team{.count = 1, .members = items, .member = item};
  Val least = keys.getLeast(), zero = b.materialize(0);
  int bits = static_cast<int>(keys.getType().getIntOrFloatBitWidth());
  auto narrow = [&](const Index &, const Vals &range) {
    Val threshold = range[0], step = range[1];
    Vals tried = {threshold + step};
    for (int i = 0; i < 2; ++i)
      tried.push_back(tried.back() + step);
    Vals reached =
        forEachKey(Vals(3, zero), [&](Val key, const Index &, Vals counts) {
          for (auto [sum, bound] : llvm::zip_equal(counts, tried))
            sum = key.less(bound).choose(sum, sum + sum.of(1));
          return counts;
        });
    reached.push_back(zero);
    Val totals = team.combine(b, b.pack(reached), &Val::operator+)()[0];
    b.barrier();
    for (int64_t i : llvm::seq<int64_t>(3))
      threshold =
          totals[i].less(b.materialize(count)).choose(threshold, tried[i]);
    return Vals{threshold.named("threshold"),
                b.get<mlir::arith::ShRSIOp>(step, step.of(2))};
  };
  return b.loop(bits / 2, "round", {least, least.of(std::ldexp(1, bits - 2))},
                narrow)[0];
}

void Selection::pack(Val threshold, const View &kept,
                     const View &positions) const {
  // Of the keys that equal the threshold, the first fill the room that is left.
  auto tally = [&](Val key, const Index &, const Vals &counts) {
    return Vals{counts[0] + oneIf(b, threshold.less(key)),
                counts[1] + oneIf(b, key.equals(threshold))};
  };
  auto [before, total] = scan(
      b, b.pack(forEachKey(Vals(2, b.materialize(0)), tally)), item, items);
  int64_t count = kept.getShape()[0];
  Val none = b.materialize(count), room = (none - total[0]).named("room");
  forEachKey({before[0], before[1]},
             [&](Val key, const Index &position, const Vals &counts) {
               Val slot = counts[0] + counts[1].min(room);
               Val ifEqual = counts[1].less(room).choose(slot, none);
               slot = threshold.less(key).choose(
                   slot, key.equals(threshold).choose(ifEqual, none));
               Lanes at = {{b.symbol(slot.named("slot"), 0, count)}};
               kept.store(Fragment{at, key});
               positions.store(Fragment{at, b.materialize(position)});
               return tally(key, position, counts);
             });
}

void TopKAttr::emit(const Workload &workload, const Launcher &launcher,
                    KernelViews &views) const {
  KernelBuilder &b = launcher.b;
  auto op = cast<graph::TopKOp>(workload.op);
  const View &input = views.get(op.getInput(), "input");
  Output output = views.getOutput(op, workload.shape, views.get(op, "output"));
  int64_t rows = input.getShape()[0], length = input.getShape()[1],
          count = op.getCountAttr().getInt();
  int64_t items =
      getTeamItems(launcher.target, std::min<int64_t>(length / 4, 512));
  // A work-item's counts take 26 bytes, and a kept key 12 with its position.
  constexpr int64_t kShortRow = 256;
  if (length <= kShortRow ||
      26 * items + 12 * count > launcher.target.localMemoryBytes)
    return forEachVector(
        launcher, Cuboid::whole(input.getShape()), {1, 1, /*width=*/1},
        [&](const Lanes &lanes) {
          const Index &row = lanes[0][0], &position = lanes[0][1];
          Keys keys(b, op, input, row);
          Index place = findPlace(b, position, length,
                                  [&](const Index &i) { return keys.load(i); });
          output.store(Fragment{{{row, place}}, b.materialize(position)});
        },
        {"row", "position"});

  launcher.run({rows, items, /*synchronizes=*/true}, [&](const WorkItem &self) {
    Keys keys(b, op, input, self.group);
    ViewPtr kept = createLocalArray(b, count, keys.getType(), "kept"),
            positions = createLocalArray(b, count, b.getI32(), "positions");
    Selection selection(b, keys, self.item, items);
    selection.pack(selection.findThreshold(count), *kept, *positions);
    b.barrier();
    b.loop(ceilDiv(count, items), "turn", [&](const Index &turn) {
      Index slot = turn * items + self.item;
      b.when(Predicate::less(slot, count), [&] {
        Index place = findPlace(b, slot, count, [&](const Index &i) {
          return kept->load(Coords{i}, keys.getType());
        });
        output.store(Fragment{{{self.group, place}},
                              positions->load(Coords{slot}, b.getI32())});
      });
    });
  });
}
