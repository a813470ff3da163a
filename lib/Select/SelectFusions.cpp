//===- SelectFusions.cpp - Chooses the kernels that become one ------------===//
//
// A tensor that can stay inside a kernel has one reader, so those tensors link
// the kernels into trees, and a chain is a path in one. The paths that save the
// most time together follow from one walk up the trees.
//
//===----------------------------------------------------------------------===//

#include "convc/Select/Selector.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::selection;
using namespace mlir;
using fusion::Proposal;

/// Where local memory is slow, only a measurement can speak for tiles.
bool Selector::isEstimable(const Proposal &proposal) const {
  return proposal.kind != Proposal::Tiled || target.staging;
}

/// Returns the seconds that `proposal` saves.
double Selector::appraise(const Proposal &proposal) {
  std::optional<Ranked> measured = findTuned(proposal.kernel);
  if (!measured && !isEstimable(proposal))
    return 0;
  double apart = 0, estimatedApart = 0;
  bool areMeasured = measured.has_value();
  for (KernelOp member : proposal.members) {
    std::optional<Ranked> own = findTuned(member);
    double estimate = getFastest(member).seconds;
    apart += own ? own->seconds : estimate;
    estimatedApart += estimate;
    areMeasured &= own.has_value();
  }
  if (areMeasured)
    return apart - measured->seconds;
  // A measured time does not compare with an estimate. So unless all of them
  // are measured, the verdict is the one without a database.
  return apart * (1 - getFastest(proposal.kernel).seconds / estimatedApart);
}

/// Returns the chains of `gains` that do not overlap and save the most.
SmallVector<Selector::Gain> Selector::chooseChains(ArrayRef<Gain> gains) const {
  DenseMap<Operation *, SmallVector<const Gain *>> endingAt;
  DenseMap<Operation *, llvm::SmallSetVector<Operation *, 2>> children;
  for (const Gain &gain : gains) {
    ArrayRef<KernelOp> ops = gain.proposal->members;
    endingAt[ops.back()].push_back(&gain);
    for (auto [child, parent] : llvm::zip(ops, ops.drop_front()))
      children[parent].insert(child);
  }

  // The most that the tree under a kernel saves, and the path that ends there.
  DenseMap<Operation *, std::pair<double, const Gain *>> best;
  // Returns what the trees that hang from `path` save.
  auto saveAround = [&](ArrayRef<KernelOp> path) {
    double saving = 0;
    for (Operation *op : path)
      for (Operation *child : children.lookup(op))
        saving +=
            llvm::is_contained(path, child) ? 0 : best.lookup(child).first;
    return saving;
  };
  for (KernelOp op : kernels) {
    std::pair<double, const Gain *> own = {saveAround(op), nullptr};
    for (const Gain *gain : endingAt.lookup(op))
      if (double saving = gain->saving + saveAround(gain->proposal->members);
          saving > own.first)
        own = {saving, gain};
    best[op] = own;
  }

  // From the roots down, a chosen path rules out those that end inside it.
  SmallVector<Gain> chosen;
  for (Operation *op : llvm::reverse(kernels))
    if (const Gain *gain = best.lookup(op).second) {
      chosen.push_back(*gain);
      for (Operation *member : gain->proposal->members)
        best.erase(member);
    }
  return chosen;
}

SmallVector<Selector::Gain> Selector::chooseFusions() {
  SmallVector<Gain> chains, others;
  for (Proposal &proposal : proposals)
    if (double saving = appraise(proposal); saving > 0)
      (proposal.isChain() ? chains : others).push_back({&proposal, saving});

  SmallVector<Gain> chosen = chooseChains(chains);
  DenseSet<Operation *> taken;
  for (const Gain &gain : chosen)
    taken.insert_range(gain.proposal->members);
  for (const Gain &gain : others)
    if (llvm::none_of(gain.proposal->members, [&](KernelOp member) {
          return taken.contains(member);
        })) {
      taken.insert_range(gain.proposal->members);
      chosen.push_back(gain);
    }
  return chosen;
}

void Selector::explain(const Gain &gain) const {
  static constexpr const char *kReasons[] = {
      "is the last of {0} layers that meet in local memory",
      "computes the layer before it as it reads",
      "is one of {0} convolutions of one input",
      "writes {0} results from one epilogue"};
  const Proposal &proposal = *gain.proposal;
  explain(proposal.kernel,
          llvm::formatv(/*Validate=*/false, kReasons[proposal.kind],
                        proposal.members.size()) +
              llvm::formatv(": one kernel saves {0:F1} us", gain.saving * 1e6));
}

/// Lets each kernel, fused or not, write its codes in the other scales that its
/// readers want. Only the maps among `open` may go.
LogicalResult Selector::appendRescalings(ArrayRef<KernelOp> open) {
  DenseSet<Operation *> left(llvm::from_range, open);
  auto isOpen = [&](KernelOp map) { return left.contains(map); };
  for (Operation *op = &model.front().front(); op; op = op->getNextNode()) {
    auto producer = dyn_cast<KernelOp>(op);
    std::optional<Proposal> proposal =
        producer ? fusion::proposeRescaling(producer, isOpen) : std::nullopt;
    if (!proposal)
      continue;
    KernelOp kernel = proposal->kernel;
    if (failed(adopt(*proposal)))
      return failure();
    if (!cast<schedule::Schedule>(kernel.getScheduleAttr())
             .whyIllegal(getWorkload(kernel))
             .empty()) {
      proposal->reject();
      continue;
    }
    explain(kernel,
            "writes its codes in " + Twine(kernel.getNumResults()) + " scales");
    for (KernelOp member : proposal->members)
      left.erase(member);
    estimated.erase(kernel);
    proposal->accept();
    op = kernel;
  }
  return success();
}
