"""The bytes of a string tensor, as GE lays them out.

Each element has a head of two 64-bit integers: where its text starts, counted from the first head,
and its length. The texts follow the heads, each with a NUL behind it.
"""

import struct
from collections.abc import Sequence

from xdsl.utils.exceptions import VerifyException

_HEAD = struct.Struct("<qq")


def encode_strings(texts: Sequence[bytes]) -> bytes:
    heads: list[bytes] = []
    start = len(texts) * _HEAD.size
    for text in texts:
        heads.append(_HEAD.pack(start, len(text)))
        start += len(text) + 1
    return b"".join([*heads, *(text + b"\0" for text in texts)])


def decode_strings(content: bytes, count: int) -> list[bytes]:
    heads_end = count * _HEAD.size
    if len(content) < heads_end:
        raise VerifyException(f"{len(content)} bytes are too few for {count} strings")
    texts: list[bytes] = []
    for start, length in _HEAD.iter_unpack(content[:heads_end]):
        if not heads_end <= start <= start + length <= len(content):
            raise VerifyException(f"string {len(texts)} lies outside its tensor's data")
        texts.append(content[start : start + length])
    return texts
