"""What the encoder is shown of a question and its pruned schema.

A unit is what gets one vector: the whole question, a word, an item, or a literal that has no words.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Field, Hop, Item, Kind, Metric, Relation, holder_of
from explorer_service.reading.grammar.choosing import KEYWORDS, Action
from explorer_service.reading.grammar.naming import name_of
from explorer_service.reading.linking.glossary import phrase_of
from explorer_service.reading.linking.links import Link
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from service_runtime.language.text import stem

Arrays: TypeAlias = dict[str, npt.NDArray[Any]]

# The shipped weights know the traits and the pairs by position.
TRAITS = (
    *("word", "kind", "relation", "field", "metric", "literal", "hop", "backward", "many", "many to many", "loop"),
    *("capital", "capitals", "digits", "opens a span", "number", "ordinal", "with unit", "unit", "period", "no year"),
    *("text", "date", "boolean", "flag", "unique", "key", "name", "few values", "years", "computed", "main date"),
    *("sparse", "unlabelled", "timed", "whole name", "part of name", "described", "strong", "weak", "several"),
    *("value", "exact value", "guessed", "inherited", "answers", "earlier", "follows"),
    *(f"link {each}" for each in range(1, len(Link))),
)
_TRAIT_NUMBERS = {trait: number for number, trait in enumerate(TRAITS)}
# Every item's pieces start at this position, so that their order says nothing.
ITEM_POSITION, MOST_POSITIONS = 100, 128
_MOST_PIECES, _MOST_SYNONYMS, _MOST_MARKS = 12, 2, 2
_STRONG, _WEAK, _SPARSE = 0.75, 0.4, 0.9
# An option is made of so many units.
SOURCES = 4


class Pair(IntEnum):
    """How one unit stands to another. From TO_ITEM and TO_WORD there is one for each Link."""

    WORDS = 0
    SAME = auto()
    ITEMS = auto()
    TO_HOLDER = auto()
    TO_ATTRIBUTE = auto()
    SIBLINGS = auto()
    TO_SOURCE = auto()
    TO_TARGET = auto()
    LEAVING = auto()
    ENTERING = auto()
    TO_ONE = auto()
    TO_MANY = auto()
    TO_FIELD = auto()
    TO_VALUE = auto()
    TO_ITEM = 14
    TO_WORD = TO_ITEM + len(Link)
    PADDING = TO_WORD + len(Link)


def _traits(rows: Sequence[Iterator[str]]) -> npt.NDArray[np.float32]:
    traits = np.zeros((len(rows), len(TRAITS)), np.float32)
    places = [(row, _TRAIT_NUMBERS[name]) for row, names in enumerate(rows) for name in names]
    traits[tuple(zip(*places, strict=True))] = 1
    return traits


def _those(**traits: object) -> list[str]:
    return [name.replace("_", " ") for name, holds in traits.items() if holds]


class Inputs:
    """`options` are all that the grammar may offer, in the order of the network's scores."""

    def __init__(self, schema: PrunedSchema) -> None:
        self.schema, self._linked = schema, schema.linked
        self.words = len(self._linked.tokens)
        self.parts: list[Item | Literal] = [*schema.pointable, *(each for each in schema.literals if not each.words)]
        self.units = {part: 1 + self.words + number for number, part in enumerate(self.parts)}
        hops = dict.fromkeys([*schema.hops, *schema.typical_hops])
        spanned = [each for each in schema.literals if each.words]
        self.options: list[Action] = [*KEYWORDS, *range(self.words), *self.parts, *spanned, *hops]
        self.numbers = {action: number for number, action in enumerate(self.options)}
        self._rows = [self._linked.glossary.numbers[item] for item in schema.pointable]
        self._earlier = set(self._linked.earlier)
        self._best_of_item = self._linked.links.max(axis=0).tolist()
        self._best_of_word = self._linked.links[:, self._rows].max(axis=1).tolist()

    @cached_property
    def arrays(self) -> Arrays:
        """With no axis for the batch."""
        others = self.options[len(KEYWORDS) :]
        units = [iter(("follows",) * bool(self._earlier)), *map(self._describe, others[: self.words + len(self.parts)])]
        traits = _traits([*units, *map(self._describe, others[len(units) - 1 :])])
        holders = (self.units.get(holder_of(part), 0) if isinstance(part, Field | Metric) else 0 for part in self.parts)
        return self._pieces() | {
            "traits": traits[: len(units)],
            "holders": np.array([0] * (1 + self.words) + [*holders]),
            "pairs": self._pairs(),
            "sources": np.array([self._sources(each) for each in others]),
            "option_traits": traits[1:],
            "cover": self._cover(others),
        }

    def _pieces(self) -> Arrays:
        linked, vocabulary = self._linked, self._linked.glossary.vocabulary
        ids, spans, said = [vocabulary.opening], [range(1)], 0
        for piece in linked.pieces[: ITEM_POSITION - 2 * _MOST_MARKS]:
            token = linked.tokens[piece.words.start]
            marks = vocabulary.ids(linked.question[said : token.start].strip())[:_MOST_MARKS]
            ids += [*marks, piece.id]
            spans += [*[range(0)] * len(marks), range(piece.words.start + 1, piece.words.stop + 1)]
            said = linked.tokens[piece.words[-1]].end
        ids += [*vocabulary.ids(linked.question[said:].strip())[:1], vocabulary.closing]
        spans += [range(0)] * (len(ids) - len(spans))
        positions = [min(position, ITEM_POSITION - 1) for position in range(len(ids))]
        stems = {stem(token.word) for token in linked.tokens}
        for part, unit in self.units.items():
            own = self._spell(part, stems)[:_MOST_PIECES]
            ids += own
            spans += [range(unit, unit + 1)] * len(own)
            positions += range(ITEM_POSITION, ITEM_POSITION + len(own))
        pool = np.zeros((1 + self.words + len(self.parts), len(ids)), np.float32)
        pool[tuple(zip(*((unit, piece) for piece, span in enumerate(spans) for unit in span), strict=True))] = 1
        return {
            "vectors": vocabulary.vectors(ids),
            "positions": np.array(positions),
            "owners": np.array([span.start for span in spans]),
            "pool": pool / np.maximum(pool.sum(axis=1, keepdims=True), 1),
        }

    def _spell(self, part: Item | Literal, stems: set[str]) -> list[int]:
        """An item's name, and those of its other phrases that are most like the question."""
        glossary = self._linked.glossary
        if isinstance(part, Literal):
            return list(phrase_of(part.text, glossary.vocabulary).pieces)
        name, *others = glossary.phrases[part]
        if not others:
            return list(name.pieces)
        likeness = [float((self._linked.directions @ each.directions.T).max(axis=0).mean()) for each in others]
        ranked = [others[number] for number in np.argsort(likeness)[::-1][:_MOST_SYNONYMS]]
        shown = [each for place, each in enumerate(ranked) if not place or stems.intersection(each.stems)]
        comma = glossary.vocabulary.ids(",")
        return [*name.pieces, *(piece for each in shown for piece in (*comma, *each.pieces))]

    def _describe(self, option: Action) -> Iterator[str]:
        if isinstance(option, int):
            yield from self._describe_word(option)
            return
        if self._earlier and name_of(option) in self._earlier:
            yield "earlier"
        if isinstance(option, Literal):
            yield from ("literal", *_describe_literal(option))
        elif isinstance(option, Hop):
            yield from _those(hop=True, backward=option.backward, many=option.many, loop=option.start is option.end)
        elif not isinstance(option, str):
            yield from self._describe_item(option)
            best = self._best_of_item[self._linked.glossary.numbers[option]]
            yield from [f"link {best}"] * bool(best)

    def _describe_word(self, word: int) -> Iterator[str]:
        token = self._linked.tokens[word]
        typed, best = self._linked.question[token.start : token.end], self._best_of_word[word]
        yield from _those(word=True, capital=typed[0].isupper(), capitals=typed.isupper(), digits=typed.isdigit())
        yield from [f"link {best}"] * bool(best)
        for literal in (each for each in self.schema.literals if word in each.words):
            yield from (*_describe_literal(literal), *_those(opens_a_span=word == literal.words.start))

    def _describe_item(self, item: Item) -> Iterator[str]:
        if isinstance(item, Kind):
            yield from _those(kind=True, unlabelled=not item.name, name=self.schema.has_names(item))
        elif isinstance(item, Relation):
            yield from _those(
                relation=True, many_to_many=item.many_to_many, timed=item in self.schema.catalog.lifetimes
            )
        elif isinstance(item, Metric):
            yield "metric"
        else:
            yield from ("field", item.type)
            yield from _those(flag=item.truths, unique=item.unique, key=item.is_key, name=item.is_name, unit=item.unit)
            yield from _those(few_values=item.values, years=item.holds_years, sparse=item.present < _SPARSE)
            yield from _those(computed=item.computed, main_date=item.main_date)

    def _pairs(self) -> npt.NDArray[np.int64]:
        first, units = 1 + self.words, self.units
        links = np.zeros((first, len(self.parts)), np.int64)
        links[1:, : len(self._rows)] = self._linked.links[:, self._rows]
        pairs = np.full((first + len(self.parts),) * 2, Pair.ITEMS, np.int64)
        pairs[:first, :first] = Pair.WORDS
        pairs[:first, first:], pairs[first:, :first] = Pair.TO_ITEM + links, Pair.TO_WORD + links.T
        holders = np.array([units[part.holder] if isinstance(part, Field | Metric) else 0 for part in self.parts])
        pairs[first:, first:][(holders[:, None] == holders) & (holders > 0)] = Pair.SIBLINGS
        held = np.flatnonzero(holders)
        pairs[first + held, holders[held]], pairs[holders[held], first + held] = Pair.TO_HOLDER, Pair.TO_ATTRIBUTE
        for hop in self.schema.hops:
            relation, start = units[hop.relation], units[hop.start]
            pairs[start, units[hop.end]] = Pair.TO_MANY if hop.many else Pair.TO_ONE
            pairs[relation, start] = Pair.TO_TARGET if hop.backward else Pair.TO_SOURCE
            pairs[start, relation] = Pair.ENTERING if hop.backward else Pair.LEAVING
        for literal in (part for part in self.parts if isinstance(part, Literal)):
            matched = [units[item] for item in literal.matches if item in units]
            pairs[units[literal], matched], pairs[matched, units[literal]] = Pair.TO_FIELD, Pair.TO_VALUE
        np.fill_diagonal(pairs[first:, first:], Pair.SAME)
        return pairs

    def _sources(self, option: Action) -> tuple[int, int, int, int]:
        """The first unit is the one that words are labelled with, and the last is that of a hop taken backward."""
        units = self.units
        if isinstance(option, int):
            return 1 + option, 0, 0, 0
        if isinstance(option, Hop):
            relation, start, end = (units.get(each, 0) for each in (option.relation, option.start, option.end))
            return (0, start, end, relation) if option.backward else (relation, start, end, 0)
        if isinstance(option, Literal):
            matched = next((units[item] for item in option.matches if item in units), 0)
            ends = (1 + option.words[0], 1 + option.words[-1]) if option.words else (units[option], 0)
            return *ends, matched, 0
        assert not isinstance(option, str)
        return units[option], units[option.holder] if isinstance(option, Field | Metric) else 0, 0, 0

    def _cover(self, options: Sequence[Action]) -> npt.NDArray[np.float32]:
        """By unit and option: how surely the word says it, going by its spelling and likeness."""
        cover = np.zeros((1 + self.words + len(self.parts), len(options)), np.float32)
        of_words, numbers = cover[1 : 1 + self.words], self._linked.glossary.numbers
        for number, option in enumerate(options):
            if isinstance(option, int | Literal):
                of_words[option.words if isinstance(option, Literal) else option, number] = 1
            elif not isinstance(option, str):
                of_words[:, number] = self._linked.strengths[
                    :, numbers[option[0] if isinstance(option, Hop) else option]
                ]
        return cover


def _describe_literal(literal: Literal) -> Iterator[str]:
    number, period = literal.number, literal.period
    yield from _those(number=number, ordinal=number and number.ordinal, with_unit=number and number.unit)
    yield from _those(unit=literal.unit, period=period, no_year=period and (period.month or period.weekdays))
    yield from _those(guessed=literal.guessed, inherited=literal.inherited, answers=literal.rows is not None)
    for match in literal.matches.values() if literal.words else ():
        how = match.seeds[0].match if match.seeds else ""
        yield from _those(value=match.values, exact_value=match.values and match.score >= _SPARSE)
        yield from _those(whole_name=how in ("name", "given"), part_of_name=how == "partial", described=how == "text")
        if match.seeds:
            yield from _those(strong=match.score >= _STRONG, weak=match.score < _WEAK, several=match.seeds[1:])
