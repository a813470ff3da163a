# REQUIRES: opencl
# RUN: %python %s
"""3-D convolutions and pools, and sampling. Arguments are flags for the compiler."""

import sys

import numpy as np

from onnx_graph import Graph

g = Graph()
x = g.input(2, 4, 5, 6, 7)
uneven = {"strides": [2, 1, 2], "pads": [1, 0, 1, 2, 1, 0]}
g.case("Conv", x, g.random(6, 2, 3, 2, 3), g.random(6), group=2, **uneven)
g.case("Conv", x, g.random(4, 1, 2, 3, 3), group=4, dilations=[3, 1, 2])
g.case("ConvTranspose", x, g.random(4, 3, 3, 2, 3), g.random(6), group=2, **uneven)
g.case(
    "ConvTranspose",
    x,
    g.random(4, 3, 2, 1, 2),
    strides=[3, 1, 1],
    dilations=[2, 1, 1],
    output_padding=[1, 0, 0],
)
g.case("AveragePool", x, kernel_shape=[3, 2, 2], ceil_mode=1, **uneven)
g.case("MaxPool", x, kernel_shape=[3, 2, 2], outputs=2, **uneven)

image = g.input(2, 4, 9, 11)
grid = g.feed(g.random(2, 5, 6, 2))
for mode, padding, corners in [
    ("linear", "zeros", 0),
    ("linear", "reflection", 1),
    ("nearest", "border", 0),
    ("cubic", "zeros", 1),
]:
    g.case(
        "GridSample",
        image,
        grid,
        mode=mode,
        padding_mode=padding,
        align_corners=corners,
    )
g.case("GridSample", x, g.input(2, 3, 4, 2, 3), padding_mode="reflection")
regions = g.feed(np.float32([[1, 2, 17, 13], [-3, 4, 9, 19], [6, 6, 7, 6.5]]))
for ratio in 0, 2:
    g.case(
        "RoiAlign",
        image,
        regions,
        g.feed(np.array([1, 0, 1])),
        output_height=3,
        output_width=2,
        spatial_scale=0.5,
        sampling_ratio=ratio,
    )
offsets, mask = g.input(2, 24, 4, 10), g.input(2, 12, 4, 10)
g.case(
    "DeformConv",
    image,
    g.random(6, 2, 3, 2),
    offsets,
    g.random(6),
    mask,
    group=2,
    offset_group=2,
    strides=[2, 1],
)
for mode in "linear", "cubic":
    g.case(
        "Resize",
        image,
        "",
        "",
        [2, 4, 4, 20],
        mode=mode,
        antialias=1,
        exclude_outside=1,
    )
g.check(*sys.argv[1:])

# Between two layers a volume stays a batch of planes, and no view is copied.
g = Graph()
first = g.node(
    "Relu",
    g.node("Conv", g.input(1, 8, 4, 6, 6), g.random(8, 8, 3, 3, 3) / 9, pads=[1] * 6),
)
up = g.node("ConvTranspose", first, g.random(8, 8, 1, 1, 1))
joined = g.node("Concat", first, g.node("Mul", up, g.random(8, 1, 1, 1)), axis=1)
g.case("Conv", joined, g.random(8, 16, 3, 3, 3), pads=[1] * 6)
plan = g.check("--conv-algo", "implicit-gemm", *sys.argv[1:])
assert len(plan["dispatches"]) == 3, plan["dispatches"]
