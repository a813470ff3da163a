"""Holds drawn convolutions against NumPy, on a real device.

Each model is drawn from its own seed, which a failure prints: `--seed N --cases 1`
repeats it, and `--keep DIR` keeps its files.
"""

import argparse
import collections
import json
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from conv_cases import LAYOUTS
from conv_reference import relative_error
from fusion_cases import FusedModel

CHAINS, CHAIN_LENGTH = 2, 3
# With a chain of stages and an integer layer.
CASES_PER_MODEL = 10
ALGORITHMS = [
    "auto",
    "direct",
    "pointwise",
    "implicit-gemm",
    "winograd-2",
    "winograd-4",
]
# Forms that only the IR shows.
SIGNS = {
    "matrix": "core = matrix",
    "merged": "graph.slice",
    "packed": "core = packed",
    "stages": "#graph.tiling",
}


def call(*command):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(
            f"{command[0]} exited with {done.returncode}: {(done.stderr or done.stdout)[-1500:]}"
        )
    return done


def draw(seed, native, small):
    """Returns a model, a target profile and the flags to compile it with."""
    rng = np.random.default_rng(seed)
    profile = dict(native)
    profile["staging"] = bool(rng.random() < 0.5) or native["staging"]
    profile["dot_product"] = native["dot_product"] or "emulated"
    if rng.random() < 0.25:
        profile |= {"max_scratch_bytes": 100_000, "max_launch_multiplies": 200_000}
    if profile["backend"] == "gles":
        profile["max_storage_blocks"] = int(
            rng.choice([4, native["max_storage_blocks"]])
        )
        profile["half_arithmetic"] = bool(rng.random() < 0.7)
    elif native["matrix_unit"] and rng.random() < 0.5:
        profile["matrix_unit"] = ""
    else:
        profile["local_memory_bytes"] = max(profile["local_memory_bytes"], 32768)
    half, manual = (
        rng.random() < (0.7 if profile["matrix_unit"] else 0.3),
        rng.random() < 0.7,
    )
    weights = None if manual or rng.random() < 0.6 else (int(rng.choice([4, 8])), 32)
    flags = ["--precision", "f16" if half else "f32"]
    flags += ["--storage", rng.choice(["auto", "buffer", "image"])]
    if not manual:
        flags += [
            "--layout",
            rng.choice(["auto", *LAYOUTS]),
            "--conv-algo",
            rng.choice(ALGORITHMS) if rng.random() < 0.6 else "auto",
        ]
    if weights:
        flags += ["--weights", f"int{weights[0]}"]

    model = FusedModel(rng, profile, half, manual, weights, small)
    for _ in range(CHAINS):
        model.add_float_chain(CHAIN_LENGTH)
    model.add_staged_chain()
    if not manual:
        model.add_siblings()
    if rng.random() < 0.7:
        model.add_integer_layer()
    else:
        model.add_integer_chain()
    return model, profile, flags


def check(options, native, folder, seed):
    """Returns the forms that the model's dispatches took. Raises if it is wrong."""
    model, profile, flags = draw(seed, native, options.small)
    (folder / "model.mlir").write_text(model.text())
    (folder / "target.json").write_text(json.dumps(profile))
    plan, inputs = folder / "model.plan", []
    for number, array in enumerate(model.inputs.values()):
        np.save(folder / f"input_{number}.npy", array)
        inputs += ["--input", folder / f"input_{number}.npy"]
    flags += ["--dump-dir", folder / "dump"]
    convc = options.bin / "convc"
    call(
        convc,
        "compile",
        folder / "model.mlir",
        "-o",
        plan,
        "--target",
        folder / "target.json",
        *flags,
    )
    if options.validator:
        for shader in sorted(folder.glob("dump/*.comp")):
            call(*shlex.split(options.validator), shader)
    run = call(
        *shlex.split(options.checker),
        options.bin / "convc-run",
        plan,
        *inputs,
        "--output-dir",
        folder,
    )
    if options.checker and run.stderr:
        raise RuntimeError(run.stderr[:1500])

    for number, expected in enumerate(model.outputs.values()):
        found = np.load(folder / f"output_{number}.npy")
        tolerance = 0 if expected.dtype == np.int32 else 2e-2 if model.half else 1e-4
        error = relative_error(found.astype(np.float64), expected)
        if found.shape != expected.shape or not error <= tolerance:
            raise RuntimeError(
                f"output {number} has an error of {error:.3g}, with {' '.join(map(str, flags))}"
            )
    report = json.loads(call(convc, "inspect", plan, "--json").stdout)
    select = (folder / "dump" / "4-select.mlir").read_text()
    return (
        report["features"]
        + [form for form, sign in SIGNS.items() if sign in select]
        + [
            d[key]
            for d in report["dispatches"]
            for key in ("algo", "layout", "storage")
        ]
    )


def attempt(options, native, seed):
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep / str(seed) if options.keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return check(options, native, folder, seed)
        except RuntimeError as error:
            print(f"FAILED seed {seed}: {error}", flush=True)
            return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument(
        "--cases", type=int, default=100, help="convolutions, in models of ten"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--small", action="store_true", help="shapes for an interpreter"
    )
    parser.add_argument(
        "--profile",
        type=json.loads,
        default={},
        help="fields that override the device's",
    )
    parser.add_argument(
        "--checker",
        default="",
        help="a command that runs convc-run, and prints only faults",
    )
    parser.add_argument("--backend", choices=["opencl", "gles"], default="opencl")
    parser.add_argument("--validator", help="a command that checks each shader")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()

    devices = [options.bin / "convc", "devices", "--backend", options.backend, "--json"]
    native = json.loads(call(*shlex.split(options.checker), *devices).stdout)
    native |= options.profile
    seeds = range(options.seed, options.seed + -(-options.cases // CASES_PER_MODEL))
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(attempt, options, native), seeds))
    passed = [forms for forms in results if forms is not None]
    covered = collections.Counter(form for forms in passed for form in forms)
    print(
        "covered:",
        ", ".join(f"{form} {count}" for form, count in sorted(covered.items())),
    )
    print(
        f"{len(passed) * CASES_PER_MODEL} of {len(results) * CASES_PER_MODEL} convolutions match on {native['name']}"
    )
    return len(passed) != len(results)


if __name__ == "__main__":
    sys.exit(main())
