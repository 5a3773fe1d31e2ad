"""A fusion gives only nodes that GE's signatures allow."""

from ...dialects.definitions import Expr
from ..rules import require
from ..rules.clusters import application_of


def if_ge_supports(fused: Expr) -> Expr:
    """The result of an op, if that op is declared for its element type."""
    definition = application_of(fused).definition
    is_declared = fused.dtype in definition.options.get("element_types", [fused.dtype])
    require(is_declared, f"GE has no {definition.name} of {fused.dtype.spelling}")
    return fused
