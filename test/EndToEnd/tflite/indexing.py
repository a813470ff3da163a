# REQUIRES: opencl
# RUN: %python %s %t
"""Gathers, scatters, selections, comparisons and volumes."""

import numpy as np

from litert_model import RELU, SAME, VALID, Model, options, window

m = Model()
x, y = m.input([2, 7, 5]), m.input([2, 7, 5])


def indices(shape, end):
    tensor = m.input(shape, np.int32)
    m.feeds[-1] = m.random.integers(0, end, shape, np.int32)
    return tensor


m.output(m.op("GATHER", x, indices([2, 3], 5), options("Gather", axis=2, batchDims=1)))
m.output(m.op("GATHER_ND", x, indices([4, 2], 2)))
m.output(m.op("SCATTER_ND", indices([2, 7, 1], 6), x, [6, 5], dtype=np.float32))
m.output(
    m.op(
        "ONE_HOT",
        indices([6], 4),
        4,
        3.0,
        -1.0,
        options("OneHot", axis=0),
        dtype=np.float32,
    )
)
m.output(m.op("CUMSUM", x, 1, options("Cumsum", exclusive=True, reverse=True)))
m.output(
    m.op("REVERSE_SEQUENCE", x, indices([2], 7), options("ReverseSequence", seqDim=1))
)
for starts in [0, 9, 1], indices([3], 4):
    m.output(m.op("DYNAMIC_UPDATE_SLICE", x, m.input([2, 3, 2]), starts))
values, positions = m.op("TOPK_V2", x, 3, count=2)
m.graph.tensors[positions.index].type = m.graph.tensors[indices([1], 1).index].type
m.output(values, positions)

whole, divisors = m.op("SUB", indices([9], 40), 20), [3, -3, 7] * 3
for kind in "FLOOR_DIV", "FLOOR_MOD":
    m.output(m.op(kind, x, y), m.op(kind, whole, divisors))
m.output(m.op("ATAN2", x, y), m.op("SIGN", x), m.op("SIN", m.op("COS", x)))
m.output(m.op("RIGHT_SHIFT", m.op("BITWISE_XOR", whole, divisors), 2))
m.output(m.op("REDUCE_MIN", whole, [0], options("Reducer")))
rounded = m.op("ROUND", x), m.op("ROUND", y)
above, below, other = (
    m.op(kind, *rounded, dtype=bool)
    for kind in ("GREATER_EQUAL", "LESS_EQUAL", "NOT_EQUAL")
)
equal = m.op("LOGICAL_AND", above, below)
m.output(m.op("LOGICAL_OR", m.op("LOGICAL_NOT", above), equal), other)
m.output(m.op("REDUCE_ANY", equal, [0], options("Reducer")))
m.output(m.op("REDUCE_ALL", other, [0], options("Reducer")))
m.output(m.op("SELECT", np.array([True, False]), x, y))
m.check("indexing")

m = Model()
x = m.input([2, 5, 6, 7, 3])
for padding in SAME, VALID:
    table = window("Conv3D", padding, (1, 2), RELU, strideD=2, dilationHFactor=2)
    m.output(m.op("CONV_3D", x, m.values([3, 2, 3, 3, 4]), m.values([4]), table))
table, weights = window("Conv3D", SAME, (1, 2), strideD=2), m.values([3, 2, 3, 4, 3])
m.output(m.op("CONV_3D_TRANSPOSE", [2, 10, 6, 13, 4], weights, x, m.values([4]), table))
table = window("Pool2D", SAME, (2, 1), filterHeight=3, filterWidth=2)
m.output(m.op("L2_POOL_2D", m.input([1, 5, 4, 3]), table))
m.check("volumes")
