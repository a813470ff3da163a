"""Runs models in ONNX Runtime, on convc's execution provider."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from . import _programs
from ._model import refuse_fork
from ._options import FileName, Option, spell

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, OrtEpDevice, SessionOptions

__all__ = ["PROVIDER", "get_library_path", "session"]

PROVIDER = "ConvcExecutionProvider"

_registration = threading.Lock()


def get_library_path() -> Path:
    """Returns the plug-in library, for ONNX Runtime to register."""
    return _programs.find("lib/libconvc_onnxruntime.so")


def _find_devices() -> "list[OrtEpDevice]":
    import onnxruntime

    return [x for x in onnxruntime.get_ep_devices() if x.ep_name == PROVIDER]


def session(
    model: FileName | bytes,
    sess_options: "SessionOptions | None" = None,
    **options: Option,
) -> "InferenceSession":
    """Returns a session that runs on convc, and on the CPU what convc cannot.

    `model` is an ONNX file's name or its contents. Each option is the provider's
    own, or a flag of `convc compile` as `convc.compile` takes it.
    """
    import onnxruntime

    refuse_fork()
    with _registration:
        if not _find_devices():
            path = str(get_library_path())
            onnxruntime.register_execution_provider_library(PROVIDER, path)
    texts = {
        name: "\n".join(spell(name, value))
        for name, value in options.items()
        if value is not None and value is not False
    }
    providers: list[tuple[str, dict[str, str]]] | None = [(PROVIDER, texts)]
    if PROVIDER not in onnxruntime.get_available_providers():
        # Earlier versions take a plug-in only this way, which changes the options.
        providers, sess_options = None, sess_options or onnxruntime.SessionOptions()
        sess_options.add_provider_for_devices(_find_devices(), texts)
    return onnxruntime.InferenceSession(
        model,
        sess_options,
        providers=providers,
        # It would answer a bad option with a session on the CPU alone.
        enable_fallback=False,
    )
