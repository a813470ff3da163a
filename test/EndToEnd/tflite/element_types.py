# REQUIRES: opencl
# RUN: %python %s %t
"""Casts, ranges, 4-bit tensors, and operators that keep quantised codes."""

import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from litert_model import RELU, SAME, Model, options, window

INTEGERS = np.int8, np.uint8, np.int32, np.int64


def feed(m, array):
    tensor = m.input(array.shape, array.dtype.type if array.dtype != bool else np.uint8)
    m.feeds[-1] = array
    if array.dtype == bool:
        m.graph.tensors[tensor.index].type = schema.TensorType.BOOL
    return tensor


def make_int4(m, tensor):
    m.graph.tensors[tensor.index].type = schema.TensorType.INT4
    return tensor


def check_equal(m, name, expected=None):
    expected = expected or m.run_litert("BUILTIN_REF")
    found = m.run_convc(Path(sys.argv[1]) / name)
    for got, want in zip(found, expected, strict=True):
        np.testing.assert_array_equal(got, want, err_msg=name)


sizes = np.float32([0.7, 1.0004, 7.9, 255.5, 300, 2049, 65519, 7e4, 2**31, 3e9, np.inf])
floats = np.concatenate([sizes, -sizes])
m = Model()
for x in feed(m, floats), m.constant(floats):
    m.output(*(m.op("CAST", x, dtype=dtype) for dtype in INTEGERS))
    m.output(m.op("CAST", m.op("CAST", x, dtype=np.float16), dtype=np.float32))
    codes = make_int4(m, m.op("CAST", x, dtype=np.int8))
    m.output(m.op("CAST", codes, dtype=np.float32))
x = feed(m, np.float32([np.nan, 2**63, -(2**63), 2**63 - 2**39]))
m.output(*(m.op("CAST", x, dtype=dtype) for dtype in INTEGERS))
m.output(m.op("CAST", feed(m, np.int32([-1, 256, 300])), dtype=np.uint8))
shorts = m.op("CAST", feed(m, np.int32([-1, 40000, -70000])), dtype=np.int16)
m.output(m.op("CAST", shorts, dtype=np.int32))
check_equal(m, "casts")

m = Model()
truths = np.uint8([0, 1, 2, 255]).view(bool)
for x in feed(m, truths), m.constant(truths):
    m.output(m.op("CAST", x, dtype=np.float32))
codes = m.op("QUANTIZE", feed(m, floats), to=(0.5, 1), dtype=np.int8)
m.output(m.op("DEQUANTIZE", make_int4(m, codes), dtype=np.float32))
steps = np.clip(np.rint(floats * 2), -9, 6) / 2
check_equal(m, "narrow", [[0, 1, 1, 1], [0, 1, 1, 1], steps])

m = Model()
for bounds in np.int64([2**60 + 1, 2**60 + 8, 3]), np.float32([0, 0.3, 0.1]):
    m.output(m.op("RANGE", *bounds, dtype=bounds.dtype.type))
m.output(m.op("PADV2", feed(m, np.int64([1, 2])), [[1, 2]], np.int64(2**62 + 1)))
check_equal(m, "integers")

# Each result's quantisation differs from its input's.
for dtype, middle in (np.int8, 0), (np.uint8, 128):
    m = Model()
    x = m.input([1, 7, 6, 4], dtype, (0.02, middle - 20))
    y = m.input([1, 7, 6, 4], dtype, (0.03, middle + 9))
    other = 0.05, middle + 30
    for activation in 0, RELU:
        pool = window("Pool2D", SAME, (2, 2), activation, filterHeight=3, filterWidth=3)
        m.output(m.op("MAX_POOL_2D", x, pool, to=other))
    m.output(m.op("MAXIMUM", x, y, to=other), m.op("MINIMUM", x, y, to=other))
    m.output(m.op("PAD", x, [[0, 0], [1, 0], [0, 2], [0, 0]], to=other))
    check_equal(m, "kept")
    m.graph.outputs = []
    resize = options("ResizeBilinear", halfPixelCenters=True)
    m.output(m.op("RESIZE_BILINEAR", x, [14, 9], resize, to=other))
    m.output(m.op("AVERAGE_POOL_2D", x, pool, to=other))
    m.check("averaged", steps=1)
