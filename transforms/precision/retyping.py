"""Carry out a plan: retype nodes, round constants, and put Casts between the two types."""

from xdsl.ir import Operation

from ...dialects.analysis.interface import DEFAULT_VALUE
from ...dialects.definitions import Role
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.attributes import DenseAttr, DTypeAttr
from ...dialects.ir.declared import new_node
from ...dialects.ir.literals import to_attribute
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.wiring import uses_of
from ...interpreters.runtime.arrays import to_array, to_dense
from ..rewriting import stale
from ..rewriting.editor import GraphEditor
from ..rewriting.streams import stream_label_of
from .candidates import is_f32
from .search import Plan

_TYPE_NOTES = ("T", "dtype", "SrcT", "DstT")
"""TensorFlow's attributes that repeat an element type."""


def retype(plan: Plan, editor: GraphEditor) -> None:
    """The editor holds both ends of an edge to one type. So all edges are moved while they are
    still f32, and only then do the values get their new type."""
    interface = set(plan.interface)
    short = {y: None for candidate in plan.narrowed.values() for y in candidate.results}
    short |= {x: None for x in plan.interface if producer(x).role is Role.INPUT}

    def takes_short(value: Tensor, user: Operation, operand: int) -> bool:
        if not isinstance(user, NodeOp) or user.role is Role.OUTPUT:
            return value in interface
        return user in plan.narrowed and operand in plan.narrowed[user].operands

    for value in [y for node in editor.graph.nodes() for y in node.outputs if is_f32(y)]:
        uses = uses_of(value)
        others = [use for use in uses if takes_short(value, *use) != (value in short)]
        if not others:
            continue
        if value in plan.weights and len(others) == len(uses):
            short[value] = None
            continue
        twin = _twin(value, DType.FLOAT if value in short else plan.dtype, plan, editor)
        if value not in short:
            short[twin] = None
        for user, operand in others:
            if isinstance(user, NodeOp):
                editor.set_input(user, operand, twin)
            else:
                editor.set_returned(operand, twin)
                if (returned := editor.graph.returned[operand]) is not twin and twin in short:
                    short[returned] = None  # A copy, which has the output's name.
    for value in short:
        _set_type(value, plan, editor)
    for node in [*plan.narrowed, *map(producer, short)]:
        _update_notes(node, editor)
    for node in plan.narrowed:
        if node.kind == "Cast" and node.inputs[0].type.is_like(node.outputs[0].type):
            _drop(node, editor)


def _twin(value: Tensor, dtype: DType, plan: Plan, editor: GraphEditor) -> Tensor:
    """The value in the other type."""
    source = producer(value)
    name = f"{source.node_name}_{dtype.spelling}"
    if value in plan.weights:
        data = to_dense(plan.weights[value], value.type.replace(dtype=dtype))
        after = source.control_inputs
        node = new_node("Const", name, [], [value.type], after=after, attributes={"value": data})
    else:
        attributes = {"dst_type": to_attribute(dtype.cpp), **stream_label_of(source)}
        node = new_node("Cast", name, [value], [value.type], attributes=attributes)
    return editor.insert(node, source).outputs[0]


def _set_type(value: Tensor, plan: Plan, editor: GraphEditor) -> None:
    node, type = producer(value), value.type.replace(dtype=plan.dtype)
    editor.refine(value, type)
    editor.set_output_port(node, value.index, stale.for_new_type(node.output_ports[value.index]))
    if value in plan.weights:
        editor.set_attribute(node, "value", to_dense(plan.weights[value], type))
    elif node.kind == "Cast":
        editor.set_attribute(node, "dst_type", to_attribute(plan.dtype.cpp))
    elif isinstance(default := node.attributes.get(DEFAULT_VALUE), DenseAttr):
        data = to_dense(to_array(default), default.type.replace(dtype=plan.dtype))
        editor.set_attribute(node, DEFAULT_VALUE, data)


def _update_notes(node: NodeOp, editor: GraphEditor) -> None:
    for name in _TYPE_NOTES:
        if node.attributes.get(name) == DTypeAttr(DType.FLOAT):
            edges = node.inputs if name == "SrcT" else (*node.outputs, *node.inputs)
            floats = (x.type.dtype for x in edges if x.type.dtype in ALL_FLOATS)
            editor.set_attribute(node, name, DTypeAttr(next(floats, DType.FLOAT)))


def _drop(cast: NodeOp, editor: GraphEditor) -> None:
    if not (cast.control_inputs or editor.names_an_output(cast)):
        editor.replace_uses(cast.outputs[0], cast.inputs[0])
        editor.remove(cast)
