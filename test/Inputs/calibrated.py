"""Models with samples, and what the tests ask of their plans."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx

from conv_reference import relative_error
from onnx_graph import run_reference
from programs import call, run_plan


def conv(g, x, inputs, outputs, side=3, gain=1.0, name=None, **attributes):
    weights = g.random(outputs, inputs, side, side) * gain / (side * inputs**0.5)
    operands = x, weights.astype(np.float32), g.random(outputs) * 0.1 * gain
    return g.node("Conv", *operands, pads=[side // 2] * 4, name=name, **attributes)


class Calibrated:
    """A graph's model, in a folder with seeded samples."""

    def __init__(self, g, *outputs, count=8):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.g, self.outputs, self.proto = g, outputs, g.model(outputs)
        self.model, self.plan = self.folder / "model.onnx", self.folder / "model.plan"
        onnx.save(self.proto, self.model)
        self.samples = self.folder / "samples"
        self.samples.mkdir()
        self.drawn = [self.draw() for _ in range(count)]
        for i, sample in enumerate(self.drawn):
            if len(sample) == 1:
                np.save(self.samples / f"{i}.npy", *sample.values())
            else:
                (np.savez, np.savez_compressed)[i % 2](self.samples / str(i), **sample)
        self.calibrate = "--calibrate", self.samples

    def draw(self):
        return {name: self.g.random(*x.shape) for name, x in self.g.inputs.items()}

    def compile(self, *flags):
        """Returns what the compiler printed."""
        return call("convc", "compile", self.model, "-o", self.plan, *flags).stderr

    def refuse(self, *flags):
        """Returns the error, which must leave no plan."""
        self.plan.unlink(missing_ok=True)
        command = ["convc", "compile", self.model, "-o", self.plan, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 1 and not self.plan.exists(), done
        return done.stderr

    def describe(self):
        return json.loads(call("convc", "inspect", self.plan, "--json").stdout)

    def precisions(self):
        dispatches = self.describe()["dispatches"]
        return [x["precision"] for d in dispatches for x in d.get("layers", [d])]

    def error(self, inputs=None, checker=()):
        """Returns the plan's worst error against ONNX Runtime, by default on new data."""
        inputs = inputs or self.draw()
        found = run_plan(self.plan, inputs.values(), len(self.outputs), checker)
        expected = run_reference(self.proto, inputs)
        return np.max(list(map(relative_error, found, expected)))
