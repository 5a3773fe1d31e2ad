"""Print each distinct attribute once, and bookkeeping as aliases."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import Attribute, Data

from ..ir.literals import format_entries, format_value

if TYPE_CHECKING:
    from xdsl.printer import Printer

_Payload = TypeVar("_Payload")

_MAX_INLINE_LENGTH = 120


class TextCache:
    """The text of the attributes that one printer has met.

    With `aliases`, which maps text to alias names, bookkeeping prints as an alias. Whoever passes
    it must print the definitions ahead of the module.
    """

    def __init__(self, aliases: dict[str, str] | None = None) -> None:
        self.aliases = aliases
        # The attribute is kept beside its text so that its id is not reused.
        self._texts: dict[int, tuple[Attribute, str]] = {}
        self._aliased: dict[int, str] = {}
        self._entries: dict[tuple[object, ...], str] = {}
        self._asked: set[str] = set()
        self._derived: dict[object, tuple[object, str]] = {}

    @staticmethod
    def of(printer: Printer) -> TextCache:
        return printer.__dict__.get("_ge_texts") or TextCache().attach(printer)

    def attach(self, printer: Printer) -> TextCache:
        printer.__dict__["_ge_texts"] = self
        return self

    def value(self, attr: Attribute) -> str:
        known = self._texts.get(id(attr))
        if known is None:
            known = self._texts[id(attr)] = attr, format_value(attr, self._dialect_value)
        return known[1]

    def entries(self, entries: Mapping[str, Attribute]) -> str:
        key = (*entries, *map(id, entries.values()))  # `value` keeps these alive.
        if (text := self._entries.get(key)) is None:
            text = self._entries[key] = format_entries(entries, self.value)
        return text

    def aliased(self, attr: Attribute) -> str:
        if (text := self._aliased.get(id(attr))) is None:
            text = self._aliased[id(attr)] = self.alias(self.value(attr))
        return text

    def aliased_if_long(self, attr: Attribute) -> str:
        text = self.value(attr)
        return self.alias(text) if len(text) > _MAX_INLINE_LENGTH else text

    def repeats(self, text: str) -> bool:
        """Whether an alias could save this text, since it was asked about before."""
        is_known = text in self._asked
        self._asked.add(text)
        return is_known and self.aliases is not None

    def alias(self, text: str) -> str:
        if self.aliases is None:
            return text
        return self.aliases.get(text) or self.aliases.setdefault(text, f"#m{len(self.aliases)}")

    def derived(self, key: object, owner: object, build: Callable[[], str]) -> str:
        """`build()`, once per key. The key may hold the ids of `owner`'s parts."""
        known = self._derived.get(key)
        if known is None:
            known = self._derived[key] = owner, build()
        return known[1]

    def _dialect_value(self, attr: Attribute) -> str:
        if isinstance(attr, TextAttribute):
            ours: TextAttribute[Any] = attr  # pyright: ignore[reportUnknownVariableType]
            return f"#{ours.name}<{ours.format_body(self)}>"
        return str(attr)


class TextAttribute(Data[_Payload]):
    """An attribute that prints through a `TextCache`."""

    @abstractmethod
    def format_body(self, texts: TextCache) -> str:
        """The text between the angle brackets."""

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.format_body(TextCache.of(printer))}>")
