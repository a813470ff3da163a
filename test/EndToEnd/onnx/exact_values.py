# REQUIRES: opencl
# RUN: %python %s
"""Integers that no float holds, casts, and indices: on the device, and folded.

The arguments are flags for the compiler.
"""

import sys

import numpy as np
from onnx import TensorProto, helper

from exact_graph import ExactGraph
from onnx_graph import run_reference

I64 = np.int64
LEAST, MOST = -(2**63), 2**63 - 1


def add_ranges(g):
    for bounds in [
        (2**60 + 1, 2**60 + 8, 3),
        (-(2**55) - 1, -(2**55) - 6, -1),
        (LEAST, MOST, 2**62 + 1),
        (MOST, LEAST, LEAST),
    ]:
        g.expect(bounds, g.node("Range", *I64(bounds)), I64(range(*bounds)))
    bounds = 2**31 - 1, -(2**31), -(2**30)
    g.expect(bounds, g.node("Range", *np.int32(bounds)), range(*bounds))
    for kind in TensorProto.FLOAT, TensorProto.DOUBLE:
        for bounds in (0, 0.3, 0.1), (0, 1.1, 0.1), (0.1, 0.7, 0.2), (1, -0.2, -0.3):
            scalars = [helper.make_tensor("", kind, [], [bound]) for bound in bounds]
            length = g.node("Size", g.node("Range", *scalars))
            g.expect(bounds, length, run_reference(g.model([length]), g.inputs)[0])


def add_integers(g):
    longs = I64([[2**60 + 1, 2, -(2**58) - 3], [2**53 + 1, 2**53 + 1, 1]])
    x = g.feed(longs)
    g.expect("sum", g.node("ReduceSum", x, [1], keepdims=0), longs.sum(1))
    g.expect("maximum", g.node("ReduceMax", x, [1], keepdims=0), longs.max(1))
    g.expect(
        "clip", g.node("Clip", x, I64(3), I64(2**60 - 1)), longs.clip(3, 2**60 - 1)
    )
    for fill in MOST, -(2**53) - 1:
        padded = np.pad(longs, [(0, 1), (2, 0)], constant_values=fill)
        g.expect(fill, g.node("Pad", x, [0, 2, 1, 0], I64(fill)), padded)
    powers = g.node("Pow", I64([3, -7, 2**31 + 1, 5]), I64([39, 21, 2, -1]))
    g.expect("power", powers, I64([3**39, -(7**21), (2**31 + 1) ** 2, 0]))
    unsigned = g.node("Cast", np.uint64([2**60 + 1]), to=TensorProto.INT64)
    g.expect("uint64", unsigned, [2**60 + 1])
    # A double would round it to the middle between two floats.
    above = g.node("Cast", g.feed(I64([2**60 + 2**36 + 1])), to=TensorProto.FLOAT)
    g.expect("float", above, [2.0**60 + 2**37])

    codes = g.rng.integers(200, 256, (2, 3, 1001)).astype(np.uint8)
    x, weights = g.feed(codes[0]), codes[1].T.copy()
    for rhs in weights, g.feed(weights):
        product = g.node("MatMulInteger", x, rhs, np.uint8(3), np.uint8(1))
        g.expect("product", product, (I64(codes[0]) - 3) @ (I64(weights) - 1))
    images, filters = (g.feed(part.reshape(3, 1001, 1, 1)) for part in codes)
    sums = g.node("ConvInteger", images, filters)
    g.expect("sums", sums, (I64(codes[0]) @ I64(weights))[..., None, None])


