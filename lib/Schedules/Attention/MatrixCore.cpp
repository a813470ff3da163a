//===- MatrixCore.cpp - Attention on the matrix unit ----------------------===//
//
// A wave holds its queries as fragments throughout, while keys and values pass
// through stages in local memory. A team is the lanes that hold one row of the
// sums. Which key is which column of the sums is ours to choose, so each member
// gets the scores that it needs as inputs of the next product, and the weights
// never leave their registers.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"

#include "convc/Codegen/Packed.h"
#include "convc/Codegen/Views.h"
#include "convc/Codegen/Warpgroup.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using namespace convc::schedule::attention;

/// The halves in one access, and along each side of one loaded matrix.
static constexpr int64_t kRun = 8;

namespace {
class MatrixCore final : public Core {
public:
  explicit MatrixCore(const Problem &problem);

  Rows multiplyKeys(const Index &step) override;
  Rows addValues(const Index &step, const Rows &weights, Rows sums) override;
  Vals combine(ArrayRef<Val> own, Join join) override;

private:
  ViewPtr createStages(int64_t length, bool isTransposed, StringRef name) const;
  void fetch(const View &source, const View &stages, const Index &step);
  void fetch(const Index &step);
  void storeFetched();
  Index place(const Index &holder, const Index &number) const;
  Val exchange(Val value, int64_t step) const;
  Vals loadBlock(const Coords &corner, bool isValues) const;
  void multiply(ArrayRef<Val> block, ArrayRef<Val> inputs, Rows &sums,
                int64_t first) const;
  Rows multiplyTogether(const Index &stage, ArrayRef<Vals> inputs,
                        bool isValues, Rows sums) const;
  Val packWeights(const Rows &weights, int64_t row, int64_t first) const;

  const Problem &problem;
  const graph::Attention &op;
  KernelBuilder &b;
  const Target &target;
  /// That of the sums.
  const FragmentLayout &layout;
  Type half;
  bool isWarpgroup;
  int64_t stepKeys, stageCount;
  /// The members of a team, and the vectors that each has of 16 columns.
  int64_t members, vectors;
  /// The queries that a lane has in one fragment.
  int64_t rowsEach;
  Index lane, member;
  ViewPtr keyStages, valueStages;
  /// For each run of products, a fragment for each `rowsEach` queries.
  SmallVector<Vals> queryFragments;
  /// What has been read into registers, and belongs in a stage.
  std::vector<std::pair<const View *, Fragment>> fetched;
  bool isAsynchronous = false;
};
} // namespace

MatrixCore::MatrixCore(const Problem &problem)
    : problem(problem), op(problem.op), b(problem.launcher.b),
      target(problem.launcher.target), layout(target.matrixSums),
      half(b.getOpBuilder().getF16Type()),
      isWarpgroup(problem.schedule.isWarpgroup()),
      stepKeys(problem.schedule.getKeys()),
      stageCount(countStages(problem.schedule, op)),
      members(layout.countLanes('n')), vectors(kFragment / members / 2),
      rowsEach(layout.countRegisters('m')) {
  int64_t tile = problem.schedule.getTile(), wave = layout.countLanes();
  Coords at =
      b.split(problem.item, {problem.schedule.getItems(target) / wave, wave},
              {"wave", "lane"});
  lane = at[1];
  member = layout.getLaneAlong('n', lane);
  lanes = 2;
  for (int64_t row = 0; row < tile; ++row)
    queries.push_back(problem.firstQuery +
                      (at[0] * tile + row) * layout.countLanes('m') +
                      layout.getLaneAlong('m', lane));
  auto list = [&](int64_t length, SmallVector<Index> &firsts) {
    for (int64_t first = 0; first < length; first += kFragment)
      for (int64_t i : llvm::seq(vectors))
        firsts.push_back(place(member, lanes * i) + first);
  };
  list(stepKeys, keys);
  list(problem.schedule.pad(op.width), columns);

  // Without half arithmetic, only the pool can hold an array of halves.
  b.placeLocals(0);
  keyStages = createStages(op.depth, false, "key_stages");
  // A register holds the values of two neighbouring keys.
  valueStages = createStages(problem.schedule.pad(op.width),
                             !target.loadsMatrices(), "value_stages");
  fetch(0);

  const FragmentLayout &inputs = target.matrixInputs;
  for (int64_t first = 0; first < op.depth; first += kFragment) {
    Vals &fragments = queryFragments.emplace_back();
    for (int64_t row = 0; row < tile; row += rowsEach) {
      Vals registers;
      for (int64_t reg : llvm::seq(inputs.countRegisters())) {
        Index query = b.min(queries[row + inputs.getRegisterAlong('m', reg)],
                            op.queries - 1, "query");
        Index product = inputs.locate<Index>('k', lane, reg) * lanes + first;
        registers.push_back(loadPacked(
            b, problem.queries,
            getLanes({problem.head, query, product}, 2, lanes), half));
      }
      fragments.push_back(b.pack(registers));
    }
    if (isWarpgroup)
      fragments = Warpgroup(b).pin(fragments);
  }
  storeFetched();
}

