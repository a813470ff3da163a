# REQUIRES: oclgrind, opencl
# RUN: %python %s
"""Float models in int8 stay near the original, and fuse as they do in f16."""

import json
import re

import numpy as np
from onnxruntime import quantization

from calibrated import Calibrated, conv
from onnx_graph import Graph
from programs import call

INT8 = "--precision", "int8"
OCLGRIND = ["oclgrind", "--data-races", "--uniform-writes"]
OCLGRIND += ["--build-options", "-cl-opt-disable"]


def silu(g, x):
    return g.node("Mul", x, g.node("Sigmoid", x))


def build_detector():
    """Has the splits, sums, concatenations, pools and resizes of a YOLO."""
    g = Graph(opset=17)
    x = silu(g, conv(g, g.input(1, 3, 20, 20), 3, 16, gain=2, strides=[2, 2]))
    x = silu(g, conv(g, x, 16, 32, 1, gain=2))
    a, b = g.node("Split", x, [16, 16], axis=1, outputs=2)
    c = g.node("Add", b, silu(g, conv(g, silu(g, conv(g, b, 16, 16, gain=2)), 16, 16)))
    fine = silu(g, conv(g, g.node("Concat", a, b, c, axis=1), 48, 16, 1, gain=2))
    coarse = g.node("MaxPool", fine, kernel_shape=[2, 2], strides=[2, 2])
    coarse = silu(g, conv(g, coarse, 16, 16, gain=3))
    grown = g.node("Resize", coarse, "", [1.0, 1, 2, 2], mode="nearest")
    return Calibrated(g, conv(g, g.node("Concat", grown, fine, axis=1), 32, 8))


def build_mixer():
    """Has two inputs, a shortcut, a padded view, groups and matrix products."""
    g = Graph()
    x, y = g.input(2, 8, 6, 6), g.input(2, 8, 6, 6)
    short = conv(g, y, 8, 16, 1)
    x = g.node("Relu", g.node("Add", short, conv(g, g.node("Tanh", x), 8, 16)))
    x = g.node("Pad", x, [0, 4, 0, 0, 0, 4, 0, 0])
    x = g.node("Relu", conv(g, x, 6, 16, group=4))
    rows = g.node("Transpose", g.node("Reshape", x, [2, 16, 36]), perm=[0, 2, 1])
    rows = g.node("Gelu", g.node("MatMul", rows, g.random(16, 24) / 4))
    return Calibrated(g, g.node("MatMul", rows, g.random(24, 8) / 5), x)


def count(case, *flags):
    case.compile(*flags)
    return len(case.precisions())


detector, mixer = build_detector(), build_mixer()
for case in detector, mixer:
    case.compile(*INT8, *case.calibrate)
    assert case.precisions().count("int8") >= 5 and case.error() < 0.06, case.error()
    log = call("convc", "verify", case.model, *INT8, *case.calibrate).stdout
    assert 1e-3 < float(re.search(r"error (\S+) against the original", log)[1]) < 0.06

# These choose chains of tiles, and round by adding.
native = json.loads(call(*OCLGRIND, "convc", "devices", "--json").stdout)
native |= {"staging": True, "matrix_unit": "emulated", "round_by_adding": True}
native |= {"max_workgroup_size": 256}
profile = detector.folder / "profile.json"
profile.write_text(json.dumps(native))
target = "--target", profile
# Seven convolutions, of which two are chained, and the pool.
assert count(detector, *target, *INT8, *detector.calibrate) <= 7
assert "map" not in {x["algo"] for x in detector.describe()["dispatches"]}
assert detector.error(checker=OCLGRIND) < 0.06


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples):
        self.samples = iter(samples)

    def get_next(self):
        return next(self.samples, None)


# Another quantiser gives each tensor its own scale. Only the input needs a launch.
quantization.quantize_static(
    detector.model, detector.model, Reader(detector.drawn), per_channel=True
)
detector.proto = type(detector.proto).FromString(detector.model.read_bytes())
assert count(detector, *target, "--precision", "f16") <= 8
reasons = str(detector.describe())
assert "writes its codes in 2 scales" in reasons
assert detector.error(checker=OCLGRIND) < 0.05
detector.compile()
assert detector.error() < 0.02

# One layer alone may be int8, and samples improve weights of four bits.
g = Graph()
x = g.node("Relu", conv(g, g.input(1, 8, 8, 8), 8, 64, name="first"))
case = Calibrated(g, conv(g, x, 64, 64, name="second"))
case.compile("--layer-precision", "second=int8", *case.calibrate)
assert case.precisions() == ["f32", "int8"] and case.error() < 0.03
inputs, errors = case.draw(), []
for flags in (), case.calibrate:
    case.compile("--weights", "int4", *flags)
    errors.append(case.error(inputs))
assert errors[1] < 0.9 * errors[0], errors
np.save(case.folder / "x.npy", inputs["input0"])
flags = "--weights", "int4", "--input", case.folder / "x.npy"
log = call("convc", "verify", case.model, *flags).stdout
told = float(re.search(r"error (\S+) against the original", log)[1])
assert np.isclose(told, errors[0], rtol=0.01), (told, errors)
