"""Make up names that nothing else has."""

from collections.abc import Iterable


class UniqueNames:
    """Gives `x`, then `x_1`, `x_2` and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._last_suffix: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            suffix = self._last_suffix[wanted] = self._last_suffix.get(wanted, 0) + 1
            name = f"{wanted}_{suffix}"
        self.taken.add(name)
        return name
