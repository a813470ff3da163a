//===- FuseLayers.cpp - Chooses the layers that share a kernel ------------===//
//
// A tensor that can stay inside a kernel has one reader, so those tensors link
// the layers into trees, and a fusion is a path in one. The paths that save the
// most time together follow from one walk up the trees.
//
//===----------------------------------------------------------------------===//

#include "convc/Support/Provenance.h"
#include "convc/Tuning/Database.h"
#include "convc/Tuning/Network.h"

#include "llvm/Support/FormatVariadic.h"

namespace convc::tuning {
#define GEN_PASS_DEF_FUSELAYERSPASS
#include "convc/Tuning/Passes.h.inc"
} // namespace convc::tuning

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;
using namespace mlir;

/// Beside measured layers, an estimate of their fusion has to be this good.
static constexpr double kUnmeasuredPenalty = 1.2;

namespace {
/// A fusion, and the seconds that it saves.
struct Gain {
  const Fusion *fusion = nullptr;
  Recipe recipe;
  double saving = 0;
};

class Appraiser {
public:
  Appraiser(const Layers &layers, const Target &target)
      : layers(layers), target(target), estimates(target) {}
  Gain appraise(const Fusion &fusion);

private:
  std::optional<Ranked> measure(Operation *op, const Group &group) const {
    std::optional<Entry> entry = findTuned(op, getKey(group, "auto"));
    if (!entry || !whyUnfit(group, entry->recipe, target).empty())
      return std::nullopt;
    return Ranked{entry->recipe, entry->microseconds * 1e-6};
  }

  const Layers &layers;
  const Target &target;
  Estimates estimates;
};
} // namespace

Gain Appraiser::appraise(const Fusion &fusion) {
  std::optional<Ranked> together = measure(fusion.ops.back(), fusion.together);
  // Where local memory is slow, only a measurement can speak for stages.
  if (!together && ((fusion.kind == Fusion::Staged && !target.staging) ||
                    estimates.get(fusion.together).seconds == HUGE_VAL))
    return {};
  double apart = 0, expected = 0;
  bool isMeasured = false;
  for (Operation *op : fusion.ops) {
    Group alone = {layers.lookup(op)};
    std::optional<Ranked> measured = measure(op, alone);
    apart += (measured ? *measured : estimates.get(alone)).seconds;
    expected += together ? 0 : estimates.get(alone).seconds;
    isMeasured |= measured.has_value();
  }
  // A measured time does not compare with an estimate, but ratios do.
  if (!together) {
    together = estimates.get(fusion.together);
    together->seconds *=
        apart / expected *
        (isMeasured && fusion.kind != Fusion::Inlined ? kUnmeasuredPenalty : 1);
  }
  return {&fusion, together->recipe, apart - together->seconds};
}

/// Returns the paths of `gains` that do not overlap and save the most.
static SmallVector<const Gain *> choosePaths(const Layers &layers,
                                             ArrayRef<Gain> gains) {
  DenseMap<Operation *, SmallVector<const Gain *>> endingAt;
  DenseMap<Operation *, llvm::SmallSetVector<Operation *, 2>> children;
  for (const Gain &gain : gains) {
    ArrayRef<Operation *> ops = gain.fusion->ops;
    endingAt[ops.back()].push_back(&gain);
    for (auto [child, parent] : llvm::zip(ops, ops.drop_front()))
      children[parent].insert(child);
  }

  // The most that the tree under a layer saves, and the path that ends there.
  DenseMap<Operation *, std::pair<double, const Gain *>> best;
  auto saveAround = [&](ArrayRef<Operation *> path) {
    double saving = 0;
    for (Operation *op : path)
      for (Operation *child : children.lookup(op))
        saving +=
            llvm::is_contained(path, child) ? 0 : best.lookup(child).first;
    return saving;
  };
  for (Operation *op : llvm::make_first_range(layers)) {
    std::pair<double, const Gain *> own = {saveAround(op), nullptr};
    for (const Gain *gain : endingAt.lookup(op))
      if (double saving = gain->saving + saveAround(gain->fusion->ops);
          saving > own.first)
        own = {saving, gain};
    best[op] = own;
  }

  SmallVector<const Gain *> chosen;
  for (Operation *op : llvm::make_first_range(llvm::reverse(layers)))
    if (const Gain *gain = best.lookup(op).second) {
      chosen.push_back(gain);
      for (Operation *member : gain->fusion->ops)
        best.erase(member);
    }
  return chosen;
}

namespace {
struct FuseLayersPass : tuning::impl::FuseLayersPassBase<FuseLayersPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    SelectSchedulesPassOptions options = {algorithm, layout, storage, half};
    Layers layers = describeLayers(getOperation(), *target, options);
    std::vector<Fusion> fusions = findFusions(layers, *target, options);
    Appraiser appraiser(layers, *target);
    std::vector<Gain> paths, merges;
    for (const Fusion &fusion : fusions)
      if (Gain gain = appraiser.appraise(fusion); gain.saving > 0)
        (fusion.kind == Fusion::Merged ? merges : paths)
            .push_back(std::move(gain));

    DenseSet<Operation *> taken;
    for (const Gain *gain : choosePaths(layers, paths)) {
      taken.insert_range(gain->fusion->ops);
      apply(*gain);
    }
    for (const Gain &gain : merges)
      if (llvm::none_of(gain.fusion->ops,
                        [&](Operation *op) { return taken.contains(op); }))
        apply(gain);
  }

  void apply(const Gain &gain) {
    const auto &[kind, ops, together] = *gain.fusion;
    Operation *last = ops.back();
    std::string reason;
    if (kind == Fusion::Staged) {
      applyRecipe(ops, together, gain.recipe);
      reason = llvm::formatv(
          "is the last of {0} stages that meet in local memory", ops.size());
    } else if (kind == Fusion::Inlined) {
      inlineProducer(ops.front());
      reason = "computes the layer before it as it reads";
    } else {
      last = mergeSiblings(ops);
      reason =
          llvm::formatv("is one of {0} convolutions of one input", ops.size());
    }
    reason += llvm::formatv(": one kernel saves {0:F1} us", gain.saving * 1e6);
    if (explain)
      emitRemark(last->getLoc(), reason);
    addReason(last, reason);
  }
};
} // namespace
