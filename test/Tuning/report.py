"""`convc report` tests and times a device, and what it writes is a profile."""

# REQUIRES: opencl
# RUN: env PYTHONPATH=%S/Inputs %python %s %t

import json
from pathlib import Path

from tuning import MODEL, convc, mock

# The benchmark goes on beyond a budget in which no kernel can be built.
log = convc("report", "--runner", "env", "--tune", "0.1", "-o", "report.json")
report = json.loads(Path("report.json").read_text())["report"]
assert report["device"]["name"] in log and not report["failed"], report
assert report["device"]["platform"] and report["device"]["clock_mhz"] > 0, report
assert {kind.split()[1] for kind in report["passed"]} == {"f32", "f16", "int8"}, report
assert any(time["microseconds"] > 0 for time in report["benchmark"].values()), report
convc("compile", MODEL, "-o", "plan", "--target", "report.json")

# The mock computes only zeros. Each failure has what it takes to repeat it.
log = convc("report", *mock()[2:], "--tune", "2", "-o", "wrong.json", status=1)
report = json.loads(Path("wrong.json").read_text())["report"]
assert "0 kernels passed" in log and report["failed"], log
for fault in report["failed"]:
    assert fault["error"] == "its result differs from the host's", fault
    assert "graph.kernel" in fault["kernel"] and "#schedule." in fault["schedule"]

assert "no/such" in convc("report", "-o", "no/such/report.json", status=1)
