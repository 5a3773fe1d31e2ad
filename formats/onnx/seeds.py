"""ONNX's one seed, a float that may be missing, and GE's integers."""

from ...dialects.definitions import expect

NO_SEED = -1
"""For StatelessBernoulliV2, as GE's plug-in has it."""

_ZERO = 0, 2**31 - 1
"""Two zeros would mean that there is no seed."""


def whole_seed(seed: float) -> int:
    """Runtimes cut off the fraction."""
    expect(abs(seed) < 2**63, "its seed is no i64")
    return int(seed)


def ge_seeds(seed: float | None) -> dict[str, int]:
    if seed is None:
        return {}
    whole = whole_seed(seed)
    return dict(zip(("seed", "seed2"), (whole, whole) if whole else _ZERO, strict=True))


def onnx_seed(seed: int, seed2: int) -> float | None:
    """Undoes `ge_seeds`. Any other pair becomes a number that f32 holds."""
    if (seed, seed2) == (0, 0):
        return None
    return float(seed if seed == seed2 or (seed, seed2) == _ZERO else (seed + seed2) % 2**24)
