"""Checks that a pretrained network sees the same thing in f16 as in f32.

It classifies real photographs with a plan of each precision, and exits with 1 if
a top class differs from PyTorch's. The photographs come with scikit-image and
scikit-learn, which must be installed, and the weights from the Hugging Face Hub.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import timm.data
import torch
from PIL import Image

import accuracy
import models
import options
import process
import report
from accuracy import Array
from cases import Case
from toolchain import Toolchain


@dataclass(frozen=True)
class Photograph:
    """A file in an installed package, with the credit that the package gives."""

    package: str
    name: str
    credit: str

    def open(self) -> Image.Image:
        """Returns its pixels."""
        with files(self.package).joinpath(self.name).open("rb") as file:
            return Image.open(file).convert("RGB")


PHOTOGRAPHS = [
    Photograph("skimage.data", "astronaut.png", "NASA, public domain"),
    Photograph("skimage.data", "chelsea.png", "Stefan van der Walt, CC0"),
    Photograph("skimage.data", "coffee.png", "Rachel Michetti, CC0"),
    Photograph("skimage.data", "rocket.jpg", "SpaceX, public domain"),
    Photograph("sklearn.datasets.images", "china.jpg", "danielbuechele, CC BY 2.0"),
    Photograph("sklearn.datasets.images", "flower.jpg", "vultilion, CC BY 2.0"),
]
HEADER = ["Photograph", "Credit", "PyTorch", *accuracy.TOLERANCE, "Error in f16"]


def prepare(network: str) -> tuple[list[Array], list[Array]]:
    """Returns each photograph as the network's input, and PyTorch's scores for it."""
    model = models.build(network)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs = [transform(photograph.open())[None] for photograph in PHOTOGRAPHS]
    with torch.no_grad():
        return [x.numpy() for x in inputs], [model(x).numpy() for x in inputs]


def classify(
    args: argparse.Namespace, case: Case, precision: str, inputs: list[Array]
) -> list[Array]:
    """Returns the scores that a plan of `precision` gives each input."""
    toolchain = Toolchain(argparse.Namespace(**vars(args) | {"precision": precision}))
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        plan, file = Path(folder) / "network.plan", Path(folder) / "input.npy"
        toolchain.compile(case.model, plan)
        for image in inputs:
            np.save(file, image)
            output, device = toolchain.run(plan, file)
            scores.append(output)
    process.log(f"ran in {precision} on {device}")
    return scores


def main() -> int:
    """Classifies the photographs, and prints the table."""
    parser = options.parser(__doc__, has_precision=False, has_json=False)
    parser.add_argument("--network", default="timm/resnet18.a1_in1k", help="timm/NAME")
    args = options.parse(parser)
    if not args.network.startswith(models.PRETRAINED_PREFIX):
        parser.error(f"expected a pretrained timm/NAME, found {args.network}")
    case = Case(args.work, args.network)
    try:
        inputs, references = prepare(args.network)
        case.export(accuracy.TOLERANCE["f16"], process.CORES)
        runs = [classify(args, case, name, inputs) for name in accuracy.TOLERANCE]
    except (process.BenchError, ModuleNotFoundError) as error:
        sys.exit(f"error: {error}")

    describe = timm.data.ImageNetInfo().index_to_description
    rows, agreed = [], 0
    for photograph, *scores in zip(PHOTOGRAPHS, references, *runs, strict=True):
        classes = [int(score.argmax()) for score in scores]
        agreed += len(set(classes)) == 1
        names = [describe(index).partition(",")[0] for index in classes]
        distance = accuracy.relative_error(scores[-1], scores[0])
        rows.append([photograph.name, photograph.credit, *names, f"{distance:.1e}"])
    print(report.table(HEADER, rows))
    claim = f"{args.network} has the same top class in f16, f32 and PyTorch"
    print(report.verdict(claim, agreed == len(rows), f"{agreed} of {len(rows)}"))
    return 0 if agreed == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
