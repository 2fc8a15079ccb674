"""A question's words, each weighed by how likely it is to be part of a name."""

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from service_runtime.language.text import FUNCTION_PAIRS, FUNCTION_WORDS, is_unspaced, signs_after, stem, tokenize
from service_runtime.serving.pacing import in_thread

T = TypeVar("T")

_SHORT_TEXT = 400
_QUOTED = re.compile(r'"[^"]+"|“[^”]+”|《[^》]+》|「[^」]+」|\[[^\]]+\]')
_TITLES = frozenset({"i", "mr", "mrs", "ms", "dr"})

# Weights of evidence. One ordinary word is 1.
_FUNCTION, _LAST_FUNCTION, _SCHEMA, _CHARACTER = 0.06, 0.15, 0.3, 0.45
_MARKED_FUNCTION, _MARKED = 0.7, 2.0


async def work_on(text: str, work: Callable[[], T]) -> T:
    """In a thread, if the text is long enough for the work to hold up other calls."""
    return work() if len(text) <= _SHORT_TEXT else await in_thread(work)


class Question:
    """`schema_terms` are the stems of relation types and labels, which more often ask than name."""

    def __init__(self, text: str, schema_terms: Collection[str]) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.words = [token.word for token in self.tokens]
        self.unspaced = [is_unspaced(word) for word in self.words]
        self.marked = self._marks()
        self.signed = any(signs_after(text, token.end) for token in self.tokens)
        self.cased = any(self.marked)
        self.weights = [self._weight(index, schema_terms) for index in range(len(self.tokens))]

    def surface(self, first: int, last: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[last].end]

    def pair(self, index: int) -> str:
        """The two unspaced characters from `index`, or "" if there are not two."""
        return (
            "".join(self.words[index : index + 2])
            if index >= 0 and self.unspaced[index : index + 2] == [True] * 2
            else ""
        )

    def _marks(self) -> list[bool]:
        """Which words the writer set off as a name, by capitals or quotes."""
        quoted = [match.span() for match in _QUOTED.finditer(self.text)]
        typed = [self.text[token.start : token.end] for token in self.tokens]
        # Capitals say nothing where every word has one.
        informative = len(typed) < 4 or any(word[0].islower() for word in typed) or any(self.unspaced)
        return [
            any(start < token.start < end for start, end in quoted)
            or (
                informative
                and token.word not in _TITLES
                and not (word if index else word[1:]).islower()
                and any(map(str.isupper, word if index else word[1:]))
            )
            for index, (token, word) in enumerate(zip(self.tokens, typed, strict=True))
        ]

    def _weight(self, index: int, schema_terms: Collection[str]) -> float:
        word = self.words[index]
        if self.unspaced[index]:
            if self.marked[index]:
                return _MARKED * _CHARACTER
            asks = self.pair(index) in schema_terms or self.pair(index - 1) in schema_terms
            idle = word in FUNCTION_WORDS or not FUNCTION_PAIRS.isdisjoint((self.pair(index), self.pair(index - 1)))
            return _FUNCTION * 2 if idle else _CHARACTER * (0.5 if asks else 1)
        if word in FUNCTION_WORDS:
            return (
                _MARKED_FUNCTION
                if self.marked[index]
                else _LAST_FUNCTION
                if index == len(self.words) - 1
                else _FUNCTION
            )
        if stem(word) in schema_terms:
            return _MARKED_FUNCTION if self.marked[index] else _SCHEMA
        return _MARKED if self.marked[index] else 1.0
