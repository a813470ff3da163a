//===- Memories.cpp - How each tensor is held -----------------------------===//

#include "convc/Select/Memories.h"

#include "convc/Codegen/Destinations.h"
#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Dialect/Graph/IR/Layout.h"
#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Support/Exact.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::selection;
using namespace mlir;

/// Returns whether the axes of the result of `op` mean what its operands' do.
static bool keepsAxes(Operation *op) {
  return isa<MapOp, ReduceOp, NormalizeOp, SliceOp, RollOp, PadOp, GatherOp,
             ConcatOp>(op);
}

static DenseSet<Value> findFeatureMaps(Block &body) {
  // The operations in and between kernels, as one graph.
  SmallVector<Operation *> ops;
  DenseMap<Value, Value> outer;
  for (Operation &op : body.without_terminator()) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (!kernel) {
      ops.push_back(&op);
      continue;
    }
    Block &region = kernel.getBody().front();
    llvm::append_range(ops,
                       llvm::make_pointer_range(region.without_terminator()));
    for (auto [inner, result] :
         llvm::zip_equal(kernel.getYielded(), kernel.getResults()))
      outer[inner] = result;
  }

  DenseSet<Value> maps;
  auto resolve = [&](Value v) { return outer.lookup_or(v, getOuterTensor(v)); };
  auto add = [&](Value tensor) {
    if (getRank(tensor) == 4)
      maps.insert(resolve(tensor));
  };
  auto isMap = [&](Value tensor) { return maps.contains(resolve(tensor)); };
  for (Operation *op : llvm::reverse(ops))
    if (isa<Conv2DOp, Pool2DOp>(op))
      add(op->getOperand(0));
    else if (keepsAxes(op) && isMap(op->getResult(0)))
      llvm::for_each(op->getOperands(), add);
  for (Operation *op : ops)
    if (isa<Conv2DOp, Pool2DOp>(op) ||
        (keepsAxes(op) && llvm::any_of(op->getOperands(), isMap)))
      add(op->getResult(0));

  // A map that only flattens a tensor follows its rows.
  auto flattens = [&](Operation *user) {
    auto kernel = dyn_cast<KernelOp>(user);
    return kernel && isa<MapOp>(kernel.getRoot()) &&
           getRank(kernel.getResult(0)) < 4 &&
           kernel.getBody().getOps<TransposeOp>().empty();
  };
  for (KernelOp kernel : body.getOps<KernelOp>())
    if (Value tensor = kernel.getResult(0);
        llvm::all_of(tensor.getUsers(), flattens))
      maps.erase(tensor);
  return maps;
}

Memories::Memories(func::FuncOp model, const Target &target,
                   const SelectPassOptions &options)
    : model(model), target(target), options(options),
      featureMaps(findFeatureMaps(model.front())) {
  Block &body = model.front();
  llvm::for_each(body.getArguments(), holdRowMajor);
  llvm::for_each(body.getTerminator()->getOperands(), holdRowMajor);
  model.setType(FunctionType::get(model.getContext(), body.getArgumentTypes(),
                                  body.getTerminator()->getOperandTypes()));

  for (Operation &op : body.without_terminator())
    for (OpResult tensor : op.getResults()) {
      if (!getMemory(tensor) && !getDestination(tensor))
        free.insert(tensor);
      // A whole is held as exactly as any of its parts.
      auto kernel = dyn_cast<KernelOp>(op);
      Value inner =
          kernel ? kernel.getYielded()[tensor.getResultNumber()] : tensor;
      if (!isExact(inner.getDefiningOp()) &&
          (kernel ? kernel.getHalf()
                  : llvm::all_of(op.getOperands(), [&](Value part) {
                      return narrow.contains(part);
                    })))
        narrow.insert(tensor);
    }
}

/// Returns why `tensor` cannot be an image in `layout`, or an empty string.
StringRef Memories::whyNotImage(Value tensor, Layout layout) const {
  if (target.maxImageSize == 0)
    return "the target has no images";
  if (!getElementType(tensor).isF32())
    return "images hold only floats";
  if (layout == Layout::NCHW)
    return "a texel holds four channels, which nchw keeps apart";
  if (!tensor.getDefiningOp<KernelOp>() ||
      cast<OpResult>(tensor).getResultNumber() > 0)
    return "it is not written four channels at a time";
  auto image = MemoryAttr::get(tensor.getContext(), layout, Storage::Image,
                               getElementType(tensor));
  if (*llvm::max_element(getImageSize(image, getShape(tensor))) >
      target.maxImageSize)
    return "it is too large for the target's images";
  return "";
}

void Memories::hold(Value tensor, Layout layout) {
  Type type = getElementType(tensor);
  if (type.isF32() && narrow.contains(tensor))
    type = Float16Type::get(type.getContext());
  // A dense layout would leave such channels unaligned for vector access.
  if (!featureMaps.contains(tensor))
    layout = Layout::NCHW;
  else if (options.layout == "auto" && layout == Layout::NHWC &&
           getShape(tensor)[kC] % 4 != 0)
    layout = Layout::NC4HW4;
  bool isImage = wantsImages(options.storage, target) &&
                 whyNotImage(tensor, layout).empty();
  setMemory(tensor,
            MemoryAttr::get(type.getContext(), layout,
                            isImage ? Storage::Image : Storage::Buffer, type));
}

