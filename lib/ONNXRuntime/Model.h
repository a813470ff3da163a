//===- Model.h - Some nodes as an ONNX file -------------------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_MODEL_H
#define CONVC_LIB_ONNXRUNTIME_MODEL_H

#include "Partition.h"

#include <optional>

namespace convc::ort {

using Shape = std::vector<int64_t>;

struct Port {
  std::string name;
  ONNXTensorElementDataType type;
  /// As the graph declares it, with -1 for what it leaves open. An unknown rank
  /// looks like a scalar.
  Shape shape;
  bool followsFromShapes = false;
};

/// What a plan is told about one input.
struct Binding {
  Shape shape;
  /// The bytes of an input that becomes a constant.
  std::optional<std::string> value;

  auto operator<=>(const Binding &) const = default;
};
using Bindings = std::vector<Binding>;

/// A group of nodes, which outlives its graph. Its file is `body`, and then one
/// of the two `declare` methods' results: protobuf merges what it reads twice.
struct Model {
  Model(Ort::ConstGraph graph, const Nodes &group, const Uses &uses);

  /// Declares inputs of any shape.
  std::string declare() const;
  /// Declares inputs as they are bound.
  std::string declare(const Bindings &bindings) const;

  std::string description;
  std::vector<Port> inputs, outputs;
  std::string body;
};

/// Returns an ONNX file with one node for each of `operators`, and no tensors.
/// The compiler's errors name those that it lacks.
std::string writeProbe(const std::set<std::string> &operators);

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_MODEL_H
