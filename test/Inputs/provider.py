"""Runs a model through the execution provider, and sees what ran where."""

import contextlib
import json
import os
import re
import tempfile
from pathlib import Path

import onnxruntime

import convc

PROFILES = tempfile.TemporaryDirectory()


def make_options():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Without VNNI, the CPU provider's default int8 kernels saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return options


def open_on_cpu(model):
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model, make_options(), providers=providers)


class Traced:
    """A session on the provider, with all that the provider has logged."""

    def __init__(self, model, **options):
        self.log = ""
        own = make_options()
        own.log_severity_level = 1
        own.enable_profiling = True
        own.profile_file_prefix = f"{PROFILES.name}/profile"
        with self.record():
            self.session = convc.onnxruntime.session(model, own, **options)

    @contextlib.contextmanager
    def record(self):
        saved = os.dup(2)
        with tempfile.TemporaryFile("w+", errors="replace") as file:
            os.dup2(file.fileno(), 2)
            onnxruntime.set_default_logger_severity(1)
            try:
                yield
            finally:
                onnxruntime.set_default_logger_severity(4)
                os.dup2(saved, 2)
                os.close(saved)
                file.seek(0)
                self.log += file.read()

    def run(self, inputs):
        with self.record():
            return self.session.run(None, inputs)

    def count_plans(self):
        """Returns how many plans have been made ready on the device."""
        return len(re.findall(r"Provider\] .*: \d+ dispatches on ", self.log))

    def get_warnings(self):
        return re.findall(r"\[W:.*ConvcExecutionProvider\] (.*)", self.log)

    def finish(self):
        """Returns the operators of the nodes that ran, with "convc" for a subgraph."""
        with self.record():
            events = json.loads(Path(self.session.end_profiling()).read_text())
        nodes = {x["name"]: x["args"] for x in events if x["cat"] == "Node"}
        return [
            "convc" if x["provider"] == convc.onnxruntime.PROVIDER else x["op_name"]
            for x in nodes.values()
        ]
