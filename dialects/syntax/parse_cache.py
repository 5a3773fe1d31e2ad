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


def parse_optional_match(parser: AttrParser, pattern: re.Pattern[str]) -> str | None:
    """Take the text that a pattern matches here. It must end where a token does."""
    match = pattern.match(parser.lexer.input.content, parser.pos)
    if match is None:
        return None
    parser._resume_from(match.end())
    return match[0]


def parse_cached(
    parser: _Parser, extent: re.Pattern[str], parse: Callable[[_Parser], _Result]
) -> _Result:
    """Return `parse(parser)`, or its earlier result for the same text.

    `extent` must match only where what follows cannot continue the piece. Results are shared, so
    callers must not change them.
    """
    state = parser._parser_state
    source = state.lexer.input.content
    match = extent.match(source, state.current_token.span.start)
    if match is None:
        return parse(parser)
    try:
        seen: dict[tuple[object, str], Any] = parser.__dict__["_ge_parsed"]
    except KeyError:
        seen = parser.__dict__["_ge_parsed"] = {}
    key = parse, match[0]
    if (result := seen.get(key)) is not None:
        parser._resume_from(match.end())
        return result
    result = parse(parser)
    if parser.pos >= match.end() and not source[match.end() : parser.pos].strip():
        seen[key] = result
    return result
