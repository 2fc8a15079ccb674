"""Measures how each word of a question bears on each item of a catalog."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from explorer_service.reading.catalog import Field, Hop
from explorer_service.reading.glossary import Glossary
from explorer_service.reading.literals import Literal, Mentions, find_literals
from service_runtime.encoder import Encoder, Vector
from service_runtime.text import FUNCTION_WORDS, Token, stem, tokenize

MOST_WORDS = 64
# A word with a link this strong names its item.
NAMES = 0.55
# A word with no link this strong to a reading is not in it.
FAINT = 0.35
# A word guesses a field's value if it is this like it, and nearer to it than to the others.
_LIKE_A_VALUE, _SYNONYM, _SAME_START = 0.6, 0.8, 2
# A word could be one more of a field's values with this likeness to them, and this share of theirs to each other.
_KINDRED, _OF_KINSHIP = 0.38, 0.75
_SHORTEST_PART = 4
_RIVALRY = 0.07
_QUESTIONS_IN_HAND = 32


class Link(IntEnum):
    """The ways in which a word bears on an item, each from 0 to 1."""

    WHOLE_NAME = 0
    PART_OF_NAME = 1
    SPELT_INSIDE = 2
    VALUE = 3
    NODE = 4
    GUESSED_VALUE = 5
    LIKE_NAME = 6
    LIKE_A_WORD = 7
    LIKE_IN_CONTEXT = 8
    LIKEST = 9


@dataclass
class Linked:
    """`links` is by word, item of the glossary and Link."""

    question: str
    mentions: Mentions
    glossary: Glossary
    tokens: Sequence[Token]
    literals: Sequence[Literal]
    in_context: Vector
    alone: Vector
    links: Vector

    def names_node(self, word: int) -> bool:
        """Whether the word is part of a name that is written as one."""
        return any(each.nodes and each.marked and word in each.words for each in self.literals)

    @cached_property
    def strengths(self) -> Vector:
        """By word and item, the best evidence that the one means the other."""
        links, content = self.links, [token.word not in FUNCTION_WORDS for token in self.tokens]
        spelt = np.maximum(links[..., Link.WHOLE_NAME], 0.5 + 0.4 * links[..., Link.PART_OF_NAME])
        spelt *= links[..., Link.PART_OF_NAME] > 0
        alike = 0.4 * (links[..., Link.LIKE_NAME] + links[..., Link.LIKE_A_WORD]) + 0.1 * links[..., Link.LIKEST]
        best = np.maximum.reduce([spelt, alike, links[..., Link.VALUE], 0.6 * links[..., Link.GUESSED_VALUE]])
        return np.asarray(best * np.array(content, np.float32)[:, None], np.float32)


@lru_cache(_QUESTIONS_IN_HAND)
def embed_words(question: str, encoder: Encoder) -> tuple[Vector, Vector]:
    """Each word's vector in the question, and alone. They need no graph, so they can be made ahead."""
    tokens = tokenize(question)
    bounds = [0, *(edge for token in tokens for edge in (token.start, token.end)), len(question)]
    in_context = encoder.embed_in_context([question[start:end] for start, end in pairwise(bounds)])[1::2]
    alone = np.stack([encoder.embed_word("number" if token.word.isdigit() else token.word) for token in tokens])
    return in_context, alone


def link(question: str, mentions: Mentions, glossary: Glossary) -> Linked:
    tokens, (in_context, alone) = tokenize(question), embed_words(question, glossary.encoder)
    links = np.zeros((len(tokens), len(glossary.names), len(Link)), np.float32)
    links[..., Link.LIKE_NAME] = alone @ glossary.name_vectors.T
    links[..., Link.LIKE_A_WORD] = (alone @ glossary.word_vectors.T)[:, glossary.word_places].max(axis=2)
    links[..., Link.LIKE_IN_CONTEXT] = in_context @ glossary.name_vectors.T
    likeness = (links[..., Link.LIKE_NAME] + links[..., Link.LIKE_A_WORD]) / 2
    links[..., Link.LIKEST] = np.exp((likeness - likeness.max(axis=1, keepdims=True)) / _RIVALRY)
    _link_spellings(links, tokens, glossary)
    literals = find_literals(question, tokens, mentions, glossary.catalog, glossary.by_stem)
    linked = Linked(question, mentions, glossary, tokens, literals, in_context, alone, links)
    for literal in literals:
        for held, (score, _) in literal.values.items():
            _raise(linked, literal, glossary.numbers[held], Link.VALUE, score)
        for kind, (score, _) in literal.nodes.items():
            _raise(linked, literal, glossary.numbers[kind], Link.VALUE, score)
            _raise(linked, literal, glossary.numbers[kind], Link.NODE, score)
        for hop in glossary.catalog.hops if literal.steps else ():
            if leads_to(hop, literal):
                _raise(linked, literal, glossary.numbers[hop], Link.NODE, literal.nodes[hop.end][0])
    return linked


