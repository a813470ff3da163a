//===- WidenMemories.cpp - Keeps writers out of shared words --------------===//
//
// A shader stores only whole words. A memory of halves or bytes stays packed if
// all its stores are such, and otherwise holds each element in a word. Offsets
// count elements, so none changes.
//
//===----------------------------------------------------------------------===//

#include "Passes.h"

#include "convc/Codegen/KernelBuilder.h"
#include "convc/Support/Shape.h"
#include "convc/Target/Target.h"

#include "llvm/ADT/SetVector.h"

namespace convc::gles {
#define GEN_PASS_DEF_WIDENMEMORIESPASS
#include "GLES/Passes.h.inc"
} // namespace convc::gles

using namespace convc;
using namespace convc::codegen;
using namespace convc::kernel;
using namespace mlir;

static constexpr int64_t kWordBytes = 4;

/// Returns whether some store to `buffer` writes only a part of a word.
static bool splitsWords(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [](Operation *user) {
    auto store = dyn_cast<StoreOp>(user);
    return store && getWidth(store.getValue().getType()) *
                            store.getBuffer().getType().getElementBytes() <
                        kWordBytes;
  });
}

static BufferType getWidened(Type type) {
  auto buffer = cast<BufferType>(type);
  Builder builder(type.getContext());
  Type word = buffer.getElementType().isF16() ? Type(builder.getF32Type())
                                              : builder.getI32Type();
  return BufferType::get(type.getContext(), buffer.getSize(), word,
                         buffer.getLocal());
}

/// Makes `store` write words. A byte is wrapped as `narrow` would hold it, and
/// a half keeps the precision of a float.
static void widenStore(StoreOp store, Type narrow) {
  ImplicitLocOpBuilder b(UnknownLoc::get(store.getContext()), store);
  Value value = store.getValue();
  int64_t width = getWidth(value.getType());
  Type words = withWidth(store.getBuffer().getType().getElementType(), width);
  if (narrow.isF16()) {
    if (value.getType() != words)
      value = arith::ExtFOp::create(b, words, value);
  } else {
    if (!getElementTypeOrSelf(value).isInteger(8))
      value =
          arith::TruncIOp::create(b, withWidth(b.getI8Type(), width), value);
    value = narrow.isUnsignedInteger()
                ? Value(arith::ExtUIOp::create(b, words, value))
                : arith::ExtSIOp::create(b, words, value);
  }
  store.getValueMutable().assign(value);
}

static void widenLoad(LoadOp load) {
  Type held = load.getType();
  if (getElementTypeOrSelf(held).getIntOrFloatBitWidth() >= 8 * kWordBytes)
    return;
  Value result = load.getResult();
  result.setType(
      withWidth(load.getBuffer().getType().getElementType(), getWidth(held)));
  ImplicitLocOpBuilder b(load.getLoc(), load->getNextNode());
  Operation *narrowed =
      getElementTypeOrSelf(held).isF16()
          ? arith::TruncFOp::create(b, held, result)
          : arith::TruncIOp::create(b, held, result).getOperation();
  result.replaceAllUsesExcept(narrowed->getResult(0), narrowed);
}

/// Widens a kernel's argument or local array.
static void widen(Value buffer) {
  Type narrow = cast<BufferType>(buffer.getType()).getElementType();
  buffer.setType(getWidened(buffer.getType()));
  for (Operation *user : buffer.getUsers())
    if (auto store = dyn_cast<StoreOp>(user))
      widenStore(store, narrow);
    else
      widenLoad(cast<LoadOp>(user));
}

static LogicalResult widenLocals(func::FuncOp kernel, const Target &target) {
  struct Placed {
    LocalOp op;
    int64_t begin, end;
  };
  SmallVector<Placed> pool;
  bool hasGrown = false;
  for (LocalOp local : kernel.getOps<LocalOp>()) {
    if (IntegerAttr place = local.getPlaceAttr())
      pool.push_back(
          {local, place.getInt(), place.getInt() + local.getType().getBytes()});
    if (splitsWords(local)) {
      widen(local);
      hasGrown = true;
    }
  }
  if (!hasGrown)
    return success();

  // An array stays after all those that it was after.
  std::ranges::stable_sort(pool, {}, &Placed::begin);
  for (Placed &array : pool) {
    int64_t place = 0;
    for (Placed &other : pool)
      if (other.end <= array.begin)
        place = std::max(place, other.op.getPlaceAttr().getInt() +
                                    other.op.getType().getBytes());
    array.op.setPlace(roundUp(place, 16));
  }
  int64_t bytes = getLocalBytes(kernel.getBody());
  if (bytes <= target.localMemoryBytes)
    return success();
  return kernel.emitError()
         << "illegal schedule for " << target.name
         << ": it writes parts of words to local memory, and whole ones need "
         << bytes << " bytes; give its tile four channels";
}

