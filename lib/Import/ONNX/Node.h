//===- Node.h - One ONNX node, as its operator sees it --------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_NODE_H
#define CONVC_LIB_IMPORT_ONNX_NODE_H

#include "Decompositions.h"
#include "KnownValues.h"
#include "ModelBuilder.h"
#include "Tensor.h"

namespace convc::onnx {

/// What the nodes of one model share.
struct ModelState {
  std::string path;
  /// The version of the default operator set.
  int64_t opset = 0;
  KnownValues constants;
  /// Imports a nested graph in place, and returns its outputs.
  std::function<FailureOr<SmallVector<Tensor>>(GraphProto &)> importBranch;
};

/// A node's inputs and attributes, and a builder at its location.
///
/// An accessor that finds something wrong fails the builder and returns a
/// harmless value. An operator checks `hasFailed` before it indexes with what
/// it has read or built; after a failure its result is ignored.
class Node : public graph::GraphBuilder {
public:
  Node(NodeProto &proto, ModelState &model, OpBuilder &builder,
       Location location)
      : GraphBuilder(builder, location), proto(proto), model(model) {}

  int64_t getOpset() const { return model.opset; }
  MLIRContext *getContext() const { return getBuilder().getContext(); }
  Type getF32() const { return getBuilder().getF32Type(); }

  /// Fails the node with a formatted message. Returns null.
  template <typename... Ts>
  Value refuse(const char *format, Ts &&...values) {
    fail() << llvm::formatv(format, std::forward<Ts>(values)...).str();
    return nullptr;
  }

  /// An input that is left out has a null value.
  SmallVector<Tensor> inputs;
  /// The outputs after the first, which the operator returns.
  SmallVector<Value> moreOutputs;
  /// The type of the first output, where its held type does not tell.
  std::optional<DataType> resultType;

  /// Returns an input, or null if it is left out.
  Value input(size_t index = 0) const {
    return index < inputs.size() ? inputs[index].value : nullptr;
  }
  /// Likewise, for an input that must hold floats.
  Value floatInput(size_t index = 0);
  /// Returns all inputs, of which none may be left out.
  SmallVector<Value> allInputs();
  int64_t countOutputs() const { return proto.output_size(); }

  bool has(StringRef attribute) const;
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
  /// Imports a graph attribute in place, and returns its outputs.
  FailureOr<SmallVector<Tensor>> importBranch(StringRef attribute);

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
  SmallVector<float> getFloats(StringRef name,
                               std::optional<size_t> input = std::nullopt);

  /// Returns the content of `value`, if it is known at compile time.
  std::optional<graph::HostTensor> evaluate(Value value) {
    return model.constants.get(*this, value);
  }
  /// Likewise, where the operator can do without it.
  std::optional<graph::HostTensor> evaluateIfCheap(Value value) {
    return model.constants.getIfCheap(value);
  }
  /// Returns a constant with the content of `tensor`, which is called `name`.
  Tensor takeConstant(TensorProto &tensor, StringRef name);

  /// Returns `axis` of a tensor of `rank`, counted from the start.
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// Likewise for distinct axes, in their order.
  Shape resolveAxes(ArrayRef<int64_t> axes, int64_t rank);

  /// Fails unless `operand`, called `name`, broadcasts to the shape of `to`.
  void expectBroadcast(StringRef name, Value operand, Value to);

  /// Applies `compute` to floats, or to 8-bit integers by way of floats.
  Value computeInFloat(Value input, function_ref<Value(Value)> compute);

private:
  AttributeProto *find(StringRef name, AttributeProto::AttributeType type);
  size_t findWord(StringRef attribute, ArrayRef<StringRef> words);
  std::optional<graph::HostTensor> getList(StringRef name, Value input);

  NodeProto &proto;
  ModelState &model;
};

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_NODE_H
