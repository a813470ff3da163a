//===- ModelBuilder.cpp - What every importer builds ----------------------===//

#include "ModelBuilder.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace mlir;

std::string convc::quote(StringRef text) {
  std::string quoted;
  llvm::raw_string_ostream os(quoted);
  os << '\'';
  llvm::printEscapedString(text, os);
  os << '\'';
  return quoted;
}

ModelBuilder::ModelBuilder(MLIRContext &context, const ImportOptions &options)
    : options(options), builder(&context, this) {
  context.loadDialect<func::FuncDialect, graph::GraphDialect>();
  Location location = builder.getUnknownLoc();
  module = ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, location, "main",
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder, location));
}

LogicalResult ModelBuilder::checkLimits(graph::GraphBuilder &node,
                                        ArrayRef<Value> results) const {
  if (node.hasFailed())
    return failure();
  for (Value result : results)
    if (llvm::Error error = checkShape(getShape(result)))
      return node.fail() << "its result: " << toString(std::move(error));
  if (operations > kMaxOperations)
    return node.fail() << "the nodes up to here expand to more than "
                       << kMaxOperations
                       << " operations; export the model in parts";
  return success();
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

static bool isDynamic(int64_t length) { return length < 0; }

/// Spells a declared shape, with `unknown` for each dynamic length.
static std::string formatDeclared(ArrayRef<int64_t> shape, StringRef unknown) {
  if (shape.empty())
    return formatShape(shape);
  auto spell = [&](int64_t length) {
    return isDynamic(length) ? unknown.str() : llvm::itostr(length);
  };
  return llvm::join(llvm::map_range(shape, spell), "x");
}

FailureOr<Shape> ModelBuilder::bindShape(const ModelInput &input,
                                         const Shape *given) {
  if (size_t rank = given         ? given->size()
                    : input.shape ? input.shape->size()
                                  : 0;
      rank > kMaxRank)
    return emitError() << "expected input " << quote(input.name)
                       << " to have a rank of at most " << kMaxRank
                       << ", found " << rank;
  if (given) {
    // Some exporters meant a dynamic length by zero.
    auto fits = [](int64_t declared, int64_t length) {
      return declared <= 0 || declared == length;
    };
    if (input.shape && !std::ranges::equal(*input.shape, *given, fits))
      return emitError() << "input " << quote(input.name) << " has the shape "
                         << formatDeclared(*input.shape, "?")
                         << ", but --input-shape gives " << formatShape(*given)
                         << "; only a dynamic dimension can be chosen";
    return *given;
  }
  if (!input.shape)
    return emitError() << "input " << quote(input.name)
                       << " declares no shape; give one with --input-shape "
                       << input.name << "=NxCxHxW";

  Shape shape = *input.shape;
  bool hasDynamicBatch = shape.size() > 1 && isDynamic(shape.front());
  if (hasDynamicBatch)
    shape.front() = 1;
  if (llvm::any_of(shape, isDynamic))
    return emitError() << "input " << quote(input.name)
                       << " has the dynamic shape "
                       << formatDeclared(*input.shape, "?")
                       << "; bind it with --input-shape " << input.name << "="
                       << formatDeclared(shape, "N")
                       << ", with a length for each N";
  if (hasDynamicBatch) {
    Diagnostic note(module->getLoc(), DiagnosticSeverity::Note);
    note << "input " << quote(input.name)
         << " has a dynamic batch, taken as 1; change it with --input-shape "
         << input.name << "=" << formatShape(shape);
    builder.getContext()->getDiagEngine().emit(std::move(note));
  }
  return shape;
}

FailureOr<SmallVector<Shape>>
ModelBuilder::bindShapes(ArrayRef<ModelInput> inputs) {
  SmallVector<const Shape *> given(inputs.size());
  for (const auto &[name, shape] : options.inputShapes) {
    if (name.empty())
      continue;
    const ModelInput *input =
        std::ranges::find(inputs, name, &ModelInput::name);
    if (input == inputs.end()) {
      auto getName = [](const ModelInput &other) { return quote(other.name); };
      return emitError() << "--input-shape names " << quote(name)
                         << ", but the inputs are "
                         << llvm::join(llvm::map_range(inputs, getName), ", ");
    }
    if (std::exchange(given[input - inputs.begin()], &shape))
      return emitError() << "--input-shape names " << quote(name) << " twice";
  }
  for (const auto &[name, shape] : options.inputShapes) {
    if (!name.empty())
      continue;
    auto *next = llvm::find(given, nullptr);
    if (next == given.end())
      return emitError() << "--input-shape is given "
                         << options.inputShapes.size()
                         << " times, but the model has " << inputs.size()
                         << " input(s)";
    *next = &shape;
  }

  // Every unbound input is reported, so that one more try is enough.
  SmallVector<Shape> shapes;
  for (auto [input, choice] : llvm::zip_equal(inputs, given)) {
    FailureOr<Shape> shape = bindShape(input, choice);
    if (failed(shape))
      continue;
    if (int64_t count = countElements(*shape);
        count > 0 && count <= kMaxElements)
      shapes.push_back(*shape);
    else
      emitError() << "expected input " << quote(input.name) << " to have 1 to "
                  << kMaxElements << " elements, found the shape "
                  << formatShape(*shape)
                  << "; choose another with --input-shape";
  }
  if (shapes.size() != inputs.size())
    return failure();
  return shapes;
}

FailureOr<SmallVector<Value>>
ModelBuilder::addInputs(ArrayRef<ModelInput> inputs) {
  FailureOr<SmallVector<Shape>> shapes = bindShapes(inputs);
  if (failed(shapes))
    return failure();
  Block &body = function.front();
  SmallVector<Attribute> names;
  for (auto [input, shape] : llvm::zip_equal(inputs, *shapes)) {
    body.addArgument(RankedTensorType::get(shape, input.elementType),
                     function.getLoc());
    names.push_back(builder.getDictionaryAttr(
        NamedAttribute(graph::kNameAttr, builder.getStringAttr(input.name))));
  }
  function.setType(builder.getFunctionType(body.getArgumentTypes(), {}));
  function.setAllArgAttrs(names);
  return SmallVector<Value>(body.getArguments());
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

FailureOr<std::vector<std::string>>
ModelBuilder::selectOutputs(ArrayRef<std::string> own,
                            function_ref<bool(StringRef)> exists) {
  for (const std::string &name : options.outputs) {
    if (!exists(name))
      return emitError() << "--outputs names " << quote(name)
                         << ", but the model has no such tensor; its own "
                            "outputs are "
                         << llvm::join(llvm::map_range(own, quote), ", ");
    if (llvm::count(options.outputs, name) > 1)
      return emitError() << "--outputs names " << quote(name) << " twice";
  }
  if (!options.outputs.empty())
    return options.outputs;
  if (own.empty())
    return emitError() << "the model has no outputs; name some with --outputs";
  return own.vec();
}

void convc::setResults(func::FuncOp function, ArrayRef<std::string> names,
                       ValueRange results) {
  Builder builder(function.getContext());
  Block &body = function.front();
  body.getTerminator()->setOperands(results);
  function.setType(
      builder.getFunctionType(body.getArgumentTypes(), results.getTypes()));
  function.setAllResultAttrs(
      llvm::map_to_vector(names, [&](StringRef name) -> Attribute {
        return builder.getDictionaryAttr(
            NamedAttribute(graph::kNameAttr, builder.getStringAttr(name)));
      }));

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (!isOpTriviallyDead(&op))
      continue;
    if (auto constant = dyn_cast<graph::ConstantOp>(op))
      graph::releaseData(constant);
    op.erase();
  }
}

OwningOpRef<ModuleOp> ModelBuilder::finish(ArrayRef<std::string> names,
                                           ValueRange results) {
  for (auto [name, result] : llvm::zip_equal(names, results)) {
    if (countElements(getShape(result)) == 0) {
      emitError() << "output " << quote(name) << " is empty: its shape is "
                  << formatShape(getShape(result));
      return nullptr;
    }
  }
  setResults(function, names, results);
  if (failed(graph::getModel(*module)))
    return nullptr;
  return std::move(module);
}
