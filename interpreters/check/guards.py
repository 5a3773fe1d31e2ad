"""When a node runs: the branches that must be taken, and the loops around it."""

from collections.abc import Sequence

from .terms import Term, Terms

Guard = tuple[frozenset[Term], ...]
"""The conditions that must hold: those outside all loops, then those of each loop frame."""

ALWAYS: Guard = (frozenset(),)


def all_of(guards: Sequence[Guard], base: Guard) -> Guard:
    result = base
    for guard in guards:
        if guard is not result:
            short, long = sorted((guard, result), key=len)
            shared = tuple(a | b for a, b in zip(short, long, strict=False))
            joined = shared + long[len(shared) :]
            result = guard if joined == guard else joined
    return result


def also(guard: Guard, condition: Term) -> Guard:
    return (*guard[:-1], guard[-1] | {condition})


def as_term(guard: Guard, terms: Terms) -> Term:
    """The arguments of this term are a set. Their order means nothing."""
    return terms.make(("guard",), tuple(sorted(frozenset[Term]().union(*guard), key=id)))


def any_of(guards: Sequence[Guard], terms: Terms, origin: str) -> Guard:
    """The guard of a Merge. Both outputs of one Switch, joined, are no condition."""
    common = tuple(frozenset[Term].intersection(*level) for level in zip(*guards, strict=False))
    held = frozenset[Term]().union(*common)
    rests = [frozenset[Term]().union(*guard) - held for guard in guards]
    branches = {(term.head, term.args) for rest in rests if len(rest) == 1 for term in rest}
    is_complete = any(
        head == ("branch", 0) and (("branch", 1), args) in branches for head, args in branches
    )
    if is_complete or not all(rests):
        return common
    choices = tuple(as_term((rest,), terms) for rest in rests)
    return also(common, terms.make(("any",), choices, origin=origin))


def branches(guard: Guard) -> list[tuple[int, Term]]:
    """Each Switch output that must be taken, as its index and the predicate."""
    return [(t.head[1], t.args[0]) for level in guard for t in level if t.head[0] == "branch"]


def loops(guard: Guard) -> frozenset[Term]:
    """The frames and repeated subgraphs around a node."""
    return frozenset(t for level in guard for t in level if t.head[0] in ("frame", "repeated"))
