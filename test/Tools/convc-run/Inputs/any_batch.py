"""Writes a convolution of any batch, with inputs and outputs for 1, 2 and 3."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

random = np.random.default_rng(0)
w = random.integers(-3, 4, (64, 32, 1, 1)).astype(np.float32)
graph = helper.make_graph(
    [helper.make_node("Conv", ["x", "w"], ["y"])],
    "any_batch",
    [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["n", 32, 4, 4])],
    [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["n", 64, 4, 4])],
    [numpy_helper.from_array(w, "w")],
)
onnx.save(
    helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "m.onnx"
)

for batch in (1, 2, 3):
    x = random.integers(-3, 4, (batch, 32, 4, 4)).astype(np.float32)
    np.save(f"x{batch}.npy", x)
    np.save(f"nhwc{batch}.npy", x.transpose(0, 2, 3, 1))
    y = np.einsum("oi,nihw->nohw", w[:, :, 0, 0], x)
    np.save(f"y{batch}.npy", np.ascontiguousarray(y))
