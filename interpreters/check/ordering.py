"""Which events precede and follow each site, as sets of bits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from . import guards
from .bit_sets import BitSets, bit_set, members
from .terms import Term
from .trace import Event, Read, Site, Storage, Trace


class Events(NamedTuple):
    """The events on one side of a site."""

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
        reads: list[Read] = [term.head[1] for term in trace.reads]
        reads = [read for read in reads if read.storage.writers]
        at_site = defaultdict[Site, list[int]](list)
        for event, bit in bits.items():
            at_site[event.site].append(bit)
        read_sites = {read.site for read in reads}
        leaders = {site: site.waits_for for site in trace.sites} if reads else {}
        self._after = _spread([*reversed(leaders)], leaders, at_site, read_sites)
        self._unsure_after = defaultdict[Site, int](int)
        followers = defaultdict[Site, list[Site]](list)
        for site in trace.sites:
            for earlier in site.waits_for:
                followers[earlier].append(site)
        wanted = read_sites | {event.site for event in trace.events}
        if all(site.needs_all for site in trace.sites):
            self._possibly = self._surely = _spread(trace.sites, followers, at_site, wanted)
            return
        # Only a walk forwards can tell what a Merge lets through, so reads need bits too.
        numbered = dict(enumerate(reads, len(bits)))
        reads_of = defaultdict[Storage, int](int)
        for bit, read in numbered.items():
            at_site[read.site].append(bit)
            reads_of[read.storage] |= 1 << bit
        self._possibly = _spread(trace.sites, followers, at_site, wanted)
        self._surely = _spread(trace.sites, followers, at_site, wanted, _ruling_out(at_site))
        for storage, mask in reads_of.items():
            for write in filter(bits.__contains__, storage.writers):
                unsure = self._possibly[write.site] & ~self._surely[write.site] & mask
                for bit in members(unsure):
                    self._unsure_after[numbered[bit].site] |= 1 << bits[write]

    def mask(self, events: Iterable[Event]) -> int:
        return bit_set(self._bits[event] for event in events if event in self._bits)

    def writers(self, storage: Storage) -> int:
        if storage not in self._writers:
            self._writers[storage] = self.mask(storage.writers)
        return self._writers[storage]

    def before(self, site: Site) -> Events:
        possibly = self._possibly[site]
        if self._surely is self._possibly:  # Then reads have no bits.
            return Events(possibly, possibly)
        return Events(possibly, self._surely[site] & possibly).among(self._all)

    def around(self, read: Read) -> tuple[Events, Events]:
        """The writes that a read follows, and those that follow it, in this round or the next."""
        if not read.storage.writers:
            return Events(), Events()
        writers, later = self.writers(read.storage), self._after[read.site]
        after = Events(later, later & ~self._unsure_after[read.site])
        return self.before(read.site).among(writers), after.among(writers | self._rounds)

    def loops(self, read: Read) -> frozenset[Term]:
        """The loops in each round of which a read can find a new value."""
        if (storage := read.storage) not in self._loops:
            each = (guards.loops(write.site.guard) for write in storage.writers)
            self._loops[storage] = frozenset[Term]().union(*each)
        return guards.loops(read.site.guard) & self._loops[storage]


def _ruling_out(at_site: Mapping[Site, list[int]]) -> Callable[[Site], int]:
    """For a site, the bits of what does not happen if it does: the other side of each Switch."""
    under = defaultdict[object, int](int)
    for site, bits in at_site.items():
        for branch in guards.branches(site.guard):
            under[branch] |= bit_set(bits)

    def ruled_out(site: Site) -> int:
        bits = 0
        for output, predicate in guards.branches(site.guard):
            bits |= under[1 - output, predicate]
        return bits

    return ruled_out


def _spread(
    sites: Sequence[Site],
    onward: Mapping[Site, list[Site]],
    at_site: Mapping[Site, list[int]],
    wanted: set[Site],
    ruled_out: Callable[[Site], int] | None = None,
) -> BitSets[Site]:
    """For each wanted site, the bits of all sites that lead to it. The others' are let go.

    With `ruled_out`, a bit passes a Merge only if each input either brings it or rules it out.
    """
    found = BitSets[Site]()
    arriving: dict[Site, int] = {}
    for site in sites:
        bits = arriving.pop(site, 0)
        if site in wanted:
            found[site] = bits
        if site in at_site:
            bits |= bit_set(at_site[site])
        for other in onward.get(site, ()):
            if ruled_out is not None and not other.needs_all:
                arriving[other] = arriving.get(other, -1) & (bits | ruled_out(site))
            elif bits:
                arriving[other] = arriving[other] | bits if other in arriving else bits
    return found
