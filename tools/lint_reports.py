"""Tell a user of the mistakes in a graph."""

import sys
from collections.abc import Callable, Iterable

from xdsl.ir import Operation

from ..dialects.analysis.lint import LintFinding
from ..formats.errors import FormatError

MAX_SHOWN = 20

LineFinder = Callable[[Operation], int | None]


def _lines(mistakes: Iterable[LintFinding], file: str, line_of: LineFinder | None) -> list[str]:
    """The search ends with the first mistake that is not shown."""
    lines: list[str] = []
    for mistake in mistakes:
        if len(lines) == MAX_SHOWN:
            return [*lines, f"{file}: and more; these are the first {MAX_SHOWN}"]
        line = line_of and line_of(mistake.node)
        lines.append(f"{file}:{line}: {mistake}" if line else f"{file}: {mistake}")
    return lines


def warn_of(mistakes: Iterable[LintFinding], file: str, line_of: LineFinder) -> None:
    for line in _lines(mistakes, file, line_of):
        print(f"warning: {line}", file=sys.stderr)


def refuse(mistakes: Iterable[LintFinding], file: str, line_of: LineFinder | None = None) -> None:
    if lines := _lines(mistakes, file, line_of):
        raise FormatError("\n".join(lines))
