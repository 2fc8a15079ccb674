"""What word order and the shape of a relation's name suggest of a hop's direction. The network weighs it."""

from collections.abc import Sequence

from service_runtime.text import FUNCTION_WORDS, identifier_words, stem

_AGENTS = ("er", "or", "ers", "ors", "ee", "ees")
_OWNING = ("whose", "has", "have", "with")


def usage(words: Sequence[str], place: int, name: int) -> tuple[int, bool]:
    """1 if what is asked for does what the word says, and -1 if the name at `name` does. And whether it is a noun."""
    before, after, side = words[max(place - 2, 0) : place], words[place + 1 : place + 2], 1 if name > place else -1
    if before[-1:] == ["s"] or (before[:1] == ["s"] and before[-1] not in FUNCTION_WORDS):
        return 1, True
    if before and before[-1] in _OWNING and not words[place].endswith("ed"):
        return -side, True
    return (-side, False) if after == ["by"] else (side, after == ["of"])


def source_acts(word: str, noun: bool, name: str, gloss: str) -> float:
    """1 if an edge's source does what the word says, as with "manages", and -1 if its end does, as with "manager"."""
    phrases = [name.split(), *map(identifier_words, gloss.split(","))]
    relation = next((each for each in phrases if stem(word) in map(stem, each)), phrases[0])
    first, last = relation[0], relation[-1]
    if last == "by" or first in ("has", "have") or last.endswith(_AGENTS):
        return -1
    if len(relation) > 1 and last in FUNCTION_WORDS:
        return 1
    verb = first.endswith(("s", "ed")) and not first.endswith("ss")
    if noun and verb and word.endswith(_AGENTS):
        # "Owner" is made from "owns", but "mother" only looks as if it were made from a verb.
        return 1 if word[:3] == first[:3] else 0
    if noun:
        return -1
    return 1 if verb else -0.5
