# REQUIRES: opencl
# RUN: %python %s %t
"""The operators of detectors and of MediaPipe, and the rarer quantised types."""

import struct
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from litert_model import SAME, Model, options, window

m = Model()
count = 600
anchors = m.random.uniform([0, 0, 0.2, 0.2], [1, 1, 0.5, 0.5], (count, 4))
boxes, scores = m.input([1, count, 4]), m.op("LOGISTIC", m.input([1, count, 4]))
for is_regular, classes, least in (False, 1, 0.3), (False, 2, 0.3), (True, 1, 0.93):
    fields = {
        "max_detections": 20,
        "max_classes_per_detection": classes,
        "detections_per_class": 5,
        "use_regular_nms": is_regular,
        "num_classes": 3,
        "nms_score_threshold": least,
        "nms_iou_threshold": 0.3,
        **{"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0},
    }
    table = bytes(flexbuffers.Dumps(fields))
    operands = boxes, scores, np.float32(anchors), table
    m.output(*m.op("TFLite_Detection_PostProcess", *operands, count=4))
m.check("detection")

# LiteRT lacks MediaPipe's operators.
m = Model()
x, table = m.input([1, 6, 4, 3]), struct.pack("<10i", 1, 2, 3, 2, 3, *[0] * 5)
pooled = m.op("MaxPoolingWithArgmax2D", x, table, count=2)
m.output(*pooled, m.op("MaxUnpooling2D", *pooled, table))
maxima, taps, restored = m.run_convc(Path(sys.argv[1]) / "unpool")
windows = (
    m.feeds[0].reshape(2, 3, 2, 2, 3).transpose(0, 2, 4, 1, 3).reshape(1, 2, 2, 3, 6)
)
assert np.array_equal(maxima, windows.max(-1))
assert np.allclose(taps, windows.argmax(-1) + 0.1)
spread = maxima.repeat(3, 1).repeat(2, 2)
assert np.array_equal(restored, np.where(m.feeds[0] == spread, spread, 0))

m = Model()
x = m.op("QUANTIZE", m.input([1, 6, 5, 4]), dtype=np.int16, to=(2e-4, 0))
scales = m.random.uniform(0.002, 0.004, 3)
weights = m.constant(m.values([3, 3, 3, 4], np.int8), (scales, 0, 0))
bias = m.constant(np.int64([900000, -400000, 7]), (scales * 2e-4, 0, 0))
y = m.op("CONV_2D", x, weights, bias, window("Conv2D", SAME), to=(1e-4, 0))
m.output(
    y,
    m.op(
        "ADD",
        x,
        m.constant(m.values([4], np.int16), (1e-4, 0)),
        options("Add", potScaleInt16=False),
        to=(3e-4, 0),
    ),
)
m.check("int16", steps=1)

m = Model()
codes, scales = m.random.integers(-8, 8, (6, 64)), m.values([6, 2], np.float16)
nibbles = np.uint8(codes[:, 1::2] << 4 & 0xF0 | codes[:, ::2] & 0xF)
weights = m.constant(nibbles, (1, 0))
tensor = m.graph.tensors[weights.index]
tensor.type, tensor.shape = schema.TensorType.INT4, [6, 64]
tensor.quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
blocks = tensor.quantization.details = schema.BlockwiseQuantizationT()
blocks.scales, blocks.zeroPoints, blocks.blockSize = m.constant(scales).index, -1, 32
m.output(m.op("FULLY_CONNECTED", m.input([3, 64]), weights, None))
(found,) = m.run_convc(Path(sys.argv[1]) / "blocks")
assert np.allclose(found, m.feeds[0] @ (codes * scales.repeat(32, 1)).T, atol=1e-4)
