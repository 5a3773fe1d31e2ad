"""Load and save modules, in the format that a file's name tells."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.ir.attributes import Buffer
from ..dialects.ir.file_constants import (
    file_constants_in,
    file_name,
    path_inside,
    record_model_file,
)
from ..dialects.support.collector import garbage_collector_paused
from ..dialects.support.extras import needing_extra
from .errors import ONNX_DUMP_ADVICE, FormatError, TextError
from .mlir.text import parse_mlir, print_mlir
from .source import STANDARD_STREAM, Source, StrPath, is_stream, release_pages
from .weight_files import missing_weight_files


class Format(NamedTuple):
    """Readers and writers are named as `module:function`, and imported when they are needed."""

    suffixes: tuple[str, ...]
    reader: str
    writer: str | None = None
    extra: str | None = None
    writes_beside: bool = False
    """Its writer takes `put_beside(name, content)` too, which is None for a stream."""


FORMATS = {
    "mlir": Format((".mlir",), "files:read_mlir", "files:write_mlir"),
    "txt": Format((".txt",), "ge.text:read_dump", "ge.text:write_dump"),
    "air": Format((".air",), "ge.weights:read_air", "ge.weights:write_air", writes_beside=True),
    "om": Format((".om",), "ge.compiled.reader:read_om"),
    "json": Format((".json",), "ge.atc_json:read_json"),
    "onnx": Format((".onnx",), "onnx.reader:read_onnx", "onnx.writer:write_onnx", extra="onnx"),
    "pb": Format((".pb",), "tf.reader:read_graph_def", extra="tf"),
    "pbtxt": Format((".pbtxt",), "tf.reader:read_graph_def_text", extra="tf"),
    "meta": Format((".meta",), "tf.reader:read_meta_graph", extra="tf"),
}
_COPY_CHUNK_BYTES = 2**24
WRITABLE_FORMATS = [name for name, format in FORMATS.items() if format.writer]


def _function(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(":")
    return getattr(import_module(f".{module}", __package__), function)


def format_of(path: StrPath, given: str | None = None) -> str:
    """The format given, or else that of the file's extension. Streams hold MLIR."""
    if given is not None:
        if given not in FORMATS:
            raise FormatError(f"unknown format '{given}'; expected one of {', '.join(FORMATS)}")
        return given
    if is_stream(path):
        return "mlir"
    name = os.fspath(path).lower()
    for format_name, format in FORMATS.items():
        if name.endswith(format.suffixes):
            return format_name
    suffixes = ", ".join(suffix for format in FORMATS.values() for suffix in format.suffixes)
    raise FormatError(f"{path}: cannot tell the format from the name; expected one of {suffixes}")


@contextmanager
def blaming(name: str, first_line: int = 1) -> Generator[None]:
    """Put a file's name in front of the errors that arise while it is handled."""
    try:
        yield
    except TextError as error:
        error.file, error.line = name, error.line + first_line - 1
        raise
    except DiagnosticException as error:
        raise FormatError(f"{name}: {error}") from None
    except OSError as error:
        raise FormatError(f"{name}: {error.strerror or error}") from None
    except RecursionError:
        raise FormatError(f"{name}: it nests too deeply") from None


def read_mlir(source: Source) -> ModuleOp:
    module = parse_mlir(source.read_text())
    module.verify()
    return module


def write_mlir(module: ModuleOp) -> list[bytes]:
    return [print_mlir(module).encode()]


def load(path: StrPath, format: str | None = None) -> ModuleOp:
    """Read a file, or stdin for "-", as a verified module. Bad input raises `FormatError`."""
    return load_source(Source(path), format)


@garbage_collector_paused()
def load_source(source: Source, format: str | None = None) -> ModuleOp:
    """`load`, for a caller that then asks the source which other files were read."""
    _refuse_onnx_dump_name(source)
    entry = FORMATS[format_of(source.path, format)]
    with blaming(source.name):
        with needing_extra(entry.extra, "reading this format"):
            reader = _function(entry.reader)
        module = reader(source)
    record_model_file(module, source.path)
    return module


def _refuse_onnx_dump_name(source: Source) -> None:
    """GE dumps each graph twice. The one for viewers has lost types, ports and attributes."""
    name = Path(source.name).name
    if match := re.fullmatch(r"(.*)ge_onnx_(\d*).*\.pbtxt", name, re.IGNORECASE):
        full_dump = f"{match[1]}ge_proto_{match[2]}*.txt"
        raise FormatError(f"{source.name}: {ONNX_DUMP_ADVICE}: {full_dump}")


def writer_for(
    path: StrPath, format: str | None = None, opset: int | None = None
) -> Callable[[ModuleOp], Sequence[Buffer]]:
    name = format_of(path, format)
    writer = FORMATS[name].writer
    if writer is None:
        choices = ", ".join(f".{other}" for other in WRITABLE_FORMATS)
        raise FormatError(f"{path}: {name} files can be read but not written; use {choices}")
    if name == "onnx":
        with blaming(os.fspath(path)), needing_extra(FORMATS[name].extra, "writing this format"):
            return partial(_function(writer), path=path, opset=opset)
    if opset is not None:
        raise FormatError(f"{path}: only ONNX files have an opset")
    if FORMATS[name].writes_beside:
        put_beside = partial(_put_beside, Path(path).parent) if _is_in_folder(path) else None
        return partial(_function(writer), put_beside=put_beside)
    return _function(writer)


def _is_in_folder(path: StrPath) -> bool:
    """False for a stream or a device, which has no files beside it."""
    return not (is_stream(path) or os.path.isdir(path))


def _put_beside(folder: Path, name: str, content: Buffer) -> None:
    folder.stat()  # Only the weights' own folders are made.
    path = path_inside(folder, name)
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, [content])


@garbage_collector_paused()
def save(
    module: ModuleOp, path: StrPath, format: str | None = None, *, opset: int | None = None
) -> None:
    """Write a verified module to a file, or to stdout for "-". A failure leaves the file alone."""
    writer = writer_for(path, format, opset)
    with blaming(os.fspath(path)):
        chunks = writer(module)
    copy_weight_files(module, path, format)
    write_bytes(path, chunks)


def copy_weight_files(module: ModuleOp, path: StrPath, format: str | None = None) -> None:
    """Put the files of a module's FileConstants beside the file that it is written to."""
    if format_of(path, format) == "onnx":  # They became initializers.
        return
    if not _is_in_folder(path) or not (constants := file_constants_in(module)):
        return
    folder = Path(path).parent
    with blaming(os.fspath(path)):
        folder.stat()  # Only the weights' own folders are made.
        for name in filter(None, map(file_name, constants)):
            if "\0" not in name and os.path.realpath(folder / name) == os.path.realpath(path):
                raise FormatError("the model's weights need this name; choose another")
        for copy, original in missing_weight_files(module, folder).items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with original.open("rb") as file:
                write_bytes(copy, iter(partial(file.read, _COPY_CHUNK_BYTES), b""))


def write_bytes(path: StrPath, chunks: Iterable[Buffer]) -> None:
    """Replace a file in one step, once all of the new one is there."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        return
    with blaming(os.fspath(path)):
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.writelines(chunks)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".ge-{os.getpid()}-{os.urandom(4).hex()}.tmp")
        try:
            with draft.open("xb", buffering=2**18) as file:
                for chunk in chunks:
                    file.write(chunk)
                    if type(chunk) is memoryview:
                        release_pages(chunk)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
