"""Which ONNX nodes mean exactly what a GE op means."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Attribute

from ...dialects.dtypes import FLOATS, NUMBERS, PLAIN, DType
from ...dialects.literals import as_int, as_ints, to_attribute, to_python
from ...dialects.onnx_conventions import DTYPE_BY_ONNX
from ...dialects.types import TensorType
from .scopes import Node
from .signatures import signature_of

_BOOL = frozenset({DType.BOOL})

_RANDOM = frozenset({"Bernoulli", "Multinomial"}) | {
    f"Random{law}{like}" for law in ("Normal", "Uniform") for like in ("", "Like")
}

Attributes = dict[str, Attribute]


class GeOp(NamedTuple):
    type: str
    input_names: tuple[str, ...]
    attributes: Attributes


def _no_attributes(node: Node, source: TensorType) -> Attributes | None:
    return {}


def _leaky_relu(node: Node, source: TensorType) -> Attributes | None:
    slope = node.attributes.get("alpha", to_attribute(0.01))
    return {"negative_slope": slope} if isinstance(to_python(slope), float) else None


def _cast(node: Node, source: TensorType) -> Attributes | None:
    target = DTYPE_BY_ONNX.get(as_int(node.attributes.get("to")) or 0, DType.UNDEFINED)
    return {"dst_type": to_attribute(target.cpp)} if target in PLAIN else None


def _transpose(node: Node, source: TensorType) -> Attributes | None:
    perm = as_ints(node.attributes.get("perm"))
    if source.shape is None:
        axes = list(range(len(perm or ())))
    else:
        axes = list(range(len(source.shape)))
        perm = perm if "perm" in node.attributes else axes[::-1]
    return {"perm": to_attribute(perm)} if perm and sorted(perm) == axes else None


def _concat(node: Node, source: TensorType) -> Attributes | None:
    if (axis := as_int(node.attributes.get("axis"))) is None:
        return None
    return {"concat_dim": to_attribute(axis), "N": to_attribute(len(node.inputs))}


def _reshape(node: Node, source: TensorType) -> Attributes | None:
    """In ONNX, a 0 may stand for the input's dim."""
    shape = node.inputs[1] and node.inputs[1].constant
    is_known = shape is not None and shape.type.dtype is DType.INT64
    return {} if shape and is_known and 0 not in (shape.elements() or ()) else None


class _Rule(NamedTuple):
    type: str
    dtypes: frozenset[DType]
    """What the first input may hold."""
    input_names: tuple[str, ...] | None = ("x",)
    """None for any number of inputs."""
    understood: tuple[str, ...] = ()
    """Any other attribute, such as an old opset's `broadcast`, changes the meaning."""
    convert: Callable[[Node, TensorType], Attributes | None] = _no_attributes


_TWO = ("x1", "x2")
_RULES = {
    **{name: _Rule(name, NUMBERS) for name in ("Neg", "Abs", "Relu")},
    **{name: _Rule(name, FLOATS) for name in ("Sqrt", "Exp", "Log", "Sigmoid", "Tanh")},
    **{name: _Rule(name, FLOATS) for name in ("Floor", "Ceil")},
    **{name: _Rule(name, NUMBERS, _TWO) for name in ("Add", "Sub", "Mul", "Less", "Greater")},
    "Identity": _Rule("Identity", PLAIN),
    "Div": _Rule("RealDiv", FLOATS, _TWO),
    "Max": _Rule("Maximum", NUMBERS, _TWO),
    "Min": _Rule("Minimum", NUMBERS, _TWO),
    "Equal": _Rule("Equal", PLAIN, _TWO),
    "And": _Rule("LogicalAnd", _BOOL, _TWO),
    "Or": _Rule("LogicalOr", _BOOL, _TWO),
    "Not": _Rule("LogicalNot", _BOOL),
    "LeakyRelu": _Rule("LeakyRelu", FLOATS, ("x",), ("alpha",), _leaky_relu),
    # `saturate` and `round_mode` only bear on 8-bit floats.
    "Cast": _Rule("Cast", PLAIN, ("x",), ("to", "saturate", "round_mode"), _cast),
    "Transpose": _Rule("TransposeD", PLAIN, ("x",), ("perm",), _transpose),
    "Concat": _Rule("ConcatD", PLAIN, None, ("axis",), _concat),
    "Reshape": _Rule("Reshape", PLAIN, ("x", "shape"), ("allowzero",), _reshape),
}


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{index}" for index in range(count))


def ge_op(node: Node, input_types: Sequence[TensorType]) -> GeOp | None:
    rule = _RULES.get(node.kind.op_type) if node.kind.is_standard else None
    if rule is None or node.subgraphs or None in node.outputs:
        return None
    names = rule.input_names or numbered("x", len(node.inputs))
    if len(names) != len(node.inputs) or input_types[0].dtype not in rule.dtypes:
        return None
    if any(name not in rule.understood for name in node.attributes):
        return None
    attributes = rule.convert(node, input_types[0])
    return None if attributes is None else GeOp(rule.type, names, attributes)


def is_stateless(node: Node) -> bool:
    kind = node.kind
    if not kind.is_standard or node.subgraphs or signature_of(kind) is None:
        return False
    if kind.op_type == "Dropout":  # It trains by default before opset 7, and later by input 2.
        return kind.opset >= 7 and not any(node.inputs[2:])
    return kind.op_type not in _RANDOM