/// Appends a dispatch in which each work-item writes one word of `output`. The
/// last may reach into the padding that follows every port.
static void addPacking(Value wide, plan::OutputOp output, const Target &target,
                       SymbolTable &symbols) {
  auto program = output->getParentOfType<plan::ProgramOp>();
  OpBuilder builder(program);
  auto kernel = func::FuncOp::create(builder, output.getLoc(), "pack_output",
                                     builder.getFunctionType({}, {}));
  symbols.insert(kernel);

  KernelBuilder b(kernel);
  BufferType type = output.getType();
  int64_t lanes = kWordBytes / type.getElementBytes();
  int64_t words = ceilDiv(type.getSize(), lanes);
  int64_t items = std::min<int64_t>(target.maxWorkgroupSize, 64);
  KernelBuilder::Ids ids = b.launch(ceilDiv(words, items), items);
  Value from = b.bind(wide, "input", /*write=*/false);
  Value to = b.bind(output, "output", /*write=*/true);
  Index first = (ids.group * items + ids.item) * lanes;
  b.when(Predicate::less(first, type.getSize()), [&] {
    Vals elements;
    for (int64_t i = 0; i < lanes; ++i) {
      Val offset = b.materialize(first + i);
      Val inside = b.materialize(Predicate::less(first + i, type.getSize()));
      elements.push_back(b.get<LoadOp>(getWidened(type).getElementType(), from,
                                       offset, inside, false));
    }
    Val word = b.pack(elements);
    b.create<StoreOp>(word, to, b.materialize(first), false);
  });

  builder.setInsertionPointToEnd(program.getBody());
  plan::DispatchOp::create(builder, output.getLoc(), kernel.getSymName(),
                           b.getGroups(), b.getMemories(), ArrayRef<int32_t>(),
                           "map", "nchw", "buffer", /*precision=*/"", 0);
}

static void widenBuffers(plan::ProgramOp program, const Target &target,
                         SymbolTable &symbols) {
  auto getParameter = [&](OpOperand &use) {
    StringRef name = cast<plan::DispatchOp>(use.getOwner()).getKernel();
    return symbols.lookup<func::FuncOp>(name).getArgument(
        use.getOperandNumber());
  };
  llvm::SetVector<Value> memories;
  for (plan::DispatchOp dispatch : program.getOps<plan::DispatchOp>())
    for (OpOperand &use : dispatch->getOpOperands())
      if (splitsWords(getParameter(use)))
        memories.insert(use.get());

  for (Value memory : memories) {
    Operation *old = memory.getDefiningOp();
    OpBuilder builder(old);
    Value wide = plan::AllocOp::create(
        builder, old->getLoc(), getWidened(memory.getType()), IntegerAttr());
    memory.replaceAllUsesWith(wide);
    for (OpOperand &use : wide.getUses()) {
      BlockArgument parameter = getParameter(use);
      // A kernel may have several launches.
      if (parameter.getType() == wide.getType())
        continue;
      widen(parameter);
      Block *body = parameter.getOwner();
      cast<func::FuncOp>(body->getParentOp())
          .setType(builder.getFunctionType(body->getArgumentTypes(), {}));
    }
    if (auto output = dyn_cast<plan::OutputOp>(old))
      addPacking(wide, output, target, symbols);
    else
      old->erase();
  }
}

namespace {
struct WidenMemoriesPass
    : gles::impl::WidenMemoriesPassBase<WidenMemoriesPass> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::of(getOperation());
    if (failed(target))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (failed(widenLocals(kernel, *target)))
        return signalPassFailure();
    SymbolTable symbols(getOperation());
    for (auto program : getOperation().getOps<plan::ProgramOp>())
      widenBuffers(program, *target, symbols);
  }
};
} // namespace
