//===- Candidates.cpp - The fused tiles that are worth ranking ------------===//
//
// A candidate is a tile, a work-group size and a schedule for each operation.
// The first two are enumerated. The operations hardly affect each other, so
// each then takes its own best schedule of a given style.
//
//===----------------------------------------------------------------------===//

#include "TileAndFuse.h"

#include "Products.h"

#include "convc/Dialect/Graph/IR/Kernels.h"

using namespace convc;
using namespace convc::schedule;
using namespace convc::schedule::fused;
using graph::ConvShape;

namespace {
/// How the products get their factors.
struct Style {
  /// Whether they may pass their weights through buffers.
  bool mayBuffer;
  /// Whether an input from global memory is first copied to local memory.
  bool promotes;
};

class Tiler {
public:
  Tiler(const Workload &root, Visit visit);
  void run();

private:
  bool isAffordable(const Steps &kernel) const;
  Schedule choose(const Step &step, const Steps &kernel, bool mayBuffer);
  void add(ArrayRef<int64_t> tile, int64_t items, Style style);

  const Workload &root;
  const Target &target;
  Visit visit;
  SmallVector<const Workload *> ops;
  /// The schedule of each operation that has no choice, or else null.
  SmallVector<Attribute> fixed;
  /// The products that read global memory.
  Shape promotable;
  /// The candidates of an operation, by all that they depend on. Many tilings
  /// give an operation the same box.
  std::map<std::tuple<Operation *, std::array<int64_t, 4>, int64_t, bool, bool>,
           std::vector<std::pair<Schedule, Work>>>
      candidates;
};
} // namespace

Tiler::Tiler(const Workload &root, Visit visit)
    : root(root), target(*root.target), visit(visit),
      ops(llvm::make_pointer_range(root.producers)) {
  ops.push_back(&root);
  for (const Workload *op : ops) {
    if (op->isProduct() && !op->input.isTile)
      promotable.push_back(std::ssize(fixed));
    Attribute &schedule = fixed.emplace_back();
    Workload alone = *op;
    alone.producers.clear();
    if (!op->isProduct())
      enumerateAll(alone, {}, [&](Schedule first) {
        schedule = schedule ? schedule : first;
      });
  }
}

/// Returns the fastest schedule of `step` that fits in the local memory that
/// the tiles leave, or null.
Schedule Tiler::choose(const Step &step, const Steps &kernel, bool mayBuffer) {
  const Workload &workload = step.workload;
  auto [entry, isNew] = candidates.try_emplace(
      {workload.op, workload.box, kernel.items, workload.input.isTile,
       mayBuffer && isFusedOnMatrixUnit(workload)});
  std::vector<std::pair<Schedule, Work>> &known = entry->second;
  if (isNew)
    enumerateAll(workload, {.mayBuffer = mayBuffer}, [&](Schedule schedule) {
      known.emplace_back(schedule, schedule.getWork(workload));
    });

  Schedule best;
  double least = HUGE_VAL;
  Features launch = kernel.getLaunch();
  int64_t limit = target.getLocalBytes(canUseMatrixUnit(workload));
  for (const auto &[schedule, work] : known) {
    Features features = launch;
    features.localBytes += work.localBytes;
    if (features.localBytes > limit)
      continue;
    addWork(workload, work, features);
    if (double seconds = estimateUnits(features, target); seconds < least) {
      least = seconds;
      best = schedule;
    }
  }
  return best;
}

/// Work that neighbours repeat is affordable only while the device has idle
/// units, and too few work-groups only while there is little work.
bool Tiler::isAffordable(const Steps &kernel) const {
  // Multiplications: without any repeated, and of one work-group.
  double needed = 0, each = 0;
  for (const Step &step : kernel.steps) {
    const ConvShape &shape = step.workload.shape;
    int64_t depth =
        isa<graph::NormalizeOp>(step.workload.op) ? 1 : shape.getDepth();
    needed += real(shape.getPixels() * shape.channels * depth);
    each += real(countElements(step.workload.box) * depth);
  }
  double groups = real(countElements(kernel.grid)),
         units = real(target.computeUnits);
  double little = isFusedOnMatrixUnit(*ops.front()) || isFusedOnMatrixUnit(root)
                      ? 8e6
                      : 1e6;
  double ofBusiestUnit = each * std::ceil(groups / units);
  return ofBusiestUnit <= 2.5 * needed / units + little &&
         groups <= 64 * units * (1 + needed / 2e9);
}