/// Gives each part of another tensor the memory that is nearest to how it lies
/// there. Schedules are chosen for that.
void Memories::describeParts() {
  for (Operation &op : llvm::reverse(model.front().without_terminator())) {
    auto kernel = dyn_cast<KernelOp>(op);
    for (OpOperand &use : op.getOpOperands().drop_front(
             kernel ? kernel.getInputs().size() : 0)) {
      Value whole = codegen::Destinations::getWhole(use), part = use.get();
      MemoryAttr memory = getMemory(whole);
      if (auto view = dyn_cast<ViewOp>(op)) {
        int64_t axis = getContiguousAxis(memory, getShape(whole));
        bool hasChannelsLast =
            getRank(part) == 4 && getRank(whole) > 0 &&
            view.getIndexMap().getResult(kC).isFunctionOfDim(axis) &&
            !view.getIndexMap().getResult(kW).isFunctionOfDim(axis);
        memory = MemoryAttr::get(op.getContext(),
                                 hasChannelsLast ? Layout::NHWC : Layout::NCHW,
                                 Storage::Buffer, memory.getType());
      }
      setMemory(part, memory);
    }
  }
}

void Memories::holdAll(Layout wanted) {
  layout = wanted;
  for (Value tensor : free)
    hold(tensor, layout);
  describeParts();
}

void Memories::adopt(Value tensor, Value original) {
  for (DenseSet<Value> *set : {&free, &featureMaps, &narrow})
    if (set->contains(original))
      set->insert(tensor);
    else
      set->erase(tensor); // An erased value may have had its address.
  if (getShape(tensor) != getShape(original))
    hold(tensor, layout);
}

//===----------------------------------------------------------------------===//
// What the schedules need
//===----------------------------------------------------------------------===//

void Memories::moveToBuffer(Value tensor, const Twine &why) {
  MemoryAttr memory = getMemory(tensor);
  setMemory(tensor, MemoryAttr::get(tensor.getContext(), memory.getLayout(),
                                    Storage::Buffer, memory.getType()));
  if (options.storage == "image" || !isFree(tensor))
    emitRemark(tensor.getLoc(), "its result stays in a buffer: " + why);
}

/// Checks the memory of `tensor`, whether the model or `hold` chose it.
LogicalResult Memories::check(Value tensor, bool isWrittenInTexels) {
  MemoryAttr memory = getMemory(tensor);
  bool isOutput =
      llvm::any_of(tensor.getUsers(), llvm::IsaPred<func::ReturnOp>);
  StringRef why = whyNotImage(tensor, memory.getLayout());
  if (why.empty() && !isWrittenInTexels)
    why = "it is not written four channels at a time";

  if (isOutput || (isFree(tensor) && !hasLayout(tensor))) {
    if ((options.layout != "auto" && options.layout != "nchw") ||
        options.storage == "image")
      emitRemark(tensor.getLoc(), "its result stays an nchw buffer: ")
          << (isOutput ? "it is an output of the model"
                       : "it is not a feature map");
  } else if (isFree(tensor) && !why.empty()) {
    moveToBuffer(tensor, why);
  }

  if (getMemory(tensor).getStorage() == Storage::Image)
    return why.empty() ? success()
                       : emitError(tensor.getLoc(),
                                   "its result cannot be an image: " + why);
  if (countElements(getBufferShape(memory, getShape(tensor))) > kMaxElements)
    return emitError(tensor.getLoc()) << "its result exceeds " << kMaxElements
                                      << " elements once padded for "
                                      << stringifyLayout(memory.getLayout())
                                      << "; compile with --layout nhwc";
  return success();
}

/// Moves to buffers the images that `kernel` cannot read. The weights of each
/// product count too, since they may become one.
void Memories::limitImages(KernelOp kernel, bool readsTexels) {
  int64_t room = target.maxImageReads -
                 static_cast<int64_t>(
                     llvm::range_size(kernel.getBody().getOps<ProductOp>()));
  for (Value input : kernel.getInputs())
    if (getMemory(input).getStorage() == Storage::Image &&
        (!readsTexels || room-- <= 0))
      moveToBuffer(input, readsTexels ? "its reader has as many images as the "
                                        "target allows"
                                      : "its reader has a planar tile");
}

LogicalResult
Memories::finish(function_ref<schedule::OperandLayouts(KernelOp)> getLayouts) {
  DenseMap<Operation *, schedule::OperandLayouts> wanted;
  for (KernelOp kernel : model.getOps<KernelOp>())
    wanted[kernel] = getLayouts(kernel);

  for (Operation &op : model.front().without_terminator())
    for (Value tensor : op.getResults()) {
      if (getDestination(tensor))
        continue;
      // A layout that the writer and a reader both prefer wins.
      std::optional<Layout> preferred = wanted.lookup(&op).preferred;
      if (preferred && options.layout == "auto" && hasLayout(tensor) &&
          llvm::any_of(tensor.getUsers(), [&](Operation *user) {
            return wanted.lookup(user).preferred == preferred;
          }))
        hold(tensor, *preferred);
      if (failed(check(tensor, wanted.lookup(&op).writesTexels)))
        return failure();
    }
  for (KernelOp kernel : model.getOps<KernelOp>())
    limitImages(kernel, wanted[kernel].readsTexels);
  describeParts();
  return success();
}
