# REQUIRES: opencl
# RUN: %python %s
"""TopK and recurrent layers, whose work-items meet in local memory.

The first argument is a command that runs the plan, and the rest are flags for the
compiler.
"""

import shlex
import sys

import numpy as np

from onnx_graph import Graph

g = Graph(opset=17)
checker = shlex.split(sys.argv[1]) if sys.argv[1:] else ()

# Rounding makes many elements equal, and the first of those must come first.
g.case("TopK", g.feed(np.round(g.random(2, 8400) * 20)), [300], outputs=2)
g.case("TopK", g.input(700, 2), [20], axis=0, largest=0, outputs=2)
g.case("TopK", g.feed(g.rng.integers(-(2**40), 2**40, 600)), [9], outputs=2)
g.case("TopK", g.input(3, 40, dtype=np.int32), [40], outputs=2)
g.case("TopK", g.feed(np.full(1500, -(2**31), np.int32)), [270], outputs=2)
if not checker:
    g.case("TopK", g.input(40000), [100], outputs=2)
    g.case("TopK", g.input(5000), [5000], outputs=2)


def add_layer(kind, units, rest=(), direction="bidirectional", **attributes):
    gates, count = {"RNN": 1, "GRU": 3, "LSTM": 4}[kind], 1 + ("bi" in direction)
    rows = count, gates * units
    weights = g.random(*rows, 6) / 3, g.random(*rows, units) / units**0.5
    g.case(
        kind,
        g.input(5, 2, 6),
        *weights,
        g.random(count, 2 * gates * units),
        *rest,
        outputs=3 if kind == "LSTM" else 2,
        hidden_size=units,
        direction=direction,
        **attributes,
    )


lengths = g.feed(np.array([3, 5], np.int32))
add_layer("LSTM", 37, [lengths, g.input(2, 2, 37), g.input(2, 2, 37)])
add_layer("GRU", 70, direction="reverse", linear_before_reset=1)
add_layer("RNN", 5, activations=["Relu", "Relu"])
if not checker:
    # These are unrolled.
    add_layer("GRU", 4, [lengths])
    activations = ["HardSigmoid", "Softsign", "Tanh"]
    add_layer("LSTM", 260, direction="forward", activations=activations)

plan = g.check(*sys.argv[2:], checker=checker)
assert sum(dispatch["algo"] == "recur" for dispatch in plan["dispatches"]) == 3

# Keys that are held as halves take a round less. These are exact in a half.
g = Graph(opset=17)
for largest in 0, 1:
    values = np.round(g.random(1, 2, 3000) * 100) / 8
    pooled = g.node("MaxPool", g.feed(values), kernel_shape=[2], strides=[2])
    g.case("TopK", pooled, [200], largest=largest, outputs=2)
g.check("--precision", "f16", *sys.argv[2:], checker=checker)
