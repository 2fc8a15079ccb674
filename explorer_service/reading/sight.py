"""The part of a catalog that one question is read against."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from explorer_service.reading.catalog import Edges, Field, Holder, Hop, Item, Kind, holder_of
from explorer_service.reading.linking import Link, Linked, guess_values

_MOST_KINDS, _MOST_HOPS, _MOST_FIELDS = 12, 40, 48
# The ways between this many of the likeliest kinds are kept, though no word names them.
_JOINED_KINDS = 4
# What a part's relevance lends its whole, and the other way round.
_LENT_UP, _LENT_DOWN = 0.8, 0.4
_FAR = 99


def _exits(hops: Iterable[Hop]) -> dict[Kind, list[Hop]]:
    exits = defaultdict(list)
    for hop in hops:
        exits[hop.start].append(hop)
    return exits


def _ways_from(start: Kind, exits: Mapping[Kind, Sequence[Hop]]) -> dict[Kind, tuple[Kind, ...]]:
    """The kinds on a shortest way to each, without the first."""
    ways: dict[Kind, tuple[Kind, ...]] = {start: ()}
    waiting = deque([start])
    while waiting:
        here = waiting.popleft()
        for hop in exits.get(here, ()):
            if hop.end not in ways:
                ways[hop.end] = (*ways[here], hop.end)
                waiting.append(hop.end)
    return ways


class Sight:
    """A wide schema is cut to what the question links to best. `needed` items are kept whatever their links."""

    def __init__(self, linked: Linked, needed: Iterable[Item] = ()) -> None:
        self.linked, self.catalog = linked, linked.glossary.catalog
        numbers = linked.glossary.numbers
        relevance = dict(zip(numbers, linked.strengths.max(axis=0).tolist(), strict=True))
        for hop in self.catalog.hops:
            relevance[hop] += _LENT_DOWN * float(linked.links[:, numbers[hop], Link.NODE].max())
        relevance |= dict.fromkeys(needed, float(_FAR))
        self.kinds = self._kinds(relevance)
        self.hops = self._hops(relevance)
        self.edges = list(filter(None, map(self.catalog.edges.get, dict.fromkeys(hop.name for hop in self.hops))))
        self.fields = self._fields(relevance)
        self.items: list[Item] = [*self.kinds, *self.edges, *self.fields, *self.hops]
        guess_values(linked, self.fields)
        self.rows = [numbers[item] for item in self.items]
        self.exits = _exits(self.hops)

    def _kinds(self, relevance: dict[Item, float]) -> list[Kind]:
        kinds = list(self.catalog.kinds.values())
        exits = _exits(self.catalog.hops)
        lent = {}
        for kind in kinds:
            parts: list[Item] = [*self.catalog.fields[kind].values(), *exits.get(kind, ())]
            best, second = [*sorted((relevance[part] for part in parts), reverse=True), 0, 0][:2]
            lent[kind] = relevance[kind] + _LENT_UP * best + _LENT_DOWN * second
        relevance |= {kind: min(score, _FAR) / (1 + _LENT_UP + _LENT_DOWN) for kind, score in lent.items()}
        if len(kinds) <= _MOST_KINDS:
            return kinds
        ranked = sorted(kinds, key=lambda kind: -lent[kind])
        first = ranked[:_JOINED_KINDS]
        ways = [_ways_from(kind, exits) for kind in first[:2]]
        between = [kind for way in ways for end in first for kind in way.get(end, ())]
        needed = [kind for kind in ranked if lent[kind] > _FAR / 2]
        kept = set(list(dict.fromkeys([*needed, *first, *between, *ranked]))[:_MOST_KINDS])
        return [kind for kind in kinds if kind in kept]

    def _hops(self, relevance: Mapping[Item, float]) -> list[Hop]:
        kinds, reverse = set(self.kinds), self.catalog.reverse

        def worth(hop: Hop) -> float:
            edges = self.catalog.edges.get(hop.name)
            parts: list[Item] = [hop, reverse(hop), *(self.catalog.fields[edges].values() if edges else ())]
            return max(relevance[part] for part in parts) + min(relevance[hop.start], relevance[hop.end], 1)

        forward = [hop for hop in self.catalog.hops if not hop.backward and hop.start in kinds and hop.end in kinds]
        if 2 * len(forward) > _MOST_HOPS:
            forward = sorted(forward, key=worth, reverse=True)[: _MOST_HOPS // 2]
        return [each for hop in forward for each in (hop, reverse(hop))]

    def _fields(self, relevance: Mapping[Item, float]) -> list[Field]:
        holders: list[Holder] = [*self.kinds, *self.edges]
        fields = [each for holder in holders for each in self.catalog.fields[holder].values()]
        worth = {each: relevance[each] + _LENT_DOWN * min(relevance[each.holder], 1) for each in fields}
        kept = set(sorted(fields, key=lambda each: -worth[each])[:_MOST_FIELDS])
        return [each for each in fields if each in kept]

    @cached_property
    def _distances(self) -> dict[Kind, dict[Holder, int]]:
        distances: dict[Kind, dict[Holder, int]] = {}
        for start in self.kinds:
            ways = _ways_from(start, self.exits)
            distances[start] = {kind: len(way) for kind, way in ways.items()}
            for hop in (hop for hop in self.hops if hop.start in ways and hop.name in self.catalog.edges):
                edges: Edges = self.catalog.edges[hop.name]
                distances[start][edges] = min(distances[start].get(edges, _FAR), len(ways[hop.start]) + 1)
        return distances

    def distance(self, start: Kind, item: Holder | Field) -> int:
        """The fewest hops that reach it, or a large number."""
        return self._distances[start].get(holder_of(item), _FAR)
