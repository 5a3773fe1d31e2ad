"""Ascend's fused ops as ONNX nodes. GE's parser takes their plug-ins, and runtimes their bodies."""

import math
from typing import Any

from ....dialects.definitions import constant
from ....dialects.dtypes import DType
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from ....dialects.frameworks.onnx_package import FunctionProto, NodeProto
from ....dialects.frameworks.onnx_protos import to_attribute_proto

NPU_DOMAIN, NPU_VERSION = "npu", 1
EPSILON = 1e-6
"""The plug-ins of the norms read no other."""
FIRST_OPSET = 15
"""With CastLike, one body serves all element types."""
FIRST_IR_VERSION = 10
"""A body cannot branch on a text, so each `approximate` has an overload."""

OUTPUTS = {
    "NPURmsNorm": "y rstd",
    "NPUAddRmsNorm": "y rstd x",
    "NPUFastGelu": "y",
    "NPUGeglu": "y gelu",
    "NPUGeluV2": "y",
    "NPURotaryMul": "y",
}
_INPUTS = {"NPURmsNorm": "x gamma", "NPUAddRmsNorm": "x1 x2 gamma", "NPURotaryMul": "x r1 r2"}


class _Body:
    """Computes in f32."""

    def __init__(self, opset: int) -> None:
        self.opset, self.nodes = opset, list[NodeProto]()

    def __call__(self, op_type: str, *inputs: str | float, name: str = "", **given: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x, DType.FLOAT) for x in inputs]
        attributes = [to_attribute_proto(*each) for each in given.items()]
        name = name or f"t{len(self.nodes)}"
        self.nodes.append(
            NodeProto(op_type=op_type, input=names, output=[name], attribute=attributes)
        )
        return name

    def _constant(self, value: float | list[int], dtype: DType) -> str:
        return self("Constant", value=constant(value, dtype).dense())

    def widened(self, x: str) -> str:
        return self("Cast", x, to=ONNX_BY_DTYPE[DType.FLOAT])

    def part_of_last_axis(self, x: str, start: int, end: int) -> str:
        return self("Slice", x, *[self._constant([each], DType.INT64) for each in (start, end, -1)])

    def halves_of_last_axis(self, x: str) -> tuple[str, str]:
        count: dict[str, Any] = {} if self.opset < 18 else {"num_outputs": 2}
        second = self("Split", x, axis=-1, **count)
        self.nodes[-1].output.insert(0, first := f"{second}_first")
        return first, second

    def mean_of_last_axis(self, x: str) -> str:
        if self.opset < 18:
            return self("ReduceMean", x, axes=(-1,))
        return self("ReduceMean", x, self._constant([-1], DType.INT64))


def _result(op: _Body, op_type: str, overload: str) -> str:
    if op_type == "NPUAddRmsNorm":
        op("Add", "x1", "x2", name="x")
    x = op.widened("x")
    if op_type == "NPURotaryMul":
        a, b = op.part_of_last_axis(x, 0, 64), op.part_of_last_axis(x, 64, 128)
        turned = op("Concat", op("Neg", b), a, axis=-1)
        return op("Add", op("Mul", x, op.widened("r1")), op("Mul", turned, op.widened("r2")))
    if op_type == "NPUFastGelu":
        return op("Mul", x, op("Sigmoid", op("Mul", x, 1.702)))
    if op_type == "NPUGeluV2":
        return _gelu(op, x, overload)
    if op_type == "NPUGeglu":
        value, gate = op.halves_of_last_axis(x)
        op("CastLike", gelu := _gelu(op, gate, "tanh"), "x", name="gelu")
        return op("Mul", value, gelu)
    root = op("Sqrt", op("Add", op.mean_of_last_axis(op("Mul", x, x)), EPSILON))
    op("Reciprocal", root, name="rstd")
    return op("Mul", op("Div", x, root), op.widened("gamma"))


def _gelu(op: _Body, x: str, approximate: str) -> str:
    if approximate == "tanh":
        cubic = op("Add", x, op("Mul", op("Pow", x, 3), 0.044715))
        gate = op("Tanh", op("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        gate = op("Erf", op("Div", x, math.sqrt(2)))
    return op("Mul", op("Mul", x, op("Add", gate, 1)), 0.5)


def function_for(node: NodeProto, opset: int) -> FunctionProto:
    """The norms' are for a `gamma` of one axis, and NPURotaryMul's for heads of 128 elements."""
    op = _Body(opset)
    op("CastLike", _result(op, node.op_type, node.overload), "x", name="y")
    function = FunctionProto(
        domain=NPU_DOMAIN,
        name=node.op_type,
        overload=node.overload or None,
        input=_INPUTS.get(node.op_type, "x").split(),
        output=OUTPUTS[node.op_type].split(),
        attribute=["approximate"] if node.op_type == "NPUGeluV2" else [],
        node=op.nodes,
    )
    function.opset_import.add(domain="", version=opset)
    return function


def is_fused_op(function: FunctionProto) -> bool:
    """Whether it is one of these bodies, so that a call of it means GE's op."""
    if function.domain != NPU_DOMAIN or function.name not in OUTPUTS or not function.opset_import:
        return False
    call = NodeProto(op_type=function.name, overload=function.overload)
    return function == function_for(call, function.opset_import[0].version)
