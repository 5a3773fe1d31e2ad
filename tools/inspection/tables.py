"""Aligned text for people."""

from collections.abc import Iterator, Sequence
from unicodedata import category, east_asian_width

from ...dialects.ir.literals import quote

_NAME_WIDTH = 48

Cell = str | int | None
"""A number stands to the right. None is a number that is unknown."""


def shown(name: str) -> str:
    """A name as it is, or in quotes if it is empty or could disturb a terminal."""
    return name if name and name.isprintable() else quote(name)


def shortened(name: str) -> str:
    """A fused node's name joins those of its members."""
    half = _NAME_WIDTH // 2
    return shown(name if len(name) <= _NAME_WIDTH else f"{name[: half - 3]}...{name[-half:]}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _width(text: str) -> int:
    visible = (char for char in text if category(char) not in ("Mn", "Me"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in visible)


def _text(cell: Cell) -> str:
    return "unknown" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"


def table(header: Sequence[str], rows: Sequence[Sequence[Cell]], right: int = 0) -> Iterator[str]:
    """The lines of a table with at least one row. The first `right` columns stand as numbers do."""
    texts = [header, *([*map(_text, row)] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        cells: list[str] = []
        for text, width, sample in zip(row, widths, rows[0], strict=True):
            padding = " " * (width - _width(text))
            is_text = isinstance(sample, str) and len(cells) >= right
            cells.append(text + padding if is_text else padding + text)
        yield f"  {'  '.join(cells)}".rstrip()
