"""What `convert-floats` would keep in f32, for people, for scripts and for atc."""

from collections.abc import Iterator

from ....dialects.ir.literals import quote
from ....dialects.ir.node import NodeOp
from ....transforms.precision.search import FAULTS, Cause, Plan
from ..tables import Cell, counted, shortened, shown, table


def first_fault(plan: Plan) -> NodeOp | None:
    """The first node with the gravest cause."""
    return next((n for cause in FAULTS for n, why in plan.kept.items() if why.cause is cause), None)


def report(plan: Plan) -> Iterator[str]:
    """A line for each cause, however large the model is."""
    rows: list[list[Cell]] = []
    for cause in Cause:
        if nodes := [node for node, why in plan.kept.items() if why.cause is cause]:
            first = f"{shown(nodes[0].kind)} {shortened(nodes[0].node_name)}"
            rows.append([len(nodes), cause.value, first])
    yield from table(["nodes", "each stays in f32, since it", "the first"], rows) if rows else ()
    if (node := first_fault(plan)) is None:
        yield f"no fault in {plan.dtype.spelling}"
    else:
        cause, peak = plan.kept[node]
        yield f"first at fault: {quote(node.node_name)}"
        yield f"  it {cause.value}" + (f", with {peak:.1e}" if peak else "")
    yield f"with {counted(len(plan.kept), 'node')} in f32, {plan.measurement()}"


def records(plan: Plan) -> list[dict[str, object]]:
    return [
        {"node": node.node_name, "op": node.kind, "cause": cause.name.lower(), "peak": peak}
        for node, (cause, peak) in plan.kept.items()
    ]


def keep_dtype_file(plan: Plan) -> bytes:
    """atc reads a node's name from each line."""
    return "".join(f"{node.node_name}\n" for node in plan.kept).encode(errors="surrogateescape")
