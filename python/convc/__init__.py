"""Compiles convolutional networks into OpenCL kernels, and runs them.

plan = convc.compile("model.onnx")
(scores,) = convc.load(plan).run(image)
"""

from . import onnxruntime
from ._compiler import compile
from ._model import Model, Port, load
from ._runtime import Error, __version__

__all__ = ["Error", "Model", "Port", "__version__", "compile", "load", "onnxruntime"]
