"""Run a FrameworkOp that came from ONNX, as a model of one node on onnxruntime."""

# onnxruntime has no type stubs.
# pyright: reportMissingTypeStubs=false, reportUnknownMemberType=false

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
import onnxruntime
from onnx import NodeProto, TypeProto, defs, helper
from xdsl.ir import Attribute
from xdsl.utils.exceptions import InterpretationError

from ....dialects.frameworks.onnx_conventions import OnnxKind
from ....dialects.frameworks.onnx_protos import to_node_proto
from .onnx_values import cause_of, run_session, session_of

_IR_VERSION = 10
"""Fixed, since the onnx package's own may be newer than onnxruntime reads."""
_OLDEST_RUNTIME_OPSET = 7


def is_known_to_onnxruntime(kind: str) -> bool:
    parts = OnnxKind.parse(kind)
    return parts is not None and (parts.proto_domain, parts.op_type) in _runtime_ops()


@cache
def _runtime_ops() -> set[tuple[str, str]]:
    schemas = cast(Any, onnxruntime).capi.onnxruntime_pybind11_state.get_all_operator_schema()
    return {(schema.domain, schema.name) for schema in schemas}


def run_onnx_op(
    kind: str,
    attributes: Mapping[str, Attribute],
    inputs: Sequence[object | None],
    output_count: int,
) -> list[object]:
    """Values are arrays, or lists of them for sequences. Unset inputs and outputs are None."""
    if (parts := OnnxKind.parse(kind)) is None:
        raise InterpretationError(f"{kind} is not an ONNX op")
    try:
        node = to_node_proto(parts, attributes, [x is not None for x in inputs], output_count)
        feeds = {name: _feed(x) for name, x in zip(node.input, inputs, strict=True) if name}
        # An empty sequence has no element type, so it takes that of the tensor that joins it.
        like = feeds.get("x1") if parts.op_type == "SequenceInsert" else None
        is_shaped = _is_function_of_types(parts)
        types = tuple(_type_of(x, like, is_shaped).SerializeToString() for x in feeds.values())
        results = iter(run_session(_session(parts, node.SerializeToString(), types), feeds))
    except Exception as error:  # onnxruntime's errors have no other base class.
        raise InterpretationError(f"{kind}: {cause_of(error)}") from None
    return [next(results) if name else None for name in node.output]


def _feed(value: object) -> Any:
    if isinstance(value, list):
        return [*map(_feed, cast(list[object], value))]
    array = np.asarray(value)
    if array.dtype.kind not in "OSU":
        return array
    # onnxruntime would take the `repr` of bytes.
    texts = [item.decode() if isinstance(item, bytes) else str(item) for item in array.flat]
    return np.array(texts, object).reshape(array.shape)


@cache
def _is_function_of_types(kind: OnnxKind) -> bool:
    """onnxruntime may run such an op by a body that it makes for the shapes of the inputs."""
    if not defs.has(kind.op_type, kind.opset, kind.proto_domain):
        return False
    schema: Any = defs.get_schema(kind.op_type, kind.opset, kind.proto_domain)
    return schema.has_context_dependent_function


def _type_of(value: Any, like: Any = None, is_shaped: bool = False) -> TypeProto:
    """By default without a shape, so that one session serves inputs of all shapes."""
    if isinstance(value, list):
        stand_in = np.zeros(0, np.float32) if like is None else like
        first = cast(list[Any], value)[0] if value else stand_in
        return helper.make_sequence_type_proto(_type_of(first))
    number = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_type_proto(number, value.shape if is_shaped else None)


@lru_cache(maxsize=4096)
def _session(kind: OnnxKind, node_bytes: bytes, input_types: tuple[bytes, ...]) -> Any:
    node = NodeProto.FromString(node_bytes)
    pairs = zip(filter(None, node.input), input_types, strict=True)
    inputs = [helper.make_value_info(name, TypeProto.FromString(type)) for name, type in pairs]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    opsets = {"": _OLDEST_RUNTIME_OPSET, kind.proto_domain: kind.opset}
    model = helper.make_model(
        helper.make_graph([node], kind.op_type, inputs, outputs),
        opset_imports=[helper.make_opsetid(*entry) for entry in opsets.items()],
        ir_version=_IR_VERSION,
    )
    return session_of(model.SerializeToString())
