//===- FmaCore.cpp - Attention on any device ------------------------------===//
//
// Each member of a team has four keys of a step, and every so many vectors of
// the result's columns. So the weights pass through local memory.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"

#include "convc/Codegen/Views.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using namespace convc::schedule::attention;

namespace {
class FmaCore final : public Core {
public:
  explicit FmaCore(const Problem &problem);

  Rows multiplyKeys(const Index &step) override;
  Rows addValues(const Index &step, const Rows &weights, Rows sums) override;
  Vals combine(ArrayRef<Val> own, Join join) override {
    return teams.combine(b, own, join)();
  }

private:
  /// Returns four columns of a row of this head.
  Val load(const View &view, const Index &row, const Index &column) const {
    return view.load(getLanes({problem.head, row, column}, 2, lanes),
                     b.getF32());
  }

  const Problem &problem;
  KernelBuilder &b;
  int64_t tile, stepKeys;
  Teams teams;
};
} // namespace

FmaCore::FmaCore(const Problem &problem)
    : problem(problem), b(problem.launcher.b), tile(problem.schedule.getTile()),
      stepKeys(problem.schedule.getKeys()),
      teams{problem.schedule.getQueries() / tile,
            problem.schedule.getMembers(problem.launcher.target)} {
  teams.place(b, problem.item, /*membersFirst=*/true);
  lanes = 4;
  for (int64_t row = 0; row < tile; ++row)
    queries.push_back(problem.firstQuery + teams.team * tile + row);
  keys = {teams.member * lanes};
  for (int64_t first = 0; first < problem.op.width; first += stepKeys)
    columns.push_back(keys.front() + first);
}

Rows FmaCore::multiplyKeys(const Index &step) {
  const graph::Attention &op = problem.op;
  auto multiply = [&](const Index &part, Vals scores) {
    // What lies past the last query or key is never used, so it needs no guard.
    Vals own;
    for (int64_t i = 0; i < lanes; ++i)
      own.push_back(
          load(problem.keys,
               b.min(step * stepKeys + keys.front() + i, op.keys - 1, "key"),
               part * lanes));
    for (auto [score, row] : llvm::zip_equal(scores, queries)) {
      Val query = load(problem.queries, b.min(row, op.queries - 1, "query"),
                       part * lanes);
      for (int64_t i = 0; i < lanes; ++i) {
        Val key = b.pack(llvm::map_to_vector(own, [&](Val v) { return v[i]; }));
        score = (score + key * query[i]).named("product");
      }
    }
    return scores;
  };
  Vals zeros(tile, b.splat(b.constant(0, b.getF32()), lanes));
  return llvm::map_to_vector(
      b.loop(ceilDiv(op.depth, lanes), "part", zeros, multiply),
      [](Val score) { return Vals{score}; });
}

Rows FmaCore::addValues(const Index &step, const Rows &weights, Rows sums) {
  // The barrier of the next step's maxima comes before this is written again.
  Shape shape = {tile, teams.count, stepKeys + lanes};
  ViewPtr shared = createLocalView(
      b, shape, countElements(shape), b.getF32(), "weights",
      [&](const Coords &at) { return linearize<Index>(at, shape); });
  auto locate = [&](int64_t row, const Index &key) {
    return getLanes({row, teams.team, key}, 2, lanes);
  };
  Vals carried;
  for (int64_t row = 0; row < tile; ++row) {
    shared->store(Fragment{locate(row, keys.front()), weights[row].front()});
    llvm::append_range(carried, sums[row]);
  }
  b.barrier();

  carried =
      b.loop(teams.members, "part", carried, [&](const Index &part, Vals own) {
        Val *sum = own.begin();
        for (int64_t row = 0; row < tile; ++row) {
          Val weight = shared->load(locate(row, part * lanes), b.getF32());
          for (const Index &column : columns) {
            for (int64_t i = 0; i < lanes; ++i) {
              Index key = step * stepKeys + part * lanes + i;
              *sum = (*sum + load(problem.values, key, column) * weight[i])
                         .named("sum");
            }
            ++sum;
          }
        }
        return own;
      });
  for (auto [row, own] : llvm::enumerate(sums))
    own = Vals(ArrayRef(carried).slice(row * own.size(), own.size()));
  return sums;
}

std::unique_ptr<Core> attention::createFmaCore(const Problem &problem) {
  return std::make_unique<FmaCore>(problem);
}
