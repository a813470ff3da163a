# REQUIRES: opencl
# RUN: %python %s
"""Gathers, scatters, sums and products, at sizes that ONNX's node tests lack.

Arguments are flags for the compiler.
"""

import sys

import numpy as np

from onnx_graph import Graph, run

g = Graph()
x = g.input(2, 9, 5)

# Scatters by a box, by a table, and by indices that are inputs and repeat.
box = np.stack(np.meshgrid([0, 1], [3, 4, 5], indexing="ij"), -1)
g.case("ScatterND", x, box, g.input(2, 3, 5))
g.case("ScatterND", x, box * [1, -1], g.input(2, 3, 5))
g.case("ScatterND", x, box[:, [0, 2]], g.input(2, 2, 5), reduction="mul")
indices = g.rng.integers(-9, 9, (2, 12, 3))
for reduction in "none", "add", "min":
    updates = g.input(2, 12, 3)
    g.case("ScatterElements", x, g.feed(indices), updates, axis=1, reduction=reduction)
g.case("ScatterElements", x, indices, updates, axis=1, reduction="max")

g.case("GatherElements", x, g.feed(indices), axis=1)
pairs = g.feed(g.rng.integers(-5, 5, (2, 4, 2)))
g.case("GatherND", x, pairs, batch_dims=1)
g.case("OneHot", g.feed(indices), np.array(9), [2.0, 7.0], axis=1)

g.case("CumSum", g.input(2, 1500, 3), np.array(1), exclusive=1, reverse=1)
g.case("CumSum", g.input(3, 70, dtype=np.int64), np.array(-1))
wide = g.feed(g.rng.integers(-(2**40), 2**40, (3, 300)))
for kind in "ReduceMax", "ReduceMin":
    g.case(kind, g.input(3, 300, dtype=np.int32), [1])
    g.case(kind, wide, [1])
g.case("ArgMin", wide, axis=1)
g.case("ReduceProd", g.feed(1 + g.random(3, 200) / 8), [1])
g.case("MatMul", g.input(2, 3, 40, dtype=np.int32), g.input(40, 5, dtype=np.int32))
g.case("Pow", g.feed(np.arange(-4, 5)), g.feed(np.arange(9) + 9))

bits = g.feed(g.rng.integers(0, 2**40, 64).astype(np.int64))
unsigned = g.node("Cast", bits, to=13)
for direction, count in ("LEFT", 23), ("RIGHT", 64):
    shifts = np.arange(64, dtype=np.uint64) % count
    shifted = g.node("BitShift", unsigned, shifts, direction=direction)
    g.case("BitwiseXor", g.node("Cast", shifted, to=7), bits)
g.case("Mod", x, g.input(5), fmod=1)
for kind in "Tan", "Atan", "Sinh", "Asinh":
    g.case(kind, x)
g.case("Acos", g.node("Sin", x))

heads = g.input(2, 3, 6, 4)
g.case("Einsum", heads, g.input(2, 3, 7, 4), equation="bhid,bhjd->bhij")
g.case("Einsum", heads, g.random(6, 4, 5), g.input(5, 2), equation="...id,ide,ef")
g.case("Einsum", g.input(3, 4, 3), g.input(5), equation="iji,k->kj")

g.case(
    "Col2Im",
    g.input(2, 18, 30),
    [9, 8],
    [3, 2],
    strides=[2, 1],
    dilations=[1, 2],
    pads=[1, 0, 1, 0],
)
for size, pad in (2, 0), (3, 1):
    window = {"kernel_shape": [size] * 2, "strides": [2, 2], "pads": [pad] * 4}
    pooled = g.node("MaxPool", g.input(2, 3, 30, 22), outputs=2, **window)
    g.case("MaxUnpool", *pooled, [2, 3, 30, 22], **window)

g.check(*sys.argv[1:])

# ONNX Runtime refuses a coordinate that is out of range. It must not reach another row.
g = Graph()
table = np.arange(12, dtype=np.float32).reshape(3, 4)
x, strays = g.feed(table), g.feed(np.array([[0, 5], [2, -6], [1, 2], [7, 0]]))
g.case("GatherND", x, strays)
g.case("ScatterND", x, strays, [-1.0, -2.0, -3.0, -4.0])
(gathered, scattered), _ = run(g.model(g.outputs), g.inputs.values(), *sys.argv[1:])
np.testing.assert_equal(gathered, [3, 8, 6, 8])
np.testing.assert_equal(scattered, np.where(table == 6, -3, table))
