"""Drives the bundled compiler."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np

from . import _programs, _torch
from ._options import FileName, Option, spell
from ._runtime import Error

if TYPE_CHECKING:
    from torch.nn import Module


def _run(model: FileName, output: FileName, options: Mapping[str, Option]) -> bytes:
    """Returns the compiler's standard output, which is the plan if `output` is "-"."""
    values = options.get("input_value")
    if not isinstance(values, Mapping):
        return _call(model, output, options)
    with tempfile.TemporaryDirectory() as folder:
        texts: dict[str, Option] = {}
        for name, value in values.items():
            texts[name] = int(value) if isinstance(value, bool | np.bool_) else value
            if np.asarray(value).ndim > 0:
                file = texts[name] = Path(folder, f"{len(texts)}.npy")
                np.save(file, np.asarray(value))
        return _call(model, output, {**options, "input_value": texts})


def _call(model: FileName, output: FileName, options: Mapping[str, Option]) -> bytes:
    command = [str(_programs.find("bin/convc")), "compile", f"-o={output}"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            command.append(flag)
        elif value is not None and value is not False:
            command += [f"{flag}={text}" for text in spell(name, value)]
    # An absolute path cannot be taken for a flag.
    command.append(str(Path(model).absolute()))

    # Unlike subprocess.run, this lets an interrupted tuner save its database.
    with tempfile.TemporaryFile() as plan:
        with subprocess.Popen(command, stdout=plan, stderr=subprocess.PIPE) as process:
            errors = _relay(process.stderr or ())
        if process.returncode != 0:
            raise Error(
                errors or f"the compiler ended with status {process.returncode}"
            )
        plan.seek(0)
        return plan.read()


def _relay(log: Iterable[bytes]) -> str:
    """Prints remarks and progress as they come. Returns all from the first error on."""
    errors = ""
    for line in (raw.decode(errors="replace") for raw in log):
        if errors or line.startswith(("error: ", "convc: ")):
            errors += line
        else:
            print(line, end="", file=sys.stderr)
    return errors.strip().removeprefix("error: ")


@overload
def compile(
    model: "FileName | Module",
    output: None = None,
    *,
    example_inputs: object = None,
    **options: Option,
) -> bytes: ...
@overload
def compile(
    model: "FileName | Module",
    output: FileName,
    *,
    example_inputs: object = None,
    **options: Option,
) -> Path: ...
def compile(
    model: "FileName | Module",
    output: FileName | None = None,
    *,
    example_inputs: object = None,
    **options: Option,
) -> bytes | Path:
    """Compiles an .onnx, .tflite or .mlir file, or a PyTorch module.

    Writes the plan to `output` and returns that path, or else returns the plan's
    bytes. `load` takes either. Each option is a flag of `convc compile`, as in
    `precision="f16"` or `input_shape={"image": (1, 3, 224, 224)}`.

    A module needs `example_inputs`: a tensor, a tuple of its arguments, or a
    dictionary of them by name.
    """
    if not isinstance(model, str | os.PathLike):
        with tempfile.TemporaryDirectory() as folder:
            exported = Path(folder, f"{type(model).__name__}.onnx")
            is_dynamic = any(
                options.get(x) is not None for x in ("input_shape", "variant")
            )
            _torch.export(model, example_inputs, exported, is_dynamic=is_dynamic)
            return compile(exported, output, **options)
    if example_inputs is not None:
        raise TypeError(
            "example_inputs is for a PyTorch module; a file takes input_shape"
        )
    if output is None:
        return _run(model, "-", options)
    _run(model, Path(output).absolute(), options)
    return Path(output)
