"""What the network is given of a question and its sight. Changing any of it takes new weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Catalog, Edges, Field, Hop, Item, Kind
from explorer_service.reading.direction import source_acts, usage
from explorer_service.reading.glossary import description, name_words
from explorer_service.reading.linking import Link, Linked
from explorer_service.reading.literals import Literal
from explorer_service.reading.sight import Sight
from service_runtime.encoder import Vector, unit
from service_runtime.text import FUNCTION_WORDS

TRAITS = 56
_WORD_TRAITS, _ITEM_TRAITS = 18, 28
LITERAL_TRAITS = 12
_NEAR = 4
_FEW_VALUES = 12


class Tie(IntEnum):
    """How one item stands to another."""

    SAME = 1
    HAS_FIELD = auto()
    FIELD_OF = auto()
    SAME_HOLDER = auto()
    SAME_NAME = auto()
    NEXT_TO_ONE = auto()
    NEXT_TO_MANY = auto()
    FIELD_NEXT_DOOR = auto()
    STARTS = auto()
    ENDS = auto()
    LOOPS = auto()
    FIELD_AT_START = auto()
    FIELD_AT_END = auto()
    SAME_TYPE = auto()
    LEADS_TO = auto()
    FOLLOWS = auto()


_DISTANCES = 2 * _NEAR + 1
# After the links and ties: a word's likeness to an item, its share of the word, and its direction, alone and by share.
_BEARINGS = 4
PAIR_TRAITS = _DISTANCES + 1 + len(Link) + len(Tie) + _BEARINGS
_WAY_TRAIT, _MATCH_TRAITS = _WORD_TRAITS + 16, slice(7, 9)
_RIVALRY, _NAMED = 0.1, 0.8


@dataclass
class Features:
    """Places are the question's words and then the sight's items. `spans` are the literals' first and last words."""

    words: list[str]
    in_context: Vector
    names: list[str]
    descriptions: list[str]
    traits: Vector
    links: Vector
    ties: npt.NDArray[np.uint8]
    spans: npt.NDArray[np.int64]
    literal_traits: Vector
    glosses: Sequence[str] = ()

    @cached_property
    def directions(self) -> Vector:
        """By word and item, from -1 to 1: whether a hop leads from what is asked toward the nearest name, as said."""
        found = np.zeros((len(self.words), len(self.names)), np.float32)
        scores, ways = (
            self.literal_traits[:, _MATCH_TRAITS].max(axis=1, initial=0),
            self.traits[len(self.words) :, _WAY_TRAIT],
        )
        names = [int(first) for first, _ in self.spans[scores > _NAMED * scores.max(initial=0)]]
        hops = {
            (self.names[item], self.glosses[item] if self.glosses else ""): item
            for item in np.flatnonzero(ways > 0).tolist()
        }
        for place, word in enumerate(self.words):
            if word not in FUNCTION_WORDS and (others := [name for name in names if name != place]):
                acts, noun = usage(self.words, place, min(others, key=lambda name: abs(name - place - 0.5)))
                shapes = {name: source_acts(word, noun, name, gloss) for name, gloss in hops}
                found[place] = acts * ways * [shapes.get(name, 0) for name in self.names]
        return found

    def _bearings(self, alone: Vector, content: Vector) -> Vector:
        """What all the question's words and the graph's names have in common is taken out of each."""
        centre = unit(alone.mean(axis=0))
        vectors = alone - np.outer(alone @ centre, centre)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
        likeness = vectors[: len(self.words)] @ vectors[len(self.words) :].T
        likeness = np.maximum(likeness, self.links[..., Link.PART_OF_NAME] * 0.7)
        share = np.exp((likeness - likeness.max(axis=1, keepdims=True)) / _RIVALRY)
        parts = 2 * likeness, share, self.directions, 2 * self.directions * share
        return np.asarray(np.stack(parts, axis=-1) * content, np.float32)

    def write_pairs(self, pairs: Vector, alone: Vector) -> None:
        """Fills an array of zeros, by place, place and PAIR_TRAITS. `alone` has each place's vector."""
        words, places = len(self.words), len(self.traits)
        here, there = np.indices((words, words))
        pairs[here, there, np.clip(there - here, -_NEAR, _NEAR) + _NEAR] = 1
        for first, last in self.spans[self.spans[:, 0] < self.spans[:, 1]]:
            pairs[first : last + 1, first : last + 1, _DISTANCES] = 1
        links = slice(_DISTANCES + 1, _DISTANCES + 1 + len(Link))
        content = np.array([word not in FUNCTION_WORDS for word in self.words], np.float32)[:, None, None]
        across = pairs[:words, words:places]
        across[..., links] = self.links
        across[..., links.start + Link.LIKE_NAME : links.stop] *= content
        across[..., -_BEARINGS:] = self._bearings(alone, content)
        pairs[words:places, :words] = across.transpose(1, 0, 2)
        one, other = np.nonzero(self.ties)
        pairs[words + one, words + other, links.stop - 1 + self.ties[one, other]] = 1

    def write_pools(self, pools: Vector) -> None:
        """Fills an array of zeros, by literal and place, with the share that each word has in each literal."""
        for row, (first, last) in zip(pools, self.spans, strict=False):
            row[first : last + 1] = 1 / (last + 1 - first)


