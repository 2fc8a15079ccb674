"""Runs SQLite calls off the event loop."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from jev_graph import UnavailableError

T = TypeVar("T")

_INSTRUCTIONS_BETWEEN_CHECKS = 50_000


class ConnectionPool:
    """One thread for each connection. Cancelling a call stops its query."""

    def __init__(self, connections: Sequence[sqlite3.Connection]) -> None:
        self._threads = ThreadPoolExecutor(len(connections), "sqlite")
        self._idle = list(connections)

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        cancelled = threading.Event()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._work, work, cancelled)
        except sqlite3.DatabaseError as error:
            raise UnavailableError("STORE_UNAVAILABLE", f"the SQLite store failed: {error}") from error
        finally:
            cancelled.set()

    def _work(self, work: Callable[[sqlite3.Connection], T], cancelled: threading.Event) -> T:
        connection = self._idle.pop()
        try:
            connection.set_progress_handler(cancelled.is_set, _INSTRUCTIONS_BETWEEN_CHECKS)
            return work(connection)
        finally:
            self._idle.append(connection)

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
        for connection in self._idle:
            connection.close()
