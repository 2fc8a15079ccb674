"""Memories in this process's memory, arranged to be matched all at once."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from graph_service.memory.meaning import terms_of
from graph_service.memory.reading import Held
from jev_graph import InvalidArgumentError
from jev_graph._shared.memory import moment_of
from jev_graph.v1.memory_pb2 import Whose
from service_runtime.encoder import Vector

Mask: TypeAlias = npt.NDArray[np.bool_]

_ROW = np.dtype(
    [("live", "?"), ("embedded", "?"), ("length", "f4"), ("time", "f8")]
    + [(name, "i4") for name in ("owner", "user", "scene", "conversation")]
)
_GROWTH = 1.25


def _seconds(at: str) -> float:
    with suppress(InvalidArgumentError):
        return moment_of("", at).timestamp()
    return math.nan


class Shelf:
    """A row for each `Held`. Rows are added at the end, and a removed one stays as a gap."""

    def __init__(self) -> None:
        self.held: list[Held | None] = []
        self.rows_of: dict[str, list[int]] = {}
        # By term, each row once for every time that it has the term.
        self.postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.replacing: defaultdict[str, list[int]] = defaultdict(list)
        self._codes: dict[Hashable, int] = {}
        self._facts: npt.NDArray[Any] = np.zeros(0, _ROW)
        self._vectors: Vector = np.zeros((0, 0), np.float32)

    @property
    def facts(self) -> npt.NDArray[Any]:
        return self._facts[: len(self.held)]

    @property
    def vectors(self) -> Vector:
        return self._vectors[: len(self.held)]

    def __getitem__(self, row: int) -> Held:
        held = self.held[row]
        assert held
        return held

    def add(self, held: Held, vector: Vector | None) -> None:
        row, talk = len(self.held), held.talk
        if row == len(self._facts):
            room = int(row * _GROWTH) + 16
            self._facts, self._vectors = np.resize(self._facts, room), np.pad(self._vectors, ((0, room - row), (0, 0)))
        terms = [*terms_of(held.text), *terms_of(f"{held.owner} {held.cues}")]
        for term in terms:
            self.postings[term].append(row)
        named = held.owner, talk.user, talk.scene, (held.owner, talk.user, talk.conversation or held.id)
        codes = (self._codes.setdefault(name, len(self._codes)) for name in named)
        self._facts[row] = (True, False, len(terms), _seconds(talk.at), *codes)
        self.held.append(held)
        self.rows_of.setdefault(held.id, []).append(row)
        if talk.replaces:
            self.replacing[talk.replaces].append(row)
        if vector is not None:
            self.embed(row, vector)

    def embed(self, row: int, vector: Vector) -> None:
        if not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._facts), len(vector)), np.float32)
        self._vectors[row], self._facts["embedded"][row] = vector, True

    def remove(self, ids: Iterable[str]) -> None:
        for row in (row for node_id in ids for row in self.rows_of.pop(node_id, ())):
            self.held[row], self._facts["live"][row] = None, False

    def meant(self, whose: Whose) -> Mask:
        mask: Mask = self.facts["live"].copy()
        for field, value in whose.ListFields():
            mask &= self.facts[field.name] == self._codes.get(value, -1)
        return mask

    def successor(self, row: int, seen: Mask) -> int | None:
        """The row that its owner marked as replacing this one, unless this was said again since."""
        own, times = self[row], self.facts["time"]
        rows = [r for r in self.replacing.get(own.id, ()) if seen[r] and self[r].owner == own.owner]
        rows = [r for r in rows if own.talk.user in ("", self[r].talk.user) and not times[r] < times[row]]
        return rows[-1] if rows else None
