"""Read an ONNX model. docs/reference/onnx.md describes the result."""

from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.interface import FED_BY_NAME
from ...dialects.frameworks.onnx_model_info import MODEL_FIELDS, ModelInfo
from ...dialects.frameworks.onnx_package import ModelProto
from ...dialects.ir.literals import TRUE
from ..source import Source
from .functions import inline_functions
from .graphs import root_graph
from .parsing import parse_model, text
from .scopes import Resolver
from .subgraph_types import settle_loop_types
from .tensors import TensorReader
from .value_types import InputTypes, dim_names, read_type


def read_onnx(source: Source) -> ModuleOp:
    model, raw_data = parse_model(source)
    model, tensors = inline_functions(model), TensorReader(source)
    resolver = Resolver(model, tensors)
    root = resolver.root(model, raw_data, source.keeps_defaults)
    inputs = InputTypes(root.inputs)
    graph = root_graph(text(model.graph.name) or "main", root, inputs.by_value, tensors)
    graph.attributes[FED_BY_NAME] = TRUE
    graph.meta = _model_info(model, resolver.opsets, inputs.file_names).as_meta()
    module = ModuleOp([graph])
    module.verify()
    settle_loop_types(graph)
    return module


def _model_info(model: ModelProto, opsets: dict[str, int], file_names: dict[str, str]) -> ModelInfo:
    fields = {name: value for name in MODEL_FIELDS if (value := getattr(model, name))}
    metadata = {text(entry.key): entry.value for entry in model.metadata_props}
    output_dims = {
        output.name: dim_names(output.type)
        for output in model.graph.output
        if output.type.tensor_type.HasField("shape")
    }
    shapes = {each.name: read_type(each.type, {}).type.shape for each in model.graph.output}
    sizes = {name: shape for name, shape in shapes.items() if shape and max(shape) >= 0}
    return ModelInfo(opsets, fields, metadata, output_dims, file_names, sizes)
