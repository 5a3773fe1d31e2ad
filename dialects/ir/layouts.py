"""Each layout, described once as resizes, reshapes and transposes.

The verifier takes shapes from these steps, the interpreter runs them, and the lowering emits them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from xdsl.utils.exceptions import VerifyException

from .types import TensorType

Shape = tuple[int, ...]

PLAIN_LAYOUTS = frozenset({"NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC"})
"""Layouts that spell their axes."""

UNPACKED_LAYOUTS = PLAIN_LAYOUTS | {"ND"}

ROWS = 16
"""The height of a fractal block. Its width, C0, is the last dim of the packed shape."""


class Step(NamedTuple):
    """One move of data. A resize pads with zeros or crops, at the end of each axis."""

    kind: Literal["resize", "reshape", "transpose"]
    before: Shape
    after: Shape
    perm: Shape = ()

    def inverse(self) -> Step:
        return Step(self.kind, self.after, self.before, inverse_perm(self.perm))


def is_plain(layout: str) -> bool:
    return layout in UNPACKED_LAYOUTS


def inverse_perm(perm: Shape) -> Shape:
    return tuple(sorted(range(len(perm)), key=perm.__getitem__))


def permute(items: Shape, perm: Shape) -> Shape:
    return tuple([items[axis] for axis in perm])


@lru_cache(maxsize=256)
def perm_between(source: str, target: str) -> Shape | None:
    """The transpose that turns one plain layout into another."""
    if not {source, target} <= PLAIN_LAYOUTS or len(source) != len(target):
        return None
    return tuple(source.index(axis) for axis in target)


@lru_cache(maxsize=256)
def split_layout(layout: str) -> tuple[str, int]:
    """A layout's name, and its groups: 0 if it gives none."""
    name, _, groups = layout.partition(":")
    return (name, int(groups)) if groups.isdecimal() else (layout, 0)


