"""Which values a term can take, as far as trials show."""

from collections import Counter

import numpy as np

from ...runtime.arrays import Array
from .rounding import is_float, unequal

_FEW_VALUES = 4


class Reach:
    """A limit counts only if several trials end at it, as those of a Relu do at 0."""

    def __init__(self) -> None:
        self._lows, self._highs = Counter[float](), Counter[float]()
        self._values: set[float] = set()
        self._has_nan = False
        self._first: Array | None = None
        self._varies: Array | None = None

    def note(self, value: Array) -> None:
        if value.dtype.kind in "Oc" or not value.size:
            return
        if self._first is None or self._varies is None:
            self._first, self._varies = value, np.zeros(value.shape, bool)
        elif value.shape == self._first.shape:
            self._varies |= unequal(value, self._first)
        numbers = value.astype(float) if is_float(value) else value
        numbers = np.unique(numbers[numbers == numbers]).tolist()
        self._has_nan |= bool((value != value).any())
        self._lows.update(numbers[:1])
        self._highs.update(numbers[-1:])
        self._values.update(numbers[: _FEW_VALUES + 1])

    def nearest(self, sample: Array) -> Array:
        """A sample that is within reach."""
        if self._first is None or self._varies is None or not self._values:
            return sample
        with np.errstate(all="ignore"):
            if len(self._values) <= _FEW_VALUES:
                values = np.array([*self._values]).astype(sample.dtype)
                return np.where(np.isin(sample, values), sample, values[0])
            low, high = min(self._lows), max(self._highs)
            moved = np.where(sample < low, low, sample) if self._lows[low] > 1 else sample
            moved = np.where(sample > high, high, moved) if self._highs[high] > 1 else moved
            moved = moved if self._has_nan else np.where(moved == moved, moved, low)
            if sample.shape == self._first.shape:  # As the padding of a packed tensor.
                moved = np.where(self._varies, moved, self._first)
            return moved.astype(sample.dtype)