def leads_to(hop: Hop, literal: Literal) -> bool:
    """Whether a node that the literal names is known to have such an edge."""
    return hop.end in literal.nodes and hop.step.reverse() in literal.steps


def _raise(linked: Linked, literal: Literal, item: int, way: Link, score: float) -> None:
    words = linked.links[literal.first : literal.last + 1, item, way]
    np.maximum(words, score, out=words)
    vars(linked).pop("strengths", None)


def _link_spellings(links: Vector, tokens: Sequence[Token], glossary: Glossary) -> None:
    stems = [stem(token.word) for token in tokens]
    said = set(stems)
    content = [number for number, token in enumerate(tokens) if token.word not in FUNCTION_WORDS]
    for number, each in enumerate(stems):
        for item in glossary.by_stem.get(each, ()):
            name = glossary.stems[item]
            links[number, item, Link.PART_OF_NAME] = max(len(said.intersection(name)), 1) / len(name)
    for place, number in enumerate(content):
        for item in glossary.by_stem.get(stems[number], ()):
            run = content[place : place + len(glossary.stems[item])]
            if {stems[each] for each in run} == set(glossary.stems[item]):
                links[run, item, Link.WHOLE_NAME] = 1
        # Names are run together and cut short, as in "lastname" and "dept".
        word = stems[number]
        inside = [_spelt_inside(word, other) for other in glossary.words]
        links[number, :, Link.SPELT_INSIDE] = np.array(inside)[glossary.word_places].max(axis=1)


def _spelt_inside(word: str, other: str) -> bool:
    if len(word) >= _SHORTEST_PART and word in other:
        return True
    letters = iter(word)
    return other[0] == word[0] and 2 < len(other) < len(word) and all(letter in letters for letter in other)


def _meant(word: Literal, value: str, likeness: float) -> str | None:
    """Two countries or two colours are alike too, so the value must also begin as the word does, or be its synonym."""
    begins_alike = word.text[:_SAME_START].casefold() == value[:_SAME_START].casefold()
    is_synonym = not word.proper and likeness >= _SYNONYM
    return value if is_synonym or (begins_alike and likeness >= _LIKE_A_VALUE) else None


def _kinship(vectors: Vector) -> float:
    """How alike they are to each other. Nothing is kin to a single one."""
    pairs = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(pairs.mean()) if len(pairs) else math.inf


def guess_values(linked: Linked, fields: Sequence[Field]) -> None:
    """Takes "female" for F and "Canadian" for Canada, among a field's commonest values."""
    encoder = linked.glossary.encoder
    words = [each for each in linked.literals if each.first == each.last and each.text.isalpha()]
    for held in (each for each in fields if each.type == "text" and not each.truths and words):
        values = [value for value in held.examples if isinstance(value, str) and 0 < len(value.split()) <= 3]
        if not values or held.unique:
            continue
        vectors = np.stack([encoder.embed(value) for value in values])
        likeness = linked.alone[[word.first for word in words]] @ vectors.T
        bar = max(_OF_KINSHIP * _kinship(vectors), _KINDRED)
        for word, row in zip(words, likeness, strict=True):
            if row.mean() >= bar:
                word.kindred.add(held)
            initials = [value for value in values if held.enumerated and value.lower() == word.text[0].lower()]
            guess = initials[0] if initials else _meant(word, values[row.argmax()], row.max())
            if guess and held not in word.values:
                word.guesses[held] = guess
                _raise(linked, word, linked.glossary.numbers[held], Link.GUESSED_VALUE, max(row.max(), 0.3))
