"""Keeps records on disk while the rest of a file is read."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Add everything, then read it in order. So many items are written in one `batch`."""

    def __init__(self, batch: int = 1_000) -> None:
        self._size = batch
        self._file = tempfile.SpooledTemporaryFile(1 << 22)  # noqa: SIM115
        self._batch: list[T] = []
        self._written = 0

    def add(self, item: T) -> None:
        self._batch.append(item)
        if len(self._batch) == self._size:
            pickle.dump(self._batch, self._file)
            self._batch, self._written = [], self._written + 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self._written):
            yield from pickle.load(self._file)
        yield from self._batch

    def close(self) -> None:
        self._file.close()
