"""Fourier transforms of signals."""

from __future__ import annotations

import math

from ..definitions import Expr, composite, expect
from ..definitions.dims import at_least, maximum
from ..definitions.facts import expect_dtype, same_dtype, same_shape
from ..dtypes import DType
from .arithmetic import scaled
from .elementwise import cast
from .functions import Cos, Sin
from .indexing import GatherV2
from .joins import Pack
from .shapes import Range, Unsqueeze, reshaped, transposed
from .slices import sliced


def _waves(length: int, bins: int, dtype: DType) -> Expr:
    """For each sample a row, with the real and the imaginary factor of each bin."""
    # Whole turns go first, while the numbers are exact.
    steps = Unsqueeze(Range(0, length, 1), axes=[1]) * Range(0, bins, 1) % length
    angles = cast(steps, dtype) * (-2 * math.pi / length)
    return reshaped(Pack(Cos(angles), Sin(angles), axis=2), [length, 2 * bins])


@composite
def STFT(
    x: Expr,
    window: Expr | None = None,
    *,
    hop_length: int = 0,
    win_length: int = 0,
    normalized: bool = False,
    onesided: bool = True,
    return_complex: bool = True,
    n_fft: int,
) -> Expr:
    """PyTorch's `stft` of real signals, not centered. The last axes are bins, frames and 2."""
    expect(not return_complex, "only the form without complex numbers is defined")
    expect_dtype(x, frozenset({DType.FLOAT, DType.DOUBLE}), "f32 or f64")
    expect(x.rank in (1, 2), f"x must have 1 or 2 dims, not {x.rank}")
    hop, width = hop_length or n_fft // 4, win_length or n_fft
    expect(hop > 0 and 0 < width <= n_fft, "it needs a positive hop, and a window within n_fft")
    *batch, length = x.dims
    expect(not at_least(n_fft - 1, length), f"a frame of {n_fft} does not fit a dim of {length}")
    count = maximum(length - n_fft, 0) // hop + 1
    bins = n_fft // 2 + 1 if onesided else n_fft
    before = (n_fft - width) // 2
    waves = _waves(n_fft, bins, x.dtype)
    if width < n_fft:
        waves = sliced(waves, 0, before, before + width)
    if window is not None:
        same_dtype(x, window)
        same_shape(window, x.with_shape([width]))
        waves = waves * Unsqueeze(window, axes=[1])
    places = Unsqueeze(Range(0, count, 1) * hop, axes=[1]) + Range(before, before + width, 1)
    y = GatherV2(x, places, len(batch)) @ scaled(waves, n_fft**-0.5 if normalized else 1)
    y = reshaped(y, [*batch, count, bins, 2])
    return transposed(y, [0, 2, 1, 3] if batch else [1, 0, 2])
