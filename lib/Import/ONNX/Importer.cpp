//===- Importer.cpp - An ONNX file to the graph dialect -------------------===//

#include "Functions.h"
#include "ModelBuilder.h"
#include "Operators.h"
#include "Prefixes.h"
#include "Topology.h"
#include "Unsupported.h"

#include "llvm/ADT/ScopeExit.h"

using namespace convc;
using namespace convc::onnx;
using mlir::OwningOpRef;

/// Before this opset, broadcasting followed other rules.
static constexpr int64_t kFirstOpset = 7;
/// The last opset whose changes the operators follow.
static constexpr int64_t kLastOpset = 29;

namespace {
/// The names of one graph. A branch also sees those of the graphs around it.
struct Scope {
  explicit Scope(GraphProto &graph) : graph(&graph) {
    for (TensorProto &initializer : *graph.mutable_initializer())
      initializers[initializer.name()] = &initializer;
  }

  GraphProto *graph;
  llvm::StringMap<TensorProto *> initializers;
  llvm::StringMap<Tensor> tensors;
  /// The tensors that an error has left without a value.
  llvm::StringSet<> refused;
};

class Importer {
public:
  Importer(const ImportOptions &options, MLIRContext &context)
      : options(options), context(&context), builder(context, options),
        refusals(context) {
    model.importGraph = std::bind_front(&Importer::importNested, this);
  }

  OwningOpRef<ModuleOp> import(std::unique_ptr<llvm::MemoryBuffer> file) {
    OwningOpRef<ModuleOp> module;
    if (succeeded(parse(std::move(file))))
      module = importGraph();
    refusals.report(cut);
    return module;
  }

private:
  LogicalResult parse(std::unique_ptr<llvm::MemoryBuffer> file);
  OwningOpRef<ModuleOp> importGraph();
  FailureOr<DataType> getPortType(StringRef role, StringRef name, int64_t code);
  LogicalResult importInputs();
  LogicalResult importNode(NodeProto &source);
  std::vector<NodeOutline> importNodes(ArrayRef<NodeProto *> nodes);
  void suggestCut(ArrayRef<NodeOutline> nodes, ArrayRef<std::string> outputs);

  FailureOr<SmallVector<Tensor>> importNested(GraphProto &graph,
                                              ArrayRef<Tensor> arguments);
  Value importCall(Node &node, const FunctionProto &function,
                   const NodeProto &call);
  void findUnknown(const NodeProto &node);
  Value importOutput(StringRef name, int64_t declared);
  Tensor lookup(StringRef name, Node &reader);
  Tensor lookupOutput(StringRef name);

  const ImportOptions &options;
  MLIRContext *context;
  ModelBuilder builder;
  Refusals refusals;
  ModelProto proto;
  ModelState model;
  Functions functions;
  /// The nodes that loops and functions have expanded to.
  int64_t expanded = 0;
  /// The functions that `findUnknown` has been through.
  llvm::DenseSet<const FunctionProto *> searched;
  /// From the outermost graph to the one being imported.
  SmallVector<Scope, 1> scopes;
  /// Whether a fault makes it useless to import more. The other nodes are then
  /// only checked.
  bool hasStopped = false;
  /// The `--outputs` to suggest.
  SmallVector<std::string> cut;
};
} // namespace

/// Adds the nodes of `graph`, which lies within `depth` others, and of its
/// subgraphs to `count`.
static llvm::Error countNodes(const GraphProto &graph, int64_t depth,
                              int64_t &count) {
  if (depth > kMaxNesting)
    return makeError("the subgraphs nest too deeply: the limit is {0}",
                     kMaxNesting);
  count += graph.node_size();
  for (const NodeProto &node : graph.node())
    for (const AttributeProto &attribute : node.attribute())
      if (attribute.has_g())
        if (llvm::Error error = countNodes(attribute.g(), depth + 1, count))
          return error;
  return llvm::Error::success();
}

static llvm::Error checkSize(const GraphProto &graph) {
  int64_t count = 0;
  if (llvm::Error error = countNodes(graph, 0, count))
    return error;
  return checkNodeCount(count);
}

