//===- TopK.cpp - The greatest elements of each row -----------------------===//

#include "Parameters.h"

#include "convc/Codegen/Distribution.h"

#include <numeric>

#define GET_ATTRDEF_CLASSES
#include "TopK/Attrs.h.inc"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using namespace mlir::arith;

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
  Keys(KernelBuilder &b, const Workload &workload, const View &input, Index row)
      : length(input.getShape()[1]),
        zeroBits(workload.input.type.isF16() && !workload.input.isComputed ? 13
                                                                           : 0),
        b(b), op(workload.op), input(input), row(std::move(row)) {}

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
  /// How many low bits are zero in every key: those that a half lacks.
  int64_t zeroBits;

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
  bool isFloat = key.isFloat();
  if (isFloat) {
    // Floats of one sign are in the order of their bits.
    constexpr int64_t kInfinity = 0x7f800000, kNaN = 0x7fc00000;
    Val bits = b.get<BitcastOp>(b.getI32(), key);
    Val size = b.get<AndIOp>(bits, bits.of(INT32_MAX >> zeroBits << zeroBits));
    key = bits.less(bits.of(0)).choose(size.of(0) - size, size);
    key = size.of(kInfinity).less(size).choose(size.of(kNaN), key);
  }
  if (cast<graph::TopKOp>(op).getLeast())
    key = key.of(isFloat ? 0 : -1) - key;
  return b.select(Predicate::less(position, length), key, getLeast())
      .named("key");
}

/// Returns how many of `length` keys come before `own`, the one at `position`.
/// `load` gives each with its position.
static Index findPlace(KernelBuilder &b, Val own, Val position, int64_t length,
                       function_ref<std::pair<Val, Val>(const Index &)> load) {
  auto count = [&](const Index &other, Vals ahead) {
    auto [key, at] = load(other);
    Val isAhead = b.get<OrIOp>(
        own.less(key), b.get<AndIOp>(key.equals(own), at.less(position)));
    return Vals{(ahead[0] + isAhead.choose(at.of(1), at.of(0))).named("place")};
  };
  // Neighbours share a load, and wait for it once.
  int64_t run = std::gcd(length, 4);
  auto countRun = [&](const Index &others, Vals ahead) {
    for (int64_t i : llvm::seq(run))
      ahead = count(others * run + i, ahead);
    return ahead;
  };
  return b.symbol(b.loop(length / run, "others", position.of(0), countRun)[0],
                  0, length - 1);
}

/// A digit has this many bits. Its histogram is read as a square.
static constexpr int64_t kDigitBits = 8, kBins = 1 << kDigitBits, kSide = 16;

namespace {
/// A radix selection. Each element is two words, its key and its distance from
/// the end of the row, so no two are equal. The digits of the least one that is
/// kept are found in turn, from the most significant.
class Selection {
public:
  Selection(KernelBuilder &b, const Keys &keys, Index item, int64_t items);

  /// Stores the greatest keys and their positions, in any order.
  void run(const View &kept, const View &positions);
  /// Runs `body` for each number below `count`, in the work-items in turn.
  void share(int64_t count, function_ref<void(const Index &)> body) const;

private:
  using Words = std::array<Val, 2>;
  int64_t getLast() const { return turns * items - 1; }
  /// Gives `body` the work-item's elements, a few at a time.
  void forEachRun(function_ref<void(ArrayRef<Words>)> body) const;
  Val increment(const View &counters, const Index &which) const;
  void whileSearching(function_ref<void()> body) const {
    b.when(Predicate::less(0, b.symbol(wanted, 0, keys.length)), body);
  }
  void countDigits(size_t word, Val shift);
  Val chooseDigit();

  KernelBuilder &b;
  const Keys &keys;
  Index item;
  int64_t items, turns;
  /// The work-item's keys, if they fit in registers.
  Vals held;
  ViewPtr histogram, totals, chosen;
  /// The digits of the least element so far, and how many of the elements that
  /// begin with them are kept: zero once they all are, and the search is over.
  Words least;
  Val wanted;
};
} // namespace

