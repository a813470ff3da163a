//===- ModelBuilder.cpp - What every importer builds ----------------------===//

#include "ModelBuilder.h"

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
  FailureOr<SmallVector<BoundInput>> bound =
      bindInputs(*builder.getContext(), options, inputs);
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
  return values;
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
