"""Parse each distinct piece of text once.

A large graph repeats a few thousand types and attribute lists, and xDSL's parser spends
microseconds on each token. The patterns here only say how far a piece may reach. What it means
always comes from the parser, the first time that it is seen.
"""

# pyright: reportPrivateUsage=false

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from xdsl.parser import AttrParser


_Parser = TypeVar("_Parser", bound="AttrParser")
_Result = TypeVar("_Result")


def resume(parser: AttrParser, position: int) -> None:
    parser._resume_from(position)


def pieces_of(parser: AttrParser) -> dict[tuple[object, str], Any]:
    """The results so far, by parsing function and text. They are shared, so none may be changed."""
    try:
        return parser.__dict__["_ge_parsed"]
    except KeyError:
        return parser.__dict__.setdefault("_ge_parsed", {})


def parse_cached(
    parser: _Parser, extent: re.Pattern[str], parse: Callable[[_Parser], _Result]
) -> _Result:
    """Return `parse(parser)`, or its earlier result for the same text.

    `extent` must match only where what follows cannot continue the piece.
    """
    state = parser._parser_state
    match = extent.match(state.lexer.input.content, state.current_token.span.start)
    if match is None:
        return parse(parser)
    seen, key = pieces_of(parser), (parse, match[0])
    if (result := seen.get(key)) is not None:
        parser._resume_from(match.end())
        return result
    result = parse(parser)
    if _stands_behind(parser, match.end()):
        seen[key] = result
    return result


class NotPlain(Exception):
    """A shortcut gives up. Whoever took it puts the parser back, and reads token by token."""


def parse_group(
    parser: _Parser, match: re.Match[str], group: int | str, parse: Callable[[_Parser], _Result]
) -> _Result:
    """`parse_cached` for a group of a match in the text. It may leave the parser anywhere."""
    seen, key = pieces_of(parser), (parse, match[group])
    if (result := seen.get(key)) is None:
        resume(parser, match.start(group))
        result = parse(parser)
        if not _stands_behind(parser, match.end(group)):
            raise NotPlain
        seen[key] = result
    return result


def _stands_behind(parser: AttrParser, end: int) -> bool:
    position = parser.pos
    return position >= end and not parser.lexer.input.content[end:position].strip()
