# REQUIRES: intel-opencl
# RUN: %intel %python %s
"""In f16, a GELU of a large negative number is zero, even where division is rough.

A transformer adds up thousands of those.
"""

import numpy as np

from onnx_graph import Graph

g = Graph()
x = g.feed(np.float32(g.rng.uniform(-12, -6, (4, 1024))))
ones = np.ones((1024, 8), np.float32)
g.case("Add", g.node("MatMul", g.node("Gelu", x), ones), 1.0)
g.check("--precision", "f16", tolerance=1e-3)
