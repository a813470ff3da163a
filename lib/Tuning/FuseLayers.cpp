//===- FuseLayers.cpp - Computes a window inside the 1x1 after it ---------===//

#include "convc/Support/Provenance.h"
#include "convc/Tuning/Database.h"
#include "convc/Tuning/Network.h"

#include <map>

namespace convc::tuning {
#define GEN_PASS_DEF_FUSELAYERSPASS
#include "convc/Tuning/Passes.h.inc"
} // namespace convc::tuning

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;
using namespace mlir;

namespace {
struct FuseLayersPass : tuning::impl::FuseLayersPassBase<FuseLayersPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    std::map<Layer, double> estimates;
    auto estimate = [&](const Layer &layer) {
      auto [entry, isNew] = estimates.try_emplace(layer);
      if (isNew)
        entry->second = estimateFastest(layer, *target);
      return entry->second;
    };
    auto measure = [&](const Layer &layer) {
      return findTuned(getOperation(), getKey(layer, algorithm));
    };

    for (const Fusion &fusion : findFusions(
             getOperation(), *target, {algorithm, layout, storage, half})) {
      // A measured time does not compare with an estimate.
      std::optional<Entry> first = measure(fusion.first),
                           second = measure(fusion.second),
                           fused = measure(fusion.fused);
      if (first && second && fused
              ? fused->microseconds < first->microseconds + second->microseconds
              : estimate(fusion.fused) <
                    estimate(fusion.first) + estimate(fusion.second))
        apply(fusion);
    }
  }

  void apply(const Fusion &fusion) {
    inlineProducer(fusion.producer);
    StringRef reason =
        "computes the layer before it as it reads: that beats two kernels";
    if (explain)
      emitRemark(fusion.consumer->getLoc(), reason);
    addReason(fusion.consumer, reason);
  }
};
} // namespace
