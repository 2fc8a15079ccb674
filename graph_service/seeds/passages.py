"""Scores passages, such as notes and messages, by the words that they share with a question."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from graph_service.seeds.matching import Candidate, Matcher
from graph_service.seeds.question import Question
from jev_graph import Node
from service_runtime.language.text import search_terms, words

# A word that only one passage holds is worth this many ordinary words, and one that all hold, this many.
_RAREST, _COMMONEST = 1.5, 0.5
# One character of an unspaced script, beside the same character as half of a pair.
_ALONE = 0.7


def match_passages(question: Question, matcher: Matcher, passages: Sequence[tuple[Node, str]]) -> Iterator[Candidate]:
    weights = {index: weight for index, weight in enumerate(question.weights) if weight > 0.2}
    shared = []
    for _, text in passages:
        folded = words(text)
        held = {i: _ALONE for i in weights if question.unspaced[i] and question.words[i] in folded}
        shared.append(held | {i: 1.0 for i in matcher.matched(search_terms(folded), True) if i in weights})
    holders = Counter(index for held in shared for index in held)
    worth = {i: w * (_COMMONEST + (_RAREST - _COMMONEST) / math.sqrt(holders[i] or 1)) for i, w in weights.items()}
    for (node, _), held in zip(passages, shared, strict=True):
        if held:
            evidence = sum(worth[index] * closeness for index, closeness in held.items())
            score = 0.9 * (1 - math.exp(-evidence / 1.2)) * (0.6 + 0.4 * evidence / sum(worth.values()))
            yield Candidate(node, min(held), max(held), score, "passage")
