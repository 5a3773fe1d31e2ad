"""The whole pipeline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import PassFailedException

from ..dialects.analysis.manager import AnalysisManager
from ..dialects.frameworks.onnx_quantization import has_quantized_ops
from ..dialects.ir.graph import root_graphs
from ..dialects.support.collector import garbage_collector_paused
from ..dialects.targets import target_of
from ..dialects.targets.conversions import DEVICE_KERNELS
from .control.dead_branches import RemoveDeadBranches
from .control.inline_if import InlineConstantIf
from .control.redundant_control import RemoveRedundantControl
from .control.routes import MergeRoutes
from .control.subgraph_io_mapping import SubgraphIoMapping
from .control.training import SimplifyTraining
from .fusion.activations import FuseActivations
from .fusion.gates import FuseGates
from .fusion.normalizations import FuseBareNormalizations, FuseNormalizations
from .fusion.pads import FoldPads
from .fusion.residuals import FuseResiduals
from .fusion.rotary import FuseRotary
from .fusion.scales import FoldScales
from .fusion.siblings import MergeProducts
from .layouts.propagate import PropagateLayouts
from .layouts.transdata_transpose import TransDataTranspose
from .layouts.transpose_transdata import TransposeTransData
from .rewriting.graph_pass import GraphPass, each_remark_once
from .shapes.fold_shapes import FoldShapes
from .shapes.infer_shapes import InferShapes, awaits_inference
from .shapes.shape_code import RebuildShapeCode
from .simplify.cse import Cse
from .simplify.fold_constants import FoldConstants
from .simplify.local_rules import Simplify
from .simplify.prune import Prune
from .simplify.remove_identity import RemoveIdentity
from .simplify.replace_with_empty_const import ReplaceWithEmptyConst
from .variables.prepare import VariablePrepare
from .variables.ref_control import VariableRefUselessControlOutDelete
from .variables.ref_delete import VariableRefDelete
from .variables.ref_identity_delete import RefIdentityDelete

MAX_ROUNDS = 100
"""Real graphs settle in a few rounds. Passes that undo each other's work would never do so."""


_RULE_PASSES = (
    FoldConstants,
    FoldShapes,
    Simplify,
    FuseNormalizations,
    FuseActivations,
    FoldPads,
    FoldScales,
)
"""Of the rules that match a node, those of an earlier pass go first."""


@dataclass(frozen=True)
class _AllRules(Simplify):
    """The rules of all families on one worklist, so that each sees at once what another did."""

    name = "ge-optimize"

    rules: ClassVar = tuple([rule for each in _RULE_PASSES for rule in each.rules])


@dataclass(frozen=True)
class Optimize(ModulePass):
    """Map subgraphs, simplify until nothing changes, and mark the outputs that are variables.

    1. `subgraph-io-mapping`, and for a chip `lower-quantization`.
    2. In rounds, until nothing changes: the clean-up passes; the rules of `fold-constants`,
       `fold-shapes`, `ge-simplify` and the fusions, on one worklist and in that order;
       `fuse-bare-normalizations`; `fuse-rotary`; `fuse-gates`; `merge-products`;
       `fuse-attention`; the layout passes; `remove-redundant-control`.
    3. `variable-prepare` and the three passes that delete refs, then step 2 if they removed any.
    4. For a chip, `fuse-residuals` and `ge-legalize`. A short `dtype` says that `convert-floats`
       comes next, and leaves `ge-legalize` for later.

    `attention=false` leaves out `fuse-attention`, for a file that cannot hold the chip's op.
    The stack passes are left out: their edges only serve GE's sorting, and cannot run. So is
    `variable-layout`: graphs in other files may share a variable, and expect its layout.
    """

    name = "ge-optimize"

    kernels: tuple[str, ...] = DEVICE_KERNELS
    dtype: Literal["f32", "f16", "bf16"] = "f32"
    attention: bool = True

    @garbage_collector_paused()
    @each_remark_once()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        simplifications = (
            InlineConstantIf(),
            RemoveDeadBranches(),
            SimplifyTraining(),
            ReplaceWithEmptyConst(),
            Prune(),
            RemoveIdentity(),
            Cse(),
            MergeRoutes(),
            _AllRules(),
            FuseBareNormalizations(),
            FuseRotary(),
            FuseGates(),  # Only once each product has taken in its bias and its scale.
            MergeProducts(),
            *self._for_chip(op),
            RebuildShapeCode(),
            TransposeTransData(self.kernels),
            TransDataTranspose(self.kernels),
            PropagateLayouts(self.kernels),
            RemoveRedundantControl(),
        )
        analyses = AnalysisManager()
        SubgraphIoMapping().rewrite(op, analyses)
        if target_of(op) is not None and has_quantized_ops(op):
            from .legalize.quantization import LowerQuantization

            for each in (RemoveIdentity(), FoldConstants(), LowerQuantization()):
                each.rewrite(op, analyses)
        if any(map(awaits_inference, root_graphs(op))):
            with suppress(PassFailedException):  # The other passes are safe without types.
                InferShapes().rewrite(op, analyses)
        _until_settled(simplifications, op, analyses)
        VariablePrepare().rewrite(op, analyses)
        has_changed = False
        for each in (
            VariableRefUselessControlOutDelete(),
            RefIdentityDelete(),
            VariableRefDelete(),
        ):
            has_changed |= each.rewrite(op, analyses)
        if has_changed:
            RemoveRedundantControl().rewrite(
                op, analyses
            )  # It is most of what the refs leave to do.
            _until_settled(simplifications, op, analyses)
        FuseResiduals().rewrite(op, analyses)  # Last, since other rules know only the parts.
        if self.dtype == "f32":
            Legalize().rewrite(op, analyses)

    def _for_chip(self, module: ModuleOp) -> Sequence[GraphPass]:
        if target_of(module) is None or not self.attention:
            return ()
        from .fusion.attention import FuseAttention

        return [FuseAttention(self.dtype)]


@dataclass(frozen=True)
class Legalize(ModulePass):
    """Rewrite the nodes that the module's chip has no kernel for into ones that it has.

        Split(axis: i64, x)        =>    Split(axis: i32, x)
        Mod(x: i64, 7)             =>    Cast(Mod(Cast(x, i32), 7), i64), if x is known to fit
        RmsNorm(x, g), on 310B     =>    its body

    A node stays if the result would still lack a kernel. The rules of `ge-optimize` then clean up.
    Without a chip, which `--soc` names, it does nothing.
    """

    name = "ge-legalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.rewrite(op, AnalysisManager())

    @garbage_collector_paused()
    @each_remark_once()
    def rewrite(self, module: ModuleOp, analyses: AnalysisManager) -> None:
        if target_of(module) is not None:
            from .legalize.ai_core import RewriteForChip

            if RewriteForChip().rewrite(module, analyses):
                clean_up = Prune(), Cse(), _AllRules(), RebuildShapeCode(), RewriteForChip()
                _until_settled(clean_up, module, analyses)


def _until_settled(
    passes: Sequence[GraphPass], module: ModuleOp, analyses: AnalysisManager
) -> None:
    """Run the passes in a circle, until each has had a turn in which nothing changed."""
    idle = turn = 0
    while idle < len(passes):
        current = passes[turn % len(passes)]
        idle = 0 if current.rewrite(module, analyses) else idle + 1
        turn += 1
        if not idle and turn > MAX_ROUNDS * len(passes):
            message = f"{current.name} still changes the graph after {MAX_ROUNDS} rounds"
            raise PassFailedException(message)
