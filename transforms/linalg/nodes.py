"""The lowering of one node. It follows the interpreter: views, then the op, then declared types."""

from collections.abc import Generator
from contextlib import contextmanager
from functools import lru_cache

from xdsl.utils.exceptions import InterpretationError, PassFailedException

from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Expr, Facts, Misfit, NotKnown, Role, Trait
from ...dialects.definitions.expressions import Leaf
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.declared import ConstantLikeOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor
from ...interpreters.runtime.arrays import as_type, to_array
from .expressions import element_of, inferred_value, lower, shape_of
from .tensors import reshape
from .values import Constant, Formula, Lowered, bitcast, cast, stored


@contextmanager
def blaming(node: NodeOp) -> Generator[None]:
    """Say which node could not be lowered."""
    try:
        yield
    except (PassFailedException, InterpretationError, Misfit, NotKnown) as error:
        cause = error.cause if isinstance(error, Misfit) else error
        raise PassFailedException(f"{node.describe()}: cannot lower {node.kind}: {cause}") from None


class NodeLowering:
    """Lowers the nodes of one graph, each after those that it reads."""

    def __init__(self, graph: GraphOp) -> None:
        self.shapes = Shapes(graph)
        self.values: dict[Tensor, Lowered] = {}
        # Equal nodes share their expressions, so a composite's body is expanded once.
        self._applied = lru_cache(maxsize=4096)(_applied)

    def add(self, node: NodeOp) -> None:
        if not node.is_genuine:
            raise PassFailedException("it is a fused or irregular node")
        if node.ports.touches_variable:
            raise PassFailedException("it touches a variable")
        if node.outputs and node.outputs[0] in self.values:
            return  # It is an argument.
        if (failure := self.shapes.failure) is not None and failure[0] is node:
            raise PassFailedException(failure[1])
        results = self._results(node)
        if len(results) < len(node.outputs):
            raise PassFailedException(f"it gives {len(results)} outputs, not {len(node.outputs)}")
        for output, result in zip(node.outputs, results, strict=False):
            result = _as_inferred(result, self.shapes.facts(output))
            self.values[output] = stored(result) if isinstance(result, Formula) else result

    def operands(self, node: NodeOp) -> list[Lowered]:
        """A node's inputs, through its views."""
        return [
            _viewed_as(self.values[x], self.shapes.input_facts(node, operand))
            for operand, x in enumerate(node.inputs)
        ]

    def _results(self, node: NodeOp) -> list[Lowered]:
        if isinstance(node, ConstantLikeOp):
            return [_constant(node)]
        if node.role is Role.OUTPUT:
            return self.operands(node) if node.outputs else []
        if node.role is Role.NO_OP:
            return []
        if (fit := node.fit) is None and node.misfit is not None:
            raise PassFailedException(node.misfit)
        if fit is None and node.role is None:
            raise PassFailedException("what it computes is not defined")
        if fit is None or not node.has(Trait.PURE) or node.regions:
            raise PassFailedException("it has state or steers the run")
        operands = self.operands(node)
        facts = [self.shapes.input_facts(node, operand) for operand in range(len(operands))]
        leaves, results = self._applied(fit, *facts)
        return lower(results[: len(node.outputs)], dict(zip(leaves, operands, strict=True)))


def _applied(fit: Fit, *operands: Facts) -> tuple[list[Expr], list[Expr]]:
    leaves: list[Expr] = [Leaf(facts, None) for facts in operands]
    return leaves, fit.apply(leaves)


def _as_inferred(x: Lowered, facts: Facts) -> Lowered:
    """A value in the shape and element type that inference gives it."""
    return inferred_value(facts) or cast(reshape(x, shape_of(facts)), element_of(facts.dtype))


def _viewed_as(x: Lowered, view: Facts) -> Lowered:
    dtype = element_of(view.dtype)
    if dtype != x.dtype and dtype.itemsize == x.dtype.itemsize:
        x = bitcast(x, dtype)
    return x if (x.shape, x.dtype) == (view.shape, dtype) else _as_inferred(x, view)


def _constant(node: ConstantLikeOp) -> Lowered:
    if node.value is None:
        raise PassFailedException("its data was stripped from the file")
    type = node.outputs[0].type
    element_of(type.dtype)  # It refuses a type that has no lowering.
    return Constant(as_type(to_array(node.value), type))
