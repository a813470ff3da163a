//===- ImportMLIR.cpp - Reads a model in the graph dialect ----------------===//

#include "ModelBuilder.h"

#include "convc/Support/Text.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace convc;
using namespace mlir;

static std::string getName(DictionaryAttr attributes) {
  auto name =
      attributes ? attributes.getAs<StringAttr>(graph::kNameAttr) : nullptr;
  return name ? name.str() : "";
}

/// Checks `--input-shape` against `function`, and applies `--input-value`
/// and `--outputs`.
static LogicalResult applyOptions(func::FuncOp function,
                                  const ImportOptions &options) {
  MLIRContext &context = *function.getContext();
  SmallVector<ModelInput> inputs;
  for (BlockArgument argument : function.getArguments())
    inputs.push_back({getName(function.getArgAttrDict(argument.getArgNumber())),
                      getElementType(argument), Shape(getShape(argument))});
  if (!options.inputs.empty())
    return emitError(
        UnknownLoc::get(&context),
        "--inputs needs tensors with names, as in ONNX and TFLite");
  FailureOr<std::optional<graph::Sizes>> sizes =
      graph::Sizes::of(function->getParentOfType<ModuleOp>());
  if (failed(sizes))
    return failure();
  if (sizes->has_value() &&
      !(options.outputs.empty() && options.inputValues.empty()))
    return emitError(UnknownLoc::get(&context),
                     "--outputs and --input-value cannot change a model with "
                     "ranges; give them when importing it");
  SmallVector<Dimension> none;
  FailureOr<SmallVector<BoundInput>> bound =
      bindInputs(context, options, inputs, none);
  if (failed(bound))
    return failure();
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (unsigned i = bound->size(); i-- > 0;)
    if ((*bound)[i].value) {
      function.getArgument(i).replaceAllUsesWith(
          buildConstant(builder, (*bound)[i]));
      if (failed(function.eraseArgument(i)))
        return failure();
    }
  if (options.outputs.empty())
    return success();

  SmallVector<std::string> names;
  llvm::StringMap<Value> named;
  for (OpOperand &result : function.front().getTerminator()->getOpOperands()) {
    names.push_back(
        getName(function.getResultAttrDict(result.getOperandNumber())));
    named.try_emplace(names.back(), result.get());
  }
  if (failed(selectOutputs(context, options, names, [&](StringRef name) {
        return named.contains(name);
      })))
    return failure();
  setResults(function, options.outputs,
             llvm::map_to_vector(options.outputs,
                                 [&](StringRef name) { return named[name]; }));
  return success();
}

/// Runs before the verifiers, whose arithmetic relies on the limits.
static LogicalResult checkLimits(ModuleOp module) {
  int64_t nodes = 0;
  WalkResult walk = module.walk([&](Block *block) {
    SmallVector<Value> values(block->getArguments());
    for (Operation &op : *block) {
      llvm::append_range(values, op.getResults());
      nodes += isa<graph::ShapedOp>(op) && !isa<graph::ConstantOp>(op) ? 1 : 0;
    }
    for (Value value : values)
      if (auto type = dyn_cast<RankedTensorType>(value.getType());
          type && type.hasStaticShape() &&
          failed(emitIfError(value.getLoc(), checkShape(type.getShape()))))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  return emitIfError(UnknownLoc::get(module.getContext()),
                     checkNodeCount(nodes));
}

OwningOpRef<ModuleOp>
convc::importMLIR(std::unique_ptr<llvm::MemoryBuffer> file,
                  const ImportOptions &options, MLIRContext &context) {
  context.loadDialect<arith::ArithDialect, func::FuncDialect,
                      graph::GraphDialect, math::MathDialect>();
  if (!isBytecode(*file) &&
      failed(emitIfError(UnknownLoc::get(&context),
                         checkNesting(file->getBuffer()))))
    return nullptr;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(dropByteOrderMark(file->getBuffer()),
                                           file->getBufferIdentifier()),
      SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module || failed(checkLimits(*module)) || failed(verify(*module)))
    return nullptr;
  FailureOr<func::FuncOp> function = graph::getModel(*module);
  if (failed(function) || failed(applyOptions(*function, options)))
    return nullptr;
  return module;
}
