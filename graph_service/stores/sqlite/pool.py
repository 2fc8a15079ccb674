"""Runs SQLite calls without holding up the event loop."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import TypeVar

from jev_graph import UnavailableError

T = TypeVar("T")

BUSY_SECONDS = 30
_INSTRUCTIONS_BETWEEN_CHECKS = 50_000
_QUICK_SECONDS, _QUICK_INSTRUCTIONS, _QUICK_SIZE = 0.004, 2_000, 400


class ConnectionPool:
    """One thread for each connection. Cancelling a call stops its query."""

    def __init__(self, connections: Sequence[sqlite3.Connection]) -> None:
        self._threads = ThreadPoolExecutor(len(connections), "sqlite")
        self._idle: LifoQueue[sqlite3.Connection] = LifoQueue()
        for connection in connections:
            connection.execute("PRAGMA busy_timeout = 0")
            self._idle.put(connection)

    async def read(self, work: Callable[[sqlite3.Connection], T], size: int = 0) -> T:
        """Most reads take less than handing them to a thread does. One that is slow, or meets a lock, starts again.

        `size` is about how many records it looks up.
        """
        if size > _QUICK_SIZE:
            return await self.run(work)
        with suppress(Empty, sqlite3.DatabaseError):
            connection, give_up = self._idle.get_nowait(), time.monotonic() + _QUICK_SECONDS
            try:
                connection.set_progress_handler(lambda: time.monotonic() > give_up, _QUICK_INSTRUCTIONS)
                return work(connection)
            finally:
                self._idle.put(connection)
        return await self.run(work)

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        cancelled = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._work, work, cancelled)
        except sqlite3.DatabaseError as error:
            raise UnavailableError("STORE_UNAVAILABLE", f"the SQLite store failed: {error}") from error
        finally:
            cancelled.set()

    def _work(self, work: Callable[[sqlite3.Connection], T], cancelled: threading.Event) -> T:
        connection = self._idle.get()
        try:
            connection.set_progress_handler(cancelled.is_set, _INSTRUCTIONS_BETWEEN_CHECKS)
            connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1_000}")
            return work(connection)
        finally:
            connection.set_progress_handler(None, 0)
            connection.execute("PRAGMA busy_timeout = 0")
            self._idle.put(connection)

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
        while not self._idle.empty():
            self._idle.get().close()
