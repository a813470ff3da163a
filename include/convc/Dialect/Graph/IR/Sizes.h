//===- Sizes.h - How a model depends on its sizes -------------------------===//
//
// A model with ranges has the static shapes of its largest size. Along an axis,
// the elements past its extent hold anything, so the importer masks them
// wherever they could reach the others. A port is dense at the start of its
// buffer. All of that is ordinary operations, and the passes need know nothing
// of it.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_SIZES_H
#define CONVC_DIALECT_GRAPH_IR_SIZES_H

#include "convc/Support/Extents.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace convc::graph {

/// The name of the runtime's input that holds `Sizes::values`.
constexpr llvm::StringLiteral kExtentsInput = "convc.extents";

/// A module's `graph.sizes` attribute. Extents are numbers of `steps`.
struct Sizes {
  /// One operation of a program of extents. A constant has its value in `lhs`,
  /// and a length or a count its number. The others name earlier steps.
  struct Step {
    Extent::Kind kind;
    int64_t lhs, rhs;
  };

  /// Returns nothing for a module without the attribute, and fails on a bad
  /// one.
  static FailureOr<std::optional<Sizes>> of(ModuleOp module);
  void attachTo(ModuleOp module) const;
  /// Leaves a static model, whose ports are all its own.
  static void removeFrom(ModuleOp module);
  /// Returns whether `model` has the ports that these describe.
  bool fits(mlir::func::FuncOp model) const;

  /// Returns the step that computes `extent`, which is added if it is new.
  int64_t add(Extent extent);
  /// Returns the place of `extent` in `values`, where it is added if it is new.
  int64_t addValue(Extent extent);
  /// Returns the dimensions, as far as this module's tensors hold them.
  SmallVector<Dimension> getBounded() const;
  /// Returns the value of each step, in a pool of `getBounded`.
  std::vector<Extent> evaluate(ExtentPool &pool);

  SmallVector<Dimension> dimensions;
  /// The greatest length of each dimension that this module takes.
  Shape bounds;
  std::vector<Step> steps;
  /// For each axis of each of the model's own inputs, its dimension or -1.
  SmallVector<Shape> inputs;
  /// For each axis of each of the model's own outputs, its extent.
  SmallVector<Shape> outputs;

  // The runtime's ports follow the model's own. Each is absent if it is empty.

  /// An input of `i32`, with these extents.
  Shape values;
  /// An input of `ui8`, with a run for each of these extents: that many ones,
  /// and then zeros up to its entry in `maskLengths`.
  Shape masks, maskLengths;
  /// The length of an output of `i32`, which holds the counts.
  int64_t counts = 0;

private:
  std::map<Extent, int64_t> numbers;
};

} // namespace convc::graph

#endif // CONVC_DIALECT_GRAPH_IR_SIZES_H
