//===- Fused.cpp - What ONNX Runtime's optimiser writes -------------------===//
//
// Each operator is taken apart again, and fused with the rest of the graph.
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Applies the node's activation, if it names one, to `x`, which may be null.
static Value finish(Node &n, Value x, ArrayRef<double> alphas,
                    ArrayRef<double> betas) {
  StringRef name = n.getString("activation");
  return !x || name.empty() ? x : activate(n, name, x, alphas, betas);
}

static Value importFusedConv(Node &n) {
  Value result = importAs(n, "Conv");
  if (Value residual = n.floatInput(3); result && residual)
    result = n.add(result, residual);
  SmallVector<double> constants = n.getFloats("activation_params");
  ArrayRef<double> alphas = ArrayRef(constants).take_front();
  return finish(n, result, alphas,
                ArrayRef(constants).drop_front(alphas.size()));
}

static Value importNhwcConv(Node &n) {
  Value x = n.toChannelsFirst(n.input(0));
  Value result =
      importAs(n, "Conv", {x, n.toChannelsFirst(n.input(1)), n.input(2)});
  return result ? n.toChannelsLast(result) : nullptr;
}

static Value importFusedGemm(Node &n) {
  auto read = [&](StringRef name) {
    return SmallVector<double, 1>(n.has(name) ? 1 : 0, n.getFloat(name, 0));
  };
  return finish(n, importAs(n, "Gemm"), read("activation_alpha"),
                read("activation_beta"));
}

static Value importFusedMatMul(Node &n) {
  auto getFactor = [&](size_t index, StringRef movesBatch,
                       StringRef transposes) {
    Value x = n.floatInput(index);
    if (n.getFlag(movesBatch) && getRank(x) > 2) {
      auto order = llvm::to_vector(llvm::seq(getRank(x)));
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
      x = n.transpose(x, order);
    }
    return n.getFlag(transposes) ? transposeMatrices(n, x) : x;
  };
  Value product = importAs(n, "MatMul",
                           {getFactor(0, "transBatchA", "transA"),
                            getFactor(1, "transBatchB", "transB")});
  float alpha = n.getFloat("alpha", 1);
  return !product || alpha == 1 ? product
                                : n.mul(product, n.scalar(alpha, product));
}

/// Returns the sum of the first input and the second, if there is one.
static Value addBias(Node &n) {
  return n.input(1) ? n.add(n.floatInput(0), n.input(1)) : n.floatInput();
}

template <Function function>
static Value importBiased(Node &n) {
  return n.unary(function, addBias(n));
}

static Value importBiasAdd(Node &n) { return n.add(addBias(n), n.input(2)); }

static Value importBiasSplitGelu(Node &n) {
  Value x = addBias(n);
  if (!n.expectRank("an input", x, 3))
    return nullptr;
  SmallVector<Value, 1> halves =
      split(n, x, 2, 2, Extents(2, getShape(x)[2] / 2));
  return halves.empty() ? nullptr
                        : n.mul(halves[0], n.unary(Function::Gelu, halves[1]));
}

ArrayRef<OperatorRow> convc::onnx::getFusedOperators() {
  static constexpr OperatorRow rows[] = {
      {"com.microsoft.BiasAdd", 3, importBiasAdd},
      {"com.microsoft.BiasGelu", 2, importBiased<Function::Gelu>},
      {"com.microsoft.BiasSplitGelu", 2, importBiasSplitGelu},
      {"com.microsoft.FastGelu", 1, importBiased<Function::GeluTanh>},
      {"com.microsoft.FusedConv", 2, importFusedConv},
      {"com.microsoft.FusedGemm", 2, importFusedGemm},
      {"com.microsoft.FusedMatMul", 2, importFusedMatMul},
      {"com.microsoft.NhwcConv", 2, importNhwcConv},
  };
  return rows;
}
