"""Finds the property values that a question mentions."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from graph_service.query.profile import UNLABELLED, Profile
from graph_service.query.profile.properties import LONGEST_VALUE
from graph_service.stores import GraphStore, Search
from jev_graph import Node
from service_runtime.pacing import paced
from service_runtime.text import FUNCTION_WORDS, search_terms, signs_after, stem, tokenize, words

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
            if len(held.value) <= LONGEST_VALUE and (stems := _stems(held.value)):
                self.by_stems[tuple(stems)].add(held)


class ValueFinder:
    """Keeps an index of each profile's values for as long as that profile is in use."""

    def __init__(self) -> None:
        self._indexes: WeakKeyDictionary[Profile, _Index] = WeakKeyDictionary()

    async def find(self, text: str, store: GraphStore, profile: Profile) -> list[Mention]:
        """`store` and `profile` hold only what the caller may see."""
        if profile not in self._indexes:
            self._indexes[profile] = await asyncio.to_thread(_Index, _in_profile(profile))
        indexes = [self._indexes[profile]]
        if any(holders.sampled for holders in profile.labels.values()):
            terms = [term for term in dict.fromkeys(search_terms(words(text))) if term not in FUNCTION_WORDS]
            nodes = await store.search(Search(terms[:_MOST_TERMS], _SEARCH_RESULTS)) if terms else ()
            indexes.append(await asyncio.to_thread(_Index, _in_nodes(nodes or ())))
        found = {mention async for mention in paced(_mentions(text, indexes))}
        return sorted(found, key=lambda each: (each.start - each.end, -each.score, each.start, each.held))[
            :_MOST_MENTIONS
        ]


def _in_profile(profile: Profile) -> Iterator[Held]:
    owners = [(label, "", holders) for label, holders in profile.labels.items()]
    for label, relation, holders in [*owners, *(("", name, each) for name, each in profile.relations.items())]:
        for key, values in holders.properties.items():
            yield from (Held(label, relation, key, value) for _, value in values.values if isinstance(value, str))


def _in_nodes(nodes: Iterable[Node]) -> Iterator[Held]:
    for node in nodes:
        for key, value in node.properties.items():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str):
                    yield from (Held(label, "", key, item) for label in node.labels or [UNLABELLED])


def _mentions(text: str, indexes: Iterable[_Index]) -> Iterator[Mention]:
    tokens = tokenize(text)
    stems = _stems(text)
    for first in range(len(tokens)):
        for last in range(first, min(first + _MOST_WORDS, len(tokens))):
            key = tuple(stems[first : last + 1])
            for held in (held for index in indexes for held in index.by_stems.get(key, ())):
                start, end = tokens[first].start, tokens[last].end
                if signs_after(text, end) != signs_after(held.value, tokenize(held.value)[-1].end):
                    continue
                folded = [token.word for token in tokens[first : last + 1]]
                score = _closeness(held.value.strip(), text, start, end, folded)
                # "IN" is a state only where it is spelt so.
                if not FUNCTION_WORDS.issuperset(folded) or (score == _EXACT and not held.value.islower()):
                    yield Mention(held, start, end, score)


def _closeness(value: str, text: str, start: int, end: int, folded: list[str]) -> float:
    # The value's own punctuation may lie just outside its words.
    slack = max(len(value) - (end - start), 0)
    typed = text[max(start - slack, 0) : end + slack]
    if words(value) != folded:
        return _SAME_STEMS
    if value in typed:
        return _EXACT
    return _RECASED if value.casefold() in typed.casefold() else _SAME_WORDS
