#!/usr/bin/env python3
"""Checks that the #include lines and the links of a source tree point one way.

Usage: check_layers.py [ROOT]
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer is a folder of lib/, with its twin in include/convc/, or of tools/. It may
# use those of earlier rows, and none of its own row or a later one.
LAYERS = [
    ["Runtime"],
    ["tools/convc-run", "ONNXRuntime", "Support"],
    ["Target", "Dialect/Graph/IR", "Dialect/Kernel/IR"],
    ["Dialect/Plan/IR", "Reference"],
    ["Import", "Dialect/Graph/Transforms", "Dialect/Plan/Transforms", "Codegen"],
    ["Precision", "Schedules", "Backends"],
    ["Fusion"],
    ["Select"],
    ["Driver"],
    ["Tuning", "Report"],
    ["tools/convc", "tools/convc-opt", "tools/convc-translate"],
]
ROWS = {layer: row for row, layers in enumerate(LAYERS) for layer in layers}

# Each folder in these keeps its headers to itself, except from those listed below.
SEALED = ["Schedules", "Backends"]
FRIENDS = {
    # It reads the one attribute that once stood for every schedule.
    "Schedules/Upgrade.cpp": [
        "Direct",
        "Elementwise",
        "Gemm",
        "Reduce",
        "SplitK",
        "TileAndFuse",
        "Winograd",
    ],
    # These decompose a kernel into kernels of other schedules.
    "Schedules/SplitK": ["Gemm", "Reduce"],
    "Schedules/Winograd": ["Direct", "Gemm", "TileAndFuse"],
}

INCLUDE = re.compile(r'\s*#?\s*include\s*(?:"(.+?)"|<(convc/.+?)>)')
LIBRARY = re.compile(r"^convc_(?:library|tool)\((\S+)\s+(\S+)([^)]*)\)", re.MULTILINE)


def shorten(path: str) -> str:
    """Returns `path` as the tables spell it."""
    return path.removeprefix("lib/").removeprefix("include/convc/")


def find_layer(path: str) -> str | None:
    return next((name for name in ROWS if shorten(path).startswith(name + "/")), None)


def find_sealed(path: str) -> str | None:
    """Returns the folder of one schedule or back end that `path` is in."""
    parts = shorten(path).split("/")
    return "/".join(parts[:2]) if parts[0] in SEALED and len(parts) > 2 else None


def resolve(root: Path, source: str, name: str) -> str | None:
    """Returns the file that `source` includes as `name`, if it is the project's."""
    if name.startswith("convc/"):
        return os.path.normpath(f"include/{name}")
    # A generated file is not in the tree, but its folder is.
    for folder in Path(source).parents[:-1]:
        path = os.path.normpath(folder / name)
        if (root / path).is_file() or ("/" in name and (root / path).parent.is_dir()):
            return path
    return None


def why_not_use(source: str, used: str) -> str | None:
    """Says why a file may not use another, or a library link another."""
    upper, lower = find_layer(source), find_layer(used)
    if upper is None or lower is None:
        return f"{used if upper else source} is in no layer"
    if upper != lower and ROWS[lower] >= ROWS[upper]:
        return f"{upper} may not depend on {lower}"
    return None


def why_not_include(source: str, header: str) -> str | None:
    if why := why_not_use(source, header):
        return why
    is_outside = source.startswith("include/") or find_layer(source) != find_layer(
        header
    )
    if is_outside and not header.startswith("include/"):
        return f"{header} is a private header"
    own, sealed = find_sealed(source) or shorten(source), find_sealed(header)
    if sealed and sealed != own and Path(sealed).name not in FRIENDS.get(own, []):
        return f"only {sealed} may include its headers"
    return None


def list_files(root: Path, *patterns: str) -> list[str]:
    return sorted(
        str(path.relative_to(root))
        for folder in ("include", "lib", "tools")
        for pattern in patterns
        for path in (root / folder).rglob(pattern)
    )


def check_includes(root: Path) -> Iterator[str]:
    for source in list_files(root, "*.h", "*.hpp", "*.c", "*.cpp", "*.td"):
        for number, line in enumerate((root / source).read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            header = match and resolve(root, source, match[1] or match[2])
            if header and (why := why_not_include(source, header)):
                yield f"{source}:{number}: error: {why}"


def check_links(root: Path) -> Iterator[str]:
    """A library is in the layer of its first source."""
    sources: dict[str, str] = {}
    links: list[tuple[str, str, str]] = []
    for file in list_files(root, "CMakeLists.txt"):
        for name, first, rest in LIBRARY.findall((root / file).read_text()):
            sources[name] = str(Path(file).parent / first)
            links += [(file, name, used) for used in rest.partition("LINK")[2].split()]
    for file, name, used in links:
        if used in sources and (why := why_not_use(sources[name], sources[used])):
            yield f"{file}: error: {name} links {used}, but {why}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    errors = [*check_includes(root), *check_links(root)]
    if not list_files(root, "*.cpp"):
        errors.append(f"error: {root} has no sources")
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
