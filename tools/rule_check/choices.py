"""Random shapes, attributes and elements, of the kinds that ops accept and rules get wrong."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...dialects.definitions.signatures import REQUIRED, AttributeDefinition
from ...dialects.dtypes import DType
from ...dialects.ir.layouts import Shape
from ...interpreters.check.sampling.samples import Kind, sample
from ...interpreters.runtime.arrays import Array, numpy_dtype

DTYPES = (
    *(DType.FLOAT, DType.FLOAT, DType.FLOAT, DType.FLOAT, DType.FLOAT16, DType.DOUBLE),
    *(DType.INT32, DType.INT32, DType.INT64, DType.UINT8, DType.BOOL),
)

_CONSTANT_FILLS = (*Kind, *[Kind.ORDINARY, Kind.POSITIVE] * 3, 0, 0, 0, 1, 1, 1, -1, 2)
_LONG_DIMS = (7, 9, 16, 17, 33, 70)
_NUMBERS = (0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 6.0, 1e-5, 1e-3)


class TensorChoice(NamedTuple):
    shape: Shape
    fill: Kind | int | None
    """How a constant is filled. None for an input."""
    seed: int
    dtype: DType | None
    """None for the element type of the instance."""


def elements(shape: Shape, dtype: DType, fill: Kind | int, seed: int) -> Array:
    if isinstance(fill, int):
        return np.full(shape, fill).astype(numpy_dtype(dtype))
    return sample(fill, numpy_dtype(dtype), shape, seed, seed % 2, _NUMBERS)


class Chooser:
    """Each choice is made beside the shapes of the op's other operands."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng

    def tensor(self, beside: Sequence[Shape], is_constant: bool) -> TensorChoice:
        rng = self._rng
        fill = rng.choice(_CONSTANT_FILLS) if is_constant else None
        dtype = DType.BOOL if rng.random() < 0.1 else None
        return TensorChoice(self._shape(beside), fill, rng.getrandbits(32), dtype)

    def _dims(self, rank: int) -> Shape:
        rng = self._rng
        dims: list[int] = rng.choices((1, 2, 3, 4), (2, 5, 3, 3), k=rank)
        if rank and rng.random() < 0.2:
            dims[rng.randrange(rank)] = rng.choice(_LONG_DIMS)
        return tuple(dims)

    def _shape(self, beside: Sequence[Shape]) -> Shape:
        rng = self._rng
        if not beside:
            return self._dims(rng.choice((0, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5)))
        other = rng.choice(beside)
        tail, axis = other[rng.randint(0, len(other)) :], rng.randrange(len(other) or 1)
        one_axis = tuple(dim if index == axis else 1 for index, dim in enumerate(other))
        return rng.choice(
            [
                *(other, other, (), tail, other[-1:], other[1:2], other[:1]),
                *(one_axis, one_axis[axis:], self._dims(len(other)), self._dims(len(other))),
                tuple(rng.choice((dim, 1)) for dim in other),
                (*other[:axis], *self._dims(1), *other[axis + 1 :]),
                (*other[-1:], *self._dims(1)),
                (*self._dims(1), *other),
                (*other[1:2], *[rng.choice((1, 2)) for _ in other[1:]]),  # A small filter.
            ]
        )

    def attribute(self, attribute: AttributeDefinition, beside: Sequence[Shape], among: int) -> Any:
        """Among many attributes, most keep their defaults, or the op would seldom accept them."""
        rng, kind = self._rng, attribute.kind
        if attribute.name == "groups" and len(beside) > 1 and min(map(len, beside[:2])) > 1:
            channels, per_group = (
                rng.choice((shape[1], shape[1], shape[-1])) for shape in beside[:2]
            )
            return max(channels // per_group, 1)
        if attribute.default is not REQUIRED and rng.random() > 1 / max(among, 1.5):
            return attribute.default
        if attribute.choices:
            return rng.choice(attribute.choices)
        if kind == "ListInt":
            return self.integers(attribute.name, beside)
        options: dict[str, Sequence[Any]] = {
            "Int": (0, 1, 1, 2, 2, 3, -1, -1, -2),
            "Float": _NUMBERS,
            "Bool": (False, True),
            "Type": DTYPES,
            "String": ("NCHW", "NHWC", "SAME", "VALID"),
            "ListListInt": [[self._dims(2) for _ in (beside or [()])[0]]],
        }
        return rng.choice(options.get(kind, [None]))

    def number(self) -> float:
        return self._rng.choice(_NUMBERS)

    def integers(self, name: str, beside: Sequence[Shape]) -> Any:
        """Axes, sizes or indices. The name of the port or attribute says which are likely."""
        rng, shape = self._rng, (beside or [()])[0]
        rank = len(shape)
        axes = rng.sample(range(rank), rank)
        some = [axis - rank * rng.randint(0, 1) for axis in axes[: rng.randint(0, rank)]]
        small = [rng.choice((0, 0, 1, 2)) for _ in range(2 * rank)]
        window = [1] * rank
        for axis in rng.choice((range(2, rank), range(1, rank - 1), ())):
            window[axis] = rng.randint(1, 2)
        pads = rng.choice((small[4:], [0] * 4 + small[4:], [0, 0, *small[4:], 0, 0], small))
        by_name: dict[str, list[Any]] = {
            "perm": [axes, axes, sorted(axes), sorted(axes)[:-2] + sorted(axes)[-2:][::-1]],
            "ax": [some, some, some[:1], [-1], *some[:1], *some[:1]],
            "dim": [*some[:1], *some[:1], self._regrouped(shape)],
            "shape": [self._regrouped(shape), list(shape), [*self._dims(1), *shape]],
            "pad": [pads, pads, small[:4], [pads[i : i + 2] for i in range(0, len(pads), 2)]],
            "strides": [window, window, [1], [2], [-1]],
            "dilations": [window],
            "ksize": [window],
            "begin": [small[:1], small[:rank], [-1]],
            "end": [[2], [-1], [2**63 - 1], list(shape)],
        }
        likely = next((found for part, found in by_name.items() if part in name and found), None)
        others = [small[:rank], small[:1], small[:2], list(self._dims(rank)), [1] * rank, 0, 1]
        return rng.choice(likely if likely and rng.random() < 0.9 else [*others, list(shape)])

    def _regrouped(self, shape: Shape) -> list[int]:
        """Another shape of the same size: dims of 1 come and go, and others join or part."""
        rng, dims = self._rng, list(shape)
        if rng.random() < 0.5:
            dims = [dim for dim in dims if dim != 1 or rng.random() < 0.3]
        at = rng.randint(0, len(dims))
        match rng.randrange(5):
            case 0:
                dims[at : at + 2] = [math.prod(dims[at : at + 2])]
            case 1:
                dims[at:] = [-1]
            case 2:
                dims = [part for dim in dims for part in ((2, 2) if dim == 4 else (dim,))]
            case 3:
                dims.insert(at, 1)
            case _:
                pass
        return dims
