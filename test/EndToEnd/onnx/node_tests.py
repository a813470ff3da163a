# REQUIRES: opencl
# RUN: %python %s
"""Runs the node tests that the onnx package ships.

Those that fail must be the ones that docs/operators.md lists. All are imported, but
only every eighth is run unless `--all` is given.
"""

import argparse
import collections
import fnmatch
import re
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

from onnx_graph import run

DOCUMENT = Path(__file__).parents[3] / "docs/operators.md"
TRAINING = re.compile("training|adagrad|adam|momentum")
# Random numbers, sequences, and shapes that depend on data.
OTHER_OPERATORS = re.compile(
    "Bernoulli|Random|Sequence(?!$)|ToSequence|FromSequence|Optional|"
    "Compress|ImageDecoder|NonMaxSuppression|NonZero|Unique"
)
OTHER_TYPES = re.compile("STRING|FLOAT8|FLOAT4|UNDEFINED")
# The type that convc holds each of these in.
HELD = {
    "bool": "uint8",
    "bfloat16": "float32",
    "float64": "float32",
    "int2": "int8",
    "int4": "int8",
    "int16": "int32",
    "uint2": "uint8",
    "uint4": "uint8",
    "uint16": "int32",
    "uint32": "int64",
    "uint64": "int64",
}
CASES_PER_PLAN = 40


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list
    outputs: list


def list_operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from list_operators(attribute.g)


def load_case(folder):
    """Returns None for a test that is out of scope."""
    model = onnx.load(folder / "model.onnx")
    ports = [*model.graph.input, *model.graph.output]
    types = [TensorProto.DataType.Name(x.type.tensor_type.elem_type) for x in ports]
    if (
        TRAINING.search(folder.name)
        or any(map(OTHER_OPERATORS.search, list_operators(model.graph)))
        or any(map(OTHER_TYPES.search, types))
    ):
        return None

    def load(stem, count):
        paths = (folder / f"test_data_set_0/{stem}_{i}.pb" for i in range(count))
        return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]

    inputs = load("input", len(model.graph.input))
    name = folder.name.removeprefix("test_")
    return Case(name, model, inputs, load("output", len(model.graph.output)))


def fix_inputs(case, is_fixed):
    """Returns `case` with initialisers in place of some inputs."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    del model.graph.input[:]
    inputs = []
    for index, array in enumerate(case.inputs):
        port = case.model.graph.input[index]
        if array.size == 0 or is_fixed(index, array):
            model.graph.initializer.append(numpy_helper.from_array(array, port.name))
        else:
            model.graph.input.append(port)
            inputs.append(array)
    return Case(case.name, model, inputs, case.outputs)


def import_case(case):
    """Returns the case with the inputs that decide shapes fixed, or the error."""
    for is_fixed in (
        lambda index, array: False,
        lambda index, array: index > 0 and array.dtype.kind != "f" and array.ndim < 2,
        lambda index, array: index > 0 and array.ndim < 2,
        lambda index, array: array.ndim < 2,
    ):
        fixed = fix_inputs(case, is_fixed)
        command = ["convc-translate", "--import-onnx"]
        data = fixed.model.SerializeToString()
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode == 0:
            return fixed
        assert done.returncode == 1 and b"error: " in done.stderr, (case.name, done)
    return done.stderr.decode().partition("error: ")[2].splitlines()[0]


def hold(array):
    return array.astype(HELD.get(array.dtype.name, array.dtype))


def matches(found, expected):
    expected = hold(expected)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(found, expected)
    # ONNX's own relative tolerance, over a floor for sums that cancel.
    floor = 1e-6 * max(1, np.abs(expected[np.isfinite(expected)]).max(initial=0))
    return np.allclose(found, expected, rtol=1e-3, atol=floor, equal_nan=True)


def find_wrong(cases, flags):
    """Runs cases of one opset as one model, and returns the faults by name."""
    graph = onnx.GraphProto()
    for case in cases:
        graph.MergeFrom(compose.add_prefix_graph(case.model.graph, f"{case.name}/"))
    # That leaves out the names that a subgraph reads from the graph around it.
    if len(cases) == 1:
        graph = cases[0].model.graph
    merged = helper.make_model(graph, opset_imports=cases[0].model.opset_import)
    try:
        found, _ = run(merged, [hold(x) for case in cases for x in case.inputs], *flags)
    except RuntimeError as error:
        if len(cases) == 1:
            return {cases[0].name: str(error)}
        half = len(cases) // 2
        return find_wrong(cases[:half], flags) | find_wrong(cases[half:], flags)
    wrong = {}
    for case in cases:
        own, found = found[: len(case.outputs)], found[len(case.outputs) :]
        if not all(map(matches, own, case.outputs)):
            wrong[case.name] = "its outputs differ"
    return wrong


def read_documented_failures():
    section = DOCUMENT.read_text().partition("## The node tests of ONNX")[2]
    cells = re.findall(r"^\| (`.*?) \|", section.partition("\n## ")[0], re.MULTILINE)
    return re.findall("`(.*?)`", " ".join(cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--match", default="", help="a pattern in the tests' names")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("flags", nargs="*", help="after --, flags for convc compile")
    args = parser.parse_args()
    folders = sorted(Path(onnx.__path__[0], "backend/test/data/node").iterdir())
    loaded = (load_case(x) for x in folders if re.search(args.match, x.name))
    cases = [case for case in loaded if case]

    faults, by_opset = {}, collections.defaultdict(list)
    with ThreadPoolExecutor(args.jobs) as pool:
        for case, result in zip(cases, pool.map(import_case, cases), strict=True):
            if isinstance(result, str):
                faults[case.name] = result
            elif args.all or zlib.crc32(case.name.encode()) % 8 == 0:
                by_opset[str(case.model.opset_import)].append(result)
        plans = [
            group[first : first + CASES_PER_PLAN]
            for group in by_opset.values()
            for first in range(0, len(group), CASES_PER_PLAN)
        ]
        for wrong in pool.map(lambda plan: find_wrong(plan, args.flags), plans):
            faults |= wrong

    for name, fault in sorted(faults.items()):
        print(f"{name}: {fault}")
    ran = sum(map(len, plans))
    print(f"{len(faults)} of {len(cases)} fail; {ran} were run on the device")
    patterns = read_documented_failures()
    undocumented = [
        name for name in faults if not any(fnmatch.fnmatch(name, x) for x in patterns)
    ]
    assert ran > 0 and not undocumented, undocumented
    if args.all and not args.match:
        assert len(faults) <= 0.05 * len(cases)
        assert all(fnmatch.filter(faults, pattern) for pattern in patterns)


main()
