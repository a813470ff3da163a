"""The compilers of GPUs that are not at hand, and what each says of a kernel."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import gpu_roots
import opencl_build
import process
from assembly import Syntax
from report import Record

MESA = ["mesa-drm-shim", "mesa-opencl-icd", "python3"]
PACKAGES = {"amd64": [*MESA, "intel-ocloc", "libigc2", "libigdfcl2"], "arm64": MESA}


class Compiler(Protocol):
    """Compiles for one GPU."""

    @property
    def architecture(self) -> str | None:
        """That of the packages that it needs from Debian unstable, if it needs any."""

    def compile(self, files: list[Path], root: Path) -> list[Record]:
        """Describes the kernel of each file, all of which are in one folder.

        `registers` are a work-item's, of 32 bits. `occupancy` is the share of a compute
        unit's waves that can run, and `spills` is 0 if nothing spills.
        """


def find(pattern: str, text: str, default: int | None = None) -> int:
    """Returns the number that `pattern` captures."""
    if found := re.search(pattern, text):
        return int(found[1])
    if default is None:
        raise process.BenchError(f"the compiler printed nothing like '{pattern}'")
    return default


def choose_standard(files: list[Path]) -> str:
    """Returns the option for the version of OpenCL C that the runtime would take."""
    is_recent = any("defined(__opencl_c_" in file.read_text() for file in files)
    return "-cl-std=CL3.0" if is_recent else "-cl-std=CL1.2"


def enter(root: Path, folder: Path, **environment: str) -> list[str | Path]:
    """Returns the start of a command that sees only `root` and `folder`."""
    command: list[str | Path] = ["bwrap", "--bind", root, "/", "--dev", "/dev"]
    command += ["--proc", "/proc", "--bind", folder, folder, "--chdir", folder]
    for pair in environment.items():
        command += ["--setenv", *pair]
    return command


@dataclass(frozen=True)
class Amd:
    """LLVM's back end, with Debian's rocm-device-libs."""

    processor: str
    wave: int
    most_waves: int
    architecture = None
    syntax = Syntax(
        r"(v|s|ds|global|buffer|scratch|flat|image)_",
        r"branch\w* (\.LBB\w+)",
        "wmma|mfma",
        "^v_.*(fma|mad_mix|mul_f|dot)",
        "^(ds|global|buffer|scratch|flat|image)_",
    )

    def compile(self, files: list[Path], root: Path) -> list[Record]:
        """See `Compiler`."""
        folder = next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None)
        if not folder:
            raise process.BenchError("install the package rocm-device-libs")
        # The libraries know no processor after gfx1030, and choose little by it.
        settings = ["isa_version_1030" if self.wave == 32 else "isa_version_90a"]
        settings += [f"wavefrontsize64_{'on' if self.wave == 64 else 'off'}"]
        settings += ["abi_version_400", "correctly_rounded_sqrt_off"]
        settings += ["daz_opt_off", "finite_only_off", "unsafe_math_off"]
        command = ["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={self.processor}"]
        command += ["-cl-std=CL1.2", "-mcode-object-version=4", "-nogpulib"]
        command += ["-O3", "-w", "-S", "-o", "-"]
        for name in "opencl", "ocml", "ockl", *(f"oclc_{s}" for s in settings):
            command += ["-Xclang", "-mlink-builtin-bitcode"]
            command += ["-Xclang", f"{folder / name}.bc"]
        return [self._read(process.run([*command, file])) for file in files]

    def _read(self, text: str) -> Record:
        before, _, after = text.partition(".amdhsa_kernel ")
        code = before.rpartition(f"\n{after.split()[0]}:")[2]
        return {
            "registers": find(r"; (?:Total)?NumVgprs: (\d+)", after),
            "spills": find(r"; ScratchSize: (\d+)", after),
            "occupancy": find(r"; Occupancy: (\d+)", after) / self.most_waves,
            "lanes": self.wave,
        } | self.syntax.count_main_loop(code)


@dataclass(frozen=True)
class Intel:
    """IGC. A thread has a fixed number of registers, which its lanes share."""

    device: str
    architecture = "amd64"
    syntax = Syntax(
        r"(\(\S+\)\s+)?[a-z]",
        r"(?:while|jmpi|goto)\s.*?\s(_\w+|L\d+)",
        r"\bdpas",
        r"\b(mad|mul) \S+\s+\S+\s+\S+:h?f\s|\bdp4a",
        r"\b(send|load|store)",
    )

    def compile(self, files: list[Path], root: Path) -> list[Record]:
        """See `Compiler`."""
        program = next((root / "usr/bin").glob("ocloc-*")).relative_to(root)
        records = []
        for file in files:
            with tempfile.TemporaryDirectory(dir=file.parent) as dump:
                settings = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": dump}
                command = [*enter(root, file.parent, **settings), f"/{program}"]
                command += ["compile", "-file", file, "-device", self.device]
                command += ["-options", choose_standard([file]), "-out_dir", dump]
                process.run(command)
                records.append(self._read(Path(dump)))
        return records

    def _read(self, dump: Path) -> Record:
        info = next(dump.glob("*.zeinfo")).read_text()
        lanes = find(r"simd_size: +(\d+)", info)
        # A second attempt has a further number in its name.
        code = max(dump.glob(f"*simd{lanes}_*.asm"), key=lambda file: len(file.name))
        return {
            "registers": 8 * find(r"grf_count: +(\d+)", info) // lanes,
            "spills": find(r"spill_size: +(\d+)", info, 0),
            "occupancy": 128 / find(r"grf_count: +(\d+)", info),
            "lanes": lanes,
        } | self.syntax.count_main_loop(re.sub("//.*", "", code.read_text()))


def run_mesa(python: list[str | Path], files: list[Path]) -> list[str]:
    """Returns what a driver prints for each file. `python` runs beside the driver."""
    source = Path(opencl_build.__file__).read_text()
    command = [*python, "-c", source, choose_standard(files), *files]
    return process.measure(command, 600 * len(files)).log.split(
        f"\n{opencl_build.MARK}"
    )[1:]


@dataclass(frozen=True)
class Adreno:
    """Mesa's freedreno."""

    model: int
    architecture = "amd64"
    syntax = Syntax(
        r"(\(\w+\) ?)*[a-z]",
        r"(?:br|jump) .*#(l\d+)",
        "$^",
        r"\b(mad|mul)\.f|\bdp[24]acc",
        r"\b(ld[a-z]+|st[a-z]+|i?sam[a-z]*)\b",
    )

    def compile(self, files: list[Path], root: Path) -> list[Record]:
        """See `Compiler`."""
        python = enter(
            root,
            files[0].parent,
            LD_PRELOAD="libfreedreno_noop_drm_shim.so",
            OCL_ICD_VENDORS="/etc/OpenCL/vendors",
            RUSTICL_ENABLE="freedreno",
            FD_GPU_ID=str(self.model),
            IR3_SHADER_DEBUG="disasm",
            FD_MESA_DEBUG="serialc",
            MESA_SHADER_CACHE_DISABLE="true",
        )
        logs = run_mesa([*python, "/usr/bin/python3"], files)
        return [self._read(log.replace("MESA: info: ", "")) for log in logs]

    def _read(self, log: str) -> Record:
        # The last variant is the one for launches without an offset.
        text = log.rpartition("Native code for")[2]
        halves, fulls = (find(rf"(\d+) {kind},", text) for kind in ("half", "full"))
        return {
            "registers": max(4 * fulls, 2 * halves),
            "spills": len(re.findall(r"\bstp\.", text)),
            "occupancy": find(r"(\d+) max_waves", text) / 16,
            "lanes": 64 << find(r"(\d+) double_threadsize", text),
        } | self.syntax.count_main_loop(text)


