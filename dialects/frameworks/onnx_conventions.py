"""How a FrameworkOp records an ONNX node. The reader writes this, and interpreters read it."""

from typing import NamedTuple

from ..dtypes import DType
from ..ir.node import STATELESS

STANDARD_DOMAIN = "ai.onnx"
ONNX_PREFIX = f"{STANDARD_DOMAIN}::"
"""A FrameworkOp from ONNX has the original type `DOMAIN::OPSET::TYPE`, as in GE."""

MODEL_INFO = "onnx_model"
"""In a root graph's meta: opsets, metadata and the like. See `onnx_model_info.py`."""

CAPTURED_INPUTS = "captured_inputs"
"""How many of the last inputs, of the node and of each subgraph, are values of outer graphs."""
SUBGRAPH_ATTRIBUTES = "subgraph_attributes"
"""For each subgraph, the ONNX attribute that held it."""
OMITTED_OUTPUTS = "omitted_outputs"
"""The positions of the outputs that the ONNX node does not ask for."""

ADDED_ATTRIBUTES = frozenset(
    {"original_type", STATELESS, CAPTURED_INPUTS, SUBGRAPH_ATTRIBUTES, OMITTED_OUTPUTS}
)
"""The attributes of a FrameworkOp that its ONNX node did not have."""

DTYPE_BY_ONNX = {
    1: DType.FLOAT, 2: DType.UINT8, 3: DType.INT8, 4: DType.UINT16, 5: DType.INT16,
    6: DType.INT32, 7: DType.INT64, 8: DType.STRING, 9: DType.BOOL, 10: DType.FLOAT16,
    11: DType.DOUBLE, 12: DType.UINT32, 13: DType.UINT64, 14: DType.COMPLEX64,
    15: DType.COMPLEX128, 16: DType.BF16, 17: DType.FLOAT8_E4M3FN, 19: DType.FLOAT8_E5M2,
    22: DType.INT4, 23: DType.FLOAT4_E2M1, 24: DType.FLOAT8_E8M0, 25: DType.UINT2, 26: DType.INT2,
}  # fmt: skip
"""By the number in `TensorProto.DataType`. GE lacks the types that are not here."""
ONNX_BY_DTYPE = {dtype: number for number, dtype in DTYPE_BY_ONNX.items()}

RANDOM_OPS = frozenset({"Bernoulli", "Multinomial"}) | {
    f"Random{law}{like}" for law in ("Normal", "Uniform") for like in ("", "Like")
}

_ESCAPE_START, _ESCAPE_END = "onnx(", ")"


class OnnxKind(NamedTuple):
    """The parts of an original type such as `ai.onnx::13::Conv`."""

    domain: str
    opset: int
    op_type: str

    def __str__(self) -> str:
        return f"{self.domain}::{self.opset}::{self.op_type}"

    @property
    def is_standard(self) -> bool:
        return self.domain == STANDARD_DOMAIN

    def is_op(self, op_type: str) -> bool:
        """Whether it is this op of the standard domain."""
        return self.is_standard and self.op_type == op_type

    @property
    def proto_domain(self) -> str:
        """The domain as ONNX's libraries spell it."""
        return "" if self.is_standard else self.domain

    @staticmethod
    def parse(kind: str) -> "OnnxKind | None":
        parts = kind.split("::", 2)
        if len(parts) != 3 or not parts[1].isdecimal():
            return None
        return OnnxKind(parts[0], int(parts[1]), parts[2])


def escape_attribute_name(name: str) -> str:
    """For an ONNX attribute whose name means something else to GE."""
    return f"{_ESCAPE_START}{name}{_ESCAPE_END}"


def onnx_attribute_name(key: str) -> str:
    is_escaped = key.startswith(_ESCAPE_START) and key.endswith(_ESCAPE_END)
    return key[len(_ESCAPE_START) : -len(_ESCAPE_END)] if is_escaped else key


def without_opset(kind: str) -> str:
    """`ai.onnx::Loop` for `ai.onnx::16::Loop`. Other types stay as they are."""
    parts = kind.split("::")
    return f"{parts[0]}::{parts[2]}" if len(parts) == 3 else kind
