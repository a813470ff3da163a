# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s | FileCheck %s --implicit-check-not=error:
"""Models with several unsupported features. Each suggested cut must compile."""

import shlex
import subprocess

import onnx.parser

COMPILE = ["convc", "compile", "m.onnx", "-o", "plan", "--target", "generic"]


def refuse(body, x="float[1,2,4,4]", constants=""):
    text = f"""
    <ir_version: 10, opset_import: ["": 21]>
    g ({x} x) => (float y) <float[4] s = {{1, 1, 2, 2}}{constants}> {{ {body} }}
    """
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    done = subprocess.run(COMPILE, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done
    print(done.stderr)
    if "add --outputs" in done.stderr:
        flags = done.stderr.split("before, add ")[1].splitlines()[0]
        subprocess.run([*COMPILE, *shlex.split(flags)], check=True)


# A feature before an unknown operator, and others behind it.
# CHECK: error: m.onnx: node 'b' (Resize): mode 'area' is not supported
# CHECK-NEXT: note: the same holds for 1 more node(s)
# CHECK-NEXT: error: m.onnx: node 'e' (MaxPool): only windows of 1 to 3 axes are supported
# CHECK-NEXT: error: m.onnx: node 'y' (Cast): ONNX data type 8 is not supported
# CHECK-NEXT: error: m.onnx: unsupported operator: 'Det' (node 'c')
# CHECK-NEXT: add --outputs a{{$}}
refuse("""
    a = Relu(x) b = Resize<mode = "area">(a, , s) c = Det(b)
    d = Resize<mode = "area">(c, , s) e = MaxPool<kernel_shape = [2, 2, 2, 2]>(d)
    y = Cast<to = 8>(e)
""")

# Features on two branches, without an unknown operator.
# CHECK: error: m.onnx: node 'c' (BitShift): expected integer operands
# CHECK-NEXT: error: m.onnx: node 'd' (Softmax): axis 7 is out of range
# CHECK-NEXT: add --outputs a,b{{$}}
refuse("""
    a = Relu(x) b = Abs(x) c = BitShift<direction = "LEFT">(a, a)
    d = Softmax<axis = 7>(b) y = Add(c, d)
""")

# An output cannot be empty, or have a comma in its name.
# CHECK: error: m.onnx: unsupported operator: 'SequenceConstruct'
# CHECK-NEXT: add --outputs 'a,it'\''s,c'{{$}}
refuse(
    """
    a = Relu(x) "it's" = Abs(x) none = Slice("it's", i, i)
    c = Neg(x) "d,e" = Exp(c) y = SequenceConstruct(a, none, "d,e")
    """,
    constants=", int64[1] i = {0}",
)

# The cut is never within a branch.
# CHECK: error: m.onnx: node 'b' (If): cannot import its graph 'g'
# CHECK-NEXT: error: m.onnx: unsupported operators: 'Det' (node 'z'), 'Multinomial' (node 'y')
# CHECK-NEXT: add --outputs a{{$}}
refuse(
    """
    a = Relu(x) b = If<then_branch = g () => (z) { t = Abs(a) z = Det(t) }>(yes)
    y = Multinomial(b)
    """,
    constants=", bool yes = {1}",
)

# The body of a loop is searched, even if the loop cannot be imported.
# CHECK: error: m.onnx: unsupported operators: 'Det' (node 'b'), 'Multinomial' (node 'u')
# CHECK-NEXT: add --outputs a{{$}}
refuse("""
    a = Relu(x) b = Det(a)
    y = Loop<body = g (i, c, v) => (c, u) { u = Multinomial(v) }>("", "", b)
""")

# No cut can be tried until the input has a shape.
# CHECK: error: m.onnx: input 'x' has the dynamic shape
# CHECK-NEXT: error: m.onnx: unsupported operator: 'Det'
# CHECK-NOT: --outputs
refuse("a = Relu(x) y = Det(a)", x="float[1,n]")
