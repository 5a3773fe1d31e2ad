"""What a module consists of, to tell quickly that little or nothing in it has changed."""

from collections.abc import Iterator, Mapping
from itertools import chain
from operator import is_
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects.analysis.fingerprints import Fingerprints
from ....dialects.ir.bookkeeping import port_meaning
from ....dialects.ir.graph import graphs_in
from ....dialects.ir.ports import Port, PortsAttr
from ....dialects.ir.types import TensorType
from ....dialects.ir.wiring import ops_of
from ....dialects.origins import logical_type, meaningful_origin
from .narrowing import narrows


class _Op(NamedTuple):
    op: Operation
    operands: tuple[SSAValue, ...]
    types: list[Attribute]
    attributes: Mapping[str, Attribute]
    properties: Mapping[str, Attribute]

    def parts(self) -> Iterator[object]:
        attributes = self.attributes
        entries = attributes, attributes.values(), self.properties.values()
        return chain((self.op,), self.operands, self.types, *entries, (None,))


class Outline:
    def __init__(self, module: ModuleOp) -> None:
        inner = ((graph, *ops_of(graph.block)) for graph in graphs_in(module))
        self._ops = [
            _Op(op, (*op.operands,), [*op.result_types], {**op.attributes}, {**op.properties})
            for op in chain(module.ops, *inner)
        ]

    def is_untouched_in(self, new: "Outline") -> bool:
        """Attributes are immutable, so a module is unchanged while it has the same objects."""
        ours, theirs = (chain.from_iterable(map(_Op.parts, each._ops)) for each in (self, new))
        return len(self._ops) == len(new._ops) and all(map(is_, ours, theirs))

    def is_narrowed_in(self, new: "Outline", fingerprints: Fingerprints) -> bool:
        """Whether nothing differs but types and origins, which say more than they did."""
        if len(self._ops) != len(new._ops):
            return False
        pairs = [*zip(self._ops, new._ops, strict=True)]
        if not all(_is_one_op(*pair, fingerprints) for pair in pairs):
            return False
        values: dict[SSAValue, tuple[SSAValue, Attribute, Attribute]] = {}
        for one, other in pairs:
            news = zip(other.op.results, one.types, other.types, strict=False)
            values |= zip(one.op.results, news, strict=False)
        has_changed = False
        for one, other in pairs:
            fed = [values.get(operand) for operand in one.operands]
            if [each and each[0] for each in fed] != [*other.operands]:
                return False
            inputs = [each[1:] for each in fed if each]
            if not _ports_narrow(one, other, inputs):
                return False
            has_changed |= one.types != other.types or one.properties != other.properties
        return has_changed


def _is_one_op(old: _Op, new: _Op, fingerprints: Fingerprints) -> bool:
    def outline(each: _Op) -> object:
        entries = [*each.attributes.items(), *each.properties.items()]
        keys = {
            name: fingerprints.attribute(value)
            for name, value in entries
            if type(value) is not PortsAttr
        }
        return type(each.op), len(each.types), len(each.op.regions), keys

    return outline(old) == outline(new)


def _ports_narrow(old: _Op, new: _Op, inputs: list[tuple[Attribute, Attribute]]) -> bool:
    ours, theirs = (each.properties.get("node_ports") for each in (old, new))
    if not (isinstance(ours, PortsAttr) and isinstance(theirs, PortsAttr)):
        return old.types == new.types
    if ours.connected != theirs.connected or len(ours.data.inputs) != len(theirs.data.inputs):
        return False
    fed = [(ours.data.inputs[port], theirs.data.inputs[port]) for port in ours.connected]
    given = zip(ours.data.outputs, theirs.data.outputs, strict=True)
    edges = chain(
        zip(fed, inputs, strict=False),
        zip(given, zip(old.types, new.types, strict=True), strict=False),
    )
    return all(_port_narrows(*ports, *types) for ports, types in edges)


def _port_narrows(old: Port, new: Port, old_type: Attribute, new_type: Attribute) -> bool:
    was, now = old.type or old_type, new.type or new_type
    if not (isinstance(was, TensorType) and isinstance(now, TensorType)):
        return False
    if old.name != new.name or not narrows(was.data, now.data):
        return False
    if old is new:
        return True
    ours, theirs = logical_type(was, old), logical_type(now, new)
    keeps_origin = ours is None or (theirs is not None and narrows(ours.data, theirs.data))
    return keeps_origin and _beside_origin(was, old) == _beside_origin(now, new)


def _beside_origin(type: TensorType, port: Port) -> object:
    (fields, attrs), origin = port_meaning(type, port), meaningful_origin(type, port)
    is_shape = [name for name in origin if "type" not in name]
    return fields, {name: value for name, value in attrs.items() if name not in is_shape}
