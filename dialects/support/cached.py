"""A `cached_property` for objects of which a graph has thousands.

Python 3.11's takes a lock for each first use, and gives the object a dictionary of its own.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached_field(Generic[_Value]):
    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: object = None) -> _Value:
        if instance is None:
            return self  # pyright: ignore[reportReturnType]
        value = self._compute(instance)
        object.__setattr__(instance, self._compute.__name__, value)  # Attributes are frozen.
        return value
