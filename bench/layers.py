"""Times single layers: fully connected ones, 3x3 by each algorithm, and large ones.

Exits with 1 if an output is wrong or a target is missed.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import accuracy
import layer_models
import options
import report
from layer_models import LayerModel
from process import BenchError
from report import Record, Results
from toolchain import Toolchain

FULLY_CONNECTED = "fc"
CONVOLUTIONS = {"conv28": (128, 28), "conv14": (256, 14)}
# The batch, channels, size and filter of each, and its least TFLOP/s in f16.
LARGE = {"conv256": ((32, 256, 28, 3), 500), "product": ((1, 4096, 64, 1), 600)}
WINOGRAD = ["winograd-2", "winograd-4"]
OTHER_ALGORITHMS = ["direct", "implicit-gemm"]
MIN_INT4_SPEED_UP = 2.5
MAX_WEIGHT_SHARE = {"int8": 0.36, "int4": 0.23}


@dataclass(frozen=True)
class Trial:
    """One model compiled one way."""

    layer: str
    variant: str
    # "bare" is the layer alone; "inner" has a neighbour on each side.
    form: str
    source: LayerModel
    flags: list[str]

    @property
    def key(self) -> tuple[str, str, str]:
        """Names the trial's record."""
        return self.layer, self.variant, self.form

    @property
    def plan(self) -> Path:
        """The compiled model."""
        return self.source.model.with_name("_".join(self.key) + ".plan")


def make_trials(layer: str, work: Path) -> list[Trial]:
    """Writes a layer's models, and returns the ways to compile them."""
    trials = []
    if layer == FULLY_CONNECTED:
        block = ["--weight-block", str(layer_models.WEIGHT_BLOCK)]
        for kind, source in layer_models.fully_connected(work, 4096, 16384).items():
            flags = [] if kind == "float" else ["--weights", kind, *block]
            trials.append(Trial(layer, kind, "bare", source, flags))
        return trials
    if layer in LARGE:
        batch, channels, size, side = LARGE[layer][0]
        source = layer_models.convolution(
            work, batch, channels, size, neighbours=True, side=side
        )
        # That keeps it from fusing with its neighbours.
        return [
            Trial(
                layer,
                "implicit-gemm",
                "inner",
                source,
                ["--conv-algo", "implicit-gemm"],
            )
        ]
    for form in ("inner", "bare"):
        source = layer_models.convolution(
            work, 32, *CONVOLUTIONS[layer], neighbours=form == "inner"
        )
        for algo in OTHER_ALGORITHMS + WINOGRAD:
            trials.append(Trial(layer, algo, form, source, ["--conv-algo", algo]))
    return trials


def prepare(trial: Trial, toolchain: Toolchain, tolerance: float) -> Record:
    """Compiles a trial, and checks its output and that it got its algorithm."""
    toolchain.compile(trial.source.model, trial.plan, trial.flags)
    description = toolchain.inspect(trial.plan)
    algos = [dispatch["algo"] for dispatch in description["dispatches"]]
    if trial.layer in CONVOLUTIONS and trial.variant not in algos:
        raise BenchError(f"asked for {trial.variant}, but the plan has {algos}")
    output, device = toolchain.run(trial.plan, trial.source.input)
    return {
        "error": accuracy.check(output, trial.source.reference, tolerance),
        "device": device,
        "weight_bytes": description["weight_bytes"],
    }


def measure(trial: Trial, toolchain: Toolchain, runs: int) -> Record:
    """Times a bare layer's whole model, or an inner layer's own dispatches."""
    if trial.form == "bare":
        timing = toolchain.time(trial.plan, trial.source.input, runs)
        return {"time_us": timing["median_ms"] * 1000}
    dispatches = toolchain.profile(trial.plan, trial.source.input, runs)
    own = [d["time_us"] for d in dispatches if layer_models.TIMED_NODE in d["layer"]]
    if not own:
        raise BenchError("no dispatch of the profile names the layer")
    return {"time_us": sum(own), "dispatches_us": own}


def format_table(trials: list[Trial], results: Results) -> str:
    """Returns one line for each trial."""
    rows = []
    for trial in trials:
        record = results.records[trial.key]
        cells = ["failed"]
        if "failure" not in record:
            cells = [f"{record['time_us']:.1f}", f"{record['error']:.1e}"]
            cells.append(f"{record['weight_bytes'] / 1e6:.1f}")
        rows.append([*trial.key, *cells])
    return report.table(["Layer", "Variant", "Form", "us", "Error", "Weights MB"], rows)


def judge(layer: str, results: Results) -> list[tuple[str, bool, float]]:
    """Returns each of a layer's targets, whether it is met, and the figure."""
    records = results.records
    if layer in LARGE:
        (batch, channels, size, side), least = LARGE[layer]
        flops = 2 * batch * (channels * size * side) ** 2
        rate = flops / records[layer, "implicit-gemm", "inner"]["time_us"] / 1e6
        return [(f"{layer}: at least {least} TFLOP/s", rate >= least, rate)]
    if layer in CONVOLUTIONS:
        other, winograd = (
            min(records[layer, algo, "inner"]["time_us"] for algo in algos)
            for algos in (OTHER_ALGORITHMS, WINOGRAD)
        )
        claim = f"{layer}: Winograd beats the best other schedule"
        return [(claim, winograd < other, other / winograd)]
    floats = records[layer, "float", "bare"]
    ratio = floats["time_us"] / records[layer, "int4", "bare"]["time_us"]
    claim = f"{layer}: int4 is at least {MIN_INT4_SPEED_UP}x as fast as f32"
    targets = [(claim, ratio >= MIN_INT4_SPEED_UP, ratio)]
    for kind, limit in MAX_WEIGHT_SHARE.items():
        share = records[layer, kind, "bare"]["weight_bytes"] / floats["weight_bytes"]
        claim = f"{layer}: {kind} weights take at most {limit} of the f32 bytes"
        targets.append((claim, share <= limit, share))
    return targets


def main() -> int:
    """Runs the trials, and prints the table and the state of the targets."""
    layers = [FULLY_CONNECTED, *CONVOLUTIONS, *LARGE]
    parser = options.parser(__doc__)
    add = parser.add_argument
    add("--layers", type=options.subset_of(layers), default=layers, help="fc,conv28,..")
    add("--runs", type=options.positive, default=100, help="timed runs for each median")
    args = options.parse(parser)
    toolchain = Toolchain(args)
    results = Results(args.json, precision=args.precision, flags=args.flags)

    def prepare_one(trial: Trial) -> None:
        with results.step("prepared", *trial.key) as record:
            record |= prepare(trial, toolchain, accuracy.TOLERANCE[args.precision])

    with ThreadPoolExecutor(args.jobs) as pool:
        made = pool.map(lambda layer: make_trials(layer, args.work), args.layers)
        trials = [trial for group in made for trial in group]
        list(pool.map(prepare_one, trials))
    for trial in trials:
        if not results.failed(*trial.key):
            with results.step("timed", *trial.key) as record:
                record |= measure(trial, toolchain, args.runs)

    print(format_table(trials, results))
    print(results.footnotes())
    broken = {trial.layer for trial in trials if results.failed(*trial.key)}
    passed = not broken
    for layer in args.layers:
        precision = "f16" if layer in LARGE else "f32"
        if layer in broken or args.precision != precision:
            print(report.verdict(f"{layer}: the {precision} targets", None))
            continue
        for claim, met, ratio in judge(layer, results):
            print(report.verdict(claim, met, f"{ratio:.3f}"))
            passed = passed and met
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
