//===- PlaceViews.cpp - Gives views to a neighbour ------------------------===//
//
// A view has no kernel. Either its producer *writes through* it, straight into
// a part of a concatenation or a result, or its readers evaluate its index map.
//
//===----------------------------------------------------------------------===//

#include "PlaceViews.h"

#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Dialect/Graph/Transforms/Attention.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

// The loads that one element may cost a reader that visits it many times, and
// one that visits it once.
static constexpr int64_t kMaxRepeatedLoads = 4;
static constexpr int64_t kMaxLoads = 16;
// The loads of all of a kernel's operands. Each may bind a buffer, which is two
// parameters, and OpenCL promises only 1 KB of those.
static constexpr int64_t kMaxKernelLoads = 64;
// How often, on average, gathers may read an element of a map that they
// compute.
static constexpr double kMaxGatheredReads = 4;
// The arithmetic that a reader may repeat.
static constexpr int64_t kMaxRepeatedOperations = 4;
// The views that may lie between memory and a reader that visits an element
// many times, and between memory and any other reader or a writer.
static constexpr int64_t kMaxRepeatedViewDepth = 16;
static constexpr int64_t kMaxViewDepth = 64;

namespace {
/// What it takes to read one element of a tensor.
struct ReadCost {
  int64_t loads = 1;
  /// The views and maps that lie between the reader and memory.
  int64_t nesting = 0;
  /// Whether one of those maps is computed only where it is sampled.
  bool samples = false;
};

/// Who reads a tensor, through any views and concatenations.
struct Readers {
  void add(const Readers &others) {
    areSeveral |= others.areSeveral || (one && others.one && one != others.one);
    one = one ? one : others.one;
    repeats |= others.repeats;
    isReturned |= others.isReturned;
    gathers |= others.gathers;
    reads += others.reads;
  }

  OpOperand *one = nullptr;
  bool areSeveral = false;
  /// Whether one visits an element many times.
  bool repeats = false;
  bool isReturned = false;
  /// Whether a gather picks the elements, as in a resize.
  bool gathers = false;
  /// How many elements they read in all.
  double reads = 0;
};

class Placer {
public:
  explicit Placer(bool images) : images(images) {}
  void run(Block &body);

  /// The maps that their readers evaluate.
  DenseSet<Operation *> inlined;

private:
  void findReaders(Block &body);
  std::optional<int64_t> getWriteDepth(Value tensor) const;
  void writeThrough(Value tensor);
  void placeConcat(ConcatOp op);
  void placeResult(OpOperand &result);
  void placeRead(Operation *op);
  void placeInnermost(Value operand, int64_t axis);
  int64_t countBuffers(Operation *op) const;
  void limitLoads(Operation *op);

  bool images;
  /// The tensors that are written into another, or into a result.
  DenseSet<Value> placed;
  /// The most views that a kernel writes an `in_place` concatenation through.
  DenseMap<Operation *, int64_t> writeDepths;
  DenseMap<Value, Readers> allReaders;
  DenseMap<Value, ReadCost> costs;
};
} // namespace

/// Returns a copy of `tensor`, which is held as exactly as `like` is computed.
static Value copy(OpBuilder &builder, Value tensor, Operation *like) {
  Value held = GraphBuilder(builder, tensor.getLoc()).copy(tensor);
  if (like && isExact(like))
    setExact(held.getDefiningOp());
  if (like)
    inheritPrecision(held.getDefiningOp(), like);
  return held;
}

static double getSize(Value tensor) {
  return static_cast<double>(countElements(getShape(tensor)));
}

/// Returns whether `tensor` costs less to compute where `readers` sample it
/// than whole, as the colours of a frame do before a resize.
static bool isSampled(Value tensor, const Readers &readers) {
  return readers.gathers && !readers.isReturned &&
         readers.reads <= kMaxGatheredReads * getSize(tensor);
}

void Placer::findReaders(Block &body) {
  allReaders.clear();
  for (Operation &op : llvm::reverse(body))
    for (OpOperand &use : op.getOpOperands()) {
      Readers readers{.one = &use,
                      .repeats = isa<ProductOp, Pool2DOp>(op) &&
                                 use.getOperandNumber() < 2,
                      .isReturned = isa<func::ReturnOp>(op),
                      .reads = getSize(use.get())};
      Readers later =
          op.getNumResults() ? allReaders.lookup(op.getResult(0)) : Readers();
      if (isa<ViewOp, GatherOp, ConcatOp>(op))
        readers = later;
      if (isa<MapOp>(op) && isSampled(op.getResult(0), later)) {
        readers.gathers = true;
        readers.reads = later.reads;
      }
      // What broadcasts or is joined has only its share of the reads.
      if (isa<ConcatOp, MapOp, BroadcastOp>(op) && readers.gathers)
        readers.reads *= getSize(use.get()) / getSize(op.getResult(0));
      auto slice = dyn_cast<SliceOp>(op);
      readers.gathers |=
          slice
              ? llvm::any_of(slice.getSteps(), [](int64_t s) { return s > 1; })
              : isa<GatherOp>(op) && use.getOperandNumber() == 0;
      allReaders[use.get()].add(readers);
    }
}

