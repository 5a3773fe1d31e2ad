"""Names in ONNX files, and unique ones for GE."""

from ..errors import FormatError


def text(name: str | bytes) -> str:
    """A string field. Protobuf gives bytes for one that is not UTF-8."""
    if isinstance(name, bytes):
        raise FormatError(f"the name {name[:60]!r} is not UTF-8 text")
    return name


class UniqueNames:
    """Gives `x`, then `x_1`, `x_2` and so on."""

    def __init__(self) -> None:
        self._last_suffix: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._last_suffix:
            self._last_suffix[wanted] += 1
            name = f"{wanted}_{self._last_suffix[wanted]}"
        self._last_suffix[name] = 0
        return name
