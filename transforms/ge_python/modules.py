"""The package `ge`, which exists only while a user's file is loaded or its pass runs."""

import sys
from collections.abc import Generator
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial
from types import ModuleType
from typing import Any

from ...dialects.definitions import all_definitions, definition_of
from . import builder, graph, matching, passes, replacing, values

_NAMES = {
    "graph": {
        values: "DataType Format Placement Shape Tensor TensorDesc",
        graph: "Graph Node",
    },
    "es": {builder: "GraphBuilder InputType TensorHolder attr_scope control_dependency_scope"},
    "passes": {
        matching: "MatchResult NodeIo Pattern PatternMatcherConfig PatternMatcherConfigBuilder",
        passes: "DecomposePass FusionBasePass PassContext PassStage PatternFusionPass "
        "PatternInputs create_replacement pattern register_decompose_pass register_fusion_pass",
        replacing: "FuseCheckResult SubgraphBoundary SubgraphInput SubgraphOutput "
        "SubgraphRewriter can_fuse infer_shape report_fuse",
    },
}
_SUBMODULES = {
    "graph": "graph node tensor tensor_desc types",
    "es": "graph_builder tensor_holder",
    "passes": "base fuse_inspector pattern registry replacement",
}
_OF_OPS = ("all", "custom", "cv", "math", "nn", "transformer")
"""Each has all the ops that are defined."""

MISSED: list[str] = []
"""What was imported in vain. Files catch the error, and fail later in their own words."""


def _missing(module: str, name: str) -> Any:
    has_ops = module.removeprefix("ge.es.") in _OF_OPS
    if has_ops and name == "__all__":
        return list(all_definitions())
    if name.startswith("__"):
        raise AttributeError(name)
    if has_ops and definition_of(name):
        return builder.op_function(name)
    advice = "; define the op in a file, and --load that first" * has_ops
    MISSED.append(f"xdsl-ge lacks {module}.{name}{advice}")
    raise ImportError(MISSED[-1], name=module)


@cache
def _modules() -> dict[str, ModuleType]:
    contents: dict[str, dict[str, Any]] = {"ge": {}}
    for package, sources in _NAMES.items():
        names = {n: getattr(source, n) for source, text in sources.items() for n in text.split()}
        names |= {"create_pattern": matching.Pattern} if package == "passes" else {}
        contents[f"ge.{package}"] = names
        contents |= {f"ge.{package}.{each}": names for each in _SUBMODULES[package].split()}
    contents |= {f"ge.es.{each}": {} for each in _OF_OPS}
    modules = {name: ModuleType(name) for name in contents}
    for name, module in modules.items():
        vars(module).update(contents[name], __getattr__=partial(_missing, name), __path__=[])
        if "." in name:
            parent, _, own = name.rpartition(".")
            vars(modules[parent]).setdefault(own, module)
    return modules


@contextmanager
def standing_in() -> Generator[None]:
    """In this block `ge` is ours, even beside a toolkit, and `print` writes to stderr."""
    hidden = {name: sys.modules[name] for name in _modules() if name in sys.modules}
    sys.modules.update(_modules())
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        for name in _modules():
            del sys.modules[name]
        sys.modules.update(hidden)


def lack_in(error: BaseException) -> str | None:
    """What we lack, if that is the cause of an error."""
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "ge":
        is_module = isinstance(error, ModuleNotFoundError)
        return f"xdsl-ge lacks {error.name}" if is_module else str(error)
    return str(error) if isinstance(error, values.Lacking) else None
