# REQUIRES: opencl
# RUN: %python %s
"""A TFLite model takes ranges where its signature is dynamic, and gives LiteRT's results."""

import tempfile
from pathlib import Path

import numpy as np

from litert_model import RELU, SAME, VALID, Model, options, window
from programs import call
from ranged import run_all
from tolerances import find_mismatch


def build(batch, height, width):
    m = Model()
    x = m.input([batch, height, width, 4])
    m.graph.tensors[x.index].shapeSignature = [-1, -1, -1, 4]
    # Every size has the same weights.
    m.random = np.random.default_rng(0)
    table = window("Conv2D", SAME, (2, 2), RELU)
    y = m.op("CONV_2D", x, m.values([6, 3, 3, 4]), m.values([6]), table)
    table = window("DepthwiseConv2D", SAME, depthMultiplier=1)
    y = m.op("DEPTHWISE_CONV_2D", y, m.values([1, 3, 3, 6]), m.values([6]), table)
    pool = {"filterHeight": 3, "filterWidth": 2}
    m.output(
        y,
        m.op("AVERAGE_POOL_2D", x, window("Pool2D", SAME, (1, 1), **pool)),
        m.op("MAX_POOL_2D", x, window("Pool2D", VALID, (2, 1), **pool)),
        m.op("MEAN", y, [1, 2], options("Reducer")),
        m.op("RESIZE_BILINEAR", y, [5, 3], options("ResizeBilinear")),
        m.op("MIRROR_PAD", x, [[0, 0], [1, 2], [2, 0], [0, 0]], options("MirrorPad")),
        m.op("SOFTMAX", m.op("RESHAPE", y, [-1]), options("Softmax", beta=1.0)),
    )
    return m


models = [build(*size) for size in ((2, 12, 10), (1, 4, 4), (2, 6, 8), (1, 12, 4))]
with tempfile.TemporaryDirectory() as folder:
    source, plan = Path(folder, "model.tflite"), Path(folder, "plan")
    source.write_bytes(models[1].serialize())
    call(
        "convc",
        "compile",
        source,
        "-o",
        plan,
        "--input-shape",
        "1..2x4..12/2x4..10/2x4",
    )
    results = run_all(plan, [m.feeds for m in models])
for m, outputs in zip(models, results, strict=True):
    for found, expected in zip(outputs, m.run_litert("BUILTIN_REF"), strict=True):
        assert not (fault := find_mismatch(found, expected, 1e-4)), (found.shape, fault)
