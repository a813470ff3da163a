"""Draws chains of convolutions as MLIR, with the results that they should give.

Every convolution but the first of a chain reads a drawn layout, and every one but
the last writes one.
"""

import math
from typing import NamedTuple

import numpy as np

from conv_reference import ACTIVATIONS, convolve, dequantized
from graph_text import Function, format_schedule

LAYOUTS = ["nchw", "nhwc", "nc4hw4", "nc16hw16"]


class Layer(NamedTuple):
    """A convolution, apart from its operands."""

    groups: int
    outputs: int
    size: list
    strides: list
    pads: list
    dilations: list

    def weight_shape(self, x):
        return self.outputs, x.shape[1] // self.groups, *self.size

    def apply(self, x, weights):
        return convolve(
            x, weights, self.strides, self.pads, self.dilations, self.groups
        )


class Model(Function):
    """One function of several chains, for a target's `profile`.

    With `manual`, schedules and memories are written by hand; otherwise the
    compiler chooses them. `weights` is None, or the bits and the block of --weights.
    """

    def __init__(self, rng, profile, half, manual, weights, small):
        super().__init__()
        self.rng, self.profile, self.half = rng, profile, half
        self.manual, self.weights, self.small = manual, weights, small
        # Of the integer layer that is being drawn.
        self.weight_zero = 0

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def normal(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def channels(self):
        if self.small:
            return self.pick(1, 3, 4, 6, 8, 13, 16, 20)
        return self.pick(1, 2, 3, 6, 8, 12, 16, 19, 24, 32, 45, 64, 96)

    def draw_layer(self, shape):
        """Returns a layer that can read a tensor of `shape`."""
        inputs = shape[1]
        kind = self.pick("3x3", "3x3", "1x1", "depthwise", "grouped", "any")
        groups, outputs = 1, self.channels()
        if kind == "depthwise":
            groups = inputs
            outputs = inputs * (self.pick(1, 1, 2, 3) if inputs < 40 else 1)
        elif kind == "grouped":
            groups = self.pick(*[g for g in (1, 2, 3, 4) if inputs % g == 0])
            outputs = groups * self.pick(1, 3, 4, 16)
        size = {"3x3": [3, 3], "1x1": [1, 1]}.get(kind)
        size = size or [self.pick(1, 2, 3, 3, 5), self.pick(1, 3, 3, 4, 7)]
        strides = dilations = [1, 1]
        if kind != "3x3":
            strides = [self.pick(1, 1, 2), self.pick(1, 1, 2, 3)]
            dilations = [self.pick(1, 1, 1, 2), self.pick(1, 1, 1, 3)]
        pads = [self.pick(0, k // 2, k // 2, k - 1) for k in size * 2]
        # Enough padding for one window.
        for axis in (0, 1):
            span = (size[axis] - 1) * dilations[axis] + 1
            pads[axis] = max(pads[axis], span - shape[2 + axis] - pads[axis + 2])
        return Layer(groups, outputs, size, strides, pads, dilations)

    def draw_decomposition(self, inputs, layer, integer):
        """Returns the fields of Winograd, those of a split sum, or none."""
        if layer.groups > 1:
            return {}
        is_plain = layer.size == [3, 3] and layer.strides == layer.dilations == [1, 1]
        if is_plain and not integer and self.chance(0.6):
            return {"winograd": self.pick(2, 4), "slices": self.pick(1, 1, 2, 3)}
        if self.chance(0.2):
            return {"split": self.pick(*[n for n in (1, 2, 3, 4) if inputs % n == 0])}
        return {}

    def draw_form(self, form, channels, groups):
        """Returns the fields that turn a register tile of `channels` into `form`."""
        if form == "planar":
            return {"tile": [self.pick(1, 2), self.pick(1, 2, 3, 4), self.pick(4, 8)]}
        if form == "sum":
            return {
                "tile": [channels, 1, self.pick(1, 2, 4)],
                "workgroup": [self.pick(1, 2), 1, self.pick(2, 5, 32)],
            }
        if form == "gemm":
            return {
                "tile": [channels, 1, self.pick(1, 2, 4)],
                "workgroup": [self.pick(1, 2), self.pick(3, 8), self.pick(1, 1, 2)],
                "depth": self.pick(8, 16),
            }
        return {
            "tile": [self.pick(1, 2) if groups == 1 else 1, 1, self.pick(1, 2, 4)],
            "workgroup": [16, self.pick(1, 2), 1],
            "depth": 16,
            "core": "subgroup",
        }

    def draw_schedule(self, shape, layer, integer):
        """Returns a legal schedule, and whether it writes whole texels."""
        inputs, groups = shape[1], layer.groups
        fields = self.draw_decomposition(inputs, layer, integer)
        winograd, split = "winograd" in fields, fields.get("split", 1)
        # A second kernel then writes the result, in whole texels.
        decomposed = winograd or split > 1
        algorithm = "direct"
        if winograd or (layer.size == [1, 1] and not any(layer.pads)):
            algorithm = "pointwise"
        elif groups == inputs > 1:
            algorithm = "depthwise"

        channels = self.pick(4, 8)
        pixels = self.pick((1, 1), (1, 2), (1, 4), (2, 1), (4, 1), (2, 2))
        fields["tile"] = [channels, *pixels]
        fields["workgroup"] = [self.pick(1, 2, 3, 4), self.pick(1, 4, 5), 1]
        fields["depth"] = self.pick(4, 4, 8)
        form = self.pick("tile", "planar", "sum", *["gemm"] * 2, *["subgroup"] * 2)
        # Whether a work-group's channels can lie in one group.
        fits = groups == 1 or layer.outputs // groups % 16 == 0
        is_legal = {
            "planar": True,
            "sum": groups == 1 and not decomposed,
            "gemm": fits,
            "subgroup": fits and not integer and self.profile["subgroups"],
        }
        words = self.has_words(integer) and not winograd
        if words and fits and self.chance(0.7):
            fields |= self.draw_matrix(
                inputs // groups, layer.size, integer, groups > 1
            )
            texels = decomposed or fields["tile"][0] > 2
            return format_schedule("implicit_gemm", fields), texels
        if words and algorithm == "depthwise" and not integer:
            fields["core"] = "packed"
        elif winograd and self.chance(0.3) and inputs + layer.outputs < 50:
            # Enough slices that the tiles of each fit in local memory.
            slices = shape[0] * (shape[2] + 3) * (shape[3] + 3) // 8 + 1
            fields |= {"resident": "true", "slices": slices, "depth": 4}
            return format_schedule(algorithm, fields), True
        elif is_legal.get(form):
            fields |= self.draw_form(form, channels, groups)
            algorithm = "implicit_gemm" if form == "gemm" else algorithm

        in_fours = fields["tile"][0] % 4 == 0
        if integer and inputs // groups // split % 4 == 0 and in_fours:
            fields["core"] = "dot"
        has_halves = self.half and self.profile["half_arithmetic"] and not integer
        if has_halves and fields.get("core") != "packed":
            fields["half"] = self.pick("true", "true", "false")
        fields["launches"] = self.pick(1, 1, 1, 3)
        texels = decomposed or (in_fours and "core" not in fields)
        return format_schedule(algorithm, fields), texels

    def has_words(self, integer):
        """Returns whether the matrix core and the packed core are legal."""
        return self.profile["matrix_unit"] and (self.half or integer)

    def count_digits(self, matrix, letters):
        """Returns the product of the digits of a fragment that have those letters."""
        words = self.profile[f"matrix_{matrix}"].split()
        return math.prod(int(word[1:]) for word in words if word[0] in letters)

    def has_warpgroups(self):
        return self.profile["matrix_unit"] and self.profile["matrix_warpgroups"]

    def draw_warpgroup(self, products, integer, waves):
        """Returns the fields of the warpgroup core, of `waves` if that is given."""
        shares = [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2)]
        across, down, parts = self.pick(*shares) if waves is None else (1, 1, 1)
        vectors = self.pick(1, 2, 3) if self.small else self.pick(*range(1, 9))
        # The sums that work-items share, and the tiles of a chain, need room too.
        vectors = 1 if parts > 1 or waves else vectors
        depth = (64 if integer else 32) * parts
        return {
            "tile": [8 * vectors, 1, self.pick(2, 4) if vectors < 3 else 2],
            "workgroup": [4 * across, 32 * down, parts],
            "depth": depth,
            "core": "warpgroup",
            "slabs": self.pick(1 if products <= depth else 2, 2, 3),
        }

    def draw_matrix(self, inputs, size, integer, narrow=False, waves=None):
        """Returns the fields of a matrix schedule, of `waves` if that is given.

        A `narrow` one has at most 16 channels in a work-group.
        """
        products = (inputs + 15) // 16 * 16 * size[0] * size[1]
        may_group = not narrow and not self.weight_zero and waves in (None, 4)
        if self.has_warpgroups() and may_group and self.chance(0.7):
            return self.draw_warpgroup(products, integer, waves)
        # The waves along the channels, the pixels and the sum.
        shares = [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2), (2, 2, 1)]
        if self.count_digits("sums", "mn") < 32:
            shares += [(2, 4, 1), (1, 4, 2)]
        limit = self.profile["max_workgroup_size"] // self.count_digits("sums", "mn")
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
        # Those are for the default fragments. Others have more channels in a lane.
        each = self.count_digits("sums", "N")
        if each > 2:
            channels, pixels = each * (1 if narrow else self.pick(1, 2)), pixels // 2
        words = max(4 * self.count_digits("weights", "k"), 8)
        depth = (4 if integer else 2) * words * parts * (self.pick(1, 2) if real else 1)
        lanes = [self.count_digits("sums", axis) for axis in "nm"]
        return {
            "tile": [channels, 1, pixels],
            "workgroup": [lanes[0] * across, lanes[1] * down, parts],
            "depth": depth,
            "core": "matrix",
            "slabs": self.pick(0, 1 if products <= depth else 2, 2, 3),
        }

    def convolution(self, name, x, weights, layer, attributes="", bias=None):
        """Returns the operation's name, and whether it writes whole texels."""
        groups, _, _, strides, pads, dilations = layer
        integer = weights.dtype == np.int8
        texels = False
        if self.manual and " schedule" not in attributes:
            schedule, texels = self.draw_schedule(x.shape, layer, integer)
            attributes += schedule
        operands = [name, *[self.constant(c) for c in (weights, bias) if c is not None]]
        text = f"conv2d {{}} strides {strides} pads {pads} dilations {dilations} groups {groups}{attributes}"
        y = layer.apply(x, weights)
        return self.op(text, operands, y, "int32" if integer else "float32"), texels

    def epilogue(self, name, y):
        """Adds some of a residual and an activation. Returns the name and result."""
        if self.chance(0.3):
            residual = self.normal(*y.shape)
            name = self.op("binary add {}", [name, self.input(residual)], y)
            y = y + residual
        if self.chance(0.15):
            slope = self.normal(y.shape[1], 1, 1) / 4
            name = self.op("binary prelu {}", [name, self.constant(slope)], y)
            y = np.where(y < 0, y * slope, y)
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

    def weighted(self, name, x, layer, attributes=""):
        """Returns a float convolution's name and result, and whether it writes texels."""
        weights = self.normal(*layer.weight_shape(x))
        weights /= np.float32(np.sqrt(weights[0].size * max(np.mean(x * x), 1e-3)))
        quantization = self.weights
        if self.chance(0.25):
            quantization = self.pick(4, 8), self.pick(4, 5, 16, 32)
            attributes += " quantization <bits = {}, block = {}>".format(*quantization)
        effective = dequantized(weights, *quantization) if quantization else weights
        y = layer.apply(x, effective)
        bias = self.normal(layer.outputs) / 2 if self.chance(0.7) else None
        if bias is not None:
            y = y + bias[:, None, None]
        name, texels = self.convolution(name, x, weights, layer, attributes, bias)
        return name, y, texels

    def float_layer(self, name, x, last):
        name, y, texels = self.weighted(name, x, self.draw_layer(x.shape))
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
        x = self.rng.integers(limits.min, limits.max + 1, self.input_shape())
        x = x.astype(dtype)
        layer = self.draw_layer(x.shape)
        weights = self.rng.integers(-128, 128, layer.weight_shape(x)).astype(np.int8)
        zeros = [self.pick(0, limits.min + 128, limits.min + 7), self.pick(0, -5)]
        self.weight_zero = zeros[1]
        name, _ = self.convolution(
            self.input(x), x, weights, layer, f" zero_points {zeros}"
        )
        centred = x.astype(int) - zeros[0], weights.astype(int) - zeros[1]
        self.outputs[name] = layer.apply(*centred).astype(np.int32)
