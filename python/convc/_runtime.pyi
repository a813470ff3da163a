from typing import Any

from numpy.typing import NDArray

__version__: str

# A port's name, type and shape; then its least shape and its steps, if any.
_Port = tuple[str, str, tuple[int, ...], tuple[int, ...], tuple[int, ...]]
# A handle for `run`, the device's name, the inputs and the outputs.
_Variant = tuple[object, str, tuple[_Port, ...], tuple[_Port, ...]]

class Error(RuntimeError): ...

def load(source: bytes, is_path: bool, device: str | None, /) -> tuple[_Variant, ...]:
    """Returns every variant of a plan. `source` is its path or its contents."""

def run(handle: object, inputs: tuple[NDArray[Any], ...], /) -> tuple[_Port, ...]:
    """Returns the outputs' ports. No other thread may use `handle` until `read`."""

def read(handle: object, arrays: tuple[NDArray[Any], ...], /) -> str:
    """Takes the same inputs, and then arrays for the outputs. Returns any warning."""
