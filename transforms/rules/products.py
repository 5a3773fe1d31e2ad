"""Products as a number and a list of factors, so that their grouping does not matter.

`x * 0.5 * y`, `y * (x / 2)` and `x / (2 / y)` are all 0.5 times x and y. Exporters write each of
these, and they differ only in rounding.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from ...dialects import ops
from ...dialects.definitions import Definition

_Factor = TypeVar("_Factor")

_EXPONENTS: dict[Definition[Any], tuple[float, ...]] = {
    ops.Mul: (1, 1),
    ops.RealDiv: (1, -1),
    ops.Sqrt: (0.5,),
    ops.Rsqrt: (-0.5,),
}
PRODUCT_OPS = (*_EXPONENTS, ops.Pow)

_MAX_FACTORS = 8
_WHOLE_POWERS = (-1, 2, 3)


class Factorization(Generic[_Factor]):
    """`split` gives the op and operands of a part, and `number` the value of a scalar constant."""

    def __init__(
        self,
        whole: _Factor,
        split: Callable[[_Factor], tuple[Definition[Any], Sequence[_Factor]] | None],
        number: Callable[[_Factor], float | None],
    ) -> None:
        self._split, self._number = split, number
        self.coefficient = 1.0
        self.factors: list[tuple[_Factor, float]] = []
        """Each with its exponent: 1, -1, 0.5 or -0.5."""
        self.parts: list[_Factor] = []
        """Those that were taken apart."""
        self._add(whole, 1)

    def _add(self, factor: _Factor, exponent: float) -> None:
        is_whole = abs(exponent) == 1  # The root of a product is not the product of the roots.
        if is_whole and (number := self._number(factor)):
            self.coefficient *= number if exponent > 0 else 1 / number
        elif is_whole and len(self.parts) < _MAX_FACTORS and (powers := self._powers_in(factor)):
            self.parts.append(factor)
            for inner, power in powers:
                self._add(inner, exponent * power)
        else:
            self.factors.append((factor, exponent))

    def _powers_in(self, factor: _Factor) -> Sequence[tuple[_Factor, float]]:
        if (split := self._split(factor)) is None:
            return ()
        definition, operands = split
        if definition in _EXPONENTS:
            return list(zip(operands, _EXPONENTS[definition], strict=True))
        power = self._number(operands[1]) if definition is ops.Pow else None
        if power in _WHOLE_POWERS:
            return [(operands[0], power / abs(power))] * int(abs(power))
        return [(operands[0], power)] if power in (0.5, -0.5) else ()
