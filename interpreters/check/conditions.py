"""When a node runs: the branches that must be taken, and the loops around it."""

from collections.abc import Sequence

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
    """The arguments of this term are a set. Their order means nothing."""
    return terms.make(("conditions",), tuple(sorted(flattened(conditions), key=id)))


def any_of(parts: Sequence[Conditions], terms: Terms, origin: str) -> Conditions:
    """When a Merge runs. Both outputs of one Switch, joined, are no condition."""
    common = tuple(frozenset[Term].intersection(*level) for level in zip(*parts, strict=False))
    held = flattened(common)
    rests = [flattened(conditions) - held for conditions in parts]
    sides = {(term.head, term.args) for rest in rests if len(rest) == 1 for term in rest}
    is_complete = any(
        head == ("branch", 0) and (("branch", 1), args) in sides for head, args in sides
    )
    if is_complete or not all(rests):
        return common
    choices = tuple(as_term((rest,), terms) for rest in rests)
    return also(common, terms.make(("any",), choices, origin=origin))


def branches(conditions: Conditions) -> list[tuple[int, Term]]:
    """Each Switch output that must be taken, as its index and the predicate."""
    return [(t.head[1], t.args[0]) for level in conditions for t in level if t.head[0] == "branch"]


def loops(conditions: Conditions) -> frozenset[Term]:
    """The frames and repeated subgraphs around a node."""
    return frozenset(t for level in conditions for t in level if t.head[0] in ("frame", "repeated"))