Selection::Selection(KernelBuilder &b, const Keys &keys, Index item,
                     int64_t items)
    : b(b), keys(keys), item(std::move(item)), items(items),
      turns(ceilDiv(keys.length, items)),
      histogram(createLocalArray(b, kBins + 1, b.getI32(), "histogram")),
      totals(createLocalArray(b, kSide, b.getI32(), "totals")),
      chosen(createLocalArray(b, 2, b.getI32(), "chosen")) {
  constexpr int64_t kMaxHeld = 48;
  if (turns <= kMaxHeld)
    for (int64_t turn : llvm::seq(turns))
      held.push_back(keys.load(this->item + turn * items));
}

void Selection::share(int64_t count,
                      function_ref<void(const Index &)> body) const {
  b.loop(ceilDiv(count, items), "turn", [&](const Index &turn) {
    Index number = turn * items + item;
    b.when(Predicate::less(number, count), [&] { body(number); });
  });
}

void Selection::forEachRun(function_ref<void(ArrayRef<Words>)> body) const {
  constexpr size_t kRun = 4;
  auto getWords = [&](Val key, const Index &position) {
    return Words{key, b.materialize(Index(getLast()) - position)};
  };
  if (held.empty())
    return share(turns * items, [&](const Index &position) {
      body(getWords(keys.load(position), position));
    });
  for (size_t first = 0; first < held.size(); first += kRun) {
    SmallVector<Words> run;
    for (size_t i : llvm::seq(first, std::min(first + kRun, held.size())))
      run.push_back(getWords(held[i], item + static_cast<int64_t>(i) * items));
    body(run);
  }
}

/// Adds one to a counter, which must exist. Returns what it was.
Val Selection::increment(const View &counters, const Index &which) const {
  Value buffer = counters.find(Lanes{{0}}, b.getI32(), 0)->buffer;
  return {b, b.create<kernel::IncrementOp>(buffer, b.materialize(which))};
}

/// Counts one digit of the elements whose earlier digits are those of `least`.
void Selection::countDigits(size_t word, Val shift) {
  share(kBins, [&](const Index &bin) {
    histogram->store(Fragment{{{bin}}, b.materialize(0)});
  });
  b.barrier();
  Val earlier = b.get<ShLIOp>(shift.of(-kBins), shift);
  // The others are counted in a bin to spare, unless a whole run is of them.
  auto count = [&](ArrayRef<Words> run) {
    Vals matches, bins;
    for (Words words : run) {
      Val differing = b.get<XOrIOp>(words[word], least[word]);
      Val match = b.get<AndIOp>(differing, earlier).equals(shift.of(0));
      if (word > 0)
        match = b.get<AndIOp>(words[0].equals(least[0]), match);
      matches.push_back(match);
      bins.push_back(differing);
    }
    Val any = matches.front();
    for (Val match : llvm::drop_begin(matches))
      any = b.get<OrIOp>(any, match);
    b.when(any, [&] {
      for (auto [match, differing] : llvm::zip_equal(matches, bins)) {
        Val digit = b.get<AndIOp>(b.get<ShRSIOp>(differing, shift),
                                  shift.of(kBins - 1));
        Val bin = match.choose(digit.to(b.getI32()), b.materialize(kBins));
        increment(*histogram, b.symbol(bin.named("bin"), 0, kBins));
      }
    });
  };
  whileSearching([&] { forEachRun(count); });
  b.barrier();
}

/// Returns the greatest digit that the `wanted` elements all reach, and leaves
/// those that have it.
Val Selection::chooseDigit() {
  Val zero = b.materialize(0);
  auto add = [&](const Index &row) {
    Vals bins;
    for (int64_t i : llvm::seq(kSide))
      bins.push_back(histogram->load(Coords{row * kSide + i}, b.getI32()));
    totals->store(Fragment{{{row}}, joinLanes(bins, &Val::operator+)});
  };
  whileSearching([&] { share(kSide, add); });
  b.barrier();
  auto choose = [&](const Index &) {
    Val left = wanted;
    auto descend = [&](const View &counts, const Index &first) {
      Val found = zero, reached = zero, above = zero;
      for (int64_t i = kSide - 1; i > 0; --i) {
        reached = reached + counts.load(Coords{first + i}, b.getI32());
        Val isShort = reached.less(left);
        above = isShort.choose(reached, above);
        found = isShort.choose(found, found + zero.of(1));
      }
      left = left - above;
      return b.symbol(found, 0, kSide - 1);
    };
    Index row = descend(*totals, 0);
    Index digit = row * kSide + descend(*histogram, row * kSide);
    Val keepsAll = left.equals(histogram->load(Coords{digit}, b.getI32()));
    chosen->store(Fragment{{{0}}, b.materialize(digit)});
    chosen->store(Fragment{{{1}}, keepsAll.choose(zero, left)});
  };
  whileSearching([&] { share(1, choose); });
  b.barrier();
  Val digit =
      wanted.equals(zero).choose(zero, chosen->load(Coords{0}, b.getI32()));
  wanted = chosen->load(Coords{1}, b.getI32()).named("wanted");
  return digit;
}

