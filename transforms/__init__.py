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
    "variable-prepare": PassInfo(
        "variable_prepare:VariablePrepare", "put a variable ref after the last write of each chain"
    ),
    "transpose-transdata": PassInfo(
        "transpose_transdata:TransposeTransData", "fuse a transpose into the TransData behind it"
    ),
    "resource-pair-add-control": PassInfo(
        "resource_pairs:ResourcePairAddControl", "order each StackPush before its StackPop"
    ),
    "resource-pair-remove-control": PassInfo(
        "resource_pairs:ResourcePairRemoveControl", "take those edges out again, before a run"
    ),
    "replace-with-empty-const": PassInfo(
        "replace_with_empty_const:ReplaceWithEmptyConst", "replace empty results by constants"
    ),
    "subgraph-io-mapping": PassInfo(
        "subgraph_io_mapping:SubgraphIoMapping", "tie subgraph inputs and results to parent ports"
    ),
    "elide-constants": PassInfo(
        "elide_constants:ElideConstants", "drop the data of large constants, to read a model"
    ),
    "strip-metadata": PassInfo("strip_metadata:StripMetadata", "drop compiler bookkeeping"),
}


def get_pass(name: str) -> type[ModulePass]:
    module, _, pass_class = PASSES[name].location.partition(":")
    return getattr(import_module(f".{module}", __package__), pass_class)


def pass_factories() -> dict[str, Callable[[], type[ModulePass]]]:
    """All passes by name, as xDSL's pipelines take them."""
    return {name: partial(get_pass, name) for name in PASSES}
