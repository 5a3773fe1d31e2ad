"""NumPy's .npy and .npz files, without pickles."""

import io
import zipfile
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..dialects.ir.literals import quote
from .errors import FormatError
from .files import blaming

_SUFFIX = ".npy"


@contextmanager
def _reading(path: str, what: str) -> Generator[None]:
    with blaming(path):
        try:
            yield
        except (OSError, MemoryError):
            raise
        except Exception as error:  # NumPy, zipfile and the codecs share no other base class.
            raise FormatError(f"cannot read it as {what}: {error}") from None


def read_npy(path: str) -> NDArray[Any]:
    with _reading(path, ".npy"), open(path, "rb") as file:
        return npy.read_array(file, allow_pickle=False)


def read_npz(path: str) -> dict[str, NDArray[Any]]:
    with _reading(path, ".npz"), zipfile.ZipFile(path) as archive:
        return {
            name.removesuffix(_SUFFIX): npy.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def npz_bytes(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """As `np.savez`, which cannot take the names of its own parameters, such as `file`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            if not name.isprintable():
                raise FormatError(f"{quote(name)} cannot name an entry of an .npz file")
            with archive.open(name + _SUFFIX, "w", force_zip64=True) as entry:
                npy.write_array(entry, _storable(array), allow_pickle=False)
    return buffer.getvalue()


def _storable(array: NDArray[Any]) -> NDArray[Any]:
    """Strings become bytes. Floats that NumPy's files lack, such as bf16, widen to f32."""
    if array.dtype.kind == "O":
        texts = [item.encode() if isinstance(item, str) else item for item in array.flat]
        return np.array(texts, bytes).reshape(array.shape)
    return array.astype(np.float32) if array.dtype.type.__module__ == "ml_dtypes" else array
