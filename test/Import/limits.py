# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s %root/lib/Import/TFLite/Schema.fbs | FileCheck %s
"""Each limit of docs/limits.md, in each format: at the limit, and just past it."""

import json
import subprocess
import sys
from pathlib import Path

import onnx.parser
from onnx import helper

RANK, NODES, NESTING = 16, 100_000, 64


def report(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done
    print(done.stderr.splitlines()[0] if done.returncode else "accepted", flush=True)


def translate(path):
    report("convc-translate", f"--import-{path.split('.')[1]}", path, "-o", "/dev/null")


def compile_text(text, name="m.mlir", *flags):
    Path(name).write_text(text)
    report("convc", "compile", "m.mlir", "-o", "plan", *(flags or ["--target=generic"]))


# ONNX


def parse(body, x="float[1,2,4,4]", constants="float unused = {0}"):
    return onnx.parser.parse_model(f"""
    <ir_version: 10, opset_import: ["": 21]>
    g ({x} x) => (y) <{constants}> {{ {body} }}
    """)


def import_onnx(model):
    Path("m.onnx").write_bytes(model.SerializeToString())
    translate("m.onnx")


def listed(values):
    return ",".join(map(str, values))


def shaped(*shape):
    return f"int64[{len(shape)}] s = {{{listed(shape)}}}"


# CHECK: accepted
# CHECK-NEXT: expected input 'x' to have a rank of at most 16, found 17
for rank in RANK, RANK + 1:
    import_onnx(parse("y = Relu(x)", x=f"float[{listed([1] * rank)}]"))
# CHECK-NEXT: (Reshape){{.*}} its result: expected a rank of at most 16, found 17
import_onnx(parse("y = Reshape(x, s)", constants=shaped(32, *[1] * RANK)))
# CHECK-NEXT: (Unsqueeze){{.*}} expected a rank of at most 16, found 60004
import_onnx(parse("y = Unsqueeze(x, s)", constants=shaped(*range(60_000))))
# CHECK-NEXT: tensor 'c': expected a rank of at most 16, found 17
import_onnx(parse("y = Add(x, c)", constants=f"float[{listed([1] * 17)}] c = {{1}}"))

# CHECK-NEXT: accepted
# CHECK-NEXT: exceeds the limit of 1073741824 elements
for length in 2**25, 2**25 + 1:
    import_onnx(parse("y = Expand(x, s)", constants=shaped(length, 1, 1, 1)))
# The other lengths of an empty tensor count too.
# CHECK-NEXT: (Add){{.*}} 0x65536x65536 exceeds the limit of 1073741824 elements
empty = "float[0,65536,1] a = {}, float[0,1,65536] b = {}"
import_onnx(parse("e = Add(a, b) y = Shape(e)", constants=empty))

# CHECK-NEXT: accepted
# CHECK-NEXT: expected at most 100000 nodes, found 100001
chain = parse("y = Identity(x)")
chain.graph.node.extend(
    helper.make_node("Identity", ["x"], [f"t{i}"]) for i in range(NODES - 1)
)
import_onnx(chain)
chain.graph.node.append(helper.make_node("Identity", ["x"], ["last"]))
import_onnx(chain)


def nest(depth):
    # Filled in place, as the onnx package refuses to copy so deep a message.
    model = parse("y = Relu(x)", constants="bool c = {1}")
    node = model.graph.node[0]
    for level in range(depth):
        node.op_type, node.input[0] = "If", "c"
        branch = node.attribute.add(name="then_branch", type="GRAPH").g
        branch.output.add(name=f"y{level}")
        node = branch.node.add(op_type="Relu", input=["x"], output=[f"y{level}"])
    return model


# CHECK-NEXT: accepted
# CHECK-NEXT: the subgraphs nest too deeply: the limit is 64
import_onnx(nest(NESTING))
import_onnx(nest(NESTING + 1))

# CHECK-NEXT: functions and loops nest deeper than 64
import_onnx(
    onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21, "own": 1]>
    g (float x) => (y) { y = own.Again(x) }
    <domain: "own", opset_import: ["own": 1]> Again (a) => (b) { b = own.Again(a) }
    """)
)

# A few bytes must not make the importer compute for long, or fill the memory.
# CHECK-COUNT-2: (Expand){{.*}} takes more than 4194304 steps to compute
to_shape = "n = ReduceSum<keepdims = 0>(big) i = Cast<to = 7>(n) y = Expand(x, i)"
import_onnx(parse(f"big = ConstantOfShape(s) {to_shape}", constants=shaped(2**30)))
window = "kernel_shape = [1000001, 1000001], pads = [500000, 500000, 500000, 500000]"
one = "float[1,1,1,1] c = {1}"
import_onnx(parse(f"big = MaxPool<{window}>(c) {to_shape}", constants=one))
# CHECK-NEXT: accepted
body = "big = ConstantOfShape<value = int32[1] {0}>(s) y = Gather(x, big)"
import_onnx(parse(body, x="float[2]", constants=shaped(2**30)))
# CHECK-NEXT: accepted
import_onnx(
    parse("m, y = MaxPool<kernel_shape = [1, 1]>(x)", x="float[1,1,32768,32768]")
)
# CHECK-NEXT: (Resize){{.*}} 16777216x16777216x16777216x16777216 exceeds the limit
import_onnx(parse("y = Resize(x, , , s)", constants=shaped(*[2**24] * 4)))
# CHECK-NEXT: (Pad){{.*}} exceeds the limit
import_onnx(parse('y = Pad<mode = "wrap">(x, s)', constants=shaped(*[2**24] * 8)))


# TFLite


def import_tflite(code, tensors, operators, buffers=()):
    graph = {"tensors": tensors, "inputs": [0], "outputs": [1], "operators": operators}
    codes = [{"code": name} for name in code.split()]
    model = {"version": 3, "codes": codes, "graphs": [graph], "buffers": [{}, *buffers]}
    Path("m.json").write_text(json.dumps(model))
    subprocess.run(["flatc", "--binary", sys.argv[1], "m.json"], check=True)
    translate("m.tflite")


relu = {"inputs": [0], "outputs": [1]}
# CHECK-NEXT: accepted
# CHECK-NEXT: expected a rank of at most 16, found 17
for rank in RANK, RANK + 1:
    import_tflite("RELU", [{"shape": [1] * rank}, {}], [relu])
# CHECK-NEXT: to have 1 to 1073741824 elements, found the shape 32768x32769
import_tflite("RELU", [{"shape": [32768, 32769]}, {}], [relu])
# CHECK-NEXT: accepted
# CHECK-NEXT: expected at most 100000 nodes, found 100001
for count in NODES, NODES + 1:
    import_tflite("RELU", [{"shape": [1]}, {}], [relu] + [{}] * (count - 1))


def reverse(length, times):
    """Reverses a vector `length` times in each of `times` nodes."""
    integers = [{"type": "INT32", "shape": [1], "buffer": 1}]
    integers += [{"type": "INT32", "buffer": 2}, {"type": "INT32"}]
    path = [0, *range(5, 4 + times), 1]
    operators = [{"code": 0, "inputs": [2, 3], "outputs": [4]}] + [
        {"code": 1, "inputs": [path[i], 4], "outputs": [path[i + 1]]}
        for i in range(times)
    ]
    buffers = [{"data": list(value.to_bytes(4, "little"))} for value in (length, 0)]
    tensors = [{"shape": [2]}, {}, *integers, *[{}] * times]
    import_tflite("FILL REVERSE_V2", tensors, operators, buffers)


# CHECK-NEXT: expected a short list as input 1 (the axes), found the shape 65537
reverse(2**16 + 1, 1)
# CHECK-NEXT: expand to more than 1000000 operations
reverse(2**16, 1000)


# MLIR


def function(shape, count=1, attribute="unit"):
    t = f"tensor<{shape}f32>"
    ops = (f"%{i + 1} = graph.unary relu %{i} : {t} -> {t}\n" for i in range(count))
    return f"""// {"(" * 100}
    func.func @main(%0: {t}) -> {t} attributes {{x.s = "{"[" * 100}", x.a = {attribute}}} {{
      {"".join(ops)} return %{count} : {t}
    }}"""


# CHECK-NEXT: accepted
# CHECK-NEXT: m.mlir:2:21: expected a rank of at most 16, found 17
for rank in RANK, RANK + 1:
    compile_text(function("1x" * rank))
# CHECK-NEXT: 32768x32769 exceeds the limit of 1073741824 elements
compile_text(function("32768x32769x"))
# CHECK-NEXT: expected at most 100000 nodes, found 100001
compile_text(function("1x", NODES + 1))
# CHECK-NEXT: accepted
# CHECK-COUNT-3: m.mlir: line 2 nests too deeply: the limit is 64 brackets
for depth in NESTING - 1, NESTING, 100_000:
    compile_text(function("1x", attribute="[" * depth + "]" * depth))
compile_text(function("1x", attribute="tuple<() -> " * 100_000))


# JSON. A bracket in a string neither counts, nor hides one that does.

Path("m.mlir").write_text(function("1x"))
# CHECK-NEXT: accepted
compile_text(json.dumps({"name": '"' + "[" * 100}), "t.json", "--target=t.json")
# CHECK-NEXT: t.json{{.*}} nests too deeply
compile_text('["]",' * 100_000, "t.json", "--target=t.json")
# CHECK-NEXT: tuning database d.json: layer "key": {{.*}} nests too deeply
layers = {
    "key": {
        "schedule": "#graph.schedule<direct> : " + "tuple<" * 100_000,
        "microseconds": 1,
    }
}
device = {"device": "", "driver": "", "target": {}, "layers": layers}
database = json.dumps({"format_version": 1, "devices": [device]})
compile_text(database, "d.json", "--target=generic", "--tuning-db=d.json")
