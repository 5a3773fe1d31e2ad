"""MLIR text: xDSL's parser and printer, with bookkeeping as aliases and names left readable."""

from collections.abc import Callable
from io import StringIO

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.ir import Attribute, Operation, TypeAttribute
from xdsl.utils.exceptions import ParseError

from ...dialects.definitions.registry import installed_universe
from ...dialects.ge import GE
from ...dialects.syntax.text import TextCache
from ..errors import TextError

_EXCERPT_WIDTH = 100


class GeContext(Context):
    """Knows `ge` and `builtin`, and looks for all other installed dialects when one is needed.

    The search takes as long as a small graph does from start to end.
    """

    def __init__(self, allow_unregistered: bool = False) -> None:
        super().__init__(allow_unregistered)
        self.load_dialect(Builtin)
        self.load_dialect(GE)
        self._knows_all = False

    def register_all_dialects(self) -> None:
        if self._knows_all:
            return
        self._knows_all = True
        for name, factory in installed_universe().all_dialects.items():
            if name not in (GE.name, Builtin.name):
                self.register_dialect(name, factory)

    def _prepare_for(self, name: str) -> None:
        if not name.startswith(("ge.", "builtin.", "module")):
            self.register_all_dialects()

    def get_optional_op(self, name: str, **options: object) -> type[Operation] | None:
        self._prepare_for(name)
        return super().get_optional_op(name, **options)  # pyright: ignore[reportArgumentType]

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        self._prepare_for(name)
        return super().get_optional_attr(name)

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        self._prepare_for(name)
        return super().get_optional_type(name)


def parse_mlir(text: str, context: Context | None = None) -> ModuleOp:
    """The module of this text, not yet verified."""
    return parse_with_lines(text, context)[0]


def parse_with_lines(
    text: str, context: Context | None = None, first_line: int = 1
) -> tuple[ModuleOp, Callable[[Operation], int | None]]:
    """The module, and a function that finds the line of one of its ops, in linear time."""
    from .parser import TunedParser  # Other formats spare the import of xDSL's parser.

    parser = TunedParser(context or GeContext())
    starts = parser.starts

    def line_of(op: Operation) -> int | None:
        return first_line + text.count("\n", 0, starts[op]) if op in starts else None

    try:
        parser.start(text)
        return parser.parse_module(), line_of
    except ParseError as error:
        raise _located(text, error.span.start, error.msg) from None
    except RecursionError:
        raise _located(text, parser.lexer.pos, "the text nests too deeply") from None
    except Exception as error:  # The parsers of attributes let through what their checks raise.
        raise _located(text, parser.pos, str(error) or type(error).__name__) from None


def _located(text: str, position: int, cause: str) -> TextError:
    position = min(position, len(text))
    line_start = text.rfind("\n", 0, position) + 1
    start = max(line_start, position - _EXCERPT_WIDTH // 2)
    excerpt = text[start : start + _EXCERPT_WIDTH].partition("\n")[0].rstrip()
    cause = cause.partition("\n")[0][:300]
    if excerpt.strip() and excerpt.expandtabs().isprintable():
        cause += f"\n{excerpt}\n{' ' * (position - start)}^"
    return TextError(text.count("\n", 0, position) + 1, position - line_start + 1, cause)


def print_mlir(module: ModuleOp, generic: bool = False) -> str:
    """The text of a module. The generic form has no aliases, which other tools would drop."""
    from .printer import TunedPrinter  # Other formats spare the import of xDSL's printer.

    stream = StringIO()
    printer = TunedPrinter(stream=stream, print_generic_format=generic)
    aliases: dict[str, str] = {}
    TextCache(None if generic else aliases).attach(printer)
    printer.print_op(module)
    printer.print_metadata(GeContext().loaded_dialects)
    definitions = [f"{name} = {text}\n" for text, name in aliases.items()]
    return "".join([*definitions, stream.getvalue(), "\n"])
