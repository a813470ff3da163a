//===- Description.cpp - What a kernel tells its readers ------------------===//

#include "Description.h"

#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Support/Exact.h"
#include "convc/Support/Provenance.h"

#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::schedule;
using namespace mlir;

static std::string describeTensor(Value tensor) {
  std::string text = formatShape(getShape(tensor));
  if (MemoryAttr memory = getMemory(tensor))
    text += llvm::formatv(" {0} {1} {2}", memory.getType(),
                          stringifyLayout(memory.getLayout()),
                          stringifyStorage(memory.getStorage()));
  return text;
}

static ArrayAttr summarize(KernelOp kernel) {
  SmallVector<std::string> lines;
  SmallVector<ComputeOp> ops = getScheduledOps(kernel);
  for (Value further : kernel.getYielded().drop_front())
    ops.push_back(further.getDefiningOp<ComputeOp>());
  for (Operation *op : ops) {
    lines.push_back(llvm::formatv(
        "{0}: {1} -> {2}", op->getName().stripDialect(),
        describeTensor(op->getOperand(0)), describeTensor(op->getResult(0))));
    if (auto conv = dyn_cast<Conv2DOp>(op)) {
      ConvShape shape = conv.getConvShape();
      const Window &window = shape.window;
      lines.push_back(llvm::formatv(
          "window {0}, strides {1}, dilations {2}, pads {3:$[ ]}, groups {4}",
          formatShape(window.size), formatShape(window.strides),
          formatShape(window.dilations), llvm::iterator_range(window.pads),
          shape.groups));
    }
  }
  lines.push_back(llvm::formatv("{0}", kernel.getScheduleAttr()));
  return Builder(kernel.getContext())
      .getStrArrayAttr(llvm::to_vector_of<StringRef>(lines));
}

static Precision findPrecision(KernelOp kernel) {
  ComputeOp root = kernel.getRoot();
  if (getElementType(root->getOperand(0)).isInteger(8))
    return Precision::Int8;
  return kernel.getHalf() && !isExact(root) ? Precision::F16 : Precision::F32;
}

Description schedule::describeKernel(KernelOp kernel,
                                     const Scheduled &scheduled) {
  Description description{
      .algorithm = kernel.getPartOf()
                       .value_or(scheduled.schedule.getName(scheduled.workload))
                       .str(),
      .summary = summarize(kernel),
      .location = getLayerLocation(
          kernel, [](Operation *op) { return !isa<ConstantOp>(op); }),
      .precision = findPrecision(kernel)};
  for (Operation *op : getScheduledOps(kernel))
    if (auto product = dyn_cast<ProductOp>(op))
      description.flops += 2 * product.getConvShape().getMultiplies();
  if (std::optional<Attention> attention = scheduled.workload.attention)
    description.flops += 2 * attention->scores.getConvShape().getMultiplies();
  // Each gate of each step multiplies the whole state.
  if (auto recur = dyn_cast<RecurOp>(*kernel.getRoot()))
    description.flops += 2 * countElements(getShape(recur.getInput())) *
                         getShape(recur.getInput())[3];
  description.registers = std::lround(
      scheduled.schedule.getFeatures(scheduled.workload).front().registers +
      scheduled.workload.target->costs["unit.registers"]);
  description.stem = description.flops > 0
                         ? description.algorithm
                         : kernel.getRoot()->getName().stripDialect().str();
  llvm::replace(description.stem, '-', '_');
  return description;
}
