"""Guess what a mistyped name meant."""

import re
from os.path import commonprefix

from ..ir.literals import quote

_MAX_COMPARED_NAMES = 2000
_SHORTEST_TYPE = 4
_LONG_WORD = re.compile("[A-Z][a-z]{4,}")


def did_you_mean(name: str, names: list[str], cutoff: float = 0.4) -> str:
    """The end of a message about a mistyped name: its likeliest meaning, if it has one."""
    from difflib import get_close_matches  # Only errors need it.

    pairs = {name[i : i + 2].lower() for i in range(len(name) - 1)}

    def unlikeness(other: str) -> tuple[int, int]:
        lowered = other.lower()
        return -sum(pair in lowered for pair in pairs), abs(len(other) - len(name))

    # difflib takes seconds on 100,000 names, so it sees only those with the most letter pairs.
    likely = sorted(names, key=unlikeness)[:_MAX_COMPARED_NAMES]
    scoped = [other for other in likely if other.lower().endswith(f"/{name.lower()}")]
    nearest = scoped or get_close_matches(name, likely, n=1, cutoff=cutoff)
    return f"; did you mean {quote(nearest[0])}?" if nearest else ""


def is_slip_for(name: str, meant: str) -> bool:
    """Whether an op type can only be a mistyping of another.

    One letter often tells real types apart, but then it starts or ends a word, or the word is
    short: Cdist and Pdist, Acos and Acosh, Sort and Sqrt.
    """
    if name == meant or name.startswith("_") or meant.startswith("_"):
        return False
    if name.lower().replace("_", "") == meant.lower():
        return True
    if name[:1] != meant[:1] or abs(len(name) - len(meant)) > 1:
        return False
    start = _shared_length(name, meant)
    end = _shared_length(name[start:][::-1], meant[start:][::-1])
    typed, right = name[start : len(name) - end], meant[start : len(meant) - end]
    if not re.fullmatch("[a-z]*", typed + right) or len(meant) < _SHORTEST_TYPE:
        return False
    is_swapped = len(right) == 2 and typed == right[::-1]
    is_doubled = not right and typed == meant[start - 1 : start]
    is_inside_word = any(
        word.start() < start and start + len(right) < word.end()
        for word in _LONG_WORD.finditer(meant)
    )
    return is_swapped or is_doubled or (is_inside_word and max(len(typed), len(right)) == 1)


def _shared_length(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071 (names are no paths)