LogicalResult Importer::parse(std::unique_ptr<llvm::MemoryBuffer> file) {
  model.path = file->getBufferIdentifier();
  StringRef bytes = file->getBuffer();
  if (bytes.size() > INT_MAX)
    return builder.emitError() << "an ONNX file holds less than 2 GB; save the "
                                  "model with external data";
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  // Each subgraph is three messages deep. Allowing more than those of the limit
  // lets `checkSize` name the cause.
  stream.SetRecursionLimit(16 * kMaxNesting);
  if (!proto.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage() ||
      !proto.has_graph() || proto.opset_import().empty())
    return builder.emitError() << "this is not an ONNX model, or it is "
                                  "truncated; download or export it again";
  if (llvm::Error error = checkSize(proto.graph()))
    return builder.emitError() << toString(std::move(error));

  // A model may use other domains alone.
  model.opset = kLastOpset;
  for (const OperatorSetIdProto &opset : proto.opset_import())
    if (opset.domain().empty() || opset.domain() == "ai.onnx")
      model.opset = opset.version();
  if (model.opset < kFirstOpset)
    return builder.emitError()
           << "expected opset " << kFirstOpset << " or later, found "
           << model.opset << "; upgrade the model with onnx.version_converter";
  if (model.opset > kLastOpset)
    emitWarning(mlir::UnknownLoc::get(context))
        << "opset " << model.opset << " is read as opset " << kLastOpset
        << ", the latest known";

  functions = Functions(proto);
  return success();
}

FailureOr<DataType> Importer::getPortType(StringRef role, StringRef name,
                                          int64_t code) {
  if (std::optional<DataType> type = expectedToOptional(DataType::get(code)))
    return *type;
  return builder.emitError() << "expected " << role << " " << quote(name)
                             << " to be a tensor of booleans, integers or "
                                "floats of at least 16 bits, "
                                "found ONNX data type "
                             << code;
}

static std::optional<Shape> getDeclaredShape(const TypeProto::Tensor &type) {
  if (!type.has_shape())
    return std::nullopt;
  // A dynamic length is a name, nothing, or in some exporters -1.
  return llvm::map_to_vector<6>(type.shape().dim(), [](const auto &length) {
    return length.has_dim_value() ? length.dim_value() : int64_t{-1};
  });
}

LogicalResult Importer::importInputs() {
  auto &[main, initializers, tensors, refused] = scopes.front();
  SmallVector<ModelInput> inputs;
  for (const ValueInfoProto &input : main->input()) {
    // Old files list the weights among the inputs.
    if (initializers.contains(input.name()))
      continue;
    const TypeProto::Tensor &declared = input.type().tensor_type();
    FailureOr<DataType> type =
        getPortType("input", input.name(), declared.elem_type());
    if (failed(type))
      continue;
    if (!tensors.try_emplace(input.name(), nullptr, *type).second)
      return builder.emitError()
             << "input " << quote(input.name()) << " is declared twice";
    inputs.push_back(
        {input.name(), type->getPortType(context), getDeclaredShape(declared)});
    for (const auto &length : declared.shape().dim())
      inputs.back().names.push_back(length.dim_param());
  }

  FailureOr<SmallVector<Value>> arguments = builder.addInputs(inputs);
  if (failed(arguments) || !refusals.empty())
    return failure();
  for (auto [input, argument] : llvm::zip_equal(inputs, *arguments)) {
    NodeBuilder b = builder.at(getNodeLocation(context, input.name, "input"));
    Tensor &tensor = tensors[input.name];
    tensor.value = b.cast(argument, tensor.type.getHeldType(context));
    if (tensor.type.code == TensorProto::BOOL)
      tensor.value = normalizeBooleans(b, tensor.value);
  }
  return success();
}

/// Returns the tensor `name`, whose value is null after an error here or
/// earlier. An initialiser is read when it is first needed.
Tensor Importer::lookup(StringRef name, Node &reader) {
  if (name.empty())
    return {};
  for (Scope &scope : llvm::reverse(scopes)) {
    if (Tensor tensor = scope.tensors.lookup(name); tensor.value)
      return tensor;
    if (hasStopped || scope.refused.contains(name))
      return {};
    TensorProto *initializer = scope.initializers.lookup(name);
    if (!initializer)
      continue;
    Tensor tensor = reader.takeConstant(*initializer, name);
    if (tensor.value)
      return scope.tensors[name] = tensor;
    scope.refused.insert(name);
    // Data that is damaged or missing would be an error in every layer.
    hasStopped =
        expectedToOptional(DataType::get(initializer->data_type())).has_value();
    return {};
  }
  reader.refuse("tensor {0} is listed as an output of an operator that has "
                "fewer outputs, or nothing gives it",
                quote(name));
  return {};
}

