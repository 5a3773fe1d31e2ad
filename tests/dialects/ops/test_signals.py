"""The forms of STFT that ONNX lacks, against NumPy's FFT."""

import numpy as np
import pytest
from op_checks import assert_gives, assert_refuses, floats

from xdsl_ge.dialects import ops

X, REAL = floats(20).astype(float), {"return_complex": False}


@pytest.mark.parametrize("window", [None, np.arange(1.0, 6)])
def test_a_short_window_is_centered(window):
    padded = np.pad(np.ones(5) if window is None else window, (1, 2))
    frames = np.lib.stride_tricks.sliding_window_view(X, 8)[::2]
    spectra = np.fft.rfft(frames * padded, norm="ortho").T
    expected = np.stack([spectra.real, spectra.imag], -1)
    assert_gives(expected, ops.STFT, X, window, n_fft=8, win_length=5, normalized=True, **REAL)


def test_what_is_refused():
    assert_refuses("complex", ops.STFT, X, n_fft=8)
    assert_refuses("does not fit", ops.STFT, X, n_fft=21, **REAL)
    assert_refuses("positive hop", ops.STFT, X, n_fft=3, **REAL)
