# REQUIRES: opencl, shared-models
# RUN: %python %s %models
"""Every public ONNX model runs whole on the provider, and matches the CPU's."""

import sys
from pathlib import Path

import numpy as np

from conv_reference import relative_error
from provider import Traced, open_on_cpu

models = sorted(Path(sys.argv[1]).glob("*/model.onnx"))
assert models
for path in models:
    reference, traced = open_on_cpu(path), Traced(path)
    inputs = {
        port.name: np.load(path.with_name(f"input_{i}.npy"))
        for i, port in enumerate(reference.get_inputs())
    }
    pairs = list(zip(traced.run(inputs), reference.run(None, inputs), strict=True))
    assert all((a.shape, a.dtype) == (b.shape, b.dtype) for a, b in pairs)
    errors = [relative_error(a.astype(float), b.astype(float)) for a, b in pairs]
    print(f"{path.parent.name}: error {np.max(errors):.1e}")
    if path.parent.name.endswith("int8"):
        assert np.max(errors) <= 0.1 and all(a.argmax() == b.argmax() for a, b in pairs)
    else:
        assert np.max(errors) <= 1e-4
    assert (traced.finish(), traced.count_plans()) == (["convc"], 1), traced.log
    assert not traced.get_warnings(), traced.log
