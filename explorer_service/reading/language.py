"""Tells the questions that the reader was not taught to read: it knows only English."""

from collections.abc import Iterable, Iterator, Sequence
from unicodedata import name as character_name

from rapidfuzz import fuzz, process

from explorer_service.walk.graph import Schema
from jev_graph import Seed
from service_runtime.encoder import Encoder
from service_runtime.text import FUNCTION_WORDS, Token, identifier_words, tokenize

# Those of the function words that other languages have too.
_SHARED = frozenset("a all also am an as at be by do dr he i if in is it me my no of on s so t to us was we".split())
_SAME_WORD, _SHORTEST = 75, 4


def _script(word: str) -> str:
    return "LATIN" if word.isascii() or not word[0].isalpha() else character_name(word[0], "").partition(" ")[0]


def _unnamed(question: str, seeds: Sequence[Seed]) -> list[Token]:
    names = [seed for seed in seeds if seed.match == "name" or seed is seeds[0]]
    return [token for token in tokenize(question) if not any(n.start <= token.start < n.end for n in names)]


def may_be_english(question: str) -> bool:
    return any(token.word.isascii() and token.word.isalpha() for token in tokenize(question))


def is_english(question: str, seeds: Sequence[Seed], encoder: Encoder) -> bool:
    words = [token.word for token in _unnamed(question, seeds) if token.word.isalpha()]
    if any(word.isascii() and word in FUNCTION_WORDS and word not in _SHARED for word in words):
        return True
    return all(_script(word) == "LATIN" and encoder.knows(word) for word in words)


def _schema_words(schema: Schema) -> Iterator[str]:
    yield from schema.labels
    for name, relation in schema.relations.items():
        yield from (name, relation.gloss, *relation.property_keys)
        yield from (*relation.src.property_keys, *relation.dst.property_keys)


def is_graphs_own(question: str, seeds: Sequence[Seed], schema: Schema, keys: Iterable[str]) -> bool:
    """Whether the graph's own words, or these property keys, are in the question's script or among its words."""
    asked = [token.word for token in _unnamed(question, seeds)]
    own = {word for name in (*_schema_words(schema), *keys) for word in identifier_words(name)}
    if not asked or ({*map(_script, asked)} - {"LATIN"}) & {*map(_script, own)}:
        return True
    long = [word for word in asked if len(word) >= _SHORTEST]
    return any(process.extractOne(word, own, scorer=fuzz.ratio, score_cutoff=_SAME_WORD) for word in long)
