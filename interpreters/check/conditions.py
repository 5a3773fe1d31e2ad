"""When a node runs: the branches that must be taken, and the loops around it."""

from collections.abc import Sequence

from .heads import AllOf, Branch, InLoop, Mark
from .terms import Term, Terms

Conditions = tuple[frozenset[Term], ...]
"""Those outside all loops, then those of each loop frame."""

ALWAYS: Conditions = (frozenset(),)


def all_of(parts: Sequence[Conditions], base: Conditions) -> Conditions:
    result = base
    for conditions in parts:
        if conditions is not result:
            short, long = sorted((conditions, result), key=len)
            shared = tuple(a | b for a, b in zip(short, long, strict=False))
            joined = shared + long[len(shared) :]
            result = conditions if joined == conditions else joined
    return result


def flattened(conditions: Conditions) -> frozenset[Term]:
    return frozenset[Term]().union(*conditions)


def also(conditions: Conditions, condition: Term) -> Conditions:
    return (*conditions[:-1], conditions[-1] | {condition})


def as_term(conditions: Conditions, terms: Terms) -> Term:
    return terms.make(AllOf(), tuple(sorted(flattened(conditions), key=id)))


def any_of(parts: Sequence[Conditions], terms: Terms, origin: str) -> Conditions:
    """When a Merge runs. Both outputs of one Switch, joined, are no condition."""
    common = tuple(frozenset[Term].intersection(*level) for level in zip(*parts, strict=False))
    held = flattened(common)
    rests = [flattened(conditions) - held for conditions in parts]
    sides = {(term.head, term.args) for rest in rests if len(rest) == 1 for term in rest}
    is_complete = any(head == Branch(0) and (Branch(1), args) in sides for head, args in sides)
    if is_complete or not all(rests):
        return common
    choices = tuple(as_term((rest,), terms) for rest in rests)
    return also(common, terms.make(Mark("any"), choices, origin=origin))


def branches(conditions: Conditions) -> list[tuple[int, Term]]:
    """Each Switch output that must be taken, as its index and the predicate."""
    return [(t.head.output, t.args[0]) for t in flattened(conditions) if type(t.head) is Branch]


def loops(conditions: Conditions) -> frozenset[Term]:
    """The frames and repeated subgraphs around a node."""
    return frozenset(term for term in flattened(conditions) if isinstance(term.head, InLoop))
