# REQUIRES: opencl
# RUN: %python %s
"""The operators for attention, rotary embeddings and norms, against ONNX Runtime."""

import numpy as np

from onnx_graph import Graph


def add_attention(g):
    q, k, v = g.input(2, 4, 5, 8), g.input(2, 2, 7, 8), g.input(2, 2, 7, 6)
    keep = g.rng.random((2, 1, 5, 7)) < 0.6
    keep[0, 0, 1] = False
    g.case("Attention", q, k, v)
    g.case("Attention", q, k, v, g.feed(keep), scale=0.2)
    g.case("Attention", q, k, v, g.random(5, 7), is_causal=1, softcap=2.0)
    capped = {"softcap": 2.0, "qk_matmul_output_mode": 1, "outputs": 4}
    g.outputs.append(g.node("Attention", q, k, v, g.random(5, 7), **capped)[3])
    past = g.input(2, 2, 3, 8), g.input(2, 2, 3, 6)
    g.case("Attention", q, k, v, "", *past, outputs=3, is_causal=1)
    flat = g.input(2, 5, 16), g.input(2, 7, 8), g.input(2, 7, 12)
    g.case("Attention", *flat, q_num_heads=4, kv_num_heads=2)


def add_rotary(g):
    positions = g.feed(g.rng.integers(0, 9, (2, 5)))
    for interleaved in 0, 1:
        x, tables = g.input(2, 3, 5, 8), (g.random(9, 4), g.random(9, 4))
        g.case("RotaryEmbedding", x, *tables, positions, interleaved=interleaved)
    x, tables = g.input(2, 5, 24), (g.random(2, 5, 2), g.random(2, 5, 2))
    g.case("RotaryEmbedding", x, *tables, num_heads=3, rotary_embedding_dim=4)


def add_microsoft(g):
    x, y = g.input(2, 5, 12), g.input(2, 7, 12)
    packed = "com.microsoft.Attention", x, g.random(12, 36) / 4, g.random(36)
    g.case(*packed, num_heads=3, unidirectional=1)
    g.case(*packed, g.feed(np.array([5, 2], np.int32)), num_heads=2)
    g.case(*packed, "", "", g.random(1, 3, 5, 5), num_heads=3, scale=0.3)
    keep = (g.rng.random((2, 7)) < 0.6).astype(np.int32)
    multi = "com.microsoft.MultiHeadAttention", x, y, y
    g.case(*multi, g.random(36), g.feed(keep), num_heads=3)
    g.case(*multi, "", "", g.input(2, 2, 5, 7), num_heads=2)


def add_norms(g):
    x, skip = g.input(2, 5, 12), g.input(2, 5, 12)
    scale, shift, bias = (g.random(12) for _ in range(3))
    g.case("RMSNormalization", x, g.random(5, 12), axis=1)
    g.case("SimplifiedLayerNormalization", x, scale, epsilon=0.1)
    for name, rest in ("Skip", [shift, bias]), ("SkipSimplified", [bias]):
        operator = f"com.microsoft.{name}LayerNormalization"
        outputs = g.node(operator, x, skip, scale, *rest, outputs=4)
        g.outputs += [outputs[0], outputs[3]]


for folded in True, False:
    graph = Graph(opset=23, folded=folded)
    for add in add_attention, add_rotary, add_microsoft, add_norms:
        add(graph)
    plan = graph.check()
assert sum(dispatch["algo"] == "attention" for dispatch in plan["dispatches"]) == 10
