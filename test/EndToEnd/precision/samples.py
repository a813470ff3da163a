# REQUIRES: opencl
# RUN: %python %s
"""A folder of samples works as users save it, and a bad file is named."""

import numpy as np

from calibrated import Calibrated, conv
from onnx_graph import Graph

g = Graph()
one = Calibrated(g, conv(g, g.input(4, 8, 3, 3), 8, 8), count=2)
flags = "--precision", "int8", *one.calibrate
one.compile(*flags)
plan = one.plan.read_bytes()

# Doubles in another order, single items of the batch, and other files change nothing.
items = np.concatenate([sample["input0"] for sample in one.drawn])[:, None]
for file in list(one.samples.iterdir()):
    file.unlink()
assert f"'{one.samples}' is empty of samples" in one.refuse(*flags)
for i, item in enumerate(items):
    np.save(one.samples / f"é {i}.npy", np.asfortranarray(item.astype(">f8")))
(one.samples / "._0.npy").write_text("macOS")
(one.samples / "labels.txt").write_text("cat")
one.compile(*flags)
assert one.plan.read_bytes() == plan
assert "cannot read the folder" in one.refuse("--calibrate", one.folder / "none")

bad, item = one.samples / "ö.npy", items[0]
for array, cause in [
    (item[0], "expected float32 1x8x3x3, found float32 8x3x3"),
    (item.astype(np.uint8), "found uint8"),
    (np.where(item == item.flat[5], np.nan, item), "element 5 of 'input0' is NaN"),
    (item * np.inf, "is infinite"),
]:
    np.save(bad, array)
    error = one.refuse(*flags)
    assert str(bad) in error and cause in error, error

g = Graph()
x, y = g.input(1, 8, 3, 3), g.input(1, 8, 1, 1)
two = Calibrated(g, conv(g, g.node("Add", x, y), 8, 8), count=2)
bad, sample = two.samples / "z.npz", two.draw()
np.savez(bad, **sample)
whole = bad.read_bytes()
for contents, cause in [
    (whole[:200], "not an archive"),
    (whole[:300] + b"\xff" + whole[301:], "damaged"),
]:
    bad.write_bytes(contents)
    error = two.refuse(*two.calibrate)
    assert str(bad) in error and cause in error, error
np.savez(bad, *sample.values())
assert f"'{bad}' has no array 'input0'" in two.refuse(*two.calibrate)
bad.unlink()
np.save(two.samples / "z.npy", sample[x])
assert "z.npy' holds one array, and the model has 2" in two.refuse(*two.calibrate)
