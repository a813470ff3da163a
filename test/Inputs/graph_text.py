"""Writes a model in the graph dialect's text form."""

TYPES = {"float32": "f32", "int8": "i8", "uint8": "ui8", "int32": "i32"}


def format_schedule(algorithm, fields):
    text = ", ".join(f"{key} = {value}" for key, value in fields.items())
    return f" schedule <{algorithm}, {text}>"


class Function:
    """Tensors are the names of their values. Each takes its shape from an array."""

    def __init__(self):
        self.lines, self.types = [], {}
        # The arrays that go in, and those that should come out, by name.
        self.inputs, self.outputs = {}, {}

    def declare(self, array, dtype):
        name = f"%v{len(self.types)}"
        sizes = "".join(f"{size}x" for size in array.shape)
        self.types[name] = f"tensor<{sizes}{TYPES[dtype]}>"
        return name

    def input(self, array):
        name = self.declare(array, array.dtype.name)
        self.inputs[name] = array
        return name

    def constant(self, array):
        name = self.declare(array, array.dtype.name)
        self.lines.append(
            f'{name} = graph.constant dense<"0x{array.tobytes().hex()}"> : {self.types[name]}'
        )
        return name

    def op(self, text, operands, result, dtype="float32"):
        """Adds an operation, whose `text` has {} in place of its operands."""
        name = self.declare(result, dtype)
        signature = ", ".join(self.types[operand] for operand in operands)
        if not text.startswith(("unary", "transpose")):
            signature = f"({signature})"
        self.lines.append(
            f"{name} = graph.{text.format(', '.join(operands))} : {signature} -> {self.types[name]}"
        )
        return name

    def set_memory(self, name, fields):
        """Gives a #graph.memory to `name`, which must be the latest value."""
        memory = f", #graph.memory<{fields}>>"
        self.types[name] = self.types[name][:-1] + memory
        self.lines[-1] = self.lines[-1][:-1] + memory

    def text(self):
        arguments = ", ".join(f"{name}: {self.types[name]}" for name in self.inputs)
        results = ", ".join(self.types[name] for name in self.outputs)
        body = "\n  ".join(
            [*self.lines, f"return {', '.join(self.outputs)} : {results}"]
        )
        return f"func.func @main({arguments}) -> ({results}) {{\n  {body}\n}}\n"
