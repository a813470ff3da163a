//===- Importer.cpp - TFLite files to graphs ------------------------------===//

#include "Converters.h"
#include "ModelBuilder.h"
#include "Unsupported.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace convc;
using namespace convc::tflite;
using graph::GraphBuilder;

static const llvm::StringMap<Converter> &getConverters() {
  static const llvm::StringMap<Converter> converters = [] {
    llvm::StringMap<Converter> map;
    for (ArrayRef<Converter> family :
         {getControlFlowConverters(), getDetectionConverters(),
          getElementwiseConverters(), getIndexingConverters(),
          getMatrixConverters(), getPaddingConverters(),
          getRecurrentConverters(), getReductionConverters(),
          getSliceConverters(), getSpatialConverters(), getViewConverters(),
          getVolumeConverters()})
      for (const Converter &converter : family)
        map.try_emplace(converter.kind, converter);
    return map;
  }();
  return converters;
}

/// Returns whether an operator's converter is right along ranged axes: it puts
/// no length into a constant. Any other is right along those that it passes
/// through.
static bool takesRanges(StringRef kind) {
  constexpr llvm::StringLiteral kKinds =
      " ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BROADCAST_TO "
      "CONCATENATION CONV_2D Convolution2DTransposeBias CUMSUM "
      "DEPTHWISE_CONV_2D EXPAND_DIMS FILL GATHER_ND IF L2_NORMALIZATION "
      "L2_POOL_2D LOG_SOFTMAX MAX_POOL_2D MEAN MIRROR_PAD PAD PADV2 RESHAPE "
      "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SHAPE SLICE SOFTMAX "
      "SPLIT SPLIT_V SQUEEZE STRIDED_SLICE SUM TILE TOPK_V2 TRANSPOSE_CONV "
      "WHILE ";
  return kind.starts_with("REDUCE_") ||
         kKinds.contains((" " + kind + " ").str());
}

/// Returns the tensors that `op` reads.
static auto getPresentInputs(const Operator &op) {
  return llvm::make_filter_range(op.inputs, [](int32_t i) { return i >= 0; });
}

namespace {
class Importer;

/// What the graphs of one file share.
struct Shared {
  Shared(const ImportOptions &options, MLIRContext &context)
      : options(options), model(context, options), refusals(context) {}

  const ImportOptions &options;
  ModelBuilder model;
  Refusals refusals;
  /// Whether a fault makes it useless to convert more. The other operators are
  /// then only checked.
  bool hasStopped = false;
  /// The graphs that have been called, which keep their constants.
  std::map<int32_t, std::unique_ptr<Importer>> graphs;
  /// The calls in progress, and the operators that all calls have expanded to.
  int64_t depth = 0, expanded = 0;
};

/// Imports one graph.
class Importer {
public:
  Importer(ModelFile graph, Shared &shared)
      : file(std::move(graph)), shared(shared), options(shared.options),
        model(shared.model), refusals(shared.refusals),
        hasStopped(shared.hasStopped), operands(file.countTensors()),
        isRefused(file.countTensors()) {}

  mlir::OwningOpRef<ModuleOp> run() {
    mlir::OwningOpRef<ModuleOp> module = importGraph();
    refusals.report(cut);
    return module;
  }

private:
  mlir::OwningOpRef<ModuleOp> importGraph();
  LogicalResult findPorts();
  void selectOperators();
  void suggestCut();
  LogicalResult addInputs();
  LogicalResult convert(const Operator &op);
  void convertAll();
  SmallVector<Value> call(GraphBuilder &b, int32_t index,
                          ArrayRef<Value> arguments);
  SmallVector<Value> runNested(GraphBuilder &b, ArrayRef<Value> arguments);
  Value decodeBlocks(GraphBuilder &b, Value codes,
                     const schema::Blocks &blocks);

  /// Returns a result about tensor `index`, or fails `b` with its error.
  template <typename T>
  std::optional<T> unwrap(GraphBuilder &b, int32_t index, Expected<T> result);
  /// Returns the declaration of an input or an output of the model.
  std::optional<Tensor> getPort(int32_t index);
  /// Returns a tensor that is computed already, or is a constant.
  Operand getOperand(GraphBuilder &b, int32_t index);
  /// Returns a builder for what belongs to no operator.
  NodeBuilder getBuilder() {
    return model.at(model.getBuilder().getUnknownLoc());
  }

