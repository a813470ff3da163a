"""Drives the bundled compiler."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import overload

import numpy as np

from . import _programs
from ._runtime import Error

FileName = str | os.PathLike[str]
Option = FileName | float | Sequence["Option"] | Mapping[str, "Option"] | None


def _spell(name: str, value: object) -> list[str]:
    """Returns the text for each use of the flag `name`."""
    if isinstance(value, Mapping):
        pairs = [f"{key}={text}" for key in value for text in _spell(name, value[key])]
        # One --variant holds the shapes of all inputs.
        return [",".join(pairs)] if name == "variant" else pairs
    if isinstance(value, os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, np.ndarray):
        return _spell(name, value.tolist())
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [str(value)]
    if value and all(isinstance(extent, Integral) for extent in value):
        return ["x".join(map(str, value))]
    return [text for item in value for text in _spell(name, item)]


def _run(model: FileName, output: FileName, options: Mapping[str, Option]) -> bytes:
    """Returns the compiler's standard output, which is the plan if `output` is "-"."""
    values = options.get("input_value")
    if not isinstance(values, Mapping):
        return _call(model, output, options)
    with tempfile.TemporaryDirectory() as folder:
        texts: dict[str, Option] = {}
        for name, value in values.items():
            texts[name] = int(value) if isinstance(value, bool) else value
            if np.asarray(value).ndim > 0:
                file = texts[name] = Path(folder, f"{len(texts)}.npy")
                np.save(file, np.asarray(value))
        return _call(model, output, {**options, "input_value": texts})


def _call(model: FileName, output: FileName, options: Mapping[str, Option]) -> bytes:
    command = [str(_programs.find("convc")), "compile", f"-o={output}"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            command.append(flag)
        elif value is not None and value is not False:
            command += [f"{flag}={text}" for text in _spell(name, value)]
    # An absolute path cannot be taken for a flag.
    command.append(str(Path(model).absolute()))

    # Unlike subprocess.run, this lets an interrupted tuner save its database.
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe) as process:
        plan, log = process.communicate()
    messages = log.decode(errors="replace")
    if process.returncode != 0:
        raise Error(
            messages.strip().removeprefix("error: ")
            or f"the compiler ended with status {process.returncode}"
        )
    print(messages, end="", file=sys.stderr)
    return plan


@overload
def compile(model: FileName, output: None = None, **options: Option) -> bytes: ...
@overload
def compile(model: FileName, output: FileName, **options: Option) -> Path: ...
def compile(
    model: FileName, output: FileName | None = None, **options: Option
) -> bytes | Path:
    """Compiles an .onnx, .tflite or .mlir file.

    Writes the plan to `output` and returns that path, or else returns the plan's
    bytes. `load` takes either. Each option is a flag of `convc compile`, as in
    `precision="f16"` or `input_shape={"image": (1, 3, 224, 224)}`.
    """
    if not isinstance(model, str | os.PathLike):
        raise TypeError(
            "expected the name of an .onnx, .tflite or .mlir file, found "
            f"{type(model).__name__}; save or export the model first"
        )
    if output is None:
        return _run(model, "-", options)
    _run(model, Path(output).absolute(), options)
    return Path(output)
