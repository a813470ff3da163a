"""Times kernels inside whole networks, as samples for `convc fit`.

Each plan is compiled with the target's costs and estimates scaled at random, so it
takes other schedules and fusions, but only such as the cost model finds plausible.
Its profile gives a time for each kernel, with the caches as the network leaves them.
No output is checked. Plans run side by side, which a kernel's median mostly hides.
"""

import argparse
import json
import math
import random
import re
import statistics
import sys
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import options
import process

_PROFILES = Path(__file__).resolve().parent.parent / "lib" / "Target" / "Profiles"
_KERNEL = re.compile(
    r"^ {4}%\S+ = graph\.kernel\(.*?\)( half)? : \((.*?)\) -> (.*?) schedule (.*?) \{$"
    r"((?:\n {4}\^.*|\n {6}.*)*)",
    re.MULTILINE,
)
_CONSTANT = re.compile(r"graph\.constant dense\w*<.*> : (tensor<.*?([fi])\d+[,>])")

# What meeting at a counter costs, of a launch, as in Target::getPersistent.
_LAYER_SHARE = 0.25

Profile = dict[str, Any]


def load_profile(name: str) -> Profile:
    """Returns a built-in profile or a file, with all that its bases give it."""
    path = Path(name) if name.endswith(".json") else _PROFILES / f"{name}.json"
    own = json.loads(path.read_text())
    if name == "generic":
        return own
    base = load_profile(own.pop("base", "generic"))
    for key in "costs", "persistent_costs":
        own[key] = base[key] | own.get(key, {})
    return base | own


def perturb(profile: Profile, seed: int, spread: float) -> Profile:
    """Scales each cost and estimate at random, but no count of registers."""
    rng = random.Random(seed)
    scales = {
        key: 1 if "registers" in key else math.exp(rng.gauss(0, spread))
        for key in profile["costs"]
    }
    jitter = {"jitter": 3 * spread * rng.uniform(0.5, 1)}
    return (
        profile
        | jitter
        | {
            name: {key: cost * scales[key] for key, cost in profile[name].items()}
            for name in ("costs", "persistent_costs")
        }
    )


def list_kernels(module: str) -> list[tuple[str, str]]:
    """Returns each kernel as a function with constants of zero, and its schedule."""
    kernels = []
    for half, inputs, results, schedule, body in _KERNEL.findall(module):
        body = _CONSTANT.sub(
            lambda m: f"graph.constant dense<{'0.0' if m[2] == 'f' else 0}> : {m[1]}",
            body,
        )
        # Equal kernels get equal names.
        names = {
            n: f"%v{i}" for i, n in enumerate(dict.fromkeys(re.findall(r"%\w+", body)))
        }
        body = " ".join(names.get(word, word) for word in re.split(r"(%\w+)", body))
        types = re.findall(r"tensor<.*?>>", inputs)
        arguments = {f"%x{i}": own for i, own in enumerate(types)}
        parameters = ", ".join(f"{name}: {own}" for name, own in arguments.items())
        count = results.count("tensor<")
        text = (
            f"func.func @kernel({parameters}) -> {results} {{"
            f" %y:{count} = graph.kernel({', '.join(arguments)}){half}"
            f" : ({inputs}) -> {results} {{ {body} }}"
            f" return {', '.join(f'%y#{i}' for i in range(count))}"
            f" : {results.strip('()')} }}"
        )
        kernels.append((" ".join(text.split()), schedule))
    return kernels


def count_dispatches(schedule: str) -> int:
    """Returns the dispatches of a kernel, on a target that splits no launch."""
    if schedule.startswith("#schedule.winograd") and "fused = true" not in schedule:
        slices = re.search(r"slices = (\d+)", schedule)
        return 3 * int(slices[1] if slices else 1)
    return 2 if schedule.startswith("#schedule.split_k") else 1


class Sampler:
    """The times so far, by kernel and whether it was a layer, and by schedule."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.profile = load_profile(args.target)
        self.device = ""
        self.times: dict[tuple[str, bool], dict[str, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._turn = threading.Lock()

    def sample(self, model: Path, seed: int) -> None:
        """Compiles and times one plan."""
        args = self.args
        device = ["--device", args.device] if args.device else []
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            plan, target, times = (folder / f for f in ("plan", "t.json", "p.json"))
            spread = args.spread if seed else 0
            target.write_text(json.dumps(perturb(self.profile, seed, spread)))
            flags = ["--precision", args.precision, "--target", target, *args.flags]
            flags += ["--dump-dir", folder, "-o", plan]
            process.run([args.bin / "convc", "compile", model, *flags])
            kernels = list_kernels((folder / "4-select.mlir").read_text())
            run = [args.bin / "convc-run", plan, *device, "--json", "--bench", "60"]
            self.device = json.loads(process.run([*run, "--profile", times]))["device"]
            dispatches = json.loads(times.read_text())["dispatches"]
        with self._turn:
            self._add(kernels, dispatches)
        total = sum(own["time_us"] for own in dispatches) / 1000
        process.log(f"{model.stem} {seed}: {total:.4f} ms")

    def _add(self, kernels: list[tuple[str, str]], dispatches: list[Any]) -> None:
        launch = self.profile["launch_microseconds"] / 2
        layers = []
        for own in dispatches:
            # Like the tuner, this charges a dispatch with half of a launch. A layer's
            # time includes its wait, unless it is the first, or overlaps another.
            if "layers" not in own:
                layers.append((False, own["time_us"] + launch))
            for i, layer in enumerate(own.get("layers", [])):
                wait = launch * _LAYER_SHARE
                layers.append((True, max(layer["time_us"] + (0 if i else wait), wait)))
        if sum(count_dispatches(schedule) for _, schedule in kernels) != len(layers):
            return
        for kernel, schedule in kernels:
            count = count_dispatches(schedule)
            own, layers = layers[:count], layers[count:]
            if len({merged for merged, _ in own}) == 1:
                self.times[kernel, own[0][0]][schedule].append(sum(t for _, t in own))

    def write(self, path: Path) -> None:
        """Writes a tuning database whose keys match no kernel."""
        entries: dict[str, Any] = {}
        for (kernel, is_layer), times in self.times.items():
            samples = {s: round(statistics.median_low(t), 2) for s, t in times.items()}
            best = min(samples, key=samples.__getitem__)
            entries[f"sample {len(entries)}"] = {
                "schedule": best,
                "microseconds": samples[best],
                "kernel": kernel,
                "persistent": is_layer,
                "samples": samples,
            }
        target = {"base": "generic", "name": self.device}
        section = {"device": self.device, "driver": "", "target": target}
        database = {"format_version": 2, "devices": [section | {"layers": entries}]}
        path.write_text(json.dumps(database, indent=1) + "\n")


def main() -> int:
    """Samples the models, and writes the database."""
    parser = options.parser(__doc__, has_json=False)
    add = parser.add_argument
    add("--models", type=Path, nargs="+", required=True, metavar="FILE")
    add("--target", required=True, help="a built-in profile, or a .json file")
    add("--plans", type=options.positive, default=10, help="for each model")
    add("--seed", type=int, default=0, help="of the first plan; 0 scales no cost")
    add("--spread", type=float, default=0.35, help="of the logarithms of the scales")
    add("-o", dest="output", type=Path, required=True, help="the database to write")
    args = options.parse(parser)
    sampler = Sampler(args)
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = [
            pool.submit(sampler.sample, model, args.seed + i)
            for i in range(args.plans)
            for model in args.models
        ]
    sampler.write(args.output)
    errors = [error for run in runs if (error := run.exception())]
    for error in errors:
        process.log(f"error: {error}")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