  ModelFile file;
  Shared &shared;
  const ImportOptions &options;
  ModelBuilder &model;
  Refusals &refusals;
  bool &hasStopped;
  /// Whether it is being called.
  bool isRunning = false;
  /// By the index of the tensor.
  std::vector<Operand> operands;
  /// Whether an error has left it without a value.
  llvm::BitVector isRefused;
  /// The tensor that each name means in `--inputs` and `--outputs`.
  llvm::StringMap<int32_t> indices;
  SmallVector<int32_t> inputs, outputs;
  /// How many of the inputs `--inputs` names.
  size_t cutInputs = 0;
  /// The operators that the outputs need, in order.
  std::vector<const Operator *> operators;
  /// The `--outputs` to suggest.
  SmallVector<std::string> cut;
};
} // namespace

//===----------------------------------------------------------------------===//
// The part of the model to import
//===----------------------------------------------------------------------===//

LogicalResult Importer::findPorts() {
  // Names need not be unique. A computed tensor is the likelier one to be
  // meant.
  for (int32_t index = 0; index < file.countTensors(); ++index)
    indices.try_emplace(file.getName(index), index);
  for (const Operator &op : file.getOperators())
    for (int32_t index : op.outputs)
      indices[file.getName(index)] = index;

  auto own = llvm::map_to_vector(
      file.getOutputs(), [&](int32_t index) { return file.getName(index); });
  MLIRContext &context = *model.getBuilder().getContext();
  auto exists = [&](StringRef name) { return indices.contains(name); };
  if (failed(selectOutputs(context, options, own, exists)) ||
      failed(checkCutInputs(context, options, exists)))
    return failure();
  for (const std::string &name : options.inputs)
    inputs.push_back(indices[name]);
  cutInputs = inputs.size();
  for (const std::string &name : options.outputs)
    outputs.push_back(indices[name]);
  if (outputs.empty())
    llvm::append_range(outputs, file.getOutputs());
  return success();
}

void Importer::selectOperators() {
  llvm::BitVector isNeeded(file.countTensors());
  for (int32_t index : outputs)
    isNeeded.set(index);
  auto isCut = [&](int32_t i) {
    return llvm::is_contained(ArrayRef(inputs).take_front(cutInputs), i);
  };
  for (const Operator &op : llvm::reverse(file.getOperators())) {
    if (llvm::none_of(op.outputs,
                      [&](int32_t i) { return isNeeded[i] && !isCut(i); }))
      continue;
    operators.push_back(&op);
    for (int32_t index : getPresentInputs(op))
      isNeeded.set(index);
  }
  std::ranges::reverse(operators);
  for (int32_t index : file.getInputs())
    if (cutInputs == 0 || (isNeeded[index] && !isCut(index)))
      inputs.push_back(index);
}

void Importer::suggestCut() {
  auto names =
      llvm::map_to_vector(llvm::seq(file.countTensors()),
                          [&](int32_t index) { return file.getName(index); });
  auto getNames = [&](ArrayRef<int32_t> tensors) {
    return llvm::map_to_vector(tensors, [&](int32_t index) {
      return index < 0 ? StringRef() : StringRef(names[index]);
    });
  };
  std::vector<NodeOutline> nodes;
  nodes.reserve(operators.size());
  for (const Operator *op : operators)
    nodes.push_back({!isRefused[op->outputs.front()], op->kind == "SHAPE",
                     getNames(op->inputs), getNames(op->outputs)});
  auto canBeOutput = [&](StringRef name) {
    int32_t index = indices.at(name);
    Value value = operands[index].value;
    return value && !isRefused[index] &&
           cantFail(file.getTensor(index)).bits != 4 &&
           countElements(getShape(value)) > 0;
  };
  cut = findCut(nodes, getNames(inputs), getNames(outputs), canBeOutput);
}

//===----------------------------------------------------------------------===//
// Tensors and operators
//===----------------------------------------------------------------------===//

template <typename T>
std::optional<T> Importer::unwrap(GraphBuilder &b, int32_t index,
                                  Expected<T> result) {
  if (result)
    return std::move(*result);
  b.fail() << "tensor " << quote(file.getName(index)) << ": "
           << llvm::toString(result.takeError());
  return std::nullopt;
}

std::optional<Tensor> Importer::getPort(int32_t index) {
  NodeBuilder b = getBuilder();
  std::optional<Tensor> tensor = unwrap(b, index, file.getTensor(index));
  if (!tensor || tensor->bits != 4)
    return tensor;
  b.fail() << "tensor " << quote(file.getName(index))
           << ": INT4 is not supported in an input or an output; export the "
              "model with float or 8-bit ones";
  return std::nullopt;
}

