"""Fuzzes one reader from FOLDER/corpus, and saves any finding in FOLDER."""

import argparse
import resource
import signal
import sys

import psutil

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reader")
parser.add_argument("folder")
parser.add_argument(
    "--runs", type=int, default=1000, help="this many inputs, from a fixed seed"
)
parser.add_argument(
    "--cpu-seconds", type=float, help="instead, this long from a fresh seed"
)
options, flags = parser.parse_known_args()

fuzzer = psutil.Popen(
    [
        f"fuzz-{options.reader}",
        f"{options.folder}/corpus",
        f"-artifact_prefix={options.folder}/",
        *([] if options.cpu_seconds else [f"-runs={options.runs}", "-seed=1"]),
        "-close_fd_mask=2",
        # A context grows without leaking. Leaks are still reported at the exit.
        "-detect_leaks=0",
        "-max_len=16384",
        "-print_final_stats=1",
        "-rss_limit_mb=4096",
        "-timeout=60",
        *flags,
    ]
)
while True:
    try:
        status = fuzzer.wait(timeout=1)
        break
    except psutil.TimeoutExpired:
        # libFuzzer's own limit is on the wall clock, which a busy machine stretches.
        if options.cpu_seconds and sum(fuzzer.cpu_times()[:2]) >= options.cpu_seconds:
            fuzzer.send_signal(signal.SIGUSR1)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(
    f"{options.reader}: status {status}, {used.ru_utime + used.ru_stime:.0f} s of CPU"
)
sys.exit(status != 0)
