//===- Operators.h - The tables of ONNX operators -------------------------===//
//
// To add an operator, write its function in the file of its family, and give it
// a row in the table at the end of that file.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_OPERATORS_H
#define CONVC_LIB_IMPORT_ONNX_OPERATORS_H

#include "Node.h"

namespace convc::onnx {

struct OperatorRow {
  /// The operator, after its domain and a dot unless that is the default one.
  StringRef name;
  /// How many leading inputs `import` may use without looking.
  size_t requiredInputs;
  /// Builds the node, and returns its first output.
  Value (*import)(Node &);
  /// Refuses the features that show without the inputs, any of which may be
  /// null. It runs before `import`, and alone on a node behind a refused one.
  void (*check)(Node &) = nullptr;
};

// The table of each family.
ArrayRef<OperatorRow> getActivationOperators();
ArrayRef<OperatorRow> getAttentionOperators();
ArrayRef<OperatorRow> getComparisonOperators();
ArrayRef<OperatorRow> getConstantOperators();
ArrayRef<OperatorRow> getControlFlowOperators();
ArrayRef<OperatorRow> getEinsumOperators();
ArrayRef<OperatorRow> getElementwiseOperators();
ArrayRef<OperatorRow> getFusedOperators();
ArrayRef<OperatorRow> getIndexingOperators();
ArrayRef<OperatorRow> getLossOperators();
ArrayRef<OperatorRow> getMatrixOperators();
ArrayRef<OperatorRow> getNormalizationOperators();
ArrayRef<OperatorRow> getQuantizationOperators();
ArrayRef<OperatorRow> getQuantizedOperators();
ArrayRef<OperatorRow> getRecurrentOperators();
ArrayRef<OperatorRow> getReductionOperators();
ArrayRef<OperatorRow> getResizeOperators();
ArrayRef<OperatorRow> getSelectionOperators();
ArrayRef<OperatorRow> getSignalOperators();
ArrayRef<OperatorRow> getViewOperators();
ArrayRef<OperatorRow> getWarpOperators();
ArrayRef<OperatorRow> getWindowOperators();

/// Returns the row of the operator `name`, or null.
const OperatorRow *findOperator(StringRef name);

/// Returns whether the operator's function is right along ranged axes: it puts
/// no length into a constant. Any other is right along those that it passes
/// through.
bool takesRanges(StringRef name);

/// Builds `node` as the operator `name`. Returns null if the node has failed.
Value importAs(Node &node, StringRef name);

/// Likewise on other `operands`, with the node's attributes.
Value importAs(Node &node, StringRef name, ArrayRef<Value> operands);

/// Applies an activation that an attribute names. Its constants are dropped
/// from the front of `alphas` and `betas`, or else are the defaults.
Value activate(Node &node, StringRef name, Value input,
               ArrayRef<double> &alphas, ArrayRef<double> &betas);

/// Returns `input`, which holds the node's first input's type, wrapped into its
/// range; or into that of `type`.
Value wrapIntegers(Node &node, Value input, std::optional<DataType> type = {});

/// Reads the window of a node over `input`, with its explicit pads or those
/// that `auto_pad` gives. `weights` is null for a pool.
WindowAxes readPaddedWindow(Node &node, Value input, Value weights = nullptr);

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_OPERATORS_H