def features_of(sight: Sight) -> Features:
    linked = sight.linked
    links, words = linked.links[:, sight.rows], len(linked.tokens)
    traits = np.zeros((words + len(sight.items), TRAITS), np.float32)
    traits[:words, :_WORD_TRAITS] = [_word_traits(linked, number) for number in range(words)]
    traits[words:, _WORD_TRAITS : _WORD_TRAITS + _ITEM_TRAITS] = [_item_traits(item) for item in sight.items]
    content = np.array([token.word not in FUNCTION_WORDS for token in linked.tokens])
    traits[:words, -len(Link) :] = links.max(axis=1)
    traits[words:, -len(Link) :] = (links * content[:, None, None]).max(axis=0)
    return Features(
        ["number" if token.word.isdigit() else token.word for token in linked.tokens],
        linked.in_context,
        [linked.glossary.names[row] for row in sight.rows],
        [description(item) for item in sight.items],
        traits,
        links,
        _ties(sight),
        np.array([(each.first, each.last) for each in linked.literals], np.int64).reshape(-1, 2),
        np.array([_literal_traits(each, linked.literals) for each in linked.literals], np.float32).reshape(
            -1, LITERAL_TRAITS
        ),
        [item.gloss for item in sight.items],
    )


def _word_traits(linked: Linked, number: int) -> list[float]:
    question, tokens, token = linked.question, linked.tokens, linked.tokens[number]
    text = question[token.start : token.end]
    gap = question[token.end : tokens[number + 1].start if number + 1 < len(tokens) else None]
    literals = [each for each in linked.literals if number in each.words]
    return [
        1,
        number == 0,
        number == len(tokens) - 1,
        number / len(tokens),
        text[0].isupper() and number > 0,
        text.isupper() and len(text) > 1,
        text.isdigit(),
        "," in gap,
        gap.strip()[:1] in (".", "?", "!", ";", ":") and " " in gap,
        gap in ("'", "’"),
        token.word.endswith("s"),
        token.word.endswith("est"),
        token.word in FUNCTION_WORDS,
        any(each.quoted for each in literals),
        any(each.number is not None for each in literals),
        any(each.date for each in literals),
        any(each.linked and each.first == number for each in literals),
        any(each.linked and each.first < each.last for each in literals),
    ]


