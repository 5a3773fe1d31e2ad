"""Elementwise nodes between others that move data, which can be moved across them."""

from collections.abc import Callable, Iterator, Sequence

from ...dialects.definitions import Expr, Trait
from ...dialects.definitions.expressions import Result
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, consumers, producer
from ..rules.clusters import Finder, FitTest, application_of, node_satisfies

_MAX_NODES = 16


def _is_elementwise(fit: Fit) -> bool:
    return Trait.ELEMENTWISE in fit.definition.traits and len(fit.outputs) == 1


def elementwise_between(is_move: FitTest) -> Finder:
    """Finds the elementwise nodes that only one move needs, and the moves that feed only them."""

    def find(end: NodeOp) -> Iterator[Sequence[NodeOp]]:
        nodes, moves = [end], set[NodeOp]()
        for node in nodes:
            inputs = () if node in moves else node.inputs[:1] if node is end else node.inputs
            for source in map(producer, inputs[:_MAX_NODES]):
                moves_data = node_satisfies(source, is_move)
                if source in nodes or not (moves_data or node_satisfies(source, _is_elementwise)):
                    continue
                users = (user for user, _ in consumers(source.outputs[0]))
                if len(nodes) < _MAX_NODES and all(user in nodes for user in users):
                    nodes.append(source)
                    moves.update([source] * moves_data)
        if moves and len(nodes) > len(moves) + 1:
            yield nodes

    return find


def is_elementwise_result(x: Expr) -> bool:
    return isinstance(x, Result) and Trait.ELEMENTWISE in x.application.definition.traits


def applied_to(result: Expr, changed: Callable[[Expr], Expr]) -> Expr:
    """The op that gives a result, on other operands."""
    op = application_of(result)
    operands = [None if x is None else changed(x) for x in op.operands]
    return op.definition.apply_checked(operands, op.attributes).results[0]
