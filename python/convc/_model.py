"""Runs a plan on arrays in the host's memory."""

import functools
import math
import os
import warnings
from dataclasses import dataclass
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
    """An input or an output of a model."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def _ports(rows: "tuple[_runtime._Port, ...]") -> tuple[Port, ...]:
    return tuple(Port(name, np.dtype(dtype), shape) for name, dtype, shape in rows)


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
        self.inputs: tuple[Port, ...] = _ports(inputs)
        self.outputs: tuple[Port, ...] = _ports(outputs)
        self._variants = {
            tuple(port.shape for port in _ports(inputs)): (handle, _ports(outputs))
            for handle, _, inputs, outputs in variants
        }

    def run(self, /, *arrays: Array, **named: Array) -> list[NDArray[Any]]:
        """Returns the outputs in graph order, as new arrays.

        Unnamed arrays go, in graph order, to the inputs that are not named. Threads
        may share a model, and take turns.
        """
        refuse_fork()
        inputs = self._arrange(arrays, named)
        shapes = tuple(array.shape for array in inputs)
        # Where no variant fits, the nearest one says what is wrong.
        nearest = shapes if shapes in self._variants else self._nearest(shapes)
        handle, ports = self._variants[nearest]
        outputs = [np.empty(port.shape, port.dtype) for port in ports]
        if warning := _runtime.run(handle, (*inputs, *outputs)):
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

    def _nearest(self, shapes: Shapes) -> Shapes:
        """Returns the variant whose inputs are nearest in size to `shapes`."""
        sizes = list(map(math.prod, shapes))
        return min(
            self._variants,
            key=lambda variant: math.dist(sizes, map(math.prod, variant)),
        )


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
