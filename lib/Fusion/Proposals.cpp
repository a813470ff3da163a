//===- Proposals.cpp - Kernels that could be one --------------------------===//

#include "convc/Fusion/Proposals.h"

#include "Siblings.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Hash.h"

#include "mlir/IR/IRMapping.h"

using namespace convc;
using namespace convc::fusion;
using namespace convc::graph;
using namespace mlir;
using schedule::Workload;

static constexpr size_t kMaxChain = 3, kMaxResults = 4;
/// Beyond this, a work-item has more loads in flight than registers for them.
static constexpr int64_t kMaxInlinedTaps = 16;
/// Each may bind a buffer, which is two parameters, and OpenCL promises only
/// 1 KB of those.
static constexpr size_t kMaxTensors = 64;

//===----------------------------------------------------------------------===//
// Finding the members
//===----------------------------------------------------------------------===//

namespace {
class Finder {
public:
  explicit Finder(const Oracle &oracle) : oracle(oracle) {}

  void add(KernelOp kernel);

  std::vector<Proposal> proposals;

private:
  bool isOpen(KernelOp kernel) const;
  bool isLayer(KernelOp kernel) const;
  bool canBeTiled(KernelOp kernel) const;
  KernelOp findProducer(OpOperand &use) const;
  void addTiled(const Proposal &tail);
  void addInlined(KernelOp consumer);
  void addMerged(KernelOp kernel);
  void addAppended(KernelOp kernel);

  const Oracle &oracle;
  /// The places in `proposals` of the merges, by their input and their region,
  /// and of the maps that follow each kernel.
  DenseMap<std::pair<Value, llvm::hash_code>, SmallVector<size_t>> merges;
  DenseMap<Operation *, size_t> appended;
};
} // namespace

/// Returns whether `kernel` is one operation, about which the model has left
/// every choice open.
bool Finder::isOpen(KernelOp kernel) const {
  const Workload &workload = oracle.getWorkload(kernel);
  return !kernel.getSchedule() && kernel.getInto().empty() &&
         workload.producers.empty() && !workload.inlinedWindow &&
         !workload.hasFurtherResults && !workload.attention;
}

/// Returns whether it is also a product, or a pool, a mean or a norm of floats.
bool Finder::isLayer(KernelOp kernel) const {
  ComputeOp op = kernel.getRoot();
  return isOpen(kernel) && op.getIterationSpace() &&
         (isa<ProductOp>(op.getOperation()) ||
          (isa<Pool2DOp, ReduceOp, NormalizeOp>(op) &&
           getElementType(op->getOperand(0)).isF32()));
}

bool Finder::canBeTiled(KernelOp kernel) const {
  const Workload &workload = oracle.getWorkload(kernel);
  const ConvShape &shape = workload.shape;
  return (!workload.isProduct() || workload.hasConstantWeights) &&
         (shape.groups == 1 ||
          (shape.isDepthwise() && shape.channels == shape.groups));
}

/// Returns the layer that computes the operand, if its one reader could
/// instead.
KernelOp Finder::findProducer(OpOperand &use) const {
  Value inner = use.get();
  while (inner.hasOneUse() &&
         isa_and_nonnull<ReshapeOp, TransposeOp>(inner.getDefiningOp()))
    inner = inner.getDefiningOp()->getOperand(0);
  Value tensor = getOuterTensor(inner);
  auto producer = tensor.getDefiningOp<KernelOp>();
  if (!producer || !inner.hasOneUse() || !tensor.hasOneUse() ||
      !oracle.isFree(tensor) || !isLayer(producer) || !canBeTiled(producer) ||
      getElementType(tensor) !=
          getElementType(producer.getRoot()->getOperand(0)) ||
      !schedule::canPassTile(producer.getRoot(), use))
    return nullptr;
  return producer;
}

/// Adds each chain that ends in `tail`.
void Finder::addTiled(const Proposal &tail) {
  KernelOp reader = tail.members.front();
  if (tail.members.size() == kMaxChain)
    return;
  const Workload &workload = oracle.getWorkload(reader);
  for (OpOperand &use : reader.getRoot()->getOpOperands()) {
    KernelOp producer = use.getOperandNumber() == 0 || workload.residuals > 0
                            ? findProducer(use)
                            : nullptr;
    if (!producer ||
        oracle.getWorkload(producer).elementBits != workload.elementBits)
      continue;
    Proposal longer = tail;
    longer.members.insert(longer.members.begin(), producer);
    proposals.push_back(longer);
    addTiled(longer);
  }
}

