"""Fourier transforms."""

from ....dialects import ops
from ....dialects.definitions import Expr, expect
from ....dialects.definitions.facts import static
from .registry import ImportContext, imports


@imports("STFT")
def _stft(
    context: ImportContext,
    signal: Expr,
    frame_step: Expr,
    window: Expr | None = None,
    frame_length: Expr | None = None,
    *,
    onesided: int,
) -> Expr:
    """GE's op has the bins before the frames. PyTorch exports signals without their last axis."""
    expect(signal.rank > 1 and signal.dims[2:] in ((), (1,)), "the signal may be complex")
    if frame_length is not None:
        length = frame_length.number()
    else:
        (length,) = static([signal.dims[1] if window is None else window.size])
    expect(frame_step.number() > 0, "its frames must advance")
    rows = signal if signal.rank == 2 else ops.Squeeze(signal, axis=[2])
    how = {"hop_length": frame_step.number(), "onesided": bool(onesided), "n_fft": length}
    return ops.Transpose(ops.STFT(rows, window, return_complex=False, **how), [0, 2, 1, 3])
