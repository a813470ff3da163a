"""Times a network's first result: from source, from embedded binaries, and warm.

Each start is a new process, and its output is checked. A cold start has empty
folders for convc's cache and for the driver's. Exits with 1 if a start fails, or
if it misses a target on an H100.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import accuracy
import options
import process
import report
from cases import WIDE_NETWORKS, Case, describe_network
from report import Record, Results
from toolchain import Toolchain

# Where NVIDIA, PoCL, Mesa and Intel's GPU driver keep what they have built.
DRIVER_CACHES = [
    "CUDA_CACHE_PATH",
    "POCL_CACHE_DIR",
    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",
]
HEADER = ["Start", "Kernels from", "First result ms", "of it context ms", "Load ms"]


@dataclass(frozen=True)
class Start:
    """One kind of start. Those with the same `caches` follow one another."""

    title: str
    caches: str
    kernels_from: str
    target_ms: float | None = None
    repeats: int = 1


FROM_SOURCE = [
    Start("cold, from source", "source", "source", 4_000),
    # The driver may not have seen its own binary yet.
    Start("second", "source", "cache"),
    Start("warm", "source", "cache", 200, repeats=3),
]
EMBEDDED = Start("cold, from embedded binaries", "embedded", "plan", 4_000)
# Those are ResNet-50's targets. This is the wide set's, for any start.
WIDE_TARGET_MS = 10_000


def use_caches(folder: Path) -> None:
    """Points every cache of the programs that start from now on into `folder`."""
    for variable in ["CONVC_CACHE_DIR", *DRIVER_CACHES]:
        (folder / variable).mkdir(parents=True, exist_ok=True)
        os.environ[variable] = str(folder / variable)


def start_once(args: argparse.Namespace, case: Case, plan: Path) -> Record:
    """Returns the report of one process, whose output must be right."""
    output, record = Toolchain(args).start(plan, case.input)
    del record["outputs"]
    return record | {"error": case.check(output, accuracy.TOLERANCE[args.precision])}


def measure(args: argparse.Namespace, case: Case, plan: Path, start: Start) -> Record:
    """Returns the report of the median start."""
    use_caches(plan.parent / start.caches)
    records = [start_once(args, case, plan) for _ in range(start.repeats)]
    for record in records:
        if record["kernels_from"] != start.kernels_from:
            raise process.BenchError(
                f"the kernels came from the {record['kernels_from']}, "
                f"not the {start.kernels_from}"
            )
    return sorted(records, key=lambda r: r["first_result_ms"])[len(records) // 2]


def measure_all(args: argparse.Namespace, case: Case, results: Results) -> None:
    """Fills in a record for each start."""
    toolchain = Toolchain(args)
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder) / "network.plan"
        with results.step("compiled", case.name):
            case.export(accuracy.TOLERANCE[args.precision], process.CORES)
            toolchain.compile(case.model, plan)
        if results.failed(case.name):
            return
        for start in FROM_SOURCE:
            with results.step("started", start.title) as record:
                record |= measure(args, case, plan, start)
        with results.step("started", EMBEDDED.title) as record:
            # The caches are still warm, so this builds nothing again.
            toolchain.compile(case.model, plan, ["--embed-binaries"])
            record |= measure(args, case, plan, EMBEDDED)


def format_row(start: Start, record: Record) -> list[str]:
    """Returns one line of the table."""
    if "first_result_ms" not in record:
        return [start.title, "failed"]
    times = (record[key] for key in ("first_result_ms", "context_ms", "load_ms"))
    return [start.title, record["kernels_from"], *(f"{time:.0f}" for time in times)]


def hold_target(case: Case, start: Start, record: Record) -> bool:
    """Prints a verdict. Returns False only for a target that was missed."""
    is_wide = case.network in WIDE_NETWORKS
    limit = WIDE_TARGET_MS if is_wide else start.target_ms
    claim = f"On an H100, {start.title}, within {limit:.0f} ms"
    has_target = is_wide or (case.network, case.batch) == ("resnet50", 1)
    if not has_target or "H100" not in record.get("device", ""):
        print(report.verdict(claim, None))
        return True
    met: bool = record["first_result_ms"] <= limit
    print(report.verdict(claim, met, f"{record['first_result_ms']:.0f} ms"))
    return met


def main() -> int:
    """Measures the starts, and prints the table."""
    parser = options.parser(__doc__)
    parser.add_argument("--network", default="resnet50", help="NAME or NAME:BATCH")
    args = options.parse(parser)
    network, _, batch = args.network.partition(":")
    case = Case(args.work, network, int(batch or 1))
    results = Results(args.json, precision=args.precision, flags=args.flags)
    measure_all(args, case, results)

    rows = {s: results.records.get((s.title,), {}) for s in [*FROM_SOURCE, EMBEDDED]}
    print(report.table(HEADER, (format_row(*row) for row in rows.items())))
    print(f"- Network: {describe_network(case.network)}, {args.precision}")
    print(results.footnotes())
    held = [hold_target(case, s, record) for s, record in rows.items() if s.target_ms]
    measured = all("first_result_ms" in record for record in rows.values())
    return 0 if measured and all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
