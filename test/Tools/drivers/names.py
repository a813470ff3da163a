"""Phones' GPUs are told apart, whatever their drivers call them."""

# RUN: env PYTHONPATH=%S/Inputs %python %s %t

import json
from pathlib import Path

from phone import INPUTS, expect, mock, run

OLD = "QUALCOMM Adreno(TM)"


def describe(name, version):
    mock(name=name, version=version)
    return json.loads(run("convc", "devices", "--json"))


built_in = {target["name"]: target for target in describe("x", "x")["targets"]}
for name, version, shown, family in [
    (OLD, "OpenCL 2.0 Adreno(TM) 540", f"{OLD} 540", "adreno"),
    (OLD, "OpenCL 2.0 Adreno(TM) 642L", f"{OLD} 642L", "adreno-6xx"),
    (f"{OLD} 750", "OpenCL 3.0 Adreno(TM) 750", f"{OLD} 750", "adreno-7xx"),
    ("FD740", "OpenCL 3.0", "FD740", "adreno-7xx"),
    ("FD618", "OpenCL 3.0", "FD618", "adreno-6xx"),
    ("Immortalis-G925 MC12", "OpenCL 3.0", "Immortalis-G925 MC12", "mali-valhall"),
    ("Mali-G52 MC2", "OpenCL 2.1", "Mali-G52 MC2", "mali-bifrost"),
    ("Mali-T860", "OpenCL 1.2", "Mali-T860", "mali"),
    ("gfx1103", "OpenCL 2.0", "gfx1103", "amd-rdna3"),
    ("Apple M2", "OpenCL 1.2", "Apple M2", "apple"),
    ("FDX 9", "OpenCL 3.0", "FDX 9", "generic"),
]:
    found = describe(name, version)
    assert found["name"] == shown, found["name"]
    for field in "launch_microseconds", "lanes_per_unit", "bandwidth_gb_s":
        assert found[field] == built_in[family][field], name


def write_database(*devices):
    """Each device is a name, and the algorithm that was fastest on it."""
    key = "f32 1x8x16x16 to 8 window 1x1 planar-input planar-output residuals 1"
    schedule = "#graph.schedule<{}, tile = [4, 1, 1], workgroup = [2, 8, 1]>"
    sections = [
        {
            "device": name,
            "driver": json.loads(run("convc", "devices", "--json"))["devices"][0][
                "driver"
            ],
            "target": {"name": name},
            "layers": {key: {"schedule": schedule.format(algo), "microseconds": 1}},
        }
        for name, algo in devices
    ]
    Path("db.json").write_text(json.dumps({"format_version": 1, "devices": sections}))


COMPILE = ("convc", "compile", INPUTS / "sum.mlir", "-o", "m.plan", "--explain")
COMPILE += ("--storage", "buffer", "--tuning-db", "db.json")
describe(OLD, "OpenCL 2.0 Adreno(TM) 540")
write_database((f"{OLD} 630", "direct"))
expect("no entry of db.json applies", *COMPILE, "--target", "native")
# An entry under the shared name serves until the model has its own.
write_database((OLD, "direct"), (f"{OLD} 630", "pointwise"))
expect("chose direct as tuned", *COMPILE)
write_database((OLD, "direct"), (f"{OLD} 540", "pointwise"))
expect("chose pointwise as tuned", *COMPILE)

# It also serves a profile of the device, and tuning does not hide its entries.
write_database((OLD, "direct"))
Path("phone.json").write_text(run("convc", "devices", "--json"))
expect("chose direct as tuned", *COMPILE, "--target", "phone.json")
TUNE = (*COMPILE, "--precision", "f16", "--tune", "1")
run(*TUNE)
expect("chose direct as tuned", *COMPILE)

# In a new file, two models with one driver each have their own section.
Path("db.json").unlink()
for model in (540, 630):
    describe(OLD, f"OpenCL 2.0 Adreno(TM) {model}")
    run(*TUNE)
sections = json.loads(Path("db.json").read_text())["devices"]
assert [section["device"] for section in sections] == [f"{OLD} 540", f"{OLD} 630"]
