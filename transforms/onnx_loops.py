"""ONNX's Loop and Scan as GE's While, since GE has neither."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from xdsl.dialects.builtin import ModuleOp

from ..dialects.analysis.shapes import Shapes
from ..dialects.analysis.subgraph_ports import (
    INDEX_MAPS,
    data_nodes,
    mark_parent_ports,
    port_bindings,
)
from ..dialects.definitions import Expr, constant
from ..dialects.definitions.expressions import leaf_of
from ..dialects.dtypes import DType
from ..dialects.frameworks.onnx_conventions import CAPTURED_INPUTS, OnnxKind
from ..dialects.ir.attributes import DenseAttr
from ..dialects.ir.builder import GraphBuilder
from ..dialects.ir.declared import new_node
from ..dialects.ir.emitting import Emitter
from ..dialects.ir.graph import GraphOp, all_nodes_in, graphs_in, root_graphs
from ..dialects.ir.literals import as_int, as_ints, to_attribute
from ..dialects.ir.node import NodeOp, Tensor, producer
from ..dialects.ir.types import TensorType, tensor
from ..dialects.ops import (
    ConcatV2,
    ExpandDims,
    GatherV2,
    Less,
    LogicalAnd,
    Reshape,
    Shape,
)
from ..dialects.ops.shapes import reshaped, transposed
from ..dialects.support.names import UniqueNames
from .rewriting.editor import GraphEditor
from .shapes.infer_shapes import write_types

_BACKWARDS = "scan_input_directions"
_NO_TENSORS = (DType.UNDEFINED, DType.VARIANT)


def _onnx_loops_in(module: ModuleOp) -> list[NodeOp]:
    """Outer ones first. The Scan of opset 8 is another op, with a batch axis."""
    kinds = ((node, OnnxKind.parse(node.kind)) for node in all_nodes_in(module) if node.regions)
    return [n for n, k in kinds if k and (k.is_op("Loop") or (k.is_op("Scan") and k.opset > 8))]


def convert_loops(module: ModuleOp) -> None:
    """A While has only carried values, so it carries all that a Loop or Scan has.

        x, ys = Loop(limit, go, x, captured) {i, go, x, captured -> go, x, y}
        =>  While(0, limit, go, x, captured, []) {i < limit and go}
                {i + 1, limit, go, x, captured, concat(ys, [y])}

    One that carries a sequence stays as it is.
    """
    loops = _onnx_loops_in(module)
    names = UniqueNames()
    names.taken.update(graph.graph_name for graph in graphs_in(module))
    for node in reversed(loops):
        if _can_convert(node):
            with GraphEditor(node.graph) as editor:
                _convert(node, editor, names)
    for root in root_graphs(module) if loops else ():
        if (shapes := Shapes(root)).failure is None:
            write_types(root, shapes)
        root.verify()


class _Parts(NamedTuple):
    """The operands of a Loop or Scan."""

    limit: Expr | None
    condition: Expr | None
    carried: Sequence[Expr]
    scanned: Sequence[Expr]
    captured: Sequence[Expr]


def _is_scan(node: NodeOp) -> bool:
    return node.kind.endswith("Scan")


def _setting(node: NodeOp, key: str, index: int) -> int:
    settings = as_ints(node.attributes.get(key)) or ()
    return settings[index] if index < len(settings) else 0


def _parts(node: NodeOp) -> _Parts:
    operands = node.ports.by_port(map(leaf_of, node.inputs))
    given = cast(list[Expr], operands)
    own = len(operands) - (as_int(node.attributes.get(CAPTURED_INPUTS)) or 0)
    if not _is_scan(node):
        condition = constant(True) if operands[1] is None else operands[1]
        return _Parts(operands[0], condition, given[2:own], (), given[own:])
    states = own - (as_int(node.attributes.get("num_scan_inputs")) or 0)
    dims, axis = Shape(given[states], dtype=DType.INT64), _setting(node, "scan_input_axes", 0)
    return _Parts(
        GatherV2(dims, axis % len(given[states].shape or [0]), 0),
        None,
        given[:states],
        given[states:own],
        given[own:],
    )


def _can_convert(node: NodeOp) -> bool:
    """Whether it has tensors only, and the form in which the reader gives it."""
    if len(node.subgraphs) != 1 or len(ends := node.subgraphs[0].net_outputs()) != 1:
        return False
    body, first = node.subgraphs[0], 0 if _is_scan(node) else 2
    own = len(node.input_ports) - (as_int(node.attributes.get(CAPTURED_INPUTS)) or 0)
    scanned = as_int(node.attributes.get("num_scan_inputs")) or 0
    carried, replaced = own - first - scanned, [node, *ends, *data_nodes(body)]
    results = [None] * (not _is_scan(node)) + [*range(len(node.outputs))]
    return (
        0 <= carried <= len(node.outputs)
        and (scanned > 0) == _is_scan(node)
        and own <= len(node.input_ports)
        and port_bindings(node, 0).results == results
        and all(port.is_set for port in node.input_ports[first:])
        and not any(each.control_inputs or each.control_users() for each in replaced)
        and not any(port.is_set and port.type for each in replaced for port in each.input_ports)
        and not any(value.type.shape is None for value in node.inputs[carried:own] if scanned)
        and not any(value.type.dtype in _NO_TENSORS for value in (*node.inputs, *body.outputs()))
        and not any(
            value.type.shape is None and _setting(node, "scan_output_axes", index)
            for index, value in enumerate(body.outputs()[carried:])
        )
    )


class _Stack:
    """How a While collects the items of one scan output, in one or two carried values.

    Items of an unknown shape lie flat, beside the last one's dims. Without any, unknown dims are 0.
    """

    def __init__(self, node: NodeOp, index: int, item: TensorType) -> None:
        self._dtype, self._dims, self._is_flat = item.dtype, item.shape or (), item.size is None
        self._is_reversed = _setting(node, "scan_output_directions", index)
        self._axis = _setting(node, "scan_output_axes", index) % (len(self._dims) + 1)

    def empty(self) -> list[Expr]:
        shape = [0] if self._is_flat else [0, *self._dims]
        items = constant(DenseAttr.of(tensor(shape, self._dtype), b""))
        dims = constant([max(dim, 0) for dim in self._dims], DType.INT64)
        return [items, dims] if self._is_flat else [items]

    def push(self, state: Sequence[Expr], item: Expr) -> list[Expr]:
        parts = [state[0], Reshape(item, [-1]) if self._is_flat else ExpandDims(item, 0)]
        items = ConcatV2(*parts[:: -1 if self._is_reversed else 1], concat_dim=0)
        return [items, Shape(item, dtype=DType.INT64)] if self._is_flat else [items]

    def result(self, state: Sequence[Expr], count: Expr) -> Expr:
        items, order = state[0], [*range(1, len(self._dims) + 1)]
        if self._is_flat:
            dims = ConcatV2(Reshape(count, [1]), state[1], concat_dim=0)
            items = Reshape(items, dims, allowzero=1)
        return transposed(items, [*order[: self._axis], 0, *order[self._axis :]])


class _State(NamedTuple):
    """All that the While carries."""

    counter: Expr
    parts: _Parts
    stacks: Sequence[Sequence[Expr]]

    def flat(self) -> list[Expr]:
        limit, condition, *groups = self.parts
        single = [each for each in (self.counter, limit, condition) if each is not None]
        return single + [each for group in (*groups, *self.stacks) for each in group]

    def of(self, values: Sequence[Tensor]) -> "_State":
        """The same form, with these in the order of `flat`."""
        rest = map(leaf_of, values)
        limit, condition, *groups = self.parts
        counter = next(rest)
        limit, condition = (None if each is None else next(rest) for each in (limit, condition))
        parts = _Parts(limit, condition, *([next(rest) for _ in group] for group in groups))
        return _State(counter, parts, [[next(rest) for _ in stack] for stack in self.stacks])


class _Cursor:
    """Adds nodes in a row, behind one."""

    def __init__(self, editor: GraphEditor, behind: NodeOp) -> None:
        self._editor, self._last = editor, behind
        self._emitter = Emitter(self.add)

    def add(self, node: NodeOp) -> NodeOp:
        self._last = self._editor.insert(node, self._last)
        return node

    def emit(self, value: Expr, name: str) -> Tensor:
        return self._emitter.emit([value], name)[0]


def _convert(node: NodeOp, editor: GraphEditor, graph_names: UniqueNames) -> None:
    name, parts, body = node.node_name, _parts(node), node.subgraphs[0]
    items = body.outputs()[len(parts.carried) + (not _is_scan(node)) :]
    stacks = [_Stack(node, index, item.type) for index, item in enumerate(items)]
    first, cursor = _State(constant(0), parts, [s.empty() for s in stacks]), _Cursor(editor, node)
    inputs = [cursor.emit(each, f"{name}/start") for each in first.flat()]
    types = _carried_types(node, first)
    subgraphs = [_condition(graph_names.take(f"{name}_cond"), first, types), body]
    _rewrite_body(node, first, types, stacks)
    body.detach()
    loop = cursor.add(new_node("While", name, inputs, types, subgraphs=subgraphs))
    for graph, maps in zip(subgraphs, INDEX_MAPS["While"], strict=True):
        mark_parent_ports(graph, *maps)
    last = first.of(loop.outputs)
    stacked = [s.result(state, last.counter) for s, state in zip(stacks, last.stacks, strict=True)]
    for old, result in zip(node.outputs, [*last.parts.carried, *stacked], strict=True):
        if old.first_use is not None:
            editor.refine(new := cursor.emit(result, f"{name}/stacked"), old.type)
            editor.replace_uses(old, new)
    editor.erase(node)
    editor.rename(loop, name)


def _arguments(node: NodeOp, state: _State) -> list[Expr]:
    """What the node's body gets in an iteration, by the node's ports."""
    counter, (limit, condition, carried, scanned, captured), _ = state
    if condition is not None:
        return [counter, condition, *carried, *captured]
    items = [
        GatherV2(
            x,
            limit - counter - 1 if limit is not None and _setting(node, _BACKWARDS, i) else counter,
            _setting(node, "scan_input_axes", i),
        )
        for i, x in enumerate(scanned)
    ]
    return [*carried, *items, *captured]


def _carried_types(node: NodeOp, first: _State) -> list[TensorType]:
    """What holds in every iteration. Shape inference then finds more."""
    limit, _, _, scanned, captured = first.parts
    types = {id(x): x.type for x in (first.counter, limit, *scanned, *captured) if x is not None}
    arguments = _arguments(node, first)
    for data, port in port_bindings(node, 0).arguments:
        types[id(arguments[port])] = data.outputs[0].type
    return [types.get(id(x)) or tensor(None, x.dtype) for x in first.flat()]


def _condition(name: str, first: _State, types: Sequence[TensorType]) -> GraphOp:
    g = GraphBuilder(name)
    state = first.of([g.data(f"{name}/input{index}", type) for index, type in enumerate(types)])
    limit, condition, *_ = state.parts
    tests = [] if limit is None else [Less(state.counter, reshaped(limit, []))]
    tests += [] if condition is None else [reshaped(condition, [])]
    return g.output(g.add(LogicalAnd(*tests) if len(tests) > 1 else tests[0], f"{name}/goes_on"))


def _rewrite_body(
    node: NodeOp, first: _State, types: Sequence[TensorType], stacks: Sequence[_Stack]
) -> None:
    """Make it take and give the whole state."""
    body, old_inputs = node.subgraphs[0], port_bindings(node, 0).arguments
    name, end = body.graph_name, body.net_outputs()[0]
    with GraphEditor(body) as editor:
        cursor = _Cursor(editor, body.nodes()[0])
        inputs = [
            new_node("Data", f"{name}/input{i}", (), [type], attributes={"index": to_attribute(i)})
            for i, type in enumerate(types)
        ]
        state = first.of([cursor.add(data).outputs[0] for data in inputs])
        arguments = _arguments(node, state)
        for data, port in old_inputs:
            new = cursor.emit(arguments[port], data.node_name)
            editor.refine(new, data.outputs[0].type)
            editor.replace_uses(data.outputs[0], new)
            editor.erase(data)
            editor.rename(producer(new), data.node_name)
        results = map(leaf_of, end.inputs)
        parts = state.parts._replace(
            condition=None if _is_scan(node) else next(results),
            carried=[next(results) for _ in state.parts.carried],
        )
        pushed = [s.push(old, x) for s, old, x in zip(stacks, state.stacks, results, strict=True)]
        following, cursor = _State(state.counter + 1, parts, pushed), _Cursor(editor, end)
        outputs = [cursor.emit(each, f"{name}/next") for each in following.flat()]
        cursor.add(new_node("NetOutput", f"{name}/results", outputs))
        editor.erase(end)
