"""Holds drawn convolutions against NumPy, on a real device.

Each model is drawn from its own seed, which a failure prints: `--seed N --cases 1`
repeats it, and `--keep DIR` keeps its files.
"""

import json
import shlex
import sys

import numpy as np

from conv_cases import LAYOUTS
from programs import call, run_plan
from seeded import check_models, make_parser
from staging_cases import StagedModel
from tolerances import TOLERANCES, find_mismatch

CHAINS, CHAIN_LENGTH = 2, 3
# With a fused chain and an integer layer.
CASES_PER_MODEL = 10
# Weights are drawn to give sums of this size, whatever an activation leaves of them.
SUM_SCALE = 1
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
    "halo": "halo = ",
    "matrix": "core = matrix",
    "merged": "graph.slice",
    "packed": "core = packed",
    "tile-and-fuse": "#schedule.tile_and_fuse",
    "warpgroup": "core = warpgroup",
}


def draw_profile(rng, native):
    """Returns the device's profile, changed so that other kernels are chosen."""
    profile = dict(native)
    profile["staging"] = bool(rng.random() < 0.5) or native["staging"]
    profile["dot_product"] = native["dot_product"] or "emulated"
    if rng.random() < 0.25:
        profile |= {"max_scratch_bytes": 100_000, "max_launch_multiplies": 200_000}
    if profile["backend"] == "gles":
        blocks = rng.choice([4, native["max_storage_blocks"]])
        profile["max_storage_blocks"] = int(blocks)
        profile["half_arithmetic"] = bool(rng.random() < 0.7)
    elif native["matrix_unit"] and rng.random() < 0.5:
        profile["matrix_unit"] = ""
    else:
        profile["local_memory_bytes"] = max(profile["local_memory_bytes"], 32768)
    return profile


def draw(seed, native, small):
    """Returns a model, and the flags to compile it with for its profile."""
    rng = np.random.default_rng(seed)
    profile = draw_profile(rng, native)
    half = rng.random() < (0.7 if profile["matrix_unit"] else 0.3)
    manual = rng.random() < 0.7
    weights = None if manual or rng.random() < 0.6 else (int(rng.choice([4, 8])), 32)
    flags = ["--precision", "f16" if half else "f32"]
    flags += ["--storage", rng.choice(["auto", "buffer", "image"])]
    if not manual:
        flags += ["--layout", rng.choice(["auto", *LAYOUTS])]
        algorithm = rng.choice(ALGORITHMS) if rng.random() < 0.6 else "auto"
        flags += ["--conv-algo", algorithm]
    if weights:
        flags += ["--weights", f"int{weights[0]}"]

    model = StagedModel(rng, profile, half, manual, weights, small)
    for _ in range(CHAINS):
        model.add_float_chain(CHAIN_LENGTH)
    model.add_tiled_chain()
    if not manual:
        model.add_siblings()
    elif model.has_warpgroups():
        model.add_staged_layer()
    if rng.random() < 0.7:
        model.add_integer_layer()
    else:
        model.add_integer_chain()
    return model, flags


def list_forms(convc, plan, dump):
    """Returns the features, algorithms, layouts and so on that a plan has."""
    report = json.loads(call(convc, "inspect", plan, "--json").stdout)
    select = (dump / "4-select.mlir").read_text()
    forms = report["features"] + [f for f, sign in SIGNS.items() if sign in select]
    forms += ["bulk"] * ("kernel.box_copy" in (dump / "6-generate.mlir").read_text())
    for dispatch in report["dispatches"]:
        for layer in dispatch, *dispatch.get("layers", []):
            forms += [layer[key] for key in ("algo", "layout", "storage")]
    return forms


def check(options, native, folder, seed):
    """Returns the forms that the model's dispatches took. Raises if it is wrong."""
    model, flags = draw(seed, native, options.small)
    source, target = folder / "model.mlir", folder / "target.json"
    convc, plan, dump = options.bin / "convc", folder / "model.plan", folder / "dump"
    source.write_text(model.text())
    target.write_text(json.dumps(model.profile))
    flags += ["--target", target, "--dump-dir", dump]
    call(convc, "compile", source, "-o", plan, *flags)
    if options.validator:
        for shader in sorted(dump.glob("*.comp")):
            call(*options.validator, shader)

    inputs, outputs = model.inputs.values(), model.outputs.values()
    program = options.bin / "convc-run"
    results = run_plan(plan, inputs, len(outputs), options.checker, program)
    tolerance = TOLERANCES["f16" if model.half else "f32"]
    for number, (found, expected) in enumerate(zip(results, outputs, strict=True)):
        if fault := find_mismatch(found, expected, tolerance, SUM_SCALE):
            words = " ".join(map(str, flags))
            raise RuntimeError(f"output {number} {fault}, with {words}")
    return list_forms(convc, plan, dump)


def main():
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--cases", type=int, default=100, help="convolutions, in models of ten")
    add("--small", action="store_true", help="shapes for an interpreter")
    add("--validator", type=shlex.split, help="a command that checks each shader")
    options = parser.parse_args()
    return check_models(check, options, options.cases, CASES_PER_MODEL, "convolutions")


if __name__ == "__main__":
    sys.exit(main())