/// Returns whether readers may evaluate `map` more than once.
static bool isCheap(MapOp map) {
  int64_t operations = 0;
  for (Operation &op : map.getEpilogue().getOps()) {
    if (isa<math::MathDialect>(op.getDialect()))
      return false;
    operations += isa<arith::ConstantOp, YieldOp>(op) ? 0 : 1;
  }
  int64_t size = countElements(getShape(map));
  return operations <= kMaxRepeatedOperations &&
         llvm::count_if(map.getOperands(), [&](Value operand) {
           return countElements(getShape(operand)) == size;
         }) <= 1;
}

/// Returns the views between `tensor` and the kernels behind it, if those can
/// write it somewhere else.
std::optional<int64_t> Placer::getWriteDepth(Value tensor) const {
  for (int64_t depth = 0; depth <= kMaxViewDepth; ++depth) {
    Operation *op = tensor.getDefiningOp();
    if (!op || placed.contains(tensor) || getMemory(tensor))
      break;
    if (isa<ComputeOp>(op) ? !op->hasAttr("inlined")
                           : isa<ConcatOp>(op) && op->hasAttr("in_place")) {
      depth += writeDepths.lookup(op);
      return depth <= kMaxViewDepth ? std::optional(depth) : std::nullopt;
    }
    if (!isa<ReshapeOp, TransposeOp>(op))
      break;
    tensor = op->getOperand(0);
  }
  return std::nullopt;
}

/// Marks the views behind `tensor`, which has a write depth, as `in_place`.
void Placer::writeThrough(Value tensor) {
  for (;; tensor = tensor.getDefiningOp()->getOperand(0)) {
    placed.insert(tensor);
    Operation *op = tensor.getDefiningOp();
    if (!isa<ReshapeOp, TransposeOp>(op))
      return;
    op->setAttr("in_place", UnitAttr::get(op->getContext()));
  }
}

/// Lets the producers of its inputs write `op`, if all of them can.
void Placer::placeConcat(ConcatOp op) {
  // A kernel may not read the image that it writes, and writes whole texels.
  bool isReturned = allReaders.lookup(op).isReturned;
  if (images && !isReturned)
    return;
  // A cheap map needs no kernel if the readers evaluate it.
  if (!isReturned && llvm::any_of(op.getInputs(), [](Value input) {
        auto map = input.getDefiningOp<MapOp>();
        return map && !map.getEpilogue().empty() && isCheap(map);
      }))
    return;
  if (isSampled(op, allReaders.lookup(op)) &&
      llvm::all_of(op.getInputsMutable(), [](OpOperand &input) {
        return skipViews(input).get().getDefiningOp<MapOp>();
      }))
    return;
  DenseSet<Value> sources;
  int64_t deepest = 0;
  for (OpOperand &input : op.getInputsMutable()) {
    std::optional<int64_t> depth = getWriteDepth(input.get());
    if (!depth || !sources.insert(skipViews(input).get()).second)
      return;
    deepest = std::max(deepest, *depth);
  }
  writeDepths[op] = deepest + 1;
  op.setInPlace(true);
  for (Value input : op.getInputs())
    writeThrough(input);
}

/// Lets the producer of a model's result write it, or else copies it.
void Placer::placeResult(OpOperand &result) {
  if (!getWriteDepth(result.get())) {
    OpBuilder builder(result.getOwner());
    result.set(copy(builder, result.get(), nullptr));
  }
  writeThrough(result.get());
}

/// Lets readers evaluate `op`, a map or a view, if they can afford to.
void Placer::placeRead(Operation *op) {
  Value result = op->getResult(0);
  ReadCost cost{0, 0};
  for (Value operand : op->getOperands()) {
    ReadCost own = costs.lookup(operand);
    cost = {cost.loads + own.loads, std::max(cost.nesting, own.nesting + 1),
            cost.samples || own.samples};
  }
  Readers readers = allReaders.lookup(result);
  bool isSkipped = isa<MapOp>(op) && isSampled(result, readers);
  cost.samples |= isSkipped;
  // A map that alone reads a view does no more than a copy of it would.
  bool feedsMap =
      !isa<MapOp>(op) && readers.one && !readers.areSeveral &&
      isa<MapOp>(readers.one->getOwner()) &&
      getSize(readers.one->getOwner()->getResult(0)) <= getSize(result);
  bool affordable =
      cost.nesting <=
          (readers.repeats ? kMaxRepeatedViewDepth : kMaxViewDepth) &&
      cost.loads <= (readers.repeats && !isSkipped ? kMaxRepeatedLoads
                     : cost.samples || feedsMap    ? kMaxKernelLoads
                                                   : kMaxLoads);

  if (auto map = dyn_cast<MapOp>(op)) {
    bool readOnce = readers.one && !readers.areSeveral && !readers.repeats;
    if (!affordable || map.getEpilogue().empty() || getMemory(result) ||
        map->hasAttr(kTilingAttr) || !(readOnce || isSkipped || isCheap(map)))
      return;
    // Exact arithmetic is too dear to repeat for every tap of a window.
    if (readers.repeats &&
        llvm::any_of(map.getEpilogue().getOps(),
                     [](Operation &scalar) { return isExact(&scalar); }))
      return;
    inlined.insert(map);
  } else if (!affordable) {
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    Value held = copy(builder, result, op);
    result.replaceAllUsesExcept(held, held.getDefiningOp());
    return;
  }
  costs[result] = cost;
}

