"""The architectures that `families.py` checks, one for each family."""

from dataclasses import dataclass, field
from typing import Any

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Family:
    """How a library builds one network, and what it takes."""

    task: str
    library: str
    # The library's name for the network, or for its class.
    network: str
    options: dict[str, Any] = field(default_factory=dict)
    inputs: tuple[Shape, ...] = ((1, 3, 224, 224),)
    # Whether it keeps its best few results, whose order a rounding can change.
    ranks: bool = False
    # The hub's name for weights that `--pretrained` loads instead of seeded ones.
    weights: str | None = None


def _square(side: int, count: int = 1) -> tuple[Shape, ...]:
    return ((1, 3, side, side),) * count


def _timm(network: str, side: int = 224) -> Family:
    return Family("Classification", "timm", network, inputs=_square(side))


def _torchvision(network: str) -> Family:
    return Family("Classification", "torchvision", network)


_NO_BACKBONE = {"weights_backbone": None}
_DIFFUSION = {
    "block_out_channels": (64, 128, 256, 256),
    "cross_attention_dim": 768,
    "layers_per_block": 1,
}

FAMILIES = {
    "AlexNet": _torchvision("alexnet"),
    "DenseNet": _torchvision("densenet121"),
    "MNASNet": _torchvision("mnasnet0_5"),
    "MobileNetV2": _torchvision("mobilenet_v2"),
    "MobileNetV3": _torchvision("mobilenet_v3_small"),
    "RegNet": _torchvision("regnet_y_400mf"),
    "ResNet": _torchvision("resnet18"),
    "ResNeXt": _torchvision("resnext50_32x4d"),
    "ShuffleNetV2": _torchvision("shufflenet_v2_x0_5"),
    "SqueezeNet": _torchvision("squeezenet1_1"),
    "BEiT": _timm("beit_base_patch16_224"),
    "CaiT": _timm("cait_xxs24_224"),
    "ConvNeXtV2": _timm("convnextv2_atto"),
    "DeiT": _timm("deit_tiny_distilled_patch16_224"),
    "EdgeNeXt": _timm("edgenext_xx_small", 256),
    "EfficientFormerV2": _timm("efficientformerv2_s0"),
    "EfficientNetV2": _timm("tf_efficientnetv2_b0"),
    "EfficientViT": _timm("efficientvit_b0"),
    "EVA-02": _timm("eva02_tiny_patch14_224"),
    "FastViT": _timm("fastvit_t8", 256),
    "GhostNetV2": _timm("ghostnetv2_100"),
    "LeViT": _timm("levit_128s"),
    "MaxViT": _timm("maxvit_nano_rw_256", 256),
    "MLP-Mixer": _timm("mixer_s16_224"),
    "MobileNetV4": _timm("mobilenetv4_conv_small"),
    "MobileViTV2": _timm("mobilevitv2_050", 256),
    "PoolFormer": _timm("poolformer_s12"),
    "PVTv2": _timm("pvt_v2_b0"),
    # Without its head, whose norm of a few samples magnifies rounding twentyfold.
    "RepViT": Family("Embedding", "timm", "repvit_m0_9", {"num_classes": 0}),
    "SwinV2": _timm("swinv2_tiny_window8_256", 256),
    "XCiT": _timm("xcit_nano_12_p16_224"),
    "CLIP": Family("Embedding", "transformers", "CLIPVisionModel"),
    "DINOv2": Family(
        "Embedding",
        "transformers",
        "Dinov2Model",
        {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518},
        weights="facebook/dinov2-small",
    ),
    "DETR": Family(
        "Detection",
        "transformers",
        "DetrForObjectDetection",
        inputs=_square(320),
        weights="facebook/detr-resnet-50",
    ),
    "RT-DETR": Family(
        "Detection",
        "transformers",
        "RTDetrForObjectDetection",
        {"freeze_backbone_batch_norms": False, "initializer_range": 0.05},
        inputs=_square(320),
        ranks=True,
    ),
    "YOLO26": Family(
        "Detection", "ultralytics", "yolo26n.yaml", inputs=_square(640), ranks=True
    ),
    "YOLOv10": Family(
        "Detection", "ultralytics", "yolov10n.yaml", inputs=_square(640), ranks=True
    ),
    "LR-ASPP": Family(
        "Segmentation", "torchvision", "lraspp_mobilenet_v3_large", _NO_BACKBONE
    ),
    "SegFormer": Family(
        "Segmentation", "transformers", "SegformerForSemanticSegmentation"
    ),
    "3-D U-Net": Family(
        "Segmentation", "bench", "unet3d", inputs=((1, 1, 32, 32, 32),)
    ),
    "Depth Anything": Family(
        "Depth", "transformers", "DepthAnythingForDepthEstimation"
    ),
    "RAFT": Family("Optical flow", "torchvision", "raft_small", inputs=_square(128, 2)),
    "R3D": Family("Video", "torchvision", "r3d_18", inputs=((1, 3, 8, 64, 64),)),
    "CRNN": Family("Text recognition", "bench", "crnn", inputs=((1, 1, 32, 128),)),
    "Stable Diffusion U-Net": Family(
        "Generation",
        "diffusers",
        "UNet2DConditionModel",
        _DIFFUSION,
        ((1, 4, 32, 32), (1,), (1, 77, 768)),
    ),
}
