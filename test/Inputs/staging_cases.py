"""Draws products whose stages hold a halo, or are filled by bulk copies."""

import numpy as np

from conv_cases import Layer
from fusion_cases import FusedModel


class StagedModel(FusedModel):
    def draw_window(self, shape):
        """Returns a layer that can have a halo."""
        size = self.pick([3, 3], [3, 3], [2, 2], [1, 3], [3, 1], [2, 4])
        dilations = [self.pick(1, 1, 2), self.pick(1, 1, 2)]
        spans = [(k - 1) * d + 1 for k, d in zip(size, dilations, strict=True)]
        strides = [min(self.pick(1, 1, 2), span) for span in spans]
        pads = [self.pick(0, s // 2, s // 2, s - 1, s) for s in spans * 2]
        for axis in (0, 1):
            pads[axis] = max(pads[axis], spans[axis] - shape[2 + axis] - pads[axis + 2])
        return Layer(1, self.channels(), size, strides, pads, dilations)

    def draw_staged(self, shape, integer, is_bulk):
        """Returns a layer that can read a tensor of `shape`, and its schedule."""
        fragment = 32 if integer else 16
        if is_bulk:
            layer = pointwise(self.pick(8, 40, 72))
            depth = 4 * fragment
            fields = f"stages = {self.pick(2, 3)}, groups = {self.pick(1, 2, 5)}"
        else:
            layer = self.draw_window(shape)
            units = self.pick(1, 2) if shape[1] % (2 * fragment) == 0 else 1
            depth = units * fragment * layer.size[0] * layer.size[1]
            stages = self.pick(2, 2, 3, 4) if units == 1 else 2
            fields = f"stages = {stages}, halo = {self.pick(3, 5, 64)}"
        rows, down = self.pick((1, 1), (1, 1), (2, 1), (1, 2))
        return layer, (
            f" schedule(#schedule.gemm<tile = [8, 1, {2 * rows}], core = warpgroup,"
            f" workgroup = [4, {32 * down}, 1], depth = {depth}, {fields}>)"
        )

    def draw_staged_shape(self, integer, is_bulk):
        fragments = 4 * self.pick(1, 2) if is_bulk else self.pick(1, 2, 3)
        batch, _, rows, columns = self.input_shape()
        return batch, fragments * (32 if integer else 16), rows, columns + 2

    def add_staged_floats(self, is_bulk):
        shape = self.draw_staged_shape(False, is_bulk)
        x = self.normal(shape[0], 2, *shape[2:])
        name, x, _ = self.weighted(self.input(x), x, pointwise(shape[1]))
        # Other layouts are no matrix, and cannot be copied in bulk.
        self.set_memory(name, f"{self.pick(*['nhwc'] * 4, 'nc16hw16')}, buffer, f16")
        name, y, _ = self.weighted(name, x, *self.draw_staged(shape, False, is_bulk))
        name, y = self.epilogue(name, y)
        self.outputs[name] = y

    def add_staged_integers(self, is_bulk):
        shape = self.draw_staged_shape(True, is_bulk)
        x = self.rng.integers(0, 256, shape).astype(np.uint8)
        name = self.input(np.ascontiguousarray(x.transpose(0, 2, 3, 1)))
        name = self.op("transpose {} [0, 3, 1, 2]", [name], x, "uint8")
        layer, schedule = self.draw_staged(shape, True, is_bulk)
        weights = self.rng.integers(-128, 128, layer.weight_shape(x)).astype(np.int8)
        zero = self.pick(0, 7)
        name, _ = self.convolution(
            name, x, weights, layer, f" zero_points [{zero}, 0]{schedule}"
        )
        y = layer.apply(x.astype(int) - zero, weights.astype(int))
        self.outputs[name] = y.astype(np.int32)

    def add_staged_layer(self):
        is_bulk = self.profile["bulk_copies"] and self.chance(0.4)
        if self.half and self.chance(0.8):
            self.add_staged_floats(is_bulk)
        else:
            self.add_staged_integers(is_bulk)


def pointwise(outputs):
    return Layer(1, outputs, [1, 1], [1, 1], [0] * 4, [1, 1])
