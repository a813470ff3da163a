"""Runs convc's programs from a test."""

import ctypes
import subprocess

import numpy as np


def call(*command):
    """Returns the finished process. If it fails, raises with what it printed."""
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        printed = (done.stderr or done.stdout)[-1500:]
        raise RuntimeError(f"{words[0]} exited with {done.returncode}: {printed}")
    return done


def run_plan(plan, inputs, count, checker=(), program="convc-run"):
    """Returns the `count` outputs of a plan. Its folder keeps all the arrays.

    A `checker` is a command that runs the program, and prints only faults.
    """
    flags = ["--output-dir", plan.parent]
    for number, array in enumerate(inputs):
        np.save(plan.with_name(f"input_{number}.npy"), array)
        flags += ["--input", plan.with_name(f"input_{number}.npy")]
    done = call(*checker, program, plan, *flags)
    if checker and done.stderr:
        raise RuntimeError(done.stderr[:1500])
    return [np.load(plan.with_name(f"output_{i}.npy")) for i in range(count)]


def rewrite_plan(path, old, new):
    """Replaces text of a plan's kernels with as much other text, and its checksum."""
    plan = path.read_bytes()
    assert old in plan and len(old) == len(new)
    plan = plan.replace(old, new)[:-8]
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    xxh64.restype = ctypes.c_uint64
    path.write_bytes(plan + xxh64(plan, len(plan), 0).to_bytes(8, "little"))
