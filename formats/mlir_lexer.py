"""xDSL's lexer, with a shortcut for the commonest tokens and two fixes for strings."""

# pyright: reportPrivateUsage=false

import re
from contextlib import suppress

from xdsl.utils.lexer import Position, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

# Tokens whose first character tells their kind. Names are matched by xDSL's own patterns.
_PLAIN_TOKEN = re.compile(
    rf"\s*+([%!#]{MLIRLexer._suffix_id.pattern}(?<!#-)|{MLIRLexer.bare_identifier_regex.pattern}"
    r"|[(),:=<>\[\]}]|[1-9][0-9]*+(?!\.))",
    re.ASCII,
)
_new = object.__new__


class Lexer(MLIRLexer):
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
