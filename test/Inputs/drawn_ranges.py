"""Holds drawn models with drawn ranges against ONNX Runtime, on a real device.

A network has layers in any schedule and fusion. A graph is one of graphs.py's, whose
input may now be shorter. The compiler may refuse nodes; the rest must be right.
`--seed N --models 1` repeats a failure, and `--keep DIR` keeps its files.
"""

import json
import random
import re
import sys

import numpy as np
import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    RuntimeException,
)

from conv_cases import LAYOUTS
from differential import ALGORITHMS, SUM_SCALE, draw_profile, list_forms
from graph_cases import DrawnGraphs
from onnx_graph import open_reference
from programs import call
from ranged import Ranged, choose_sizes, declare, run_all
from seeded import check_models, make_parser
from tolerances import TOLERANCES, find_mismatch


class Network(Ranged):
    """Each `add_*` method takes a tensor and its channels, and returns the next."""

    def __init__(self, seed, longest):
        self.dice = random.Random(seed)
        self.pick = self.dice.choice
        ranges = {"N": range(1, self.pick([2, 2, 4, 6]))}
        for side in "HW":
            least, step = self.pick([1, 2, 4, 8]), self.pick([1, 1, 2, 4])
            ranges[side] = range(least, longest * self.pick([3, 4, 6]) // 6, step)
        super().__init__(**ranges)
        channels = self.pick([3, 4, 8, 16])
        x = self.input("N", channels, "H", "W")
        layers = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        layers += [self.add_convolution] * 4
        for _ in range(self.pick([3, 4, 5])):
            x, channels = self.pick(layers)(x, channels)
        self.case("Identity", x)

    def convolve(self, x, inputs, outputs, size, stride=1, group=1):
        weights = self.random(outputs, inputs // group, size, size)
        weights /= np.sqrt(weights[0].size)
        window = {"strides": [stride] * 2, "pads": [size // 2] * 4, "group": group}
        y = self.node("Conv", x, weights, self.random(outputs) / 2, **window)
        return self.node(self.pick(["Relu", "Identity", "HardSwish", "Tanh"]), y)

    def add_convolution(self, x, channels):
        outputs = self.pick([4, 6, 8, 16, 32])
        size, stride = self.pick([1, 3, 3, 5]), self.pick([1, 1, 1, 2])
        return self.convolve(x, channels, outputs, size, stride), outputs

    def add_residual(self, x, channels):
        y = self.convolve(x, channels, 16, 1)
        y = self.convolve(y, 16, 16, 3, group=self.pick([1, 16]))
        return self.node("Add", x, self.convolve(y, 16, channels, 1)), channels

    def add_siblings(self, x, channels):
        parts = [self.convolve(x, channels, 4, self.pick([1, 3])) for _ in range(2)]
        return self.node("Concat", *parts, x, axis=1), channels + 8

    def add_gate(self, x, channels):
        gate = self.convolve(self.node("GlobalAveragePool", x), channels, channels, 1)
        return self.node("Mul", x, self.node("Sigmoid", gate)), channels

    def add_pool(self, x, channels):
        kind, strides = self.pick(["MaxPool", "AveragePool"]), [self.pick([1, 2])] * 2
        y = self.node(kind, x, kernel_shape=[3, 3], pads=[1] * 4, strides=strides)
        return y, channels

    def add_skip(self, x, channels):
        small = self.convolve(x, channels, channels, 3, stride=2)
        large = self.node("Resize", small, "", "", self.node("Shape", x), mode="linear")
        return self.node("Add", x, large), channels

    def add_attention(self, x, channels):
        q, k, v = (
            self.node("Reshape", self.convolve(x, channels, n, 1), [0, n, -1])
            for n in (16, 16, channels)
        )
        scores = self.node("MatMul", self.node("Transpose", q, perm=[0, 2, 1]), k)
        weights = self.node("Softmax", self.node("Mul", scores, np.float32(0.125)))
        y = self.node("MatMul", weights, self.node("Transpose", v, perm=[0, 2, 1]))
        y = self.node("Transpose", y, perm=[0, 2, 1])
        return self.node("Reshape", y, self.node("Shape", x)), channels


def draw_network(seed, longest):
    """Returns a model, its flags for shapes, and the inputs of some runs."""
    g = Network(seed, longest)
    model = g.model(g.outputs)
    flags = declare(model, g.axes, g.ranges)
    return model, flags, list(map(g.draw, choose_sizes(g.ranges, g.dice)))


def draw_graph(seed, tolerance):
    g = DrawnGraphs(seed, tolerance)
    g.add_graph()
    # Like axes of the other inputs are ranged with those of the first.
    lengths = sorted({n for n in g.inputs["input0"].shape if n > 2})
    lengths = g.dice.sample(lengths, min(len(lengths), g.between(1, 2)))
    ranges = {f"L{n}": range(g.between(max(n - 4, 1), n - 1), n + 1) for n in lengths}
    axes = {
        name: [f"L{n}" if n in lengths else n for n in array.shape]
        for name, array in g.inputs.items()
    }
    model = g.model(g.outputs)
    runs = [
        {
            name: array[(*(slice(size.get(x)) for x in axes[name]), ...)].copy()
            for name, array in g.inputs.items()
        }
        for size in choose_sizes(ranges, g.dice, between=1)
    ]
    return model, declare(model, axes, ranges), runs


def remove(graph, result):
    """Removes the node that gives `result`, and all that follow from it."""
    gone = {result}
    for node in list(graph.node):
        if gone & {*node.input, *node.output}:
            gone |= set(node.output)
            graph.node.remove(node)
    read = {name for node in graph.node for name in node.input}
    ends = [name for node in graph.node for name in node.output if name not in read]
    del graph.output[:]
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, ends))


def check(options, native, folder, seed):
    """Returns the forms that the plan took. Raises if it is wrong."""
    pick, is_graph = random.Random(f"flags {seed}").choice, options.kind == "graphs"
    profile = draw_profile(np.random.default_rng(seed), native)
    # A graph's steps have room for f16's noise only at the size that it was drawn at.
    halves = 0 if is_graph else 3 if profile["matrix_unit"] else 1
    precision = pick(["f32", *["f16"] * halves])
    tolerance = TOLERANCES[precision]
    model, flags, runs = (
        draw_graph(seed, tolerance) if is_graph else draw_network(seed, options.side)
    )
    flags += ["--precision", precision, "--storage", pick(["auto", "auto", "image"])]
    flags += ["--layout", pick(["auto", "auto", *LAYOUTS])]
    flags += ["--conv-algo", pick(["auto"] * 3 + ALGORITHMS)]

    source, target = folder / "model.onnx", folder / "target.json"
    convc, plan, dump = options.bin / "convc", folder / "model.plan", folder / "dump"
    target.write_text(json.dumps(profile))
    while model.graph.output:
        onnx.save(model, source)
        try:
            call(
                convc,
                "compile",
                source,
                "-o",
                plan,
                *flags,
                "--target",
                target,
                "--dump-dir",
                dump,
            )
            break
        except RuntimeError as error:
            refused = re.search(r"exited with 1: .*?'(node\d+)_0'", str(error))
            if not (is_graph and refused):
                raise
            remove(model.graph, refused[1] + "_0")
    else:
        return ["refused"]

    reference, floor = open_reference(model), () if is_graph else (SUM_SCALE,)
    results = run_all(plan, [list(run.values()) for run in runs], options.checker)
    for run, outputs in zip(runs, results, strict=True):
        try:
            wanted = reference.run(None, run)
        except (Fail, InvalidArgument, RuntimeException):
            # An index among the inputs lies past the shorter axis.
            assert is_graph
            continue
        for port, found, expected in zip(
            model.graph.output, outputs, wanted, strict=True
        ):
            if fault := find_mismatch(found, expected, tolerance, *floor):
                at = run["input0"].shape
                raise RuntimeError(
                    f"at {at}, {port.name} {fault}, with {' '.join(flags)}"
                )
    ends_early = any("int extent =" in file.read_text() for file in dump.glob("*.c*"))
    return sorted({*list_forms(convc, plan, dump), *["early-exit"] * ends_early})


def main():
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=["networks", "graphs"])
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--side", type=int, default=18, help="of a network's images")
    options = parser.parse_args()
    return check_models(check, options, options.models, 1, options.kind)


if __name__ == "__main__":
    sys.exit(main())
