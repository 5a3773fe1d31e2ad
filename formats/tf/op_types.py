"""Which of TensorFlow's ops are structural, and which are pure."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute

from ...dialects.definitions.registry import types_with
from ...dialects.definitions.traits import FRAME_CHANGES, Role
from ...dialects.dtypes import DType
from ...dialects.ir.attributes import DenseAttr
from .api import Message

FRAMEWORK_OP = "FrameworkOp"

_STRUCTURAL = {
    **{name: name for name in types_with(*FRAME_CHANGES)},
    **{name: name for name in ("Switch", "Merge", "RefMerge", "LoopCond", "Identity", "NoOp")},
    **{name + version: name for name in types_with(Role.STACK) for version in ("", "V2")},
    **dict.fromkeys(("Variable", "VariableV2"), "Variable"),
    "Placeholder": "Data",
    "RefSwitch": FRAMEWORK_OP,
}

_IMPURE_PREFIXES = ("Placeholder", "Assert", "Check", "Print", "Debug", "_")
_IMPURE = frozenset({"Abort", "ControlTrigger", "EnsureShape", "ReadFile", "MatchingFiles"})
"""Their definitions call them stateless, but they take input, check, print or steer."""


def ge_type(definition: Message, attributes: Mapping[str, Attribute]) -> str:
    """The type of an op that forms the graph or takes a ref. Others may have a twin."""
    name: str = definition.name
    if name in _STRUCTURAL:
        return _STRUCTURAL[name]
    if name == "Const" and isinstance(attributes.get("value"), DenseAttr):
        return name
    if any(arg.is_ref for arg in definition.input_arg):
        return name
    return FRAMEWORK_OP


def calls_function(definition: Message) -> bool:
    return any("func" in attr.type for attr in definition.attr)


def is_stateless(definition: Message, dtypes: Sequence[DType]) -> bool:
    return not (
        definition.is_stateful
        or any(arg.is_ref for arg in (*definition.input_arg, *definition.output_arg))
        or DType.RESOURCE in dtypes
        or calls_function(definition)
        or definition.name in _IMPURE
        or definition.name.startswith(_IMPURE_PREFIXES)
    )
