"""How far a value is from the source's, and whether its node is to blame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....dialects.analysis.interface import value_name
from ....dialects.dtypes import ALL_FLOATS
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....interpreters.runtime.arrays import Array, relative_error
from ....transforms.precision.search import TOLERANCES

_WIDE_TOLERANCE = 1e-4
_DRIFT = 10
"""With what it inherits, a value may be off by this many times the model's largest tolerance."""
_SMALLEST_F16 = 2.0**-14
"""Below this, f16 has fewer digits."""


class Deviation(NamedTuple):
    node: str
    op: str
    source: str | None
    cosine: float | None
    error: float | None
    """Against the source, each on its own values."""
    added: float | None
    """Against the source, both on the same inputs."""
    tolerance: float
    overflows: int
    """How many elements are inf or NaN, and are finite in the source."""
    underflows: bool
    """Whether its error comes from being too small for f16 throughout."""
    faults: list[str]
    notes: list[str]


def tolerance_for(values: Iterable[Tensor]) -> float:
    return max([_WIDE_TOLERANCE, *(TOLERANCES.get(value.type.dtype, 0) for value in values)])


def measure(
    value: Tensor,
    origin: Tensor | None,
    results: tuple[Array, Array | None],
    on_same_inputs: tuple[Array, Array | None] | None,
    tolerance: float,
) -> Deviation:
    """Each pair is a result and the source's, if the source has one."""
    actual, exact = results
    error, added = error_of(*results), on_same_inputs and error_of(*on_same_inputs)
    cosine, underflows, faults = None, False, list[str]()
    if exact is not None and error is not None and value.type.dtype in ALL_FLOATS:
        cosine = _cosine(actual, exact) if np.isfinite(error) else None
        is_tiny = all((np.abs(x) < _SMALLEST_F16).all() for x in (actual, exact))
        underflows = is_tiny and error > tolerance
    if on_same_inputs and (count := _overflows(*on_same_inputs)):
        faults.append(f"it overflows: {count} of {actual.size} elements are inf or NaN")
    elif added is not None and added > tolerance and not underflows:
        faults.append(f"it adds an error of {added:.1e}, above {tolerance:.0e}")
    labels = value_name(value), producer(value).kind, origin and value_name(origin)
    figures = cosine, error, added, tolerance, _overflows(*results), underflows
    return Deviation(*labels, *figures, faults, [])


def judge_together(nodes: Sequence[NodeOp], rows: Mapping[Tensor, Deviation]) -> list[Deviation]:
    """Add the faults that show only further on: underflows that matter, and errors that add up."""
    limit = _DRIFT * max((row.tolerance for row in rows.values()), default=0)
    hurt: dict[NodeOp, bool] = {}
    for node in reversed(nodes):
        own = [rows[y] for y in node.outputs if y in rows]
        hurt[node] = any(hurt.get(user) for user in node.users()) or not node.users()
        for row in own:
            if row.underflows:
                (row.faults if hurt[node] else row.notes).append("it is too small for f16")
        if own and not any(row.underflows for row in own):
            hurt[node] = any((row.error or 0) > limit for row in own)
    for value, row in () if any(row.faults for row in rows.values()) else rows.items():
        # An index or a comparison may tip over on the smallest error.
        if value.type.dtype in ALL_FLOATS and (row.error or 0) > limit and not row.underflows:
            row.faults.append(f"the errors before it add up to {row.error:.1e}, above {limit:.0e}")
            break
    return list(rows.values())


def error_of(actual: Array, exact: Array | None) -> float | None:
    if exact is None or actual.dtype.kind in "Oc":
        return None
    return relative_error(actual, exact) if actual.size == exact.size else np.inf


def _cosine(actual: Array, exact: Array) -> float:
    a, b = (x[np.isfinite(x)].astype(np.float64) for x in (actual, exact))
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return float(a @ b / lengths) if lengths else float(np.array_equal(a, b))


def _overflows(actual: Array, exact: Array | None) -> int:
    if actual.dtype.kind in "Oiub":
        return 0
    is_lost = ~np.isfinite(actual).ravel()
    if exact is not None and exact.size == actual.size:
        is_lost &= np.isfinite(exact).ravel()
    return int(is_lost.sum())
