"""Builds ONNX models of many cases, and holds convc against ONNX Runtime."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from conv_reference import relative_error
from programs import call, run_plan


def run(model, inputs, *flags, checker=()):
    """Returns the outputs of `model` on the device, and its plan's description."""
    with tempfile.TemporaryDirectory() as scratch:
        source, plan = Path(scratch, "model.onnx"), Path(scratch, "model.plan")
        onnx.save(model, source)
        call("convc", "compile", source, "-o", plan, *flags)
        outputs = run_plan(plan, inputs, len(model.graph.output), checker)
        return outputs, json.loads(call("convc", "inspect", plan, "--json").stdout)


def open_reference(model):
    """Returns a session of ONNX Runtime that runs each node as it is written."""
    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_reference(model, inputs):
    """Returns ONNX Runtime's outputs, for `inputs` by name."""
    return open_reference(model).run(None, inputs)


def find_fault(found, expected, tolerance):
    """8-bit codes may be one step off, and other integers must be equal."""
    if expected.dtype == bool:
        expected, found = expected.astype(np.int32), found.astype(np.int32)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"expected {expected.dtype}{expected.shape}, found {found.dtype}{found.shape}"
    wide = found.astype(np.float64), expected.astype(np.float64)
    if expected.dtype.kind == "f":
        error = relative_error(*wide)
    else:
        error = np.abs(wide[0] - wide[1]).max()
        tolerance = 1 if expected.itemsize == 1 else 0
    return None if error <= tolerance else f"error {error:.3g} exceeds {tolerance}"


class Graph:
    """Tensors are names. An array or a list in place of one is an initialiser.

    With `folded`, inputs are initialisers too. The compiler then evaluates each
    case on the host, which tests the importer at no kernel's cost.
    """

    def __init__(self, opset=21, folded=False):
        self.opset, self.folded = opset, folded
        self.rng = np.random.default_rng(opset)
        self.nodes, self.initializers, self.outputs = [], [], []
        self.inputs, self.labels = {}, {}

    def random(self, *shape, dtype=np.float32):
        if np.dtype(dtype).kind == "f":
            return self.rng.standard_normal(shape).astype(dtype)
        limits = np.iinfo(dtype if np.dtype(dtype).itemsize == 1 else np.int8)
        return self.rng.integers(limits.min, limits.max + 1, shape).astype(dtype)

    def constant(self, value):
        if not isinstance(value, onnx.TensorProto):
            array = np.asarray(value)
            if array.dtype == np.float64:
                array = array.astype(np.float32)
            value = numpy_helper.from_array(array)
        value.name = f"constant{len(self.initializers)}"
        self.initializers.append(value)
        self.labels[value.name] = str(list(value.dims))
        return value.name

    def feed(self, array):
        if self.folded:
            return self.constant(array)
        name = f"input{len(self.inputs)}"
        self.inputs[name], self.labels[name] = array, str(list(array.shape))
        return name

    def input(self, *shape, dtype=np.float32):
        return self.feed(self.random(*shape, dtype=dtype))

    def node(self, operator, *inputs, outputs=1, name=None, **attributes):
        domain, _, kind = operator.rpartition(".")
        inputs = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        names = [f"node{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(
            helper.make_node(kind, inputs, names, name, domain=domain, **attributes)
        )
        label = f"{kind}({self.labels[inputs[0]]}, {attributes})"
        self.labels |= dict.fromkeys(names, label)
        return names[0] if outputs == 1 else names

    def case(self, *arguments, **attributes):
        """Adds a node whose results are outputs of the model."""
        result = self.node(*arguments, **attributes)
        self.outputs += [result] if isinstance(result, str) else result
        return result

    def model(self, outputs):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in self.inputs.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "g", inputs, outputs, self.initializers)
        opsets = [("", self.opset), ("com.microsoft", 1)]
        opsets = [helper.make_opsetid(*opset) for opset in opsets]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def run_folded(self, expected):
        """Reads each output's shape and elements through a single tensor."""
        parts = []
        for name in self.outputs:
            for part in self.node("Shape", name), self.node("Reshape", name, [-1]):
                parts.append(self.node("Cast", part, to=onnx.TensorProto.FLOAT))
        (rest,), plan = run(self.model([self.node("Concat", *parts, axis=0)]), [])
        found = []
        for array in expected:
            shape, rest = np.split(rest, [array.ndim])
            values, rest = np.split(rest, [int(shape.prod())])
            found.append(values.reshape(shape.astype(int)).astype(array.dtype))
        return found, plan

    def check(self, *flags, tolerance=1e-4, checker=()):
        """Exits unless every case matches. Returns the plan's description."""
        model = self.model(self.outputs)
        expected = run_reference(model, self.inputs)
        if self.folded:
            found, plan = self.run_folded(expected)
        else:
            found, plan = run(model, self.inputs.values(), *flags, checker=checker)
        faults = [
            f"{self.labels[name]}: {fault}"
            for name, got, want in zip(self.outputs, found, expected, strict=True)
            if (fault := find_fault(got, want, tolerance))
        ]
        if faults:
            sys.exit("\n".join([f"opset {self.opset} {' '.join(flags)}", *faults]))
        print(f"opset {self.opset}: {len(expected)} outputs match", *flags)
        return plan
