"""The reader's word pieces, and their vectors before any context."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from service_runtime.encoder import Vector, read_tokenizer, unit
from service_runtime.language.text import is_unspaced

TOKENIZER, PIECES = "tokenizer.json", "pieces.safetensors"
_CACHED_WORDS = 2_000
# A code or a long number tells no more by its further pieces.
_PIECES_PER_WORD = 4


class Piece(NamedTuple):
    """`words` are those that it spells a part of. One piece may spell several Chinese characters."""

    id: int
    words: range


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = read_tokenizer(str(folder / TOKENIZER))
        stored = load_file(folder / PIECES)
        self._table, self._scales, self._centre = stored["table"], stored["scales"], stored["centre"]
        self._rows = stored["rows"]
        self.opening, self.closing = self._tokenizer.encode("").ids
        self.ids = lru_cache(_CACHED_WORDS)(self._ids)
        self._direction = lru_cache(_CACHED_WORDS)(self._find_direction)

    def _ids(self, text: str) -> tuple[int, ...]:
        ids = self._tokenizer.encode(text).ids[1:-1]
        return tuple(each for each in ids if self._spelling(each))

    def _spelling(self, piece: int) -> str:
        return str(self._tokenizer.id_to_token(piece)).removeprefix("▁").removeprefix("##")

    def knows(self, word: str) -> bool:
        """Whether it is one piece, which makes it a common word."""
        return len(self.ids(word)) == 1

    def pieces(self, words: Sequence[str]) -> Iterator[Piece]:
        for unspaced, members in groupby(range(len(words)), lambda number: is_unspaced(words[number])):
            run = list(members)
            ids = self.ids("".join(words[number] for number in run)) if unspaced else ()
            if ids and sum(lengths := [len(self._spelling(each)) for each in ids]) == len(run):
                ends = np.cumsum(lengths) + run[0]
                yield from (Piece(each, range(end - n, end)) for each, n, end in zip(ids, lengths, ends, strict=True))
                continue
            for number in run:
                own = self.ids(words[number])[:_PIECES_PER_WORD] or (self.closing,)
                yield from (Piece(each, range(number, number + 1)) for each in own)

    def vectors(self, ids: Sequence[int]) -> Vector:
        rows = self._rows[np.asarray(ids, np.intp)]
        return np.asarray(self._table[rows] * self._scales[rows, None], np.float32)

    def _find_direction(self, ids: tuple[int, ...]) -> Vector:
        return unit((self.vectors(ids) - self._centre).sum(axis=0))

    def directions(self, pieces: Sequence[Piece], count: int) -> Vector:
        """A unit vector for each word, by which alike words can be found."""
        own: list[list[int]] = [[] for _ in range(count)]
        for piece in pieces:
            for word in piece.words:
                own[word].append(piece.id)
        return np.array([self._direction(tuple(ids)) for ids in own], np.float32).reshape(count, len(self._centre))
