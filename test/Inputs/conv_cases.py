"""Draws chains of convolutions as MLIR, with the results that they should give.

Every convolution but the first of a chain reads a drawn layout, and every one but
the last writes one.
"""

import numpy as np

from conv_reference import ACTIVATIONS, convolve, dequantized

TYPES = {"float32": "f32", "int8": "i8", "uint8": "ui8", "int32": "i32"}
LAYOUTS = ["nchw", "nhwc", "nc4hw4", "nc16hw16"]


def format_schedule(algorithm, fields):
    text = ", ".join(f"{key} = {value}" for key, value in fields.items())
    return f" schedule <{algorithm}, {text}>"


class Model:
    """One function of several chains. With `manual`, schedules and memories are
    written by hand; otherwise the compiler chooses them."""

    def __init__(self, rng, profile, half, manual, weights, small):
        self.rng, self.profile, self.half = rng, profile, half
        self.manual, self.weights, self.small = manual, weights, small
        self.lines, self.types = [], {}
        self.inputs, self.outputs = {}, {}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def declare(self, array, dtype="float32", memory=""):
        name = f"%v{len(self.types)}"
        sizes = "".join(f"{size}x" for size in array.shape)
        self.types[name] = f"tensor<{sizes}{TYPES[dtype]}{memory}>"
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
        name = self.declare(result, dtype)
        signature = ", ".join(self.types[operand] for operand in operands)
        if not text.startswith("unary"):
            signature = f"({signature})"
        self.lines.append(
            f"{name} = graph.{text.format(', '.join(operands))} : {signature} -> {self.types[name]}"
        )
        return name

    def normal(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def text(self):
        arguments = ", ".join(f"{name}: {self.types[name]}" for name in self.inputs)
        results = ", ".join(self.types[name] for name in self.outputs)
        body = "\n  ".join(
            [*self.lines, f"return {', '.join(self.outputs)} : {results}"]
        )
        return f"func.func @main({arguments}) -> ({results}) {{\n  {body}\n}}\n"

    def channels(self):
        return (
            self.pick(1, 3, 4, 6, 8, 13, 16, 20)
            if self.small
            else self.pick(1, 2, 3, 6, 8, 12, 16, 19, 24, 32, 45, 64, 96)
        )

    def draw_window(self, shape):
        """Returns the groups, outputs, size, strides, pads and dilations of a layer."""
        inputs = shape[1]
        kind = self.pick("3x3", "3x3", "1x1", "depthwise", "grouped", "any")
        groups, outputs = 1, self.channels()
        if kind == "depthwise":
            groups, outputs = (
                inputs,
                inputs * (self.pick(1, 1, 2, 3) if inputs < 40 else 1),
            )
        elif kind == "grouped":
            groups = self.pick(*[g for g in (1, 2, 3, 4) if inputs % g == 0])
            outputs = groups * self.pick(1, 3, 4, 16)
        size = {"3x3": [3, 3], "1x1": [1, 1]}.get(kind) or [
            self.pick(1, 2, 3, 3, 5),
            self.pick(1, 3, 3, 4, 7),
        ]
        strides = (
            [1, 1] if kind == "3x3" else [self.pick(1, 1, 2), self.pick(1, 1, 2, 3)]
        )
        dilations = (
            [1, 1] if kind == "3x3" else [self.pick(1, 1, 1, 2), self.pick(1, 1, 1, 3)]
        )
        pads = [self.pick(0, k // 2, k // 2, k - 1) for k in size * 2]
        for axis in (0, 1):
            span = (size[axis] - 1) * dilations[axis] + 1
            pads[axis] = max(pads[axis], span - shape[2 + axis] - pads[axis + 2])
        return groups, outputs, size, strides, pads, dilations

    def draw_schedule(self, shape, layer, integer):
        """Returns a legal schedule, and whether it writes whole texels."""
        groups, outputs, size, strides, pads, dilations = layer
        inputs, fields = shape[1], {}
        pixels = shape[0] * (shape[2] + 3) * (shape[3] + 3)
        plain = groups == 1 and not integer
        if (
            plain
            and size == [3, 3]
            and strides == dilations == [1, 1]
            and self.chance(0.6)
        ):
            fields = {"winograd": self.pick(2, 4), "slices": self.pick(1, 1, 2, 3)}
        elif groups == 1 and self.chance(0.2):
            fields = {"split": self.pick(*[n for n in (1, 2, 3, 4) if inputs % n == 0])}
        parts = fields.get("split", 1)
        whole = "winograd" in fields or parts > 1
        algorithm = "direct"
        if "winograd" in fields or (size == [1, 1] and not any(pads)):
            algorithm = "pointwise"
        elif groups == inputs > 1:
            algorithm = "depthwise"

        tile = [
            self.pick(4, 8),
            *self.pick((1, 1), (1, 2), (1, 4), (2, 1), (4, 1), (2, 2)),
        ]
        items, depth = (
            [self.pick(1, 2, 3, 4), self.pick(1, 4, 5), 1],
            self.pick(4, 4, 8),
        )
        fits = groups == 1 or outputs // groups % 16 == 0
        form = self.pick(
            "tile", "planar", "sum", "gemm", "gemm", "subgroup", "subgroup"
        )
        words = self.has_words(integer) and "winograd" not in fields
        if words and fits and self.chance(0.7):
            fields |= self.draw_matrix(inputs // groups, size, integer, groups > 1)
            return format_schedule("implicit_gemm", fields), whole or fields["tile"][
                0
            ] > 2
        if words and algorithm == "depthwise" and not integer and not whole:
            fields["core"] = "packed"
        elif "winograd" in fields and self.chance(0.3) and inputs + outputs < 50:
            # Enough slices that the tiles of each fit in local memory.
            fields |= {"resident": "true", "slices": pixels // 8 + 1}
            return format_schedule(
                algorithm, fields | {"tile": tile, "workgroup": items}
            ), True
        elif form == "planar":
            tile = [self.pick(1, 2), self.pick(1, 2, 3, 4), self.pick(4, 8)]
        elif form == "sum" and groups == 1 and not whole:
            tile[1:], items = (
                [1, self.pick(1, 2, 4)],
                [self.pick(1, 2), 1, self.pick(2, 5, 32)],
            )
        elif form == "gemm" and fits:
            algorithm, tile[1:] = "implicit_gemm", [1, self.pick(1, 2, 4)]
            items = [self.pick(1, 2), self.pick(3, 8), self.pick(1, 1, 2)]
            depth = self.pick(8, 16)
        elif form == "subgroup" and fits and not integer and self.profile["subgroups"]:
            tile = [self.pick(1, 2) if groups == 1 else 1, 1, self.pick(1, 2, 4)]
            items, depth, fields["core"] = [16, self.pick(1, 2), 1], 16, "subgroup"
        if integer and inputs // groups // parts % 4 == 0 and tile[0] % 4 == 0:
            fields["core"] = "dot"
        if (
            self.half
            and self.profile["half_arithmetic"]
            and not integer
            and fields.get("core") != "packed"
        ):
            fields["half"] = self.pick("true", "true", "false")
        fields |= {
            "tile": tile,
            "workgroup": items,
            "depth": depth,
            "launches": self.pick(1, 1, 1, 3),
        }
        texels = whole or (tile[0] >= 4 and "core" not in fields)
        return format_schedule(algorithm, fields), texels

    def has_words(self, integer):
        return self.profile["matrix_unit"] and (self.half or integer)

    def draw_matrix(self, inputs, size, integer, narrow=False, waves=None):
        """Returns the fields of a matrix schedule, of `waves` if that is given."""
        shares = [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2), (2, 2, 1)]
        limit = self.profile["max_workgroup_size"] // 32
        across, down, parts = self.pick(
            *[
                s
                for s in shares
                if np.prod(s) <= limit
                and waves in (None, np.prod(s))
                and (s[0] == 1 or not narrow)
            ]
        )
        # An emulated fragment costs barriers, which make a build slow.
        real = self.profile["matrix_unit"] != "emulated"
        channels = self.pick(2, 4) if narrow else self.pick(2, 4, 8, 16 if real else 2)
        pixels = self.pick(2, 4, 6) if real or channels == 2 else 2
        depth = (64 if integer else 32) * parts * (self.pick(1, 2) if real else 1)
        one_step = (inputs + 15) // 16 * 16 * size[0] * size[1] <= depth
        return {
            "tile": [channels, 1, pixels],
            "workgroup": [4 * across, 8 * down, parts],
            "depth": depth,
            "core": "matrix",
            "slabs": self.pick(0, 1 if one_step else 2, 2, 3),
        }

    def convolution(self, name, x, weights, layer, attributes="", bias=None):
        """Returns the operation's name, and whether it writes whole texels."""
        groups, _, _, strides, pads, dilations = layer
        integer = weights.dtype == np.int8
        texels = False
        if self.manual and " schedule " not in attributes:
            schedule, texels = self.draw_schedule(x.shape, layer, integer)
            attributes += schedule
        operands = [name, *[self.constant(c) for c in (weights, bias) if c is not None]]
        text = f"conv2d {{}} strides {strides} pads {pads} dilations {dilations} groups {groups}{attributes}"
        shape = convolve(x, weights, strides, pads, dilations, groups)
        return self.op(text, operands, shape, "int32" if integer else "float32"), texels

    def epilogue(self, name, y):
        if self.chance(0.3):
            residual = self.normal(*y.shape)
            name, y = (
                self.op("binary add {}", [name, self.input(residual)], y),
                y + residual,
            )
        if self.chance(0.15):
            slope = self.normal(y.shape[1], 1, 1) / 4
            name, y = (
                self.op("binary prelu {}", [name, self.constant(slope)], y),
                np.where(y < 0, y * slope, y),
            )
        elif self.chance(0.6):
            chain, function = self.pick(*ACTIVATIONS)
            for step in chain:
                name = self.op(f"unary {step} {{}}", [name], y)
            y = function(y)
        return name, y

    def hold(self, name, texels):
        """Gives the latest value a drawn layout and storage."""
        layout = self.pick(*LAYOUTS)
        image = (
            texels
            and layout != "nchw"
            and self.profile["max_image_size"]
            and self.chance(0.5)
        )
        storage = "image" if image else "buffer"
        self.set_memory(name, f"{layout}, {storage}, {'f16' if self.half else 'f32'}")

    def set_memory(self, name, fields):
        memory = f", #graph.memory<{fields}>>"
        self.types[name] = self.types[name][:-1] + memory
        self.lines[-1] = self.lines[-1][:-1] + memory

    def weighted(self, name, x, layer, attributes=""):
        """Returns a float convolution's name and result, and whether it writes texels."""
        groups, outputs, size, strides, pads, dilations = layer
        weights = self.normal(outputs, x.shape[1] // groups, *size)
        weights /= np.float32(np.sqrt(weights[0].size * max(np.mean(x * x), 1e-3)))
        quantization = self.weights
        if self.chance(0.25):
            quantization = self.pick(4, 8), self.pick(4, 5, 16, 32)
            attributes += " quantization <bits = {}, block = {}>".format(*quantization)
        effective = dequantized(weights, *quantization) if quantization else weights
        y = convolve(x, effective, strides, pads, dilations, groups)
        bias = self.normal(outputs) / 2 if self.chance(0.7) else None
        if bias is not None:
            y = y + bias[:, None, None]
        name, texels = self.convolution(name, x, weights, layer, attributes, bias)
        return name, y, texels

    def float_layer(self, name, x, last):
        name, y, texels = self.weighted(name, x, self.draw_window(x.shape))
        name, y = self.epilogue(name, y)
        if self.manual and not last:
            self.hold(name, texels)
        return name, y

    def input_shape(self):
        limit = 8 if self.small else 22
        rows, columns = (
            self.rng.integers(1, limit, 2)
            if self.chance(0.7)
            else self.pick((1, 1), (1, 4), (4, 8), (8, 8))
        )
        return self.pick(1, 1, 2, 3), self.channels(), int(rows), int(columns)

    def add_float_chain(self, length):
        x = self.normal(*self.input_shape())
        name = self.input(x)
        for step in range(length):
            name, x = self.float_layer(name, x, step == length - 1)
        self.outputs[name] = x

    def add_integer_layer(self):
        dtype = self.pick(np.int8, np.uint8)
        limits = np.iinfo(dtype)
        x = self.rng.integers(limits.min, limits.max + 1, self.input_shape()).astype(
            dtype
        )
        layer = groups, outputs, size, strides, pads, dilations = self.draw_window(
            x.shape
        )
        weights = self.rng.integers(
            -128, 128, (outputs, x.shape[1] // groups, *size)
        ).astype(np.int8)
        zeros = [self.pick(0, limits.min + 128, limits.min + 7), self.pick(0, -5)]
        name, _ = self.convolution(
            self.input(x), x, weights, layer, f" zero_points {zeros}"
        )
        centred = x.astype(int) - zeros[0], weights.astype(int) - zeros[1]
        self.outputs[name] = convolve(
            *centred, strides, pads, dilations, groups
        ).astype(np.int32)
