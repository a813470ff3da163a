"""What the tuner's tests share. Each runs in an empty folder of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).parent
# The mock worker runs nothing, so its model has weights of zero.
MODEL = Path("zeros.mlir")
NO_DEVICE = {
    **os.environ,
    "OCL_ICD_VENDORS": "/nonexistent",
    "OCL_ICD_FILENAMES": "",
    "CONVC_DEVICE": "",
}
SECONDS_TO_WAIT = 120

shutil.rmtree(sys.argv[1], ignore_errors=True)
os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
MODEL.write_text(
    re.sub("dense<.*?>", "dense<0.0>", (INPUTS / "layers.mlir").read_text())
)


def convc(*arguments, status=0, env=None):
    """Returns what convc printed, on both streams."""
    command = ["convc", *map(str, arguments)]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env=env,
        timeout=SECONDS_TO_WAIT,
        check=False,
    )
    assert result.returncode == status, (command, result.returncode, result.stderr)
    return result.stdout + result.stderr


def mock(*flags):
    """Returns the flags that tune through the mock worker."""
    return [
        "--weights",
        "int8",
        "--runner",
        " ".join([sys.executable, str(INPUTS / "mock_worker.py"), *flags]),
    ]


def start(
    *flags, model=MODEL, plan="tuned.plan", database="db.json", seconds=100, **streams
):
    """Starts a tuner in a process group of its own, as a shell does."""
    command = [
        "convc",
        "compile",
        model,
        "-o",
        plan,
        "--tuning-db",
        database,
        "--tune",
        str(seconds),
        *flags,
    ]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **streams
    )


def finish(tuner, interrupt_at=None):
    """Returns a tuner's log. Presses Ctrl-C at a line that has `interrupt_at`."""
    log = ""
    for line in tuner.stderr:
        log += line
        if interrupt_at and interrupt_at in line:
            os.killpg(tuner.pid, signal.SIGINT)
            interrupt_at = None
    assert tuner.wait() == 0 and not interrupt_at, log
    return log


def read_entries(database="db.json"):
    (device,) = json.loads(Path(database).read_text())["devices"]
    return device["layers"]


def read_layers(database="db.json"):
    """Returns the entries, without those of whole networks."""
    entries = read_entries(database).items()
    return {key: entry for key, entry in entries if not key.startswith("network ")}


def get_algorithms(plan="tuned.plan"):
    return [
        dispatch["algo"]
        for dispatch in json.loads(convc("inspect", "--json", plan))["dispatches"]
    ]


def check_replay(*flags, model=MODEL):
    """Checks that the database alone, with no device, reproduces the tuned plan."""
    convc(
        "compile",
        model,
        "-o",
        "replayed.plan",
        "--tuning-db",
        "db.json",
        *flags,
        env=NO_DEVICE,
    )
    assert Path("replayed.plan").read_bytes() == Path("tuned.plan").read_bytes()
