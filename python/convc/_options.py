"""Keyword arguments as the values of `convc compile`'s flags."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

FileName = str | os.PathLike[str]
Option = FileName | float | Sequence["Option"] | Mapping[str, "Option"] | None


def _spell_length(length: object) -> str:
    if not isinstance(length, range):
        return str(length)
    last = length[-1] if length else length.stop - 1
    return f"{length.start}..{last}/{length.step}"


def spell(name: str, value: object) -> list[str]:
    """Returns the text for each use of the flag `name`."""
    if isinstance(value, Mapping):
        pairs = [f"{key}={text}" for key in value for text in spell(name, value[key])]
        # One --variant holds the shapes of all inputs.
        return [",".join(pairs)] if name == "variant" else pairs
    if isinstance(value, os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, np.ndarray):
        return spell(name, value.tolist())
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [str(value)]
    if value and all(isinstance(extent, Integral | range) for extent in value):
        return ["x".join(map(_spell_length, value))]
    return [text for item in value for text in spell(name, item)]
