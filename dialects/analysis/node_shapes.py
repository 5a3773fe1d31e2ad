"""The shapes that one node's definition gives, for tensors as they are stored."""

from collections.abc import Sequence
from contextlib import suppress

from xdsl.utils.exceptions import VerifyException

from ..definitions.definition import Definition
from ..definitions.expressions import Leaf
from ..definitions.facts import Facts, NotKnown, expect
from ..definitions.fitting import Edge, Fit
from ..definitions.packing import is_rearranged, stored_shape, with_all_axes
from ..ir.layouts import is_plain
from ..ir.node import NodeOp
from ..ir.ports import Port
from ..ir.types import TensorType, tensor
from ..origins import logical_type, origin_axes, origin_layout
from .lattice import contradicts, declared_facts, implies, refined, with_logical


def seen_through(port: Port, given: Facts) -> Facts:
    """A value as an input port sees it, which may have a type and an origin of its own."""
    if (view := port.type) is not None:
        is_in_order = is_plain(given.layout) and is_plain(view.layout)
        if is_in_order and given.layout != view.layout:
            given = Facts(given.dtype, given.shape, view.layout, given.elements)
        if not implies(given, view):
            viewed = declared_facts(view, port)
            is_whole = len(given.elements or ()) == view.size and given.dtype is view.dtype
            return viewed.with_elements(given.elements) if is_in_order and is_whole else viewed
    if port.meta is None and not port.attrs:
        return given
    logical = given.logical or given
    origin = logical_type(given.type, port)
    if origin is None or origin is given.type or origin.shape is None:
        layout = origin_layout(port)
        is_renamed = given.logical is not None and layout not in (None, "ND", logical.layout)
        return with_logical(given, None) if is_renamed and logical.layout != "ND" else given
    if implies(logical, origin):
        return given
    return with_logical(given, declared_facts(given.type, port).logical)


def found_by_definition(
    node: NodeOp, definition: Definition[object], inputs: Sequence[Facts], is_compiled: bool
) -> list[Facts]:
    """What the definition tells of the outputs. Raises `Misfit` if it cannot take these inputs."""
    pairs = zip(node.outputs, node.output_ports, strict=True)
    outputs = [_output_edge(value.type, port, inputs) for value, port in pairs]
    edges = [_input_edge(known) for known in inputs]
    fit = Fit(definition, node.ports, node.attributes, edges, outputs, is_compiled)
    if (
        definition.name == "TransData"
        and inputs
        and (converted := _converted(node, fit, inputs[0]))
    ):
        return [converted]
    if not fit.has_meaning:
        return []
    if fit.is_on_stored:
        return _with_origins(fit, inputs, _applied(fit, inputs))
    results = _applied(fit, list(map(_for_definition, inputs)))
    groups = fit.attributes.get("groups", 1)
    return [_stored_as(r, edge, groups) for r, edge in zip(results, fit.outputs, strict=False)]


def held_to(found: Facts, type: TensorType, port: Port, is_compiled: bool, is_new: bool) -> Facts:
    """What was found and what is declared. Raises `Misfit` if they cannot both be true."""
    # GE's compiler stores a scalar as a vector of one.
    if contradicts(found, type) and not (is_compiled and type.size == 1 == found.size):
        expect(False, f"it gives the shape {list(found.dims)}, but is declared <{type.summary}>")
    return with_declared(found, type, port, is_new)


def with_declared(found: Facts, type: TensorType, port: Port, is_new: bool = False) -> Facts:
    stored = refined(found, type, is_new)
    logical = found.logical if found.layout == type.layout else None
    origin = logical_type(type, port)
    if origin is None or origin is type:
        return with_logical(stored, logical)
    if logical is None:
        is_same = (origin.shape, origin.layout) == (type.shape, type.layout)
        return with_logical(stored, None if is_same else declared_facts(stored.type, port).logical)
    return with_logical(stored, refined(logical, origin))


def _applied(fit: Fit, operands: Sequence[Facts]) -> list[Facts]:
    return fit.output_facts([Leaf(facts, None) for facts in operands])


def _input_edge(known: Facts) -> Edge:
    stored = known.type
    if known.logical is not None:
        return Edge(stored, known.logical.type)
    return Edge(stored, stored if is_plain(stored.layout) else None)


def _output_edge(type: TensorType, port: Port, inputs: Sequence[Facts]) -> Edge:
    logical = logical_type(type, port)
    if logical is None or logical is type:
        like = (x.logical.layout for x in inputs if x.logical and x.layout == type.layout)
        layout = origin_layout(port)
        if logical is None and layout in (None, "ND"):
            layout = next(like, layout)
        if layout is not None and is_plain(layout) and is_rearranged(type.layout, layout):
            logical = tensor(None, type.dtype, layout)
    return Edge(type, logical, axes=origin_axes(port))


def _for_definition(stored: Facts) -> Facts:
    if (logical := stored.logical) is None:
        return stored
    if is_rearranged(stored.layout, logical.layout):
        return logical.with_dtype(stored.dtype)
    return Facts(stored.dtype, stored.shape, logical.layout, stored.elements)


def _stored_as(result: Facts, edge: Edge, groups: int = 1) -> Facts:
    layout = result.layout if edge.logical is None else edge.logical.layout
    if not is_rearranged(edge.stored.layout, layout):
        return result
    if edge.logical is None and result.shape is None:  # Nothing tells what it stands for.
        return Facts(result.dtype, None, edge.stored.layout)
    logical, shape = Facts(result.dtype, result.shape, layout), None
    with suppress(NotKnown):
        groups = groups if "_Z" in edge.stored.layout else 1  # Only filters are stored by group.
        shape = stored_shape(logical, edge.stored, groups, edge.axes)
    return with_logical(Facts(result.dtype, shape, edge.stored.layout), logical)


def _with_origins(fit: Fit, inputs: Sequence[Facts], stored: Sequence[Facts]) -> list[Facts]:
    """An op that works on stored tensors does the same to logical ones, if the two agree."""
    found = list(stored)
    if fit.definition.name == "TransData" or all(known.logical is None for known in inputs):
        return found
    with suppress(VerifyException):
        results = _applied(fit, list(map(_for_definition, inputs)))
        for index, (result, edge) in enumerate(zip(results, fit.outputs, strict=False)):
            packed, own = _stored_as(result, edge), stored[index]
            if packed.logical is not None and packed.type.shape == own.type.shape:
                facts = Facts(packed.dtype, own.shape, packed.layout)
                found[index] = with_logical(facts, packed.logical)
    return found


def _converted(node: NodeOp, fit: Fit, source: Facts) -> Facts | None:
    """A TransData keeps the logical tensor, which tells what the padding of its input hides."""
    logical, (edge,) = source.logical or source, fit.outputs
    target = edge.stored
    if not is_plain(logical.layout) or logical.shape is None:
        return None
    groups = max(fit.attributes[name] for name in ("groups", "src_subformat", "dst_subformat"))
    with suppress(NotKnown, VerifyException):
        whole = _for_definition(source)
        if is_plain(target.layout) and not is_plain(source.layout):
            whole = with_all_axes(whole, source.layout, origin_axes(node.input_ports[0]))
        shape = stored_shape(whole, target, groups, edge.axes)
        stored = Facts(source.dtype, shape, target.layout)
        if not contradicts(stored, target):
            is_same = (shape, target.layout) == (logical.shape, logical.layout)
            return with_logical(stored, None if is_same else logical)
    return None
