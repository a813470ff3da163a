//===- ModelBuilder.h - What every importer builds ------------------------===//

#ifndef CONVC_LIB_IMPORT_MODELBUILDER_H
#define CONVC_LIB_IMPORT_MODELBUILDER_H

#include "NodeBuilder.h"
#include "Options.h"

namespace convc {

/// Builds the module of one model: `addInputs`, then nodes through
/// `at`, then `finish`. Whatever fails has reported why.
class ModelBuilder : OpBuilder::Listener {
public:
  ModelBuilder(MLIRContext &context, const ImportOptions &options);

  /// Returns a builder that appends to the model's function.
  OpBuilder &getBuilder() { return builder; }
  NodeBuilder at(Location location) {
    return {{builder, location}, known, ranges};
  }

  /// Starts an error that concerns the whole file.
  InFlightDiagnostic emitError() { return mlir::emitError(module->getLoc()); }

  /// Returns the tensor of each input, as `bindInputs` says.
  FailureOr<SmallVector<Value>> addInputs(ArrayRef<ModelInput> inputs);

  /// Returns whether the model so far has more operations than the limit.
  bool isFull() const { return operations > kMaxOperations; }

  /// Fails `node` if `results`, or the model so far, pass a limit.
  LogicalResult checkLimits(graph::GraphBuilder &node,
                            ArrayRef<Value> results) const;

  /// Returns the module that computes `results`, without dead code, or null.
  mlir::OwningOpRef<ModuleOp> finish(ArrayRef<std::string> names,
                                     ValueRange results);

private:
  /// Counts operations, for `checkLimits`.
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++operations;
  }

  const ImportOptions &options;
  OpBuilder builder;
  mlir::OwningOpRef<ModuleOp> module;
  mlir::func::FuncOp function;
  KnownValues known;
  Ranges ranges;
  int64_t operations = 0;
};

/// Returns the constant that `input` has become.
Value buildConstant(OpBuilder &builder, const BoundInput &input);

/// Makes `function` return `results` under `names`, and erases what they do not
/// need.
void setResults(mlir::func::FuncOp function, ArrayRef<std::string> names,
                ValueRange results);

} // namespace convc

#endif // CONVC_LIB_IMPORT_MODELBUILDER_H
