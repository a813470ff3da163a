"""Holds an output to a tolerance, as a whole and in each element."""

import numpy as np

from conv_reference import relative_error

TOLERANCES = {"f32": 1e-4, "f16": 2e-2}


def get_scale(values, floor=0.01):
    """Returns the root mean square of `values`, or at least `floor`."""
    return max(float(np.sqrt(np.mean(np.square(values, dtype=float)))), floor)


def get_bounds(expected, tolerance, floor=0.01):
    """Returns the error that each element may have.

    Storing an element rounds it in proportion to its own size. The terms that were
    added to make it are rounded in proportion to theirs, however much they cancel,
    and the tensor's scale stands for that. Neither part grows with the number of
    elements, as a norm's allowance for a single one does.
    """
    return tolerance * (np.abs(expected) + get_scale(expected, floor))


def find_mismatch(found, expected, tolerance, floor=0.01):
    """Returns what is wrong with `found`, or None. Integers must be equal."""
    if found.shape != expected.shape:
        return f"has the shape {found.shape}, and not {expected.shape}"
    if expected.dtype.kind == "f" and expected.size > 0:
        error = relative_error(found.astype(float), expected.astype(float))
        if not error <= tolerance:
            return f"has an error of {error:.3g}"
        wrong = np.abs(found - expected) > get_bounds(expected, tolerance, floor)
    else:
        wrong = found != expected
    if not wrong.any():
        return None
    at = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"has {wrong.sum()} wrong elements: {found[at]} at {at}, and not {expected[at]}"
    )
