"""Keeps records on disk while the rest of a file is read."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
_BATCH = 1_000


class Spool(Generic[T]):
    """Add everything, then read it once, in order."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 22)  # noqa: SIM115
        self._batch: list[T] = []
        self._written = 0

    def add(self, item: T) -> None:
        self._batch.append(item)
        if len(self._batch) == _BATCH:
            pickle.dump(self._batch, self._file)
            self._batch, self._written = [], self._written + 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self._written):
            yield from pickle.load(self._file)
        yield from self._batch

    def close(self) -> None:
        self._file.close()
