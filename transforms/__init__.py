"""The passes. Each is imported when it is first asked for, so that commands start quickly."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from xdsl.passes import ModulePass


class PassInfo(NamedTuple):
    location: str
    summary: str


PASSES = {
    "ge-optimize": PassInfo("optimize:Optimize", "the whole pipeline, until nothing changes"),
    "variable-prepare": PassInfo(
        "variable_prepare:VariablePrepare", "put a variable ref after the last write of each chain"
    ),
    "transpose-transdata": PassInfo(
        "transpose_transdata:TransposeTransData", "fuse a transpose into the TransData behind it"
    ),
    "resource-pair-add-control": PassInfo(
        "resource_pairs:ResourcePairAddControl", "order each StackPush before its StackPop"
    ),
    "replace-with-empty-const": PassInfo(
        "replace_with_empty_const:ReplaceWithEmptyConst", "replace empty results by constants"
    ),
    "subgraph-io-mapping": PassInfo(
        "subgraph_io_mapping:SubgraphIoMapping", "tie subgraph inputs and results to parent ports"
    ),
    "resource-pair-remove-control": PassInfo(
        "resource_pairs:ResourcePairRemoveControl", "remove the push-to-pop edges, before a run"
    ),
    "variable-ref-delete": PassInfo(
        "variable_ref_delete:VariableRefDelete", "replace variable refs by marks on outputs"
    ),
    "ref-identity-delete": PassInfo(
        "ref_identity_delete:RefIdentityDelete", "remove the RefIdentity before a ref input"
    ),
    "variable-ref-useless-control-out-delete": PassInfo(
        "variable_ref_control:VariableRefUselessControlOutDelete",
        "remove needless edges from variable refs",
    ),
    "variable-layout": PassInfo(
        "variable_layout:VariableLayout", "store a variable in the layout of its readers"
    ),
    "transdata-transpose": PassInfo(
        "transdata_transpose:TransDataTranspose", "fuse a transpose into the TransData before it"
    ),
    "propagate-layouts": PassInfo(
        "layouts:PropagateLayouts", "run elementwise ops in the cheapest layout"
    ),
    "ge-simplify": PassInfo(
        "local_identities:Simplify", "remove conversions and casts that cancel"
    ),
    "ge-prune": PassInfo("prune:Prune", "remove what no output or effect needs"),
    "ge-cse": PassInfo("cse:Cse", "merge equal pure nodes"),
    "remove-identity": PassInfo("remove_identity:RemoveIdentity", "remove Identity and NoOp nodes"),
    "remove-redundant-control": PassInfo(
        "redundant_control:RemoveRedundantControl", "remove control edges that others imply"
    ),
    "fold-constants": PassInfo(
        "fold_constants:FoldConstants", "convert, cast and reshape constants now"
    ),
    "drop-empty-concat-operands": PassInfo(
        "concat_empties:DropEmptyConcatOperands", "drop the empty operands of a Concat"
    ),
    "inline-constant-if": PassInfo(
        "inline_if:InlineConstantIf", "inline the branch that a constant picks"
    ),
    "elide-constants": PassInfo(
        "elide_constants:ElideConstants", "drop the data of large constants"
    ),
    "strip-metadata": PassInfo("strip_metadata:StripMetadata", "drop compiler bookkeeping"),
    "convert-ge-to-linalg": PassInfo(
        "linalg:ConvertGeToLinalg", "lower static, stateless graphs to upstream MLIR"
    ),
}


def get_pass(name: str) -> type[ModulePass]:
    module, _, pass_class = PASSES[name].location.partition(":")
    return getattr(import_module(f".{module}", __package__), pass_class)


def pass_factories() -> dict[str, Callable[[], type[ModulePass]]]:
    """All passes by name, as xDSL's pipelines take them."""
    return {name: partial(get_pass, name) for name in PASSES}
