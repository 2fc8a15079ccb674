"""Puts the memories that match a question in order, by their scores and by time."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import islice

import numpy as np

from graph_service.memory.matching import match
from graph_service.memory.meaning import Embedder, body_of, terms_of
from graph_service.memory.periods import find_period
from graph_service.memory.shelf import Mask, Shelf
from service_runtime.language.text import stem

_EARLIEST = re.compile(
    r"\b(?:first|earliest|oldest|originally)\b(?! (?:name|place|aid|prize))|第一次|最早|最初", re.IGNORECASE
)
_LATEST = re.compile(r"\b(?:latest|last|newest|recent(?:ly)?|lately)\b(?! name)|最近|最新|上次|最后", re.IGNORECASE)
_CHANGE = re.compile(
    r"\b(?:moved?|relocated|now|no longer|any ?more|switched|changed|quit|stopped|gave up|left|became|new|instead)\b"
    r"|搬|现在|不再|改|换|戒",
    re.IGNORECASE,
)
# With these alone, a question asks for whatever there is.
_VAGUE = frozenset(
    terms_of("happen said say talk discuss remember recall mention told tell thing anything memory about did we")
)
_VAGUE |= frozenset("发 生 发生 说 聊 记 得 记得 事".split())
# Time orders those with this share of the best score. Two memories with this cosine are about one matter.
_AS_GOOD, _SAME_MATTER = 0.7, 0.4
# Shares of the best score, and of the best inside a period.
_WORTH_PREFERRING, _CLEARLY_BETTER = 0.6, 1.1
_MOST_ORDERED = 300


class Ranking:
    """Gives rows and their scores, best first. Only the rows that are `seen` have any part in it."""

    def __init__(self, shelf: Shelf, seen: Mask, question: str, now: datetime, embedder: Embedder | None) -> None:
        self._shelf, self._seen, self._times = shelf, seen, np.nan_to_num(shelf.facts["time"], nan=-np.inf)
        self._inside = np.zeros(len(seen), bool)
        self.warnings: list[str] = []
        wanted, self._period = seen, find_period(question, now)
        if period := self._period:
            question, wanted = (
                period.rest,
                seen & ((period.start <= self._times) & (self._times < period.end) | self._naming()),
            )
        self._direction = -1 if _EARLIEST.search(question) else 1 if _LATEST.search(question) else 0
        self._terms = frozenset(terms_of(_LATEST.sub("", _EARLIEST.sub("", question)))) - _VAGUE
        if not self._terms and (period or self._direction):
            self._scores, self._related, self._direction = wanted.astype(np.float32), wanted, self._direction or 1
        else:
            vector = embedder.embed(question) if embedder else None
            self._scores, self._related = match(shelf, seen, self._terms, vector)
            if period and self._related.any():
                self._prefer(wanted)

    def _prefer(self, inside: Mask) -> None:
        """A thing is often told after its time. So a memory from outside the period stays, if it matches better."""
        scores, inside = self._scores, inside & self._related
        best, best_inside = scores[self._related].max(), scores[inside].max(initial=0)
        self._inside = inside & (scores >= _WORTH_PREFERRING * best)
        if self._inside.any():
            self._related = inside | (self._related & (scores > _CLEARLY_BETTER * best_inside))
        else:
            self.warnings.append("no memory from that time matches well, so these are from any time")

    def _naming(self) -> Mask:
        """A memory may tell of another time than its own: "flies to Rome in May"."""
        mask = np.zeros(len(self._seen), bool)
        if self._period and self._period.naming:
            rows = (set(self._shelf.postings.get(stem(word), ())) for word in self._period.naming)
            mask[list(set.intersection(*rows))] = True
        return mask

    def _best_first(self) -> Iterator[int]:
        """One row for each memory: its best, or else its latest."""
        rows, known = np.flatnonzero(self._related), set[str]()
        scores = np.round(self._scores[rows], 5) + self._inside[rows]
        if len(rows) > _MOST_ORDERED:
            good = scores >= np.partition(scores, -_MOST_ORDERED)[-_MOST_ORDERED]
            yield from self._distinct(rows[good], scores[good], known)
            rows, scores = rows[~good], scores[~good]
        yield from self._distinct(rows, scores, known)

    def _distinct(self, rows: np.ndarray, scores: np.ndarray, known: set[str]) -> Iterator[int]:
        for row in map(int, rows[np.lexsort((-(self._direction or 1) * self._times[rows], -scores))]):
            if self._shelf[row].id not in known:
                known.add(self._shelf[row].id)
                yield row

    def score(self, row: int) -> float:
        return min(max(float(self._scores[row]), 0.01), 1.0)

    def rows(self) -> Iterator[int]:
        ordered = self._best_first()
        best = list(islice(ordered, _MOST_ORDERED))
        if best and self._direction:
            good = [row for row in best if self._scores[row] >= _AS_GOOD * self._scores[best[0]]]
            dated = sorted(
                (row for row in good if self._times[row] > -np.inf), key=lambda row: -self._direction * self._times[row]
            )
            best = list(dict.fromkeys([*dated, *best]))
        given: set[str] = set()
        for rows in (best, ordered):
            for row in rows:
                history = [row] if self._direction < 0 or self._period else self._with_newer(row, best, given)
                for each in (each for each in history if self._shelf[each].id not in given):
                    given.add(self._shelf[each].id)
                    yield each

    def _with_newer(self, row: int, best: Sequence[int], given: Collection[str]) -> list[int]:
        """The row, after those that replace it. Unless a writer marked one, only the very best gets a guess."""
        chain = [row]
        while (newer := self._shelf.successor(chain[0], self._seen)) is not None and newer not in chain:
            chain.insert(0, newer)
        if len(chain) == 1 and not given:
            rivals = [other for other in best[:10] if self._overtakes(other, row)]
            chain[:0] = sorted(rivals, key=lambda other: -self._times[other])
        return chain

    def _overtakes(self, newer: int, older: int) -> bool:
        """Whether it is a later word on the same matter: it tells of a change, or has all that the question matched."""
        shelf = self._shelf
        new, old = shelf[newer], shelf[older]
        if not self._times[newer] > self._times[older] or (new.owner, new.talk.user) != (old.owner, old.talk.user):
            return False
        said, told = set(terms_of(new.text)), set(terms_of(old.text))
        changed, covers = bool(_CHANGE.search(body_of(new.text))), self._terms & told <= said
        if not shelf.vectors[older].any():
            return changed and covers
        return (changed or covers) and float(shelf.vectors[newer] @ shelf.vectors[older]) >= _SAME_MATTER + 0.2 * (
            not changed
        )
