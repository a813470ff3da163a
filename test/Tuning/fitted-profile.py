"""The committed samples reproduce the costs of the H100's profile."""

# RUN: convc fit %root/bench/tuning/samples.json %root/bench/tuning/networks.json \
# RUN:   --target nvidia-sm90 -o %t.json
# RUN: %python %s %t.json %root/lib/Target/Profiles/generic.json \
# RUN:   %root/lib/Target/Profiles/nvidia-sm90.json

import json
import sys
from pathlib import Path

import numpy as np

fitted, generic, own = (json.loads(Path(f).read_text()) for f in sys.argv[1:])
expected = generic["costs"]
for field in "costs", "persistent_costs":
    expected |= own[field]
    for name, cost in fitted[field].items():
        # Another host's logarithm may move the third digit.
        np.testing.assert_allclose(cost, expected[name], rtol=0.01, err_msg=name)
    assert own[field] and own[field].keys() <= fitted[field].keys()
