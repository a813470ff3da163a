# REQUIRES: opencl
# RUN: %python %s
# RUN: echo '{"fused_multiply_add": false}' > %t.json
# RUN: %python %s --target %t.json
"""Arithmetic that feeds a rounding, a comparison, an integer cast or an index.

The arguments are flags for the compiler.
"""

import sys

import numpy as np
from onnx import TensorProto

from exact_graph import ExactGraph

F32 = np.float32


def add_quotients(g):
    counts = np.arange(-60, 60, dtype=F32)[:, None]
    divisors = np.arange(1, 129, dtype=F32)
    whole = np.broadcast_to(counts, (120, 128))
    products, variable = g.feed(counts * divisors), g.feed(divisors)

    def divide(divisor=variable):
        return g.node("Div", products, divisor)

    g.expect("floor", g.node("Floor", divide()), whole)
    g.expect("ceil", g.node("Ceil", divide(divisors)), whole)
    g.expect("cast", g.node("Cast", divide(), to=TensorProto.INT64), whole)
    g.expect("equal", g.node("Equal", divide(), counts), whole == whole)
    halves = g.node("Div", products, 2 * divisors)
    g.expect("round", g.node("Round", halves), np.rint(whole / 2))
    negated = g.node("Div", g.node("Neg", products), g.node("Neg", variable))
    g.expect("negated", g.node("Floor", negated), whole)

    multiples = g.feed(np.arange(100, dtype=F32) * 47)
    places = g.node("Cast", g.node("Div", multiples, F32(47)), to=TensorProto.INT32)
    table = np.arange(100, dtype=np.int32) ** 2
    g.expect("index", g.node("Gather", table, places), table)
    codes = g.node("QuantizeLinear", multiples, F32(94), np.uint8(0))
    g.expect("quantised", codes, np.rint(np.arange(100) / 2))


def add_roundings(g):
    """Each operation rounds as it does on a host."""
    a, b = np.abs(g.random(2, 4096)) + F32(0.01)
    x, y = g.feed(a), g.feed(b)
    for label, tensor, values in [
        ("quotient", g.node("Div", x, y), a / b),
        ("root", g.node("Sqrt", x), np.sqrt(a)),
        ("product", g.node("Sub", g.node("Mul", x, y), x), a * b - a),
        ("sum", g.node("Sub", g.node("Add", x, y), y), (a + b) - b),
    ]:
        g.expect(label, g.node("Equal", tensor, values), np.ones(4096))
    bases = np.arange(-200, 200, dtype=F32)
    g.expect("cube", g.node("Floor", g.node("Pow", g.feed(bases), F32(3))), bases**3)


def add_held_tensors(g):
    """A half holds none of these numbers, and each passes between kernels."""
    odd = 2049 + 2 * g.rng.integers(0, 1000, (1, 8, 6, 6)).astype(F32)
    x = g.feed(odd - 1)

    def shared():
        return g.node("Add", x, F32(1))

    y = shared()
    g.expect("held", g.node("Floor", y), odd)
    g.expect("compared", g.node("Greater", y, x), odd > 0)
    joined = g.node("Concat", shared(), g.node("Neg", x), axis=1)
    pooled = g.node("MaxPool", joined, kernel_shape=[6, 6])
    greatest = np.concatenate([odd, 1 - odd], 1).max((2, 3), keepdims=True)
    g.expect("joined", g.node("Ceil", pooled), greatest)
    close = F32(3000) + g.rng.permutation(8).astype(F32) / 8
    scores = g.node("Relu", g.feed(close))
    g.expect("arg-max", g.node("ArgMax", scores), [close.argmax()])

    weights = g.rng.integers(-3, 4, (8, 8, 3, 3)).astype(F32)
    weights[:, 0, 1, 1] = 2049
    windows = np.lib.stride_tricks.sliding_window_view(odd, (3, 3), (2, 3))
    sums = np.einsum("nchwij,ocij->nohw", windows, weights)
    conv = g.node("Conv", shared(), weights)
    g.expect("convolved", g.node("Cast", conv, to=TensorProto.INT32), sums)


def add_scaled_layers(g):
    """Folded into the weights or the bias, these would round in another order."""
    image = g.rng.integers(-20, 20, (1, 8, 6, 6)).astype(F32)
    weights = g.rng.integers(-3, 4, (8, 8, 1, 1)).astype(F32)
    sums = np.einsum("nchw,oc->nohw", image, weights[..., 0, 0])
    x, tenth, large = g.feed(image), F32(0.1), F32(2**24)

    def scale():
        return g.node("Mul", g.node("Conv", x, weights), tenth)

    g.expect("scaled", g.node("Floor", scale()), np.floor(sums * tenth))
    g.expect("threshold", g.node("Less", scale(), F32(1)), sums * tenth < 1)
    turned = g.node("Transpose", g.node("Add", scale(), F32(0.5)))
    nearest = g.node("Cast", turned, to=TensorProto.INT32)
    g.expect("nearest", nearest, np.trunc(sums * tenth + F32(0.5)).T)
    raised = g.node("Add", g.node("Conv", x, weights), large)
    lowered = g.node("Ceil", g.node("Add", raised, -large))
    g.expect("shifted", lowered, (sums + large) - large)


def add_means(g):
    levels = np.arange(1, 65, dtype=F32).reshape(1, 64, 1, 1)
    x = g.feed(np.tile(levels, (1, 1, 2, 41)))
    rows = np.tile(levels, (1, 1, 2, 1))
    g.expect("mean", g.node("Floor", g.node("ReduceMean", x, [3])), rows)
    pooled = g.node("AveragePool", x, kernel_shape=[1, 41])
    g.expect("pool", g.node("Floor", pooled), rows)
    g.expect("operands", g.node("Floor", g.node("Mean", *[g.feed(rows)] * 41)), rows)


for folded, precision in (False, "f32"), (False, "f16"), (True, "f16"):
    g = ExactGraph(folded=folded)
    for add in (
        add_quotients,
        add_roundings,
        add_held_tensors,
        add_scaled_layers,
        add_means,
    ):
        add(g)
    g.check("--precision", precision, *sys.argv[1:])