/// Returns `stored`, the elements of `tensor`, as operators take them.
static Operand load(GraphBuilder &b, Value stored, const Tensor &tensor) {
  Value value = b.cast(stored, getValueType(tensor.type));
  return {tensor.isBoolean ? normalizeBooleans(b, value) : value,
          tensor.quantization};
}

Operand Importer::getOperand(GraphBuilder &b, int32_t index) {
  Operand &operand = operands[index];
  if (operand.value || isRefused[index] || hasStopped)
    return operand;
  std::optional<Tensor> tensor = unwrap(b, index, file.getTensor(index));
  if (!tensor)
    return operand;
  std::optional<graph::HostTensor> data = unwrap(b, index, file.getData(index));
  // A file that is cut short would be an error in every layer.
  hasStopped = !data;
  if (data && !b.hasFailed())
    operand = load(b, b.constant(*data), *tensor);
  if (operand.value && tensor->blocks)
    operand.value = decodeBlocks(b, operand.value, *tensor->blocks);
  return operand;
}

Value Importer::decodeBlocks(GraphBuilder &b, Value codes,
                             const schema::Blocks &blocks) {
  ArrayRef<int64_t> shape = getShape(codes);
  int64_t size = blocks.size();
  if (shape.empty() || size < 1 || shape.back() % size != 0) {
    b.fail() << "cannot divide " << formatShape(shape) << " into blocks of "
             << size;
    return codes;
  }
  Shape split(shape);
  split.back() /= size;
  split.push_back(1);
  auto read = [&](int32_t index, Type type) {
    std::optional<graph::HostTensor> data =
        unwrap(b, index, file.getData(index));
    return data ? b.reshape(b.cast(b.constant(*data), type), split) : codes;
  };
  Value scales = read(blocks.scales(), model.getBuilder().getF32Type());
  Value zeroPoints = blocks.zero_points() < 0
                         ? b.scalar(0, codes)
                         : read(blocks.zero_points(), getElementType(codes));
  split.back() = size;
  return b.reshape(b.dequantize(b.reshape(codes, split), scales, zeroPoints),
                   shape);
}

LogicalResult Importer::addInputs() {
  SmallVector<Tensor, 1> tensors;
  SmallVector<ModelInput> declared;
  for (int32_t index : inputs)
    if (std::optional<Tensor> tensor = getPort(index)) {
      declared.push_back({file.getName(index), tensor->type, tensor->shape});
      tensors.push_back(std::move(*tensor));
    }
  if (!refusals.empty())
    return failure();
  FailureOr<SmallVector<Value>> arguments = model.addInputs(declared);
  if (failed(arguments))
    return failure();
  NodeBuilder b = getBuilder();
  for (auto [index, argument, tensor] :
       llvm::zip_equal(inputs, *arguments, tensors)) {
    if (operands[index].value)
      return b.fail() << "input " << quote(file.getName(index))
                      << " is listed twice";
    operands[index] = load(b, argument, tensor);
  }
  return failure(b.hasFailed());
}

LogicalResult Importer::convert(const Operator &op) {
  if (!getConverters().contains(op.kind)) {
    refusals.addOperator(op.kind, file.getName(op.outputs.front()));
    return failure();
  }
  const Converter &converter = getConverters().at(op.kind);
  NodeBuilder b = model.at(file.getLocation(op));
  if (op.inputs.size() < converter.required ||
      llvm::is_contained(op.inputs.take_front(converter.required), -1))
    return b.fail() << "expected at least " << converter.required
                    << " input(s), found "
                    << llvm::range_size(getPresentInputs(op));

  SmallVector<Operand> given;
  bool hasInputs = true;
  for (int32_t index : op.inputs) {
    bool isAbsent = index < 0 || (converter.resetsState &&
                                  given.size() >= converter.required &&
                                  file.isVariable(index));
    given.push_back(isAbsent ? Operand() : getOperand(b, index));
    hasInputs &= isAbsent || given.back().value;
  }
  ArrayRef<int32_t> cutAbove = ArrayRef(inputs).take_front(cutInputs);
  SmallVector<Tensor, 1> declared;
  for (int32_t index : op.outputs) {
    if (operands[index].value && !llvm::is_contained(cutAbove, index))
      b.fail() << "tensor " << quote(file.getName(index))
               << " has a value already";
    if (std::optional<Tensor> tensor = unwrap(b, index, file.getTensor(index)))
      declared.push_back(std::move(*tensor));
  }
  if (b.hasFailed())
    return failure();

  auto importer = std::bind_front(&Importer::call, this);
  b.beginNode(takesRanges(op.kind));
  Node node(b, op, converter.domain, given, declared, importer);
  if (converter.check)
    converter.check(node);
  if (!hasInputs || hasStopped || node.hasFailed())
    return failure();
  SmallVector<Operand> results = node.store(converter.convert(node));
  auto values = llvm::map_to_vector(
      results, [](const Operand &result) { return result.value; });
  node.endNode(llvm::map_to_vector(given, std::mem_fn(&Operand::value)),
               values);
  hasStopped |= model.isFull();
  if (failed(model.checkLimits(node, values)))
    return failure();
  for (auto [index, result] : llvm::zip_equal(op.outputs, results))
    if (!llvm::is_contained(cutAbove, index))
      operands[index] = result;
  return success();
}

