"""A model that is loaded when it is first needed, once for all callers."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from jev_graph import JevGraphError
from service_runtime.logs import log

T = TypeVar("T")


class Lazy(Generic[T]):
    """`load` runs in a thread, and outlives a caller that gives up. Its error is repeated for `retry_seconds`."""

    def __init__(self, load: Callable[[], T], retry_seconds: float = 60) -> None:
        self._load, self._retry_seconds = load, retry_seconds
        self._loading: asyncio.Task[T | JevGraphError] | None = None
        self._retry_at = math.inf

    async def get(self) -> T:
        if self._loading is None or time.monotonic() >= self._retry_at:
            self._retry_at = math.inf
            self._loading = asyncio.create_task(asyncio.to_thread(self._attempt))
        loaded = await asyncio.shield(self._loading)
        if isinstance(loaded, JevGraphError):
            # Each raise would lengthen the traceback.
            raise loaded.with_traceback(None)
        return loaded

    def _attempt(self) -> T | JevGraphError:
        try:
            return self._load()
        except JevGraphError as error:
            log.warning("model unavailable", detail=error.message)
            self._retry_at = time.monotonic() + self._retry_seconds
            return error
