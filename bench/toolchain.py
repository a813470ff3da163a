"""Drives `convc` and `convc-run`."""

import argparse
import json
import tempfile
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

import process
from accuracy import Array

_EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

# The file of a plan's input, or one for each.
Inputs = Path | Sequence[Path]


class Toolchain:
    """convc's programs, with the device and flags that the command line chose."""

    def __init__(self, args: argparse.Namespace, backend: str | None = None) -> None:
        """`backend` replaces the one in the flags."""
        known = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        known.add_argument("--backend")
        chosen, flags = known.parse_known_args(args.flags)
        self.backend: str | None = backend or chosen.backend
        self._backend = ["--backend", self.backend] if self.backend else []
        self._bin: Path = args.bin
        self._timeout: int = args.timeout
        self._device = ["--device", args.device] if args.device else []
        self._flags = ["--precision", args.precision, *self._backend, *flags]
        # The tuner times kernels, so two of them cannot share the device.
        self.tunes = any(flag.partition("=")[0] == "--tune" for flag in args.flags)
        self._turn = threading.Lock() if self.tunes else nullcontext()

    def device_name(self) -> str:
        """Returns the device that convc selects, by running the small example."""
        with tempfile.TemporaryDirectory() as folder:
            plan = Path(folder) / "digits.plan"
            model = _EXAMPLES / "digits.onnx"
            flags = [*self._device, *self._backend]
            process.run([self._bin / "convc", "compile", model, "-o", plan, *flags])
            return self.run(plan, _EXAMPLES / "digit.npy")[1]

    def compile(
        self, model: Path, plan: Path, flags: Sequence[str] = ()
    ) -> process.Cost:
        """Compiles `model` into `plan`."""
        command: list[str | Path] = [self._bin / "convc", "compile", model, "-o", plan]
        command += [*self._device, *self._flags, *flags]
        with self._turn:
            return process.measure(command, self._timeout)

    def inspect(self, plan: Path) -> dict[str, Any]:
        """Returns the description of a plan."""
        return json.loads(process.run([self._bin / "convc", "inspect", plan, "--json"]))

    def run(self, plan: Path, input_file: Path) -> tuple[Array, str]:
        """Returns a plan's first output, and the name of the device that gave it."""
        output, report = self.start(plan, input_file, "--bench", "1")
        return output, report["device"]

    def start(
        self, plan: Path, input_file: Path, *flags: str
    ) -> tuple[Array, dict[str, Any]]:
        """Returns a plan's first output, and the report of the process that ran it."""
        outputs, report = self.compute(plan, input_file, *flags)
        return outputs[0], report

    def compute(
        self, plan: Path, inputs: Inputs, *flags: str
    ) -> tuple[list[Array], dict[str, Any]]:
        """Returns all of a plan's outputs, and the report."""
        with self._turn, tempfile.TemporaryDirectory() as folder:
            report = self._run(plan, inputs, *flags, "--output-dir", folder)
            count = len(list(Path(folder).glob("output_*.npy")))
            files = (Path(folder, f"output_{i}.npy") for i in range(count))
            return [np.load(file) for file in files], report

    def time(self, plan: Path, inputs: Inputs, runs: int) -> dict[str, Any]:
        """Returns the report of `convc-run --bench`, from the median of five processes.

        What a launch costs the host differs from one process to the next.
        """
        reports = [self._run(plan, inputs, "--bench", str(runs)) for _ in range(5)]
        return sorted(reports, key=lambda report: report["median_ms"])[2]

    def profile(self, plan: Path, inputs: Inputs, runs: int) -> list[dict[str, Any]]:
        """Returns each dispatch with its time."""
        profile = plan.with_suffix(".profile.json")
        self._run(plan, inputs, "--bench", str(runs), "--profile", profile)
        return json.loads(profile.read_text())["dispatches"]

    def _run(self, plan: Path, inputs: Inputs, *flags: str | Path) -> dict[str, Any]:
        command: list[str | Path] = [self._bin / "convc-run", plan, "--json"]
        for file in [inputs] if isinstance(inputs, Path) else inputs:
            command += ["--input", file]
        command += [*self._device, *flags]
        return json.loads(process.run(command, timeout=self._timeout))
