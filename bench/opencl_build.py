"""Builds files on the first OpenCL device, for a driver that prints what it compiles.

A line of `MARK` and the file's name comes before each. It needs no package.
"""

import ctypes
import sys
from pathlib import Path

MARK = "Building "
ALL_DEVICES, BUILD_LOG = ctypes.c_uint64(0xFFFFFFFF), 0x1183


def main() -> None:
    """Takes the build options, and then the files."""
    cl, pointer = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p
    cl.clCreateContext.restype = cl.clCreateProgramWithSource.restype = pointer
    platform, device = pointer(), pointer()
    cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    if cl.clGetDeviceIDs(platform, ALL_DEVICES, 1, ctypes.byref(device), None):
        sys.exit("error: the driver has no device")
    devices = 1, ctypes.byref(device)
    context = pointer(cl.clCreateContext(None, *devices, None, None, None))
    for file in sys.argv[2:]:
        print(f"\n{MARK}{file}", flush=True)
        source = ctypes.byref(ctypes.c_char_p(Path(file).read_bytes()))
        program = pointer(cl.clCreateProgramWithSource(context, 1, source, None, None))
        if cl.clBuildProgram(program, *devices, sys.argv[1].encode(), None, None):
            log = ctypes.create_string_buffer(1 << 16)
            size = ctypes.c_size_t(len(log))
            cl.clGetProgramBuildInfo(program, device, BUILD_LOG, size, log, None)
            sys.exit(f"error: cannot build {file}: {log.value.decode()}")


if __name__ == "__main__":
    main()
