# REQUIRES: oclgrind
# RUN: %python %s
"""Operators are right along ranged axes, with no race and no stale element."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

from ranged import Ranged, run_all

END = 2**63 - 1


def make_maps(**options):
    g = Ranged(N=range(1, 3), H=range(4, 10), W=range(3, 8), **options)
    return g, g.input("N", 4, "H", "W")


class Windows(unittest.TestCase):
    def test_convolutions(self):
        g, x = make_maps()
        y = g.node("Conv", x, g.random(8, 4, 3, 3), g.random(8), pads=[1] * 4)
        g.case("Conv", g.node("Relu", y), g.random(8, 1, 3, 3), group=8, pads=[1] * 4)
        g.case("Conv", y, g.random(4, 8, 3, 2), strides=[2, 2], pads=[0, 1, 2, 0])
        g.case("Conv", x, g.random(4, 4, 2, 2), dilations=[2, 1])
        g.case("Conv", x, g.random(4, 4, 2, 2), strides=[2, 2], auto_pad="SAME_UPPER")
        g.case("Conv", g.input("N", 4, "W"), g.random(3, 4, 3), pads=[1, 1])
        g.case(
            "Conv", g.input(1, 2, "H", 3, "W"), g.random(2, 2, 3, 1, 3), pads=[1] * 6
        )
        for size, stride, pad in (2, 2, 0), (4, 2, 1), (3, 1, 1), (3, 2, 1):
            weights = g.random(4, 2, size, size)
            g.case("ConvTranspose", x, weights, strides=[stride] * 2, pads=[pad] * 4)
        g.check(floor=1)

    def test_pools(self):
        g, x = make_maps()
        y = g.node("Sub", x, np.float32(3))
        for window in (
            {"kernel_shape": [3, 3], "pads": [1] * 4},
            {"kernel_shape": [2, 2], "strides": [2, 2]},
            {"kernel_shape": [3, 2], "strides": [2, 2], "ceil_mode": 1},
            {
                "kernel_shape": [3, 3],
                "strides": [2, 2],
                "pads": [1] * 4,
                "ceil_mode": 1,
            },
        ):
            g.case("MaxPool", y, **window)
            for counts_pads in 0, 1:
                g.case("AveragePool", y, count_include_pad=counts_pads, **window)
        g.check()

    def test_two_fills_of_one_tensor(self):
        g, x = make_maps()
        part = g.node("Slice", g.node("Neg", g.node("Exp", x)), [0], [2], [1])
        g.case("Conv", part, g.random(2, 2, 3, 3), pads=[1] * 4)
        g.case("MaxPool", part, kernel_shape=[3, 3], pads=[1] * 4)
        g.case("ReduceProd", part, [3])
        g.check(floor=1)

    def test_codes_keep_their_zero_point(self):
        g, x = make_maps()
        scale, zero = np.float32(0.125), np.uint8(100)
        y = g.node(
            "DequantizeLinear", g.node("QuantizeLinear", x, scale, zero), scale, zero
        )
        weights = g.node("DequantizeLinear", g.random(4, 4, 3, 3, dtype=np.int8), scale)
        g.case("Conv", y, weights, pads=[1] * 4)
        g.check()

    def test_resizes(self):
        g, x = make_maps()
        modes = "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"
        sizes = g.lengths(g.length(x, 0), 4, 5, g.length(x, 2))
        for place in modes:
            for mode in "linear", "cubic":
                own = {"mode": mode, "coordinate_transformation_mode": place}
                g.case("Resize", x, "", "", sizes, **own)
            own = {"coordinate_transformation_mode": place, "nearest_mode": "floor"}
            g.case("Resize", x, "", [1.0, 1, 2, 3], **own)
        g.case("Resize", x, "", [1.0, 1, 2, 2])
        g.case("Resize", x, "", [1.0, 1, 0.5, 1.5], mode="linear")
        g.case("Resize", x, "", [1.0, 1, 0.5, 0.5], nearest_mode="round_prefer_ceil")
        g.case(
            "Resize",
            g.random(1, 2, 3, 3),
            "",
            "",
            g.lengths(1, 2, g.length(x, 2), 4),
            mode="cubic",
            exclude_outside=1,
        )
        g.check(floor=1)


class Reductions(unittest.TestCase):
    def test_reductions(self):
        g, x = make_maps()
        for kind in "Sum", "Mean", "Max", "Min", "L2", "LogSumExp":
            g.case(f"Reduce{kind}", x, [0, 2], keepdims=0)
        g.case("GlobalAveragePool", x)
        g.case("ArgMin", x, axis=3, select_last_index=1)
        integers = g.input("H", "W", dtype=np.int32)
        for kind in "Mean", "Max", "Min":
            g.case(f"Reduce{kind}", integers, [1])
        g.case("CumSum", x, np.int64(2), reverse=1)
        g.case("TopK", x, [2], axis=2, outputs=2)
        g.case("TopK", x, g.length(x, 3), axis=3, largest=0, outputs=2)
        g.check(floor=1)

    def test_normalisations(self):
        g, x = make_maps()
        scale, bias = g.random(4), g.random(4)
        g.case("Softmax", x, axis=2)
        g.case("LogSoftmax", x, axis=0)
        g.case("InstanceNormalization", x, scale, bias)
        g.case("GroupNormalization", x, scale, bias, num_groups=2)
        g.case("BatchNormalization", x, scale, bias, bias, scale**2)
        g.case("LayerNormalization", g.node("Transpose", x, perm=[0, 2, 3, 1]), scale)
        g.case("LRN", g.input("N", 4, 3, 3), size=3)
        g.check(floor=1)

    def test_attention(self):
        g = Ranged(N=range(1, 3), T=range(2, 40))
        x = g.input("N", "T", 16)
        shape = g.lengths(g.length(x, 0), g.length(x, 1), 2, 8)
        q, k, v = (
            g.node("Reshape", g.node("MatMul", x, g.random(16, 16) / 4), shape)
            for _ in "qkv"
        )
        scores = g.node(
            "MatMul",
            g.node("Transpose", q, perm=[0, 2, 1, 3]),
            g.node("Transpose", k, perm=[0, 2, 3, 1]),
        )
        g.case(
            "MatMul",
            g.node("Softmax", scores),
            g.node("Transpose", v, perm=[0, 2, 1, 3]),
        )
        g.case("Einsum", x, x, equation="ntc,ntd->ncd")
        g.check(floor=1)

    def test_recurrences(self):
        g = Ranged(N=range(1, 4), T=range(1, 7))
        x = g.input("T", "N", 3)
        weights = g.random(2, 16, 3), g.random(2, 16, 4)
        start = g.node("Expand", g.random(2, 1, 4), g.lengths(2, g.length(x, 1), 4))
        g.case(
            "LSTM",
            x,
            *weights,
            "",
            "",
            start,
            hidden_size=4,
            direction="bidirectional",
            outputs=3,
        )
        g.case(
            "GRU",
            x,
            g.random(1, 12, 3),
            g.random(1, 12, 4),
            hidden_size=4,
            linear_before_reset=1,
            outputs=2,
        )
        g.check()


class Views(unittest.TestCase):
    def test_reshapes(self):
        g, x = make_maps()
        flat = g.case("Reshape", x, [0, 4, -1])
        g.case("Reshape", g.node("Neg", flat), g.node("Shape", x))
        g.case("Reshape", g.node("Transpose", x, perm=[0, 2, 3, 1]), [0, -1, 2])
        g.case("Reshape", x, g.lengths(g.length(x, 3), -1, g.length(x, 0)))
        g.case("Flatten", x, axis=3)
        g.case("Squeeze", g.node("Unsqueeze", x, [2, 5]), [2])
        g.case("SpaceToDepth", g.node("DepthToSpace", x, blocksize=2), blocksize=2)
        g.case("Tile", x, [2, 1, 1, 3])
        g.case("Expand", g.random(4, 1, 1), g.node("Shape", x))
        g.check()

    def test_parts(self):
        g, x = make_maps()
        for start, end, step in (
            (1, END, 1),
            (0, -1, 2),
            (-3, END, 1),
            (-1, -END, -2),
            (2, 6, 1),
        ):
            g.case("Slice", x, [start], [end], [2], [step])
        g.case("Slice", g.random(10, 2), [0], g.length(x, 3), [0])
        g.case("Slice", x, [5], [9], [2])
        g.case(
            "Split", g.node("Concat", x, x, axis=2), axis=2, num_outputs=2, outputs=2
        )
        rows = [g.input(axis, 2) for axis in ("H", 3, "W", "N", "H", 1)]
        g.case("Concat", *rows[:3], axis=0)
        g.case("Concat", *rows, axis=0)
        g.case("Gather", x, [-1, 2, -3], axis=3)
        g.case("GatherND", x, [[0, 1, -1], [-1, 2, 3]])
        g.case("ScatterND", x, [[0, 1, -2]], g.input(1, "W"))
        g.check()

    def test_pads(self):
        g, x = make_maps()
        for mode in "constant", "reflect", "edge", "wrap":
            g.case("Pad", x, [0, 0, 1, 2, 0, 0, 2, 1], mode=mode)
        g.case("Pad", x, [1, 0, -1, 0, 0, 1, 1, -1], np.float32(7))
        g.case("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2], g.input())
        rest = g.node("Mod", g.node("Neg", g.length(x, 2)), [4])
        g.case("Pad", x, g.lengths(0, 0, 0, rest, 0, 0, rest, 0), np.float32(2))
        g.check()

    def test_shapes_as_data(self):
        g, x = make_maps()
        g.case("Shape", x)
        width = g.node("Cast", g.length(x, 3), to=TensorProto.FLOAT)
        g.case("Div", x, g.node("Sqrt", width))
        half = g.node("Floor", g.node("Mul", width, np.float32(0.5)))
        half = g.node("Cast", half, to=TensorProto.INT64)
        one = helper.make_tensor("one", TensorProto.FLOAT, [1], [1])
        g.case("ConstantOfShape", g.lengths(half, g.length(x, 2)), value=one)
        g.case("Range", np.int64(3), g.node("Size", x), np.int64(7))
        lengths = g.node("Cast", g.node("Shape", x), to=TensorProto.FLOAT)
        g.case("ReduceMax", g.node("Div", lengths, np.float32(1333)))
        g.check()

    def test_a_sum_of_constants_varies(self):
        g = Ranged(N=range(1, 9))
        x = g.input("N")
        ones = g.node("Expand", np.float32(0.125), g.node("Shape", x))
        g.case("Clip", x, "", g.node("ReduceSum", ones, keepdims=0))
        g.check()

    def test_a_given_value_keeps_its_range(self):
        g = Ranged(T=range(2, 9))
        x = g.input(1, "T")
        mask = g.input(1, "T", make=lambda shape: np.ones(shape, np.float32))
        g.case("Div", g.node("Mul", x, mask), g.node("ReduceSum", mask))
        runs = [[g.random(1, length)] for length in (8, 2, 5)]
        with tempfile.TemporaryDirectory() as folder:
            _, plan = g.compile(Path(folder), "--input-value", f"{mask}=1")
            for (given,), (found,) in zip(runs, run_all(plan, runs), strict=True):
                np.testing.assert_allclose(found, given / given.size, rtol=1e-5)


class Refusals(unittest.TestCase):
    def test_a_step_that_would_work(self):
        g = Ranged(H=range(10, 101))
        x = g.input(1, 1, "H", 4)
        small = g.node("MaxPool", x, kernel_shape=[4, 1], strides=[4, 1])
        g.case("Add", x, g.node("Resize", small, "", [1.0, 1, 4, 1]), name="join")
        error = g.refuse()
        self.assertRegex(
            error, r"node 'join' \(Add\): expected 99 .* found 96, where H is 99"
        )
        self.assertIn("--input-shape input0=1x1x12..100/4x4", error)

    def test_a_bound_that_would_work(self):
        g = Ranged(H=range(2, 50))
        g.case("Conv", g.input(1, 1, "H", 1), g.random(1, 1, 7, 1), name="tall")
        error = g.refuse()
        self.assertRegex(error, "node 'tall' .* where H is 2")
        self.assertIn("--input-shape input0=1x1x7..49x1", error)

    def test_a_constant_of_the_largest_length(self):
        g = Ranged(T=range(4, 9))
        g.case("Add", g.input(1, "T"), g.random(8), name="positions")
        self.assertRegex(g.refuse(), r"'positions'[\s\S]*input0=1x8, and --variant")

    def test_an_operator_that_needs_one_length(self):
        g = Ranged(T=range(4, 9))
        g.case("EyeLike", g.input(3, "T"), name="eye")
        self.assertRegex(g.refuse(), "'eye' .* an axis of 4 to 8 elements")

    def test_a_crop(self):
        g = Ranged(H=range(4, 9))
        operands = g.input(1, 1, "H", 4), [0, 0, 0.25, 0, 1, 1, 0.75, 1], [1.0] * 4
        mode = {"coordinate_transformation_mode": "tf_crop_and_resize"}
        g.case("Resize", *operands, name="crop", **mode)
        self.assertRegex(g.refuse(), "'crop' .* an axis of 4 to 8 elements")

    def test_a_count_that_is_no_integer(self):
        g = Ranged(T=range(4, 9))
        x = g.input("T")
        length = g.node("Cast", g.node("Shape", x), to=TensorProto.FLOAT)
        g.case("TopK", x, g.node("Div", length, np.float32(2)), outputs=2, name="top")
        self.assertRegex(g.refuse(), "'top' .*'K'")

    def test_one_name_is_one_dimension(self):
        g = Ranged(T=range(4, 9))
        g.case("Add", g.input("T"), g.input("T"))
        g.axes["input1"], g.ranges["U"] = ("U",), range(4, 9)
        self.assertRegex(g.refuse(), "where T is . and U is .")


unittest.main()
