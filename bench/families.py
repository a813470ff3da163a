"""Checks a network of each family against ONNX Runtime, and lists those that work.

With `--document`, it rewrites the table in docs/models.md.
Exits with 1 if a network fails.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import accuracy
import options
import process
import report
from family_list import FAMILIES
from report import Record, Results
from toolchain import Toolchain

DOCUMENT = Path(__file__).resolve().parent.parent / "docs/models.md"
HEADING = "## Architectures\n"
MATCHED_SHARE = 0.9

# An output, and its reference.
Pair = tuple[accuracy.Array, accuracy.Array]


def export(name: str, args: argparse.Namespace) -> Path:
    """Returns the folder of a family's files, writing them unless they are cached."""
    weights = ["--pretrained"] if args.pretrained else []
    folder = args.work / "families" / "".join([name, "-", args.exporter, *weights])
    if not (folder / "arrays.npz").exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = process.script(
            "family_export.py", name, args.exporter, folder, *weights
        )
        threads = str(max(1, process.CORES // args.jobs))
        process.run(command, env={**os.environ, "OMP_NUM_THREADS": threads})
    return folder


def list_inputs(folder: Path) -> list[Path]:
    """Returns the files of an exported network's inputs."""
    return sorted(folder.glob("input_*.npy"))


def match_boxes(
    outputs: list[accuracy.Array], references: list[accuracy.Array]
) -> Pair:
    """Pairs each of the reference's boxes with the nearest, and drops the worst pairs.

    A rounding can change the order of the best boxes, and which are the last of them.
    """
    found, expected = (np.concatenate(own, axis=2)[0] for own in (outputs, references))
    distances = np.linalg.norm(expected[:, None] - found, axis=2)
    kept = distances.min(1).argsort()[: round(MATCHED_SHARE * len(expected))]
    return found[distances.argmin(1)[kept]], expected[kept]


def check(name: str, folder: Path, toolchain: Toolchain, precision: str) -> Record:
    """Compiles and runs one network. Raises if an output is wrong."""
    arrays, tolerance = np.load(folder / "arrays.npz"), accuracy.TOLERANCE[precision]

    def read(stem: str) -> list[accuracy.Array]:
        return [arrays[key] for key in arrays if key.startswith(stem)]

    def compare(outputs: list[accuracy.Array]) -> Iterator[Pair]:
        if FAMILIES[name].ranks:
            yield match_boxes(outputs, read("output"))
        else:
            yield from zip(outputs, read("output"), strict=True)

    difference = max(accuracy.relative_error(*pair) for pair in compare(read("other")))
    accuracy.check_sensitivity(difference, accuracy.TOLERANCE["f32"])
    # Matched boxes differ less between inputs, and so are held more tightly.
    tolerance = min(tolerance, difference / accuracy.MIN_SENSITIVITY)
    plan = folder / f"{precision}.plan"
    toolchain.compile(folder / "model.onnx", plan)
    outputs, run = toolchain.compute(plan, list_inputs(folder), "--bench=1")
    return {
        "error": max(accuracy.check(*pair, tolerance) for pair in compare(outputs)),
        "device": run["device"],
        "dispatches": len(toolchain.inspect(plan)["dispatches"]),
    }


def format_table(results: Results, names: list[str], precisions: list[str]) -> str:
    """Returns a row for each family."""
    header = ["Family", "Task", "Library", "Network"]
    header += [f"Error in {precision}" for precision in precisions]
    rows = []
    for name in names:
        family = FAMILIES[name]
        records = [results.records.get((name, each), {}) for each in precisions]
        errors = [f"{r['error']:.0e}" if "error" in r else "failed" for r in records]
        rows.append([name, family.task, family.library, f"`{family.network}`", *errors])
    return report.table(header, rows)


def main() -> int:
    """Checks the families, and prints the table."""
    parser = options.parser(__doc__, has_precision=False)
    add = parser.add_argument
    add("--families", type=options.subset_of(FAMILIES), help="default: all")
    add("--precisions", type=options.subset_of(accuracy.TOLERANCE), default="f32,f16")
    add("--exporter", choices=["legacy", "dynamo"], default="dynamo")
    add("--pretrained", action="store_true", help="the families that name weights")
    add("--document", action="store_true", help="rewrite docs/models.md")
    args = options.parse(parser)
    if args.document and (args.families or args.pretrained):
        parser.error("--document rewrites the whole table, so it takes every family")
    available = [n for n, f in FAMILIES.items() if f.weights or not args.pretrained]
    names = args.families or available
    if missing := set(names) - set(available):
        parser.error(f"no pretrained weights are named for {', '.join(missing)}")
    results = Results(args.json, exporter=args.exporter, flags=args.flags)

    def check_family(name: str) -> None:
        with results.step("exported", name):
            folder = export(name, args)
        for precision in [] if results.failed(name) else args.precisions:
            own = argparse.Namespace(**vars(args), precision=precision)
            with results.step("checked", name, precision) as record:
                record |= check(name, folder, Toolchain(own), precision)
                (folder / f"{precision}.plan").unlink()

    with ThreadPoolExecutor(args.jobs) as pool:
        # The last families take longest, so they start first.
        list(pool.map(check_family, reversed(names)))
    text = f"{format_table(results, names, args.precisions)}\n{results.footnotes()}\n"
    print(text, end="")
    if args.document:
        DOCUMENT.write_text(
            f"{DOCUMENT.read_text().partition(HEADING)[0]}{HEADING}\n{text}"
        )
    return int(any("failure" in record for record in results.records.values()))


if __name__ == "__main__":
    sys.exit(main())
