"""Scores memories against a question: by meaning, by words, and by the best of their conversation."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from graph_service.memory.shelf import Mask, Shelf
from service_runtime.encoder import Vector

# The weights of the words and of the conversation, beside 1 for the meaning.
_WORDS, _CONVERSATION = 0.3, 0.3
# BM25's usual k1 and b.
_SATURATION, _LENGTH = 1.2, 0.75
# The mean of a few memories is mostly themselves, so it is shrunk as if there were this many more at zero.
_PRIOR = 20
# Unrelated sentences have a cosine below the first. Something must reach the second, or this share of the words.
_RELATED, _ABOUT, _SPOKEN_OF = 0.2, 0.3, 0.15


class Matches(NamedTuple):
    """By row. `related` marks those worth giving at all."""

    scores: Vector
    related: Mask


def _by_words(shelf: Shelf, seen: Mask, terms: Collection[str]) -> Vector:
    """BM25, as a share of what an average memory with every term would score."""
    lengths = shelf.facts["length"]
    damping = _SATURATION * (1 - _LENGTH + _LENGTH * lengths / max(float(lengths[seen].mean()), 1))
    scores, whole, count = np.zeros(len(seen), np.float32), 0.0, int(seen.sum())
    for term in sorted(terms):
        rows, times = np.unique(np.array(shelf.postings.get(term, ()), np.int32), return_counts=True)
        holders = int(seen[rows].sum())
        whole += (rarity := math.log(1 + (count - holders + 0.5) / (holders + 0.5)))
        scores[rows] += rarity * times * (_SATURATION + 1) / (times + damping[rows])
    return scores / max(whole, 1e-9)


def _by_meaning(shelf: Shelf, seen: Mask, question: Vector | None) -> tuple[Vector, Vector]:
    """The cosine, and the same without what all these memories have in common, such as their owner's name."""
    vectors = shelf.vectors
    if question is None or not (question.any() and vectors.shape[1]):
        return np.zeros(len(seen), np.float32), np.zeros(len(seen), np.float32)
    mean = seen.astype(np.float32) @ vectors / (int(seen.sum()) + _PRIOR)
    plain, common = vectors @ question, vectors @ mean
    lengths = np.sqrt(np.maximum(1 - 2 * common + mean @ mean, 1e-6)) * np.linalg.norm(question - mean)
    return plain, np.where(plain != 0, (plain - common - mean @ question + mean @ mean) / lengths, 0)


def match(shelf: Shelf, seen: Mask, terms: Collection[str], question: Vector | None) -> Matches:
    """Only the rows that are `seen` sway any score."""
    worded, (plain, centred) = _by_words(shelf, seen, terms), _by_meaning(shelf, seen, question)
    own, conversations = centred + _WORDS * worded, shelf.facts["conversation"]
    best = np.zeros(int(conversations.max()) + 1, np.float32)
    np.maximum.at(best, conversations[seen], own[seen].astype(np.float32))
    related = seen & ((plain >= _RELATED) | (worded > 0))
    if not (seen & ((plain >= _ABOUT) | (worded >= _SPOKEN_OF))).any():
        related[:] = False
    # With no meaning to go by, the words alone fill the scale.
    most = (1 + _CONVERSATION) * (_WORDS + bool(plain.any()))
    return Matches((own + _CONVERSATION * best[conversations]) / most, related)
