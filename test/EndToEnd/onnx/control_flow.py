# REQUIRES: opencl
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Loops, branches and functions, and the flags that change a model's inputs."""

import subprocess

import numpy as np
import onnx.parser

from onnx_graph import find_fault, run, run_reference

HEADER = '<ir_version: 10, opset_import: ["": 21, "own": 1]>'
rng = np.random.default_rng(0)
x = rng.standard_normal((3, 4)).astype(np.float32)


def check(model, feeds, *flags, given=None):
    found, plan = run(model, feeds.values() if given is None else given, *flags)
    for got, want in zip(found, run_reference(model, feeds), strict=True):
        assert not (fault := find_fault(got, want, 1e-5)), fault
    return [port["name"] for port in plan["inputs"]]


model = onnx.parser.parse_model(
    HEADER
    + """
    g (float[3,4] x, bool flag) => (looped, steps, stopped, total, sums, chosen, called)
    <int64 five = {5}, bool yes = {1}, float limit = {40}, float[3] zeros = {0, 0, 0}> {
      looped, steps = Loop<body = b (int64 i, bool c, float[3,4] v) => (bool d, float[3,4] u, float[3,4] s) {
        d = Identity(c) f = Cast<to = 1>(i) m = Mul(x, f) u = Add(v, m) s = Tanh(u)
      }>(five, yes, x)
      stopped = Loop<body = b (int64 i, bool c, float[3,4] v) => (bool d, float[3,4] u) {
        u = Add(v, v) n = ReduceL1<keepdims = 0>(u) d = Less(n, limit)
      }>(five, yes, x)
      total, sums = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                         scan_output_axes = [-1], body = b (float[3] v, float[3] e) => (float[3] u, float[3] s) {
        u = Add(v, e) s = Abs(u)
      }>(zeros, x)
      chosen = If<then_branch = t () => (float[3,4] y) { y = Exp(x) },
                  else_branch = e () => (float[3,4] y) { y = Neg(looped) }>(flag)
      a = own.Leak<slope = 0.5>(x)
      called = own.Twice(a)
    }
    <domain: "own", opset_import: ["": 21]>
    Leak <slope: float = 0.25> (x, low) => (y) {
      a = LeakyRelu<alpha: float = @slope>(x) y = Clip(a, low)
    }
    <domain: "own", opset_import: ["": 21, "own": 1]>
    Twice (x) => (y) { a = own.Leak(x) y = own.Leak(a) }
    """
)
for flag in True, False:
    check(model, {"x": x, "flag": np.array(flag)})

# An input that decides a shape becomes a constant.
model = onnx.parser.parse_model(
    HEADER
    + """
    g (int64[2] shape, float[3,4] x, float[4] gain) => (y) <float[3,4] scaled> {
      scaled = Mul(x, gain) y = Reshape(scaled, shape)
    }"""
)
feeds = {"shape": np.array([2, 6]), "x": x, "gain": np.full(4, 1.5, np.float32)}
np.save("shape.npy", feeds["shape"].astype(np.int32))
fixed = "--input-value", "shape=shape.npy"
assert check(model, feeds, *fixed, "--input-value=gain=1.5", given=[x]) == ["x"]
assert check(model, feeds, *fixed, "--inputs=scaled", given=[x * 1.5]) == ["scaled"]

onnx.save(model, "m.onnx")
np.save("three.npy", np.arange(3))
for flag, message in [
    ("--input-value=shape", "expected NAME=NUMBER or NAME=FILE.npy, found 'shape'"),
    ("--input-value=size=1", "--input-value names 'size', but the inputs are 'shape'"),
    ("--input-value=shape=0.5", "gives 0.5 to input 'shape', whose elements are i64"),
    ("--input-value=shape=three.npy", "has the shape 2, but --input-value gives 3"),
    ("--input-value=shape=none.npy", "cannot read 'none.npy' as 'shape': No such file"),
    ("--inputs=nothing", "--inputs names 'nothing', but the model has no such tensor"),
]:
    command = ["convc", "compile", "m.onnx", "-o", "plan", flag]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (1, 2) and message in done.stderr, done
