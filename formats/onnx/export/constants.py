"""The constants of a model, each stored once, and the steps on them that need no node."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....dialects.definitions import constant
from ....dialects.definitions.expressions import Literal
from ....dialects.dtypes import FLOATS, PLAIN, DType
from ....dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX, ONNX_BY_DTYPE
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.types import tensor
from .drafts import DraftValue, NoExport


class Constants:
    def __init__(self) -> None:
        self._values: dict[object, DraftValue] = {}

    def value(self, dense: DenseAttr, name: str) -> DraftValue:
        type = dense.type
        if dense.is_stripped:
            raise NoExport("its data was stripped")
        if type.dtype not in ONNX_BY_DTYPE:
            raise NoExport(f"ONNX has no {type.dtype.spelling} elements")
        value = DraftValue(name, type.dtype, type.shape, constant=dense)
        return self._values.setdefault((type.dtype, type.shape, dense.content_key), value)


def dense_of(literal: Literal) -> DenseAttr:
    """Numbers that are too large for a short float become infinite, as they do in a run."""
    if isinstance(literal.content, DenseAttr) or literal.dtype not in (DType.FLOAT16, DType.BF16):
        return literal.dense()
    from onnx.helper import tensor_dtype_to_np_dtype

    with np.errstate(over="ignore"):
        array = np.array(literal.content, tensor_dtype_to_np_dtype(ONNX_BY_DTYPE[literal.dtype]))
    return DenseAttr.of(literal.type, array.tobytes())


def array_of(dense: DenseAttr) -> NDArray[Any]:
    flat = np.frombuffer(dense.buffer, f"<{dense.type.dtype.struct_code}")
    return flat.reshape(dense.type.shape or ())


def with_shape(dense: DenseAttr, shape: Sequence[int]) -> DenseAttr:
    return DenseAttr.of(tensor(shape, dense.type.dtype), dense.buffer)


_OF_FLOATS: Mapping[str, Callable[..., Any]] = {
    "Div": np.divide, "Sqrt": np.sqrt, "Reciprocal": np.reciprocal,
    "Floor": np.floor, "Ceil": np.ceil,
}  # fmt: skip
_OF_NUMBERS: Mapping[str, Callable[..., Any]] = {
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Neg": np.negative,
    "Max": np.maximum, "Min": np.minimum, "Equal": np.equal, "Less": np.less, "Where": np.where,
}  # fmt: skip


def folded(
    op_type: str, operands: Sequence[DenseAttr], attributes: Mapping[str, Any]
) -> DenseAttr | None:
    """The result of an ONNX op that expansions apply to constants, unless it would be larger."""
    if not operands or not all(operand.type.dtype in PLAIN for operand in operands):
        return None
    arrays, dtype = list(map(array_of, operands)), operands[0].type.dtype
    function = _OF_NUMBERS.get(op_type) or (_OF_FLOATS.get(op_type) if dtype in FLOATS else None)
    with np.errstate(all="ignore"):
        if op_type == "Transpose":
            result = arrays[0].transpose(attributes["perm"])
        elif op_type == "Concat" and len({array.ndim for array in arrays}) == 1:
            result = np.concatenate(arrays, attributes["axis"])
        elif op_type == "Cast" and (target := DTYPE_BY_ONNX[attributes["to"]]) in PLAIN:
            result = arrays[0].astype(f"<{target.struct_code}")
        elif function and np.broadcast(*arrays).size <= max(array.size for array in arrays):
            result = np.asarray(function(*arrays))
        else:
            return None
    return constant(result).dense()
