"""Which conversions a cluster needs, depending on which of its nodes move to another layout."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ...dialects.analysis.conversions import pads
from ...dialects.dtypes import INTEGER_RANGES
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.ir.types import TensorType
from ...dialects.targets.conversions import DeviceKernels
from ...interpreters.runtime.arrays import has_numpy_dtype
from ..rewriting.constants import constant_input
from ..rewriting.convert import moved_bytes
from ..rewriting.cut import FORBIDDEN, Charge
from ..rewriting.editor import GraphEditor
from ..rewriting.views import has_plain_layout
from .clusters import is_full
from .demands import Demand, Layout
from .operands import Repacking, repacking
from .padding import may_stop_on_padding


class Conversion(NamedTuple):
    """A conversion that exists whenever its charge is due."""

    charge: Charge
    source: TensorType
    target: TensorType


class Growth(NamedTuple):
    conversions: int
    bytes_read: int
    bytes_written: int


def growth(conversions: list[Conversion], moved: Collection[NodeOp]) -> Growth:
    """What a move adds. Equal conversions of one tensor count once, so it may add less."""
    count = read = written = 0
    for charge, source, target in conversions:
        if change := charge.is_due(moved) - charge.is_due(()):
            count += change
            read += change * (source.byte_size or 0)
            written += change * (target.byte_size or 0)
    return Growth(count, read, written)


def charge_to_proposed(demand: Demand, cost: int) -> Charge:
    """Due if a tensor is given in the current layout, and needed in the proposed one."""
    return Charge(
        cost, [node for node, _ in demand.inside], True, demand.owner, bool(demand.outgoing)
    )


def charge_to_current(demand: Demand, cost: int) -> Charge:
    """Due if a tensor is given in the proposed layout, and needed in the current one."""
    # What follows an incoming conversion to convert it back is not the cluster's to remove.
    is_needed = demand.is_needed_as_it_is or (demand.owner is None and bool(demand.outgoing))
    return Charge(cost, [node for node, _ in demand.inside], False, demand.owner, is_needed)


@dataclass
class Pricing:
    layout: Layout
    table: DeviceKernels
    editor: GraphEditor

    def of_demand(self, demand: Demand) -> list[Conversion]:
        current, proposed = self.layout.types_like(demand.value.type)
        found: list[Conversion] = []
        if demand.owner is not None or demand.incoming is not None:
            cost = self._cost(proposed, current, exists=demand.incoming is not None)
            found.append(Conversion(charge_to_current(demand, cost), proposed, current))
        if demand.incoming is None and not self._is_constant(demand):
            cost = self._cost(current, proposed, exists=bool(demand.outgoing))
            found.append(Conversion(charge_to_proposed(demand, cost), current, proposed))
        return found

    def of_broadcasts(self, nodes: list[NodeOp]) -> list[Conversion]:
        """The conversions of operands that are neither full-size, scalar nor constant."""
        readers: dict[tuple[Tensor, Repacking], list[NodeOp]] = {}
        for node in nodes:
            for operand, value in enumerate(node.inputs):
                is_broadcast = value.type.size != 1 and not is_full(node, operand)
                if is_broadcast and constant_input(node, operand, self.editor) is None:
                    key = value, repacking(node, operand, self.layout)
                    readers.setdefault(key, []).append(node)
        found: list[Conversion] = []
        for (_, way), users in readers.items():
            if not way.is_view:
                cost = (
                    FORBIDDEN
                    if way.must_grow
                    else self._cost(way.current, way.proposed, exists=False)
                )
                found.append(Conversion(Charge(cost, users, True), way.current, way.proposed))
        return found

    def can_move(self, node: NodeOp) -> bool:
        layout, operands = self.layout, range(len(node.inputs))
        dtypes = {node.outputs[0].type.dtype, *(node.input_type(i).dtype for i in operands)}
        if not all(has_numpy_dtype(dtype) and dtype.bits for dtype in dtypes):
            return False
        # Blocks of 8-bit elements are twice as wide.
        fits_blocks = all((dtype.bits == 8) == (layout.current.dtype.bits == 8) for dtype in dtypes)
        if not fits_blocks and not (
            has_plain_layout(layout.current) and has_plain_layout(layout.proposed)
        ):
            return False
        has_integers = not INTEGER_RANGES.keys().isdisjoint(dtypes)
        if has_integers and pads(layout.steps) and may_stop_on_padding(node):
            return False
        if not self._broadcasts_scalars and any(node.input_type(i).size == 1 for i in operands):
            return False
        if not (
            self.editor.allows_views
            or has_plain_layout(layout.current)
            or self._has_exact_types(node)
        ):
            return False
        return not any(
            repacking(node, operand, layout).is_too_large
            for operand in operands
            if node.input_type(operand).size != 1
            and constant_input(node, operand, self.editor) is not None
        )

    @property
    def _broadcasts_scalars(self) -> bool:
        """In a packed layout, the chip does so only if no block is padded."""
        current, proposed = self.layout.current, self.layout.proposed
        return has_plain_layout(proposed) or (
            has_plain_layout(current) and not pads(self.layout.steps)
        )

    def _has_exact_types(self, node: NodeOp) -> bool:
        """Whether conversions can take and give a node's tensors without a Reshape."""
        current, types = (
            self.layout.current,
            [value.type for value in (*node.inputs, *node.outputs)],
        )
        full = [(type.shape, type.layout) for type in types if type.size == current.size]
        scalars = [type for type in types if type.size == 1 and len(type.shape or ()) > 1]
        return set(full) == {(current.shape, current.layout)} and all(
            map(has_plain_layout, scalars)
        )

    def _is_constant(self, demand: Demand) -> bool:
        return demand.owner is None and constant_input(*demand.inside[0], self.editor) is not None

    def _cost(self, source: TensorType, target: TensorType, exists: bool) -> int:
        can_run = exists or self.layout.perm is not None or self.table.converts(source, target)
        return moved_bytes(source, target) if can_run else FORBIDDEN
