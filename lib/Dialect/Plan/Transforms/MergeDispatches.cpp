//===- MergeDispatches.cpp - Many layers in one launch --------------------===//

#include "PersistentKernel.h"

#include "convc/Dialect/Plan/Transforms/Passes.h"
#include "convc/Support/Provenance.h"
#include "convc/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "llvm/ADT/StringSet.h"

namespace convc::plan {
#define GEN_PASS_DEF_MERGEDISPATCHESPASS
#include "convc/Dialect/Plan/Transforms/Passes.h.inc"
} // namespace convc::plan

using namespace convc;
using namespace convc::plan;
using namespace mlir;

/// The most tiles of a layer for each compute unit. A longer layer gains more
/// from work-groups of its own size than it pays for its launch.
static constexpr int64_t kMaxRounds = 2;
/// OpenCL promises this much for a kernel's parameters.
static constexpr int64_t kMaxParameterBytes = 1024;

/// The kernels of neighbouring layers.
using Sequence = SmallVector<func::FuncOp>;

static Sequence getSequence(ArrayRef<Layer> layers) {
  return llvm::map_to_vector(layers, std::mem_fn(&Layer::kernel));
}

namespace {
class Merging {
public:
  Merging(ModuleOp module, const Target &target)
      : target(target), symbols(module) {}
  void run(ProgramOp program);

private:
  std::optional<Layer> asLayer(DispatchOp dispatch) const;
  bool fits(ArrayRef<Layer> layers) const;
  Sequence findPeriod(ArrayRef<Layer> layers) const;
  int64_t findCut(ArrayRef<Layer> layers, ArrayRef<Sequence> known) const;
  Shape findCuts(ArrayRef<Layer> layers, std::vector<Sequence> known) const;
  void mergeAll(ArrayRef<Layer> layers);
  void merge(ArrayRef<Layer> layers);

  const Target &target;
  SymbolTable symbols;
  /// One for each merged kernel so far.
  std::vector<Sequence> sequences;
};
} // namespace

/// Returns how `dispatch` would run in a persistent kernel, if it is short
/// enough.
std::optional<Layer> Merging::asLayer(DispatchOp dispatch) const {
  auto kernel = symbols.lookup<func::FuncOp>(dispatch.getKernel());
  Layer layer{dispatch, kernel, 1, kernel::getWorkgroupSize(kernel),
              getTeamBytes(kernel)};
  if (!dispatch.getParameters().empty() ||
      kernel->hasAttr(kernel::kSubgroupsAttr) ||
      kernel::holds<kernel::DescribeOp>(*kernel) ||
      layer.teamItems % target.waveSize != 0 ||
      !llvm::all_of(dispatch.getMemories().getTypes(),
                    llvm::IsaPred<kernel::BufferType>))
    return std::nullopt;
  int64_t items = target.getPersistentItems();
  int64_t room = (target.getLocalBytes(true) - kClaimBytes) /
                 std::max<int64_t>(layer.teamBytes, 1);
  // A tile has a wave for each of a unit's schedulers, if that costs no local
  // memory, which leaves more work-groups to the layers beside it.
  int64_t wanted =
      std::max(ceilDiv(layer.countTiles(), target.computeUnits),
               layer.teamBytes ? 1 : target.lanesPerUnit / layer.teamItems);
  // Without a barrier for a part of the work-group, all of it has to work.
  bool fills = target.counters == "emulated";
  layer.teams = items / layer.teamItems;
  if (!fills)
    layer.teams = std::min({layer.teams, room, wanted});
  if (layer.teams == 0 || layer.teams > room ||
      (fills && layer.getItems() != items) ||
      layer.countTiles() > kMaxRounds * target.computeUnits)
    return std::nullopt;
  return layer;
}

/// Returns whether one kernel has the registers and parameters for `layers`.
bool Merging::fits(ArrayRef<Layer> layers) const {
  int64_t items = 0, registers = 0;
  // The counters' offset, the arena and the weights, with their padding.
  int64_t bytes = 32;
  for (Layer layer : layers) {
    items = std::max(items, layer.getItems());
    // Alone, it would have been held to its work-group's share.
    registers =
        std::max(registers,
                 std::min<int64_t>(layer.dispatch.getRegisters(),
                                   target.registersPerUnit / layer.teamItems));
    for (Value memory : layer.dispatch.getMemories())
      bytes += isa<InputOp, OutputOp>(memory.getDefiningOp()) ? 16 : 4;
  }
  return items * registers <= target.registersPerUnit &&
         bytes <= kMaxParameterBytes;
}

static StringRef getWidest(ArrayRef<Layer> layers) {
  for (StringRef precision : {"f32", "f16", "int8"})
    for (Layer layer : layers)
      if (layer.dispatch.getPrecision() == precision)
        return precision;
  return "";
}

