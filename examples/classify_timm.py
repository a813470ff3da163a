"""Prints the five likeliest labels of each image, by a pretrained timm model.

pip install timm onnx onnxscript
python classify_timm.py cat.jpg --model resnet18.a1_in1k
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image, ImageOps

import convc


def compile_network(network: torch.nn.Module, shape: tuple[int, ...]) -> bytes:
    """Returns a plan that gives the probability of each class."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.onnx"
        classifier = torch.nn.Sequential(network, torch.nn.Softmax(dim=1)).eval()
        torch.onnx.export(classifier, (torch.zeros(shape),), model, verbose=False)
        return convc.compile(model)


def main() -> None:
    """Classifies the images that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("images", nargs="+", type=Path)
    parser.add_argument("--model", default="resnet18.a1_in1k", help="a name in timm")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="DIR",
        help="write model.plan and labels.txt there, for the example in C",
    )
    arguments = parser.parse_args()
    try:
        images = [
            ImageOps.exif_transpose(Image.open(path)).convert("RGB")
            for path in arguments.images
        ]
    except OSError as error:
        raise SystemExit(f"error: {error}") from None

    network = timm.create_model(arguments.model, pretrained=True, exportable=True)
    subset = timm.data.infer_imagenet_subset(network)
    if subset is None:
        raise SystemExit(f"error: {arguments.model} does not give ImageNet's classes")
    labels = timm.data.ImageNetInfo(subset).label_descriptions()
    config = timm.data.resolve_model_data_config(network)
    prepare = timm.data.create_transform(**config)

    plan = compile_network(network, (1, *config["input_size"]))
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
        (arguments.save / "model.plan").write_bytes(plan)
        (arguments.save / "labels.txt").write_text("\n".join(labels) + "\n")

    model = convc.load(plan)
    for path, image in zip(arguments.images, images, strict=True):
        (probabilities,) = model.run(prepare(image)[None])
        print(f"{path}, on {model.device}:")
        for index in np.argsort(-probabilities[0])[:5]:
            print(f"{probabilities[0, index]:7.1%}  {labels[index]}")


if __name__ == "__main__":
    main()