class _Recipe:
    """Collects steps, leaving out those that do nothing."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.steps: list[Step] = []

    def _add(self, step: Step) -> _Recipe:
        if step.before != step.after or step.perm != tuple(sorted(step.perm)):
            self.steps.append(step)
        self.shape = step.after
        return self

    def resize(self, *shape: int) -> _Recipe:
        return self._add(Step("resize", self.shape, shape))

    def reshape(self, *shape: int) -> _Recipe:
        return self._add(Step("reshape", self.shape, shape))

    def transpose(self, *perm: int) -> _Recipe:
        return self._add(Step("transpose", self.shape, permute(self.shape, perm), perm))

    def block_diagonal(self) -> _Recipe:
        """[..., E, C] to [..., E, E * C], with row e moved right by e * C.

        Rows padded to (E + 1) * C and read back E * C at a time drift right by C each.
        """
        *outer, rows, width = self.shape
        self.resize(*outer, rows, (rows + 1) * width).reshape(*outer, rows * (rows + 1) * width)
        return self.resize(*outer, rows * rows * width).reshape(*outer, rows, rows * width)


def _blocks(size: int, block: int) -> int:
    return -(-size // block)


def _channel_blocks(recipe: _Recipe, c0: int, groups: int) -> None:
    """NCHW to [N, C1, H, W, C0], and NCDHW to [N, D, C1, H, W, C0]."""
    n, c, *space = recipe.shape
    c1 = _blocks(c, c0)
    recipe.resize(n, c1 * c0, *space).reshape(n, c1, c0, *space)
    recipe.transpose(*((0, 1, 3, 4, 2) if len(space) == 2 else (0, 3, 1, 4, 5, 2)))


def _fractal_z(recipe: _Recipe, c0: int, groups: int) -> None:
    """NCHW to [C1 * H * W, N1, 16, C0], and NCDHW to [D * C1 * H * W, N1, 16, C0].

    Runs of groups first merge into block-diagonal filters, which then follow each other.
    """
    (n, c), (h, w) = recipe.shape[:2], recipe.shape[-2:]
    d, filters = math.prod(recipe.shape[2:-2]), 1
    if groups > 1:
        if n % groups:
            raise VerifyException(f"{n} filters do not divide into {groups} groups")
        n //= groups
        run = min(groups, math.lcm(c0 // math.gcd(c, c0), ROWS // math.gcd(n, ROWS)))
        filters = _blocks(groups, run)
        recipe.reshape(groups, n, c, d * h * w).resize(filters * run, n, c, d * h * w)
        recipe.reshape(filters, run, n, c, d * h * w).transpose(0, 2, 4, 1, 3)
        recipe.block_diagonal().transpose(0, 3, 1, 4, 2)
        n, c = run * n, run * c
    n1, c1 = _blocks(n, ROWS), _blocks(c, c0)
    recipe.reshape(filters, n, c, d, h * w).resize(filters, n1 * ROWS, c1 * c0, d, h * w)
    recipe.reshape(filters, n1 * ROWS, c1, c0, d, h * w).transpose(0, 4, 2, 5, 1, 3)
    recipe.reshape(filters * d * c1 * h * w, n1, ROWS, c0)


def _fractal_z_c04(recipe: _Recipe, c0: int, groups: int) -> None:
    """NCHW to [K, N1, 16, C0], where K * C0 holds H * W pixels of four channels."""
    n, c, h, w = recipe.shape
    if c > 4:
        raise VerifyException(f"FRACTAL_Z_C04 holds at most 4 channels, not {c}")
    n1, k = _blocks(n, ROWS), _blocks(4 * h * w, c0)
    recipe.resize(n, 4, h, w).transpose(0, 2, 3, 1).reshape(n, 4 * h * w)
    recipe.resize(n1 * ROWS, k * c0).reshape(n1, ROWS, k, c0).transpose(2, 0, 1, 3)


def _depthwise(recipe: _Recipe, c0: int, groups: int) -> None:
    """NCHW to [C1, H, W, N, C0, C0], with the channels on the diagonal of the last two."""
    n, c, h, w = recipe.shape
    c1 = _blocks(c, c0)
    recipe.resize(n, c1 * c0, h, w).reshape(n, c1, c0, h, w).transpose(1, 3, 4, 0, 2)
    recipe.reshape(c1, h, w, n, c0, 1).block_diagonal()


def _fractal_nz(recipe: _Recipe, c0: int, groups: int) -> None:
    """[..., M, K] to [..., K1, M1, 16, C0]. A vector is one row, as GE's copier reads it."""
    batch = recipe.shape[:-2]
    m, k = math.prod(recipe.shape[-2:-1]), math.prod(recipe.shape[-1:])
    recipe.reshape(*batch, m, k)
    m1, k1, outer = _blocks(m, ROWS), _blocks(k, c0), len(batch)
    recipe.resize(*batch, m1 * ROWS, k1 * c0).reshape(*batch, m1, ROWS, k1, c0)
    recipe.transpose(*range(outer), outer + 2, outer, outer + 1, outer + 3)


class _Packing(NamedTuple):
    starts_from: str | None
    """The plain layout that the description starts from; None for any."""
    describe: Callable[[_Recipe, int, int], None]


PACKED_LAYOUTS = {
    "NC1HWC0": _Packing("NCHW", _channel_blocks),
    "NC1HWC0_C04": _Packing("NCHW", _channel_blocks),
    "NDC1HWC0": _Packing("NCDHW", _channel_blocks),
    "FRACTAL_Z": _Packing("NCHW", _fractal_z),
    "FRACTAL_Z_3D": _Packing("NCDHW", _fractal_z),
    "FRACTAL_Z_C04": _Packing("NCHW", _fractal_z_c04),
    "C1HWNCoC0": _Packing("NCHW", _depthwise),
    "FRACTAL_NZ": _Packing(None, _fractal_nz),
}


def names_its_axes(layout: str) -> bool:
    """Whether a layout places each element by its N, C, H and W, whatever their order was."""
    packing = PACKED_LAYOUTS.get(split_layout(layout)[0])
    return layout in PLAIN_LAYOUTS or (packing is not None and packing.starts_from is not None)


