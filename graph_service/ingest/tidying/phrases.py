"""Finds what a sentence says of two things: "Ann is a member of the Guild" gives member_of, from Ann."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from service_runtime.language.text import FUNCTION_WORDS, is_unspaced, stem, tokenize, words

_MOST_CHARACTERS = 1_000
_MOST_WORDS, _MOST_UNSPACED = 3, 6
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])\s+|(?<=\d[.!?])\s+|[。！？\n]")
_CLAUSE_END = re.compile(r"[,;:(，；：]")
_PREPOSITIONS = frozenset(
    "about across after against among as at before between by during for from in into near of on over through to "
    "under with within".split()
)
_NEGATIONS = frozenset("no not never".split())
_RELATIVES = frozenset("who which that where when while whose".split())
_FILLERS = (
    FUNCTION_WORDS
    | frozenset("may might must often currently directly primarily mainly closely another other since".split())
) - {"like", "know", "give", "get", "show", "tell", "list", *_NEGATIONS}


class Phrase(NamedTuple):
    """`is_reversed` if it reads from the second thing to the first. `rest` is the sentence's other words."""

    relation: str
    is_reversed: bool
    rest: str
    names_both: bool


class _Word(NamedTuple):
    folded: str
    written: str
    starts_clause: bool


def _words(sentence: str) -> list[_Word]:
    found, end = list[_Word](), 0
    for token in tokenize(sentence):
        is_break = token.start > end + (sentence[end] == " ") and bool(_CLAUSE_END.search(sentence, end, token.start))
        written, end = sentence[token.start : token.end], token.end
        # The "t" of "doesn't" is its negation, and what comes before it says nothing.
        if token.word == "t" and found and found[-1].folded.endswith("n"):
            found[-1] = _Word("not", "not", False)
        else:
            found.append(_Word(token.word, written, is_break or token.word in _RELATIVES))
    return found


def _is_content(word: _Word) -> bool:
    return word.folded not in _FILLERS and word.folded not in _PREPOSITIONS and not word.folded.isdigit()


def _mention(sentence: Sequence[_Word], name: Sequence[str], other: Sequence[str], taken: range) -> range:
    """Where the whole name is, or else the longest run of its words that has one that the other name lacks."""
    folded = [word.folded for word in sentence]
    for start, first in enumerate(folded):
        if first == name[0] and folded[start : start + len(name)] == name and start not in taken:
            return range(start, start + len(name))
    own = {*map(stem, name)}
    telling = own - {*map(stem, other)} - _FILLERS
    best, start = range(0), 0
    for place, word in enumerate([*folded, ""]):
        if place in taken or stem(word) not in own:
            is_telling = not telling.isdisjoint(map(stem, folded[start:place]))
            if place - start > max(len(best), is_unspaced(name[0])) and is_telling:
                best = range(start, place)
            start = place + 1
    return best


def _mentions(sentence: Sequence[_Word], one: list[str], other: list[str]) -> tuple[range, range]:
    """The longer name is looked for first, since it may hold the shorter."""
    if len(other) > len(one):
        second, first = _mentions(sentence, other, one)
        return first, second
    first = _mention(sentence, one, other, range(0))
    return first, _mention(sentence, other, one, first)


def _clauses(span: Sequence[_Word]) -> list[list[_Word]]:
    """Those that say something."""
    clauses: list[list[_Word]] = [[]]
    for word in span:
        if word.starts_clause:
            clauses.append([])
        clauses[-1].append(word)
    return [clause for clause in clauses if any(map(_is_content, clause))]


def _joined(span: Sequence[_Word], joiner: str) -> str:
    between = "" if all(is_unspaced(word.folded) for word in span) else joiner
    return between.join(word.written.lower() for word in span)


def _relation(clause: Sequence[_Word]) -> list[_Word]:
    """Its first few words that say something, and the preposition that it ends in."""
    content = [*filter(_is_content, clause)]
    last = next(place for place in reversed(range(len(clause))) if _is_content(clause[place]))
    ending = [word for word in clause[last:] if word.folded in _PREPOSITIONS][-1:]
    return content[: _MOST_UNSPACED if is_unspaced(content[0].folded) else _MOST_WORDS] + ending


def find_phrase(text: str, first_name: str, second_name: str) -> Phrase | None:
    """Of the first sentence that names both, or else the first of all. None if the text has only the names."""
    one, other = words(first_name) or [""], words(second_name) or [""]
    sentences = [found for part in _SENTENCE_END.split(text[:_MOST_CHARACTERS]) if (found := _words(part))]
    if not sentences:
        return None
    mentions = [_mentions(sentence, one, other) for sentence in sentences]
    chosen = next((place for place, pair in enumerate(mentions) if all(pair)), 0)
    sentence, (first, second) = sentences[chosen], mentions[chosen]
    unnamed = [
        word
        for each, pair in zip(sentences, mentions, strict=True)
        for place, word in enumerate(each)
        if place not in pair[0] and place not in pair[1]
    ]
    if first and second:
        is_reversed = second.start < first.start
        early, late = (second, first) if is_reversed else (first, second)
        relation = _between(sentence, early, late)
    else:
        is_reversed = False
        after = _clauses(sentence[(first or second).stop :]) or _clauses(unnamed)
        relation = _relation(after[0]) if after else []
    if not relation:
        return None
    rest = [word for word in unnamed if _is_content(word) and word not in relation]
    return Phrase(_joined(relation, "_"), is_reversed, _joined(rest, " "), bool(first and second))


def _between(sentence: Sequence[_Word], early: range, late: range) -> list[_Word]:
    gap, after = sentence[early.stop : late.start], sentence[late.stop :]
    following = _clauses(after)
    is_owned = bool(after) and after[0].folded in ("s", "的")
    if (between := _clauses(gap)) and not (is_owned and following and is_unspaced(after[0].folded)):
        return _relation(between[-1])
    if is_owned and following:
        # "Ann is Bo's teacher"
        role = [*filter(_is_content, following[0])][:_MOST_WORDS]
        return role if is_unspaced(role[0].folded) else [*role, _Word("of", "of", False)]
    is_joint = any(word.folded in ("and", "or", "和", "与") for word in gap)
    if not is_joint and (link := [word for word in gap if word.folded in _PREPOSITIONS | {"has", "have", "had"}]):
        # "Ann is in Ayr"
        return link[-1:]
    # "Ann and Bo are married", or "the marriage of Ann and Bo"
    elsewhere = following or _clauses(sentence[: early.start])
    return _relation(elsewhere[0]) if elsewhere else []
