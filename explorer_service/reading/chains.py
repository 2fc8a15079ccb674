"""Counts the steps that a question spells out as a chain of nouns, such as "the town of the head of Ada's school"."""

from collections.abc import Iterable, Iterator
from itertools import compress

from explorer_service.reading.coverage import Coverage
from explorer_service.reading.linking import Link, Linked
from service_runtime.text import FUNCTION_WORDS

_LONGEST_NOUN = 3
_ARTICLES = ("the", "a", "an")
_INSIDE_A_NOUN = {"of", "other"}


def _nouns(linked: Linked, outward: Iterable[int], joint: str) -> Iterator[int]:
    """The first word of each noun that follows a `joint`, going away from a name."""
    words = [token.word for token in linked.tokens]
    places = [place for place in outward if words[place] not in _ARTICLES]
    while len(places) > 1 and words[places[0]] == joint:
        length = next((at for at, place in enumerate(places[1:]) if words[place] == joint), len(places))
        noun = {words[place] for place in places[1 : 1 + length]}
        yield places[1]
        if length > _LONGEST_NOUN or not FUNCTION_WORDS.isdisjoint(noun - _INSIDE_A_NOUN):
            return
        del places[: 1 + length]


def _is_step(linked: Linked, noun: int) -> bool:
    """A node is its own name, and "place of birth" is one noun if a relation is called so."""
    spelt = linked.links[noun : noun + 3 : 2, :, Link.WHOLE_NAME] > 0
    joined = len(spelt) > 1 and any(len(name) > 1 for name in compress(linked.glossary.stems, spelt[0] & spelt[1]))
    return not (joined or linked.tokens[noun].word in ("name", "names"))


def chain_length(coverage: Coverage) -> int:
    """Of the longest chain around a name that the form uses."""
    linked, lengths = coverage.linked, [0]
    for name, _ in coverage.named():
        before = [noun for noun in _nouns(linked, reversed(range(name.first)), "of") if _is_step(linked, noun)]
        lengths.append(len([*before, *_nouns(linked, range(name.last + 1, len(linked.tokens)), "s")]))
    return max(lengths)
