"""Exports a PyTorch module to ONNX."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ._runtime import Error

if TYPE_CHECKING:
    from torch.nn import Module


def export(module: "Module", examples: object, path: Path, *, is_dynamic: bool) -> None:
    """Exports `module` for inference, and leaves it as it was.

    With `is_dynamic`, every extent that the module allows to vary stays open.
    """
    # Whoever has a module has imported torch, which takes seconds.
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(module, torch.nn.Module):
        raise TypeError(
            "expected the name of an .onnx, .tflite or .mlir file, or a PyTorch "
            f"module, found {type(module).__name__}; save or export the model first"
        )
    if examples is None:
        raise TypeError("a PyTorch module needs example_inputs, as its forward takes")

    named = dict(examples) if isinstance(examples, Mapping) else {}
    unnamed = tuple(examples) if isinstance(examples, tuple | list) else (examples,)
    if named:
        unnamed = ()
    shapes = None
    if is_dynamic:
        shapes = torch.export.ShapesCollection()
        for tensor in filter(torch.is_tensor, [*unnamed, *named.values()]):
            shapes[tensor] = [torch.export.Dim.AUTO] * tensor.ndim
        shapes = shapes.dynamic_shapes(module, unnamed, named)

    modes = {part: part.training for part in module.modules()}
    try:
        torch.onnx.export(
            module.eval(),
            unnamed,
            path,
            kwargs=named,
            dynamic_shapes=shapes,
            dynamo=True,
            verbose=False,
        )
    except torch.onnx.OnnxExporterError as error:
        raise Error(
            f"PyTorch cannot export the module: {error.__cause__ or error}"
        ) from error
    finally:
        for part, mode in modes.items():
            part.training = mode
