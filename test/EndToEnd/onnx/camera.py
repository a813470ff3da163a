# REQUIRES: opencl
# RUN: %python %s
"""A frame is converted only where the resize reads it, in one launch."""

import numpy as np

from onnx_graph import Graph

HEIGHT, WIDTH = 360, 640
MATRIX = np.float32([[1.164] * 3, [0, -0.392, 2.017], [1.596, -0.813, 0]])


def to_floats(g, pixels):
    return g.node("Cast", pixels, to=1)


def read_planes(g):
    """Returns an NV12 frame as NCHW floats."""
    frame = g.input(HEIGHT * 3 // 2, WIDTH, dtype=np.uint8)
    luma, chroma = g.node(
        "Split", to_floats(g, frame), [HEIGHT, HEIGHT // 2], outputs=2
    )
    chroma = g.node("Reshape", chroma, [1, HEIGHT // 2, WIDTH // 2, 2])
    chroma = g.node("Transpose", chroma, perm=[0, 3, 1, 2])
    chroma = g.node("Resize", chroma, "", [1.0, 1, 2, 2])
    planes = g.node(
        "Concat", g.node("Reshape", luma, [1, 1, HEIGHT, WIDTH]), chroma, axis=1
    )
    return g.node("Sub", planes, np.float32([16, 128, 128]).reshape(3, 1, 1))


def by_product(g):
    pixels = g.node("Transpose", read_planes(g), perm=[0, 2, 3, 1])
    return g.node("Transpose", g.node("MatMul", pixels, MATRIX), perm=[0, 3, 1, 2])


def by_convolution(g):
    return g.node("Conv", read_planes(g), MATRIX.T.reshape(3, 3, 1, 1), g.random(3))


def by_channel(g):
    y, u, v = g.node("Split", read_planes(g), axis=1, num_outputs=3, outputs=3)
    channels = [
        g.node("Sum", *(g.node("Mul", *p) for p in zip((y, u, v), row, strict=True)))
        for row in MATRIX.T
    ]
    return g.node("Concat", *channels, axis=1)


def from_bgr(g):
    pixels = to_floats(g, g.input(1, HEIGHT, WIDTH, 3, dtype=np.uint8))
    pixels = g.node("Pow", g.node("Gather", pixels, [2, 1, 0], axis=3), np.float32(0.9))
    return g.node("Transpose", pixels, perm=[0, 3, 1, 2])


for convert in by_product, by_convolution, by_channel, from_bgr:
    for mode, size in (
        ("linear", [100, 150]),
        ("linear", [320, 320]),
        ("nearest", [90, 160]),
    ):
        g = Graph()
        image = g.node("Clip", convert(g), np.float32(0), np.float32(255))
        image = g.node("Resize", image, "", "", [1, 3, *size], mode=mode)
        image = g.node("Sub", g.node("Div", image, np.float32(255)), g.random(3, 1, 1))
        g.case("Div", image, g.random(3, 1, 1))
        plan = g.check()
        found = len(plan["dispatches"]), plan["arena_bytes"]
        assert found == (1, 0), (convert, mode, size, found)
