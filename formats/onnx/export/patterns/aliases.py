"""The patterns of the ops that are one ONNX op, which the other files may then replace."""

from typing import Any

from .....dialects.definitions import Expr, definition_of
from .....dialects.dtypes import ALL_FLOATS
from ...aliases import ALIAS_BY_GE_TYPE, ALIASES
from ..emitter import Emitter, exports, require

_FOR_FLOATS = frozenset(
    {"Reciprocal", "Round", "LeakyRelu", "Shrink", "Softsign", "HardSigmoid", "ThresholdedRelu"}
)
"""On integers, these would round otherwise than their bodies do."""


def as_alias(out: Emitter, op_type: str, *operands: Expr | None, **attributes: Any) -> Expr:
    alias, definition = ALIAS_BY_GE_TYPE[op_type], definition_of(op_type)
    assert definition is not None
    require(out.opset >= alias.first_opset, f"{alias.onnx_type} needs opset {alias.first_opset}")
    require(
        op_type not in _FOR_FLOATS or (operands[0] is not None and operands[0].dtype in ALL_FLOATS)
    )
    declared = definition.signature.attributes
    for name in attributes.keys() - {*alias.attributes.values(), "N"}:
        require(attributes[name] == declared[name].default, f"{alias.onnx_type} has no {name}")
    renamed = {own: attributes[name] for own, name in alias.attributes.items()}
    return out.node(alias.onnx_type, *operands, **renamed)


def _register(op_type: str) -> None:
    @exports(op_type)
    def _(out: Emitter, *operands: Expr | None, **attributes: Any) -> Expr:
        return as_alias(out, op_type, *operands, **attributes)


for _alias in ALIASES:
    _register(_alias.ge_type)
