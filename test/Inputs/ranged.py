"""Runs one plan at many sizes, and holds each run against ONNX Runtime.

A plan runs in a process of its own, which a checker such as Oclgrind may wrap.
`python ranged.py PLAN RUNS` is that process: it replaces the inputs in the pickle
RUNS with the outputs.
"""

import pickle
import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx

from onnx_graph import Graph, open_reference
from programs import call
from tolerances import find_mismatch

OCLGRIND = ["oclgrind", "--data-races", "--uniform-writes"]
OCLGRIND += ["--local-mem-size", "262144", "--build-options", "-cl-opt-disable"]


def run_all(plan, runs, checker=()):
    """Returns the outputs for each list of inputs, from one session.

    A run on NaNs goes before each, so that no stale element looks right.
    """
    file = plan.with_suffix(".pickle")
    file.write_bytes(pickle.dumps(runs))
    done = call(*checker, sys.executable, __file__, plan, file)
    if done.stderr:
        raise RuntimeError(done.stderr[:1500])
    return pickle.loads(file.read_bytes())


def serve(plan, file):
    import convc

    warnings.simplefilter("ignore")
    model, results = convc.load(plan), []
    for inputs in pickle.loads(file.read_bytes()):
        # The next size up is likely to have the same kernels and the same memory.
        stale = []
        for port, array in zip(model.inputs, inputs, strict=True):
            pairs = zip(array.shape, port.ranges, strict=False)
            shape = [min(n + own.step, own[-1]) for n, own in pairs] or array.shape
            fill = np.nan if array.dtype.kind == "f" else 1
            stale.append(np.full(shape, fill, port.dtype))
        model.run(*stale)
        results.append(model.run(*inputs))
    file.write_bytes(pickle.dumps(results))


def choose_sizes(ranges, dice, between=2):
    """Returns the least lengths, the largest and some others, in any order."""
    sizes = [{name: own[end] for name, own in ranges.items()} for end in (0, -1)]
    for _ in range(between):
        sizes.append({name: dice.choice(own) for name, own in ranges.items()})
    dice.shuffle(sizes)
    return sizes


def declare(model, axes, ranges):
    """Names the `axes` of each input, and returns the flags for their `ranges`."""
    flags = []
    for port in model.graph.input:
        lengths = []
        dims = port.type.tensor_type.shape.dim
        for dim, axis in zip(dims, axes[port.name], strict=True):
            if own := ranges.get(axis):
                dim.dim_param = axis
            lengths.append(f"{own[0]}..{own[-1]}/{own.step}" if own else str(axis))
        if lengths:
            flags += ["--input-shape", f"{port.name}={'x'.join(lengths)}"]
    return flags


class Ranged(Graph):
    """An input's shape may hold the names of `ranges`."""

    def __init__(self, opset=21, **ranges):
        super().__init__(opset)
        self.ranges, self.axes, self.makers = ranges, {}, {}

    def input(self, *axes, dtype=np.float32, make=None):
        """`make` takes a shape, and returns an array of it."""
        make = make or (lambda shape: self.random(*shape, dtype=dtype))
        largest = [self.ranges[x][-1] if x in self.ranges else x for x in axes]
        name = self.feed(make(largest))
        self.axes[name], self.makers[name] = axes, make
        return name

    def length(self, x, axis):
        """Returns a length as exporters compute it, as a vector of one."""
        return self.node("Gather", self.node("Shape", x), [axis])

    def lengths(self, *parts):
        parts = (x if isinstance(x, str) else self.constant([x]) for x in parts)
        return self.node("Concat", *parts, axis=0)

    def draw(self, size):
        return {
            name: self.makers[name]([size.get(x, x) for x in axes])
            for name, axes in self.axes.items()
        }

    def compile(self, folder, *flags):
        model = self.model(self.outputs)
        flags = *declare(model, self.axes, self.ranges), *flags
        onnx.save(model, folder / "model.onnx")
        call("convc", "compile", folder / "model.onnx", "-o", folder / "plan", *flags)
        return model, folder / "plan"

    def refuse(self, *flags):
        """Returns the compiler's error."""
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.compile(Path(folder), *flags)
            except RuntimeError as error:
                assert "exited with 1:" in str(error), error
                return str(error)
        raise AssertionError("it compiled")

    def check(self, *flags, tolerance=1e-4, checker=OCLGRIND, between=2, floor=0.01):
        """Raises unless every case matches at every size. Returns the outputs."""
        sizes = choose_sizes(self.ranges, random.Random(len(self.nodes)), between)
        runs = list(map(self.draw, sizes))
        with tempfile.TemporaryDirectory() as folder:
            if checker and "--target" not in flags:
                flags += "--target", "generic"
            model, plan = self.compile(Path(folder), *flags)
            results = run_all(plan, [list(run.values()) for run in runs], checker)
        reference = open_reference(model)
        faults = [
            f"at {size}, {name} {fault}: {self.labels[name][:200]}"
            for size, run, outputs in zip(sizes, runs, results, strict=True)
            for name, found, expected in zip(
                self.outputs, outputs, reference.run(None, run), strict=True
            )
            if (fault := find_mismatch(found, expected, tolerance, floor))
        ]
        if faults:
            raise RuntimeError("\n".join([" ".join(map(str, flags)), *faults[:20]]))
        return results


if __name__ == "__main__":
    serve(*map(Path, sys.argv[1:]))