/// Returns how many tensors in memory `op` reads.
int64_t Placer::countBuffers(Operation *op) const {
  llvm::SetVector<Value> read(llvm::from_range, op->getOperands());
  int64_t buffers = 0;
  for (size_t i = 0; i < read.size(); ++i) {
    if (costs.contains(read[i]))
      read.insert_range(read[i].getDefiningOp()->getOperands());
    else
      ++buffers;
  }
  return buffers;
}

/// Copies the costliest operands of `op`, until one kernel can bind them all.
void Placer::limitLoads(Operation *op) {
  auto countLoads = [&](Value tensor) { return costs.lookup(tensor).loads; };
  // The corners of a resize load from the same few buffers.
  if (isa<MapOp>(op) &&
      llvm::any_of(
          op->getOperands(),
          [&](Value tensor) { return costs.lookup(tensor).samples; }) &&
      countBuffers(op) <= kMaxKernelLoads)
    return;
  // One work-group reads a whole row, which takes it long if that is scattered.
  int64_t limit = isa<TopKOp>(op) ? op->getNumOperands() : kMaxKernelLoads;
  while (llvm::sum_of(llvm::map_range(op->getOperands(), countLoads)) > limit) {
    Value costliest =
        *llvm::max_element(op->getOperands(), [&](Value a, Value b) {
          return countLoads(a) < countLoads(b);
        });
    if (countLoads(costliest) == 1)
      return;
    OpBuilder builder(op);
    op->replaceUsesOfWith(costliest,
                          copy(builder, costliest, costliest.getDefiningOp()));
  }
}

/// Joins at most `kMaxLoads` inputs at a time, since a reader binds them all.
static void narrow(ConcatOp op) {
  OpBuilder builder(op);
  GraphBuilder b(builder, op.getLoc());
  while (std::ssize(op.getInputs()) > kMaxLoads) {
    SmallVector<Value> parts;
    for (ValueRange rest = op.getInputs(); !rest.empty();) {
      ValueRange part = rest.take_front(kMaxLoads);
      parts.push_back(
          copy(builder, b.concat(part, op.getAxisAttr().getInt()), op));
      rest = rest.drop_front(part.size());
    }
    op.getInputsMutable().assign(parts);
  }
}

/// Lets the map behind the views of `operand` hold its result with the
/// operand's `axis` innermost, if the map has a kernel of its own.
void Placer::placeInnermost(Value operand, int64_t axis) {
  SmallVector<ViewOp> views;
  while (auto view = operand.getDefiningOp<ViewOp>())
    operand = views.emplace_back(view)->getOperand(0);
  auto map = operand.getDefiningOp<MapOp>();
  if (!map || inlined.contains(map) || !getWriteDepth(operand))
    return;
  auto becomesAxis = [&](int64_t own) {
    for (ViewOp view : llvm::reverse(views))
      own = followAxis(view.getIndexMap(), getShape(view->getResult(0)), own);
    return own == axis;
  };
  int64_t inner = getRank(map) - 1;
  while (inner >= 0 && (getShape(map)[inner] == 1 || !becomesAxis(inner)))
    --inner;
  if (inner < 0 || countElements(getShape(map).drop_front(inner + 1)) == 1)
    return;

  Shape order = llvm::to_vector(llvm::seq(getRank(map)));
  std::rotate(order.begin() + inner, order.begin() + inner + 1, order.end());
  OpBuilder builder(map.getContext());
  builder.setInsertionPointAfter(map);
  GraphBuilder b(builder, map.getLoc());
  Value held = b.transpose(map, order);
  operand.replaceAllUsesExcept(
      b.transpose(held, invertPermutationVector(order)), held.getDefiningOp());
  writeThrough(held);
}

void Placer::run(Block &body) {
  findReaders(body);
  for (ConcatOp concat : body.getOps<ConcatOp>()) {
    placeConcat(concat);
    if (!concat.getInPlace())
      narrow(concat);
  }
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    placeResult(result);
  // The copies so far are readers too.
  findReaders(body);
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    if (op.hasAttr("in_place"))
      continue;
    limitLoads(&op);
    if (isa<MapOp, ViewOp, GatherOp, ConcatOp>(op) &&
        !placed.contains(op.getResult(0)))
      placeRead(&op);
  }
  // Attention copies each query, key and value in whole vectors.
  for (ContractOp op : body.getOps<ContractOp>())
    if (std::optional<Attention> attention = Attention::match(op)) {
      placeInnermost(attention->scores.getLhs(), 2);
      placeInnermost(attention->scores.getRhs(), 2);
      placeInnermost(op.getRhs(), 1);
    }
}

DenseSet<Operation *> fusion::placeViews(Block &body, bool images) {
  Placer placer(images);
  placer.run(body);
  return std::move(placer.inlined);
}