/// Returns which of 16 keys, or columns, is sum `number` of the member
/// `holder`.
Index MatrixCore::place(const Index &holder, const Index &number) const {
  const FragmentLayout &inputs = target.matrixInputs;
  if (inputs.countLanes('k') == 1)
    return holder * (lanes * vectors) + number;
  return inputs.getCoordinate('k', holder, number / lanes) * lanes +
         number % lanes;
}

ViewPtr MatrixCore::createStages(int64_t length, bool isTransposed,
                                 StringRef name) const {
  Shape shape = {stageCount, stepKeys, roundUp(length, kFragment)},
        stored = shape;
  if (isWarpgroup)
    return createLocalView(b, shape, countElements(shape), half, name,
                           [shape, this](const Coords &at) {
                             return at[0] * (shape[1] * shape[2]) +
                                    Warpgroup(b).place(
                                        ArrayRef(shape).drop_front(), kRun,
                                        at[1], at[2]);
                           });
  if (isTransposed)
    std::swap(stored[1], stored[2]);
  stored[2] = getPitch(stored[2]);
  return createLocalView(b, shape, countElements(stored), half, name,
                         [stored, isTransposed](Coords at) {
                           if (isTransposed)
                             std::swap(at[1], at[2]);
                           return linearize<Index>(at, stored);
                         });
}

/// Starts to fill a stage. What lies outside `source` becomes zeros.
void MatrixCore::fetch(const View &source, const View &stages,
                       const Index &step) {
  int64_t runs = stages.getShape()[2] / kRun,
          items = problem.schedule.getItems(target);
  SmallVector<Copy, 0> copies;
  for (int64_t first = 0; first < stepKeys * runs; first += items) {
    // A run that does not exist lies outside its stage, which a store checks.
    Index number = problem.item + first;
    Index row = number / runs, column = number % runs * kRun;
    Lanes from =
        getLanes({problem.head, step * stepKeys + row, column}, 2, kRun);
    Lanes to = getLanes({step % stageCount, row, column}, 2, kRun);
    std::optional<Copy> copy;
    if (!target.asyncCopy.empty())
      copy = Copy::find(source, from, {}, stages, to, half);
    if (copy)
      copies.push_back(*copy);
    else
      fetched.push_back({&stages, {to, source.load(from, b.getF32())}});
  }
  isAsynchronous |= !copies.empty();
  if (!copies.empty())
    b.when(Predicate::less(step * stepKeys, op.keys), [&] {
      for (const Copy &copy : copies)
        copy.start(b, 0);
    });
}

void MatrixCore::fetch(const Index &step) {
  fetch(problem.keys, *keyStages, step);
  fetch(problem.values, *valueStages, step);
  if (isAsynchronous)
    b.create<kernel::CommitOp>();
}

void MatrixCore::storeFetched() {
  for (const auto &[stages, fragment] : std::exchange(fetched, {}))
    stages->store(fragment);
}

