"""The programs in the package, and the entry points that put them on the PATH."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from ._runtime import Error


def find(name: str) -> Path:
    """Returns the path of a bundled file, such as "bin/convc"."""
    path = Path(__file__).parent / name
    if not path.exists():
        raise Error(
            f"this package was built without {path.name}; compile on another machine, "
            "or install it again with the default settings"
        )
    return path


def _become(name: str) -> NoReturn:
    try:
        os.execv(find(f"bin/{name}"), [name, *sys.argv[1:]])
    except Error as error:
        sys.exit(f"error: {error}")


def convc() -> NoReturn:
    """Runs convc."""
    _become("convc")


def convc_run() -> NoReturn:
    """Runs convc-run."""
    _become("convc-run")
