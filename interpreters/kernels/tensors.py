"""Ops that count axes: shapes, joins, slices, reductions and products.

A type that ends in D takes as attributes what its twin takes as inputs.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ..arrays import MAX_ELEMENTS, Array
from .registry import Call, plain_kernel


def _ints(call: Call, key: str, given: Array | None = None) -> list[int]:
    """An input's elements or, without that input, an attribute's."""
    return np.ravel(call.require(key) if given is None else given).tolist()


def _int(call: Call, key: str, given: Array | None = None) -> int:
    (value,) = _ints(call, key, given)
    return value


@plain_kernel("Reshape")
def reshape(call: Call, x: Array, shape: Array | None = None) -> Array:
    """`axis` and `num_axes` choose the dims to replace, as in Caffe."""
    axis, count = call.get("axis", 0), call.get("num_axes", -1)
    start = axis if axis >= 0 else x.ndim + axis + 1
    kept = x.shape[start + count :] if count >= 0 else ()
    dims = _ints(call, "shape", shape)
    if x.size:  # Here a 0 can only stand for the input's dim.
        dims = [dim or x.shape[start + index] for index, dim in enumerate(dims)]
    return x.reshape((*x.shape[:start], *dims, *kept))


@plain_kernel("Squeeze")
def squeeze(call: Call, x: Array) -> Array:
    return x.squeeze(tuple(call.get("axis") or call.get("squeeze_dims") or ()) or None)


@plain_kernel("Unsqueeze")
def unsqueeze(call: Call, x: Array) -> Array:
    return np.expand_dims(x, tuple(call.get("axes") or ()))


@plain_kernel("ExpandDims")
def expand_dims(call: Call, x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis.item())


@plain_kernel("Flatten")
def flatten(call: Call, x: Array) -> Array:
    axis = call.get("axis", 1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@plain_kernel("Shape")
def shape_of(call: Call, x: Array) -> Array:
    return np.array(x.shape, np.int64)


@plain_kernel("ConcatD", "ConcatV2D")
def concat_d(call: Call, *parts: Array) -> Array:
    return np.concatenate(parts, _int(call, "concat_dim"))


@plain_kernel("ConcatV2")
def concat_v2(call: Call, *inputs: Array) -> Array:
    return np.concatenate(inputs[:-1], inputs[-1].item())


@plain_kernel("Concat")
def concat(call: Call, *inputs: Array) -> Array:
    """The axis comes first, as in TensorFlow. GE 1.1 declares it last; no part is a scalar."""
    if inputs[-1].ndim == 0:
        return concat_v2(call, *inputs)
    return np.concatenate(inputs[1:], inputs[0].item())


@plain_kernel("Pack")
def pack(call: Call, *parts: Array) -> Array:
    return np.stack(parts, call.get("axis", 0))


@plain_kernel("Slice", "SliceD")
def slice_of(
    call: Call, x: Array, offsets: Array | None = None, size: Array | None = None
) -> Array:
    starts, counts = _ints(call, "offsets", offsets), _ints(call, "size", size)
    window: list[slice] = []
    for dim, start, count in zip(x.shape, starts, counts, strict=True):
        stop = dim if count == -1 else start + count
        if not 0 <= start <= stop <= dim:
            raise InterpretationError(f"{start}:{stop} is outside a dim of {dim}")
        window.append(slice(start, stop))
    return x[tuple(window)]


@plain_kernel("SplitD")
def split_d(call: Call, x: Array, axis: Array | None = None) -> Sequence[Array]:
    return np.split(x, len(call.output_types), _int(call, "split_dim", axis))


@plain_kernel("Split")
def split(call: Call, axis: Array, x: Array) -> Sequence[Array]:
    return split_d(call, x, axis)


@plain_kernel("SplitV", "SplitVD")
def split_v(
    call: Call, x: Array, size_splits: Array | None = None, split_dim: Array | None = None
) -> Sequence[Array]:
    axis, given = _int(call, "split_dim", split_dim), _ints(call, "size_splits", size_splits)
    sizes = list(given)
    if -1 in sizes:
        sizes[sizes.index(-1)] = x.shape[axis] - sum(sizes) - 1
    if min(sizes) < 0 or sum(sizes) != x.shape[axis]:
        raise InterpretationError(f"sizes {given} do not split a dim of {x.shape[axis]}")
    return np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)


@plain_kernel("FillD")
def fill_d(call: Call, value: Array, dims: Array | None = None) -> Array:
    shape = _ints(call, "dims", dims)
    if math.prod(shape) > MAX_ELEMENTS:
        raise InterpretationError(f"shape {shape} is too large to fill")
    return np.broadcast_to(value.reshape(()), shape)


@plain_kernel("Fill")
def fill(call: Call, dims: Array, value: Array) -> Array:
    return fill_d(call, value, dims)


def _with_rank(array: Array, rank: int) -> Array:
    """Dims of 1 at the end, so that an array broadcasts along leading axes."""
    return array.reshape(array.shape + (1,) * (rank - array.ndim))


@plain_kernel("BiasAdd")
def bias_add(call: Call, x: Array, bias: Array) -> Array:
    channels_first = call.get("data_format", "NHWC") in ("NCHW", "NCDHW")
    return x + (_with_rank(bias, x.ndim - 1) if channels_first else bias)


@plain_kernel("Select")
def select(call: Call, condition: Array, x1: Array, x2: Array) -> Array:
    """A vector of conditions picks whole rows."""
    return np.where(_with_rank(condition, x1.ndim), x1, x2)


def _widened(x: Array) -> Array:
    """Short floats add up in 32 bits."""
    return x.astype(np.float32) if x.dtype.kind in "fV" and x.itemsize < 4 else x


def _limits(x: Array) -> tuple[float, float]:
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype.kind == "b" else (-math.inf, math.inf)


def _mean(x: Array, axes: tuple[int, ...]) -> Array:
    return x.sum(axes) / math.prod(x.shape[axis] for axis in axes)


_REDUCTIONS: dict[str, Callable[[Array, tuple[int, ...]], Array]] = {
    "ReduceSum": lambda x, axes: x.sum(axes),
    "ReduceMean": _mean,
    "ReduceMax": lambda x, axes: x.max(axes, initial=_limits(x)[0]),
    "ReduceMin": lambda x, axes: x.min(axes, initial=_limits(x)[1]),
}


@plain_kernel(*_REDUCTIONS, *(f"{kind}D" for kind in _REDUCTIONS))
def reduction(call: Call, x: Array, given: Array | None = None) -> Array:
    axes = tuple(_ints(call, "axes", given))
    # No axes mean none in TensorFlow and all in ONNX. Where the attribute that tells them apart
    # is missing, a declared result of one element does.
    if not axes and not call.get("noop_with_empty_axes", call.output_types[0].size != 1):
        axes = tuple(range(x.ndim))
    result = _REDUCTIONS[call.kind.removesuffix("D")](_widened(x), axes)
    return np.expand_dims(result, axes) if call.get("keep_dims") else result


@plain_kernel("SoftmaxV2")
def softmax(call: Call, x: Array) -> Array:
    axes, x = tuple(call.get("axes", [-1])), _widened(x)
    powers = np.exp(x - x.max(axes, keepdims=True, initial=-math.inf))
    return powers / powers.sum(axes, keepdims=True)


@plain_kernel("MatMul", "MatMulV2")
def mat_mul(call: Call, x1: Array, x2: Array, bias: Array | None = None) -> Array:
    if (x1.ndim, x2.ndim) != (2, 2) or call.get("offset_x"):
        raise InterpretationError(f"{call.kind} runs only on two matrices without an offset")
    # 8-bit integers add up in 32 bits.
    x1, x2 = (x.astype(np.int32) if x.dtype == np.int8 else _widened(x) for x in (x1, x2))
    product = (x1.T if call.get("transpose_x1") else x1) @ (
        x2.T if call.get("transpose_x2") else x2
    )
    return product if bias is None else product + bias