def add_unsigned(g):
    def expect(label, tensor, values):
        g.expect(label, g.node("Cast", tensor, to=TensorProto.INT64), values)

    halves = g.feed(I64([[2**31, 2**31 + 3]]))
    x = g.node("Cast", halves, to=TensorProto.UINT32)
    expect("absolute", g.node("Abs", x), [[2**31, 2**31 + 3]])
    expect("short", g.node("Abs", g.node("Cast", x, to=TensorProto.UINT16)), [[0, 3]])
    for kind, total in ("Sum", 3), ("L1", 3), ("Prod", 2**31), ("SumSquare", 9):
        expect(kind, g.node(f"Reduce{kind}", x), [[total]])
    expect("running sum", g.node("CumSum", x, I64(1)), [[2**31, 3]])
    expect("product", g.node("Gemm", x, np.uint32([[1], [1]])), [[3]])
    expect("bias", g.node("Gemm", x, np.uint32([[1, 1], [0, 0]]), x), [[0, 3]])


def add_booleans(g):
    truths = np.uint8([0, 1, 2, 128, 255, 0])
    others = np.uint8([0, 255, 1, 3, 0, 64])
    x, y = g.feed(truths.view(bool)), g.feed(others.view(bool))
    a, b = truths != 0, others != 0
    for kind in TensorProto.FLOAT, TensorProto.INT8, TensorProto.INT64:
        g.expect(f"cast to {kind}", g.node("Cast", x, to=kind), a)
    for kind, values in (
        ("And", a & b),
        ("Or", a | b),
        ("Xor", a ^ b),
        ("Equal", a == b),
    ):
        g.expect(kind, g.node(kind, x, y), values)
    listed = TensorProto(data_type=TensorProto.BOOL, dims=[3], int32_data=[0, 7, 256])
    g.expect("listed", g.node("Cast", listed, to=TensorProto.FLOAT), [0, 1, 1])


def add_halves(g):
    """Every half, and the floats at and around the middle between each two."""
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    middles = (halves + np.append(halves[1:], np.float32(65536))) / 2
    near = [np.nextafter(middles, np.float32(side)) for side in (0, np.inf)]
    sizes = np.concatenate([halves, middles, *near, np.float32([1e-30, 1e30, np.inf])])
    floats = np.concatenate([sizes, -sizes])
    with np.errstate(over="ignore"):
        rounded = floats.astype(np.float16)
    x = g.node("Cast", g.feed(floats), to=TensorProto.FLOAT16)
    g.expect("half", x, rounded)
    g.expect("half and back", g.node("Cast", x, to=TensorProto.FLOAT), rounded)


def locate_maxima(image, size, pad, dilation, stride):
    """Returns the offset of the first greatest element of each window."""
    offsets = np.arange(image.size).reshape(image.shape)

    def get_windows(length):
        span = (size - 1) * dilation + 1
        starts = range(-pad, length + pad - span + 1, stride)
        taps = [np.arange(start, start + span, dilation) for start in starts]
        return [window[(window >= 0) & (window < length)] for window in taps]

    def locate(plane, rows, columns):
        taps = plane[np.ix_(rows, columns)].ravel()
        return taps[image.ravel()[taps].argmax()]

    rows, columns = map(get_windows, image.shape[2:])
    return [
        [[[locate(plane, r, c) for c in columns] for r in rows] for plane in sample]
        for sample in offsets
    ]


def add_indices(g):
    levels = np.float32([-np.inf, np.finfo(np.float32).min, 1])
    image = g.rng.choice(levels, (2, 2, 6, 7), p=[0.9, 0.05, 0.05])
    x = g.feed(image)
    for size, pad, dilation, stride in (3, 1, 1, 2), (2, 1, 1, 1), (3, 1, 2, 1):
        _, indices = g.node(
            "MaxPool",
            x,
            kernel_shape=[size] * 2,
            pads=[pad] * 4,
            dilations=[dilation] * 2,
            strides=[stride] * 2,
            outputs=2,
        )
        g.expect("indices", indices, locate_maxima(image, size, pad, dilation, stride))
    greatest = g.node("ReduceMax", x, [3], keepdims=0)
    g.expect("minus infinity", greatest, image.max(3))


for folded in False, True:
    g = ExactGraph(folded=folded)
    if folded:
        add_ranges(g)
    for add in add_integers, add_unsigned, add_booleans, add_halves, add_indices:
        add(g)
    g.check(*sys.argv[1:])
