"""Writes a detector of the reddest 8x8 cell, and two frames with a red patch."""

import numpy as np
import onnx.parser

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["": 18]>
g (float[1,3,32,32] image) => (float[1,1,6] detections)
<float[1,3,1,1] red = {1, -1, -1}, int64[3] row = {1, 16, 1}, int64[1] one = {1},
 int64 four = {4}, float side = {8}, float[1,1,1] label = {7}> {
  redness = Conv(image, red)
  cells = AveragePool<kernel_shape = [8, 8], strides = [8, 8]>(redness)
  flat = Reshape(cells, row)
  score, cell = TopK<axis = 1>(flat, one)
  x = Mod(cell, four) y = Div(cell, four) both = Concat<axis = 2>(x, y)
  floats = Cast<to = 1>(both) low = Mul(floats, side) high = Add(low, side)
  detections = Concat<axis = 2>(low, high, score, label)
}""")
onnx.save(model, "detector.onnx")

frames = np.full((2, 96, 128), 128, np.uint8)
for frame, (top, left) in zip(frames, [(16, 96), (48, 32)], strict=True):
    frame[top : top + 16, left : left + 32] = 81
    frame[64 + top // 2 : 72 + top // 2, left : left + 32] = [90, 240] * 16
frames.tofile("frames.nv12")
