"""Holds convc's int8 against ONNX Runtime's static quantiser, on pretrained networks.

Both are calibrated on crops of some photographs, and judged on crops of others, by
how often they keep the float model's top class. It also times calibrating, and
a search with --max-error. It needs what photographs.py does.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import timm.data
import torch
from torchvision import transforms

import accuracy
import export
import models
import options
import process
import report
from accuracy import Array
from cases import Case
from photographs import PHOTOGRAPHS, Photograph
from toolchain import Toolchain

NETWORKS = [
    "timm/resnet18.a1_in1k",
    "timm/resnet50.a1_in1k",
    "timm/vit_small_patch16_224.augreg_in21k_ft_in1k",
]
# The seconds that ResNet-50 may take on an H100.
TIMED_NETWORK, CALIBRATE_LIMIT, SEARCH_LIMIT = NETWORKS[1], 60, 300
HEADER = ["Network", "convc", "ONNX Runtime", "Their errors", "Calibrating", "Search"]


def crop(network: str, photographs: list[Photograph], count: int) -> list[Array]:
    """Returns seeded crops of each photograph in turn, as the network's inputs."""
    config = timm.data.resolve_model_data_config(models.build(network))
    transform = transforms.Compose(
        [
            transforms.RandomResizedCrop(config["input_size"][1:], scale=(0.15, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize(config["mean"], config["std"]),
        ]
    )
    images = [photograph.open() for photograph in photographs]
    torch.manual_seed(0)
    return [transform(images[i % len(images)])[None].numpy() for i in range(count)]


def run_onnx(model: Path, inputs: list[Array]) -> Array:
    """Returns ONNX Runtime's scores for each input."""
    session = export.open_session(model, is_quantized=True)
    return np.concatenate([session.run(None, {"input": x})[0] for x in inputs])


def judge(scores: Array, reference: Array) -> tuple[int, float]:
    """Returns how many top classes agree, and the error of all the scores."""
    agreed = int((scores.argmax(1) == reference.argmax(1)).sum())
    return agreed, accuracy.relative_error(scores, reference)


def measure(
    args: argparse.Namespace, network: str, folder: Path
) -> tuple[list[str], list[report.Claim]]:
    """Returns a network's row of the table, and the state of its targets."""
    case = Case(args.work, network)
    case.export(accuracy.TOLERANCE["f16"], process.CORES)
    samples = crop(network, PHOTOGRAPHS[::2], args.samples)
    inputs = crop(network, PHOTOGRAPHS[1::2], args.inputs)
    reference = run_onnx(case.model, inputs)

    peer = Path(shutil.copy(case.model, folder / "peer.onnx"))
    export.quantize(peer, samples)
    theirs, their_error = judge(run_onnx(peer, inputs), reference)

    (folder / "samples").mkdir()
    for i, sample in enumerate(samples):
        np.save(folder / "samples" / f"{i:04}.npy", sample)
    toolchain = Toolchain(argparse.Namespace(**vars(args), precision="int8"))
    plan, file = folder / "network.plan", folder / "input.npy"
    flags = ["--calibrate", str(folder / "samples")]
    seconds = toolchain.compile(case.model, plan, flags).seconds
    scores = []
    for image in inputs:
        np.save(file, image)
        output, run = toolchain.start(plan, file)
        scores.append(output)
    ours, our_error = judge(np.concatenate(scores), reference)
    process.log(f"{network} ran on {run['device']}")

    search, times = "", [("calibrating", CALIBRATE_LIMIT, seconds)]
    if args.max_error:
        flags += ["--max-error", str(args.max_error)]
        cost = toolchain.compile(case.model, plan, flags)
        process.log(cost.log.splitlines()[-1])
        search = f"{cost.seconds:.0f}"
        times.append(("searching", SEARCH_LIMIT, cost.seconds))
    errors = f"{our_error:.3f}, {their_error:.3f}"
    claim = f"{network} agrees as often as with ONNX Runtime"
    claims: list[report.Claim] = [(claim, ours >= theirs, f"{ours} against {theirs}")]
    for task, limit, time in times if network == TIMED_NETWORK else []:
        holds = time < limit if "H100" in run["device"] else None
        claims.append((f"On an H100, {task} within {limit} s", holds, f"{time:.0f}"))
    return [network, str(ours), str(theirs), errors, f"{seconds:.0f}", search], claims


def main() -> int:
    """Measures each network, and prints the table."""
    parser = options.parser(__doc__, has_precision=False, has_json=False)
    add = parser.add_argument
    add("--networks", type=lambda text: text.split(","), default=NETWORKS)
    add("--samples", type=options.positive, default=100, help="crops to calibrate on")
    add("--inputs", type=options.positive, default=300, help="crops to judge on")
    add("--max-error", type=float, default=0.05, help="0 for no search")
    args = options.parse(parser)
    measured = []
    for network in args.networks:
        with tempfile.TemporaryDirectory() as folder:
            try:
                measured.append(measure(args, network, Path(folder)))
            except (process.BenchError, ModuleNotFoundError) as error:
                sys.exit(f"error: {error}")

    print(f"Top classes kept, of {args.inputs}, and seconds:\n")
    print(report.table(HEADER, [row for row, _ in measured]))
    return report.hold([claim for _, own in measured for claim in own])


if __name__ == "__main__":
    sys.exit(main())