def packing_steps(shape: Shape, source: str, target: str, c0: int, groups: int) -> _Recipe | None:
    """How to pack a plain tensor, or None where no description applies."""
    packing = PACKED_LAYOUTS.get(target)
    if packing is None or c0 < 1 or not is_plain(source):
        return None
    recipe = _Recipe(shape)
    if (source, target, len(shape)) == ("ND", "FRACTAL_Z", 2):
        recipe.reshape(1, 1, *shape)  # A [K, N] matrix is a 1x1 filter.
        source = "HWCN"
    if packing.starts_from is not None:
        perm = perm_between(source, packing.starts_from)
        if perm is None or len(perm) != len(recipe.shape):
            return None
        recipe.transpose(*perm)
    packing.describe(recipe, c0, groups)
    return recipe


def packed_shape(source: TensorType, like: TensorType) -> Shape:
    """The shape of a plain tensor in the layout, and with the C0, of another."""
    shape, (name, groups) = source.shape or (), split_layout(like.layout)
    if (perm := perm_between(source.layout, name)) is not None:
        return permute(shape, perm)
    recipe = packing_steps(shape, source.layout, name, (like.shape or (0,))[-1], groups)
    if recipe is None:
        raise VerifyException(f"no conversion from {source.layout} to {like.layout} is known")
    return recipe.shape


def inverse(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple([step.inverse() for step in reversed(steps)])


@lru_cache(maxsize=16384)
def conversion_steps(
    source: TensorType, target: TensorType, groups: int = 1
) -> tuple[Step, ...] | None:
    """The steps of a TransData, or None where shapes or layouts are not known well enough.

    Raises `VerifyException` if the conversion cannot give the target's shape.
    """
    if source.shape is None or target.shape is None or None in (source.size, target.size):
        return None
    if source == target and groups == 1:
        return ()
    source_name, source_groups = split_layout(source.layout)
    target_name, target_groups = split_layout(target.layout)
    groups = max(groups, source_groups, target_groups)
    perm = perm_between(source_name, target_name)
    if perm is not None and len(perm) == len(source.shape):
        return _checked(_Recipe(source.shape).transpose(*perm), source, target)
    if (source_name, target_name, len(source.shape)) == ("NC1HWC0", "FRACTAL_Z", 5):
        n, c1, h, w, c0 = source.shape
        plain = source.replace((n, c1 * c0, h, w), layout="NCHW")
        unpack, pack = conversion_steps(source, plain), conversion_steps(plain, target)
        return None if unpack is None or pack is None or groups > 1 else unpack + pack
    if source_name in PACKED_LAYOUTS and target_name not in PACKED_LAYOUTS:
        pack = conversion_steps(target, source, groups)
        return None if pack is None else inverse(pack)
    c0 = target.shape[-1] if target.shape else 0
    recipe = packing_steps(source.shape, source_name, target_name, c0, groups)
    return None if recipe is None else _checked(recipe, source, target)


def _checked(recipe: _Recipe, source: TensorType, target: TensorType) -> tuple[Step, ...]:
    if recipe.shape != target.shape:
        raise VerifyException(
            f"<{source.summary}> in {target.layout} has shape {list(recipe.shape)}, "
            f"not {list(target.shape or ())}"
        )
    return tuple(recipe.steps)


# GE's numbers for layouts. Bits 0-7 are the layout, 8-23 its groups, 24-27 its C0.
_LAYOUTS = """
    NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
    DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK LOOKUP_LOOKUPS LOOKUP_KEYS
    LOOKUP_VALUE LOOKUP_OUTPUT LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN
    NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G
    FORMAT_RESERVED ALL
""".split()  # noqa: SIM905

LAYOUT_NAMES = (
    *_LAYOUTS,
    *("NULL", "ND_RNN_BIAS", "FRACTAL_ZN_RNN", "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0"),
)
"""Those that have a number here, and those of later releases."""


def layout_of_code(code: int | None) -> str | None:
    if code is None or code & 0xFF >= len(_LAYOUTS):
        return None
    name, groups = _LAYOUTS[code & 0xFF], code >> 8 & 0xFFFF
    return f"{name}:{groups}" if groups else name


def code_of_layout(layout: str) -> int | None:
    name, groups = split_layout(layout)
    return _LAYOUTS.index(name) | groups << 8 if name in _LAYOUTS else None
