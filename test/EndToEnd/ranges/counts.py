# REQUIRES: oclgrind
# RUN: %python %s
"""Shapes that depend on data are ONNX Runtime's, and so is what follows from them."""

import unittest

import numpy as np
from onnx import TensorProto, helper

from ranged import Ranged

END = 2**63 - 1


def add_threshold(g):
    """Returns an input that keeps nothing in one run, and all in another."""
    levels = iter([0, 0.5, 99, -99, 1.5] * 9)
    return g.input(make=lambda shape: np.array(next(levels), np.float32))


def add_boxes(g, *axes):
    return g.input(*axes, 4, make=lambda shape: g.rng.uniform(0, 8, shape).astype("f"))


class Counts(unittest.TestCase):
    def test_non_zero(self):
        g = Ranged(N=range(1, 4), T=range(2, 50))
        least = add_threshold(g)
        for axes in (1,), (40,), (1100,), (3, 4, 5), ("N", "T"):
            g.case("NonZero", g.node("Greater", g.input(*axes), least))
        g.case("Add", g.node("NonZero", [0, 3, 0, 1]), g.input(1, dtype=np.int64))
        results = g.check()
        self.assertLessEqual({0, 1100}, {outputs[2].shape[1] for outputs in results})

    def test_what_follows(self):
        g = Ranged()
        x = g.input(30, 4)
        mask = g.node("Greater", g.input(30), add_threshold(g))
        kept = g.case("Compress", x, mask, axis=0)
        g.case("Compress", x, mask)
        twin = g.node("GatherND", x, g.node("Transpose", g.node("NonZero", mask)))
        g.case("Transpose", g.node("Mul", kept, twin))
        g.case("Concat", kept, x, twin, axis=0)
        g.case("ReduceSum", kept, [0])
        g.case("Gemm", kept, g.random(4, 3))
        g.case("Slice", kept, [-5], [END], [0])
        g.case("Shape", kept)
        count = g.length(kept, 0)
        g.case("TopK", kept, g.node("Min", count, [7]), axis=0, outputs=2)
        rest = g.node("Mul", g.node("Sub", [30], count), [4])
        padded = g.node("Pad", g.node("Reshape", kept, [-1]), g.lengths(0, rest))
        g.case("Reshape", padded, [30, 4])
        g.case("NonZero", g.node("Relu", kept))
        g.check(floor=1)

    def test_a_branch_on_a_count(self):
        g = Ranged()
        x = g.input(12)
        kept = g.node("Compress", x, g.node("Greater", x, add_threshold(g)))

        def branch(kind, *inputs, **attributes):
            node = helper.make_node(kind, inputs, [kind], **attributes)
            return helper.make_graph(
                [node], kind, [], [helper.make_empty_tensor_value_info(kind)]
            )

        empty = helper.make_tensor("empty", TensorProto.FLOAT, [0], [])
        is_empty = g.node("Equal", g.node("Size", kept), np.int64(0))
        g.case(
            "If",
            is_empty,
            then_branch=branch("Constant", value=empty),
            else_branch=branch("Concat", kept, x, axis=0),
        )
        g.check()

    def test_unique(self):
        g = Ranged(T=range(1, 30))

        def few(*axes, dtype):
            return g.input(
                *axes, make=lambda shape: g.rng.integers(-2, 2, shape).astype(dtype)
            )

        for is_sorted in 0, 1:
            g.case("Unique", few("T", dtype=np.float32), sorted=is_sorted, outputs=4)
            g.case(
                "Unique",
                few(2, 20, dtype=np.int64),
                axis=1,
                sorted=is_sorted,
                outputs=4,
            )
        g.case("Unique", few(3, 4, dtype=np.int8), outputs=4)
        g.case("Unique", few(1, dtype=np.float32), outputs=4)
        g.check()

    def test_suppression(self):
        g = Ranged(N=range(1, 3), T=range(1, 70))
        least = g.node("Unsqueeze", add_threshold(g), [0])
        boxes, scores = add_boxes(g, "N", "T"), g.input("N", 3, "T")
        g.case("NonMaxSuppression", boxes, scores, [4], [0.3], least)
        g.case("NonMaxSuppression", boxes, scores, [END], [0.5], center_point_box=1)
        boxes, scores = add_boxes(g, 1, 90), g.input(1, 1, 90)
        picks = g.case("NonMaxSuppression", boxes, scores, [END], [0.6], least)
        g.case("GatherND", boxes, g.node("Gather", picks, [0, 2], axis=1))
        # Only the first few of these are looked for.
        picks = g.node("NonMaxSuppression", boxes, scores, [END], [0.7], least)
        picks = g.node("Squeeze", g.node("Gather", picks, [2], axis=1), [1])
        g.case("Slice", picks, [0], [5])
        counts = {len(outputs[2]) for outputs in g.check()}
        self.assertTrue(0 in counts and max(counts) > 32, counts)


unittest.main()
