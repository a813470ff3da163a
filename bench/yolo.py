"""Exports Ultralytics' detectors, with seeded weights."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import torch

import models


def export(name: str, model: Path, **options: bool) -> Path:
    """Writes `model` unless it is cached, with the `options` of `YOLO.export`."""
    if not model.exists():
        from ultralytics import YOLO

        model.parent.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            network = YOLO(f"{name}.yaml")
            with torch.no_grad():
                models.initialise(network.model)
                models.calibrate(network.model, models.images(name, batch=8, seed=0))
            shutil.move(network.export(format="onnx", simplify=False, **options), model)
    return model
