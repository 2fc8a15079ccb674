"""Tells which language a question is in. The reader knows English and Chinese."""

from collections.abc import Sequence
from typing import Literal, TypeAlias
from unicodedata import name as character_name

from explorer_service.reading.linking.glossary import Glossary
from jev_graph import Seed
from service_runtime.language.text import FUNCTION_WORDS, stem, tokenize

Language: TypeAlias = Literal["en", "zh"]

# Those of the function words that other languages have too.
_SHARED = frozenset("a all also am an as at be by do dr he i if in is it me my no of on s so t to us was we".split())
# In German, Spanish, French and Russian, words that only ask or join. None of them counts, compares or negates.
_ASKING = frozenset(
    "wer wem wo welche welcher welches welchen quien quienes cual cuales donde qui quel quels quelle quelles".split()
)
_IDLE = _ASKING | frozenset(
    """wen der die das den dem des ist sind hat haben von vom bei im aus fur que el la los las es son esta estan de del
    en por para le les du est sont dans кто что где какои какая какое какие в во на из у с""".split()
)


def unnamed_words(question: str, seeds: Sequence[Seed]) -> list[str]:
    names = [seed for seed in seeds if seed.match == "name" or seed is seeds[0]]
    return [token.word for token in tokenize(question) if not any(n.start <= token.start < n.end for n in names)]


def _script(word: str) -> str:
    return "LATIN" if word.isascii() else character_name(word[0], "").partition(" ")[0]


def language_of(question: str, seeds: Sequence[Seed], glossary: Glossary) -> Language | None:
    words = [word for word in unnamed_words(question, seeds) if word.isalpha()]
    scripts = {*map(_script, words or [token.word for token in tokenize(question) if _script(token.word) == "CJK"])}
    if any(word.isascii() and word in FUNCTION_WORDS and word not in _SHARED for word in words):
        return "zh" if 2 * sum(_script(word) == "CJK" for word in words) > len(words) else "en"
    if scripts - {"LATIN", "CJK"}:
        return None
    if "CJK" in scripts:
        return "zh"
    if words[1:] and words[0] in _ASKING and stem(words[0]) not in glossary.by_stem:
        return None
    known = [word for word in words if glossary.vocabulary.knows(word) or stem(word) in glossary.by_stem]
    foreign = [word for word in words if word in _IDLE or word not in known]
    is_foreign = 2 * len(foreign) > len(words) and (len(foreign) > 2 or not _IDLE.isdisjoint(words))
    # The graph's own words may be of that language too.
    unknown = [word for word in words if word not in _IDLE and not glossary.vocabulary.knows(word)]
    is_mostly_unknown = len(unknown) > 2 and 3 * len(unknown) > 2 * len(words)
    is_foreign = is_foreign or is_mostly_unknown or (len(unknown) > 1 and not _IDLE.isdisjoint(words))
    return None if is_foreign or len(_IDLE.intersection(words)) > 1 else "en"


def to_account_for(question: str, seeds: Sequence[Seed]) -> list[str]:
    """The words of a question in another language that an answer's path must explain."""
    return [word for word in unnamed_words(question, seeds) if word not in _IDLE and word not in _SHARED - {"no"}]
