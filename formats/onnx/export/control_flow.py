"""GE's nodes with subgraphs as ONNX's If and Loop, whose graphs see the values around them."""

from collections.abc import Callable, Sequence
from functools import partial

from ....dialects.analysis.subgraph_ports import port_bindings
from ....dialects.definitions import Expr, Facts, Role, constant
from ....dialects.dtypes import DType
from ....dialects.ir.node import NodeOp
from ....dialects.ops.elementwise import cast
from ....dialects.ops.logic import Equal
from ....dialects.ops.shapes import Range, reshaped
from .drafts import DraftGraph, DraftNode, DraftValue, Port
from .emitter import Emitter, GraphWalker, leaf, require

_Results = dict[int | None, Expr]


def _emit_subgraph(
    walker: GraphWalker, node: NodeOp, slot: int, inputs: Sequence[Expr]
) -> _Results:
    """Emit a subgraph in place. Its results are by the node's outputs."""
    bindings, out = port_bindings(node, slot), walker.out
    require(len(inputs) == len(node.input_ports), "an input is unset")
    values = list(map(out.value, inputs))
    arguments = {data: values[port] for data, port in bindings.arguments}
    ports = walker.results(node.subgraphs[slot], arguments)
    out.start(node.node_name, ())
    pairs = zip(bindings.results, ports, strict=True)
    return {output: leaf(port.value, port.facts) for output, port in pairs}


def _outputs(walker: GraphWalker, node: NodeOp, slot: int, inputs: Sequence[Expr]) -> list[Expr]:
    results = _emit_subgraph(walker, node, slot, inputs)
    require(results.keys() >= set(range(len(node.outputs))), "a subgraph lacks one of its outputs")
    return [results[output] for output in range(len(node.outputs))]


def _is_true(out: Emitter, condition: Expr) -> Expr:
    """One element decides by its value; any other tensor holds if it is not empty."""
    if condition.shape is not None and isinstance(size := condition.size, int):
        return cast(reshaped(condition, []), DType.BOOL) if size == 1 else constant(size > 0)
    flat = out.node("Reshape", cast(condition, DType.BOOL), [-1])
    first = out.node("Gather", out.node("Concat", flat, constant([False]), axis=0), 0)
    return out.node("Or", first, out.node("Greater", out.node("Size", condition), 1))


def _ports(out: Emitter, results: Sequence[Expr]) -> list[Port]:
    return [Port("", out.value(x), x) for x in results]


def _add(out: Emitter, draft: DraftNode, like: Sequence[Facts]) -> list[Expr]:
    outputs = out.add(draft, [facts.dtype for facts in like]).outputs
    return [leaf(value) for value in outputs if value]


def _if_else(
    out: Emitter, condition: Expr, *branches: Callable[[], Sequence[Expr]]
) -> Sequence[Expr]:
    draft = DraftNode(out.name, "If", [out.value(condition)], {})
    for name, branch in zip(("then_branch", "else_branch"), branches, strict=True):
        graph = draft.attributes[name] = DraftGraph(f"{out.name}_{name}")
        with out.inside(graph):
            graph.outputs = _ports(out, branch())
    return _add(out, draft, [port.facts for port in draft.subgraphs[0].outputs])


def _if(walker: GraphWalker, node: NodeOp, inputs: Sequence[Expr]) -> Sequence[Expr]:
    out, condition = walker.out, inputs[0]
    # ONNX's If takes any shape with one element, so the importer's Reshape can go again.
    reshape = out.value(condition).made_by("Reshape", "Squeeze")
    if out.target:  # GE's own If would find `[false]` not empty, so true.
        condition = _is_true(out, condition)
    elif condition.dtype is DType.BOOL and condition.shape == () and reshape is not None:
        condition = leaf(reshape.operand)
    elif condition.dtype is not DType.BOOL or condition.type.size != 1:
        condition = _is_true(out, condition)
    branches = [partial(_outputs, walker, node, slot, inputs) for slot in (0, 1)]
    return _if_else(out, condition, *branches)


def _case(
    walker: GraphWalker, node: NodeOp, inputs: Sequence[Expr], slot: int = 0
) -> Sequence[Expr]:
    taken = partial(_outputs, walker, node, slot, inputs)
    if slot == len(node.subgraphs) - 1:
        return taken()
    others = partial(_case, walker, node, inputs, slot + 1)
    return _if_else(walker.out, Equal(inputs[0], slot), taken, others)


def _call(walker: GraphWalker, node: NodeOp, inputs: Sequence[Expr]) -> Sequence[Expr]:
    return _outputs(walker, node, 0, inputs)


def _loop(
    walker: GraphWalker,
    node: NodeOp,
    bounds: tuple[Expr | None, Expr],
    carried: Sequence[Expr],
    step: Callable[[Expr, Sequence[Expr]], Sequence[Expr]],
) -> Sequence[Expr]:
    """`step` takes the counter and the carried values. It gives a condition and the next ones."""
    out, body = walker.out, DraftGraph(f"{node.node_name}_body")
    require(len(carried) == len(node.outputs), "it must give as many values as it carries")
    inputs = [None if x is None else out.value(x) for x in (*bounds, *carried)]
    # What holds of a result holds in each iteration, since any may be the last.
    facts = [Facts(DType.INT64, []), Facts(DType.BOOL, [])]
    facts += [walker.shapes.facts(tensor).with_elements(None) for tensor in node.outputs]
    body.inputs = [Port("", DraftValue(f"{body.name}_input", each.dtype), each) for each in facts]
    counter, _, *values = [leaf(port.value, port.facts) for port in body.inputs]
    with out.inside(body):
        body.outputs = _ports(out, step(counter, values))
    return _add(out, DraftNode(node.node_name, "Loop", inputs, {"body": body}), carried)


def _next_values(values: Sequence[Expr], results: _Results) -> list[Expr]:
    return [results.get(index, value) for index, value in enumerate(values)]


def _while(walker: GraphWalker, node: NodeOp, inputs: Sequence[Expr]) -> Sequence[Expr]:
    def goes_on(values: Sequence[Expr]) -> Expr:
        results = list(_emit_subgraph(walker, node, 0, values).values())
        require(results, "its condition gives nothing")
        return _is_true(walker.out, results[0])

    def step(_: Expr, values: Sequence[Expr]) -> Sequence[Expr]:
        following = _next_values(values, _emit_subgraph(walker, node, 1, values))
        return [goes_on(following), *following]

    return _loop(walker, node, (None, goes_on(inputs)), inputs, step)


def _for(walker: GraphWalker, node: NodeOp, inputs: Sequence[Expr]) -> Sequence[Expr]:
    out, (start, limit, delta, *carried) = walker.out, inputs
    counters = leaf(out.value(Range(start, limit, delta)))

    def step(counter: Expr, values: Sequence[Expr]) -> Sequence[Expr]:
        own = [out.node("Gather", counters, counter), limit, delta, *values]
        return [constant(True), *_next_values(values, _emit_subgraph(walker, node, 0, own))]

    return _loop(walker, node, (out.node("Size", counters), constant(True)), carried, step)


BY_ROLE: dict[Role | None, Callable[[GraphWalker, NodeOp, Sequence[Expr]], Sequence[Expr]]] = {
    Role.IF: _if, Role.CASE: _case, Role.CALL: _call, Role.WHILE: _while, Role.FOR: _for,
}  # fmt: skip
