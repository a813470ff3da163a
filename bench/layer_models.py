"""Writes the ONNX models of single layers, with their inputs and references."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from accuracy import Array

# The name of the node under test, by which a profile's dispatches are found.
TIMED_NODE = "timed"
WEIGHT_BLOCK = 32


@dataclass(frozen=True)
class LayerModel:
    """A model, an input for it, and the output that is expected."""

    model: Path
    input: Path
    reference: Array


def _random(seed: int, *shape: int, scale: float = 1.0) -> Array:
    values = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return values * np.float32(scale)


def _save(
    model: Path,
    nodes: Sequence[onnx.NodeProto],
    weights: Mapping[str, Array],
    x: Array,
    output_shape: Sequence[int],
) -> Path:
    """Writes a model from `x` to `y`, and its input, whose path it returns."""
    graph = helper.make_graph(
        nodes,
        model.stem,
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x.shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, output_shape)],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), model)
    input_file = model.with_suffix(".input.npy")
    np.save(input_file, x)
    return input_file


def dequantised(weights: Array, bits: int) -> Array:
    """Returns the values that stand for `weights` once quantised in blocks."""
    blocks = weights.reshape(len(weights), -1, WEIGHT_BLOCK)
    offset = blocks.min(axis=2, keepdims=True)
    scale = (blocks.max(axis=2, keepdims=True) - offset) / np.float32(2**bits - 1)
    codes = np.rint((blocks - offset) / scale)
    return (codes * scale + offset).reshape(weights.shape)


def fully_connected(work: Path, outputs: int, inputs: int) -> dict[str, LayerModel]:
    """Returns a layer at batch 1, with a reference for each weight type."""
    weights = _random(0, outputs, inputs, scale=inputs**-0.5)
    x = _random(1, 1, inputs)
    model = work / "fully_connected.onnx"
    node = helper.make_node("Gemm", ["x", "w"], ["y"], TIMED_NODE, transB=1)
    input_file = _save(model, [node], {"w": weights}, x, (1, outputs))
    return {
        "float": LayerModel(model, input_file, x @ weights.T),
        "int8": LayerModel(model, input_file, x @ dequantised(weights, 8).T),
        "int4": LayerModel(model, input_file, x @ dequantised(weights, 4).T),
    }


def convolution(
    work: Path, batch: int, channels: int, size: int, *, neighbours: bool, side: int = 3
) -> LayerModel:
    """Returns a padded convolution of `side` x `side`, with a bias.

    A model's own input and output are NCHW. With `neighbours`, a depthwise layer
    on each side lets the convolution use the layouts that it has in a network.
    """
    groups = {TIMED_NODE: 1}
    if neighbours:
        groups = {"before": channels, **groups, "after": channels}
    tensors = ["x", *(f"t{i}" for i in range(1, len(groups))), "y"]
    nodes, weights = [], {}
    for i, (name, group) in enumerate(groups.items()):
        depth = channels // group
        scale = depth**-0.5 / side
        weights[f"w{i}"] = _random(i, channels, depth, side, side, scale=scale)
        weights[f"b{i}"] = _random(10 + i, channels, scale=0.1)
        operands = [tensors[i], f"w{i}", f"b{i}"]
        nodes.append(
            helper.make_node(
                "Conv",
                operands,
                [tensors[i + 1]],
                name,
                pads=[side // 2] * 4,
                group=group,
            )
        )
    x = _random(20, batch, channels, size, size)
    model = work / f"conv_{channels}_{size}_{'inner' if neighbours else 'bare'}.onnx"
    input_file = _save(model, nodes, weights, x, x.shape)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return LayerModel(model, input_file, session.run(None, {"x": x})[0])
