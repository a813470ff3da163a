//===- Node.h - One ONNX node, as its operator sees it --------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_NODE_H
#define CONVC_LIB_IMPORT_ONNX_NODE_H

#include "Decompositions.h"
#include "Tensor.h"

namespace convc::onnx {

/// What the nodes of one model share.
struct ModelState {
  std::string path;
  /// The version of the default operator set.
  int64_t opset = 0;
  /// What the constants of one float64 were, before they were rounded to `f32`.
  DenseMap<Value, double> doubles;
  /// Imports a nested graph in place, with these inputs, and returns its
  /// outputs.
  std::function<FailureOr<SmallVector<Tensor>>(GraphProto &, ArrayRef<Tensor>)>
      importGraph;
};

/// A node's inputs and attributes, and a builder at its location.
class Node : public NodeBuilder {
public:
  Node(NodeProto &proto, ModelState &model, const NodeBuilder &builder)
      : NodeBuilder(builder), proto(proto), model(model) {}

  int64_t getOpset() const { return model.opset; }

  /// An input that is left out has a null value.
  SmallVector<Tensor> inputs;
  /// The outputs after the first, which the operator returns.
  SmallVector<Value> moreOutputs;
  /// The types of the leading outputs, where their held types do not tell.
  SmallVector<DataType, 1> outputTypes;

  /// Returns an input, or null if it is left out.
  Value input(size_t index = 0) const {
    return index < inputs.size() ? inputs[index].value : nullptr;
  }
  /// Likewise, for an input that must hold floats.
  Value floatInput(size_t index = 0);
  /// Returns all inputs, of which none may be left out.
  SmallVector<Value> allInputs();
  int64_t countOutputs() const { return proto.output_size(); }
  /// Returns whether an output after the first has a name.
  bool hasMoreOutputs() const {
    return countOutputs() > 1 &&
           !llvm::all_of(llvm::drop_begin(proto.output()),
                         std::mem_fn(&std::string::empty));
  }

  bool has(StringRef attribute) const;
  /// Returns an attribute, or `fallback` if the node lacks it.
  int64_t getInt(StringRef attribute, int64_t fallback);
  /// Returns an attribute that is required.
  int64_t getInt(StringRef attribute);
  bool getFlag(StringRef attribute, bool fallback = false) {
    return getInt(attribute, fallback ? 1 : 0) != 0;
  }
  float getFloat(StringRef attribute, float fallback);
  /// Returns the data type that `attribute` numbers.
  DataType getDataType(StringRef attribute);
  /// Returns a constant with the content of a tensor attribute.
  Tensor getTensor(StringRef attribute);
  StringRef getString(StringRef attribute);
  SmallVector<StringRef> getStrings(StringRef attribute);
  /// Returns a graph attribute, or fails and returns null.
  GraphProto *getGraph(StringRef attribute);
  /// Imports `graph` in place, which uses it up, and returns its outputs. Fails
  /// the node if it cannot.
  SmallVector<Tensor> importGraph(GraphProto &graph,
                                  ArrayRef<Tensor> arguments = {});
  /// Makes `tensors` the node's outputs, and returns the first.
  Value setOutputs(ArrayRef<Tensor> tensors);
  /// Returns an input of one element that must be known at compile time.
  double getScalar(size_t index, StringRef name);
  int64_t getInteger(size_t index, StringRef name);

  /// Returns what the word in `attribute` stands for; by default, the first.
  template <typename T>
  T getChoice(StringRef attribute,
              std::initializer_list<std::pair<StringRef, T>> choices) {
    auto words = llvm::to_vector(llvm::make_first_range(choices));
    return choices.begin()[findWord(attribute, words)].second;
  }

  /// Returns a list, or nothing. Later opsets made constant inputs of many
  /// attributes: if `input` is present, the list is its content.
  Shape getInts(StringRef name, std::optional<size_t> input = std::nullopt);
  /// Likewise for a list that may follow from ranged shapes.
  Extents getLengths(StringRef name, size_t input) {
    return this->input(input) ? evaluateExtents(quote(name), this->input(input))
                              : toExtents(getInts(name));
  }
  SmallVector<double> getFloats(StringRef name,
                                std::optional<size_t> input = std::nullopt);

  /// Returns an input as the model gives it, if it is a constant of one
  /// float64.
  std::optional<double> getDouble(size_t index) const;

  /// Returns a constant with the content of `tensor`, which is called `name`.
  Tensor takeConstant(TensorProto &tensor, StringRef name);

  /// Applies `resolveAxis` to distinct axes, and keeps their order.
  Shape resolveAxes(ArrayRef<int64_t> axes, int64_t rank);

  /// Applies `compute` to floats, or to 8-bit integers by way of floats.
  Value computeInFloat(Value input, function_ref<Value(Value)> compute);

private:
  AttributeProto *find(StringRef name, AttributeProto::AttributeType type);
  size_t findWord(StringRef attribute, ArrayRef<StringRef> words);

  NodeProto &proto;
  ModelState &model;
};

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_NODE_H
