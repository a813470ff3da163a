"""Builds the benchmarks' networks in PyTorch, with weights that keep a signal alive.

Under torchvision's default initialisation the output of a deep network hardly
depends on its input, so a wrong kernel could pass. Calibrated batch norm cures
that, but makes a random network chaotic: it magnifies rounding until no f16
implementation is within tolerance. Damping cures that in turn.
"""

from collections.abc import Iterator

import torch
import torchvision
from torch import nn
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torchvision.models import (
    convnext,
    efficientnet,
    mobilenetv2,
    mobilenetv3,
    regnet,
    resnet,
)

import wide_models
from cases import WIDE_NETWORKS

PRETRAINED_PREFIX = "timm/"

_OPTIONS: dict[str, dict[str, object]] = {
    "inception_v3": {"aux_logits": False, "init_weights": False},
    "deeplabv3_resnet50": {"weights_backbone": None},
}


class _Segmentation(nn.Module):
    """Gives a segmentation network, which returns a dictionary, a tensor result."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.network(image)["out"]


def images(network: str, batch: int, seed: int) -> torch.Tensor:
    """Returns random inputs for a network.

    Each has its own colour, contrast and blobs. Images of plain noise would all
    look alike after global pooling.
    """
    size = (299, 299) if network == "inception_v3" else (224, 224)
    if network in WIDE_NETWORKS:
        size = WIDE_NETWORKS[network].size
    generator = torch.Generator().manual_seed(seed)

    def noise(height: int, width: int) -> torch.Tensor:
        values = torch.randn(batch, 3, height, width, generator=generator)
        return functional.interpolate(values, size=size)

    blobs = 0.6 * noise(1, 1) + 0.5 * noise(7, 7)
    return blobs + 0.5 * noise(1, 1).abs() * noise(*size)


def find_norms(module: nn.Module) -> list[_BatchNorm]:
    """Returns the batch norms within `module`."""
    return [m for m in module.modules() if isinstance(m, _BatchNorm)]


def _residual_branches(model: nn.Module) -> Iterator[nn.Module]:
    inverted = (
        mobilenetv2.InvertedResidual,
        mobilenetv3.InvertedResidual,
        efficientnet.MBConv,
    )
    for block in model.modules():
        if isinstance(block, resnet.BasicBlock):
            yield block.bn2
        elif isinstance(block, resnet.Bottleneck):
            yield block.bn3
        elif isinstance(block, regnet.BottleneckTransform) or (
            isinstance(block, inverted) and block.use_res_connect
        ):
            yield block


def initialise(model: nn.Module) -> None:
    """Draws the parameters that default to constants, so that each one matters."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            nn.init.uniform_(module.weight, 0.8, 1.2)
            nn.init.uniform_(module.bias, 0.5, 1.5)
        elif isinstance(module, nn.LayerNorm):
            nn.init.uniform_(module.weight, 0.8, 1.2)
            nn.init.normal_(module.bias, std=0.1)
        elif isinstance(module, nn.Conv2d | nn.Linear) and module.weight.requires_grad:
            nn.init.kaiming_normal_(module.weight)
            if module.bias is not None:
                nn.init.normal_(module.bias, std=0.1)
        elif isinstance(module, convnext.CNBlock):
            # The default, 1e-6, would hide every block's branch from the check.
            nn.init.uniform_(module.layer_scale, 0.1, 0.3)
    for branch in _residual_branches(model):
        for parameter in find_norms(branch)[-1].parameters():
            parameter.mul_(0.25)


def calibrate(model: nn.Module, *sample: torch.Tensor) -> None:
    """Sets each batch norm's statistics to those that `sample` produces."""
    norms = find_norms(model)
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        model(*sample)
    model.eval()


def architecture(network: str) -> nn.Module:
    """Returns a network in inference mode, and uncalibrated."""
    if network in WIDE_NETWORKS:
        return wide_models.architecture(network).eval()
    model = torchvision.models.get_model(network, **_OPTIONS.get(network, {}))
    return (_Segmentation(model) if network.startswith("deeplab") else model).eval()


def build(network: str) -> nn.Module:
    """Returns a seeded network, or downloads a pretrained `timm/NAME`."""
    if network.startswith(PRETRAINED_PREFIX):
        import timm

        name = network.removeprefix(PRETRAINED_PREFIX)
        return timm.create_model(name, pretrained=True).eval()
    model = architecture(network)
    torch.manual_seed(0)
    with torch.no_grad():
        initialise(model)
        if network in WIDE_NETWORKS:
            wide_models.initialise(model)
        calibrate(model, images(network, batch=8, seed=0))
    return model