/// Adds `consumer` with the window before it, if it can inline that.
void Finder::addInlined(KernelOp consumer) {
  // Without staging, every tile of output channels would repeat the window.
  const Workload &reader = oracle.getWorkload(consumer);
  if (!reader.target->staging || !isa<Conv2DOp>(reader.op) ||
      reader.shape.window != Window() || reader.shape.groups != 1 ||
      reader.isInteger || reader.input.isPlanar)
    return;
  KernelOp producer = findProducer(reader.op->getOpOperand(0));
  if (!producer)
    return;
  const Workload &window = oracle.getWorkload(producer);
  const ConvShape &shape = window.shape;
  if (getOuterTensor(window.op->getOperand(0)).getDefiningOp<KernelOp>() &&
      isa<Conv2DOp, Pool2DOp>(window.op) && shape.isDepthwise() &&
      !window.isQuantized && shape.window.getTaps() <= kMaxInlinedTaps &&
      shape.channels % 4 == 0)
    proposals.push_back({Proposal::Inlined, {producer, consumer}});
}

/// Adds `kernel` to the earlier convolutions of its input that it can join, or
/// else as the first of such a set.
void Finder::addMerged(KernelOp kernel) {
  if (kernel.getInputs().empty() || !oracle.isFree(kernel.getResult(0)) ||
      !canMerge(kernel, kernel))
    return;
  // Convolutions of different slices of one tensor must not search each other.
  llvm::hash_code hash = hashOperations(kernel.getRoot().getEpilogue());
  for (auto slice : kernel.getBody().getOps<SliceOp>())
    hash = llvm::hash_combine(hash, slice.getStartsAttr());
  SmallVector<size_t> &sets = merges[{kernel.getInputs().front(), hash}];
  for (size_t set : sets)
    if (canMerge(proposals[set].members.front(), kernel))
      return proposals[set].members.push_back(kernel);
  sets.push_back(proposals.size());
  proposals.push_back({Proposal::Merged, {kernel}});
}

static size_t countTensors(ArrayRef<KernelOp> kernels) {
  size_t count = 0;
  for (KernelOp kernel : kernels)
    count += kernel.getNumOperands() + kernel.getNumResults() +
             llvm::range_size(kernel.getBody().getOps<ConstantOp>());
  return count;
}

/// Adds `kernel`, if it is a map, to the latest kernel that it reads.
void Finder::addAppended(KernelOp kernel) {
  Value result = kernel.getResult(0);
  if (!isa<MapOp>(kernel.getRoot()) ||
      getMemory(result).getStorage() != Storage::Buffer)
    return;
  Operation *latest = nullptr;
  Value argument;
  for (auto [outer, inner] :
       llvm::zip_equal(kernel.getInputs(), kernel.getBody().getArguments()))
    if (Operation *source = outer.getDefiningOp();
        source && (!latest || latest->isBeforeInBlock(source))) {
      latest = source;
      argument = inner;
    }
  // A copy is there to be a kernel of its own.
  auto producer = dyn_cast_or_null<KernelOp>(latest);
  if (!producer || !isOpen(producer) ||
      kernel.getRoot().getEpilogue().empty() ||
      producer.getHalf() != kernel.getHalf() ||
      !getElementType(argument).isF32() ||
      getShape(argument) != getShape(result) ||
      isa<MapOp>(producer.getRoot()) ||
      !llvm::all_of(argument.getUsers(),
                    [&](Operation *user) { return user == kernel.getRoot(); }))
    return;

  auto [entry, isNew] = appended.try_emplace(producer, proposals.size());
  if (isNew)
    proposals.push_back({Proposal::Appended, {producer}});
  auto &members = proposals[entry->second].members;
  if (members.size() < kMaxResults &&
      countTensors(members) + countTensors(kernel) <= kMaxTensors)
    members.push_back(kernel);
}

