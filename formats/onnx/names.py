"""Names in ONNX files."""

from ..errors import FormatError


def text(name: str | bytes) -> str:
    """A string field. Protobuf gives bytes for one that is not UTF-8."""
    if isinstance(name, bytes):
        raise FormatError(f"the name {name[:60]!r} is not UTF-8 text")
    return name
