//===- Mix.h - The precision of each layer --------------------------------===//

#ifndef CONVC_PRECISION_MIX_H
#define CONVC_PRECISION_MIX_H

#include "convc/Precision/Calibration.h"

#include "mlir/Pass/Pass.h"

namespace convc::precision {

/// A value of --layer-precision.
struct Rule {
  /// Parses "GLOB=f32|f16|int8".
  static Expected<Rule> parse(StringRef text);

  std::string glob;
  graph::Precision precision;
};

/// How a model's layers differ from the precision of its floats. Each field
/// gives way to those before it, and all but `rules` to the model's attributes.
struct Mix {
  /// Of two that match a node, the later holds.
  std::vector<Rule> rules;
  /// What calibrating or a search has decided, by `describeLocation`.
  std::map<std::string, graph::Precision> layers;
  /// Whether the products that gain from it are int8.
  bool integers = false;

  /// Null without samples.
  std::shared_ptr<const Calibration> calibration;
};

/// The precisions that a user has asked for. Simplifying replaces operations
/// and keeps their locations, so they are held by those.
using Requests = DenseMap<Location, graph::Precision>;

/// Finds what `rules` and the attributes of an imported `model` ask for.
/// Reports a rule that matches no node.
FailureOr<Requests> findRequests(mlir::func::FuncOp model,
                                 ArrayRef<Rule> rules);

/// Returns a pass that gives the operations of a simplified model their
/// precisions and their statistics. Its arguments must outlive it.
std::unique_ptr<mlir::Pass> createAssignPass(const Requests &requests,
                                             const Mix &mix);

/// Returns whether `op` is a product of floats, with constant weights.
bool hasFloatWeights(Operation *op);

/// Returns whether `op` is a product that `Mix::integers` applies to.
bool gainsFromIntegers(Operation *op);

} // namespace convc::precision

#endif // CONVC_PRECISION_MIX_H
