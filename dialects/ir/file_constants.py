"""FileConstant nodes, whose data is a file beside the model, and reading such files.

A node knows the model file that it came from by its `model_file`, which cloning keeps and no
writer stores. A node that came from no file looks in the working directory, as GE does.
"""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from .declared import GenericOp
from .graph import root_graphs
from .literals import as_int, as_text, quote
from .node import NodeOp

FILE_CONSTANT = "FileConstant"


class ExternalDataError(DiagnosticException):
    """Data that a model keeps in another file cannot be read."""


def file_constants_in(op: Operation) -> list[NodeOp]:
    """In one walk, since every file that is read or written is searched."""
    found: list[NodeOp] = []
    for node in (node for graph in root_graphs(op) for node in graph.nodes()):
        if node.regions:
            found += file_constants_in(node)
        elif type(node) is GenericOp and node.op_type == FILE_CONSTANT:
            found.append(node)
    return found


def record_model_file(op: Operation, path: str | os.PathLike[str]) -> None:
    """Tell the FileConstants in an op which file they were read from."""
    for node in file_constants_in(op):
        node.model_file = os.fspath(Path(path).absolute())


def model_folder(node: NodeOp) -> Path:
    """The folder in which a FileConstant's file is looked for."""
    return Path(node.model_file).parent if node.model_file else Path.cwd()


def file_name(node: NodeOp) -> str | None:
    """The file as a FileConstant spells it. One with only a `file_id` gets it when it is run."""
    attributes = node.attributes
    return as_text(attributes.get("location")) or as_text(attributes.get("file_path")) or None


def read_file_constant(node: NodeOp) -> bytes:
    """The bytes of a FileConstant. Raises `ExternalDataError`, which names the node."""
    try:
        if (name := file_name(node)) is None:
            raise ExternalDataError("it names no file")
        offset, length = (as_int(node.attributes.get(key)) or 0 for key in ("offset", "length"))
        if not as_text(node.attributes.get("location")):
            offset = length = 0  # GE reads a `file_path` from its start.
        size = node.outputs[0].type.byte_size if node.outputs else None
        return read_inside(model_folder(node), name, offset, length or size)
    except ExternalDataError as error:
        raise ExternalDataError(f"{node.describe()}: {error}") from None


def path_inside(folder: Path, name: str) -> Path:
    """Where a name leads from a folder. A model may not reach out of it, not even by a link."""
    # Unlike `resolve`, `realpath` takes a loop of links for a file that is not there.
    path = None if "\0" in name else Path(os.path.realpath(folder / name))
    if path is None or not path.is_relative_to(os.path.realpath(folder)):
        raise ExternalDataError(f"external data {quote(name)} lies outside the model's folder")
    return path


def read_inside(folder: Path, name: str, offset: int = 0, length: int | None = None) -> bytes:
    """Part of a file in a model's folder. By default, all from `offset` on."""
    with opened_inside(folder, name, offset, length) as (file, size):
        return file.read(size)


@contextmanager
def opened_inside(
    folder: Path, name: str, offset: int, length: int | None
) -> Generator[tuple[BinaryIO, int]]:
    """The file at `offset`, and the length of the part, which it is known to have."""
    path, what = path_inside(folder, name), f"external data {quote(name)}"
    if not os.path.isfile(path):
        raise ExternalDataError(f"{what} is not there")
    size = path.stat().st_size
    length = size - offset if length is None else length
    if offset < 0 or length < 0 or offset + length > size:
        raise ExternalDataError(f"{what} has {size} bytes, too few for {length} from byte {offset}")
    try:
        with path.open("rb") as file:
            file.seek(offset)
            yield file, length
    except OSError as error:
        raise ExternalDataError(f"{what}: {error.strerror}") from None
