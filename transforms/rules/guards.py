"""What must hold for any rule's replacement to be safe. Each guard says why it is not."""

from collections.abc import Callable, Iterable, Mapping

from ...dialects.analysis.order import reachable
from ...dialects.definitions import Trait
from ...dialects.definitions.traits import CANONICAL_OPS
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, producer
from ...dialects.targets import Support
from ..rewriting.editor import GraphEditor, is_cheap_to_copy
from .base import LocalRewrite, MatchFailure, require
from .jumps import FloatChange, Jumps, is_computed_alike, may_round
from .narrowing import expect_attributes_to_fit, expect_result_to_fit
from .proposals import Proposal

_DO_NO_ARITHMETIC = (Trait.MOVES_DATA, Trait.READS_ONLY_SHAPES)
_NO_FOLDING = "_do_not_constant_folding"
_BLIND_TO_LAYOUT = (Trait.ELEMENTWISE, Trait.IGNORES_LAYOUT)


def _replacement_can_be_built(proposal: Proposal, editor: GraphEditor) -> None:
    for op in proposal.new_ops:
        definition = op.definition
        require(not definition.options.get("internal"), f"GE has no op {definition.name}")
        require(Trait.PURE in definition.traits, f"its replacement's {definition.name} is not pure")
    for literal in proposal.new_constants:
        require(not literal.is_symbolic, "its replacement needs a dim that is not known")
    is_circular = not set(proposal.roots).isdisjoint(proposal.reused.values())
    require(not is_circular, "its replacement reads the value that it replaces")


def _types_are_equal(proposal: Proposal, editor: GraphEditor) -> None:
    for root, new in zip(proposal.roots, proposal.results, strict=True):
        old = proposal.expression(root)
        if old.dtype is not new.dtype or old.shape != new.shape:
            raise MatchFailure(f"its replacement is {new}, which is not known to equal {old}")
        # With unknown ranks, equal types do not show that a dropped operand broadcast nothing.
        has_rank = old.shape is not None or all(v.type.shape == () for v in proposal.dropped_inputs)
        require(has_rank, "the rank of its result is unknown")


def _nodes_are_pure(proposal: Proposal, editor: GraphEditor) -> None:
    for node in proposal.nodes:
        require(node.is_pure, f"{_named(node)} is not pure")


def _nothing_is_written_in_place(proposal: Proposal, editor: GraphEditor) -> None:
    """A replacement may read at another time, or hand on memory that was a copy."""
    values = [*proposal.inputs, *[value for node in proposal.nodes for value in node.outputs]]
    for value in filter(editor.is_mutable, values):
        raise MatchFailure(f"what {_named(producer(value))} gives is written in place")


def _there_are_no_views(proposal: Proposal, editor: GraphEditor) -> None:
    for node in proposal.nodes:
        for operand, value in enumerate(node.inputs):
            is_direct = node.input_type(operand).unnamed == value.type.unnamed
            require(is_direct, f"{_named(node)} sees an input as another type")


def _layouts_are_as_stored(proposal: Proposal, editor: GraphEditor) -> None:
    """Rules speak of the stored tensors. Where those are packed, so must all their ops."""
    fits = [fit for node in proposal.nodes if (fit := node.fit) is not None]
    edges = [edge for fit in fits for edge in (*fit.inputs, *fit.outputs)]
    if all(
        e.logical and is_plain(e.stored.layout) and e.logical.layout == e.stored.layout
        for e in edges
    ):
        return
    is_blind = all(not op.definition.traits.isdisjoint(_BLIND_TO_LAYOUT) for op in proposal.new_ops)
    is_packed_alike = len({edge.stored.layout for edge in edges if edge.stored.size != 1}) <= 1
    is_safe = is_blind and (is_packed_alike or not proposal.new_ops)
    require(is_safe and all(fit.is_on_stored for fit in fits), "it works on packed tensors")


def _no_work_is_done_twice(proposal: Proposal, editor: GraphEditor) -> None:
    """A node with other users stays. That is fine if the graph gains no node and no arithmetic."""
    kept = proposal.kept_nodes
    if not kept or not proposal.new_ops:
        return
    reread = _feeding(map(producer, proposal.reused.values()), set(kept))
    repeated = [node for node in kept if node not in reread]
    is_free = all(any(map(node.has, _DO_NO_ARITHMETIC)) for node in repeated)
    if repeated and not (is_free and len(proposal.new_ops) <= len(proposal.nodes) - len(kept)):
        raise MatchFailure(f"{_named(repeated[0])} has other users")


def _few_edges_are_copied(proposal: Proposal, editor: GraphEditor) -> None:
    """Along a chain, control inputs would pile up on each rewrite."""
    count = sum(len(node.control_inputs) for node in proposal.nodes[1:])
    require(is_cheap_to_copy(count, 1), "too many control edges would have to be copied")


def _marks_agree(proposal: Proposal, editor: GraphEditor) -> None:
    first, *others = proposal.marks
    for marks in others:
        for key in sorted(first.keys() | marks.keys()):
            require(first.get(key) == marks.get(key), f"its nodes differ in {key}")
    is_folded = bool(proposal.new_constants) and not proposal.new_ops
    require(not (is_folded and _NO_FOLDING in first), f"it is marked {_NO_FOLDING}")


