"""The words of a catalog, indexed once for all its questions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from explorer_service.reading.catalog import Catalog, Field, Item, Kind
from explorer_service.reading.linking.vocabulary import Vocabulary
from service_runtime.encoder import Vector, unit
from service_runtime.language.text import identifier_words, stem

_MOST_WORDS, _MOST_VALUE_WORDS, _MOST_VALUES = 8, 4, 5_000
_SHORTEST_PART, _SHORTEST_TYPO = 4, 5
_CACHED = 20_000
_ANYTHING = "thing"


class Phrase(NamedTuple):
    """A name, a synonym or a value. `directions` has a row for each word."""

    words: tuple[str, ...]
    stems: tuple[str, ...]
    pieces: tuple[int, ...]
    directions: Vector


class Listed(NamedTuple):
    """One of the few values of a field, or of the few names of a kind."""

    item: Field | Kind
    value: str
    phrase: Phrase
    among: int


@lru_cache(_CACHED)
def phrase_of(text: str, vocabulary: Vocabulary) -> Phrase:
    words = tuple(identifier_words(text)[:_MOST_WORDS]) or (_ANYTHING,)
    pieces = list(vocabulary.pieces(words))
    ids = tuple(piece.id for piece in pieces)
    return Phrase(words, tuple(map(stem, words)), ids, vocabulary.directions(pieces, len(words)))


def _said(item: Item) -> tuple[str, ...]:
    return item.name, *item.synonyms, *filter(None, item.gloss.split(",")[:_MOST_WORDS])


class Glossary:
    """An item's first phrase is its name. `renamed` gives some items other phrases, or none to leave them out."""

    def __init__(self, catalog: Catalog, vocabulary: Vocabulary, renamed: Mapping[Item, tuple[str, ...]] = {}) -> None:
        self.catalog, self.vocabulary = catalog, vocabulary
        said = {item: renamed.get(item, _said(item)) for item in dict.fromkeys([catalog.anything, *catalog.items])}
        self.phrases = {item: [phrase_of(text, vocabulary) for text in own] for item, own in said.items() if own}
        self.numbers = {item: number for number, item in enumerate(self.phrases)}
        self.by_stem: defaultdict[str, list[tuple[int, Phrase]]] = defaultdict(list)
        rows: dict[bytes, int] = {}
        places, starts = list[int](), list[int]()
        for number, phrases in enumerate(self.phrases.values()):
            starts.append(len(places))
            for phrase in phrases:
                places += (rows.setdefault(row.tobytes(), len(rows)) for row in phrase.directions)
                for each in dict.fromkeys(phrase.stems):
                    self.by_stem[each].append((number, phrase))
        self._directions = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
        self._places, self._starts = np.array(places), np.array(starts)
        self.listed = list(self._listed())[:_MOST_VALUES]
        self.value_directions = np.array([unit(each.phrase.directions.sum(axis=0)) for each in self.listed])
        self.spelt_like = lru_cache(_CACHED // 10)(self._spelt_like)

    def _listed(self) -> Iterator[Listed]:
        for item in self.phrases:
            if isinstance(item, Field) and not (item.truths or item.is_name):
                texts = {value: item.meanings.get(value, value) for value in (*item.values, *item.meanings)}
            else:
                texts = {name: name for name in item.names} if isinstance(item, Kind) else {}
            for value, text in texts.items():
                phrase = phrase_of(text, self.vocabulary)
                if isinstance(item, Field | Kind) and len(phrase.words) <= _MOST_VALUE_WORDS:
                    yield Listed(item, value, phrase, len(texts))

    def likeness(self, directions: Vector) -> Vector:
        """By word and item: how like the word is to the likest of the item's."""
        return np.maximum.reduceat((directions @ self._directions.T)[:, self._places], self._starts, axis=1)

    def _spelt_like(self, word: str) -> list[int]:
        """The items with a word that holds this one, shortens it, as "dept" does, or is a slip away from it."""
        stems = [each for each in self.by_stem if _is_inside(word, each)]
        if len(word) >= _SHORTEST_TYPO:
            stems += (
                found[0] for found in process.extract(word, list(self.by_stem), scorer=OSA.distance, score_cutoff=1)
            )
        return [number for each in stems for number, _ in self.by_stem[each]]


def _is_inside(word: str, other: str) -> bool:
    if len(word) >= _SHORTEST_PART and word in other:
        return True
    letters = iter(word)
    return other[0] == word[0] and 2 < len(other) < len(word) and all(letter in letters for letter in other)