def _item_traits(item: Item) -> list[float]:
    held, hop = item if isinstance(item, Field) else None, item if isinstance(item, Hop) else None
    words, way = name_words(item), 0 if hop is None else -1 if hop.backward else 1
    numbers = [each for each in (held.least, held.greatest) if isinstance(each, int | float)] if held else []
    return [
        *(isinstance(item, kind) for kind in (Kind, Edges, Field, Hop)),
        not item.name,
        *(held is not None and held.type == name for name in ("text", "number", "date")),
        bool(held and held.truths),
        bool(held and held.unique),
        bool(held and held.distinct <= _FEW_VALUES and not held.unique),
        held.present if held else 0,
        bool(held and isinstance(held.holder, Edges)),
        bool(numbers) and all(len(str(each)) == len("2000") and str(each)[0] in "12" for each in numbers),
        words[-1].endswith("id"),
        words[-1].endswith(("name", "title")),
        way,
        bool(hop and hop.many),
        bool(hop and hop.start is hop.end),
        bool(hop and not hop.end.name),
        # The shape of a relation's name says which of its ends acts.
        way * (words[-1] == "by"),
        way * (words[-1] == "of"),
        way * (words[0] in ("has", "have")),
        way * (len(words) > 1 and words[-1] in FUNCTION_WORDS),
        way * words[0].endswith("s"),
        way * words[0].endswith("ed"),
        way * words[-1].endswith(("er", "or")),
        math.log1p(item.count) / 10 if isinstance(item, Kind | Edges) else 0,
    ]


def _literal_traits(literal: Literal, literals: Sequence[Literal]) -> list[float]:
    around = [
        each for each in literals if each is not literal and each.first <= literal.first <= literal.last <= each.last
    ]
    return [
        literal.number is not None,
        literal.date is not None,
        bool(literal.date and literal.date.day),
        literal.quoted,
        literal.proper,
        literal.marked,
        min(len(literal.words) - 1, _NEAR) / _NEAR,
        max((score for score, _ in literal.values.values()), default=0),
        max((score for score, _ in literal.nodes.values()), default=0),
        any(each.linked for each in around),
        any(each.quoted or each.date for each in around),
        bool(around),
    ]


def _ties(sight: Sight) -> npt.NDArray[np.uint8]:
    """Where several ties hold, the later one stands."""
    places = {item: number for number, item in enumerate(sight.items)}
    ties = np.zeros((len(places), len(places)), np.uint8)
    catalog: Catalog = sight.catalog
    holders: list[Item] = [*sight.kinds, *sight.edges]
    fields: dict[Item, list[int]] = {holder: [] for holder in holders}
    named: dict[str, list[int]] = {}
    for each in sight.fields:
        fields[each.holder].append(places[each])
        named.setdefault(each.name.casefold(), []).append(places[each])

    def tie(these: Sequence[int], those: Sequence[int], forth: Tie, back: Tie | None = None) -> None:
        rows, columns = np.array(these, np.intp)[:, None], np.array(those, np.intp)
        ties[rows, columns], ties[columns, rows] = forth, back or forth

    for hop in sight.hops:
        here, start, end = [places[hop]], [places[hop.start]], [places[hop.end]]
        tie(here, [places[other] for other in sight.exits.get(hop.end, ())], Tie.LEADS_TO, Tie.FOLLOWS)
        tie(start, fields[hop.end], Tie.FIELD_NEXT_DOOR)
        ties[start[0], end[0]] = Tie.NEXT_TO_MANY if hop.many else Tie.NEXT_TO_ONE
        tie(here, fields[hop.start], Tie.FIELD_AT_START)
        tie(here, fields[hop.end], Tie.FIELD_AT_END)
        tie(here, start, Tie.STARTS)
        tie(here, end, Tie.LOOPS if hop.start is hop.end else Tie.ENDS)
    for hop in sight.hops:
        tie([places[hop]], [places[other] for other in sight.hops if other.name == hop.name], Tie.SAME_TYPE)
        if edges := catalog.edges.get(hop.name):
            tie([places[hop]], [places[edges]], Tie.SAME_TYPE)
            tie([places[hop]], fields[edges], Tie.HAS_FIELD, Tie.FIELD_OF)
            tie([places[hop.end]], [places[edges], *fields[edges]], Tie.FIELD_NEXT_DOOR)
    for alike in (alike for alike in named.values() if len(alike) > 1):
        tie(alike, alike, Tie.SAME_NAME)
    for holder, own in fields.items():
        tie(own, own, Tie.SAME_HOLDER)
        tie([places[holder]], own, Tie.HAS_FIELD, Tie.FIELD_OF)
    np.fill_diagonal(ties, Tie.SAME)
    return ties
