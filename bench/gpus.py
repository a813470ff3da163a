"""Compiles networks for AMD, Intel, Adreno and Mali GPUs, with those GPUs' compilers.

Prints each network's registers, spills and occupancy, and with `--kernels` each
kernel's, with the instructions of its main loop. It needs no GPU.
Exits with 1 if a compiler fails or a target is missed.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpu_compilers
import options
import process
import report
from assembly import KINDS
from cases import QUANTIZED_SUFFIX, SUITE_NETWORKS, WIDE_NETWORKS, Case
from gpu_compilers import Adreno, Amd, Compiler, Intel, Mali
from report import Record, Results

# convc's target for each GPU, and its compiler.
GPUS: dict[str, tuple[str, Compiler]] = {
    "gfx1100": ("amd-rdna3", Amd("gfx1100", wave=32, most_waves=16)),
    "gfx1030": ("amd-rdna", Amd("gfx1030", wave=32, most_waves=16)),
    "gfx90a": ("amd-cdna", Amd("gfx90a", wave=64, most_waves=8)),
    "tgllp": ("intel-xe", Intel("tgllp")),
    "dg2": ("intel-arc", Intel("dg2")),
    "adreno-630": ("adreno-6xx", Adreno(630)),
    "adreno-740": ("adreno-7xx", Adreno(740)),
    "mali-g610": ("mali-valhall", Mali("a867")),
}
NETWORKS = [*SUITE_NETWORKS, *WIDE_NETWORKS]
PRECISIONS = ["f32", "f16", "int8"]
# Networks whose products must reach the matrix unit in f16.
MATRIX_NETWORKS, MATRIX_GPUS = ["resnet50", "vit_small_patch16_224"], ["gfx1100", "dg2"]
SELF_TEST = r"[^\n]*\nkernel void\s+check_(?s:.*?)\n}"
# Kernels for one process, which takes seconds to start.
BATCH = 24


def list_kernels(
    model: Path, flags: list[str], args: argparse.Namespace
) -> list[Record]:
    """Returns the name, source, arithmetic and estimated registers of each kernel."""
    with tempfile.TemporaryDirectory() as folder:
        plan, convc = Path(folder, "plan"), args.bin / "convc"
        process.run([convc, "compile", model, "-o", plan, "--dump-dir", folder, *flags])
        flops: Counter[str] = Counter()
        described = json.loads(process.run([convc, "inspect", plan, "--json"]))
        items = {d["kernel"]: d["workgroup_size"] for d in described["dispatches"]}
        for dispatch in described["dispatches"]:
            flops[dispatch["kernel"]] += dispatch["flops"]
        program = next(Path(folder).glob("*-plan.mlir")).read_text()
        estimates = dict(re.findall(r"dispatch @(\w+).*registers = (\d+)", program))
        return [
            {
                "kernel": name,
                "source": Path(folder, f"{name}.cl").read_text(),
                "flops": own,
                "items": items[name],
                "estimate": int(estimates.get(name, 0)),
            }
            for name, own in flops.items()
        ]


def describe(kernels: list[Record], gpu: str, args: argparse.Namespace) -> None:
    """Replaces each kernel's source with its file, and adds what the compiler says."""
    compiler, cache = GPUS[gpu][1], args.work / "gpus" / gpu
    cache.mkdir(parents=True, exist_ok=True)
    root = gpu_compilers.install(compiler, args.tools)
    for kernel in kernels:
        source = kernel.pop("source").replace(kernel["kernel"], "layer")
        source = re.sub(SELF_TEST, "", source)
        file = cache / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.cl"
        file.write_text(source)
        kernel["file"] = str(file)

    def compile_files(files: list[Path]) -> None:
        for file, record in zip(files, compiler.compile(files, root), strict=True):
            file.with_suffix(".json").write_text(json.dumps(record))

    files = {Path(kernel["file"]) for kernel in kernels}
    new = sorted(file for file in files if not file.with_suffix(".json").exists())
    count = min(len(new), max(args.jobs, len(new) // BATCH))
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(compile_files, (new[i::count] for i in range(count))))
    for kernel in kernels:
        kernel |= json.loads(Path(kernel["file"]).with_suffix(".json").read_text())


def list_models(args: argparse.Namespace) -> list[tuple[str, str, Path]]:
    """Returns the name, the precision and the file of each model, once exported."""
    models = []
    for precision in args.precisions:
        suffix = QUANTIZED_SUFFIX if precision == "int8" else ""
        for network in args.networks:
            case = Case(args.work, network + suffix)
            case.export(tolerance=0, threads=args.jobs)
            models.append((network, precision, case.model))
        for file in [] if suffix else args.models:
            name = file.parent.name if file.stem == "model" else file.stem
            models.append((name, precision, file))
    return models


def get_share(kernels: list[Record], key: str, least: float) -> float:
    """Returns the share of the arithmetic in kernels whose `key` reaches `least`."""
    flops = sum(kernel["flops"] for kernel in kernels if kernel[key] >= least)
    return flops / max(1, sum(kernel["flops"] for kernel in kernels))


def format_networks(records: dict[tuple[str, ...], list[Record]]) -> str:
    """Returns a row for each GPU, network and precision."""
    header = ["GPU", "Network", "Precision", "Kernels", "Spilling", "SIMD8"]
    header += ["Most registers", "At half occupancy", "On the matrix unit"]
    rows = [
        [
            *key,
            len(kernels),
            sum(kernel["spills"] > 0 for kernel in kernels),
            sum(map(is_narrow, kernels)),
            max(kernel["registers"] for kernel in kernels),
            f"{get_share(kernels, 'occupancy', 0.5):.0%}",
            f"{get_share(kernels, 'matrix', 1):.0%}",
        ]
        for key, kernels in records.items()
    ]
    return report.table(header, rows)


def is_narrow(kernel: Record) -> bool:
    """Tells whether a kernel has 8 lanes, where it could have had more.

    Arc's matrix unit takes no more, and nor does a work-group of 8.
    """
    return kernel["lanes"] == 8 < kernel["items"] and not kernel["matrix"]


def hold_targets(records: dict[tuple[str, ...], list[Record]]) -> bool:
    """Prints the state of each target, and tells whether none was missed."""
    kernels = [kernel for own in records.values() for kernel in own]
    faults = {
        "No kernel spills": sum(kernel["spills"] > 0 for kernel in kernels),
        "No kernel falls back to SIMD8": sum(map(is_narrow, kernels)),
    }
    for claim, count in faults.items():
        print(report.verdict(claim, not count, f"{count} of {len(kernels)} do"))
    shares = [
        get_share(own, "matrix", 1)
        for (gpu, network, precision), own in records.items()
        if gpu in MATRIX_GPUS and network in MATRIX_NETWORKS and precision == "f16"
    ]
    met = min(shares) >= 0.9 if shares else None
    print(report.verdict("ResNet-50 and ViT are 90% on the matrix unit", met))
    return not any(faults.values()) and met is not False


def main() -> int:
    """Compiles the networks, and prints the tables and the state of the targets."""
    parser = options.parser(__doc__, has_precision=False)
    add = parser.add_argument
    add("--gpus", type=options.subset_of(GPUS), default=list(GPUS))
    add("--networks", type=options.subset_of(NETWORKS), default=NETWORKS)
    add(
        "--models", type=Path, nargs="+", default=[], metavar="FILE", help="more models"
    )
    add("--precisions", type=options.subset_of(PRECISIONS), default=PRECISIONS)
    add("--kernels", action="store_true", help="print a row for each kernel")
    tools = Path.home() / ".cache/convc-compilers"
    add("--tools", type=options.absolute_path, default=tools, metavar="DIR")
    args = options.parse(parser)
    results = Results(args.json, flags=args.flags)
    records: dict[tuple[str, ...], list[Record]] = {}

    def list_own(job: tuple[str, str, str, Path]) -> None:
        gpu, name, precision, model = job
        flags = ["--target", GPUS[gpu][0], *args.flags]
        flags += ["--precision", "f32" if precision == "f32" else "f16"]
        with results.step("planned", gpu, name, precision):
            records[gpu, name, precision] = list_kernels(model, flags, args)

    models = list_models(args)
    for gpu in args.gpus:
        with ThreadPoolExecutor(args.jobs) as pool:
            list(pool.map(list_own, [(gpu, *model) for model in models]))
        own = [kernel for key in records if key[0] == gpu for kernel in records[key]]
        with results.step("compiled", gpu):
            describe(own, gpu, args)
    records = {k: records[k] for k in sorted(records) if not results.failed(k[0])}
    for key, kernels in records.items():
        results.update(key, {"kernels": kernels})

    columns = [
        "kernel",
        "registers",
        "estimate",
        "spills",
        "occupancy",
        "lanes",
        *KINDS,
    ]
    for key, kernels in records.items() if args.kernels else []:
        rows = [[kernel[column] for column in columns] for kernel in kernels]
        print(" ".join(key), report.table(columns, rows), sep="\n\n")
    print(format_networks(records), results.footnotes(), sep="\n")
    failed = any("failure" in record for record in results.records.values())
    return int(not hold_targets(records) or failed)


if __name__ == "__main__":
    sys.exit(main())
