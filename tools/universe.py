"""What stock `xdsl-opt` and `xdsl-run` find through the `xdsl.universe` entry point."""

import sys
from typing import Any

from xdsl.ir import Dialect
from xdsl.universe import Universe

from ..transforms import pass_factories


def _ge_dialect() -> Dialect:
    from ..dialects.ge import GE

    if runner := sys.modules.get("xdsl.tools.xdsl_run"):
        _add_implementations(runner.xDSLRunMain)
    return GE


def _add_implementations(runner: Any) -> None:
    """A `Universe` cannot hold interpreter functions, so extend the method that registers them."""
    register_others = runner.register_implementations

    def register_implementations(self: Any, interpreter: Any) -> None:
        from ..interpreters import GeFunctions

        register_others(self, interpreter)
        # Each context that loads the dialect gets here.
        interpreter.register_implementations(GeFunctions(interpreter), override=True)

    runner.register_implementations = register_implementations


UNIVERSE = Universe(all_dialects={"ge": _ge_dialect}, all_passes=pass_factories())
