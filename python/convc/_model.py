"""Runs a plan on arrays in the host's memory."""

import functools
import math
import os
import threading
import warnings
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _runtime

Shapes = tuple[tuple[int, ...], ...]


class SupportsDLPack(Protocol):
    def __dlpack__(self, /, *, stream: None = None) -> object: ...


Array = ArrayLike | SupportsDLPack


@dataclass(frozen=True)
class Port:
    """An input or an output of a model, with its largest shape."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    # The lengths of each axis, in an input that has a range of shapes.
    ranges: tuple[range, ...] = ()


def _port(row: "_runtime._Port") -> Port:
    name, dtype, shape, least, steps = row
    ends = (length + 1 for length in shape)
    return Port(name, np.dtype(dtype), shape, tuple(map(range, least, ends, steps)))


@dataclass(frozen=True)
class _Variant:
    handle: object
    inputs: tuple[Port, ...]
    turn: threading.Lock = field(default_factory=threading.Lock)

    def measure(self, shapes: Shapes) -> tuple[bool, float]:
        """Returns whether it refuses `shapes`, and how far their sizes are off."""
        refuses = any(
            shape != port.shape
            and not (
                len(shape) == len(port.ranges) > 0
                and all(map(range.__contains__, port.ranges, shape))
            )
            for port, shape in zip(self.inputs, shapes, strict=True)
        )
        sizes = (math.prod(port.shape) for port in self.inputs)
        return refuses, math.dist(map(math.prod, shapes), sizes)


def _dense(name: str, value: Array) -> NDArray[Any]:
    """Returns `value` in row-major order and the host's byte order.

    An array that is so already is not copied.
    """
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(cast(Any, value))
    array = np.asarray(value)
    if array.dtype.kind == "b":
        # A model's boolean input is a uint8 port.
        array = array.view(np.uint8)
    if array.dtype.kind not in "fiu" or array.itemsize > 8:
        raise ValueError(
            f"input '{name}': expected floats or integers of up to 64 bits, found "
            f"{array.dtype}; convert it with array.astype"
        )
    return np.require(array, array.dtype.newbyteorder("="), ["C", "ALIGNED"])


@functools.cache
def _first_process() -> int:
    return os.getpid()


def refuse_fork() -> None:
    """A driver's threads do not survive a fork, so a child would wait for ever."""
    if _first_process() != os.getpid():
        raise _runtime.Error(
            "OpenCL cannot be used in a fork of a process that has used it; "
            "start workers with multiprocessing.get_context('spawn')"
        )


class Model:
    """A plan that is ready to run on a device. `load` makes one.

    In a plan of several input shapes, `inputs` and `outputs` describe the first.
    """

    def __init__(self, variants: "tuple[_runtime._Variant, ...]") -> None:
        _, device, inputs, outputs = variants[0]
        self.device: str = device
        self.inputs: tuple[Port, ...] = tuple(map(_port, inputs))
        self.outputs: tuple[Port, ...] = tuple(map(_port, outputs))
        self._variants = [
            _Variant(handle, tuple(map(_port, inputs)))
            for handle, _, inputs, _ in variants
        ]

    def run(self, /, *arrays: Array, **named: Array) -> list[NDArray[Any]]:
        """Returns the outputs in graph order, as new arrays.

        Unnamed arrays go, in graph order, to the inputs that are not named. Threads
        may share a model, and take turns.
        """
        refuse_fork()
        inputs = self._arrange(arrays, named)
        shapes = tuple(array.shape for array in inputs)
        # Where no variant fits, the nearest one says what is wrong.
        variant = self._variants[0]
        if len(self._variants) > 1:
            variant = min(self._variants, key=lambda own: own.measure(shapes))
        with variant.turn:
            ports = _runtime.run(variant.handle, tuple(inputs))
            outputs = [np.empty(shape, dtype) for _, dtype, shape, _, _ in ports]
            warning = _runtime.read(variant.handle, (*inputs, *outputs))
        if warning:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return outputs

    def _arrange(
        self, arrays: tuple[Array, ...], named: dict[str, Array]
    ) -> list[NDArray[Any]]:
        """Returns an array for each input, in graph order."""
        names = [port.name for port in self.inputs]
        gaps = sum(name not in named for name in names)
        if len(arrays) != gaps or not named.keys() <= set(names):
            raise TypeError(
                f"expected one array for each of {names}, found {len(arrays)} unnamed"
                + (f" and {list(named)}" if named else "")
            )
        rest = iter(arrays)
        return [_dense(n, named[n] if n in named else next(rest)) for n in names]


def load(plan: str | os.PathLike[str] | bytes, *, device: str | None = None) -> Model:
    """Builds a plan's kernels on a device. `plan` is a file's name or its contents.

    `device` is "gpu", "cpu", an index from `convc devices`, or part of a name. The
    default is $CONVC_DEVICE, or else a GPU, or else any device.
    """
    refuse_fork()
    selector = None if device is None else str(device)
    if isinstance(plan, bytes | bytearray | memoryview):
        return Model(_runtime.load(bytes(plan), False, selector))
    return Model(_runtime.load(os.fsencode(plan), True, selector))
