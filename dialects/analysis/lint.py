"""What is wrong with a graph that still verifies: the slips of whoever wrote or rewrote it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Operation

from ..definitions import all_definitions, definition_of
from ..definitions.traits import INPUTS
from ..ir.declared import DECLARED_OPS, GenericOp
from ..ir.graph import GraphOp, graphs_in, root_graphs
from ..ir.layouts import LAYOUT_NAMES, split_layout
from ..ir.literals import as_int, quote
from ..ir.node import NodeOp
from ..ir.ports import NO_ENTRIES
from ..support.suggestions import is_slip_for

_SESSION_MARK = "_session_graph_id"


class LintFinding(NamedTuple):
    node: NodeOp
    cause: str

    def __str__(self) -> str:
        return f"{self.node.describe()}: {self.cause}"


def lint(module: Operation) -> Iterator[LintFinding]:
    """At most one for each node. Graphs that GE's compiler has taken have none."""
    for root in root_graphs(module):
        for graph in () if is_accepted_by_ge(root) else graphs_in(root):
            inputs: dict[int, NodeOp] = {}
            for node in graph.nodes():
                cause = _misspelt_layout(node) or _wrong_op(node) or _taken_index(node, inputs)
                if cause:
                    yield LintFinding(node, cause)


def is_accepted_by_ge(root: GraphOp) -> bool:
    """Whether it is a compiled model, or a dump from within the compiler.

    An opaque node there is an op of another release, or one that the compiler has rewritten.
    """
    notes = root.meta.data.attrs if root.meta else NO_ENTRIES
    return root.is_compiled or _SESSION_MARK in notes or _SESSION_MARK in root.attributes


def misfit_of(node: NodeOp) -> str | None:
    """Why a node does not fit its definition, behind its type."""
    misfit = node.misfit
    return misfit and f"{node.op_type}: {misfit}"


def _wrong_op(node: NodeOp) -> str | None:
    op_type = node.op_type
    if type(node) is GenericOp and op_type in DECLARED_OPS and not node.is_fused:
        return f"{op_type}: it is opaque unless it is written as {DECLARED_OPS[op_type].name}"
    if definition_of(op_type) is not None:
        return misfit_of(node)
    meant = type_meant_by(op_type) if type(node) is GenericOp else None
    return meant and f"no op has the type {quote(op_type)}; did you mean {quote(meant)}?"


@lru_cache(maxsize=4096)
def type_meant_by(op_type: str) -> str | None:
    """GE and its vendors have many more types than are defined, so only a near miss is wrong."""
    return next((name for name in all_definitions() if is_slip_for(op_type, name)), None)


def _misspelt_layout(node: NodeOp) -> str | None:
    views = [port.type for port in node.input_ports if port.type is not None]
    for type in (*views, *[output.type for output in node.outputs]):
        if meant := _layout_meant_by(type.layout):
            return f"GE has no layout {quote(type.layout)}; did you mean {quote(meant)}?"
    return None


@lru_cache(maxsize=4096)
def _layout_meant_by(layout: str) -> str | None:
    """Later releases add layouts, mostly as variants that have a suffix."""
    name = split_layout(layout)[0]
    if name in LAYOUT_NAMES or name.startswith(tuple(f"{known}_" for known in LAYOUT_NAMES)):
        return None
    from difflib import get_close_matches

    by_upper_case = {known.upper(): known for known in LAYOUT_NAMES}
    nearest = get_close_matches(name.upper(), by_upper_case, n=1, cutoff=0.75)
    return by_upper_case[nearest[0]] if nearest else None


def _taken_index(node: NodeOp, inputs: dict[int, NodeOp]) -> str | None:
    if "index" not in node.attributes or node.role not in INPUTS:
        return None
    index = as_int(node.attributes["index"])
    first = node if index is None else inputs.setdefault(index, node)
    return None if first is node else f"the input {quote(first.node_name)} has index {index} too"
