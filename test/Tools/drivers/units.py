"""A matrix unit or a dot product that no hardware has run is tried before it is used."""

# RUN: env PYTHONPATH=%S/Inputs:%root/test/Inputs %python %s %t

import json
from pathlib import Path

from phone import INPUTS, expect, mock, run

from programs import rewrite_plan

COMPILE = ("convc", "compile", INPUTS / "products.mlir", "-o", "plan")
COMPILE += ("--precision", "f16")


def list_features():
    return json.loads(run("convc", "inspect", "plan", "--json"))["features"]


# Another device refuses the plan by name.
for target, feature in [
    ("amd-rdna3", "amd_wmma"),
    ("amd-cdna", "amd_mfma"),
    ("intel-arc", "cl_intel_subgroup_matrix_multiply_accumulate"),
]:
    run(*COMPILE, "--target", target)
    expect(feature, "convc-run", "plan", "--bench", "1", status=1)

# A unit that takes the sign of an unsigned byte fails the test at load.
fragments = {
    "matrix_sums": "m8 N8",
    "matrix_inputs": "m8 K8",
    "matrix_weights": "k8 N8",
}
Path("unit.json").write_text(
    json.dumps({"matrix_unit": "emulated", "async_copy": ""} | fragments)
)
small = ("convc", "compile", INPUTS / "sum.mlir", *COMPILE[3:])
run(*small, "--target", "unit.json", "--conv-algo", "implicit-gemm")
run("convc-run", "plan", "--bench", "1")
rewrite_plan(Path("plan"), b"as_uchar4(a)", b"as_char4 (a)")
wrong = 'a wrong result in a small test of the plan\'s "matrix_unit"'
expect(wrong, "convc-run", "plan", "--bench", "1", status=1)

# This driver builds neither, whatever it is called.
mock(
    name="gfx1100", version="OpenCL 2.0", extensions="cl_qcom_dot_product8 cl_khr_fp16"
)
log = run(*COMPILE)
assert "without its matrix unit" in log and "without its dot product" in log, log
assert not {"amd_wmma", "cl_qcom_dot_product8"} & set(list_features())
# Tuning does not bring them back, and nor does its database.
for flags in ["--tune", "1"], []:
    run(*COMPILE, "--tuning-db", "db.json", *flags)
    assert not {"amd_wmma", "cl_qcom_dot_product8"} & set(list_features())
