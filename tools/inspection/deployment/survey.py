"""The facts that `ge-inspect deploy` reports, in the shape of its JSON."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ....dialects.analysis.order import reachable
from ....dialects.ir.graph import GraphOp, first_graph
from ....dialects.ir.node import NodeOp, producer
from ....dialects.targets import Support, Target
from ....formats.source import StrPath
from ....transforms import get_pass, prepare_pipeline
from ....transforms.input_shapes import set_input_shapes
from ....transforms.shapes.infer_shapes import InferShapes, awaits_inference
from ...summary import computing_nodes
from ..census import Record
from .activations import peak_of
from .flops import flops_of
from .input_sizes import fix_input_sizes
from .placement import off_the_core, unknown_shapes
from .refusals import Finding, refusals_of_air, refusals_of_onnx, refusals_when_written
from .stages import Stages, is_weight

COSTS = ("flops", "weight_bytes", "peak_bytes")


def survey(module: ModuleOp, target: Target, onnx_file: StrPath | None) -> Record:
    """Of a model as it is, and under `optimized` as ge-opt leaves it. It changes the module."""
    graph = first_graph(module)
    optimized = None if graph.is_compiled else module.clone()
    if awaits_inference(graph):
        with suppress(DiagnosticException):
            InferShapes().apply(Context(), module)
    refused = refusals_of_onnx(onnx_file) if onnx_file else refusals_of_air(module)
    found = _obstacles(module, target, refused)
    sizes = fix_input_sizes(module)
    found |= {"soc": target.soc, "sizes": sizes, **_costs(graph), "optimized": None}
    if optimized is not None:
        for each in prepare_pipeline(optimized, [get_pass("ge-optimize")()]):
            each.apply(Context(), optimized)
        refused = refusals_when_written(optimized) if onnx_file else refusals_of_air(optimized)
        after = _obstacles(optimized, target, refused)
        if sizes:
            set_input_shapes(optimized, sizes)
        found["optimized"] = after | _costs(first_graph(optimized))
    return found


def _by_cause(findings: Iterable[Finding]) -> list[Record]:
    names: dict[str, list[str]] = {}
    for name, cause in findings:
        names.setdefault(cause, []).extend([] if name is None else [name])
    ranked = sorted(names.items(), key=lambda entry: -len(entry[1]))
    return [{"cause": cause, "nodes": nodes} for cause, nodes in ranked]


def _obstacles(module: ModuleOp, target: Target, refused: Iterable[Finding]) -> Record:
    """A compiled model has none: its kernels are chosen."""
    graph = first_graph(module)
    missing = [] if graph.is_compiled else [*off_the_core(Stages(graph), target)]
    return {
        "nodes": computing_nodes(module),
        "refused": _by_cause(refused),
        "ai_cpu": _by_cause(each[1:] for each in missing if each[0] is Support.NO),
        "unknown_kernels": _by_cause(each[1:] for each in missing if each[0] is Support.UNKNOWN),
    }


def _costs(graph: GraphOp) -> Record:
    stages = Stages(graph)
    held, counted = peak_of(graph, stages), set[NodeOp]()
    running = [node for node in stages.running() if not is_weight(node)]
    nodes: list[Record] = [
        {
            "name": node.node_name,
            "op": node.kind,
            "flops": flops_of(node, stages.shapes),
            "weight_bytes": _new_weights(node, stages, counted),
            "peak_bytes": held[node],
        }
        for node in running
    ]
    by_op: dict[str, list[Record]] = {}
    for node in nodes:
        by_op.setdefault(node["op"], []).append(node)
    ops = [{"op": op, "nodes": len(members), **_sums(members)} for op, members in by_op.items()]
    outputs = [stages.shapes.facts(value) for node in running for value in node.outputs]
    return {
        "unknown_shapes": _by_cause(unknown_shapes(stages)),
        **_sums(nodes),
        "uncounted": {
            "nodes": sum(node["flops"] is None for node in nodes),
            "tensors": sum(known.type.byte_size is None for known in outputs),
        },
        "by_op": _largest_first(ops),
        "by_node": _largest_first(nodes),
    }


def _largest_first(records: Sequence[Record]) -> list[Record]:
    """The costs take turns: the first by FLOPs, by weights and by memory, then the second."""
    rankings = [sorted((-r[c], i) for i, r in enumerate(records) if r[c]) for c in COSTS]
    turns = [entry[1] for turn in zip_longest(*rankings) for entry in turn if entry]
    return [records[index] for index in dict.fromkeys([*turns, *range(len(records))])]


def _sums(records: Sequence[Record]) -> Record:
    """Each sums what is known, and is None if nothing is."""
    known = {cost: [r[cost] for r in records if r[cost] is not None] for cost in COSTS}
    return {cost: sum(each) if each or not records else None for cost, each in known.items()}


def _new_weights(node: NodeOp, stages: Stages, counted: set[NodeOp]) -> int:
    """The bytes of the weights that no earlier node reads. They are added to `counted`."""

    def sources(user: NodeOp) -> list[NodeOp]:
        given = map(producer, user.inputs)
        return [n for n in given if n not in counted and (n in stages.folded or is_weight(n))]

    counted.update(found := reachable([node], sources))
    values = [value for each in found if is_weight(each) for value in each.outputs]
    return sum(stages.shapes.facts(value).type.byte_size or 0 for value in values)
