//===- Packings.h - The weights that a plan already holds -----------------===//

#ifndef CONVC_SELECT_PACKINGS_H
#define CONVC_SELECT_PACKINGS_H

#include "convc/Schedules/Schedule.h"

#include <map>

namespace convc::selection {

/// The variants and kernel sets of a plan are compiled in turn. Each prefers
/// the schedules that can read their weights as an earlier one has packed them.
class Packings {
public:
  /// Reads a function's `convc.packings`. Nothing is shared without it.
  static std::optional<Packings> of(mlir::func::FuncOp model);
  void attachTo(mlir::func::FuncOp model) const;

  /// Returns what tells apart the ways in which `layouts` take their weights.
  static Shape getKey(const schedule::OperandLayouts &layouts);
  /// Returns the bytes that `layouts` would add to the plan, beyond one plain
  /// copy of each layer's weights.
  double countExtraBytes(const schedule::OperandLayouts &layouts,
                         const schedule::Workload &workload) const;
  /// Notes the packings of a schedule, and marks the products that share one.
  void add(const schedule::OperandLayouts &layouts);

private:
  /// Returns an earlier packing that serves for `wanted`, or null.
  graph::PackingAttr find(Operation *product, graph::PackingAttr wanted,
                          const schedule::OperandLayouts &layouts) const;

  /// By the layer: the packing's fields, and then how it was rewritten.
  std::multimap<std::string, Shape> known;
};

} // namespace convc::selection

#endif // CONVC_SELECT_PACKINGS_H
