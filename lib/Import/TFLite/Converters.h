//===- Converters.h - The operators that are known ------------------------===//

#ifndef CONVC_LIB_IMPORT_TFLITE_CONVERTERS_H
#define CONVC_LIB_IMPORT_TFLITE_CONVERTERS_H

#include "Node.h"

namespace convc::tflite {

/// How one kind of operator becomes graph operations.
struct Converter {
  llvm::StringLiteral kind;
  /// The leading inputs that must be present.
  size_t required;
  Results (*convert)(Node &node);
  Domain domain = Domain::Numbers;
  /// Refuses the features that show in the options alone. It runs before
  /// `convert`, and alone on an operator behind a refused one.
  void (*check)(Node &node) = nullptr;
  /// Whether it takes a variable as an input that is left out.
  bool resetsState = false;
};

// The table of each family, at the end of its file.
ArrayRef<Converter> getControlFlowConverters();
ArrayRef<Converter> getDetectionConverters();
ArrayRef<Converter> getElementwiseConverters();
ArrayRef<Converter> getIndexingConverters();
ArrayRef<Converter> getMatrixConverters();
ArrayRef<Converter> getPaddingConverters();
ArrayRef<Converter> getRecurrentConverters();
ArrayRef<Converter> getReductionConverters();
ArrayRef<Converter> getSliceConverters();
ArrayRef<Converter> getSpatialConverters();
ArrayRef<Converter> getViewConverters();
ArrayRef<Converter> getVolumeConverters();

/// Returns whether `padding` is SAME, and fails unless it is that or VALID.
bool isSame(Node &node, schema::Padding padding);

/// Sets the pads with which a transposed convolution turns `length` into
/// `wanted`.
void cropTransposed(WindowAxis &axis, int64_t length, int64_t wanted,
                    bool same);

} // namespace convc::tflite

#endif // CONVC_LIB_IMPORT_TFLITE_CONVERTERS_H
