"""Once a process has opened a device, its children still find every driver."""

# RUN: env PYTHONPATH=%S/Inputs:%build/python %python %s %t

import os

from phone import INPUTS, expect, run

import convc

DRIVERS = "first.so:second.so"
os.environ["OCL_ICD_FILENAMES"] = DRIVERS
run("convc", "compile", INPUTS / "sum.mlir", "-o", "plan")
convc.load("plan")
expect(DRIVERS, "printenv", "OCL_ICD_FILENAMES")
