"""Counts the results that `lit -o FILE` wrote. Usage: count_results.py FILE"""

import json
import os
import platform
import sys
from collections import Counter
from pathlib import Path

# A test that a filter left out is not counted; any other code is a failure.
OUTCOMES = {
    "PASS": "passed",
    "UNSUPPORTED": "skipped",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
    "EXCLUDED": "excluded",
}
# What lit says of a test, before the features that it lacks.
LACKS = "Test requires the following unavailable features: "

# The only skips that are allowed: those of tests that lack nothing but these
# features of test/lit.cfg.py. utils/test.sh installs all the others.
OPTIONAL_FEATURES = {
    # These run on request.
    "long": True,
    # Only those need these.
    "torch": True,
    "zig": True,
    # The models are not in the repository, but a folder that is named must exist.
    "shared-models": "CONVC_MODELS" not in os.environ,
    # Intel has no runtime for other processors.
    "intel-opencl": platform.machine() != "x86_64",
}


def is_allowed(reason: str) -> bool:
    """Returns whether a test may be skipped for `reason`."""
    features = reason.removeprefix(LACKS).strip().split(", ")
    return all(OPTIONAL_FEATURES.get(feature) for feature in features)


def main() -> int:
    """Prints the counts. Returns 1 if a test failed, or none passed."""
    path = Path(sys.argv[1])
    if not path.exists():
        sys.exit("error: lit ran no tests")
    counts: Counter[str] = Counter()
    for test in json.loads(path.read_text())["tests"]:
        outcome = OUTCOMES.get(test["code"], "failed")
        reason = test.get("output", "").strip()
        if outcome == "skipped" and not is_allowed(reason):
            print(f"error: {test['name']} may not be skipped: {reason or test['code']}")
            outcome = "failed"
        counts[outcome] += 1
    print(", ".join(f"{counts[x]} {x}" for x in ("passed", "failed", "skipped")))
    return int(counts["failed"] > 0 or counts["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main())
