"""A file that is being read, and the files beside it that it points to."""

import os
import sys
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from ..dialects.ir.attributes import Buffer
from ..dialects.ir.file_constants import ExternalDataError, opened_inside
from .errors import FormatError, decode_text

StrPath = str | PathLike[str]
STANDARD_STREAM = "-"

MAX_FILE_BYTES = 16 * 2**30
"""No graph is read from a larger file."""

_LEAST_VIEW_BYTES = 2**20
_MAX_MAPPED_FILES = 128
"""Each stays open, and a model may have a file for every tensor."""


def is_stream(path: StrPath) -> bool:
    """Whether it is `-`, a device or a shell's pipe. `/dev/shm` holds ordinary files."""
    name = os.fspath(path)
    return name == STANDARD_STREAM or os.path.dirname(name) in ("/dev", "/dev/fd", "/dev/pts")


def release_pages(used: Buffer) -> None:
    """Once a view of a file has been used, the file's pages need not stay in this process."""
    file = used.obj if isinstance(used, memoryview) else None
    if isinstance(file, mmap) and sys.platform != "win32":
        from mmap import MADV_DONTNEED

        file.madvise(MADV_DONTNEED)


@dataclass(frozen=True)
class Source:
    """Readers get this, and not bytes, so that they can let go of a large file early."""

    path: StrPath
    keeps_defaults: bool = True
    """Otherwise an input with a default is read as a constant, which may tell types behind it."""
    weight_files: set[Path] = field(default_factory=set[Path], compare=False)
    """The files beside it that have been read."""
    _mapped: dict[str, mmap] = field(default_factory=dict[str, mmap], compare=False)

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == STANDARD_STREAM else os.fspath(self.path)

    def read_bytes(self) -> bytes:
        if self.path == STANDARD_STREAM:
            data = sys.stdin.buffer.read()
        elif os.path.getsize(self.path) > MAX_FILE_BYTES:
            raise FormatError(f"the file is larger than {MAX_FILE_BYTES >> 30} GB")
        else:
            data = Path(self.path).read_bytes()
        if not data or data.isspace():
            raise FormatError("the file is empty")
        return data

    def read_text(self) -> str:
        return decode_text(self.read_bytes())

    def read_beside(self, location: str, offset: int = 0, length: int | None = None) -> bytes:
        """Part of a file in the model's folder. By default, all from `offset` on."""
        with self._opened_beside(location, offset, length) as (file, size):
            return file.read(size)

    def view_beside(self, location: str, offset: int, length: int) -> Buffer:
        """Like `read_beside`, but a large part stays in the file until someone looks at it."""
        with self._opened_beside(location, offset, length) as (file, size):
            is_mapped = location in self._mapped
            if size < _LEAST_VIEW_BYTES or not (is_mapped or len(self._mapped) < _MAX_MAPPED_FILES):
                return file.read(size)
            if not is_mapped:
                self._mapped[location] = mmap(file.fileno(), 0, access=ACCESS_READ)
        return memoryview(self._mapped[location])[offset : offset + size]

    @contextmanager
    def _opened_beside(
        self, location: str, offset: int, length: int | None
    ) -> Generator[tuple[BinaryIO, int]]:
        folder = Path(self.path).absolute().parent
        self.weight_files.add(folder / location)
        try:
            with opened_inside(folder, location, offset, length) as opened:
                yield opened
        except ExternalDataError as error:
            raise FormatError(str(error)) from None
