//===- Emit.cpp - The online softmax --------------------------------------===//
//
// Each query has the greatest score so far, and two sums that are relative to
// it: of the exponentials, and of the values that those weigh. A step that
// raises the maximum scales both down. Their quotient at the end is the result.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"

#include "convc/Codegen/Views.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace convc;
using namespace convc::codegen;
using namespace convc::schedule;
using attention::Rows;

namespace {
class OnlineSoftmax {
public:
  OnlineSoftmax(const attention::Problem &problem, const Workload &workload,
                KernelViews &views);
  void generate();

private:
  Val finishScores(Val products, const Index &query, const Index &key);
  Val exponentiate(Val value) const;
  Vals runStep(const Index &step, ArrayRef<Val> carried);
  void store(const Rows &sums, ArrayRef<Val> totals);
  Rows getSums(ArrayRef<Val> carried) const;

  const attention::Problem &problem;
  graph::Attention op;
  KernelBuilder &b;
  KernelViews &views;
  bool isHalf;
  std::unique_ptr<attention::Core> core;
  /// The work-item's queries. The loop carries the maximum of each, then the
  /// total of each, and then the sums of each.
  int64_t rows;
};
} // namespace

OnlineSoftmax::OnlineSoftmax(const attention::Problem &problem,
                             const Workload &workload, KernelViews &views)
    : problem(problem), op(problem.op), b(problem.launcher.b), views(views),
      isHalf(workload.elementBits == 16),
      core(problem.schedule.isMatrix() ? attention::createMatrixCore(problem)
                                       : attention::createFmaCore(problem)),
      rows(std::ssize(core->queries)) {}

/// Applies the scale, the bias and the masks. A key past the last gets a score
/// of minus infinity.
Val OnlineSoftmax::finishScores(Val products, const Index &query,
                                const Index &key) {
  Lanes lanes =
      getLanes({problem.head, b.min(query, op.queries - 1, "query"), key}, 2,
               core->lanes);
  Vals arguments = {products};
  for (Value extra : op.scores.getExtras())
    arguments.push_back(
        views.get(extra, "mask")
            .load(applyMap(graph::getBroadcastMap(extra.getContext(),
                                                  getShape(extra),
                                                  getShape(op.scores)),
                           lanes),
                  graph::getScalarType(getElementType(extra))));
  Val scores = evaluateEpilogue(b, op.scores.getEpilogue(), arguments);
  auto exist = llvm::map_to_vector(
      lanes, [&](const Coords &at) { return Predicate::less(at[2], op.keys); });
  return b.select(exist, scores, scores.of(-HUGE_VAL)).named("score");
}

Val OnlineSoftmax::exponentiate(Val value) const {
  using mlir::arith::FastMathFlags;
  return b.get<mlir::math::ExpOp>(value, isHalf ? FastMathFlags::afn
                                                : FastMathFlags::none);
}

Rows OnlineSoftmax::getSums(ArrayRef<Val> carried) const {
  Rows sums;
  size_t each = core->columns.size();
  for (int64_t row = 0; row < rows; ++row)
    sums.emplace_back(carried.slice(2 * rows + row * each, each));
  return sums;
}

Vals OnlineSoftmax::runStep(const Index &step, ArrayRef<Val> carried) {
  Rows scores = core->multiplyKeys(step), sums = getSums(carried);
  Vals maxima, totals;
  for (int64_t row = 0; row < rows; ++row) {
    for (auto [score, key] : llvm::zip_equal(scores[row], core->keys))
      score = finishScores(score, core->queries[row],
                           step * problem.schedule.getKeys() + key);
    maxima.push_back(joinLanes(scores[row], &Val::max).max(carried[row]));
  }
  maxima = core->combine(maxima, &Val::max);

  for (int64_t row = 0; row < rows; ++row) {
    Val maximum = maxima[row].named("maximum");
    Val scale = exponentiate(carried[row] - maximum).named("scale");
    for (Val &score : scores[row])
      score = exponentiate(score - maximum).named("weight");
    // The members add their totals only at the end.
    totals.push_back(
        (carried[rows + row] * scale + joinLanes(scores[row], &Val::operator+))
            .named("total"));
    for (Val &sum : sums[row])
      sum = sum * scale;
  }

  llvm::append_range(maxima, totals);
  for (const Vals &row : core->addValues(step, scores, std::move(sums)))
    llvm::append_range(maxima, row);
  return maxima;
}

void OnlineSoftmax::store(const Rows &sums, ArrayRef<Val> totals) {
  // Each head is a group of channels, with room for the team's spare columns.
  graph::ConvShape space = op.mix.getConvShape();
  int64_t padded = core->columns.back().getMax() + core->lanes;
  space.channels = op.heads * padded;
  SmallVector<Fragment, 0> fragments;
  for (int64_t row = 0; row < rows; ++row) {
    Val scale = divide(op.softmax, totals[row].of(1), totals[row]);
    for (auto [sum, column] : llvm::zip_equal(sums[row], core->columns)) {
      Val result = sum * scale.named("scale");
      if (op.clearsNaNs())
        result = result.of(0)
                     .less(b.splat(totals[row], core->lanes))
                     .choose(result, result.of(0));
      Coords first = {0, problem.head * padded + column, 0, core->queries[row]};
      fragments.push_back({getLanes(first, kC, core->lanes), result});
    }
  }
  views.getOutput(op.mix, space, views.getResult(op.mix, space))
      .store(fragments);
}

void OnlineSoftmax::generate() {
  // A finite start leaves a step whose scores are all minus infinity with
  // weights of zero. If every step is so, the result is NaN, as a softmax's is.
  Vals carried(rows,
               b.constant(std::numeric_limits<float>::lowest(), b.getF32()));
  Val zero = b.constant(0, b.getF32());
  carried.append(rows, zero);
  carried.append(rows * core->columns.size(), b.splat(zero, core->lanes));
  carried = b.loop(
      ceilDiv(op.keys, problem.schedule.getKeys()), "step", carried,
      [&](const Index &step, const Vals &own) { return runStep(step, own); });
  store(getSums(carried),
        core->combine(ArrayRef(carried).slice(rows, rows), &Val::operator+));
}

void AttentionAttr::emit(const Workload &workload, const Launcher &launcher,
                         KernelViews &views) const {
  graph::Attention op = *workload.attention;
  KernelBuilder &b = launcher.b;
  int64_t blocks = ceilDiv(op.queries, getQueries());
  Launch launch{op.heads * blocks, getItems(launcher.target),
                /*synchronizes=*/true};
  launcher.run(launch, [&](const WorkItem &self) {
    Coords place = b.split(self.group, {op.heads, blocks}, {"head", "block"});
    // A contraction has its values as columns.
    const View &columns = views.get(op.mix.getRhs(), "values");
    const View &values = views.own(
        createMappedView(b, {op.heads, op.keys, op.width}, columns,
                         mlir::AffineMap::getPermutationMap(
                             ArrayRef<unsigned>{0, 2, 1}, getContext())));
    attention::Problem problem{launcher,
                               *this,
                               op,
                               views.get(op.scores.getLhs(), "queries"),
                               views.get(op.scores.getRhs(), "keys"),
                               values,
                               place[0],
                               place[1] * getQueries(),
                               self.item};
    OnlineSoftmax(problem, workload, views).generate();
  });
}
