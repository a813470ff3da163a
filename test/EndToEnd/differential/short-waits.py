# REQUIRES: opencl
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The emulated copies catch a kernel that waits for one stage too few."""

import json
import re
from pathlib import Path

import numpy as np

from conv_reference import convolve
from graph_text import Function, format_schedule
from programs import call, rewrite_plan, run_plan
from tolerances import TOLERANCES, find_mismatch

rng = np.random.default_rng(0)
Path("target.json").write_text(json.dumps({"matrix_unit": "emulated"}))


def compile_layer(integer, **fields):
    """Returns the plan of a convolution of several steps, its input and its result."""
    shapes = (1, 32, 4, 4), (8, 32, 3, 3)
    if integer:
        x, weights = (rng.integers(-9, 9, shape, np.int8) for shape in shapes)
    else:
        x, weights = (rng.standard_normal(shape, np.float32) / 4 for shape in shapes)
    y = convolve(x, weights, [1, 1], [1] * 4, [1, 1], 1).astype(
        np.int32 if integer else float
    )

    # Only a tensor that is held as the stages hold it is copied asynchronously.
    model = Function()
    held = model.op("binary max {}", [model.input(x)] * 2, x, x.dtype.name)
    model.set_memory(held, f"nhwc, buffer, {'i8' if integer else 'f16'}")
    fields |= {"tile": [2, 1, 2], "workgroup": [4, 8, 1], "core": "matrix"}
    text = "conv2d {} pads [1, 1, 1, 1]" + format_schedule("implicit_gemm", fields)
    if "resident" in fields:
        text += " {{graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 32>}}"
    operands = [held, model.constant(weights)]
    model.outputs[model.op(text, operands, y, "int32" if integer else "float32")] = y
    Path("model.mlir").write_text(model.text())
    flags = ["--target", "target.json", "--precision", "f16"]
    call("convc", "compile", "model.mlir", "-o", "plan", *flags)
    return Path("plan").read_bytes(), x, y


def find_fault(x, y):
    return find_mismatch(*run_plan(Path("plan"), [x], 1), y, TOLERANCES["f16"])


for integer, fields, pending in [
    (False, {"depth": 32, "slabs": 3}, 1),
    (True, {"depth": 64, "slabs": 2}, 0),
    # This one waits only for its input's tile.
    (False, {"depth": 32, "slabs": 0, "resident": "true"}, 0),
]:
    plan, x, y = compile_layer(integer, **fields)
    assert find_fault(x, y) is None, fields
    # A plan holds its kernels as text.
    (wait,) = re.findall(rb"await_copies\(\d\)", plan)
    assert wait == b"await_copies(%d)" % pending, fields
    rewrite_plan(Path("plan"), wait, b"await_copies(%d)" % (pending + 1))
    assert find_fault(x, y), fields
