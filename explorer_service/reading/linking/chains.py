"""Counts the steps that a question spells out as a chain of nouns, such as "the town of the head of Ada's school"."""

from collections.abc import Iterable, Iterator

from explorer_service.reading.linking.links import Link, Linked
from service_runtime.language.text import FUNCTION_WORDS

_LONGEST_NOUN = 3
_ARTICLES = "the", "a", "an"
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
    is_joined = (linked.links[noun : noun + 3] == Link.WHOLE_NAME).sum(axis=0).max() == 3
    return not (is_joined or linked.tokens[noun].word in ("name", "names"))


def chain_length(linked: Linked, name: range) -> int:
    before = [noun for noun in _nouns(linked, reversed(range(name.start)), "of") if _is_step(linked, noun)]
    return len([*before, *_nouns(linked, range(name.stop, len(linked.tokens)), "s")])
