"""Usage: seeds.py READER FOLDER. Writes a fuzzer's first corpus, from the tests' inputs.

The operator tests each build one model of many cases. A seed is one case of those.
"""

import copy
import io
import json
import re
import runpy
import struct
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

TESTS = Path(__file__).parents[2]
MAX_BYTES = 16384


def find_embedded(folder, suffix):
    """Yields the sections for split-file whose names end in `suffix`."""
    for test in sorted((TESTS / folder).glob("*.test")):
        parts = re.split(r"^//--- (.*)\n", test.read_text(), flags=re.MULTILINE)
        sections = zip(parts[1::2], parts[2::2], strict=True)
        yield from (text for name, text in sections if name.endswith(suffix))


def find_needed(nodes, output, get_inputs, get_outputs):
    """Returns the nodes, and the tensors, that `output` depends on."""
    kept, tensors = [], {output}
    for node in reversed(nodes):
        if tensors & set(get_outputs(node)):
            kept.insert(0, node)
            tensors |= set(get_inputs(node))
    return kept, tensors


def seed_onnx():
    import onnx.parser

    from onnx_graph import Graph

    for text in find_embedded("Import/ONNX", ".onnxtxt"):
        yield onnx.parser.parse_model(text).SerializeToString()

    graphs = []

    def collect(graph):
        graphs.append(graph)
        return {"dispatches": graph.outputs}

    Graph.check = collect
    for name in "semantics", "quantized":
        runpy.run_path(TESTS / f"EndToEnd/onnx/{name}.py")
    seen = set()
    for whole in graphs:
        for output in whole.outputs:
            part = copy.copy(whole)
            part.nodes, tensors = find_needed(
                whole.nodes, output, lambda n: n.input, lambda n: n.output
            )
            # Cases that differ only in their numbers are the mutator's to find.
            node = part.nodes[-1]
            words = [(attribute.name, attribute.s) for attribute in node.attribute]
            kinds = [other.op_type for other in part.nodes]
            key = (whole.opset < 13, len(node.input), *kinds, *words)
            if key in seen:
                continue
            seen.add(key)
            part.initializers = [x for x in whole.initializers if x.name in tensors]
            part.inputs = {k: x for k, x in whole.inputs.items() if k in tensors}
            yield part.model([output]).SerializeToString()
            if whole.folded:
                # A Gather checks constant indices, so the importer evaluates the case.
                indices = part.node("Cast", output, to=onnx.TensorProto.INT64)
                gather = part.node("Gather", np.zeros(64), indices)
                yield part.model([gather]).SerializeToString()


def extract_tflite(whole, output):
    """Returns the part of a model that computes one output, numbered afresh."""
    operators, tensors = find_needed(
        whole.graph.operators, output, lambda op: op.inputs, lambda op: op.outputs
    )
    part = type(whole)()
    numbers = {-1: -1}
    for index in sorted(tensors.union(*(op.outputs for op in operators)) - {-1}):
        numbers[index] = len(part.graph.tensors)
        tensor = copy.copy(whole.graph.tensors[index])
        part.model.buffers.append(whole.model.buffers[tensor.buffer])
        tensor.buffer = len(part.model.buffers) - 1
        part.graph.tensors.append(tensor)
    for op in map(copy.copy, operators):
        part.model.operatorCodes.append(whole.model.operatorCodes[op.opcodeIndex])
        op.opcodeIndex = len(part.graph.operators)
        op.inputs = [numbers[index] for index in op.inputs]
        op.outputs = [numbers[index] for index in op.outputs]
        part.graph.operators.append(op)
    part.graph.inputs = [numbers[i] for i in whole.graph.inputs if i in numbers]
    part.graph.outputs = [numbers[output]]
    return part


