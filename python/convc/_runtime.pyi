from typing import Any

from numpy.typing import NDArray

__version__: str

# A port's name, type and shape.
_Port = tuple[str, str, tuple[int, ...]]
# A handle for `run`, the device's name, the inputs and the outputs.
_Variant = tuple[object, str, tuple[_Port, ...], tuple[_Port, ...]]

class Error(RuntimeError): ...

def load(source: bytes, is_path: bool, device: str | None, /) -> tuple[_Variant, ...]:
    """Returns every variant of a plan. `source` is its path or its contents."""

def run(handle: object, arrays: tuple[NDArray[Any], ...], /) -> str:
    """Takes the inputs, and then arrays for the outputs. Returns any warning."""
