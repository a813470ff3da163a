# REQUIRES: opencl
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A model as ONNX Runtime's optimiser saves it, and its other fused operators."""

import numpy as np
import onnx
import onnxruntime

from onnx_graph import Graph, find_fault, run, run_reference

g = Graph(opset=20)
x = g.input(1, 3, 6, 6)
y = g.node(
    "Clip", g.node("Conv", x, g.random(4, 3, 3, 3)), np.float32(-1), np.float32(2)
)
y = g.node("LeakyRelu", g.node("Conv", y, g.random(4, 4, 1, 1)), alpha=0.3)
y = g.node("Mul", y, g.node("Sigmoid", g.node("Mul", y, np.float32(1.702))))
rows = g.node("Reshape", y, [4, 16])
g.case("HardSigmoid", g.node("Gemm", rows, g.random(16, 5), g.random(5)), alpha=0.1)
scores = g.node("MatMul", g.node("Transpose", rows), rows)
g.case("Mul", scores, np.float32(0.25))
model = g.model(g.outputs)

options = onnxruntime.SessionOptions()
options.graph_optimization_level = (
    onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
)
options.optimized_model_filepath = "saved.onnx"
onnxruntime.InferenceSession(model.SerializeToString(), options)
saved = onnx.load("saved.onnx")
kinds = {node.op_type for node in saved.graph.node}
assert kinds >= {"FusedConv", "FusedGemm", "FusedMatMul", "QuickGelu"}, kinds
found, _ = run(saved, g.inputs.values())
for got, want in zip(found, run_reference(model, g.inputs), strict=True):
    assert not (fault := find_fault(got, want, 1e-5)), fault

g = Graph(folded=True)
x, codes = g.input(2, 3, 8), g.random(8, 4, dtype=np.int8) // 2
g.case("com.microsoft.FastGelu", x, g.random(8))
g.case("com.microsoft.BiasGelu", x, g.random(8))
g.case(
    "com.microsoft.FusedMatMul",
    x,
    g.input(2, 3, 5),
    transBatchA=1,
    transA=1,
    transBatchB=1,
)
scales = np.abs(g.random(4))
g.case("com.microsoft.DynamicQuantizeMatMul", x, codes, scales, "", g.random(4))
g.case(
    "com.microsoft.MatMulIntegerToFloat",
    g.input(3, 8, dtype=np.uint8),
    codes,
    np.float32(0.1),
    scales,
    np.uint8(100),
)
g.check()

# ONNX Runtime also rounds the input and the state to 8 bits.
g = Graph(folded=True)
weights = [g.random(2, rows, 12, dtype=np.int8) // 2 for rows in (5, 3)]
parameters = [
    np.full((2, 12), 0.01),
    np.zeros((2, 12), np.int8),
    [0.02, 0.01],
    np.int8([0, 0]),
]
operands = g.input(4, 1, 5), *weights, g.random(2, 24), "", "", "", "", *parameters
g.case(
    "com.microsoft.DynamicQuantizeLSTM",
    *operands,
    hidden_size=3,
    direction="bidirectional",
)
g.check(tolerance=2e-2)
