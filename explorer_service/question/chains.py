"""Tells the questions that spell a path out as a chain of nouns, such as "the town of the head of Ada's school"."""

from collections.abc import Iterable, Sequence

from explorer_service.question.coverage import Coverage
from service_runtime.text import FUNCTION_WORDS

_SHORTEST = 2
_LONGEST_NOUN = 3
_ARTICLES = ("the", "a", "an")


def _nouns(outward: Iterable[str], joint: str) -> int:
    """How many nouns follow one another away from a name, each after a `joint`."""
    words = [word for word in outward if word not in _ARTICLES]
    count = 0
    while words[:1] == [joint]:
        length = next((at for at, word in enumerate(words[1:]) if word == joint), len(words))
        count, noun, words = count + 1, words[1 : 1 + length], words[1 + length :]
        if len(noun) > _LONGEST_NOUN or not FUNCTION_WORDS.isdisjoint(set(noun) - {"of", "other"}):
            break
    return count


def chain_length(words: Sequence[str], first: int, last: int) -> int:
    """Of the nouns around the name that is words `first` to `last`."""
    return _nouns(reversed(words[:first]), "of") + _nouns(words[last + 1 :], "s")


def is_chain(coverage: Coverage) -> bool:
    words = [token.word for token in coverage.linked.tokens]
    return any(chain_length(words, name.first, name.last) >= _SHORTEST for name, _ in coverage.named())
