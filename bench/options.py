"""The command-line options that all the benchmarks share."""

import argparse
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import process

_BUILD = Path(__file__).resolve().parent.parent / "build"


def absolute_path(text: str) -> Path:
    """An argument type: a path that stays valid in any working directory."""
    return Path(text).resolve()


def subset_of(
    choices: Collection[str], aliases: Mapping[str, list[str]] | None = None
) -> Callable[[str], list[str]]:
    """Returns an argument type: some of `choices` with commas between, or `none`.

    Each of `aliases` stands for its list of choices.
    """
    meanings = {**(aliases or {}), **{name: [name] for name in choices}}

    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        for name in names:
            if name not in meanings:
                known = ", ".join(meanings)
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {known}")
        return list(dict.fromkeys(c for name in names for c in meanings[name]))

    return parse


def positive(text: str) -> int:
    """An argument type: an integer of at least 1."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected at least 1, found {text}")
    return int(text)


def add_program_options(options: argparse.ArgumentParser) -> None:
    """Adds the options of a benchmark that needs no device."""
    add = options.add_argument
    add("--bin", type=absolute_path, default=_BUILD / "bin", help="convc's programs")
    add("--timeout", type=positive, default=600, help="seconds allowed for one step")


def parser(
    description: str | None, has_precision: bool = True, has_json: bool = True
) -> argparse.ArgumentParser:
    """Returns a parser of the shared options, for a benchmark to add its own to."""
    result = argparse.ArgumentParser(description=description)
    add_program_options(result)
    add = result.add_argument
    add("--device", metavar="SEL", help="the device, as convc-run takes it")
    if has_precision:
        add("--precision", choices=["f32", "f16"], default="f32")
    add("--work", type=absolute_path, default=_BUILD / "bench", help="cached exports")
    if has_json:
        add("--json", type=Path, metavar="FILE", help="write the results here as well")
    add("--jobs", type=positive, default=process.CORES, help="untimed steps at once")
    add("flags", nargs="*", help="after --, more flags for convc compile")
    return result


def parse(options: argparse.ArgumentParser) -> argparse.Namespace:
    """Parses the command line, and makes the work folder."""
    args = options.parse_args()
    for program in ("convc", "convc-run"):
        if not (args.bin / program).exists():
            options.error(f"no {program} in {args.bin}: build it, or pass --bin")
    args.work.mkdir(parents=True, exist_ok=True)
    return args
