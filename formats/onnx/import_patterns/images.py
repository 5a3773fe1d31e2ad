"""Convolutions, pools and resizing.

GE's ops are for images of two or three axes, so those of fewer gain leading axes of 1 meanwhile.
"""

from collections.abc import Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Dim, Expr, Ints, constant, expect
from ....dialects.definitions.dims import at_least
from ....dialects.definitions.facts import axes_in, expect_rank, size_of, static
from ....dialects.ops.elementwise import cast
from ....dialects.ops.normalizations import widened
from ....dialects.ops.windows import IMAGE_LAYOUTS, Window
from .registry import ImportContext, imports
from .shapes import shape_of


def _window(
    size: Sequence[Dim], strides: Ints, dilations: Ints, pads: Ints, auto_pad: Any, ceil_mode: int
) -> Window:
    count = len(size)
    expect(1 <= count <= 3, "GE has no op for such images")
    expect(auto_pad in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"), f"{auto_pad} is no mode")
    expect(auto_pad == "NOTSET" or not (any(pads) or ceil_mode), "auto_pad stands alone")
    ones, mode = (1,) * count, "NOTSET" if auto_pad == "VALID" else auto_pad
    window = Window(
        tuple(size), strides or ones, dilations or ones, pads or (0, 0) * count, mode, ceil_mode > 0
    )
    window.check()
    leaves_gaps = any(
        step > 2 and not at_least(length + 1 - step, 0)
        for length, step in zip(size, window.strides, strict=True)
    )
    expect(mode == "NOTSET" or not leaves_gaps, "onnxruntime's SAME padding may be negative here")
    return window


class _GeWindow:
    """A window as GE's op for images of so many axes takes it."""

    def __init__(self, window: Window, count: int = 2) -> None:
        self.count = max(count, len(window.size))
        self._added = range(2, 2 + self.count - len(window.size))
        pads = [0, 0] * len(self._added) + [pad for pair in window.pad_pairs for pad in pair]
        self.attributes: dict[str, Any] = {
            "strides": self.for_all_axes(window.strides),
            "pads": static(pads),
            "data_format": IMAGE_LAYOUTS[self.count][0],
        }

    def for_all_axes(self, values: Sequence[Dim], neutral: int = 1) -> list[Dim]:
        return [*[neutral] * (2 + len(self._added)), *values]

    def unsqueezed(self, x: Expr) -> Expr:
        return ops.Unsqueeze(x, axes=self._added) if self._added else x

    def squeezed(self, x: Expr) -> Expr:
        return ops.Squeeze(x, axis=self._added) if self._added else x


def _filter_size(filter: Expr, kernel_shape: Ints) -> Sequence[Dim]:
    return kernel_shape or filter.dims[2:]


@imports("Conv")
def _convolution(
    context: ImportContext,
    x: Expr,
    filter: Expr,
    bias: Expr | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: Ints = (),
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
) -> Expr:
    window = _window(_filter_size(filter, kernel_shape), strides, dilations, pads, auto_pad, 0)
    ge = _GeWindow(window)
    result = (ops.Conv2D if ge.count == 2 else ops.Conv3D)(
        *(ge.unsqueezed(x), ge.unsqueezed(filter), bias),
        **ge.attributes,
        dilations=ge.for_all_axes(window.dilations),
        groups=group,
        auto_pad=None if window.auto_pad == "NOTSET" else auto_pad,
    )
    return ge.squeezed(result)


@imports("ConvTranspose")
def _transposed_convolution(
    context: ImportContext,
    x: Expr,
    filter: Expr,
    bias: Expr | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: Ints = (),
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
) -> Expr:
    """`output_shape` and SAME padding become the pads that they stand for."""
    window = _window(_filter_size(filter, kernel_shape), strides, dilations, pads, auto_pad, 0)
    count = len(window.size)
    extras: Sequence[Dim] = output_padding or (0,) * count
    expect(len(extras) == count and len(output_shape) in (0, count), "it is for other images")
    if output_shape or window.auto_pad != "NOTSET":
        expect(context.opset >= 11, "ONNX put an odd pad on the other side then")
        image = expect_rank(x, count + 2, "x")[2:]
        wanted = output_shape or [d * step for d, step in zip(image, window.strides, strict=True)]
        parts = zip(window.covered(image), extras, wanted, strict=True)
        totals = static([length + extra - dim for length, extra, dim in parts])
        expect(output_shape or min(totals) >= 0, "runtimes disagree on strides beyond the filter")
        side = "SAME_UPPER" if auto_pad == "SAME_UPPER" else "SAME_LOWER"
        window = window._replace(auto_pad=side).padded_by(totals)
        extras = [extra - min(total, 0) for extra, total in zip(extras, totals, strict=True)]
    ge = _GeWindow(window)
    result = (ops.Conv2DTranspose if ge.count == 2 else ops.Conv3DTranspose)(
        *([0] * (ge.count + 2), ge.unsqueezed(x), ge.unsqueezed(filter), bias),
        **ge.attributes,
        dilations=ge.for_all_axes(window.dilations),
        groups=group,
        output_padding=ge.for_all_axes(extras, neutral=0),
    )
    return ge.squeezed(result)


def _pool_padding(x: Expr, window: Window) -> tuple[Window, str]:
    """GE's SAME is ONNX's SAME_UPPER."""
    if window.auto_pad == "NOTSET":
        return window, "CALCULATED"
    expect(set(window.dilations) == {1}, "runtimes disagree on SAME padding with dilations")
    if window.auto_pad == "SAME_UPPER":
        return window, "SAME"
    return window.explicit(expect_rank(x, len(window.size) + 2, "x")[2:]), "CALCULATED"


@imports("MaxPool")
def _max_pool(
    context: ImportContext,
    x: Expr,
    *,
    auto_pad: str,
    kernel_shape: Ints,
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    ceil_mode: int = 0,
    storage_order: int = 0,
) -> Expr:
    """Only the op for three axes has dilations. `storage_order` is for the second output."""
    window = _window(kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    window, padding = _pool_padding(x, window)
    ge = _GeWindow(window, 2 if set(window.dilations) == {1} else 3)
    how = {**ge.attributes, "ksize": ge.for_all_axes(kernel_shape), "ceil_mode": ceil_mode}
    if ge.count == 2:
        return ge.squeezed(ops.MaxPoolV3(ge.unsqueezed(x), **how, padding_mode=padding))
    dilation = ge.for_all_axes(window.dilations)
    return ge.squeezed(ops.MaxPool3D(ge.unsqueezed(x), **how, padding=padding, dilation=dilation))


@imports("AveragePool", since=7)
def _average_pool(
    context: ImportContext,
    x: Expr,
    *,
    auto_pad: str,
    kernel_shape: Ints,
    count_include_pad: int,
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    ceil_mode: int = 0,
) -> Expr:
    """AvgPoolV2 would keep a last window that starts behind the image, unlike AvgPool3D."""
    expect(set(dilations) <= {1}, "GE's averages have no dilations")
    window = _window(kernel_shape, strides, (), pads, auto_pad, ceil_mode)
    window, padding = _pool_padding(x, window)
    parts = zip(kernel_shape, window.strides, window.pad_pairs, strict=True)
    may_overshoot = ceil_mode and any(size < step + static(pair)[1] for size, step, pair in parts)
    ge = _GeWindow(window, 3 if may_overshoot else 2)
    how = {**ge.attributes, "ksize": ge.for_all_axes(kernel_shape), "ceil_mode": ceil_mode}
    if ge.count == 2:
        how |= {"padding_mode": padding, "exclusive": not count_include_pad}
        return ge.squeezed(ops.AvgPoolV2(ge.unsqueezed(x), **how))
    how |= {"padding": "SAME"} if padding == "SAME" else {}
    return ge.squeezed(ops.AvgPool3D(ge.unsqueezed(x), **how, count_include_pad=count_include_pad))


@imports("LpPool", since=2)
def _lp_pool(
    context: ImportContext,
    x: Expr,
    *,
    auto_pad: str,
    kernel_shape: Ints,
    p: int,
    strides: Ints = (),
    pads: Ints = (),
) -> Expr:
    expect(p > 0, "p must be positive")
    how: dict[str, Any] = {"kernel_shape": kernel_shape, "strides": strides, "pads": pads}
    mean = _average_pool(
        context, ops.Abs(widened(x)) ** p, auto_pad=auto_pad, count_include_pad=1, **how
    )
    return cast((mean * size_of(kernel_shape)) ** (1 / p), x.dtype)


@imports("GlobalMaxPool")
def _global_max_pool(context: ImportContext, x: Expr) -> Expr:
    return ops.ReduceMax(x, range(2, x.rank), keep_dims=True)


@imports("GlobalLpPool", since=2)
def _global_lp_pool(context: ImportContext, x: Expr, *, p: int) -> Expr:
    return ops.GlobalLpPool(x, p=p)


@imports("LRN")
def _local_response_norm(
    context: ImportContext, x: Expr, *, size: int, alpha: float, beta: float, bias: float
) -> Expr:
    """GE's op goes by the layout of its input. No other op of an ONNX model may meet a layout."""
    expect(size > 0 and size % 2 and x.rank == 4, "GE's window is centred, on images of two axes")
    images = ops.Identity(x)
    images.layout = "NCHW"
    result = ops.LRN(images, depth_radius=size // 2, bias=bias, alpha=alpha / size, beta=beta)
    result.layout = "ND"
    return result


@imports("Upsample", since=7)
def _upsample(
    context: ImportContext,
    x: Expr,
    given: Expr | None = None,
    *,
    mode: str,
    scales: Sequence[float] = (),
) -> Expr:
    how = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor", "mode": mode}
    return ops.Resize(x, scales=scales if given is None else given, **how)


@imports("Resize", since=10)
def _first_resize(
    context: ImportContext, x: Expr, scales: Expr | None = None, *, mode: str
) -> Expr:
    expect(context.opset == 10, "it is the later op")
    is_clear = mode != "nearest" or (scales is not None and min(scales.numbers(), default=1) >= 1)
    expect(is_clear, "this opset does not say how to round when shrinking")
    return _upsample(context, x, scales, mode=mode)


@imports("Resize", since=11)
def _resize(
    context: ImportContext,
    x: Expr,
    roi: Expr | None = None,
    scales: Expr | None = None,
    sizes: Expr | None = None,
    *,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    extrapolation_value: float,
    mode: str,
    nearest_mode: str,
    axes: Ints = (),
) -> Expr:
    if axes and (chosen := axes_in(x.rank, axes)) != tuple(range(x.rank)):
        expect(coordinate_transformation_mode != "tf_crop_and_resize", "its roi is for some axes")
        if sizes is None and scales is not None:
            scales = _for_all_axes(scales, chosen, constant([1.0] * x.rank))
        elif sizes is not None:
            sizes = _for_all_axes(sizes, chosen, shape_of(x))
    return ops.Resize(
        *(x, roi, scales, sizes),
        coordinate_transformation_mode=coordinate_transformation_mode,
        cubic_coeff_a=cubic_coeff_a,
        exclude_outside=exclude_outside,
        extrapolation_value=extrapolation_value,
        mode=mode,
        nearest_mode=nearest_mode,
    )


def _for_all_axes(given: Expr, axes: Ints, others: Expr) -> Expr:
    expect(given.shape == (len(axes),), "it needs an entry for each of its axes")
    by_axis = dict(enumerate(others.values())) | dict(zip(axes, given.values(), strict=True))
    known = constant([*by_axis.values()], given.dtype)
    return ops.ScatterElements(others, axes, given) if known.is_symbolic else known


@imports("GridSample")
def _grid_sample(
    context: ImportContext, x: Expr, grid: Expr, *, mode: str, padding_mode: str, align_corners: int
) -> Expr:
    how = {"padding_mode": padding_mode, "align_corners": align_corners != 0}
    named = "bilinear" if mode == "linear" else mode
    return ops.GridSampler2D(x, grid, interpolation_mode=named, **how)
