"""Builds TFLite models, and holds convc's results against LiteRT's.

The files are written through LiteRT's own schema, so that they also check the
importer's declaration of it.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from programs import call, run_plan

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
RELU = schema.ActivationFunctionType.RELU
RELU1 = schema.ActivationFunctionType.RELU_N1_TO_1
RELU6 = schema.ActivationFunctionType.RELU6


@dataclass
class Tensor:
    index: int
    dtype: np.dtype
    # The scales, the zero points and the axis.
    quantization: tuple | None


def options(name, **fields):
    """Returns the table `name`Options."""
    table = getattr(schema, f"{name}OptionsT")()
    for field, value in fields.items():
        assert hasattr(table, field), field
        setattr(table, field, value)
    return table


def window(name, padding, strides=(1, 1), activation=0, **fields):
    return options(
        name,
        padding=padding,
        strideH=strides[0],
        strideW=strides[1],
        fusedActivationFunction=activation,
        **fields,
    )


class Model:
    def __init__(self):
        self.random = np.random.default_rng(0)
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model = schema.ModelT()
        self.model.version = 3
        self.model.subgraphs = [self.graph]
        self.model.operatorCodes = []
        self.model.buffers = [schema.BufferT()]
        self.feeds = []

    def values(self, shape, dtype=np.float32):
        """Returns normal floats, or integers from all of their type's range."""
        if np.issubdtype(dtype, np.floating):
            return self.random.standard_normal(shape).astype(dtype)
        top = np.iinfo(dtype).max
        return self.random.integers(top - 254, top + 1, shape).astype(dtype)

    def tensor(self, name, shape, dtype, quantization=None):
        table = schema.TensorT()
        table.name = f"{name}_{len(self.graph.tensors)}"
        table.shape = list(shape)
        table.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        if quantization:
            scales, zero_points, *axis = quantization
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = np.float32(scales).ravel()
            table.quantization.zeroPoint = np.full(np.size(scales), zero_points)
            table.quantization.quantizedDimension = axis[0] if axis else 0
        self.graph.tensors.append(table)
        return Tensor(len(self.graph.tensors) - 1, np.dtype(dtype), quantization)

    def input(self, shape, dtype=np.float32, quantization=None):
        tensor = self.tensor("input", shape, dtype, quantization)
        self.graph.inputs.append(tensor.index)
        self.feeds.append(self.values(shape, dtype))
        return tensor

    def constant(self, data, quantization=None):
        """Python's numbers become 32-bit."""
        if not isinstance(data, np.ndarray | np.generic):
            data = np.array(data)
            data = data.astype(np.int32 if data.dtype.kind == "i" else np.float32)
        tensor = self.tensor("constant", data.shape, data.dtype, quantization)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(data.tobytes(), np.uint8)
        self.graph.tensors[-1].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return tensor

    def op(self, kind, *operands, to=None, dtype=None, count=None, shape=()):
        """Adds an operator, whose last operand may be its options.

        Its result is like its first `Tensor`, but for a quantisation `to` or a
        `dtype`. Both LiteRT and convc infer its shape.
        """
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind, None)
        if code.builtinCode is None:
            code.builtinCode, code.customCode = schema.BuiltinOperator.CUSTOM, kind
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.version = 2 if kind == "BROADCAST_TO" else 1
        operator.opcodeIndex = len(self.model.operatorCodes)
        self.model.operatorCodes.append(code)

        operands = list(operands)
        table = type(operands[-1]).__name__
        if table.endswith("OptionsT"):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table[:-1])
            operator.builtinOptions = operands.pop()
        elif table == "bytes":
            operator.customOptions = list(operands.pop())
        like = next((x for x in operands if isinstance(x, Tensor)), None)
        quantization = to or (None if dtype else like.quantization)
        results = [
            self.tensor(kind, shape, dtype or like.dtype, quantization)
            for _ in range(count or 1)
        ]
        operator.inputs = [
            -1
            if x is None
            else (x if isinstance(x, Tensor) else self.constant(x)).index
            for x in operands
        ]
        operator.outputs = [result.index for result in results]
        self.graph.operators.append(operator)
        return results if count else results[0]

    def variable(self, shape):
        tensor = self.tensor("state", shape, np.float32)
        self.graph.tensors[-1].isVariable = True
        return tensor

    def subgraph(self):
        """Returns the number of a new graph in the same file, and its builder."""
        other = Model()
        other.model = self.model
        self.model.subgraphs.append(other.graph)
        return len(self.model.subgraphs) - 1, other

    def output(self, *tensors):
        self.graph.outputs += [tensor.index for tensor in tensors]

    def serialize(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def run_litert(self, kernels):
        interpreter = litert.Interpreter(
            model_content=self.serialize(),
            experimental_op_resolver_type=getattr(litert.OpResolverType, kernels),
        )
        interpreter.allocate_tensors()
        for index, feed in zip(self.graph.inputs, self.feeds, strict=True):
            interpreter.set_tensor(index, feed)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in self.graph.outputs]

    def run_convc(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        model, plan = folder / "model.tflite", folder / "model.plan"
        model.write_bytes(self.serialize())
        call("convc", "compile", model, "-o", plan, *sys.argv[2:])
        return run_plan(plan, self.feeds, len(self.graph.outputs))

    def check(self, name, tolerance=1e-5, steps=0, kernels="BUILTIN_REF"):
        """Exits unless every output is LiteRT's.

        A float may be off by `tolerance` times its tensor's greatest value, and
        an integer by `steps`.
        """
        expected = self.run_litert(kernels)
        found = self.run_convc(Path(sys.argv[1]) / name)
        problems = []
        for index, want, got in zip(self.graph.outputs, expected, found, strict=True):
            label = self.graph.tensors[index].name
            held = {"bool": np.uint8, "int16": np.int32}
            want = want.astype(held.get(want.dtype.name, want.dtype))
            assert want.size == 1 or np.ptp(want.astype(float)) > 0, (
                f"{label} is uniform"
            )
            if (want.shape, want.dtype) != (got.shape, got.dtype):
                problems.append(
                    f"{label}: expected {want.dtype}{want.shape}, "
                    f"found {got.dtype}{got.shape}"
                )
                continue
            error = np.abs(want.astype(float) - got).max()
            limit = tolerance * np.abs(want).max() if want.dtype.kind == "f" else steps
            if not error <= limit:
                problems.append(f"{label}: error {error:g} exceeds {limit:g}")
        if problems:
            sys.exit("\n".join(f"{name}: {problem}" for problem in problems))
        print(f"{name}: {len(found)} outputs match")