void Finder::add(KernelOp kernel) {
  if (isOpen(kernel))
    addAppended(kernel);
  if (!isLayer(kernel))
    return;
  if (canBeTiled(kernel))
    addTiled({Proposal::Tiled, {kernel}});
  addInlined(kernel);
  addMerged(kernel);
}

//===----------------------------------------------------------------------===//
// Building the kernel
//===----------------------------------------------------------------------===//

/// Returns how the tensor between two members of a chain exists.
static MemoryAttr getInnerMemory(const Proposal &proposal, KernelOp producer,
                                 const Oracle &oracle) {
  if (proposal.kind == Proposal::Inlined)
    return nullptr;
  MLIRContext *context = producer.getContext();
  Type type = oracle.getWorkload(producer).elementBits == 16
                  ? Float16Type::get(context)
                  : getElementType(producer.getResult(0));
  return MemoryAttr::get(context, Layout::NHWC, Storage::Local, type);
}

static KernelOp build(const Proposal &proposal, const Oracle &oracle) {
  ArrayRef<KernelOp> members = proposal.members;
  if (proposal.kind == Proposal::Merged)
    return mergeSiblings(members);

  IRMapping inside;
  SmallVector<Value> results;
  for (KernelOp member : members) {
    Value computed = member.getYielded().front();
    inside.map(member.getResult(0), computed);
    if (!proposal.isChain() || member == members.back())
      results.push_back(computed);
    else
      setMemory(computed, getInnerMemory(proposal, member, oracle));
  }
  KernelOp main = proposal.isChain() ? members.back() : members.front();
  OpBuilder builder(main);
  KernelOp kernel = rebuildKernel(builder, main, results, inside);
  // The members had those memories only to be copied with them.
  for (KernelOp member : members)
    member.getYielded().front().setType(member.getResult(0).getType());
  return kernel;
}

std::vector<Proposal> fusion::propose(Block &body, const Oracle &oracle) {
  Finder finder(oracle);
  for (KernelOp kernel : body.getOps<KernelOp>())
    finder.add(kernel);
  std::erase_if(finder.proposals, [](const Proposal &proposal) {
    return proposal.members.size() == 1;
  });
  for (Proposal &proposal : finder.proposals)
    proposal.kernel = build(proposal, oracle);
  return std::move(finder.proposals);
}

std::optional<Proposal>
fusion::proposeRescaling(KernelOp producer,
                         function_ref<bool(KernelOp)> isOpen) {
  Value codes = producer.getResult(0);
  if (producer.getNumResults() > 1 || !producer.getInto().empty() ||
      !getElementType(codes).isInteger(8))
    return std::nullopt;
  Proposal proposal = {Proposal::Appended, {producer}};
  for (Operation *user : codes.getUsers()) {
    auto map = dyn_cast<KernelOp>(user);
    if (map && isOpen(map) && proposal.members.size() < kMaxResults &&
        isa<MapOp>(map.getRoot()) && map.getNumOperands() == 1 &&
        map.getBody().front().getOperations().size() == 2 &&
        !map.getRoot().getEpilogue().empty() &&
        getElementType(map.getResult(0)).isInteger(8))
      proposal.members.push_back(map);
  }
  if (proposal.members.size() == 1)
    return std::nullopt;
  proposal.kernel = build(proposal, /*oracle=*/{});
  proposal.kernel.setScheduleAttr(producer.getScheduleAttr());
  return proposal;
}

SmallVector<Value> Proposal::getOriginals() const {
  ArrayRef<KernelOp> sources = members;
  if (kind != Appended)
    sources = isChain() ? sources.take_back() : sources.take_front();
  return llvm::map_to_vector(
      sources, [](KernelOp member) -> Value { return member.getResult(0); });
}

void Proposal::accept() {
  if (kind == Merged)
    return replaceSiblings(members, kernel);
  for (auto [original, result] :
       llvm::zip_equal(getOriginals(), kernel.getResults()))
    original.replaceAllUsesWith(result);
  // Their constants live on in the kernel.
  for (KernelOp member : llvm::reverse(members))
    member.erase();
}

void Proposal::reject() {
  if (kind == Merged)
    eraseIfDead(kernel.getResult(0));
  else
    kernel.erase();
}
