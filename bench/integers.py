"""Times networks that --precision int8 quantises, against the same ones in f16.

Exits with 1 if convc fails, or misses a target on an H100. It needs ultralytics.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import accuracy
import options
import process
import report
import yolo
from cases import Case
from toolchain import Toolchain

HEADER = ["Network", "f16, ms", "int8, ms", "Dispatches", "Error against f16"]
SAMPLES, RUNS, MAX_ERROR, MAX_MORE_DISPATCHES = 4, 200, 0.1, 5


def measure(
    args: argparse.Namespace, title: str, model: Path, shape: list[int], gain: float
) -> tuple[list[str], list[report.Claim]]:
    """Returns a network's row of the table, and the state of its targets."""
    outputs, times, counts = [], [], []
    with tempfile.TemporaryDirectory() as name:
        folder, generator = Path(name), np.random.default_rng(0)
        for i in range(SAMPLES):
            np.save(folder / f"{i}.npy", generator.standard_normal(shape, np.float32))
        for precision, flags in ("f16", []), ("int8", ["--calibrate", name]):
            toolchain = Toolchain(argparse.Namespace(**vars(args), precision=precision))
            plan = model.with_suffix(f".{precision}.plan")
            toolchain.compile(model, plan, flags)
            output, device = toolchain.run(plan, folder / "0.npy")
            outputs.append(output)
            times.append(toolchain.time(plan, folder / "0.npy", RUNS)["median_ms"])
            counts.append(len(toolchain.inspect(plan)["dispatches"]))
    process.log(f"{title} ran on {device}")
    error, ratio = accuracy.relative_error(outputs[1], outputs[0]), times[0] / times[1]
    launches = f"{counts[0]}, {counts[1]}"
    is_fast = ratio >= gain if "H100" in device else None
    is_fused = counts[1] <= counts[0] + MAX_MORE_DISPATCHES
    return [title, *(f"{x:.3f}" for x in times), launches, f"{error:.3f}"], [
        (f"{title} within {MAX_ERROR} of f16", error <= MAX_ERROR, f"{error:.3f}"),
        (f"On an H100, {title} {gain}x as fast in int8", is_fast, f"{ratio:.2f}x"),
        (f"{title} in at most {MAX_MORE_DISPATCHES} more launches", is_fused, launches),
    ]


def main() -> int:
    """Measures both networks, and prints the table and the state of the targets."""
    args = options.parse(options.parser(__doc__, has_precision=False, has_json=False))
    try:
        case = Case(args.work, "resnet50", 32)
        case.export(accuracy.TOLERANCE["f16"], process.CORES)
        detector = yolo.export("yolov8n", args.work / "yolov8n.onnx")
        measured = [
            measure(args, "ResNet-50 at 32", case.model, [32, 3, 224, 224], 1.4),
            measure(args, "YOLOv8n", detector, [1, 3, 640, 640], 1),
        ]
    except (process.BenchError, ModuleNotFoundError) as error:
        sys.exit(f"error: {error}")
    print(report.table(HEADER, [row for row, _ in measured]))
    return report.hold([claim for _, own in measured for claim in own])


if __name__ == "__main__":
    sys.exit(main())
