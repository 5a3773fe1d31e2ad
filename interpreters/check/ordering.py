"""Which events precede and follow each site, as sets of bits."""

from collections.abc import Iterable, Mapping, Sequence

from .trace import Event, Read, Site, Storage, Trace


class Order:
    """The order in one trace. `bits` numbers the events that both traces have."""

    def __init__(self, trace: Trace, bits: Mapping[Event, int]) -> None:
        self._bits = bits
        self._writers: dict[Storage, int] = {}
        at_site: dict[Site, int] = {}
        for event in trace.events:
            if event in bits:
                at_site[event.site] = at_site.get(event.site, 0) | 1 << bits[event]
        reads: list[Read] = [term.head[1] for term in trace.reads]
        racing = {read.site for read in reads if read.storage.writers}
        followers: dict[Site, list[Site]] = {}
        for site in trace.sites:
            for earlier in site.waits_for:
                followers.setdefault(earlier, []).append(site)
        leaders = {site: site.waits_for for site in trace.sites}
        events = {event.site for event in trace.events}
        self.before = _spread(trace.sites, followers, at_site, racing | events)
        self.after = _spread(trace.sites[::-1], leaders, at_site, racing) if racing else {}
        self._rounds = self.mask(event for event in trace.events if event.ends_round)

    def mask(self, events: Iterable[Event]) -> int:
        return sum(1 << bit for bit in {self._bits[e] for e in events if e in self._bits})

    def writers(self, storage: Storage) -> int:
        if storage not in self._writers:
            self._writers[storage] = self.mask(storage.writers)
        return self._writers[storage]

    def around(self, read: Read) -> tuple[int, int]:
        """The writes that a read follows, and those that follow it, in this round or the next."""
        if not read.storage.writers:
            return 0, 0
        writers = self.writers(read.storage)
        return self.before[read.site] & writers, self.after[read.site] & (writers | self._rounds)


def _spread(
    sites: Sequence[Site],
    onward: Mapping[Site, list[Site]],
    at_site: Mapping[Site, int],
    wanted: set[Site],
) -> dict[Site, int]:
    """For each wanted site, the bits of all sites that lead to it. The others' are let go."""
    found: dict[Site, int] = {}
    arriving: dict[Site, int] = {}
    for site in sites:
        bits = arriving.pop(site, 0)
        if site in wanted:
            found[site] = bits
        if site in at_site:
            bits |= at_site[site]
        for other in onward.get(site, ()) if bits else ():
            arriving[other] = arriving[other] | bits if other in arriving else bits
    return found
