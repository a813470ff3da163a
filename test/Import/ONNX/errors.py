# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s | FileCheck %s
"""Graphs that are wrong or unsupported, each with its error."""

import subprocess

import onnx.parser


def refuse(body, x="float[1,2,4,4]", y="float", opset=21, constants=""):
    text = f"""
    <ir_version: 10, opset_import: ["": {opset}]>
    g ({x} x) => ({y} y) <float[1,2,1,1] w = {{1, 2}}{constants}> {{ {body} }}
    """
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    command = ["convc", "compile", "m.onnx", "-o", "plan", "--target", "generic"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("error: ") == 1, done
    print(done.stderr)


# CHECK: error: m.onnx: node 'a' (Relu): the graph has a cycle: input 'y'
refuse("y = Add(x, a) a = Relu(y)")
# CHECK: node 'y' (Add): it reads 'z', which no node, input or dense initialiser gives
refuse("y = Add(x, z)")
# CHECK: node 'y' (Abs): tensor 'y' is defined twice
refuse("y = Relu(x) y = Abs(x)")
# CHECK: no node computes the output 'y'
refuse("z = Relu(x)")
# CHECK: expected opset 7 or later, found 6; upgrade
refuse("y = Relu(x)", opset=6)
# CHECK: expected input 'x' to be a tensor of {{.*}}, found ONNX data type 8
refuse("y = Relu(x)", x="string[2]")
# CHECK: node 'y' (output): declared as int32, but computed as float32
refuse("y = Relu(x)", y="int32")
# CHECK: output 'y' is empty: its shape is 0x2x4x4
refuse("y = Slice<starts = [1], ends = [1]>(x)", opset=9)
# CHECK: node 'y' (Add): tensor 'c': expected 12 bytes for float32 of shape 3, found 4
refuse("y = Add(x, c)", constants=", float[3] c = {1}")

# CHECK: node 'stem' (Conv): expected strides from 1 to {{[0-9]+}}, found [0, 1]
refuse("[stem] y = Conv<strides = [0, 1]>(x, w)")
# CHECK: node 'y' (Conv): expected 2 input channels for weights of shape 1x2x1x1 in 1 group(s), found 3
refuse("y = Conv(x, w)", x="float[1,3,4,4]")
# CHECK: node 'y' (ConvTranspose): expected 1 input channels {{.*}} found 2
refuse("y = ConvTranspose(x, w)")
# CHECK: (Conv): input 1 is missing
refuse("y = Conv(x)")
# CHECK: (Conv): expected 4 values in 'pads', found 2
refuse("y = Conv<pads = [1, 1]>(x, w)")
# CHECK: (Conv): kernel_shape is 3x3, but the weights have the shape 1x2x1x1
refuse("y = Conv<kernel_shape = [3, 3]>(x, w)")
# CHECK: (Conv): expected attribute 'group' to be INT, found FLOAT
refuse("y = Conv<group = 1.0>(x, w)")
# CHECK: (BitShift): {{.*}}'direction'
refuse("y = BitShift(x, x)", x="uint8[2]", y="uint8")
# CHECK: (Unsqueeze): {{.*}}'axes'
refuse("y = Unsqueeze(x)")
# CHECK: (Softmax): axis 4 is out of range for a tensor of rank 4
refuse("y = Softmax<axis = 4>(x)")
# CHECK: (Reshape): cannot reshape 1x2x4x4 to 5x-1
refuse("y = Reshape(x, s)", constants=", int64[2] s = {5, -1}")
# CHECK: (Gather): index 2 is out of range for an axis of length 2
refuse("y = Gather<axis = 1>(x, i)", constants=", int64 i = {2}")
# CHECK: (Split): cannot split a length of 4 into 2 outputs of [3, 2]
refuse("y, z = Split<axis = 2, split = [3, 2]>(x)", opset=11)
# CHECK: (Range): expected at most {{[0-9]+}} steps, found 4611686018427387904
bounds = f", int64 a = {{0}}, int64 b = {{{2**62}}}, int64 c = {{1}}"
refuse("y = Range(a, b, c)", y="int64", constants=bounds)
# CHECK: (Range): the step of the range is zero
refuse("y = Range(a, b, a)", y="int64", constants=bounds)
# Lowering the product broadcasts its left operand.
# CHECK: (MatMul): a tensor of shape 2x32768x32768 exceeds the limit
wide = ", int64[3] s = {2, 32768, 1}"
refuse("c = ConstantOfShape(s) y = MatMul(x, c)", "float[32768,32768]", constants=wide)

# CHECK: unsupported operator: 'Det' (nodes 'é', 'n1', {{.*}}, 'n7' and 2 more)
# CHECK-NEXT: add --outputs 'a;b'
chain = " ".join(f"n{i + 1} = Det(n{i})" for i in range(8))
refuse(f'"a;b" = Relu(x) ["é"] n0 = Det("a;b") {chain} y = Det(n8)')

# CHECK: (MaxPool): only windows of 1 to 3 axes are supported, found 4
refuse("y = MaxPool<kernel_shape = [1, 1, 1, 1]>(x)", x="float[1,1,2,2,2,2]")
# CHECK: tensor 'y' is listed as an output of an operator that has fewer
refuse("z, y = Relu(x)")
# CHECK: (If): {{.*}} output 0 needs one shape, but is 1x2x1x1 or 1x2; {{.*}} --input-value
branches = """then_branch = a () => (z) { z = Abs(w) },
              else_branch = b () => (z) { z = Flatten(w) }"""
refuse(f"y = If<{branches}>(x)", x="bool")
body = "body = b (i, c, v) => (d, u) { d = Identity(c) u = Neg(v) }"
# CHECK: (Loop): the trip count depends on the values of the model's inputs
refuse(f"y = Loop<{body}>(x, , w)", x="int64")
# CHECK: (Loop): its condition depends on the model's inputs, so it needs a trip count
refuse(f'y = Loop<{body}>("", x, w)', x="bool")
# CHECK: (Loop): a loop may have at most 4096 iterations
refuse(f"y = Loop<{body}>(n, , x)", constants=", int64 n = {5000}")
# CHECK: (TopK): cannot take 5 of 4 elements
refuse("y, i = TopK(x, k)", constants=", int64[1] k = {5}")
# CHECK: (ScatterND): index 3 is out of range for an axis of length 2
refuse("y = ScatterND(w, i, x)", "float[1,1]", constants=", int64[2] i = {0, 3}")
# CHECK: (GatherND): index 2 is out of range for an axis of length 2
refuse("y = GatherND(x, i)", constants=", int64[3] i = {0, 2, 0}")
# CHECK: (Einsum): the subscript 'ij' does not fit the shape 1x2x4x4
refuse('y = Einsum<equation = "ij->i">(x)')
# CHECK: (GridSample): cannot sample 1x2x4x4 by a grid of shape 1x2x1x1
refuse("y = GridSample(x, w)")
# CHECK: (LSTM): expected weights of shape 1x4x4, found 1x2x1x1
refuse("y = LSTM(x, w, r)", "float[2,1,4]", constants=", float[1,4,1] r = {1, 2, 3, 4}")
# CHECK-COUNT-2: training is not supported
refuse("y = BatchNormalization<training_mode = 1>(x, w, w, w, w)")
refuse("y = Dropout(x, , t)", constants=", bool t = {1}")
# Outputs without names are absent, so this gets as far as its operands.
# CHECK: (BatchNormalization): expected {{.*}}1x2x1x1
refuse('y, "", "" = BatchNormalization(x, w, w, w, w)', opset=15)
# CHECK: (Resize): mode 'area' is not supported; expected one of nearest, linear
halves = ", float[4] s = {1, 1, 0.5, 0.5}"
refuse('y = Resize<mode = "area">(x, , s)', constants=halves)
# CHECK: (Reshape): 'shape' depends on the values of the model's inputs
refuse("y = Reshape(w, x)", x="int64[2]")
