"""Adds drawn kernels of several layers to a model of conv_cases.py."""

import numpy as np

from conv_cases import Layer, Model
from conv_reference import dequantized, max_pool
from graph_text import format_schedule


class FusedModel(Model):
    """With `manual`, a chain's tiling is written by hand. Otherwise the compiler
    may fuse it."""

    def count_waves(self):
        """Returns the size of a chain's work-group, in waves of 32."""
        return 4 if self.has_warpgroups() else 2

    def fusible_layer(self, shape, outputs=None):
        """Returns a layer that can be fused. With `outputs` it keeps the map's size."""
        kind = (
            "1x1"
            if outputs
            else self.pick("1x1", "1x1", "3x3", "depthwise", "depthwise")
        )
        size = {"1x1": 1, "3x3": 3}.get(kind) or self.pick(3, 3, 5)
        stride = 1 if outputs else self.pick(1, 1, 2)
        groups = shape[1] if kind == "depthwise" else 1
        outputs = outputs or (groups if groups > 1 else self.pick(3, 8, 16, 20, 24))
        return Layer(groups, outputs, [size] * 2, [stride] * 2, [size // 2] * 4, [1, 1])

    def fused_schedule(self, shape, layer, is_local, integer=False):
        """Returns the schedule of a fused layer. `is_local` tells where its input is."""
        groups, size = layer.groups, layer.size
        if not self.manual:
            return ""
        algorithm = "depthwise" if groups > 1 else "direct"
        fields = {
            "tile": [self.pick(4, 8), self.pick(1, 2), self.pick(1, 2, 3)],
            "workgroup": [self.pick(1, 3), self.pick(1, 2), 1],
        }
        if groups > 1 and self.has_words(False) and not integer:
            fields["core"] = "packed"
        elif groups == 1 and self.has_words(integer):
            algorithm = "implicit_gemm"
            waves = 32 * self.count_waves() // self.count_digits("sums", "mn")
            fields = self.draw_matrix(shape[1], size, integer, waves=waves)
            if self.chance(0.4):
                fields = self.draw_matrix(shape[1], size, integer, waves=1) | {
                    "slabs": 0
                }
        elif groups == 1 and self.chance(0.5):
            algorithm = self.pick("direct", "implicit_gemm")
            workgroup = [4, 4 * self.count_waves(), 2]
            fields = {"tile": [4, 1, 2], "workgroup": workgroup, "depth": 8}
        if is_local or self.chance(0.6):
            fields["resident"] = "true"
        return format_schedule(algorithm, fields)

    def keep_local(self, name):
        """Makes the latest value a tile of its reader."""
        if self.manual:
            stored = self.types[name].rsplit("x", 1)[1][:-1]
            stored = "f16" if self.half and stored == "f32" else stored
            self.set_memory(name, f"nhwc, local, {stored}")

    def tile(self, line):
        """Makes the operation on `line` the last layer of a kernel."""
        box = [
            self.pick(1, 1, 2),
            self.pick(8, 16, 32),
            self.pick(1, 2, 3),
            self.pick(2, 3, 4),
        ]
        if self.manual:
            tiling = f"{{graph.tiling = #graph.tiling<box = {box}, items = {32 * self.count_waves()}>}}"
            self.lines[line] = self.lines[line].replace(" : ", f" {tiling} : ", 1)

    def fused_layer(self, name, x, is_local):
        """Returns a fused layer's name and result, and its line."""
        kind = self.pick(*["conv"] * 5, "pool", "mean")
        if kind == "conv":
            layer = self.fusible_layer(x.shape)
            name, y, _ = self.weighted(
                name, x, layer, self.fused_schedule(x.shape, layer, is_local)
            )
        elif kind == "pool":
            y = max_pool(x, [3, 3], [2, 2], [1] * 4)
            name = self.op(
                "pool2d max {} size [3, 3] strides [2, 2] pads [1, 1, 1, 1]", [name], y
            )
        else:
            y = x.mean(axis=(2, 3), keepdims=True)
            name = self.op("reduce mean {} axes [2, 3] keep", [name], y)
        line = len(self.lines) - 1
        return *self.epilogue(name, y), line

    def add_tiled_chain(self):
        # Few and small, so that the tiles fit the local memory of any device.
        x = self.normal(
            self.pick(1, 2), self.pick(3, 8, 16), self.pick(3, 5, 6), self.pick(4, 7)
        )
        name = self.input(x)
        if self.chance(0.5):
            name, x, _ = self.weighted(
                name, x, self.fusible_layer(x.shape, self.pick(8, 16))
            )
            if self.manual:
                self.set_memory(name, f"nhwc, buffer, {'f16' if self.half else 'f32'}")
        name, x, line = self.fused_layer(name, x, False)
        for _ in range(self.pick(1, 2)):
            self.keep_local(name)
            if self.chance(0.75):
                name, x, line = self.fused_layer(name, x, True)
                continue
            # A shortcut, which reads the chain as a residual.
            other = self.normal(x.shape[0], self.pick(8, 12), *x.shape[2:])
            layer = self.fusible_layer(other.shape, x.shape[1])
            schedule = self.fused_schedule(other.shape, layer, False)
            shortcut, y, _ = self.weighted(self.input(other), other, layer, schedule)
            line, x = len(self.lines) - 1, x + y
            name = self.op("binary add {}", [shortcut, name], x)
        self.tile(line)
        self.outputs[name] = x

    def add_siblings(self):
        """Two convolutions of one input, which the compiler may merge."""
        x = self.normal(*self.input_shape())
        name = self.input(x)
        for outputs in (8, 16):
            weights = self.normal(outputs, x.shape[1], 1, 1) / 4
            bias = self.normal(outputs)
            layer = self.fusible_layer(x.shape, outputs)
            branch, _ = self.convolution(name, x, weights, layer, bias=bias)
            effective = dequantized(weights, *self.weights) if self.weights else weights
            y = layer.apply(x, effective) + bias[:, None, None]
            # A sum over the channels is never fused, and so leaves them to be merged.
            y = y.sum(axis=1, keepdims=True)
            self.outputs[self.op("reduce sum {} axes [1] keep", [branch], y)] = y

    def add_integer_chain(self):
        """Two layers, with the first one's sums cut to 8 bits between them."""
        x = self.rng.integers(-3, 4, (1, self.pick(3, 16, 24), 5, 6)).astype(np.int8)
        name = self.input(x)
        for is_last in (False, True):
            layer = self.fusible_layer(x.shape)
            weights = self.rng.integers(-1, 2, layer.weight_shape(x)).astype(np.int8)
            zeros = [self.pick(0, -2), self.pick(0, 0, 1)]
            self.weight_zero = zeros[1]
            schedule = self.fused_schedule(x.shape, layer, is_last, integer=True)
            name, _ = self.convolution(
                name, x, weights, layer, f" zero_points {zeros}{schedule}"
            )
            centred = x.astype(int) - zeros[0], weights.astype(int) - zeros[1]
            x = layer.apply(*centred).astype(np.int32)
            if not is_last:
                x = x.astype(np.int8)
                name = self.op("cast {}", [name], x, "int8")
                self.keep_local(name)
        self.tile(len(self.lines) - 1)
        self.outputs[name] = x
