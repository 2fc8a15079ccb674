"""Scores how well a node's names and text match a question."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from graph_service.seeds.question import Question
from graph_service.stores.naming import IRI_STARTS
from graph_service.stores.rdf_terms import local_name
from jev_graph import Node
from jev_graph._shared.client import Match
from service_runtime.language.text import (
    FUNCTION_WORDS,
    identifier_words,
    is_unspaced,
    name_key,
    search_terms,
    signs_after,
    stem,
    tokenize,
    unqualified,
    words,
)

SHORTEST_TYPO = 4
# One character is more often part of a word than a name.
_LONE_CHARACTER = 0.7
_MOST_NAME_WORDS = 12
_MOST_NAME_CHARACTERS = 40
# A property this short is a name for something, such as a city. A longer one is prose.
_MOST_VALUE_TERMS = 8
_MOST_HUMPS, _MOST_IRIS = 5, 24
# An IRI's last part, beside a name.
_LAST_PART = 0.9
_SIGN = re.compile("[-+#♯♭]")


@dataclass(slots=True)
class Candidate:
    """A node, and the question's words `first` to `last` that matched it."""

    node: Node
    first: int
    last: int
    score: float
    match: Match


def _strength(evidence: float) -> float:
    return 1 - math.exp(-evidence)


def without_ending(word: str) -> str:
    return word[: max(len(word) - 2, SHORTEST_TYPO)]