void Merging::merge(ArrayRef<Layer> layers) {
  DispatchOp first = layers.front().dispatch, last = layers.back().dispatch;
  auto program = first->getParentOfType<ProgramOp>();
  auto b = OpBuilder::atBlockBegin(program.getBody());
  Value counters = AllocOp::create(
      b, b.getUnknownLoc(),
      kernel::BufferType::get(b.getContext(),
                              kCounterStride * (std::ssize(layers) + 1),
                              b.getI32Type(), /*local=*/false),
      IntegerAttr(), /*persistent=*/true);

  int64_t tiles = 0, flops = 0;
  SmallVector<Location> places;
  for (Layer layer : layers) {
    tiles += layer.countTiles();
    flops += static_cast<int64_t>(layer.dispatch.getFlops());
    llvm::append_range(places, splitLocations(layer.dispatch.getLoc()));
  }
  b.setInsertionPoint(program);
  auto kernel = func::FuncOp::create(
      b, b.getUnknownLoc(),
      ("persistent_" + first.getKernel().rsplit('_').second).str(),
      b.getFunctionType({}, {}));
  symbols.insert(kernel);
  int64_t groups = std::min(tiles, target.computeUnits);
  // A dispatch that stays apart may share a layer's kernel.
  SmallVector<Layer> early(layers);
  SmallVector<OwningOpRef<func::FuncOp>> clones;
  for (Layer &layer : early) {
    layer.kernel = *clones.emplace_back(layer.kernel.clone());
    hoistLoads(layer.kernel, layer.dispatch.getMemories());
  }
  SmallVector<Value> memories =
      buildPersistentKernel(kernel, early, groups, counters);
  b.setInsertionPointAfter(last);
  auto merged = DispatchOp::create(
      b, joinLocations(places), kernel.getSymName(), groups, memories,
      ArrayRef<int32_t>(), "persistent", last.getLayout(), last.getStorage(),
      getWidest(layers), flops);
  b.createBlock(&merged.getLayers());
  for (auto [dispatch, own, teams, items, bytes] : layers) {
    auto written = llvm::map_to_vector(own.getArguments(), kernel::isWritten);
    LayerOp::create(b, dispatch.getLoc(), dispatch.getGroups(),
                    dispatch.getMemories(), written, dispatch.getAlgo(),
                    dispatch.getLayout(), dispatch.getStorage(),
                    dispatch.getPrecision(), dispatch.getFlops());
    dispatch.erase();
  }
}

/// Returns the length of the longest of `sequences` that `layers` begin with.
static int64_t countRepeated(ArrayRef<Layer> layers,
                             ArrayRef<Sequence> sequences) {
  int64_t longest = 0;
  for (const Sequence &sequence : sequences)
    if (std::ssize(sequence) > longest &&
        getSequence(layers.take_front(sequence.size())) == sequence)
      longest = std::ssize(sequence);
  return longest;
}

/// Returns the first sequence that fills most of a launch, and then comes
/// again. It is empty if there is none.
Sequence Merging::findPeriod(ArrayRef<Layer> layers) const {
  for (; !layers.empty(); layers = layers.drop_front())
    for (int64_t count =
             std::min(target.maxLaunchLayers, std::ssize(layers) / 2);
         2 * count > target.maxLaunchLayers; --count)
      if (Sequence first = getSequence(layers.take_front(count));
          first == getSequence(layers.slice(count, count)))
        return first;
  return {};
}

/// Returns how many of `layers` the next kernel takes. A driver builds kernels
/// side by side, so their lengths are even. Where the network repeats, so do
/// the cuts, and a kernel is built once.
int64_t Merging::findCut(ArrayRef<Layer> layers,
                         ArrayRef<Sequence> known) const {
  if (int64_t repeated = countRepeated(layers, known))
    return repeated;
  int64_t left = std::ssize(layers), count = 1;
  int64_t even = ceilDiv(left, ceilDiv(left, target.maxLaunchLayers));
  for (; count < even; ++count)
    if (countRepeated(layers.drop_front(count), known))
      return count;
  // Layers that can overlap stay together.
  for (; count > 1 && count < left; --count)
    for (BlockArgument parameter :
         func::FuncOp(layers[count].kernel).getArguments())
      if (layers[count].awaits(layers[count - 1], parameter))
        return count;
  return even;
}

/// Returns how many of `layers` each kernel takes.
Shape Merging::findCuts(ArrayRef<Layer> layers,
                        std::vector<Sequence> known) const {
  Shape counts;
  while (!layers.empty()) {
    int64_t count = findCut(layers, known);
    while (count > 1 && !fits(layers.take_front(count)))
      --count;
    if (count > 1)
      known.push_back(getSequence(layers.take_front(count)));
    counts.push_back(count);
    layers = layers.drop_front(count);
  }
  return counts;
}

void Merging::mergeAll(ArrayRef<Layer> layers) {
  // Cuts that follow a period leave less to build, but may not cost a launch.
  std::vector<Sequence> known = sequences;
  known.push_back(findPeriod(layers));
  Shape periodic = findCuts(layers, known), even = findCuts(layers, sequences);
  for (int64_t count : periodic.size() <= even.size() ? periodic : even) {
    if (count > 1) {
      sequences.push_back(getSequence(layers.take_front(count)));
      merge(layers.take_front(count));
    }
    layers = layers.drop_front(count);
  }
}

void Merging::run(ProgramOp program) {
  SmallVector<Layer> layers;
  for (DispatchOp dispatch : llvm::to_vector(program.getOps<DispatchOp>())) {
    if (std::optional<Layer> layer = asLayer(dispatch))
      layers.push_back(*layer);
    else
      mergeAll(std::exchange(layers, {}));
  }
  mergeAll(layers);

  llvm::StringSet<> used;
  for (DispatchOp dispatch : program.getOps<DispatchOp>())
    used.insert(dispatch.getKernel());
  for (auto kernel :
       llvm::make_early_inc_range(program->getBlock()->getOps<func::FuncOp>()))
    if (!used.contains(kernel.getSymName()))
      symbols.erase(kernel);
}

namespace {
struct MergeDispatchesPass
    : plan::impl::MergeDispatchesPassBase<MergeDispatchesPass> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    for (ProgramOp program : getOperation().getOps<ProgramOp>())
      if (program.getSharesLaunches() &&
          target->canMerge(kernel::usesMatrixUnit(getOperation())))
        Merging(getOperation(), *target).run(program);
  }
};
} // namespace
