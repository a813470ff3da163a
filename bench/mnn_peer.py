"""Times MNN's OpenCL back end, given a finished build of MNN."""

import ctypes
import json
import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

import process
from cases import Case
from process import BenchError
from report import Record

_MEMORY_MODES = ("image", "buffer")


def _opencl_loader() -> Path:
    """Returns the file that the dynamic linker takes for the OpenCL ICD loader."""
    ctypes.CDLL("libOpenCL.so.1")
    mapped = Path("/proc/self/maps").read_text().split()
    return next(Path(word) for word in mapped if "/libOpenCL.so" in word)


class Mnn:
    """MNN in f32 with wide tuning, in the faster of its two memory modes."""

    def __init__(
        self, build: Path, work: Path, device: str, tolerance: float, timeout: int
    ) -> None:
        """`device` names the device that convc runs on, which MNN must take too."""
        self._build = build
        self._device = device
        self._folder = work / "mnn"
        self._driver = self._folder / "mnn_driver"
        self._tolerance = tolerance
        self._timeout = timeout
        self._set_up_lock = threading.Lock()
        self._env: dict[str, str] | None = None

    def prepare(self, case: Case) -> None:
        """Converts the model. Untuned runs then fill the driver's kernel cache."""
        with self._set_up_lock:
            self._env = self._env or self._set_up()
        model = case.file("mnn")
        # The converter can fail with status 0, so a stale file must not remain.
        model.unlink(missing_ok=True)
        command: list[str | Path] = [self._build / "MNNConvert", "-f", "ONNX"]
        command += ["--modelFile", case.model, "--MNNModel", model]
        # It keeps the weights in a file of a fixed name in its working folder.
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            output = process.run(command, cwd=Path(folder), timeout=self._timeout)
        if not model.exists():
            raise process.failure("MNNConvert", 0, output)
        np.load(case.input).tofile(case.file("mnn.input"))
        # Only the tuned runs count: they report any failure that is theirs too.
        with suppress(BenchError):
            self._run_modes(case, "none", runs=1)

    def measure(self, case: Case, runs: int) -> Record:
        """Tunes and times both modes, and returns the faster that is correct."""
        return self._run_modes(case, "wide", runs)

    def _set_up(self) -> dict[str, str]:
        """Compiles the driver, and returns the environment to run it in."""
        self._folder.mkdir(exist_ok=True)
        # MNN opens `libOpenCL.so`, a name that only development packages install.
        loader = self._folder / "libOpenCL.so"
        loader.unlink(missing_ok=True)
        loader.symlink_to(_opencl_loader())
        source = Path(__file__).resolve().with_name("mnn_driver.cpp")
        command: list[str | Path] = [os.environ.get("CXX", "c++"), "-std=c++17", "-O1"]
        command += [source, "-o", self._driver, "-I", self._build.parent / "include"]
        command += ["-L", self._build, "-lMNN", loader]
        process.run([*command, f"-Wl,-rpath,{self._build}"])

        env = dict(os.environ)
        paths = [str(self._folder), env.get("LD_LIBRARY_PATH", "")]
        env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, paths))
        if "NVIDIA" in self._device:
            # MNN takes the first platform, which may be a CPU's: hide the others.
            (self._folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
            env["OCL_ICD_VENDORS"] = f"{self._folder}/"
            env.pop("OCL_ICD_FILENAMES", None)
        return env

    def _run_modes(self, case: Case, tuning: str, runs: int) -> Record:
        correct: list[Record] = []
        modes: dict[str, float | str] = {}
        for mode in _MEMORY_MODES:
            try:
                correct.append(self._run(case, mode, tuning, runs))
                modes[mode] = correct[-1]["median_ms"]
            except BenchError as error:
                modes[mode] = str(error)
        if not correct:
            raise BenchError("; ".join(f"{m} mode: {why}" for m, why in modes.items()))
        return {**min(correct, key=lambda r: r["median_ms"]), "modes": modes}

    def _run(self, case: Case, mode: str, tuning: str, runs: int) -> Record:
        output_file = case.file("mnn.output")
        command: list[str | Path] = [self._driver, case.file("mnn")]
        command += [case.file("mnn.input"), output_file, mode, tuning, str(runs)]
        printed = process.run(command, env=self._env, timeout=self._timeout)
        # MNN logs to standard output as well.
        result = json.loads(next(x for x in printed.splitlines() if x.startswith("{")))
        if result["device"] not in self._device:
            raise BenchError(f"ran on {result['device']}, but convc on {self._device}")
        output = np.fromfile(output_file, np.float32).reshape(
            np.load(case.reference).shape
        )
        return {**result, "error": case.check(output, self._tolerance)}
