"""Which events precede and follow each moment, as sets of bits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from ..conditions import branches, loops
from ..terms import Term
from ..trace import Event, Moment, Read, Storage, Trace
from .bit_sets import BitSets, bit_set, members


class Events(NamedTuple):
    """The events on one side of a moment."""

    possibly: int = 0
    """Those that a path of edges links to it."""
    surely: int = 0
    """Those for which that holds whichever input each Merge takes."""

    def among(self, mask: int) -> "Events":
        return Events(self.possibly & mask, self.surely & mask)

    def lost_in(self, other: "Events") -> int:
        return self.possibly & ~other.possibly | self.surely & ~other.surely


class Order:
    """The order in one trace. `bits` numbers the events that both traces have."""

    def __init__(self, trace: Trace, bits: Mapping[Event, int]) -> None:
        self._bits = bits
        self._all = (1 << len(bits)) - 1
        self._writers = BitSets[Storage]()
        self._loops: dict[Storage, frozenset[Term]] = {}
        self._rounds = self.mask(event for event in trace.events if event.ends_round)
        reads = [cast(Read, term.head) for term in trace.reads]
        reads = [read for read in reads if read.storage.writers]
        at_moment = defaultdict[Moment, list[int]](list)
        for event, bit in bits.items():
            at_moment[event.moment].append(bit)
        read_moments = {read.moment for read in reads}
        leaders = {moment: moment.waits_for for moment in trace.moments} if reads else {}
        self._after = _spread([*reversed(leaders)], leaders, at_moment, read_moments)
        self._unsure_after = defaultdict[Moment, int](int)
        followers = defaultdict[Moment, list[Moment]](list)
        for moment in trace.moments:
            for earlier in moment.waits_for:
                followers[earlier].append(moment)
        wanted = read_moments | {event.moment for event in trace.events}
        if all(moment.needs_all for moment in trace.moments):
            self._possibly = self._surely = _spread(trace.moments, followers, at_moment, wanted)
            return
        # Only a walk forwards can tell what a Merge lets through, so reads need bits too.
        numbered = dict(enumerate(reads, len(bits)))
        reads_of = defaultdict[Storage, int](int)
        for bit, read in numbered.items():
            at_moment[read.moment].append(bit)
            reads_of[read.storage] |= 1 << bit
        self._possibly = _spread(trace.moments, followers, at_moment, wanted)
        self._surely = _spread(trace.moments, followers, at_moment, wanted, _ruling_out(at_moment))
        for storage, mask in reads_of.items():
            for write in filter(bits.__contains__, storage.writers):
                unsure = self._possibly[write.moment] & ~self._surely[write.moment] & mask
                for bit in members(unsure):
                    self._unsure_after[numbered[bit].moment] |= 1 << bits[write]

    def mask(self, events: Iterable[Event]) -> int:
        return bit_set(self._bits[event] for event in events if event in self._bits)

    def writers(self, storage: Storage) -> int:
        if storage not in self._writers:
            self._writers[storage] = self.mask(storage.writers)
        return self._writers[storage]

    def before(self, moment: Moment) -> Events:
        possibly = self._possibly[moment]
        if self._surely is self._possibly:  # Then reads have no bits.
            return Events(possibly, possibly)
        return Events(possibly, self._surely[moment] & possibly).among(self._all)

    def around(self, read: Read) -> tuple[Events, Events]:
        """The writes that a read follows, and those that follow it, in this round or the next."""
        if not read.storage.writers:
            return Events(), Events()
        writers, later = self.writers(read.storage), self._after[read.moment]
        after = Events(later, later & ~self._unsure_after[read.moment])
        return self.before(read.moment).among(writers), after.among(writers | self._rounds)

    def loops(self, read: Read) -> frozenset[Term]:
        """The loops in each round of which a read can find a new value."""
        if (storage := read.storage) not in self._loops:
            each = (loops(write.moment.conditions) for write in storage.writers)
            self._loops[storage] = frozenset[Term]().union(*each)
        return loops(read.moment.conditions) & self._loops[storage]


def _ruling_out(at_moment: Mapping[Moment, list[int]]) -> Callable[[Moment], int]:
    """For a moment, the bits of what does not happen if it does: the other side of each Switch."""
    under = defaultdict[object, int](int)
    for moment, bits in at_moment.items():
        for branch in branches(moment.conditions):
            under[branch] |= bit_set(bits)

    def ruled_out(moment: Moment) -> int:
        bits = 0
        for output, predicate in branches(moment.conditions):
            bits |= under[1 - output, predicate]
        return bits

    return ruled_out


def _spread(
    moments: Sequence[Moment],
    onward: Mapping[Moment, list[Moment]],
    at_moment: Mapping[Moment, list[int]],
    wanted: set[Moment],
    ruled_out: Callable[[Moment], int] | None = None,
) -> BitSets[Moment]:
    """For each wanted moment, the bits of all moments that lead to it. The others' are let go.

    With `ruled_out`, a bit passes a Merge only if each input either brings it or rules it out.
    """
    found = BitSets[Moment]()
    arriving: dict[Moment, int] = {}
    for moment in moments:
        bits = arriving.pop(moment, 0)
        if moment in wanted:
            found[moment] = bits
        if moment in at_moment:
            bits |= bit_set(at_moment[moment])
        for other in onward.get(moment, ()):
            if ruled_out is not None and not other.needs_all:
                arriving[other] = arriving.get(other, -1) & (bits | ruled_out(moment))
            elif bits:
                arriving[other] = arriving[other] | bits if other in arriving else bits
    return found