/// Returns 16 x 16 halves of a stage, from `corner`, as fragments of weights.
/// The sum runs along the keys of values, and along the other axis of keys.
Vals MatrixCore::loadBlock(const Coords &corner, bool isValues) const {
  const View &stages = isValues ? *valueStages : *keyStages;
  StringRef name = isValues ? "value" : "key";
  auto locate = [&](const Index &key, const Index &column) -> Coords {
    return {corner[0], corner[1] + key, corner[2] + column};
  };
  if (target.loadsMatrices()) {
    // Each lane names a row of one of four matrices.
    Coords row = isValues
                     ? locate(lane % 16, lane / 16 * kRun)
                     : locate(lane / 16 * kRun + lane % 8, lane / 8 % 2 * kRun);
    Address run = *stages.find(getLanes(row, 2, kRun), half, 0);
    Val loaded = Val(b, b.create<kernel::LoadMatricesOp>(
                            kernel::withWidth(b.getI32(), 4), run.buffer,
                            b.materialize(run.offset), isValues))
                     .named(name);
    return {b.pack({loaded[0], loaded[1]}), b.pack({loaded[2], loaded[3]})};
  }

  const FragmentLayout &weights = target.matrixWeights;
  Vals fragments;
  for (int64_t first = 0; first < lanes * vectors;
       first += layout.countRegisters('n')) {
    Vals registers;
    for (int64_t reg : llvm::seq(weights.countRegisters())) {
      auto [holder, number] =
          layout.findHolder('n', weights.locate<Index>('n', lane, reg));
      Index own = place(holder, number + first),
            product = weights.locate<Index>('k', lane, reg) * lanes;
      registers.push_back(
          loadPacked(b, stages,
                     isValues ? getLanes(locate(product, own), 1, lanes)
                              : getLanes(locate(own, product), 2, lanes),
                     half));
    }
    fragments.push_back(b.pack(registers).named(name));
  }
  return fragments;
}

/// Adds the products of `inputs` with a `block` of a stage to the 16 columns of
/// `sums` from `first`.
void MatrixCore::multiply(ArrayRef<Val> block, ArrayRef<Val> inputs, Rows &sums,
                          int64_t first) const {
  int64_t count = layout.countRegisters();
  for (auto [row, input] : llvm::enumerate(inputs))
    for (auto [column, weights] : llvm::enumerate(block)) {
      // Returns the vector that has register `reg` of the fragment, and its
      // lane.
      auto find = [&](int64_t reg) -> std::pair<Val &, int64_t> {
        int64_t number =
            first / members +
            static_cast<int64_t>(column) * layout.countRegisters('n') +
            layout.getRegisterAlong('n', reg);
        return {sums[row * rowsEach + layout.getRegisterAlong('m', reg)]
                    [number / lanes],
                number % lanes};
      };
      Vals registers;
      for (int64_t reg : llvm::seq(count))
        registers.push_back(find(reg).first[find(reg).second]);
      Val sum = Val(b, b.create<kernel::MultiplyMatricesOp>(
                           b.pack(registers), input, weights, half))
                    .named("sum");
      for (int64_t reg : llvm::seq(count)) {
        auto [vector, own] = find(reg);
        vector = own == 0 ? b.pack({sum[reg], vector[1]})
                          : b.pack({vector[0], sum[reg]});
      }
    }
}

/// Returns `sums` plus a whole product of four waves. It has `inputs` for each
/// 16 of its sum.
Rows MatrixCore::multiplyTogether(const Index &stage, ArrayRef<Vals> inputs,
                                  bool isValues, Rows sums) const {
  // A vector of the unit's has both rows of four fragments.
  auto forEachPair = [&](function_ref<void(Val & pair)> visit) {
    forEachPosition(
        {std::ssize(sums) / rowsEach, std::ssize(sums.front()), rowsEach},
        [&](ArrayRef<int64_t> at) {
          visit(sums[at[0] * rowsEach + at[2]][at[1]]);
        });
  };
  Vals held, registers;
  forEachPair([&](Val &pair) {
    registers.append({pair[0], pair[1]});
    if (std::ssize(registers) == Warpgroup::kSums)
      held.push_back(b.pack(std::exchange(registers, {})));
  });

  Warpgroup unit(b);
  held = unit.arrive(std::move(held));
  const View &stages = isValues ? *valueStages : *keyStages;
  int64_t swizzle = Warpgroup::getSwizzle(stages.getShape().back() / kRun);
  for (auto [part, fragments] : llvm::enumerate(inputs)) {
    int64_t first = static_cast<int64_t>(part) * kFragment;
    Coords corner = {stage, isValues ? first : 0, isValues ? 0 : first};
    size_t each = held.size() / fragments.size();
    for (auto [row, fragment] : llvm::enumerate(fragments))
      unit.multiply(MutableArrayRef(held).slice(row * each, each), {fragment},
                    *stages.find(getLanes(corner, 2, kRun), half, 0), half,
                    {.pitch = stepKeys * swizzle / 2,
                     .weightSwizzle = swizzle,
                     .isTransposed = isValues});
  }
  unit.commit();
  held = unit.await(std::move(held), 0);

  int64_t next = 0;
  forEachPair([&](Val &pair) {
    Val vector = held[next / Warpgroup::kSums];
    pair = b.pack(
        {vector[next % Warpgroup::kSums], vector[next % Warpgroup::kSums + 1]});
    next += lanes;
  });
  return sums;
}