class Matcher:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._whole = name_key(question.text)
        self.spans: dict[str, list[tuple[int, int]]] = {}
        for first in range(len(question.words)):
            length = 0.0
            for last in range(first, len(question.words)):
                length += 1 / (_MOST_NAME_CHARACTERS if question.unspaced[last] else _MOST_NAME_WORDS)
                if length > 1.001:
                    break
                self.spans.setdefault(" ".join(question.words[first : last + 1]), []).append((first, last))
        for index, token in enumerate(question.tokens):
            if len(parts := identifier_words(question.text[token.start : token.end])) > 1:
                self.spans.setdefault(" ".join(parts), []).append((index, index))
        self._positions: dict[str, list[tuple[int, ...]]] = {}
        for index, word in enumerate(question.words):
            self._positions.setdefault(stem(word), []).append((index,))
            if pair := question.pair(index):
                self._positions.setdefault(pair, []).append((index, index + 1))
        self._may_be_typos = [
            (index, word)
            for index, word in enumerate(question.words)
            if len(word) >= SHORTEST_TYPO and word.isalpha() and question.weights[index] >= 1
        ]

    def names(self) -> list[str]:
        """What to look up: each span as typed, and as code would write it, with or without humps."""
        question, found = self._question, [self._question.text.strip()]
        for key, ((first, last), *_) in self.spans.items():
            found.append(question.surface(first, last) + signs_after(question.text, question.tokens[last].end))
            solid = key.isascii() and min(question.weights[first], question.weights[last]) > 0.2
            if first == last and " " in key:
                found.append(key)
            elif solid and 0 < last - first < _MOST_HUMPS:
                found.append(key.title().replace(" ", ""))
        return found

    def iris(self, namespaces: Sequence[str]) -> list[str]:
        """The IRIs whose last part some words of the question could be."""
        question, parts = self._question, list[str]()
        for first, last in (spans[0] for spans in self.spans.values()):
            if last - first < _MOST_HUMPS and min(question.weights[first], question.weights[last]) >= 1:
                typed = [question.text[token.start : token.end] for token in question.tokens[first : last + 1]]
                titled = [word[0].upper() + word[1:] for word in typed]
                parts += ["_".join(typed), "_".join(titled), "".join(titled)]
        return [namespace + part for part in list(dict.fromkeys(parts))[:_MOST_IRIS] for namespace in namespaces]

    def _signed_alike(self, name: str, first: int, last: int) -> bool:
        question = self._question
        if not (question.signed or _SIGN.search(name)):
            return True
        own = {token.word: signs_after(name, token.end) for token in tokenize(name)}
        said = ((token.word, signs_after(question.text, token.end)) for token in question.tokens[first : last + 1])
        return all(own.get(word, signs) == signs for word, signs in said)

    def whole_names(self, node: Node) -> Iterator[Candidate]:
        question = self._question
        names = {node.name: 1.0, **dict.fromkeys(node.aliases, 0.98)}
        if node.id.startswith(IRI_STARTS):
            names.setdefault(local_name(node.id), _LAST_PART)
        for name, trust in ({short: 0.95 for name in names if (short := unqualified(name))} | names).items():
            key = name_key(name)
            if key == self._whole and self._signed_alike(name, 0, len(question.words) - 1):
                exact = trust * (1.0 if name == question.text.strip() else 0.95)
                yield Candidate(node, 0, len(question.words) - 1, exact, "name")
                continue
            for first, last in self.spans.get(key) or self.spans.get(" ".join(identifier_words(name))) or ():
                if not self._signed_alike(name, first, last):
                    continue
                score = _strength(sum(question.weights[first : last + 1])) * self._spelling(name, first, last)
                lone = first == last and question.unspaced[first]
                yield Candidate(node, first, last, score * trust * (_LONE_CHARACTER if lone else 1), "name")

    def _spelling(self, name: str, first: int, last: int) -> float:
        question = self._question
        start, end = question.tokens[first].start, question.tokens[last].end
        name = name.replace("_", " ")
        # The name's own punctuation may lie just outside its words.
        slack = max(len(name) - (end - start), 0)
        typed = question.text[max(start - slack, 0) : end + slack].replace("_", " ")
        if name in typed:
            return 1.0
        if question.cased and not any(question.marked[first : last + 1]) and first and name != name.lower():
            return 0.8
        return 0.92 if name.casefold() in typed.casefold() else 0.85

    def parts(self, node: Node, texts: Sequence[str]) -> Iterator[Candidate]:
        """Matches with part of a name, a misspelt name, or the node's text."""
        for name in (node.name, *node.aliases):
            runs = self._runs(node, search_terms(words(name)), "partial", 0.9)
            yield from (run for run in runs if self._signed_alike(name, run.first, run.last))
        for text in texts:
            terms = search_terms(words(text))
            if len(terms) <= _MOST_VALUE_TERMS:
                yield from self._runs(node, terms, "text", 0.8)
            if len(terms) > _MOST_VALUE_TERMS // 2:
                yield from self._prose(node, terms)

    def matched(self, terms: Sequence[str], typos: bool) -> dict[int, tuple[int, float]]:
        """For each question word among `terms`: which term, and how closely."""
        matched = {}
        for number, term in enumerate(terms):
            if found := self._positions.get(stem(term)):
                for indexes in found:
                    close = 1.0 if len(indexes) > 1 or self._question.words[indexes[0]] == term else 0.9
                    matched.update(dict.fromkeys(indexes, (number, close)))
            elif typos and len(term) >= SHORTEST_TYPO - 1:
                for index, word in self._may_be_typos:
                    edits = 1 + (len(word) > 8 or (not word.isascii() and term.startswith(without_ending(word))))
                    if OSA.distance(word, term, score_cutoff=edits) <= edits:
                        matched.setdefault(index, (number, 0.75 if len(word) > SHORTEST_TYPO else 0.6))
        return matched

    def _runs(self, node: Node, terms: Sequence[str], match: Match, trust: float) -> Iterator[Candidate]:
        question = self._question
        matched = self.matched(terms, match == "partial")
        if not matched:
            return
        sizes = [0.2 if term in FUNCTION_WORDS else 1.0 for term in terms]
        runs: list[list[int]] = []
        for index in sorted(matched):
            if runs and index - runs[-1][-1] <= 3 and sum(question.weights[runs[-1][-1] + 1 : index]) < 0.5:
                runs[-1].append(index)
            else:
                runs.append([index])
        for run in runs:
            solid = [index for index in run if question.weights[index] > 0.2]
            if not solid:
                continue
            covered = {matched[index][0] for index in run}
            if is_unspaced(terms[0]):
                covered |= {number for number, term in enumerate(terms) if any(question.pair(i) == term for i in run)}
            coverage = sum(sizes[number] for number in sorted(covered)) / sum(sizes)
            evidence = sum(question.weights[index] * matched[index][1] for index in run)
            closeness = sum(matched[index][1] for index in solid) / len(solid)
            score = trust * _strength(evidence) * (0.35 + 0.65 * coverage) * (0.5 + 0.5 * closeness)
            yield Candidate(node, run[0] if coverage == 1 else solid[0], solid[-1], score, match)

    def _prose(self, node: Node, terms: Sequence[str]) -> Iterator[Candidate]:
        weights = self._question.weights
        if solid := sorted(index for index in self.matched(terms, False) if weights[index] > 0.2):
            evidence = sum(weights[index] for index in solid)
            share = evidence / sum(weight for weight in weights if weight > 0.2)
            yield Candidate(node, solid[0], solid[-1], 0.85 * _strength(evidence / 1.5) * (0.5 + 0.5 * share), "text")
