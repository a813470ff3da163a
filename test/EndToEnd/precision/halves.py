# REQUIRES: opencl
# RUN: %python %s
"""Calibrating keeps in f32 the layers that halves would break, and no others."""

import os
from unittest import mock

import numpy as np

from calibrated import Calibrated, conv
from onnx_graph import Graph
from programs import call

HALF = "--precision", "f16", "--conv-algo", "direct"


def build(gains):
    g = Graph()
    x = conv(g, g.input(1, 8, 6, 6), 8, 8)
    for i, gain in enumerate(gains):
        x = g.node("Relu", conv(g, x, 8, 8, gain=gain, name=f"scale{i}"))
    x = g.node("InstanceNormalization", x, np.ones(8), np.zeros(8), epsilon=1e-30)
    return Calibrated(g, conv(g, x, 8, 8))


def warns(case, x):
    np.save(case.folder / "x.npy", x)
    done = call("convc-run", case.plan, "--input", case.folder / "x.npy")
    return "may have overflowed f16; compile with --calibrate" in done.stderr


overflow = build([3e4])
overflow.compile(*HALF)
x = 4 * overflow.draw()["input0"]
assert warns(overflow, x) and not warns(overflow, x * np.nan)
assert "'scale0' (Conv): stays in f32" in overflow.compile(*HALF, *overflow.calibrate)
assert overflow.precisions() == ["f16", "f32", "f32", "f16"]
assert overflow.error() < 2e-2 and not warns(overflow, x)

# The host finds the same, and a user's word holds against it.
generic = *HALF, *overflow.calibrate, "--target", "generic"
with mock.patch.dict(os.environ, CONVC_OPENCL_LIBRARY="/nonexistent"):
    os.environ.pop("CONVC_DEVICE", None)
    assert "calibrating on the host" in overflow.compile(*generic)
    assert overflow.precisions() == ["f16", "f32", "f32", "f16"]
    assert "needs a device" in overflow.refuse(*generic, "--max-error", "0.1")
overflow.compile(*generic, "--layer-precision", "*=f16")
assert set(overflow.precisions()) == {"f16"}

for gains, cause in ([1e-7], "would vanish"), ([1e6], "could overflow"):
    case = build(gains)
    assert cause in case.compile(*HALF, *case.calibrate)
    assert case.precisions().count("f32") == 2 and case.error() < 2e-2

plain = build([1])
assert plain.compile(*HALF, *plain.calibrate) == ""
assert set(plain.precisions()) == {"f16"}