/// Returns the ONNX type of `output`: that of the first input, if both are held
/// alike.
static DataType inferType(const Node &node, Value output) {
  Value first = node.input();
  if (first && getElementType(first) == getElementType(output))
    return node.inputs.front().type;
  return DataType::of(getElementType(output));
}

Value Importer::importCall(Node &node, const FunctionProto &function,
                           const NodeProto &call) {
  SmallVector<Tensor> arguments;
  for (const Tensor &input :
       ArrayRef(node.inputs).take_front(function.input_size()))
    if (input.value)
      arguments.push_back(input);
  GraphProto body = instantiate(function, call);
  return node.setOutputs(node.importGraph(body, arguments));
}

/// Notes the unknown operators within `node`, which cannot be imported.
void Importer::findUnknown(const NodeProto &node) {
  SmallVector<const NodeProto *> pending = {&node};
  while (!pending.empty()) {
    const NodeProto &next = *pending.pop_back_val();
    for (const AttributeProto &attribute : next.attribute())
      if (attribute.name() == "body")
        llvm::append_range(pending,
                           llvm::make_pointer_range(attribute.g().node()));
    if (findOperator(getOperatorName(next)))
      continue;
    const FunctionProto *function = functions.find(next);
    if (!function)
      refusals.addOperator(getOperatorName(next), getName(next));
    else if (searched.insert(function).second)
      llvm::append_range(pending, llvm::make_pointer_range(function->node()));
  }
}

LogicalResult Importer::importNode(NodeProto &source) {
  std::string kind = getOperatorName(source);
  const OperatorRow *row = findOperator(kind);
  const FunctionProto *function = row ? nullptr : functions.find(source);
  if (!row && !function) {
    findUnknown(source);
    return failure();
  }
  Node node(source, model, builder.at(getLocation(source, context)));
  bool hasInputs = true;
  for (const std::string &input : source.input())
    if (!node.inputs.emplace_back(lookup(input, node)).value && !input.empty())
      hasInputs = false;
  if (!hasInputs || hasStopped) {
    if (row && row->check)
      row->check(node);
    findUnknown(source);
    return failure();
  }
  node.beginNode(function || takesRanges(kind));
  SmallVector<Value> outputs = {row ? importAs(node, kind)
                                    : importCall(node, *function, source)};
  hasStopped |= builder.isFull();
  llvm::append_range(outputs, node.moreOutputs);
  node.endNode(llvm::map_to_vector(node.inputs, std::mem_fn(&Tensor::value)),
               outputs);
  if (failed(builder.checkLimits(node, outputs)))
    return failure();

  for (Value output : llvm::drop_begin(outputs, node.outputTypes.size()))
    node.outputTypes.push_back(inferType(node, output));
  for (auto [name, output, type] :
       llvm::zip(source.output(), outputs, node.outputTypes)) {
    // An empty tensor is known at compile time, whatever it is computed from.
    if (countElements(getShape(output)) == 0)
      output = node.setExtents(
          node.constant({}, getShape(output), getElementType(output)),
          node.getExtents(output));
    scopes.back().tensors[name] = {output, type};
  }
  return success();
}

/// Imports all that it can of the sorted `nodes` of the innermost graph.
std::vector<NodeOutline> Importer::importNodes(ArrayRef<NodeProto *> nodes) {
  std::vector<NodeOutline> outlines;
  for (NodeProto *node : nodes) {
    bool isImported = succeeded(importNode(*node));
    if (!isImported)
      scopes.back().refused.insert_range(node->output());
    outlines.push_back({isImported,
                        node->op_type() == "Shape" || node->op_type() == "Size",
                        llvm::to_vector_of<StringRef>(node->input()),
                        llvm::to_vector_of<StringRef>(node->output())});
  }
  return outlines;
}

