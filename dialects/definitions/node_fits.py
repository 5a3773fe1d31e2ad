"""The `Fit` of each node. A large graph has few distinct nodes, and each is fitted once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from xdsl.ir import Attribute, Operation, OpResult

from ..ir.attributes import DenseAttr
from ..ir.layouts import UNPACKED_LAYOUTS, is_plain
from ..ir.ports import Port, PortsAttr
from ..ir.types import TensorType
from ..ir.wiring import operands_of, type_of
from ..origins import logical_type, origin_axes
from .definition import Definition
from .expressions import constant_value
from .facts import MAX_KNOWN_ELEMENTS, Misfit
from .fitting import Edge, Fit

_MAX_REMEMBERED = 2**14
"""These are for sharing among nodes. Each node keeps its own fit too."""

_Value = OpResult[TensorType]

_by_identity: dict[object, tuple[Fit | str, object]] = {}
"""The keys hold ids, so each entry keeps the objects behind them alive."""

_by_content: dict[object, tuple[Fit | str, object]] = {}
"""For nodes that are equal, or differ only in the bookkeeping of their ports."""


def fit_of(
    definition: Definition[Any],
    ports: PortsAttr,
    attributes: Mapping[str, Attribute],
    inputs: Sequence[_Value],
    outputs: Sequence[_Value],
    is_compiled: Callable[[], bool],
) -> Fit | str:
    """How a node of these parts fits the definition, or why it does not."""
    parts = (
        *(ports, *attributes.values(), *map(type_of, outputs), *map(type_of, inputs)),
        *told_by_sources(definition, inputs),
    )
    key = (definition, *attributes, *map(id, parts))
    fit: Fit | str = ""
    for as_compiled in (False, True):  # Few nodes need the allowances of a compiled graph.
        if as_compiled and not (type(fit) is str and is_compiled()):
            break
        if (known := _by_identity.get(identity := (as_compiled, *key))) is None:
            edges = _edges(ports, inputs, outputs, definition.takes_settings)
            fit = _checked_fit(definition, ports, attributes, *edges, as_compiled)
            known = _remember(_by_identity, identity, fit, parts)
        fit = known[0]
    return fit


def told_by_sources(definition: Definition[Any], inputs: Sequence[_Value]) -> list[object]:
    """What a fit reads of its inputs beside their types. The types decide whether there is any."""
    told: list[object] = [*map(_small_value, inputs)] if definition.takes_settings else []
    for value in inputs:
        if type_of(value).data.layout not in UNPACKED_LAYOUTS:  # As in `_origin_at_source`.
            ports = cast(PortsAttr, value.op.properties["node_ports"])
            told += (ports.data.outputs[value.index], _packed_from(value.op))
    return told


def _checked_fit(
    definition: Definition[Any],
    ports: PortsAttr,
    attributes: Mapping[str, Attribute],
    fed: Sequence[Edge],
    given: Sequence[Edge],
    is_compiled: bool,
) -> Fit | str:
    key = (
        *(definition, is_compiled, ports.connected, *[port.name for port in ports.data.inputs]),
        # A tensor may be too large to hash.
        *[(name, id(x) if type(x) is DenseAttr else x) for name, x in attributes.items()],
        *map(_content, (*fed, *given)),
    )
    if (known := _by_content.get(key)) is None:
        try:
            fit = Fit(definition, ports, attributes, fed, given, is_compiled)
            if definition.role is None:
                fit.check()
        except Misfit as error:
            fit = error.cause
        known = _remember(_by_content, key, fit, [*attributes.values()])
    return known[0]


def _content(edge: Edge) -> object:
    stored, logical, value, axes = edge
    elements = None if value is None else (value.type.data, bytes(value.content))
    return stored.data, logical and logical.data, elements, axes


def _remember(
    fits: dict[object, tuple[Fit | str, object]], key: object, fit: Fit | str, kept_alive: object
) -> tuple[Fit | str, object]:
    if len(fits) >= _MAX_REMEMBERED:
        fits.clear()
    return fits.setdefault(key, (fit, kept_alive))


def _edges(
    ports: PortsAttr, inputs: Sequence[_Value], outputs: Sequence[_Value], takes_settings: bool
) -> tuple[list[Edge], list[Edge]]:
    own = ports.data
    fed = [
        _input_edge(value, own.inputs[index], takes_settings)
        for value, index in zip(inputs, ports.connected, strict=True)
    ]
    given = [
        Edge(type, logical_type(type, port), None, origin_axes(port))
        for type, port in zip(map(type_of, outputs), own.outputs, strict=True)
    ]
    return fed, given


def _input_edge(value: _Value, port: Port, may_be_setting: bool) -> Edge:
    stored = port.type or value.type
    logical = logical_type(stored, port)
    if logical is None and port.type is None:
        logical = _origin_at_source(value)
    return Edge(stored, logical, _small_value(value) if may_be_setting else None, origin_axes(port))


def _small_value(value: _Value) -> Any:
    dense = constant_value(value)
    return dense if dense is not None and (dense.type.size or 0) <= MAX_KNOWN_ELEMENTS else None


def _origin_at_source(value: _Value) -> TensorType | None:
    """The logical tensor that a packed value's own port records, or that its TransData packed."""
    ports = cast(PortsAttr, value.op.properties["node_ports"]).data
    logical = logical_type(value.type, ports.outputs[value.index])
    return logical or _packed_from(value.op)


def _packed_from(source: Operation) -> TensorType | None:
    """The plain input of a TransData."""
    if source.name != "ge.trans_data":
        return None
    view = cast(PortsAttr, source.properties["node_ports"]).data.inputs[0].type
    given = view or cast(TensorType, type_of(next(iter(operands_of(source)))))
    return given if is_plain(given.data.layout) else None
