"""Looks a question's words up in a database's live rows, where its profile may lack a value."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import cast

from graph_service.query.profile import Holders, Profile
from graph_service.stores import GraphStore, TableStore
from graph_service.stores.filtering import NodeFilter
from jev_graph import Node
from service_runtime.language.text import FUNCTION_WORDS, Token, identifier_words, is_unspaced, stem, tokenize

# With no more tables than this, a question is taken to be about any of them.
_MOST_TABLES = 6
_MOST_COLUMNS, _MOST_PHRASES, _MOST_WORDS = 24, 60, 4
_SECONDS = 5
_TEXT = "text", "caseless", "other", "any"


class LookupTimeoutError(Exception):
    """Its argument is the label whose rows were too many."""


@lru_cache(maxsize=32_768)
def _stems_of(name: str) -> frozenset[str]:
    return frozenset(map(stem, identifier_words(name)))


class Asked:
    """A question's words, as they bear on the schema."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, tokenize(text)
        # Not by `_stems_of`, whose cache would keep every question.
        self._stems = {*map(stem, (*(token.word for token in self.tokens), *identifier_words(text)))}

    def names(self, name: str) -> bool:
        """Whether it has every word of a table's name or a column's."""
        return bool(_stems_of(name)) and _stems_of(name) <= self._stems


async def rows_with_values(
    asked: Asked, store: GraphStore, profile: Profile, known: Collection[tuple[str, int, int]], allowed: NodeFilter
) -> list[Node]:
    """Each has only the properties that the question may spell. `known` has each mention's label, start and end."""
    found: list[Node] = []
    label = ""
    try:
        async with asyncio.timeout(_SECONDS):
            for label in _likely_tables(asked, profile, {label for label, _, _ in known}):
                holders = profile.labels[label]
                spans = [(start, end) for own, start, end in known if own == label]
                keys, phrases = _unsure_columns(holders), _phrases(asked, [label, *holders.properties], spans)
                if keys and phrases:
                    found += await cast(TableStore, store).find_values(label, keys, phrases, allowed)
    except TimeoutError:
        raise LookupTimeoutError(label) from None
    return found


def _likely_tables(asked: Asked, profile: Profile, mentioned: Collection[str]) -> list[str]:
    labels = [label for label in profile.labels if label in profile.keys.tables]
    named = [*filter(asked.names, labels)]
    if len(labels) <= _MOST_TABLES:
        return [*dict.fromkeys([*named, *labels])]
    joins = (pair for relation in profile.relations.values() for pair in relation.joins)
    near = {other for pair in joins for one, other in (pair, pair[::-1]) if one in named}

    def evidence(label: str) -> int:
        return any(map(asked.names, profile.labels[label].properties)) + (label in mentioned) + (label in near)

    others = sorted(((evidence(label), label) for label in labels if label not in named), key=lambda each: -each[0])
    return [*named, *(label for signs, label in others if signs)][:_MOST_TABLES]


def _unsure_columns(holders: Holders) -> list[str]:
    """Those with the fewest values first, as they are the likeliest to be asked by."""
    is_current = holders.freshness == "current"
    columns = (
        (len(seen.values), key)
        for key, seen in holders.properties.items()
        if seen.stated.declared in _TEXT
        and seen.commonest_kind == "text"
        and not seen.stated.strict * seen.stated.order
        if not (is_current and (seen.complete or not holders.sampled))
    )
    return [key for _, key in sorted(columns)[:_MOST_COLUMNS]]


def _phrases(asked: Asked, schema: Iterable[str], known: Sequence[tuple[int, int]]) -> list[str]:
    """Runs of words that nothing explains yet. Two known values side by side may be a third."""
    tokens, named = asked.tokens, frozenset[str]().union(*map(_stems_of, schema))

    def is_known(run: Sequence[Token]) -> bool:
        return any(start <= run[0].start and run[-1].end <= end for start, end in known)

    def is_open(run: Sequence[Token]) -> bool:
        meant = [token for token in run if token.word not in FUNCTION_WORDS and stem(token.word) not in named]
        is_numeric = all(token.word.isdigit() for token in meant)
        # "on hold" is a status, and no value ends in such a word.
        return not is_numeric and run[-1].word not in FUNCTION_WORDS and not is_known(meant)

    most = _MOST_WORDS * (2 if any(is_unspaced(token.word) for token in tokens) else 1)
    runs = (tokens[at : at + length] for length in range(1, most + 1) for at in range(len(tokens) - length + 1))
    return [*{asked.text[run[0].start : run[-1].end]: None for run in runs if is_open(run)}][:_MOST_PHRASES]
