"""What ONNX demands of a node's ports and subgraphs. Its shape inference takes this for granted."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, cast

from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX, OnnxKind
from ...dialects.frameworks.onnx_package import (
    GraphProto,
    NodeProto,
    TensorProto,
    defaults_of,
    defs,
)
from ..errors import FormatError

_SUBGRAPHS = {"If": ["else_branch", "then_branch"], "Loop": ["body"], "Scan": ["body"]}


DTYPE_BY_TYPE_TEXT = {
    f"tensor({TensorProto.DataType.Name(number).lower()})": dtype
    for number, dtype in DTYPE_BY_ONNX.items()
}


class OnnxSignature:
    """An op's schema at one opset, as Python values, for the reader and the writer."""

    def __init__(self, schema: defs.OpSchema) -> None:
        inputs, attributes = schema.inputs, schema.attributes
        optional = defs.OpSchema.FormalParameterOption.Optional
        self.schema, self.defaults = schema, defaults_of(schema)
        self.inputs = range(schema.min_input, schema.max_input + 1)
        self.outputs = range(schema.min_output, schema.max_output + 1)
        self.optional_inputs = {i for i, port in enumerate(inputs) if port.option == optional}
        self.is_variadic = len(inputs) + 1 in self.inputs
        self.input_types = tuple([port.type_str for port in inputs])
        """Type variables, or types. The last may repeat."""
        self.output_types = tuple([port.type_str for port in schema.outputs])
        self.attribute_kinds = {name: int(cast(Any, a.type)) for name, a in attributes.items()}
        self.required = {name for name, each in attributes.items() if each.required}
        """The attributes that a node must have."""

    @cached_property
    def allowed(self) -> Mapping[str, frozenset[DType]]:
        """GE's element types for each type variable."""
        return {
            port.type_str: frozenset(filter(None, map(DTYPE_BY_TYPE_TEXT.get, port.types)))
            for port in (*self.schema.inputs, *self.schema.outputs)
        }

    def takes(self, node: NodeProto) -> bool:
        """Whether a node has the ports that this op must have, and no others."""
        omitted = {index for index, name in enumerate(node.input) if not name}
        has_ports = len(node.input) in self.inputs and len(node.output) in self.outputs
        return has_ports and omitted <= self.optional_inputs

    def input_typed_like(self, output: int) -> int | None:
        """A required input whose element type is that of an output."""
        wanted = self.output_types[min(output, len(self.output_types) - 1)]
        required = self.input_types[: self.inputs.start]
        return required.index(wanted) if wanted in required else None


@lru_cache(maxsize=1024)
def signature_of(kind: OnnxKind) -> OnnxSignature | None:
    """None for an op that the onnx package does not know."""
    try:
        return OnnxSignature(defs.get_schema(kind.op_type, kind.opset, kind.proto_domain))
    except defs.SchemaError:
        return None


def check_arity(kind: OnnxKind, node: NodeProto) -> None:
    if (signature := signature_of(kind)) is None:
        return
    if len(node.input) not in signature.inputs:
        raise FormatError(f"{kind} cannot have {len(node.input)} inputs")
    if len(node.output) not in signature.outputs:
        raise FormatError(f"{kind} cannot have {len(node.output)} outputs")
    for index, name in enumerate(node.input):
        if not name and index not in signature.optional_inputs:
            raise FormatError(f"{kind} needs its input {index}")


def given_inputs(kind: OnnxKind, node: NodeProto, graphs: Mapping[str, GraphProto]) -> int | None:
    """How many inputs an If, Loop or Scan gives its subgraphs, once those are found to fit it."""
    if not kind.is_standard or kind.op_type not in _SUBGRAPHS:
        return None
    if sorted(graphs) != _SUBGRAPHS[kind.op_type]:
        raise FormatError(f"{kind} takes the graphs {' and '.join(_SUBGRAPHS[kind.op_type])}")
    results = len(node.output) + (kind.op_type == "Loop")  # A body gives its condition first.
    for name, graph in graphs.items():
        if len(graph.output) != results:
            raise FormatError(f"{name} must have {results} outputs, not {len(graph.output)}")
    keeps_first = kind.op_type == "If" or (kind.op_type == "Scan" and kind.opset < 9)
    return len(node.input) - keeps_first
