"""Write an ONNX model. docs/reference/onnx-export.md describes the result."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import ModuleOp

from ...dialects.frameworks.onnx_conventions import STANDARD_DOMAIN, OnnxKind
from ...dialects.frameworks.onnx_model_info import MODEL_FIELDS, ModelInfo
from ...dialects.frameworks.onnx_package import IR_VERSION, GraphProto, ModelProto, NodeProto
from ...dialects.ir.attributes import Buffer
from ...dialects.ir.graph import GraphOp, graphs_in, root_graphs
from ...dialects.targets import target_of
from ..errors import FormatError
from ..source import STANDARD_STREAM, StrPath
from .export import patterns as patterns
from .export.drafts import DraftValue, drop_unneeded
from .export.graphs import Exporter
from .export.positions import cast_positions
from .export.protos import ProtoWriter
from .export.schemas import NEWEST_OPSET
from .export.shortening import shorten
from .export.storage import chunks_of
from .ge_parser.fused_ops import FIRST_IR_VERSION, NPU_DOMAIN, NPU_VERSION, function_for
from .ge_parser.plugins import OPSETS as PARSER_OPSETS

DEFAULT_OPSET = 17
OLDEST_OPSET = 7
_LAST_OPSETS = {4: 9, 5: 10, 6: 11, 7: 14, 8: 18, 9: 20, 10: 22, 11: 23, 12: 24, 13: 27, 14: 29}
"""By version of the format. Before the fourth, each initializer was an input too."""


def write_onnx(
    module: ModuleOp, path: StrPath = STANDARD_STREAM, opset: int | None = None
) -> list[Buffer]:
    """The chunks of the file at `path`. Weights above 2 GB are written beside it."""
    graphs = root_graphs(module)
    if len(graphs) != 1:
        raise FormatError(f"an ONNX model holds one graph, not {len(graphs)}")
    info = ModelInfo.of(graphs[0])
    exporter = _exported_at_one_of(graphs[0], _opsets(graphs[0], info, opset))
    opset = exporter.out.opset
    writer, graph = ProtoWriter(exporter.graph, opset, info), GraphProto()
    writer.write(exporter.graph, graph)
    defaults = {value.name: dense for value, dense in exporter.defaults.items()}
    model = _model(info, opset, exporter.domains)
    if writer.fused_ops:
        _add_functions(model, writer.fused_ops.values(), opset)
    return chunks_of(model, graph, defaults | writer.initializers, path)


def _opsets(root: GraphOp, info: ModelInfo, given: int | None) -> list[int]:
    """Those to try. A FrameworkOp may mean the same only at the source's own."""
    own = max(info.opsets.get(STANDARD_DOMAIN) or _opset_of_nodes(root), OLDEST_OPSET)
    is_for_parser = target_of(root) is not None
    allowed = PARSER_OPSETS if is_for_parser else range(OLDEST_OPSET, NEWEST_OPSET + 1)
    if given is None and is_for_parser:
        wanted = (max(own, DEFAULT_OPSET), allowed[-1], own)
        return [opset for opset in dict.fromkeys(wanted) if opset in allowed]
    if (opset := own if given is None else given) not in allowed:
        whose = "for GE's parser, " if is_for_parser else ""
        raise FormatError(
            f"{whose}the opset must be from {allowed[0]} to {allowed[-1]}, not {opset}"
        )
    return [opset]


def _opset_of_nodes(root: GraphOp) -> int:
    """A graph that has lost its meta may still hold FrameworkOps, which name their opset."""
    kinds = (OnnxKind.parse(node.kind) for graph in graphs_in(root) for node in graph.nodes())
    return next((kind.opset for kind in kinds if kind and kind.is_standard), DEFAULT_OPSET)


def _exported_at_one_of(root: GraphOp, opsets: Sequence[int]) -> Exporter:
    errors: list[FormatError] = []
    for opset in opsets:
        try:
            return _exported(root, opset)
        except FormatError as error:
            errors.append(error)
    raise errors[0]


def _exported(root: GraphOp, opset: int) -> Exporter:
    exporter = Exporter(root, opset)
    graph, uses = exporter.graph, dict[DraftValue, int]()
    drop_unneeded(graph, uses)
    needed = [node.failure for each in graph.with_subgraphs() for node in each.nodes]
    if failures := list(dict.fromkeys(filter(None, [*needed, *exporter.failures]))):
        count = "1 node has" if len(failures) == 1 else f"{len(failures)} nodes have"
        raise FormatError("\n  ".join([f"{count} no ONNX form at opset {opset}:", *failures]))
    if not graph.outputs:
        raise FormatError(f"{root.describe()} has no outputs; name some with --outputs")
    if exporter.out.target and not graph.inputs:
        raise FormatError(f"{root.describe()} has no inputs, which GE's parser refuses")
    shorten(graph, uses, opset)
    drop_unneeded(graph, uses := {})
    cast_positions(graph, uses)
    return exporter


def _model(info: ModelInfo, opset: int, domains: dict[str, int]) -> ModelProto:
    """All but the graph."""
    fields = {name: value for name, value in info.fields.items() if name in MODEL_FIELDS}
    model = ModelProto(**cast(Any, fields or {"producer_name": "xdsl-ge"}))
    others = {name: number for name, number in info.opsets.items() if name != STANDARD_DOMAIN}
    for domain, version in {"": opset, **others, **domains}.items():
        model.opset_import.add(domain=domain, version=version)
    model.ir_version = max(model.ir_version, least_ir_version(opset))
    for key, value in info.metadata.items():
        model.metadata_props.add(key=key, value=value)
    return model


def _add_functions(model: ModelProto, calls: Iterable[NodeProto], opset: int) -> None:
    model.functions.extend(function_for(call, opset) for call in calls)
    model.ir_version = max(model.ir_version, FIRST_IR_VERSION)
    if all(each.domain != NPU_DOMAIN for each in model.opset_import):
        model.opset_import.add(domain=NPU_DOMAIN, version=NPU_VERSION)


def least_ir_version(opset: int) -> int:
    return next((version for version, last in _LAST_OPSETS.items() if opset <= last), IR_VERSION)
