"""Find the fewest nodes that must stay in f32."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import partial
from itertools import filterfalse
from math import log
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.interface import outputs_of
from ...dialects.analysis.order import topological_order
from ...dialects.dtypes import DType
from ...dialects.ir.declared import ConstantLikeOp
from ...dialects.ir.graph import GraphOp, graphs_in, inputs_of
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.targets import target_of
from ...interpreters import RunError
from ...interpreters.runtime.arrays import Array, float_info, numpy_dtype, to_array
from . import precautions
from .candidates import Candidate, candidates_in, held_in_memory, is_f32, is_viewed
from .flows import SUMS, moves_or, peak_of, upstream, users_of
from .masks import Masks, mask_limit
from .placement import cheapest_narrowing
from .runs import Runs, rounded
from .samples import is_partly_random, on_likely_inputs

TOLERANCES = {DType.FLOAT16: 1e-2, DType.BF16: 5e-2}
"""The relative error that a result may have."""
_HEADROOM = 2
"""Other inputs may give values so many times those of the sample."""


class Cause(Enum):
    """Why a node stays in f32, the gravest first."""

    OVERFLOW = "overflows"
    WEIGHT = "has a constant that overflows"
    ERROR = "adds too much error"
    EPSILON = "needs a tiny epsilon"
    INHERITED = "gets a value that overflows"
    HEADROOM = "comes near to overflowing"
    POSITIONS = "computes with positions or sizes"
    MASK = "has a mask that cannot be clamped"
    NOT_RUN = "did not run"
    UNKNOWN = "is not known to be safe"


FAULTS = Cause.OVERFLOW, Cause.WEIGHT, Cause.ERROR, Cause.EPSILON
"""What would spoil a plain conversion. The other causes follow from these, or are precautions."""


class Kept(NamedTuple):
    cause: Cause
    peak: float | None = None


class Plan(NamedTuple):
    dtype: DType
    narrowed: Mapping[NodeOp, Candidate]
    kept: Mapping[NodeOp, Kept]
    """In the order of a run."""
    weights: Mapping[Tensor, Array]
    """The constants of the narrowed nodes, in the short type."""
    interface: Sequence[Tensor]
    """The inputs and outputs that become short."""
    error: float
    """The largest relative error of a result."""
    is_random: bool

    def measurement(self) -> str:
        inputs = "random inputs; --input gives real ones" if self.is_random else "the given inputs"
        return f"the results are off by {self.error:.1e} on {inputs}"


def plan_narrowing(
    graph: GraphOp,
    dtype: DType,
    inputs: Mapping[str, Array],
    *,
    with_interface: bool = False,
    tolerance: float | None = None,
    seed: int = 0,
) -> Plan:
    """Inputs that are not given are random. The graph does not change."""
    if graph.is_compiled:
        raise PassFailedException(f"{graph.describe()} is compiled, so its types are settled")
    if dtype is DType.BF16 and (target := target_of(graph)) and not target.has_bf16:
        raise PassFailedException(f"{target.soc} has no bf16; use f16")
    search = _Search(graph, dtype, inputs, with_interface, seed)
    return search.plan(tolerance or TOLERANCES[dtype])


def _interface_of(graph: GraphOp) -> list[Tensor]:
    if not graph.has_outputs():
        raise PassFailedException(f"{graph.describe()} names no outputs, which io-dtype needs")
    ends = [*(node.outputs[0] for node in inputs_of(graph)), *(y for _, y, _ in outputs_of(graph))]
    values, memory = [*filter(is_f32, ends)], held_in_memory(graph)
    for value in values:
        if value in memory or is_viewed(value):
            where = producer(value).describe()
            raise PassFailedException(f"{where}: it is written or viewed, so its type must stay")
    return values


class _Search:
    def __init__(
        self,
        graph: GraphOp,
        dtype: DType,
        inputs: Mapping[str, Array],
        with_interface: bool,
        seed: int,
    ) -> None:
        self._dtype, self._range = dtype, float_info(numpy_dtype(dtype))
        self._nodes = topological_order(graph.nodes())
        self._candidates = candidates_in(graph, dtype)
        self._computing = [
            node
            for each in graphs_in(graph)
            for node in topological_order(each.nodes())
            if node in self._candidates or (node.is_pure and any(map(is_f32, node.inputs)))
        ]
        """The nodes with f32 arithmetic, also in subgraphs."""
        self._constants = {
            node.outputs[0]: to_array(node.value)
            for node in self._nodes
            if isinstance(node, ConstantLikeOp) and node.is_pure and node.value is not None
            if is_f32(node.outputs[0]) and node.value.type.is_like(node.outputs[0].type)
        }
        self._peaks = {value: peak_of(data) for value, data in self._constants.items()}
        self._masks = Masks(self._candidates, self._constants, self._peaks)
        self._weights: dict[Tensor, Array] = {}
        self._kept: dict[NodeOp, Kept] = {}
        self._interface = dict.fromkeys(_interface_of(graph) if with_interface else ())
        self._is_random = is_partly_random(graph, inputs)
        switches = upstream(self._masks.switches(), moves_or(*SUMS, "Mul"))
        try:
            run = partial(Runs, graph, self._masks, dtype, seed)
            self._runs = on_likely_inputs(graph, inputs, switches, seed, run)
        except RunError as error:
            advice = "; --input gives values that it takes" * self._is_random
            raise PassFailedException(
                f"the model must run to be measured: {error}{advice}"
            ) from None

    def plan(self, tolerance: float) -> Plan:
        self._refuse_overflowing_interface()
        self._keep_out_of_range()
        self._take_precautions()
        plan, errors = self._tried([])
        if plan.error <= tolerance:
            return plan
        # Each try is a whole run, so the count is found only to within a quarter.
        suspects, too_few, enough = self._suspects(plan, errors), 0, 1
        while (plan := self._tried(suspects[:enough])[0]).error > tolerance:
            if enough >= len(suspects):
                return plan
            too_few, enough = enough, min(4 * enough, len(suspects))
        while enough - too_few > max(1, enough // 4):
            middle = (too_few + enough) // 2
            if (fewer := self._tried(suspects[:middle])[0]).error <= tolerance:
                plan, enough = fewer, middle
            else:
                too_few = middle
        return plan

    def _keep(self, nodes: Iterable[NodeOp], cause: Cause, peak: float | None = None) -> None:
        for node in nodes:
            self._kept.setdefault(node, Kept(cause, peak))

    def _wants_short(self, node: NodeOp) -> bool:
        return node in self._candidates and self._candidates[node].has_only_short_kernel

    def _refuse_overflowing_interface(self) -> None:
        for value in self._interface:
            if (peak := self._runs.peaks.get(value, 0)) > float(self._range.max):
                where, short = producer(value).describe(), self._dtype.spelling
                raise PassFailedException(f"{where}: it gives {peak:.1e}, too much for {short}")

    def _keep_out_of_range(self) -> None:
        largest, peaks, masks = float(self._range.max), self._runs.peaks, self._masks
        huge = [y for y, peak in self._peaks.items() if peak > largest and y not in masks.values]
        for value in huge:
            self._keep(users_of([value]), Cause.WEIGHT, self._peaks[value])
        for node in self._computing:
            operands, results = [x for x in node.inputs if x not in self._constants], node.outputs
            if candidate := self._candidates.get(node):
                short = {node.inputs[i] for i in candidate.operands}
                operands, results = [x for x in operands if x in short], candidate.results
            peak = max((peaks.get(value, 0) for value in (*operands, *results)), default=0)
            if peak > largest:
                is_inherited = any(
                    peaks.get(x, 0) > largest for x in operands if producer(x).inputs
                )
                self._keep([node], Cause.INHERITED if is_inherited else Cause.OVERFLOW, peak)
            elif self._wants_short(node):
                continue
            elif peak * _HEADROOM > largest:
                self._keep([node], Cause.HEADROOM, peak)
            elif node in masks.nodes and 2 * peak * _HEADROOM > mask_limit(self._dtype):
                self._keep([node], Cause.MASK)  # It must outweigh the difference of two scores.
        self._keep(precautions.on_huge_values(huge), Cause.INHERITED)

    def _take_precautions(self) -> None:
        nodes, masks, constants = self._nodes, self._masks, self._constants
        for cause, found in (
            (Cause.EPSILON, precautions.on_epsilons(constants, float(self._range.tiny))),
            (Cause.POSITIONS, precautions.on_positions(nodes, constants, masks)),
        ):
            self._keep(filterfalse(self._wants_short, found), cause)
        if not self._interface:
            self._keep(precautions.on_fed_masks(nodes, masks), Cause.MASK)
        switched = users_of(self._runs.false_switches)
        self._keep((node for node in switched if node in masks.nodes), Cause.MASK)
        self._keep((node for node in nodes if not self._runs.turns[node]), Cause.NOT_RUN)
        self._keep((n for n in self._computing if n not in self._candidates), Cause.UNKNOWN)

    def _tried(self, suspects: Sequence[NodeOp]) -> tuple[Plan, Mapping[Tensor, float]]:
        """The plan in which these nodes stay in f32 too, and the error of each value in it."""
        kept = dict.fromkeys(suspects, Kept(Cause.ERROR)) | self._kept
        kept = dict.fromkeys(self._masks.kept_with(kept), Kept(Cause.MASK)) | kept
        free = {node: each for node, each in self._candidates.items() if node not in kept}
        required = {node for node, each in free.items() if each.rounds or node in self._masks.nodes}
        sizes = self._runs.sizes
        narrowed = cheapest_narrowing(free, required, sizes, self._constants, self._interface)
        for value in (node.inputs[i] for node, each in narrowed.items() for i in each.operands):
            if value in self._constants and value not in self._weights:
                self._weights[value] = rounded(self._clamped(value), self._dtype)
        errors = self._runs.errors(narrowed, self._weights)
        error = max((errors.get(y, 0.0) for y in self._runs.results), default=0.0)
        in_order = {node: kept[node] for node in self._computing if node in kept}
        parts = self._weights, [*self._interface], error, self._is_random
        return Plan(self._dtype, narrowed, in_order, *parts), errors

    def _clamped(self, value: Tensor) -> Array:
        data, limit = self._constants[value], mask_limit(self._dtype)
        if value not in self._masks.values:
            return data
        return np.where(np.isfinite(data), data.clip(-limit, limit), data)

    def _suspects(self, plan: Plan, errors: Mapping[Tensor, float]) -> list[NodeOp]:
        """By how many times the error grows in each. A node may only magnify what was lost before
        it, as a difference of large numbers does, so those before it get half of its blame."""
        blame, rounding = dict[NodeOp, float](), float(self._range.eps) / 4
        for node in reversed(self._nodes):
            before, after = (
                max((errors.get(value, 0.0) for value in values), default=0.0)
                for values in (node.inputs, node.outputs)
            )
            own = log((min(after, 1.0) + rounding) / (min(before, 1.0) + rounding))
            blame[node] = max([own, *(blame.get(user, 0.0) / 2 for user in node.users())])
        free = {node: each for node, each in self._candidates.items() if node not in plan.kept}
        return sorted(free, key=lambda node: (free[node].has_only_short_kernel, -blame[node]))
