"""The passes. Each is imported when it is first asked for, so that commands start quickly."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.passes import ModulePass


class PassInfo(NamedTuple):
    location: str
    summary: str


PASSES = {
    "ge-optimize": PassInfo("optimize:Optimize", "the whole pipeline, until nothing changes"),
    "infer-shapes": PassInfo("shapes.infer_shapes:InferShapes", "fill in shapes and element types"),
    "variable-prepare": PassInfo(
        "variables.prepare:VariablePrepare", "put a variable ref after the last write of each chain"
    ),
    "transpose-transdata": PassInfo(
        "layouts.transpose_transdata:TransposeTransData",
        "fuse a transpose into the TransData behind it",
    ),
    "resource-pair-add-control": PassInfo(
        "control.resource_pairs:ResourcePairAddControl", "order each StackPush before its StackPop"
    ),
    "replace-with-empty-const": PassInfo(
        "simplify.replace_with_empty_const:ReplaceWithEmptyConst",
        "replace empty results by constants",
    ),
    "subgraph-io-mapping": PassInfo(
        "control.subgraph_io_mapping:SubgraphIoMapping",
        "tie subgraph inputs and results to parent ports",
    ),
    "resource-pair-remove-control": PassInfo(
        "control.resource_pairs:ResourcePairRemoveControl",
        "remove the push-to-pop edges, before a run",
    ),
    "variable-ref-delete": PassInfo(
        "variables.ref_delete:VariableRefDelete", "replace variable refs by marks on outputs"
    ),
    "ref-identity-delete": PassInfo(
        "variables.ref_identity_delete:RefIdentityDelete",
        "remove the RefIdentity before a ref input",
    ),
    "variable-ref-useless-control-out-delete": PassInfo(
        "variables.ref_control:VariableRefUselessControlOutDelete",
        "remove needless edges from variable refs",
    ),
    "variable-layout": PassInfo(
        "variables.layout:VariableLayout", "store a variable in the layout of its readers"
    ),
    "transdata-transpose": PassInfo(
        "layouts.transdata_transpose:TransDataTranspose",
        "fuse a transpose into the TransData before it",
    ),
    "propagate-layouts": PassInfo(
        "layouts.propagate:PropagateLayouts", "run elementwise ops in the cheapest layout"
    ),
    "ge-simplify": PassInfo(
        "simplify.local_rules:Simplify", "remove and merge reshapes, transposes, casts and so on"
    ),
    "ge-prune": PassInfo("simplify.prune:Prune", "remove what no output or effect needs"),
    "ge-cse": PassInfo("simplify.cse:Cse", "merge equal pure nodes"),
    "remove-identity": PassInfo(
        "simplify.remove_identity:RemoveIdentity", "remove Identity and NoOp nodes"
    ),
    "remove-redundant-control": PassInfo(
        "control.redundant_control:RemoveRedundantControl", "remove control edges that others imply"
    ),
    "fold-constants": PassInfo(
        "simplify.fold_constants:FoldConstants", "compute pure ops on constants now"
    ),
    "fold-shapes": PassInfo(
        "shapes.fold_shapes:FoldShapes", "fold shape code, while dims stay unknown"
    ),
    "drop-empty-concat-operands": PassInfo(
        "simplify.concats:DropEmptyConcatOperands", "drop the empty operands of a Concat"
    ),
    "inline-constant-if": PassInfo(
        "control.inline_if:InlineConstantIf", "inline the branch that a constant picks"
    ),
    "remove-dead-branches": PassInfo(
        "control.dead_branches:RemoveDeadBranches", "remove what a constant Switch never runs"
    ),
    "merge-routes": PassInfo("control.routes:MergeRoutes", "merge equal Switch and Enter nodes"),
    "simplify-training": PassInfo(
        "control.training:SimplifyTraining", "remove StopGradient and the like"
    ),
    "fuse-normalizations": PassInfo(
        "fusion.normalizations:FuseNormalizations", "make one node of a LayerNorm and the like"
    ),
    "fuse-activations": PassInfo(
        "fusion.activations:FuseActivations", "make one node of a Gelu and the like"
    ),
    "fuse-bare-normalizations": PassInfo(
        "fusion.normalizations:FuseBareNormalizations", "fuse the norms without gamma or beta"
    ),
    "fuse-attention": PassInfo(
        "fusion.attention:FuseAttention", "make one node of attention, for a chip"
    ),
    "fuse-gates": PassInfo(
        "fusion.gates:FuseGates", "make a gated MLP the chip's SwiGlu or GeGluV2"
    ),
    "fuse-residuals": PassInfo(
        "fusion.residuals:FuseResiduals", "make one node of an Add and its norm, for a chip"
    ),
    "fuse-rotary": PassInfo(
        "fusion.rotary:FuseRotary", "for a chip, make one node of a rotary embedding"
    ),
    "fold-pads": PassInfo("fusion.pads:FoldPads", "fold a Pad into a convolution or a pool"),
    "fold-scales": PassInfo(
        "fusion.scales:FoldScales", "fold BatchNorm, scales and biases into weights"
    ),
    "merge-products": PassInfo(
        "fusion.siblings:MergeProducts", "merge the matrix products of one input"
    ),
    "lower-quantization": PassInfo(
        "legalize.quantization:LowerQuantization", "turn ONNX's quantized ops into GE's"
    ),
    "convert-floats": PassInfo(
        "precision.convert_floats:ConvertFloats", "compute in f16 or bf16, as --dtype does"
    ),
    "ge-legalize": PassInfo(
        "optimize:Legalize", "rewrite what the chip of --soc has no kernel for"
    ),
    "elide-constants": PassInfo(
        "simplify.elide_constants:ElideConstants", "drop the data of large constants"
    ),
    "strip-metadata": PassInfo(
        "simplify.strip_metadata:StripMetadata", "drop compiler bookkeeping"
    ),
    "convert-ge-to-linalg": PassInfo(
        "linalg:ConvertGeToLinalg", "lower static, stateless graphs to upstream MLIR"
    ),
}

LOCATIONS = {
    location.partition(":")[2]: location
    for location in (
        *(info.location for info in PASSES.values()),
        "pipeline:prepare_pipeline",
        "rewriting.editor:GraphEditor",
        "rewriting.graph_pass:GraphPass",
        "control.subgraph_io_mapping:map_subgraph_io",
        ".dialects.analysis.subgraph_ports:INDEX_MAPS",
        ".dialects.analysis.subgraph_ports:IndexMaps",
    )
}


_STEPS_OF_OPTIMIZE = {
    "_AllRules": "optimize:_AllRules",
    "RewriteForChip": "legalize.ai_core:RewriteForChip",
    "RebuildShapeCode": "shapes.shape_code:RebuildShapeCode",
}
"""The passes that have no flag of their own."""


def _imported(location: str) -> Any:
    module, _, name = location.partition(":")
    return getattr(import_module(f".{module}", __package__), name)


if TYPE_CHECKING:
    from .typed_names import *  # noqa: F403
else:  # A type checker would take `__getattr__` to mean that every name exists.
    __all__ = [*LOCATIONS, "get_pass"]

    def __getattr__(name: str) -> Any:
        if name not in LOCATIONS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _imported(LOCATIONS[name])


def get_pass(name: str) -> type[ModulePass]:
    """The class of the pass that has this flag."""
    return _imported(PASSES[name].location)


def is_built_in(each: ModulePass) -> bool:
    """Not so a user's pass that derives from one of ours, or that takes its name."""
    location = (LOCATIONS | _STEPS_OF_OPTIMIZE).get(type(each).__name__)
    return location is not None and _imported(location) is type(each)


def pass_factories() -> dict[str, Callable[[], type[ModulePass]]]:
    """All passes by name, as xDSL's pipelines take them."""
    return {name: partial(get_pass, name) for name in PASSES}
