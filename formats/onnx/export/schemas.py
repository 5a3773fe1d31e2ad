"""What an ONNX op takes at an opset. Patterns use the newest spelling, and this adapts it."""

import math
from array import array
from collections.abc import Mapping
from typing import Any, cast

from ....dialects.definitions import Symbolic
from ....dialects.frameworks.onnx_conventions import STANDARD_DOMAIN, OnnxKind
from ....dialects.frameworks.onnx_package import AttributeProto, defs
from ....dialects.frameworks.onnx_protos import ATTRIBUTE_FIELDS
from ..signatures import OnnxSignature, signature_of
from .drafts import NoExport

NEWEST_OPSET = defs.onnx_opset_version()


def schema_of(op_type: str, opset: int) -> OnnxSignature:
    if (signature := signature_of(OnnxKind(STANDARD_DOMAIN, opset, op_type))) is None:
        first = next(later for later in range(opset, NEWEST_OPSET + 1) if defs.has(op_type, later))
        raise NoExport(f"{op_type} needs opset {first}")
    return signature


def _default(op_type: str, opset: int, name: str) -> Any:
    if (proto := schema_of(op_type, opset).defaults.get(name)) is None:
        return None
    value = getattr(proto, ATTRIBUTE_FIELDS[proto.type])
    return value.decode() if isinstance(value, bytes) else value


_NAME_AS_ATTRIBUTE = {"K": "k", "constant_value": "value"}


def attribute_for_input(op_type: str, position: int) -> str:
    """What an input was called while it was an attribute."""
    name = schema_of(op_type, NEWEST_OPSET).schema.inputs[position].name
    return _NAME_AS_ATTRIBUTE.get(name, name)


def attributes_at(
    op_type: str, opset: int, given: Mapping[str, Any], keeps_defaults: bool
) -> dict[str, Any]:
    """The attributes in their ONNX kinds, without those that say nothing."""
    schema, attributes = schema_of(op_type, opset), dict[str, Any]()
    for name, value in given.items():
        if value is None:
            continue
        if Symbolic in map(type, cast(Any, value if isinstance(value, tuple) else [value])):
            raise NoExport(f"the {name} of {op_type} would depend on an unknown dim")
        if (kind := schema.attribute_kinds.get(name)) is None:
            if value != _default(op_type, NEWEST_OPSET, name):
                raise NoExport(f"{op_type} has no {name} at opset {opset}")
        elif kind == AttributeProto.INTS:
            attributes[name] = tuple(map(int, cast(Any, value)))
        elif kind in (AttributeProto.INT, AttributeProto.FLOAT):
            number = cast(Any, value[0] if isinstance(value, tuple) else value)
            attributes[name] = int(number) if kind == AttributeProto.INT else float(number)
        elif keeps_defaults or value != _default(op_type, opset, name):
            attributes[name] = value
    return attributes


def require_exact_floats(op_type: str, attributes: Mapping[str, Any]) -> None:
    """ONNX holds a float attribute as f32, which is too coarse for a node that computes in f64."""
    for name, value in attributes.items():
        if isinstance(value, float) and not math.isnan(value) and array("f", [value])[0] != value:
            raise NoExport(f"{op_type} would round its {name}, {value}, to f32")
