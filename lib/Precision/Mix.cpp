//===- Mix.cpp - The precision of each layer ------------------------------===//

#include "convc/Precision/Mix.h"

#include "Codes.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Provenance.h"

#include "llvm/Support/GlobPattern.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::precision;
using namespace mlir;

Expected<Rule> Rule::parse(StringRef text) {
  auto [glob, name] = text.rsplit('=');
  std::optional<Precision> precision = symbolizePrecision(name);
  if (glob.empty() || !precision)
    return makeError("--layer-precision: expected GLOB=f32, GLOB=f16 or "
                     "GLOB=int8, found {0}",
                     quote(text));
  return Rule{glob.str(), *precision};
}

FailureOr<Requests> precision::findRequests(func::FuncOp model,
                                            ArrayRef<Rule> rules) {
  Requests requests;
  for (Operation &op : model.front().without_terminator())
    if (std::optional<Precision> own = getPrecision(&op);
        own && !isa<UnknownLoc>(op.getLoc()))
      requests[op.getLoc()] = *own;

  for (const Rule &rule : rules) {
    // A name as it stands matches too, though it may have brackets.
    auto glob = llvm::expectedToOptional(llvm::GlobPattern::create(rule.glob));
    bool matches = false;
    StringRef example;
    for (Operation &op : model.front().without_terminator()) {
      std::optional<StringRef> name = getNodeName(op.getLoc());
      if (name && example.empty() && isa<ComputeOp, MatMulOp>(op))
        example = *name;
      if (name && (name == rule.glob || (glob && glob->match(*name)))) {
        requests[op.getLoc()] = rule.precision;
        matches = true;
      }
    }
    if (!matches)
      return emitError(UnknownLoc::get(model.getContext()))
             << "--layer-precision " << quote(rule.glob) << " matches no node"
             << (example.empty() ? "" : "; one is named " + quote(example));
  }
  return requests;
}

static std::optional<Precision> choose(Operation *op, const Requests &requests,
                                       const Mix &mix) {
  std::optional<Precision> widest;
  for (Location place : splitLocations(op->getLoc()))
    if (auto request = requests.find(place); request != requests.end())
      widest = std::max(widest, std::optional(request->second));
  if (widest)
    return widest;
  if (auto chosen = mix.layers.find(describeLocation(op->getLoc()));
      chosen != mix.layers.end())
    return chosen->second;
  if (mix.integers && gainsFromIntegers(op) && !getPrecision(op))
    return Precision::Int8;
  return std::nullopt;
}

static void assign(func::FuncOp model, const Requests &requests,
                   const Mix &mix) {
  if (mix.calibration)
    mix.calibration->attachTo(model);
  for (Operation &op : model.front().without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    if (std::optional<Precision> precision = choose(&op, requests, mix))
      setPrecision(&op, *precision);
    // A view may have to be copied, and must then lose nothing.
    if (isa<ViewOp, GatherOp, ConcatOp>(op))
      for (Value operand : op.getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && getPrecision(source) == Precision::F32)
          setPrecision(&op, Precision::F32);
  }
}

namespace {
struct AssignPass : PassWrapper<AssignPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AssignPass)

  AssignPass(const Requests &requests, const Mix &mix)
      : requests(requests), mix(mix) {}
  void runOnOperation() override { assign(getOperation(), requests, mix); }

  const Requests &requests;
  const Mix &mix;
};
} // namespace

std::unique_ptr<Pass> precision::createAssignPass(const Requests &requests,
                                                  const Mix &mix) {
  return std::make_unique<AssignPass>(requests, mix);
}