@dataclass(frozen=True)
class Mali:
    """Mesa's panfrost, which Debian builds only for Arm."""

    identifier: str
    architecture = "arm64"
    syntax = Syntax(
        r"[A-Z][A-Z_0-9]+[. ]",
        r"^BRANCH.*offset:(-\d+)",
        "$^",
        r"^(FMA|IDP)",
        r"^(LOAD|STORE|LD_|ST_|TEX)",
    )

    def compile(self, files: list[Path], root: Path) -> list[Record]:
        """See `Compiler`."""
        # A later processor would check its pointers, which is ten times as slow.
        python: list[str | Path] = ["qemu-aarch64", "-cpu", "cortex-a57", "-L", root]
        for setting in [
            "LD_PRELOAD=libpanfrost_noop_drm_shim.so",
            f"OCL_ICD_VENDORS={root}/etc/OpenCL/vendors",
            "RUSTICL_ENABLE=panfrost",
            f"PAN_GPU_ID={self.identifier}",
            "MESA_SHADER_CACHE_DISABLE=true",
        ]:
            python += ["-E", setting]
        python = ["env", "BIFROST_MESA_DEBUG=shaders,shaderdb", *python]
        logs = run_mesa([*python, root / "usr/bin/python3"], files)
        return [self._read(log) for log in logs]

    def _read(self, log: str) -> Record:
        # The assembly follows the last block of the compiler's own form.
        text = log.rpartition("\n}")[2]
        return {
            "registers": find(r"(\d+) registers used", text),
            "spills": find(r"(\d+):\d+ spills", text),
            "occupancy": find(r"(\d+) threads", text) / 2,
            "lanes": 16,
        } | self.syntax.count_main_loop(text)


def install(compiler: Compiler, tools: Path) -> Path:
    """Returns the root that `compiler` runs from, in the folder `tools`."""
    if not compiler.architecture:
        return Path("/")
    name = compiler.architecture
    return gpu_roots.install(tools / name, name, PACKAGES[name])
