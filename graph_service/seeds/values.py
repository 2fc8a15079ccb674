"""Finds the property values that a question mentions."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from graph_service.access.filtered import filtered
from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.query.profile.properties import LONGEST_VALUE
from graph_service.seeds.live import Asked, LookupTimeoutError, rows_with_values
from graph_service.seeds.question import work_on
from graph_service.stores import GraphStore, Search, scans
from graph_service.stores.filtering import NodeFilter
from jev_graph import Node
from service_runtime.language.spelling import quote
from service_runtime.language.text import FUNCTION_WORDS, search_terms, signs_after, stem, tokenize, words
from service_runtime.serving.pacing import paced

_INDEX = "index of values"
_MOST_MENTIONS = 100
_MOST_WORDS = 24
_HOUR = re.compile(r"(?<!:)0\d:\d\d")
_MOST_TERMS, _SEARCH_RESULTS = 48, 60
# For the same spelling, the same but for case, the same words, and the same stems.
_EXACT, _RECASED, _SAME_WORDS, _SAME_STEMS = 1.0, 0.95, 0.9, 0.8


class Held(NamedTuple):
    """A value of the property `key`, on the nodes of a label or the edges of a relation type."""

    label: str
    relation: str
    key: str
    value: str


@dataclass(frozen=True)
class Mention:
    held: Held
    start: int
    end: int
    score: float


def _stems(text: str) -> list[str]:
    """An hour is the same with or without its leading zero."""
    return [
        token.word.removeprefix("0") if _HOUR.match(text, token.start) else stem(token.word) for token in tokenize(text)
    ]


class _Index:
    def __init__(self, values: Iterable[Held]) -> None:
        self.by_stems: defaultdict[tuple[str, ...], set[Held]] = defaultdict(set)
        for held in values:
            if len(held.value) <= LONGEST_VALUE and (stems := _stems_of_value(held.value)):
                self.by_stems[stems].add(held)
        self.firsts = {stems[0] for stems in self.by_stems}


@lru_cache(maxsize=8_192)
def _stems_of_value(value: str) -> tuple[str, ...]:
    """Columns often share their values."""
    return tuple(_stems(value))


async def find_values(
    asked: Asked, whole: GraphStore, allowed: NodeFilter, warnings: list[str], profile: Profile
) -> list[Mention]:
    """`profile` holds only what the caller may see. `warnings` gains any reason why a value may have been missed."""
    text = asked.text
    stems = await work_on(text, lambda: _stems(text))
    owners = [(label, "", holders) for label, holders in profile.labels.items()]
    owners += (("", name, holders) for name, holders in profile.relations.items())
    if unindexed := [each for each in owners if each[2].derived.get(_INDEX, [None])[0] is not each[2].properties]:
        await asyncio.to_thread(_index, unindexed)
    spelt = set(stems)
    indexes = [index for *_, holders in owners if not spelt.isdisjoint((index := holders.derived[_INDEX][1]).firsts)]
    if any(holders.sampled and holders.properties for holders in profile.labels.values()):
        said = search_terms([token.word for token in asked.tokens])
        terms = [term for term in dict.fromkeys(said) if term not in FUNCTION_WORDS]
        nodes = await filtered(whole, allowed).search(Search(terms[:_MOST_TERMS], _SEARCH_RESULTS)) if terms else ()
        if any(node.properties for node in nodes or ()):
            indexes.append(await asyncio.to_thread(_Index, _in_nodes(nodes or ())))
    found = await _mentions(asked, stems, indexes)
    if profile.keys.tables and not scans(whole):
        known = {(each.held.label, each.start, each.end) for each in found}
        try:
            rows = await rows_with_values(asked, whole, profile, known, allowed)
            found |= await _mentions(asked, stems, [_Index(_in_nodes(rows))])
        except LookupTimeoutError as error:
            warnings.append(f"{quote(str(error))} has too many rows to search, so a rare or new value may be missed")

    def order(mention: Mention) -> tuple[object, ...]:
        held = mention.held
        # Hundreds of columns may hold one value.
        named = (
            2 * asked.names(held.label or held.relation) + asked.names(held.key) if len(found) > _MOST_MENTIONS else 0
        )
        return -named, mention.start - mention.end, -mention.score, mention.start, held

    return sorted(sorted(found, key=order)[:_MOST_MENTIONS], key=lambda each: order(each)[1:])


def _index(owners: Iterable[tuple[str, str, Holders]]) -> None:
    for label, relation, holders in owners:
        properties = holders.properties
        values = ((key, value) for key, seen in properties.items() for _, value in list(seen.values))
        held = (Held(label, relation, key, value) for key, value in values if isinstance(value, str))
        holders.derived[_INDEX] = properties, _Index(held)


def _in_nodes(nodes: Iterable[Node]) -> Iterator[Held]:
    for node in nodes:
        for key, value in node.properties.items():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str):
                    yield from (Held(label, "", key, item) for label in node.labels or [UNLABELLED])


async def _mentions(asked: Asked, stems: Sequence[str], indexes: Sequence[_Index]) -> set[Mention]:
    text, tokens = asked.text, asked.tokens

    @cache
    def closeness(value: str, first: int, last: int) -> float | None:
        start, end = tokens[first].start, tokens[last].end
        if signs_after(text, end) != signs_after(value, tokenize(value)[-1].end):
            return None
        folded = [token.word for token in tokens[first : last + 1]]
        score = _closeness(value.strip(), text, start, end, folded)
        # "IN" is a state only where it is spelt so, and "no show" is seldom typed by chance.
        stands_out = score == _EXACT and (last > first or not value.islower())
        return score if stands_out or not FUNCTION_WORDS.issuperset(folded) else None

    found = set()
    async for first in paced(range(len(tokens))):
        opened = [index for index in indexes if stems[first] in index.firsts]
        for last in range(first, min(first + _MOST_WORDS, len(tokens))) if opened else ():
            key = tuple(stems[first : last + 1])
            for held in (held for index in opened for held in index.by_stems.get(key, ())):
                if (score := closeness(held.value, first, last)) is not None:
                    found.add(Mention(held, tokens[first].start, tokens[last].end, score))
    return found


def _closeness(value: str, text: str, start: int, end: int, folded: list[str]) -> float:
    # The value's own punctuation may lie just outside its words.
    slack = max(len(value) - (end - start), 0)
    typed = text[max(start - slack, 0) : end + slack]
    if words(value) != folded:
        return _SAME_STEMS
    if value in typed:
        return _EXACT
    return _RECASED if value.casefold() in typed.casefold() else _SAME_WORDS
