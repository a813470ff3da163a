//===- ModelFile.h - A checked view of a file -----------------------------===//
//
// The FlatBuffers verifier proves only that a file can be read. This view also
// checks what the file means: indices, shapes and the sizes of data. Tensors
// are checked on demand, so that those beyond a cut may be of any kind.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_IMPORT_TFLITE_MODELFILE_H
#define CONVC_LIB_IMPORT_TFLITE_MODELFILE_H

#include "convc/Dialect/Graph/IR/HostTensor.h"
#include "convc/Import/TFLite/Schema_generated.h"
#include "convc/Support/Limits.h"

namespace convc::tflite {

/// Returns the elements of a field, which are none if the field is absent.
template <typename T>
ArrayRef<T> toArray(const flatbuffers::Vector<T> *vector) {
  return vector ? ArrayRef(vector->data(), vector->size()) : ArrayRef<T>();
}

/// What codes stand for: `(code - zero point) * scale`.
struct Quantization {
  /// One of each, or one for each position along `axis`.
  SmallVector<double, 1> scales, zeroPoints;
  int64_t axis = 0;

  bool operator==(const Quantization &) const = default;
};

/// A tensor, as the model declares it.
struct Tensor {
  /// With `ShapedType::kDynamic` for each length that the model leaves open.
  Shape shape;
  /// Booleans are `ui8`, 4-bit codes `i8`, and 16-bit ones `i32`.
  Type type;
  int64_t bits = 0;
  bool isBoolean = false;
  std::optional<Quantization> quantization;
  /// Set instead in weights that are quantised by blocks.
  const schema::Blocks *blocks = nullptr;
};

struct Operator {
  /// A builtin's name, as in "CONV_2D", or a custom operator's own.
  std::string kind;
  /// Valid indices of tensors, but for -1 where an input is left out.
  ArrayRef<int32_t> inputs, outputs;
  const schema::Operator *table;
};

/// One graph of a TFLite file. Tensors go by their indices.
class ModelFile {
public:
  /// Checks the main graph of `file`, which must outlive the result.
  static Expected<ModelFile> open(StringRef file, MLIRContext &context);
  /// Checks another graph of the same file.
  Expected<ModelFile> openGraph(int32_t index) const;

  ArrayRef<int32_t> getInputs() const { return toArray(graph->inputs()); }
  ArrayRef<int32_t> getOutputs() const { return toArray(graph->outputs()); }
  /// In the order of execution.
  ArrayRef<Operator> getOperators() const { return operators; }
  int32_t countTensors() const;

  /// Returns the name of a tensor, or one made of its index if it has none.
  std::string getName(int32_t index) const;
  /// Operators have no names: each goes by that of its first output.
  Location getLocation(const Operator &op) const;
  /// Returns whether a tensor keeps its value between runs.
  bool isVariable(int32_t index) const {
    return graph->tensors()->Get(index)->is_variable();
  }
  /// Returns the declaration of a tensor, unless its kind is unsupported.
  Expected<Tensor> getTensor(int32_t index) const;
  /// Returns the elements of a tensor that no operator computes, dense.
  Expected<graph::HostTensor> getData(int32_t index) const;

private:
  ModelFile(StringRef file, MLIRContext &context);
  llvm::Error readOperators();
  llvm::Error checkIndices(ArrayRef<int32_t> indices, int32_t least,
                           const Twine &what) const;
  Expected<StringRef> getBytes(const schema::Tensor &tensor) const;

  StringRef file;
  MLIRContext *context;
  const schema::Model *model;
  const schema::Graph *graph = nullptr;
  std::vector<Operator> operators;
};

} // namespace convc::tflite

#endif // CONVC_LIB_IMPORT_TFLITE_MODELFILE_H
