"""Every fusion, on an emulated matrix unit, against the reference."""

# Intel's runtime builds kernels with many barriers far faster than PoCL.
# REQUIRES: intel-opencl
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
# DEFINE: %{model} = model.onnx --target target.json --precision f16 --layout nhwc
# RUN: convc compile %{model} -o model.plan --dump-dir dump
# RUN: convc inspect model.plan --json | FileCheck %s
# RUN: convc inspect model.plan | grep ' 9 dispatches'
# RUN: grep -q 'multiply_half(sum' dump/*.cl
# RUN: %intel convc verify %{model}

# CHECK: "layer": "node 'project'
# CHECK: is the last of 3 layers
# CHECK: "layer": "node 'widen'
# CHECK: is the last of 2 layers
# CHECK: "layer": "node '{{branch|shortcut}}'
# CHECK: is the last of 2 layers
# CHECK: is one of 2 convolutions of one input
# CHECK: "layer": "node 'pool'
# CHECK: is the last of 2 layers
# CHECK: "layer": "node 'classifier'
# CHECK: is the last of 2 layers
# CHECK: "layer": "node 'excite'
# CHECK: is the last of 3 layers

import json
from pathlib import Path

import numpy as np
import onnx

from onnx_graph import Graph

g = Graph(opset=17)
outputs = []


def constant(*shape):
    return g.random(*shape) / np.sqrt(np.prod(shape[1:]))


def node(kind, name, *operands, **attributes):
    return g.node(kind, *operands, name=name, **attributes)


def conv(name, x, channels, filters, size=1, stride=1, groups=1):
    operands = x, constant(filters, channels // groups, size, size), constant(filters)
    window = {"strides": [stride] * 2, "pads": [size // 2] * 4}
    return node("Conv", name, *operands, group=groups, **window)


def relu(x):
    return g.node("Relu", x)


x = relu(conv("expand", g.input(1, 8, 6, 5), 8, 24))
x = relu(conv("depthwise", x, 24, 24, size=3, groups=24))
outputs.append(conv("project", x, 24, 8))

x = relu(conv("narrow", g.input(1, 8, 5, 5), 8, 16, size=3))
outputs.append(conv("widen", x, 16, 32))

x = conv("shortcut", g.input(1, 8, 7, 7), 8, 16, stride=2)
outputs.append(node("Add", "join", x, conv("branch", g.input(1, 16, 4, 4), 16, 16)))

x = g.input(1, 16, 3, 3)
siblings = conv("left", x, 16, 8), conv("right", x, 16, 16)
outputs += [g.node("Softmax", y, axis=2) for y in siblings]

x = relu(conv("stem", g.input(1, 3, 12, 12), 3, 16, size=3, stride=2))
outputs.append(
    node("MaxPool", "pool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
)

x = node("Flatten", "flat", node("GlobalAveragePool", "mean", g.input(1, 32, 3, 3)))
outputs.append(node("Gemm", "classifier", x, constant(10, 32), constant(10), transB=1))

x = node("GlobalAveragePool", "gather", g.input(2, 24, 3, 3))
x = conv("excite", relu(conv("squeeze", x, 24, 4)), 4, 24)
outputs.append(node("Sigmoid", "gate", x))

onnx.save(onnx.shape_inference.infer_shapes(g.model(outputs)), "model.onnx")

# A launch costs so much that any fusion pays.
profile = {
    "matrix_unit": "emulated",
    "staging": True,
    "launch_microseconds": 100000,
}
Path("target.json").write_text(json.dumps(profile))