def _outputs_keep_their_names(proposal: Proposal, editor: GraphEditor) -> None:
    for root in proposal.roots:
        node = producer(root)
        is_named_once = len(node.outputs) == 1 or not editor.is_end(node)
        require(is_named_once, f"the outputs of {_named(node)} are those of the graph")


def _results_wait_alike(proposal: Proposal, editor: GraphEditor) -> None:
    """One node for several would wait for what each did, and so maybe for two branches."""
    ends = {producer(root) for root in proposal.roots}
    if len(ends) > 1:
        inside = set(proposal.nodes)
        waits = {
            frozenset(
                token
                for node in _feeding([end], inside)
                if node in inside or not node.inputs
                for token in node.control_inputs
            )
            for end in ends
        }
        require(len(waits) == 1, "its results wait for different nodes")


def _no_cycle_is_made(proposal: Proposal, editor: GraphEditor) -> None:
    """With several results, an input of one may be computed from another."""
    ends = {producer(root) for root in proposal.roots}
    if len(ends) > 1:
        inside = set(proposal.nodes)
        sources = {other for node in inside for other in node.predecessors()} - inside
        shared = sources.intersection(*[_feeding([end], inside) for end in ends])
        above = reachable(sources - shared, NodeOp.predecessors)
        require(ends.isdisjoint(above), "one of its results is needed for another")


def _no_number_is_narrowed(proposal: Proposal, editor: GraphEditor) -> None:
    fits = [fit for node in proposal.nodes if (fit := node.fit) is not None]
    taken_over: list[object] = [
        fit.attributes[name]
        for fit in fits
        for name, declared in fit.definition.signature.attributes.items()
        if "Float" in declared.kind
    ]
    for op in proposal.new_ops:
        expect_attributes_to_fit(op, taken_over)
    for result in proposal.folded_arithmetic:
        expect_result_to_fit(result)


def expect_no_jump(
    proposal: Proposal, rule: LocalRewrite, jumps: Mapping[FloatChange, Jumps]
) -> None:
    """A rule that is not known to be exact stays away from where the least change counts."""
    changes = rule.changes_in(proposal.match, proposal.results)
    if not all(is_computed_alike(y.application.definition, y) for y in proposal.folded_arithmetic):
        changes = (FloatChange.LAST_DIGIT, *changes)
    if not changes or not _computes_floats(proposal):
        return
    for change in changes:
        roots = (root for root in proposal.roots if may_round(root.type.dtype))
        for node in filter(None, map(jumps[change].behind, roots)):
            raise MatchFailure(f"it may change {change.value}, which counts for {_named(node)}")


def _computes_floats(proposal: Proposal) -> bool:
    for node in proposal.nodes:
        has_floats = any(may_round(value.type.dtype) for value in (*node.inputs, *node.outputs))
        if has_floats and not any(map(node.has, _DO_NO_ARITHMETIC)):
            return True
    return any(
        op.definition.traits.isdisjoint(_DO_NO_ARITHMETIC)
        and any(x is not None and may_round(x.dtype) for x in (*op.operands, *op.results))
        for op in proposal.new_ops
    )


def _the_chip_runs_it(proposal: Proposal, editor: GraphEditor) -> None:
    """No op comes in that the chip lacks, and a fusion gives only ops that it is known to have."""
    if (target := editor.target) is None:
        return
    old = {(node.kind, target.supports(node)) for node in proposal.nodes}
    for op in proposal.new_ops:
        name, support = op.definition.name, target.supports(op)
        if support is Support.YES or (name, support) in old or name in CANONICAL_OPS:
            continue
        if support is Support.NO:
            raise MatchFailure(target.why_not(op))
        is_fusion = op.definition.form == "composite" and len(proposal.nodes) > len(
            proposal.new_ops
        )
        is_fusion &= Trait.MOVES_DATA not in op.definition.traits
        require(not is_fusion, f"{target.soc} is not known to have {name}")


def _feeding(ends: Iterable[NodeOp], inside: set[NodeOp]) -> dict[NodeOp, None]:
    return reachable(ends, lambda node: node.predecessors() if node in inside else ())


def _named(node: NodeOp) -> str:
    return f"the {node.kind} {quote(node.node_name)}"


Guard = Callable[[Proposal, GraphEditor], None]

GUARDS: tuple[Guard, ...] = (
    _nodes_are_pure,
    _there_are_no_views,
    _layouts_are_as_stored,
    _nothing_is_written_in_place,
    _replacement_can_be_built,
    _types_are_equal,
    _no_work_is_done_twice,
    _few_edges_are_copied,
    _marks_agree,
    _outputs_keep_their_names,
    _no_cycle_is_made,
    _results_wait_alike,
    _no_number_is_narrowed,
    _the_chip_runs_it,
)

GUARDS_OF_EVALUATIONS = tuple(
    guard
    for guard in GUARDS
    if guard not in (_there_are_no_views, _layouts_are_as_stored, _types_are_equal)
)
