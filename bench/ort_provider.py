"""Times a network through ONNX Runtime's provider against convc.load.

Both times include the copies to and from the device. It then starts the provider
in new processes, from the cache. Exits with 1 if it misses a target on an H100.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import accuracy
import options
import process
import report
from cases import Case, describe_network
from startup import use_caches

MAX_RATIO = 1.1
MAX_START_MS = 1000
ROUNDS = 10
Run = Callable[[], accuracy.Array]


def get_flags(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the options that both sides take."""
    return {"precision": args.precision, "device": args.device}


def open_provider(args: argparse.Namespace, case: Case) -> Run:
    """Returns a call that runs the network, all of it on the provider."""
    import onnxruntime

    import convc

    settings = onnxruntime.SessionOptions()
    settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = convc.onnxruntime.session(case.model, settings, **get_flags(args))
    feed = {"input": np.load(case.input)}
    return lambda: session.run(None, feed)[0]


def start(args: argparse.Namespace, case: Case) -> dict[str, float]:
    """Times this process's imports, and from then on its first result."""
    begin = time.perf_counter()
    import onnxruntime  # noqa: F401

    imported = time.perf_counter()
    output = open_provider(args, case)()
    done = time.perf_counter()
    case.check(output, accuracy.TOLERANCE[args.precision])
    return {"import": 1e3 * (imported - begin), "result": 1e3 * (done - imported)}


def compare(args: argparse.Namespace, case: Case) -> tuple[float, float, str]:
    """Returns the median times of the provider and convc.load, and the device."""
    import convc

    model = convc.load(convc.compile(case.model, **get_flags(args)), device=args.device)
    image = np.load(case.input)
    runs: list[Run] = [open_provider(args, case), lambda: model.run(image)[0]]
    times: list[list[float]] = [[], []]
    # They take turns, so that a drift of the clocks falls on both.
    for _ in range(ROUNDS):
        for run, own in zip(runs, times, strict=True):
            case.check(run(), accuracy.TOLERANCE[args.precision])
            for _ in range(-(-args.runs // ROUNDS)):
                begin = time.perf_counter()
                run()
                own.append(1e3 * (time.perf_counter() - begin))
    return statistics.median(times[0]), statistics.median(times[1]), model.device


def main() -> int:
    """Measures, and prints the table."""
    parser = options.parser(__doc__)
    parser.add_argument("--network", default="resnet50", help="a network's name")
    parser.add_argument("--runs", type=options.positive, default=1000)
    parser.add_argument("--start", action="store_true", help=argparse.SUPPRESS)
    args = options.parse(parser)
    if args.flags:
        parser.error("it takes no flags for convc compile but --precision")
    sys.path.insert(0, str(args.bin.parent / "python"))
    case = Case(args.work, args.network)
    if args.start:
        print(json.dumps(start(args, case)))
        return 0

    case.export(accuracy.TOLERANCE[args.precision], process.CORES)
    with tempfile.TemporaryDirectory() as folder:
        use_caches(Path(folder))
        command = process.script("ort_provider.py", *sys.argv[1:], "--start")
        starts = [json.loads(process.run(command)) for _ in range(3)]
        provider, direct, device = compare(args, case)

    ratio, second = provider / direct, starts[1]["result"]
    rows = [("A run through the provider", provider), ("through convc.load", direct)]
    rows += [
        (f"First result of process {i + 1}", x["result"]) for i, x in enumerate(starts)
    ]
    rows += [("before it, importing ONNX Runtime", starts[-1]["import"])]
    print(report.table(["Step", "ms"], ((name, f"{ms:.3f}") for name, ms in rows)))
    print(f"- Network: {describe_network(case.network)}, {args.precision}")
    print(f"- Device: {device}")
    report.Results(args.json, precision=args.precision).update(
        (case.name,), {"device": device, **dict(rows)}
    )

    applies = case.network == "resnet50" and "H100" in device
    verdicts = [
        (f"within {MAX_RATIO}x of convc.load", ratio <= MAX_RATIO, f"{ratio:.3f}x"),
        (
            f"a second process within {MAX_START_MS} ms",
            second < MAX_START_MS,
            f"{second:.0f} ms",
        ),
    ]
    for claim, met, figure in verdicts:
        print(
            report.verdict(
                f"On an H100, {claim}",
                met if applies else None,
                figure if applies else "",
            )
        )
    return int(applies and not all(met for _, met, _ in verdicts))


if __name__ == "__main__":
    sys.exit(main())
