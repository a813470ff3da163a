"""An exported network with its input and reference output, cached in a folder."""

import argparse
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import accuracy
import process

SUITE_NETWORKS = {
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "mobilenet_v2": "MobileNetV2",
    "efficientnet_b0": "EfficientNet-B0",
}

# After timm's name for a network, where torchvision has the same name.
TIMM_SUFFIX = "_timm"


@dataclass(frozen=True)
class WideNetwork:
    """A network of the wide set: those that the suite does not resemble."""

    title: str
    group: str
    batches: tuple[int, ...] = (1,)
    size: tuple[int, int] = (224, 224)


WIDE_NETWORKS = {
    "vit_small_patch16_224": WideNetwork("ViT-S/16", "attention", (1, 32)),
    "swin_tiny_patch4_window7_224": WideNetwork("Swin-T", "attention"),
    "mobilevit_s": WideNetwork("MobileViT-S", "attention", size=(256, 256)),
    f"convnext_tiny{TIMM_SUFFIX}": WideNetwork("ConvNeXt-T", "convnext", (1, 32)),
    "unet": WideNetwork("U-Net", "dense", size=(512, 512)),
    "upscaler": WideNetwork("2x upscaler", "dense", size=(540, 960)),
}

# After a network's name, asks for 8-bit weights and activations.
QUANTIZED_SUFFIX = "_int8"


def describe_network(network: str) -> str:
    """Returns a network's name for a table or a chart."""
    if network in WIDE_NETWORKS:
        return WIDE_NETWORKS[network].title
    return SUITE_NETWORKS.get(network, network)


@dataclass(frozen=True)
class Case:
    """Names the files of one network at one batch size."""

    work: Path
    network: str
    batch: int = 1
    exporter: str = "legacy"

    @property
    def name(self) -> str:
        """The stem of the case's files."""
        batch = "" if self.batch == 1 else f"_b{self.batch}"
        exporter = "" if self.exporter == "legacy" else f"_{self.exporter}"
        return self.network.replace("/", "_") + batch + exporter

    def script(self, name: str, *arguments: str) -> list[str]:
        """Returns the command that runs a script on this case; see `parse_case`."""
        own = self.work, self.network, self.batch, self.exporter
        return process.script(name, *own, *arguments)

    def file(self, suffix: str) -> Path:
        """Returns the path of one of the case's files."""
        return self.work / f"{self.name}.{suffix}"

    @property
    def model(self) -> Path:
        """The ONNX file."""
        return self.file("onnx")

    @property
    def input(self) -> Path:
        """The input, as `.npy`."""
        return self.file("input.npy")

    @property
    def reference(self) -> Path:
        """ONNX Runtime's output for `input`, as `.npy`."""
        return self.file("output.npy")

    @property
    def weights(self) -> Path:
        """The network's PyTorch state."""
        return self.file("pt")

    @property
    def summary(self) -> Path:
        """What the export measured. It is written last, so it marks a whole one."""
        return self.file("json")

    def export(self, tolerance: float, threads: int) -> None:
        """Writes the files unless they are cached. Refuses an insensitive model."""
        if not self.summary.exists():
            env = {**os.environ, "OMP_NUM_THREADS": str(threads)}
            process.run(self.script("export.py"), env=env)
        sensitivity = json.loads(self.summary.read_text())["sensitivity"]
        accuracy.check_sensitivity(sensitivity, tolerance)

    def check(self, output: accuracy.Array, tolerance: float) -> float:
        """Returns the error of an output that matches the reference, or raises."""
        return accuracy.check(output, np.load(self.reference), tolerance)


def parse_case(parser: argparse.ArgumentParser) -> tuple[Case, argparse.Namespace]:
    """Parses the command line of `Case.script`. `parser` has the script's options."""
    parser.add_argument("work", type=Path)
    parser.add_argument("network")
    parser.add_argument("batch", type=int)
    parser.add_argument("exporter", choices=["legacy", "dynamo"])
    args = parser.parse_args()
    return Case(args.work, args.network, args.batch, args.exporter), args
