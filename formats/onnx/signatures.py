"""What ONNX demands of a node's ports and subgraphs. Its shape inference takes this for granted."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, cast

from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.onnx_package import (
    AttributeProto,
    GraphProto,
    NodeProto,
    defaults_of,
    defs,
)
from ..errors import FormatError

_SUBGRAPHS = {"If": ["else_branch", "then_branch"], "Loop": ["body"], "Scan": ["body"]}


class OnnxSignature(NamedTuple):
    inputs: range
    outputs: range
    optional_inputs: frozenset[int]
    attribute_kinds: Mapping[str, int]
    defaults: Mapping[str, AttributeProto]
    required: frozenset[str]
    """The attributes that a node must have."""
    schema: defs.OpSchema

    def input_typed_like(self, output: int) -> int | None:
        """A required input whose element type is that of an output."""
        outputs = self.schema.outputs
        wanted = outputs[min(output, len(outputs) - 1)].type_str
        inputs = enumerate(self.schema.inputs[: self.inputs.start])
        return next((index for index, port in inputs if port.type_str == wanted), None)


@lru_cache(maxsize=1024)
def signature_of(kind: OnnxKind) -> OnnxSignature | None:
    """None for an op that the onnx package does not know."""
    try:
        schema = defs.get_schema(kind.op_type, kind.opset, kind.proto_domain)
    except defs.SchemaError:
        return None
    optional, attributes = defs.OpSchema.FormalParameterOption.Optional, schema.attributes
    return OnnxSignature(
        range(schema.min_input, schema.max_input + 1),
        range(schema.min_output, schema.max_output + 1),
        frozenset(index for index, port in enumerate(schema.inputs) if port.option == optional),
        {name: int(cast(Any, each.type)) for name, each in attributes.items()},
        defaults_of(schema),
        frozenset(name for name, each in attributes.items() if each.required),
        schema,
    )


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
