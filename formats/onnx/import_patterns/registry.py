"""An import pattern is a function from a node's operands and attributes to its results.

    @imports("Xor")
    def _xor(context: ImportContext, a: Expr, b: Expr) -> Expr:
        return NotEqual(a, b)

Its keyword parameters are the attributes that it honours. It gets ONNX's default for one that is
not given, and is not asked about a node with any other input or attribute. It declines a node by
`expect`, or by asking for a rank or a value that is not known.
"""

from collections.abc import Callable, Collection, Sequence
from inspect import CO_VARARGS
from typing import Any, NamedTuple, TypeVar

from ....dialects.definitions import Dim, Expr


class ImportContext(NamedTuple):
    """What a pattern may need to know of a node, beside its operands and attributes."""

    opset: int
    used_outputs: Sequence[bool]
    """For each output of the node, whether anything reads it."""
    nonzero_dims: Collection[Dim] = ()
    """A run in which one of these is 0 fails before it reaches the node."""

    @property
    def outputs(self) -> range:
        return range(len(self.used_outputs))

    def uses(self, output: int) -> bool:
        return output < len(self.used_outputs) and self.used_outputs[output]


Translate = Callable[..., Expr | Sequence[Expr | None]]
_Function = TypeVar("_Function", bound=Translate)


class ImportPattern(NamedTuple):
    translate: Translate
    first_opset: int
    inputs: int | None
    """How many it takes at most, if there is a limit."""
    attributes: frozenset[str]


IMPORT_PATTERNS: dict[str, list[ImportPattern]] = {}
"""By ONNX's type, or `DOMAIN::TYPE`. The first that does not decline a node counts."""


def imports(op_type: str, since: int = 1) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        code: Any = function.__code__
        count = code.co_argcount
        keywords = frozenset(code.co_varnames[count : count + code.co_kwonlyargcount])
        inputs = None if code.co_flags & CO_VARARGS else count - 1
        IMPORT_PATTERNS.setdefault(op_type, []).append(
            ImportPattern(function, since, inputs, keywords)
        )
        return function

    return register
