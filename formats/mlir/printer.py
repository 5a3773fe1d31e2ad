"""xDSL's printer, with readable names and quick large constants."""

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ...dialects.ir.literals import quote

_MAX_LISTED_ELEMENTS = 100
"""xDSL prints a larger builtin `dense` in hex, unless it is a splat."""


class TunedPrinter(Printer):
    def print_string_literal(self, string: str) -> None:
        """Leave non-ASCII text as it is. Stock xDSL cannot read it escaped in a key."""
        self.print_string(quote(string))

    def print_attribute(self, attribute: Attribute) -> None:
        """xDSL unpacks every element of a large `dense` twice, only to print its bytes."""
        if type(attribute) is DenseIntOrFPElementsAttr and len(attribute) > _MAX_LISTED_ELEMENTS:
            content = attribute.data.data
            if content != content[: len(content) // len(attribute)] * len(attribute):
                self.print_string(f'dense<"0x{content.hex().upper()}"> : ')
                attribute = attribute.get_type()
        super().print_attribute(attribute)
