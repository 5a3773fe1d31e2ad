"""The fused ops that only GE's parser knows. Where the chip lacks one, `NoExport` is raised."""

from collections.abc import Sequence
from typing import Any

from .....dialects.definitions import Expr
from .....dialects.dtypes import DType
from .....dialects.targets import Support
from ...ge_parser.fused_ops import FIRST_OPSET, NPU_DOMAIN, NPU_VERSION
from ..drafts import DraftNode
from ..emitter import Emitter, exports, leaf, require


def fused(
    out: Emitter, op_type: str, inputs: Sequence[Expr], outputs: Sequence[DType], **attributes: Any
) -> list[Expr]:
    dtypes = [x.dtype for x in inputs]
    has_kernel = out.target and out.target.supports_types(op_type, dtypes, outputs) is Support.YES
    require(has_kernel and out.opset >= FIRST_OPSET and len(set(dtypes)) == 1)
    name = "NPUGeglu" if op_type == "GeGluV2" else f"NPU{op_type}"
    node = DraftNode(out.name, name, [*map(out.value, inputs)], attributes)
    node.domain, node.overload = NPU_DOMAIN, attributes.get("approximate", "")
    values = out.add(node, outputs, NPU_VERSION).outputs
    node.attributes.pop("epsilon", None)  # The parser took it, so it is that of the body.
    return [leaf(value) for value in values if value]


@exports("AddRmsNorm")
def _add_rms_norm(out: Emitter, x1: Expr, x2: Expr, gamma: Expr, *, epsilon: float) -> list[Expr]:
    require(gamma.rank == 1)
    outputs = [x1.dtype, DType.FLOAT, x1.dtype]
    return fused(out, "AddRmsNorm", [x1, x2, gamma], outputs, epsilon=epsilon)


@exports("GeGluV2")
def _geglu(out: Emitter, x: Expr, *, dim: int, approximate: int, activate_left: bool) -> list[Expr]:
    """The plug-in reads no attribute."""
    require(x.axis(dim) == x.rank - 1 and approximate == 1 and not activate_left)
    return fused(out, "GeGluV2", [x], [x.dtype] * 2)


@exports("FastGelu")
def _fast_gelu(out: Emitter, x: Expr) -> list[Expr]:
    return fused(out, "FastGelu", [x], [x.dtype])
