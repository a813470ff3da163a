"""Writes the images of classify.test with stb's encoders."""

import ctypes

stb = ctypes.CDLL("libstb.so.0")

# The model sees the middle 2x2 pixels, and none of the white ones.
white = [255, 255, 255]
top = [*white, 0, 0, 0, 0, 250, 0, *white]
bottom = [*white, 200, 0, 0, 0, 0, 160, *white]
assert stb.stbi_write_png(b"wide.png", 4, 2, 3, bytes(top + bottom), 0)
assert stb.stbi_write_png(b"grey.png", 5, 9, 1, bytes([255] * 45), 0)
assert stb.stbi_write_jpg(b"green.jpg", 48, 32, 3, bytes([0, 255, 0] * 48 * 32), 100)

with open("labels.txt", "w", newline="\r\n") as labels:
    for colour in ("red", "green", "blue"):
        for corner in ("top left", "top right", "bottom left", "bottom right"):
            print(colour, corner, file=labels)
