"""A run's time, which stands still during a pause."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Clock:
    """Allows `seconds` of work, and ends within `at_most` however long the pauses. `deadline` is in loop time."""

    def __init__(self, seconds: float, at_most: float = math.inf) -> None:
        self._now = asyncio.get_running_loop().time
        self._latest = self._now() + at_most
        self.deadline = min(self._now() + seconds, self._latest)
        self.interrupted = False
        self._timer: asyncio.Timeout | None = None

    def seconds_left(self) -> float:
        return max(self.deadline - self._now(), 0)

    def longest_pause(self, wanted: float) -> float:
        return max(min(wanted, self._latest - self._now()), 0)

    def interrupt(self) -> None:
        self.interrupted = True
        self.deadline = self._latest = min(self._now(), self.deadline)
        if self._timer and not self._timer.expired():
            self._timer.reschedule(0)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises TimeoutError at the deadline. Never hold it across a yield, where it would cancel the consumer."""
        if self._now() >= self.deadline:
            raise TimeoutError
        try:
            async with asyncio.timeout_at(self.deadline) as self._timer:
                yield
        finally:
            self._timer = None

    @asynccontextmanager
    async def paused(self, seconds: float) -> AsyncIterator[None]:
        left = self.seconds_left()
        self.deadline = min(self._now() + seconds, self._latest)
        try:
            async with self.running():
                yield
        finally:
            self.deadline = min(self._now() + left, self._latest)
