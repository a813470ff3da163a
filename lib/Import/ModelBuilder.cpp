//===- ModelBuilder.cpp - What every importer builds ----------------------===//

#include "ModelBuilder.h"

#include "Decompositions.h"

using namespace convc;
using namespace mlir;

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
  if (isFull())
    return node.fail() << "the nodes up to here expand to more than "
                       << kMaxOperations
                       << " operations; export the model in parts";
  return success();
}

Value convc::buildConstant(OpBuilder &builder, const BoundInput &input) {
  graph::GraphBuilder b(builder, builder.getUnknownLoc());
  return b.broadcast(b.constant(*input.value), input.shape);
}

FailureOr<SmallVector<Value>>
ModelBuilder::addInputs(ArrayRef<ModelInput> inputs) {
  SmallVector<Dimension> dimensions;
  FailureOr<SmallVector<BoundInput>> bound =
      bindInputs(*builder.getContext(), options, inputs, dimensions);
  ranges.declare(dimensions, options.bounds, function);
  if (failed(bound))
    return failure();
  Block &body = function.front();
  SmallVector<Attribute> names;
  SmallVector<Value> values;
  for (auto [input, own] : llvm::zip_equal(inputs, *bound)) {
    if (own.value) {
      values.push_back(buildConstant(builder, own));
      continue;
    }
    values.push_back(
        body.addArgument(RankedTensorType::get(own.shape, input.elementType),
                         function.getLoc()));
    names.push_back(builder.getDictionaryAttr(
        NamedAttribute(graph::kNameAttr, builder.getStringAttr(input.name))));
  }
  function.setType(builder.getFunctionType(body.getArgumentTypes(), {}));
  function.setAllArgAttrs(names);
  for (auto [input, own, value] : llvm::zip_equal(inputs, *bound, values)) {
    NodeBuilder b =
        at(getNodeLocation(builder.getContext(), input.name, "input"));
    if (!own.value)
      value = ranges.addInput(b, value, own.dimensions);
    else if (own.value->size() == 1)
      value = withExtents(b, value, ranges.getDeclared(value, own.dimensions));
  }
  return values;
}

static void eraseDeadCode(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (!isOpTriviallyDead(&op))
      continue;
    if (auto constant = dyn_cast<graph::ConstantOp>(op))
      graph::releaseData(constant);
    op.erase();
  }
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
  eraseDeadCode(body);
}

OwningOpRef<ModuleOp> ModelBuilder::finish(ArrayRef<std::string> names,
                                           ValueRange results) {
  for (auto [name, result] : llvm::zip_equal(names, results)) {
    if (countElements(getShape(result)) == 0 && !ranges.isCutOff()) {
      emitError() << "output " << quote(name) << " is empty: its shape is "
                  << formatShape(getShape(result));
      return nullptr;
    }
  }
  SmallVector<Value> dense;
  for (auto [name, result] : llvm::zip_equal(names, results)) {
    NodeBuilder b = at(getNodeLocation(builder.getContext(), name, "output"));
    dense.push_back(ranges.addOutput(b, result));
    if (b.hasFailed())
      return nullptr;
  }
  SmallVector<std::string> all(names);
  NodeBuilder b = at(builder.getUnknownLoc());
  if (Value counts = ranges.getCounts(b)) {
    dense.push_back(counts);
    all.emplace_back("convc.counts");
  }
  // The masks take over their tensors' uses, so the results must have theirs.
  function.front().getTerminator()->setOperands(dense);
  ranges.finish();
  setResults(function, all,
             llvm::to_vector(function.front().getTerminator()->getOperands()));
  if (failed(graph::getModel(*module)))
    return nullptr;
  return std::move(module);
}
