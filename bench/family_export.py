"""Exports one of `family_list.py`, with inputs and ONNX Runtime's outputs for them."""

import argparse
import importlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import nn
from torch.nn import functional

import accuracy
import models
from family_list import FAMILIES, Family, Shape

# What the outputs of the transformers and diffusers libraries are read from.
_FIELDS = ["logits", "pred_boxes", "predicted_depth", "sample", "out"]


class _UNet3d(nn.Module):
    """Three levels of two 3x3x3 layers, with pools down and transposed 2x2x2s up."""

    def __init__(self) -> None:
        super().__init__()
        widths = [16, 32, 64]
        rising = list(pairwise(reversed(widths)))
        self.down = nn.ModuleList(self._level(*p) for p in pairwise([1, *widths]))
        self.up = nn.ModuleList(nn.ConvTranspose3d(*p, 2, stride=2) for p in rising)
        self.merge = nn.ModuleList(self._level(*p) for p in rising)

    @staticmethod
    def _level(inputs: int, outputs: int) -> nn.Module:
        layers: list[nn.Module] = []
        for width in inputs, outputs:
            conv = nn.Conv3d(width, outputs, 3, padding=1)
            layers += [conv, nn.BatchNorm3d(outputs), nn.ReLU()]
        return nn.Sequential(*layers)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](x)]
        for level in self.down[1:]:
            skips.append(level(functional.max_pool3d(skips[-1], 2)))
        x = skips.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skips.pop(), up(x)], dim=1))
        return x


class _Crnn(nn.Module):
    """Convolutions down to one row, and two bidirectional LSTMs along it."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for level, widths in enumerate(pairwise([1, 64, 128, 256, 256, 512])):
            layers += [nn.Conv2d(*widths, 3, padding=1), nn.BatchNorm2d(widths[1])]
            layers += [nn.ReLU(), nn.MaxPool2d((2, 2 if level < 2 else 1))]
        self.features = nn.Sequential(*layers)
        self.recurrence = nn.LSTM(512, 256, num_layers=2, bidirectional=True)
        self.head = nn.Linear(512, 37)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        columns = self.features(x).squeeze(2).permute(2, 0, 1)
        return self.head(self.recurrence(columns)[0])


class _Tensors(nn.Module):
    """Gives any of the libraries' networks a tuple of tensors as its result."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.network(*inputs)
        if isinstance(result, dict):
            fields = [name for name in _FIELDS if name in result]
            return tuple(result[name] for name in fields or ["last_hidden_state"])
        # A list has an estimate from each iteration.
        return (result[-1] if isinstance(result, list) else result,)


def _construct(family: Family) -> nn.Module:
    if family.library == "bench":
        return {"crnn": _Crnn, "unet3d": _UNet3d}[family.network]()
    library: Any = importlib.import_module(family.library)
    if family.library == "timm":
        return library.create_model(family.network, **family.options)
    if family.library == "torchvision":
        return library.models.get_model(family.network, **family.options)
    if family.library == "ultralytics":
        network = library.YOLO(family.network).model
        # This is how its own exporter asks for the detections alone.
        network.model[-1].export, network.model[-1].format = True, "onnx"
        network.model[-1].end2end = True
        return network
    kind = getattr(library, family.network)
    if family.library == "transformers":
        return kind(kind.config_class(**family.options))
    return kind(**family.options)


def _draw(shapes: tuple[Shape, ...], seed: int, batch: int = 1) -> list[torch.Tensor]:
    """Returns inputs of noise, each sample with offsets and blobs of its own."""
    generator = torch.Generator().manual_seed(seed)

    def noise(shape: Shape, side: int) -> torch.Tensor:
        coarse = [min(side, length) for length in shape[2:]]
        values = torch.randn(batch, *shape[1:2], *coarse, generator=generator)
        return functional.interpolate(values, size=shape[2:]) if coarse else values

    return [sum(0.5 * noise(shape, side) for side in (1, 7, 1024)) for shape in shapes]


def build(family: Family, pretrained: bool) -> nn.Module:
    """Returns a network whose every block matters to its outputs."""
    if pretrained:
        kind = getattr(importlib.import_module(family.library), family.network)
        return _Tensors(kind.from_pretrained(family.weights)).eval()
    torch.manual_seed(0)
    network = _Tensors(_construct(family)).eval()
    for name, parameter in network.named_parameters():
        if name.endswith("bias") or parameter.abs().max() > 1e-3:
            continue
        # A scale or a last layer that starts near zero would hide its branch.
        if parameter.squeeze().dim() > 1:
            nn.init.normal_(parameter, std=0.02)
        else:
            parameter.fill_(0.2)
    for norm in models.find_norms(network):
        if norm.affine:
            nn.init.uniform_(norm.bias, 0.5, 1.5)
    models.calibrate(network, *_draw(family.inputs, seed=0, batch=4))
    return network


def emphasise(
    network: nn.Module, inputs: list[torch.Tensor], others: list[torch.Tensor]
) -> None:
    """Adjusts the last layer, if the outputs are nearly the same for both inputs."""
    layers: list[nn.Linear | nn.Conv2d] = []
    hooks = [
        layer.register_forward_hook(lambda own, *_: layers.append(own))
        for layer in network.modules()
        if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None
    ]
    first, second = network(*inputs)[0], network(*others)[0]
    for hook in hooks:
        hook.remove()
    least = accuracy.MIN_SENSITIVITY * max(accuracy.TOLERANCE.values())
    if not layers or accuracy.relative_error(second.numpy(), first.numpy()) >= least:
        return
    last = layers[-1]
    channels = first.movedim(1, -1) if isinstance(last, nn.Conv2d) else first
    if channels.shape[-1] == len(last.bias):
        last.bias -= 0.8 * channels.reshape(-1, len(last.bias)).mean(0)
    # The error measure takes outputs that are this small for zeros.
    if (size := first.square().mean().sqrt()) < 0.02:
        for parameter in last.parameters():
            parameter /= size


def main() -> None:
    """Writes `model.onnx`, its inputs, and then `arrays.npz`, into a folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("exporter", choices=["legacy", "dynamo"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pretrained", action="store_true")
    args = parser.parse_args()
    family, model = FAMILIES[args.family], str(args.folder / "model.onnx")

    torch.set_grad_enabled(False)
    inputs, others = _draw(family.inputs, seed=1), _draw(family.inputs, seed=2)
    network = build(family, args.pretrained)
    if not args.pretrained:
        emphasise(network, inputs, others)
    torch.onnx.export(network, tuple(inputs), model, dynamo=args.exporter == "dynamo")

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [port.name for port in session.get_inputs()]
    for i, x in enumerate(inputs):
        np.save(args.folder / f"input_{i}.npy", x.numpy())
    arrays: dict[str, accuracy.Array] = {}
    for stem, given in ("output", inputs), ("other", others):
        feeds = {name: x.numpy() for name, x in zip(names, given, strict=True)}
        arrays |= {f"{stem}_{i}": y for i, y in enumerate(session.run(None, feeds))}
    np.savez(args.folder / "arrays.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
