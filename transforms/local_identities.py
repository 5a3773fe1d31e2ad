"""Rules about one or two nodes. Both `--ge-simplify` and xDSL's `canonicalize` apply them."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..dialects import op_facts
from ..dialects.conversions import crops, is_conversion, normal_form, steps_of
from ..dialects.dtypes import DType
from ..dialects.graph import GraphOp
from ..dialects.layouts import permute
from ..dialects.literals import to_attribute
from ..dialects.memory import handed_on
from ..dialects.node import NodeOp, Tensor, consumers, producer
from ..dialects.ops import GenericOp, TransposeDOp, TransposeLikeOp
from ..dialects.topology import topological_order
from . import stale
from .bypass import Chain, bypass, waited_for, why_not_bypass
from .editor import GraphEditor
from .graph_pass import GraphPass

_FLOATS = (DType.FLOAT, DType.DOUBLE)
_HOLDS_EVERY_VALUE_OF: dict[DType, tuple[DType, ...]] = {
    DType.BOOL: (DType.INT8, DType.UINT8, DType.INT32, DType.INT64, DType.FLOAT16, *_FLOATS),
    DType.INT8: (DType.INT16, DType.INT32, DType.INT64, DType.FLOAT16, DType.BF16, *_FLOATS),
    DType.UINT8: (DType.INT16, DType.INT32, DType.INT64, DType.FLOAT16, DType.BF16, *_FLOATS),
    DType.INT16: (DType.INT32, DType.INT64, *_FLOATS),
    DType.UINT16: (DType.INT32, DType.INT64, *_FLOATS),
    DType.INT32: (DType.INT64, DType.DOUBLE),
    DType.UINT32: (DType.INT64, DType.UINT64, DType.DOUBLE),
    DType.FLOAT16: _FLOATS,
    DType.BF16: _FLOATS,
    DType.FLOAT: (DType.DOUBLE,),
}


def _is_cast(node: NodeOp) -> bool:
    is_unary = len(node.ports.connected) == len(node.outputs) == 1
    return node.kind == "Cast" and type(node) is GenericOp and is_unary and node.is_pure


def _idle_chain(node: NodeOp) -> Chain | str | None:
    """The nodes, ending in this one, that give back their input. A near miss gives its reason."""
    first = producer(node.inputs[0])
    if _is_cast(node):
        source, target = node.input_type(0).dtype, node.outputs[0].type.dtype
        if source is target:
            return [node]
        if _is_cast(first) and (first.input_type(0).dtype, first.outputs[0].type.dtype) == (
            target,
            source,
        ):
            is_exact = source in _HOLDS_EVERY_VALUE_OF.get(target, ())
            return [first, node] if is_exact else "the Cast before it loses bits"
        return None
    if (steps := steps_of(node)) is None:
        return _idle_transposes(first, node)
    if not normal_form(steps):
        return [node]
    earlier = steps_of(first) if first.is_pure else None
    if earlier is None or first.outputs[0].type.byte_size != node.input_type(0).byte_size:
        return None
    if not normal_form(earlier + steps):
        return [first, node]
    is_round_trip = crops(earlier) and first.input_type(0) == node.outputs[0].type
    return "packing again clears the padding" if is_round_trip else None


def _joined_perm(first: NodeOp, second: NodeOp) -> tuple[int, ...] | None:
    if not (isinstance(first, TransposeLikeOp) and isinstance(second, TransposeLikeOp)):
        return None
    is_direct = first.is_pure and second.input_type(0).shape == first.outputs[0].type.shape
    one, two = first.perm, second.perm
    if (
        not is_direct
        or one is None
        or two is None
        or not sorted(one) == sorted(two) == [*range(len(one))]
    ):
        return None
    return permute(one, two)


def _idle_transposes(first: NodeOp, node: NodeOp) -> Chain | None:
    """With unknown dims, only the perms can tell."""
    own = node.perm if isinstance(node, TransposeLikeOp) else None
    for chain, perm in (([node], own), ([first, node], _joined_perm(first, node))):
        if perm is not None and perm == tuple(range(len(perm))):
            return chain
    return None


def _join_transposes(node: NodeOp, editor: GraphEditor) -> str | None:
    first = producer(node.inputs[0])
    if type(node) is not TransposeDOp or (perm := _joined_perm(first, node)) is None:
        return None
    has_other_users = not first.outputs[0].has_one_use() or first.token.first_use is not None
    if has_other_users and any(map(editor.is_mutable, (first.inputs[0], first.outputs[0]))):
        return "left alone: the transpose before it reads or gives a value that is written in place"
    editor.set_retyped_input(node, 0, first.inputs[0], first.input_type(0))
    editor.order_all(waited_for([first]), node)
    node.attributes["perm"] = to_attribute(perm)
    if node.meta is not None:
        stale.forget_kernel(node)
    editor.erase_orphans([first])
    return "joined with the transpose before it"


def simplify(node: NodeOp, editor: GraphEditor, remark: Callable[[NodeOp, str], None]) -> bool:
    """Apply the first rule that fits. Return whether the node is still there, but changed."""
    if not (is_conversion(node) or _is_cast(node)) or not node.is_pure:
        return False
    chain = _idle_chain(node)
    if chain is None:
        source = node.inputs[0]
        if (outcome := _join_transposes(node, editor)) is not None:
            remark(node, outcome)
        return node.inputs[0] is not source
    reason = chain if isinstance(chain, str) else _why_not(chain, editor)
    remark(node, f"left alone: {reason}" if reason else "removed, since it gives back its input")
    if reason is None and not isinstance(chain, str):
        bypass(chain, editor)
    return False


def _why_not(chain: Chain, editor: GraphEditor) -> str | None:
    given, seen, result = chain[0].inputs[0].type, chain[0].input_type(0), chain[-1].outputs[0].type
    # Users will see the input as they saw the result, which only a static shape can express.
    if given.dtype is not result.dtype or (result.size is None and given.shape != seen.shape):
        return "it sees its input as another type"
    return why_not_bypass(chain, editor)


@dataclass(frozen=True)
class Simplify(GraphPass):
    """Remove conversions and casts that give back their input, and join transposes.

        x -> pack -> unpack -> y                  =>    x -> y
        x: f16 -> Cast f32 -> Cast f16 -> y       =>    x -> y
        x -> Transpose p -> Transpose q -> y      =>    x -> Transpose p[q] -> y

    Unpacking and then packing clears the padding, and a narrowing Cast loses bits. Both stay.
    """

    name = "ge-simplify"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for node in topological_order(graph.nodes()):
            while node.parent is not None and simplify(node, editor, self.remark):
                pass


class _PatternEditor(GraphEditor):
    """Tells xDSL's rewriter of each edit. It lives for one match, so it surveys no whole graph."""

    def __init__(self, graph: GraphOp, rewriter: PatternRewriter) -> None:
        super().__init__(graph)
        self._rewriter = rewriter

    def is_mutable(self, value: Tensor) -> bool:
        source = producer(value)
        if source.kind in op_facts.VARIABLES or source.ports.touches_variable:
            return True
        if any(handed_on(source, operand) for operand in range(len(source.ports.connected))):
            return True
        return any(
            user.regions or handed_on(user, operand) or operand in user.written_operands()
            for user, operand in consumers(value)
            if not user.is_pure
        )

    def _discard(self, node: NodeOp) -> None:
        self._rewriter.handle_operation_removal(node)
        super()._discard(node)


class SimplifyPattern(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, NodeOp):
            with _PatternEditor(op.graph, rewriter) as editor:
                simplify(op, editor, Simplify().remark)
            rewriter.has_done_action |= editor.has_changed
