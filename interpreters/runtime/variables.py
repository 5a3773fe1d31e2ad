"""The variables of a graph. Users give and get them in the layout that they had at first."""

from typing import NamedTuple

from numpy.typing import ArrayLike
from xdsl.utils.exceptions import InterpretationError

from ...dialects.analysis.memory import original_type, variable_name
from ...dialects.definitions.traits import VARIABLES
from ...dialects.ir.attributes import DTypeAttr
from ...dialects.ir.graph import GraphOp, all_nodes_in
from ...dialects.ir.layouts import conversion_steps
from ...dialects.ir.literals import as_ints, as_text, quote
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import TensorType, shape_from_ints, tensor
from ...dialects.support.suggestions import did_you_mean
from ..kernels.movement import run_steps
from .arrays import Array, accepted_as
from .random_inputs import RandomInputs
from .state import Cell, RunError, blaming


class _Declaration(NamedTuple):
    node: NodeOp
    logical: TensorType
    stored: TensorType


class Variables:
    """With random inputs, a variable of a static shape starts with random values."""

    def __init__(self, root: GraphOp, random_inputs: RandomInputs | None) -> None:
        self._random_inputs = random_inputs
        self._cells: dict[str, Cell] = {}
        self._declarations: dict[str, _Declaration] = {}
        self._owners: dict[str, str] = {}
        """For each handle, the first one with its `shared_name`."""
        nodes = all_nodes_in(root)
        # A variable's own node knows it best. Refs stand in for those of other graphs.
        for node in sorted(nodes, key=lambda node: bool(node.ports.connected)):
            if node.role in VARIABLES or node.ports.touches_variable:
                for output in node.outputs:
                    if name := variable_name(output):
                        declaration = _Declaration(node, original_type(output), output.type)
                        self._declarations.setdefault(name, declaration)
        self._declare_resources([node for node in nodes if node.kind == "VarHandleOp"])

    def _declare_resources(self, handles: list[NodeOp]) -> None:
        first: dict[str, str] = {}
        for node in handles:
            shared_name = as_text(node.attributes.get("shared_name")) or node.node_name
            owner = self._owners[node.node_name] = first.setdefault(shared_name, node.node_name)
            dtype, dims = node.attributes.get("dtype"), as_ints(node.attributes.get("shape"))
            if isinstance(dtype, DTypeAttr):
                type = tensor(None if dims is None else shape_from_ints(dims), dtype.data)
                self._declarations.setdefault(owner, _Declaration(node, type, type))

    def cell(self, name: str) -> Cell:
        name = self._owners.get(name, name)
        if name not in self._cells:
            self._cells[name] = Cell(name)
            declared = self._declarations.get(name)
            if self._random_inputs and declared and declared.logical.size is not None:
                self.set(name, self._random_inputs.value(declared.node, name, declared.logical))
        return self._cells[name]

    def set(self, name: str, value: ArrayLike) -> None:
        name = self._owners.get(name, name)
        if name not in self._declarations:
            hint = did_you_mean(name, list(self._declarations))
            raise RunError(f"no variable is named {quote(name)}{hint}")
        node, logical, stored = self._declarations[name]
        with blaming(node):
            array = _converted(accepted_as(value, logical), logical, stored)
        self._cells.setdefault(name, Cell(name)).value = array

    def values(self) -> dict[str, Array]:
        values: dict[str, Array] = {}
        for name, (node, logical, stored) in sorted(self._declarations.items()):
            if name in self._cells and (array := self._cells[name].value) is not None:
                with blaming(node):
                    values[name] = _converted(array, stored, logical)
        return values


def _converted(array: Array, source: TensorType, target: TensorType) -> Array:
    if source is target:
        return array
    if (steps := conversion_steps(source, target)) is None:
        raise InterpretationError(f"cannot convert it to {target}")
    return run_steps(steps, array)
