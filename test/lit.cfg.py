"""Configures lit, which provides `config` and `lit_config`."""

import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import lit.formats

source = Path(__file__).parent
build = Path(config.build_dir)

config.name = "convc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".py", ".test"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")

# A test that hangs fails alone. The slowest takes about two minutes.
if not {"long", "fuzz"} & set(lit_config.params):
    lit_config.maxIndividualTestTime = 900

config.environment = dict(os.environ)
nvidia = Path(sysconfig.get_path("purelib"), "nvidia/cuda_nvcc/bin")
path = [str(build / "bin"), config.llvm_tools_dir, str(nvidia), os.environ["PATH"]]
path.append(sysconfig.get_path("scripts"))
config.environment["PATH"] = os.pathsep.join(path)
config.environment["PYTHONPATH"] = f"{source}/Inputs{os.pathsep}{build}/python"
# No cache of built kernels, unless a test names its own.
config.environment["CONVC_CACHE_DIR"] = ""
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# Mesa has program binaries only with its own cache.
config.environment["MESA_SHADER_CACHE_DIR"] = str(build / "test/mesa-cache")

intel = build / "venv/etc/OpenCL/intel"
libclc = Path("/usr/lib/clc/nvptx64--nvidiacl.bc")
windows = build / "test/windows"
wine = f"env LC_ALL=C.UTF-8 WINEDEBUG=-all WINEPREFIX={windows}/wine wine"
# After a crash, Wine's debugger would wait for a click.
config.environment["WINEDLLOVERRIDES"] = "winedbg.exe="
models = Path(os.environ.get("CONVC_MODELS", source.parent.parent / "shared/models"))
config.substitutions += [
    ("%python", sys.executable),
    ("%root", str(source.parent)),
    ("%build", str(build)),
    ("%bin", str(build / "bin")),
    ("%intel", f"env -u OCL_ICD_FILENAMES -u CONVC_DEVICE OCL_ICD_VENDORS={intel}"),
    ("%libclc", str(libclc)),
    ("%models", str(models)),
    ("%onnxruntime-headers", config.onnxruntime_headers),
    ("%windows", str(windows)),
    ("%wine", wine),
]


def has_device(*flags):
    command = [build / "bin/convc", "devices", *flags]
    return b"selected" in subprocess.run(command, capture_output=True).stdout


# What a test may name after REQUIRES.
features = {
    "aarch64": which("aarch64-linux-gnu-g++") and which("qemu-aarch64"),
    "chromium": which("chromium"),
    "dpkg": which("dpkg-shlibdeps"),
    "gles": has_device("--backend", "gles"),
    "glslang": which("glslangValidator"),
    "intel-opencl": intel.is_dir(),
    "long": "long" in lit_config.params,
    "oclgrind": which("oclgrind"),
    "opencl": has_device(),
    "ptxas": which("ptxas", path=config.environment["PATH"]) and libclc.exists(),
    "rocm-device-libs": any(Path("/usr/lib").glob("*/amdgcn/bitcode")),
    "shared-models": models.is_dir(),
    "sshd": which("ssh") and Path("/usr/sbin/sshd").exists(),
    "stb": Path("/usr/include/stb").is_dir(),
    "torch": find_spec("torch") and find_spec("onnxscript"),
    "wheel-tools": find_spec("auditwheel") and find_spec("scikit_build_core"),
    "wine": which("wine") and which("x86_64-w64-mingw32-g++-posix"),
    "zig": find_spec("ziglang"),
}
config.available_features.update(name for name in features if features[name])
