"""xDSL's lexer and parser, with shortcuts around their hottest helpers. The grammar is theirs."""

# pyright: reportPrivateUsage=false

import math
import re
from contextlib import suppress

from xdsl.context import Context
from xdsl.ir import Operation
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input, Position, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from ...dialects.syntax.plain_nodes import STARTS

MAX_SPLAT_ELEMENTS = 2**24

# Tokens whose first character tells their kind. Names are matched by xDSL's own patterns.
_PLAIN_TOKEN = re.compile(
    rf"\s*+([%!#]{MLIRLexer._suffix_id.pattern}(?<!#-)|{MLIRLexer.bare_identifier_regex.pattern}"
    r"|[(),:=<>\[\]}]|\{(?!-#)|->|[1-9][0-9]*+(?!\.))",
    re.ASCII,
)
_new = object.__new__


class _Lexer(MLIRLexer):
    # The same strings as xDSL's pattern, which takes exponential time if the quote is not closed.
    _unescaped_characters_regex = re.compile(r'"(?:[^"\\\n\v\f]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"')

    _kinds: dict[str, MLIRTokenKind] = {}  # noqa: RUF012
    """By first character, the kind that xDSL's lexer gave a plain token."""

    def lex(self) -> MLIRToken:
        source = self.input
        match = _PLAIN_TOKEN.match(source.content, self.pos)
        if match is None:
            return super().lex()
        start, end = match.span(1)
        kind = self._kinds.get(source.content[start])
        if kind is None:
            token = super().lex()
            self._kinds[source.content[start]] = token.kind
            return token
        self.pos = end
        span: Span[str] = _new(Span)  # Its constructor takes longer than all the rest.
        object.__setattr__(span, "__dict__", {"start": start, "end": end, "input": source})
        return Token(kind, span)

    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        """Escaped UTF-8 is a string too, as it is in MLIR. xDSL takes it for bytes."""
        token = super()._lex_string_literal(start_pos)
        if token.kind is MLIRTokenKind.BYTES_LIT:
            with suppress(UnicodeDecodeError):
                StringLiteral.from_span(token.span).bytes_contents.decode()
                return Token(MLIRTokenKind.STRING_LIT, token.span)
        return token


class TunedParser(Parser):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "")
        self.starts: dict[Operation, Position] = {}
        setattr(self, STARTS, self.starts)

    def start(self, text: str) -> None:
        self._resume_from(ParserState(_Lexer(Input(text, ""))))

    def parse_operation(self) -> Operation:
        start = self._parser_state.current_token.span.start
        op = super().parse_operation()
        self.starts[op] = start
        return op

    def parse_optional_characters(self, text: str) -> str | None:
        state = self._parser_state
        span = state.current_token.span
        if span.input.content[span.start : span.end] != text:
            return None
        state.current_token = state.lexer.lex()
        return text

    def _parse_optional_token(self, expected_kind: MLIRTokenKind) -> MLIRToken | None:
        state = self._parser_state
        token = state.current_token
        if token.kind is not expected_kind:
            return None
        state.current_token = state.lexer.lex()
        return token

    def _parse_dense_literal_type(self):
        """xDSL expands a builtin `dense<1>` to its whole shape."""
        position, type = self.pos, super()._parse_dense_literal_type()
        if math.prod(type.get_shape()) > max(MAX_SPLAT_ELEMENTS, self.lexer.input.len):
            self.raise_error(f"a splat has at most {MAX_SPLAT_ELEMENTS} elements", position)
        return type
