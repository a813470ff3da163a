"""Holds drawn attention, norms and matrix products against ONNX Runtime, on a real device.

Each case is drawn from its own seed, which a failure prints: `--seed N --cases 1`
repeats it, and `--keep DIR` keeps its files.
"""

import json
import random
import re
import sys

import numpy as np
import onnx

from onnx_graph import Graph, run_reference
from programs import call, run_plan
from seeded import check_models, make_parser
from tolerances import TOLERANCES, find_mismatch

# Forms that only the IR shows.
SIGNS = {
    "attention": "#schedule.attention",
    "attention-matrix": r"attention<.*core = matrix",
    "attention-warpgroup": r"attention<.*core = warpgroup",
    "norm-tile": r"ops = \[#schedule.reduce, #schedule.",
    "norm-last": ", #schedule.reduce]",
    "roll": "graph.roll",
}


class Transformer(Graph):
    def __init__(self, seed, is_small):
        super().__init__(opset=23)
        self.rng = np.random.default_rng(seed)
        self.chance = random.Random(seed)
        self.tokens = [1, 5, 16, 19, 37] + ([] if is_small else [49, 130, 197])
        self.lengths = [4, 7, 16, 24, 36] + ([] if is_small else [40, 64, 128])

    def pick(self, *choices):
        return self.chance.choice(choices)

    def linear(self, x, inputs, outputs):
        weights = self.random(inputs, outputs) / np.sqrt(inputs)
        return self.node("Add", self.node("MatMul", x, weights), self.random(outputs))

    def heads(self, batch, count, tokens, length):
        """Returns an input by heads, or a layer's result, which may be held as halves."""
        if self.pick(True, False, False):
            return self.input(batch, count, tokens, length)
        x = self.linear(self.input(batch, tokens, 8), 8, count * length)
        x = self.node("Reshape", x, [batch, tokens, count, length])
        return self.node("Transpose", x, perm=[0, 2, 1, 3])

    def mask(self, scores, shape):
        """Returns the masked scores, and whether a query may see no key."""
        own = [self.pick(1, n, n) for n in shape[:3]] + [shape[3]]
        own = own[self.pick(0, 1, 2) :]
        keep = self.rng.random(own) < 0.7
        kind = self.pick("none", "bias", "boolean", "infinite", "lowest")
        give = self.pick(self.feed, self.constant)
        if kind == "none":
            return scores, False
        if kind == "bias":
            return self.node("Add", scores, give(self.random(*own))), False
        if self.pick(True, False):
            keep[..., 0, :] = False
        if kind == "lowest":
            lowest = np.finfo(np.float32).min
            return self.node("Where", give(keep), scores, lowest), False
        if kind == "boolean":
            return self.node("Where", give(keep), scores, -np.inf), True
        bias = np.where(keep, 0, -np.inf).astype(np.float32)
        return self.node("Add", scores, give(bias)), True

    def softmax(self, x):
        if self.pick(True, True, False):
            return self.node("Softmax", x)
        top = self.node("ReduceMax", x, [-1])
        powers = self.node("Exp", self.node("Sub", x, top))
        return self.node("Div", powers, self.node("ReduceSum", powers, [-1]))

    def multiply(self, a, b, is_swapped):
        def swap(x):
            return self.node("Transpose", x, perm=[0, 1, 3, 2])

        if is_swapped:
            return swap(self.node("MatMul", swap(b), swap(a)))
        return self.node("MatMul", a, b)

    def add_attention(self):
        batch, count = self.pick(1, 1, 2), self.pick(1, 2, 3)
        queries, keys = self.pick(*self.tokens), self.pick(*self.tokens[1:])
        depth = self.pick(*self.lengths)
        width = self.pick(depth, depth, self.pick(*self.lengths))
        q = self.heads(batch, count, queries, depth)
        k = self.heads(batch, count, keys, depth)
        v = self.heads(batch, count, keys, width)
        k, place = self.node("Transpose", k, perm=[0, 1, 3, 2]), self.pick(0, 1, 2)
        if place == 0:
            q, k = (self.node("Mul", x, depth**-0.25) for x in (q, k))
        elif place == 1:
            q = self.node("Div", q, depth**0.5)
        # An Einstein sum may have its factors the other way round.
        scores = self.multiply(q, k, is_swapped=self.pick(True, False, False))
        if place == 2:
            scores = self.node("Mul", scores, depth**-0.5)
        scores, may_be_empty = self.mask(scores, [batch, count, queries, keys])
        is_swapped = not may_be_empty and self.pick(True, False, False)
        weights = self.softmax(scores)
        if may_be_empty and self.pick(True, False):
            weights = self.node("Where", self.node("IsNaN", weights), 0.0, weights)
        result = self.multiply(weights, v, is_swapped)
        if self.pick(True, False):
            result = self.node("Transpose", result, perm=[0, 2, 1, 3])
        self.case("Add", result, self.random(width))

    def normalize(self, x, length):
        scale, kind = self.random(length), self.pick("layer", "rms", "softmax")
        if kind == "softmax":
            return self.node("Mul", self.softmax(x), scale * length / 4)
        if self.pick(True, False):
            operator = "RMSNormalization" if kind == "rms" else "LayerNormalization"
            return self.node(operator, x, scale)
        mean = self.node("ReduceMean", x, [-1])
        centred = self.node("Sub", x, mean) if kind == "layer" else x
        variance = self.node("ReduceMean", self.node("Pow", centred, 2.0), [-1])
        corrected = kind == "layer" and length % 8 == 0
        if corrected:
            # As TensorFlow's moments are.
            rest = self.node("Pow", self.node("ReduceMean", centred, [-1]), 2.0)
            variance = self.node("Relu", self.node("Sub", variance, rest))
        root = self.node("Sqrt", self.node("Add", variance, 1e-5))
        if kind == "rms" or self.pick(True, False):
            return self.node("Mul", self.node("Div", centred, root), scale)
        # As Keras writes it.
        factor = self.node("Mul", self.node("Reciprocal", root), scale)
        if corrected:
            return self.node("Mul", centred, factor)
        shift = self.node("Sub", self.random(length), self.node("Mul", mean, factor))
        return self.node("Add", self.node("Mul", x, factor), shift)

    def add_mlp(self):
        batch, tokens = self.pick(1, 2), self.pick(*self.tokens)
        length = self.pick(*self.lengths[2:]) * self.pick(1, 1, 3)
        if self.pick(True, True, False):
            x = self.linear(self.input(batch, tokens, 8), 8, length)
        else:
            x = self.node(
                "Transpose", self.input(batch, length, tokens), perm=[0, 2, 1]
            )
        y = self.normalize(x, length)
        if self.pick(True, True, False):
            hidden = self.pick(*self.lengths)
            y = self.node("Gelu", self.linear(y, length, hidden))
            y = self.linear(y, hidden, length)
        self.case("Add", x, y)

    def convolve(self, x, inputs, outputs):
        size = self.pick(1, 3, 7 if inputs == outputs else 2)
        groups = inputs if inputs == outputs and size > 1 else 1
        weights = self.random(outputs, inputs // groups, size, size)
        weights /= np.sqrt(weights[0].size)
        pads = [size // 2] * 2 + [(size - 1) // 2] * 2
        return self.node(
            "Conv", x, weights, self.random(outputs), pads=pads, group=groups
        )

    def add_map_norm(self):
        """A norm between two convolutions, or between one and a matrix product."""
        shape = [
            self.pick(1, 2),
            self.pick(6, 16, 24, 40),
            *self.pick([3, 5], [7, 7], [9, 4]),
        ]
        batch, channels, *pixels = shape
        x = self.convolve(self.input(batch, 4, *pixels), 4, channels)
        x = self.convolve(x, channels, channels) if self.pick(True, False) else x
        kind = self.pick("tokens", "tokens", "channels", "instance", "group", "torch")
        groups = self.pick(*(n for n in (1, 2, 3, 4, 8) if channels % n == 0))
        scale, shift = self.random(channels), self.random(channels)
        if kind == "tokens":
            if self.pick(True, False):
                x = self.node("Transpose", x, perm=[0, 2, 3, 1])
            else:
                x = self.node("Reshape", x, [batch, channels, -1])
                x = self.node("Transpose", x, perm=[0, 2, 1])
            x = self.normalize(x, channels)
            self.case("Relu", self.pick(x, x, self.linear(x, channels, 16)))
            return
        if kind == "channels":
            x = self.node("Mul", self.node("Softmax", x, axis=1), channels / 2)
        elif kind == "instance":
            x = self.node("InstanceNormalization", x, scale, shift)
        elif kind == "group":
            x = self.node("GroupNormalization", x, scale, shift, num_groups=groups)
        else:
            x = self.node("Reshape", x, [batch, groups, -1])
            scale = self.pick(np.ones(groups), scale[:groups])
            x = self.node("InstanceNormalization", x, scale, shift[:groups])
            x = self.node("Reshape", x, shape)
        if self.pick(True, False):
            x = self.convolve(x, channels, self.pick(channels, 8))
        self.case("Relu", x)

    def roll(self, x, start):
        for axis in 1, 2:
            end = self.node("Slice", x, [start], [1000], [axis])
            x = self.node(
                "Concat", end, self.node("Slice", x, [0], [start], [axis]), axis=axis
            )
        return x

    def add_windows(self):
        """Attention in shifted windows, with a layer each for queries, keys and values."""
        batch, across, size = self.pick(1, 2), self.pick(1, 2), self.pick(2, 3)
        side, length, shift = across * size, self.pick(16, 24), self.pick(1, size - 1)
        x = self.linear(self.input(batch, side, side, 8), 8, length)
        y = self.roll(self.node("LayerNormalization", x, self.random(length)), shift)
        y = self.node("Reshape", y, [batch, across, size, across, size, length])
        y = self.node("Transpose", y, perm=[0, 1, 3, 2, 4, 5])
        y = self.node("Reshape", y, [-1, size * size, length])
        q, v = (self.linear(y, length, length) for _ in "qv")
        k = self.node("MatMul", y, self.random(length, length) / length)
        scores = self.node("MatMul", q, self.node("Transpose", k, perm=[0, 2, 1]))
        y = self.linear(self.node("MatMul", self.softmax(scores), v), length, length)
        y = self.node("Reshape", y, [batch, across, across, size, size, length])
        y = self.node("Transpose", y, perm=[0, 1, 3, 2, 4, 5])
        y = self.node("Reshape", y, [batch, side, side, length])
        self.case("Add", x, self.roll(y, side - shift))

    def add_product(self):
        batch = self.pick([], [2], [3, 2])
        rows, columns = self.pick(*self.tokens), self.pick(*self.tokens)
        depth = self.pick(*self.tokens, *self.lengths)

        def factor(*shape):
            own = [self.pick(1, n, n) for n in batch]
            if self.pick(True, False):
                return self.input(*own, *shape)
            order = [*range(len(own)), len(own) + 1, len(own)]
            return self.node("Transpose", self.input(*own, *shape[::-1]), perm=order)

        product = self.node("MatMul", factor(rows, depth), factor(depth, columns))
        self.case("Mul", product, depth**-0.5)


def check(options, native, folder, seed):
    """Returns the forms that the case has. Raises if it is wrong."""
    graph = Transformer(seed, options.small)
    kinds = [
        "attention",
        "mlp",
        "map_norm",
        "product",
        "attention",
        "map_norm",
        "windows",
    ]
    kind = kinds[seed % len(kinds)]
    getattr(graph, f"add_{kind}")()
    precision = graph.pick("f32", "f16", "f16")
    # Launches cost so much that whatever can be fused is.
    profile = native | graph.pick({}, {"staging": True, "launch_microseconds": 1000})
    model = graph.model(graph.outputs)
    source, target = folder / "model.onnx", folder / "target.json"
    plan, dump = folder / "model.plan", folder / "dump"
    onnx.save(model, source)
    target.write_text(json.dumps(profile))
    flags = ["--precision", precision, "--target", target, "--dump-dir", dump]
    call(options.bin / "convc", "compile", source, "-o", plan, *flags)

    (expected,) = run_reference(model, graph.inputs)
    program = options.bin / "convc-run"
    (found,) = run_plan(plan, graph.inputs.values(), 1, options.checker, program)
    if not np.array_equal(np.isnan(found), np.isnan(expected)):
        raise RuntimeError(f"in {precision}, its NaNs are not the reference's")
    found, expected = np.nan_to_num(found), np.nan_to_num(expected)
    if fault := find_mismatch(found, expected, TOLERANCES[precision]):
        raise RuntimeError(f"in {precision}, the output {fault}")
    selected = (dump / "4-select.mlir").read_text()
    forms = [form for form, sign in SIGNS.items() if re.search(sign, selected)]
    if kind in ("attention", "windows") and "attention" not in forms:
        raise RuntimeError("its attention is not one kernel")
    if "graph.reduce" in selected:
        raise RuntimeError("a norm is not one operation")
    return forms


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument(
        "--small", action="store_true", help="shapes for an interpreter"
    )
    options = parser.parse_args()
    return check_models(check, options, options.cases, 1, "cases")


if __name__ == "__main__":
    sys.exit(main())
