"""The element types that ONNX's type constraints force, for values behind an op that is not known.

g = npu.FastGelu(x)
y = Conv(g, w)         Conv takes one type, so g has that of w and y.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ...dialects.definitions import Facts
from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX
from ...dialects.frameworks.onnx_package import TensorProto, defs
from .scopes import Graph, Node, OnnxValue
from .signatures import DTYPE_BY_TYPE_TEXT, signature_of
from .value_types import declared_type, without_shape

_Group = Sequence[OnnxValue | DType | None]
"""Values of one type, and that type where a node fixes it."""


class ForcedTypes:
    """It looks at the model only once a type is missing."""

    def __init__(self, root: Graph) -> None:
        self._root = root

    def completed(self, found: Facts, value: OnnxValue | None) -> Facts:
        if found.dtype is not DType.UNDEFINED or value is None:
            return found
        return self._types.get(value) or _stated(value)

    @cached_property
    def _types(self) -> dict[OnnxValue, Facts]:
        groups_of: dict[OnnxValue, list[list[OnnxValue]]] = {}
        pending: list[tuple[list[OnnxValue], Facts]] = []
        for group in _groups_in(self._root):
            values = [each for each in group if isinstance(each, OnnxValue)]
            for value in values:
                groups_of.setdefault(value, []).append(values)
            stated = (_stated(each) for each in group if each is not None)
            known = next((each for each in stated if each.dtype is not DType.UNDEFINED), None)
            pending += [(values, known)] if known else []
        types: dict[OnnxValue, Facts] = {}
        while pending:
            values, type = pending.pop()
            while values:  # A group is emptied, so that it is walked once.
                if (value := values.pop()) not in types:
                    types[value] = type
                    pending += [(group, type) for group in groups_of[value]]
        return types


def _stated(source: OnnxValue | DType) -> Facts:
    if isinstance(source, DType):
        return Facts(source, None)
    if (data := source.constant) is not None:
        return _stated(data.type.dtype)
    return without_shape(declared_type(source))


def _groups_in(graph: Graph) -> Iterator[_Group]:
    for node in graph.nodes:
        yield from _constrained(node)
        for body in node.subgraphs.values():
            yield from _passed(node, body)
            yield from _groups_in(body)


def _constrained(node: Node) -> Iterator[_Group]:
    """The ports of each type variable of the op's schema."""
    if (signature := signature_of(node.kind)) is None:
        return
    schema, groups = signature.schema, dict[str, list[OnnxValue | DType | None]]()
    for ports, values in (schema.inputs, node.inputs), (schema.outputs, node.outputs):
        for index, value in enumerate(values):
            if (port := ports[min(index, len(ports) - 1)]).is_homogeneous:
                groups.setdefault(port.type_str, [_only_type(port)]).append(value)
    yield from groups.values()
    for attribute in node.proto.attribute if node.kind.is_standard else ():
        if attribute.name in ("to", "dtype"):
            yield node.outputs[0], DTYPE_BY_ONNX.get(attribute.i)
    if node.kind.is_op("ConstantOfShape"):
        given = next((each.t.data_type for each in node.proto.attribute), TensorProto.FLOAT)
        yield node.outputs[0], DTYPE_BY_ONNX.get(given)


def _only_type(port: defs.OpSchema.FormalParameter) -> DType | None:
    only, *others = port.types
    return None if others else DTYPE_BY_TYPE_TEXT.get(only)


def _passed(node: Node, body: Graph) -> Iterator[_Group]:
    """What a node hands to its subgraph, and gets back."""
    is_loop = node.kind.is_op("Loop")
    if is_loop or node.kind.is_op("If") or node.kind.is_op("Scan"):
        yield from zip(reversed(node.inputs), reversed(body.inputs), strict=False)
        yield from zip(reversed(node.outputs), reversed(body.outputs), strict=False)
    if is_loop:
        yield body.outputs[0], DType.BOOL
        yield from zip(body.inputs[2:], body.outputs[1:], strict=False)
