# REQUIRES: opencl
# RUN: %python %s
"""--max-error widens the layers that do the harm, and reports the true error."""

import re

import numpy as np

from calibrated import Calibrated, conv
from onnx_graph import Graph

# One channel is a thousand times the others, so codes lose all of those.
g = Graph()
x = g.node("Relu", conv(g, g.input(1, 8, 6, 6), 8, 8, name="first"))
x = conv(g, x, 8, 8, name="second")
gains = np.float32([1000, 1, 1, 1, 1, 1, 1, 1]).reshape(8, 1, 1)
weights = g.random(8, 8, 3, 3) / 8 / gains
x = g.node("Conv", g.node("Mul", x, gains), weights, pads=[1] * 4, name="frail")
case = Calibrated(g, conv(g, g.node("Relu", x), 8, 8, name="last"), count=4)
flags = *case.calibrate, "--conv-algo", "direct"


def search(limit, *more):
    log = case.compile(*flags, "--max-error", limit, *more)
    told = float(re.search(r"reached an error of (\S+) against the original", log)[1])
    worst = max(map(case.error, case.drawn))
    assert worst <= limit and np.isclose(told, worst, rtol=0.02, atol=1e-6), log
    return re.findall(r"'(\w+)' \(Conv\): stays in (\w+)", log)


case.compile(*flags, "--precision", "int8")
assert case.error() > 0.2
assert search(0.05, "--precision", "int8") == [("frail", "f16")]
assert case.precisions().count("int8") == 3
assert ("frail", "f32") in search(0.1, "--precision", "f32", "--weights", "int4")
search(1e-2)
search(1e-5)
assert set(case.precisions()) == {"f32"}

assert "no mix of precisions is within" in case.refuse(*flags, "--max-error", "1e-9")
pinned = "--max-error", "0.05", "--layer-precision", "frail=int8"
assert "but those of --layer-precision" in case.refuse(*flags, *pinned)
