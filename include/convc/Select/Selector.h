//===- Selector.h - Chooses layouts, fusions and schedules ----------------===//

#ifndef CONVC_SELECT_SELECTOR_H
#define CONVC_SELECT_SELECTOR_H

#include "convc/Fusion/Proposals.h"
#include "convc/Select/Choices.h"
#include "convc/Select/Estimates.h"
#include "convc/Select/Memories.h"
#include "convc/Select/Packings.h"

namespace convc::selection {

struct RankedLayout {
  graph::Layout layout;
  double seconds;
};

/// The `select` pass, in two steps. The tuner takes only the first, to learn
/// what is worth measuring.
class Selector {
public:
  /// `options` must outlive it.
  Selector(mlir::func::FuncOp model, const Target &device,
           const SelectPassOptions &options);

  /// Gives every tensor the network's layout, and adds the fusions that could
  /// be made to the model.
  LogicalResult prepare();
  /// Keeps the best of those, and gives each kernel a schedule and each tensor
  /// its final memory.
  LogicalResult decide();

  // What `prepare` has found.

  /// The kernels, without those of the proposals.
  SmallVector<graph::KernelOp> kernels;
  std::vector<fusion::Proposal> proposals;
  std::string networkKey;
  /// The layout of most feature maps. If the cost model chose it, `layouts` has
  /// all that are possible, the most promising first.
  graph::Layout layout = graph::Layout::NCHW;
  SmallVector<RankedLayout, 4> layouts;

  bool sharesLaunches() const { return target.isPersistent; }
  const schedule::Workload &getWorkload(graph::KernelOp kernel) const {
    return workloads.at(kernel);
  }
  /// Returns the cost model's choice. If none is legal, it takes forever.
  Ranked getFastest(graph::KernelOp kernel);
  /// Returns the tuned schedule of `kernel`, if it has one that can be used.
  std::optional<Ranked> findTuned(graph::KernelOp kernel);

private:
  /// A proposal, and the seconds that it saves.
  struct Gain {
    fusion::Proposal *proposal;
    double saving;
  };

  // Selector.cpp
  LogicalResult analyze(graph::KernelOp kernel);
  LogicalResult adopt(const fusion::Proposal &proposal);
  double priceWeights(schedule::Schedule schedule,
                      const schedule::Workload &workload) const;
  SmallVector<Ranked> rank(graph::KernelOp kernel);
  std::string getKeyV1(graph::KernelOp kernel, graph::Layout layout) const;
  std::optional<Choice> findChoice(graph::KernelOp kernel);
  Expected<schedule::Schedule> check(const Choice &choice,
                                     graph::KernelOp kernel);
  LogicalResult chooseSchedule(graph::KernelOp kernel);
  void explain(Operation *op, const Twine &reason) const;

  // SelectLayouts.cpp
  double estimateSample(graph::Layout layout);
  LogicalResult chooseLayout();
  void refineLayout(Value tensor);

  // SelectFusions.cpp
  bool isEstimable(const fusion::Proposal &proposal) const;
  double appraise(const fusion::Proposal &proposal);
  SmallVector<Gain> chooseChains(ArrayRef<Gain> gains) const;
  SmallVector<Gain> chooseFusions();
  void explain(const Gain &gain) const;
  LogicalResult appendRescalings(ArrayRef<graph::KernelOp> open);

  mlir::func::FuncOp model;
  /// With the costs that the kernels will have, merged or not.
  Target target;
  const SelectPassOptions &options;
  Memories memories;
  /// Absent in a plan of one variant.
  std::optional<Packings> packings;
  Estimates estimates;
  /// The seconds that a schedule must save for each byte that it adds to the
  /// plan.
  double bytePrice = 0;
  std::map<Operation *, schedule::Workload> workloads;
  DenseMap<Operation *, int64_t> scratch;
  /// Whether the module's choices for kernels apply.
  bool isTuned = false;
  /// The kernels whose result is an output of the model, or would be.
  llvm::DenseSet<Operation *> returned;
  /// The kernels whose schedule is the cost model's.
  llvm::DenseSet<Operation *> estimated;
  /// The key of each structure.
  DenseMap<llvm::hash_code, std::string> keys;
};

} // namespace convc::selection

#endif // CONVC_SELECT_SELECTOR_H
