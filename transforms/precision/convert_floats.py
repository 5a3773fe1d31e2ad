"""The pass that narrows floats."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from numpy import asarray
from numpy.typing import ArrayLike
from xdsl.utils.exceptions import PassFailedException

from ...dialects.dtypes import DTYPE_BY_SPELLING
from ...dialects.ir.graph import GraphOp
from ...interpreters.runtime.arrays import Array
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from .retyping import retype
from .search import plan_narrowing


@dataclass(frozen=True)
class ConvertFloats(GraphPass):
    """Compute in f16 or bf16, but for the fewest nodes that must stay in f32.

        MatMul(x: f32, w: f32)    =>    Cast(MatMul(Cast(x, f16), w: f16), f32)

    It changes element types and nothing else, and runs the model to see which it can.
    [What stays in f32](../how-to/float16.md#what-stays-in-f32) includes all subgraphs.
    Inputs and outputs keep their types, unless `io_dtype` is the same as `dtype`.
    """

    name = "convert-floats"

    dtype: Literal["f16", "bf16"] = "f16"
    io_dtype: Literal["f32", "f16", "bf16"] = "f32"
    inputs: dict[str, Array] = field(default_factory=dict[str, Array], init=False, compare=False)
    summaries: list[str] = field(default_factory=list[str], init=False, compare=False)
    """A line for each graph that it has converted, with the error that it measured."""

    def measuring_on(self, inputs: Mapping[str, ArrayLike]) -> Self:
        """Give values for inputs, by name. The others are random."""
        self.inputs.update({name: asarray(value) for name, value in inputs.items()})
        return self

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if self.io_dtype not in ("f32", self.dtype):
            raise PassFailedException(f"io-dtype must be f32 or {self.dtype}, not {self.io_dtype}")
        if graph.owner is not None:
            return
        dtype, with_interface = DTYPE_BY_SPELLING[self.dtype], self.io_dtype != "f32"
        plan = plan_narrowing(graph, dtype, self.inputs, with_interface=with_interface)
        for node, (cause, _) in plan.kept.items():
            self.decline(node, f"it {cause.value}")
        retype(plan, editor)
        counts = f"{len(plan.narrowed):,} narrowed, {len(plan.kept):,} kept in f32"
        self.summaries.append(f"{self.dtype}:".ljust(7) + f"{counts}; {plan.measurement()}")
