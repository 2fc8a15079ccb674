"""Measures how each word of a question bears on each item of a catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Field, Item
from explorer_service.reading.linking.glossary import Glossary
from explorer_service.reading.linking.literals import Literal, Match
from explorer_service.reading.linking.vocabulary import Piece
from service_runtime.encoder import Vector
from service_runtime.language.text import FUNCTION_WORDS, Token, stem, tokenize

MOST_WORDS = 64
_ALIKE = 0.35
# The strength of each Link, but for the two that have a score of their own.
_STRENGTHS = np.array([0, 0, 0.45, 0.7, 1, 0], np.float32)
# What a value gains as a guess: for being one of very few, for its field's being named, and for its spelling.
_FEW, _NAMED, _INITIALS, _INITIAL = 0.6, 0.2, 0.5, 0.15
_OF_ANY_ID = "id", "no", "number"


class Link(IntEnum):
    """How a word bears on an item. Of several ways, the last counts."""

    NONE = 0
    ALIKE = 1
    SPELT_LIKE = 2
    PART_OF_NAME = 3
    WHOLE_NAME = 4
    VALUE = 5


@dataclass
class Linked:
    """`links` and `strengths` are by word and item of the glossary. `earlier` names the previous reading's actions."""

    question: str
    tokens: Sequence[Token]
    pieces: Sequence[Piece]
    directions: Vector
    glossary: Glossary
    literals: Sequence[Literal]
    links: npt.NDArray[np.int8]
    strengths: Vector
    earlier: Sequence[str] = ()


def link(question: str, literals: Sequence[Literal], glossary: Glossary, earlier: Sequence[str] = ()) -> Linked:
    tokens, vocabulary = tokenize(question), glossary.vocabulary
    pieces = list(vocabulary.pieces([token.word for token in tokens]))
    directions = vocabulary.directions(pieces, len(tokens))
    content = np.array([token.word not in FUNCTION_WORDS for token in tokens])
    likeness = glossary.likeness(directions) * content[:, None]
    links = np.maximum((likeness >= _ALIKE).astype(np.int8), _spellings(tokens, glossary))
    strengths = np.maximum(likeness, _STRENGTHS[links] * content[:, None])
    for literal in literals:
        for item, match in literal.matches.items():
            if (number := glossary.numbers.get(item)) is not None:
                links[literal.words, number] = Link.VALUE
                strengths[literal.words, number] = np.maximum(strengths[literal.words, number], match.score)
    return Linked(question, tokens, pieces, directions, glossary, literals, links, strengths, earlier)


def _spellings(tokens: Sequence[Token], glossary: Glossary) -> npt.NDArray[np.int8]:
    links = np.zeros((len(tokens), len(glossary.numbers)), np.int8)
    stems = [stem(token.word) for token in tokens]
    for first, (token, said) in enumerate(zip(tokens, stems, strict=True)):
        row, is_content = links[first], token.word not in FUNCTION_WORDS
        if is_content and said.isascii() and (alike := glossary.spelt_like(said)):
            row[alike] = np.maximum(row[alike], Link.SPELT_LIKE)
        for number, phrase in glossary.by_stem.get(said, ()):
            row[number] = max(row[number], Link.PART_OF_NAME * is_content)
            run = range(first, first + len(phrase.stems))
            if sorted(stems[run.start : run.stop]) == sorted(phrase.stems):
                links[run, number] = Link.WHOLE_NAME
    return links


def guesses(linked: Linked, items: Sequence[Item], most: int) -> list[Literal]:
    """Values that the question may mean without spelling them, as "French" means France. The likeliest first."""
    glossary, kept = linked.glossary, set(items)
    content = [number for number, token in enumerate(linked.tokens) if token.word not in FUNCTION_WORDS]
    if not (glossary.listed and content and most):
        return []
    likeness = (linked.directions[content] @ glossary.value_directions.T).max(axis=0).tolist()
    named = linked.strengths.max(axis=0).tolist()
    typed = {linked.question[token.start : token.end] for token in linked.tokens}
    initials = {linked.tokens[number].word[0] for number in content}
    spelt = {
        (item, value) for each in linked.literals for item, match in each.matches.items() for value in _texts(match)
    }
    found: dict[str, Literal] = {}
    for (item, value, phrase, among), score in zip(glossary.listed, likeness, strict=True):
        if item in kept and (item, value) not in spelt:
            short = "".join(word[0] for word in phrase.words).upper() if phrase.words[1:] else value[:2]
            score += _FEW / max(among, 2) + _NAMED * named[glossary.numbers[item]]
            score += _INITIALS * (short.isupper() and short in typed) + _INITIAL * (value.lower() in initials)
            text = " ".join(phrase.words)
            found.setdefault(text, Literal(text)).matches[item] = Match(score, (value,))
    return sorted(found.values(), key=lambda each: -max(match.score for match in each.matches.values()))[:most]


def unasked(linked: Linked) -> list[Item]:
    """The guarded fields that the question neither names, in full or by their initials, nor gives a value of."""
    glossary, said = linked.glossary, [stem(token.word) for token in linked.tokens]
    # Initials stand for an id only where they end as its name would: "show staff names" asks for no SSN.
    ends = [place for place, word in enumerate(said, 1) if word in _OF_ANY_ID]
    initials, found = ["".join(word[0] for word in said[:end]) for end in ends], list[Item]()
    for item, number in glossary.numbers.items():
        if isinstance(item, Field) and item.guarded:
            name = glossary.phrases[item][0]
            own = {each for each in name.stems if each not in _OF_ANY_ID}
            is_spelt_out = any(len(word) > 2 and each.endswith(word) for word in name.words for each in initials)
            is_shortened = len(name.words) > 2 and "".join(word[0] for word in name.words) in said
            is_said = bool(own) and own.issubset(said)
            if not (is_spelt_out or is_shortened or is_said or linked.links[:, number].max() >= Link.WHOLE_NAME):
                found.append(item)
    return found


def _texts(match: Match) -> list[object]:
    return [*match.values, *(seed.name for seed in match.seeds)]
