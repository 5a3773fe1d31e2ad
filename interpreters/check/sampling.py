"""Compute terms on random values."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.attributes import DenseAttr
from ...dialects.layouts import Step
from ...dialects.types import TensorType
from .. import kernels
from ..arrays import Array, epsilon, random_array, to_array
from ..kernels.movement import run_steps
from .terms import Term

_NEAR_ZERO, _POSITIVE, _WIDE, _MIRRORED, _TIES = _KINDS_OF_TRIAL = range(5)
_MAX_TRIALS = 30
_CHEAP_ELEMENTS = 2**18
MAX_SAMPLED_ELEMENTS = 2**27
_ULPS = 2
"""NumPy's exp and its kin may round differently in different places of an array."""


def cone(roots: Iterable[Term], is_leaf: Callable[[Term], bool]) -> dict[Term, bool]:
    """What the roots are computed from, arguments first, each with whether it is a leaf."""
    found: dict[Term, bool] = {}
    pending = [(root, False) for root in roots]
    while pending:
        term, is_ready = pending.pop()
        if is_ready:
            found[term] = False
        elif term not in found:
            if is_leaf(term):
                found[term] = True
            else:
                pending += [(term, True), *((arg, False) for arg in term.args)]
    return found


def compute(root: Term, terms: Mapping[Term, bool], leaf_value: Callable[[Term], Array]) -> Array:
    """The value of a root, from its cone. Values are let go once all their users have them."""
    users = Counter(arg for term, is_leaf in terms.items() if not is_leaf for arg in term.args)
    values: dict[Term, Array] = {}
    for term, is_leaf in terms.items():
        if term.type is not None and (term.type.size or 0) > MAX_SAMPLED_ELEMENTS:
            raise InterpretationError(f"{term.origin} is too large to sample")
        if is_leaf:
            values[term] = leaf_value(term)
            continue
        values[term] = _apply(term, [values[arg] for arg in term.args])
        for arg in term.args:
            users[arg] -= 1
            if not users[arg]:
                del values[arg]
    return values[root]


def _apply(term: Term, args: Sequence[Array]) -> Array:
    source = term.source
    try:
        if isinstance(source, DenseAttr):
            return to_array(source)
        if isinstance(source, Step):
            return run_steps([source], args[0])
        assert source is not None
        return kernels.evaluate(source, args)[int(term.head[2])]
    except InterpretationError as error:
        raise InterpretationError(f"{term.origin}: {error}") from None


def constant_value(term: Term) -> Array:
    return compute(term, cone([term], lambda _: False), lambda _: np.empty(0))


def trial_count(leaves: Collection[Term]) -> int:
    """One trial of each kind, and more where they are cheap."""
    if not leaves:
        return 1
    largest = max((leaf.type.size if leaf.type else None) or 1 for leaf in leaves)
    return max(len(_KINDS_OF_TRIAL), min(_MAX_TRIALS, _CHEAP_ELEMENTS // largest))


def sample(type: TensorType | None, seed: Sequence[int], trial: int) -> Array:
    """Trials take turns in their kind of values."""
    if type is None:
        raise InterpretationError("a value has no type")
    kind = trial % len(_KINDS_OF_TRIAL)
    if kind == _MIRRORED:  # Each element then lies once on either side of a small threshold.
        wide = sample(type, seed, trial - 1)
        return (
            wide if wide.dtype.kind == "O" else np.asarray(~wide if wide.dtype == bool else -wide)
        )
    # In the first trial of ties, all values of one type are the same.
    rng = np.random.default_rng([trial] if trial == _TIES else [*seed, trial])
    array = random_array(type, rng, unknown_dim=1 if kind == _TIES else kind + 2)
    if array.dtype.kind in "bO" or kind == _NEAR_ZERO:
        return array
    if kind == _TIES:
        return np.asarray(rng.integers(-2, 3, array.shape)).astype(array.dtype)
    if array.dtype.kind in "iu":
        limits = np.iinfo(array.dtype)
        low, high = (1, 100) if kind == _POSITIVE else (limits.min, limits.max)
        return np.asarray(rng.integers(low, high, array.shape, array.dtype, endpoint=True))
    # Fresh digits, which a cast to a narrower float would lose.
    fine = rng.uniform(0.5, 2.0, array.shape)
    return np.asarray(fine if kind == _POSITIVE else fine * array * 30).astype(array.dtype)


def mismatch(first: Array, second: Array) -> str | None:
    """In words, how two samples differ."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return f"{first.dtype}{list(first.shape)} against {second.dtype}{list(second.shape)}"
    with np.errstate(all="ignore"):
        wrong = np.asarray((first != second) & ((first == first) | (second == second)))
        if wrong.any() and first.dtype.kind not in "iubO":
            margin = _ULPS * epsilon(first.dtype) * np.minimum(abs(first), abs(second))
            wrong = wrong & ~(abs(first - second) <= margin)
    if not wrong.any():
        return None
    place = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"{first[place]} against {second[place]} at {[int(index) for index in place]}"


def is_all_nan(array: Array) -> bool:
    return bool(array.size) and bool(np.all(array != array))
