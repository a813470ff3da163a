from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str

class Error(RuntimeError): ...

class Variant:
    @property
    def inputs(self) -> list[tuple[bytes, str, list[int]]]: ...
    @property
    def outputs(self) -> list[tuple[bytes, str, list[int]]]: ...
    @property
    def device(self) -> str: ...
    def run(
        self, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
    ) -> None: ...

def load(source: bytes, is_path: bool, device: str | None) -> list[Variant]: ...
