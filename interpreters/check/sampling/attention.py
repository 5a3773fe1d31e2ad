"""What is promised where a fused attention has come in, which is less than for other ops.

It holds for finite values of a usual size, and for masks that are masks. A query that sees no key
need only give finite numbers. No pass shares these lists.
"""

from collections.abc import Sequence

import numpy as np

from ...runtime.arrays import Array
from ..slices import BackwardSlice, Values
from ..terms import Term
from .rounding import is_float, unequal, wide
from .samples import Kind

USUAL_KINDS = (Kind.ORDINARY, Kind.TIES, Kind.TINY, Kind.NEGATIVE, Kind.POSITIVE, Kind.ZEROS)

_FUSED = ("Attention", "PromptFlashAttention", "IncreFlashAttention", "FusedInferAttentionScore")
_WEIGHTLESS = -2000
"""No score of a sample is this low unless a mask has made it so."""


def brings_attention(slices: Sequence[BackwardSlice]) -> bool:
    first, second = slices
    return any(term.kind in _FUSED and term not in first.steps for term in second.steps)


def as_mask(seen: Array, drawn: Array, seed: int) -> Array:
    """If a run has shown a tensor to be a mask, another pattern of its two states."""
    if seen.dtype.kind in "iu" and seen.size > 1 and np.isin(seen, (0, 1)).all():
        states = np.array([1, 0], seen.dtype)
    elif is_float(seen) and seen.any() and ((seen == 0) | (wide(seen) < _WEIGHTLESS)).all():
        states = np.array([0, seen[seen != 0].max()], seen.dtype)
    else:
        return drawn
    return states[(np.random.default_rng(seed).random(drawn.shape) < 0.4).astype(int)]


def but_for_hidden_rows(first: BackwardSlice, given: Values, ours: Array, theirs: Array) -> Array:
    """`theirs`, with ours for the finite numbers that depend on a query that sees no key."""
    values: dict[Term, Array] = {}
    rng = np.random.default_rng(0)

    def disturbed(term: Term, value: Array) -> Array:
        if term.kind in ("SoftmaxV2", "Attention") and term in first.steps:
            is_hidden = _hidden_rows(term, [values[arg] for arg in first.steps[term]])
            value = np.where(is_hidden, rng.uniform(1, 9, value.shape).astype(value.dtype), value)
        values[term] = value
        return value

    if ours.shape != theirs.shape or not is_float(ours):
        return theirs
    with np.errstate(all="ignore"):
        is_open = unequal(first.compute(given, disturbed), ours)
        return np.where(is_open & np.isfinite(wide(theirs)), ours, theirs)


def _hidden_rows(term: Term, args: Sequence[Array]) -> Array:
    """It broadcasts to the term's value."""
    if term.kind == "SoftmaxV2":
        return np.asarray((wide(args[0]) < _WEIGHTLESS).all(-1, keepdims=True))
    assert term.fit is not None
    layout, is_hidden = term.fit.attributes["layout"], np.zeros((1, 1, 1, 1), bool)
    for each in args[3:]:
        is_hidden = is_hidden | (wide(each) < _WEIGHTLESS if is_float(each) else ~each)
    rows: Array = np.asarray(is_hidden.all(-1, keepdims=True))
    if layout == "BSH":
        return np.asarray(rows.any(1))
    return rows if layout == "BNSD" else rows.swapaxes(1, 2)
