"""Masks and caches like those of real use. On random ones, rounding alone may change all results.

No pass shares this code.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..runtime.arrays import Array
from .sampling.rounding import is_float
from .trace import Input

_Values = Mapping[str, Any]


class LikelyInputs:
    def __init__(
        self, inputs: Sequence[Input], given: _Values, model: Callable[[_Values], _Values]
    ) -> None:
        self._given, self._model = given, model
        self._indices = {each.name for each in inputs if each.index_limit is not None}

    def padded_on_right(self, values: _Values) -> _Values:
        """Each position then has something to attend to, so that its results mean something."""
        values = self._with_masks(self._with_real_caches(values), slice(-1, None))
        for name, x in self._given.items():
            if "mask" in name.lower() and x.ndim == 2 and x.size and x.max() == 1:
                values[name] = x if x[:, 0].all() else np.sort(x)[:, ::-1].copy()
        return values

    def padded_on_left(self, values: _Values) -> _Values:
        return self._with_masks({**values, **self._given}, slice(-1))

    def _with_masks(self, values: _Values, hidden: slice, rows: slice = slice(1)) -> dict[str, Any]:
        masks: dict[str, Array] = {}
        for name, x in values.items():
            is_flags = x.dtype.kind in "iub" and name not in self._indices
            if (is_flags or "mask" in name.lower()) and x.ndim > 1 and name not in self._given:
                masks[name] = np.ones_like(x)
                masks[name][rows, ..., hidden] = x.shape[-1] == 1
        return {**values, **masks}

    def _with_real_caches(self, values: _Values) -> _Values:
        """Each is filled with what the model appends to it while the mask hides all that it has."""
        free = {n: x for n, x in values.items() if n not in self._given and x.ndim > 2 and x.size}
        caches = [*_caches(free, self._model(values))] if free else []
        if not caches:
            return values
        name, _, axis = caches[0]
        hiding = self._with_masks(values, slice(values[name].shape[axis]), slice(None))
        outputs, values = self._model(hiding), dict(values)
        for name, output, axis in caches:
            old, y = values[name].shape[axis], outputs[output]
            values[name] = y.take(old + np.arange(old) % (y.shape[axis] - old), axis)
        return values


def _caches(inputs: _Values, outputs: _Values) -> Iterator[tuple[str, str, int]]:
    """The inputs that an output continues, each with that output and the axis that grows."""
    arrays = {name: y for name, y in outputs.items() if getattr(y, "size", 0)}
    by_start = {y.flat[0]: name for name, y in arrays.items() if is_float(y)}
    for name, x in inputs.items():
        if (output := by_start.get(x.flat[0])) is not None and x.ndim == (y := arrays[output]).ndim:
            axes = [axis for axis in range(x.ndim) if y.shape[axis] != x.shape[axis]]
            if len(axes) == 1 and np.array_equal(y[tuple(map(slice, x.shape))], x):
                yield name, output, axes[0]
