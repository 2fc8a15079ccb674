"""The part of a catalog that one question is read against."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from explorer_service.reading.catalog import Field, Holder, Hop, Item, Kind, Metric, holder_of
from explorer_service.reading.linking.links import Linked, guesses
from explorer_service.reading.linking.literals import Literal

_MOST_HOPS = 64
# Metrics have long names, so a room full of them takes four times as long to read, and leaves no place for the fields.
_MOST_METRICS = 10
# The ways between this many of the likeliest kinds are kept, though no word names them.
_JOINED_KINDS = 4
# What a part's relevance lends its whole, and the other way round.
_LENT_UP, _LENT_DOWN = 0.8, 0.4
# "Revenue" and "last month" name none of the numbers and dates that they need.
_IMPLIED = 0.25
_AT_A_NAMED_NODE = 0.5
FAR = 99


class Room(NamedTuple):
    """The most of each that the network is shown."""

    kinds: int = 14
    relations: int = 24
    fields: int = 72
    guesses: int = 12


ROOM = Room()


def _exits(hops: Iterable[Hop]) -> dict[Kind, list[Hop]]:
    exits = defaultdict(list)
    for hop in hops:
        exits[hop.start].append(hop)
    return exits


def ways_from(start: Kind, exits: Mapping[Kind, Sequence[Hop]]) -> dict[Kind, tuple[Hop, ...]]:
    """A shortest way to each kind that can be reached."""
    ways: dict[Kind, tuple[Hop, ...]] = {start: ()}
    waiting = deque([start])
    while waiting:
        here = waiting.popleft()
        for hop in exits.get(here, ()):
            if hop.end not in ways:
                ways[hop.end] = (*ways[here], hop)
                waiting.append(hop.end)
    return ways


class PrunedSchema:
    """A wide schema is cut to what the question links to best.

    What is `needed` is kept whatever its links, and what is `lacking` never.
    """

    def __init__(
        self, linked: Linked, room: Room = ROOM, needed: Collection[Item | Literal] = (), lacking: Collection[Item] = ()
    ) -> None:
        self.linked, self.catalog, self._lacking = linked, linked.glossary.catalog, lacking
        relevance = dict(zip(linked.glossary.numbers, linked.strengths.max(axis=0).tolist(), strict=True))
        relevance = {item: score for item, score in relevance.items() if item not in lacking}
        inherited = [item for each in linked.literals if each.inherited for item in each.matches]
        for item in (item for item in (*needed, *inherited) if not isinstance(item, Literal) and item in relevance):
            relevance[item] = relevance[holder_of(item)] = FAR
        for step in {step for each in linked.literals for step in each.steps}:
            if (relation := self.catalog.relations.get(step.type)) in relevance:
                relevance[relation] += _AT_A_NAMED_NODE
        self._relevance: dict[Item, float] = relevance
        # Many names may share a word such as "total", so where they tie, all the question's words count.
        self._to_all_words = dict(zip(linked.glossary.numbers, linked.strengths.sum(axis=0).tolist(), strict=True))
        self._known_hops = [hop for hop in self.catalog.hops if relevance.keys() >= {hop.relation, hop.start, hop.end}]
        self.kinds = self._kinds(room.kinds)
        self.hops = self._hops(room.relations)
        self.relations = list(dict.fromkeys(hop.relation for hop in self.hops))
        self.exits = _exits(self.hops)
        self.pointable: list[Item] = [*self.kinds, *self.relations, *self._attributes(room.fields)]
        if self.hops and self.catalog.anything not in self.kinds:
            self.pointable.append(self.catalog.anything)
        own = [each for each in needed if isinstance(each, Literal) and each.guessed]
        likely = guesses(linked, self.pointable, room.guesses)
        self.literals = [*linked.literals, *own, *(each for each in likely if all(each.text != o.text for o in own))]
        # The literals of free text that have been chosen, so that equal spans are one.
        self.texts: dict[range, Literal] = {}
        self._ways: dict[Kind, dict[Holder, tuple[Hop, ...]]] = {}
        self._distances: dict[tuple[Kind, Item], int] = {}

    def _kinds(self, most: int) -> list[Kind]:
        relevance, exits = self._relevance, _exits(self._known_hops)
        kinds = [kind for kind in self.catalog.kinds.values() if kind in relevance]
        parts = {kind: [relevance[hop.relation] for hop in exits.get(kind, ())] for kind in kinds}
        for item, score in relevance.items():
            if isinstance(item, Field | Metric) and isinstance(item.holder, Kind) and item.holder in parts:
                parts[item.holder].append(min(score, 1))
        lent = {}
        for kind in kinds:
            best, second = [*sorted((min(score, 1) for score in parts[kind]), reverse=True), 0, 0][:2]
            lent[kind] = relevance[kind] + _LENT_UP * best + _LENT_DOWN * second
        relevance |= {kind: score / (1 + _LENT_UP + _LENT_DOWN) for kind, score in lent.items()}
        if len(kinds) <= most:
            return kinds
        ranked = sorted(kinds, key=lambda kind: -lent[kind])
        first, needed = ranked[:_JOINED_KINDS], [kind for kind in ranked if lent[kind] >= FAR]
        ways = [ways_from(kind, exits) for kind in first[:2]]
        between = [hop.end for way in ways for end in first for hop in way.get(end, ())]
        near = sorted((hop.end for kind in first[:2] for hop in exits.get(kind, ())), key=lambda kind: -lent[kind])
        wanted = dict.fromkeys([*needed, *first, *between, *near[:_JOINED_KINDS], *ranked])
        kept = set(list(wanted)[: max(most, len(needed))])
        return [kind for kind in kinds if kind in kept]

    def _hops(self, most: int) -> list[Hop]:
        relevance, kinds = self._relevance, set(self.kinds)

        def worth(hop: Hop) -> tuple[float, float]:
            parts = [relevance.get(each, 0) for each in self.catalog.fields[hop.relation].values()]
            own = max([relevance[hop.relation], *parts]) + min(relevance[hop.start], relevance[hop.end], 1)
            return own, self._to_all_words[hop.relation]

        forward = [hop for hop in self._known_hops if not hop.backward and hop.start in kinds and hop.end in kinds]
        ranked = sorted(forward, key=worth, reverse=True)
        relations = list(dict.fromkeys(hop.relation for hop in ranked))
        kept = {each for place, each in enumerate(relations) if place < most or relevance[each] >= FAR}
        best = set([hop for hop in ranked if hop.relation in kept][: _MOST_HOPS // 2])
        return [each for hop in forward if hop in best for each in (hop, self.catalog.reverse(hop))]

    def _attributes(self, most: int) -> list[Item]:
        relevance, holders = self._relevance, {*self.kinds, *self.relations}
        dated = any(each.period for each in self.linked.literals)

        def worth(item: Field | Metric) -> float:
            implied = isinstance(item, Metric) or (item.type == "number" and not item.is_key)
            implied = implied or (isinstance(item, Field) and item.type == "date" and dated)
            return relevance[item] + _LENT_DOWN * min(relevance[item.holder], 1) + _IMPLIED * implied

        held = [item for item in relevance if isinstance(item, Field | Metric) and item.holder in holders]
        linked = self._to_all_words
        metrics = sorted((item for item in held if isinstance(item, Metric)), key=lambda m: (-relevance[m], -linked[m]))
        surplus = {item for item in metrics[_MOST_METRICS:] if relevance[item] < FAR}
        ranked = sorted((item for item in held if item not in surplus), key=worth, reverse=True)
        kept = {item for place, item in enumerate(ranked) if place < most or relevance[item] >= FAR}
        return [item for item in held if item in kept]

    def has_names(self, kind: Kind) -> bool:
        """In a field, or as a graph's nodes have them. A row that only goes by its key has none."""
        fields = self.catalog.fields[kind].values()
        if any(each.is_name or each.is_key for each in fields):
            return any(each.is_name and each.type == "text" and each not in self._lacking for each in fields)
        return not kind.name or any(kind.names or kind.examples)

    @cached_property
    def typical_hops(self) -> list[Hop]:
        """One for each relation and direction: the catalog's first."""
        first = {hop[:2]: hop for hop in reversed(self.catalog.hops)}
        return list(dict.fromkeys(first[hop[:2]] for hop in self.hops))

    def ways(self, start: Kind) -> dict[Holder, tuple[Hop, ...]]:
        """A shortest way to each kind, and to an edge of each relation."""
        if start not in self._ways:
            to_kinds = ways_from(start, self.exits)
            along = sorted(((*to_kinds[hop.start], hop) for hop in self.hops if hop.start in to_kinds), key=len)
            self._ways[start] = {**{way[-1].relation: way for way in reversed(along)}, **to_kinds}  # type: ignore[dict-item]
        return self._ways[start]

    def distance(self, start: Kind, item: Item) -> int:
        """The fewest hops that reach it, or FAR. Any node is one link from any other."""
        if (start, item) not in self._distances:
            self._distances[start, item] = self._distance(start, holder_of(item))
        return self._distances[start, item]

    def _distance(self, start: Kind, holder: Holder) -> int:
        if (way := self.ways(start).get(holder)) is not None:
            return len(way)
        return 1 if isinstance(holder, Kind) and self.hops and self.catalog.anything in (start, holder) else FAR
