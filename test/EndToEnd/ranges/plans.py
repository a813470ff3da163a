# REQUIRES: opencl
# RUN: %python %s
"""What a plan with ranges holds, and how the programs and Python run it."""

import json
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx

import convc
from onnx_graph import run_reference
from programs import call
from ranged import Ranged, declare
from tolerances import find_mismatch


def save_layers(name, channels, side, **ranges):
    """Returns the file of two large layers, the model, and its flags for shapes."""
    g = Ranged(**ranges)
    x = g.input("N", channels, side, side)
    for _ in range(2):
        weights = g.random(channels, channels, 3, 3) / np.float32(3 * channels**0.5)
        x = g.node("Relu", g.node("Conv", x, weights, pads=[1] * 4))
    model = g.model([x])
    flags = declare(model, g.axes, g.ranges)
    onnx.save(model, folder / name)
    return folder / name, model, flags


def inspect(source, *flags):
    call("convc", "compile", source, "-o", folder / "plan", *flags)
    return json.loads(call("convc", "inspect", folder / "plan", "--json").stdout)


def setUpModule():
    global folder
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))


class Weights(unittest.TestCase):
    def test_are_held_once(self):
        source, _, flags = save_layers("large.onnx", 256, 14, N=range(1, 33))
        variants = [f"--variant={n}x256x14x14" for n in (2, 4, 8, 16, 32)]
        half = source.stat().st_size / 2
        for target in "nvidia-sm90", "nvidia-sm80", "mali", "adreno", "amd-rdna3":
            for shapes in [], flags, variants:
                with self.subTest(target=target, shapes=shapes):
                    plan = inspect(
                        source, "--precision=f16", "--target", target, *shapes
                    )
                    self.assertLess(plan["weight_bytes"], 1.05 * half)


class Runs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        ranges = {"N": range(1, 7), "S": range(8, 33, 8)}
        cls.source, cls.model, flags = save_layers("small.onnx", 4, "S", **ranges)
        cls.report = inspect(cls.source, *flags)
        cls.plan = (folder / "plan").rename(folder / "small.plan")

    def test_hold_their_source_deflated(self):
        self.assertNotIn(b"kernel void", self.plan.read_bytes())
        call("convc", "inspect", self.plan, "--html", folder / "page.html")
        self.assertIn("kernel void", (folder / "page.html").read_text())

    def check(self, found, x):
        (expected,) = run_reference(self.model, {"input0": x})
        self.assertIsNone(find_mismatch(found, expected, 1e-4))

    def run_program(self, shape, *flags):
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        np.save(folder / "x.npy", x)
        return x, call("convc-run", self.plan, "--input", folder / "x.npy", *flags)

    def test_inspect_gives_the_ranges(self):
        (port,) = self.report["inputs"]
        self.assertEqual(port["shape"], [6, 4, 32, 32])
        self.assertEqual(
            (port["min_shape"], port["steps"]), ([1, 4, 8, 8], [1, 1, 8, 8])
        )
        self.assertIn("ranges", self.report["features"])
        bounds = [own["up_to"] for own in self.report["kernel_sets"]]
        self.assertEqual((bounds[0], bounds[-1]), ({"N": 1, "S": 8}, {"N": 6, "S": 32}))

    def test_the_program_takes_any_size(self):
        for shape in (5, 4, 16, 16), (1, 4, 8, 8):
            x, _ = self.run_program(shape, "--output-dir", folder)
            self.check(np.load(folder / "output_0.npy"), x)
        with self.assertRaisesRegex(RuntimeError, "1..6x4x8..32/8x8..32/8.*1x4x12x12"):
            self.run_program((1, 4, 12, 12))

    def test_a_profile_has_one_set(self):
        self.run_program((6, 4, 32, 32), "--profile", folder / "profile.json")
        profile = json.loads((folder / "profile.json").read_text())
        count = self.report["kernel_sets"][-1]["dispatches"]
        self.assertEqual(len(profile["dispatches"]), count)

    def test_a_profile_keeps_a_dispatch_with_nothing_to_do(self):
        g = Ranged(N=range(1, 41))
        x = g.node("Tanh", g.input("N", 64))
        rest = g.node("Slice", x, np.array([30]), np.array([40]))
        model = g.model([x, g.node("MatMul", rest, g.random(64, 64))])
        flags = declare(model, g.axes, g.ranges)
        onnx.save(model, folder / "rest.onnx")
        report = inspect(folder / "rest.onnx", *flags)
        np.save(folder / "x.npy", g.random(25, 64))
        plan, profile = folder / "plan", folder / "profile.json"
        call("convc-run", plan, "--input", folder / "x.npy", "--profile", profile)
        times = [d["time_us"] for d in json.loads(profile.read_text())["dispatches"]]
        self.assertEqual(len(times), report["kernel_sets"][-1]["dispatches"])
        self.assertIn(0, times)
        page = folder / "page.html"
        call("convc", "inspect", plan, "--html", page, "--profile", profile)

    def test_python_survives_a_wrong_shape(self):
        sides = range(8, 33, 8)
        shape = range(1, 7), 4, sides, sides
        model = convc.load(convc.compile(self.source, input_shape=shape))
        self.assertEqual(model.inputs[0].ranges, (shape[0], range(4, 5), sides, sides))
        x = np.random.default_rng(0).standard_normal((7, 4, 16, 16), np.float32)
        with self.assertRaisesRegex(ValueError, "1..6x4x8..32/8x8..32/8.*7x4x16x16"):
            model.run(x)
        with self.assertRaisesRegex(ValueError, "the dimension 'S' is 16 .* but 8"):
            model.run(x[:2, :, :, :8])
        self.check(*model.run(x[:2]), x[:2])

    def test_each_set_is_tuned_as_a_network(self):
        flags = "--input-shape", "1..2x4x8x8", "--tune", "6", "-o", folder / "tuned"
        done = call("convc", "compile", self.source, *flags)
        self.assertNotIn("inconsistent", done.stderr)
        call("convc-run", folder / "tuned", "--bench", "1")

    def test_verify_gives_a_note_once(self):
        source, _, _ = save_layers("batch.onnx", 4, 8, N=range(1, 3))
        self.assertEqual(call("convc", "verify", source).stderr.count("note: "), 1)

    def test_verify_runs_three_sizes(self):
        done = call("convc", "verify", self.source, "--input-shape", "1..3x4x8x8")
        self.assertRegex(done.stdout, "(?s)=1x4x8x8.*=2x4x8x8.*=3x4x8x8")


unittest.main()
