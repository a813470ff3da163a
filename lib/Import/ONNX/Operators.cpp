//===- Operators.cpp - The tables of ONNX operators -----------------------===//

#include "Operators.h"

#include "convc/Import/Import.h"

#include <map>

using namespace convc;
using namespace convc::onnx;

static const std::map<StringRef, OperatorRow> &getOperators() {
  static const auto operators = [] {
    std::map<StringRef, OperatorRow> rows;
    for (ArrayRef<OperatorRow> family :
         {getActivationOperators(),   getAttentionOperators(),
          getComparisonOperators(),   getConstantOperators(),
          getControlFlowOperators(),  getEinsumOperators(),
          getElementwiseOperators(),  getFusedOperators(),
          getIndexingOperators(),     getLossOperators(),
          getMatrixOperators(),       getNormalizationOperators(),
          getQuantizationOperators(), getQuantizedOperators(),
          getRecurrentOperators(),    getReductionOperators(),
          getResizeOperators(),       getSelectionOperators(),
          getSignalOperators(),       getViewOperators(),
          getWarpOperators(),         getWindowOperators()})
      for (const OperatorRow &row : family)
        rows.emplace(row.name, row);
    return rows;
  }();
  return operators;
}

const OperatorRow *convc::onnx::findOperator(StringRef name) {
  auto found = getOperators().find(name);
  return found == getOperators().end() ? nullptr : &found->second;
}

bool convc::onnx::takesRanges(StringRef name) {
  constexpr llvm::StringLiteral kNames =
      " ArgMax ArgMin AveragePool Compress Concat ConstantOfShape Conv "
      "ConvInteger ConvTranspose CumProd CumSum DynamicQuantizeLinear Einsum "
      "Expand Flatten FusedConv FusedGemm FusedMatMul GRU Gather "
      "GatherElements GatherND Gemm GlobalAveragePool GlobalMaxPool GroupNorm "
      "GroupNormalization If InstanceNormalization LSTM LayerNormalization "
      "LogSoftmax Loop LpNormalization MatMul MaxPool "
      "MeanVarianceNormalization NhwcConv NonMaxSuppression NonZero Pad QGemm "
      "QLinearAveragePool QLinearConcat QLinearConv QLinearGlobalAveragePool "
      "QLinearMatMul QLinearSoftmax RMSNormalization RNN Range Reshape Resize "
      "ScatterND Shape Size Slice Softmax Split Squeeze Tile TopK Unique "
      "Unsqueeze Upsample ";
  name.consume_front("com.microsoft.");
  return name.starts_with("Reduce") ||
         kNames.contains((" " + name + " ").str());
}

Value convc::onnx::importAs(Node &node, StringRef name) {
  const OperatorRow *row = findOperator(name);
  for (size_t index : llvm::seq(row->requiredInputs))
    if (!node.input(index))
      node.refuse("input {0} is missing", index);
  if (row->check)
    row->check(node);
  Value result = node.hasFailed() ? nullptr : row->import(node);
  return node.hasFailed() ? nullptr : result;
}

Value convc::onnx::importAs(Node &node, StringRef name,
                            ArrayRef<Value> operands) {
  SmallVector<Tensor> inputs;
  for (Value operand : operands)
    inputs.push_back({operand, DataType::of(operand ? getElementType(operand)
                                                    : node.getF32())});
  std::swap(inputs, node.inputs);
  Value result = importAs(node, name);
  std::swap(inputs, node.inputs);
  return result;
}

SmallVector<std::string> convc::listONNXOperators() {
  return llvm::to_vector_of<std::string>(
      llvm::make_first_range(getOperators()));
}
