"""The speed targets of docs/performance.md, and whether results meet them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

import report
from cases import SUITE_NETWORKS, WIDE_NETWORKS, Case
from networks import OTHER_NETWORKS
from report import Results

# In f16: a row, a figure of its record, and the most that it may be.
HALF_LIMITS = [
    ("mobilenet_v2", "dispatches", 30),
    ("resnet18", "dispatches", 6),
    ("resnet50", "median_ms", 0.2),
    ("resnet50_b32", "median_ms", 1.05),
]


@dataclass(frozen=True)
class Target:
    """Bounds on one figure of convc's speed-ups over the contender `other`."""

    claim: str
    cases: list[Case]
    other: str
    summarize: Callable[[list[float]], float]
    least: float = 0
    most: float = math.inf

    def hold(self, results: Results, ours: str) -> bool:
        """Prints the target's state, and tells whether it was not missed."""
        ratios = [
            ratio
            for case in self.cases
            if (ratio := results.speed_up(case.name, ours, self.other))
            # Without tuning, a row would be compared with itself.
            and not (self.other == "convc" and results.lacks_tuning(case.name, ours))
        ]
        if not ratios:
            print(report.verdict(self.claim, None))
            return True
        figure = self.summarize(ratios)
        met = self.least <= figure <= self.most
        print(
            report.verdict(self.claim, met, f"{figure:.2f}x, over {len(ratios)} rows")
        )
        return met


def list_targets(
    cases: list[Case], ours: str, precision: str, backend: str | None
) -> list[Target]:
    """Returns the targets that compare `ours` with another contender."""
    suite = [case for case in cases if case.network in SUITE_NETWORKS]
    unfitted = [case for case in cases if case.network in OTHER_NETWORKS]
    resnet = [case for case in suite if case.network == "resnet50"]
    mean = geometric_mean
    if backend == "gles":
        claim = "OpenGL ES within 1.5x of OpenCL, in geometric mean"
        target = Target(claim, suite, "opencl", lambda r: 1 / mean(r), most=1.5)
        # In f16 OpenCL has the matrix unit, which no shader can reach.
        return [target] if precision == "f32" else []
    if precision == "f16":
        peer = "torch.compile"
        targets = [
            Target("Every row ahead of eager PyTorch", suite, "eager", min, least=1),
            Target(f"1.9x {peer}, in geometric mean", suite, peer, mean, least=1.9),
            Target(f"1.25x {peer} on every row", suite, peer, min, least=1.25),
        ]
        near = Target("Untuned within 5% of tuned", suite, "convc", mean, most=1.05)
        return [*targets, near] if ours == "tuned" else targets
    targets = [Target("ResNet-50 beats MNN", resnet, "mnn", min, least=1)]
    if ours == "tuned":
        targets += [
            Target("3x MNN, in geometric mean", suite, "mnn", mean, least=3),
            Target("1.5x MNN on every row", suite, "mnn", min, least=1.5),
            Target("No row behind torch.compile", suite, "torch.compile", min, least=1),
            Target("Untuned within 25% of tuned", suite, "convc", mean, most=1.25),
            Target("The same on other networks", unfitted, "convc", mean, most=1.25),
        ]
    return targets


def list_wide_targets(cases: list[Case]) -> list[Target]:
    """Returns the targets of untuned convc in f16, on the wide rows among `cases`."""
    wide = [case for case in cases if case.network in WIDE_NETWORKS]
    claims: list[tuple[str | None, str, Callable[[list[float]], float], float]] = [
        (None, "The wide set 1.4x {}, in geometric mean", geometric_mean, 1.4),
        (None, "No wide row behind {}", min, 1),
        ("convnext", "Every ConvNeXt row 1.1x {}", min, 1.1),
    ]
    peer = "torch.compile"
    return [
        Target(f"{claim.format(peer)}, untuned", rows, peer, summarize, least)
        for group, claim, summarize, least in claims
        if (
            rows := [c for c in wide if group in (None, WIDE_NETWORKS[c.network].group)]
        )
    ]


def hold_half_targets(results: Results, ours: str) -> bool:
    """Prints the state of the f16 targets that are no ratio to a peer."""
    verdicts = []
    for name, key, limit in HALF_LIMITS:
        found = results.records.get((name, ours), {}).get(key)
        verdicts.append(found <= limit if found else None)
        claim = f"{name}: {key} at most {limit}"
        print(report.verdict(claim, verdicts[-1], f"{found:.3g}" if found else ""))
    return False not in verdicts


def hold_targets(
    results: Results, cases: list[Case], ours: str, precision: str, backend: str | None
) -> bool:
    """Prints the state of each speed target, and tells whether none was missed."""
    half = precision == "f16" and backend != "gles"
    passed = not half or hold_half_targets(results, ours)
    for target in list_targets(cases, ours, precision, backend):
        passed &= target.hold(results, ours)
    for target in list_wide_targets(cases) if half else []:
        passed &= target.hold(results, "convc")
    return passed
