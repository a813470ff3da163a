"""Times plans with ranges against static ones, and compares their sizes.

Exits with 1 if convc fails, or misses a target. It needs ultralytics.
"""

import argparse
import ctypes
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

import accuracy
import models
import options
import process
import report
import yolo
from report import Claim
from toolchain import Toolchain

HEADER = ["Network", "Input", "Static, ms", "With ranges, ms", "After a change, us"]
MAX_TIME_RATIO, MAX_SIZE_RATIO, MAX_CHANGE_US = 1.15, 1.25, 50
Shape = tuple[int, ...]


class CShape(ctypes.Structure):
    """The C API's convc_shape."""

    _fields_ = [("rank", ctypes.c_size_t), ("extents", ctypes.POINTER(ctypes.c_int64))]


def spell(shape: Shape) -> str:
    """Returns a shape as the command line takes it."""
    return "x".join(map(str, shape))


def export_batched(network: str, work: Path) -> Path:
    """Returns the file of a network whose batch is dynamic."""
    model = work / f"{network}_batched.onnx"
    if not model.exists():
        work.mkdir(parents=True, exist_ok=True)
        torch.onnx.export(
            models.build(network),
            (models.images(network, 1, 1),),
            str(model),
            input_names=["input"],
            dynamic_axes={"input": {0: "batch"}},
            dynamo=False,
        )
    return model


def time_change(
    args: argparse.Namespace, plan: Path, shapes: Sequence[Shape]
) -> list[float]:
    """Returns how many microseconds longer each shape takes after the worst other.

    It uses the C API, so that the copy of the input is not timed.
    """
    library = ctypes.CDLL(str(args.bin.parent / "lib/libconvc.so"))
    library.convc_last_error.restype = ctypes.c_char_p

    def call(name: str, *arguments: object) -> float:
        begin = time.perf_counter()
        if library[f"convc_{name}"](*arguments):
            raise process.BenchError(library.convc_last_error().decode())
        return 1e6 * (time.perf_counter() - begin)

    loaded, device, session = (ctypes.c_void_p() for _ in range(3))
    call("plan_load_file", bytes(plan), ctypes.byref(loaded))
    selector = args.device and args.device.encode()
    call("device_open_for", loaded, selector, ctypes.byref(device))
    call("session_create", loaded, device, ctypes.byref(session))

    def run(array: accuracy.Array) -> float:
        port = session, ctypes.c_size_t(0)
        shape = CShape(array.ndim, array.ctypes.shape_as(ctypes.c_int64))
        setting = call("session_set_input_shape", *port, shape)
        call("session_write_input", *port, array.ctypes, ctypes.c_size_t(array.nbytes))
        return setting + call("session_run", session)

    generator = np.random.default_rng(0)
    arrays = [generator.standard_normal(shape, np.float32) for shape in shapes]

    def find_extra(before: accuracy.Array, array: accuracy.Array) -> float:
        times = [[run(x) for x in (before, array, array)] for _ in range(args.runs)]
        return statistics.median(changed - kept for _, changed, kept in times)

    extra = [max(find_extra(y, x) for y in arrays if y is not x) for x in arrays]
    library.convc_session_free(session)
    library.convc_device_free(device)
    library.convc_plan_free(loaded)
    return extra


def compare_sizes(title: str, plan: Path, static: Path) -> Claim:
    """Returns the state of the target for a plan's size."""
    ratio = plan.stat().st_size / static.stat().st_size
    claim = f"{title} at most {MAX_SIZE_RATIO}x the size of a static plan"
    return claim, ratio <= MAX_SIZE_RATIO, f"{ratio:.2f}x"


def measure(
    args: argparse.Namespace,
    title: str,
    model: Path,
    ranges: str,
    shapes: Sequence[Shape],
    between: Sequence[Shape],
) -> tuple[list[list[str]], list[Claim]]:
    """Returns a network's rows of the table, and the state of its targets.

    The shapes `between` have a row, but no target.
    """
    toolchain, image = Toolchain(args), model.with_suffix(".npy")
    ranged, static = model.with_suffix(".ranged.plan"), model.with_suffix(".plan")
    toolchain.compile(model, ranged, ["--input-shape", ranges])
    rows, claims = [], list[Claim]()
    changes = dict(zip(shapes, time_change(args, ranged, shapes), strict=True))
    for shape in sorted([*shapes, *between]):
        toolchain.compile(model, static, ["--input-shape", spell(shape)])
        np.save(image, np.random.default_rng(0).standard_normal(shape, np.float32))
        (expected, device), (found, _) = (
            toolchain.run(x, image) for x in (static, ranged)
        )
        if (
            not accuracy.relative_error(found, expected)
            <= accuracy.TOLERANCE[args.precision]
        ):
            raise process.BenchError(f"the plans of {title} differ at {spell(shape)}")
        before, after = (
            toolchain.time(x, image, args.runs)["median_ms"] for x in (static, ranged)
        )
        change = changes.get(shape)
        rows.append([title, spell(shape), f"{before:.3f}", f"{after:.3f}"])
        rows[-1].append("" if change is None else f"{change:.0f}")
        if change is None:
            continue
        holds = after <= MAX_TIME_RATIO * before and change <= MAX_CHANGE_US
        claim = f"On an H100, {title} at {spell(shape)} within {MAX_TIME_RATIO}x"
        claim += f", and {MAX_CHANGE_US} us more after a change"
        figure = f"{after / before:.2f}x, {change:.0f} us"
        claims.append((claim, holds if "H100" in device else None, figure))
    process.log(f"{title} ran on {device}")
    return rows, [*claims, compare_sizes(title, ranged, static)]


def measure_variants(args: argparse.Namespace) -> Claim:
    """Returns the state of the target for six variants."""
    model = export_batched("resnet18", args.work)
    plan, static = model.with_suffix(".variants.plan"), model.with_suffix(".plan")
    variants = [f"--variant={batch}x3x224x224" for batch in (2, 4, 8, 16, 32)]
    Toolchain(args).compile(model, plan, variants)
    Toolchain(args).compile(model, static)
    return compare_sizes("ResNet-18 in six variants", plan, static)


def main() -> int:
    """Measures, and prints the table and the state of the targets."""
    parser = options.parser(__doc__, has_json=False)
    parser.add_argument("--runs", type=options.positive, default=100)
    args = options.parse(parser)
    try:
        classifier = export_batched("resnet50", args.work)
        detector = yolo.export("yolo11n", args.work / "yolo11n_any.onnx", dynamic=True)
        batches = [(batch, 3, 224, 224) for batch in (1, 16, 32)]
        squares = [(1, 3, side, side) for side in (320, 800, 1280)]
        # These are just above a kernel set's bound.
        more_batches = [(batch, 3, 224, 224) for batch in (2, 18)]
        more_squares = [(1, 3, side, side) for side in (544, 832)]
        any_batch, any_side = "1..32x3x224x224", "1x3x320..1280/32x320..1280/32"
        measured = [
            measure(args, "ResNet-50", classifier, any_batch, batches, more_batches),
            measure(args, "YOLO11n", detector, any_side, squares, more_squares),
            ([], [measure_variants(args)]),
        ]
    except (process.BenchError, ModuleNotFoundError) as error:
        sys.exit(f"error: {error}")
    print(report.table(HEADER, [row for rows, _ in measured for row in rows]))
    return report.hold([claim for _, own in measured for claim in own])


if __name__ == "__main__":
    sys.exit(main())
