//===- Node.h - One operator, while it is imported ------------------------===//

#ifndef CONVC_LIB_IMPORT_TFLITE_NODE_H
#define CONVC_LIB_IMPORT_TFLITE_NODE_H

#include "Decompositions.h"
#include "ModelFile.h"

namespace convc::tflite {

/// What an operator's converter sees of quantised tensors.
enum class Domain : uint8_t {
  /// The numbers that they stand for. Its results are quantised afterwards.
  Numbers,
  /// Their codes, which it moves or reads as they are.
  Codes,
  /// Their codes if all share one quantisation, and else their numbers.
  SharedCodes,
  /// The numbers that their codes would stand for in its output, so that it
  /// works on the codes and requantises nothing.
  OutputNumbers,
};

/// The value of each output of an operator, or anything once it has failed.
using Results = SmallVector<Value, 1>;

/// A tensor of the model, and its value. Floats are always `f32`.
struct Operand {
  Value value;
  std::optional<Quantization> quantization;
};

/// Imports one of the file's graphs in place, with these inputs, and returns
/// its outputs. It fails the builder if it cannot.
using ImportGraph = function_ref<SmallVector<Value>(graph::GraphBuilder &,
                                                    int32_t, ArrayRef<Value>)>;

/// Gives a converter the inputs and options of an operator, and builds at its
/// location.
class Node : public NodeBuilder {
public:
  Node(const NodeBuilder &builder, const Operator &op, Domain domain,
       ArrayRef<Operand> inputs, ArrayRef<Tensor> outputs,
       ImportGraph importer);

  bool hasInput(size_t i) const { return i < inputs.size() && inputs[i].value; }
  /// Returns an input that is present, in the operator's domain.
  Value input(size_t i);
  /// Returns every input. Fails if one is left out.
  SmallVector<Value> getInputs();
  /// Returns input `i`, the weights that multiply input `data`.
  Value weights(size_t i, size_t data);
  /// Returns input `i`, which is added to the products of inputs `data` and
  /// `weights`, as a vector of floats; or null if it is left out.
  Value bias(size_t i, size_t data, size_t weights);
  /// Returns what stands for zero in the output, in the operator's domain.
  double getZero() const;

  // These read an input that must be known at compile time, and call it `name`
  // in errors. After a failure, they return nothing, or zero.

  Shape getIntegers(size_t i, StringRef name);
  /// Its elements may follow from ranged shapes.
  Extents getLengths(size_t i, StringRef name);
  graph::HostTensor getScalar(size_t i, StringRef name);
  /// Reads input `i` as axes of a tensor of `rank`, counted from the start.
  Shape getAxes(size_t i, StringRef name, int64_t rank);
  /// Likewise for a single axis.
  int64_t getAxis(size_t i, int64_t rank);

  /// Returns the options, or their defaults if the operator has none.
  template <typename Options>
  const Options &getOptions() const {
    const Options *options = op.table->options_as<Options>();
    return options ? *options : *flatbuffers::GetRoot<Options>(getEmptyTable());
  }
  ArrayRef<uint8_t> getCustomOptions() const {
    return toArray(op.table->custom_options());
  }

  /// Returns the first `count` integers of MediaPipe's options, a C structure
  /// that starts with a padding, which becomes 1 for SAME and 0 for VALID.
  Shape getMediaPipeOptions(size_t count);

  SmallVector<Value> importGraph(int32_t index, ArrayRef<Value> arguments) {
    return importer(*this, index, arguments);
  }

  int64_t countOutputs() const { return std::ssize(outputs); }
  const Tensor &getOutput() const { return outputs.front(); }
  /// Returns the type of an output's value.
  Type getOutputType(size_t i = 0) const;

  /// Applies a fused activation.
  Value activate(Value value, schema::Activation activation);

  /// Returns a converter's results as the model declares them, or fails.
  SmallVector<Operand> store(ArrayRef<Value> results);

private:
  static const uint8_t *getEmptyTable();
  std::optional<graph::HostTensor> evaluateInput(size_t i, StringRef name);
  /// Returns the scale and the zero point, shaped to broadcast over `tensor`.
  std::pair<Value, Value> getParameters(const Quantization &quantization,
                                        Value tensor, Type codeType);
  /// Dequantises `operand`, if it is quantised.
  Value toNumbers(const Operand &operand);

  const Operator &op;
  ArrayRef<Operand> inputs;
  ArrayRef<Tensor> outputs;
  ImportGraph importer;
  Domain domain;
  bool seesCodes;
};

/// Returns the type that the importer holds elements of `type` in.
Type getValueType(Type type);

} // namespace convc::tflite

#endif // CONVC_LIB_IMPORT_TFLITE_NODE_H
