"""Matrix products and recurrent layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....dialects.definitions import Expr, constant
from .....dialects.definitions.facts import static
from .....dialects.dtypes import ALL_FLOATS, PLAIN, DType
from .....dialects.ops import BatchMatMul, BroadcastTo, GatherV2, Pack, Sigmoid, SplitD, Tanh
from .....dialects.ops.elementwise import cast
from .....dialects.ops.products import matrix_transposed
from .....dialects.ops.recurrent import fixed_gates
from .....dialects.ops.shapes import reshaped
from ..constants import array_of
from ..drafts import NoExport
from ..emitter import Emitter, exports, leaf, require
from .aliases import as_alias
from .shapes import already_in_shape


@exports("BatchMatMul")
def _batch_mat_mul(out: Emitter, x1: Expr, x2: Expr, *, adj_x1: bool, adj_x2: bool) -> Expr:
    """`shortening` makes a Gemm of this and a bias."""
    if x1.dtype is DType.INT8 and not out.is_ascend_quantized:
        x1, x2 = cast(x1, DType.INT32), cast(x2, DType.INT32)
    is_gemm = x1.dtype in ALL_FLOATS and out.opset >= 11 and (adj_x1 or adj_x2)
    if is_gemm and x1.rank == x2.rank == 2:
        return out.node("Gemm", x1, x2, transA=adj_x1, transB=adj_x2)
    return out.node(
        "MatMul", matrix_transposed(x1) if adj_x1 else x1, matrix_transposed(x2) if adj_x2 else x2
    )


@exports("BatchMatMulV2")
def _batch_mat_mul_v2(out: Emitter, *_: Expr | None, **__: Any) -> Expr:
    """Its alias has no bias and no i8, which its body sees to."""
    raise NoExport


@exports("MatMul")
def _mat_mul(
    out: Emitter,
    x1: Expr,
    x2: Expr,
    bias: Expr | None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
) -> Expr:
    require(bias is not None and x1.dtype in ALL_FLOATS and bias.dtype is x1.dtype)
    require(bias is not None and bias.rank < 2)
    return out.node("Gemm", x1, x2, bias, transA=transpose_x1, transB=transpose_x2)


@exports("GEMM")
def _gemm(
    out: Emitter,
    a: Expr,
    b: Expr,
    c: Expr,
    alpha: Expr,
    beta: Expr,
    *,
    transpose_a: bool,
    transpose_b: bool,
) -> Expr:
    """A Gemm does not read a `c` that it scales by 0."""
    require(a.dtype in ALL_FLOATS and c.dtype is a.dtype and c.rank <= 2)
    factors = {"alpha": out.numbers(alpha, "alpha")[0], "beta": out.numbers(beta, "beta")[0]}
    require(factors["beta"])
    return out.node("Gemm", a, b, c, transA=transpose_a, transB=transpose_b, **factors)


@exports("Einsum")
def _einsum(out: Emitter, *x: Expr, equation: str, N: int) -> Expr:
    """In ONNX, each ellipsis stands for as many axes."""
    terms = zip(equation.replace(" ", "").partition("->")[0].split(","), x, strict=True)
    hidden = {
        each.rank - len(term) for term, each in terms if "..." in term and each.shape is not None
    }
    # onnxruntime finds no implicit result among capital letters.
    require(len(hidden) < 2 and ("->" in equation or equation == equation.lower()))
    return as_alias(out, "Einsum", *x, equation=equation)


def _with_i32_lengths(operands: Sequence[Expr | None]) -> Sequence[Expr | None]:
    x, w, r, b, lengths, *state = operands
    return x, w, r, b, None if lengths is None else cast(lengths, DType.INT32), *state


@exports("CommonLSTM")
def _lstm(
    out: Emitter, *operands: Expr | None, direction: str, hidden_size: int, **_: Any
) -> Sequence[Expr]:
    given = _with_i32_lengths(operands)
    if not hidden_size and (r := operands[2]) is not None:
        (hidden_size,) = static(r.dims[2:])
    return out.nodes("LSTM", 3, *given, direction=direction, hidden_size=hidden_size)


def _gru_steps(
    x: Expr, w: Any, r: Any, b: Expr | None, state: Expr | None, step: int
) -> list[Expr]:
    """The states of one direction of a GRU with `linear_before_reset`, in the order of its run."""
    biases = (0, 0) if b is None else SplitD(b, split_dim=0, num_split=2)
    if state is None:
        state = BroadcastTo(constant(0, x.dtype), [x.dims[1], r.dims[1]])
    given, states = BatchMatMul(x, w, adj_x2=True) + biases[0], list[Expr]()
    for time in range(*static(x.dims[:1]))[::step]:
        recalled = BatchMatMul(state, r, adj_x2=True) + biases[1]
        new, old = (
            SplitD(v, split_dim=1, num_split=3) for v in (GatherV2(given, time, 0), recalled)
        )
        keep, reset = Sigmoid(new[0] + old[0]), Sigmoid(new[1] + old[1])
        state = (1 - keep) * Tanh(new[2] + reset * old[2]) + keep * state
        states.append(state)
    return states


def _unrolled_gru(x: Expr, by_way: Sequence[Expr | None], direction: str) -> Sequence[Expr]:
    complaint = "GE's parser drops linear_before_reset, and the steps to unroll are not known"
    require(isinstance(x.dims[0], int) and x.dims[0], complaint)
    ys, lasts = list[Expr](), list[Expr]()
    for way, step in enumerate({"forward": [1], "reverse": [-1]}.get(direction, [1, -1])):
        w, r, b, first = (None if each is None else GatherV2(each, way, 0) for each in by_way)
        states = _gru_steps(x, w, r, b, first, step)
        ys.append(Pack(*states[::step], axis=0))
        lasts.append(states[-1])
    return Pack(*ys, axis=1), Pack(*lasts, axis=0)


@exports("CommonGRU")
def _gru(out: Emitter, *operands: Expr | None, **attributes: Any) -> Sequence[Expr]:
    how = {name: attributes[name] for name in ("direction", "hidden_size", "linear_before_reset")}
    x, w, r, b, *rest = _with_i32_lengths(operands)
    if out.target and how["linear_before_reset"] and x is not None and rest[0] is None:
        return _unrolled_gru(x, [w, r, b, rest[1]], how["direction"])
    if (
        not out.target
        and (plain := _without_fixed_gates(out, w, r, b, how["hidden_size"])) is not None
    ):
        return out.nodes("RNN", 2, x, *plain, *rest, **how | {"linear_before_reset": None})
    return out.nodes("GRU", 2, x, w, r, b, *rest, **how)


def _without_fixed_gates(
    out: Emitter, w: Expr | None, r: Expr | None, b: Expr | None, size: int
) -> Sequence[Expr] | None:
    """The weights of the RNN that a GRU stands for, as the reader makes it."""
    if w is None or r is None or b is None or b.type.size is None:
        return None
    ways, zeros = b.dims[0], np.zeros((2 * size, 1))
    halves = already_in_shape(out, b, (ways, 2, 3 * size))
    bias = None if halves is None else _behind(out, halves, np.array(fixed_gates(size)), 2)
    if bias is None:
        return None
    own_w, own_r = _behind(out, w, zeros, 1), _behind(out, r, zeros, 1)
    if own_w is None or own_r is None:
        return None
    return own_w, own_r, reshaped(bias, [ways, 2 * size])


def _behind(out: Emitter, x: Expr, head: NDArray[Any], axis: int) -> Expr | None:
    """The rest of `x`, if it begins along an axis with this constant."""
    value, rest = out.value(x), None
    join = value.made_by("Concat")
    if join and len(join.inputs) == 2 and join.attributes["axis"] == axis:
        value, rest = join.operand, join.inputs[1]
    if value.constant is None or value.dtype not in PLAIN:
        return None
    first, others = np.split(array_of(value.constant), [len(head)], axis)
    if first.shape[axis] != len(head) or (first != head).any() or (rest and others.size):
        return None
    return leaf(rest) if rest else constant(others)
