"""What stock `xdsl-opt` finds through the `xdsl.universe` entry point."""

from xdsl.ir import Dialect
from xdsl.universe import Universe

from ..transforms import pass_factories


def _ge_dialect() -> Dialect:
    from ..dialects.ge import GE

    return GE


UNIVERSE = Universe(all_dialects={"ge": _ge_dialect}, all_passes=pass_factories())
