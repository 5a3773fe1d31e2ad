"""The definitions by op type.

The built-in ones load when one is first asked for, and those of plug-ins when one is first missed.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xdsl.universe import Universe

    from .definition import Definition
    from .traits import Role


class _Definitions(dict[str, "Definition[Any]"]):
    def __missing__(self, op_type: str) -> Definition[Any] | None:
        _load_built_in()
        if op_type not in self:
            _load_plug_ins()
        return self.get(op_type)


_DEFINITIONS = _Definitions()

definition_of: Callable[[str], Definition[Any] | None] = _DEFINITIONS.__getitem__
"""The definition of an op type, if it has one. Every pass asks this of every node."""

INTERNAL: dict[str, Definition[Any]] = {}
"""Those that only stand in the bodies of composites. No node has their type."""


@cache
def _load_built_in() -> None:
    import_module("..ops", __package__)


class PlugInCrash(Exception):
    """A fault in an installed plug-in. No handler takes it for bad input."""


@cache
def _load_plug_ins() -> None:
    """Import the modules of the `xdsl.universe` entry points, which may define ops.

    They only add types. A replaced one would mean two things: one in a graph that has some unknown
    type, and another in a graph that gives no cause to look for plug-ins.
    """
    from importlib.metadata import entry_points

    _load_built_in()
    earlier = dict(_DEFINITIONS)
    for entry in entry_points(group="xdsl.universe"):
        if not entry.module.startswith(("xdsl.", "xdsl_ge.")):
            try:
                import_module(entry.module)
            except Exception as error:
                raise PlugInCrash(f"the plug-in {entry.name} crashed while it loaded") from error
    _DEFINITIONS.update(earlier)


def has_loaded_plug_ins() -> bool:
    return _load_plug_ins.cache_info().misses > 0


def installed_universe() -> Universe:
    """The dialects and passes of xDSL and of all plug-ins."""
    from xdsl.universe import Universe

    _load_plug_ins()
    return Universe.get_multiverse()


def register(definition: Definition[Any]) -> None:
    """A user's definition replaces a built-in one of the same name, and so comes after them."""
    _load_built_in()
    table = INTERNAL if definition.options.get("internal") else _DEFINITIONS
    table[definition.name] = definition


def all_definitions() -> dict[str, Definition[Any]]:
    _load_built_in()
    return dict(_DEFINITIONS)


def types_with(*roles: Role) -> frozenset[str]:
    """The op types that have one of these roles."""
    return frozenset(name for name, each in all_definitions().items() if each.role in roles)
