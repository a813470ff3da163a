# ruff: noqa: F821
"""Configures lit, which provides `config` and `lit_config`."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import lit.formats

source = Path(__file__).parent
build = Path(config.build_dir)

config.name = "convc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")

config.environment = dict(os.environ)
path = [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(path)
config.environment["PYTHONPATH"] = str(source / "Inputs")
# No cache of built kernels, unless a test names its own.
config.environment["CONVC_CACHE_DIR"] = ""
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%root", str(source.parent)))
config.substitutions.append(("%build", str(build)))
config.substitutions.append(("%bin", str(build / "bin")))

devices = subprocess.run(
    [build / "bin/convc", "devices"], capture_output=True, text=True, check=False
)
if "selected" in devices.stdout:
    config.available_features.add("opencl")

# Mesa has program binaries only with its own cache.
config.environment["MESA_SHADER_CACHE_DIR"] = str(build / "test/mesa-cache")
devices = subprocess.run(
    [build / "bin/convc", "devices", "--backend", "gles"],
    capture_output=True,
    text=True,
    check=False,
)
if "selected" in devices.stdout:
    config.available_features.add("gles")

if shutil.which("glslangValidator"):
    config.available_features.add("glslang")

intel = build / "venv/etc/OpenCL/intel"
config.substitutions.append(
    ("%intel", f"env -u OCL_ICD_FILENAMES -u CONVC_DEVICE OCL_ICD_VENDORS={intel}")
)
if intel.is_dir():
    config.available_features.add("intel-opencl")

if shutil.which("chromium"):
    config.available_features.add("chromium")

if shutil.which("oclgrind"):
    config.available_features.add("oclgrind")

libclc = Path("/usr/lib/clc/nvptx64--nvidiacl.bc")
config.substitutions.append(("%libclc", str(libclc)))
if shutil.which("ptxas") and libclc.exists():
    config.available_features.add("ptxas")

if shutil.which("ssh") and Path("/usr/sbin/sshd").exists():
    config.available_features.add("sshd")

if shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64"):
    config.available_features.add("aarch64")

if shutil.which("dpkg-shlibdeps"):
    config.available_features.add("dpkg")

if Path("/usr/include/stb").is_dir():
    config.available_features.add("stb")

if find_spec("nanobind") and find_spec("scikit_build_core"):
    config.available_features.add("wheel-tools")

models = Path(os.environ.get("CONVC_MODELS", source.parent.parent / "shared/models"))
config.substitutions.append(("%models", str(models)))
if models.is_dir():
    config.available_features.add("shared-models")

if "long" in lit_config.params:
    config.available_features.add("long")
