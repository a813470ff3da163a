//===- Network.h - The layers of a graph ----------------------------------===//

#ifndef CONVC_TUNING_NETWORK_H
#define CONVC_TUNING_NETWORK_H

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Tuning/Layer.h"
#include "convc/Tuning/Passes.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace convc::tuning {

/// The convolutions, pools and means of a model that are kernels or stages.
using Layers = llvm::MapVector<Operation *, Layer>;

Layers describeLayers(mlir::func::FuncOp model, const Target &target,
                      const SelectSchedulesPassOptions &options);

/// Remembers the fastest recipe of each group, since a network repeats them.
class Estimates {
public:
  explicit Estimates(const Target &target) : target(target) {}

  const Ranked &get(const Group &group) {
    auto [entry, isNew] = fastest.try_emplace(group);
    if (isNew)
      entry->second = findFastest(group, target);
    return entry->second;
  }

private:
  const Target &target;
  std::map<Group, Ranked> fastest;
};

struct RankedLayout {
  std::string layout;
  double seconds;
};
/// Returns the layouts that `model` could have, the most promising first.
SmallVector<RankedLayout, 4> rankLayouts(mlir::func::FuncOp model,
                                         const Target &target,
                                         SelectSchedulesPassOptions options);
/// Returns the name under which a tuning database holds the layout of `model`.
std::string getNetworkKey(mlir::func::FuncOp model, const Target &target,
                          SelectSchedulesPassOptions options);

/// Operations that could be one kernel.
struct Fusion {
  enum Kind : uint8_t {
    /// Each is a stage that the next reads from local memory.
    Staged,
    /// A window, which the 1x1 convolution after it computes as it reads.
    Inlined,
    /// Convolutions of one input, as one with all their output channels.
    Merged
  } kind;
  SmallVector<Operation *, 3> ops;
  Group together;
};

/// Returns the fusions among `layers`. Some of them overlap.
std::vector<Fusion> findFusions(const Layers &layers, const Target &target,
                                const SelectSchedulesPassOptions &options);

/// Gives `recipe` to the operations of `group`.
void applyRecipe(ArrayRef<Operation *> ops, const Group &group,
                 const Recipe &recipe);
/// Leaves `producer` to be computed by its reader.
void inlineProducer(Operation *producer);

/// Returns whether `mergeSiblings` can join the two.
bool canMerge(graph::Conv2DOp first, graph::Conv2DOp second);
/// Replaces convolutions with slices of one, and returns that.
Operation *mergeSiblings(ArrayRef<Operation *> siblings);

} // namespace convc::tuning

#endif // CONVC_TUNING_NETWORK_H
