# REQUIRES: opencl
# RUN: %python %s %if long %{ --every 1 %}
"""ONNX's node tests pass through the provider wherever they pass on the CPU's."""

import argparse
import collections
import re
import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from provider import Traced, open_on_cpu

READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def load(folder, stem, ports):
    values = {}
    for i, port in enumerate(ports):
        message, convert = READERS[port.type.WhichOneof("value")]
        data = (folder / f"test_data_set_0/{stem}_{i}.pb").read_bytes()
        values[port.name] = convert(message.FromString(data))
    return values


def matches(found, expected):
    """Compares as ONNX's own runner does."""
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(matches, found, expected))
    if expected is None or found is None:
        return found is expected
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(found, expected)
    return np.allclose(found, expected, rtol=1e-3, atol=1e-7, equal_nan=True)


def run(folder):
    """Returns the test's outcome, in words."""
    path = folder / "model.onnx"
    graph = onnx.load(path).graph
    inputs = load(folder, "input", graph.input)
    expected = list(load(folder, "output", graph.output).values())
    try:
        passes = matches(open_on_cpu(path).run(None, inputs), expected)
    except Exception:  # ONNX Runtime's errors have no base of their own.
        passes = False
    if not passes:
        return "fail on the CPU provider"
    traced = Traced(path)
    if not matches(traced.run(inputs), expected):
        print(f"{folder.name} fails", flush=True)
        return "fail"
    if traced.count_plans() == 0:
        return "pass on the CPU"
    is_whole = traced.finish() == ["convc"] and not traced.get_warnings()
    return "pass on the device" if is_whole else "pass on both"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--every", type=int, default=32, help="run one test in so many")
parser.add_argument("--match", default="", help="a pattern in the tests' names")
args = parser.parse_args()
counts = collections.Counter(
    run(folder)
    for folder in sorted(Path(onnx.__path__[0], "backend/test/data/node").iterdir())
    if zlib.crc32(folder.name.encode()) % args.every == 0
    and re.search(args.match, folder.name)
)
print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
assert counts["fail"] == 0
assert counts["pass on the device"] > counts["pass on the CPU"]
