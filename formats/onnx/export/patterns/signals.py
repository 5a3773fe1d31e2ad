"""Fourier transforms."""

from typing import Any

from .....dialects.definitions import Expr
from .....dialects.ops.shapes import Unsqueeze, transposed
from ..emitter import Emitter, exports, leaf, require


@exports("STFT")
def _stft(
    out: Emitter,
    x: Expr,
    window: Expr | None,
    *,
    hop_length: int,
    win_length: int,
    normalized: bool,
    onesided: bool,
    n_fft: int,
    result: Expr,
    **_: Any,
) -> Expr:
    require(x.rank == 2 and win_length in (0, n_fft) and not normalized)
    signal, perm = Unsqueeze(x, axes=[2]), [0, 2, 1, 3]
    y = out.node("STFT", signal, hop_length or n_fft // 4, window, n_fft, onesided=onesided)
    return transposed(leaf(out.value(y), transposed(result, perm)), perm)
