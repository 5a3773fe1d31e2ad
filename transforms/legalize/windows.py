"""Cut an average pool whose window is too large for the chip's kernel into smaller ones."""

from itertools import product
from math import gcd, prod

from ...dialects import ops
from ...dialects.ir.node import NodeOp
from ...dialects.targets import Target
from ..rules import require
from .kernel_rules import Candidates, KernelRule, Site

_LONGEST_STRIDE = 63


def _has_large_window(node: NodeOp, target: Target) -> bool:
    if node.kind != "AvgPoolV2" or node.fit is None or target.largest_average_window is None:
        return False
    how = node.fit.attributes
    return not how["global_pooling"] and prod(how["ksize"]) > target.largest_average_window


def _chain_average_pools(site: Site) -> Candidates:
    """AvgPool(x, 32x32 by 32)  =>  AvgPool(AvgPool(x, 8x16 by 8x16), 4x2 by 4x2)"""
    x, how, limit = site.op.operands[0], site.op.attributes, site.target.largest_average_window
    is_padded = how["padding_mode"] == "SAME" or any(how["pads"]) or how["ceil_mode"]
    require(not is_padded and not how["divisor_override"], "its windows are no plain averages")
    # Along an axis with one window, the stride has no say.
    steps = zip(how["ksize"], how["strides"], site.op.results[0].dims, strict=True)
    strides = [size if count == 1 else stride for size, stride, count in steps]
    tiles = product(*[_divisors(gcd(*pair)) for pair in zip(how["ksize"], strides, strict=True)])
    tile = max((each for each in tiles if prod(each) <= (limit or 1)), key=prod)
    require(prod(tile) > 1, "no smaller window divides both its window and its strides")
    inner = ops.AvgPoolV2(x, **{**how, "ksize": tile, "strides": tile})
    ksize, strides = (
        [whole // part for whole, part in zip(sizes, tile, strict=True)]
        for sizes in (how["ksize"], strides)
    )
    yield [ops.AvgPoolV2(inner, **{**how, "ksize": ksize, "strides": strides})]


def _divisors(number: int) -> list[int]:
    return [each for each in range(1, _LONGEST_STRIDE + 1) if number % each == 0]


RULES = (KernelRule(_chain_average_pools, _has_large_window),)
