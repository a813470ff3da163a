"""Prints the boxes that a detector finds in a camera's NV12 frames.

The colours, the resize and the detector become one plan, so each frame goes to the
device as it is, and only the boxes come back.

pip install onnx
python detect_frame.py yolo26n.onnx frames.nv12 --size 1920x1080
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import onnx.parser

import convc

# From BT.601's limited range to RGB from 0 to 255, a row for each colour.
COLOURS = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])


def get_image_size(detector: onnx.ModelProto) -> list[int]:
    """Returns the rows and the columns of the detector's input."""
    shape = detector.graph.input[0].type.tensor_type.shape
    return [length.dim_value for length in shape.dim[2:]]


def build_front(detector: onnx.ModelProto, width: int, height: int) -> onnx.ModelProto:
    """Returns a model from a frame to the NCHW image that `detector` takes."""
    rows, columns = get_image_size(detector)
    graph = onnx.parser.parse_graph(f"""
    front (uint8[{height * 3 // 2}, {width}] frame)
      => (float[1, 3, {rows}, {columns}] image)
    <int64[2] planes = {{{height}, {height // 2}}},
     int64[4] full = {{1, 1, {height}, {width}}},
     int64[4] half = {{1, {height // 2}, {width // 2}, 2}},
     int64[4] size = {{1, 3, {rows}, {columns}}},
     float[4] twice = {{1, 1, 2, 2}}, float[3, 1, 1] black = {{16, 128, 128}},
     float[3, 3, 1, 1] colours = {{{", ".join(map(str, COLOURS.ravel() / 255))}}},
     float zero = {{0}}, float one = {{1}}> {{
      floats = Cast<to = 1>(frame)
      top, bottom = Split(floats, planes)
      luma = Reshape(top, full)
      pairs = Reshape(bottom, half)
      small = Transpose<perm = [0, 3, 1, 2]>(pairs)
      chroma = Resize(small, "", twice)
      yuv = Concat<axis = 1>(luma, chroma)
      centred = Sub(yuv, black)
      rgb = Conv(centred, colours)
      clipped = Clip(rgb, zero, one)
      image = Resize<mode = "linear">(clipped, "", "", size)
    }}""")
    return onnx.helper.make_model(
        graph, ir_version=detector.ir_version, opset_imports=detector.opset_import
    )


def main() -> None:
    """Runs the detector on each frame of the file."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "detector", type=Path, help="gives x1, y1, x2, y2, score, class"
    )
    parser.add_argument("frames", type=Path, help="raw NV12 frames, one after another")
    parser.add_argument("--size", default="1920x1080", help="a frame's WIDTHxHEIGHT")
    parser.add_argument("--least", type=float, default=0.25, help="the least score")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    pixels = np.memmap(arguments.frames, np.uint8, mode="r")
    if width % 2 or height % 2 or pixels.size % (width * height * 3 // 2):
        parser.error(
            f"{arguments.frames} does not hold NV12 frames of {arguments.size}"
        )

    detector = onnx.load(arguments.detector)
    front = build_front(detector, width, height)
    link = "image", detector.graph.input[0].name
    whole = onnx.compose.merge_models(front, detector, [link], prefix1="front/")
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(whole, Path(folder, "model.onnx"))
        model = convc.load(convc.compile(Path(folder, "model.onnx"), precision="f16"))

    rows, columns = get_image_size(detector)
    scales = np.array([width / columns, height / rows] * 2)
    for number, frame in enumerate(pixels.reshape(-1, height * 3 // 2, width)):
        (detections,) = model.run(frame)
        for *corners, score, label in detections[0]:
            if score >= arguments.least:
                box = " ".join(f"{edge:.0f}" for edge in corners * scales)
                found = f"class {label:.0f}, score {score:.2f}, box {box}"
                print(f"frame {number}: {found}")


if __name__ == "__main__":
    main()
