"""Fold a Pad into the pads of a convolution or a pool."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...dialects import ops
from ...dialects.definitions import Application, Definition, Expr
from ...dialects.definitions.expressions import Result
from ...dialects.ir.node import producer
from ...dialects.ops.convolutions import Convolve
from ...dialects.ops.pads import pad_pairs
from ...dialects.ops.pooling import PoolAverage, PoolMaximum
from ...dialects.ops.shapes import reshaped
from ...dialects.ops.windows import image_layout
from ..rules import RulePass, exact_but_for_zero_signs, require
from ..rules.clusters import FitTest, is_a, node_satisfies
from .layers import expect_zero_pads, format_for, is_convolution
from .links import Link, inputs_of, link_rule, one_of

_is_pad = is_a(ops.PadV3)
_is_rectifier = one_of([ops.Relu, ops.Relu6])

_MAX_PAD = 255
"""The most that GE's convolutions take."""


class _Padded:
    """A Pad in front of a window that slides over images."""

    def __init__(self, link: Link, sliding: Definition[Any]) -> None:
        require(link.port == 0, "it pads no image")
        pad, self.window = _primitive(link.first, ops.PadV3), _primitive(link.last, sliding)
        x, amounts, value = cast(tuple[Expr, Expr, Expr | None], pad.operands)
        require(pad.attributes["mode"] == "constant", "it does not pad with a constant")
        self.value = 0 if value is None else value.number()
        how = self.window.attributes
        require(how["auto_pad"] == "NOTSET", "its own pads depend on unknown dims")
        require(not how.get("ceil_mode"), "its last window may hang over the pads")

        count = len(how["strides"])
        self.layout = image_layout(link.taken, count, link.last.attributes["data_format"])
        pairs = pad_pairs(amounts.numbers(), pad.attributes["paddings_contiguous"])
        left = {axis: pair for axis, pair in enumerate(pairs) if any(pair)}
        image_axes = [axis for axis, name in enumerate(self.layout) if name not in "NC"]
        dims = list(link.taken.dims)
        self.pads: list[int] = []
        """A pair for each of the image's axes: the Pad's and the window's own together."""
        for axis, own in zip(image_axes, pad_pairs(how["pads"], False), strict=True):
            added = left.pop(cast(int, link.source_axis(axis)), (0, 0))
            require(min(added) >= 0, "it cuts the image")
            self.pads += [own[0] + added[0], own[1] + added[1]]
            dims[axis] -= sum(added)
        require(not left, "it pads another axis than the image's")
        names_dims = any(move.definition is ops.Reshape for move in link.moves)
        self.images = _reshaped_alike(link, x, dims) if names_dims else link.moved(x)

    def for_all_axes(self, name: str) -> list[int]:
        values = iter(self.window.attributes[name])
        return [1 if axis in "NC" else next(values) for axis in self.layout]

    def pooled(self, flat: Definition[Expr], deep: Definition[Expr], **attributes: Any) -> Expr:
        require(set(self.window.attributes["dilations"]) == {1}, "its window has gaps")
        return (flat if len(self.layout) == 4 else deep)(
            self.images,
            ksize=self.for_all_axes("size"),
            strides=self.for_all_axes("strides"),
            pads=self.pads,
            **format_for(self.images, self.layout),
            **attributes,
        )


def _reshaped_alike(link: Link, x: Expr, dims: Sequence[Any]) -> Expr:
    require(len(link.moves) == 1, "the padded image is reshaped and moved again")
    return reshaped(x, dims)


def _primitive(op: Application, wanted: Definition[Any]) -> Application:
    """The primitive that does an op's work, behind the transposes and casts of its body."""
    while op.definition is not wanted:
        inner = op.expansion[0] if op.definition.form == "composite" else op.operands[0]
        require(isinstance(inner, Result), "it has no sliding window")
        op = cast(Result, inner).application
    return op


def _slides(pool: Definition[Any]) -> FitTest:
    return lambda fit: fit.definition.options.get("pools_by") is pool


@link_rule(_is_pad, is_convolution)
def pad_into_convolution(link: Link) -> Expr:
    """Conv2D(Pad(x, p), w)  =>  Conv2D(x, w, pads=p)"""
    expect_zero_pads(op := link.last)
    padded = _Padded(link, Convolve)
    require(padded.value == 0, "it does not pad with zeros")
    require(max(padded.pads) <= _MAX_PAD, f"GE's convolutions pad by at most {_MAX_PAD}")
    attributes = {k: v for k, v in op.attributes.items() if k not in ("padding", "auto_pad")}
    attributes |= format_for(padded.images, padded.layout)
    return op.definition(**inputs_of(op) | attributes | {"x": padded.images, "pads": padded.pads})


@exact_but_for_zero_signs
@link_rule(_is_pad, _slides(PoolMaximum))
def pad_into_max_pool(link: Link) -> Expr:
    """MaxPool(Pad(x, p))  =>  MaxPoolV3(x, pads=p)

    A pool ignores its pads, which is the same if no element is less than the Pad's value.
    """
    padded = _Padded(link, PoolMaximum)
    is_rectified = node_satisfies(producer(link.nodes[0].inputs[0]), _is_rectifier)
    least = 0 if is_rectified else float("-inf")
    require(padded.value <= least, "the value that it pads with may be the largest")
    how = {"padding": "CALCULATED"} if len(padded.layout) == 5 else {}
    return padded.pooled(ops.MaxPoolV3, ops.MaxPool3D, **how)


@link_rule(_is_pad, _slides(PoolAverage))
def pad_into_average_pool(link: Link) -> Expr:
    """AvgPool(Pad(x, p))  =>  AvgPoolV2(x, pads=p)

    The zeros count, so the pool's own pads must too.
    """
    padded = _Padded(link, PoolAverage)
    own = padded.window.attributes
    require(padded.value == 0, "it does not pad with zeros")
    require(own["count_include_pad"] or not any(own["pads"]), "its own pads do not count")
    how = {"exclusive": False} if len(padded.layout) == 4 else {"count_include_pad": True}
    divisor = link.last.attributes.get("divisor_override", 0)
    return padded.pooled(ops.AvgPoolV2, ops.AvgPool3D, divisor_override=divisor, **how)


@dataclass(frozen=True)
class FoldPads(RulePass):
    """Fold a Pad into the convolution or the pool behind it, where that reads the same values.

        x -> Pad(1) -> Conv2D(pads = 0)    =>    x -> Conv2D(pads = 1)

    Reshapes and transposes that keep the image's axes may stand between. A convolution takes up to
    255 zeros a side. A max pool takes -inf, or zeros behind a Relu, and an average pool takes
    zeros. A pool's pads must stay below its window, without `ceil_mode` or dilation.
    """

    name = "fold-pads"
    rules = (pad_into_convolution, pad_into_max_pool, pad_into_average_pool)