void Tiler::add(ArrayRef<int64_t> tile, int64_t items, Style style) {
  // The tiles come first, as if the products needed no memory of their own.
  ArrayRef<int64_t> promote =
      style.promotes ? ArrayRef(promotable) : ArrayRef<int64_t>();
  Steps kernel(root, items, fixed, promote);
  kernel.place(tile);
  if (kernel.localBytes > kernel.getLocalLimit() || kernel.cutsNorm() ||
      !isAffordable(kernel))
    return;
  SmallVector<Attribute> chosen;
  for (const Step &step : kernel.steps)
    if (!step.isCopy &&
        !chosen.emplace_back(step.schedule
                                 ? step.schedule
                                 : choose(step, kernel, style.mayBuffer)))
      return;
  auto schedule = TileAndFuseAttr::get(tile, items, chosen, promote);
  if (schedule.whyIllegal(root).empty())
    visit(schedule);
}

void Tiler::run() {
  const ConvShape &last = root.shape;
  bool hasMatrix = llvm::any_of(
      ops, [](const Workload *op) { return isFusedOnMatrixUnit(*op); });
  SmallVector<Style> styles = {{.mayBuffer = false, .promotes = true}};
  if (hasMatrix)
    styles.push_back({.mayBuffer = true, .promotes = true});
  if (!promotable.empty() && ops.size() > 1 &&
      !(hasMatrix && ops.front()->input.isPlanar))
    styles.push_back({.mayBuffer = hasMatrix, .promotes = false});
  Shape sizes = {128, 256, 512};
  if (target.maxWorkgroupSize < 512)
    sizes = {static_cast<int64_t>(
        llvm::bit_floor<uint64_t>(target.maxWorkgroupSize))};

  Shape heights = {1, 2, 4, 8, 16}, widths = {4, 8, 16, 32};
  // The pixels of a matrix may all be in one row.
  if (graph::isOverMatrices(root.op) && last.height == 1)
    widths.append({64, 128});
  // A norm has either every channel of few pixels, or every pixel.
  for (const Workload *op : ops)
    if (auto norm = dyn_cast<graph::NormalizeOp>(op->op)) {
      if (llvm::is_contained(norm.getAxes(), kW)) {
        heights = {last.height};
        widths = {last.width};
      } else if (op == &root && widths.size() > 1) {
        widths.insert(widths.begin(), {1, 2});
      }
    }
  for (int64_t rows : cutEvenly(last.height, heights))
    for (int64_t columns : cutEvenly(last.width, widths)) {
      bool isWhole = rows == last.height && columns == last.width;
      // Where the map allows, a tile is one to eight times as wide as high.
      if ((columns < rows && columns < last.width) ||
          (columns > 8 * rows && rows < last.height))
        continue;
      for (int64_t batch :
           isWhole ? cutEvenly(last.batch, {1, 2, 4}) : Shape{1})
        for (int64_t channels : cutEvenly(
                 last.channels, {16, 32, 64, 128, 256, 512, last.channels}, 16))
          for (int64_t items : sizes)
            for (Style style : styles)
              add({batch, channels, rows, columns}, items, style);
    }
}

void TileAndFuseAttr::enumerate(const Workload &workload,
                                const Request &request, Visit visit) {
  // A convolution alone gains from a promoted input, which is read once,
  // however many taps then share it.
  const ConvShape &shape = workload.shape;
  bool gainsAlone = request.isOpen() && !request.isQuick &&
                    workload.isProduct() && canUseMatrixUnit(workload) &&
                    shape.window.getTaps() > 1 &&
                    (shape.groups == 1 || shape.groups == shape.channels);
  if (!workload.enclosingItems && !workload.hasFurtherResults &&
      !request.isLastResort && (gainsAlone || !workload.producers.empty()))
    Tiler(workload, visit).run();
}
