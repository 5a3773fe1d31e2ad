"""Find a constant or an attribute that has changed on an op that otherwise has not.

Samples can miss such a change, as that of a threshold which few values reach.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....dialects.definitions import Trait
from ...arrays import Array
from ..axes import attributes_of, operand_axes
from ..cones import Cone, constant_value
from ..terms import Term, has_trait

_Forms = dict[Hashable, int]
_Literals = dict[tuple[int, str], dict[Hashable, Term]]
"""By the form of an op and the literal in words, each value or constant, and an op that has it."""


class Change(NamedTuple):
    before: Term
    after: Term
    what: str
    is_alone: bool
    """Whether the rest of the two cones is alike, so that nothing can make up for it."""


def changed_literals(first: Cone, second: Cone, leaders: Mapping[Term, Term]) -> Iterator[Change]:
    forms: _Forms = {}
    ours, theirs = (_forms_of(cone, leaders, forms) for cone in (first, second))
    is_alone = ours[first.root] == theirs[second.root]
    before, after = _literals(first, ours), _literals(second, theirs)
    for key, literals in after.items():
        # Most are weights that both have, whose elements need not be read.
        if key in before and not literals.keys() <= before[key].keys():
            was, values = _by_value(before[key]), _by_value(literals)
            gone = [term for value, term in was.items() if value not in values] or [*was.values()]
            new = [term for value, term in values.items() if value not in was]
            yield from (Change(gone[0], term, key[1], is_alone) for term in new)


def _forms_of(cone: Cone, leaders: Mapping[Term, Term], forms: _Forms) -> dict[Term, int]:
    """Numbers that are equal for terms that differ only in literals and in operand order."""
    found = {leaf: forms.setdefault(leaders[leaf], len(forms)) for leaf in cone.leaves}
    for term, args in cone.computed.items():
        form: Hashable = "constant"
        if not term.is_constant:
            head = (term.head[1].kind, term.head[2]) if term.head[0] == "op" else term.head
            form = head, term.type and term.type.data[:2], *sorted(found[arg] for arg in args)
        found[term] = forms.setdefault(form, len(forms))
    return found


def _literals(cone: Cone, forms: Mapping[Term, int]) -> _Literals:
    found: _Literals = defaultdict(dict)
    for term, args in cone.computed.items():
        if term.head[0] == "op" and not term.is_constant:
            for name, value in attributes_of(term):
                found[forms[term], f"its attribute {name}"][value] = term
            # Samples show all that the other operands of a reshape do.
            shown = args[:1] if has_trait(term, Trait.ONLY_RESHAPES) else args
            for operand, arg in enumerate(shown):
                if arg.is_constant:
                    literal = operand_axes(term, operand, arg) or arg
                    found[forms[term], "a constant that it takes"][literal] = term
    return found


def _by_value(literals: dict[Hashable, Term]) -> dict[Hashable, Term]:
    return {
        _elements(literal) if isinstance(literal, Term) else literal: term
        for literal, term in literals.items()
    }


def _elements(constant: Term) -> Hashable:
    """Without the repeats along an axis, which a broadcast gives as well."""
    array = constant_value(constant)
    for axis in range(array.ndim):
        first = array[(slice(None),) * axis + (slice(1),)]
        if _key(np.broadcast_to(first, array.shape)) == _key(array):
            array = first
    return _key(array)


def _key(array: Array) -> Hashable:
    # An index means the same in every width.
    return tuple(array.ravel().tolist()) if array.dtype.kind in "iuO" else array.tobytes()
