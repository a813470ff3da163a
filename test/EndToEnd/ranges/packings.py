# REQUIRES: oclgrind
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/test/Select/packings.mlir
"""Schedules are right on the packings of others."""

import json
import sys
from pathlib import Path

import numpy as np

from programs import call
from ranged import OCLGRIND

weights = np.random.default_rng(0).standard_normal(64 * 64, np.float32) / 8
text = Path(sys.argv[1]).read_text()
text = text.replace("dense<1.0>", f'dense<"0x{weights.tobytes().hex()}">')
text = text.replace(' attributes {convc.target = #convc.target<"nvidia-sm90">}', "")
Path("model.mlir").write_text(text)
profile = {"base": "generic", "matrix_unit": "emulated", "matrix_warpgroups": True}
Path("target.json").write_text(
    json.dumps(profile | {"staging": True, "max_workgroup_size": 256})
)
flags = "--precision", "f16", "--target", "target.json", "--dump-dir", "dump"
done = call(*OCLGRIND, "convc", "verify", "model.mlir", *flags)
assert not done.stderr, done.stderr
assert Path("dump/4-select.mlir").read_text().count("convc.shared_packing") == 5