void Selection::run(const View &kept, const View &positions) {
  int64_t count = kept.getShape()[0];
  wanted = b.materialize(count);
  least = {keys.getLeast(), b.materialize(0)};
  std::array<int64_t, 2> bits = {keys.getType().getIntOrFloatBitWidth(),
                                 llvm::Log2_64_Ceil(turns * items)};
  for (size_t word : llvm::seq(least.size())) {
    int64_t digits = ceilDiv(bits[word], kDigitBits);
    Type type = least[word].getType();
    auto narrow = [&](const Index &round, const Vals &carried) {
      std::tie(least[word], wanted) = std::pair(carried[0], carried[1]);
      Val shift = b.materialize((Index(digits - 1) - round) * kDigitBits)
                      .to(type)
                      .named("shift");
      countDigits(word, shift);
      // The first digit of a key counts from below zero, so it flips the sign.
      Val digit = b.get<ShLIOp>(chooseDigit().to(type), shift);
      return Vals{b.get<XOrIOp>(least[word], digit).named("least"), wanted};
    };
    int64_t rounds = digits - (word == 0 ? keys.zeroBits / kDigitBits : 0);
    Vals found = b.loop(rounds, "round", {least[word], wanted}, narrow);
    std::tie(least[word], wanted) = std::pair(found[0], found[1]);
  }

  Val none = b.materialize(0);
  share(1, [&](const Index &) { histogram->store(Fragment{{{0}}, none}); });
  b.barrier();
  auto reaches = [&](Words words, size_t word) {
    return b.get<CmpIOp>(CmpIPredicate::sge, words[word], least[word]);
  };
  auto keep = [&](Words words) {
    Lanes slot = {
        {b.symbol(increment(*histogram, 0).named("slot"), 0, count - 1)}};
    kept.store(Fragment{slot, words[0]});
    positions.store(Fragment{slot, b.materialize(getLast()) - words[1]});
  };
  forEachRun([&](ArrayRef<Words> run) {
    for (Words words : run)
      b.when(words[0].equals(least[0]).choose(reaches(words, 1),
                                              reaches(words, 0)),
             [&] { keep(words); });
  });
  b.barrier();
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
  // A kept key takes up to 12 bytes with its position.
  constexpr int64_t kShortRow = 256, kCounterBytes = 4 * (kBins + 2 * kSide);
  if (length <= kShortRow ||
      kCounterBytes + 12 * count > launcher.target.localMemoryBytes)
    return forEachVector(
        launcher, Cuboid::whole(input.getShape()), {1, 1, /*width=*/1},
        [&](const Lanes &lanes) {
          const Index &row = lanes[0][0];
          Keys keys(b, workload, input, row);
          Val own = keys.load(lanes[0][1]),
              position = b.materialize(lanes[0][1]);
          Index place =
              findPlace(b, own, position, length, [&](const Index &i) {
                return std::pair{keys.load(i), b.materialize(i)};
              });
          output.store(Fragment{{{row, place}}, position});
        },
        {"row", "position"});

  launcher.run({rows, items, /*synchronizes=*/true}, [&](const WorkItem &self) {
    Keys keys(b, workload, input, self.group);
    ViewPtr kept = createLocalArray(b, count, keys.getType(), "kept"),
            positions = createLocalArray(b, count, b.getI32(), "positions");
    Selection selection(b, keys, self.item, items);
    selection.run(*kept, *positions);
    auto load = [&](const Index &slot) {
      return std::pair{kept->load(Coords{slot}, keys.getType()),
                       positions->load(Coords{slot}, b.getI32())};
    };
    selection.share(count, [&](const Index &slot) {
      auto [own, position] = load(slot);
      output.store(Fragment{
          {{self.group, findPlace(b, own, position, count, load)}}, position});
    });
  });
}
