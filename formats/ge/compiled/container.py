"""The container of a compiled model: a header, then a table and payloads for each model."""

import struct
from typing import NamedTuple

from ...errors import FormatError

MAGIC = b"IMOD"
_HEADER_BYTES = 256
_VERSION_2 = 0x20000000
_FLOW_MODEL = 3

# The header's fields, by their offsets: 8, 76, 80, 82, 156, 184 and 193.
_HEADER = struct.Struct("<8x I 64x I B x B 73x I 24x Q x B")


class Partition(NamedTuple):
    type: int
    data: memoryview


class _Table(NamedTuple):
    head: struct.Struct
    """The number of entries."""
    entry: struct.Struct
    """A type, an offset that GE's loader ignores, and a size."""


_TABLE_32 = _Table(struct.Struct("<I"), struct.Struct("<III"))
_TABLE_64 = _Table(struct.Struct("<I4x"), struct.Struct("<I4xQQ"))


def split_models(file: memoryview) -> list[list[Partition]]:
    """The partitions of each model in the file. The first model is the root."""
    if bytes(file[: len(MAGIC)]) != MAGIC:
        raise FormatError("not a compiled model: it does not start with IMOD")
    if len(file) < _HEADER_BYTES:
        raise FormatError("the file is truncated inside its header")
    version, length, is_encrypted, kind, count, long_length, is_dynamic = _HEADER.unpack_from(file)
    if is_encrypted:
        raise FormatError("the model is encrypted")
    size, body = long_length or length, file[_HEADER_BYTES:]
    if size > len(body):
        raise FormatError(f"the file is truncated: {len(body)} of {size} bytes follow its header")
    count = max(count, 1) if version == _VERSION_2 and (count > 1 or is_dynamic) else 1
    if long_length:
        return _split(body[:size], count, _TABLE_64)
    # Kind 3 is a flow model, with the long table, and also a model for phones, with the short one.
    is_long = kind == _FLOW_MODEL and size >= 8 and _fills(body[:size], _TABLE_64)
    return _split(body[:size], count, _TABLE_64 if is_long else _TABLE_32)


def _fills(body: memoryview, table: _Table) -> bool:
    """Whether one table of this form, and its payloads, make up the body exactly."""
    (count,) = table.head.unpack_from(body)
    end = table.head.size + count * table.entry.size
    entries = table.entry.iter_unpack(body[table.head.size : end]) if end <= len(body) else ()
    return end + sum(size for _, _, size in entries) == len(body)


def _split(body: memoryview, model_count: int, table: _Table) -> list[list[Partition]]:
    position = 0

    def take(size: int, what: str) -> memoryview:
        nonlocal position
        if position + size > len(body):
            at = _HEADER_BYTES + position
            raise FormatError(f"{what} at byte {at} needs {size} bytes, more than the file has")
        position += size
        return body[position - size : position]

    models: list[list[Partition]] = []
    while len(models) < model_count:
        (count,) = table.head.unpack(take(table.head.size, "the partition table"))
        if not count:
            raise FormatError("a model has no partitions")
        entries = table.entry.iter_unpack(take(count * table.entry.size, "the partition table"))
        models.append([Partition(t, take(size, f"partition {t}")) for t, _, size in entries])
    return models
