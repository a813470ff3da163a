"""Drives `convc` and `convc-run`."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import process
from accuracy import Array

_EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


@dataclass(frozen=True)
class CompileCost:
    """What one `convc compile` took."""

    seconds: float
    peak_bytes: int
    log: str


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
    ) -> CompileCost:
        """Compiles `model` into `plan`."""
        command: list[str | Path] = [self._bin / "convc", "compile", model, "-o", plan]
        command += [*self._device, *self._flags, *flags]
        with self._turn, tempfile.TemporaryFile("w+", errors="replace") as output:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=output, stderr=output)
            with process.deadline(child, self._timeout):
                # Unlike `wait`, this gives the resources of this one child.
                _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            log = output.read()
        if child.returncode != 0:
            raise process.failure("convc", child.returncode, log)
        return CompileCost(seconds, usage.ru_maxrss * 1024, log)

    def inspect(self, plan: Path) -> dict[str, Any]:
        """Returns the description of a plan."""
        return json.loads(process.run([self._bin / "convc", "inspect", plan, "--json"]))

    def run(self, plan: Path, input_file: Path) -> tuple[Array, str]:
        """Returns a plan's first output, and the name of the device that gave it."""
        with self._turn, tempfile.TemporaryDirectory() as folder:
            report = self._run(plan, input_file, "--bench", "1", "--output-dir", folder)
            return np.load(Path(folder) / "output_0.npy"), report["device"]

    def time(self, plan: Path, input_file: Path, runs: int) -> dict[str, Any]:
        """Returns the report of `convc-run --bench`."""
        return self._run(plan, input_file, "--bench", str(runs))

    def profile(self, plan: Path, input_file: Path, runs: int) -> list[dict[str, Any]]:
        """Returns each dispatch with its time."""
        profile = plan.with_suffix(".profile.json")
        self._run(plan, input_file, "--bench", str(runs), "--profile", profile)
        return json.loads(profile.read_text())["dispatches"]

    def _run(self, plan: Path, input_file: Path, *flags: str | Path) -> dict[str, Any]:
        command: list[str | Path] = [self._bin / "convc-run", plan, "--json"]
        command += ["--input", input_file, *self._device, *flags]
        return json.loads(process.run(command, timeout=self._timeout))
