"""Arrays of tensors, which TensorFlow's loops fill. Flow values put the ops on one in order."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import Expr, Facts, Integers, Ints, ResultType, primitive
from ..definitions.facts import expect_rank, same_dim
from ..dtypes import DType
from .state import with_listed_shape

_HANDLE, _FLOW = Facts(DType.RESOURCE, [2]), Facts(DType.FLOAT, [])
_ANY_SHAPE = (-2,)


@primitive(pure=False, outputs="handle flow")
def TensorArray(
    size: Integers,
    *,
    dtype: DType,
    element_shape: Ints = _ANY_SHAPE,
    dynamic_size: bool = False,
    clear_after_read: bool = True,
    identical_element_shapes: bool = False,
    tensor_array_name: str = "",
) -> Sequence[Facts]:
    """It grows only with `dynamic_size`. The other attributes are promises about its use."""
    return _HANDLE, _FLOW


@primitive(pure=False, outputs="grad_handle flow_out")
def TensorArrayGrad(handle: Expr, flow_in: Expr, *, source: str) -> Sequence[Facts]:
    """One array for each `source`, which sums what is written to it."""
    return _HANDLE, _FLOW


@primitive(pure=False, outputs="grad_handle flow_out")
def TensorArrayGradWithShape(
    handle: Expr, flow_in: Expr, shape_to_prepend: Integers, *, source: str = ""
) -> Sequence[Facts]:
    """A TensorArrayGrad whose elements have further dims in front."""
    return _HANDLE, _FLOW


@primitive(pure=False)
def TensorArrayRead(handle: Expr, index: Integers, flow_in: Expr, *, dtype: ResultType) -> Facts:
    return Facts(dtype, None)


@primitive(pure=False, outputs="flow_out")
def TensorArrayWrite(handle: Expr, index: Integers, value: Expr, flow_in: Expr) -> Facts:
    return _FLOW


@primitive(pure=False, outputs="value")
def TensorArrayGather(
    handle: Expr,
    indices: Integers,
    flow_in: Expr,
    *,
    dtype: ResultType,
    element_shape: Ints = _ANY_SHAPE,
) -> Facts:
    """Stacks the elements."""
    count, element = expect_rank(indices, 1, "indices"), with_listed_shape(dtype, element_shape)
    return Facts(dtype, None if element.shape is None else [*count, *element.shape])


@primitive(pure=False, outputs="flow_out")
def TensorArrayScatter(handle: Expr, indices: Integers, value: Expr, flow_in: Expr) -> Facts:
    """Writes each row of `value`."""
    (count,) = expect_rank(indices, 1, "indices")
    if value.shape is not None:
        rows = value.dims[value.axis(0)]
        same_dim(count, rows, f"{count} indices do not fit {rows} rows")
    return _FLOW


@primitive(pure=False, outputs="value lengths")
def TensorArrayConcat(
    handle: Expr, flow_in: Expr, *, dtype: ResultType, element_shape_except0: Ints = _ANY_SHAPE
) -> Sequence[Facts]:
    """Joins the elements along their first axis, and tells the length of each."""
    return Facts(dtype, None), Facts(DType.INT64, None)


@primitive(pure=False, outputs="flow_out")
def TensorArraySplit(handle: Expr, value: Expr, lengths: Integers, flow_in: Expr) -> Facts:
    """Cuts `value` along its first axis, and writes the pieces."""
    expect_rank(lengths, 1, "lengths")
    return _FLOW


@primitive(pure=False, outputs="size")
def TensorArraySize(handle: Expr, flow_in: Expr) -> Facts:
    return Facts(DType.INT32, [])


@primitive(pure=False, outputs="")
def TensorArrayClose(handle: Expr) -> Sequence[Facts]:
    return []
