# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s %root/lib/Import/TFLite/Schema.fbs | FileCheck %s
"""Breaks one thing at a time in a sound model, and prints each error."""

import copy
import json
import struct
import subprocess
import sys
from pathlib import Path

SOUND = {
    "version": 3,
    "codes": [{"code": "CONV_2D"}],
    "buffers": [{}, {"data": list(struct.pack("<2f", 1, 2))}],
    "tensors": [
        {"name": "x", "shape": [1, 4, 4, 2]},
        {"name": "w", "shape": [1, 1, 1, 2], "buffer": 1},
        {"name": "y"},
    ],
    "inputs": [0],
    "outputs": [2],
    "operators": [
        {
            "inputs": [0, 1],
            "outputs": [2],
            "options_type": "ConvOptions",
            "options": {"stride_x": 1, "stride_y": 1},
        }
    ],
}


def build(x=(), w=(), y=(), op=(), buffer=(), **fields):
    model = copy.deepcopy(SOUND) | fields
    for tensor, changes in zip(model["tensors"], [x, w, y], strict=True):
        tensor.update(changes)
    model["operators"][0].update(op)
    model["buffers"][1].update(buffer)
    graph = {
        key: model.pop(key) for key in ["tensors", "inputs", "outputs", "operators"]
    }
    Path("model.json").write_text(json.dumps({"graphs": [graph]} | model))
    subprocess.run(["flatc", "--binary", sys.argv[1], "model.json"], check=True)
    return Path("model.tflite").read_bytes()


def translate(content):
    Path("model.tflite").write_bytes(content)
    command = ["convc-translate", "--import-tflite", "model.tflite"]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=60
    )


def refuse(content=None, **changes):
    result = translate(content or build(**changes))
    assert result.returncode == 1, result
    print(result.stderr)


assert translate(build()).returncode == 0

# Data may follow the FlatBuffer.
outside = build(buffer={"data": [], "offset": 1024, "size": 8}).ljust(1024, b"\0")
print(translate(outside + struct.pack("<2f", 3, 5)).stdout)
# CHECK: graph.constant dense<{{.*}}[3.000000e+00, 5.000000e+00]
refuse(outside + b"1234")
# CHECK: tensor 'w': its 8 bytes at offset 1024 pass the end of the file
refuse(buffer={"offset": 16, "size": 2**64 - 8})
# CHECK: tensor 'w': its {{[0-9]+}} bytes at offset 16 pass the end of the file

refuse(b"<html>Not found</html>")
# CHECK: not a TFLite model: expected the identifier 'TFL3'
refuse(b"TFL")
# CHECK: not a TFLite model
refuse(build()[:200])
# CHECK: the TFLite model is truncated or corrupt
refuse(version=2)
# CHECK: expected version 3 of the TFLite format, found 2
refuse(graphs=[])
# CHECK: the model has no graph

refuse(outputs=[3])
# CHECK: an output of the model is tensor 3, but the model has 3 tensor(s)
refuse(inputs=[-1])
# CHECK: an input of the model is tensor -1
refuse(inputs=[0, 0])
# CHECK: input 'x' is listed twice
refuse(op={"code": 1})
# CHECK: operator 0 has the code index 1, but the model has 1 operator code(s)
refuse(op={"inputs": [0, 7]})
# CHECK: an input of operator 0 (CONV_2D) is tensor 7
refuse(op={"inputs": [0, -1]})
# CHECK: node 'y' (CONV_2D){{.*}}expected at least 2 input(s), found 1
refuse(op={"inputs": [2, 1]})
# CHECK: node 'y' (CONV_2D){{.*}}tensor 'y': it has no data, and no earlier operator computes it
refuse(op={"outputs": [2, 0]})
# CHECK: tensor 'x' has a value already

refuse(w={"buffer": 2})
# CHECK: tensor 'w': its data is buffer 2, but the model has 2 buffer(s)
refuse(w={"shape": [2, 1, 1, 2]})
# CHECK: tensor 'w': expected 16 bytes for the shape 2x1x1x2, found 8
refuse(w={"shape": [2**31 - 1] * 4})
# CHECK: tensor 'w': a tensor of shape {{.*}} exceeds the limit of 1073741824 elements
refuse(w={"external_buffer": 1})
# CHECK: tensor 'w': its data is in another file
refuse(w={"sparsity": {"order": [0, 0, 1, 2], "levels": [{}] * 4}})
# CHECK: tensor 'w': its sparse format does not fit the shape 1x1x1x2
stray = {
    "is_compressed": True,
    "segments_type": "Int32s",
    "segments": {"values": [0, 2]},
    "positions_type": "Int32s",
    "positions": {"values": [0, 2]},
}
refuse(w={"sparsity": {"order": [0, 1, 2, 3], "levels": [{}, {}, {}, stray]}})
# CHECK: tensor 'w': level 3 of its sparse format has invalid indices
refuse(x={"type": "UINT16"})
# CHECK: tensor 'x': its type, UINT16, is not supported
refuse(x={"type": "INT4"})
# CHECK: tensor 'x': INT4 is not supported in an input or an output
refuse(y={"type": "INT4", "quantization": {"scales": [1]}})
# CHECK: tensor 'y': INT4 is not supported in an input or an output
refuse(x={"type": "INT8", "quantization": {"scales": [1, 2, 3], "axis": 3}})
# CHECK: tensor 'x': its 3 scales do not match the length of axis 3
refuse(x={"type": "INT8", "quantization": {"scales": [1], "zero_points": [128]}})
# CHECK: tensor 'x': expected a zero point from -128 to 127, found 128
refuse(y={"type": "INT32"})
# CHECK: node 'y' (CONV_2D){{.*}}it computes 'f32', but its output is declared as 'i32'

refuse(op={"options": {"stride_x": 0, "stride_y": 1}})
# CHECK: node 'y' (CONV_2D){{.*}}expected strides from 1 to {{[0-9]+}}, found [1, 0]
refuse(x={"shape": [1, 4, 4, 3]})
# CHECK: node 'y' (CONV_2D){{.*}}expected 2 input channels {{.*}}, found 3
refuse(x={"shape": [4, 4, 2]})
# CHECK: node 'y' (CONV_2D){{.*}}expected an input of rank 4, found 4x4x2
loop = {"condition_graph": 2**31 - 1, "body_graph": 2**31 - 1}
refuse(
    codes=[{"code": "WHILE"}],
    op={"inputs": [0], "options_type": "WhileOptions", "options": loop},
)
# CHECK: node 'y' (WHILE){{.*}}2147483647
refuse(
    codes=[{"code": "RESHAPE"}],
    x={"shape": [2], "type": "INT32"},
    op={"inputs": [1, 0]},
)
# CHECK: node 'y' (RESHAPE){{.*}}input 1 (the shape) depends on the values of the model's inputs
