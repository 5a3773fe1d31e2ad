"""Find a comparison that only one graph makes, and whose outcome samples never change.

Such samples say nothing about the values for which the comparison is there.
"""

from ...arrays import Array
from ..cones import Cone
from ..terms import Term, is_comparison


class Outcomes:
    def __init__(self, first: Cone, second: Cone) -> None:
        ours, theirs = _comparisons(first), _comparisons(second)
        self._seen = {
            term: set[bool]()
            for one, other in ((ours, theirs), (theirs, ours))
            for kind, terms in one.items()
            if len(terms) > len(other.get(kind, ()))
            for term in terms
        }

    def note(self, term: Term, value: Array) -> None:
        if term in self._seen and value.size:
            self._seen[term] |= {bool(value.any()), bool(value.all())}

    def one_sided(self) -> Term | None:
        return next((term for term, seen in self._seen.items() if len(seen) == 1), None)


def _comparisons(cone: Cone) -> dict[str, list[Term]]:
    """By op type, the terms that make truth values out of numbers."""
    found: dict[str, list[Term]] = {}
    for term in filter(is_comparison, cone.computed):
        found.setdefault(term.head[1].kind, []).append(term)
    return found
