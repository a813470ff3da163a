"""Ctrl-C ends the workers and keeps what was found."""

# RUN: env PYTHONPATH=%S/Inputs %python %s %t

import fcntl
import os
import signal
import time
from pathlib import Path

from tuning import check_replay, finish, mock, read_entries, read_layers, start

tuner = start(*mock("--log", "workers"), seconds=40)
assert "interrupted" in finish(tuner, interrupt_at="2/2 kernels")
for process in Path("workers").read_text().split():
    status = Path(f"/proc/{process}/status")
    assert not status.exists() or "zombie" in status.read_text()
assert len(read_layers()) == 2
check_replay("--weights", "int8")

# Layers that share a launch keep the cost model's choices, until a race says otherwise.
Path("db.json").unlink()
Path("merged.json").write_text('{"counters": "emulated"}')
tuner = start("--target", "merged.json", *mock())
finish(tuner, interrupt_at="2/2 kernels")
assert [
    e["faster_untuned"] for e in read_entries().values() if "faster_untuned" in e
] == [True]

# Once tuning is over, a signal ends convc again: here, while it waits to write a plan.
reader, full = os.pipe()
os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
tuner = start(*mock(), plan="-", database="late.json", seconds=1, stdout=full)
while not Path("late.json").exists():
    assert tuner.poll() is None, tuner.stderr.read()
    time.sleep(0.1)
for _ in range(300):
    tuner.terminate()
    if tuner.poll() is not None:
        break
    time.sleep(0.1)
tuner.kill()
assert tuner.wait() == -signal.SIGTERM, tuner.stderr.read()