Rows MatrixCore::multiplyKeys(const Index &step) {
  if (isAsynchronous)
    b.create<kernel::AwaitOp>(0);
  if (isWarpgroup)
    Warpgroup(b).publish();
  // After the barrier, the stage of the step before is free to fill.
  b.barrier();
  if (stageCount > 1)
    fetch(step + 1);

  Rows scores(queries.size(),
              Vals(keys.size(), b.splat(b.constant(0, b.getF32()), lanes)));
  if (isWarpgroup)
    return multiplyTogether(step % stageCount, queryFragments,
                            /*isValues=*/false, scores);
  for (auto [part, inputs] : llvm::enumerate(queryFragments))
    for (int64_t key = 0; key < stepKeys; key += kFragment)
      multiply(loadBlock({step % stageCount, key,
                          static_cast<int64_t>(part) * kFragment},
                         /*isValues=*/false),
               inputs, scores, key);
  return scores;
}

/// Returns `value` in the member whose number differs in the bit `step`.
Val MatrixCore::exchange(Val value, int64_t step) const {
  int64_t mask = 1;
  while (layout.getLaneAlong('n', mask) != step)
    mask *= 2;
  return {b, b.create<kernel::ExchangeOp>(value, b.materialize(mask))};
}

/// Returns the weights of 16 keys from `first`, as the fragment of inputs that
/// begins with query `row`.
Val MatrixCore::packWeights(const Rows &weights, int64_t row,
                            int64_t first) const {
  const FragmentLayout &inputs = target.matrixInputs;
  SmallVector<Vals> rows;
  for (const Vals &own : ArrayRef(weights).slice(row, rowsEach)) {
    Vals &held = rows.emplace_back();
    for (Val pair : ArrayRef(own).slice(first / kFragment * vectors, vectors))
      held.push_back(b.get<kernel::PackHalvesOp>(pair));
    // Members that repeat each other's inputs put theirs together.
    for (int64_t step = 1; std::ssize(held) < inputs.countRegisters('k');
         step *= 2) {
      Predicate isFirst = Predicate::less(member / step % 2, 1);
      for (size_t i : llvm::seq(held.size())) {
        using mlir::arith::BitcastOp;
        Val other = b.get<BitcastOp>(
            b.getI32(), exchange(b.get<BitcastOp>(b.getF32(), held[i]), step));
        held.push_back(b.select(isFirst, other, held[i]));
        held[i] = b.select(isFirst, held[i], other);
      }
    }
  }
  Vals registers;
  for (int64_t reg : llvm::seq(inputs.countRegisters()))
    registers.push_back(rows[inputs.getRegisterAlong('m', reg)]
                            [inputs.getRegisterAlong('k', reg)]);
  return b.pack(registers);
}

Rows MatrixCore::addValues(const Index &step, const Rows &weights, Rows sums) {
  SmallVector<Vals> parts;
  for (int64_t key = 0; key < stepKeys; key += kFragment) {
    Vals &inputs = parts.emplace_back();
    for (int64_t row = 0; row < std::ssize(weights); row += rowsEach)
      inputs.push_back(packWeights(weights, row, key));
    if (isWarpgroup)
      inputs = Warpgroup(b).pin(inputs);
    for (int64_t column = 0; column < op.width && !isWarpgroup;
         column += kFragment)
      multiply(loadBlock({step % stageCount, key, column}, /*isValues=*/true),
               inputs, sums, column);
  }
  if (isWarpgroup)
    sums = multiplyTogether(step % stageCount, parts, /*isValues=*/true, sums);
  storeFetched();
  return sums;
}

Vals MatrixCore::combine(ArrayRef<Val> own, Join join) {
  Vals joined(own);
  for (int64_t step = 1; step < members; step *= 2)
    for (Val &value : joined)
      value = std::invoke(join, value, exchange(value, step));
  return joined;
}

std::unique_ptr<Core> attention::createMatrixCore(const Problem &problem) {
  return std::make_unique<MatrixCore>(problem);
}
