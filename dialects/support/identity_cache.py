"""Remember results by the identity of the arguments.

Readers share equal types and attributes among nodes, and hashing one walks all of it in Python.
"""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_MAX_ENTRIES = 2**16


def cached_by_identity(
    function: Callable[[*_Arguments], _Result],
) -> Callable[[*_Arguments], _Result]:
    """For a function of immutable objects. Do not pass it weights: it keeps its arguments alive."""
    entries: dict[tuple[int, ...], tuple[_Result, object]] = {}

    @wraps(function)
    def cached(*arguments: *_Arguments) -> _Result:
        key = (*map(id, arguments),)
        if (entry := entries.get(key)) is None:
            if len(entries) >= _MAX_ENTRIES:
                entries.clear()
            entry = entries[key] = function(*arguments), arguments
        return entry[0]

    return cached