void Importer::convertAll() {
  for (const Operator *op : operators)
    if (failed(convert(*op)))
      for (int32_t index : op->outputs)
        isRefused.set(index);
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

SmallVector<Value> Importer::call(GraphBuilder &b, int32_t index,
                                  ArrayRef<Value> arguments) {
  if (b.hasFailed())
    return {};
  std::unique_ptr<Importer> &callee = shared.graphs[index];
  if (!callee) {
    Expected<ModelFile> graph = file.openGraph(index);
    if (!graph) {
      b.fail() << llvm::toString(graph.takeError());
      return {};
    }
    callee = std::make_unique<Importer>(std::move(*graph), shared);
    llvm::append_range(callee->outputs, callee->file.getOutputs());
    callee->selectOperators();
  }
  return callee->runNested(b, arguments);
}

SmallVector<Value> Importer::runNested(GraphBuilder &b,
                                       ArrayRef<Value> arguments) {
  shared.expanded += std::ssize(operators) + std::ssize(inputs) + 1;
  if (isRunning || shared.depth == kMaxNesting ||
      shared.expanded > kMaxOperations)
    b.fail() << "its graphs call themselves, nest deeper than " << kMaxNesting
             << ", or expand to more than " << kMaxOperations << " operators";
  if (arguments.size() != inputs.size())
    b.fail() << "expected its graph to have " << arguments.size()
             << " input(s), found " << inputs.size();
  if (b.hasFailed())
    return {};
  for (const Operator *op : operators)
    for (int32_t index : op->outputs)
      operands[index] = {};
  for (auto [index, argument] : llvm::zip_equal(inputs, arguments))
    if (std::optional<Tensor> tensor =
            unwrap(b, index, file.getTensor(index))) {
      if (getElementType(argument) != getValueType(tensor->type))
        b.fail() << "its graph takes " << tensor->type << " as "
                 << quote(file.getName(index)) << ", found "
                 << getElementType(argument);
      operands[index] = {argument, tensor->quantization};
    }
  if (b.hasFailed())
    return {};
  llvm::SaveAndRestore running(isRunning, true);
  llvm::SaveAndRestore deeper(shared.depth, shared.depth + 1);
  convertAll();
  SmallVector<Value> results;
  for (int32_t index : outputs)
    if (!results.emplace_back(getOperand(b, index).value))
      b.fail() << "cannot import the graph that it calls";
  return b.hasFailed() ? SmallVector<Value>() : results;
}

mlir::OwningOpRef<ModuleOp> Importer::importGraph() {
  if (failed(findPorts()))
    return nullptr;
  selectOperators();
  hasStopped = failed(addInputs());
  convertAll();

  SmallVector<std::string> names;
  SmallVector<Value> results;
  for (int32_t index : outputs) {
    NodeBuilder b = getBuilder();
    Value value = getOperand(b, index).value;
    if (std::optional<Tensor> tensor = value ? getPort(index) : std::nullopt) {
      names.push_back(file.getName(index));
      results.push_back(b.cast(value, tensor->type));
    }
  }
  if (refusals.empty())
    return model.finish(names, results);
  if (!hasStopped)
    suggestCut();
  return nullptr;
}

mlir::OwningOpRef<ModuleOp>
convc::importTFLite(std::unique_ptr<llvm::MemoryBuffer> file,
                    const ImportOptions &options, MLIRContext &context) {
  Expected<ModelFile> model = ModelFile::open(file->getBuffer(), context);
  if (!model) {
    mlir::emitError(mlir::UnknownLoc::get(&context),
                    llvm::toString(model.takeError()));
    return nullptr;
  }
  Shared shared(options, context);
  return Importer(std::move(*model), shared).run();
}

SmallVector<std::string> convc::listTFLiteOperators() {
  SmallVector<std::string> kinds(getConverters().keys());
  llvm::sort(kinds, [](StringRef a, StringRef b) {
    return a.compare_insensitive(b) < 0;
  });
  return kinds;
}
