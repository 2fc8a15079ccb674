"""The words of a question that bear on its meaning, and when two are the same word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from service_runtime.language.text import signs_after, stem, tokenize

_IDLE = frozenset("a an the please 请".split())
_BEFORE_IS = frozenset("what who where when how that there it".split())
_SHORTENED = {"re": "are", "ve": "have", "t": "not"}
_BEFORE_NOT = {"can": "can", "won": "will"}
_SIGN = re.compile(r"[<>=≤≥≠%#$€£¥＜＞＝％]|!(?==)")
_INFLECTION = re.compile(r"(?:ie[sd]|y(?:ing)?|e?s|ed|ing|e)$")
_SHORTEST_SWAP, _SHORTEST_SLIP = 4, 6


class Word(NamedTuple):
    """`base` is the same for its inflections."""

    text: str
    base: str
    start: int
    end: int


def _base(word: str) -> str:
    """The stem alone would make one word of "products" and "production"."""
    if not (word.isascii() and word.isalpha()):
        return word
    root, bare = stem(word), _INFLECTION.sub("", word)
    return root if len(bare) <= len(root) + 1 and not bare.endswith("er") else bare


def words_of(text: str) -> list[Word]:
    """With signs such as "<", and without articles. Contractions are written out."""
    found: list[tuple[str, int, int]] = []
    for word, start, end in tokenize(text):
        if found and text[found[-1][2] : start] in ("'", "’"):
            before = found[-1][0]
            if word == "s" and before not in _BEFORE_IS:
                continue
            if word == "t":
                found[-1] = _BEFORE_NOT.get(before, before.removesuffix("n")), *found[-1][1:]
            word = "is" if word == "s" else _SHORTENED.get(word, word)
        # The A of "grade A" is no article.
        if word not in _IDLE or (start and text[start:end] == "A"):
            found.append((word + signs_after(text, end), start, end))
    found += ((sign[0], *sign.span()) for sign in _SIGN.finditer(text) if not _ends_a_word(text, sign))
    return [Word(word, _base(word), start, end) for word, start, end in sorted(found, key=lambda each: each[1])]


def _ends_a_word(text: str, sign: re.Match[str]) -> bool:
    return sign[0] == "#" and text[: sign.start()][-1:].isalnum()


def bases(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple(word.base for word in words)


def covered(words: Sequence[Word], start: int, end: int) -> range:
    """The places of the words among these characters."""
    inside = [place for place, word in enumerate(words) if word.start < end and start < word.end]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def is_slip(typed: str, meant: str) -> bool:
    """One slip makes another word of "newest" at its start, and of "shipped" at its end, so only a swap counts."""
    if not (typed.isascii() and typed.isalpha() and meant.isalpha()) or OSA.distance(typed, meant) != 1:
        return False
    if sorted(typed) == sorted(meant):
        return len(meant) >= _SHORTEST_SWAP
    return len(meant) >= _SHORTEST_SLIP and typed[0] == meant[0] and typed.rstrip("s")[-1] == meant.rstrip("s")[-1]
