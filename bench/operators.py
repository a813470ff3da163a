"""Times the operators beyond convolution and attention, inside their networks.

Prints each one's share of its network, and what YOLO's selection of boxes adds.
Exits with 1 if convc fails or misses a target.
"""

import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx

import families
import options
import report
from family_list import FAMILIES
from report import Record, Results
from toolchain import Toolchain

NETWORKS = [
    *["YOLO26", "YOLOv10", "RT-DETR", "DETR", "DINOv2", "Depth Anything", "RAFT"],
    *["CRNN", "3-D U-Net", "Stable Diffusion U-Net"],
]
OPERATORS = {
    *["TopK", "GatherElements", "GatherND", "ScatterND", "ScatterElements", "OneHot"],
    *["CumSum", "Trilu", "Einsum", "Col2Im", "ArgMax", "GridSample", "Resize", "Mod"],
    *["Sin", "Cos", "IsNaN", "IsInf", "LSTM", "GRU", "RNN"],
}
VOLUME_OPERATORS = {"Conv", "ConvTranspose", "MaxPool"}
PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
MAX_SHARE, MAX_SELECTION_RATIO, RUNS = 0.1, 1.15, 100


def find_raw_head(model: Path) -> str:
    """Returns the concatenation of boxes and scores that the first TopK ranks."""
    nodes = onnx.load(model, load_external_data=False).graph.node
    producers = {output: node for node in nodes for output in node.output}
    node = next(node for node in nodes if node.op_type == "TopK")
    while node.op_type != "Concat":
        node = producers[node.input[0]]
    return node.output[0]


def list_layers(dispatches: list[Record]) -> list[Record]:
    """Returns the dispatches, with each merged one replaced by its layers."""
    return [layer for own in dispatches for layer in own.get("layers", [own])]


def find_shares(dispatches: list[Record], time: float, operators: set[str]) -> Record:
    """Returns each operator's share of the network's `time`, and of its arithmetic.

    A dispatch counts in full for every operator in it, unless it is a product's.
    """
    times: Counter[str] = Counter()
    flops: Counter[str] = Counter()
    for dispatch in dispatches:
        layers = [dispatch["layer"], *dispatch["fused"]]
        kinds = re.findall(r"\((\w+)\)$", "\n".join(layers), re.MULTILINE)
        for kind in operators & set(kinds[:1] if PRODUCTS & set(kinds[:1]) else kinds):
            times[kind] += dispatch["time_us"]
            flops[kind] += dispatch["flops"]
    work = sum(dispatch["flops"] for dispatch in dispatches)
    return {kind: [own / time, flops[kind] / work] for kind, own in times.items()}


def prepare(name: str, folder: Path, toolchain: Toolchain, precision: str) -> Record:
    """Compiles and checks a network, and compiles and builds its raw head."""
    if FAMILIES[name].library == "ultralytics":
        model, plan = folder / "model.onnx", folder / "raw.plan"
        toolchain.compile(model, plan, ["--outputs", find_raw_head(model)])
        toolchain.compute(plan, families.list_inputs(folder))
    return families.check(name, folder, toolchain, precision)


def measure(name: str, folder: Path, toolchain: Toolchain, precision: str) -> Record:
    """Times and profiles one network."""
    inputs, plan = families.list_inputs(folder), folder / f"{precision}.plan"
    described = list_layers(toolchain.inspect(plan)["dispatches"])
    timed = toolchain.profile(plan, inputs, RUNS)
    dispatches = [a | b for a, b in zip(described, list_layers(timed), strict=True)]
    # A merged dispatch takes longer than its layers, by its launch.
    time = sum(dispatch["time_us"] for dispatch in timed)
    is_volume = len(FAMILIES[name].inputs[0]) == 5
    operators = OPERATORS | VOLUME_OPERATORS if is_volume else OPERATORS
    record: Record = {"shares": find_shares(dispatches, time, operators)}
    if FAMILIES[name].library == "ultralytics":
        whole, raw = (
            toolchain.time(p, inputs, RUNS) for p in (plan, folder / "raw.plan")
        )
        record["selection_ms"] = [whole["median_ms"], raw["median_ms"]]
    return record


def hold_targets(records: dict[str, Record]) -> bool:
    """Prints the state of both targets, and tells whether neither was missed."""
    costly = [
        f"{kind} in {name}"
        for name, record in records.items()
        for kind, (time, work) in record["shares"].items()
        if time > MAX_SHARE > work
    ]
    claim = "No operator over a tenth of the time, with less of the arithmetic"
    print(report.verdict(claim, not costly, ", ".join(costly)))
    ratios = {
        name: record["selection_ms"][0] / record["selection_ms"][1]
        for name, record in records.items()
        if "selection_ms" in record
    }
    met = max(ratios.values()) <= MAX_SELECTION_RATIO if ratios else None
    figures = ", ".join(f"{name} {ratio:.2f}x" for name, ratio in ratios.items())
    print(report.verdict("YOLO within 15% of its raw head", met, figures))
    return not costly and met is not False


def main() -> int:
    """Times the networks, and prints the table and the state of the targets."""
    parser = options.parser(__doc__)
    parser.add_argument("--families", type=options.subset_of(FAMILIES))
    parser.set_defaults(families=NETWORKS, exporter="dynamo", pretrained=False)
    args = options.parse(parser)
    toolchain, results = Toolchain(args), Results(args.json, flags=args.flags)
    folders = {}

    def prepare_one(name: str) -> None:
        with results.step("prepared", name) as record:
            folder = families.export(name, args)
            record |= prepare(name, folder, toolchain, args.precision)
            folders[name] = folder

    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(prepare_one, args.families))
    for name, folder in folders.items():
        with results.step("timed", name) as record:
            record |= measure(name, folder, toolchain, args.precision)

    records = {n: results.records[(n,)] for n in args.families if not results.failed(n)}
    rows = [
        [name, kind, f"{time:.0%}", f"{work:.0%}"]
        for name, record in records.items()
        for kind, (time, work) in sorted(record["shares"].items())
    ]
    print(report.table(["Network", "Operator", "Time", "Arithmetic"], rows))
    print(results.footnotes())
    return int(not hold_targets(records) or len(records) < len(args.families))


if __name__ == "__main__":
    sys.exit(main())
