"""Keep commands from destroying what they read."""

import os
import stat
from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.ir.file_constants import file_constants_in, file_name, model_folder
from ..formats.source import STANDARD_STREAM, StrPath

_STDIN = 0


def overwrites(output: str, inputs: Iterable[StrPath]) -> bool:
    """Whether an output is one of these files, under any name, or as redirected stdin."""
    target = None if output == STANDARD_STREAM else _identity(output)
    return target is not None and any(
        target == _identity(_STDIN if path == STANDARD_STREAM else path) for path in inputs
    )


def _identity(file: StrPath | int) -> tuple[int, int] | None:
    """None for a device or a pipe, which loses nothing, and for what is not there."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_overwriting(output: str, inputs: Iterable[StrPath], content: str) -> None:
    """`content` says what would take the input's place, such as "a picture"."""
    if overwrites(output, inputs):
        raise DiagnosticException(
            f"{output} is an input, and would be overwritten with {content}; name another file"
        )


def weight_files(module: ModuleOp) -> list[StrPath]:
    """The files that a module needs beside its own."""
    nodes = file_constants_in(module)
    return [model_folder(node) / name for node in nodes if (name := file_name(node))]
