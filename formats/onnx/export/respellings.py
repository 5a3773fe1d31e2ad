"""FrameworkOps that GE's parser lacks or misreads, respelled. Without a chip, they stay."""

from collections.abc import Callable, Sequence

from ....dialects import ops
from ....dialects.definitions import Expr, constant
from ....dialects.definitions.facts import static
from ....dialects.dtypes import INTEGER_RANGES, DType
from ....dialects.ops.elementwise import cast
from ....dialects.ops.slices import END, sliced
from ..aliases import PAD_MODES
from .emitter import Emitter, require

Body = Callable[[Sequence[Expr]], Sequence[Expr]]
"""Emits a subgraph in place, on these arguments."""


def _shift(out: Emitter, x: Expr, count: Expr, *, direction: str) -> Sequence[Expr]:
    """Of signed integers. A count below 0 or beyond the width shifts all bits out."""
    require(x.dtype in INTEGER_RANGES and -1 in INTEGER_RANGES[x.dtype], "x has no sign")
    powers = [1 << bit for bit in range((x.dtype.bits or 0) - 1)]
    powers += [INTEGER_RANGES[x.dtype].start] if direction == "LEFT" else []
    fits = (count >= 0) & (count < len(powers))
    places = cast(ops.SelectV2(fits, count, 0), DType.INT32)
    factor = ops.GatherV2(constant(powers, x.dtype), places, 0)
    if direction == "LEFT":
        return [ops.SelectV2(fits, x * factor, 0)]
    return [ops.SelectV2(fits, ops.FloorDiv(x, factor), -cast(x < 0, x.dtype))]


def _causal_convolution(
    out: Emitter,
    x: Expr,
    filter: Expr,
    bias: Expr | None = None,
    past: Expr | None = None,
    *,
    activation: str = "none",
) -> Sequence[Expr]:
    """Each channel on its own. The state is the last inputs that the next call needs."""
    require(x.rank == 3 and activation in ("none", "silu", "swish"), "it is no usual one")
    channels, _, size = static(filter.dims)
    x = (
        ops.PadV3(x, [0, 0, 0, 0, size - 1, 0])
        if past is None
        else ops.ConcatD(past, x, concat_dim=2)
    )
    y = out.node("Conv", x, filter, bias, group=channels, kernel_shape=[size])
    state = sliced(x, 2, 1 - size, END) if size > 1 else sliced(x, 2, 0, 0)
    return y if activation == "none" else y * ops.Sigmoid(y), state


def _scan(
    out: Emitter,
    *operands: Expr,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> Sequence[Expr]:
    """Unrolled."""
    count = len(operands) - num_scan_inputs
    states, scanned, rows = operands[:count], operands[count:], list[Sequence[Expr]]()

    def entry(values: Sequence[int], index: int) -> int:
        return values[index] if values else 0

    length = scanned[0].dims[entry(scan_input_axes, 0)]
    require(isinstance(length, int) and length, "GE's parser has no Scan, and its length is open")
    for step in range(*static([length])):
        slices = [
            ops.GatherV2(
                x, ~step if entry(scan_input_directions, i) else step, entry(scan_input_axes, i)
            )
            for i, x in enumerate(scanned)
        ]
        results = body([*states, *slices])
        states = results[:count]
        rows.append(results[count:])
    columns = [
        ops.Pack(
            *column[:: -1 if entry(scan_output_directions, i) else 1],
            axis=entry(scan_output_axes, i),
        )
        for i, column in enumerate(zip(*rows, strict=True))
    ]
    return [*states, *columns]


def _pad(
    out: Emitter,
    x: Expr,
    pads: Expr,
    filling: Expr | None = None,
    axes: Expr | None = None,
    *,
    mode: str = "constant",
) -> Sequence[Expr]:
    """ONNX cuts before it pads, and GE after."""
    require(mode in PAD_MODES, f"{mode} is no mode")
    if axes is not None:
        places = cast(axes, DType.INT64) % x.rank
        places = ops.ConcatD(places, places + x.rank, concat_dim=0)
        pads = ops.ScatterElements(constant([0] * 2 * x.rank, DType.INT64), places, pads)
    if mode == "constant":
        return [ops.PadV3(x, pads, filling, paddings_contiguous=False)]
    if not (pads.is_constant and min(pads.numbers(), default=0) >= 0):
        x, pads = (
            ops.PadV3(x, ops.Minimum(pads, 0), paddings_contiguous=False),
            ops.Maximum(pads, 0),
        )
    return [ops.PadV3(x, pads, mode=PAD_MODES[mode], paddings_contiguous=False)]


def _slice(
    out: Emitter,
    x: Expr,
    starts: Expr,
    ends: Expr,
    axes: Expr | None = None,
    steps: Expr | None = None,
) -> Sequence[Expr]:
    """Backwards from before an axis, ONNX takes its first element, and GE none."""
    if steps is not None:
        places = ops.Range(0, starts.size, 1) if axes is None else axes
        dims = ops.GatherV2(
            ops.Shape(x, dtype=starts.dtype), places, 0, negative_index_support=True
        )
        starts = ops.SelectV2(steps < 0, ops.Maximum(starts, -dims), starts)
        # Backwards to the largest integer, onnxruntime takes all.
        ends = ops.SelectV2((steps < 0) & (ends >= 2**31 - 1), -dims - 1, ends)
    return [out.node("Slice", x, starts, ends, axes, steps)]


RESPELLINGS: dict[str, tuple[range, Callable[..., Sequence[Expr]]]] = {
    "BitShift": (range(28, 29), _shift),
    "CausalConvWithState": (range(27, 29), _causal_convolution),
    "Pad": (range(11, 29), _pad),
    "Slice": (range(10, 29), _slice),
    "Scan": (range(9, 29), _scan),
}
"""By ONNX's type, with the opsets at which it has this meaning."""