void Importer::suggestCut(ArrayRef<NodeOutline> nodes,
                          ArrayRef<std::string> outputs) {
  const Scope &scope = scopes.front();
  SmallVector<StringRef> inputs;
  for (const ValueInfoProto &input : scope.graph->input())
    if (!scope.initializers.contains(input.name()))
      inputs.push_back(input.name());
  auto canBeOutput = [&](StringRef name) {
    Value value = scope.tensors.lookup(name).value;
    return value && !scope.refused.contains(name) &&
           countElements(getShape(value)) > 0;
  };
  cut = findCut(nodes, inputs, llvm::to_vector_of<StringRef>(outputs),
                canBeOutput);
}

FailureOr<SmallVector<Tensor>>
Importer::importNested(GraphProto &graph, ArrayRef<Tensor> arguments) {
  expanded += graph.node_size() + 1;
  if (std::ssize(scopes) > kMaxNesting || expanded > kMaxOperations) {
    hasStopped = true;
    return builder.emitError()
           << "its functions and loops nest deeper than " << kMaxNesting
           << ", or expand to more than " << kMaxOperations << " nodes";
  }
  Scope &scope = scopes.emplace_back(graph);
  llvm::scope_exit leave([&] { scopes.pop_back(); });
  for (auto [input, argument] : llvm::zip_equal(graph.input(), arguments))
    scope.tensors[input.name()] = argument;
  SmallVector<std::string> outputs = getOutputNames(graph);
  FailureOr<SmallVector<NodeProto *>> nodes =
      Topology(graph, context, findCaptured(graph)).sort(outputs);
  if (failed(nodes))
    return failure();
  importNodes(*nodes);
  SmallVector<Tensor> results;
  for (const std::string &name : outputs)
    if (!results.emplace_back(lookupOutput(name)).value)
      return failure();
  return results;
}

/// Like `lookup`, for an output of a graph. Its value is null after an error.
Tensor Importer::lookupOutput(StringRef name) {
  NodeProto none;
  Node reader(none, model,
              builder.at(getNodeLocation(context, name, "output")));
  if (name.empty())
    reader.refuse("an output needs a name");
  return lookup(name, reader);
}

/// Returns the tensor `name`, in the `declared` type if there is one, or null.
Value Importer::importOutput(StringRef name, int64_t declared) {
  Tensor tensor = lookupOutput(name);
  if (!tensor.value)
    return nullptr;
  FailureOr<DataType> type =
      getPortType("output", name, declared ? declared : tensor.type.code);
  if (failed(type))
    return nullptr;
  NodeBuilder b = builder.at(getNodeLocation(context, name, "output"));
  if (type->getHeldType(context) == getElementType(tensor.value))
    return b.cast(tensor.value, type->getPortType(context));
  b.fail() << "declared as " << type->name << ", but computed as "
           << tensor.type.name;
  return nullptr;
}

OwningOpRef<ModuleOp> Importer::importGraph() {
  GraphProto &graph = *proto.mutable_graph();
  auto exists = [&](StringRef name) { return defines(graph, name); };
  FailureOr<std::vector<std::string>> outputs =
      selectOutputs(*context, options, getOutputNames(graph), exists);
  if (failed(outputs) || failed(checkCutInputs(*context, options, exists)))
    return nullptr;
  cutAbove(graph, options.inputs);
  markPrefixes(graph, *outputs);
  FailureOr<SmallVector<NodeProto *>> nodes =
      Topology(graph, context).sort(*outputs);
  if (failed(nodes))
    return nullptr;
  if (!options.inputs.empty())
    dropUnreadInputs(graph, static_cast<int>(options.inputs.size()), *nodes,
                     *outputs);
  scopes.emplace_back(graph);
  hasStopped = failed(importInputs());
  std::vector<NodeOutline> outlines = importNodes(*nodes);
  if (hasStopped)
    return nullptr;

  llvm::StringMap<int64_t> types;
  for (const ValueInfoProto &output : graph.output())
    types[output.name()] = output.type().tensor_type().elem_type();
  SmallVector<Value> results;
  for (const std::string &name : *outputs)
    if (!results.emplace_back(importOutput(name, types.lookup(name))))
      scopes.front().refused.insert(name);
  if (refusals.empty())
    return builder.finish(*outputs, results);
  suggestCut(outlines, *outputs);
  return nullptr;
}

OwningOpRef<ModuleOp>
convc::importONNX(std::unique_ptr<llvm::MemoryBuffer> file,
                  const ImportOptions &options, MLIRContext &context) {
  return Importer(options, context).import(std::move(file));
}
