"""The numbers above which an unknown dim may show a difference, as the end of a slice does."""

from collections.abc import Iterable, Iterator

from ....dialects.analysis.order import reachable
from ....dialects.attributes import DenseAttr, list_items
from ....dialects.definitions import Trait
from ....dialects.dtypes import INTEGERS
from ....dialects.literals import as_int
from ...kernels import Call
from ..terms import Term, has_trait, is_comparison, is_elementwise
from ..trace import Trace

_MAX_BOUNDS = 3
_MAX_LENGTH = 2**13
_BOUNDING = ("Slice", "StridedSlice", "Min", "Max", "Clip", "Less", "Greater", "Equal", "NotEqual")
"""How the types start that treat long dims otherwise than short ones."""


def lengths_above(numbers: Iterable[float], limit: int) -> list[int]:
    bounds = {abs(n) for n in numbers if isinstance(n, int) and 2 < abs(n) < limit}
    return [bound + 1 for bound in sorted(bounds)[-_MAX_BOUNDS:]]


def lengths_above_bounds(before: Trace, after: Trace) -> list[int]:
    """For the bounds that only one of two graphs has. A test of a size may ask for just one."""
    ours, theirs = ({n for term in trace.terms for n in _bounds(term)} for trace in (before, after))
    tested = _numbers_in_size_tests(before) ^ _numbers_in_size_tests(after)
    exact = [length - 1 for length in lengths_above(tested, _MAX_LENGTH)]
    return [*dict.fromkeys(lengths_above(ours ^ theirs, _MAX_LENGTH) + exact)]


def integer_attributes(call: Call) -> Iterator[int]:
    """Alone or in lists."""
    for value in call.attributes.values():
        for item in (value, *list_items(value)):
            if (number := as_int(item)) is not None:
                yield number


def _bounds(term: Term) -> Iterator[int]:
    call = term.source
    if not isinstance(call, Call) or not call.kind.startswith(_BOUNDING) or term.is_constant:
        return
    if term.is_shape_code or call.input_types[0].size is None:
        yield from integer_attributes(call)
        yield from _integers_behind(arg for arg in term.args if arg.is_constant)


def _numbers_in_size_tests(trace: Trace) -> set[int]:
    """Those that a size is compared with, or divided by before that."""
    tests = [t for t in trace.terms if t.is_shape_code and is_comparison(t)]
    code = reachable(tests, lambda term: term.args if _is_arithmetic(term) else ())
    return {*_integers_behind(leaf for leaf in code if leaf.is_constant)}


def _is_arithmetic(term: Term) -> bool:
    return is_elementwise(term) or has_trait(term, Trait.ONLY_RESHAPES)


def _integers_behind(constants: Iterable[Term]) -> Iterator[int]:
    for term in reachable(constants, lambda term: term.args):
        if isinstance(value := term.source, DenseAttr) and value.type.dtype in INTEGERS:
            is_list = len(value.type.shape or ()) < 2
            yield from map(int, (is_list and value.elements()) or ())
