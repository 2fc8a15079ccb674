"""Splits text into comparable words, ignoring case, accents, width, underscores and punctuation."""

import re
import threading
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from Stemmer import Stemmer

# Scripts written without spaces: Han, kana, Hangul and Thai. Each character counts as a word.
_UNSPACED = (
    "\u0e00-\u0e7f\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_WORD = re.compile(rf"[{_UNSPACED}][\u3099\u309a\uff9e\uff9f]?|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SIGNS = re.compile(r"(?:[+#♯♭]{1,3}|(?<=\b[A-Z])-|(?<=\b[A-Z]{2})-)(?![\w+#-])")
_BRACKET = re.compile("[(（]")
_HUMPS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Letters with strokes have no decomposition in Unicode.
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_ENGLISH_FUNCTION_WORDS = """
a about all also am an and any are as at be been being both but by can could did do does each for from get give had has
have he her hers him his how i if in into is it its know like list many me mr mrs ms dr much my no not of on one or our
please s she should show so some t tell than that the their them then there these they this those to us was we were what
when where which who whom whose why will with would you your
"""
_CHINESE_FUNCTION_WORDS = "的了吗呢啊呀吧嘛是有在和与及都也还被把哪些什么谁几个这那你我他她它们请问怎样"
FUNCTION_WORDS = frozenset(_ENGLISH_FUNCTION_WORDS.split()) | frozenset(_CHINESE_FUNCTION_WORDS)
FUNCTION_PAIRS = frozenset("知道 想知 时候 多少 大家 告诉 可以 一下".split())

_stemmers = threading.local()


class Token(NamedTuple):
    """A folded word, and where it stands in the text."""

    word: str
    start: int
    end: int


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKES).replace(" ", "")


def tokenize(text: str) -> list[Token]:
    tokens = (Token(_fold(match[0]), *match.span()) for match in _WORD.finditer(text))
    return [token for token in tokens if token.word]


def words(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else [token.word for token in tokenize(text)]


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(words(name)) or name.strip()


def signs_after(text: str, end: int) -> str:
    """The signs that belong to the word that ends there, and tell "C" from "C++" and "A-" from "A+"."""
    found = _SIGNS.match(text, end)
    return found[0] if found else ""


def unqualified(name: str) -> str:
    """ "Mercury" of "Mercury (planet)", or "" if the name has no such qualifier."""
    return _BRACKET.split(name, maxsplit=1)[0].rstrip(" _") if name.endswith((")", "）")) else ""


def identifier_words(identifier: str) -> list[str]:
    """The words of a relation type, label or key: "hasBOMPart" is has, bom, part."""
    return words(_HUMPS.sub(" ", identifier))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _IS_UNSPACED.match(word) is not None


@lru_cache(maxsize=8_192)
def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()) or len(word) > 40:
        return word
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer("english", maxCacheSize=0)
    return str(_stemmers.english.stemWord(word))


def search_terms(folded: list[str]) -> list[str]:
    """Words as an index holds them: unspaced scripts become overlapping pairs of characters."""
    terms = []
    unspaced = [False, *map(is_unspaced, folded), False]
    for index, word in enumerate(folded):
        before, here, after = unspaced[index : index + 3]
        if here and after:
            terms.append(word + folded[index + 1])
        elif not (here and before):
            terms.append(word)
    return terms
