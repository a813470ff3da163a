//===- Prefixes.cpp - How many results of a suppression are read ----------===//
//
// PyTorch exports a suppression without a limit, and then slices its result.
// Each box that is kept costs a pass over all of them, so the search should end
// there.
//
//===----------------------------------------------------------------------===//

#include "Prefixes.h"

#include "Topology.h"

#include "convc/Support/Limits.h"

using namespace convc;
using namespace convc::onnx;

static constexpr int64_t kAll = INT64_MAX;

namespace {
/// Takes all graphs for one, so a name that two of them have is read by both.
class Readers {
public:
  Readers(GraphProto &graph, ArrayRef<std::string> outputs) {
    whole.insert_range(outputs);
    add(graph);
  }

  /// Returns how many leading rows of `tensor` can reach the outputs.
  int64_t countRows(StringRef tensor);

  SmallVector<NodeProto *> suppressions;

private:
  void add(GraphProto &graph);
  void define(StringRef name, const TensorProto *value);
  std::optional<int64_t> getOperand(const NodeProto &node, int input,
                                    std::optional<int64_t> absent = {}) const;
  int64_t countRows(const NodeProto &reader);

  llvm::StringMap<SmallVector<const NodeProto *>> readers;
  /// By a branch's output, those of its If.
  llvm::StringMap<SmallVector<StringRef>> joins;
  /// The outputs, and the inputs of nodes after their first.
  llvm::StringSet<> whole;
  /// Null for any other tensor, and for a name that is defined twice.
  llvm::StringMap<const TensorProto *> constants;
  llvm::StringMap<int64_t> counted;
  int64_t depth = 0;
};
} // namespace

void Readers::define(StringRef name, const TensorProto *value) {
  if (auto [entry, isNew] = constants.try_emplace(name, value); !isNew)
    entry->second = nullptr;
}

void Readers::add(GraphProto &graph) {
  for (const TensorProto &initializer : graph.initializer())
    define(initializer.name(), &initializer);
  for (const ValueInfoProto &input : graph.input())
    define(input.name(), nullptr);
  for (NodeProto &node : *graph.mutable_node()) {
    std::string kind = getOperatorName(node);
    if (kind == "NonMaxSuppression" && node.output_size() == 1)
      suppressions.push_back(&node);
    for (auto [i, input] : llvm::enumerate(node.input()))
      if (i == 0)
        readers[input].push_back(&node);
      else
        whole.insert(input);
    for (const std::string &output : node.output())
      define(output, kind == "Constant" && node.attribute_size() == 1
                         ? &node.attribute(0).t()
                         : nullptr);
    for (AttributeProto &attribute : *node.mutable_attribute()) {
      if (!attribute.has_g())
        continue;
      add(*attribute.mutable_g());
      for (int i = 0; const ValueInfoProto &output : attribute.g().output())
        if (kind == "If" && i < node.output_size())
          joins[output.name()].push_back(node.output(i++));
        else
          whole.insert(output.name());
    }
  }
}

/// Returns an input of `node` that is a constant of one int64.
std::optional<int64_t>
Readers::getOperand(const NodeProto &node, int input,
                    std::optional<int64_t> absent) const {
  if (input >= node.input_size() || node.input(input).empty())
    return absent;
  const TensorProto *value = constants.lookup(node.input(input));
  if (!value || value->data_type() != TensorProto::INT64)
    return std::nullopt;
  if (value->raw_data().size() == sizeof(int64_t))
    return unpack(value->raw_data(), 0, 64);
  return value->int64_data_size() == 1 ? std::optional(value->int64_data(0))
                                       : std::nullopt;
}

int64_t Readers::countRows(const NodeProto &reader) {
  std::string kind = getOperatorName(reader);
  if (kind == "Slice" && getOperand(reader, 1) == 0 &&
      getOperand(reader, 2) > 0 && getOperand(reader, 3, 0) == 0 &&
      getOperand(reader, 4, 1) == 1)
    return getOperand(reader, 2).value_or(kAll);
  bool hasLaterAxis = llvm::any_of(reader.attribute(), [](const auto &own) {
    return (own.name() == "axis" && own.i() > 0) ||
           (own.name() == "axes" && own.ints_size() == 1 && own.ints(0) > 0);
  });
  bool keepsRows =
      kind == "Cast" || kind == "Identity" ||
      (kind == "Gather" && hasLaterAxis) ||
      (kind == "Squeeze" && (hasLaterAxis || getOperand(reader, 1) > 0));
  return keepsRows && reader.output_size() == 1 ? countRows(reader.output(0))
                                                : kAll;
}

int64_t Readers::countRows(StringRef tensor) {
  // A cycle finds the first value.
  if (auto [entry, isNew] = counted.try_emplace(tensor, kAll);
      !isNew || whole.contains(tensor) || depth > kMaxNesting)
    return entry->second;
  ++depth;
  int64_t rows = 1;
  for (const NodeProto *reader : readers.lookup(tensor))
    rows = std::max(rows, countRows(*reader));
  for (StringRef join : joins.lookup(tensor))
    rows = std::max(rows, countRows(join));
  --depth;
  return counted[tensor] = rows;
}

void convc::onnx::markPrefixes(GraphProto &graph,
                               ArrayRef<std::string> outputs) {
  Readers readers(graph, outputs);
  for (NodeProto *node : readers.suppressions) {
    AttributeProto &attribute = *node->add_attribute();
    attribute.set_name(kPrefixAttribute.str());
    attribute.set_type(AttributeProto::INT);
    attribute.set_i(readers.countRows(node->output(0)));
  }
}