def seed_tflite():
    import flatbuffers

    from litert_model import Model

    schema = TESTS.parent / "lib/Import/TFLite/Schema.fbs"
    for text in find_embedded("Import/TFLite", ".json"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.json").write_text(text)
            command = ["flatc", "--binary", "--force-defaults", schema, "model.json"]
            subprocess.run(command, cwd=folder, check=True)
            yield Path(folder, "model.tflite").read_bytes()

    class Builder(flatbuffers.Builder):
        """Aligns 64-bit elements as little as the verifier demands."""

        def StartVector(self, size, count, alignment):
            super().StartVector(size, count, min(alignment, 4))

    models = []
    Model.check = lambda model, *arguments, **options: models.append(model)
    for name in "arithmetic", "movement", "quantized", "spatial":
        runpy.run_path(TESTS / f"EndToEnd/tflite/{name}.py")
    for whole in models:
        for output in whole.graph.outputs:
            builder = Builder()
            # A field that is left out has no bytes to mutate.
            builder.ForceDefaults(True)
            root = extract_tflite(whole, output).model.Pack(builder)
            builder.Finish(root, file_identifier=b"TFL3")
            yield bytes(builder.Output())


def misalign_shape(plan):
    """Moves the offset of a 1x4x1x1 shape by four bytes, which still verifies."""
    words = np.frombuffer(plan, "<u4").copy()
    shape = plan.index(struct.pack("<I4q", 4, 1, 4, 1, 1))
    (referrers,) = np.nonzero(4 * np.arange(len(words)) + words == shape)
    words[referrers[0]] += 4
    return words.tobytes()


def seed_plan():
    import onnx.parser

    # Its plan is small, and has weights and a tensor between two layers.
    text = f"""
    <ir_version: 10, opset_import: ["": 21]>
    g (float[n,4,1,1] x) => (y) <float[4,4,1,1] w = {{{",".join("1" * 16)}}}> {{
      c = Conv(x, w) r = Relu(c) y = Conv(r, w)
    }}"""
    shapes = ["--variant=2x4x1x1"], ["--input-shape=1..3x4x1x1"]
    for flags in [], ["--storage=image"], ["--precision=f16"], *shapes:
        with tempfile.TemporaryDirectory() as folder:
            model, plan = Path(folder, "model.onnx"), Path(folder, "model.plan")
            onnx.save(onnx.parser.parse_model(text), model)
            command = ["convc", "compile", model, "-o", plan, "--target=generic"]
            subprocess.run(command + flags, check=True)
            yield plan.read_bytes()
            if flags != shapes[1]:
                yield misalign_shape(plan.read_bytes())


def seed_npy():
    types = ["<f4", ">f4", "<f8", "<f2", "i1", "u1", ">i2", "<i4", "<u8", "?", "<c8"]
    for dtype, order, version in product(types, "CF", [1, 2, 3]):
        array = np.arange(12).reshape(1, 3, 2, 2).astype(dtype, order=order)
        file = io.BytesIO()
        np.lib.format.write_array(file, array, (version, 0))
        yield file.getvalue()


def seed_target():
    for profile in sorted((TESTS.parent / "lib/Target/Profiles").glob("*.json")):
        yield profile.read_bytes()


def seed_database():
    text = (TESTS / "Released/Inputs/version-1.json").read_text()
    yield text.encode()
    tiling = '"#graph.tiling<box = [1, 4, 2, 2], items = 64>"'
    yield re.sub('"schedule": (".*")', rf'"stages": [\1, \1, {tiling}]', text).encode()
    for path in sorted((TESTS.parent / "bench/tuning").glob("*.json")):
        database = json.loads(path.read_text())
        for device in database["devices"]:
            device["layers"] = dict(list(device["layers"].items())[::16])
            device["target"] = {"base": device["target"]["name"]}
        yield json.dumps(database).encode()


def main(reader, folder):
    sys.path.append(str(TESTS / "Inputs"))
    seeds = [seed for seed in globals()[f"seed_{reader}"]() if len(seed) <= MAX_BYTES]
    assert seeds
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        Path(folder, f"seed-{number:04}").write_bytes(seed)


main(*sys.argv[1:])
