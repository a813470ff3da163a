"""The error measure and the tolerances that every benchmark holds outputs to."""

import math

import numpy as np
from numpy.typing import NDArray

from process import BenchError

Array = NDArray[np.float32]

TOLERANCE = {"f32": 1e-4, "f16": 2e-2}

# Two inputs must give references this many tolerances apart.
MIN_SENSITIVITY = 5


def relative_error(output: Array, reference: Array) -> float:
    """Returns the relative L2 error, which is infinite if `output` has a NaN."""
    if output.shape != reference.shape:
        raise BenchError(f"expected shape {reference.shape}, found {output.shape}")
    exact = reference.astype(np.float64)
    # The floor keeps an output that is nearly all zeros from magnifying rounding.
    scale = max(float(np.linalg.norm(exact)), 0.01 * math.sqrt(exact.size))
    error = float(np.linalg.norm(output - exact)) / scale
    return math.inf if math.isnan(error) else error


def check(output: Array, reference: Array, tolerance: float) -> float:
    """Returns the error of an output that is within `tolerance`, or raises."""
    error = relative_error(output, reference)
    if error > tolerance:
        raise BenchError(f"wrong output: error {error:.2e} exceeds {tolerance:.0e}")
    return error


def check_sensitivity(difference: float, tolerance: float) -> None:
    """Raises if the `difference` that another input makes is near `tolerance`."""
    if difference < MIN_SENSITIVITY * tolerance:
        raise BenchError(
            f"two inputs give outputs that differ by only {difference:.2e}, "
            f"too little for a tolerance of {tolerance:.0e} to mean anything"
        )
